//! Splits YAML into documents and list items by their lines, and parses one at a time.

use serde_json::Value;

use super::text;
use crate::extract::collect::Collector;
use crate::extract::damage::Damage;
use crate::extract::decode::lossy;
use crate::extract::kind;
use crate::extract::limits::MAX_RECORD_BYTES;
use crate::extract::window::Window;
use crate::grammar::may_hold_denial;
use crate::model::{ArtifactKind, ArtifactStatus};

/// The key of a line such as `kind: List` that is not indented.
fn top_level_key(line: &[u8]) -> Option<&[u8]> {
    let (key, rest) = line.split_at(memchr::memchr(b':', line)?);
    let plain = !key.is_empty() && key.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_.-/".contains(byte));
    (plain && key[0] != b'-' && rest.get(1).is_none_or(u8::is_ascii_whitespace)).then_some(key)
}

/// Where the keys begin that `above` ends in.
pub fn start_of_document(above: &[u8]) -> usize {
    let lines = above.split_inclusive(|byte| *byte == b'\n').rev();
    let keys = lines.take_while(|line| line.starts_with(b" ") || top_level_key(line).is_some());
    above.len() - keys.map(<[u8]>::len).sum::<usize>()
}

#[derive(Default)]
struct Document {
    /// The lines outside the list of items.
    own: Vec<u8>,
    item: Vec<u8>,
    item_line: u64,
    /// The indentation of the items' dashes, once the first is seen.
    dash_at: Option<usize>,
    in_items: bool,
    has_items: bool,
}

/// Reads to the end of the stream, or to a line that cannot be YAML.
pub fn read(window: &mut Window, collector: &mut Collector) -> Result<(), Damage> {
    let (mut document, mut records, mut number) = (Document::default(), 0, 0);
    while let Some(len) = window.line(MAX_RECORD_BYTES)? {
        let line = &window.view()[..len];
        let indent = line.iter().take_while(|byte| **byte == b' ').count();
        let is_dash = line[indent..].starts_with(b"- ") || line[indent..].trim_ascii_end() == b"-";
        let key = top_level_key(line);
        let is_marker = line.starts_with(b"---") || line.trim_ascii_end() == b"...";
        number += 1;
        if is_marker || key.is_some_and(|key| key == b"apiVersion" && document.has_key("apiVersion")) {
            records += document.end(collector);
        }
        if is_dash
            && (document.in_items || document.own.is_empty())
            && *document.dash_at.get_or_insert(indent) == indent
        {
            records += document.end_item(collector);
            (document.in_items, document.item_line) = (true, number);
        } else if let Some(key) = key {
            records += document.end_item(collector);
            document.in_items = key == b"items";
            document.has_items |= document.in_items;
        } else if indent == 0
            && !is_dash
            && !is_marker
            && !line.starts_with(b"#")
            && !line.trim_ascii().is_empty()
            && !document.is_in_quotes()
        {
            // A cut may fall inside a key. Anything longer is other text, such as the next prompt.
            if line.starts_with(b"\t") || memchr::memmem::find(line, "\u{a0}".as_bytes()).is_some() {
                document.end(collector);
                let problem = format!("line {number} has a tab or a no-break space where YAML needs a plain space");
                collector.contents.damage = Some(Damage::unreadable(problem));
                return Ok(());
            } else if line.ends_with(b"\n") || line.contains(&b' ') {
                break;
            }
        }
        let lines = if document.in_items && key.is_none() { &mut document.item } else { &mut document.own };
        if !(is_marker || line.starts_with(b"#") || lines.is_empty() && line.trim_ascii().is_empty()) {
            lines.extend_from_slice(line);
        }
        if lines.len() > MAX_RECORD_BYTES {
            return Err(Damage::over("a record", MAX_RECORD_BYTES as u64));
        }
        window.consume(len);
    }
    if records + document.end(collector) == 0 {
        collector.contents.recognised = true;
        return Err(Damage::new(ArtifactStatus::Empty, "the list has no items"));
    }
    Ok(())
}

impl Document {
    fn has_key(&self, key: &str) -> bool {
        self.own.split(|byte| *byte == b'\n').any(|line| top_level_key(line) == Some(key.as_bytes()))
    }

    /// Whether the last line leaves a quoted text open, which a terminal's wrap may continue at the margin.
    fn is_in_quotes(&self) -> bool {
        let lines = if self.in_items { &self.item } else { &self.own };
        let tail = &lines[lines.len().saturating_sub(16 << 10)..];
        memchr::memmem::rfind(tail, b": '").is_some_and(|at| memchr::memchr_iter(b'\'', &tail[at..]).count() % 2 == 1)
    }

    /// Reads the item so far, and says how many records that was.
    fn end_item(&mut self, collector: &mut Collector) -> u64 {
        if self.item.trim_ascii().is_empty() {
            return 0;
        }
        collector.line = Some(self.item_line);
        let kind = self.own.split(|byte| *byte == b'\n').find_map(|line| line.strip_prefix(b"kind: "));
        let kind = kind.and_then(|kind| str::from_utf8(kind.trim_ascii()).ok()?.strip_suffix("List"));
        record(&std::mem::take(&mut self.item), kind, collector);
        1
    }

    fn end(&mut self, collector: &mut Collector) -> u64 {
        let mut records = self.end_item(collector);
        // `oc` sorts keys, so a list's kind follows its items. A list that lacks it was cut.
        if self.has_items && self.has_key("apiVersion") && !self.has_key("kind") {
            collector.contents.damage = Some(Damage::truncated("the YAML list ends before its `kind`"));
        } else if self.has_items && self.has_key("error") {
            collector.flaw(Damage::truncated("the YAML list is broken off by an error"));
        } else if !self.has_items && !self.own.is_empty() {
            collector.line = None;
            record(&self.own, None, collector);
            records += 1;
        }
        *self = Self::default();
        records
    }
}

fn record(yaml: &[u8], list_kind: Option<&str>, collector: &mut Collector) {
    let yaml = lossy(yaml);
    if !is_worth_parsing(&yaml) {
        return collector.holds(ArtifactKind::Objects);
    }
    match serde_saphyr::from_str::<Value>(&yaml) {
        Ok(Value::Array(items)) => {
            items.iter().for_each(|item| kind::read(item.to_string().as_bytes(), list_kind, collector))
        }
        Ok(object) => kind::read(object.to_string().as_bytes(), None, collector),
        Err(error) => {
            let cause = error.to_string();
            collector.flaw(Damage::unreadable(format!(
                "a record is not valid YAML: {}",
                cause.lines().next().unwrap_or("")
            )));
            text::read_prose(yaml.as_bytes(), collector);
        }
    }
}

/// Most of a must-gather is objects of kinds that denylens reads only if they hold a denial.
fn is_worth_parsing(yaml: &str) -> bool {
    let own_kind = |line: &str| line.len() - line.trim_start_matches([' ', '-']).len() <= 4;
    let mut kinds = yaml
        .lines()
        .filter(|line| own_kind(line))
        .filter_map(|line| line.trim_start_matches([' ', '-']).strip_prefix("kind:"))
        .peekable();
    kinds.peek().is_none()
        || kinds.any(|name| kind::is_read(name.trim().trim_matches(['"', '\''])))
        // YAML folds a long text at any space.
        || may_hold_denial(yaml.split_ascii_whitespace().collect::<Vec<_>>().join(" ").as_bytes())
}
