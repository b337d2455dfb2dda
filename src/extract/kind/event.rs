//! Events, as core/v1, as events.k8s.io and as the copies that tables, intervals and logs hold.

use serde::Deserialize;

use super::prose;
use super::wire::{Metadata, OrDefault, filled};
use crate::extract::collect::{Collector, identity};
use crate::grammar::{self, may_hold_denial};
use crate::model::evidence::{Carrier, Cluster, Count, KubeEvent, ObjectRef, When};
use crate::model::names::{CONTROLLER_KINDS, generated_prefix, known_kind};
use crate::model::{KeptEvents, Refusal, Time};

/// The labels of events on the shelf: as the API wrote them, or as a [`KubeEvent`].
pub const SHELVED_RAW: &str = "Event";
pub const SHELVED_COPY: &str = "EventCopy";

const COMBINED: &str = "(combined from similar events)";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Wire {
    metadata: OrDefault<Metadata>,
    /// Where Insights puts it.
    namespace: Option<String>,
    #[serde(alias = "regarding")]
    involved_object: OrDefault<About>,
    #[serde(alias = "note")]
    message: OrDefault<String>,
    reason: Option<String>,
    r#type: Option<String>,
    #[serde(alias = "deprecatedCount")]
    count: Option<u64>,
    series: OrDefault<Series>,
    #[serde(alias = "deprecatedFirstTimestamp")]
    first_timestamp: Option<Time>,
    #[serde(alias = "deprecatedLastTimestamp")]
    last_timestamp: Option<Time>,
    event_time: Option<Time>,
}

#[derive(Deserialize, Default)]
struct About {
    kind: Option<String>,
    name: Option<String>,
    namespace: Option<String>,
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase")]
struct Series {
    count: Option<u64>,
    last_observed_time: Option<Time>,
}

fn parse(json: &str) -> serde_json::Result<KubeEvent> {
    let wire: Wire = serde_json::from_str(json)?;
    let (about, metadata) = (wire.involved_object.0, wire.metadata.0);
    let first = wire.first_timestamp.or(wire.event_time).or(metadata.creation_timestamp);
    let last =
        wire.series.last_observed_time.or(wire.last_timestamp).or(wire.event_time).or(metadata.creation_timestamp);
    Ok(KubeEvent {
        carrier: if metadata.uid.is_some() { Carrier::Event } else { Carrier::EventCopy },
        namespace: filled(about.namespace).or(metadata.namespace).or(wire.namespace),
        object: filled(about.kind)
            .zip(filled(about.name))
            .map(|(kind, name)| ObjectRef::new(known_kind(&kind).unwrap_or(&kind), &name)),
        first_seen: first.or(last).map(When::At),
        last_seen: last.or(first).map(When::At),
        uid: metadata.uid,
        severity: filled(wire.r#type),
        reason: filled(wire.reason),
        message: wire.message.0,
        count: wire.series.count.or(wire.count).unwrap_or(1).max(1),
        ..KubeEvent::default()
    })
}

/// Whether the events about objects of this kind tell how a workload fared.
fn is_about_workload(kind: &[u8]) -> bool {
    CONTROLLER_KINDS.iter().any(|known| known.as_bytes().eq_ignore_ascii_case(kind))
}

/// The least that gives an event without a denial the effect that [`read`] would.
pub enum Need {
    Count,
    Shelve,
    /// It matters if a kubelet refused a container in its namespace.
    ReadIfKubeletRefused,
    Read,
}

pub fn need(object_kind: &[u8], collector: &Collector) -> Need {
    match object_kind {
        _ if collector.kept_events != KeptEvents::Breakages => Need::Read,
        b"Pod" if collector.kubelet_namespaces.is_empty() => Need::Count,
        b"Pod" => Need::ReadIfKubeletRefused,
        b"Namespace" => Need::Read,
        kind if is_about_workload(kind) => Need::Shelve,
        _ => Need::Count,
    }
}

pub fn read(json: &str, collector: &mut Collector) -> serde_json::Result<()> {
    let event = parse(json)?;
    collector.count_event(event.first_seen.and_then(When::time));
    let denied = may_hold_denial(event.message.as_bytes()) && sight(&event, &event.message, None, collector);
    if let Some(namespace) = keep(event, denied, collector).and_then(|event| event.namespace) {
        collector.shelve(&namespace, SHELVED_RAW, json.as_bytes());
    }
    Ok(())
}

/// Adds an event that another carrier holds. `text` is its message with any lines that a wrap may have moved below it.
pub fn add_copy(event: KubeEvent, text: &str, creator_kind: Option<&'static str>, collector: &mut Collector) {
    let denied = sight(&event, text, creator_kind, collector);
    if let Some(event) = keep(event, denied, collector)
        && let Ok(json) = serde_json::to_vec(&event)
    {
        collector.shelve(event.namespace.as_deref().unwrap_or_default(), SHELVED_COPY, &json);
    }
}

/// Keeps an event that matters for certain, and gives back one that matters if its namespace has a denial.
fn keep(event: KubeEvent, denied: bool, collector: &mut Collector) -> Option<KubeEvent> {
    let reason = event.reason.as_deref().unwrap_or_default();
    collector.cluster().allocates_ranges |= reason == "CreatedSCCRanges";
    let is_listed = matches!(event.carrier, Carrier::Event | Carrier::EventCopy);
    let asked_for = match collector.kept_events {
        KeptEvents::Breakages => false,
        KeptEvents::Warnings => event.severity.as_deref() == Some("Warning"),
        KeptEvents::All => true,
    };
    let recovery = reason == "Started"
        && event.object.as_ref().is_none_or(|object| object.kind == "Pod")
        && event.namespace.as_ref().is_some_and(|name| collector.kubelet_namespaces.contains(name));
    if is_listed && (denied || asked_for) || recovery {
        collector.keep_event(event);
        return None;
    }
    let of_workload =
        event.object.as_ref().map_or(reason == "SuccessfulCreate", |object| is_about_workload(object.kind.as_bytes()));
    (of_workload && !denied).then_some(event)
}

pub fn restore(label: &str, json: &str, cluster: &mut Cluster) -> serde_json::Result<()> {
    cluster.events.push(if label == SHELVED_RAW { parse(json)? } else { serde_json::from_str(json)? });
    Ok(())
}

/// The identity of an event that has no UID: its object and text, with all combined texts of an object as one.
pub fn identity_without_uid(namespace: Option<&str>, object: Option<&ObjectRef>, refusal: &Refusal, lead: &str) -> u64 {
    let pod = refusal.name.as_deref();
    let controller = pod.and_then(generated_prefix).or(pod).or(object.map(|object| &*object.name));
    identity((namespace, controller, Some(&refusal.message).filter(|_| !lead.contains(COMBINED))))
}

/// Adds the denials in an event's text, and says whether there were any.
fn sight(event: &KubeEvent, text: &str, creator_kind: Option<&'static str>, collector: &mut Collector) -> bool {
    let scan = grammar::scan(text);
    let denied = !scan.found.is_empty();
    // An operator's report of its own status is about some other workload, in a namespace that the event does not give.
    let operator = scan.text.strip_prefix("Status for clusteroperator/").and_then(|rest| rest.split(' ').next());
    for (refusal, span) in scan.found {
        let lead = prose::lead(&scan.text, 0, span.start);
        let event_id = match &event.uid {
            Some(uid) => identity(uid),
            None => identity_without_uid(event.namespace.as_deref(), event.object.as_ref(), &refusal, text),
        };
        let tally =
            if operator.is_some() { Count::Presence } else { Count::Total { event: event_id, count: event.count } };
        let mut sighting = collector.sighting(refusal, event.carrier.clone(), tally);
        (sighting.first_seen, sighting.last_seen, sighting.creator_kind) =
            (event.first_seen, event.last_seen, creator_kind);
        if let Some(operator) = operator {
            // Its times are those of the report, which may come after the workload has healed.
            (sighting.reporter, sighting.last_seen) = (Some(operator.to_owned()), None);
            prose::place(&mut sighting, lead, "");
        } else {
            sighting.object = event.object.clone();
            if event.reason.as_deref() != Some("FailedCreate") || event.object.is_none() {
                prose::disown_unrelated(&mut sighting);
                prose::place(&mut sighting, lead, "");
            }
            sighting.namespace = sighting.namespace.or(event.namespace.clone());
        }
        collector.add(sighting);
    }
    denied
}
