//! A scheduler and two executors, as processes of their own, over a store in MinIO.

use std::process::Stdio;

use crate::harness::*;
use crate::minio::{Minio, Process, free_port, wait_until};
use crate::released::Release;
use crate::store::growth::older_store;

fn start(denylens: &Denylens, args: &[&str]) -> Process {
    Process(denylens.command(args).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap())
}

/// A scheduler, the flag that sends a query to it, and its address.
fn start_scheduler(denylens: &Denylens) -> (Process, String, String) {
    let port = free_port().to_string();
    let address = format!("127.0.0.1:{port}");
    let scheduler = start(denylens, &["cluster", "scheduler", "--port", &port]);
    wait_until("the scheduler listens", || std::net::TcpStream::connect(&address).is_ok());
    (scheduler, format!("--engine=df://{address}"), address)
}

#[test]
fn a_cluster_reads_stores_that_lack_tables_and_columns() {
    let host = Denylens::new();
    let (_scheduler, engine, address) = start_scheduler(&host);
    let _executor = start(&host, &["cluster", "executor", "--scheduler", &address]);
    for denylens in Release::all().iter().map(Release::open).chain([older_store()]) {
        let tables = cells(&denylens.rows(&["store", "verify"]), "table");
        let counts = tables.iter().map(|table| format!("select count(*) as n from {table}"));
        let others = [
            "select run_id, breakage_id, line, evidence from explanations order by 1, 2",
            "select r.run_id, count(e.message) as n from runs r left join events e using (run_id) group by 1 order by 1",
        ];
        for query in counts.chain(others.map(str::to_owned)) {
            assert_eq!(denylens.rows(&["sql", &query, &engine]), denylens.rows(&["sql", &query]), "{query}");
        }
        assert_eq!(denylens.rows(&["rank", "rules", &engine]), denylens.rows(&["rank", "rules"]));
    }
}

#[test]
#[ignore = "needs MinIO"]
fn a_cluster_gives_the_embedded_engines_answers() {
    let server = Minio::start();
    let denylens = crate::store::on_s3(&server);
    for shard in ["1/2", "2/2"] {
        denylens.ok(&["ingest", "--quiet", "--shard", shard, &sample("")]);
    }
    denylens.ok(&["ingest", "--quiet", project("tests/data/forms/audit.log.gz").to_str().unwrap()]);
    let (scheduler, engine, address) = start_scheduler(&denylens);
    let [first, _second] = [(); 2].map(|()| start(&denylens, &["cluster", "executor", "--scheduler", &address]));

    let names = cells(&denylens.rows(&["query"]), "name");
    let others = [
        ["rank", "rules"],
        ["regressions", "--since=2026-10-12"],
        ["flakes", "--since=2026-10-10"],
        ["report", "--release=4.20"],
        ["explain", "1562409104817786880"],
        ["sql", "select job, count(*) as n from runs group by 1 union all select 'none', 0 order by 1"],
    ];
    for command in names.iter().map(|name| ["query", name]).chain(others) {
        let answer = |flags: &[&str]| denylens.ok(&[&command[..], &["--format=json"], flags].concat());
        assert_eq!(answer(&[&engine]), answer(&[]), "{command:?}");
    }

    let slow = "select v.rule, count(distinct d.message || e.message || v.denial_id) as n from violations v, denials d, events e \
                where length(v.run_id || d.run_id || e.run_id) > 0 and v.run_id = e.run_id group by 1 order by 1";
    let mut query = denylens.command(&["sql", slow, &engine]).spawn().unwrap();
    std::thread::sleep(std::time::Duration::from_millis(700));
    assert!(query.try_wait().unwrap().is_none(), "the query must still be running when an executor is killed");
    drop(first);
    match Ended::of(query) {
        Ended { status: 0, out, .. } => assert_eq!(out, denylens.ok(&["sql", slow])),
        failed => assert_says(&failed.expect(2).err, &["the query failed"]),
    }

    let mut query = denylens.command(&["sql", slow, &engine, "--engine-timeout", "2s"]).spawn().unwrap();
    std::thread::sleep(std::time::Duration::from_millis(700));
    assert!(query.try_wait().unwrap().is_none(), "the query must still be running when the scheduler is frozen");
    denylens.shell(&format!("kill -STOP {}", scheduler.0.id())).expect(0);
    assert_says(&Ended::of(query).expect(2).err, &["no answer in 2s", "--engine-timeout"]);

    drop(scheduler);
    assert_says(&denylens.refusal(&["rank", "namespaces", &engine]), &["no scheduler answers"]);
}
