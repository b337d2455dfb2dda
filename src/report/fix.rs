//! A fix as the page and Markdown show it: sentences, and blocks of commands to copy.

use crate::text::{markdown, markdown_block};

pub enum Part {
    Sentence(String),
    Commands(String),
}

const INDENT: &str = "  ";

/// In the text of a fix, a command is an indented line.
pub fn parts(fix: &str) -> Vec<Part> {
    let mut parts = Vec::new();
    for line in fix.lines() {
        match (line.strip_prefix(INDENT), parts.last_mut()) {
            (Some(command), Some(Part::Commands(block))) => block.extend(["\n", command]),
            (Some(command), _) => parts.push(Part::Commands(command.to_owned())),
            (None, _) if line.is_empty() => {}
            (None, _) => parts.push(Part::Sentence(line.to_owned())),
        }
    }
    parts
}

pub fn to_markdown(fix: &str) -> String {
    let parts = parts(fix).into_iter().map(|part| match part {
        Part::Sentence(sentence) => markdown(&sentence),
        Part::Commands(commands) => markdown_block(&commands),
    });
    parts.collect::<Vec<_>>().join("\n\n")
}
