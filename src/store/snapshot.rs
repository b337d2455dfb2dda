//! A snapshot: the segments that make up the store at one moment.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use bytes::Bytes;
use chrono::{TimeDelta, Utc};
use serde::{Deserialize, Serialize};
use uuid::{NoContext, Timestamp, Uuid};

use super::segment::{DataFile, NewerFields, Segment};
use crate::model::Time;
use crate::schema::{Table, TableGroup};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Snapshot {
    pub format: u32,
    /// The entry's number. The snapshot of a store that does not exist yet has 0.
    pub version: u64,
    /// Tells a writer whether an entry is its own, when the reply to its write was lost.
    pub commit_id: Uuid,
    /// No commit may add a segment made before this, because clean-up may have removed its files.
    pub floor: Time,
    /// Each table's files, for other readers. It is derived from `segments` whenever the snapshot is written.
    #[serde(default)]
    pub(super) tables: BTreeMap<String, Vec<String>>,
    pub segments: Vec<Segment>,
    /// When each segment left the snapshot whose files a running reader may still need.
    pub retired: BTreeMap<Uuid, Time>,
    #[serde(flatten)]
    pub(super) newer_fields: NewerFields,
}

impl Snapshot {
    pub fn segments_of(&self, group: TableGroup) -> impl Iterator<Item = &Segment> {
        self.segments.iter().filter(move |segment| segment.group() == Some(group))
    }

    pub fn files_of<'a>(&'a self, table: &'a Table) -> impl Iterator<Item = &'a DataFile> {
        self.segments.iter().filter_map(|segment| segment.file(table))
    }

    /// The files of every table that has any, whether this build knows it or not. Those with fewer columns come first,
    /// because DuckDB takes its columns from the first file and fails if a later one lacks any.
    pub(super) fn files_by_table(&self) -> BTreeMap<&str, Vec<&DataFile>> {
        let mut tables: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (table, file) in self.segments.iter().flat_map(|segment| &segment.files) {
            tables.entry(table.as_str()).or_default().push(file);
        }
        for files in tables.values_mut() {
            files.sort_by_key(|file| file.columns);
        }
        tables
    }

    pub(super) fn segment_ids(&self) -> BTreeSet<Uuid> {
        self.segments.iter().map(|segment| segment.id).collect()
    }

    /// This machine's time, or just past the floor where that is later. So no other writer's clock can lock this one out.
    pub(super) fn now(&self) -> Time {
        Utc::now().max(self.floor + TimeDelta::milliseconds(1))
    }

    /// The id for a segment that is to be committed on top of this snapshot.
    pub(super) fn new_segment_id(&self) -> Uuid {
        let now = self.now();
        Uuid::new_v7(Timestamp::from_unix(NoContext, now.timestamp() as u64, now.timestamp_subsec_nanos()))
    }

    pub(super) fn to_bytes(&self) -> Result<Bytes> {
        let paths = |files: Vec<&DataFile>| files.into_iter().map(|file| file.path.clone()).collect();
        let tables = self.files_by_table().into_iter().map(|(table, files)| (table.to_owned(), paths(files))).collect();
        Ok(serde_json::to_vec(&Self { tables, ..self.clone() })?.into())
    }
}
