//! Which mechanism refused a workload last. Only that one blocks it.
//!
//! Only refusals of the present revision count, because an old ReplicaSet goes on retrying. A `ReplicaFailure` condition
//! keeps its first message, so it shows a refusal at its own time and says nothing of later ones.

use std::cmp::Ordering;

use super::decision::is_after;
use crate::judge::group::{DenialGroup, PlacedDenial};
use crate::model::evidence::{Carrier, ObjectRef, Sighting, When};
use crate::model::{EventFact, Mechanism};

/// What refused the workload after this group's mechanism did, or may have.
#[derive(Debug, PartialEq)]
pub enum Rival {
    Later {
        mechanism: Mechanism,
        since: Option<When>,
    },
    /// The artifacts do not show which of the two came last.
    Unordered(Mechanism),
    /// A later `FailedCreate` is in wording that denylens does not know.
    Unrecognised,
}

/// Where a refusal stands in time. The fields are in the order in which they decide.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment {
    /// It is in a status that is written anew at each attempt, so it held when the dump was taken.
    is_current: bool,
    pub at: Option<When>,
    is_in_status: bool,
    resource_version: Option<u64>,
}

impl Moment {
    fn of(seen: &Sighting) -> Self {
        let is_in_status = seen.carrier == Carrier::Status;
        let is_of_controller = |object: &ObjectRef| object.known_kind().is_some_and(|kind| kind.is_controller());
        let is_condition = is_in_status && seen.object.as_ref().is_some_and(is_of_controller);
        Self {
            is_current: is_in_status && seen.object.is_some() && !is_condition,
            at: seen.last_seen.or(seen.first_seen.filter(|_| is_condition)),
            is_in_status,
            resource_version: seen.resource_version,
        }
    }

    /// `Equal` where the order is not known. A refusal on a better clock counts as the later one.
    fn order(self, other: Self) -> Ordering {
        let by_time = match self.at.zip(other.at).and_then(|(this, other)| this.seconds_after(other)) {
            Some(seconds) => seconds.cmp(&0),
            None => self.at.cmp(&other.at),
        };
        let within_second = match (self.resource_version, other.resource_version) {
            _ if self.at.is_none() => self.is_in_status.cmp(&other.is_in_status),
            (Some(this), Some(other)) => this.cmp(&other),
            // A condition holds the first of a series of errors.
            _ => other.is_in_status.cmp(&self.is_in_status),
        };
        self.is_current.cmp(&other.is_current).then(by_time).then(within_second)
    }
}

/// The group's last refusal of this controller, or of any where none is given.
pub fn last_refusal(group: &DenialGroup, controller: Option<&str>) -> Option<Moment> {
    let of_controller = |denial: &&PlacedDenial| concerns(group, denial.controller.as_deref(), controller);
    group.of_own_pods().filter(of_controller).map(|denial| Moment::of(denial.sighting)).max_by(|a, b| a.order(*b))
}

/// What names only the workload may be about any of its revisions, and the workload's own status is about all of them.
fn concerns(group: &DenialGroup, named: Option<&str>, controller: Option<&str>) -> bool {
    let is_whole_workload = |name: Option<&str>| name.is_none() || name == group.workload_name();
    named == controller || is_whole_workload(named) || is_whole_workload(controller)
}

/// `present` is the controller of the workload's present revision, where that is known.
pub fn rival(group: &DenialGroup, of_workload: &[DenialGroup], present: Option<&str>) -> Option<Rival> {
    let own = last_refusal(group, present);
    let others = of_workload.iter().filter(|other| other.mechanism != group.mechanism && other.refuses_creation());
    let latest = others.filter_map(|other| Some((other, last_refusal(other, present)?))).max_by(|a, b| a.1.order(b.1));
    let named = latest.and_then(|(other, last)| match own.map_or(Ordering::Greater, |own| last.order(own)) {
        Ordering::Greater => {
            let first = other.span().map(|span| span.first);
            let took_over = first.filter(|first| own.and_then(|own| own.at).is_some_and(|own| !is_after(own, *first)));
            Some(Rival::Later { mechanism: other.mechanism, since: took_over.or(last.at) })
        }
        Ordering::Equal => Some(Rival::Unordered(other.mechanism)),
        Ordering::Less => None,
    });
    named.or_else(|| failed_in_unknown_wording(group, present, own?.at?).then_some(Rival::Unrecognised))
}

fn failed_in_unknown_wording(group: &DenialGroup, present: Option<&str>, since: When) -> bool {
    group.members.events.iter().any(|member| {
        member.event.fact == Some(EventFact::PodNotCreated)
            && !member.event.has_denial
            && concerns(group, Some(&member.controller), present)
            && member.event.last_seen.is_some_and(|at| is_after(at, since))
    })
}
