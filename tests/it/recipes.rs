//! The scripts of `recipes/`, run as their workflows, steps and manifests run them.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::thread::JoinHandle;

use serde_json::Value;

use crate::bucket::{Bucket, Fault};
use crate::harness::*;

/// The sample stream's nights, and the flags that make its last one the present.
const SINCE: &str = "SINCE=2026-10-01";
const TONIGHT: &str = "--until 2026-10-13";

/// A command line with the recipes on `PATH`.
fn run(denylens: &Denylens, line: &str) -> Ended {
    denylens.shell(&format!("PATH=$PATH:'{}'; {line}", project("recipes").display()))
}

fn documents(path: &str) -> Vec<Value> {
    serde_saphyr::from_multiple(&std::fs::read_to_string(project(path)).unwrap()).unwrap()
}

#[test]
fn a_failed_gate_leaves_the_report_and_a_store_for_the_next_night() {
    let bucket = Bucket::start();
    let (denylens, line) = (bucket.client(), format!("{SINCE} denylens-nightly 4.20 --gate {TONIGHT}"));
    assert!(run(&denylens, &line).expect(1).out.starts_with("**2 new blockers"));
    assert_says(&denylens.read("report.html"), &["Do not ship"]);
    assert_eq!(denylens.sql("select count(*) from runs"), ["40"]);

    bucket.take_targets();
    run(&denylens, &line).expect(1);
    assert!(!bucket.take_targets().iter().any(|target| target.ends_with("events.json")));
}

#[test]
fn the_nightly_workflow_saves_its_store_after_a_failed_gate() {
    let workflow = &documents("recipes/github/nightly.yml")[0];
    let steps = cells(workflow["jobs"]["report"]["steps"].as_array().unwrap(), "run uses if");
    let gate = steps.iter().position(|step| step.starts_with("denylens-nightly")).unwrap();
    assert_says(&steps[gate + 1], &["actions/cache/save", "always()"]);
}

#[test]
fn a_night_with_runs_that_could_not_be_fetched_is_reported_and_is_no_success() {
    let bucket = Bucket::start();
    bucket.misbehave(|target, _| target.ends_with("-openstack-ovn/").then(|| Fault::Status(400, String::new())));
    let ended = run(&bucket.client(), &format!("{SINCE} denylens-nightly 4.20 {TONIGHT}")).expect(3);
    assert_says(&ended.out, &["blocker"]);
}

#[test]
fn a_night_that_cannot_be_reported_does_not_repeat_the_last() {
    let denylens = Bucket::start().client();
    denylens.write("report.md", "yesterday");
    for words in ["9.99", "4.20 --known absent.toml", "4.20 --store=other", "latest"] {
        assert_eq!(run(&denylens, &format!("{SINCE} denylens-nightly {words}")).expect(2).out, "", "{words}");
    }
}

/// The setting for a webhook that takes one message, and that message.
fn webhook() -> (String, JoinHandle<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let setting = format!("SLACK_WEBHOOK=http://{}/hook", listener.local_addr().unwrap());
    let posted = std::thread::spawn(move || {
        let mut connection = BufReader::new(listener.accept().unwrap().0);
        let head: Vec<_> = (&mut connection).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
        let len = head.iter().find_map(|line| line.strip_prefix("Content-Length: ")).unwrap().parse().unwrap();
        let body = std::io::read_to_string((&mut connection).take(len)).unwrap();
        connection.get_mut().write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 0\r\n\r\n").unwrap();
        body
    });
    (setting, posted)
}

#[test]
#[ignore = "needs curl"]
fn the_nights_message_goes_to_the_webhook() {
    let (denylens, (hook, posted)) = (Bucket::start().client(), webhook());
    let line = format!("{SINCE} {hook} denylens-nightly 4.20 {TONIGHT}");
    run(&denylens, &line).expect(0);
    assert_eq!(posted.join().unwrap(), denylens.read("report.slack.json"));
    // Now nothing listens there.
    run(&denylens, &line).expect(2);
}

#[test]
#[ignore = "needs curl"]
fn a_night_without_a_report_says_so_to_the_webhook() {
    let (hook, posted) = webhook();
    run(&Bucket::start().client(), &format!("{hook} denylens-nightly 9.99")).expect(2);
    let message: Value = serde_json::from_str(&posted.join().unwrap()).unwrap();
    assert_says(message["text"].as_str().unwrap(), &["no report for 9.99", "its ingest failed"]);
}

#[test]
fn the_cron_job_is_admitted_without_a_grant_and_its_command_writes_the_report() {
    let (denylens, path) = (Bucket::start().client(), "recipes/openshift/nightly.yaml");
    for release in ["4.14", "4.20", "5.0"] {
        let rows = denylens.rows(&["check", project(path).to_str().unwrap(), "-n", "ci", "--release", release]);
        assert_eq!(
            cells(&rows, "workload verdict scc least_level"),
            ["denylens-nightly admitted restricted-v2 restricted"]
        );
    }
    let job = documents(path).pop().unwrap();
    let container = job.pointer("/spec/jobTemplate/spec/template/spec/containers/0").unwrap();
    let words = ["command", "args"].map(|key| container[key][0].as_str().unwrap());
    assert_says(&run(&denylens, &format!("{SINCE} {}", words.join(" "))).expect(0).out, &["4.20.0-0.nightly"]);
}

/// Runs the Prow step, with its defaults, in a job that has not finished.
fn prow_step(bucket: &Bucket, variables: &str) -> (Ended, String) {
    let (denylens, step) = (bucket.client(), &documents("recipes/prow/denylens-explain-ref.yaml")[0]["ref"]);
    let defaults: Vec<_> = cells(step["env"].as_array().unwrap(), "name default");
    let defaults = defaults.iter().map(|pair| pair.replace(' ', "=")).collect::<Vec<_>>().join(" ");
    let script = project("recipes/prow").join(step["commands"].as_str().unwrap());
    let ended = run(&denylens, &format!("env {defaults} ARTIFACT_DIR=. {variables} '{}'", script.display()));
    (ended, denylens.read("denylens.txt"))
}

#[test]
fn the_prow_step_explains_its_own_job_and_fails_it_only_if_asked() {
    let (bucket, job) = (Bucket::start(), "pull-ci-example-shop-main-e2e-kind");
    bucket.remove(&format!("{PUBLIC}/pr-logs/pull/example_shop/42/{job}/{RECORDED_RUN}/finished.json"));
    let presubmit = format!(
        "JOB_TYPE=presubmit REPO_OWNER=example REPO_NAME=shop PULL_NUMBER=42 JOB_NAME={job} BUILD_ID={RECORDED_RUN}"
    );
    let (ended, artifact) = prow_step(&bucket, &presubmit);
    assert_eq!(ended.expect(0).out, artifact);
    assert_says(&artifact, &["BLOCKED", "oc patch deployment storefront"]);
    prow_step(&bucket, &format!("{presubmit} DENYLENS_GATE=true")).0.expect(1);
    let of_origin = prow_step(&bucket, &format!("{presubmit} REPO_OWNER=openshift REPO_NAME=origin")).1;
    assert_says(&of_origin, &[&format!("pr-logs/pull/42/{job}")]);

    let periodic = format!("JOB_TYPE=periodic DENYLENS_BUCKET=origin-ci-test JOB_NAME={OLM_JOB} DENYLENS_GATE=true");
    prow_step(&bucket, &format!("{periodic} BUILD_ID={OLM_GOOD}")).0.expect(0);
    assert_says(&prow_step(&bucket, &format!("{periodic} BUILD_ID=17")).0.expect(2).out, &["no such run"]);
}

#[test]
fn a_pull_request_gets_annotations_and_with_a_store_a_forecast() {
    let denylens = Denylens::new();
    let examples = ["shop.yaml", "olm-restricted.yaml"].map(|name| std::fs::read(project("examples").join(name)));
    let [shop, olm] = examples.map(Result::unwrap);
    denylens.write("my deploy/shop.yaml", shop);
    denylens.write("olm.yaml", olm);
    let step =
        |variables: &str| run(&denylens, &format!("GITHUB_STEP_SUMMARY=summary {variables} denylens-pull-request"));
    let checked = step("MANIFESTS=$'my deploy\\n\\nolm.yaml\\n' NAMESPACE= DENYLENS_STORE=").expect(1);
    assert_says(&checked.out, &["::error file=my deploy/shop.yaml,line=39"]);
    step("MANIFESTS=olm.yaml RELEASE=4.12").expect(0);

    denylens.ok(&["ingest", &sample("origin-ci-test"), "--until", "2022-08-23"]);
    step("MANIFESTS=olm.yaml RELEASE=4.12 DENYLENS_STORE=denylens-store").expect(1);
    assert_says(&denylens.read("summary"), &["1 workload would be refused"]);
    assert_says(&step("MANIFESTS=olm.yaml DENYLENS_STORE=denylens-store").expect(2).err, &["set RELEASE"]);
    step("MANIFESTS=olm.yaml RELEASE=4.13 DENYLENS_STORE=denylens-store").expect(4);
}

#[test]
#[ignore = "needs git"]
fn the_hook_checks_what_is_staged() {
    let denylens = Denylens::new();
    let pod = |on_host| {
        format!("kind: Pod\nmetadata: {{name: web}}\nspec: {{hostPID: {on_host}, containers: [{{name: web}}]}}\n")
    };
    let commit = "git -c user.name=test -c user.email=test@example.invalid commit -qm change";
    denylens.write("hook", "#!/bin/sh\nexec denylens-pre-commit deploy -n shop\n");
    denylens.write("deploy/web.yaml", pod(true));
    run(&denylens, "git init -q && install hook .git/hooks/pre-commit && git add deploy").expect(0);
    denylens.write("deploy/web.yaml", pod(false));
    assert_says(&run(&denylens, commit).expect(1).err, &["deploy/web.yaml:1: refused"]);
    run(&denylens, &format!("git add deploy && {commit}")).expect(0);
}

#[test]
#[ignore = "needs curl"]
fn an_archive_is_installed_only_if_it_matches_its_checksum() {
    let (bucket, denylens) = (Bucket::start(), Denylens::new());
    denylens.write("denylens-1/denylens", "the binary");
    let checksum = run(&denylens, "tar -czf a.tar.gz denylens-1 && sha256sum a.tar.gz").expect(0).out;
    bucket.put("/a.tar.gz", std::fs::read(denylens.path("a.tar.gz")).unwrap());
    let install = format!("denylens-install {}/a.tar.gz bin", bucket.url);

    bucket.put("/a.tar.gz.sha256", "0".repeat(64));
    assert_says(&run(&denylens, &install).expect(2).err, &["does not match its checksum"]);
    assert!(!denylens.path("bin").exists());
    bucket.put("/a.tar.gz.sha256", checksum);
    run(&denylens, &install).expect(0);
    assert_eq!(denylens.read("bin/denylens"), "the binary");
}
