//! Joins the first stages: finds runs, reads several at once, and commits them in batches.

mod aggregator;
mod batch;
mod conclude;
mod discover;
mod on_disk;
mod options;
mod parsers;
mod payloads;
mod queue;
mod read;
mod refresh;
mod remote;
mod summary;
mod warnings;

use std::pin::pin;
use std::sync::Arc;

use anyhow::Result;
use batch::Batch;
use conclude::{Done, Read};
use futures::StreamExt;
use futures::stream::FuturesUnordered;
pub use on_disk::read_files;
pub use options::Options;
use options::Request;
pub use parsers::STACK_BYTES;
use parsers::cores;
use queue::{Queue, Turn};
use read::Reader;
use refresh::{Decision, StoredRuns};
pub use summary::{Progress, RunReport, RunStatus, Summary, Warning};

use crate::model::ArtifactKind;
use crate::source::RunAddress;
use crate::source::gcs::Gcs;
use crate::source::locate::Source;
use crate::store::Store;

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
    let mut batch = Batch::new(store, options.force);
    summary.payloads = found.payloads.len();
    found.payloads.iter().try_for_each(|payload| batch.add_payload(payload))?;

    let mut stored = StoredRuns::load(store, &snapshot, &found.runs).await?;
    let due: Vec<_> = found.runs.iter().filter(|run| stored.is_due(run, &options.with, options.force)).collect();
    progress(Progress::Found(due.len()));
    let due: Vec<_> = due.into_iter().filter_map(RunAddress::run_id).collect();
    let queue = Queue::new(found.runs);
    stored.load_artifacts(due.into_iter().chain(queue.candidates().filter_map(RunAddress::run_id))).await?;

    let mut ingest = Ingest { options, progress, stored, queue, batch, summary };
    ingest.read_all(Arc::new(Reader::new(gcs, options.clone())), stop).await?;
    ingest.finish().await
}

/// An ingest whose runs have been found.
struct Ingest<'a> {
    options: &'a Options,
    progress: &'a (dyn Fn(Progress) + Sync),
    stored: StoredRuns<'a>,
    queue: Queue,
    batch: Batch<'a>,
    summary: Summary,
}

impl Ingest<'_> {
    async fn read_all(&mut self, reader: Arc<Reader>, mut stop: impl Future<Output = ()> + Unpin) -> Result<()> {
        let (mut reads, max_reads) = (FuturesUnordered::new(), self.options.concurrency.max(cores()));
        loop {
            while reads.len() < max_reads
                && let Some((turn, request)) = self.next_due()
            {
                // Spawned, so that reading goes on while a batch is being committed.
                let reader = reader.clone();
                reads.push(tokio::spawn(async move { (reader.read(&turn.address, request).await, turn) }));
            }
            tokio::select! {
                next = reads.next() => {
                    let Some((result, turn)) = next.transpose()? else { return Ok(()) };
                    self.take(&turn, result).await?;
                    (self.progress)(Progress::Done);
                }
                () = self.batch.deadline() => {}
                () = &mut stop => {
                    self.summary.interrupted = true;
                    return Ok(());
                }
            }
            if self.batch.is_due() {
                self.summary.warnings.extend(self.batch.commit().await?);
            }
        }
    }

    /// The next run to read. Those for which the stored run will do are noted on the way.
    fn next_due(&mut self) -> Option<(Turn, Request)> {
        loop {
            let turn = self.queue.next()?;
            let (address, options) = (&turn.address, self.options);
            let mut with = options.with.clone();
            with.extend(turn.for_workloads.then_some(ArtifactKind::Workloads));
            if self.stored.is_due(address, &with, options.force) {
                if !self.stored.is_due(address, &options.with, options.force) {
                    (self.progress)(Progress::Found(1));
                }
                let request = self.stored.request(address, &with, options);
                return Some((turn, request));
            }
            self.summary.note(address, RunStatus::AlreadyStored);
            if turn.for_workloads {
                let has_workloads = self.stored.reading_of(address).is_some_and(|run| run.has(ArtifactKind::Workloads));
                self.queue.settle(&address.job, has_workloads);
            }
        }
    }

    /// Notes how reading a run went.
    async fn take(&mut self, Turn { address, for_workloads }: &Turn, result: Result<Read>) -> Result<()> {
        if *for_workloads {
            let has_workloads =
                matches!(&result, Ok(Read::Done(done)) if done.run.evidence.contains(&ArtifactKind::Workloads));
            self.queue.settle(&address.job, has_workloads);
        }
        match result {
            Ok(Read::Done(done)) => self.take_rows(address, *done).await?,
            Ok(Read::OutsideWindow) => {}
            Ok(Read::Unfinished) => self.summary.note(address, RunStatus::Unfinished),
            Err(error) => self.summary.fail(address.run_id(), address, &error),
        }
        Ok(())
    }

    /// Adds a run's rows to the batch, unless the stored ones stay.
    async fn take_rows(&mut self, address: &RunAddress, done: Done) -> Result<()> {
        let report = |status| RunReport::new(Some(done.run.run_id.clone()), address, status);
        match self.stored.decide(&done.run, &done.artifacts, self.options.force).await? {
            Decision::AlreadyStored => self.summary.add(report(RunStatus::AlreadyStored), Vec::new()),
            Decision::Refuse(reason) => {
                let warning = Warning::new(address, format!("the stored run stays: {reason}"));
                self.summary.add(report(RunStatus::AlreadyStored), vec![warning]);
            }
            Decision::Store => {
                let (observed, breakages) = (Some(done.run.observed), Some(done.breakages as i64));
                let warnings = self.warnings_about(address, &done);
                self.summary.add(RunReport { observed, breakages, ..report(RunStatus::Read) }, warnings);
                self.batch.add_run(done);
            }
        }
        Ok(())
    }

    fn warnings_about(&self, address: &RunAddress, done: &Done) -> Vec<Warning> {
        let changed = self.stored.other_run_at(&done.run).map(|earlier| {
            let run_id = &done.run.run_id;
            format!("it is already stored as run {earlier}, but has changed and is now also run {run_id}; `denylens store forget {earlier}` drops the old one")
        });
        let name = address.run_id().map_or_else(|| address.to_string(), |id| format!("run {id}"));
        let warning = |text: &String| {
            let is_subject = |path: &str| text.strip_prefix(path).is_some_and(|rest| rest.starts_with(' '));
            let artifact = done.artifacts.iter().find(|artifact| is_subject(&artifact.path));
            Warning { artifact_status: artifact.map(|artifact| artifact.status), ..Warning::new(&name, text.clone()) }
        };
        changed.iter().chain(&done.warnings).map(warning).collect()
    }

    async fn finish(self) -> Result<Summary> {
        let Self { mut batch, mut summary, .. } = self;
        // Sources that all failed leave no store behind.
        if !batch.is_empty() || summary.count(RunStatus::Failed) == 0 || summary.worth_retrying {
            summary.warnings.extend(batch.commit().await?);
        }
        summary.runs.sort_by(|a, b| (&a.run_id, &a.source).cmp(&(&b.run_id, &b.source)));
        summary.warnings.sort_by(|a, b| a.subject.cmp(&b.subject));
        Ok(summary)
    }
}
