//! Whether a stored run is read again, and whether the new rows then replace the old.

use std::collections::{BTreeSet, HashMap};

use anyhow::Result;
use serde::Deserialize;

use super::Options;
use crate::model::rows::Run;
use crate::model::{ArtifactKind, ArtifactStatus, JobType, KeptEvents, READER_VERSION};
use crate::schema::{Table, TableGroup, from_batches};
use crate::source::RunAddress;
use crate::store::{Keys, Snapshot, Store};

/// The columns of `runs` that say how a run was read.
#[derive(Deserialize)]
pub struct Stored {
    pub run_id: String,
    reader_version: i64,
    read_with: Vec<ArtifactKind>,
    kept_events: KeptEvents,
}

impl Stored {
    pub const COLUMNS: &[&str] = &["reader_version", "read_with", "kept_events"];

    /// Whether reading with these kinds could add nothing.
    pub fn covers(&self, with: &[ArtifactKind]) -> bool {
        self.reader_version >= READER_VERSION && with.iter().all(|kind| self.read_with.contains(kind))
    }

    /// Whether rows read with these kinds would know less than the stored ones.
    pub fn exceeds(&self, with: &[ArtifactKind]) -> bool {
        self.read_with.iter().any(|kind| !with.contains(kind))
    }
}

/// How one run is to be read.
pub struct Request {
    pub with: Vec<ArtifactKind>,
    pub kept_events: KeptEvents,
    /// The artifacts that the stored run read whole.
    pub must_have: BTreeSet<String>,
}

/// What the store has of the runs that were found.
pub struct Known {
    runs: HashMap<String, Stored>,
    /// The stored dumps, by their path.
    dumps: HashMap<String, Vec<String>>,
}

impl Known {
    pub async fn load(store: &Store, snapshot: &Snapshot, found: &[RunAddress]) -> Result<Self> {
        #[derive(Deserialize)]
        struct Located {
            run_id: String,
            url: Option<String>,
            job_type: JobType,
        }
        // The id of a dump is known only once it is read, so it could be any.
        let ids: Option<Keys> = found.iter().map(RunAddress::run_id).collect();
        let runs = TableGroup::Runs.lead();
        let stored: Vec<Stored> = from_batches(&store.find(snapshot, runs, Stored::COLUMNS, ids.as_ref()).await?)?;
        let mut dumps: HashMap<_, Vec<_>> = HashMap::new();
        if ids.is_none() {
            let located: Vec<Located> = from_batches(&store.find(snapshot, runs, &["url", "job_type"], None).await?)?;
            for dump in located.into_iter().filter(|run| run.job_type == JobType::Local) {
                dumps.entry(dump.url.unwrap_or_default()).or_default().push(dump.run_id);
            }
        }
        Ok(Self { runs: stored.into_iter().map(|run| (run.run_id.clone(), run)).collect(), dumps })
    }

    pub fn has(&self, run_id: &str) -> bool {
        self.runs.contains_key(run_id)
    }

    /// `None` if the stored run will do. Reading again keeps all that was asked for before.
    pub fn request(&self, run_id: Option<&str>, remote: bool, options: &Options) -> Option<Request> {
        let stored = run_id.and_then(|id| self.runs.get(id));
        if !options.force && stored.is_some_and(|stored| stored.covers(&options.with)) {
            return None;
        }
        let wanted = |kind: &ArtifactKind| {
            !remote || options.with.contains(kind) || stored.is_some_and(|stored| stored.read_with.contains(kind))
        };
        Some(Request {
            with: ArtifactKind::HEAVY.into_iter().filter(wanted).collect(),
            kept_events: stored.map_or(options.kept_events, |stored| stored.kept_events.max(options.kept_events)),
            must_have: BTreeSet::new(),
        })
    }

    /// For those of `run_ids` that are stored, the artifacts that were `ok`.
    pub async fn whole_artifacts(
        &self,
        store: &Store,
        snapshot: &Snapshot,
        run_ids: impl Iterator<Item = String>,
    ) -> Result<HashMap<String, BTreeSet<String>>> {
        #[derive(Deserialize)]
        struct Tried {
            run_id: String,
            path: String,
            status: ArtifactStatus,
        }
        let again: Keys = run_ids.filter(|id| self.has(id)).collect();
        let artifacts = Table::named("artifacts").expect("a table of the schema");
        let tried: Vec<Tried> =
            from_batches(&store.find(snapshot, artifacts, &["path", "status"], Some(&again)).await?)?;
        let mut whole: HashMap<_, BTreeSet<_>> = HashMap::new();
        for artifact in tried.into_iter().filter(|artifact| artifact.status == ArtifactStatus::Ok) {
            whole.entry(artifact.run_id).or_default().insert(artifact.path);
        }
        Ok(whole)
    }

    /// The stored dump that came from the same path as this one, but had other content.
    pub fn other_run_at(&self, run: &Run) -> Option<&str> {
        let same_path = self.dumps.get(run.url.as_ref().filter(|path| *path != "-")?)?;
        same_path.last().filter(|_| !same_path.contains(&run.run_id)).map(String::as_str)
    }
}
