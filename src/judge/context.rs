//! The rows that are kept for context: conditions, namespaces and events.

use std::collections::{BTreeMap, HashSet};

use super::admission_objects;
use super::attempts::stored;
use super::group::DenialGroup;
use super::output::Output;
use crate::model::evidence::{Carrier, Cluster, KubeEvent, When};
use crate::model::names::fold_among;
use crate::model::rows::{Condition, Event};
use crate::model::{EventFact, Level};

pub fn add(output: &mut Output, cluster_name: &str, cluster: &Cluster, groups: &[DenialGroup]) {
    let (run_id, rows) = (&output.rows.run.run_id.clone(), &mut output.rows);
    rows.conditions.extend(cluster.conditions.iter().map(|((kind, name, r#type), condition)| Condition {
        run_id: run_id.clone(),
        cluster_name: cluster_name.to_owned(),
        kind: kind.clone(),
        name: name.clone(),
        r#type: r#type.clone(),
        status: condition.status.clone(),
        reason: condition.reason.clone(),
        message: condition.message.clone(),
        changed_at: condition.changed_at,
    }));
    let denied: HashSet<&str> = groups.iter().filter_map(|group| group.namespace).collect();
    let namespaces = cluster
        .namespaces
        .iter()
        .filter(|(name, _)| denied.contains(name.as_str()) || fold_among(name, &cluster.namespaces).is_none());
    let default_level = cluster.enforcement_gate.map(Level::of_gate);
    rows.namespaces
        .extend(namespaces.map(|(name, state)| {
            admission_objects::namespace(name, state).to_row(run_id, cluster_name, default_level)
        }));
    for event in events(cluster, groups) {
        output.rows.events.push(Event {
            run_id: run_id.clone(),
            cluster_name: cluster_name.to_owned(),
            namespace: event.namespace.clone(),
            kind: event.object.as_ref().map(|object| object.kind.clone()),
            name: event.object.as_ref().map(|object| object.name.clone()),
            r#type: event.severity.clone(),
            reason: event.reason.clone(),
            message: event.message.get().into_owned(),
            count: stored(event.count),
            first_seen: event.first_seen.and_then(When::time),
            last_seen: event.last_seen.and_then(When::time),
            has_denial: Some(event.has_denial),
        });
        output.hand_over_if_many();
    }
}

/// Each event once, in its latest state. Copies without a UID count only where there are no originals.
fn events<'a>(cluster: &'a Cluster, groups: &[DenialGroup<'a>]) -> impl Iterator<Item = &'a KubeEvent> {
    let of_breakages = groups.iter().flat_map(|group| &group.members.events).map(|member| member.event);
    // A pod that was refused in unknown wording has no breakage, and this row is all that it leaves.
    let failures =
        cluster.events.iter().filter(|event| event.has_denial || event.fact == Some(EventFact::PodNotCreated));
    let wanted = of_breakages.chain(failures).chain(&cluster.requested_events);
    let has_originals = wanted.clone().any(|event| event.carrier == Carrier::Event);
    let carrier = if has_originals { Carrier::Event } else { Carrier::EventCopy };
    let mut latest = BTreeMap::new();
    for event in wanted.filter(|event| event.carrier == carrier) {
        let identity = event.uid.as_ref().ok_or_else(|| (&event.object, event.message.get(), event.last_seen));
        let known: &mut &KubeEvent = latest.entry((&event.namespace, identity)).or_insert(event);
        if known.count < event.count {
            *known = event;
        }
    }
    let mut events: Vec<_> = latest.into_values().collect();
    // The rest of the order is that of the identities.
    events.sort_by_key(|event| (&event.namespace, &event.object, event.first_seen, event.last_seen));
    events.into_iter()
}
