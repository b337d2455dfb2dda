//! Adds, replaces and removes keys, each time in one commit.

use std::collections::BTreeMap;

use anyhow::Result;
use arrow::array::RecordBatch;

use super::commit::Change;
use super::entry::Entry;
use super::location::Store;
use super::read::LostOrDamaged;
use super::segment::{Keys, Segment};
use super::snapshot::Snapshot;
use super::table_file::keys_of;
use crate::schema::TableGroup;

/// Decides between an entry and the stored one of the same key.
pub trait Precedence: Sync {
    /// The columns of the group's first table that the decision needs.
    fn columns(&self, group: TableGroup) -> &'static [&'static str];

    /// Of these stored rows, the keys that stay as they are.
    fn stays(&self, group: TableGroup, stored: &[RecordBatch]) -> Result<Keys>;
}

impl Store {
    /// Adds the entries, so that each is in every table or in none. Makes the store if there is none.
    pub async fn add(&self, entries: &[Entry], precedence: &dyn Precedence) -> Result<Snapshot> {
        self.commit(async |base| {
            let mut change = Change::default();
            for group in TableGroup::ALL {
                let of_group = entries.iter().filter(|entry| entry.group == group);
                let mut fresh: BTreeMap<&str, &Entry> = of_group.map(|entry| (entry.key.as_str(), entry)).collect();
                let keys: Keys = fresh.keys().map(|key| (*key).to_owned()).collect();
                for segment in base.segments_of(group) {
                    let stored = self.find_in(segment, group.lead(), precedence.columns(group), Some(&keys)).await?;
                    let staying = precedence.stays(group, &stored)?;
                    fresh.retain(|key, _| !staying.contains(*key));
                    self.drop_keys(base, group, segment, &keys_of(&stored) - &staying, &mut change).await?;
                }
                if !fresh.is_empty() {
                    change.added.push(self.write_entries(base, group, &Vec::from_iter(fresh.into_values())).await?);
                    change.claimed.insert(group, keys);
                }
            }
            Ok(change)
        })
        .await
    }

    /// Removes runs, and gives the ids of those that were there.
    pub async fn forget(&self, run_ids: &Keys) -> Result<Keys> {
        let (group, mut forgotten) = (TableGroup::Runs, Keys::new());
        self.snapshot().await?;
        self.commit(async |base| {
            let mut change = Change::default();
            forgotten.clear();
            for segment in base.segments_of(group) {
                let held = keys_of(&self.find_in(segment, group.lead(), &[], Some(run_ids)).await?);
                forgotten.extend(held.iter().cloned());
                self.drop_keys(base, group, segment, held, &mut change).await?;
            }
            Ok(change)
        })
        .await?;
        Ok(forgotten)
    }

    /// Drops the segments that have a lost or damaged file, so that their runs can be ingested again. Gives them back.
    pub async fn forget_damaged(&self) -> Result<Vec<Segment>> {
        let mut dropped = Vec::new();
        self.snapshot().await?;
        self.commit(async |base| {
            dropped.clear();
            for segment in &base.segments {
                let faults = self.faults(&Vec::from_iter(segment.files.values()), true).await;
                // A file that cannot be reached just now is neither.
                let faults: Vec<LostOrDamaged> =
                    faults.into_iter().map(anyhow::Error::downcast).collect::<Result<_>>()?;
                dropped.extend((!faults.is_empty()).then(|| segment.clone()));
            }
            Ok(Change { removed: dropped.iter().map(|segment| segment.id).collect(), ..Change::default() })
        })
        .await?;
        Ok(dropped)
    }

    /// Swaps a segment for a copy without `keys`, or for nothing if those were all its rows.
    async fn drop_keys(
        &self,
        base: &Snapshot,
        group: TableGroup,
        segment: &Segment,
        keys: Keys,
        change: &mut Change,
    ) -> Result<()> {
        if keys.is_empty() {
            return Ok(());
        }
        change.removed.push(segment.id);
        if segment.lead_rows() > keys.len() as u64 {
            change.added.push(self.write_merged(base, group, &[segment], keys).await?);
        }
        Ok(())
    }
}
