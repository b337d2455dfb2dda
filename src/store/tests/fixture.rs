//! Tiny runs to commit, and a backend that fails on request.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Result, bail};
use arrow::array::{ArrayRef, AsArray, RecordBatch, StringArray, new_null_array};
use async_trait::async_trait;
use bytes::Bytes;

use crate::schema::{Table, TableGroup};
use crate::store::backend::{Backend, Listed};
use crate::store::log::{SNAPSHOT_FILE, entry_path};
use crate::store::table_file::key_at;
use crate::store::{Entries, Entry};
use crate::store::{Keys, Precedence, Snapshot, Store, keys_of};

pub fn keys(keys: &[&str]) -> Keys {
    keys.iter().map(|key| (*key).to_owned()).collect()
}

/// A store in memory that holds these runs with the mark 0.
pub async fn store_of(keys: &[&str]) -> Store {
    let store = Store::in_memory().unwrap();
    add(&store, keys, "0").await.unwrap();
    store
}

/// Commits an edited snapshot as it is, as another build might have written it.
pub async fn forge(store: &Store, edit: impl FnOnce(&mut Snapshot)) -> Snapshot {
    let mut snapshot = store.snapshot().await.unwrap();
    snapshot.version += 1;
    edit(&mut snapshot);
    for path in [&entry_path(snapshot.version), SNAPSHOT_FILE] {
        store.backend.put(path, snapshot.to_bytes().unwrap()).await.unwrap();
    }
    snapshot
}

/// A run with one row in each table, whose second column holds `mark`.
pub fn run(key: &str, mark: &str) -> Entry {
    let batch = |table: &Table| {
        let texts = [key, mark].map(|text| Arc::new(StringArray::from(vec![text])) as ArrayRef);
        let schema = table.schema();
        let nulls = schema.fields()[2..].iter().map(|field| new_null_array(field.data_type(), 1));
        RecordBatch::try_new(table.schema(), texts.into_iter().chain(nulls).collect()).unwrap()
    };
    let mut entries = Entries::default();
    TableGroup::Runs.tables().for_each(|table| entries.add(table.group, table.name, batch(table)).unwrap());
    entries.into_vec().remove(0)
}

/// Whether an entry replaces the stored one.
pub struct Replace(pub bool);

impl Precedence for Replace {
    fn columns(&self, _: TableGroup) -> &'static [&'static str] {
        &[]
    }

    fn stays(&self, _: TableGroup, stored: &[RecordBatch]) -> Result<Keys> {
        Ok(if self.0 { Keys::new() } else { keys_of(stored) })
    }
}

pub async fn add(store: &Store, keys: &[&str], mark: &str) -> Result<Snapshot> {
    store.add(&Vec::from_iter(keys.iter().map(|key| run(key, mark))), &Replace(true)).await
}

/// Each key with its mark. Every table must agree, and every file must be whole.
pub async fn content_at(store: &Store, snapshot: &Snapshot) -> String {
    let mut tables = BTreeMap::new();
    for table in TableGroup::Runs.tables() {
        let batches = store.find(snapshot, table, &[table.columns[1].name], None).await.unwrap();
        let cell = |batch: &RecordBatch, row| {
            format!("{}{}", key_at(batch, row), batch.column(1).as_string::<i32>().value(row))
        };
        let mut rows: Vec<_> =
            batches.iter().flat_map(|batch| (0..batch.num_rows()).map(|row| cell(batch, row))).collect();
        rows.sort();
        tables.insert(rows.join(" "), table.name);
    }
    assert_eq!(tables.len(), 1, "the tables disagree: {tables:?}");
    tables.into_keys().collect()
}

pub async fn content(store: &Store) -> String {
    content_at(store, &store.snapshot().await.unwrap()).await
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Fault {
    Refused,
    /// The request took effect, and its reply was lost.
    LostReply,
    /// This request and every later one never happen.
    Killed,
}

pub struct Faulty {
    inner: Arc<dyn Backend>,
    fault: Fault,
    at: usize,
    requests: AtomicUsize,
}

impl Faulty {
    /// The same store through a backend whose request of this number, from 0, has the fault.
    pub fn wrap(store: &Store, fault: Fault, at: usize) -> (Store, Arc<Self>) {
        let faulty = Arc::new(Self { inner: store.backend.clone(), fault, at, requests: AtomicUsize::new(0) });
        let mut store = store.clone();
        store.backend = faulty.clone();
        (store, faulty)
    }

    pub fn was_reached(&self) -> bool {
        self.requests.load(Ordering::SeqCst) > self.at
    }

    async fn request<T>(&self, request: impl Future<Output = Result<T>>) -> Result<T> {
        let number = self.requests.fetch_add(1, Ordering::SeqCst);
        if number < self.at || number > self.at && self.fault != Fault::Killed {
            return request.await;
        }
        if self.fault == Fault::LostReply {
            request.await?;
        }
        bail!("injected")
    }
}

#[async_trait]
impl Backend for Faulty {
    async fn get(&self, path: &str) -> Result<Option<Bytes>> {
        self.request(self.inner.get(path)).await
    }

    async fn head(&self, path: &str) -> Result<Option<Listed>> {
        self.request(self.inner.head(path)).await
    }

    async fn put(&self, path: &str, body: Bytes) -> Result<()> {
        self.request(self.inner.put(path, body)).await
    }

    async fn create(&self, path: &str, body: Bytes) -> Result<bool> {
        self.request(self.inner.create(path, body)).await
    }

    async fn delete(&self, path: &str) -> Result<()> {
        self.request(self.inner.delete(path)).await
    }

    async fn list(&self, folder: &str) -> Result<Vec<Listed>> {
        self.request(self.inner.list(folder)).await
    }
}
