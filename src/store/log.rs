//! The commit log. Each entry is a whole snapshot, and `snapshot.json` is a copy of a recent one.

use anyhow::{Context, Result, anyhow, bail};
use serde::Deserialize;

use super::location::Store;
use super::segment::Segment;
use super::snapshot::Snapshot;

/// Raise this only for a change that an older build would misread. A new table, column, word or field of the log is
/// none. Format 1 differs from 2 only in its writers, which drop what they do not know.
pub const FORMAT: u32 = 2;
pub const SNAPSHOT_FILE: &str = "snapshot.json";
pub const LOG_FOLDER: &str = "log";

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
                self.name()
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
        while self.backend.head(&entry_path(version + 1)).await?.is_some() {
            version += 1;
        }
        if version == known.version {
            return Ok(known);
        }
        self.entry(version).await?.ok_or_else(|| anyhow!("{} has vanished from {}", entry_path(version), self.name()))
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
        let damaged = || format!("{path} of the store {} is damaged; restore it from a backup", self.name());
        let parsed = serde_json::from_slice::<Snapshot>(json);
        let found = match &parsed {
            Ok(snapshot) => snapshot.format,
            Err(_) => serde_json::from_slice::<Versioned>(json).with_context(damaged)?.format,
        };
        if found > FORMAT {
            bail!(NewerFormat { store: self.name().to_owned(), found });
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
