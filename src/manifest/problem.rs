//! Places in the input, and what is wrong at one.

use std::fmt;
use std::sync::Arc;

/// The name that standard input goes by.
pub const STANDARD_INPUT: &str = "<stdin>";

#[derive(Debug, Clone, PartialEq)]
pub struct Location {
    /// The path as it was given. A member of an archive is `ARCHIVE!MEMBER`.
    pub file: Arc<str>,
    /// Counted from 1.
    pub line: usize,
    /// The chart's template that Helm rendered this document from.
    pub chart_template: Option<Arc<str>>,
}

impl Location {
    pub fn start_of(file: &str) -> Self {
        Self { file: file.into(), line: 1, chart_template: None }
    }

    pub fn at_line(&self, line: usize) -> Self {
        Self { line, ..self.clone() }
    }

    /// The problem of a `what` that starts here, and that does not have the types of its kind.
    pub fn unreadable(&self, what: &str, error: &serde_json::Error) -> Problem {
        let line = self.line + error.line().saturating_sub(1);
        self.problem(Fault::new(line, format!("this {what} cannot be read: {}", cause(error))))
    }

    pub fn problem(&self, fault: Fault) -> Problem {
        Problem { location: self.at_line(fault.line), message: fault.message }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}:{}", self.file, self.line)
    }
}

/// Input that cannot be judged as it stands.
#[derive(Debug, Clone, PartialEq)]
pub struct Problem {
    pub location: Location,
    pub message: String,
}

/// As a compiler would write it.
impl fmt::Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}: error: {}", self.location, self.message)?;
        self.location.chart_template.iter().try_for_each(|template| write!(out, " (from {template})"))
    }
}

/// A [`Problem`] as the code that knows only a text reports it.
#[derive(Debug, Clone, PartialEq)]
pub struct Fault {
    pub line: usize,
    pub message: String,
}

impl Fault {
    pub fn new(line: usize, message: impl Into<String>) -> Self {
        Self { line, message: message.into() }
    }

    pub fn unrendered_template(line: usize) -> Self {
        Self::new(line, "this is a template that was not rendered; run `helm template CHART | denylens check -`")
    }
}

/// Text from the input, cut to a length that a message can quote.
pub fn excerpt(text: &str) -> String {
    let end = text.floor_char_boundary(60);
    if end < text.len() { format!("{}…", &text[..end]) } else { text.to_owned() }
}

/// The error's words without its position, which counts from the start of the value and not of the file.
pub fn cause(error: &serde_json::Error) -> String {
    let mut text = error.to_string();
    text.truncate(text.rfind(" at line ").unwrap_or(text.len()));
    text.truncate(text.floor_char_boundary(200));
    text
}
