//! Blocked or healed. Either needs evidence: silence may be only backoff, and a success event may have been dropped.

mod at_admission;
mod decision;
mod last_refuser;
mod later_pod;
mod on_the_node;
mod revision;
#[cfg(test)]
mod tests;

pub use decision::Decision;

use super::group::DenialGroup;
use crate::model::names::provokes_denials;
use crate::model::{Mechanism, Mode, Outcome};

/// `groups` has those of one workload together.
pub fn decide_all<'g, 'a>(groups: &'g [DenialGroup<'a>]) -> impl Iterator<Item = (&'g DenialGroup<'a>, Decision)> {
    let workloads = groups.chunk_by(DenialGroup::is_of_same_workload);
    workloads.flat_map(|of_workload| of_workload.iter().map(move |group| (group, decide(group, of_workload))))
}

/// `of_workload` is every group of the same workload, this one among them.
fn decide(group: &DenialGroup, of_workload: &[DenialGroup]) -> Decision {
    if group.mode != Mode::Enforce {
        Decision::new(Outcome::Warned, format!("mode {}", group.mode))
    } else if group.folded_namespace().is_some_and(|namespace| provokes_denials(&namespace)) {
        Decision::new(Outcome::Expected, "a test namespace that provokes denials")
    } else if group.mechanism == Mechanism::Kubelet {
        on_the_node::decide(group)
    } else if group.refuses_creation() {
        at_admission::decide(group, of_workload)
    } else {
        Decision::unknown("an exec or a debug container was refused, not a pod")
    }
}
