//! `forecast`, the table of workloads that it reads, and the queries of drift.

use crate::harness::*;
use crate::marks::ingested;

const OLM: &str = "openshift-operator-lifecycle-manager";
/// The runs of 4.12 on the eve of the change that broke OLM's upgrade.
const EVE: [&str; 4] = ["--release", "4.12", "--until", "2022-08-23"];

fn olm_change() -> String {
    project("examples/olm-restricted.yaml").display().to_string()
}

fn forecast<'a>(words: &[&'a str]) -> Vec<&'a str> {
    [&["forecast"], &EVE[..], words].concat()
}

fn namespace(name: &str, level: &str) -> String {
    let labels = format!("labels: {{pod-security.kubernetes.io/enforce: {level}}}");
    format!("apiVersion: v1\nkind: Namespace\nmetadata: {{name: {name}, {labels}}}\n")
}

#[test]
fn a_good_manifest_still_breaks_the_one_job_that_runs_an_old_template() {
    let (denylens, change) = (Denylens::with_sample(), olm_change());
    let rows = denylens.rows(&forecast(&[&change]));
    let expected = format!("package-server-manager psa [seccomp] [{OLM_JOB}] 1 3");
    assert_eq!(cells(&rows, "workload mechanism rules jobs refused_jobs checked_jobs"), [expected]);
    assert_says(&cells(&rows, "summary fix")[0], &["the template that runs today", "seccompProfile"]);
    denylens.run(&forecast(&[&change, "--gate"])).expect(1);
    denylens.run(&["check", &change, "--release", "4.12"]).expect(0);
}

#[test]
fn a_stricter_default_is_foreseen_and_a_label_mends_it() {
    let denylens = Denylens::with_sample();
    let stricter = ["--default-level", "restricted", "--namespace", OLM, "--gate"];
    denylens.run(&forecast(&stricter)).expect(1);
    denylens.write("label.yaml", namespace(OLM, "privileged"));
    denylens.run(&forecast(&[&stricter[..], &["label.yaml"]].concat())).expect(0);
}

#[test]
fn a_workload_that_is_blocked_already_is_not_the_changes_doing() {
    let denylens = Denylens::with_sample();
    assert_eq!(denylens.rows(&["forecast", &olm_change(), "--run", OLM_BAD]), [""; 0]);
}

#[test]
fn half_of_a_change_is_never_forecast() {
    let denylens = Denylens::with_sample();
    denylens.write("broken.yaml", format!("{}---\nkind: Deployment\n\tspec: {{}}\n", namespace(OLM, "privileged")));
    assert_says(&denylens.refusal(&forecast(&["broken.yaml"])), &["broken.yaml:", "nothing was forecast"]);
    assert_says(&denylens.refusal(&["forecast"]), &["name the change"]);
}

#[test]
fn runs_without_workloads_are_too_little_data_and_never_a_pass() {
    let denylens = ingested(&[("openshift-shop/agent", "e2e-aws-ovn", "?")]);
    let ended = denylens.run(&["forecast", "--level", "restricted", "--gate"]).expect(4);
    assert_says(&ended.out, &["too little data", "1 job could not be judged", "--with workloads"]);
}

#[test]
fn the_comment_for_a_pull_request_has_the_job_and_the_fix() {
    let denylens = Denylens::with_sample();
    denylens.ok(&forecast(&[&olm_change(), "--output", "comment.md"]));
    let parts = ["**Admission forecast:** 1 workload would be refused", "from-stable-4.10", "<summary>Fix</summary>"];
    assert_says(&denylens.read("comment.md"), &parts);
}

#[test]
fn a_stored_spec_has_no_values_arguments_or_secrets() {
    let denylens = Denylens::new();
    let container = "{name: web, image: private, args: [private], env: [{name: KEY, value: private}], securityContext: {privileged: true}}";
    let pod = format!("{{containers: [{container}], volumes: [{{name: keys, secret: {{secretName: private}}}}]}}");
    let head = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web, namespace: shop, uid: '1'}";
    denylens.write("deployments.yaml", format!("{head}\nspec: {{template: {{spec: {pod}}}}}\n"));
    denylens.ok(&["ingest", "deployments.yaml"]);
    let [row] = &denylens.sql("select workload, least_level, spec from workloads")[..] else { panic!("one workload") };
    assert!(row.starts_with("web privileged ") && row.contains("secret") && !row.contains("private"), "{row}");
}

#[test]
fn a_finding_says_what_changed_between_the_good_run_and_the_bad() {
    let rows = Denylens::with_sample().rows(&["diff", OLM_GOOD, OLM_BAD]);
    let changes = cells(rows[0]["changes"].as_array().unwrap(), "part field from to");
    assert!(
        changes.contains(&"namespace pod-security.kubernetes.io/enforce null restricted".to_owned()),
        "{changes:?}"
    );
    assert!(!changes.iter().any(|change| change.starts_with("template")), "{changes:?}");
}

#[test]
fn flags_that_select_no_workload_are_too_little_data() {
    let denylens = Denylens::with_sample();
    let stricter = |flag, value| denylens.run(&forecast(&["--level", "restricted", "--gate", flag, value]));
    assert_says(&stricter("--namespace", "openshift-operatr-*").expect(4).out, &["too little data"]);
    stricter("--operator", "nobody").expect(4);
    // Only `*` and `?` are special, as in every other command.
    stricter("--namespace", "openshift-operator-**").expect(1);
    stricter("--namespace", "[o]penshift-*").expect(4);
}

#[test]
fn a_pod_under_an_scc_shows_that_a_dump_is_of_openshift() {
    let denylens = Denylens::new();
    let metadata = "{name: web, namespace: shop, uid: '1', annotations: {openshift.io/scc: restricted-v2}}";
    denylens.write("pods.yaml", format!("kind: Pod\nmetadata: {metadata}\nspec: {{containers: [{{name: web}}]}}\n"));
    denylens.ok(&["ingest", "pods.yaml"]);
    assert_eq!(denylens.sql("select least_level, least_scc from workloads"), ["restricted restricted-v2"]);
}
