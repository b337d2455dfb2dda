//! A stream, copied part by part into one buffer.

use std::cell::Cell;
use std::io::{self, ErrorKind, Read};
use std::ops::Range;

use super::Source;

/// Small enough to stay in the processor's cache between the read and the search.
const USUAL_LEN: usize = 256 << 10;

thread_local! {
    /// The last file's buffer. Most files of a run are small, and a fresh one would cost more than reading them.
    static SPARE: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

pub struct Copied<R> {
    stream: R,
    buffer: Vec<u8>,
    held: Range<usize>,
    ended: bool,
}

impl<R> Copied<R> {
    pub fn new(stream: R) -> Self {
        let mut buffer = SPARE.take();
        buffer.resize(USUAL_LEN, 0);
        Self { stream, buffer, held: 0..0, ended: false }
    }
}

impl<R> Drop for Copied<R> {
    fn drop(&mut self) {
        if self.buffer.len() == USUAL_LEN {
            SPARE.set(std::mem::take(&mut self.buffer));
        }
    }
}

impl<R: Read> Source for Copied<R> {
    fn held(&self) -> &[u8] {
        &self.buffer[self.held.clone()]
    }

    fn slide(&mut self, len: usize) -> io::Result<()> {
        self.held.start += len;
        if self.ended {
            return Ok(());
        }
        self.buffer.copy_within(self.held.clone(), 0);
        self.held = 0..self.held.len();
        if self.held.end > self.buffer.len() / 2 {
            self.buffer.resize(self.buffer.len() * 2, 0);
        }
        while !self.ended && self.held.end < self.buffer.len() {
            match self.stream.read(&mut self.buffer[self.held.end..]) {
                Ok(0) => self.ended = true,
                Ok(len) => self.held.end += len,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}
