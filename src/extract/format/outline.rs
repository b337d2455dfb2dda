//! Finds where an indented JSON object ends, and where its own members start, in one vectorised pass.
//!
//! A JSON string cannot hold a raw line feed, so both show in the indentation alone.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

pub const MAX_INDENTATION: usize = 64;
/// A Kubernetes object has up to two dozen.
const MAX_MEMBERS: usize = 128;
const BLOCK: usize = 64;
/// A block, and the indentation that may follow its last byte.
const SPAN: usize = BLOCK + 1 + MAX_INDENTATION;

/// The widths by which an object's braces, and its keys, are indented.
#[derive(Clone, Copy, PartialEq)]
pub struct Indentation {
    pub item: usize,
    pub key: usize,
}

/// An object whose syntax has not been checked.
#[derive(Clone, Copy)]
pub struct Outline<'a> {
    pub text: &'a [u8],
    pub indentation: Indentation,
    /// The line feed before each member, and the one before the closing brace.
    breaks: &'a [usize],
}

impl<'a> Outline<'a> {
    /// Each from the opening quote of its key to the end of its last line.
    pub fn members(self) -> impl Iterator<Item = &'a [u8]> {
        let member = move |[start, end]: &[usize; 2]| self.text.get(start + 1 + self.indentation.key..*end);
        self.breaks.array_windows().map(move |breaks| member(breaks).unwrap_or_default())
    }
}

pub enum Search {
    /// The length of the object.
    Found(usize),
    NeedsMore,
    OtherLayout,
}

pub struct Outliner {
    level: Level,
    pub indentation: Indentation,
    breaks: [usize; MAX_MEMBERS + BLOCK],
    members: usize,
}

impl Outliner {
    pub fn new(indentation: Indentation) -> Self {
        Self { level: Level::new(), indentation, breaks: [0; _], members: 0 }
    }

    /// Looks for the end of the object that `bytes` start with.
    pub fn search(&mut self, bytes: &[u8]) -> Search {
        match dispatch!(self.level, simd => self.search_blocks(simd, bytes)) {
            Search::Found(len) if !self.is_laid_out(&bytes[..len]) => Search::OtherLayout,
            search => search,
        }
    }

    /// The outline of the object that was last found, which is `text`.
    pub fn outline<'a>(&'a self, text: &'a [u8]) -> Outline<'a> {
        Outline { text, indentation: self.indentation, breaks: &self.breaks[..=self.members] }
    }

    fn is_laid_out(&self, text: &[u8]) -> bool {
        self.members > 0
            && matches!(text[..self.breaks[0]], [b'{'] | [b'{', b'\r'])
            && starts_line(&text[..text.len() - 1], self.indentation.item)
    }

    // Only inlined is it compiled for the processor that `dispatch` has found.
    #[inline(always)]
    fn search_blocks<S: Simd>(&mut self, simd: S, bytes: &[u8]) -> Search {
        let [item, key] = [self.indentation.item, self.indentation.key].map(|width| 1 + width.min(MAX_INDENTATION));
        let (mut start, mut members, mut padded) = (0, 0, None);
        while start < bytes.len() {
            let span: &[u8; SPAN] = match bytes[start..].first_chunk() {
                Some(span) => span,
                None => padded.insert(with_spaces(&bytes[start..])),
            };
            let block = u8x64::from_slice(simd, &span[..BLOCK]);
            let feeds = block.simd_eq(b'\n');
            let keys = feeds & u8x64::from_slice(simd, &span[key..key + BLOCK]).simd_eq(b'"');
            let ends = feeds & u8x64::from_slice(simd, &span[item..item + BLOCK]).simd_eq(b'}');
            // A crash can leave a stretch of zeros where a denial was, and only the general path would object.
            let stops = (ends | block.simd_eq(0)).to_bitmask();
            let before_stop = stops.wrapping_sub(1) & !stops;
            let Some(room) = self.breaks[members..].first_chunk_mut() else { return Search::OtherLayout };
            members += write_places(keys.to_bitmask() & before_stop, start, room);
            if stops != 0 {
                let stop = start + stops.trailing_zeros() as usize;
                if bytes[stop] == 0 || members > MAX_MEMBERS {
                    return Search::OtherLayout;
                }
                (self.breaks[members], self.members) = (stop, members);
                return Search::Found(stop + item + 1);
            }
            start += BLOCK;
        }
        Search::NeedsMore
    }
}

fn with_spaces(bytes: &[u8]) -> [u8; SPAN] {
    let mut span = [b' '; SPAN];
    span[..bytes.len()].copy_from_slice(bytes);
    span
}

/// Writes the place of each bit that is set, and gives their number. What follows them in `places` is spoilt.
#[inline(always)]
fn write_places(mut bits: u64, start: usize, places: &mut [usize; BLOCK]) -> usize {
    let mut count = 0;
    let total = bits.count_ones() as usize;
    // Few blocks have over three. Writing that many every time costs less than a branch that cannot be predicted.
    while count < 3 || bits != 0 {
        places[count] = start + bits.trailing_zeros() as usize;
        (bits, count) = (bits & bits.wrapping_sub(1), count + 1);
    }
    total
}

/// Whether what follows these bytes is first on a line that is indented by `width`.
pub fn starts_line(before: &[u8], width: usize) -> bool {
    let line = before.len().checked_sub(width + 1).map(|at| &before[at..]);
    matches!(line, Some([b'\n', spaces @ ..]) if spaces.iter().all(|byte| *byte == b' '))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The members of the object that `text` starts with. Every processor must find the same.
    fn members(text: &str) -> Option<Vec<String>> {
        let [best, baseline] = [Level::new(), Level::baseline()].map(|level| {
            let mut outliner = Outliner { level, ..Outliner::new(Indentation { item: 0, key: 2 }) };
            let Search::Found(len) = outliner.search(text.as_bytes()) else { return None };
            let members = outliner.outline(&text.as_bytes()[..len]).members();
            Some(members.map(|member| String::from_utf8(member.to_vec()).unwrap()).collect())
        });
        assert_eq!(best, baseline);
        best
    }

    #[test]
    fn members_are_found_wherever_the_blocks_fall() {
        for len in 0..2 * SPAN {
            let (first, second) = (format!("\"a\": \"{}\",", "}".repeat(len)), "\"b\": {\n    \"c\": 1\n  }");
            let object = format!("{{\n  {first}\n  {second}\n}}");
            assert_eq!(members(&format!("{object},\n{{\n  \"d\": 1\n}}")).unwrap(), [&first, second]);
            assert_eq!(members(&object).unwrap(), [&first, second]);
            assert_eq!(members(&object[..object.len() - 1]), None);
        }
    }

    #[test]
    fn an_object_with_too_many_members_is_declined() {
        let found = |count| members(&format!("{{{}\n}}", "\n  \"a\": 1,".repeat(count))).map(|found| found.len());
        assert_eq!([MAX_MEMBERS, MAX_MEMBERS + 1, 5000].map(found), [Some(MAX_MEMBERS), None, None]);
    }
}
