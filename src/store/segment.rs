//! A segment: whole keys of one family, as one Parquet file for each table, sorted by key.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::Result;
use arrow::array::{AsArray, BooleanArray, RecordBatch};
use arrow::compute::filter_record_batch;
use bytes::Bytes;
use futures::future::try_join_all;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use parquet::arrow::{ArrowWriter, ProjectionMask};
use parquet::basic::Compression;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{Snapshot, Store};
use crate::model::Time;
use crate::schema::{Entry, Table, TableGroup};

/// Run ids sort by time, so with row groups this small a time window reads little outside itself.
const ROW_GROUP_ROWS: usize = 16_384;
const READ_BATCH_ROWS: usize = 1024;
pub const DATA_FOLDER: &str = "data";

pub type Keys = BTreeSet<String>;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Segment {
    /// A UUIDv7, which holds the time at which the segment was made.
    pub id: Uuid,
    pub family: TableGroup,
    pub first_key: String,
    pub last_key: String,
    /// By table.
    pub files: BTreeMap<String, DataFile>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct DataFile {
    /// Relative to the store.
    pub path: String,
    pub rows: u64,
    pub bytes: u64,
    /// XXH3-64 of the file, in hexadecimal.
    pub checksum: String,
}

pub fn checksum(body: &[u8]) -> String {
    format!("{:016x}", twox_hash::XxHash3_64::oneshot(body))
}

pub fn made_at(id: Uuid) -> Time {
    let (seconds, nanos) = id.get_timestamp().map_or((0, 0), |stamp| stamp.to_unix());
    Time::from_timestamp(seconds as i64, nanos).unwrap_or_default()
}

fn file_path(table: &Table, id: Uuid) -> String {
    format!("{DATA_FOLDER}/{}/{id}.parquet", table.name)
}

impl Segment {
    /// The rows of its family's first table.
    pub fn lead_rows(&self) -> u64 {
        self.file(self.family.lead()).rows
    }

    pub fn bytes(&self) -> u64 {
        self.files.values().map(|file| file.bytes).sum()
    }

    pub fn file(&self, table: &Table) -> &DataFile {
        &self.files[table.name]
    }

    pub fn overlaps(&self, first: &str, last: &str) -> bool {
        self.first_key.as_str() <= last && first <= self.last_key.as_str()
    }

    pub(super) fn may_hold_any(&self, keys: &Keys) -> bool {
        keys.range(self.first_key.clone()..).next().is_some_and(|key| *key <= self.last_key)
    }

    /// Whether it has its family's files, and names none outside the store.
    pub(super) fn is_well_formed(&self) -> bool {
        self.family
            .tables()
            .all(|table| self.files.get(table.name).is_some_and(|file| file.path == file_path(table, self.id)))
    }
}

type Batches = Box<dyn Iterator<Item = Result<RecordBatch>> + Send>;

pub fn key_at(batch: &RecordBatch, row: usize) -> &str {
    batch.column(0).as_string::<i32>().value(row)
}

/// The rows whose key passes `test`.
fn filter_keys(batch: &RecordBatch, test: impl Fn(&str) -> bool) -> Result<RecordBatch> {
    let mask: BooleanArray = (0..batch.num_rows()).map(|row| Some(test(key_at(batch, row)))).collect();
    Ok(filter_record_batch(batch, &mask)?)
}

fn decode(body: Bytes, columns: Option<&[&str]>) -> Result<Batches> {
    let mut reader = ParquetRecordBatchReaderBuilder::try_new(body)?.with_batch_size(READ_BATCH_ROWS);
    if let Some(columns) = columns {
        let positions: Vec<_> =
            columns.iter().filter_map(|name| reader.schema().index_of(name).ok()).chain([0]).collect();
        let mask = ProjectionMask::roots(reader.parquet_schema(), positions);
        reader = reader.with_projection(mask);
    }
    Ok(Box::new(reader.build()?.map(|batch| Ok(batch?))))
}

/// One table's file, with its count of rows and the range of its keys.
struct Encoded {
    body: Bytes,
    rows: u64,
    keys: Option<(String, String)>,
}

fn encode(table: &Table, sorted: Batches) -> Result<Encoded> {
    let properties = WriterProperties::builder()
        .set_compression(Compression::ZSTD(Default::default()))
        .set_statistics_enabled(EnabledStatistics::Chunk)
        .set_max_row_group_row_count(Some(ROW_GROUP_ROWS));
    let mut writer = ArrowWriter::try_new(Vec::new(), table.schema(), Some(properties.build()))?;
    let (mut rows, mut keys) = (0, None::<(String, String)>);
    for batch in sorted {
        let batch = batch?;
        let Some(last) = batch.num_rows().checked_sub(1) else { continue };
        keys.get_or_insert_with(|| (key_at(&batch, 0).to_owned(), String::new())).1 = key_at(&batch, last).to_owned();
        rows += batch.num_rows() as u64;
        writer.write(&batch)?;
    }
    Ok(Encoded { body: writer.into_inner()?.into(), rows, keys })
}

/// The file of a table that has no rows.
pub fn empty_file(table: &Table) -> Result<Bytes> {
    Ok(encode(table, Box::new(std::iter::empty()))?.body)
}

/// Merges inputs that are each sorted by key, holding one batch of each.
fn merge_sorted(inputs: Vec<Batches>) -> Batches {
    let mut cursors: Vec<(Option<RecordBatch>, Batches)> = inputs.into_iter().map(|input| (None, input)).collect();
    let mut next = move || -> Result<Option<RecordBatch>> {
        for (head, input) in &mut cursors {
            while head.as_ref().is_none_or(|batch| batch.num_rows() == 0) {
                *head = input.next().transpose()?;
                if head.is_none() {
                    break;
                }
            }
        }
        let mut heads: Vec<&mut RecordBatch> = cursors.iter_mut().filter_map(|(head, _)| head.as_mut()).collect();
        heads.sort_by(|a, b| key_at(a, 0).cmp(key_at(b, 0)));
        let Some((lowest, others)) = heads.split_first_mut() else { return Ok(None) };
        let is_due = |row: &usize| others.first().is_none_or(|other| key_at(lowest, *row) <= key_at(other, 0));
        let len = (0..lowest.num_rows()).take_while(is_due).count();
        let due = lowest.slice(0, len);
        **lowest = lowest.slice(len, lowest.num_rows() - len);
        Ok(Some(due))
    };
    Box::new(std::iter::from_fn(move || next().transpose()))
}

impl Store {
    /// Encodes and writes one table's file.
    async fn write_file(
        &self,
        id: Uuid,
        table: &'static Table,
        sorted: Batches,
    ) -> Result<(DataFile, Option<(String, String)>)> {
        let Encoded { body, rows, keys } = tokio::task::spawn_blocking(move || encode(table, sorted)).await??;
        let file = DataFile { path: file_path(table, id), rows, bytes: body.len() as u64, checksum: checksum(&body) };
        self.backend.put(&file.path, body).await?;
        Ok((file, keys))
    }

    /// Writes a segment of entries that are sorted by key.
    pub(super) async fn write_entries(&self, family: TableGroup, entries: &[&Entry]) -> Result<Segment> {
        let id = Uuid::now_v7();
        let writes: Vec<_> = family
            .tables()
            .enumerate()
            .map(|(position, table)| {
                let batches: Vec<_> = entries.iter().map(|entry| Ok(entry.batches[position].clone())).collect();
                self.write_file(id, table, Box::new(batches.into_iter()))
            })
            .collect();
        Ok(assemble(id, family, try_join_all(writes).await?))
    }

    /// Writes one segment with the keys of `inputs`, but for those `without`. One table is in memory at a time.
    pub(super) async fn write_merged(&self, inputs: &[&Segment], without: Arc<Keys>) -> Result<Segment> {
        let (id, family, mut files) = (Uuid::now_v7(), inputs[0].family, Vec::new());
        for table in family.tables() {
            let mut sources = Vec::new();
            for input in inputs {
                sources.push(decode(self.read_checked(input.file(table)).await?, None)?);
            }
            let without = without.clone();
            let kept = merge_sorted(sources).map(move |batch| match batch? {
                batch if without.is_empty() => Ok(batch),
                batch => filter_keys(&batch, |key| !without.contains(key)),
            });
            files.push(self.write_file(id, table, Box::new(kept)).await?);
        }
        Ok(assemble(id, family, files))
    }

    /// The key and these columns of a segment's rows, for the keys that pass `test`.
    pub(super) async fn rows_of(
        &self,
        segment: &Segment,
        table: &Table,
        columns: &[&str],
        test: impl Fn(&str) -> bool,
    ) -> Result<Vec<RecordBatch>> {
        let batches = decode(self.read_checked(segment.file(table)).await?, Some(columns))?;
        let found: Result<Vec<_>> = batches.map(|batch| filter_keys(&batch?, &test)).collect();
        Ok(found?.into_iter().filter(|batch| batch.num_rows() > 0).collect())
    }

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
            if segment.family == table.family && keys.is_none_or(|keys| segment.may_hold_any(keys)) {
                found.extend(
                    self.rows_of(segment, table, columns, |key| keys.is_none_or(|keys| keys.contains(key))).await?,
                );
            }
        }
        Ok(found)
    }
}

pub fn keys_of(batches: &[RecordBatch]) -> Keys {
    let mut keys: Vec<_> =
        batches.iter().flat_map(|batch| (0..batch.num_rows()).map(move |row| key_at(batch, row))).collect();
    keys.dedup();
    keys.into_iter().map(str::to_owned).collect()
}

fn assemble(id: Uuid, family: TableGroup, files: Vec<(DataFile, Option<(String, String)>)>) -> Segment {
    let (first_key, last_key) = files[0].1.clone().unwrap_or_default();
    let files = family.tables().zip(files).map(|(table, (file, _))| (table.name.to_owned(), file)).collect();
    Segment { id, family, first_key, last_key, files }
}
