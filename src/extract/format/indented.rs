//! The fast path for lists as `oc get -o json` lays them out.
//!
//! A JSON string cannot hold a raw line feed, so in an indented list the end of an item is found by its indentation
//! alone. Whatever does not fit that layout exactly is left to the general path, which this one is tested against.

use super::record::{Indentation, Sink};
use crate::extract::window::Window;

/// A longer item is left to the general path, so that a list in another layout is not searched to its end.
const MAX_ITEM_BYTES: usize = 1 << 20;
const MAX_INDENTATION: usize = 64;

pub struct IndentedItems {
    indentation: Indentation,
    /// A line feed and the indentation of an item's braces, and the same for its keys.
    item_line: Vec<u8>,
    key_line: Vec<u8>,
    /// An item did not end as this layout demands, so no later one is trusted to.
    lost: bool,
}

impl IndentedItems {
    /// The items that follow a list's opening bracket, if they are indented.
    pub fn at(bytes: &[u8]) -> Option<Self> {
        let indentation = |bytes: &[u8]| {
            let line = next_line(bytes, b"\n")?;
            let width = line.iter().take(MAX_INDENTATION).position(|byte| *byte != b' ')?;
            Some((width, bytes.len() - line.len() + width))
        };
        let (item, brace) = indentation(bytes)?;
        let (key, _) = indentation(bytes[brace..].strip_prefix(b"{")?).filter(|(key, _)| *key > item)?;
        let line = |width: usize| format!("\n{:width$}", "");
        Some(Self {
            indentation: Indentation { item, key },
            item_line: line(item).into(),
            key_line: line(key).into(),
            lost: false,
        })
    }

    /// Offers the sink the items at the start of the window, and consumes those that it takes with the commas between
    /// them. True if it stopped after an item, and false if before one that is left to the general path.
    pub fn offer(&mut self, window: &mut Window, sink: &mut dyn Sink) -> bool {
        while let Some((len, gap)) = self.item_len(window) {
            if !sink.skim(&window.view()[..len], self.indentation) {
                return false;
            }
            window.consume(len + gap);
            if gap == 0 {
                return true;
            }
        }
        self.lost = true;
        false
    }

    /// The length of the next item, and the distance from there to the one after it, which is 0 after the last.
    fn item_len(&self, window: &mut Window) -> Option<(usize, usize)> {
        if self.lost {
            return None;
        }
        // The bytes after the item are needed too, to see that the list goes on as it should.
        let look_ahead = self.item_line.len() + 3;
        let find = |bytes: &[u8]| {
            // A crash can leave a stretch of zeros where a denial was, and only the general path would object.
            let mut stops = memchr::memchr2_iter(b'}', 0, bytes);
            let end = stops.find(|at| bytes[*at] == 0 || starts_line(&bytes[..*at], self.indentation.item));
            Ok(end.map(|at| at + 1).filter(|end| end + look_ahead <= bytes.len()))
        };
        let len = window.until("an item", MAX_ITEM_BYTES, find).ok()??;
        let (item, after) = window.view().split_at(len);
        next_line(item.strip_prefix(b"{")?.strip_suffix(b"}")?, &self.key_line)
            .filter(|line| line.starts_with(b"\""))?;
        match after.strip_prefix(b",") {
            Some(next) => {
                let next = next_line(next, &self.item_line).filter(|line| line.starts_with(b"{"))?;
                Some((len, after.len() - next.len()))
            }
            None => after.trim_ascii_start().starts_with(b"]").then_some((len, 0)),
        }
    }
}

/// What follows the indentation of the next line, if it has this one.
fn next_line<'a>(bytes: &'a [u8], line: &[u8]) -> Option<&'a [u8]> {
    bytes.strip_prefix(b"\r").unwrap_or(bytes).strip_prefix(line)
}

/// Whether what follows these bytes is first on a line that is indented by `width`.
pub fn starts_line(before: &[u8], width: usize) -> bool {
    let line = before.len().checked_sub(width + 1).map(|at| &before[at..]);
    matches!(line, Some([b'\n', spaces @ ..]) if spaces.iter().fold(true, |all, byte| all & (*byte == b' ')))
}
