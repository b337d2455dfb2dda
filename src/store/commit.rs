//! Commits: write the files, then create the next log entry. Whoever creates it has won; the others try again.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use uuid::Uuid;

use super::location::Store;
use super::log::{FORMAT, entry_path};
use super::segment::{Keys, Segment, made_at};
use super::snapshot::Snapshot;
use crate::model::Time;
use crate::schema::TableGroup;

/// Every lost race means that another writer committed, so only a very crowded store gets here.
const MAX_ATTEMPTS: u32 = 1000;
/// How often a write of the log entry is repeated when its outcome is not known.
const MAX_UNANSWERED_WRITES: u32 = 3;

/// A change whose files are written.
#[derive(Default)]
pub struct Change {
    pub added: Vec<Segment>,
    pub removed: Vec<Uuid>,
    /// The keys that `added` brings, which no other writer may have brought in the meantime.
    pub claimed: BTreeMap<TableGroup, Keys>,
    pub floor: Option<Time>,
}

impl Change {
    fn is_empty(&self) -> bool {
        self.added.is_empty() && self.removed.is_empty() && self.floor.is_none()
    }
}

impl Store {
    /// Commits what `plan` makes of the newest snapshot, and plans again if another writer got in its way.
    pub(super) async fn commit(&self, mut plan: impl AsyncFnMut(&Snapshot) -> Result<Change>) -> Result<Snapshot> {
        let mut base = self.snapshot_or_empty().await?;
        let mut change = plan(&base).await?;
        for attempt in 1..=MAX_ATTEMPTS {
            if base.version > 0 && change.is_empty() {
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
        bail!("other writers kept {} busy for {MAX_ATTEMPTS} attempts; run again", self.name())
    }

    async fn apply(&self, base: &Snapshot, change: &Change) -> Result<Snapshot> {
        let mut next =
            Snapshot { format: FORMAT, version: base.version + 1, commit_id: Uuid::now_v7(), ..base.clone() };
        next.floor = next.floor.max(change.floor.unwrap_or_default());
        next.segments.retain(|segment| !change.removed.contains(&segment.id));
        next.segments.extend(change.added.iter().cloned());
        self.give_every_table_a_file(&mut next).await?;
        next.segments.sort_by(|a, b| (a.group(), &a.first_key).cmp(&(b.group(), &b.first_key)));
        let (live, now) = (next.segment_ids(), next.now());
        next.retired.retain(|_, at| *at >= next.floor);
        next.retired.extend(base.segment_ids().difference(&live).map(|id| (*id, now)));
        Ok(next)
    }

    /// Other readers fail on an empty list of files. So a segment without rows is there while some table needs it.
    async fn give_every_table_a_file(&self, snapshot: &mut Snapshot) -> Result<()> {
        let is_placeholder = |segment: &Segment| segment.group().is_some() && segment.lead_rows() == 0;
        let (placeholders, filled): (Vec<_>, _) = snapshot.segments.drain(..).partition(is_placeholder);
        snapshot.segments = filled;
        let mut tables: BTreeSet<String> = snapshot.files_by_table().into_keys().map(str::to_owned).collect();
        for placeholder in placeholders {
            if placeholder.files.keys().any(|table| !tables.contains(table)) {
                tables.extend(placeholder.files.keys().cloned());
                snapshot.segments.push(placeholder);
            }
        }
        for group in TableGroup::ALL {
            if group.tables().any(|table| !tables.contains(table.name)) {
                let placeholder = self.write_entries(snapshot, group, &[]).await?;
                snapshot.segments.push(placeholder);
            }
        }
        Ok(())
    }

    /// Whether `next` became the log's entry of its number.
    async fn publish(&self, next: &Snapshot) -> Result<bool> {
        let (path, body) = (entry_path(next.version), next.to_bytes()?);
        let mut failure = anyhow!("{path} of {} exists, but cannot be read", self.name());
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
        let (planned_on, live) = (base.segment_ids(), newer.segment_ids());
        if !change.removed.iter().all(|id| live.contains(id))
            || change.added.iter().any(|segment| made_at(segment.id) < newer.floor)
        {
            return Ok(false);
        }
        for (group, claimed) in &change.claimed {
            for segment in newer.segments.iter().filter(|segment| !planned_on.contains(&segment.id)) {
                if !self.find_in(segment, group.lead(), &[], Some(claimed)).await?.is_empty() {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }
}
