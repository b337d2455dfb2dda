//! The fast path for lists as `oc get -o json` lays them out: search each event's message and each workload's
//! status, and parse no item that has no denial there.
//!
//! A JSON string cannot hold a raw line feed, so in an indented list the end of an item and the keys of each depth are
//! found by their indentation alone. Whatever does not fit that layout exactly is declined and left to the general
//! path, which is also the oracle that this one is tested against.

use std::cmp::Ordering;

use memchr::memmem::Finder;

use crate::extract::collect::Collector;
use crate::extract::kind::event::{self, Need};
use crate::extract::kind::state;
use crate::extract::window::Window;
use crate::grammar::may_hold_denial;
use crate::model::{ArtifactKind, Time};

/// A longer item is left to the general path, so that a list in another layout is not searched to its end.
const MAX_ITEM_BYTES: usize = 1 << 20;
const EVENT_HEAD_BYTES: usize = 2 << 10;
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
    message: Finder<'static>,
    metadata: Finder<'static>,
    status: Finder<'static>,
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
            first_timestamp: finder(key, "\"firstTimestamp\": \""),
            event_time: finder(key, "\"eventTime\": \""),
            involved_object: finder(key, "\"involvedObject\": {"),
            message: finder(key, "\"message\": \""),
            metadata: finder(key, "\"metadata\": {"),
            status: finder(key, "\"status\": "),
            kind: finder(key, "\"kind\": \""),
            inner_kind: finder(inner, "\"kind\": \""),
            inner_namespace: finder(inner, "\"namespace\": \""),
            oldest: [u8::MAX; SECOND_STAMP_LEN],
            lost: false,
        })
    }

    /// Handles and consumes items from the start of the window, with the commas between them. True if it stopped after
    /// an item, and false if before one that it declines.
    pub fn items(&mut self, window: &mut Window, collector: &mut Collector) -> bool {
        // A crash can leave a stretch of zeros where a denial was, and only the general path would object.
        while let Some((len, gap)) = self.item_len(window).filter(|_| !window.has_had_nul()) {
            if self.pass_over(&window.view()[..len], collector).is_none() {
                return false;
            }
            window.consume(len + gap);
            if gap == 0 {
                return true;
            }
        }
        self.lost = true;
        false
    }

    /// The length of the next item, and the distance from there to the one after it, which is 0 after the last.
    fn item_len(&self, window: &mut Window) -> Option<(usize, usize)> {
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
        next_line(item.strip_prefix(b"{")?, &self.key_line).filter(|line| line.starts_with(b"\""))?;
        match after.strip_prefix(b",") {
            Some(next) => {
                let next = next_line(next, &self.item_line).filter(|line| line.starts_with(b"{"))?;
                Some((len, after.len() - next.len()))
            }
            None => after.trim_ascii_start().starts_with(b"]").then_some((len, 0)),
        }
    }

    /// Does for an item without a denial what the general path would, or returns `None` having done nothing.
    fn pass_over(&mut self, item: &[u8], collector: &mut Collector) -> Option<()> {
        // An event's object comes early, so a long item is not searched to its end for one.
        match self.involved_object.find(&item[..item.len().min(EVENT_HEAD_BYTES)]) {
            Some(object_at) => self.pass_over_event(item, object_at, collector),
            None => self.pass_over_workload(item, collector),
        }
    }

    fn pass_over_workload(&self, item: &[u8], collector: &mut Collector) -> Option<()> {
        let kind = state::shelved_kind(str::from_utf8(string_after(item, &self.kind)?).ok()?)?;
        let namespace = self.namespace_in(after(item, &self.metadata)?)?;
        if after(item, &self.status).is_some_and(may_hold_denial) {
            return None;
        }
        collector.holds(ArtifactKind::Objects);
        collector.shelve_state(namespace, kind, item);
        Some(())
    }

    fn pass_over_event(&mut self, item: &[u8], object_at: usize, collector: &mut Collector) -> Option<()> {
        let object = &item[object_at + self.involved_object.needle().len()..];
        let message = after(object, &self.message).filter(|_| !object.starts_with(b"}"))?;
        let kind = string_after(&object[..object.len() - message.len()], &self.inner_kind)?;
        if may_hold_denial(&message[..memchr::memchr(b'\n', message)?]) {
            return None;
        }
        let shelved_in = match event::need(kind, collector) {
            Need::Count => None,
            Need::Shelve => Some(self.namespace_in(object)?),
            Need::ReadIfKubeletRefused if !collector.kubelet_namespaces.contains(self.namespace_in(object)?) => None,
            Need::ReadIfKubeletRefused | Need::Read => return None,
        };
        collector.count_event(self.time_if_oldest(item, object_at)?);
        if let Some(namespace) = shelved_in {
            collector.shelve(namespace, event::SHELVED_RAW, item);
        }
        Some(())
    }

    /// The event's first time, or `Some(None)` if an earlier one has been seen.
    fn time_if_oldest(&mut self, item: &[u8], object_at: usize) -> Option<Option<Time>> {
        // With sorted keys it is on the line before the object, which spares a search.
        let just_before = || {
            let (key, stamp) = item[..object_at].strip_suffix(b"\",")?.split_last_chunk::<SECOND_STAMP_LEN>()?;
            key.ends_with(self.first_timestamp.needle()).then_some(&stamp[..])
        };
        let stamp = just_before()
            .or_else(|| string_after(item, &self.first_timestamp))
            .or_else(|| string_after(item, &self.event_time))?;
        let second: &[u8; SECOND_STAMP_LEN] = stamp.first_chunk().filter(|_| stamp.ends_with(b"Z"))?;
        // The last byte is `Z` or the dot of a fraction, so within the oldest second only a fraction may be improved on.
        match second[..SECOND_STAMP_LEN - 1].cmp(&self.oldest[..SECOND_STAMP_LEN - 1]) {
            Ordering::Greater => Some(None),
            Ordering::Equal if self.oldest.ends_with(b"Z") => Some(None),
            _ => {
                let time = str::from_utf8(stamp).ok()?.parse().ok()?;
                self.oldest = *second;
                Some(Some(time))
            }
        }
    }

    /// The namespace in an object, given what follows its opening brace.
    fn namespace_in<'a>(&self, object: &'a [u8]) -> Option<&'a str> {
        let end = self.block_end.find(object).filter(|_| !object.starts_with(b"}"))?;
        str::from_utf8(string_after(&object[..end], &self.inner_namespace)?).ok()
    }
}

/// What follows the indentation of the next line, if it has this one.
fn next_line<'a>(bytes: &'a [u8], line: &[u8]) -> Option<&'a [u8]> {
    bytes.strip_prefix(b"\r").unwrap_or(bytes).strip_prefix(line)
}

fn after<'a>(bytes: &'a [u8], key: &Finder) -> Option<&'a [u8]> {
    Some(&bytes[key.find(bytes)? + key.needle().len()..])
}

/// The string that `key` opens, if it is not empty and has no escapes.
fn string_after<'a>(bytes: &'a [u8], key: &Finder) -> Option<&'a [u8]> {
    let rest = after(bytes, key)?;
    let end = rest.iter().position(|byte| matches!(byte, b'"' | b'\\')).filter(|end| rest[*end] == b'"' && *end > 0)?;
    Some(&rest[..end])
}
