//! Reads the items of an indented JSON list by searching them, and declines any that may hold a denial.
//!
//! The keys of each depth are found by their indentation alone. For an item that it accepts, it has the effect that the
//! general readers would have, and a property test holds it to that.

use std::cmp::Ordering;

use memchr::memmem::Finder;

use super::event::{self, Relevance};
use super::objects::{self, Source};
use crate::extract::collector::Collector;
use crate::extract::decode::valid_text;
use crate::extract::deferred::Content;
use crate::extract::format::{Indentation, starts_line};
use crate::grammar::may_hold_denial;
use crate::model::evidence::ObjectKey;
use crate::model::{KeptEvents, ObjectKind, Time};

const EVENT_HEAD_BYTES: usize = 2 << 10;
const SECOND_STAMP_LEN: usize = "2026-01-02T03:04:05Z".len();

/// An item that was read.
#[derive(Default)]
pub struct Skimmed {
    /// Its name, if it is a workload or a pod.
    pub workload: Option<ObjectKey>,
}

pub struct Skimmer {
    pub indentation: Indentation,
    api_version: Finder<'static>,
    first_timestamp: Finder<'static>,
    event_time: Finder<'static>,
    involved_object: Finder<'static>,
    message: Finder<'static>,
    reason: Finder<'static>,
    metadata: Finder<'static>,
    status: Finder<'static>,
    kind: Finder<'static>,
    inner_kind: Finder<'static>,
    inner_namespace: Finder<'static>,
    /// As text, which sorts like the time and spares parsing every one.
    oldest: [u8; SECOND_STAMP_LEN],
}

impl Skimmer {
    pub fn new(indentation: Indentation) -> Self {
        let Indentation { item, key } = indentation;
        let finder = |width: usize, text: &str| Finder::new(&format!("\n{:width$}{text}", "")).into_owned();
        let inner = key + (key - item);
        Self {
            indentation,
            api_version: finder(key, "\"apiVersion\": \""),
            first_timestamp: finder(key, "\"firstTimestamp\": \""),
            event_time: finder(key, "\"eventTime\": \""),
            involved_object: finder(key, "\"involvedObject\": {"),
            message: finder(key, "\"message\": \""),
            reason: finder(key, "\"reason\": \""),
            metadata: finder(key, "\"metadata\": {"),
            status: finder(key, "\"status\": "),
            kind: finder(key, "\"kind\": \""),
            inner_kind: finder(inner, "\"kind\": \""),
            inner_namespace: finder(inner, "\"namespace\": \""),
            oldest: [u8::MAX; SECOND_STAMP_LEN],
        }
    }

    /// `None` if it declines the item, having done nothing.
    pub fn read(&mut self, item: &[u8], collector: &mut Collector) -> Option<Skimmed> {
        // An event's object comes early, so a long item is not searched to its end for one.
        match self.involved_object.find(&item[..item.len().min(EVENT_HEAD_BYTES)]) {
            Some(_) if collector.kept_events != KeptEvents::Breakages => None,
            Some(object_at) => self.read_event(item, object_at, collector).map(|()| Skimmed::default()),
            None => self.read_workload(item, collector),
        }
    }

    fn read_workload(&self, item: &[u8], collector: &mut Collector) -> Option<Skimmed> {
        let kind = ObjectKind::of(text_after(item, &self.kind)?, text_after(item, &self.api_version));
        let kind = kind.filter(|kind| objects::is_workload(*kind))?;
        let inside = after(item, &self.metadata)?;
        let (start, len) = (item.len() - inside.len() - 1, self.split_block(inside)?.0.len() + 1);
        if after(item, &self.status).is_some_and(may_hold_denial) {
            return None;
        }
        let json = valid_text(item)?;
        let read = objects::read_workload(kind, Source { json, metadata: &json[start..=start + len] }, collector);
        Some(Skimmed { workload: read.map_err(|damage| collector.flaw(damage)).ok() })
    }

    fn read_event(&mut self, item: &[u8], object_at: usize, collector: &mut Collector) -> Option<()> {
        let (object, rest) = self.split_block(&item[object_at + self.involved_object.needle().len()..])?;
        let (kind, message) = (string_after(object, &self.inner_kind)?, after(rest, &self.message)?);
        let (message, rest) = message.split_at(memchr::memchr(b'\n', message)?);
        if may_hold_denial(message) {
            return None;
        }
        // With sorted keys it comes right after the next block, which spares a search.
        let after_metadata = || self.split_block(rest)?.1.strip_prefix(b",")?.strip_prefix(self.reason.needle());
        let reason = string_at(after_metadata().or_else(|| after(item, &self.reason))?)?;
        let deferral = match event::relevance(Some(kind), reason) {
            Relevance::None => None,
            Relevance::If(needed) => Some((text_after(object, &self.inner_namespace)?, needed)),
            Relevance::Always | Relevance::ToCluster => return None,
        };
        collector.count_event(self.time_if_oldest(item, object_at)?);
        if let Some((namespace, needed)) = deferral {
            collector.defer(namespace, needed, Content::Object(ObjectKind::Event), item);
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
        let second: &[u8; SECOND_STAMP_LEN] =
            stamp.first_chunk().filter(|_| stamp.starts_with(b"2") && stamp.ends_with(b"Z"))?;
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

    /// What precedes and what follows the next brace that closes the value of a key. An empty block is declined.
    fn split_block<'a>(&self, bytes: &'a [u8]) -> Option<(&'a [u8], &'a [u8])> {
        let closes = |at: &usize| *at == 0 || starts_line(&bytes[..*at], self.indentation.key);
        let end = memchr::memchr_iter(b'}', bytes).find(closes).filter(|end| *end > 0)?;
        Some((&bytes[..end], &bytes[end + 1..]))
    }
}

fn after<'a>(bytes: &'a [u8], key: &Finder) -> Option<&'a [u8]> {
    Some(&bytes[key.find(bytes)? + key.needle().len()..])
}

fn string_after<'a>(bytes: &'a [u8], key: &Finder) -> Option<&'a [u8]> {
    string_at(after(bytes, key)?)
}

/// The string that follows an opening quote, if it is not empty and has no escapes.
fn string_at(rest: &[u8]) -> Option<&[u8]> {
    // These are short, and a plain loop beats a call of the vectorised search.
    let end = rest.iter().position(|byte| matches!(byte, b'"' | b'\\')).filter(|end| rest[*end] == b'"' && *end > 0)?;
    Some(&rest[..end])
}

fn text_after<'a>(bytes: &'a [u8], key: &Finder) -> Option<&'a str> {
    str::from_utf8(string_after(bytes, key)?).ok()
}
