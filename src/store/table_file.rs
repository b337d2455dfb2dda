//! One table's Parquet file, to and from batches. The first column is the key, and rows are sorted by it.

use std::sync::Arc;

use anyhow::Result;
use arrow::array::{ArrayRef, AsArray, BooleanArray, ListArray, RecordBatch, new_empty_array, new_null_array};
use arrow::buffer::OffsetBuffer;
use arrow::compute::{cast, filter_record_batch, max, min};
use arrow::datatypes::{DataType, Field, FieldRef, Schema, SchemaRef, TimestampMicrosecondType};
use bytes::Bytes;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use parquet::arrow::{ArrowWriter, ProjectionMask};
use parquet::basic::Compression;
use parquet::file::properties::{EnabledStatistics, WriterProperties};

use super::segment::Keys;
use crate::model::Time;
use crate::schema::{STARTED_AT, Table};

/// Run ids sort by time, so with row groups this small a time window reads little outside itself.
const ROW_GROUP_ROWS: usize = 16_384;
const READ_BATCH_ROWS: usize = 1024;

pub type Batches = Box<dyn Iterator<Item = Result<RecordBatch>> + Send>;

/// A file's bytes, with its count of rows, its first and last key, and its range of [`STARTED_AT`] if it has that.
pub struct Encoded {
    pub body: Bytes,
    pub rows: u64,
    pub key_range: Option<(String, String)>,
    pub started: Option<(Time, Time)>,
}

pub fn encode(schema: SchemaRef, sorted: Batches) -> Result<Encoded> {
    let properties = WriterProperties::builder()
        .set_compression(Compression::ZSTD(Default::default()))
        .set_statistics_enabled(EnabledStatistics::Chunk)
        .set_max_row_group_row_count(Some(ROW_GROUP_ROWS));
    let mut writer = ArrowWriter::try_new(Vec::new(), schema, Some(properties.build()))?;
    let (mut rows, mut first_key, mut last_key) = (0, None, None);
    let mut starts = Vec::new();
    for batch in sorted {
        let batch = batch?;
        let Some(last_row) = batch.num_rows().checked_sub(1) else { continue };
        first_key.get_or_insert_with(|| key_at(&batch, 0).to_owned());
        last_key = Some(key_at(&batch, last_row).to_owned());
        rows += batch.num_rows() as u64;
        if let Some(times) =
            batch.column_by_name(STARTED_AT).and_then(|it| it.as_primitive_opt::<TimestampMicrosecondType>())
        {
            starts.extend([min(times), max(times)].into_iter().flatten().filter_map(Time::from_timestamp_micros));
        }
        writer.write(&batch)?;
    }
    let started = starts.iter().copied().min().zip(starts.iter().copied().max());
    Ok(Encoded {
        body: writer.into_inner()?.into_boxed_slice().into(),
        rows,
        key_range: first_key.zip(last_key),
        started,
    })
}

/// The columns of `schema` from a file. One that the file lacks is NULL, or empty if it is a list.
pub fn decode(body: Bytes, schema: SchemaRef) -> Result<Batches> {
    let reader = ParquetRecordBatchReaderBuilder::try_new(body)?.with_batch_size(READ_BATCH_ROWS);
    let positions = schema.fields().iter().filter_map(|field| reader.schema().index_of(field.name()).ok());
    let mask = ProjectionMask::roots(reader.parquet_schema(), positions);
    let batches = reader.with_projection(mask).build()?.map(move |batch| {
        let batch = batch?;
        let columns = schema.fields().iter().map(|field| column_or_blank(&batch, field)).collect::<Result<_>>()?;
        Ok(RecordBatch::try_new(schema.clone(), columns)?)
    });
    Ok(Box::new(batches))
}

fn column_or_blank(batch: &RecordBatch, field: &Field) -> Result<ArrayRef> {
    Ok(match (batch.column_by_name(field.name()), field.data_type()) {
        (Some(column), wanted) => cast(column, wanted)?,
        (None, DataType::List(item)) => {
            let (offsets, items) = (OffsetBuffer::new_zeroed(batch.num_rows()), new_empty_array(item.data_type()));
            Arc::new(ListArray::new(item.clone(), offsets, items, None))
        }
        (None, wanted) => new_null_array(wanted, batch.num_rows()),
    })
}

pub fn schema_of(body: &Bytes) -> Result<SchemaRef> {
    Ok(ParquetRecordBatchReaderBuilder::try_new(body.clone())?.schema().clone())
}

/// The columns of the table as this build knows it, if it does, and then those that only these files have.
pub fn schema_for_all(table_name: &str, bodies: &[Bytes]) -> Result<SchemaRef> {
    let mut fields: Vec<FieldRef> =
        Table::named(table_name).map(|table| table.schema().fields().to_vec()).unwrap_or_default();
    for body in bodies {
        for field in schema_of(body)?.fields() {
            if fields.iter().all(|listed| listed.name() != field.name()) {
                let data_type = if fields.is_empty() { &DataType::Utf8 } else { field.data_type() };
                fields.push(Arc::new(Field::new(field.name(), data_type.clone(), true)));
            }
        }
    }
    Ok(Arc::new(Schema::new(fields)))
}

pub fn key_at(batch: &RecordBatch, row: usize) -> &str {
    batch.column(0).as_string::<i32>().value(row)
}

pub fn keys_of(batches: &[RecordBatch]) -> Keys {
    let mut keys: Vec<_> =
        batches.iter().flat_map(|batch| (0..batch.num_rows()).map(move |row| key_at(batch, row))).collect();
    keys.dedup();
    keys.into_iter().map(str::to_owned).collect()
}

/// The rows whose key passes `test`.
pub fn filter_keys(batch: &RecordBatch, test: impl Fn(&str) -> bool) -> Result<RecordBatch> {
    let mask: BooleanArray = (0..batch.num_rows()).map(|row| Some(test(key_at(batch, row)))).collect();
    Ok(filter_record_batch(batch, &mask)?)
}

/// Merges inputs that are each sorted by key, holding one batch of each.
pub fn merge_sorted(inputs: Vec<Batches>) -> Batches {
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
