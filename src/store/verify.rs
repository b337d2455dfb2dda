//! Checks files against the log, and copies them out. DataFusion would read a vanished file as zero rows.

use std::path::Path;

use anyhow::{Context, Result, bail};
use bytes::Bytes;
use futures::{StreamExt, stream};

use super::segment::{checksum, empty_file};
use super::{DataFile, Snapshot, Store};
use crate::schema::TABLES;

const CONCURRENT_CHECKS: usize = 8;

impl Store {
    fn fault(&self, file: &DataFile, what: &str) -> anyhow::Error {
        anyhow::anyhow!("{} of the store {} is {what}; restore it from a backup", file.path, self.name)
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
