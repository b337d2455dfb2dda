//! The findings of `regressions` and `diff`, as paragraphs or as rows.

use std::collections::BTreeSet;

use anyhow::Result;

use super::exit::Exit;
use super::format::Format;
use super::output::{Output, ignoring_closed_pipe};
use super::paragraphs::{Paragraphs, Tone};
use super::terminal::tell;
use crate::detect::{Change, Measure, Verdict};
use crate::model::plain_words;
use crate::report::wording::{self, SHOWN_PULL_REQUESTS, SHOWN_SUSPECTS, count, short_job};
use crate::review::{Finding, Gate, Judged, Review};
use crate::schema::to_batch;

const NOTHING_JUDGED: &str = "no periodic or postsubmit run with a payload is selected";

/// Prints the findings, and gives the exit status.
pub fn show(review: &Review, gating: bool, output: Output) -> Result<Exit> {
    ignoring_closed_pipe(if output.is_for_people() { print_text(review, output) } else { print_rows(review, output) })?;
    Ok(Exit::of_gate(review.gate(), gating))
}

fn print_rows(review: &Review, mut output: Output) -> Result<()> {
    for judged in &review.judged {
        let undecided = (review.gate_of(judged) == Gate::InsufficientData).then(|| verdict_of(review, judged).1);
        for note in undecided.into_iter().chain(unreported_jobs(judged)) {
            tell(&format!("note: {}: {note}", judged.payload()));
        }
    }
    if review.judged.is_empty() {
        tell(&format!("note: insufficient data: {NOTHING_JUDGED}"));
    }
    let mut rows = to_batch(&review.findings)?;
    // This CSV is promised to have one line for each finding, and a fix has several.
    if output.format() == Format::Csv {
        rows.remove_column(rows.schema().index_of("fix")?);
    }
    output.batch(&rows)?;
    output.finish()
}

fn print_text(review: &Review, output: Output) -> Result<()> {
    let mut text = Paragraphs::new(&output);
    for judged in &review.judged {
        let (tone, verdict) = verdict_of(review, judged);
        text.heading(tone, &format!("{}:", judged.payload()), &verdict);
        unreported_jobs(judged).iter().for_each(|line| text.line(line));
        review.findings_of(judged).for_each(|finding| describe(finding, &mut text));
        for finding in review.fixed.iter().filter(|finding| finding.stream == judged.stream.name) {
            text.heading(Tone::Good, "fixed", &title(finding));
            if let Some(bug) = finding.bug.as_ref().filter(|_| finding.waiver_can_go) {
                text.line(&format!("Its waiver, {bug}, can go."));
            }
        }
    }
    if review.judged.is_empty() {
        text.heading(Tone::Unsure, "insufficient data:", NOTHING_JUDGED);
    }
    text.print(output)
}

/// What the gate makes of one stream's payload, and why.
fn verdict_of(review: &Review, judged: &Judged) -> (Tone, String) {
    let findings = || review.findings_of(judged);
    match review.gate_of(judged) {
        Gate::Regression => {
            let failing = || findings().filter(|finding| finding.fails_gate);
            let (all, new) = (failing().count(), failing().filter(|finding| finding.is_new).count());
            let old = failing().filter(|finding| finding.change.is_some() && !finding.is_new).count();
            let ages = if old > 0 { format!(" ({new} new, {old} open for a day or more)") } else { String::new() };
            (Tone::Bad, count(all, "blocking regression") + &ages)
        }
        Gate::InsufficientData => {
            let awaited = findings().filter(|finding| finding.leaves_gate_undecided()).flat_map(|it| &it.awaited_jobs);
            let awaited = Vec::from_iter(awaited.map(|job| short_job(job)).collect::<BTreeSet<_>>());
            let reason = match awaited.is_empty() {
                true => "no job has a known run both here and before".to_owned(),
                false => format!("an open blocker waits for a readable run of {}", awaited.join(", ")),
            };
            (Tone::Unsure, format!("insufficient data: {reason}"))
        }
        Gate::Pass => match findings().filter(|finding| finding.known && finding.verdict.is_blocking()).count() {
            0 => (Tone::Good, "no blocking regression".to_owned()),
            waived => (Tone::Good, format!("no blocking regression, apart from {waived} with a waiver")),
        },
    }
}

fn unreported_jobs(judged: &Judged) -> Option<String> {
    let jobs: Vec<_> = judged.unreported_jobs().into_iter().map(short_job).collect();
    (!jobs.is_empty()).then(|| format!("No readable run yet: {}.", jobs.join(", ")))
}

fn title(finding: &Finding) -> String {
    format!("{} ({})", finding.signature, wording::owner(finding))
}

fn describe(finding: &Finding, text: &mut Paragraphs) {
    let is_over = matches!(finding.verdict, Verdict::Gone | Verdict::Recovering);
    let tone = if finding.fails_gate {
        Tone::Bad
    } else if is_over {
        Tone::Good
    } else {
        Tone::Unsure
    };
    // A verdict says how a finding began, and `new-blocking` would misname one that is weeks old.
    let is_old = finding.verdict.is_blocking() && finding.change.is_some() && !finding.is_new;
    text.heading(tone, if is_old { "still-blocking" } else { finding.verdict.into() }, &title(finding));
    text.field("Age", &age(finding).unwrap_or_default());
    text.field("Runs", &wording::rates(finding));
    text.field("Status", &wording::standing(finding).unwrap_or_default());
    if is_over || finding.verdict == Verdict::Watch && finding.measure == Measure::Seen {
        return;
    }
    text.field("Why", &finding.summary);
    text.field("Causes", &causes(finding).unwrap_or_default());
    text.field("Jobs", &wording::jobs(finding));
    text.field("Onset", &wording::onset(finding).unwrap_or_default());
    text.field("Changed", &wording::differences(finding).unwrap_or_default());
    text.field("Suspects", &suspects(finding));
    text.field("Good run", finding.last_good_run.as_deref().unwrap_or_default());
    text.field("Bad run", finding.first_bad_run.as_deref().unwrap_or_default());
    text.field("Fix", &format!("denylens explain {}", wording::quoted(&finding.example_run)));
    text.field("Id", &finding.id);
}

fn age(finding: &Finding) -> Option<String> {
    let (change, payloads) = (finding.change?, finding.age_payloads?);
    let start = if change == Change::Back {
        "back"
    } else if finding.is_new {
        "new"
    } else {
        "open"
    };
    if payloads == 0 {
        return Some(format!("{start} on this payload"));
    }
    let days = finding.age_days.filter(|days| *days > 0).map(|days| format!(" and {}", count(days, "day")));
    let has_spread = change == Change::Worse && finding.verdict.is_blocking();
    Some(format!(
        "{start} since {}, {}{} before this one{}",
        finding.open_since.as_ref()?,
        count(payloads, "payload"),
        days.unwrap_or_default(),
        if has_spread { "; it has spread to another job since the day before" } else { "" }
    ))
}

/// Only where the runs disagree.
fn causes(finding: &Finding) -> Option<String> {
    let causes = finding.causes.iter().map(|counted| {
        let cause = counted.cause.map_or("too little evidence", plain_words);
        format!("{}: {cause}", count(counted.runs, "run"))
    });
    (finding.causes.len() > 1).then(|| causes.collect::<Vec<_>>().join("\n"))
}

fn suspects(finding: &Finding) -> String {
    if finding.suspects.is_empty() && finding.verdict != Verdict::NoBaseline {
        return wording::no_suspect(finding).to_owned();
    }
    let mut lines = Vec::new();
    for (suspect, rank) in finding.suspects.iter().take(SHOWN_SUSPECTS).zip(1..) {
        lines.push(format!("{rank}. {}: {}", suspect.repo, suspect.reasons.join("; ")));
        lines.extend(suspect.compare_url.iter().map(|url| format!("   {url}")));
        for change in suspect.pull_requests.iter().take(SHOWN_PULL_REQUESTS) {
            lines.push(format!("   {} {}", change.url.as_deref().unwrap_or_default(), change.subject));
        }
    }
    lines.join("\n")
}
