use anyhow::Result;

use super::args::{Common, Network, Reading, Triage};
use super::exit::Exit;
use super::output::Output;
use super::terminal::tell;
use crate::query::Session;
use crate::review::diff::Pair;
use crate::source::locate::{self, Source};

/// Compare a good payload or run with a bad one, and name suspects
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  denylens diff 4.12.0-0.ci-2022-08-22-055706 4.12.0-0.ci-2022-08-24-061508
  denylens diff 4.12.0-0.ci-2022-08-22-055706 4.12.0-0.ci-2022-08-24-061508 --images
  denylens diff https://PROW/view/gs/BUCKET/logs/JOB/GOOD https://PROW/view/gs/BUCKET/logs/JOB/BAD")]
pub struct Args {
    /// A stored payload or run id, or a run's or payload's URL or a dump, which is ingested first
    good: String,
    /// The same for the bad side
    bad: String,
    /// List the images whose commit differs instead
    #[arg(long, conflicts_with = "gate")]
    images: bool,
    #[command(flatten)]
    triage: Triage,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    network: Network,
}

/// Enough for git, and narrow enough for a terminal.
const SHORT_COMMIT_LEN: usize = 12;

pub async fn run(args: Args, common: &Common) -> Result<Exit> {
    let (store, mut output, waivers) = (common.store()?, Output::open(common)?, args.triage.waivers(&args.reading)?);
    let mut names = [args.good, args.bad];
    for name in &mut names {
        match locate::parse(name) {
            Ok(Source::Release { tag: Some(tag), .. }) => {
                super::ingest::fetch_all(&store, name, &args.network, false).await?;
                *name = tag;
            }
            Ok(_) => *name = super::ingest::fetch_one(&store, name, &args.network, false).await?,
            Err(error) if name.contains("://") => return Err(error),
            Err(_) => {}
        }
    }
    let session = Session::open(&store, &args.reading.settings()?).await?;
    let selection = args.reading.selection()?.merged_by_default();
    if selection.since.or(selection.until).is_some() || !selection.payloads.is_empty() {
        tell("note: --since, --until and --payload do not change what diff compares");
    }
    let pair = Pair::find(&session, names).await?;
    pair.warnings.iter().for_each(|warning| tell(&format!("warning: {warning}")));
    if args.images {
        let mut changes = pair.image_changes(&session).await?;
        if output.is_for_people() {
            let commits = changes.iter_mut().flat_map(|change| [&mut change.from_commit, &mut change.to_commit]);
            commits.flatten().for_each(|commit| commit.truncate(commit.floor_char_boundary(SHORT_COMMIT_LEN)));
        }
        output.records(&changes)?;
        return output.finish().map(|()| Exit::Done);
    }
    let stream = pair.load(&session, &selection).await?;
    super::review_output::show(&pair.review(&session, &stream, &selection, &waivers).await?, args.triage.gate, output)
}
