//! The store's tables as Arrow schemas, and rows to Arrow batches and back.

use std::sync::Arc;

use anyhow::{Context, Result};
use arrow::array::RecordBatch;
use arrow::datatypes::{DataType, Field, Fields, Schema, SchemaRef, TimeUnit};
use serde::Deserialize;

use crate::model::record::{Column, Record, Type};
pub use crate::model::rows::TABLES;
pub use crate::model::table::{Table, TableGroup};

/// The column that `--since` and `--until` test. The log has each file's range of it.
pub const STARTED_AT: &str = "started_at";

impl TableGroup {
    pub fn tables(self) -> impl Iterator<Item = &'static Table> + Send {
        TABLES.iter().filter(move |table| table.group == self)
    }

    /// The table that has a row for each of the group's keys.
    pub fn lead(self) -> &'static Table {
        self.tables().next().expect("every group has a table")
    }
}

impl Table {
    pub fn named(name: &str) -> Option<&'static Self> {
        TABLES.iter().find(|table| table.name == name)
    }

    pub fn schema(&self) -> SchemaRef {
        Arc::new(Schema::new(fields(self.columns)))
    }
}

/// Every column is nullable, because older files lack some.
fn fields(columns: &[Column]) -> Fields {
    columns.iter().map(|column| Field::new(column.sql_name(), data_type(column.kind), true)).collect()
}

fn data_type(kind: Type) -> DataType {
    match kind {
        Type::Text => DataType::Utf8,
        Type::Integer => DataType::Int64,
        Type::Float => DataType::Float64,
        Type::Boolean => DataType::Boolean,
        Type::Time => DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into())),
        Type::List(item) => DataType::new_list(data_type(*item), true),
        Type::Struct(columns) => DataType::Struct(fields(columns)),
    }
}

pub fn to_batch<T: Record>(rows: &[T]) -> Result<RecordBatch> {
    serde_arrow::to_record_batch(&fields(T::COLUMNS), &rows).context("rows do not fit their columns")
}

/// Rows from a query's result, by column name.
pub fn from_batches<'a, T: Deserialize<'a>>(batches: &'a [RecordBatch]) -> Result<Vec<T>> {
    let mut rows = Vec::new();
    for batch in batches {
        rows.append(&mut serde_arrow::from_record_batch(batch).context("stored rows have an unexpected shape")?);
    }
    Ok(rows)
}
