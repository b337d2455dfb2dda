//! What was refused and why, in a sentence or two.

use std::collections::BTreeSet;

use super::question::Conclusion;
use super::situation::Situation;
use crate::admission::listed;
use crate::model::{Cause, Mode, Problem, ReasonKind, Request, Rule, Violation, plain_words};

/// A phrase names this many values. The table `violations` has them all.
const MAX_VALUES_NAMED: usize = 5;

pub fn of(situation: &Situation, conclusion: Conclusion) -> String {
    let refusal = situation.refusal;
    let named = refusal.level.map(|level| level.to_string()).or(refusal.denied_by.clone());
    let refuser =
        plain_words(refusal.mechanism).to_owned() + &named.map(|name| format!(" ({name})")).unwrap_or_default();
    let verb = if refusal.mode == Mode::Enforce { "refused" } else { "objected to" };
    let (object, subject) = match (refusal.request, refusal.resource.as_deref()) {
        (Request::Exec, _) => ("an exec into the pod", "by the SCCs that the caller may use, the pod"),
        (Request::DebugContainer, _) => ("a debug container for the pod", "with it, the pod"),
        (_, Some("pods") | None) => ("the pod", "it"),
        (_, Some(_)) => ("the workload", "it"),
    };
    let faults = faults(situation);
    let why = match &refusal.reason {
        Some(reason) if reason.kind == ReasonKind::PolicyFailed => {
            format!(", because the policy itself failed: “{}”", reason.quote)
        }
        Some(reason) => format!(": “{}”", reason.quote),
        None if faults.is_empty() => String::new(),
        None => format!(": {subject} {}", listed(&faults)),
    };
    let cause = match conclusion {
        Conclusion::Cause(Cause::Other) => String::new(),
        Conclusion::Cause(cause) => format!(" Cause: {}.", plain_words(cause)),
        Conclusion::Open(question) => {
            let [first, second] = question.causes().map(plain_words);
            format!(" The evidence fits two causes: either {first}, or {second}.")
        }
    };
    format!("{refuser} {verb} {object}{why}.{cause}")
}

/// Each completes "it …".
fn faults(situation: &Situation) -> Vec<String> {
    if let Some(driver) = &situation.refusal.csi_driver {
        return vec![format!(
            "has an inline volume of the CSI driver {driver}, which is not marked as safe at the namespace's level"
        )];
    }
    let violations = situation.violations();
    let of_rule = |rule| fault(rule, &Vec::from_iter(violations.iter().copied().filter(|found| found.rule == rule)));
    situation.rules().into_iter().map(of_rule).collect()
}

fn fault(rule: Rule, violations: &[&Violation]) -> String {
    let has = |problem| violations.iter().any(|violation| violation.problem == problem);
    let is_unset = violations.iter().all(|violation| violation.problem == Problem::Unset);
    match (rule, named_values(violations)) {
        (Rule::Seccomp, _) if has(Problem::Present) => "sets a seccompProfile, which its SCCs do not allow".to_owned(),
        (Rule::Seccomp, Some(profile)) => format!("sets the seccomp profile {profile}"),
        (Rule::Seccomp, None) if has(Problem::Value) => "sets a seccomp profile that is not allowed".to_owned(),
        (Rule::Apparmor, _) if has(Problem::Value) => "sets an AppArmor profile that is not allowed".to_owned(),
        (Rule::RunAsNonRoot, _) if has(Problem::ImageUserIsName) => {
            let user = violations.iter().find_map(|violation| violation.value.as_deref()).unwrap_or("given");
            format!("sets runAsNonRoot, but its image names the user {user}, and only a number can be verified")
        }
        (Rule::RunAsNonRoot, _) if has(Problem::ImageUserIsRoot) => {
            "sets runAsNonRoot, but its image runs as root".to_owned()
        }
        (Rule::RunAsNonRoot, _) if is_unset => "does not set runAsNonRoot".to_owned(),
        (Rule::RunAsUser, _) if is_unset => "sets no user id".to_owned(),
        (Rule::PrivilegeEscalation, _) if is_unset => "does not forbid privilege escalation".to_owned(),
        (Rule::RunAsUser, Some(ids)) => format!("asks for the user id {ids}"),
        (Rule::FsGroup, Some(ids)) => format!("asks for the fsGroup {ids}"),
        (Rule::VolumeType, Some(types)) => format!("uses volumes of type {types}"),
        (Rule::CapabilitiesAdd | Rule::Sysctls, Some(names)) => format!("{} ({names})", plain_words(rule)),
        _ => plain_words(rule).to_owned(),
    }
}

/// The refused values as a list in words, if the message gives any.
pub fn named_values(violations: &[&Violation]) -> Option<String> {
    let values: BTreeSet<&str> =
        violations.iter().flat_map(|violation| &violation.values).map(String::as_str).collect();
    let more = (values.len() > MAX_VALUES_NAMED).then_some("more");
    let named: Vec<_> = values.into_iter().take(MAX_VALUES_NAMED).chain(more).collect();
    (!named.is_empty()).then(|| listed(&named))
}
