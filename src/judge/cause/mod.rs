//! The decision table: why a breakage happened. The first row that fits wins, and a cause must be earned: where the
//! evidence fits several, a row leaves a question open instead.
//!
//! To add a cause, name it in [`Cause`], add its row to [`TABLE`] with a test, and give it a fix in `advice`.

mod facts;
mod kubelet;
mod notes;
mod pod_security;
mod scc;
#[cfg(test)]
mod tests;

pub use facts::Facts;
use notes::{Fit, Notes};

use crate::advice::Conclusion;
use crate::model::{Cause, Outcome};

pub struct Diagnosis {
    pub conclusion: Conclusion,
    /// The facts that decided.
    pub evidence: Vec<String>,
    /// The facts that would have helped.
    pub missing: Vec<String>,
}

/// A row's test. It notes what it relied on, and what it would have liked to know.
type Test = fn(&Facts, &mut Notes) -> Fit;

const TABLE: [(Cause, Test); 14] = [
    (Cause::Intended, intended),
    (Cause::NotEnforcedYet, pod_security::not_enforced_yet),
    (Cause::IncompleteSccAnnotations, scc::incomplete_annotations),
    (Cause::NoSccAllocation, scc::no_allocation),
    (Cause::GrantRace, scc::grant_race),
    (Cause::HardcodedIds, scc::hardcoded_ids),
    (Cause::MissingSccGrant, scc::missing_grant),
    (Cause::TightenedBeforeWorkload, pod_security::tightened_before_workload),
    (Cause::NamespaceNotPrivileged, pod_security::namespace_not_privileged),
    (Cause::MissingSecurityContext, pod_security::missing_security_context),
    (Cause::LabelSyncLag, pod_security::label_sync_lag),
    (Cause::AnyuidWithoutUid, kubelet::anyuid_without_uid),
    (Cause::ImageRunsAsRoot, kubelet::image_runs_as_root),
    (Cause::ExceedsLevel, pod_security::exceeds_level),
];

pub fn diagnose(facts: &Facts) -> Diagnosis {
    let mut notes = Notes::default();
    let found = TABLE.into_iter().find_map(|(cause, test)| {
        notes.evidence.clear();
        match test(facts, &mut notes) {
            Fit::Yes => Some(Conclusion::Cause(cause)),
            Fit::No => None,
            Fit::Open(question) => {
                notes.lacks(question.missing_evidence());
                Some(Conclusion::Open(question))
            }
        }
    });
    let evidence = match (found, &facts.situation.refusal.denied_by) {
        (Some(_), _) => notes.evidence,
        (None, Some(name)) => vec![format!("the message names {name}")],
        (None, None) => vec!["the message is all the evidence".to_owned()],
    };
    Diagnosis { conclusion: found.unwrap_or(Conclusion::Cause(Cause::Other)), evidence, missing: notes.missing }
}

fn intended(facts: &Facts, notes: &mut Notes) -> Fit {
    if facts.decision.outcome != Outcome::Expected {
        return Fit::No;
    }
    notes.saw("the namespace belongs to a test that provokes denials");
    Fit::Yes
}
