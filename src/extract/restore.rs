//! Reads back the deferred records that a run's denials turn out to need.

use std::collections::{BTreeMap, HashMap};

use super::damage::Damage;
use super::deferred::{Content, Deferred, DeferredRecord, Needed};
use super::file_read::FileRead;
use super::limits::MAX_KEPT_EVENTS;
use super::refused::RefusedNames;
use crate::model::Mechanism;
use crate::model::evidence::{Cluster, KubeEvent};

/// Reads a deferred workload into its cluster, or gives back a deferred event.
pub type Restore = fn(Content, &[u8], &mut Cluster) -> serde_json::Result<Option<KubeEvent>>;

/// A record that cannot be read damages its file.
pub fn needed(
    deferred: Deferred,
    clusters: &mut BTreeMap<String, Cluster>,
    files: &mut [FileRead],
    restore: Restore,
) -> Result<(), Damage> {
    let needs: HashMap<_, _> =
        clusters.iter().map(|(key, cluster)| (key.clone(), denied_namespaces(cluster))).collect();
    let needs_of_files: Vec<_> = files.iter().map(|file| &needs[&file.cluster]).collect();
    let is_needed = |record: DeferredRecord, namespace: &str| {
        let has_kubelet_denial = needs_of_files[record.file].get(namespace);
        has_kubelet_denial.is_some_and(|has| *has || record.needed == Needed::AnyDenial)
    };
    let mut refused = HashMap::new();
    deferred.read_back(|record, namespace, json| {
        if !is_needed(record, namespace) {
            return;
        }
        let file = &mut files[record.file];
        let Some(cluster) = clusters.get_mut(&file.cluster) else { return };
        let kept = restore(record.content, json, cluster).map_err(Damage::from).and_then(|event| {
            let Some(event) = event else { return Ok(()) };
            let refused = refused.entry(file.cluster.clone()).or_insert_with(|| RefusedNames::of(cluster));
            if refused.may_concern(&event, cluster) { push_event(&mut cluster.events, event) } else { Ok(()) }
        });
        if let Err(damage) = kept {
            file.damage.get_or_insert(damage);
        }
    })
}

pub fn push_event(events: &mut Vec<KubeEvent>, event: KubeEvent) -> Result<(), Damage> {
    if events.len() == MAX_KEPT_EVENTS {
        return Err(Damage::too_large(format!("it has over {MAX_KEPT_EVENTS} events to keep")));
    }
    events.push(event);
    Ok(())
}

/// The namespaces with a denial, and whether one of their denials is the kubelet's.
fn denied_namespaces(cluster: &Cluster) -> HashMap<String, bool> {
    let mut namespaces = HashMap::new();
    for sighting in &cluster.sightings {
        let Some(namespace) = &sighting.namespace else { continue };
        *namespaces.entry(namespace.clone()).or_default() |= sighting.refusal.mechanism == Mechanism::Kubelet;
    }
    namespaces
}
