//! Every command on a store that an older or a newer build has written to.

use std::fs::{self, File};
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, Int64Array, ListArray, RecordBatch, StringArray};
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use serde_json::{Value, json};

use crate::harness::*;

const NEW_WORD: &str = "from_the_future";

/// Rewrites a table's first file, and the snapshot's entry for it.
pub fn rewrite_table(denylens: &Denylens, table: &str, edit: impl FnOnce(&mut Vec<(String, ArrayRef)>)) {
    let mut snapshot: Value = serde_json::from_str(&denylens.read("denylens-store/snapshot.json")).unwrap();
    let file = &mut snapshot["segments"][0]["files"][table];
    let path = denylens.path("denylens-store").join(file["path"].as_str().unwrap());
    let reader = ParquetRecordBatchReaderBuilder::try_new(File::open(&path).unwrap()).unwrap();
    let batch = reader.with_batch_size(1 << 20).build().unwrap().next().unwrap().unwrap();
    let names = batch.schema_ref().fields().iter().map(|field| field.name().clone());
    let mut columns: Vec<_> = names.zip(batch.columns().to_vec()).collect();
    edit(&mut columns);
    let batch = RecordBatch::try_from_iter(columns).unwrap();
    let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), None).unwrap();
    writer.write(&batch).unwrap();
    let body = writer.into_inner().unwrap();
    file["checksum"] = json!(format!("{:016x}", twox_hash::XxHash3_64::oneshot(&body)));
    (file["bytes"], file["columns"]) = (json!(body.len()), json!(batch.num_columns()));
    fs::write(path, body).unwrap();
    denylens.write("denylens-store/snapshot.json", snapshot.to_string());
}

/// A column of words, or of lists of them, with the new word in every third place.
fn with_new_word(column: &ArrayRef) -> ArrayRef {
    if let Some(lists) = column.as_list_opt::<i32>() {
        let (field, offsets, words, nulls) = lists.clone().into_parts();
        return Arc::new(ListArray::new(field, offsets, with_new_word(&words), nulls));
    }
    let words = column.as_string::<i32>().iter().enumerate();
    Arc::new(StringArray::from_iter(words.map(|(place, word)| if place % 3 == 0 { Some(NEW_WORD) } else { word })))
}

/// The sample, as if its store were older than `events` and two columns of `explanations`.
pub fn older_store() -> Denylens {
    let denylens = Denylens::with_sample();
    rewrite_table(&denylens, "explanations", |columns| {
        columns.retain(|(name, _)| name != "line" && name != "evidence")
    });
    let mut snapshot: Value = serde_json::from_str(&denylens.read("denylens-store/snapshot.json")).unwrap();
    snapshot["segments"][0]["files"].as_object_mut().unwrap().remove("events");
    denylens.write("denylens-store/snapshot.json", snapshot.to_string());
    denylens
}

#[test]
fn what_an_older_file_lacks_reads_as_null_or_empty() {
    let denylens = older_store();
    let lacking = "select distinct line, evidence from explanations where run_id not like 'local-%'";
    let assert_blank = || assert_eq!(denylens.sql(lacking), ["null []"]);
    assert_blank();
    assert_eq!(denylens.sql("select count(*), max(message) from events"), ["0 null"]);
    denylens.ok(&["explain", OLM_BAD]);
    denylens.ok(&["store", "verify"]);
    denylens.ok(&["ingest", project("tests/data/forms/events.yaml.gz").to_str().unwrap()]);
    assert_blank();
    assert_eq!(denylens.sql("select count(*) > 0 from explanations where cardinality(evidence) > 0"), ["true"]);
    denylens.ok(&["store", "compact"]);
    assert_blank();
}

#[test]
fn a_newer_builds_words_fail_no_command_and_outlive_a_merge() {
    let denylens = Denylens::with_sample();
    let vocabularies = [
        ("runs", "job_type evidence read_with kept_events"),
        ("breakages", "mechanism mode rules outcome cause owner_kind"),
        ("explanations", "least_level"),
        ("workloads", "least_level"),
        ("denials", "mechanism mode level rules"),
        ("violations", "rule"),
        ("artifacts", "status"),
    ];
    for (table, names) in vocabularies {
        rewrite_table(&denylens, table, |columns| {
            for (_, column) in columns.iter_mut().filter(|(name, _)| names.split(' ').any(|listed| listed == name)) {
                *column = with_new_word(column);
            }
        });
    }
    let marked = format!(
        "select run_id from breakages where mechanism = '{NEW_WORD}' intersect select run_id from runs where job_type = '{NEW_WORD}'"
    );
    let marked_runs = denylens.sql(&marked);
    let commands: [&[&str]; 8] = [
        &["rank", "rules"],
        &["rank", "workloads", "--mechanism", "all", "--job-type", "all"],
        &["regressions", "--mechanism", "all"],
        &["flakes", "--mechanism", "all"],
        &["report", "--output", "report.html"],
        &["explain", &marked_runs[0]],
        &["explain", "openshift-monitoring"],
        &["ingest", &sample("")],
    ];
    let failures =
        commands.map(|command| (command, denylens.run(command))).into_iter().filter(|(_, ended)| ended.status != 0);
    assert_eq!(Vec::from_iter(failures.map(|(command, ended)| format!("{command:?}: {}", ended.err))), [""; 0]);
    let denylens = Denylens::with_sample();
    rewrite_table(&denylens, "violations", |columns| columns[2].1 = with_new_word(&columns[2].1));
    let rules = "select run_id, denial_id, rule from violations where run_id not like 'local-%'";
    let before = denylens.sql(rules);
    denylens.ok(&["ingest", project("tests/data/forms/events.yaml.gz").to_str().unwrap()]);
    assert_says(&denylens.ok(&["store", "compact"]), &["Merged"]);
    assert!(denylens.sql(rules) == before && before.concat().contains(NEW_WORD));
}

#[test]
fn a_newer_readers_run_is_never_replaced() {
    let denylens = Denylens::with_sample();
    rewrite_table(&denylens, "runs", |columns| {
        let (_, versions) = columns.iter_mut().find(|(name, _)| name == "reader_version").unwrap();
        *versions = Arc::new(Int64Array::from_value(99, versions.len()));
    });
    let ended = denylens.run(&["ingest", "--force", &sample(&format!("origin-ci-test/logs/{OLM_JOB}/{OLM_BAD}"))]);
    assert_says(&ended.expect(0).err, &["the stored run stays: a newer denylens has read it"]);
    assert_eq!(denylens.sql("select distinct reader_version from runs"), ["99"]);
}

#[test]
fn a_window_of_time_opens_no_file_outside_itself() {
    let denylens = Denylens::new();
    denylens.ok(&["ingest", &sample("origin-ci-test")]);
    let old_files = files_below(&denylens.path("denylens-store/data/runs"));
    denylens.ok(&["ingest", &sample(PUBLIC)]);
    let recent = ["rank", "namespaces", "--since", "2026-10-11"];
    let ranking = denylens.rows(&recent);
    assert!(!ranking.is_empty());

    old_files.iter().for_each(|(_, path)| std::fs::remove_file(path).unwrap());
    assert_eq!(denylens.rows(&recent), ranking);
    assert_says(&denylens.refusal(&["rank", "namespaces", "--since", "2022-01-01"]), &["is lost"]);
}
