//! The outcome of a refusal by the API server.

use super::decision::{Decision, Passed, is_after};
use super::last_refuser::{self, Rival, last_refusal};
use super::later_pod::{self, LaterPod};
use super::revision::{self, Present, Standing};
use crate::judge::attempts;
use crate::judge::group::DenialGroup;
use crate::model::evidence::{Carrier, When};
use crate::model::{Level, Mechanism, ObjectKind};

/// A controller writes this many events of one object, and from then on only one in five minutes.
const EVENTS_BEFORE_THROTTLING: u64 = 25;

pub fn decide(group: &DenialGroup, of_workload: &[DenialGroup]) -> Decision {
    let present = revision::present(group);
    let rival = last_refuser::rival(group, of_workload, present.as_ref().map(|present| present.object.name.as_str()));
    let was_refused = present.as_ref().is_none_or(|present| was_refused(group, present));
    let lack = lack_of_pods(group, present.as_ref());
    let later_pod = later_pod::find(group).filter(|pod| !(pod.revision_is_inferred && lack.is_some()));
    if let Some(pod) = &later_pod {
        // A workload that got past this refusal may lack pods again for another reason, which is not this breakage's.
        let has_moved_on = !was_refused || matches!(rival, Some(Rival::Later { .. } | Rival::Unrecognised));
        if has_moved_on || present.as_ref().is_none_or(|present| is_enough(pod, present)) {
            return Decision::healed(pod.basis, Passed { at: Some(pod.at), with_new_template: pod.is_of_new_revision });
        }
    }
    match (&present, lack, rival) {
        (Some(present @ Present { standing: Standing::Full, .. }), ..) => has_its_pods(group, present, was_refused),
        (Some(Present { standing: Standing::Idle(basis), .. }), ..) => Decision::unknown(*basis),
        (.., Some(rival)) => superseded(group, &rival, was_refused),
        (_, None, None) => Decision::unknown("no later pod, and no status of the workload"),
        _ if !was_refused => Decision::unknown("it lacks pods, but its present revision was not refused"),
        (Some(Present { standing: Standing::Outdated(basis), .. }), ..) if later_pod.is_some() => {
            Decision::unknown(format!("a pod came after the last refusal, but {basis}"))
        }
        _ if may_hide_another_refuser(group) => {
            Decision::unknown("it lacks pods, but the namespace now admits them, and its latest events were dropped")
        }
        (_, Some(basis), None) => Decision::blocked(basis),
    }
}

/// The evidence, if any, that the workload lacked pods when the dump was taken.
fn lack_of_pods(group: &DenialGroup, present: Option<&Present>) -> Option<String> {
    match present.map(|present| &present.standing) {
        Some(Standing::Short(basis) | Standing::Outdated(basis)) => Some(basis.clone()),
        Some(Standing::Full | Standing::Idle(_)) => None,
        None => {
            let is_reported = group.of_own_pods().any(|denial| denial.sighting.carrier == Carrier::Status);
            is_reported.then(|| "a status still reports the denial".to_owned())
        }
    }
}

/// Whether this mechanism refused the present revision. An object that was made anew since is not the refused one.
fn was_refused(group: &DenialGroup, present: &Present) -> bool {
    last_refusal(group, Some(&present.object.name)).is_some_and(|last| {
        let created = present.state.created.map(When::At);
        !created.zip(last.at).is_some_and(|(created, last)| is_after(created, last))
    })
}

/// Whether the later pods show that the refusal has ended, whatever the status lacks.
fn is_enough(pod: &LaterPod, present: &Present) -> bool {
    let all_came = present.state.wanted.is_some_and(|wanted| pod.count >= wanted);
    match present.standing {
        Standing::Full | Standing::Idle(_) => true,
        _ if pod.is_the_refused_pod => true,
        // A DaemonSet's pod on one node does not help another node.
        _ if present.object.is(ObjectKind::DaemonSet) => all_came,
        Standing::Outdated(_) => true,
        Standing::Short(_) => all_came && !present.state.replica_failure,
    }
}

/// A status that lacks nothing is healed, unless its pods date from before the refusal, as after a rollback.
fn has_its_pods(group: &DenialGroup, present: &Present, was_refused: bool) -> Decision {
    let name = &present.object.name;
    let since = group.span().map(|span| if was_refused { span.last } else { span.first });
    let pods = group.members.pods.iter().filter(|pod| pod.controller == *name);
    let newest_pod = pods.filter_map(|pod| pod.state.created).max().map(When::At);
    let revision_made = present.state.created.filter(|_| !was_refused).map(When::At);
    match newest_pod.or(revision_made).zip(since).and_then(|(made, since)| made.seconds_after(since)) {
        Some(..0) => Decision::unknown("it lacks no pod, but got none after the refusal"),
        // A rollback is at least the third revision.
        None if present.object.is(ObjectKind::Deployment) && present.state.revision >= Some(3) => {
            Decision::unknown("it lacks no pod, but may have been rolled back")
        }
        _ => {
            let passed = Passed { at: newest_pod, with_new_template: !was_refused };
            Decision::healed("its present revision has all its pods", passed)
        }
    }
}

/// It got no pod, but this mechanism is not known to be what stands in the way.
fn superseded(group: &DenialGroup, rival: &Rival, was_refused: bool) -> Decision {
    match *rival {
        Rival::Later { mechanism, since } => {
            let passed = Passed { at: since, with_new_template: !was_refused };
            let passed = comes_after(mechanism, group.mechanism).then_some(passed);
            Decision {
                passed,
                ..Decision::unknown(format!("it got no pod, but {mechanism} was the last to refuse it"))
            }
        }
        Rival::Unordered(mechanism) => {
            Decision::unknown(format!("{mechanism} refused it too, and the artifacts do not show which was the last"))
        }
        Rival::Unrecognised => {
            Decision::unknown("it got no pod, but the last attempt failed in wording that denylens does not know")
        }
    }
}

/// Whether a pod reaches `later` only once `earlier` has let it pass. A webhook may come at either end.
fn comes_after(later: Mechanism, earlier: Mechanism) -> bool {
    use Mechanism::*;
    match earlier {
        ServiceAccount => matches!(later, Scc | Psp | Psa | Policy | Quota),
        Scc | Psp => matches!(later, Psa | Policy | Quota),
        Psa => later == Policy,
        _ => false,
    }
}

/// Whether the namespace no longer enforces the level that refused, while newer refusals would have left no event.
fn may_hide_another_refuser(group: &DenialGroup) -> bool {
    let enforced = group.namespace_state().and_then(|state| state.pod_security("enforce")?.parse::<Level>().ok());
    let latest = group.sightings().max_by_key(|seen| seen.last_seen).and_then(|seen| seen.refusal.level);
    enforced == Some(Level::Privileged)
        && latest.is_some()
        && attempts::count(group.sightings()) >= Some(EVENTS_BEFORE_THROTTLING)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_later_refuser_shows_that_the_pod_passed_only_if_it_always_comes_later() {
        use Mechanism::*;
        let after = |earlier| [Scc, Psa, Policy, Quota, Webhook].map(|later| comes_after(later, earlier));
        assert_eq!(after(Scc), [false, true, true, true, false]);
        assert_eq!(after(Psa), [false, false, true, false, false]);
        assert_eq!(after(Webhook), [false; 5]);
    }
}
