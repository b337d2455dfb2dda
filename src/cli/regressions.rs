use anyhow::Result;

use super::args::{Common, Reading, Triage};
use super::exit::Exit;
use super::output::{Output, is_closed_pipe};
use super::paragraphs::{Paragraphs, Tone};
use super::terminal::tell;
use crate::detect::Verdict;
use crate::model::JobType;
use crate::query::Session;
use crate::report::wording::{self, count, short_job};
use crate::review::{Finding, Gate, Review, Streams};

/// Judge each stream's newest payload against its past, and name suspects
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  denylens regressions
  denylens regressions --stream 4.20.0-0.nightly --gate --known known.toml
  denylens regressions --payload 4.20.0-0.nightly-2026-10-12-151415 --format json

Time and payload flags choose what is judged. The baseline is the 20 stored payloads before it.")]
pub struct Args {
    #[command(flatten)]
    triage: Triage,
    #[command(flatten)]
    reading: Reading,
}

pub async fn run(args: Args, common: &Common) -> Result<Exit> {
    let (output, known) = (Output::open(common)?, args.triage.waivers(&args.reading)?);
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
    show(&Review::of(&session, &streams, &selection, &known).await?, args.triage.gate, output)
}

/// Prints the findings. A closed pipe does not change what the gate says.
pub fn show(review: &Review, gating: bool, output: Output) -> Result<Exit> {
    match print(review, output) {
        Err(error) if !is_closed_pipe(&error) => Err(error),
        _ => Ok(Exit::of_gate(review.gate(), gating)),
    }
}

const NOTHING_JUDGED: &str = "no periodic or postsubmit run with a payload is selected";

fn print(review: &Review, mut output: Output) -> Result<()> {
    let mut prose = Paragraphs::new(&output);
    for judged in &review.judged {
        let blocking = review.findings_of(judged).filter(|finding| finding.fails_gate).count();
        let (tone, verdict) = match review.gate_of(judged) {
            Gate::Regression => (Tone::Bad, count(blocking, "blocking regression")),
            Gate::InsufficientData if judged.judgement.has_matched_job => {
                (Tone::Unsure, "insufficient data: the jobs of an open blocker have no known run".to_owned())
            }
            Gate::InsufficientData => {
                (Tone::Unsure, "insufficient data: no job has a known run both here and before".to_owned())
            }
            Gate::Pass => (Tone::Good, "no blocking regression".to_owned()),
        };
        let unreported: Vec<_> = judged.unreported_jobs().into_iter().map(short_job).collect();
        let unreported = (!unreported.is_empty()).then(|| format!("No readable run yet: {}.", unreported.join(", ")));
        if !output.is_for_people() {
            let lacking = (review.gate_of(judged) == Gate::InsufficientData).then_some(verdict);
            lacking.iter().chain(&unreported).for_each(|note| tell(&format!("note: {}: {note}", judged.payload())));
            continue;
        }
        prose.heading(tone, &format!("{}:", judged.payload()), &verdict);
        unreported.iter().for_each(|line| prose.line(line));
        review.findings_of(judged).for_each(|finding| describe(finding, &mut prose));
    }
    if !output.is_for_people() {
        if review.judged.is_empty() {
            tell(&format!("note: insufficient data: {NOTHING_JUDGED}"));
        }
        output.records(&review.findings)?;
        return output.finish();
    }
    if review.judged.is_empty() {
        prose.heading(Tone::Unsure, "insufficient data:", NOTHING_JUDGED);
    }
    prose.print(output)
}

fn describe(finding: &Finding, prose: &mut Paragraphs) {
    let tone = match finding.verdict {
        _ if finding.fails_gate => Tone::Bad,
        Verdict::Gone | Verdict::Recovering => Tone::Good,
        _ => Tone::Unsure,
    };
    prose.heading(
        tone,
        &finding.verdict.to_string(),
        &format!("{} ({})", finding.signature, finding.operator.as_deref().unwrap_or("unattributed")),
    );
    prose.field("Runs", &wording::rates(finding));
    prose.field("Status", &wording::standing(finding).unwrap_or_default());
    if matches!(finding.verdict, Verdict::Gone | Verdict::Recovering)
        || finding.verdict == Verdict::Watch && finding.measure == "seen"
    {
        return;
    }
    prose.field("Why", &finding.summary);
    prose.field("Jobs", &wording::jobs(finding));
    prose.field("Onset", &wording::onset(finding).unwrap_or_default());
    prose.field("Policy", &wording::policy(finding).unwrap_or_default());
    let mut suspects = Vec::new();
    for (suspect, rank) in finding.suspects.iter().take(3).zip(1..) {
        suspects.push(format!("{rank}. {}: {}", suspect.repo, suspect.reasons.join("; ")));
        suspects.extend(suspect.compare_url.iter().map(|url| format!("   {url}")));
        suspects.extend(
            suspect
                .pull_requests
                .iter()
                .take(3)
                .map(|change| format!("   {} {}", change.url.as_deref().unwrap_or_default(), change.subject)),
        );
    }
    if suspects.is_empty() && finding.verdict != Verdict::NoBaseline {
        suspects.push(wording::no_suspect(finding).to_owned());
    }
    prose.field("Suspects", &suspects.join("\n"));
    prose.field("Good run", finding.last_good_run.as_deref().unwrap_or_default());
    prose.field("Bad run", finding.first_bad_run.as_deref().unwrap_or_default());
    prose.field("Fix", &format!("denylens explain {}", wording::quoted(&finding.example_run)));
}
