//! Each branch of a commit, with another writer stepping in at a chosen moment.

use std::collections::BTreeMap;

use chrono::{TimeDelta, Utc};

use super::fixture::*;
use crate::schema::{TABLES, TableGroup};
use crate::store::commit::Change;
use crate::store::log::{FORMAT, SNAPSHOT_FILE};
use crate::store::segment::made_at;
use crate::store::{Snapshot, Store};

/// Commits run `m` in place of the first segment if `replacing`, while `rival` commits first. Counts the plans made.
async fn plans_against(store: &Store, replacing: bool, rival: impl AsyncFn()) -> usize {
    let mut plans = 0;
    let plan = async |base: &Snapshot| {
        let added = vec![store.write_entries(base, TableGroup::Runs, &[&run("m", "1")]).await?];
        plans += 1;
        if plans == 1 {
            rival().await;
        }
        let removed = Vec::from_iter(replacing.then_some(base.segments[0].id));
        Ok(Change { added, removed, claimed: BTreeMap::from([(TableGroup::Runs, keys(&["m"]))]), floor: None })
    };
    store.commit(plan).await.unwrap();
    plans
}

#[tokio::test]
async fn a_rival_with_other_keys_costs_no_second_plan() {
    let store = store_of(&["a"]).await;
    assert_eq!(plans_against(&store, false, async || drop(add(&store, &["b", "z"], "2").await)).await, 1);
    assert_eq!(content(&store).await, "a0 b2 m1 z2");
    assert_eq!(store.snapshot().await.unwrap().version, 3);
}

#[tokio::test]
async fn a_key_that_was_there_when_the_plan_was_made_is_no_rivals() {
    let store = store_of(&["m"]).await;
    assert_eq!(plans_against(&store, true, async || drop(add(&store, &["z"], "2").await)).await, 1);
    assert_eq!(content(&store).await, "m1 z2");
}

#[tokio::test]
async fn a_rival_with_the_same_key_forces_a_second_plan() {
    let store = store_of(&["a"]).await;
    assert_eq!(plans_against(&store, false, async || drop(add(&store, &["m"], "2").await)).await, 2);
}

#[tokio::test]
async fn a_rival_that_rewrote_a_segment_to_be_removed_forces_a_second_plan() {
    let store = store_of(&["a", "b"]).await;
    assert_eq!(plans_against(&store, true, async || drop(store.forget(&keys(&["b"])).await)).await, 2);
}

#[tokio::test]
async fn only_a_floor_above_the_written_files_forces_a_second_plan() {
    for (above_by_ms, plans) in [(0, 1), (1, 2)] {
        let store = store_of(&["a"]).await;
        // Under a floor in the future, the time in a new segment's id is known in advance.
        let base = forge(&store, |snapshot| snapshot.floor = Utc::now() + TimeDelta::days(1)).await;
        let floor = made_at(base.new_segment_id()) + TimeDelta::milliseconds(above_by_ms);
        let rival = async || drop(forge(&store, |snapshot| snapshot.floor = floor).await);
        assert_eq!(plans_against(&store, false, rival).await, plans);
    }
}

#[tokio::test]
async fn a_change_of_nothing_makes_a_store_but_no_further_entry() {
    let store = Store::in_memory().unwrap();
    assert!(store.snapshot().await.unwrap_err().to_string().contains("there is no store"));
    for _ in 0..2 {
        let snapshot = add(&store, &[], "").await.unwrap();
        assert_eq!((snapshot.version, snapshot.format), (1, FORMAT));
    }
}

#[tokio::test]
async fn a_stored_key_stays_or_is_replaced_as_the_precedence_says() {
    let store = store_of(&["a", "b"]).await;
    assert_eq!(store.add(&[run("a", "1")], &Replace(false)).await.unwrap().version, 1);
    store.add(&[run("a", "1"), run("c", "1")], &Replace(false)).await.unwrap();
    assert_eq!(content(&store).await, "a0 b0 c1");
    add(&store, &["b", "c"], "2").await.unwrap();
    assert_eq!(content(&store).await, "a0 b2 c2");
}

#[tokio::test]
async fn every_table_has_a_file_and_a_segment_without_rows_is_there_only_for_that() {
    let store = Store::in_memory().unwrap();
    let shape = |snapshot: Snapshot| {
        assert!(TABLES.iter().all(|table| snapshot.files_of(table).count() == 1));
        Vec::from_iter(snapshot.segments.iter().map(|segment| segment.lead_rows()))
    };
    assert_eq!(shape(add(&store, &[], "").await.unwrap()), [0, 0, 0]);
    let placeholder = store.snapshot().await.unwrap().segments[1].id;
    assert_eq!(shape(add(&store, &["a"], "").await.unwrap()), [1, 0, 0]);
    store.forget(&keys(&["a"])).await.unwrap();
    let snapshot = store.snapshot().await.unwrap();
    assert_eq!(snapshot.segments[1].id, placeholder, "one that is needed is not written again");
    assert_eq!(shape(snapshot), [0, 0, 0]);
}

#[tokio::test]
async fn segments_are_listed_by_their_keys() {
    let store = store_of(&["m", "n"]).await;
    let snapshot = add(&store, &["b", "a"], "").await.unwrap();
    let ranges =
        snapshot.segments_of(TableGroup::Runs).map(|segment| format!("{}{}", segment.first_key, segment.last_key));
    assert_eq!(Vec::from_iter(ranges), ["ab", "mn"]);
}

#[tokio::test]
async fn a_replaced_segment_is_remembered_until_the_floor_passes_it() {
    let store = store_of(&["a"]).await;
    let first = store.snapshot().await.unwrap().segments[0].id;
    let retired = add(&store, &["a"], "1").await.unwrap().retired;
    assert_eq!(Vec::from_iter(retired.keys()), [&first]);
    let raise_floor =
        async |floor| store.commit(async |_| Ok(Change { floor: Some(floor), ..Change::default() })).await.unwrap();
    assert_eq!(raise_floor(retired[&first]).await.retired, retired);
    let later = retired[&first] + TimeDelta::milliseconds(1);
    assert!(raise_floor(later).await.retired.is_empty());
    assert_eq!(raise_floor(later - TimeDelta::days(1)).await.floor, later, "a floor never sinks");
}

#[tokio::test]
async fn a_commit_outlasts_one_unanswered_write_of_its_entry() {
    // After finding the newest snapshot, which takes two requests, it creates its entry.
    for (fault, succeeds) in [(Fault::Refused, true), (Fault::LostReply, true), (Fault::Killed, false)] {
        let store = store_of(&["a"]).await;
        let (writer, _) = Faulty::wrap(&store, fault, 2);
        let result = writer.commit(async |_| Ok(Change { floor: Some(Utc::now()), ..Change::default() })).await;
        assert_eq!(result.is_ok(), succeeds, "{fault:?}");
        assert_eq!(store.snapshot().await.unwrap().version, 1 + u64::from(succeeds), "{fault:?}");
    }
}

#[tokio::test]
async fn a_copy_that_lags_is_caught_up_with() {
    let store = store_of(&["a"]).await;
    let first = store.snapshot().await.unwrap();
    add(&store, &["b"], "1").await.unwrap();
    add(&store, &["c"], "2").await.unwrap();
    store.backend.put(SNAPSHOT_FILE, first.to_bytes().unwrap()).await.unwrap();
    assert_eq!(content(&store).await, "a0 b1 c2");
    store.refresh_copy(first).await.unwrap();
    let copy: Snapshot = serde_json::from_slice(&store.backend.get(SNAPSHOT_FILE).await.unwrap().unwrap()).unwrap();
    assert_eq!(copy.version, 3);
}

#[tokio::test]
async fn a_log_that_names_a_file_outside_the_store_or_lacks_the_keys_is_damaged() {
    let edits: [fn(&mut Snapshot); 3] = [
        |snapshot| snapshot.segments[0].files.get_mut("events").unwrap().path = "../events.parquet".to_owned(),
        |snapshot| drop(snapshot.segments[0].files.remove("runs")),
        |snapshot| {
            let segment = &mut snapshot.segments[0];
            let mut file = segment.files["events"].clone();
            file.path = format!("data/../../{}.parquet", segment.id);
            segment.files.insert("../..".to_owned(), file);
        },
    ];
    for edit in edits {
        let store = store_of(&["a"]).await;
        forge(&store, edit).await;
        assert!(store.snapshot().await.unwrap_err().to_string().contains("is damaged"));
    }
}

#[tokio::test]
async fn only_segments_with_a_lost_or_damaged_file_are_given_up() {
    let store = store_of(&["a"]).await;
    let snapshot = add(&store, &["b"], "1").await.unwrap();
    let file = &snapshot.segments[0].files["events"];
    store.backend.put(&file.path, "cut".into()).await.unwrap();
    assert!(store.faults(&[file], false).await[0].to_string().contains("is damaged"));
    assert!(Faulty::wrap(&store, Fault::Refused, 5).0.forget_damaged().await.is_err(), "unreachable is not lost");
    assert_eq!(store.forget_damaged().await.unwrap().len(), 1);
    assert_eq!(content(&store).await, "b1");
}
