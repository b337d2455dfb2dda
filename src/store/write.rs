//! Writes the files of a segment. Nothing sees them until a commit names the segment.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::Result;
use arrow::datatypes::SchemaRef;
use futures::future::try_join_all;
use uuid::Uuid;

use super::entry::Entry;
use super::location::Store;
use super::segment::{DataFile, Keys, NewerFields, Segment, checksum, file_path};
use super::snapshot::Snapshot;
use super::table_file::{Batches, Encoded, decode, encode, filter_keys, merge_sorted, schema_for_all};
use crate::schema::TableGroup;

struct WrittenTable {
    name: String,
    file: DataFile,
    key_range: Option<(String, String)>,
}

impl Store {
    /// Writes a segment of entries that are sorted by key, for a commit on top of `base`.
    pub(super) async fn write_entries(
        &self,
        base: &Snapshot,
        group: TableGroup,
        entries: &[&Entry],
    ) -> Result<Segment> {
        let id = base.new_segment_id();
        let writes: Vec<_> = group
            .tables()
            .map(|table| {
                let parts: Vec<_> = entries.iter().map(|entry| entry.rows_of(table.name)).collect();
                self.write_table(id, table.name, table.schema(), Box::new(parts.into_iter().flatten()))
            })
            .collect();
        Ok(assemble(id, group, try_join_all(writes).await?))
    }

    /// Writes one segment with the keys of `inputs`, except those `left_out`. One table is in memory at a time.
    ///
    /// It has every table and column that this build or any input has.
    pub(super) async fn write_merged(
        &self,
        base: &Snapshot,
        group: TableGroup,
        inputs: &[&Segment],
        left_out: Keys,
    ) -> Result<Segment> {
        let (id, left_out, mut written) = (base.new_segment_id(), Arc::new(left_out), Vec::new());
        let mut names: BTreeSet<&str> = group.tables().map(|table| table.name).collect();
        names.extend(inputs.iter().flat_map(|input| input.files.keys().map(String::as_str)));
        for name in names {
            let mut bodies = Vec::new();
            for input in inputs {
                if let Some(file) = input.files.get(name) {
                    bodies.push(self.read_checked(file).await?);
                }
            }
            let schema = schema_for_all(name, &bodies)?;
            let sources = bodies.into_iter().map(|body| decode(body, schema.clone())).collect::<Result<_>>()?;
            let left_out = left_out.clone();
            let rows = merge_sorted(sources).map(move |batch| match batch? {
                batch if left_out.is_empty() => Ok(batch),
                batch => filter_keys(&batch, |key| !left_out.contains(key)),
            });
            written.push(self.write_table(id, name, schema, Box::new(rows)).await?);
        }
        Ok(assemble(id, group, written))
    }

    async fn write_table(&self, id: Uuid, name: &str, schema: SchemaRef, sorted: Batches) -> Result<WrittenTable> {
        let columns = schema.fields().len();
        let Encoded { body, rows, key_range, started } =
            tokio::task::spawn_blocking(move || encode(schema, sorted)).await??;
        let (path, bytes, checksum) = (file_path(name, id), body.len() as u64, checksum(&body));
        self.backend.put(&path, body).await?;
        let file = DataFile { path, rows, bytes, checksum, columns, started, newer_fields: NewerFields::new() };
        Ok(WrittenTable { name: name.to_owned(), file, key_range })
    }
}

fn assemble(id: Uuid, group: TableGroup, tables: Vec<WrittenTable>) -> Segment {
    let lead = tables.iter().find(|table| table.name == group.lead().name);
    let (first_key, last_key) = lead.and_then(|table| table.key_range.clone()).unwrap_or_default();
    let files = tables.into_iter().map(|table| (table.name, table.file)).collect();
    Segment { id, group_name: group.to_string(), first_key, last_key, files, newer_fields: NewerFields::new() }
}
