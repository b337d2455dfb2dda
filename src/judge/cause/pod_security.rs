//! The causes of refusals by Pod Security Admission.

use super::facts::{Facts, RACE_SECONDS};
use super::notes::Fit::{self, No, Open, Yes};
use super::notes::Notes;
use crate::advice::Question;
use crate::model::evidence::Update;
use crate::model::{Level, Mechanism, Mode, Problem, Rule};

/// What only a workload that works on the host asks for.
const HOST_ACCESS: [Rule; 7] = [
    Rule::HostNetwork,
    Rule::HostPid,
    Rule::HostIpc,
    Rule::HostPorts,
    Rule::HostPath,
    Rule::HostProcess,
    Rule::Privileged,
];

pub fn not_enforced_yet(facts: &Facts, notes: &mut Notes) -> Fit {
    if facts.group.mechanism != Mechanism::Psa || facts.group.mode == Mode::Enforce {
        return No;
    }
    notes.saw(format!("the finding is of mode {}, which refuses nothing", facts.group.mode));
    Yes
}

pub fn tightened_before_workload(facts: &Facts, notes: &mut Notes) -> Fit {
    let (situation, history) = (&facts.situation, &facts.group.cluster.history);
    // An update labels only the platform's own namespaces.
    let is_of_platform = facts.group.namespace.is_some_and(|name| name.starts_with("openshift-"));
    if !facts.refused_by(Mechanism::Psa) || situation.level_by_message() != Level::Baseline || !is_of_platform {
        return No;
    }
    if history.is_empty() && facts.run.upgrade_from.is_none() && situation.on_openshift != Some(false) {
        notes.lacks("the cluster's update history");
    }
    let Some(from) = updated_from(facts) else { return No };
    notes.saw(format!("it was refused during an update from {from}"));
    if let [_, _, .., first] = &history[..] {
        notes.saw(format!("the cluster was installed as {}", first.version));
    }
    match (&situation.namespace, situation.enforced_level()) {
        (_, Some(level)) => {
            notes.saw(format!("the namespace is labelled to enforce {level}, and baseline would admit the pod"))
        }
        (Some(_), None) => return No,
        (None, None) => notes.lacks_namespace(),
    }
    Yes
}

/// The version that the cluster was being updated from while the workload was refused.
fn updated_from<'a>(facts: &Facts<'a>) -> Option<&'a str> {
    let history = &facts.group.cluster.history;
    if history.is_empty() {
        return facts.run.upgrade_from.as_deref();
    }
    let (first, last) = facts.span.map_or((None, None), |span| (span.first.time(), span.last.time()));
    let overlaps = |update: &Update| {
        let had_begun = update.started.zip(last).is_none_or(|(started, last)| started <= last);
        had_begun && update.completed.is_none_or(|completed| first.is_some_and(|first| first <= completed))
    };
    history.windows(2).find(|pair| overlaps(&pair[0])).map(|pair| pair[1].version.as_str())
}

pub fn namespace_not_privileged(facts: &Facts, notes: &mut Notes) -> Fit {
    let situation = &facts.situation;
    let needs_host = situation.rules().iter().any(|rule| HOST_ACCESS.contains(rule));
    if !facts.refused_by(Mechanism::Psa) || !needs_host || situation.has_label_syncer() == Some(true) {
        return No;
    }
    notes.saw("the pod asks for access to the host, which only the level privileged admits");
    match (&situation.namespace, situation.enforced_level()) {
        (_, Some(Level::Privileged)) => notes.saw("the namespace was labelled privileged only after the refusal"),
        (_, Some(level)) => {
            notes.saw(format!("the namespace is labelled to enforce {level}, and no label syncer manages it"))
        }
        (Some(_), None) => notes.saw("the namespace has no enforce label, so the cluster's default applies"),
        (None, None) => notes.lacks_namespace(),
    }
    Yes
}

pub fn missing_security_context(facts: &Facts, notes: &mut Notes) -> Fit {
    let situation = &facts.situation;
    // A check that is cut off before its detail may be of either sort, unless it is one that baseline has too.
    let sets_too_much = situation.has_problem(Problem::Value) || situation.level_by_message() == Level::Privileged;
    if !facts.refused_by(Mechanism::Psa)
        || !situation.has_problem(Problem::Unset)
        || sets_too_much
        || is_sync_lag(facts)
    {
        return No;
    }
    notes.saw("every failed check is about a field that is not set");
    if facts.refusal().truncated {
        notes.lacks(Question::RestOfMessage.missing_evidence());
    }
    match situation.pod_scc.filter(|_| facts.passed_unchanged()) {
        _ if situation.on_openshift == Some(false) => notes.saw("the cluster has no SCCs to fill them in"),
        _ if !situation.may_have_sccs() => {
            notes.saw("SCC admission, which would fill them in, does not run in this namespace")
        }
        Some(scc) if scc.ends_with("-v2") || scc.ends_with("-v3") => {}
        Some(scc) => notes.saw(format!("its pod runs under {scc}, which does not fill them in")),
        None => notes.lacks_pod(),
    }
    Yes
}

/// With the feature gate off, the syncer writes no enforce label.
fn is_sync_lag(facts: &Facts) -> bool {
    facts.passed_unchanged()
        && facts.lasted_seconds().is_some_and(|seconds| seconds <= RACE_SECONDS)
        && facts.situation.has_label_syncer() == Some(true)
        && facts.situation.enforcement_gate != Some(false)
}

pub fn label_sync_lag(facts: &Facts, notes: &mut Notes) -> Fit {
    if !facts.refused_by(Mechanism::Psa) || !is_sync_lag(facts) {
        return No;
    }
    notes.saw("the label syncer manages the namespace, and the same pod passed moments later");
    Yes
}

pub fn exceeds_level(facts: &Facts, notes: &mut Notes) -> Fit {
    if !facts.refused_by(Mechanism::Psa) {
        return No;
    }
    notes.saw(match facts.refusal().level {
        Some(level) => format!("the pod fails checks of the level {level}"),
        None => "the pod fails Pod Security checks".to_owned(),
    });
    let asks_too_much =
        facts.situation.has_problem(Problem::Value) || facts.situation.level_by_message() == Level::Privileged;
    if asks_too_much { Yes } else { Open(Question::RestOfMessage) }
}
