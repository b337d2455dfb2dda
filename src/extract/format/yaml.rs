//! Splits YAML into documents and list items by their lines, so that one at a time is parsed.

use super::record::{self, Record, Sink, Syntax};
use crate::extract::damage::Damage;
use crate::extract::limits::MAX_RECORD_BYTES;
use crate::extract::window::Window;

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

/// Reads to the end of the stream, or to a line that cannot be YAML.
pub fn read(window: &mut Window, sink: &mut dyn Sink) -> Result<(), Damage> {
    let mut document = Document::default();
    while let Some(len) = window.line(MAX_RECORD_BYTES)? {
        let line = &window.view()[..len];
        if document.is_other_text(line) {
            if line.starts_with(b"\t") || memchr::memmem::find(line, "\u{a0}".as_bytes()).is_some() {
                let place = window.line_number().map_or("a line".to_owned(), |number| format!("line {number}"));
                let problem = format!("{place} has a tab or a no-break space where YAML needs a plain space");
                sink.take(Record::Flaw(Damage::unreadable(problem)));
                break;
            }
            // A cut may fall inside a key. Anything longer is other text, such as the next prompt.
            if line.ends_with(b"\n") || line.contains(&b' ') {
                break;
            }
        }
        document.add(line, window.line_number(), sink)?;
        window.consume_line(len);
        document.add_indented(window);
    }
    document.end(sink);
    Ok(())
}

fn is_marker(line: &[u8]) -> bool {
    line.starts_with(b"---") || line.trim_ascii_end() == b"..."
}

/// The indentation of the dash that the line starts with.
fn dash_in(line: &[u8]) -> Option<usize> {
    let indent = line.iter().take_while(|byte| **byte == b' ').count();
    (line[indent..].starts_with(b"- ") || line[indent..].trim_ascii_end() == b"-").then_some(indent)
}

#[derive(Default)]
struct Document {
    /// The lines outside the list of items.
    own: Vec<u8>,
    item: Vec<u8>,
    item_line: Option<u64>,
    /// The indentation of the items' dashes, once the first is seen.
    dash_at: Option<usize>,
    in_items: bool,
    has_items_key: bool,
}

impl Document {
    fn is_other_text(&self, line: &[u8]) -> bool {
        let is_yaml = match top_level_key(line) {
            // What `oc` prints after a manifest looks like one more key.
            Some(b"Warning" | b"Error") => false,
            Some(b"error") => self.has_items_key,
            Some(_) => true,
            None => {
                line.starts_with(b" ")
                    || line.starts_with(b"#")
                    || line.trim_ascii().is_empty()
                    || is_marker(line)
                    || dash_in(line).is_some()
            }
        };
        !is_yaml && !self.is_in_quotes()
    }

    fn add(&mut self, line: &[u8], number: Option<u64>, sink: &mut dyn Sink) -> Result<(), Damage> {
        let key = top_level_key(line);
        if is_marker(line) || key.is_some_and(|key| key == b"apiVersion" && self.has_key("apiVersion")) {
            self.end(sink);
        }
        let dash = dash_in(line).filter(|_| self.in_items || self.own.is_empty());
        if dash.is_some_and(|indent| *self.dash_at.get_or_insert(indent) == indent) {
            self.end_item(sink);
            (self.in_items, self.item_line) = (true, number);
        } else if let Some(key) = key {
            self.end_item(sink);
            self.in_items = key == b"items";
            self.has_items_key |= self.in_items;
        }
        let lines = if self.in_items && key.is_none() { &mut self.item } else { &mut self.own };
        if !(is_marker(line) || line.starts_with(b"#") || lines.is_empty() && line.trim_ascii().is_empty()) {
            lines.extend_from_slice(line);
        }
        if lines.len() > MAX_RECORD_BYTES {
            return Err(Damage::over("a record", MAX_RECORD_BYTES as u64));
        }
        Ok(())
    }

    /// Adds the indented lines that the window starts with all at once, where none of them can start an item.
    fn add_indented(&mut self, window: &mut Window) {
        let lines = match (self.in_items, self.dash_at) {
            (true, Some(0)) => &mut self.item,
            (false, _) if !self.own.is_empty() => &mut self.own,
            _ => return,
        };
        let (view, mut len, mut count) = (window.view(), 0, 0);
        for end in memchr::memchr_iter(b'\n', view) {
            if view[len] != b' ' || lines.len() + end >= MAX_RECORD_BYTES {
                break;
            }
            (len, count) = (end + 1, count + 1);
        }
        lines.extend_from_slice(&view[..len]);
        window.consume_lines(len, count);
    }

    fn has_key(&self, key: &str) -> bool {
        self.own.split(|byte| *byte == b'\n').any(|line| top_level_key(line) == Some(key.as_bytes()))
    }

    /// Whether the last line leaves a quoted text open, which a terminal's wrap may continue at the margin.
    fn is_in_quotes(&self) -> bool {
        let lines = if self.in_items { &self.item } else { &self.own };
        let tail = &lines[lines.len().saturating_sub(16 << 10)..];
        memchr::memmem::rfind(tail, b": '").is_some_and(|at| memchr::memchr_iter(b'\'', &tail[at..]).count() % 2 == 1)
    }

    fn end_item(&mut self, sink: &mut dyn Sink) {
        if self.item.trim_ascii().is_empty() {
            return;
        }
        let kind = self.own.split(|byte| *byte == b'\n').find_map(|line| line.strip_prefix(b"kind: "));
        let list_kind = kind.and_then(|kind| str::from_utf8(kind.trim_ascii()).ok()?.strip_suffix("List"));
        let item = record::Document { syntax: Syntax::Yaml, text: &self.item, line: self.item_line, list_kind };
        sink.take(Record::Document(item));
        self.item.clear();
    }

    fn end(&mut self, sink: &mut dyn Sink) {
        // `oc` sorts keys, so a list's kind follows its items. A list that lacks it was cut, which comes first because
        // it is the cause of whatever is wrong with the last item.
        if self.has_items_key && self.has_key("apiVersion") && !self.has_key("kind") {
            sink.take(Record::Flaw(Damage::truncated("the YAML list ends before its `kind`")));
        } else if self.has_items_key && self.has_key("error") {
            sink.take(Record::Flaw(Damage::truncated("the YAML list is broken off by an error")));
        }
        self.end_item(sink);
        if self.has_items_key && self.dash_at.is_none() {
            sink.take(Record::EmptyList);
        } else if !self.has_items_key && !self.own.is_empty() {
            let whole = record::Document { syntax: Syntax::Yaml, text: &self.own, line: None, list_kind: None };
            sink.take(Record::Document(whole));
        }
        *self = Self::default();
    }
}
