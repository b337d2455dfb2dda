use anyhow::Result;
use chrono::Utc;

use super::args::{Common, Reading, Triage};
use super::exit::Exit;
use super::output::Output;
use super::review_output;
use super::terminal::tell;
use crate::query::Session;
use crate::report::wording::count;
use crate::review::{Review, STALE_AFTER, Streams};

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
    let session = Session::open(&common.store()?, &args.reading.settings()?).await?;
    let selection = args.reading.selection()?.merged_by_default();
    let streams = Streams::load(&session, &selection, true).await?;
    if streams.runs_without_payload > 0 {
        tell(&format!("note: {} without a payload cannot be judged", count(streams.runs_without_payload, "run")));
    }
    if !streams.quiet.is_empty() {
        let names = Vec::from_iter(streams.quiet.iter().map(String::as_str)).join(", ");
        tell(&format!("note: left out for having no recent run: {names}; name one with --stream"));
    }
    let gates_the_present =
        args.triage.gate && selection.until.is_none() && selection.payloads.is_empty() && selection.runs.is_empty();
    if let Some(newest) = streams.newest_run.filter(|&newest| gates_the_present && Utc::now() - newest > STALE_AFTER) {
        tell(&format!(
            "warning: stale: the newest run is from {}, so newer payloads may be unread",
            newest.date_naive()
        ));
    }
    let review = Review::of(&session, &streams, &selection, &waivers).await?;
    warn_of_unused_waivers(&review.unused_waivers);
    review_output::show(&review, args.triage.gate, output)
}

/// A misspelt waiver would otherwise look like one that is in force.
pub fn warn_of_unused_waivers(patterns: &[String]) {
    for pattern in patterns {
        tell(&format!(
            "warning: the waiver for {pattern} matches no signature of the recent payloads; correct or remove it"
        ));
    }
}
