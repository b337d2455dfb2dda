//! The store's tables, and rows to Arrow batches and back.

use std::sync::Arc;

use anyhow::{Context, Result};
use arrow::array::RecordBatch;
use arrow::datatypes::{DataType, Field, Fields, Schema, SchemaRef, TimeUnit};
use serde::{Deserialize, Serialize};

use crate::model::record::{Column, Record, Type};
use crate::model::rows::*;

/// Tables that share a key and are written together.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TableGroup {
    Runs,
    /// A payload's images, which any of its runs may bring.
    Images,
    /// What the release controller says about a payload.
    Releases,
}

pub struct Table {
    pub name: &'static str,
    pub family: TableGroup,
    pub description: &'static str,
    /// The first is the family's key.
    pub columns: &'static [Column],
}

const fn table<T: Record>(name: &'static str, family: TableGroup) -> Table {
    Table { name, family, description: T::DESCRIPTION, columns: T::COLUMNS }
}

/// The first table of a family has a row for each of its keys.
pub static TABLES: [Table; 13] = [
    table::<Run>("runs", TableGroup::Runs),
    table::<Breakage>("breakages", TableGroup::Runs),
    table::<Explanation>("explanations", TableGroup::Runs),
    table::<Denial>("denials", TableGroup::Runs),
    table::<Violation>("violations", TableGroup::Runs),
    table::<Condition>("conditions", TableGroup::Runs),
    table::<Event>("events", TableGroup::Runs),
    table::<Namespace>("namespaces", TableGroup::Runs),
    table::<Artifact>("artifacts", TableGroup::Runs),
    table::<Image>("images", TableGroup::Images),
    table::<Payload>("payloads", TableGroup::Releases),
    table::<PayloadJob>("payload_jobs", TableGroup::Releases),
    table::<PullRequest>("pull_requests", TableGroup::Releases),
];

impl TableGroup {
    pub const ALL: [Self; 3] = [Self::Runs, Self::Images, Self::Releases];

    pub fn tables(self) -> impl Iterator<Item = &'static Table> + Send {
        TABLES.iter().filter(move |table| table.family == self)
    }

    pub fn lead(self) -> &'static Table {
        self.tables().next().expect("every family has a table")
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

/// The rows of one key in every table of its family, in the order of [`TABLES`].
pub struct Entry {
    pub family: TableGroup,
    pub key: String,
    pub batches: Vec<RecordBatch>,
}

impl Entry {
    /// The run's entry, and its payload's if it brought the images.
    pub fn of_run(rows: &RunRows) -> Result<(Self, Option<Self>)> {
        let batches = vec![
            to_batch(std::slice::from_ref(&rows.run))?,
            to_batch(&rows.breakages)?,
            to_batch(&rows.explanations)?,
            to_batch(&rows.denials)?,
            to_batch(&rows.violations)?,
            to_batch(&rows.conditions)?,
            to_batch(&rows.events)?,
            to_batch(&rows.namespaces)?,
            to_batch(&rows.artifacts)?,
        ];
        let images = match rows.images.first() {
            Some(image) => Some(Self {
                family: TableGroup::Images,
                key: image.payload.clone(),
                batches: vec![to_batch(&rows.images)?],
            }),
            None => None,
        };
        Ok((Self { family: TableGroup::Runs, key: rows.run.run_id.clone(), batches }, images))
    }

    pub fn of_payload(rows: &PayloadRows) -> Result<Self> {
        let batches =
            vec![to_batch(std::slice::from_ref(&rows.payload))?, to_batch(&rows.jobs)?, to_batch(&rows.pull_requests)?];
        Ok(Self { family: TableGroup::Releases, key: rows.payload.payload.clone(), batches })
    }

    pub fn bytes(&self) -> usize {
        self.batches.iter().map(RecordBatch::get_array_memory_size).sum()
    }
}

/// Every column is nullable, so that a later format can add some.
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
