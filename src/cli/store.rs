use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail};
use chrono::TimeDelta;

use super::args::{Common, parse_time};
use super::output::Output;
use super::terminal::tell;
use crate::model::Time;
use crate::model::record::record;
use crate::query::{Selection, Session, Settings};
use crate::report::wording::count;
use crate::review::baselines;
use crate::schema::{TABLES, TableGroup};
use crate::store::{DataFile, Keys, RETENTION, Segment, Store};

/// Look after the store
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  denylens store verify\n  denylens store forget --before 365d")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Merge small files, give older ones today's columns, and remove those that nothing uses
    #[command(
        after_help = "Examples:\n  denylens store compact\n  denylens store compact --retention 0s    # only while nothing else reads the store"
    )]
    Compact {
        /// How long a replaced file stays, for the queries that may still read it [default: 24h]
        #[arg(long, value_parser = humantime::parse_duration, value_name = "DURATION")]
        retention: Option<Duration>,
    },
    /// Check every file against its checksum, and name those that are lost or damaged
    #[command(after_help = "Examples:\n  denylens store verify --store s3://ci-history/denylens")]
    Verify,
    /// Write one folder of plain Parquet files for each table
    #[command(
        after_help = "Examples:\n  denylens store export exported\n  duckdb -c \"from 'exported/breakages/*.parquet'\""
    )]
    Export {
        /// The folder to write into
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
    /// Drop runs from every table
    #[command(
        after_help = "Examples:\n  denylens store forget 1562409104817786880\n  denylens store forget --before 2026-01-01"
    )]
    Forget {
        /// The ids of the runs
        #[arg(value_name = "RUN", required_unless_present_any = ["before", "damaged"], conflicts_with = "before")]
        runs: Vec<String>,
        /// Every run that started before this: a date, a time, or a duration such as 365d
        #[arg(long, value_parser = parse_time, value_name = "TIME")]
        before: Option<Time>,
        /// Every run that shares a file that is lost or damaged. Ingest then reads those that still exist again
        #[arg(long, conflicts_with_all = ["runs", "before"])]
        damaged: bool,
    },
}

record! {
    /// The size of one table.
    TableSize {
        /// The table.
        table: String,
        /// Its rows.
        rows: i64,
        /// Its files.
        files: i64,
        /// Their size.
        bytes: i64,
    }
}

pub async fn run(args: Args, common: &Common) -> Result<()> {
    let (store, mut output) = (common.store()?, Output::open(common)?);
    let done = match args.command {
        Command::Compact { retention } => compact(&store, retention).await?,
        Command::Verify => verify(&store).await?,
        Command::Export { folder } => format!(
            "Wrote {} to {}.",
            count(store.export(&store.snapshot().await?, &folder).await?, "file"),
            folder.display()
        ),
        Command::Forget { damaged: true, .. } => {
            let dropped = store.forget_damaged().await?;
            let of_runs = dropped.iter().filter(|segment| segment.group() == Some(TableGroup::Runs));
            let runs = of_runs.map(Segment::lead_rows).sum::<u64>();
            format!("Dropped {} with {}.", count(dropped.len(), "damaged segment"), count(runs, "run"))
        }
        Command::Forget { runs, before, .. } => forget(&store, runs.into_iter().collect(), before).await?,
    };
    if output.is_for_people() {
        output.text(&format!("{}\n", crate::text::terminal(&done)))?;
        return output.finish();
    }
    let snapshot = store.snapshot().await?;
    let sizes = TABLES.iter().map(|table| {
        let sum = |pick: fn(&DataFile) -> u64| snapshot.files_of(table).map(pick).sum::<u64>() as i64;
        TableSize {
            table: table.name.to_owned(),
            rows: sum(|file| file.rows),
            files: sum(|_| 1),
            bytes: sum(|file| file.bytes),
        }
    });
    output.records(&sizes.collect::<Vec<_>>())?;
    output.finish()
}

async fn compact(store: &Store, retention: Option<Duration>) -> Result<String> {
    let before = store.snapshot().await?;
    let after = store.compact().await?;
    let retention = retention.map(|retention| TimeDelta::from_std(retention.min(Duration::from_secs(1 << 30))));
    let removed = store.clean(retention.transpose()?.unwrap_or(RETENTION)).await?;
    let merged = match (before.segments.len(), after.segments.len()) {
        (before, after) if after < before => format!("Merged {before} segments into {after}"),
        _ if after.version > before.version => "Gave the older files today's columns".to_owned(),
        _ => "Nothing to merge".to_owned(),
    };
    Ok(format!("{merged}; removed {}.", count(removed, "unused file")))
}

async fn verify(store: &Store) -> Result<String> {
    let snapshot = store.snapshot().await?;
    let files: Vec<_> = snapshot.segments.iter().flat_map(|segment| segment.files.values()).collect();
    let faults = store.faults(&files, true).await;
    faults.iter().for_each(|fault| tell(&format!("{fault:#}")));
    if !faults.is_empty() {
        bail!("{} of {} cannot be used", faults.len(), count(files.len(), "file"));
    }
    let runs: u64 = snapshot.segments_of(TableGroup::Runs).map(|segment| segment.lead_rows()).sum();
    let megabytes = files.iter().map(|file| file.bytes).sum::<u64>() as f64 / 1e6;
    Ok(format!("The store is whole: {} in {}, {megabytes:.1} MB.", count(runs, "run"), count(files.len(), "file")))
}

async fn forget(store: &Store, named: Keys, before: Option<Time>) -> Result<String> {
    let session = Session::open(store, &Settings::default()).await?;
    let selection = Selection { until: before, runs: named.iter().cloned().collect(), ..Selection::default() };
    let view = session.view(&selection).await?;
    let stored: Keys =
        view.rows::<(String,)>("SELECT run_id FROM runs").await?.into_iter().map(|(run_id,)| run_id).collect();
    if let Some(unknown) = named.difference(&stored).next() {
        bail!(
            "the store has no run {unknown}, so nothing was dropped; `denylens sql 'select run_id, url from runs'` lists them"
        );
    }
    warn_of_lost_baselines(&session, &selection).await;
    let dropped = store.forget(&stored).await?.len();
    Ok(format!(
        "Dropped {}. Their files stay for a day, or until `denylens store compact --retention 0s`.",
        count(dropped, "run")
    ))
}

/// Says which open findings would lose their baseline with these runs. It never fails, because forgetting runs is
/// also how a damaged store is mended.
async fn warn_of_lost_baselines(session: &Session, forgotten: &Selection) {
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
