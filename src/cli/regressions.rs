use std::collections::BTreeSet;

use anyhow::Result;

use super::args::{Common, Reading, Triage};
use super::exit::Exit;
use super::format::Format;
use super::output::{Output, is_closed_pipe};
use super::paragraphs::{Paragraphs, Tone};
use super::terminal::tell;
use crate::detect::{Change, Verdict};
use crate::model::{JobType, plain_words};
use crate::query::{Selection, Session};
use crate::report::wording::{self, count, short_job};
use crate::review::{Finding, Gate, Judged, Review, Streams, baselines};
use crate::schema::to_batch;

/// Judge each stream's newest payload against its past, and name suspects
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  denylens regressions
  denylens regressions --stream 4.20.0-0.nightly --gate --known known.toml
  denylens regressions --payload 4.20.0-0.nightly-2026-10-12-151415 --format json

Time and payload flags choose what is judged. A new finding is compared with the 20 stored
payloads before it, and keeps that baseline for as long as it is open.")]
pub struct Args {
    #[command(flatten)]
    triage: Triage,
    #[command(flatten)]
    reading: Reading,
}

pub async fn run(args: Args, common: &Common) -> Result<Exit> {
    let (output, waivers) = (Output::open(common)?, args.triage.waivers(&args.reading)?);
    let (session, mut selection) =
        (Session::open(&common.store()?, &args.reading.settings()?).await?, args.reading.selection()?);
    // Unmerged code says nothing about a payload, even in a store that has nothing else.
    if selection.job_types.is_empty() {
        selection.job_types = JobType::MERGED.into();
    }
    let streams = Streams::load(&session, &selection, true).await?;
    if streams.runs_without_payload > 0 {
        tell(&format!("note: {} without a payload cannot be judged", count(streams.runs_without_payload, "run")));
    }
    let review = Review::of(&session, &streams, &selection, &waivers).await?;
    warn_of_unused_waivers(&review.unused_waivers);
    show(&review, args.triage.gate, output)
}

/// A misspelt waiver would otherwise look like one that is in force.
pub fn warn_of_unused_waivers(patterns: &[String]) {
    for pattern in patterns {
        tell(&format!(
            "warning: the waiver for {pattern} matches no signature of the recent payloads; correct or remove it"
        ));
    }
}

/// Says which open findings would lose their baseline with these runs. It never fails, because forgetting runs is
/// also how a damaged store is mended.
pub async fn warn_of_lost_baselines(session: &Session, forgotten: &Selection) {
    match baselines::lost_by_forgetting(session, forgotten).await {
        Err(error) => {
            tell(&format!("warning: an open finding may lose its baseline; that could not be checked: {error:#}"))
        }
        Ok(findings) => {
            for finding in findings {
                tell(&format!(
                    "warning: this drops {} of {} in the baseline of {}, which is open since {}; without a baseline it \
                     no longer fails the gate",
                    finding.lost_runs,
                    count(finding.runs, "run"),
                    finding.signature,
                    finding.open_since
                ));
            }
        }
    }
}

/// Prints the findings. A closed pipe does not change what the gate says.
pub fn show(review: &Review, gating: bool, output: Output) -> Result<Exit> {
    let printed = if output.is_for_people() { print_text(review, output) } else { print_rows(review, output) };
    match printed {
        Err(error) if !is_closed_pipe(&error) => Err(error),
        _ => Ok(Exit::of_gate(review.gate(), gating)),
    }
}

const NOTHING_JUDGED: &str = "no periodic or postsubmit run with a payload is selected";
/// How many of a finding's suspects, and of each one's pull requests, a terminal shows.
const SHOWN_SUSPECTS: usize = 3;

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
    // Scripts cut this CSV by the line, and a fix has several.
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
    format!("{} ({})", finding.signature, finding.operator.as_deref().unwrap_or("unattributed"))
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
    if is_over || finding.verdict == Verdict::Watch && finding.measure == "seen" {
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
        for change in suspect.pull_requests.iter().take(SHOWN_SUSPECTS) {
            lines.push(format!("   {} {}", change.url.as_deref().unwrap_or_default(), change.subject));
        }
    }
    lines.join("\n")
}
