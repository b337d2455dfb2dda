//! The causes of refusals by SCC admission.

use std::collections::BTreeSet;

use super::facts::{Facts, RACE_SECONDS};
use super::notes::Fit::{self, No, Open, Yes};
use super::notes::Notes;
use crate::advice::Question;
use crate::model::{Mechanism, Outcome, Problem, Rule};

/// The list is `[]`, which releases up to 4.7 print whatever the reason.
fn has_empty_list(facts: &Facts) -> bool {
    facts.situation.breaks(Rule::NoUsableScc) && facts.refusal().unusable_sccs.is_empty()
}

fn may_lack_annotations(facts: &Facts) -> bool {
    facts.situation.breaks(Rule::NamespaceAnnotation) || has_empty_list(facts)
}

pub fn incomplete_annotations(facts: &Facts, notes: &mut Notes) -> Fit {
    if !may_lack_annotations(facts) {
        return No;
    }
    let mut missed = facts.refusal().violations.iter().flat_map(|violation| &violation.annotations);
    match facts.group.namespace_state().map(|state| (state.scc_range("uid-range"), state.scc_range("mcs"))) {
        Some((Some(range), None)) => {
            notes.saw(format!("the namespace has the UID range {range} but no openshift.io/sa.scc.mcs"));
        }
        // Admission looks for the UID range first, so it found one.
        None if missed.any(|key| key == "openshift.io/sa.scc.mcs") => {
            notes.saw("the message misses openshift.io/sa.scc.mcs, not the UID range");
            notes.lacks_namespace();
        }
        None if has_empty_list(facts) && facts.decision.passed.is_none() => {
            notes.saw("an empty list means either a missing annotation or no grant");
            return Open(Question::NamespaceAnnotations);
        }
        _ => return No,
    }
    Yes
}

pub fn no_allocation(facts: &Facts, notes: &mut Notes) -> Fit {
    let cluster = facts.group.cluster;
    let allocates =
        cluster.allocates_ranges || cluster.namespaces.values().any(|state| state.scc_range("mcs").is_some());
    let says_so = facts.situation.breaks(Rule::NamespaceAnnotation);
    match facts.group.namespace_state() {
        _ if !may_lack_annotations(facts) => return No,
        _ if says_so && facts.decision.passed.is_some() => {
            notes.saw("the namespace had no UID range at first, and got one")
        }
        _ if allocates => return No,
        Some(_) => notes.saw("no namespace has SCC annotations, and no CreatedSCCRanges event was seen"),
        None if says_so => {
            notes.saw("the message misses the namespace's UID range");
            notes.lacks_namespace();
        }
        None => return No,
    }
    Yes
}

pub fn grant_race(facts: &Facts, notes: &mut Notes) -> Fit {
    let is_about_grants = |rule: &Rule| !matches!(rule, Rule::NamespaceAnnotation | Rule::RequiredScc | Rule::Other);
    let lacked_grant = facts.refused_by(Mechanism::Scc) && facts.situation.rules().iter().all(is_about_grants);
    if !(lacked_grant || facts.refused_by(Mechanism::ServiceAccount)) || facts.decision.passed.is_none() {
        return No;
    }
    if lacked_grant && !came_by_grant(facts, notes) {
        return No;
    }
    match facts.lasted_seconds() {
        Some(seconds @ ..=RACE_SECONDS) if facts.situation.healed => {
            notes.saw(format!("it healed within {} s of the first refusal", seconds.max(1)));
        }
        Some(seconds @ ..=RACE_SECONDS) => {
            notes.saw(format!("it got past this step within {} s, and a later step refused it", seconds.max(1)));
        }
        None if lacked_grant => {
            notes.saw("it got past SCC admission in the end");
            return Open(Question::HowLongRefused);
        }
        _ => return No,
    }
    Yes
}

/// Whether the pod that passed did so through an SCC that it had lacked, and not because it had been changed.
fn came_by_grant(facts: &Facts, notes: &mut Notes) -> bool {
    let refusal = facts.refusal();
    let Some(scc) = facts.situation.pod_scc else {
        if facts.situation.healed {
            notes.lacks_pod();
        }
        return facts.passed_unchanged();
    };
    if refusal.unusable_sccs.iter().any(|name| name == scc) {
        notes.saw(format!("its pod then ran under {scc}, which had not been usable"));
        return true;
    }
    // A message names no SCC that did not exist yet, and old releases leave out those that are not usable. But an
    // objection without a name is most likely that of the SCC that everyone may use.
    let objected = refusal.violations.iter().any(|violation| match &violation.provider {
        Some(provider) => provider == scc,
        None => violation.rule != Rule::NoUsableScc && scc.starts_with("restricted"),
    });
    notes.saw(format!("its pod then ran under {scc}, which the message does not name"));
    !objected
}

pub fn hardcoded_ids(facts: &Facts, notes: &mut Notes) -> Fit {
    let violations = facts.situation.violations();
    let only_ids = violations.iter().all(|violation| {
        matches!(violation.rule, Rule::RunAsUser | Rule::FsGroup | Rule::Selinux) && violation.problem != Problem::Unset
    });
    if !facts.refused_by(Mechanism::Scc) || violations.is_empty() || !only_ids {
        return No;
    }
    let values: BTreeSet<&str> =
        violations.iter().flat_map(|violation| &violation.values).map(String::as_str).collect();
    notes.saw(format!("only ids were refused: {}", Vec::from_iter(values).join(", ")));
    if let Some(range) = facts.group.namespace_state().and_then(|state| state.scc_range("uid-range")) {
        notes.saw(format!("the namespace's UID range is {range}"));
    }
    if facts.refusal().truncated {
        notes.lacks(Question::RestOfMessage.missing_evidence());
    }
    Yes
}

pub fn missing_grant(facts: &Facts, notes: &mut Notes) -> Fit {
    let situation = &facts.situation;
    let names_no_field = situation.violations().iter().any(|found| found.rule == Rule::Other && found.field.is_none());
    if !facts.refused_by(Mechanism::Scc) || situation.breaks(Rule::NamespaceAnnotation) || names_no_field {
        return No;
    }
    if let Some(pin) = situation.template.and_then(|template| template.required_scc()) {
        notes.saw(format!("the pod is pinned to the SCC {pin}"));
    }
    if facts.refusal().fits_old_default_scc {
        notes.saw("the SCC restricted, which everyone could use before 4.11, would have admitted it");
    }
    match facts.lasted_seconds() {
        _ if facts.decision.outcome == Outcome::Blocked => {
            notes.saw(format!("it stayed refused: {}", facts.decision.basis))
        }
        Some(seconds) if seconds > RACE_SECONDS => notes.saw(format!("it was refused for {} min", seconds / 60)),
        _ if facts.decision.passed.is_some() => notes.saw("it passed only once the pod had been changed"),
        _ if situation.breaks(Rule::RequiredScc) => notes.saw("the message rejects the pod's required-scc annotation"),
        _ => {
            notes.saw("no SCC that the service account could use fitted the pod");
            return Open(Question::GotPodLater);
        }
    }
    Yes
}
