//! `explain` on the incidents. Each row of the decision table is tested beside its code.

use serde_json::json;

use crate::bucket::Bucket;
use crate::harness::*;
use crate::marks;

#[test]
fn each_incident_gets_the_answer_that_people_reached() {
    let denylens = Denylens::with_sample();
    for (name, answer, fix) in [
        ("openshift-cloud-controller-manager", "blocked namespace_not_privileged", "enforce=privileged"),
        ("openshift-manila-csi-driver/csi-nodeplugin-nfsplugin", "healed grant_race", "only after the service account"),
        ("openshift-operator-lifecycle-manager", "blocked tightened_before_workload", "seccompProfile"),
        ("openshift-pipelines-operator", "blocked anyuid_without_uid", "openshift.io/required-scc"),
        ("rabbitmq-system", "blocked incomplete_scc_annotations", "openshift.io/sa.scc.mcs"),
    ] {
        let rows = denylens.rows(&["explain", name, "--until", "2026-01-01"]);
        assert_eq!(cells(&rows, "outcome cause"), [answer], "{name}");
        assert_says(&cells(&rows, "fix").concat(), &[fix]);
    }
    let microshift = denylens.rows(&["explain", "1450793921541061960"]);
    assert_eq!(cells(&microshift[..1], "outcome cause"), ["blocked no_scc_allocation"]);
}

#[test]
fn a_run_shows_what_blocked_it_before_what_healed() {
    let shown = Denylens::with_sample().ok(&["explain", RECORDED_RUN]);
    assert!(shown.rfind("BLOCKED").unwrap() < shown.find("HEALED").unwrap(), "{shown}");
    assert_says(&shown, &["first refusal", "pod created", "events.json", "oc patch deployment storefront"]);
}

#[test]
fn a_run_that_is_not_stored_is_read_on_the_spot() {
    let bucket = Bucket::start();
    let (denylens, path) = (bucket.client(), format!("origin-ci-test/logs/{OLM_JOB}/{OLM_BAD}"));
    for source in [format!("https://prow.example/view/gs/{path}"), sample(&path)] {
        assert_eq!(
            cells(&denylens.rows(&["explain", &source]), "operator least_level least_scc baseline_runs"),
            ["operator-lifecycle-manager baseline restricted-v2 null"]
        );
    }
    assert!(!denylens.path("denylens-store").exists());
}

#[test]
fn a_run_is_compared_with_the_periodic_jobs_of_the_week_before() {
    let denylens = Denylens::with_sample();
    let run = denylens.sql("select max(run_id) from breakages where workload = 'machine-approver'").concat();
    let rows = denylens.rows(&["explain", &run]);
    let earlier = format!(
        "select count(*) filter (where b.run_id is not null), count(*) \
         from runs r left join (select run_id from breakages where workload = 'machine-approver') b on r.run_id = b.run_id \
         where observed and release = '4.20' and job_type = 'periodic' and r.run_id < '{run}'"
    );
    let own: Vec<_> = rows.into_iter().filter(|row| row["workload"] == "machine-approver").collect();
    assert_eq!(cells(&own, "baseline_hits baseline_runs"), denylens.sql(&earlier));
}

#[test]
fn a_block_is_compared_with_blocks() {
    let denylens = marks::ingested(&[("shop/healer", "e2e-aws", "hhhhB"), ("shop/blocker", "e2e-aws", "h.BBB")]);
    let run = denylens.sql("select max(run_id) from runs").concat();
    assert_eq!(
        cells(&denylens.rows(&["explain", &run]), "workload baseline_hits baseline_blocked baseline_runs"),
        ["blocker 3 2 4", "healer 4 0 4"]
    );
}

#[test]
fn a_rejected_payload_is_explained_by_the_blocking_jobs_that_failed_in_the_end() {
    let (bucket, tag) = (
        Bucket::start(),
        Denylens::with_sample().sql(&format!("select payload from runs where run_id = '{OLM_BAD}'")).concat(),
    );
    let page = |run| format!("https://prow.example/view/gs/origin-ci-test/logs/{OLM_JOB}/{run}");
    let jobs = json!({
        "upgrade": {"state": "Failed", "url": page(OLM_BAD)},
        "serial": {"state": "Failed"},
        "retried": {"state": "Succeeded", "previousAttemptURLs": [page(OLM_GOOD)]},
    });
    let release = json!({"name": tag, "phase": "Rejected", "results": {"blockingJobs": jobs}});
    bucket.put("/api/v1/releasestream/4.12.0-0.ci/tags", json!({"tags": [{"name": tag}]}).to_string());
    bucket.put(&format!("/api/v1/releasestream/4.12.0-0.ci/release/{tag}"), release.to_string());
    let denylens = bucket.client();
    denylens.ok(&["ingest", &format!("{}/releasestream/4.12.0-0.ci", bucket.url)]);
    assert_says(
        &denylens.ok(&["explain", &tag]),
        &["(rejected)", "2 blocking jobs failed.", "serial: could not be read", "upgrade: blocked openshift-operator-"],
    );
}

#[test]
fn a_namespace_shows_where_it_happens_and_where_it_does_not() {
    let denylens = Denylens::with_sample();
    assert_says(
        &denylens.ok(&["explain", "openshift-multus", "--release", "4.20"]),
        &["in openstack (", "not in aws (0/"],
    );
    assert_says(&denylens.refusal(&["explain", "openshift-multos"]), &["the nearest are openshift-multus"]);
}

#[test]
fn a_teams_own_owners_win() {
    let denylens = Denylens::with_sample();
    denylens.write("owners.toml", "\u{feff}[[owner]]\r\nnamespace = 'rabbit*'\r\noperator = \"o'brien\"\r\n");
    let rows = denylens.rows(&["explain", "rabbitmq-system", "--owners", "owners.toml"]);
    assert_eq!(cells(&rows, "operator operator_basis"), ["o'brien the owners file"]);
    denylens.write("owners.toml", "[[owner]]\nname = 'x'\n");
    assert_says(&denylens.refusal(&["rank", "operators", "--owners", "owners.toml"]), &["owners.toml", "`namespace`"]);
}

#[test]
fn what_the_flags_leave_out_is_not_said_to_be_absent() {
    let denylens = marks::ingested(&[("shop/agent", "e2e-aws", "..B"), ("bank/web", "e2e-gcp", "...")]);
    let run = denylens.sql("select run_id from breakages").concat();
    assert_says(&denylens.ok(&["explain", &run, "--namespace", "bank"]), &["no denial that the flags select"]);
    for flags in [["--namespace", "bank"], ["--platform", "gcp"]] {
        let shown = denylens.ok(&[&["explain", &marks::payload(2)], &flags[..]].concat());
        assert_says(&shown, &["A workload was blocked in it.", "blocked shop/agent/scc"]);
    }
}

#[test]
fn a_runs_gate_passes_only_what_is_known_not_to_be_blocked() {
    let denylens = marks::ingested(&[("shop/agent", "e2e-aws", ".hB?")]);
    let runs = denylens.sql("select run_id from runs");
    let statuses: Vec<_> = runs.iter().map(|run| denylens.run(&["explain", run, "--gate"]).status).collect();
    assert_eq!(statuses, [0, 0, 1, 4]);
    denylens.ok(&["explain", &runs[2]]);
    assert_says(&denylens.refusal(&["explain", "shop", "--gate"]), &["is for a run"]);
}

#[test]
fn a_run_that_has_not_finished_is_read_only_if_asked_and_never_stored() {
    let (bucket, path) = (Bucket::start(), format!("origin-ci-test/logs/{OLM_JOB}/{OLM_BAD}"));
    bucket.remove(&format!("{path}/finished.json"));
    let (denylens, url) = (bucket.client(), format!("gs://{path}"));
    assert_says(&denylens.refusal(&["explain", &url]), &["has not finished"]);
    assert_eq!(cells(&denylens.rows(&["explain", &url, "--unfinished"]), "outcome"), ["blocked"]);
    assert!(!denylens.path("denylens-store").exists());
}
