//! Splits a file into records by its syntax, which its first bytes give away.

mod describe;
mod json;
mod junit;
mod skim;
mod table;
pub mod text;
mod yaml;

use super::collect::Collector;
use super::damage::Damage;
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
    } else if head[..head.len().min(1024)].contains(&0) {
        let problem = "it is not text, or it is UTF-16 without a byte order mark; save it as UTF-8";
        Err(Damage { foreign: true, ..Damage::unreadable(problem) })
    } else {
        Ok(())
    }
}

enum Syntax {
    Json,
    Yaml,
    Junit,
}

pub fn read(window: &mut Window, collector: &mut Collector) -> Result<(), Damage> {
    let mut found = sniff(window.view());
    let head = window.view().trim_ascii();
    if matches!(found, None | Some((Syntax::Yaml, _))) && !head.contains(&b'\n') && head.contains(&b'\r') {
        collector.flaw(Damage::unreadable("its lines end in CR alone; save it with LF or CRLF"));
        found = None;
    }
    let Some((syntax, preamble_len)) = found else { return text::read(window, collector) };
    text::read_fragment(&window.view()[..preamble_len], collector);
    window.consume(preamble_len);
    match syntax {
        Syntax::Json => json::read(window, collector)?,
        Syntax::Yaml => yaml::read(window, collector)?,
        Syntax::Junit => junit::read(window, collector)?,
    }
    // What follows a document, such as the next prompt, may hold a denial too.
    text::read(window, collector)
}

/// The syntax of the document, and the length of what stands above it. Anything else is read line by line.
fn sniff(head: &[u8]) -> Option<(Syntax, usize)> {
    let mut at = 0;
    for line in head.split_inclusive(|byte| *byte == b'\n').scan(0, |lines, line| {
        *lines += usize::from(!line.trim_ascii().is_empty());
        (*lines <= MAX_PREAMBLE_LINES).then_some(line)
    }) {
        let rest = head[at..].trim_ascii_start();
        let starts = |openings: &[&str]| openings.iter().any(|opening| line.starts_with(opening.as_bytes()));
        if line.trim_ascii().is_empty() {
        } else if json::starts_value(rest) {
            return (!is_json_line(line) || json::starts_list(line)).then_some((Syntax::Json, at));
        } else if rest.starts_with(b"<?xml") || rest.starts_with(b"<testsuite") {
            return Some((Syntax::Junit, at));
        } else if starts(&["apiVersion:", "kind:", "items:", "- apiVersion:", "- kind:"]) {
            // Keys may stand above these, so the document starts after the last line that is none.
            return Some((Syntax::Yaml, yaml::start_of_document(&head[..at])));
        } else if text::starts_record(line) {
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
