//! Removes the files that no running reader or writer can need.

use std::collections::BTreeSet;

use anyhow::Result;
use bytes::Bytes;
use chrono::{TimeDelta, Utc};
use uuid::Uuid;

use super::backend::STAGING;
use super::commit::Change;
use super::log::{LOG_FOLDER, entry_path};
use super::segment::{DATA_FOLDER, made_at};
use super::{Snapshot, Store};

/// How long a replaced file stays, and so how long a query may run.
pub const RETENTION: TimeDelta = TimeDelta::hours(24);
const CLEANING_INTERVAL: TimeDelta = TimeDelta::hours(12);
const LOG_RETENTION: TimeDelta = TimeDelta::days(7);

impl Store {
    pub(super) async fn clean_if_due(&self, snapshot: &Snapshot) -> Result<()> {
        let due_before = Utc::now() - RETENTION - CLEANING_INTERVAL;
        let oldest =
            snapshot.segments.iter().map(|segment| made_at(segment.id)).chain(snapshot.retired.values().copied()).min();
        if snapshot.floor < due_before && oldest.is_some_and(|oldest| oldest < due_before) {
            self.clean(RETENTION).await?;
        }
        Ok(())
    }

    /// Removes the files that have been out of use for `retention`, and says how many.
    pub async fn clean(&self, retention: TimeDelta) -> Result<usize> {
        // From this commit on, a stalled writer must write its files again instead of naming removed ones.
        // Segment ids hold whole milliseconds, so the floor does too.
        let floor = chrono::SubsecRound::trunc_subsecs(Utc::now() - retention, 3);
        let committed = self.commit(async |_| Ok(Change { floor: Some(floor), ..Change::default() })).await?;
        // Other readers start from the copy, so it must not name what is about to go.
        let snapshot = self.refresh_copy(committed).await?;
        let needed: BTreeSet<Uuid> =
            snapshot.segments.iter().map(|segment| segment.id).chain(snapshot.retired.keys().copied()).collect();
        let is_unused = |path: &str| {
            let id = path.rsplit('/').next().and_then(|name| name.strip_suffix(".parquet")?.parse::<Uuid>().ok());
            id.is_some_and(|id| id.get_version_num() == 7 && made_at(id) < floor && !needed.contains(&id))
        };
        let data = self.backend.list(DATA_FOLDER).await?.into_iter().filter(|file| is_unused(&file.path));
        // A staged file may be another writer's at this moment, however short the retention.
        let abandoned_before = floor.min(Utc::now() - TimeDelta::hours(1));
        let staged = self
            .backend
            .list(STAGING)
            .await?
            .into_iter()
            .filter(|file| file.path.starts_with("tmp/.tmp") && file.modified < abandoned_before);
        let unused: Vec<_> = data.chain(staged).collect();
        for file in &unused {
            self.backend.delete(&file.path).await?;
        }
        // Old entries are emptied but keep their names: a freed number could be won again by a stalled writer.
        let (newest, old) = (entry_path(snapshot.version), Utc::now() - LOG_RETENTION);
        for entry in self.backend.list(LOG_FOLDER).await? {
            if entry.bytes > 0 && entry.modified < old && entry.path < newest && entry.path.len() == newest.len() {
                self.backend.put(&entry.path, Bytes::new()).await?;
            }
        }
        Ok(unused.len())
    }
}
