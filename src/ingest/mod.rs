//! Joins the first stages: finds runs, reads several at once, and commits them in batches.

mod batch;
mod discover;
mod read;
mod refresh;
mod remote;

use std::pin::pin;
use std::sync::Arc;

use anyhow::Result;
use batch::Batch;
use futures::{StreamExt, stream};
use read::{Read, Reader};
pub use read::{cores, read_files};
use refresh::{Known, Request};

use crate::model::record::record;
use crate::model::rows::RunRows;
use crate::model::{ArtifactKind, ArtifactStatus, KeptEvents, Time, vocabulary};
use crate::source::RunAddress;
use crate::source::gcs::Gcs;
use crate::source::http::Fault;
use crate::source::locate::Source;
use crate::store::Store;

#[derive(Debug, Clone)]
pub struct Options {
    pub since: Option<Time>,
    pub until: Option<Time>,
    /// The newest so many finished runs of each job, or payloads of each stream.
    pub last: Option<usize>,
    pub with: Vec<ArtifactKind>,
    pub kept_events: KeptEvents,
    pub force: bool,
    /// The shard, from 1, and the number of shards.
    pub shard: (u64, u64),
    pub concurrency: usize,
}

vocabulary! { "snake_case",
    /// What became of a run.
    Fate {
        Read,
        AlreadyStored,
        Unfinished,
        Failed,
    }
}

record! {
    /// What an ingest did with one run.
    RunReport {
        /// The run. NULL for a source that could not be listed or read.
        run_id: Option<String>,
        /// An address that `ingest` takes.
        source: String,
        /// `read`, `already_stored`, `unfinished` or `failed`.
        status: Fate,
        /// Whether a run that was read is observed.
        observed: Option<bool>,
        /// How many breakages a run that was read has.
        breakages: Option<i64>,
        /// Why it failed.
        problem: Option<String>,
    }
}

#[derive(Default)]
pub struct Summary {
    pub runs: Vec<RunReport>,
    pub payloads: usize,
    /// Some failure may pass if it is tried again.
    pub worth_retrying: bool,
    pub interrupted: bool,
}

/// What an ingest says while it runs.
pub enum Progress {
    /// So many runs are to be read.
    Found(usize),
    Done,
    Warning(String),
}

impl RunReport {
    fn new(run_id: Option<String>, source: &impl ToString, status: Fate) -> Self {
        Self { run_id, source: source.to_string(), status, observed: None, breakages: None, problem: None }
    }
}

impl Summary {
    pub fn count(&self, fate: Fate) -> usize {
        self.runs.iter().filter(|run| run.status == fate).count()
    }

    fn note(&mut self, run_id: Option<String>, source: &impl ToString, status: Fate) {
        self.runs.push(RunReport::new(run_id, source, status));
    }

    fn fail(&mut self, run_id: Option<String>, source: &impl ToString, error: &anyhow::Error) {
        self.worth_retrying |= matches!(error.downcast_ref(), Some(Fault::Passing { .. }));
        self.runs
            .push(RunReport { problem: Some(format!("{error:#}")), ..RunReport::new(run_id, source, Fate::Failed) });
    }
}

/// Reads the runs of `sources` into `store`. When `stop` completes, it commits the finished ones and returns.
pub async fn ingest(
    store: &Store,
    gcs: Arc<Gcs>,
    sources: &[(String, Source)],
    options: &Options,
    progress: &(dyn Fn(Progress) + Sync),
    stop: impl Future<Output = ()>,
) -> Result<Summary> {
    let (mut summary, mut stop) = (Summary::default(), pin!(stop));
    let snapshot = store.snapshot_or_empty().await?;
    let found = tokio::select! {
        found = discover::runs(&gcs, sources, options, (store, &snapshot), &mut summary) => found?,
        () = &mut stop => return Ok(Summary { interrupted: true, ..Summary::default() }),
    };
    let mut batch = Batch::new(store, options.force, progress);
    summary.payloads = found.payloads.len();
    found.payloads.iter().try_for_each(|payload| batch.add_payload(payload))?;
    let known = Known::load(store, &snapshot, &found.runs).await?;
    let mut due = Vec::new();
    for address in found.runs {
        match known.request(address.run_id().as_deref(), address.is_remote(), options) {
            Some(request) => due.push((address, request)),
            None => summary.note(address.run_id(), &address, Fate::AlreadyStored),
        }
    }
    progress(Progress::Found(due.len()));
    let whole = known.whole_artifacts(store, &snapshot, due.iter().filter_map(|(address, _)| address.run_id())).await?;
    let reader = Arc::new(Reader::new(gcs, options.clone()));
    let reads = due.into_iter().map(|(address, request)| {
        let must_have = address.run_id().and_then(|id| whole.get(&id).cloned()).unwrap_or_default();
        let (reader, request) = (reader.clone(), Request { must_have, ..request });
        // Spawned, so that reading goes on while a batch is being committed.
        tokio::spawn(async move { (reader.read(&address, request).await, address) })
    });
    let mut reads = stream::iter(reads).buffer_unordered(options.concurrency.max(cores()));
    loop {
        tokio::select! {
            next = reads.next() => {
                let Some((result, address)) = next.transpose()? else { break };
                take(result, &address, (&known, options), &mut batch, &mut summary, progress);
                progress(Progress::Done);
            }
            () = batch.deadline() => {}
            () = &mut stop => {
                summary.interrupted = true;
                break;
            }
        }
        if batch.is_due() {
            batch.commit().await?;
        }
    }
    // Sources that all failed leave no store behind.
    if !batch.is_empty() || summary.count(Fate::Failed) == 0 || summary.worth_retrying {
        batch.commit().await?;
    }
    summary.runs.sort_by(|a, b| (&a.run_id, &a.source).cmp(&(&b.run_id, &b.source)));
    Ok(summary)
}

/// Notes how reading a run went, and adds its rows to the batch if they are to be stored.
fn take(
    result: Result<Read>,
    address: &RunAddress,
    (known, options): (&Known, &Options),
    batch: &mut Batch,
    summary: &mut Summary,
    progress: &dyn Fn(Progress),
) {
    let done = match result {
        Ok(Read::Done(done)) => done,
        Ok(Read::OutsideWindow) => return,
        Ok(Read::Unfinished) => return summary.note(address.run_id(), address, Fate::Unfinished),
        Err(error) => return summary.fail(address.run_id(), address, &error),
    };
    let (run_id, warn) = (&done.run.run_id, |text| progress(Progress::Warning(text)));
    let is_stored = address.run_id().is_none() && known.request(Some(run_id), false, options).is_none();
    if let Some(path) = &done.lost_artifact {
        warn(format!("{address}: {path} is no longer whole, so the stored run stays"));
    }
    if is_stored || done.lost_artifact.is_some() {
        return summary.note(Some(run_id.clone()), address, Fate::AlreadyStored);
    }
    if let Some(earlier) = known.other_run_at(&done.run) {
        warn(format!(
            "{address} is already stored as run {earlier}, but has changed and is now also run {run_id}; `denylens store forget {earlier}` drops the old one"
        ));
    }
    let name = address.run_id().map_or_else(|| address.to_string(), |id| format!("run {id}"));
    done.warnings.iter().for_each(|warning| warn(format!("{name}: {warning}")));
    let report = RunReport::new(Some(run_id.clone()), address, Fate::Read);
    summary.runs.push(RunReport {
        observed: Some(done.run.observed),
        breakages: Some(done.breakages as i64),
        ..report
    });
    batch.add_run(*done);
}

/// A line for each of a run's first damaged artifacts.
fn damage_warnings(rows: &RunRows, unrecognised: &[String]) -> Vec<String> {
    const MAX_NAMED: usize = 5;
    // Many namespaces have no events and many clusters no StatefulSets, so an empty file matters only if it is the reason.
    let matters = |status| status != ArtifactStatus::Ok && (status != ArtifactStatus::Empty || !rows.run.observed);
    let damaged: Vec<_> = rows
        .artifacts
        .iter()
        .filter(|artifact| matters(artifact.status) && !unrecognised.contains(&artifact.path))
        .collect();
    let mut warnings: Vec<_> = damaged
        .iter()
        .take(MAX_NAMED)
        .map(|artifact| {
            format!(
                "{} is {}: {}",
                artifact.path,
                artifact.status.to_string().replace('_', " "),
                artifact.problem.as_deref().unwrap_or_default()
            )
        })
        .collect();
    if damaged.len() > MAX_NAMED {
        warnings.push(format!(
            "{} more artifacts are damaged; the table `artifacts` lists them",
            damaged.len() - MAX_NAMED
        ));
    }
    if !unrecognised.is_empty() && rows.run.job_type == crate::model::JobType::Local {
        let more = unrecognised.len().saturating_sub(MAX_NAMED);
        let names = unrecognised[..unrecognised.len() - more].join(", ")
            + &if more > 0 { format!(" and {more} more") } else { String::new() };
        warnings.push(format!("no denial and no kind of artifact that denylens knows was found in {names}"));
    }
    warnings
}
