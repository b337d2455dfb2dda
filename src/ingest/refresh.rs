//! Whether a stored run is read again, and whether the new rows then replace the old.

use std::cmp::Ordering;
use std::collections::{BTreeSet, HashMap};

use anyhow::Result;
use serde::Deserialize;

use super::options::{Options, Request};
use crate::model::rows::{Artifact, Run};
use crate::model::{ArtifactKind, ArtifactStatus, JobType, KeptEvents, READER_VERSION, Word};
use crate::schema::{Table, TableGroup, from_batches};
use crate::source::RunAddress;
use crate::store::{Keys, Snapshot, Store};

/// The columns of `runs` that say how a run was read.
#[derive(Deserialize)]
pub struct Reading {
    pub run_id: String,
    reader_version: i64,
    read_with: BTreeSet<Word<ArtifactKind>>,
    evidence: BTreeSet<Word<ArtifactKind>>,
    kept_events: Word<KeptEvents>,
}

impl Reading {
    pub const COLUMNS: &[&str] = &["reader_version", "read_with", "evidence", "kept_events"];

    pub fn of(run: &Run) -> Self {
        Self {
            run_id: run.run_id.clone(),
            reader_version: run.reader_version,
            read_with: run.read_with.iter().copied().map(Word::Known).collect(),
            evidence: run.evidence.iter().copied().map(Word::Known).collect(),
            kept_events: Word::Known(run.kept_events),
        }
    }

    /// Whether this reading is to take the place of a stored one. Even `force` gives up no kind of evidence, and no rows
    /// of a newer reader, which may be in tables that this one does not know.
    pub fn replaces(&self, stored: &Self, force: bool) -> bool {
        match self.reader_version.cmp(&stored.reader_version) {
            Ordering::Less => false,
            Ordering::Greater => true,
            Ordering::Equal => {
                let brings_more =
                    !self.read_with.is_subset(&stored.read_with) || !self.evidence.is_subset(&stored.evidence);
                brings_more || force && self.evidence.is_superset(&stored.evidence)
            }
        }
    }

    pub fn has(&self, kind: ArtifactKind) -> bool {
        self.evidence.contains(&Word::Known(kind))
    }

    fn was_fetched_with(&self, kind: ArtifactKind) -> bool {
        self.read_with.contains(&Word::Known(kind))
    }

    /// Whether reading the run at `address` with these kinds could add nothing.
    fn covers(&self, address: &RunAddress, with: &[ArtifactKind]) -> bool {
        // A copy on disk may hold only some files of a kind, so only a fetch settles what the bucket has. The workloads
        // are the exception: they count as evidence only when all of their lists were read.
        let is_all_there =
            |kind: ArtifactKind| self.has(kind) && (!address.is_remote() || kind == ArtifactKind::Workloads);
        let is_settled = |kind: &ArtifactKind| self.was_fetched_with(*kind) || is_all_there(*kind);
        self.reader_version > READER_VERSION || self.reader_version == READER_VERSION && with.iter().all(is_settled)
    }
}

/// An artifact that the stored run read, whole or up to a cut.
#[derive(Deserialize)]
struct StoredArtifact {
    run_id: String,
    path: String,
    status: Word<ArtifactStatus>,
}

/// What to do with the rows of a run that was read.
#[derive(Debug, PartialEq)]
pub enum Decision {
    Store,
    AlreadyStored,
    /// The stored run stays although it was to be replaced, for this reason.
    Refuse(String),
}

/// What the store has of the runs that were found.
pub struct StoredRuns<'a> {
    store: &'a Store,
    snapshot: &'a Snapshot,
    readings: HashMap<String, Reading>,
    /// By run, for those that may be read again.
    artifacts: HashMap<String, Vec<StoredArtifact>>,
    /// The ids of the stored dumps, by their path.
    dumps: HashMap<String, Vec<String>>,
}

impl<'a> StoredRuns<'a> {
    pub async fn load(store: &'a Store, snapshot: &'a Snapshot, found: &[RunAddress]) -> Result<Self> {
        #[derive(Deserialize)]
        struct Located {
            run_id: String,
            url: Option<String>,
            job_type: Word<JobType>,
        }
        // The id of a dump is known only once it is read, so it could be any.
        let ids: Option<Keys> = found.iter().map(RunAddress::run_id).collect();
        let runs = TableGroup::Runs.lead();
        let readings: Vec<Reading> = from_batches(&store.find(snapshot, runs, Reading::COLUMNS, ids.as_ref()).await?)?;
        let mut dumps: HashMap<_, Vec<_>> = HashMap::new();
        if ids.is_none() {
            let located: Vec<Located> = from_batches(&store.find(snapshot, runs, &["url", "job_type"], None).await?)?;
            for dump in located.into_iter().filter(|run| run.job_type == JobType::Local) {
                dumps.entry(dump.url.unwrap_or_default()).or_default().push(dump.run_id);
            }
        }
        let readings = readings.into_iter().map(|reading| (reading.run_id.clone(), reading)).collect();
        Ok(Self { store, snapshot, readings, artifacts: HashMap::new(), dumps })
    }

    /// Loads the artifacts of those of `run_ids` that are stored. Many at once cost no more than one.
    pub async fn load_artifacts(&mut self, run_ids: impl IntoIterator<Item = String>) -> Result<()> {
        let is_needed = |id: &String| self.readings.contains_key(id) && !self.artifacts.contains_key(id);
        let ids: Keys = run_ids.into_iter().filter(is_needed).collect();
        let table = Table::named("artifacts").expect("a table of the schema");
        let batches = self.store.find(self.snapshot, table, &["path", "status"], Some(&ids)).await?;
        self.artifacts.extend(ids.into_iter().map(|id| (id, Vec::new())));
        for artifact in from_batches::<StoredArtifact>(&batches)? {
            if artifact.status == ArtifactStatus::Ok || artifact.status == ArtifactStatus::Truncated {
                self.artifacts.entry(artifact.run_id.clone()).or_default().push(artifact);
            }
        }
        Ok(())
    }

    pub fn reading_of(&self, address: &RunAddress) -> Option<&Reading> {
        self.readings.get(&address.run_id()?)
    }

    pub fn is_due(&self, address: &RunAddress, with: &[ArtifactKind], force: bool) -> bool {
        force || self.reading_of(address).is_none_or(|stored| !stored.covers(address, with))
    }

    /// Reading a run again takes in all that it had before. Its artifacts must have been loaded.
    pub fn request(&self, address: &RunAddress, with: &[ArtifactKind], options: &Options) -> Request {
        let stored = self.reading_of(address);
        let is_wanted = |kind: &ArtifactKind| {
            with.contains(kind) || stored.is_some_and(|stored| stored.was_fetched_with(*kind) || stored.has(*kind))
        };
        let kept_before = stored.and_then(|stored| stored.kept_events.known());
        let artifacts = stored.and_then(|stored| self.artifacts.get(&stored.run_id)).into_iter().flatten();
        Request {
            with: ArtifactKind::HEAVY.into_iter().filter(|kind| address.is_remote() && is_wanted(kind)).collect(),
            kept_events: kept_before.map_or(options.kept_events, |before| before.max(options.kept_events)),
            must_have: artifacts.map(|artifact| artifact.path.clone()).collect(),
        }
    }

    /// It goes by the id in the rows, which a folder's name need not give.
    pub async fn decide(&mut self, run: &Run, artifacts: &[Artifact], force: bool) -> Result<Decision> {
        let Some(stored) = self.readings.get(&run.run_id) else { return Ok(Decision::Store) };
        let (replaces, reader) = (Reading::of(run).replaces(stored, force), stored.reader_version);
        if !replaces && !force {
            return Ok(Decision::AlreadyStored);
        }
        if reader > READER_VERSION {
            return Ok(Decision::Refuse("a newer denylens has read it".to_owned()));
        }
        // A dump's id is a hash of its content, so nothing of it is lost, whatever its files are called now.
        if !run.run_id.starts_with("local-") {
            self.load_artifacts([run.run_id.clone()]).await?;
            if let Some(path) = first_lost(&self.artifacts[&run.run_id], artifacts, reader == READER_VERSION) {
                return Ok(Decision::Refuse(format!("{path} is no longer whole")));
            }
        }
        Ok(if replaces { Decision::Store } else { Decision::Refuse("less of it could be read this time".to_owned()) })
    }

    /// The stored dump that came from the same path as this one, but had other content.
    pub fn other_run_at(&self, run: &Run) -> Option<&str> {
        let same_path = self.dumps.get(run.url.as_ref().filter(|path| *path != "-")?)?;
        same_path.last().filter(|_| !same_path.contains(&run.run_id)).map(String::as_str)
    }
}

/// The first stored artifact of which the new reading has less.
fn first_lost<'a>(stored: &'a [StoredArtifact], read: &[Artifact], is_same_reader: bool) -> Option<&'a str> {
    // A copy on disk may be compressed where the bucket's is not.
    let plain = |path: &str| path.replace(".gz!", "!").trim_end_matches(".gz").to_owned();
    let statuses: HashMap<_, _> = read.iter().map(|artifact| (plain(&artifact.path), artifact.status)).collect();
    let is_lost = |before: &&StoredArtifact| match statuses.get(&plain(&before.path)) {
        Some(now) => *now != ArtifactStatus::Ok && before.status != *now,
        // Which members of an archive have rows depends on what the reader looks for in them.
        None => is_same_reader || !before.path.contains('!'),
    };
    stored.iter().find(is_lost).map(|artifact| artifact.path.as_str())
}

#[cfg(test)]
mod tests {
    use ArtifactKind::{Events, Junit};
    use ArtifactStatus::{Empty, Truncated};

    use super::*;

    fn reading(reader_version: i64, read_with: &[ArtifactKind], evidence: &[ArtifactKind]) -> Reading {
        let [read_with, evidence] = [read_with, evidence].map(|kinds| kinds.iter().copied().map(Word::Known).collect());
        let kept_events = Word::Known(KeptEvents::Breakages);
        Reading { run_id: "1".to_owned(), reader_version, read_with, evidence, kept_events }
    }

    #[test]
    fn a_reading_replaces_one_that_knows_no_more() {
        let stored = reading(2, &[], &[Events]);
        for (case, new, [unforced, forced]) in [
            ("the same", reading(2, &[], &[Events]), [false, true]),
            ("a newer reader", reading(3, &[], &[]), [true, true]),
            ("an older reader", reading(1, &[Junit], &[Events, Junit]), [false, false]),
            ("a kind that was looked for", reading(2, &[Junit], &[Events]), [true, true]),
            ("a kind that was found", reading(2, &[], &[Events, Junit]), [true, true]),
            ("less evidence", reading(2, &[], &[]), [false, false]),
        ] {
            assert_eq!([false, true].map(|force| new.replaces(&stored, force)), [unforced, forced], "{case}");
        }
    }

    #[test]
    fn an_artifact_is_lost_when_less_of_it_is_read() {
        let whole = ArtifactStatus::Ok;
        for (before, now, [by_same_reader, by_newer_reader]) in [
            (("a.json", whole), ("a.json.gz", whole), [false, false]),
            (("a.tar.gz!b", whole), ("a.tar!b", whole), [false, false]),
            (("a.json", Truncated), ("a.json", whole), [false, false]),
            (("a.json", Truncated), ("a.json", Truncated), [false, false]),
            (("a.json", Truncated), ("a.json", Empty), [true, true]),
            (("a.json", whole), ("a.json", Truncated), [true, true]),
            (("a.json", whole), ("other.json", whole), [true, true]),
            (("a.tar!b", whole), ("a.tar", whole), [true, false]),
        ] {
            let run_id = "1".to_owned();
            let stored =
                [StoredArtifact { run_id: run_id.clone(), path: before.0.into(), status: Word::Known(before.1) }];
            let read = [Artifact { run_id, path: now.0.into(), status: now.1, bytes: None, problem: None }];
            let is_lost = [true, false].map(|is_same_reader| first_lost(&stored, &read, is_same_reader).is_some());
            assert_eq!(is_lost, [by_same_reader, by_newer_reader], "{before:?} to {now:?}");
        }
    }
}
