//! A bad network, an interruption and a store that cannot be written lose nothing and hide nothing.

use std::time::Duration;

use crate::bucket::{Bucket, Fault};
use crate::harness::*;
use crate::minio::wait_until;

const INCIDENTS: &str = "gs://origin-ci-test/logs/*";

fn on_a_good_network() -> [Vec<String>; 2] {
    let denylens = Denylens::new();
    denylens.ok(&["ingest", "--quiet", &sample("origin-ci-test")]);
    denylens.judgements()
}

fn is_bad_runs_events(target: &str) -> bool {
    target.contains(OLM_BAD) && target.ends_with("events.json")
}

#[test]
fn passing_faults_change_no_row() {
    let (bucket, status) = (Bucket::start(), |code| Fault::Status(code, String::new()));
    bucket.misbehave(move |target, earlier| {
        let last = if target.starts_with("list") { Fault::EmptyPage } else { Fault::FlippedByte };
        [status(429), status(503), Fault::Cut, last]
            .get(earlier)
            .cloned()
            .filter(|_| target.len() % 3 == 0 || is_bad_runs_events(target))
    });
    let denylens = bucket.client();
    denylens.ok(&["ingest", INCIDENTS]);
    assert_eq!(denylens.judgements(), on_a_good_network());
    assert_eq!(denylens.sql("select distinct status from artifacts where status <> 'empty'"), ["ok"]);
}

#[test]
fn a_stall_is_retried_and_a_requested_wait_is_kept() {
    let bucket = Bucket::start();
    bucket.misbehave(|target, earlier| {
        [Fault::Stall, Fault::Status(429, "retry-after: 2".to_owned())]
            .get(earlier)
            .cloned()
            .filter(|_| is_bad_runs_events(target))
    });
    let denylens = bucket.client();
    denylens.ok(&["ingest", "--timeout", "2s", INCIDENTS]);
    let tries: Vec<_> =
        bucket.take_requests().into_iter().filter(|request| is_bad_runs_events(&request.target)).collect();
    assert!(tries[2].at - tries[1].at >= Duration::from_secs(2));
    assert_eq!(denylens.judgements(), on_a_good_network());
}

#[test]
fn a_lasting_fault_names_its_run_and_the_next_ingest_completes_it() {
    let bucket = Bucket::start();
    bucket.misbehave(|target, _| is_bad_runs_events(target).then_some(Fault::FlippedByte));
    let denylens = bucket.client();
    assert_says(&denylens.run(&["ingest", "--retries", "1", INCIDENTS]).expect(3).err, &[OLM_BAD, "checksum"]);
    assert_eq!(denylens.sql(&format!("select count(*), bool_or(run_id = '{OLM_BAD}') from runs")), ["6 false"]);
    bucket.misbehave(|_, _| None);
    denylens.ok(&["ingest", INCIDENTS]);
    assert_eq!(denylens.judgements(), on_a_good_network());
}

#[test]
fn an_interruption_commits_the_finished_runs() {
    // With one request at a time and the last run stalled, all but a few of the others are done by then.
    // The last is the newest but one, because the newest is read first for its workloads.
    let (bucket, last_run) = (Bucket::start(), "2109485490766751484");
    bucket.misbehave(move |target, _| {
        (target.contains(last_run) && target.ends_with("events.json")).then_some(Fault::Stall)
    });
    let denylens = bucket.client();
    let job = format!("gs://{PUBLIC}/logs/{AWS_JOB}");
    let ingest = denylens.command(&["ingest", "--concurrency", "1", &job]).spawn().unwrap();
    wait_until("the last run is reached", || bucket.take_targets().iter().any(|target| target.contains(last_run)));
    denylens.shell(&format!("kill -INT {}", ingest.id())).expect(0);
    assert_says(&Ended::of(ingest).expect(3).err, &["interrupted"]);
    let stored = denylens.sql("select run_id from runs");
    assert!(!stored.contains(&last_run.to_owned()));
    assert!(stored.len() + std::thread::available_parallelism().unwrap().get() >= 10, "{stored:?}");
    denylens.ok(&["store", "verify"]);
}

#[test]
fn a_store_that_cannot_be_written_stays_whole() {
    let denylens = Denylens::new();
    denylens.ok(&["ingest", &sample("origin-ci-test")]);
    let (before, more) = (denylens.judgements(), format!("denylens ingest --quiet '{}'", sample(PUBLIC)));
    // A limit on the size of files stands in for a full disk. Permissions would not stop root, so a file is in the way.
    let full = format!("trap '' XFSZ; ulimit -f 4; {more}");
    let unwritable = format!("rm -r denylens-store/tmp; touch denylens-store/tmp; {more}");
    for (line, advice) in [(full, "free some space"), (unwritable, "check that the store is writable")] {
        assert_says(&denylens.shell(&line).expect(2).err, &["cannot write", advice]);
        assert_eq!(denylens.judgements(), before);
        denylens.ok(&["store", "verify"]);
    }
}
