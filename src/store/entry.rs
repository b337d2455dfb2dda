//! The rows of one run or payload on their way into the store.

use std::collections::BTreeMap;

use anyhow::Result;
use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use bytes::Bytes;

use super::table_file::{Batches, decode, encode, key_at};
use crate::model::record::Record;
use crate::model::table::TableWriter;
use crate::schema::{TableGroup, to_batch};

/// Beyond this much of one table, an entry holds its rows compressed.
const MAX_PLAIN_BYTES: usize = 256 << 10;

/// The rows of one key in every table of its group.
pub struct Entry {
    pub group: TableGroup,
    pub key: String,
    tables: Tables,
}

/// By the table's name.
type Tables = BTreeMap<&'static str, Vec<Part>>;

#[derive(Clone)]
enum Part {
    Plain(RecordBatch),
    Encoded(Bytes, SchemaRef),
}

impl Part {
    fn bytes(&self) -> usize {
        match self {
            Self::Plain(batch) => batch.get_array_memory_size(),
            Self::Encoded(body, _) => body.len(),
        }
    }
}

impl Entry {
    pub fn bytes(&self) -> usize {
        self.tables.values().flatten().map(Part::bytes).sum()
    }

    /// Its rows of one table. Each part is decoded only when it is reached.
    pub(super) fn rows_of(&self, table_name: &str) -> Batches {
        let rows = |part| -> Batches {
            match part {
                Part::Plain(batch) => Box::new(std::iter::once(Ok(batch))),
                Part::Encoded(body, schema) => {
                    decode(body, schema).unwrap_or_else(|error| Box::new(std::iter::once(Err(error))))
                }
            }
        };
        Box::new(self.tables.get(table_name).cloned().into_iter().flatten().flat_map(rows))
    }
}

/// Takes rows table by table, in any number of parts, and makes one entry for each group that has any.
#[derive(Default)]
pub struct Entries(BTreeMap<TableGroup, Entry>);

impl Entries {
    pub fn add(&mut self, group: TableGroup, table_name: &'static str, batch: RecordBatch) -> Result<()> {
        let new = || Entry { group, key: key_at(&batch, 0).to_owned(), tables: Tables::new() };
        let (entry, schema) = (self.0.entry(group).or_insert_with(new), batch.schema());
        let parts = entry.tables.entry(table_name).or_default();
        parts.push(match parts.iter().map(Part::bytes).sum::<usize>() + batch.get_array_memory_size() {
            ..=MAX_PLAIN_BYTES => Part::Plain(batch),
            _ => Part::Encoded(encode(schema.clone(), Box::new(std::iter::once(Ok(batch))))?.body, schema),
        });
        Ok(())
    }

    pub fn into_vec(self) -> Vec<Entry> {
        self.0.into_values().collect()
    }
}

impl TableWriter for Entries {
    fn write<T: Record>(&mut self, group: TableGroup, table_name: &'static str, rows: &[T]) -> Result<()> {
        if rows.is_empty() { Ok(()) } else { self.add(group, table_name, to_batch(rows)?) }
    }
}
