//! The runs that are read and not yet committed.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use anyhow::Result;
use arrow::array::RecordBatch;
use tokio::time::Instant;

use super::conclude::Done;
use super::refresh::Reading;
use super::summary::Warning;
use crate::model::rows::PayloadRows;
use crate::schema::{TableGroup, from_batches};
use crate::store::{Entries, Entry, Keys, Precedence, Store, keys_of};

/// A batch is committed at whichever of these comes first. They bound both memory and what a kill loses.
const MAX_RUNS: usize = 200;
const MAX_BYTES: usize = 24 << 20;
const MAX_AGE: Duration = Duration::from_secs(30);

pub struct Batch<'a> {
    store: &'a Store,
    force: bool,
    entries: Vec<Entry>,
    /// By run.
    readings: HashMap<String, Reading>,
    bytes: usize,
    started: Option<Instant>,
    /// The payloads whose images this ingest has already offered.
    with_images: HashSet<String>,
}

impl<'a> Batch<'a> {
    pub fn new(store: &'a Store, force: bool) -> Self {
        let (entries, readings, with_images) = Default::default();
        Self { store, force, entries, readings, bytes: 0, started: None, with_images }
    }

    pub fn add_run(&mut self, done: Done) {
        self.readings.insert(done.run.run_id.clone(), Reading::of(&done.run));
        for entry in done.entries {
            if entry.group != TableGroup::Images || self.with_images.insert(entry.key.clone()) {
                self.add(entry);
            }
        }
    }

    pub fn add_payload(&mut self, payload: &PayloadRows) -> Result<()> {
        let mut entries = Entries::default();
        payload.write_to(&mut entries)?;
        entries.into_vec().into_iter().for_each(|entry| self.add(entry));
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
        self.readings.len() >= MAX_RUNS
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

    /// Commits, and then tidies the store. If only that fails, it is a warning.
    pub async fn commit(&mut self) -> Result<Option<Warning>> {
        let snapshot = self.store.add(&self.entries, self).await?;
        tracing::debug!(runs = self.readings.len(), version = snapshot.version, "committed");
        if self.is_empty() {
            return Ok(None);
        }
        (self.bytes, self.started) = (0, None);
        self.entries.clear();
        self.readings.clear();
        let warning =
            |error| Warning::new(&self.store.name(), format!("the runs are stored, but tidying failed: {error:#}"));
        Ok(self.store.tidy(snapshot).await.err().map(warning))
    }
}

/// Another writer may have stored the same run since this one looked.
impl Precedence for Batch<'_> {
    fn columns(&self, group: TableGroup) -> &'static [&'static str] {
        if group == TableGroup::Runs { Reading::COLUMNS } else { &[] }
    }

    fn stays(&self, group: TableGroup, stored: &[RecordBatch]) -> Result<Keys> {
        Ok(match group {
            TableGroup::Runs => {
                let stays = |stored: &Reading| !self.readings[&stored.run_id].replaces(stored, self.force);
                from_batches::<Reading>(stored)?.into_iter().filter(stays).map(|stored| stored.run_id).collect()
            }
            // A payload's images never change, but its phase and its jobs do.
            TableGroup::Images if !self.force => keys_of(stored),
            TableGroup::Images | TableGroup::Releases => Keys::new(),
        })
    }
}
