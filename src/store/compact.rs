//! Merges small segments, because every file costs each query a request.

use std::sync::Arc;

use anyhow::Result;

use super::commit::Change;
use super::{Segment, Snapshot, Store};
use crate::schema::TableGroup;

/// Replacing one run rewrites its segment, so segments stay below these.
const MAX_SEGMENT_BYTES: u64 = 48 << 20;
const MAX_SEGMENT_KEYS: u64 = 2000;
/// About how many images a payload has.
const IMAGES_PER_PAYLOAD: u64 = 200;
/// Writers merge once a family has this many small segments.
const SMALL_SEGMENTS_TO_MERGE: usize = 8;

/// How full a segment is, where 1 is its limit.
fn fill(segment: &Segment) -> f64 {
    let max_rows = MAX_SEGMENT_KEYS * if segment.family == TableGroup::Images { IMAGES_PER_PAYLOAD } else { 1 };
    (segment.lead_rows() as f64 / max_rows as f64).max(segment.bytes() as f64 / MAX_SEGMENT_BYTES as f64)
}

/// The next segments to merge: neighbours by key, so that a time window stays in few files.
fn next_group(snapshot: &Snapshot, at_least: usize) -> Option<Vec<&Segment>> {
    TableGroup::ALL.into_iter().find_map(|family| {
        let small: Vec<_> = snapshot.segments_of(family).filter(|segment| fill(segment) <= 0.5).collect();
        let mut total = 0.0;
        let fits = |segment: &&Segment| {
            total += fill(segment);
            total <= 1.0 + 1e-9
        };
        (small.len() >= at_least).then(|| small.into_iter().take_while(fits).collect())
    })
}

impl Store {
    /// Merges all that can be merged, and leaves `snapshot.json` current.
    pub async fn compact(&self) -> Result<Snapshot> {
        let merged = self.merge(self.snapshot().await?, 2).await?;
        self.refresh_copy(merged).await
    }

    /// The upkeep that a writer does after a commit, when enough is due.
    pub async fn tidy(&self, snapshot: Snapshot) -> Result<()> {
        let merged = self.merge(snapshot, SMALL_SEGMENTS_TO_MERGE).await?;
        self.clean_if_due(&merged).await
    }

    async fn merge(&self, mut snapshot: Snapshot, at_least: usize) -> Result<Snapshot> {
        while next_group(&snapshot, at_least).is_some() {
            let plan = async |base: &Snapshot| {
                let Some(inputs) = next_group(base, at_least) else { return Ok(Change::default()) };
                tracing::debug!(segments = inputs.len(), "merging");
                let merged = self.write_merged(&inputs, Arc::default()).await?;
                Ok(Change {
                    added: vec![merged],
                    removed: inputs.iter().map(|input| input.id).collect(),
                    ..Change::default()
                })
            };
            snapshot = self.commit(plan).await?;
        }
        Ok(snapshot)
    }
}
