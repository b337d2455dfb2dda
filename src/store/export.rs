//! Copies a snapshot out as folders of Parquet files that are safe to glob.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail};
use bytes::Bytes;

use super::location::Store;
use super::segment::DataFile;
use super::snapshot::Snapshot;
use super::table_file::{decode, encode, schema_for_all, schema_of};
use crate::schema::TABLES;

impl Store {
    /// Writes one folder for each table, and says how many files that was.
    pub async fn export(&self, snapshot: &Snapshot, folder: &Path) -> Result<usize> {
        let mut tables = snapshot.files_by_table();
        for table in &TABLES {
            tables.entry(table.name).or_default();
        }
        // Files of an earlier export would be counted twice by a glob.
        if let Some(taken) = tables.keys().map(|name| folder.join(name)).find(|path| path.exists()) {
            bail!("{} already exists; export into a new folder", taken.display());
        }
        fs::create_dir_all(folder).with_context(|| cannot_write(folder))?;
        // A failed export leaves no partial table behind.
        let staging = tempfile::tempdir_in(folder).with_context(|| cannot_write(folder))?;
        let mut count = 0;
        for (name, files) in &tables {
            count += self.export_table(name, files, &staging.path().join(name)).await?;
        }
        for name in tables.keys() {
            fs::rename(staging.path().join(name), folder.join(name)).with_context(|| cannot_write(folder))?;
        }
        Ok(count)
    }

    /// Writes at least one file, and gives all the same columns. The last of `files` has the most.
    async fn export_table(&self, name: &str, files: &[&DataFile], folder: &Path) -> Result<usize> {
        let widest = match files.last() {
            Some(file) => Some(self.read_checked(file).await?),
            None => None,
        };
        let schema = schema_for_all(name, widest.as_slice())?;
        let with_rows: Vec<_> = files.iter().filter(|file| file.rows > 0).collect();
        fs::create_dir(folder).with_context(|| cannot_write(folder))?;
        let write = |part: usize, body: Bytes| {
            fs::write(folder.join(format!("part-{part:05}.parquet")), body).with_context(|| cannot_write(folder))
        };
        if with_rows.is_empty() {
            write(0, encode(schema, Box::new(std::iter::empty()))?.body)?;
            return Ok(1);
        }
        for (part, file) in with_rows.iter().enumerate() {
            let mut body = self.read_checked(file).await?;
            if schema_of(&body)?.fields() != schema.fields() {
                body = encode(schema.clone(), decode(body, schema.clone())?)?.body;
            }
            write(part, body)?;
        }
        Ok(with_rows.len())
    }
}

fn cannot_write(folder: &Path) -> String {
    format!("cannot write to {}", folder.display())
}
