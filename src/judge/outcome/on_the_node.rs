//! The outcome of a refusal by the kubelet. The pod exists, so it proves nothing until its containers have started.

use std::collections::{HashMap, HashSet};

use super::decision::{Decision, Passed, is_at_or_after};
use super::revision::{self, is_same_or_newer};
use crate::judge::group::DenialGroup;
use crate::judge::workload::{MemberPod, pod_of};
use crate::model::evidence::{Carrier, When};
use crate::model::{EventFact, ObjectKind};

pub fn decide(group: &DenialGroup) -> Decision {
    let dumped: HashMap<&str, &MemberPod> = group.members.pods.iter().map(|pod| (pod.name, pod)).collect();
    let refused: HashSet<&str> = group.sightings().filter_map(pod_of).collect();
    let present = revision::present(group).map(|present| present.object.name.as_str());
    let present = present.filter(|name| group.controller(name).is_some());
    let still_waits = |pod: &MemberPod| {
        !pod.state.started && !pod.state.ended && present.is_none_or(|present| present == pod.controller)
    };
    // For each status that reports the denial, its pod where the dump has it.
    let statuses = group.sightings().filter(|seen| seen.carrier == Carrier::Status);
    let reported: Vec<_> = statuses.map(|seen| pod_of(seen).and_then(|name| dumped.get(name))).collect();
    if reported.iter().flatten().any(|pod| still_waits(pod)) {
        return Decision::blocked("the pod's container is still refused");
    }
    let one_waits = refused.iter().filter_map(|name| dumped.get(name)).any(|pod| still_waits(pod));
    if let Some(passed) = running_pod(group, &refused).filter(|_| !one_waits) {
        return Decision::healed("its containers have started", passed);
    }
    if reported.iter().any(|pod| pod.is_none_or(|pod| !pod.state.started)) {
        return Decision::blocked("the pod's status still reports the denial");
    }
    match last_start(group) {
        Some(at) => Decision::healed(
            "a Started event follows the last refusal",
            Passed { at: Some(at), with_new_template: false },
        ),
        None => Decision::unknown("no status of the pod, and no later start"),
    }
}

/// A refused pod that runs now, or one that has replaced it.
fn running_pod(group: &DenialGroup, refused: &HashSet<&str>) -> Option<Passed> {
    let pods = || group.members.pods.iter();
    let refused_created = pods().filter(|pod| refused.contains(pod.name)).filter_map(|pod| pod.state.created);
    // The other pods of a DaemonSet or a StatefulSet are for other nodes and ordinals.
    let refusal = group.span().map(|span| if group.is(ObjectKind::DaemonSet) { span.last } else { span.first });
    let since = refused_created.map(When::At).chain(refusal).max().filter(|_| !group.is(ObjectKind::StatefulSet));
    let revision = group.newest_refused();
    pods().filter(|pod| pod.state.started).find_map(|pod| {
        if refused.contains(pod.name) {
            return Some(Passed { at: None, with_new_template: false });
        }
        let created = pod.state.created.map(When::At)?;
        let replaces = is_at_or_after(created, since?)
            && revision.is_none_or(|revision| is_same_or_newer(group, &pod.controller, revision));
        replaces.then(|| Passed { at: Some(created), with_new_template: revision != Some(&pod.controller) })
    })
}

/// When the pod that was refused last had started each of its refused containers.
fn last_start(group: &DenialGroup) -> Option<When> {
    let pod = pod_of(group.sightings().max_by_key(|seen| seen.last_seen)?)?;
    let mut last_refusals: HashMap<&str, When> = HashMap::new();
    for seen in group.sightings().filter(|seen| pod_of(seen) == Some(pod)) {
        let containers = seen.refusal.violations.iter().filter_map(|violation| violation.container.as_deref());
        for (container, at) in containers.zip(seen.last_seen.into_iter().cycle()) {
            last_refusals.entry(container).and_modify(|last| *last = at.max(*last)).or_insert(at);
        }
    }
    let events = group.members.events.iter().map(|member| member.event);
    let of_pod = events.filter(|event| event.object.as_ref().is_some_and(|object| object.name == pod));
    let start = |(container, refused): (&str, When)| {
        let started = Some(EventFact::ContainerStarted { container: Some(container.to_owned()) });
        let starts = of_pod.clone().filter(|event| event.fact == started).filter_map(|event| event.last_seen);
        starts.filter(|at| is_at_or_after(*at, refused)).min()
    };
    last_refusals.into_iter().map(start).collect::<Option<Vec<_>>>()?.into_iter().max()
}
