//! Groups sightings by namespace, workload, mechanism and mode, and counts their attempts.

use std::collections::{BTreeMap, HashMap};

use super::workload::{Families, Family, Lineage, Top, pod_of};
use crate::model::evidence::{Carrier, Cluster, Count, NamespaceState, ObjectRef, PodSpec, Sighting, When, Workload};
use crate::model::names::{fold_namespace, generated_prefix};
use crate::model::{Mechanism, Mode};

/// A breakage within one real namespace, before generated ones are folded together.
pub struct Case<'a> {
    pub cluster: &'a Cluster,
    pub namespace: Option<&'a str>,
    pub workload: Option<Top>,
    pub family: &'a Family<'a>,
    pub mechanism: Mechanism,
    pub mode: Mode,
    /// Each sighting with the name of the controller that was refused. Never empty.
    pub refused: Vec<(&'a Sighting, Option<String>)>,
}

type Key<'a> = (Option<&'a str>, Option<Top>, Mechanism, Mode);

/// What a sighting that lacks a namespace or a workload can be matched by.
#[derive(PartialEq, Eq, Hash)]
enum Clue<'a> {
    Pod(&'a str),
    Workload(String),
    Text(&'a str),
}

pub fn group<'a>(cluster: &'a Cluster, families: &'a Families<'a>) -> Vec<Case<'a>> {
    let mut placed: Vec<(&Sighting, Option<Lineage>)> = cluster
        .sightings
        .iter()
        .map(|seen| (seen, families.lineage(seen.namespace.as_deref().unwrap_or_default(), seen)))
        .collect();
    // The most complete come first, so that the others have something to join. The rest makes the order total.
    placed.sort_by_key(|(seen, lineage)| {
        let lacks = (
            lineage.is_none(),
            seen.namespace.is_none(),
            lineage.as_ref().is_none_or(|found| found.top.kind.is_none()),
        );
        (lacks, &seen.carrier, &seen.artifact, seen.first_seen, seen.line)
    });
    let mut groups: BTreeMap<Key, Vec<(&Sighting, Option<String>)>> = BTreeMap::new();
    let mut by_clue: HashMap<(Clue, Mechanism, Mode), Vec<Key>> = HashMap::new();
    for (seen, lineage) in placed {
        let (mechanism, mode, namespace) = (seen.refusal.mechanism, seen.refusal.mode, seen.namespace.as_deref());
        let (top, controller) = lineage.map(|found| (found.top, found.controller)).unzip();
        let clues = || {
            let pod =
                pod_of(seen).into_iter().flat_map(|pod| [Some(pod), generated_prefix(pod)]).flatten().map(Clue::Pod);
            pod.chain(top.as_ref().map(|top| Clue::Workload(top.name.clone())))
        };
        let complete = namespace.is_some() && top.as_ref().is_some_and(|top| top.kind.is_some());
        let text = || Clue::Text(seen.refusal.body());
        let mut candidates =
            clues().chain(top.is_none().then(text)).filter_map(|clue| by_clue.get(&(clue, mechanism, mode))).flatten();
        let joined =
            (!complete).then(|| candidates.find(|key| namespace.is_none() || key.0 == namespace).cloned()).flatten();
        let key = joined.unwrap_or((namespace, top.clone(), mechanism, mode));
        for clue in clues().chain([text()]) {
            let keys = by_clue.entry((clue, mechanism, mode)).or_default();
            // One key for each namespace is all that a match can use, and a test may make thousands of those.
            if keys.len() < 64 && keys.iter().all(|known| known.0 != key.0) {
                keys.push(key.clone());
            }
        }
        groups.entry(key).or_default().push((seen, controller));
    }
    let case = |((namespace, workload, mechanism, mode), refused): (Key<'a>, _)| Case {
        cluster,
        namespace,
        family: families.family(namespace, workload.as_ref()),
        workload,
        mechanism,
        mode,
        refused,
    };
    groups.into_iter().map(case).collect()
}

impl<'a> Case<'a> {
    pub fn sightings(&self) -> impl Iterator<Item = &'a Sighting> + Clone {
        self.refused.iter().map(|(seen, _)| *seen)
    }

    /// A whole message before a cut one, then the best carrier, then the latest.
    pub fn best_sighting(&self) -> &'a Sighting {
        let rank = |seen: &&'a Sighting| (seen.refusal.truncated, &seen.carrier, std::cmp::Reverse(seen.last_seen));
        self.sightings().min_by_key(rank).expect("a case has a sighting")
    }

    pub fn namespace_state(&self) -> Option<&'a NamespaceState> {
        self.cluster.namespaces.get(self.namespace?)
    }

    pub fn folded_namespace(&self) -> Option<String> {
        self.namespace.map(|name| folded(name, self.cluster).unwrap_or_else(|| name.to_owned()))
    }

    pub fn state_of(&self, object: &ObjectRef) -> Option<&'a Workload> {
        self.cluster.workloads.get(&object.within(self.namespace?))
    }

    /// The workload's own object.
    pub fn state(&self) -> Option<&'a Workload> {
        self.state_of(&self.workload.as_ref()?.object()?)
    }

    /// The ReplicaSet or Job of this name.
    pub fn controller(&self, name: &str) -> Option<&'a Workload> {
        self.state_of(self.family.controllers.iter().find(|object| object.name == name)?)
    }

    /// The name of the controller that was refused last.
    pub fn last_refused(&self) -> Option<&str> {
        let own_name = self.workload.as_ref().map(|top| top.name.as_str());
        let named = self.refused.iter().filter_map(|(seen, name)| Some((name.as_deref()?, seen)));
        let rank = |(name, seen): &(&str, &&Sighting)| {
            (
                Some(*name) != own_name,
                self.controller(name).map(|state| (state.revision, state.created)),
                seen.first_seen,
            )
        };
        named.max_by_key(rank).map(|(name, _)| name)
    }

    /// The spec that was refused, as nearly as the dump has it.
    pub fn spec(&self) -> Option<&'a PodSpec> {
        let refused = self.last_refused().and_then(|name| self.controller(name));
        let template = refused.or(self.state()).and_then(|workload| workload.template.as_ref());
        template.or_else(|| self.family.pods.iter().find_map(|(_, _, pod)| pod.spec.as_ref()))
    }

    /// The first and the last refusal, on the best clock that any sighting has. A condition's time is only when it was
    /// reported, so it stands in only where nothing else has one.
    pub fn span(&self) -> Option<(When, When)> {
        let counted = self.sightings().filter_map(|seen| Some((seen.first_seen.or(seen.last_seen)?, seen.last_seen?)));
        let reported = self.sightings().filter_map(|seen| seen.first_seen).map(|time| (time, time));
        let spans: Vec<_> = if counted.clone().next().is_some() { counted.collect() } else { reported.collect() };
        let last = spans.iter().map(|(_, last)| *last).max()?;
        let same_clock = |time: &When| std::mem::discriminant(time) == std::mem::discriminant(&last);
        Some((spans.iter().map(|(first, _)| *first).filter(same_clock).min().unwrap_or(last), last))
    }

    /// The greatest count of each event, summed over the events of a carrier; then the greatest over carriers.
    pub fn attempts(&self) -> Option<u64> {
        let mut totals: HashMap<(&Carrier, Option<u64>), u64> = HashMap::new();
        for seen in self.sightings() {
            match seen.count {
                Count::Presence => {}
                Count::Total { event, count } => {
                    let total = totals.entry((&seen.carrier, Some(event))).or_default();
                    *total = count.max(*total);
                }
                Count::Attempts(count) => *totals.entry((&seen.carrier, None)).or_default() += count,
            }
        }
        let mut by_carrier: HashMap<&Carrier, u64> = HashMap::new();
        for ((carrier, _), count) in totals {
            let sum = by_carrier.entry(carrier).or_default();
            *sum = sum.saturating_add(count);
        }
        by_carrier.into_values().max()
    }
}

/// The folded name of a generated namespace.
pub fn folded(namespace: &str, cluster: &Cluster) -> Option<String> {
    let upstream_test =
        cluster.namespaces.get(namespace).is_some_and(|state| state.labels.contains_key("e2e-framework"));
    fold_namespace(namespace, upstream_test)
}
