//! A large JSON file, read where the kernel has cached it. That beats a copy if the cache has huge pages, as it may
//! for a file that was just written, and costs about the same if not.
//!
//! If another program cuts the file short, touching what is gone raises SIGBUS. So this is only for the artifacts of a
//! CI run, which do not change, and `cli` turns the signal into an error.

use std::fs::File;
use std::io;
use std::ops::Range;

use memmap2::{Advice, Mmap, UncheckedAdvice};

use super::Source;
use crate::extract::damage::Damage;

/// Nearly all of a run's bytes are in the few files that are larger.
const MIN_LEN: u64 = 1 << 20;
/// How much is brought into memory at a time. It is a multiple of the size of a huge page.
const STEP: usize = 8 << 20;

pub struct Mapped {
    map: Mmap,
    held: Range<usize>,
}

impl Mapped {
    /// `None` for a file that is small, over `max_len` or not plain JSON, and where the system cannot do this.
    #[expect(unsafe_code)]
    pub fn of(file: &File, max_len: u64) -> Option<Self> {
        file.metadata().ok().filter(|found| (MIN_LEN..=max_len).contains(&found.len()))?;
        // SAFETY: the file is not written to while it is read; see the top of this file.
        let map = unsafe { Mmap::map(file) }.ok()?;
        map.advise_range(Advice::PopulateRead, 0, 1).ok()?;
        matches!(map[..], [b'{', b'\n' | b'\r' | b'"', ..]).then(|| Self { map, held: 0..0 })
    }

    pub fn bytes_read(&self) -> u64 {
        self.held.end as u64
    }
}

impl Source for Mapped {
    fn held(&self) -> &[u8] {
        &self.map[self.held.clone()]
    }

    #[expect(unsafe_code)]
    fn slide(&mut self, len: usize) -> io::Result<()> {
        let [first, next] = [self.held.start, self.held.start + len].map(|place| place / STEP * STEP);
        self.held.start += len;
        if first < next {
            // SAFETY: the mapping is shared and read-only, so its pages lose nothing by being dropped.
            unsafe { self.map.unchecked_advise_range(UncheckedAdvice::DontNeed, first, next - first) }?;
        }
        let added = self.held.len().max(1).next_multiple_of(STEP).min(self.map.len() - self.held.end);
        if added > 0 {
            // Asked for like this, a page that cannot be read gives an error and no signal.
            let populated = self.map.advise_range(Advice::PopulateRead, self.held.end, added);
            populated.map_err(|_| io::Error::other(Damage::of_machine("it shrank, or its disk failed")))?;
            self.held.end += added;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::super::Window;
    use super::*;

    fn file_of(start: &[u8], len: usize) -> (File, Vec<u8>) {
        let (mut file, mut text) = (tempfile::tempfile().unwrap(), start.to_vec());
        text.extend_from_slice(&b"0123456789\n".repeat(len / 11));
        file.write_all(&text).unwrap();
        (file, text)
    }

    #[test]
    fn a_window_slides_over_all_of_the_file() {
        let (file, text) = file_of(b"{\n", 3 * STEP + 1000);
        let mut mapped = Mapped::of(&file, u64::MAX).unwrap();
        let (mut window, mut seen) = (Window::new(&mut mapped, false), Vec::new());
        while window.extend() {
            assert!(window.view().len() <= STEP + 100);
            seen.extend_from_slice(&window.view()[..window.view().len() - 100]);
            window.consume(window.view().len() - 100);
        }
        assert!([&seen, window.view()].concat() == text);
        assert_eq!(mapped.bytes_read(), text.len() as u64);
    }

    #[test]
    fn a_file_that_loses_its_unread_end_gives_an_error() {
        let (file, _) = file_of(b"{\n", 2 * STEP);
        let mut mapped = Mapped::of(&file, u64::MAX).unwrap();
        let mut window = Window::new(&mut mapped, false);
        assert!(window.extend());
        file.set_len(STEP as u64).unwrap();
        assert!(!window.extend());
        assert!(window.into_result().unwrap_err().problem.contains("shrank"));
    }

    #[test]
    fn other_files_are_declined() {
        let is_mapped = |start, len, max_len| Mapped::of(&file_of(start, len).0, max_len).is_some();
        assert!(is_mapped(b"{\r\n", 2 << 20, 3 << 20));
        assert!(!is_mapped(b"{\n", 1000, 3 << 20) && !is_mapped(b"{\n", 2 << 20, 1 << 20));
        for packed_or_encoded in [&b"\x1f\x8b"[..], b"\xef\xbb\xbf{", b"{\0", b"{name}.txt"] {
            assert!(!is_mapped(packed_or_encoded, 2 << 20, 3 << 20));
        }
    }
}
