use std::io::IsTerminal;

use anyhow::{Result, bail};
use indicatif::{ProgressBar, ProgressStyle};

use super::args::{Common, Network, Words, flatten, parse_time};
use super::exit::Exit;
use super::ingest_notes::{failure, failure_lines, warning_lines};
use super::output::{Output, ignoring_closed_pipe};
use super::terminal::tell;
use crate::ingest::{self, Options, Progress, RunStatus, Summary};
use crate::model::{ArtifactKind, KeptEvents, Time};
use crate::query::{Selection, Session, Settings};
use crate::report::wording::count;
use crate::source::locate;
use crate::store::Store;

/// Read runs into the store, and show their top namespaces and operators
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  denylens ingest https://prow.ci.openshift.org/view/gs/BUCKET/logs/JOB/ID
  denylens ingest 'gs://test-platform-results-public/logs/periodic-ci-*-nightly-4.20-*' --since 3d
  denylens ingest https://amd64.ocp.releases.ci.openshift.org/releasestream/4-stable --last 5
  denylens ingest must-gather.tar.gz

Environment:
  DENYLENS_GCS_TOKEN     an access token for a private bucket
  STORAGE_EMULATOR_HOST  replaces Google's endpoint")]
pub struct Args {
    /// The URL of a run, job, pull request, payload or stream; a gs:// path, whose job may hold *; a folder, archive or
    /// file; or - for standard input
    #[arg(required = true, value_name = "SOURCE")]
    sources: Vec<String>,
    /// Runs that started or finished at or after this: a date, a time, or a duration such as 36h
    #[arg(long, value_parser = parse_time, value_name = "TIME")]
    since: Option<Time>,
    /// Runs that started before this
    #[arg(long, value_parser = parse_time, value_name = "TIME")]
    until: Option<Time>,
    /// Only the newest N finished runs of each job, or payloads of each stream
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..), value_name = "N")]
    last: Option<u32>,
    /// Also fetch these of remote runs: intervals, junit, must-gather, logs, audit, workloads. Without `workloads`, they
    /// are fetched for the newest run of each job and for runs with a denial
    #[arg(long, value_parser = parse_with, value_name = "LIST")]
    with: Vec<Words<ArtifactKind>>,
    /// The events to keep: those of workloads with a breakage, warnings too, or all
    #[arg(long, default_value = "breakages", value_parser = parse_events, value_name = "breakages|warnings|all")]
    events: KeptEvents,
    /// Read stored runs again
    #[arg(long)]
    force: bool,
    /// Take only part I of N of the runs, so that N machines can share them
    #[arg(long, default_value = "1/1", value_parser = parse_shard, value_name = "I/N")]
    shard: (u64, u64),
    /// Print only warnings and errors
    #[arg(long, short)]
    quiet: bool,
    #[command(flatten)]
    network: Network,
}

const TOP: usize = 10;

fn parse_with(list: &str) -> Result<Words<ArtifactKind>, String> {
    if list == "all" {
        return Ok(Words(ArtifactKind::HEAVY.into()));
    }
    let heavy =
        |word: &str| word.trim().replace('_', "-").parse().ok().filter(|kind| ArtifactKind::HEAVY.contains(kind));
    let choices = ArtifactKind::HEAVY.map(<&str>::from).join(", ");
    let parse = |word| heavy(word).ok_or_else(|| format!("{word} is not one of {choices}, all"));
    list.split(',').map(parse).collect::<Result<_, _>>().map(Words)
}

fn parse_events(word: &str) -> Result<KeptEvents, String> {
    word.parse().map_err(|_| "write breakages, warnings or all".to_owned())
}

fn parse_shard(text: &str) -> Result<(u64, u64), String> {
    let parts = text.split_once('/').and_then(|(part, parts)| part.parse().ok().zip(parts.parse().ok()));
    parts
        .filter(|(part, parts)| (1..=*parts).contains(part))
        .ok_or_else(|| "write I/N with I from 1 to N, such as 2/3".to_owned())
}

pub async fn run(args: Args, common: &Common) -> Result<Exit> {
    if args.since.zip(args.until).is_some_and(|(since, until)| since >= until) {
        bail!("--since must be earlier than --until");
    }
    let (store, output) = (common.store()?, Output::open(common)?);
    let options = Options {
        since: args.since,
        until: args.until,
        last: args.last.map(|last| last as usize),
        with: flatten(&args.with),
        kept_events: args.events,
        force: args.force,
        unfinished: false,
        shard: args.shard,
        concurrency: args.network.concurrency,
    };
    let summary = fetch(&store, &args.sources, &options, &args.network, args.quiet).await?;
    let exit = report_failures(&summary);
    let is_silent = (exit == Exit::Failed || args.quiet) && output.is_for_people();
    if !is_silent {
        ignoring_closed_pipe(show(&summary, &store, output).await)?;
    }
    Ok(exit)
}

/// Ingests with a progress bar on a terminal, until it is done or interrupted.
async fn fetch(
    store: &Store,
    sources: &[String],
    options: &Options,
    network: &Network,
    quiet: bool,
) -> Result<Summary> {
    let sources = sources.iter().map(|text| Ok((text.clone(), locate::parse(text)?))).collect::<Result<Vec<_>>>()?;
    let bar = if quiet || !std::io::stderr().is_terminal() {
        ProgressBar::hidden()
    } else {
        ProgressBar::new_spinner().with_message("listing runs")
    };
    if !bar.is_hidden() {
        bar.enable_steady_tick(std::time::Duration::from_millis(120));
    }
    let progress = |event| match event {
        Progress::Found(runs) => {
            bar.set_length(bar.length().unwrap_or(0) + runs as u64);
            bar.set_style(
                ProgressStyle::with_template("{spinner} {pos}/{len} runs {wide_bar} {elapsed}, {eta} left")
                    .expect("a valid template"),
            );
        }
        Progress::Done => bar.inc(1),
    };
    let stop = async {
        interruption().await;
        bar.suspend(|| tell("stopping: committing the runs that are finished; interrupt again to quit at once"));
        tokio::spawn(async {
            interruption().await;
            std::process::exit(Exit::Incomplete as i32);
        });
    };
    let summary = ingest::ingest(store, network.gcs()?, &sources, options, &progress, stop).await;
    bar.finish_and_clear();
    let summary = summary?;
    warning_lines(&summary.warnings).iter().for_each(|line| tell(&format!("warning: {line}")));
    Ok(summary)
}

/// Completes on Ctrl-C, or on the signal with which CI systems and `timeout` stop a job.
async fn interruption() {
    #[cfg(unix)]
    if let Ok(mut terminate) = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate()) {
        return tokio::select! {
            _ = terminate.recv() => {},
            _ = tokio::signal::ctrl_c() => {},
        };
    }
    if tokio::signal::ctrl_c().await.is_err() {
        std::future::pending().await
    }
}

/// Names what failed. It is a failure of the whole only if nothing worked and trying again will not help.
fn report_failures(summary: &Summary) -> Exit {
    let failed: Vec<_> = summary.runs.iter().filter(|run| run.status == RunStatus::Failed).collect();
    failure_lines(&failed).iter().for_each(|line| tell(&format!("denylens: {line}")));
    if summary.interrupted {
        tell(&format!(
            "denylens: interrupted; {} stored, and the same command reads the rest",
            count(summary.count(RunStatus::Read), "run")
        ));
        Exit::Incomplete
    } else if failed.is_empty() {
        Exit::Done
    } else if failed.len() == summary.runs.len() && summary.payloads == 0 && !summary.worth_retrying {
        Exit::Failed
    } else {
        tell(&format!(
            "denylens: {} could not be fetched; the rest is stored, and the same command tries these again",
            count(failed.len(), "source")
        ));
        Exit::Incomplete
    }
}

async fn show(summary: &Summary, store: &Store, mut output: Output) -> Result<()> {
    if !output.is_for_people() {
        output.records(&summary.runs)?;
        return output.finish();
    }
    let read: Vec<_> = summary.runs.iter().filter(|run| run.status == RunStatus::Read).collect();
    let unknown = read.iter().filter(|run| run.observed == Some(false)).count();
    let mut parts =
        vec![format!("Read {} ({} observed, {unknown} unknown)", count(read.len(), "run"), read.len() - unknown)];
    let others = [
        (RunStatus::AlreadyStored, "already stored"),
        (RunStatus::Unfinished, "not finished yet"),
        (RunStatus::Failed, "failed"),
    ];
    parts.extend(
        others
            .into_iter()
            .filter(|(status, _)| summary.count(*status) > 0)
            .map(|(status, phrase)| format!("{} {phrase}", summary.count(status))),
    );
    parts.extend((summary.payloads > 0).then(|| count(summary.payloads, "payload")));
    output.text(&crate::text::terminal(&format!("{}. The store is {}.\n", parts.join(", "), store.name())))?;
    if read.is_empty() {
        output.text(if summary.runs.is_empty() {
            "The flags select no run of these sources.\n"
        } else {
            "`denylens rank namespaces` ranks what is stored.\n"
        })?;
        return output.finish();
    }
    let session = Session::open(store, &Settings::default()).await?;
    let view = session
        .view(&Selection { runs: read.iter().filter_map(|run| run.run_id.clone()).collect(), ..Selection::default() })
        .await?;
    for by in ["namespace", "operator"] {
        let ranking = super::rank::ranking(&view, by, Some(TOP)).await?.drop_columns(&[
            "failed_runs",
            "last_run",
            "failed_unblocked_runs",
        ])?;
        let batches = view.batches(ranking).await?;
        if batches.iter().all(|batch| batch.num_rows() == 0) {
            let others = read.iter().filter_map(|run| run.breakages).sum::<i64>();
            let note = if others > 0 {
                format!(" `denylens explain RUN` shows {} of other kinds.", count(others, "breakage"))
            } else {
                String::new()
            };
            output.text(&format!("No pod security denial was found in what could be read.{note}\n"))?;
            break;
        }
        output.text("\n")?;
        batches.iter().try_for_each(|batch| output.batch(batch))?;
    }
    if let [only] = &read[..]
        && only.breakages > Some(0)
    {
        output.text(&crate::text::terminal(&format!(
            "\n`denylens explain {}` says why, and how to fix it.\n",
            only.run_id.as_deref().unwrap_or_default()
        )))?;
    }
    output.finish()
}

/// Ingests one run that a command was given, and returns its id.
pub async fn fetch_one(store: &Store, source: &str, network: &Network, unfinished: bool) -> Result<String> {
    if !matches!(locate::parse(source)?, locate::Source::Run(_) | locate::Source::Path(_)) {
        bail!("{source} names many runs; give the URL of one, or `denylens ingest` it first");
    }
    match &fetch_all(store, source, network, unfinished).await?.runs[..] {
        [run] if run.status == RunStatus::Unfinished => bail!("{source} has not finished; try again when it has"),
        [ingest::RunReport { run_id: Some(run_id), .. }] => Ok(run_id.clone()),
        runs => bail!("{source} holds {}; name one of them", count(runs.len(), "run")),
    }
}

/// Ingests a source that a command was given, and fails unless all of it is stored.
pub async fn fetch_all(store: &Store, source: &str, network: &Network, unfinished: bool) -> Result<Summary> {
    let options = Options { concurrency: network.concurrency, unfinished, ..Options::default() };
    let summary = fetch(store, &[source.to_owned()], &options, network, false).await?;
    match summary.runs.iter().find(|run| run.status == RunStatus::Failed) {
        Some(run) => bail!("{}", failure(run)),
        None if summary.interrupted => bail!("interrupted"),
        None => Ok(summary),
    }
}
