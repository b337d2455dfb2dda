//! Checks files against the log, and copies them out. DataFusion would read a vanished file as zero rows.

use std::path::Path;

use anyhow::{Context, Result, bail};
use bytes::Bytes;
use futures::{StreamExt, stream};

use super::commit::Change;
use super::segment::{checksum, empty_file};
use super::{DataFile, Segment, Snapshot, Store};
use crate::schema::TABLES;

const CONCURRENT_CHECKS: usize = 8;

#[derive(Debug, thiserror::Error)]
#[error(
    "{path} of the store {store} is {what}; restore it from a backup, or give up its runs with `denylens store forget --damaged`"
)]
struct Unsound {
    path: String,
    store: String,
    what: &'static str,
}

impl Store {
    fn fault(&self, file: &DataFile, what: &'static str) -> anyhow::Error {
        Unsound { path: file.path.clone(), store: self.name.clone(), what }.into()
    }

    /// A file's bytes, if they are the ones that were committed.
    pub(super) async fn read_checked(&self, file: &DataFile) -> Result<Bytes> {
        match self.backend.get(&file.path).await? {
            None => Err(self.fault(file, "lost")),
            Some(body) if checksum(&body) != file.checksum => Err(self.fault(file, "damaged")),
            Some(body) => Ok(body),
        }
    }

    async fn check(&self, file: &DataFile, content: bool) -> Result<()> {
        if content {
            return self.read_checked(file).await.map(drop);
        }
        match self.backend.size(&file.path).await? {
            None => Err(self.fault(file, "lost")),
            Some(bytes) if bytes != file.bytes => Err(self.fault(file, "damaged")),
            Some(_) => Ok(()),
        }
    }

    /// What is wrong with these files, going by their sizes or by their whole content.
    pub async fn faults(&self, files: &[&DataFile], content: bool) -> Vec<anyhow::Error> {
        let checks: Vec<_> = files.iter().map(|file| self.check(file, content)).collect();
        let results: Vec<_> = stream::iter(checks).buffered(CONCURRENT_CHECKS).collect().await;
        results.into_iter().filter_map(Result::err).collect()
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
                let faults: Vec<Unsound> = faults.into_iter().map(anyhow::Error::downcast).collect::<Result<_>>()?;
                dropped.extend((!faults.is_empty()).then(|| segment.clone()));
            }
            Ok(Change { removed: dropped.iter().map(|segment| segment.id).collect(), ..Change::default() })
        })
        .await?;
        Ok(dropped)
    }

    /// Whether reading a file twice is cheap.
    pub fn is_on_disk(&self) -> bool {
        self.objects.is_none()
    }

    /// Writes one folder of plain Parquet files for each table, and says how many files that was.
    pub async fn export(&self, snapshot: &Snapshot, folder: &Path) -> Result<usize> {
        // Files of an earlier export would be counted twice by a glob.
        if let Some(table) = TABLES.iter().find(|table| folder.join(table.name).exists()) {
            bail!("{} already exists; export into a new folder", folder.join(table.name).display());
        }
        let cannot_write = || format!("cannot write to {}", folder.display());
        std::fs::create_dir_all(folder).with_context(cannot_write)?;
        // A failed export leaves no partial table behind.
        let staging = tempfile::tempdir_in(folder).with_context(cannot_write)?;
        let mut count = 0;
        for table in &TABLES {
            let tables_folder = staging.path().join(table.name);
            std::fs::create_dir(&tables_folder).with_context(cannot_write)?;
            let files: Vec<_> = snapshot.files_of(table).filter(|file| file.rows > 0).collect();
            for part in 0..files.len().max(1) {
                let body = match files.get(part) {
                    Some(file) => self.read_checked(file).await?,
                    None => empty_file(table)?,
                };
                std::fs::write(tables_folder.join(format!("part-{part:05}.parquet")), body)
                    .with_context(cannot_write)?;
                count += 1;
            }
        }
        for table in &TABLES {
            std::fs::rename(staging.path().join(table.name), folder.join(table.name)).with_context(cannot_write)?;
        }
        Ok(count)
    }
}
