//! The store as its users see it. The steps of a commit are tested beside their code.

pub mod growth;

use std::fs;

use serde_json::Value;

use crate::harness::*;
use crate::minio::{self, Minio};

/// A client of a store in MinIO.
pub fn on_s3(server: &Minio) -> Denylens {
    Denylens::new()
        .with("DENYLENS_STORE", &format!("s3://{}/team", minio::BUCKET))
        .with("AWS_ENDPOINT_URL_S3", &server.endpoint)
        .with("AWS_ACCESS_KEY_ID", minio::USER)
        .with("AWS_SECRET_ACCESS_KEY", minio::PASSWORD)
}

/// No writer has every run, so a lost commit would show. The last overlaps the others, so a double count would too.
fn writers_share_a_store(denylens: &Denylens) {
    let start = |shard| denylens.command(&["ingest", "--quiet", "--shard", shard, &sample("")]).spawn().unwrap();
    for writer in ["1/3", "2/3", "3/3", "2/5"].map(start) {
        Ended::of(writer).expect(0);
    }
    let whole = Denylens::with_sample().judgements();
    assert_eq!(denylens.judgements(), whole);
    denylens.ok(&["store", "compact", "--retention", "0s"]);
    assert_eq!(denylens.judgements(), whole);
    assert!(cells(&denylens.rows(&["store", "verify"]), "files").iter().all(|files| files == "1"));
}

#[test]
fn writers_share_a_folder() {
    writers_share_a_store(&Denylens::new());
}

#[test]
#[ignore = "needs MinIO"]
fn writers_share_a_bucket() {
    writers_share_a_store(&on_s3(&Minio::start()));
}

#[test]
fn a_kill_during_a_commit_leaves_every_run_whole() {
    let denylens = Denylens::with_sample();
    let (before, data) = (denylens.judgements(), denylens.path("denylens-store/data"));
    for new_files in [1, 5, 9, 10] {
        let files = files_below(&data).len();
        let mut writer =
            denylens.command(&["ingest", "--quiet", "--force", &sample("origin-ci-test")]).spawn().unwrap();
        while writer.try_wait().unwrap().is_none() && files_below(&data).len() < files + new_files {}
        drop((writer.kill(), writer.wait()));
        assert_eq!(denylens.judgements(), before);
    }
}

#[test]
fn forget_drops_a_run_from_every_table() {
    let denylens = Denylens::with_sample();
    assert_says(&denylens.refusal(&["store", "forget", OLM_BAD, "17"]), &["no run 17", "nothing was dropped"]);
    assert_says(&denylens.ok(&["store", "forget", OLM_BAD]), &["Dropped 1 run"]);
    let tables = ["runs", "breakages", "denials", "violations", "conditions", "events", "namespaces", "artifacts"];
    let ids = tables.map(|table| format!("select run_id from {table} where run_id = '{OLM_BAD}'"));
    assert_eq!(denylens.sql(&ids.join(" union all ")), [""; 0]);
    assert_says(&denylens.ok(&["store", "forget", "--before", "2026-01-01"]), &["Dropped 6 runs"]);
}

#[test]
fn an_export_is_plain_parquet() {
    use parquet::file::reader::{FileReader, SerializedFileReader};
    let denylens = Denylens::with_sample();
    denylens.ok(&["store", "export", "out"]);
    let rows = |(_, path)| {
        SerializedFileReader::new(fs::File::open(path).unwrap()).unwrap().metadata().file_metadata().num_rows()
    };
    assert_eq!(files_below(&denylens.path("out/runs")).into_iter().map(rows).sum::<i64>(), 48);
    assert_says(&denylens.refusal(&["store", "export", "out"]), &["already exists"]);
}

#[test]
fn a_lost_or_damaged_file_fails_the_queries_that_need_it() {
    let denylens = Denylens::with_sample();
    let snapshot: Value = serde_json::from_str(&denylens.read("denylens-store/snapshot.json")).unwrap();
    let [lost, damaged] = ["breakages", "events"].map(|table| snapshot["tables"][table][0].as_str().unwrap());
    fs::remove_file(denylens.path("denylens-store").join(lost)).unwrap();
    let mut bytes = fs::read(denylens.path("denylens-store").join(damaged)).unwrap();
    bytes[100] ^= 1;
    denylens.write(&format!("denylens-store/{damaged}"), bytes);
    assert_says(&denylens.refusal(&["rank", "namespaces"]), &[lost, "lost"]);
    assert_says(&denylens.refusal(&["sql", "select count(*) from events"]), &[damaged, "damaged"]);
    assert_says(&denylens.refusal(&["store", "verify"]), &[lost, damaged]);
    assert_eq!(denylens.sql("select count(*) from runs"), ["48"]);

    assert_says(&denylens.ok(&["store", "forget", "--damaged"]), &["1 damaged segment with 48 runs"]);
    denylens.ok(&["ingest", &sample("")]);
    assert_eq!(denylens.judgements(), Denylens::with_sample().judgements());
}
