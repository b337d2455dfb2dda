//! What an ingest is asked to do, as a whole and for one run.

use std::collections::BTreeSet;

use crate::model::{ArtifactKind, KeptEvents, Time};

#[derive(Debug, Clone)]
pub struct Options {
    pub since: Option<Time>,
    pub until: Option<Time>,
    /// The newest so many finished runs of each job, or payloads of each stream.
    pub last: Option<usize>,
    pub with: Vec<ArtifactKind>,
    pub kept_events: KeptEvents,
    pub force: bool,
    /// Read a run that has not finished too. Only for a store that is thrown away, since no ingest would read it again.
    pub unfinished: bool,
    /// The shard, from 1, and the number of shards.
    pub shard: (u64, u64),
    pub concurrency: usize,
}

/// Every run of the sources that is not stored yet, one request at a time.
impl Default for Options {
    fn default() -> Self {
        Self {
            since: None,
            until: None,
            last: None,
            with: Vec::new(),
            kept_events: KeptEvents::Breakages,
            force: false,
            unfinished: false,
            shard: (1, 1),
            concurrency: 1,
        }
    }
}

/// How one run is to be read.
pub struct Request {
    /// The optional kinds to fetch from the run's bucket. None for a run on disk, of which every file is read.
    pub with: Vec<ArtifactKind>,
    pub kept_events: KeptEvents,
    /// The artifacts that the stored run read whole.
    pub must_have: BTreeSet<String>,
}
