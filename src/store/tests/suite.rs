//! What must hold of every backend, run on a disk and on a real S3 server.

use std::sync::Arc;

use chrono::TimeDelta;

use super::fixture::*;
use super::minio;
use crate::schema::TableGroup;
use crate::store::commit::Change;
use crate::store::{RETENTION, Snapshot, Store};

/// Fails each request of a commit in turn. The commit replaces a run, so it reads, rewrites and adds.
async fn a_commit_is_whole_or_absent(store: Store) {
    let mut round = 0;
    add(&store, &["a", "b"], "0").await.unwrap();
    for fault in [Fault::Refused, Fault::LostReply, Fault::Killed] {
        for at in 0.. {
            round += 1;
            store.compact().await.unwrap();
            let (before, after) = (content(&store).await, format!("a0 b{round} c{round}"));
            let (writer, faulty) = Faulty::wrap(&store, fault, at);
            let result = add(&writer, &["b", "c"], &round.to_string()).await;
            let now = content(&store).await;
            assert!(now == after || now == before && result.is_err(), "{fault:?} at request {at} left {now}");
            if !faulty.was_reached() {
                assert!(result.is_ok() && at > 30, "{result:?} after {at} requests");
                break;
            }
        }
    }
}

async fn concurrent_writers_lose_and_double_nothing(store: Store) {
    let write = async |writer: usize| {
        for step in 0..4 {
            let entries = [run(&format!("{writer}-{step}"), ""), run(&format!("shared-{step}"), "")];
            let snapshot = store.add(&entries, &Replace(writer.is_multiple_of(2))).await.unwrap();
            store.tidy(snapshot).await.unwrap();
        }
    };
    futures::future::join_all((0..4).map(write)).await;
    let keys = ["0", "1", "2", "3", "shared"]
        .into_iter()
        .flat_map(|writer| (0..4).map(move |step| format!("{writer}-{step}")));
    assert_eq!(content(&store).await, keys.collect::<Vec<_>>().join(" "));
    let copy: Snapshot = serde_json::from_slice(&store.backend.get("snapshot.json").await.unwrap().unwrap()).unwrap();
    assert_eq!(copy.version, store.snapshot().await.unwrap().version);
    assert!(copy.segments_of(TableGroup::Runs).count() < 9, "writers compact without being asked");
}

async fn upkeep_changes_no_answer_and_spares_readers(store: Store) {
    add(&store, &["a", "d"], "1").await.unwrap();
    let pinned = add(&store, &["b", "e"], "2").await.unwrap();
    assert_eq!(store.forget(&keys(&["d", "z"])).await.unwrap(), keys(&["d"]));
    assert_eq!(store.compact().await.unwrap().segments_of(TableGroup::Runs).count(), 1);
    assert_eq!(store.clean(RETENTION).await.unwrap(), 0);
    assert_eq!(content_at(&store, &pinned).await, "a1 b2 d1 e2");

    tokio::time::sleep(std::time::Duration::from_millis(3)).await;
    assert_eq!(store.clean(TimeDelta::zero()).await.unwrap(), 3 * TableGroup::Runs.tables().count());
    assert_eq!(content(&store).await, "a1 b2 e2");
}

async fn a_stalled_writer_does_not_name_cleaned_files(store: Store) {
    add(&store, &["a"], "1").await.unwrap();
    let mut plans = 0;
    let stalling = async |base: &Snapshot| {
        let segment = store.write_entries(base, TableGroup::Runs, &[&run("b", "2")]).await?;
        plans += 1;
        if plans == 1 {
            tokio::time::sleep(std::time::Duration::from_millis(3)).await;
            store.clean(TimeDelta::zero()).await?;
        }
        Ok(Change { added: vec![segment], ..Change::default() })
    };
    store.commit(stalling).await.unwrap();
    assert_eq!((plans, &*content(&store).await), (2, "a1 b2"));
}

async fn damage_is_named(store: Store) {
    let snapshot = add(&store, &["a"], "1").await.unwrap();
    for copy in ["", "{"] {
        store.backend.put("snapshot.json", copy.into()).await.unwrap();
        assert_eq!(content(&store).await, "a1", "the log stands in for a damaged copy");
    }
    let files: Vec<_> = snapshot.segments[0].files.values().collect();
    store.backend.delete(&files[0].path).await.unwrap();
    store.backend.put(&files[1].path, vec![0; files[1].bytes as usize].into()).await.unwrap();
    let faults: Vec<_> = store.faults(&files, true).await.iter().map(ToString::to_string).collect();
    assert!(faults.len() == 2 && faults[0].contains(&files[0].path) && faults[1].contains("damaged"), "{faults:?}");

    store.backend.create("log/000000000002.json", r#"{"format":99}"#.into()).await.unwrap();
    let refusal = add(&store, &["b"], "2").await.unwrap_err().to_string();
    assert!(refusal.contains("format 99") && refusal.contains("upgrade"), "{refusal}");
}

async fn suite(store_named: impl Fn(&str) -> Store) {
    a_commit_is_whole_or_absent(store_named("faults")).await;
    concurrent_writers_lose_and_double_nothing(store_named("writers")).await;
    upkeep_changes_no_answer_and_spares_readers(store_named("upkeep")).await;
    a_stalled_writer_does_not_name_cleaned_files(store_named("stalled")).await;
    damage_is_named(store_named("damage")).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn on_disk() {
    let folder = tempfile::tempdir().unwrap();
    suite(|name| Store::at(folder.path().join(name).to_str().unwrap()).unwrap()).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs MinIO"]
async fn on_s3() {
    let server = minio::Minio::start();
    let bucket = object_store::aws::AmazonS3Builder::new()
        .with_endpoint(&server.endpoint)
        .with_allow_http(true)
        .with_bucket_name(minio::BUCKET)
        .with_access_key_id(minio::USER)
        .with_secret_access_key(minio::PASSWORD);
    let bucket = Arc::new(bucket.build().unwrap());
    let root = |name: &str| format!("s3://{}/{name}/", minio::BUCKET).parse().unwrap();
    suite(|name| Store::remote(name.to_owned(), bucket.clone(), root(name)).unwrap()).await;
}
