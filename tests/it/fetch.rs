//! From URLs to the store, on a good network.

use serde_json::json;

use crate::bucket::{Bucket, EXPIRED_TOKEN, Fault};
use crate::harness::*;

const JOBS: &str = "gs://test-platform-results-public/logs/periodic-*";
const DENIAL: &str =
    r#"pods "agent-x7k2p" is forbidden: violates PodSecurity "baseline:latest": host namespaces (hostPID=true)"#;

fn olm_run() -> String {
    format!("origin-ci-test/logs/{OLM_JOB}/{OLM_BAD}")
}

#[test]
fn a_bucket_gives_what_its_copy_on_disk_gives() {
    let bucket = Bucket::start();
    let denylens = bucket.client();
    let pull_request = "https://prow.example/pr-history?org=example&repo=shop&pr=42";
    let ended = denylens.run(&["ingest", JOBS, "gs://origin-ci-test/logs/*", pull_request]).expect(0);
    assert_says(&ended.out, &["Read 48 runs (43 observed, 5 unknown), 1 not finished yet", "namespace", "operator"]);
    assert!(!ended.err.contains(['\r', '\x1b']), "a pipe gets no progress bar");
    assert_eq!(denylens.judgements(), Denylens::with_sample().judgements());
    assert!(!bucket.take_targets().iter().any(|target| target.contains("build-resources")));

    assert_says(&denylens.ok(&["ingest", JOBS]), &["40 already stored"]);
    let downloads: Vec<_> = bucket.take_targets().into_iter().filter(|target| !target.starts_with("list")).collect();
    assert!(matches!(&downloads[..], [running] if running.ends_with("finished.json")), "{downloads:?}");
}

#[test]
fn a_window_and_last_choose_among_a_jobs_runs() {
    let (bucket, job) = (Bucket::start(), format!("https://testgrid.example/informing#{AWS_JOB}"));
    let payloads = |flags: &[&str]| {
        let denylens = bucket.client();
        denylens.ok(&[&["ingest", "--quiet", &job], flags].concat());
        denylens.sql("select right(payload, 12) from runs")
    };
    assert_eq!(payloads(&["--since", "2026-10-11", "--until", "2026-10-12"]), ["10-11-031415", "10-11-151415"]);
    assert_eq!(payloads(&["--last", "1"]), ["10-12-151415"]);
}

#[test]
fn a_new_kind_of_artifact_reads_a_stored_run_again() {
    let (bucket, url) = (Bucket::start(), format!("gs://{}", olm_run()));
    let junit = format!(
        "<testsuite><testcase><failure>{DENIAL} for DaemonSet.apps/v1/agent -n shop happened 6 times</failure></testcase></testsuite>"
    );
    bucket.put(&format!("{}/artifacts/e2e-aws-sdn-upgrade/test/artifacts/junit/junit_e2e_1.xml", olm_run()), junit);
    let denylens = bucket.client();
    let workloads = |flags: &[&str]| {
        let status = cells(&denylens.rows(&[&["ingest", &url], flags].concat()), "status").concat();
        format!("{status}: {}", denylens.sql("select workload from breakages").join(" "))
    };
    assert_eq!(workloads(&[]), "read: package-server-manager");
    assert_eq!(workloads(&["--with", "junit"]), "read: agent package-server-manager");
    assert_eq!(workloads(&["--with", "junit"]), "already_stored: agent package-server-manager");
    assert_eq!(workloads(&["--force"]), "read: agent package-server-manager");
}

#[test]
fn a_stored_run_outlives_its_artifacts() {
    let (bucket, url) = (Bucket::start(), format!("gs://{}", olm_run()));
    let denylens = bucket.client();
    denylens.ok(&["ingest", &url]);
    let before = denylens.judgements();
    bucket.put(&format!("{}/artifacts/e2e-aws-sdn-upgrade/gather-extra/artifacts/events.json", olm_run()), "");
    assert_says(&denylens.run(&["ingest", "--force", &url]).expect(0).err, &["events.json is no longer whole"]);
    assert_eq!(denylens.judgements(), before);
}

#[test]
fn a_copy_on_disk_does_not_stand_for_what_else_the_bucket_has() {
    let (bucket, url) = (Bucket::start(), format!("gs://{}", olm_run()));
    let junit = format!(
        "<testsuite><testcase><failure>{DENIAL} for DaemonSet.apps/v1/agent -n shop</failure></testcase></testsuite>"
    );
    bucket.put(&format!("{}/artifacts/e2e-aws-sdn-upgrade/test/artifacts/junit/junit_e2e_1.xml", olm_run()), junit);
    let denylens = bucket.client();
    let status = |args: &[&str]| cells(&denylens.rows(&[&["ingest"], args].concat()), "status").concat();
    assert_eq!(status(&[&sample(&olm_run())]), "read");
    assert_eq!(status(&[&sample(&olm_run()), "--with", "junit"]), "already_stored");
    assert_eq!(status(&[&url]), "already_stored");
    assert_eq!(status(&[&url, "--with", "junit"]), "read");
    assert_eq!(denylens.sql("select workload from breakages"), ["agent", "package-server-manager"]);
}

#[test]
fn force_does_not_trade_a_run_for_part_of_it_under_any_folder_name() {
    let denylens = Denylens::with_sample();
    let before = denylens.judgements();
    for (name, path) in
        files_below(sample(&olm_run()).as_ref()).into_iter().filter(|(name, _)| !name.ends_with("pods.json"))
    {
        denylens.write(&format!("download/{name}"), std::fs::read(path).unwrap());
    }
    assert_says(&denylens.run(&["ingest", "--force", "download"]).expect(0).err, &["pods.json is no longer whole"]);
    assert_eq!(denylens.judgements(), before);
}

#[test]
fn an_expired_token_closes_no_public_bucket() {
    let bucket = Bucket::start();
    let denylens = bucket.client().with("DENYLENS_GCS_TOKEN", EXPIRED_TOKEN);
    denylens.ok(&["ingest", &format!("gs://{}", olm_run())]);
    assert_eq!(denylens.sql("select observed from runs"), ["true"]);
    assert_eq!(bucket.take_requests().iter().filter(|request| request.authorization.is_some()).count(), 1);
    bucket.misbehave(|_, _| Some(Fault::Status(401, String::new())));
    assert_says(&denylens.refusal(&["ingest", "gs://private/logs/job/17"]), &["closed", "DENYLENS_GCS_TOKEN"]);
}

#[test]
fn a_release_controller_brings_retries_aggregated_runs_and_pull_requests() {
    let (bucket, tag) = (Bucket::start(), "4.12.0-0.ci-2022-08-24-061508");
    let page = |path: &str| format!("https://prow.example/view/gs/origin-ci-test/logs/{path}");
    let aggregator = "origin-ci-test/logs/aggregated-upgrade/1562409104817786999";
    bucket.put(&format!("{aggregator}/finished.json"), r#"{"timestamp": 1661350000}"#);
    let children = format!(
        "<testsuite><system-out>- humanurl: {}</system-out></testsuite>",
        page(&format!("{OLM_JOB}/{OLM_BAD}"))
    );
    bucket.put(&format!("{aggregator}/artifacts/analysis/junit-aggregated.xml"), children);
    let job = json!({
        "state": "Failed",
        "url": page("aggregated-upgrade/1562409104817786999"),
        "previousAttemptURLs": [page(&format!("{OLM_JOB}/{OLM_GOOD}"))],
    });
    let change = json!({"subject": "Label the namespace for pod security", "pullID": 7, "pullURL": "https://git.example/o/r/pull/7"});
    let image = json!({"path": "https://github.com/openshift/operator-framework-olm", "commits": [change]});
    let release = json!({
        "name": tag,
        "phase": "Rejected",
        "results": {"blockingJobs": {"upgrade": job}, "informingJobs": {"serial": {"state": "Pending"}}},
        "changeLogJson": {"updatedImages": [image]},
    });
    bucket.put("/api/v1/releasestream/4.12.0-0.ci/tags", json!({"tags": [{"name": tag}]}).to_string());
    bucket.put(&format!("/api/v1/releasestream/4.12.0-0.ci/release/{tag}"), release.to_string());

    let denylens = bucket.client().with("DENYLENS_GCS_TOKEN", "secret");
    denylens.ok(&["ingest", &format!("{}/releasestream/4.12.0-0.ci", bucket.url)]);
    assert!(
        bucket
            .take_requests()
            .iter()
            .all(|request| request.target.starts_with("/api") == request.authorization.is_none())
    );
    assert_eq!(denylens.sql("select run_id from runs"), [OLM_GOOD, OLM_BAD]);
    assert_eq!(denylens.sql("select payload, phase from payloads"), [format!("{tag} Rejected")]);
    assert_eq!(
        denylens.sql("select name, blocking, attempt, run_id from payload_jobs"),
        ["serial false 1 null".to_owned(), format!("upgrade true 1 {OLM_GOOD}"), format!("upgrade true 2 {OLM_BAD}")]
    );
    let finding = &denylens.rows(&["regressions"])[0];
    assert_eq!(finding["in_blocking_job"], true);
    assert_eq!(finding["suspects"][0]["pull_requests"][0]["url"], "https://git.example/o/r/pull/7");
}

#[test]
fn the_token_goes_to_the_storage_endpoint_and_nowhere_else() {
    let (bucket, mirror) = (Bucket::start(), Bucket::start());
    let moved = format!("location: {}/storage/v1/b/origin-ci-test/o/", mirror.url);
    bucket.misbehave(move |target, _| {
        let object = target.strip_prefix("origin-ci-test/").filter(|object| object.ends_with("events.json"))?;
        Some(Fault::Status(302, format!("{moved}{}", object.replace('/', "%2F"))))
    });
    let denylens = bucket.client().with("DENYLENS_GCS_TOKEN", "s3cret-t0ken");
    let ended = denylens.run(&["ingest", "--verbose", &format!("gs://{}", olm_run())]).expect(0);
    let tokens =
        |server: &Bucket| server.take_requests().into_iter().map(|request| request.authorization).collect::<Vec<_>>();
    assert!(tokens(&bucket).iter().all(|token| token.as_deref() == Some("Bearer s3cret-t0ken")));
    assert_eq!(tokens(&mirror), [None]);
    assert_eq!(denylens.sql("select observed from runs"), ["true"]);
    assert!(ended.err.contains("GET") && !ended.err.contains("s3cret"), "{}", ended.err);
    denylens.shell("grep -r s3cret .").expect(1);
}

#[test]
fn a_proxy_is_used() {
    let proxy = Bucket::start();
    let denylens = Denylens::new().with("HTTP_PROXY", &proxy.url);
    denylens.ok(&["ingest", &format!("gs://{}", olm_run())]);
    assert_eq!(denylens.sql("select run_id from runs"), [OLM_BAD]);
}

#[test]
fn bad_input_gets_one_line_and_leaves_no_store() {
    let bucket = Bucket::start();
    bucket.misbehave(|target, _| target.contains("private/").then(|| Fault::Status(403, String::new())));
    let denylens = bucket.client();
    denylens.write("notes.txt", "Buy milk.\n");
    for (args, cause) in [
        (["ingest", "https://prow.example/view/gs/bucket"], "names no run"),
        (["ingest", "gs://private/logs/job/17"], "private is closed"),
        (["ingest", "gs://elsewhere/logs/job/17"], "no such run"),
        (["ingest", "gs://origin-ci-test/logs/no-job-*"], "no job matches"),
        (["ingest", "no/such/folder"], "does not exist"),
        (["ingest", "notes.txt"], "notes.txt holds no denial"),
        (["rank", "namespaces"], "make one with `denylens ingest"),
    ] {
        let message = denylens.refusal(&args);
        assert!(message.contains(cause) && message.lines().count() == 1, "{args:?}: {message}");
    }
    assert!(!denylens.path("denylens-store").exists());
}
