//! Removes the files that no running reader or writer can need.

use anyhow::{Context, Result};
use bytes::Bytes;
use chrono::{SubsecRound, TimeDelta, Utc};
use uuid::Uuid;

use super::backend::STAGING;
use super::commit::Change;
use super::location::Store;
use super::log::{LOG_FOLDER, SNAPSHOT_FILE, entry_path};
use super::segment::{DATA_FOLDER, made_at};
use super::snapshot::Snapshot;
use crate::model::Time;

/// How long a replaced file stays, and so how long a query may run.
pub const RETENTION: TimeDelta = TimeDelta::hours(24);
const CLEANING_INTERVAL: TimeDelta = TimeDelta::hours(12);
const LOG_RETENTION: TimeDelta = TimeDelta::days(7);
/// A staged file may be another writer's at this moment, however short the retention.
const STAGING_RETENTION: TimeDelta = TimeDelta::hours(1);
/// How far this machine's clock may be ahead of the store's. A bucket's times have no fractions of a second.
const CLOCK_TOLERANCE: TimeDelta = TimeDelta::minutes(1);

impl Store {
    /// Removes the files that have been out of use for `retention`, and says how many.
    pub async fn clean(&self, retention: TimeDelta) -> Result<usize> {
        let now = self.time_no_later_than_the_stores(Utc::now()).await?;
        self.clean_at(now, retention).await
    }

    pub(super) async fn clean_if_due(&self, snapshot: &Snapshot) -> Result<()> {
        if is_cleaning_due(snapshot, Utc::now()) {
            self.clean(RETENTION).await?;
        }
        Ok(())
    }

    /// A clock that is ahead would remove files that readers still need. The time of a fresh write shows the store's own.
    pub(super) async fn time_no_later_than_the_stores(&self, own_time: Time) -> Result<Time> {
        self.refresh_copy(self.snapshot().await?).await?;
        let written = self.backend.head(SNAPSHOT_FILE).await?.context("snapshot.json has vanished")?.modified;
        Ok(if own_time - written > CLOCK_TOLERANCE { written } else { own_time })
    }

    pub(super) async fn clean_at(&self, now: Time, retention: TimeDelta) -> Result<usize> {
        // Segment ids hold whole milliseconds, so the floor does too.
        let floor = (now - retention).trunc_subsecs(3);
        // From this commit on, a stalled writer must write its files again instead of naming removed ones.
        let committed = self.commit(async |_| Ok(Change { floor: Some(floor), ..Change::default() })).await?;
        // Other readers start from the copy, so it must not name what is about to go.
        let snapshot = self.refresh_copy(committed).await?;
        let mut unused = self.unused_data(&snapshot, floor).await?;
        unused.extend(self.abandoned_staging(floor.min(now - STAGING_RETENTION)).await?);
        for path in &unused {
            self.backend.delete(path).await?;
        }
        self.empty_old_entries(&snapshot, now - LOG_RETENTION).await?;
        Ok(unused.len())
    }

    async fn unused_data(&self, snapshot: &Snapshot, floor: Time) -> Result<Vec<String>> {
        let mut needed = snapshot.segment_ids();
        needed.extend(snapshot.retired.keys());
        let is_unused = |path: &String| {
            let id = path.rsplit('/').next().and_then(|name| name.strip_suffix(".parquet")?.parse::<Uuid>().ok());
            id.is_some_and(|id| id.get_version_num() == 7 && made_at(id) < floor && !needed.contains(&id))
        };
        Ok(self.backend.list(DATA_FOLDER).await?.into_iter().map(|file| file.path).filter(is_unused).collect())
    }

    async fn abandoned_staging(&self, before: Time) -> Result<Vec<String>> {
        let staged = self.backend.list(STAGING).await?.into_iter();
        let abandoned = staged.filter(|file| file.path.starts_with("tmp/.tmp") && file.modified < before);
        Ok(abandoned.map(|file| file.path).collect())
    }

    /// They keep their names, because a freed number could be won again by a stalled writer.
    async fn empty_old_entries(&self, snapshot: &Snapshot, before: Time) -> Result<()> {
        let newest = entry_path(snapshot.version);
        for entry in self.backend.list(LOG_FOLDER).await? {
            let is_earlier_entry = entry.path.len() == newest.len() && entry.path < newest;
            if is_earlier_entry && entry.bytes > 0 && entry.modified < before {
                self.backend.put(&entry.path, Bytes::new()).await?;
            }
        }
        Ok(())
    }
}

/// Whether the last clean-up is long ago, and the store is old enough to hold anything to remove.
pub fn is_cleaning_due(snapshot: &Snapshot, now: Time) -> bool {
    let due_before = now - RETENTION - CLEANING_INTERVAL;
    let made = snapshot.segments.iter().map(|segment| made_at(segment.id));
    snapshot.floor < due_before && made.chain(snapshot.retired.values().copied()).any(|time| time < due_before)
}
