//! Splits a file's text into documents, and gives each as JSON values.

use super::kinds;
use super::limits::MAX_PROBLEMS;
use super::node::Node;
use super::problem::{Fault, cause};
use super::yaml;

const SEPARATOR: &str = "---";

/// The text between two `---` lines.
pub struct Document<'a> {
    text: &'a str,
    first_line: usize,
}

/// What reading a document gives.
pub enum Part<'a> {
    Whole(Node<'a>),
    /// A value whose text is damaged or cut short. What stands before the damage can still be read.
    Damaged(Node<'a>, Fault),
}

pub fn split(text: &str) -> impl Iterator<Item = Document<'_>> {
    let (text, mut first_line) = without_prompts(text);
    let is_separator = |at: &usize| text[at + SEPARATOR.len()..].chars().next().is_none_or(char::is_whitespace);
    let starts = memchr::memmem::find_iter(text.as_bytes(), b"\n---").map(|at| at + 1).filter(is_separator);
    let mut start = 0;
    starts.chain([text.len()]).map(move |end| {
        let document = Document { text: &text[start..end], first_line };
        first_line += memchr::memchr_iter(b'\n', document.text.as_bytes()).count();
        start = end;
        document
    })
}

/// A paste without the shell prompts or the code fence around it, and the line that it then starts on.
fn without_prompts(text: &str) -> (&str, usize) {
    let is_prompt = |line: &&str| {
        let before_sign = line.split_once(['$', '%', '>', '#', '❯']).map(|(before, _)| before);
        let is_data = |before: &str| before.contains(": ") || before.contains(['{', '"']) || before.starts_with('-');
        line.starts_with("```") || !line.starts_with([' ', '\t', '#']) && before_sign.is_some_and(|it| !is_data(it))
    };
    let above: Vec<_> =
        text.split_inclusive('\n').take_while(|line| is_prompt(line) || line.trim().is_empty()).collect();
    let rest = &text[above.iter().map(|line| line.len()).sum()..];
    let last = rest.trim_end().rsplit_once('\n').filter(|(_, last)| is_prompt(last));
    (last.map_or(rest, |(before, _)| &rest[..=before.len()]), above.len() + 1)
}

impl<'a> Document<'a> {
    /// The lines that stand before the content: the separator, comments and blank lines.
    fn heading(&self) -> impl Iterator<Item = &'a str> {
        self.text.split_inclusive('\n').take_while(|line| {
            let rest = line.strip_prefix(SEPARATOR).unwrap_or(line).trim_start();
            rest.is_empty() || rest.starts_with('#')
        })
    }

    /// The file that Helm says it rendered this document from.
    pub fn chart_template(&self) -> Option<&'a str> {
        self.heading().find_map(|line| line.strip_prefix("# Source: ")).map(str::trim)
    }

    /// Whether admission could depend on it. Most of a must-gather or a repository need not be parsed.
    pub fn may_matter(&self) -> bool {
        let has = |word: &str| memchr::memmem::find(self.text.as_bytes(), word.as_bytes()).is_some();
        let starts = memchr::memmem::find_iter(self.text.as_bytes(), b"\nkind:").map(|at| at + 1);
        let kinds: Vec<_> = starts
            .chain(self.text.starts_with("kind:").then_some(0))
            .filter_map(|at| self.text[at + "kind:".len()..].split_whitespace().next())
            .map(|kind| kind.trim_matches(['"', '\'']))
            .collect();
        match kinds[..] {
            [] => has("containers") || has("kind") && has("metadata"),
            [kind] => kinds::leads_to_objects(kind) || !kinds::only_quotes_pods(kind) && has("containers"),
            _ => true,
        }
    }

    /// Gives `each` the document's values: one for YAML, and any number for JSON.
    pub fn read(&self, each: &mut dyn FnMut(Part)) {
        if !self.text.contains('\n') && self.text.trim().contains('\r') {
            let fault = Fault::new(self.first_line, crate::extract::ONLY_CR);
            return each(Part::Damaged(Node::new("", self.first_line), fault));
        }
        let content = Node::new(self.text, self.first_line).skip(self.heading().map(str::len).sum());
        if content.json.is_empty() {
            return;
        }
        let looks_like_json =
            content.is_map() && content.skip(1).json.starts_with('"') || content.is_list() && content.skip(1).is_map();
        let json_error = if looks_like_json { content.split_first().err() } else { None };
        if looks_like_json && json_error.as_ref().is_none_or(serde_json::Error::is_eof) {
            return read_json(content, each);
        }
        let (json, fault) = yaml::to_json(self.text, self.first_line);
        let converted = Node::new(&json, self.first_line).skip(0);
        match fault {
            None => read_json(converted, each),
            Some(_) if looks_like_json && !self.text.contains("{{") => read_json(content, each),
            Some(fault) => each(Part::Damaged(converted, fault)),
        }
    }
}

/// Reads values for as long as they follow each other. After damage, it goes on at the next one that starts a line.
fn read_json(mut rest: Node, each: &mut dyn FnMut(Part)) {
    let mut faults = 0;
    while !rest.json.is_empty() && faults < MAX_PROBLEMS {
        rest = match rest.split_first() {
            Ok((value, after)) => {
                each(Part::Whole(value));
                after
            }
            Err(_) if rest.json.starts_with('#') => rest.skip(rest.json.find('\n').unwrap_or(rest.json.len())),
            Err(error) => {
                each(Part::Damaged(rest, json_fault(rest, &error)));
                faults += 1;
                let next = if rest.is_list() || error.is_eof() { None } else { rest.json.find("\n{") };
                rest.skip(next.unwrap_or(rest.json.len()))
            }
        };
    }
}

fn json_fault(value: Node, error: &serde_json::Error) -> Fault {
    let line = value.line + error.line().saturating_sub(1);
    if error.is_eof() {
        Fault::new(line, "the JSON ends early")
    } else {
        Fault::new(line, format!("this is not valid JSON: {}", cause(error)))
    }
}
