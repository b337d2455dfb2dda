//! The runs that are read and not yet committed.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use anyhow::Result;
use arrow::array::RecordBatch;
use tokio::time::Instant;

use super::Progress;
use super::read::Done;
use super::refresh::Stored;
use crate::model::ArtifactKind;
use crate::model::rows::PayloadRows;
use crate::schema::{Entry, TableGroup, from_batches};
use crate::store::{Keys, Precedence, Store, keys_of};

/// A batch is committed at whichever of these comes first. They bound both memory and what a kill loses.
const MAX_RUNS: usize = 200;
const MAX_BYTES: usize = 24 << 20;
const MAX_AGE: Duration = Duration::from_secs(30);

pub struct Batch<'a> {
    store: &'a Store,
    progress: &'a (dyn Fn(Progress) + Sync),
    force: bool,
    entries: Vec<Entry>,
    /// The `--with` kinds of each run.
    runs: HashMap<String, Vec<ArtifactKind>>,
    bytes: usize,
    started: Option<Instant>,
    /// The payloads whose images this ingest has already offered.
    with_images: HashSet<String>,
}

impl<'a> Batch<'a> {
    pub fn new(store: &'a Store, force: bool, progress: &'a (dyn Fn(Progress) + Sync)) -> Self {
        Self {
            store,
            progress,
            force,
            entries: Vec::new(),
            runs: HashMap::new(),
            bytes: 0,
            started: None,
            with_images: HashSet::new(),
        }
    }

    pub fn add_run(&mut self, done: Done) {
        self.runs.insert(done.run.run_id, done.run.read_with);
        self.add(done.entry);
        if let Some(images) = done.images.filter(|images| self.with_images.insert(images.key.clone())) {
            self.add(images);
        }
    }

    pub fn add_payload(&mut self, payload: &PayloadRows) -> Result<()> {
        self.add(Entry::of_payload(payload)?);
        Ok(())
    }

    fn add(&mut self, entry: Entry) {
        self.started.get_or_insert_with(Instant::now);
        self.bytes += entry.bytes();
        self.entries.push(entry);
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn is_due(&self) -> bool {
        self.runs.len() >= MAX_RUNS
            || self.bytes >= MAX_BYTES
            || self.started.is_some_and(|started| started.elapsed() >= MAX_AGE)
    }

    /// Completes when the batch is due for its age.
    pub async fn deadline(&self) {
        match self.started {
            Some(started) => tokio::time::sleep_until(started + MAX_AGE).await,
            None => std::future::pending().await,
        }
    }

    pub async fn commit(&mut self) -> Result<()> {
        let snapshot = self.store.add(&self.entries, self).await?;
        tracing::debug!(runs = self.runs.len(), version = snapshot.version, "committed");
        let was_empty = self.is_empty();
        (self.bytes, self.started) = (0, None);
        self.entries.clear();
        self.runs.clear();
        if !was_empty && let Err(error) = self.store.tidy(snapshot).await {
            (self.progress)(Progress::Warning(format!("the runs are stored, but the store was not tidied: {error:#}")));
        }
        Ok(())
    }
}

/// Another writer may have stored the same run since this one looked.
impl Precedence for Batch<'_> {
    fn columns(&self, family: TableGroup) -> &'static [&'static str] {
        if family == TableGroup::Runs { Stored::COLUMNS } else { &[] }
    }

    fn stays(&self, family: TableGroup, stored: &[RecordBatch]) -> Result<Keys> {
        Ok(match family {
            TableGroup::Runs => {
                let stays = |run: &Stored| {
                    let with = &self.runs[&run.run_id];
                    run.covers(with) && (!self.force || run.exceeds(with))
                };
                from_batches::<Stored>(stored)?.into_iter().filter(stays).map(|run| run.run_id).collect()
            }
            // A payload's images never change, but its phase and its jobs do.
            TableGroup::Images if !self.force => keys_of(stored),
            TableGroup::Images | TableGroup::Releases => Keys::new(),
        })
    }
}
