//! The sentences that sum up a whole report. They are plain text; each format escapes them.

use super::content::{Group, Report};
use super::coverage::StreamCoverage;
use super::ranking::Ranked;
use super::wording::count;
use crate::detect::{Change, Measure, Status};
use crate::review::{Finding, Gate};

/// What differs from the day before, in one line that fits a chat message.
pub fn verdict(report: &Report) -> String {
    let coverage = &report.coverage;
    let place = match &coverage.streams[..] {
        [] if coverage.runs == 0 => ": no runs in the window".to_owned(),
        [] => ": no run has a payload".to_owned(),
        [only] => format!(" in {}", only.payload),
        several => format!(" across {}", count(several.len(), "stream")),
    };
    let newest = coverage.newest_run.filter(|_| coverage.stale);
    let stale = newest.map(|newest| format!(" (stale: the newest run is from {})", newest.date_naive()));
    format!("{}{place}{}", counted_changes(report), stale.unwrap_or_default())
}

/// How the verdict counts a change, in the order in which it names them.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Counted {
    NewBlocker,
    Back,
    NewWithoutBaseline,
    Worse,
    StillOpen,
    Unverified,
    Known,
    Recovering,
    Fixed,
}

impl Counted {
    fn of(change: Change, finding: &Finding) -> Self {
        match (Group::of(finding), change) {
            (Group::Fixed, _) | (_, Change::Fixed) => Self::Fixed,
            (Group::Waived, _) => Self::Known,
            (Group::Recovering, _) => Self::Recovering,
            (Group::AwaitsRuns, _) => Self::Unverified,
            (Group::NoBaseline, Change::New) => Self::NewWithoutBaseline,
            (_, Change::New) => Self::NewBlocker,
            (_, Change::Back) => Self::Back,
            (_, Change::Worse) => Self::Worse,
            (_, Change::Open) => Self::StillOpen,
        }
    }
}

/// The verdict without its place. No text from an artifact is in it.
pub fn counted_changes(report: &Report) -> String {
    let changes: Vec<_> = report.changes().into_iter().map(|(change, finding)| Counted::of(change, finding)).collect();
    let number = |wanted: Counted| changes.iter().filter(|counted| **counted == wanted).count();
    let streams = &report.coverage.streams;
    let data = match streams.iter().filter(|stream| !stream.enough_data).count() {
        lacking if lacking == streams.len() => Some("insufficient data".to_owned()),
        0 => changes.iter().all(|counted| *counted >= Counted::StillOpen).then(|| "nothing new".to_owned()),
        lacking => Some(format!("insufficient data for {}", count(lacking, "stream"))),
    };
    let new_blockers = Some(number(Counted::NewBlocker)).filter(|new| *new > 0).map(|new| count(new, "new blocker"));
    let others = [
        (number(Counted::Back), "back"),
        (number(Counted::NewWithoutBaseline), "blocked without a baseline"),
        (number(Counted::Worse), "worse"),
        (number(Counted::StillOpen), "still open"),
        (report.other_permafails().len(), "still broken"),
        (number(Counted::Unverified), "unverified"),
        (number(Counted::Known), "known"),
        (number(Counted::Recovering), "recovering"),
        (number(Counted::Fixed), "fixed"),
    ];
    let others = others.into_iter().filter(|(number, _)| *number > 0).map(|(number, what)| format!("{number} {what}"));
    new_blockers.into_iter().chain(data).chain(others).collect::<Vec<_>>().join(", ")
}

/// Can the payload ship? No text from an artifact is in it.
pub fn answer(report: &Report) -> String {
    let coverage = &report.coverage;
    let some_payloads = |gate: Gate| match coverage.streams.len() {
        0 | 1 => String::new(),
        all => format!(" {} of {all} payloads", coverage.streams.iter().filter(|stream| stream.gate == gate).count()),
    };
    match report.gate {
        Gate::Regression => {
            let blockers = report.findings.iter().filter(|finding| finding.fails_gate).count();
            let verb = if blockers == 1 { "fails" } else { "fail" };
            format!("Do not ship{}: {} {verb} the gate", some_payloads(Gate::Regression), count(blockers, "blocker"))
        }
        Gate::InsufficientData if coverage.runs == 0 => "Cannot tell: no run is selected".to_owned(),
        Gate::InsufficientData if coverage.stale => "Cannot tell: the newest run is over two days old".to_owned(),
        Gate::InsufficientData if coverage.streams.is_empty() => "Cannot tell: no run has a payload".to_owned(),
        Gate::InsufficientData => match some_payloads(Gate::InsufficientData).as_str() {
            "" => "Cannot tell yet: too few runs can be compared".to_owned(),
            payloads => format!("Cannot tell yet for{payloads}: too few runs can be compared"),
        },
        Gate::Pass => match blocked_despite_the_gate(report) {
            0 if coverage.partial => "The gate passes for what the flags select".to_owned(),
            0 => "Ready to ship, as far as pod security goes".to_owned(),
            1 => "The gate passes, but 1 workload is still blocked".to_owned(),
            blocked => format!("The gate passes, but {blocked} workloads are still blocked"),
        },
    }
}

/// The workloads that are blocked, but waived or without a past to compare with.
pub fn blocked_despite_the_gate(report: &Report) -> usize {
    let is_blocked = |finding: &&Finding| {
        matches!(Group::of(finding), Group::Waived | Group::NoBaseline)
            && finding.measure == Measure::Blocked
            && finding.status != Status::Recovering
    };
    report.findings.iter().filter(is_blocked).count() + report.other_permafails().len()
}

/// What the gate says of one stream's payload, in a word or two.
pub fn gate_label(stream: &StreamCoverage) -> &'static str {
    match stream.gate {
        Gate::Pass => "passes",
        Gate::InsufficientData => "undecided",
        Gate::Regression => "fails",
    }
}

/// The top of the ranking of namespaces, by blocked runs and by affected runs.
pub fn worst_namespaces(report: &Report) -> String {
    let ranking = &report.rankings.namespaces;
    let sentence = |label: &str, runs: fn(&Ranked) -> i64| {
        // Of those that tie, the one that the ranking lists first.
        let top = ranking.iter().rev().max_by_key(|row| runs(row)).filter(|row| runs(row) > 0)?;
        Some(format!("{label}: {}, in {} of {}.", top.key, runs(top), count(top.observed_runs, "run")))
    };
    let sentences =
        [sentence("Most blocked", |row| row.blocked_runs), sentence("Most affected", |row| row.affected_runs)];
    match sentences.into_iter().flatten().collect::<Vec<_>>().join(" ") {
        none if none.is_empty() && report.coverage.observed_runs == 0 => {
            "No run was read, so nothing is known to be clean.".to_owned()
        }
        none if none.is_empty() => "No pod was refused in the runs that were read.".to_owned(),
        some => some,
    }
}

/// How many signatures there are of each status, beside the changes.
pub fn background(report: &Report) -> String {
    let flakes = report.other_flakes();
    let with = |status: Status| flakes.iter().filter(|flake| flake.status == status).count();
    let counts = [
        (report.findings.iter().filter(|finding| Group::of(finding) == Group::Watch).count(), "on the watch list"),
        (with(Status::Unverified), "unverified"),
        (with(Status::Recovering), "recovering"),
        (with(Status::Chronic), "chronic"),
        (with(Status::Flaky), "flaky"),
        (with(Status::Once), "seen once"),
        (with(Status::Fixed), "fixed"),
    ];
    let parts = counts.into_iter().filter(|(number, _)| *number > 0).map(|(number, what)| format!("{number} {what}"));
    match parts.collect::<Vec<_>>().join(", ") {
        none if none.is_empty() => "No other workload needs watching.".to_owned(),
        some => format!("Other workloads: {some}."),
    }
}
