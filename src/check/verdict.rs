//! One workload to its row.

use super::row::{Checked, CheckedField};
use super::target::Target;
use crate::admission::{self, Judgement, Objection, Verdict};
use crate::advice;
use crate::manifest::{Origin, Problem, Workload};
use crate::model::pod::Pod;

/// A workload with a mistake is `unknown`, and the mistake is added to `problems`.
pub fn row(target: &Target, workload: &Workload, problems: &mut Vec<Problem>) -> Checked {
    let pod = match workload.pod() {
        Ok(pod) => pod,
        Err(found) => {
            let first = found.first().map(|first| format!("line {}: {}", first.location.line, first.message));
            problems.extend(found);
            let first = first.unwrap_or_default();
            let stop = if first.ends_with('?') { "" } else { "." };
            return unjudged(target, workload, format!("It has a mistake on {first}{stop}"));
        }
    };
    if let Some(location) = target.mistake_in_namespace(target.namespace(workload)) {
        return unjudged(target, workload, format!("Its namespace has a mistake, at {location}."));
    }
    let (cluster, question) = (target.cluster_for(workload, &pod), target.question(workload, &pod));
    let Judgement { verdict, mechanism, rules, objections, scc, least_level, least_scc, assumptions, summary, .. } =
        admission::judge(&cluster, question);
    Checked {
        verdict,
        mechanism,
        rules,
        scc,
        least_level: Some(least_level),
        least_scc,
        assumptions: target.assumptions(workload).chain(assumptions_of_origin(workload)).chain(assumptions).collect(),
        fix: mechanism.and_then(|_| advice::checked_fixes(&cluster, question)),
        violations: violations(workload, &pod, &objections),
        ..unjudged(target, workload, summary)
    }
}

fn unjudged(target: &Target, workload: &Workload, summary: String) -> Checked {
    let location = workload.location();
    Checked {
        file: location.file.to_string(),
        line: location.line as i64,
        namespace: target.known_namespace(workload).map(str::to_owned),
        workload_kind: workload.kind.clone(),
        workload: workload.name.clone(),
        verdict: Verdict::Unknown,
        mechanism: None,
        rules: Vec::new(),
        scc: None,
        least_level: None,
        least_scc: None,
        assumptions: Vec::new(),
        summary,
        fix: None,
        violations: Vec::new(),
        chart_template: location.chart_template.map(|template| template.to_string()),
    }
}

/// What is guessed because the input does not hold the workload as Kubernetes will see it.
fn assumptions_of_origin(workload: &Workload) -> Vec<String> {
    let (object, kind) = (workload.object, &workload.kind);
    let mut all = Vec::new();
    match workload.origin {
        Origin::Itself if object.kind.is_none() => {
            all.push(format!("The controller of a {kind} creates the pod of its template, with no SCC of its own."));
        }
        Origin::Descendant => {
            all.push(format!(
                "The {kind} is not in the input, and is taken to be like its newest {}.",
                object.kind_name
            ));
        }
        Origin::Itself | Origin::Bundle | Origin::MirrorPod => {}
    }
    if object.is_from_template {
        all.push("The Template's parameters have their default values.".to_owned());
    }
    all
}

/// In the order of their lines.
fn violations(workload: &Workload, pod: &Pod, objections: &[Objection]) -> Vec<CheckedField> {
    let Some(template) = workload.template().filter(|_| !objections.is_empty()) else { return Vec::new() };
    let lines = template.nearest_lines(objections.iter().map(|objection| &objection.path[..]));
    let violation = |(objection, line): (&Objection, usize)| {
        let subject =
            objection.slot.map_or("the pod".into(), |slot| format!("the container {}", pod.container(slot).name));
        let (field, detail) = (field_name(&objection.path), format!("{subject} {}", objection.phrase));
        CheckedField { rule: objection.rule, line: line as i64, field, detail }
    };
    let mut violations: Vec<_> = objections.iter().zip(lines).map(violation).collect();
    violations.sort_by_key(|violation| violation.line);
    violations.dedup();
    violations
}

/// Such as `spec.containers[0].securityContext.runAsUser`.
fn field_name(path: &[String]) -> String {
    let step = |step: &String| match step.starts_with(|first: char| first.is_ascii_digit()) || step.contains('/') {
        true => format!("[{step}]"),
        false => format!(".{step}"),
    };
    path.iter().map(step).collect::<String>().trim_start_matches('.').to_owned()
}
