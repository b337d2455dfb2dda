//! One breakage in sentences, as every answer of `explain` shows it.

use std::collections::BTreeSet;

use anyhow::Result;

use crate::cli::output::Output;
use crate::cli::paragraphs::{Paragraphs, Tone};
use crate::model::{Level, Mechanism, Outcome, OwnerKind, Rule, Time, Word};
use crate::report::wording::count;
use crate::review::explain::{Explained, Explanations};

pub fn print_rows(found: &Explanations, mut output: Output) -> Result<()> {
    output.batch(&found.batch)?;
    output.finish()
}

/// What was meant to be refused, or healed outside pod security, needs only a line or two.
pub fn is_aside(row: &Explained) -> bool {
    row.outcome == Outcome::Expected || row.outcome == Outcome::Healed && !is_pod_security(row)
}

pub fn is_pod_security(row: &Explained) -> bool {
    Mechanism::POD_SECURITY.iter().any(|mechanism| row.mechanism == *mechanism)
}

/// How the runs of one signature ended. The first row is the one that is described.
pub fn run_counts(rows: &[&Explained], observed_runs: usize) -> String {
    let runs = |outcome: Option<Outcome>| {
        let matching = rows.iter().filter(|row| outcome.is_none_or(|outcome| row.outcome == outcome));
        matching.map(|row| &row.run_id).collect::<BTreeSet<_>>().len()
    };
    let [seen, blocked, healed] = [None, Some(Outcome::Blocked), Some(Outcome::Healed)].map(runs);
    let total = count(observed_runs.max(seen), "run");
    format!("Seen in {seen} of {total}: {blocked} blocked, {healed} healed. This is run {}.", rows[0].run_id)
}

pub fn workload_name(kind: Option<&str>, namespace: Option<&str>, workload: Option<&str>) -> String {
    match (namespace, workload) {
        (Some(namespace), Some(workload)) => format!("{} {namespace}/{workload}", kind.unwrap_or_default()),
        (None, Some(workload)) => format!("{} {workload}", kind.unwrap_or_default()),
        (Some(namespace), None) => format!("a workload in {namespace}"),
        (None, None) => "a workload that the text does not name".to_owned(),
    }
}

/// The least level and the least SCC, each with whether it is exact.
pub fn needs(level: (Option<Level>, bool), scc: (Option<&str>, bool)) -> String {
    let bound = |exact: bool| if exact { "" } else { "at least " };
    let parts = [
        // Every pod needs at least the strictest level.
        level
            .0
            .filter(|name| level.1 || *name != Level::Restricted)
            .map(|name| format!("{}the level {name}", bound(level.1))),
        scc.0.map(|name| format!("on OpenShift {}the SCC {name}", bound(scc.1))),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", and ")
}

pub fn needs_of(row: &Explained) -> String {
    let level = row.least_level.as_ref().and_then(Word::known);
    needs((level, row.least_level_exact), (row.least_scc.as_deref(), row.least_scc_exact))
}

pub fn heading(row: &Explained, text: &mut Paragraphs) {
    let tone = match row.outcome {
        Outcome::Blocked => Tone::Bad,
        Outcome::Unknown | Outcome::Warned => Tone::Unsure,
        Outcome::Healed | Outcome::Expected => Tone::Good,
    };
    let cluster =
        if row.cluster_name == "main" { String::new() } else { format!(" in the cluster {}", row.cluster_name) };
    let name = workload_name(row.workload_kind.as_deref(), row.namespace.as_deref(), row.workload.as_deref());
    text.heading(tone, &row.outcome.to_string().to_uppercase(), &format!("{name}{cluster}"));
}

pub fn describe(row: &Explained, in_full: bool, text: &mut Paragraphs) {
    text.line(&row.summary);
    text.field("Timeline", &timeline(row));
    if !in_full {
        return;
    }
    text.field("Outcome", &row.outcome_basis);
    text.field("Owner", &owner(row));
    text.field("Evidence", &row.evidence.join("; "));
    text.field("Missing", &row.missing_evidence.join("; "));
    if row.rules.is_empty() || row.rules.contains(&Rule::Other) {
        text.field("Message", &row.message);
    }
    text.field("Needs", &needs_of(row));
    text.field("Fix", &row.fix);
    text.field("Artifact", &row.artifact_link());
}

fn timeline(row: &Explained) -> String {
    let start = row.first_seen.or(row.last_seen);
    let clock = |time: Time| {
        time.format(if start.is_some_and(|start| start.date_naive() == time.date_naive()) {
            "%H:%M:%S"
        } else {
            "%Y-%m-%d %H:%M:%S"
        })
        .to_string()
    };
    let parts = [
        start.map(|first| format!("first refusal {} UTC", first.format("%Y-%m-%d %H:%M:%S"))),
        row.last_seen.map(|last| format!("last {}", clock(last))),
        row.attempts.map(|attempts| count(attempts, "attempt")),
        row.healed_at.map(|healed| format!("pod created {}", clock(healed))),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

fn owner(row: &Explained) -> String {
    let name = match (&row.operator, row.owner_kind.as_ref().and_then(Word::known)) {
        (Some(operator), _) => operator,
        (None, Some(OwnerKind::Test)) => "a test",
        (None, Some(OwnerKind::CiAddon)) => "a CI add-on",
        (None, _) => "unattributed",
    };
    let basis = row.operator_basis.as_ref().filter(|_| row.operator.is_some()).map(|basis| format!(" ({basis})"));
    let code = [("image", &row.component), ("repository", &row.repo)]
        .map(|(label, value)| value.as_ref().map(|value| format!("; {label} {value}")).unwrap_or_default());
    format!("{name}{}{}", basis.unwrap_or_default(), code.concat())
}
