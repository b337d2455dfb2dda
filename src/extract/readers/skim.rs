//! Reads an item of an indented JSON list by its outline, and parses it only as far as it matters.
//!
//! For an item that it accepts, it has the effect that the general readers would have, and a property test holds it to
//! that.

use std::cmp::Ordering;
use std::sync::LazyLock;

use fearless_simd::{Level, dispatch};
use memchr::memmem::Finder;

use super::event::{self, Relevance};
use super::objects::{self, Source};
use super::usual_event::{self, EventParts, SECOND_STAMP_LEN};
use crate::extract::collector::Collector;
use crate::extract::decode::valid_text;
use crate::extract::deferred::Content;
use crate::extract::format::{Indentation, Outline, starts_line};
use crate::grammar::may_hold_denial;
use crate::model::evidence::ObjectKey;
use crate::model::{KeptEvents, ObjectKind, Time};

static KIND: LazyLock<Finder> = LazyLock::new(|| Finder::new(r#""kind": "#));
static NAMESPACE: LazyLock<Finder> = LazyLock::new(|| Finder::new(r#""namespace": "#));

/// An item that was read.
#[derive(Default)]
pub struct Skimmed {
    /// Its name, if it is a workload or a pod.
    pub workload: Option<ObjectKey>,
}

/// The values of the members that matter, each to the end of its last line. One that is absent is empty.
#[derive(Default)]
struct Members<'a> {
    api_version: &'a [u8],
    event_time: &'a [u8],
    first_timestamp: &'a [u8],
    involved_object: &'a [u8],
    kind: &'a [u8],
    message: &'a [u8],
    metadata: &'a [u8],
    reason: &'a [u8],
    status: &'a [u8],
}

impl<'a> Members<'a> {
    /// `None` if one of them is there twice.
    fn of(item: Outline<'a>) -> Option<Self> {
        let mut found = Self::default();
        for member in item.members() {
            let (place, value) = match member.get(1..4).unwrap_or_default() {
                b"api" => (&mut found.api_version, member.strip_prefix(br#""apiVersion": "#)),
                b"eve" => (&mut found.event_time, member.strip_prefix(br#""eventTime": "#)),
                b"fir" => (&mut found.first_timestamp, member.strip_prefix(br#""firstTimestamp": "#)),
                b"inv" => (&mut found.involved_object, member.strip_prefix(br#""involvedObject": "#)),
                b"kin" => (&mut found.kind, member.strip_prefix(br#""kind": "#)),
                b"mes" => (&mut found.message, member.strip_prefix(br#""message": "#)),
                b"met" => (&mut found.metadata, member.strip_prefix(br#""metadata": "#)),
                b"rea" => (&mut found.reason, member.strip_prefix(br#""reason": "#)),
                b"sta" => (&mut found.status, member.strip_prefix(br#""status": "#)),
                _ => continue,
            };
            if value.is_some_and(|value| !std::mem::replace(place, value).is_empty()) {
                return None;
            }
        }
        Some(found)
    }
}

pub struct Skimmer {
    /// As text, which sorts like the time and spares parsing every one.
    oldest: [u8; SECOND_STAMP_LEN],
}

impl Skimmer {
    pub fn new() -> Self {
        Self { oldest: [u8::MAX; SECOND_STAMP_LEN] }
    }

    /// `None` if it declines the item, having done nothing that the general readers would not do too.
    pub fn read(&mut self, item: Outline, collector: &mut Collector) -> Option<Skimmed> {
        let members = Members::of(item)?;
        match members.involved_object {
            [] => read_object(item, &members, collector),
            _ => self.read_event(&event_parts(item, &members)?, collector).map(|()| Skimmed::default()),
        }
    }

    /// Reads the usual events that `items` start with, and gives their length.
    pub fn read_usual_events(&mut self, items: &[u8], collector: &mut Collector) -> usize {
        let mut rest = items;
        dispatch!(Level::new(), simd => {
            while let Some((event, later)) = usual_event::split_first(simd, rest)
                && self.read_event(&event, collector).or_else(|| parse_event(event.json, collector)).is_some()
            {
                rest = later;
            }
        });
        items.len() - rest.len()
    }

    #[inline(always)]
    fn read_event(&mut self, event: &EventParts, collector: &mut Collector) -> Option<()> {
        if collector.kept_events != KeptEvents::Breakages || event.may_hold_denial {
            return None;
        }
        let deferral = match event::relevance(Some(event.object_kind), event.reason) {
            Relevance::None => None,
            Relevance::If(needed) => Some((valid_text(inner(event.object, event.indentation, &NAMESPACE)?)?, needed)),
            Relevance::Always | Relevance::ToCluster => return None,
        };
        collector.count_event(self.time_if_oldest(event.first_time)?);
        if let Some((namespace, needed)) = deferral {
            collector.defer(namespace, needed, Content::Object(ObjectKind::Event), event.json);
        }
        Some(())
    }

    /// The time, or `Some(None)` if an earlier one has been seen.
    #[inline(always)]
    fn time_if_oldest(&mut self, stamp: &[u8]) -> Option<Option<Time>> {
        let second: &[u8; SECOND_STAMP_LEN] =
            stamp.first_chunk().filter(|_| stamp.starts_with(b"2") && stamp.ends_with(b"Z"))?;
        // The last byte is `Z` or the dot of a fraction, so within the oldest second only a fraction may be improved on.
        match sort_key(second).cmp(&sort_key(&self.oldest)) {
            Ordering::Greater => Some(None),
            Ordering::Equal if self.oldest.ends_with(b"Z") => Some(None),
            _ => {
                let time = str::from_utf8(stamp).ok()?.parse().ok()?;
                self.oldest = *second;
                Some(Some(time))
            }
        }
    }
}

/// Numbers that sort like the text before the last byte, and are compared without a call.
fn sort_key(&[day_and_minute @ .., colon, tens, ones, _]: &[u8; SECOND_STAMP_LEN]) -> (u128, u32) {
    (u128::from_be_bytes(day_and_minute), u32::from_be_bytes([0, colon, tens, ones]))
}

/// What the general readers would come to, after finding the event's end and its kind once more.
fn parse_event(json: &[u8], collector: &mut Collector) -> Option<()> {
    collector.line = None;
    event::read(valid_text(json)?, collector).ok()
}

fn event_parts<'a>(item: Outline<'a>, members: &Members<'a>) -> Option<EventParts<'a>> {
    let (object, indentation) = (members.involved_object, item.indentation);
    Some(EventParts {
        json: item.text,
        indentation,
        first_time: string(members.first_timestamp).or_else(|| string(members.event_time))?,
        object,
        object_kind: inner(object, indentation, &KIND)?,
        may_hold_denial: may_hold_denial(without_comma(members.message).strip_prefix(b"\"")?.strip_suffix(b"\"")?),
        reason: string(members.reason)?,
    })
}

/// The string at one of the keys of a member's value.
fn inner<'a>(value: &'a [u8], Indentation { item, key }: Indentation, wanted: &Finder) -> Option<&'a [u8]> {
    let at = wanted.find(value).filter(|at| starts_line(&value[..*at], key + (key - item)))?;
    string(&value[at + wanted.needle().len()..])
}

fn read_object(item: Outline, members: &Members, collector: &mut Collector) -> Option<Skimmed> {
    let text = |value| str::from_utf8(string(value)?).ok();
    let kind =
        ObjectKind::of(text(members.kind)?, text(members.api_version)).filter(|kind| objects::may_skim(*kind))?;
    if may_hold_denial(if members.status.is_empty() { item.text } else { members.status }) {
        return None;
    }
    let metadata = Some(without_comma(members.metadata)).filter(|metadata| metadata.starts_with(b"{"))?;
    let source = Source { json: valid_text(item.text)?, metadata: valid_text(metadata)? };
    Some(Skimmed { workload: objects::read_without_status(Some(kind), source, collector).ok()? })
}

fn without_comma(value: &[u8]) -> &[u8] {
    let value = value.strip_suffix(b"\r").unwrap_or(value);
    value.strip_suffix(b",").unwrap_or(value)
}

/// The string that `value` starts with, if it is not empty and has no escapes.
fn string(value: &[u8]) -> Option<&[u8]> {
    let rest = value.strip_prefix(b"\"")?;
    // These are short, and a plain loop beats a call of the vectorised search.
    let end = rest.iter().position(|byte| matches!(byte, b'"' | b'\\')).filter(|end| rest[*end] == b'"' && *end > 0)?;
    Some(&rest[..end])
}
