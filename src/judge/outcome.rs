//! Blocked or healed. Either needs evidence: silence may be only backoff, and a success event may have been dropped.

use super::case::Case;
use super::workload::{created_pod, pod_of};
use crate::model::evidence::{Carrier, Pod, When, Workload};
use crate::model::names::provokes_denials;
use crate::model::{Mechanism, Mode, Outcome};

#[derive(Debug)]
pub struct Decision {
    pub outcome: Outcome,
    pub basis: String,
    pub healed_at: Option<When>,
}

fn decision(outcome: Outcome, basis: impl Into<String>) -> Decision {
    Decision { outcome, basis: basis.into(), healed_at: None }
}

fn healed(basis: &str, at: Option<When>) -> Decision {
    Decision { healed_at: at, ..decision(Outcome::Healed, basis) }
}

/// `all` is every case of the cluster, in their order.
pub fn decide(case: &Case, all: &[Case]) -> Decision {
    if case.mode != Mode::Enforce {
        decision(Outcome::Warned, format!("mode {}", case.mode))
    } else if case.folded_namespace().is_some_and(|namespace| provokes_denials(&namespace)) {
        decision(Outcome::Expected, "a test namespace that provokes denials")
    } else if case.sightings().all(|seen| seen.refusal.request == crate::model::Request::Exec) {
        decision(Outcome::Unknown, "an exec was refused, not a pod")
    } else if case.mechanism == Mechanism::Kubelet {
        on_the_node(case)
    } else {
        at_admission(case, all)
    }
}

fn is_at_or_after(time: When, other: When) -> bool {
    time.seconds_after(other).is_some_and(|seconds| seconds >= 0)
}

/// What the status of the workload's present revision says.
enum Standing {
    /// It lacks pods.
    Short(String),
    /// It has enough, but of an older template.
    Outdated(String),
    Full,
    /// It wants none.
    Idle,
}

fn at_admission(case: &Case, all: &[Case]) -> Decision {
    let (controller, standing) = standing(case).unzip();
    let is_reported = case.sightings().any(|seen| seen.carrier == Carrier::Status);
    let lacks_pods = is_reported || matches!(standing, Some(Standing::Short(_) | Standing::Outdated(_)));
    let creation = creation(case).filter(|creation| !(creation.revision_is_guessed && lacks_pods));
    let was_refused = controller.is_some_and(|name| {
        case.workload.as_ref().is_some_and(|top| top.name == name)
            || case.refused.iter().any(|(_, refused)| refused.as_deref() == Some(name))
    });
    // A workload that got past this refusal may lack pods again for another reason, which is not this breakage's.
    let overtaken = creation
        .as_ref()
        .is_some_and(|creation| creation.is_the_refused_pod || !was_refused || refused_again_later(case, all));
    match (standing, creation) {
        (Some(Standing::Short(basis)), _) if !overtaken => decision(Outcome::Blocked, basis),
        (_, Some(creation)) => healed(creation.basis, Some(creation.at)),
        (Some(Standing::Short(basis) | Standing::Outdated(basis)), None) => decision(Outcome::Blocked, basis),
        (Some(Standing::Full), None) => has_its_pods(case, controller.unwrap_or_default(), was_refused),
        (Some(Standing::Idle), None) => decision(Outcome::Unknown, "scaled to zero without getting a pod"),
        (None, None) if is_reported => decision(Outcome::Blocked, "a status still reports the denial"),
        (None, None) => decision(Outcome::Unknown, "no later pod, and no status of the workload"),
    }
}

fn refused_again_later(case: &Case, all: &[Case]) -> bool {
    let from = all.partition_point(|other| (other.namespace, &other.workload) < (case.namespace, &case.workload));
    let siblings =
        all[from..].iter().take_while(|other| (other.namespace, &other.workload) == (case.namespace, &case.workload));
    let mut refusals = siblings
        .filter(|other| other.mode == Mode::Enforce && other.mechanism != Mechanism::Kubelet)
        .filter_map(Case::span);
    case.span().is_some_and(|(_, last)| {
        refusals.any(|(_, other)| other.seconds_after(last).is_some_and(|seconds| seconds > 0))
    })
}

/// The name of the workload's present controller, and how it stands.
fn standing<'a>(case: &'a Case) -> Option<(&'a str, Standing)> {
    let own = case.state();
    let dumped = case.family.controllers.iter().filter_map(|object| Some((*object, case.state_of(object)?)));
    let newest = dumped.max_by_key(|(object, state)| (state.revision, state.created, &object.name));
    // The dump may lack the newest ReplicaSet, since its lists are taken one after another.
    // And a DeploymentConfig's newest controller wants no pods until its deployer has run.
    let is_present = |state: &Workload| {
        own.is_none_or(|own| {
            let waits = state.wanted == Some(0) && own.wanted > Some(0);
            !waits && (state.revision.is_none() || own.revision <= state.revision)
        })
    };
    let top = case.workload.as_ref()?;
    let (kind, name, state) = match newest.filter(|(_, state)| is_present(state)) {
        Some((object, state)) => (object.kind.as_str(), object.name.as_str(), state),
        None => (top.kind.as_deref()?, top.name.as_str(), own?),
    };
    let (wanted, current) = (state.wanted?, state.current?);
    let rolls = matches!(kind, "Deployment" | "DeploymentConfig");
    let standing = match state.updated {
        _ if wanted == 0 => Standing::Idle,
        _ if state.replica_failure && (rolls || current < wanted) => {
            Standing::Short(format!("the {kind} has a ReplicaFailure condition"))
        }
        _ if current < wanted && (!rolls || current == 0) => {
            Standing::Short(format!("the {kind} has {current} of {wanted} pods"))
        }
        Some(updated) if updated >= wanted => Standing::Full,
        // A rollout in progress is short of new pods by design.
        Some(1..) | None if rolls => return None,
        Some(updated) => {
            Standing::Outdated(format!("the {kind} has {updated} of {wanted} pods of its present template"))
        }
        None => Standing::Full,
    };
    Some((name, standing))
}

/// A status that lacks nothing is healed, unless its pods date from before the refusal, as after a rollback.
fn has_its_pods(case: &Case, controller: &str, was_refused: bool) -> Decision {
    let since = case.span().map(|(first, last)| if was_refused { last } else { first });
    let pods = case.family.pods.iter().filter(|(of, ..)| of == controller).filter_map(|(_, _, pod)| pod.created);
    let newest_pod = pods.max().map(When::At);
    let revision_made =
        case.controller(controller).and_then(|state| state.created).filter(|_| !was_refused).map(When::At);
    match newest_pod.or(revision_made).zip(since).and_then(|(made, since)| made.seconds_after(since)) {
        Some(..0) => decision(Outcome::Unknown, "it lacks no pod, but got none after the refusal"),
        // A rollback is at least the third revision.
        None if case.controller(controller).is_none() && case.state().is_some_and(|own| own.revision >= Some(3)) => {
            decision(Outcome::Unknown, "it lacks no pod, but may have been rolled back")
        }
        _ => healed("its present revision has all its pods", newest_pod),
    }
}

/// A pod that came at or after the last refusal.
struct Creation {
    at: When,
    basis: &'static str,
    /// It is of another ReplicaSet, and the dump does not say which of the two is the newer.
    revision_is_guessed: bool,
    /// It is the very pod that a StatefulSet or a Job asked for, whatever else their counts lack.
    is_the_refused_pod: bool,
}

/// The first such pod of the refused revision or a newer one.
fn creation(case: &Case) -> Option<Creation> {
    let pods = case.family.pods.iter().filter_map(|(controller, name, pod)| {
        Some((When::At(pod.created?), "a pod was created after the last refusal", controller, *name))
    });
    let events = case.family.events.iter().filter_map(|(controller, event)| {
        Some((event.last_seen?, "a SuccessfulCreate event follows the last refusal", controller, created_pod(event)?))
    });
    let mut created: Vec<_> = pods.chain(events).collect();
    created.sort();
    let (refused, is) = (case.last_refused(), |kind| case.workload.as_ref().is_some_and(|top| top.is(kind)));
    let first_since = |since: When, wanted: Option<&str>| {
        let (at, basis, controller, _) = *created.iter().find(|(at, _, controller, pod)| {
            is_at_or_after(*at, since)
                && wanted.is_none_or(|wanted| wanted == *pod)
                && refused.is_none_or(|refused| is_same_or_newer(case, controller, refused))
        })?;
        let other = refused.filter(|refused| refused != controller);
        let are_dumped = |other| case.controller(controller).and(case.controller(other)).is_some();
        Some(Creation {
            at,
            basis,
            revision_is_guessed: is("Deployment") && other.is_some_and(|other| !are_dumped(other)),
            is_the_refused_pod: wanted.is_some() || (is("Job") || is("CronJob")) && other.is_none(),
        })
    };
    // A StatefulSet's pods do not stand in for each other, so each that was refused must have come.
    let mut by_pod = std::collections::BTreeMap::new();
    for (pod, last) in
        case.sightings().filter(|_| is("StatefulSet")).filter_map(|seen| pod_of(seen).zip(seen.last_seen))
    {
        by_pod.entry(pod).and_modify(|known| *known = last.max(*known)).or_insert(last);
    }
    if by_pod.is_empty() {
        return first_since(case.span()?.1, None);
    }
    let each: Option<Vec<_>> = by_pod.into_iter().map(|(pod, last)| first_since(last, Some(pod))).collect();
    each?.into_iter().max_by_key(|creation| creation.at)
}

/// Whether `controller` is the refused revision of the workload or a later one.
fn is_same_or_newer(case: &Case, controller: &str, refused: &str) -> bool {
    let Some(top) = case.workload.as_ref().filter(|_| controller != refused) else { return true };
    match (case.controller(controller), case.controller(refused)) {
        (Some(this), Some(other)) => return (this.revision, this.created) > (other.revision, other.created),
        // A CronJob's Jobs are named for their time.
        _ if top.is("CronJob") => return controller > refused,
        _ if !top.is("Deployment") && !top.is("DeploymentConfig") => return true,
        _ => {}
    }
    // Without the ReplicaSets, a newer one is one of which nothing is heard before the first refusal.
    let Some((first, _)) = case.span() else { return false };
    let earlier =
        |time: Option<When>| time.is_some_and(|time| time.seconds_after(first).is_some_and(|seconds| seconds < 0));
    let scalings =
        || case.family.events.iter().map(|(_, event)| event).filter(|event| event.message.starts_with("Scaled up "));
    let names_it = |message: &str| message.split(' ').any(|word| word == controller);
    let had_pods = case.family.pods.iter().any(|(of, _, pod)| of == controller && earlier(pod.created.map(When::At)));
    let had_events = case
        .family
        .events
        .iter()
        .any(|(of, event)| (of == controller || names_it(&event.message)) && earlier(event.first_seen));
    // An old ReplicaSet's own events may have expired. If the Deployment's have not, they must show it starting this one.
    let was_started = scalings().next().is_none() || scalings().any(|event| names_it(&event.message));
    !had_pods && !had_events && was_started
}

/// The kubelet refuses a pod that exists, so a pod proves nothing until its containers have started.
fn on_the_node(case: &Case) -> Decision {
    let pod = |name: &str| case.family.pods.iter().find(|(_, pod, _)| *pod == name);
    let reported =
        case.sightings().filter(|seen| seen.carrier == Carrier::Status).map(|seen| pod_of(seen).and_then(pod));
    let stuck: Vec<Option<&(String, &str, &Pod)>> =
        reported.filter(|found| found.is_none_or(|(_, _, pod)| !pod.started)).collect();
    let present = standing(case).map(|(name, _)| name);
    let superseded =
        |controller: &str| present.is_some_and(|present| present != controller && case.controller(present).is_some());
    if stuck.iter().flatten().any(|(controller, _, pod)| !pod.ended && !superseded(controller)) {
        return decision(Outcome::Blocked, "the pod's container is still refused");
    }
    let refused_pods: std::collections::HashSet<&str> = case.sightings().filter_map(pod_of).collect();
    let refused_at = refused_pods.iter().filter_map(|name| pod(name)?.2.created).map(When::At).max();
    // The other pods of a DaemonSet or a StatefulSet are for other nodes and ordinals.
    let is = |kind| case.workload.as_ref().is_some_and(|top| top.is(kind));
    let refusal = case.span().map(|(first, last)| if is("DaemonSet") { last } else { first });
    let since = refused_at.into_iter().chain(refusal).max();
    let mut refused = refused_pods.iter().filter_map(|name| pod(name));
    let still_waits = refused.any(|(controller, _, pod)| !pod.started && !pod.ended && !superseded(controller));
    let replaces = |controller: &str, pod: &Pod| {
        let later = pod.created.zip(since).is_some_and(|(created, since)| is_at_or_after(When::At(created), since));
        later
            && !is("StatefulSet")
            && case.last_refused().is_none_or(|refused| is_same_or_newer(case, controller, refused))
    };
    let mut running = case.family.pods.iter().filter(|(_, _, pod)| pod.started && !still_waits);
    if let Some((_, name, pod)) =
        running.find(|(controller, name, pod)| refused_pods.contains(name) || replaces(controller, pod))
    {
        return healed(
            "its containers have started",
            pod.created.filter(|_| !refused_pods.contains(name)).map(When::At),
        );
    }
    if !stuck.is_empty() {
        return decision(Outcome::Blocked, "the pod's status still reports the denial");
    }
    let containers: Vec<_> = case
        .sightings()
        .flat_map(|seen| &seen.refusal.violations)
        .filter_map(|violation| violation.container.as_deref())
        .collect();
    let started = case.family.events.iter().find_map(|(_, event)| {
        let of_refused = refused_pods.contains(event.object.as_ref()?.name.as_str())
            && containers.contains(&event.message.rsplit(' ').next()?);
        let at = event.last_seen.filter(|_| of_refused && event.reason.as_deref() == Some("Started"))?;
        is_at_or_after(at, case.span()?.1).then_some(at)
    });
    match started {
        Some(at) => healed("a Started event follows the last refusal", Some(at)),
        None => decision(Outcome::Unknown, "no status of the pod, and no later start"),
    }
}

#[cfg(test)]
mod tests;
