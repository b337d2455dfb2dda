//! The fast path for lists as `oc get -o json` lays them out: search each item, and parse none that has no denial.
//!
//! A JSON string cannot hold a raw line feed, so in an indented list the end of an item and the keys of each depth are
//! found by their indentation alone. Whatever does not fit that layout exactly is declined and left to the general
//! path, which is also the oracle that this one is tested against.

use memchr::memmem::Finder;

use crate::extract::collect::Collector;
use crate::extract::kind::{event, state};
use crate::extract::window::Window;
use crate::grammar::may_hold_denial;
use crate::model::{ArtifactKind, KeptEvents, Time};

/// A longer item is left to the general path, so that a list in another layout is not searched to its end.
const MAX_ITEM_BYTES: usize = 1 << 20;
const SECOND_STAMP_LEN: usize = "2026-01-02T03:04:05Z".len();

pub struct Skimmer {
    /// A line feed and the indentation of an item's braces, and the same for its keys.
    item_line: Vec<u8>,
    key_line: Vec<u8>,
    item_end: Finder<'static>,
    block_end: Finder<'static>,
    first_timestamp: Finder<'static>,
    event_time: Finder<'static>,
    involved_object: Finder<'static>,
    metadata: Finder<'static>,
    kind: Finder<'static>,
    inner_kind: Finder<'static>,
    inner_namespace: Finder<'static>,
    /// As text, which sorts like the time and spares parsing every one.
    oldest: [u8; SECOND_STAMP_LEN],
    /// An item did not end as this layout demands, so no later one is trusted to.
    lost: bool,
}

impl Skimmer {
    /// A skimmer for the list whose items follow, if they are indented.
    pub fn for_items(bytes: &[u8]) -> Option<Self> {
        let indentation = |bytes: &[u8]| {
            let line = bytes.strip_prefix(b"\r").unwrap_or(bytes).strip_prefix(b"\n")?;
            let width = line.iter().take(64).position(|byte| *byte != b' ')?;
            Some((width, bytes.len() - line.len() + width))
        };
        let (item, brace) = indentation(bytes)?;
        let (key, _) = indentation(bytes[brace..].strip_prefix(b"{")?).filter(|(key, _)| *key > item)?;
        let line = |width: usize| format!("\n{:width$}", "");
        let finder = |width: usize, text: &str| Finder::new(&(line(width) + text)).into_owned();
        let inner = key + (key - item);
        Some(Self {
            item_line: line(item).into(),
            key_line: line(key).into(),
            item_end: finder(item, "}"),
            block_end: finder(key, "}"),
            first_timestamp: finder(key, "\"firstTimestamp\": "),
            event_time: finder(key, "\"eventTime\": "),
            involved_object: finder(key, "\"involvedObject\": {"),
            metadata: finder(key, "\"metadata\": {"),
            kind: finder(key, "\"kind\": "),
            inner_kind: finder(inner, "\"kind\": "),
            inner_namespace: finder(inner, "\"namespace\": "),
            oldest: [u8::MAX; SECOND_STAMP_LEN],
            lost: false,
        })
    }

    /// Handles and consumes the item at the start of the window, or returns false and leaves it there.
    pub fn item(&mut self, window: &mut Window, collector: &mut Collector) -> bool {
        let Some(len) = self.item_len(window) else {
            self.lost = true;
            return false;
        };
        let item = &window.view()[..len];
        // A crash can leave a stretch of zeros where a denial was, and only the general path would object.
        let handled =
            !may_hold_denial(item) && memchr::memchr(0, item).is_none() && self.pass_over(item, collector).is_some();
        if handled {
            window.consume(len);
        }
        handled
    }

    fn item_len(&self, window: &mut Window) -> Option<usize> {
        if self.lost {
            return None;
        }
        let end_len = self.item_end.needle().len();
        // The bytes after the item are needed too, to see that the list goes on as it should.
        let look_ahead = self.item_line.len() + 3;
        let find = |bytes: &[u8]| {
            Ok(self.item_end.find(bytes).map(|at| at + end_len).filter(|end| end + look_ahead <= bytes.len()))
        };
        let len = window.until("an item", MAX_ITEM_BYTES, find).ok()??;
        let (item, after) = window.view().split_at(len);
        let opens = next_line(item.strip_prefix(b"{")?, &self.key_line) == Some(b'"');
        let goes_on = match after.strip_prefix(b",") {
            Some(next) => next_line(next, &self.item_line) == Some(b'{'),
            None => after.trim_ascii_start().starts_with(b"]"),
        };
        (opens && goes_on).then_some(len)
    }

    /// Does for an item without a denial what the general path would, or returns `None` having done nothing.
    fn pass_over(&mut self, item: &[u8], collector: &mut Collector) -> Option<()> {
        let Some(about) = self.block(item, &self.involved_object) else {
            let kind = state::shelved_kind(string_after(item, &self.kind)?)?;
            let namespace = string_after(self.block(item, &self.metadata)?, &self.inner_namespace)?;
            collector.holds(ArtifactKind::Objects);
            collector.shelve(namespace, kind, item);
            return Some(());
        };
        let stamp = string_after(item, &self.first_timestamp).or_else(|| string_after(item, &self.event_time))?;
        let (kind, namespace) = (string_after(about, &self.inner_kind)?, string_after(about, &self.inner_namespace));
        if collector.kept_events != KeptEvents::Breakages || !event::can_be_skimmed(kind, namespace, collector) {
            return None;
        }
        let second: &[u8; SECOND_STAMP_LEN] = stamp.as_bytes().first_chunk().filter(|_| stamp.ends_with('Z'))?;
        // The last byte is `Z` or the dot of a fraction, so equal seconds are parsed to be compared.
        let maybe_oldest = second[..SECOND_STAMP_LEN - 1] <= self.oldest[..SECOND_STAMP_LEN - 1];
        collector.count_event(if maybe_oldest { Some(stamp.parse::<Time>().ok()?) } else { None });
        if maybe_oldest {
            self.oldest = *second;
        }
        if let Some(namespace) = namespace.filter(|_| event::is_about_workload(kind)) {
            collector.shelve(namespace, event::SHELVED_RAW, item);
        }
        Some(())
    }

    /// The lines of the object that follows `key`.
    fn block<'a>(&self, item: &'a [u8], key: &Finder) -> Option<&'a [u8]> {
        let rest = &item[key.find(item)? + key.needle().len()..];
        Some(&rest[..self.block_end.find(rest).filter(|_| !rest.starts_with(b"}"))?])
    }
}

/// The first byte of the next line, if that has this indentation.
fn next_line(bytes: &[u8], line: &[u8]) -> Option<u8> {
    bytes.strip_prefix(b"\r").unwrap_or(bytes).strip_prefix(line)?.first().copied()
}

/// The string that follows `key`, if it is one and has no escapes.
fn string_after<'a>(bytes: &'a [u8], key: &Finder) -> Option<&'a str> {
    let rest = bytes[key.find(bytes)? + key.needle().len()..].strip_prefix(b"\"")?;
    let end = memchr::memchr2(b'"', b'\\', rest).filter(|end| rest[*end] == b'"' && *end > 0)?;
    str::from_utf8(&rest[..end]).ok()
}
