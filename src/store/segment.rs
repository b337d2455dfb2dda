//! A segment: whole keys of one group of tables, as one Parquet file for each table, sorted by key.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::model::Time;
use crate::schema::{Table, TableGroup};

pub const DATA_FOLDER: &str = "data";

pub type Keys = BTreeSet<String>;
/// The fields that a newer build wrote. They are written back for as long as what they describe stays.
pub type NewerFields = serde_json::Map<String, serde_json::Value>;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Segment {
    /// A UUIDv7, which holds the time at which the segment was made.
    pub id: Uuid,
    /// Text, because a newer build may have groups of its own.
    #[serde(rename = "family")]
    pub(super) group_name: String,
    pub first_key: String,
    pub last_key: String,
    /// By table. A table that the segment's writer did not know has no file.
    pub files: BTreeMap<String, DataFile>,
    #[serde(flatten)]
    pub(super) newer_fields: NewerFields,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct DataFile {
    /// Relative to the store.
    pub path: String,
    pub rows: u64,
    pub bytes: u64,
    /// XXH3-64 of the file, in hexadecimal.
    pub checksum: String,
    /// Columns are only ever added, so their number says how old a file's schema is. Format 1 did not record it.
    #[serde(default)]
    pub(super) columns: usize,
    /// Of a file of `runs`: when the first and the last of them started. Format 1 did not record it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) started: Option<(Time, Time)>,
    #[serde(flatten)]
    pub(super) newer_fields: NewerFields,
}

pub fn checksum(body: &[u8]) -> String {
    format!("{:016x}", twox_hash::XxHash3_64::oneshot(body))
}

pub fn made_at(id: Uuid) -> Time {
    let (seconds, nanos) = id.get_timestamp().map_or((0, 0), |stamp| stamp.to_unix());
    Time::from_timestamp(seconds as i64, nanos).unwrap_or_default()
}

pub fn file_path(table_name: &str, id: Uuid) -> String {
    format!("{DATA_FOLDER}/{table_name}/{id}.parquet")
}

impl DataFile {
    pub fn may_lack_columns_of(&self, table: &Table) -> bool {
        self.columns < table.columns.len()
    }
}

impl Segment {
    /// `None` for a group that only a newer build knows.
    pub fn group(&self) -> Option<TableGroup> {
        self.group_name.parse().ok()
    }

    /// The rows of its group's first table.
    pub fn lead_rows(&self) -> u64 {
        self.group().and_then(|group| self.file(group.lead())).map_or(0, |file| file.rows)
    }

    pub fn bytes(&self) -> u64 {
        self.files.values().map(|file| file.bytes).sum()
    }

    pub fn file(&self, table: &Table) -> Option<&DataFile> {
        self.files.get(table.name)
    }

    pub fn overlaps(&self, first: &str, last: &str) -> bool {
        self.first_key.as_str() <= last && first <= self.last_key.as_str()
    }

    /// Whether a run of it may have started from `since` on and before `until`.
    pub fn may_have_started(&self, since: Option<Time>, until: Option<Time>) -> bool {
        self.file(TableGroup::Runs.lead()).is_some_and(|file| {
            file.started.is_none_or(|(first, last)| Some(last) >= since && until.is_none_or(|until| first < until))
        })
    }

    pub(super) fn may_hold_any(&self, keys: &Keys) -> bool {
        keys.range(self.first_key.clone()..).next().is_some_and(|key| *key <= self.last_key)
    }

    /// Whether it has its group's first table, and names no file outside the store.
    pub(super) fn is_well_formed(&self) -> bool {
        let is_plain = |name: &str| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        self.group().is_none_or(|group| self.file(group.lead()).is_some())
            && self.files.iter().all(|(table, file)| is_plain(table) && file.path == file_path(table, self.id))
    }
}
