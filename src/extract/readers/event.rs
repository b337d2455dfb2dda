//! Events, as core/v1, as events.k8s.io and as the copies that tables, intervals and logs hold.

use std::sync::{Arc, Weak};

use serde::Deserialize;

use super::context::{self, COMBINED};
use super::wire::{Metadata, OrDefault, Stamp, filled};
use crate::extract::collector::{Collector, identity};
use crate::extract::damage::Damage;
use crate::extract::deferred::{Content, Needed};
use crate::extract::format::{self, EventRow, Row};
use crate::grammar::{self, may_hold_denial};
use crate::model::evidence::{Carrier, Count, KubeEvent, ObjectRef, When};
use crate::model::{EventFact, KeptEvents, ObjectKind};

pub const FAILED_CREATE: &str = "FailedCreate";
pub const SUCCESSFUL_CREATE: &str = "SuccessfulCreate";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Wire {
    metadata: OrDefault<Metadata>,
    /// Where Insights puts it.
    namespace: Option<String>,
    #[serde(alias = "regarding")]
    involved_object: Option<About>,
    #[serde(alias = "note")]
    message: OrDefault<String>,
    reason: Option<String>,
    r#type: Option<String>,
    #[serde(alias = "deprecatedCount")]
    count: Option<u64>,
    series: OrDefault<Series>,
    #[serde(alias = "deprecatedFirstTimestamp")]
    first_timestamp: Stamp,
    #[serde(alias = "deprecatedLastTimestamp")]
    last_timestamp: Stamp,
    event_time: Stamp,
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase")]
struct About {
    kind: Option<String>,
    name: Option<String>,
    namespace: Option<String>,
    field_path: Option<String>,
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase")]
struct Series {
    count: Option<u64>,
    last_observed_time: Stamp,
}

/// An event, with what its carrier knows beside it.
#[derive(Default)]
pub struct Carried {
    pub event: KubeEvent,
    resource_version: Option<u64>,
    /// The kind of object that its source reports on.
    source_kind: Option<ObjectKind>,
    /// Insights keeps a few fields of some events of some namespaces.
    is_digest: bool,
}

pub fn parse(json: &str) -> serde_json::Result<Carried> {
    let wire: Wire = serde_json::from_str(json)?;
    let is_digest = wire.involved_object.is_none();
    let (about, metadata) = (wire.involved_object.unwrap_or_default(), wire.metadata.0);
    let fallback = wire.event_time.or(*metadata.creation_timestamp);
    let first = wire.first_timestamp.or(fallback);
    let last = wire.series.last_observed_time.or(*wire.last_timestamp).or(fallback);
    let resource_version = metadata.stated_version();
    let mut event = KubeEvent {
        carrier: if metadata.uid.is_some() { Carrier::Event } else { Carrier::EventCopy },
        namespace: filled(about.namespace).or(metadata.namespace).or(wire.namespace),
        object: filled(about.kind).zip(filled(about.name)).map(|(kind, name)| ObjectRef::from_word(&kind, &name)),
        first_seen: first.or(last).map(When::At),
        last_seen: last.or(first).map(When::At),
        uid: metadata.uid,
        severity: filled(wire.r#type),
        reason: filled(wire.reason),
        message: wire.message.0.into(),
        count: wire.series.count.or(wire.count).unwrap_or(1).max(1),
        fact: None,
        has_denial: false,
    };
    event.fact = fact_of(&event, about.field_path.as_deref());
    Ok(Carried { event, resource_version, source_kind: None, is_digest })
}

fn fact_of(event: &KubeEvent, field_path: Option<&str>) -> Option<EventFact> {
    grammar::event_fact(event.reason.as_deref()?, &event.message.get(), field_path)
}

/// When an event without a denial matters to the judge. `--events` has no part in this.
pub enum Relevance {
    None,
    /// It says something about the cluster as a whole.
    ToCluster,
    If(Needed),
    Always,
}

/// It takes bytes because the skimmer asks it of every event, and checking them as UTF-8 would cost more than the answer.
#[inline(always)]
pub fn relevance(object_kind: Option<&[u8]>, reason: &[u8]) -> Relevance {
    let kind = object_kind.map(|kind| match kind {
        b"Pod" => Some(ObjectKind::Pod),
        _ => str::from_utf8(kind).ok()?.parse().ok(),
    });
    let of_controller = kind.is_some_and(|kind| kind.is_some_and(ObjectKind::is_controller));
    match reason {
        b"CreatedSCCRanges" => Relevance::ToCluster,
        // Its wording may be one that the grammar does not know.
        _ if reason == FAILED_CREATE.as_bytes() && (of_controller || kind.is_none()) => Relevance::Always,
        b"Started" if kind.is_none_or(|kind| kind == Some(ObjectKind::Pod)) => Relevance::If(Needed::KubeletDenial),
        _ if of_controller || kind.is_none() && reason == SUCCESSFUL_CREATE.as_bytes() => {
            Relevance::If(Needed::AnyDenial)
        }
        _ => Relevance::None,
    }
}

pub fn read(json: &str, collector: &mut Collector) -> serde_json::Result<()> {
    let mut carried = parse(json)?;
    let (event, first_seen) = (&carried.event, carried.event.first_seen.and_then(When::time));
    if carried.is_digest {
        collector.date_event(first_seen)
    } else {
        collector.count_event(first_seen)
    }
    if event.reason.as_deref() == Some(FAILED_CREATE) || may_hold_denial(event.message.get().as_bytes()) {
        sight(&mut carried, None, collector);
    }
    keep(carried.event, Some(json), collector);
    Ok(())
}

pub fn read_row(EventRow { row, continuation, line, is_listed }: EventRow, collector: &mut Collector) {
    let Row { mut event, field_path, source_kind } = row;
    collector.line = line;
    if is_listed {
        collector.count_event(None)
    } else {
        collector.date_event(None)
    }
    let text = format!("{}\n{continuation}", event.message.get());
    if event.reason.as_deref() == Some(FAILED_CREATE) && format::is_cut_refusal(&text) {
        let place = line.map_or("a line".to_owned(), |number| format!("line {number}"));
        collector.flaw(Damage::truncated(format!("{place} is cut off before its reason; use `oc get events -o json`")));
    }
    event.fact = fact_of(&event, field_path.as_deref());
    let mut carried = Carried { event, source_kind, ..Carried::default() };
    sight(&mut carried, Some(&text), collector);
    keep(carried.event, None, collector);
}

/// Adds an event that an interval or a log repeats.
pub fn add_copy(mut event: KubeEvent, collector: &mut Collector) {
    event.fact = event.fact.take().or_else(|| fact_of(&event, None));
    let mut carried = Carried { event, ..Carried::default() };
    sight(&mut carried, None, collector);
    keep(carried.event, None, collector);
}

/// Keeps, defers or drops an event. `original` is its JSON as the API wrote it.
fn keep(event: KubeEvent, original: Option<&str>, collector: &mut Collector) {
    let is_from_list = matches!(event.carrier, Carrier::Event | Carrier::EventCopy);
    let is_requested = match collector.kept_events {
        KeptEvents::Breakages => false,
        KeptEvents::Warnings => event.severity.as_deref() == Some("Warning"),
        KeptEvents::All => true,
    };
    if is_from_list && is_requested {
        collector.keep_requested_event(event.clone());
    }
    let kind = event.object.as_ref().map(|object| object.kind.as_bytes());
    let namespace = event.namespace.as_deref().unwrap_or_default();
    match relevance(kind, event.reason.as_deref().unwrap_or_default().as_bytes()) {
        _ if event.has_denial && is_from_list => collector.keep_event(event),
        _ if event.has_denial => {}
        Relevance::None => {}
        Relevance::ToCluster => collector.cluster().allocates_ranges = true,
        Relevance::Always => collector.keep_event(event),
        Relevance::If(needed) => match original {
            Some(json) => collector.defer(namespace, needed, Content::Object(ObjectKind::Event), json.as_bytes()),
            None => {
                let json = serde_json::to_vec(&event).expect("an event has no map with other keys than text");
                collector.defer(namespace, needed, Content::ParsedEvent, &json);
            }
        },
    }
}

/// Adds the denials in an event's text, or in the longer one that a table's next lines make of it.
fn sight(carried: &mut Carried, continued: Option<&str>, collector: &mut Collector) {
    let text = &*continued.map_or_else(|| carried.event.message.get(), Into::into);
    let (event, scan) = (&carried.event, grammar::scan(text));
    let (has_denial, mut last) = (!scan.found.is_empty(), Weak::new());
    // An operator's report of its own status is about some other workload, in a namespace that the event does not give.
    let operator = scan.text.strip_prefix("Status for clusteroperator/").and_then(|rest| rest.split(' ').next());
    for (refusal, span) in scan.found {
        let lead = context::lead(&scan.text, 0, span.start);
        let event_id = match &event.uid {
            Some(uid) => identity(uid),
            None => context::event_identity(event.namespace.as_deref(), event.object.as_ref(), &refusal, text),
        };
        let count =
            if operator.is_some() { Count::Presence } else { Count::Total { event: event_id, count: event.count } };
        let mut sighting = collector.sighting(refusal, event.carrier.clone(), count);
        (sighting.first_seen, sighting.last_seen) = (event.first_seen, event.last_seen);
        sighting.creator_kind = carried.source_kind.map(ObjectKind::name);
        (sighting.combined, sighting.resource_version) = (text.contains(COMBINED), carried.resource_version);
        if let Some(operator) = operator {
            // Its times are those of the report, which may come after the workload has healed.
            (sighting.reporter, sighting.last_seen) = (Some(operator.to_owned()), None);
            context::place(&mut sighting, lead, "");
        } else {
            sighting.object = event.object.clone();
            if event.reason.as_deref() != Some(FAILED_CREATE) || event.object.is_none() {
                context::disown_unrelated(&mut sighting);
                context::place(&mut sighting, lead, "");
            }
            sighting.namespace = sighting.namespace.or(event.namespace.clone());
        }
        last = Arc::downgrade(&sighting.refusal);
        collector.add(sighting);
    }
    carried.event.has_denial = has_denial;
    // A sighting that only repeated an earlier one is gone.
    if let Some(refusal) = last.upgrade() {
        carried.event.message.share_with(refusal);
    }
}
