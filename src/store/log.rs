//! The commit log. Each entry is a whole snapshot, and `snapshot.json` is a copy of a recent one.

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow, bail};
use bytes::Bytes;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::Store;
use super::segment::{DataFile, Segment};
use crate::model::Time;
use crate::schema::{TABLES, Table, TableGroup};

/// Raise this with any change that an older build would misread or, by compacting, lose: a new column is one.
pub const FORMAT: u32 = 1;
pub const SNAPSHOT_FILE: &str = "snapshot.json";
pub const LOG_FOLDER: &str = "log";

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Snapshot {
    pub format: u32,
    /// The entry's number. The snapshot of a store that does not exist yet has 0.
    pub version: u64,
    /// Tells a writer whether an entry is its own, when the reply to its write was lost.
    pub commit_id: Uuid,
    /// No commit may add a segment made before this, because clean-up may have removed its files.
    pub floor: Time,
    /// Each table's files, for other readers. It is derived from `segments`.
    #[serde(skip_deserializing)]
    pub tables: BTreeMap<&'static str, Vec<String>>,
    pub segments: Vec<Segment>,
    /// When each segment left the snapshot whose files a running reader may still need.
    pub retired: BTreeMap<Uuid, Time>,
}

impl Snapshot {
    pub fn segments_of(&self, family: TableGroup) -> impl Iterator<Item = &Segment> {
        self.segments.iter().filter(move |segment| segment.family == family)
    }

    pub fn files_of<'a>(&'a self, table: &'a Table) -> impl Iterator<Item = &'a DataFile> {
        self.segments_of(table.family).filter_map(|segment| segment.files.get(table.name))
    }

    pub(super) fn to_bytes(&self) -> Result<Bytes> {
        let paths = |table| self.files_of(table).map(|file| file.path.clone()).collect();
        let tables = TABLES.iter().map(|table| (table.name, paths(table))).collect();
        Ok(serde_json::to_vec(&Self { tables, ..self.clone() })?.into())
    }
}

pub fn entry_path(version: u64) -> String {
    format!("{LOG_FOLDER}/{version:012}.json")
}

impl Store {
    /// The newest snapshot, or an error that says how to make the store.
    pub async fn snapshot(&self) -> Result<Snapshot> {
        let snapshot = self.snapshot_or_empty().await?;
        if snapshot.version == 0 {
            bail!(
                "there is no store at {}; make one with `denylens ingest SOURCE`, or name yours with --store",
                self.name
            );
        }
        Ok(snapshot)
    }

    pub async fn snapshot_or_empty(&self) -> Result<Snapshot> {
        let copy = self.backend.get(SNAPSHOT_FILE).await?;
        let start = match copy.as_deref().map(|copy| self.parse(SNAPSHOT_FILE, copy)) {
            Some(Ok(snapshot)) => snapshot,
            Some(Err(error)) if error.is::<NewerFormat>() => return Err(error),
            // The copy is only a shortcut, and the log says the same.
            unusable => match (self.newest_listed().await?, unusable) {
                (Some(snapshot), _) => snapshot,
                (None, Some(damaged)) => return damaged,
                (None, None) => Snapshot::default(),
            },
        };
        self.catch_up(start).await
    }

    async fn newest_listed(&self) -> Result<Option<Snapshot>> {
        let entries = self.backend.list(LOG_FOLDER).await?.into_iter().map(|entry| entry.path);
        let number = |path: &str| path.strip_prefix("log/")?.strip_suffix(".json")?.parse().ok();
        match entries.filter_map(|path| number(&path)).max() {
            Some(version) => self.entry(version).await,
            None => Ok(None),
        }
    }

    /// The newest snapshot, found by trying the numbers after a known one.
    pub(super) async fn catch_up(&self, known: Snapshot) -> Result<Snapshot> {
        let mut version = known.version;
        while self.backend.size(&entry_path(version + 1)).await?.is_some() {
            version += 1;
        }
        if version == known.version {
            return Ok(known);
        }
        self.entry(version).await?.ok_or_else(|| anyhow!("{} has vanished from {}", entry_path(version), self.name))
    }

    pub(super) async fn entry(&self, version: u64) -> Result<Option<Snapshot>> {
        let path = entry_path(version);
        self.backend.get(&path).await?.map(|json| self.parse(&path, &json)).transpose()
    }

    fn parse(&self, path: &str, json: &[u8]) -> Result<Snapshot> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u32,
        }
        let damaged = || format!("{path} of the store {} is damaged; restore it from a backup", self.name);
        let parsed = serde_json::from_slice::<Snapshot>(json);
        let found = match &parsed {
            Ok(snapshot) => snapshot.format,
            Err(_) => serde_json::from_slice::<Versioned>(json).with_context(damaged)?.format,
        };
        if found > FORMAT {
            bail!(NewerFormat { store: self.name.clone(), found });
        }
        let snapshot = parsed.with_context(damaged)?;
        if !snapshot.segments.iter().all(Segment::is_well_formed) {
            bail!(damaged());
        }
        Ok(snapshot)
    }

    /// Writes `snapshot.json`. Another writer's older copy may land later, so each looks again after its own write.
    pub(super) async fn refresh_copy(&self, mut snapshot: Snapshot) -> Result<Snapshot> {
        loop {
            self.backend.put(SNAPSHOT_FILE, snapshot.to_bytes()?).await?;
            let written = snapshot.version;
            snapshot = self.catch_up(snapshot).await?;
            if snapshot.version == written {
                return Ok(snapshot);
            }
        }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("the store {store} has format {found}, but this build reads up to {FORMAT}; upgrade denylens")]
struct NewerFormat {
    store: String,
    found: u32,
}
