//! The pods that a workload got at or after its last refusal.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::decision::is_at_or_after;
use super::revision::is_same_or_newer;
use crate::judge::group::DenialGroup;
use crate::judge::workload::pod_of;
use crate::model::evidence::When;
use crate::model::{EventFact, ObjectKind};

/// The first such pod of the refused revision or a newer one.
pub struct LaterPod {
    pub at: When,
    pub basis: &'static str,
    /// It is of another ReplicaSet or Job than the refused one.
    pub is_of_new_revision: bool,
    /// That its ReplicaSet is the newer rests on events, because the dump lacks one of the two.
    pub revision_is_inferred: bool,
    /// It is the very pod that a StatefulSet or a Job asked for, whatever else their counts lack.
    pub is_the_refused_pod: bool,
    /// How many such pods there are.
    pub count: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Creation<'a> {
    at: When,
    basis: &'static str,
    controller: &'a str,
    pod: &'a str,
}

pub fn find(group: &DenialGroup) -> Option<LaterPod> {
    let refused = group.newest_refused();
    let creations = creations_since_revision(group, refused);
    let refused_pods = last_refusal_of_each_ordinal(group);
    let (first, count) = if refused_pods.is_empty() {
        let last = group.span()?.last;
        let mut later = creations.iter().filter(|creation| is_at_or_after(creation.at, last));
        let pods: HashSet<_> = later.clone().map(|creation| creation.pod).collect();
        (*later.next()?, pods.len())
    } else {
        let came = |(pod, last): (&&str, &When)| {
            creations.iter().find(|creation| creation.pod == *pod && is_at_or_after(creation.at, *last))
        };
        let each: Vec<_> = refused_pods.iter().map(came).collect::<Option<_>>()?;
        (*each.into_iter().max()?, refused_pods.len())
    };
    let other = refused.filter(|refused| *refused != first.controller);
    let are_dumped = |other| group.controller(first.controller).and(group.controller(other)).is_some();
    let runs_once = group.is(ObjectKind::Job) || group.is(ObjectKind::CronJob);
    Some(LaterPod {
        at: first.at,
        basis: first.basis,
        is_of_new_revision: !runs_once && other.is_some_and(|other| Some(other) != group.workload_name()),
        revision_is_inferred: group.is(ObjectKind::Deployment) && other.is_some_and(|other| !are_dumped(other)),
        is_the_refused_pod: !refused_pods.is_empty() || runs_once && other.is_none(),
        count: count as u64,
    })
}

/// The pods of the refused revision and of newer ones, oldest first, as the dump and the events show them.
fn creations_since_revision<'a>(group: &'a DenialGroup, refused: Option<&str>) -> Vec<Creation<'a>> {
    let dumped = group.members.pods.iter().filter_map(|pod| {
        let basis = "a pod was created after the last refusal";
        Some(Creation { at: When::At(pod.state.created?), basis, controller: &pod.controller, pod: pod.name })
    });
    let announced = group.members.events.iter().filter_map(|member| {
        let Some(EventFact::PodCreated { pod }) = &member.event.fact else { return None };
        let basis = "an event shows a pod created after the last refusal";
        Some(Creation { at: member.event.last_seen?, basis, controller: &member.controller, pod })
    });
    let mut counts: HashMap<&str, bool> = HashMap::new();
    let mut creations: Vec<_> = dumped.chain(announced).collect();
    creations.retain(|Creation { controller, .. }| {
        let is_recent = || refused.is_none_or(|refused| is_same_or_newer(group, controller, refused));
        *counts.entry(controller).or_insert_with(is_recent)
    });
    creations.sort();
    creations
}

/// A StatefulSet's pods do not stand in for each other, so each that was refused must have come.
fn last_refusal_of_each_ordinal<'a>(group: &DenialGroup<'a>) -> BTreeMap<&'a str, When> {
    let sightings = group.of_own_pods().map(|denial| denial.sighting).filter(|_| group.is(ObjectKind::StatefulSet));
    let mut by_pod = BTreeMap::new();
    for (pod, last) in sightings.filter_map(|seen| pod_of(seen).zip(seen.last_seen)) {
        by_pod.entry(pod).and_modify(|known| *known = last.max(*known)).or_insert(last);
    }
    by_pod
}
