//! The decision table: why a breakage happened. The first row that fits wins.
//!
//! To add a cause, name it in [`Cause`] and add its row to [`TABLE`], with a test and a fix.

mod facts;
#[cfg(test)]
mod tests;

pub use facts::Facts;

use super::advice::{Fix, fix};
use crate::model::{Cause, Level, Mechanism, Mode, Outcome, Rule};

/// A refusal that ends within this time is a race with the grant, not the lack of one.
const RACE_SECONDS: i64 = 120;

/// The SCCs that assign a UID from the namespace's range.
const SCCS_WITH_UID: [&str; 6] =
    ["restricted", "restricted-v2", "restricted-v3", "hostnetwork", "hostnetwork-v2", "hostaccess"];

const NO_NAMESPACE: &str = "the namespace's labels and annotations";
const NO_POD: &str = "the pod, whose annotation names its SCC";

#[derive(Default)]
pub struct Diagnosis {
    /// `None` where the evidence does not tell two causes apart.
    pub cause: Option<Cause>,
    pub evidence: Vec<String>,
    pub missing: Vec<String>,
    pub fix: String,
}

/// A row's test. It notes what it relied on, and what it would have liked to know.
type Test = fn(&Facts, &mut Diagnosis) -> Fit;

type Advice = fn(&Facts, &mut Fix);

enum Fit {
    Yes,
    No,
    /// This row or a later one: the evidence that would tell is missing.
    Undecided,
}
use Fit::{No, Undecided, Yes};

const TABLE: [(Cause, Test, Advice); 15] = [
    (Cause::Intended, intended, fix::none_needed),
    (Cause::NotEnforcedYet, not_enforced_yet, fix::meet_or_relax_level),
    (Cause::IncompleteSccAnnotations, incomplete_scc_annotations, fix::complete_annotations),
    (Cause::NoSccAllocation, no_scc_allocation, fix::run_allocator),
    (Cause::GrantRace, grant_race, fix::grant_first),
    (Cause::HardcodedIds, hardcoded_ids, fix::remove_ids),
    (Cause::MissingSccGrant, missing_scc_grant, fix::grant_scc),
    (Cause::TightenedBeforeWorkload, tightened_before_workload, fix::ship_context_first),
    (Cause::NamespaceNotPrivileged, namespace_not_privileged, fix::label_privileged),
    (Cause::MissingSecurityContext, missing_security_context, fix::fill_context),
    (Cause::LabelSyncLag, label_sync_lag, fix::label_explicitly),
    (Cause::AnyuidWithoutUid, anyuid_without_uid, fix::pin_restricted),
    (Cause::ImageRunsAsRoot, image_runs_as_root, fix::set_user),
    (Cause::ExceedsLevel, exceeds_level, fix::meet_or_relax_level),
    (Cause::Other, the_rest, fix::follow_message),
];

pub fn diagnose(facts: &Facts) -> Diagnosis {
    let (mut fix, mut lacking) = (Fix::new(facts), Vec::new());
    for (cause, test, advise) in TABLE {
        let mut diagnosis = Diagnosis::default();
        match test(facts, &mut diagnosis) {
            No => lacking.append(&mut diagnosis.missing),
            fit => {
                advise(facts, &mut fix);
                lacking.append(&mut diagnosis.missing);
                let mut seen = std::collections::HashSet::new();
                lacking.retain(|fact| seen.insert(fact.clone()));
                return Diagnosis {
                    cause: matches!(fit, Yes).then_some(cause),
                    missing: lacking,
                    fix: fix.into_text(),
                    ..diagnosis
                };
            }
        }
    }
    unreachable!("the last row fits everything")
}

impl Diagnosis {
    fn saw(&mut self, fact: impl Into<String>) -> Fit {
        self.evidence.push(fact.into());
        Yes
    }

    fn lacks(&mut self, fact: &str, fit: Fit) -> Fit {
        self.missing.push(fact.to_owned());
        fit
    }
}

fn intended(facts: &Facts, notes: &mut Diagnosis) -> Fit {
    if facts.decision.outcome != Outcome::Expected {
        return No;
    }
    notes.saw("the namespace belongs to a test that provokes denials")
}

fn not_enforced_yet(facts: &Facts, notes: &mut Diagnosis) -> Fit {
    if facts.case.mechanism != Mechanism::Psa || facts.case.mode == Mode::Enforce {
        return No;
    }
    notes.saw(format!("the finding is of mode {}, which refuses nothing", facts.case.mode))
}

fn incomplete_scc_annotations(facts: &Facts, notes: &mut Diagnosis) -> Fit {
    if !facts.may_lack_annotations() {
        return No;
    }
    match facts.namespace.map(|state| (state.scc_range("uid-range"), state.scc_range("mcs"))) {
        Some((Some(range), None)) => {
            notes.saw(format!("the namespace has the UID range {range} but no openshift.io/sa.scc.mcs"))
        }
        Some(_) => No,
        // Admission looks for the UID range first, so it found one.
        None if facts.refusal.message.contains("sa.scc.mcs") => {
            notes.saw("the message misses openshift.io/sa.scc.mcs, not the UID range");
            notes.lacks(NO_NAMESPACE, Yes)
        }
        None if facts.has_empty_list() && !facts.healed() => {
            notes.saw("an empty list means either a missing annotation or no grant");
            notes.lacks(NO_NAMESPACE, Undecided)
        }
        None => No,
    }
}

fn no_scc_allocation(facts: &Facts, notes: &mut Diagnosis) -> Fit {
    let cluster = facts.case.cluster;
    let allocated =
        cluster.allocates_ranges || cluster.namespaces.values().any(|state| state.scc_range("mcs").is_some());
    let says_so = facts.breaks(Rule::NamespaceAnnotation);
    match facts.namespace {
        _ if !facts.may_lack_annotations() => No,
        _ if says_so && facts.healed() => notes.saw("the namespace had no UID range at first, and the workload healed"),
        Some(_) if !allocated => notes.saw("no namespace has SCC annotations, and no CreatedSCCRanges event was seen"),
        None if says_so && !allocated => {
            notes.saw("the message misses the namespace's UID range");
            notes.lacks(NO_NAMESPACE, Yes)
        }
        _ => No,
    }
}

fn grant_race(facts: &Facts, notes: &mut Diagnosis) -> Fit {
    let unusable = &facts.refusal.unusable_sccs;
    let field_errors = facts
        .violations
        .iter()
        .all(|violation| !matches!(violation.rule, Rule::NamespaceAnnotation | Rule::RequiredScc | Rule::Other));
    if !facts.healed()
        || !(facts.enforced_by(Mechanism::Scc) && field_errors || facts.enforced_by(Mechanism::ServiceAccount))
    {
        return No;
    }
    match facts.lasted_seconds() {
        Some(seconds @ ..=RACE_SECONDS) => notes.saw(format!("it healed within {seconds} s of the first refusal")),
        Some(_) => return No,
        None => {
            notes.saw("it healed");
            return notes.lacks("the times of the refusals", Undecided);
        }
    };
    match facts.pod_scc() {
        _ if facts.case.mechanism == Mechanism::ServiceAccount => Yes,
        Some(scc) if unusable.iter().any(|name| name == scc) => {
            notes.saw(format!("its pod then ran under {scc}, which had not been usable"))
        }
        // Old releases, and cut messages, do not list what was unusable.
        Some(scc) if (unusable.is_empty() || facts.refusal.truncated) && !scc.starts_with("restricted") => {
            notes.saw(format!("its pod then ran under {scc}"))
        }
        Some(_) => No,
        None => notes.lacks(NO_POD, Yes),
    }
}

fn hardcoded_ids(facts: &Facts, notes: &mut Diagnosis) -> Fit {
    let rules = facts.rules();
    let only_ids = rules.iter().all(|rule| matches!(rule, Rule::RunAsUser | Rule::FsGroup | Rule::Selinux));
    if !facts.enforced_by(Mechanism::Scc) || rules.is_empty() || !only_ids {
        return No;
    }
    let values: std::collections::BTreeSet<&str> =
        facts.violations.iter().filter_map(|violation| violation.value.as_deref()).collect();
    notes.saw(format!("only ids were refused: {}", Vec::from_iter(values).join(", ")));
    if let Some(range) = facts.namespace.and_then(|state| state.scc_range("uid-range")) {
        notes.saw(format!("the namespace's UID range is {range}"));
    }
    if facts.refusal.truncated { notes.lacks("the rest of the message", Yes) } else { Yes }
}

fn missing_scc_grant(facts: &Facts, notes: &mut Diagnosis) -> Fit {
    if !facts.enforced_by(Mechanism::Scc) || facts.breaks(Rule::NamespaceAnnotation) || facts.rules() == [Rule::Other] {
        return No;
    }
    if let Some(pin) = facts.spec.and_then(|spec| spec.required_scc.as_ref()) {
        notes.saw(format!("the pod is pinned to the SCC {pin}"));
    }
    if facts.refusal.message.contains("no access to scc/restricted") {
        notes.saw("the SCC restricted, which everyone could use before 4.11, would have admitted it");
    }
    match (facts.decision.outcome, facts.lasted_seconds()) {
        (Outcome::Blocked, _) => notes.saw(format!("it stayed refused: {}", facts.decision.basis)),
        (_, Some(seconds)) if seconds > RACE_SECONDS => {
            notes.saw(format!("the refusals went on for {} min", seconds / 60))
        }
        (Outcome::Healed, _) => {
            notes.saw("its later pod ran under an SCC that was usable all along, so the pod had changed")
        }
        _ if facts.breaks(Rule::RequiredScc) => notes.saw("the message rejects the pod's required-scc annotation"),
        _ => {
            notes.saw("no SCC that the service account may use fits the pod");
            notes
                .lacks("whether the workload got its pod later, which tells a missing grant from a late one", Undecided)
        }
    }
}

fn tightened_before_workload(facts: &Facts, notes: &mut Diagnosis) -> Fit {
    if !facts.enforced_by(Mechanism::Psa) || facts.least.level != Some(Level::Baseline) {
        return No;
    }
    let from = match facts.updated_from() {
        Ok(Some(from)) => from,
        Err(()) if facts.on_openshift() != Some(false) => return notes.lacks("the cluster's update history", No),
        _ => return No,
    };
    notes.saw(format!("it was refused during an update from {from}"));
    if let [_, _, .., born] = &facts.case.cluster.history[..] {
        notes.saw(format!("the cluster was installed as {}", born.version));
    }
    match facts.namespace.map(|state| state.pod_security("enforce")) {
        Some(Some(level)) => {
            notes.saw(format!("the namespace is labelled to enforce {level}, and baseline would admit the pod"))
        }
        Some(None) => No,
        None => notes.lacks(NO_NAMESPACE, Yes),
    }
}

fn namespace_not_privileged(facts: &Facts, notes: &mut Diagnosis) -> Fit {
    if !facts.enforced_by(Mechanism::Psa)
        || facts.least.level != Some(Level::Privileged)
        || facts.syncer_active() == Some(true)
    {
        return No;
    }
    notes.saw("only the level privileged admits what the pod asks for");
    match facts.namespace.map(|state| state.pod_security("enforce")) {
        Some(None) => notes.saw("the namespace has no enforce label, so the cluster's default applies"),
        Some(Some("privileged")) => notes.saw("the namespace was labelled privileged only after the refusal"),
        Some(Some(level)) => {
            notes.saw(format!("the namespace is labelled to enforce {level}, and no label syncer manages it"))
        }
        None => notes.lacks(NO_NAMESPACE, Yes),
    }
}

fn missing_security_context(facts: &Facts, notes: &mut Diagnosis) -> Fit {
    let is_unset = |detail: &str| detail.contains("must set") && !detail.contains("must not");
    let only_unset = facts.violations.iter().all(|violation| violation.detail.as_deref().is_some_and(is_unset));
    if !facts.enforced_by(Mechanism::Psa) || facts.violations.is_empty() || !only_unset {
        return No;
    }
    notes.saw("every failed check is about a field that is not set");
    match (facts.on_openshift(), facts.pod_scc()) {
        (Some(false), _) => notes.saw("the cluster has no SCCs to fill them in"),
        _ if facts.skips_scc() => notes.saw("SCC admission, which would fill them in, does not run in this namespace"),
        (_, Some(scc)) if scc.ends_with("-v2") || scc.ends_with("-v3") => No,
        (_, Some(scc)) => notes.saw(format!("its pod runs under {scc}, which does not fill them in")),
        (_, None) if facts.healed() && facts.syncer_active() == Some(true) => No,
        (_, None) => notes.lacks(NO_POD, Yes),
    }
}

fn label_sync_lag(facts: &Facts, notes: &mut Diagnosis) -> Fit {
    if !facts.enforced_by(Mechanism::Psa) || !facts.healed() || facts.syncer_active() != Some(true) {
        return No;
    }
    if facts.case.cluster.enforcement_gate == Some(false) {
        // With the gate off, the syncer writes no enforce label.
        return No;
    }
    notes.saw("the label syncer manages the namespace, and the workload healed")
}

fn anyuid_without_uid(facts: &Facts, notes: &mut Diagnosis) -> Fit {
    if !facts.enforced_by(Mechanism::Kubelet) || !facts.breaks(Rule::RunAsNonRoot) {
        return No;
    }
    match facts.pod_scc() {
        Some(scc) if !SCCS_WITH_UID.contains(&scc) => {
            notes.saw(format!("the pod runs under {scc}, which assigns no UID"))
        }
        None if facts.pod().is_none() && facts.on_openshift() != Some(false) && !facts.skips_scc() => {
            notes.saw("the container would run as root although runAsNonRoot is set");
            notes.lacks(NO_POD, Undecided)
        }
        _ => No,
    }
}

fn image_runs_as_root(facts: &Facts, notes: &mut Diagnosis) -> Fit {
    if !facts.enforced_by(Mechanism::Kubelet) || !facts.breaks(Rule::RunAsNonRoot) || facts.pod_scc().is_some() {
        return No;
    }
    notes.saw("no SCC applied to the pod, so nothing assigned it a UID")
}

fn exceeds_level(facts: &Facts, notes: &mut Diagnosis) -> Fit {
    if !facts.enforced_by(Mechanism::Psa) {
        return No;
    }
    notes.saw(match facts.refusal.level {
        Some(level) => format!("the pod fails checks of the level {level}"),
        None => "the pod fails Pod Security checks".to_owned(),
    });
    if facts.violations.is_empty() { notes.lacks("the rest of the message", Undecided) } else { Yes }
}

fn the_rest(facts: &Facts, notes: &mut Diagnosis) -> Fit {
    notes.saw(match &facts.refusal.denied_by {
        Some(name) => format!("the message names {name}"),
        None => "the message is all the evidence".to_owned(),
    })
}
