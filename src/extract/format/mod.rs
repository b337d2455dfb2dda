//! Splits a file into records by its syntax, and hands them to a [`Sink`]. It knows nothing of what becomes of them.

pub mod block_yaml;
mod command;
mod describe;
mod indented;
mod json;
mod junit;
mod lines;
mod log;
mod outline;
mod record;
mod table;
mod unwrap;
mod yaml;
mod yaml_scalar;

pub use describe::Description;
use lines::Lines;
pub use log::LogHeader;
pub use outline::{Indentation, Outline, Outliner, Search, starts_line};
pub use record::{Document, EventRow, JsonLine, Record, Sink, Syntax, Text};
pub use table::{Row, is_cut_refusal};

use super::damage::Damage;
use super::decode::{ONLY_CR, lossy, require_text};
use super::limits::MAX_RECORD_BYTES;
use super::window::Window;
use crate::model::ArtifactStatus;

/// What the bucket's scanner leaves in place of a file that held a secret.
const REMOVED: &[u8] = b"This file contained potentially sensitive information and has been removed.";
/// How many lines of prompt or title may stand above a document.
const MAX_PREAMBLE_LINES: usize = 8;

/// Fills the window, and fails for a file that is empty, removed or not text.
pub fn check_content(window: &mut Window) -> Result<(), Damage> {
    let more = window.extend() && window.view().trim_ascii().is_empty() && window.next_visible().is_some();
    let head = window.view().trim_ascii();
    if head.is_empty() && !more {
        Err(Damage::new(ArtifactStatus::Empty, "the file is empty"))
    } else if head == REMOVED {
        Err(Damage::new(ArtifactStatus::Redacted, "the bucket's secret scanner removed it"))
    } else {
        require_text(head)
    }
}

#[derive(Clone, Copy)]
enum Splitter {
    Json,
    Yaml,
    Junit,
}

/// Reads a file in which documents and other text may take turns. In one that `may_be_paste`, a document may start
/// anywhere. In any other, a document in the middle is some program's output, and is read as text.
pub fn split(window: &mut Window, may_be_paste: bool, sink: &mut dyn Sink) -> Result<(), Damage> {
    let mut first = first_document(window.view());
    let head = window.view().trim_ascii();
    if matches!(first, None | Some((Splitter::Yaml, _))) && !head.contains(&b'\n') && head.contains(&b'\r') {
        sink.take(Record::Flaw(Damage::unreadable(ONLY_CR)));
        first = None;
    }
    let mut lines = Lines::new(None);
    let mut next = match first {
        Some((splitter, preamble_len)) => {
            read_preamble(window, preamble_len, &mut lines, sink);
            Some(splitter)
        }
        None => read_text(window, may_be_paste, &mut lines, sink)?,
    };
    while let Some(splitter) = next {
        match splitter {
            Splitter::Yaml => yaml::read(window, sink)?,
            Splitter::Junit => junit::read(window, sink)?,
            Splitter::Json => match json::read(window, sink) {
                // What could not be split may still hold a denial.
                Err(damage) if damage.status != ArtifactStatus::TooLarge => {
                    read_text(window, false, &mut lines, sink)?;
                    return Err(damage);
                }
                result => result?,
            },
        }
        next = read_text(window, may_be_paste, &mut lines, sink)?;
    }
    Ok(())
}

fn read_preamble(window: &mut Window, len: usize, lines: &mut Lines, sink: &mut dyn Sink) {
    let preamble = window.view()[..len].to_vec();
    lines.begin(&preamble);
    for line in preamble.split_inclusive(|byte| *byte == b'\n') {
        lines.push(&lossy(line), window.line_number(), sink);
        window.consume_line(line.len());
    }
    lines.end(sink);
}

/// Reads lines to the end of the stream, or up to a document, for which it gives the splitter.
fn read_text(
    window: &mut Window,
    may_be_paste: bool,
    lines: &mut Lines,
    sink: &mut dyn Sink,
) -> Result<Option<Splitter>, Damage> {
    lines.begin(window.view());
    let result = loop {
        let len = match window.line(MAX_RECORD_BYTES) {
            Ok(Some(len)) => len,
            ended => break ended.map(|_| None),
        };
        let line = &window.view()[..len];
        let is_excerpt = may_be_paste && lines.may_precede_excerpt();
        if let Some(splitter) = opened_by(line).filter(|_| is_excerpt || lines.ends_container_log()) {
            break Ok(Some(splitter));
        }
        lines.push(&lossy(line), window.line_number(), sink);
        window.consume_line(len);
    };
    let is_excerpt = !lines.ends_container_log();
    lines.end(sink);
    if is_excerpt && matches!(result, Ok(Some(_))) {
        sink.take(Record::StartOfExcerpt);
    }
    result
}

/// The splitter for a document that starts with this line in the middle of a file.
fn opened_by(line: &[u8]) -> Option<Splitter> {
    match line {
        [b'{', rest @ ..] if rest.trim_ascii().is_empty() => Some(Splitter::Json),
        _ if line.starts_with(b"apiVersion: ") || line.starts_with(b"kind: ") => Some(Splitter::Yaml),
        _ => None,
    }
}

/// The splitter for the document that the file starts with, and the length of what stands above it.
fn first_document(head: &[u8]) -> Option<(Splitter, usize)> {
    let mut at = 0;
    for line in head.split_inclusive(|byte| *byte == b'\n').scan(0, |lines, line| {
        *lines += usize::from(!line.trim_ascii().is_empty());
        (*lines <= MAX_PREAMBLE_LINES).then_some(line)
    }) {
        let rest = head[at..].trim_ascii_start();
        let starts = |openings: &[&str]| openings.iter().any(|opening| line.starts_with(opening.as_bytes()));
        if line.trim_ascii().is_empty() {
        } else if json::starts_value(rest) {
            return (!is_json_line(line) || json::starts_list(line)).then_some((Splitter::Json, at));
        } else if rest.starts_with(b"<?xml") || rest.starts_with(b"<testsuite") {
            return Some((Splitter::Junit, at));
        } else if starts(&["apiVersion:", "kind:", "items:", "- apiVersion:", "- kind:"]) {
            // Keys may stand above these, so the document starts after the last line that is none.
            return Some((Splitter::Yaml, yaml::start_of_document(&head[..at])));
        } else if lines::starts_record(line) {
            return None;
        }
        at += line.len();
    }
    None
}

/// Whether the line is one whole JSON object among others, as in an audit log.
fn is_json_line(line: &[u8]) -> bool {
    line.ends_with(b"\n") && line.trim_ascii_end().ends_with(b"}")
}
