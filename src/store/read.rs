//! Reads files, and checks them against the log. DataFusion alone would read a vanished file as zero rows.

use std::sync::Arc;

use anyhow::Result;
use arrow::array::RecordBatch;
use bytes::Bytes;
use futures::{StreamExt, stream};

use super::location::Store;
use super::segment::{DataFile, Keys, Segment, checksum};
use super::snapshot::Snapshot;
use super::table_file::{decode, filter_keys};
use crate::schema::Table;

const CONCURRENT_CHECKS: usize = 8;

#[derive(Debug, thiserror::Error)]
#[error(
    "{path} of the store {store} is {what}; restore it from a backup, or give up its runs with `denylens store forget --damaged`"
)]
pub struct LostOrDamaged {
    path: String,
    store: String,
    what: &'static str,
}

impl Store {
    /// The key and these columns of a table's rows for `keys`, or for all. It reads only segments that may hold them.
    pub async fn find(
        &self,
        snapshot: &Snapshot,
        table: &Table,
        columns: &[&str],
        keys: Option<&Keys>,
    ) -> Result<Vec<RecordBatch>> {
        let mut found = Vec::new();
        for segment in &snapshot.segments {
            found.extend(self.find_in(segment, table, columns, keys).await?);
        }
        Ok(found)
    }

    /// The same, of one segment. No batch is empty.
    pub(super) async fn find_in(
        &self,
        segment: &Segment,
        table: &Table,
        columns: &[&str],
        keys: Option<&Keys>,
    ) -> Result<Vec<RecordBatch>> {
        let file = segment.file(table).filter(|_| keys.is_none_or(|keys| segment.may_hold_any(keys)));
        let Some(file) = file else { return Ok(Vec::new()) };
        let is_wanted = |position: &usize| *position == 0 || columns.contains(&table.columns[*position].sql_name());
        let schema = table.schema().project(&Vec::from_iter((0..table.columns.len()).filter(is_wanted)))?;
        let mut found = Vec::new();
        for batch in decode(self.read_checked(file).await?, Arc::new(schema))? {
            let batch = filter_keys(&batch?, |key| keys.is_none_or(|keys| keys.contains(key)))?;
            found.extend((batch.num_rows() > 0).then_some(batch));
        }
        Ok(found)
    }

    /// A file's bytes, if they are the ones that were committed.
    pub(super) async fn read_checked(&self, file: &DataFile) -> Result<Bytes> {
        match self.backend.get(&file.path).await? {
            None => Err(self.fault(file, "lost")),
            Some(body) if checksum(&body) != file.checksum => Err(self.fault(file, "damaged")),
            Some(body) => Ok(body),
        }
    }

    /// What is wrong with these files, going by their sizes or by their whole content.
    pub async fn faults(&self, files: &[&DataFile], by_content: bool) -> Vec<anyhow::Error> {
        let checks: Vec<_> = files.iter().map(|file| self.check(file, by_content)).collect();
        let results: Vec<_> = stream::iter(checks).buffered(CONCURRENT_CHECKS).collect().await;
        results.into_iter().filter_map(Result::err).collect()
    }

    async fn check(&self, file: &DataFile, by_content: bool) -> Result<()> {
        if by_content {
            return self.read_checked(file).await.map(drop);
        }
        match self.backend.head(&file.path).await? {
            None => Err(self.fault(file, "lost")),
            Some(found) if found.bytes != file.bytes => Err(self.fault(file, "damaged")),
            Some(_) => Ok(()),
        }
    }

    fn fault(&self, file: &DataFile, what: &'static str) -> anyhow::Error {
        LostOrDamaged { path: file.path.clone(), store: self.name().to_owned(), what }.into()
    }
}
