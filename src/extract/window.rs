//! A sliding view of a stream, through one buffer that grows only for a record that does not fit.

use std::cell::Cell;
use std::io::{ErrorKind, Read};

use super::damage::Damage;

/// Small enough to stay in the processor's cache between the read and the search.
const USUAL_LEN: usize = 256 << 10;

thread_local! {
    /// The last file's buffer. Most files of a run are small, and a fresh one would cost more than reading them.
    static SPARE: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

pub struct Window<'a> {
    source: &'a mut dyn Read,
    buffer: Vec<u8>,
    start: usize,
    end: usize,
    ended: bool,
    /// A failed read looks like the end of the stream, so that parsers keep what came before it.
    failure: Option<Damage>,
    hasher: Option<twox_hash::XxHash3_128>,
    line_number: Option<u64>,
}

impl<'a> Window<'a> {
    pub fn new(source: &'a mut dyn Read, hashed: bool) -> Self {
        let (mut buffer, hasher) = (SPARE.take(), hashed.then(twox_hash::XxHash3_128::new));
        buffer.resize(USUAL_LEN, 0);
        Self { source, buffer, start: 0, end: 0, ended: false, failure: None, hasher, line_number: Some(1) }
    }

    /// The bytes that were read and not yet consumed.
    pub fn view(&self) -> &[u8] {
        &self.buffer[self.start..self.end]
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

    /// Adds bytes to the view until the buffer is full. False at the end of the stream.
    pub fn extend(&mut self) -> bool {
        if self.ended {
            return false;
        }
        self.buffer.copy_within(self.start..self.end, 0);
        (self.start, self.end) = (0, self.end - self.start);
        // Doubling keeps a search that starts over after each call linear.
        if self.end > self.buffer.len() / 2 {
            self.buffer.resize(self.buffer.len() * 2, 0);
        }
        let before = self.end;
        while !self.ended && self.end < self.buffer.len() {
            match self.source.read(&mut self.buffer[self.end..]) {
                Ok(0) => self.ended = true,
                Ok(len) => self.end += len,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => (self.ended, self.failure) = (true, Some(error.into())),
            }
        }
        if let Some(hasher) = &mut self.hasher {
            hasher.write(&self.buffer[before..self.end]);
        }
        self.end > before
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
            self.start = self.end - self.view().trim_ascii_start().len();
            if self.start < self.end || !self.extend() {
                return self.view().first().copied();
            }
        }
    }

    pub fn hash(&self) -> u128 {
        self.hasher.as_ref().map_or(0, |hasher| hasher.finish_128())
    }

    /// Whether the stream itself was sound, as far as it was read.
    pub fn into_result(self) -> Result<(), Damage> {
        if self.buffer.len() == USUAL_LEN {
            SPARE.set(self.buffer);
        }
        self.failure.map_or(Ok(()), Err)
    }
}

impl Read for Window<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        if self.view().is_empty() {
            self.extend();
        }
        let len = self.view().read(buffer)?;
        self.consume(len);
        Ok(len)
    }
}
