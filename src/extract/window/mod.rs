//! A sliding view of a file's text, which grows only for a record that does not fit.

mod copied;
#[cfg(target_os = "linux")]
mod mapped;

use std::io::{self, Read};

pub use copied::Copied;
#[cfg(target_os = "linux")]
pub use mapped::Mapped;

use super::damage::Damage;

/// A text of which a part is held at a time.
pub trait Source {
    fn held(&self) -> &[u8];

    /// Lets go of the first `len` bytes, even if it then fails. Unless the text ends, it adds at least as many as it
    /// keeps, so that a search that starts over after each call stays linear.
    fn slide(&mut self, len: usize) -> io::Result<()>;
}

impl Source for &[u8] {
    fn held(&self) -> &[u8] {
        self
    }

    fn slide(&mut self, len: usize) -> io::Result<()> {
        *self = &self[len..];
        Ok(())
    }
}

pub struct Window<'a> {
    source: &'a mut dyn Source,
    /// How many of the held bytes are consumed.
    start: usize,
    /// A failed read looks like the end of the stream, so that parsers keep what came before it.
    failure: Option<Damage>,
    hasher: Option<twox_hash::XxHash3_128>,
    line_number: Option<u64>,
}

impl<'a> Window<'a> {
    /// The hash leaves out what the source already holds.
    pub fn new(source: &'a mut dyn Source, hashed: bool) -> Self {
        Self { source, start: 0, failure: None, hasher: hashed.then(twox_hash::XxHash3_128::new), line_number: Some(1) }
    }

    /// The bytes that were read and not yet consumed.
    pub fn view(&self) -> &[u8] {
        &self.source.held()[self.start..]
    }

    pub fn consume(&mut self, len: usize) {
        self.start += len;
        self.line_number = None;
    }

    /// Consumes what [`Self::line`] measured.
    pub fn consume_line(&mut self, len: usize) {
        self.consume_lines(len, 1);
    }

    pub fn consume_lines(&mut self, len: usize, lines: u64) {
        self.start += len;
        self.line_number = self.line_number.map(|number| number + lines);
    }

    /// The line that the view starts in. It is known for as long as the stream is read line by line.
    pub fn line_number(&self) -> Option<u64> {
        self.line_number
    }

    /// Adds bytes to the view. False at the end of the stream.
    pub fn extend(&mut self) -> bool {
        if self.failure.is_some() {
            return false;
        }
        let kept = self.view().len();
        self.failure = self.source.slide(std::mem::take(&mut self.start)).err().map(Damage::from);
        let added = &self.source.held()[kept..];
        if let Some(hasher) = &mut self.hasher {
            hasher.write(added);
        }
        !added.is_empty()
    }

    /// Extends the view until `measure` gives a length. `None` if the stream ends first.
    pub fn until(
        &mut self,
        what: &str,
        limit: usize,
        mut measure: impl FnMut(&[u8]) -> Result<Option<usize>, Damage>,
    ) -> Result<Option<usize>, Damage> {
        loop {
            let len = measure(self.view())?;
            if len.unwrap_or(self.view().len()) > limit {
                return Err(Damage::over(what, limit as u64));
            }
            if len.is_some() || !self.extend() {
                return Ok(len);
            }
        }
    }

    /// The length of the next line with its line feed, or `None` at the end.
    pub fn line(&mut self, limit: usize) -> Result<Option<usize>, Damage> {
        let len = self.until("a line", limit, |bytes| Ok(memchr::memchr(b'\n', bytes).map(|at| at + 1)))?;
        Ok(len.or(Some(self.view().len()).filter(|len| *len > 0)))
    }

    /// All that is left.
    pub fn whole(&mut self, limit: usize) -> Result<&[u8], Damage> {
        self.until("its size", limit, |_| Ok(None))?;
        Ok(self.view())
    }

    /// Skips whitespace, and gives the byte after it.
    pub fn next_visible(&mut self) -> Option<u8> {
        loop {
            self.start += self.view().len() - self.view().trim_ascii_start().len();
            if !self.view().is_empty() || !self.extend() {
                return self.view().first().copied();
            }
        }
    }

    pub fn hash(&self) -> u128 {
        self.hasher.as_ref().map_or(0, |hasher| hasher.finish_128())
    }

    /// Whether the stream itself was sound, as far as it was read.
    pub fn into_result(self) -> Result<(), Damage> {
        self.failure.map_or(Ok(()), Err)
    }
}

impl Read for Window<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.view().is_empty() {
            self.extend();
        }
        let len = self.view().read(buffer)?;
        self.consume(len);
        Ok(len)
    }
}
