//! Commits: write the files, then create the next log entry. Whoever creates it has won; the others try again.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use arrow::array::RecordBatch;
use chrono::Utc;
use uuid::Uuid;

use super::log::{FORMAT, entry_path};
use super::segment::{Keys, Segment, keys_of, made_at};
use super::{Snapshot, Store};
use crate::model::Time;
use crate::schema::{Entry, TableGroup};

/// Every lost race means that another writer committed, so only a very crowded store gets here.
const MAX_ATTEMPTS: u32 = 1000;
/// How often a write of the log entry is repeated when its outcome is not known.
const MAX_UNANSWERED_WRITES: u32 = 3;

/// A change whose files are written.
#[derive(Default)]
pub(super) struct Change {
    pub added: Vec<Segment>,
    pub removed: Vec<Uuid>,
    /// The keys that `added` brings, which no other writer may have brought in the meantime.
    pub claimed: BTreeMap<TableGroup, Keys>,
    pub floor: Option<Time>,
}

/// Decides between an entry and the stored one of the same key.
pub trait Precedence: Sync {
    /// The columns of the family's first table that the decision needs.
    fn columns(&self, family: TableGroup) -> &'static [&'static str];

    /// Of these stored rows, the keys that stay as they are.
    fn stays(&self, family: TableGroup, stored: &[RecordBatch]) -> Result<Keys>;
}

impl Store {
    /// Adds the entries in one commit, so that each is in every table or in none. Makes the store if there is none.
    pub async fn add(&self, entries: &[Entry], precedence: &dyn Precedence) -> Result<Snapshot> {
        self.commit(async |base| {
            let mut change = Change::default();
            for family in TableGroup::ALL {
                let mut fresh: BTreeMap<&str, &Entry> = entries
                    .iter()
                    .filter(|entry| entry.family == family)
                    .map(|entry| (entry.key.as_str(), entry))
                    .collect();
                let keys: Keys = fresh.keys().map(|key| (*key).to_owned()).collect();
                for segment in base.segments_of(family).filter(|segment| segment.may_hold_any(&keys)) {
                    let stored = self
                        .rows_of(segment, family.lead(), precedence.columns(family), |key| keys.contains(key))
                        .await?;
                    let staying = precedence.stays(family, &stored)?;
                    fresh.retain(|key, _| !staying.contains(*key));
                    self.drop_keys(segment, &keys_of(&stored) - &staying, &mut change).await?;
                }
                if !fresh.is_empty() {
                    change.added.push(self.write_entries(family, &Vec::from_iter(fresh.into_values())).await?);
                    change.claimed.insert(family, keys);
                }
            }
            Ok(change)
        })
        .await
    }

    /// Removes runs, and gives the ids of those that were there.
    pub async fn forget(&self, run_ids: &Keys) -> Result<Keys> {
        let mut forgotten = Keys::new();
        self.snapshot().await?;
        self.commit(async |base| {
            let mut change = Change::default();
            forgotten.clear();
            for segment in base.segments_of(TableGroup::Runs).filter(|segment| segment.may_hold_any(run_ids)) {
                let held =
                    keys_of(&self.rows_of(segment, TableGroup::Runs.lead(), &[], |key| run_ids.contains(key)).await?);
                forgotten.extend(held.iter().cloned());
                self.drop_keys(segment, held, &mut change).await?;
            }
            Ok(change)
        })
        .await?;
        Ok(forgotten)
    }

    /// Swaps a segment for a copy without `keys`.
    async fn drop_keys(&self, segment: &Segment, keys: Keys, change: &mut Change) -> Result<()> {
        if keys.is_empty() {
            return Ok(());
        }
        change.removed.push(segment.id);
        if segment.family == TableGroup::Images || segment.lead_rows() > keys.len() as u64 {
            change.added.push(self.write_merged(&[segment], Arc::new(keys)).await?);
        }
        Ok(())
    }

    /// Commits what `plan` makes of the newest snapshot, and plans again if another writer got in its way.
    pub(super) async fn commit(&self, mut plan: impl AsyncFnMut(&Snapshot) -> Result<Change>) -> Result<Snapshot> {
        let mut base = self.snapshot_or_empty().await?;
        let mut change = plan(&base).await?;
        for attempt in 1..=MAX_ATTEMPTS {
            if base.version > 0 && change.added.is_empty() && change.removed.is_empty() && change.floor.is_none() {
                return Ok(base);
            }
            let next = self.apply(&base, &change).await?;
            if self.publish(&next).await? {
                // The commit stands without its copy, and the next one writes that again.
                return Ok(self.refresh_copy(next.clone()).await.unwrap_or_else(|error| {
                    tracing::warn!("snapshot.json was not refreshed: {error:#}");
                    next
                }));
            }
            tracing::debug!(version = next.version, attempt, "another writer took this log entry");
            tokio::time::sleep(Duration::from_millis(fastrand::u64(..=10 * u64::from(attempt.min(50))))).await;
            let newer = self.catch_up(base.clone()).await?;
            if !self.still_applies(&change, &base, &newer).await? {
                change = plan(&newer).await?;
            }
            base = newer;
        }
        bail!("other writers kept {} busy for {MAX_ATTEMPTS} attempts; run again", self.name)
    }

    async fn apply(&self, base: &Snapshot, change: &Change) -> Result<Snapshot> {
        if change.added.iter().any(|segment| made_at(segment.id) < base.floor) {
            bail!(
                "this machine's clock is behind that of a writer of {}, whose last clean-up was at {}",
                self.name,
                base.floor
            );
        }
        let mut next =
            Snapshot { format: FORMAT, version: base.version + 1, commit_id: Uuid::now_v7(), ..base.clone() };
        next.floor = next.floor.max(change.floor.unwrap_or_default());
        next.segments.retain(|segment| !change.removed.contains(&segment.id));
        next.segments.extend(change.added.iter().cloned());
        // Other readers fail on an empty list of files, so a family without keys has one segment without rows.
        for family in TableGroup::ALL {
            if next.segments_of(family).any(|segment| segment.lead_rows() > 0) {
                next.segments.retain(|segment| segment.family != family || segment.lead_rows() > 0);
            } else if next.segments_of(family).next().is_none() {
                next.segments.push(self.write_entries(family, &[]).await?);
            }
        }
        next.segments.sort_by(|a, b| (a.family, &a.first_key).cmp(&(b.family, &b.first_key)));
        let (live, now) = (ids(&next), Utc::now());
        next.retired.retain(|_, at| *at >= next.floor);
        next.retired.extend(ids(base).difference(&live).map(|id| (*id, now)));
        Ok(next)
    }

    /// Whether `next` became the log's entry of its number.
    async fn publish(&self, next: &Snapshot) -> Result<bool> {
        let (path, body) = (entry_path(next.version), next.to_bytes()?);
        let mut failure = anyhow!("{path} of {} exists, but cannot be read", self.name);
        for _ in 0..MAX_UNANSWERED_WRITES {
            match self.backend.create(&path, body.clone()).await {
                Ok(true) => return Ok(true),
                Ok(false) => {}
                Err(error) => failure = error,
            }
            // Neither answer is final: the reply may have been lost, and a repeated request then finds its own entry.
            if let Some(entry) = self.backend.get(&path).await? {
                return Ok(entry == body);
            }
        }
        Err(failure)
    }

    /// Whether a change that was planned on `base` can go on top of `newer` as it is.
    async fn still_applies(&self, change: &Change, base: &Snapshot, newer: &Snapshot) -> Result<bool> {
        let (known, live) = (ids(base), ids(newer));
        if !change.removed.iter().all(|id| live.contains(id))
            || change.added.iter().any(|segment| made_at(segment.id) < newer.floor)
        {
            return Ok(false);
        }
        for segment in newer.segments.iter().filter(|segment| !known.contains(&segment.id)) {
            let Some(claimed) = change.claimed.get(&segment.family).filter(|keys| segment.may_hold_any(keys)) else {
                continue;
            };
            if !self.rows_of(segment, segment.family.lead(), &[], |key| claimed.contains(key)).await?.is_empty() {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

fn ids(snapshot: &Snapshot) -> BTreeSet<Uuid> {
    snapshot.segments.iter().map(|segment| segment.id).collect()
}
