//! What is merged and removed, and when.

use chrono::{TimeDelta, Utc};

use super::fixture::*;
use crate::schema::TableGroup;
use crate::store::clean::is_cleaning_due;
use crate::store::compact::small_neighbours;
use crate::store::log::entry_path;
use crate::store::segment::made_at;
use crate::store::{RETENTION, Snapshot, Store};

fn files_in_segment() -> usize {
    TableGroup::Runs.tables().count()
}

#[tokio::test]
async fn segments_are_merged_while_they_fit_in_one() {
    let model = store_of(&["a"]).await.snapshot().await.unwrap();
    let merged = |group: TableGroup, sizes: &[(u64, u64)], at_least| {
        let sized = |(rows, mebibytes): &(u64, u64)| {
            let mut segment = model.segments_of(group).next().unwrap().clone();
            segment.files.values_mut().for_each(|file| file.bytes = 0);
            let file = segment.files.get_mut(group.lead().name).unwrap();
            (file.rows, file.bytes) = (*rows, mebibytes << 20);
            segment
        };
        let snapshot = Snapshot { segments: sizes.iter().map(sized).collect(), ..Snapshot::default() };
        Vec::from_iter(small_neighbours(&snapshot, group, at_least).iter().map(|segment| segment.lead_rows()))
    };
    assert_eq!(merged(TableGroup::Runs, &[(1000, 0), (1001, 0), (1000, 0), (1, 0)], 2), [1000, 1000]);
    assert_eq!(merged(TableGroup::Runs, &[(1, 24), (2, 25), (3, 12), (4, 12), (5, 1)], 2), [1, 3, 4]);
    assert_eq!(merged(TableGroup::Images, &[(200_000, 0), (200_001, 0), (5, 0)], 2), [200_000, 5]);
    assert_eq!(merged(TableGroup::Runs, &[(1, 0), (2, 0)], 3), [0; 0]);
}

#[tokio::test]
async fn a_writer_merges_at_eight_small_segments() {
    let store = Store::in_memory().unwrap();
    let mut counts = Vec::new();
    for key in ["a", "b", "c", "d", "e", "f", "g", "h"] {
        store.tidy(add(&store, &[key], "").await.unwrap()).await.unwrap();
        counts.push(store.snapshot().await.unwrap().segments_of(TableGroup::Runs).count());
    }
    assert_eq!(counts, [1, 2, 3, 4, 5, 6, 7, 1]);
    assert_eq!(content(&store).await, "a b c d e f g h");
}

#[tokio::test]
async fn cleaning_is_due_a_day_and_a_half_after_both_the_floor_and_the_oldest_segment() {
    let mut snapshot = store_of(&["a"]).await.snapshot().await.unwrap();
    let oldest = snapshot.segments.iter().map(|segment| made_at(segment.id)).min().unwrap();
    let (limit, moment) = (oldest + TimeDelta::hours(36), TimeDelta::milliseconds(1));
    assert!(!is_cleaning_due(&snapshot, limit) && is_cleaning_due(&snapshot, limit + moment));
    snapshot.retired.insert(uuid::Uuid::nil(), oldest - moment);
    assert!(is_cleaning_due(&snapshot, limit));
    snapshot.floor = oldest;
    assert!(!is_cleaning_due(&snapshot, limit));
}

#[tokio::test]
async fn a_writer_cleans_up_when_that_is_due() {
    let store = store_of(&["a"]).await;
    let long_ago = Utc::now() - TimeDelta::days(2);
    store
        .tidy(forge(&store, |snapshot| snapshot.retired = [(uuid::Uuid::nil(), long_ago)].into()).await)
        .await
        .unwrap();
    let snapshot = store.snapshot().await.unwrap();
    assert!(snapshot.floor > long_ago && snapshot.retired.is_empty());
}

#[tokio::test]
async fn each_kind_of_leftover_goes_after_its_own_time() {
    let store = store_of(&["a"]).await;
    add(&store, &["a"], "1").await.unwrap();
    let foreign =
        ["data/runs/notes.parquet", "data/runs/00000000-0000-4000-8000-000000000000.parquet", "tmp/notes", "log/0.txt"];
    for path in foreign.into_iter().chain(["tmp/.tmp123"]) {
        store.backend.put(path, "text".into()).await.unwrap();
    }
    let after =
        async |hours: i64, retention| store.clean_at(Utc::now() + TimeDelta::hours(hours), retention).await.unwrap();
    let size = async |path: &str| store.backend.head(path).await.unwrap().unwrap().bytes;
    assert_eq!(after(23, RETENTION).await, 0);
    assert_eq!(after(25, RETENTION).await, files_in_segment() + 1);
    assert_eq!(after(6 * 24, RETENTION).await, 0);
    assert!(size(&entry_path(1)).await > 0);
    after(8 * 24, RETENTION).await;
    let newest = store.snapshot().await.unwrap().version;
    assert_eq!([size(&entry_path(1)).await, size(&entry_path(newest - 1)).await], [0, 0]);
    assert!(size(&entry_path(newest)).await > 0);
    for path in foreign {
        assert_eq!(size(path).await, 4, "{path}");
    }
    assert_eq!(content(&store).await, "a1");
}

#[tokio::test]
async fn files_that_are_being_written_are_spared() {
    let store = store_of(&["a"]).await;
    let base = store.snapshot().await.unwrap();
    let unnamed = store.write_entries(&base, TableGroup::Runs, &[&run("b", "")]).await.unwrap();
    store.backend.put("tmp/.tmp123", "text".into()).await.unwrap();
    assert_eq!(store.clean_at(made_at(unnamed.id), TimeDelta::zero()).await.unwrap(), 0);
    assert_eq!(
        store.clean_at(Utc::now() + TimeDelta::minutes(59), TimeDelta::zero()).await.unwrap(),
        files_in_segment()
    );
}

#[tokio::test]
async fn a_clock_that_is_ahead_cleans_by_the_stores_time() {
    let store = store_of(&["a"]).await;
    let (close, ahead) = (Utc::now() + TimeDelta::seconds(30), Utc::now() + TimeDelta::days(5));
    assert_eq!(store.time_no_later_than_the_stores(close).await.unwrap(), close);
    assert!(store.time_no_later_than_the_stores(ahead).await.unwrap() <= Utc::now());
}

#[tokio::test]
async fn a_floor_in_the_future_locks_no_writer_out_and_costs_no_reader_its_files() {
    let store = store_of(&["a"]).await;
    let pinned = forge(&store, |snapshot| snapshot.floor = Utc::now() + TimeDelta::days(5)).await;
    add(&store, &["a", "b"], "1").await.unwrap();
    add(&store, &["c"], "2").await.unwrap();
    store.compact().await.unwrap();
    assert_eq!(store.clean_at(Utc::now() + TimeDelta::hours(25), RETENTION).await.unwrap(), 0);
    assert_eq!([content(&store).await, content_at(&store, &pinned).await], ["a1 b1 c2", "a0"]);
}
