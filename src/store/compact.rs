//! Merges small segments, because every file costs each query a request.

use anyhow::Result;

use super::commit::Change;
use super::location::Store;
use super::segment::{Keys, Segment};
use super::snapshot::Snapshot;
use crate::schema::TableGroup;

/// Replacing one run rewrites its segment, so segments stay below these.
const MAX_SEGMENT_BYTES: u64 = 48 << 20;
const MAX_SEGMENT_KEYS: u64 = 2000;
/// About how many images a payload has.
const IMAGES_PER_PAYLOAD: u64 = 200;
/// Writers merge once a group has this many small segments.
const SMALL_SEGMENTS_TO_MERGE: usize = 8;

impl Store {
    /// Merges all that can be merged, gives every file today's columns, and leaves `snapshot.json` current.
    pub async fn compact(&self) -> Result<Snapshot> {
        let merged =
            self.rewrite(self.snapshot().await?, |snapshot, group| small_neighbours(snapshot, group, 2)).await?;
        self.refresh_copy(self.rewrite(merged, first_outdated).await?).await
    }

    /// The upkeep that a writer does after a commit, when enough is due.
    pub async fn tidy(&self, snapshot: Snapshot) -> Result<()> {
        let merged = self
            .rewrite(snapshot, |snapshot, group| small_neighbours(snapshot, group, SMALL_SEGMENTS_TO_MERGE))
            .await?;
        self.clean_if_due(&merged).await
    }

    /// Swaps the segments that `choose` gives for one, until it gives none.
    async fn rewrite(
        &self,
        mut snapshot: Snapshot,
        choose: fn(&Snapshot, TableGroup) -> Vec<&Segment>,
    ) -> Result<Snapshot> {
        for group in TableGroup::ALL {
            while !choose(&snapshot, group).is_empty() {
                let plan = async |base: &Snapshot| {
                    let inputs = choose(base, group);
                    if inputs.is_empty() {
                        return Ok(Change::default());
                    }
                    tracing::debug!(segments = inputs.len(), "merging");
                    let added = vec![self.write_merged(base, group, &inputs, Keys::new()).await?];
                    Ok(Change { added, removed: inputs.iter().map(|input| input.id).collect(), ..Change::default() })
                };
                snapshot = self.commit(plan).await?;
            }
        }
        Ok(snapshot)
    }
}

/// How full a segment is, where 1 is its limit.
fn fill(segment: &Segment) -> f64 {
    let rows_per_key = if segment.group() == Some(TableGroup::Images) { IMAGES_PER_PAYLOAD } else { 1 };
    let by_rows = segment.lead_rows() as f64 / (MAX_SEGMENT_KEYS * rows_per_key) as f64;
    by_rows.max(segment.bytes() as f64 / MAX_SEGMENT_BYTES as f64)
}

/// The next segments to merge, if so many are small. They are neighbours by key, so a time window stays in few files.
pub fn small_neighbours(snapshot: &Snapshot, group: TableGroup, at_least: usize) -> Vec<&Segment> {
    let small: Vec<_> = snapshot.segments_of(group).filter(|segment| fill(segment) <= 0.5).collect();
    let mut total = 0.0;
    let fits = |segment: &&Segment| {
        total += fill(segment);
        total <= 1.0 + 1e-9
    };
    if small.len() >= at_least { small.into_iter().take_while(fits).collect() } else { Vec::new() }
}

/// The first segment with a file that may lack some column.
fn first_outdated(snapshot: &Snapshot, group: TableGroup) -> Vec<&Segment> {
    let is_outdated = |segment: &&Segment| {
        group.tables().any(|table| segment.file(table).is_some_and(|file| file.may_lack_columns_of(table)))
    };
    snapshot.segments_of(group).filter(is_outdated).take(1).collect()
}
