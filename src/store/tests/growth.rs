//! Files and log entries of older and newer builds.

use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, StringArray};
use arrow::util::display::array_value_to_string;
use serde_json::{Value, json};

use super::fixture::*;
use crate::schema::{Table, TableGroup};
use crate::store::log::{FORMAT, SNAPSHOT_FILE};
use crate::store::segment::{NewerFields, checksum, file_path};
use crate::store::table_file::{decode, encode, schema_of};
use crate::store::{DataFile, Segment, Store};

/// Gives a segment a file of these text columns for a table.
async fn put_table(store: &Store, segment: &mut Segment, table: &str, columns: &[(&str, &[&str])]) {
    let arrays = columns.iter().map(|(name, texts)| (*name, Arc::new(StringArray::from(texts.to_vec())) as ArrayRef));
    let batch = RecordBatch::try_from_iter(arrays).unwrap();
    let encoded = encode(batch.schema(), Box::new(std::iter::once(Ok(batch)))).unwrap();
    let file = DataFile {
        path: file_path(table, segment.id),
        rows: encoded.rows,
        bytes: encoded.body.len() as u64,
        checksum: checksum(&encoded.body),
        columns: columns.len(),
        started: None,
        newer_fields: NewerFields::new(),
    };
    store.backend.put(&file.path, encoded.body).await.unwrap();
    segment.files.insert(table.to_owned(), file);
}

/// One column of a table over all of its files, which must all have it. NULL reads as nothing.
async fn column(store: &Store, table: &str, name: &str) -> Vec<String> {
    let (snapshot, mut values) = (store.snapshot().await.unwrap(), Vec::new());
    for file in &snapshot.files_by_table()[table] {
        let body = store.read_checked(file).await.unwrap();
        for batch in decode(body.clone(), schema_of(&body).unwrap()).unwrap().map(Result::unwrap) {
            values.extend((0..batch.num_rows()).map(|row| array_value_to_string(&batch[name], row).unwrap()));
        }
    }
    values
}

async fn copy_of_snapshot(store: &Store) -> Value {
    serde_json::from_slice(&store.backend.get(SNAPSHOT_FILE).await.unwrap().unwrap()).unwrap()
}

/// Runs `a` and `b` by a build that had no `events`, and only two columns in `runs`.
async fn older_store() -> Store {
    let store = store_of(&["a", "b"]).await;
    let mut segment = store.snapshot().await.unwrap().segments.remove(0);
    segment.files.remove("events");
    put_table(&store, &mut segment, "runs", &[("run_id", &["a", "b"]), ("job", &["0", "0"])]).await;
    forge(&store, |snapshot| (snapshot.format, snapshot.segments[0]) = (1, segment)).await;
    store
}

#[tokio::test]
async fn what_an_older_file_lacks_reads_as_nothing() {
    let store = older_store().await;
    let snapshot = store.snapshot().await.unwrap();
    assert!(store.find(&snapshot, Table::named("events").unwrap(), &[], None).await.unwrap().is_empty());
    let found = store.find(&snapshot, TableGroup::Runs.lead(), &["url", "evidence"], None).await.unwrap();
    assert_eq!((found[0].num_columns(), found[0]["url"].null_count(), found[0]["evidence"].null_count()), (3, 2, 0));
}

#[tokio::test]
async fn the_first_commit_raises_the_format_and_gives_a_new_table_its_file() {
    let store = older_store().await;
    assert_eq!(add(&store, &[], "").await.unwrap().format, 1);
    store.clean(crate::store::RETENTION).await.unwrap();
    let copy = copy_of_snapshot(&store).await;
    assert_eq!((&copy["format"], copy["tables"]["events"].as_array().unwrap().len()), (&json!(FORMAT), 1));
}

#[tokio::test]
async fn other_readers_get_the_file_with_the_fewest_columns_first() {
    let store = older_store().await;
    let snapshot = add(&store, &["0"], "1").await.unwrap();
    let [newer, older] = [0, 1].map(|position| &snapshot.segments[position].files["runs"].path);
    assert_eq!(copy_of_snapshot(&store).await["tables"]["runs"], json!([older, newer]));
}

#[tokio::test]
async fn compacting_gives_an_older_file_every_column_once() {
    let store = older_store().await;
    let version = store.compact().await.unwrap().version;
    assert_eq!(column(&store, "runs", "job").await, ["0", "0"]);
    assert_eq!(column(&store, "runs", "evidence").await, ["[]", "[]"]);
    assert_eq!(store.compact().await.unwrap().version, version);
}

#[tokio::test]
async fn what_a_newer_build_wrote_outlives_replacing_forgetting_and_compacting() {
    let store = store_of(&["a", "b", "c"]).await;
    let mut segments = store.snapshot().await.unwrap().segments;
    let ids: &[&str] = &["a", "b", "c"];
    put_table(&store, &mut segments[0], "nodes", &[("run_id", ids), ("role", &["x", "y", "z"])]).await;
    put_table(&store, &mut segments[0], "events", &[("run_id", ids), ("source", &["p", "q", "r"])]).await;
    let mut of_new_group = Segment { id: uuid::Uuid::now_v7(), group_name: "bugs".to_owned(), ..segments[1].clone() };
    of_new_group.files.clear();
    put_table(&store, &mut of_new_group, "bugs", &[("bug", &["17"])]).await;
    of_new_group.newer_fields.insert("tracker".to_owned(), json!("t"));
    of_new_group.files.get_mut("bugs").unwrap().newer_fields.insert("sorted".to_owned(), json!(true));
    segments.push(of_new_group);
    forge(&store, |snapshot| {
        snapshot.segments = segments;
        snapshot.newer_fields.insert("owner".to_owned(), json!({"team": 7}));
    })
    .await;

    add(&store, &["a", "d"], "1").await.unwrap();
    store.forget(&keys(&["c"])).await.unwrap();
    store.compact().await.unwrap();
    store.clean_at(chrono::Utc::now() + chrono::TimeDelta::days(2), crate::store::RETENTION).await.unwrap();
    assert_eq!(column(&store, "nodes", "role").await, ["y"]);
    assert_eq!(column(&store, "events", "source").await, ["", "q", ""]);
    assert_eq!(column(&store, "bugs", "bug").await, ["17"]);
    let copy = copy_of_snapshot(&store).await;
    let bugs = &copy["segments"][0];
    assert_eq!(
        json!([copy["owner"], bugs["tracker"], bugs["files"]["bugs"]["sorted"]]),
        json!([{"team": 7}, "t", true])
    );
    assert_eq!(copy["tables"]["nodes"].as_array().unwrap().len(), 1);
}

#[tokio::test]
async fn an_export_has_every_table_and_the_same_columns_in_each_file() {
    let store = older_store().await;
    let mut newer = add(&store, &["c"], "1").await.unwrap().segments.remove(1);
    put_table(&store, &mut newer, "nodes", &[("run_id", &["c"])]).await;
    let snapshot = forge(&store, |snapshot| snapshot.segments[1] = newer).await;
    let folder = tempfile::tempdir().unwrap();
    store.export(&snapshot, folder.path()).await.unwrap();
    let schema = |path: &str| schema_of(&std::fs::read(folder.path().join(path)).unwrap().into()).unwrap();
    for part in ["runs/part-00000.parquet", "runs/part-00001.parquet"] {
        assert_eq!(schema(part).fields(), TableGroup::Runs.lead().schema().fields());
    }
    assert_eq!(schema("nodes/part-00000.parquet").fields().len(), 1);
}
