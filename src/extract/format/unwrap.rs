//! Signs that one message was broken over several lines: by a terminal, or by a log that stamps each line.

use super::log::after_stamp;
use crate::grammar::{self, may_hold_denial};

/// Before a message is recognised at all, it may take this many lines.
const MAX_OPENING_LINES: usize = 4;
/// An SCC list of 10 kB at 80 columns fits.
const MAX_STAMPED_LINES: usize = 150;

/// A terminal's width, if so many lines have exactly the greatest length that a terminal must have broken them.
pub fn terminal_width(head: &[u8]) -> Option<usize> {
    let lines = head.split(|byte| *byte == b'\n').take(200).map(|line| line.strip_suffix(b"\r").unwrap_or(line).len());
    let lengths: Vec<usize> = lines.filter(|len| *len > 0).collect();
    let width = lengths.iter().copied().max().filter(|width| (40..=400).contains(width))?;
    let full = lengths.iter().filter(|len| **len == width).count();
    (full >= 2 && full * 5 >= lengths.len() * 2).then_some(width)
}

/// Follows a message whose lines each have a time stamp before them.
#[derive(Default)]
pub struct StampedMessage {
    /// The lines so far, without their stamps. Empty outside such a message.
    text: String,
    lines: usize,
}

impl StampedMessage {
    /// The line without its stamp, if it goes on with a message that the lines before it left unfinished.
    pub fn continuation<'a>(&mut self, line: &'a str) -> Option<&'a str> {
        let rest = if self.text.is_empty() { None } else { after_stamp(line).filter(|rest| self.goes_on_with(rest)) };
        if rest.is_none() {
            self.text.clear();
            self.lines = 0;
        }
        if let Some(text) = rest.or_else(|| may_open_message(line).then(|| after_stamp(line)).flatten()) {
            self.text.extend([text, "\n"]);
            self.lines += 1;
        }
        rest
    }

    fn goes_on_with(&self, rest: &str) -> bool {
        let starts_another = ["is forbidden", "would violate"].iter().any(|opening| {
            rest.contains(opening) && (self.text.contains("forbidden") || self.text.contains("would violate"))
        });
        if starts_another || self.lines >= MAX_STAMPED_LINES {
            return false;
        }
        match grammar::parse(&self.text).last() {
            Some(refusal) => {
                refusal.truncated || self.text.trim_end().ends_with([',', ':']) || rest.starts_with([',', '('])
            }
            None => self.lines < MAX_OPENING_LINES,
        }
    }
}

/// Stamps start with a digit, a bracket or a capital, which rules out most other lines at once.
fn may_open_message(line: &str) -> bool {
    let end = &line[line.floor_char_boundary(line.len().saturating_sub(100))..];
    line.starts_with(|c: char| c.is_ascii_digit() || c.is_ascii_uppercase() || c == '[')
        && (may_hold_denial(line.as_bytes())
            || ["\" is", " would", " violate", " pods"].iter().any(|word| end.ends_with(word))
            || end.ends_with('"') && end.contains("pods \""))
}
