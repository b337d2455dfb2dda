//! Splits JSON into records without building it: lists, bare objects, arrays and streams of any of these.
//!
//! This is the general path. It hands a list in `oc`'s layout to `indented`, and takes over wherever that declines.

use super::indented::IndentedItems;
use super::record::{Document, Record, Sink, Syntax, Text};
use crate::extract::damage::Damage;
use crate::extract::decode::lossy;
use crate::extract::limits::{MAX_NESTING, MAX_RECORD_BYTES};
use crate::extract::window::Window;

/// Whether an object, or an array of objects, starts here. A prompt such as `[user@host]$` does not.
pub fn starts_value(bytes: &[u8]) -> bool {
    let second = bytes.get(1..).and_then(|rest| rest.trim_ascii_start().first());
    matches!((bytes.first(), second), (Some(b'{'), Some(b'"' | b'}') | None) | (Some(b'['), Some(b'{' | b']' | b'[')))
}

/// Whether a line of JSON is a list of records rather than one.
pub fn starts_list(line: &[u8]) -> bool {
    line.trim_ascii_start().starts_with(b"[")
        || memchr::memmem::find(&line[..line.len().min(256)], b"\"items\"").is_some()
}

/// Reads values for as long as they follow each other.
pub fn read(window: &mut Window, sink: &mut dyn Sink) -> Result<(), Damage> {
    Reader { window, sink }.values()
}

struct Reader<'a, 'b> {
    window: &'a mut Window<'b>,
    sink: &'a mut dyn Sink,
}

fn document<'a>(text: &'a [u8], list_kind: Option<&'a str>) -> Record<'a> {
    Record::Document(Document { syntax: Syntax::Json, text, line: None, list_kind })
}

fn cut() -> Damage {
    Damage::truncated("the JSON ends early")
}

impl Reader<'_, '_> {
    fn values(&mut self) -> Result<(), Damage> {
        while self.window.next_visible().is_some() {
            self.window
                .until("a value", MAX_RECORD_BYTES, |bytes| Ok((bytes.trim_ascii_end().len() > 1).then_some(0)))?;
            match self.window.view() {
                bytes if !starts_value(bytes) => break,
                [b'{', ..] => self.object()?,
                _ => self.array(None)?,
            }
        }
        Ok(())
    }

    fn peek(&mut self) -> Result<u8, Damage> {
        self.window.next_visible().ok_or_else(cut)
    }

    /// Steps over the comma after a member or an item. False after the closing bracket.
    fn more(&mut self, closing: u8) -> Result<bool, Damage> {
        let byte = self.peek()?;
        if byte != b',' && byte != closing {
            return Err(Damage::unreadable(format!("the JSON has `{}` where a comma belongs", byte.escape_ascii())));
        }
        self.window.consume(1);
        Ok(byte == b',')
    }

    fn value_len(&mut self) -> Result<usize, Damage> {
        self.peek()?;
        self.window.until("a record", MAX_RECORD_BYTES, value_len)?.ok_or_else(cut)
    }

    /// A top-level object: its `items` one by one, or else the object itself as one record.
    fn object(&mut self) -> Result<(), Damage> {
        let mut members = Vec::new();
        let listed = self.members(&mut members);
        match listed {
            Ok(true) => {}
            Ok(false) => self.sink.take(document(&members, None)),
            Err(_) => self.sink.take(Record::Text(Text::bare(&lossy(&members)))),
        }
        listed.map(drop)
    }

    /// Copies the object without its `items`, which are read on the way. Says whether it had any.
    fn members(&mut self, copy: &mut Vec<u8>) -> Result<bool, Damage> {
        let (mut listed, mut item_kind) = (false, None);
        self.window.consume(1);
        copy.push(b'{');
        while self.peek()? != b'}' {
            let (key_at, key_len) = (copy.len(), self.value_len()?);
            copy.extend_from_slice(&self.window.view()[..key_len]);
            self.window.consume(key_len);
            if self.peek()? != b':' {
                return Err(Damage::unreadable("the JSON has a key without a colon"));
            }
            self.window.consume(1);
            let (is_items, is_kind) = (&copy[key_at..] == b"\"items\"", &copy[key_at..] == b"\"kind\"");
            listed |= is_items;
            if is_items && self.peek()? == b'[' {
                self.array(item_kind.as_deref())?;
            } else {
                let len = self.value_len()?;
                let value = &self.window.view()[..len];
                if is_kind {
                    // The API's own lists, such as a PodList, leave the kind out of their items.
                    let kind = serde_json::from_slice::<String>(value).unwrap_or_default();
                    item_kind = kind.strip_suffix("List").map(str::to_owned);
                }
                if &copy[key_at..] == b"\"metadata\"" && is_first_page(value) {
                    self.sink.take(Record::Flaw(Damage::truncated("it is one page of a longer list")));
                }
                if is_items {
                    self.sink.take(Record::EmptyList);
                }
                copy.push(b':');
                copy.extend_from_slice(value);
                self.window.consume(len);
            }
            if copy.len() > MAX_RECORD_BYTES {
                return Err(Damage::over("a record", MAX_RECORD_BYTES as u64));
            }
            if self.peek()? != b'}' && self.more(b'}')? {
                copy.extend_from_slice(b",\n");
            }
        }
        self.window.consume(1);
        copy.push(b'}');
        Ok(listed)
    }

    fn array(&mut self, item_kind: Option<&str>) -> Result<(), Damage> {
        self.window.consume(1);
        let mut indented = IndentedItems::at(self.window.view());
        let mut more = self.peek()? != b']' || self.more(b']')?;
        if !more {
            self.sink.take(Record::EmptyList);
        }
        while more {
            self.peek()?;
            if !indented.as_mut().is_some_and(|items| items.offer(self.window, self.sink)) {
                let len = self.value_len()?;
                self.sink.take(document(&self.window.view()[..len], item_kind));
                self.window.consume(len);
            }
            more = self.more(b']')?;
        }
        Ok(())
    }
}

/// Whether this is the metadata of a list that goes on in another reply.
fn is_first_page(metadata: &[u8]) -> bool {
    #[derive(serde::Deserialize)]
    struct Paging {
        r#continue: String,
    }
    serde_json::from_slice::<Paging>(metadata).is_ok_and(|paging| !paging.r#continue.is_empty())
}

/// The length of the value that `bytes` starts with, or `None` if it does not end in them.
fn value_len(bytes: &[u8]) -> Result<Option<usize>, Damage> {
    let (mut at, mut depth) = (0, 0);
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'"' => loop {
                let Some(next) = bytes.get(at + 1..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) else {
                    return Ok(None);
                };
                at += 1 + next;
                if bytes[at] == b'"' {
                    break;
                }
                at += 1;
            },
            b'{' | b'[' if depth == MAX_NESTING => {
                return Err(Damage::too_large(format!("the JSON nests more than {MAX_NESTING} deep")));
            }
            b'{' | b'[' => depth += 1,
            b'}' | b']' if depth > 0 => depth -= 1,
            b',' | b'}' | b']' | b':' if depth == 0 => return Ok(Some(at)),
            _ => {
                at += 1;
                continue;
            }
        }
        at += 1;
        if depth == 0 {
            return Ok(Some(at));
        }
    }
    Ok(None)
}
