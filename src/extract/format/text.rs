//! Groups lines into records: rows of tables, lines of logs, JSON lines, and the paragraphs of a paste.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use super::describe::Described;
use super::{json, table};
use crate::extract::collect::Collector;
use crate::extract::damage::Damage;
use crate::extract::decode::lossy;
use crate::extract::kind::{self, event, prose};
use crate::extract::limits::MAX_RECORD_BYTES;
use crate::extract::window::Window;
use crate::grammar::may_hold_denial;
use crate::model::ArtifactKind;
use crate::model::evidence::{Carrier, ObjectRef};

/// Lines are added to a record up to this size. A message is far shorter, so at most one in a file of unstructured text
/// is cut per so many bytes, and then only if it is wrapped.
const MAX_PARAGRAPH_BYTES: usize = 1 << 20;
/// Text up to this size may have been retyped by a person. Beyond it, lines without a hint are not parsed.
const MAX_PASTE_BYTES: u64 = 1 << 20;

/// Reads the rest of the stream.
pub fn read(window: &mut Window, collector: &mut Collector) -> Result<(), Damage> {
    let mut lines = Lines::new(window.view(), None, collector);
    let result = loop {
        match window.line(MAX_RECORD_BYTES) {
            Ok(Some(len)) => {
                lines.push(&lossy(&window.view()[..len]));
                window.consume(len);
            }
            ended => break ended.map(drop),
        }
    };
    lines.end();
    result
}

/// Reads lines that stand around a document.
pub fn read_fragment(bytes: &[u8], collector: &mut Collector) {
    read_lines(&lossy(bytes), None, collector);
}

/// Reads text that another format quotes, such as a test's output.
pub fn read_quoted(text: &str, carrier: Carrier, collector: &mut Collector) {
    read_lines(text, Some(carrier), collector);
}

/// Searches a record that could not be parsed, or is of no known kind, for messages.
pub fn read_prose(bytes: &[u8], collector: &mut Collector) {
    prose::read(&lossy(bytes), &prose::Setting::default(), collector);
}

fn read_lines(text: &str, carrier: Option<Carrier>, collector: &mut Collector) {
    if !text.trim().is_empty() {
        let mut lines = Lines::new(text.as_bytes(), carrier, collector);
        text.split_inclusive('\n').for_each(|line| lines.push(line));
        lines.end();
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
}

impl Start {
    fn of(line: &str) -> Option<Self> {
        Some(if json_in(line).is_some() {
            Self::Json
        } else if prose::is_log_line(line) {
            Self::Log
        } else if table::is_row(line) {
            Self::Row
        } else if table::is_header(line) {
            Self::Header
        } else if line.starts_with("Name:") {
            Self::Description
        } else {
            return None;
        })
    }
}

/// The JSON of a line that is nothing else, but for the node's name that `oc adm node-logs` puts first.
fn json_in(line: &str) -> Option<&str> {
    let after_node = || line.split_once(' ').map(|(_, rest)| rest).filter(|rest| rest.starts_with("{\"kind\""));
    line.starts_with("{\"").then_some(line).or_else(after_node).map(str::trim_end)
}

struct Lines<'a> {
    collector: &'a mut Collector,
    setting: prose::Setting,
    described: Option<Described>,
    /// The width at which a terminal broke the lines, if it did, and the line that is being put together again.
    wrap_width: Option<usize>,
    wrapped: String,
    record: String,
    start: Option<Start>,
    record_line: u64,
    line: u64,
    bytes: u64,
    ends_in_line_feed: bool,
}

impl<'a> Lines<'a> {
    fn new(head: &[u8], carrier: Option<Carrier>, collector: &'a mut Collector) -> Self {
        Self {
            collector,
            setting: prose::Setting { carrier, ..prose::Setting::default() },
            described: None,
            wrap_width: wrap_width(head),
            wrapped: String::new(),
            record: String::new(),
            start: None,
            record_line: 1,
            line: 0,
            bytes: 0,
            ends_in_line_feed: true,
        }
    }

    fn push(&mut self, raw: &str) {
        self.line += 1;
        self.bytes += raw.len() as u64;
        self.ends_in_line_feed = raw.ends_with('\n');
        let line = plain(raw.trim_end_matches(['\r', '\n']));
        if self.wrap_width.is_none() {
            return self.add(&line);
        }
        let mut whole = std::mem::take(&mut self.wrapped);
        if !whole.is_empty() && (Start::of(&line).is_some() || whole.len() > MAX_PARAGRAPH_BYTES) {
            self.add(&std::mem::take(&mut whole));
        }
        whole.push_str(&line);
        if self.wrap_width == Some(line.len()) { self.wrapped = whole } else { self.add(&whole) }
    }

    fn add(&mut self, line: &str) {
        let start = Start::of(line);
        let whole_json = self.start == Some(Start::Json) && self.record.trim_end().ends_with('}');
        // The pod lines of a relabelled namespace need the warning before them, even where each is a log line.
        let continues = start == Some(Start::Log)
            && line.contains("warnings.go")
            && self.record.contains("existing pods in namespace");
        let announced = prose::announced_namespace(line);
        if start.is_some() && !continues || whole_json || self.record.len() > MAX_PARAGRAPH_BYTES || announced.is_some()
        {
            self.flush();
            (self.start, self.record_line) = (start, self.line);
        }
        if let Some(namespace) = announced {
            self.setting.namespace = namespace;
        }
        if start == Some(Start::Description) {
            self.end_description();
            self.described = Some(Described::default());
        }
        if let Some(described) = self.described.as_mut().filter(|_| self.start == Some(Start::Description)) {
            described.read(line);
        }
        self.record.push_str(line);
        self.record.push('\n');
    }

    fn flush(&mut self) {
        let record = std::mem::take(&mut self.record);
        let (first, wrapped) = record.split_once('\n').unwrap_or((&record, ""));
        self.collector.line = Some(self.record_line).filter(|_| self.setting.carrier.is_none());
        match self.start {
            Some(Start::Json) => self.json(&record),
            Some(Start::Row) => self.row(first, wrapped),
            start => {
                self.collector.contents.recognised |= start.is_some();
                if start == Some(Start::Log) && self.setting.carrier.is_none() {
                    self.collector.holds(ArtifactKind::Logs);
                }
                self.setting.object = self
                    .described
                    .as_ref()
                    .filter(|_| start == Some(Start::Description))
                    .and_then(|described| Some((described.namespace.clone(), described.object()?)));
                if self.bytes <= MAX_PASTE_BYTES || !wrapped.is_empty() || may_hold_denial(record.as_bytes()) {
                    prose::read(&record, &self.setting, self.collector);
                }
                prose::read_success(first, self.collector);
            }
        }
        self.record = record;
        self.record.clear();
    }

    fn json(&mut self, record: &str) {
        let json = json_in(record).unwrap_or(record).as_bytes();
        // The last line may have been cut just after an inner brace.
        let is_cut = || serde_json::from_slice::<serde::de::IgnoredAny>(json).is_err_and(|error| error.is_eof());
        if self.setting.carrier.is_some()
            || !json.ends_with(b"}")
            || !self.ends_in_line_feed && !json::starts_list(json) && is_cut()
        {
            // In a file of JSON records, one that does not close was cut.
            if self.setting.carrier.is_none()
                && (self.collector.contents.events > 0 || self.collector.contents.kinds.contains(&ArtifactKind::Audit))
            {
                self.collector.flaw(Damage::truncated(format!("the JSON on line {} ends early", self.record_line)));
            }
            prose::read(record, &self.setting, self.collector);
        } else if json::starts_list(json) {
            let mut list = json;
            if let Err(damage) = json::read(&mut Window::new(&mut list, false), self.collector) {
                self.collector.flaw(damage);
            }
        } else {
            kind::read_line(json, self.collector);
        }
    }

    fn row(&mut self, line: &str, wrapped: &str) {
        let Some((mut row, source_kind)) = table::row(line) else { return };
        if let Some(described) = self.described.as_ref().filter(|_| row.object.is_none()) {
            let kind = source_kind.or(described.kind.as_deref());
            row.object = kind.zip(described.name.as_deref()).map(|(kind, name)| ObjectRef::new(kind, name));
            row.namespace = described.namespace.clone();
        }
        row.namespace = row.namespace.or(self.setting.namespace.clone());
        // A table that a log or a test quotes is not the cluster's list of events.
        if self.setting.carrier.is_none() && !self.collector.contents.kinds.contains(&ArtifactKind::Logs) {
            self.collector.count_event(None);
        }
        let text = format!("{}\n{wrapped}", row.message);
        if row.reason.as_deref() == Some("FailedCreate") && table::is_cut_refusal(&text) {
            let problem =
                format!("line {} is cut off before its reason; use `oc get events -o json`", self.record_line);
            self.collector.flaw(Damage::truncated(problem));
        }
        event::add_copy(row, &text, source_kind, self.collector);
    }

    fn end_description(&mut self) {
        if let Some((namespace, object, workload)) = self.described.take().and_then(Described::into_workload) {
            self.collector.cluster().workloads.entry(object.within(&namespace)).or_insert(workload);
        }
    }

    fn end(mut self) {
        let last = std::mem::take(&mut self.wrapped);
        if !last.is_empty() {
            self.add(&last);
        }
        // `oc` ends every row with a line feed. A paste may lack the last, but a paste is not this long.
        let long_table = self.collector.contents.events > 0 && self.bytes > 16 << 10 && self.start == Some(Start::Row);
        self.flush();
        if long_table && !self.ends_in_line_feed {
            self.collector.flaw(Damage::truncated("the table's last row has no line end, so it may be cut"));
        }
        self.end_description();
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

/// A terminal's width, if so many lines have exactly the greatest length that a terminal must have broken them.
fn wrap_width(head: &[u8]) -> Option<usize> {
    let lines = head.split(|byte| *byte == b'\n').take(200).map(|line| line.strip_suffix(b"\r").unwrap_or(line).len());
    let lengths: Vec<usize> = lines.filter(|len| *len > 0).collect();
    let width = lengths.iter().copied().max().filter(|width| (40..=400).contains(width))?;
    let full = lengths.iter().filter(|len| **len == width).count();
    (full >= 2 && full * 5 >= lengths.len() * 2).then_some(width)
}
