//! Groups lines into records: rows of tables, lines of logs, JSON lines, and the paragraphs of a paste.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use super::command::{self, Scope};
use super::describe::Description;
use super::log::{self, LogHeader};
use super::record::{EventRow, JsonLine, Record, Sink, Text};
use super::unwrap::{self, StampedMessage};
use super::{json, table};
use crate::extract::damage::Damage;
use crate::extract::decode::lossy;
use crate::extract::window::Window;
use crate::model::evidence::{Carrier, ObjectRef};
use crate::model::{ArtifactKind, ObjectKind};

/// Lines are added to a record up to this size. A message is far shorter, so at most one in a file of unstructured text
/// is cut per so many bytes, and then only if it is wrapped.
const MAX_PARAGRAPH_BYTES: usize = 1 << 20;
/// Text up to this size may have been retyped by a person.
const MAX_PASTE_BYTES: u64 = 1 << 20;
/// `oc` ends every row with a line feed. A paste may lack the last, but a pasted table is not this long.
const MAX_PASTED_TABLE_BYTES: u64 = 16 << 10;
/// What `kubectl cluster-info dump` puts around each container's log.
const START_OF_CONTAINER_LOG: &str = "==== START logs for container ";
const END_OF_CONTAINER_LOG: &str = "==== END logs for container ";

/// Reads text that another format quotes, such as a test's output.
pub fn read_quoted(text: &str, carrier: Carrier, sink: &mut dyn Sink) {
    if !text.trim().is_empty() {
        let mut lines = Lines::new(Some(carrier));
        lines.begin(text.as_bytes());
        text.split_inclusive('\n').for_each(|line| lines.push(line, None, sink));
        lines.end(sink);
    }
}

/// Whether the line is a table's or a log's, which shows that the file is not one document.
pub fn starts_record(line: &[u8]) -> bool {
    Start::of(&lossy(&line[..line.len().min(1024)])).is_some()
}

/// What a record starts with.
#[derive(Clone, Copy, PartialEq)]
enum Start {
    Row,
    Header,
    Description,
    Log,
    Json,
    /// A row of an HTML table, or the marker of a container's log.
    Divider,
}

impl Start {
    fn of(line: &str) -> Option<Self> {
        Some(if json_in(line).is_some() {
            Self::Json
        } else if LogHeader::of(line).is_some() {
            Self::Log
        } else if table::is_row(line) {
            Self::Row
        } else if table::is_header(line) {
            Self::Header
        } else if line.starts_with("Name:") {
            Self::Description
        } else if line.trim_start().starts_with("<tr>") || line.starts_with("==== ") {
            Self::Divider
        } else {
            return None;
        })
    }
}

/// The JSON of a line that is nothing else. An audit event may follow a node's name or a time stamp.
fn json_in(line: &str) -> Option<&str> {
    const AUDIT_EVENT: &str = r#"{"kind":"Event""#;
    let after_word = || line.split_once(' ').map(|(_, rest)| rest).filter(|rest| rest.starts_with(AUDIT_EVENT));
    line.starts_with("{\"").then_some(line).or_else(after_word).map(str::trim_end)
}

/// What the last line that was not blank was.
#[derive(Default, Clone, Copy, PartialEq)]
enum Previous {
    #[default]
    Nothing,
    Command,
    EndOfContainerLog,
    Text,
}

#[derive(Default)]
pub struct Lines {
    /// The format that quotes the text.
    carrier: Option<Carrier>,
    scope: Scope,
    description: Option<Description>,
    /// The width at which a terminal broke the lines, if it did, and the line that is being put together again.
    terminal_width: Option<usize>,
    broken_line: String,
    stamped: StampedMessage,
    record: String,
    start: Option<Start>,
    record_line: Option<u64>,
    line: Option<u64>,
    previous: Previous,
    in_log: bool,
    in_container_log: bool,
    bytes: u64,
    lacks_line_feed: bool,
}

impl Lines {
    pub fn new(carrier: Option<Carrier>) -> Self {
        Self { carrier, ..Self::default() }
    }

    /// Starts a stretch of text, given its first bytes.
    pub fn begin(&mut self, head: &[u8]) {
        self.terminal_width = unwrap::terminal_width(head);
        self.previous = Previous::Nothing;
    }

    /// Whether an object here would be a command's output or part of a report, rather than a log's.
    pub fn may_precede_excerpt(&self) -> bool {
        match self.previous {
            _ if self.in_container_log => false,
            Previous::Command => true,
            Previous::Text => !self.in_log && self.bytes <= MAX_PASTE_BYTES,
            Previous::Nothing | Previous::EndOfContainerLog => false,
        }
    }

    pub fn ends_container_log(&self) -> bool {
        self.previous == Previous::EndOfContainerLog
    }

    pub fn push(&mut self, raw: &str, number: Option<u64>, sink: &mut dyn Sink) {
        self.line = number;
        self.bytes += raw.len() as u64;
        self.lacks_line_feed = !raw.ends_with('\n');
        let line = plain(raw.trim_end_matches(['\r', '\n']));
        if self.terminal_width.is_none() {
            return self.add(&log::without_inner_stamps(&line), sink);
        }
        let mut whole = std::mem::take(&mut self.broken_line);
        let is_stamped = || log::after_stamp(&line).is_some();
        if !whole.is_empty() && (Start::of(&line).is_some() || is_stamped() || whole.len() > MAX_PARAGRAPH_BYTES) {
            self.add(&std::mem::take(&mut whole), sink);
        }
        whole.push_str(&line);
        if self.terminal_width == Some(line.len()) { self.broken_line = whole } else { self.add(&whole, sink) }
    }

    /// Ends a stretch of text.
    pub fn end(&mut self, sink: &mut dyn Sink) {
        let last = std::mem::take(&mut self.broken_line);
        if !last.is_empty() {
            self.add(&last, sink);
        }
        let ends_in_long_table =
            self.start == Some(Start::Row) && self.is_listing() && self.bytes > MAX_PASTED_TABLE_BYTES;
        self.flush(sink);
        if ends_in_long_table && self.lacks_line_feed {
            sink.take(Record::Flaw(Damage::truncated("the table's last row has no line end, so it may be cut")));
        }
        self.end_description(sink);
    }

    fn add(&mut self, line: &str, sink: &mut dyn Sink) {
        if let Some(rest) = self.stamped.continuation(line) {
            return self.record.extend([rest, "\n"]);
        }
        let (start, announcement) = (Start::of(line), command::announcement(line));
        let follows_json = self.start == Some(Start::Json) && self.record.trim_end().ends_with('}');
        // The pod lines of a relabelled namespace need the warning before them, even where each is a log line.
        let lists_pods = start == Some(Start::Log)
            && line.contains("warnings.go")
            && self.record.contains("existing pods in namespace");
        if start.is_some() && !lists_pods
            || follows_json
            || announcement.is_some()
            || self.record.len() > MAX_PARAGRAPH_BYTES
        {
            self.flush(sink);
            self.start = start;
        }
        if self.record.is_empty() {
            self.record_line = self.line;
        }
        self.note_previous(line, announcement.is_some());
        if announcement.is_some() || start == Some(Start::Description) {
            self.end_description(sink);
            self.description = (start == Some(Start::Description)).then(Description::default);
        }
        if let Some(announcement) = announcement {
            self.scope.follow(announcement);
        }
        if let Some(description) = self.description.as_mut().filter(|_| self.start == Some(Start::Description)) {
            description.read(line);
        }
        self.record.extend([line, "\n"]);
    }

    fn note_previous(&mut self, line: &str, is_command: bool) {
        self.in_container_log |= line.starts_with(START_OF_CONTAINER_LOG);
        // A log that lacks its last line feed runs into the marker.
        if self.in_container_log && line.ends_with(" ====") && line.contains(END_OF_CONTAINER_LOG) {
            (self.previous, self.in_container_log) = (Previous::EndOfContainerLog, false);
        } else if is_command {
            self.previous = Previous::Command;
        } else if !(line.trim().is_empty() || self.ends_container_log() && line == "---") {
            self.previous = Previous::Text;
        }
    }

    /// Whether rows here are the cluster's list of events. Those that a log or a test quotes are not.
    fn is_listing(&self) -> bool {
        self.carrier.is_none() && !self.in_log && !self.in_container_log
    }

    fn flush(&mut self, sink: &mut dyn Sink) {
        let mut record = std::mem::take(&mut self.record);
        match self.start {
            _ if record.is_empty() => {}
            Some(Start::Json) if self.carrier.is_none() => self.flush_json(&record, sink),
            Some(Start::Row) => self.flush_row(&record, sink),
            _ => self.flush_text(&record, sink),
        }
        self.start = None;
        record.clear();
        self.record = record;
    }

    fn flush_text(&mut self, text: &str, sink: &mut dyn Sink) {
        match self.start {
            Some(Start::Log) if self.carrier.is_none() && !self.in_log => {
                self.in_log = true;
                sink.take(Record::Holds(ArtifactKind::Logs));
            }
            Some(Start::Header | Start::Description) => sink.take(Record::Heading),
            _ => {}
        }
        let description = self.description.as_ref().filter(|_| self.start == Some(Start::Description));
        let described = description.and_then(Description::object);
        let own_namespace = description.filter(|_| described.is_some()).and_then(|found| found.namespace.as_deref());
        sink.take(Record::Text(Text {
            text,
            line: self.record_line,
            carrier: self.carrier.clone(),
            namespace: own_namespace.or(self.scope.namespace()),
            described,
            is_verbatim: self.bytes > MAX_PASTE_BYTES && !text.trim_end().contains('\n'),
        }));
    }

    fn flush_json(&mut self, record: &str, sink: &mut dyn Sink) {
        let text = json_in(record).unwrap_or(record);
        let is_list = json::starts_list(text.as_bytes());
        // The last line may have been cut just after an inner brace.
        let stops_early = || serde_json::from_str::<serde::de::IgnoredAny>(text).is_err_and(|error| error.is_eof());
        let is_cut = !text.ends_with('}') || self.lacks_line_feed && !is_list && stops_early();
        let in_log = self.in_log || self.in_container_log;
        if is_cut || !is_list || in_log {
            sink.take(Record::JsonLine(JsonLine { text, line: self.record_line, is_cut, in_log }));
        } else if let Err(damage) = json::read(&mut Window::new(&mut text.as_bytes(), false), sink) {
            sink.take(Record::Flaw(damage));
            sink.take(Record::Text(Text::bare(text)));
        }
    }

    fn flush_row(&mut self, record: &str, sink: &mut dyn Sink) {
        let (line, continuation) = record.split_once('\n').unwrap_or((record, ""));
        let Some(mut row) = table::row(line) else { return };
        let is_listed = self.is_listing() && row.event.object.is_some();
        if let Some(description) = self.description.as_ref().filter(|_| row.event.object.is_none()) {
            let kind = row.source_kind.map(ObjectKind::name).or(description.kind.as_deref());
            row.event.object = kind.zip(description.name.as_deref()).map(|(kind, name)| ObjectRef::new(kind, name));
            row.event.namespace = description.namespace.clone();
        }
        row.event.namespace = row.event.namespace.or(self.scope.namespace().map(str::to_owned));
        if let Some(description) = self.description.as_mut().filter(|found| found.kind.is_none()) {
            description.kind = row.source_kind.map(|kind| kind.name().to_owned());
        }
        sink.take(Record::EventRow(Box::new(EventRow { row, continuation, line: self.record_line, is_listed })));
    }

    fn end_description(&mut self, sink: &mut dyn Sink) {
        if let Some(description) = self.description.take() {
            sink.take(Record::Description(Box::new(description)));
        }
    }
}

/// The line without a terminal's colour codes or a browser's no-break spaces.
fn plain(line: &str) -> Cow<'_, str> {
    static COLOUR: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\x1b\[[0-9;?]*[A-Za-z]").expect("a valid pattern"));
    // 0xa0 is the last byte of a no-break space.
    match memchr::memchr2(0x1b, 0xa0, line.as_bytes()) {
        Some(_) => COLOUR.replace_all(line, "").replace('\u{a0}', " ").into(),
        None => line.into(),
    }
}
