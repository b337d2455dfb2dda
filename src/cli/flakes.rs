use anyhow::Result;

use super::args::{Common, Reading};
use super::output::Output;
use crate::model::record::record;
use crate::report::wording;
use crate::review::{Streams, flakes};

/// Say of each signature whether it is flaky, chronic, a permafail, recovering or fixed
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  denylens flakes --since 14d
  denylens flakes --stream 4.20.0-0.nightly --format json

Hits and runs are those of the payloads that have a selected run, in the jobs where the signature has
occurred. The status also weighs the payloads before them.")]
pub struct Args {
    #[command(flatten)]
    reading: Reading,
}

record! {
    /// A flake in the few columns that fit a terminal.
    Shown {
        /// Its status.
        status: String,
        /// The signature.
        signature: String,
        /// Hits and runs.
        seen: String,
        /// The hits that were blocked.
        blocked: i64,
        /// Clean runs so far, and how many more it needs.
        clean: String,
    }
}

pub async fn run(args: Args, common: &Common) -> Result<()> {
    let mut output = Output::open(common)?;
    let (session, selection, _) = args.reading.open_merged(&common.store()?).await?;
    let streams = Streams::load(&session, &selection, false).await?;
    let rows = flakes::list(&session, &streams, &selection, &[]).await?;
    if !output.is_for_people() {
        output.records(&rows)?;
        return output.finish();
    }
    let mut gap = "";
    for stream in &streams.streams {
        let shown = rows.iter().filter(|row| row.stream == stream.name).map(|row| Shown {
            status: row.status.to_string(),
            signature: row.signature.clone(),
            seen: format!("{}/{}", row.hits, row.runs),
            blocked: row.blocked,
            clean: row.clean_runs.zip(row.clean_runs_needed).map_or(String::new(), |(clean, needed)| {
                if needed > 0 { format!("{clean}, needs {needed} more") } else { clean.to_string() }
            }),
        });
        let (shown, name): (Vec<_>, _) = (shown.collect(), stream.name.as_deref().unwrap_or("Runs without a payload"));
        output.text(&crate::text::terminal(&format!("{gap}{name}: {}\n", wording::count(shown.len(), "signature"))))?;
        if !shown.is_empty() {
            output.records(&shown)?;
        }
        gap = "\n";
    }
    if streams.streams.is_empty() {
        output.text("The flags select no run.\n")?;
    }
    output.finish()
}
