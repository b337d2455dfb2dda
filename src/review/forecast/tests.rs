use std::sync::Arc;

use serde_json::{Value, json};

use super::findings::Findings;
use super::stored::{StoredCluster, StoredWorkload};
use crate::admission::tests::{grant, namespace, objects, pod};
use crate::admission::{Change, ChangedWorkload, ENFORCE, Namespace, Platform};
use crate::model::Level;
use crate::query::Selection;

fn template(mut spec: Value) -> crate::model::pod::Pod {
    spec["containers"] = json!([{"name": "web"}]);
    pod(&json!({ "spec": spec }))
}

/// A job whose namespace `shop` runs the Deployment `web` under `scc`.
fn job(name: &str, labels: Value, scc: Option<&str>, spec: Value) -> StoredCluster {
    let annotations =
        json!({"openshift.io/sa.scc.uid-range": "1000100000/10000", "openshift.io/sa.scc.mcs": "s0:c1,c0"});
    let [labels, annotations] = [labels, annotations].map(|map| serde_json::from_value(map).unwrap());
    let web = StoredWorkload {
        namespace: "shop".into(),
        kind: "Deployment".into(),
        name: "web".into(),
        operator: None,
        scc: scc.map(str::to_owned),
        is_blocked: false,
        pod: Some(Arc::new(template(spec))),
    };
    let namespaces = vec![Namespace { name: "shop".into(), labels, annotations, live: true }];
    StoredCluster {
        job: name.into(),
        platform: Platform::OpenShift(4, 18),
        namespaces,
        workloads: vec![web],
        ..Default::default()
    }
}

fn change(all: &[Value], workloads: &[(&str, Value)]) -> Change {
    let manifest = |(name, spec): &(&str, Value)| ChangedWorkload {
        namespace: "shop".into(),
        kind: "Deployment".into(),
        name: (*name).into(),
        pod: template(spec.clone()),
    };
    Change { objects: objects(all).into(), workloads: workloads.iter().map(manifest).collect(), ..Change::default() }
}

/// Each break as `workload mechanism jobs/checked`, then each doubt as `workload?`.
fn foreseen(jobs: &[StoredCluster], change: &Change) -> Vec<String> {
    let (breaks, doubts) = Findings::of(jobs, change, &Selection::default()).into_rows();
    let breaks = breaks
        .iter()
        .map(|row| format!("{} {} {}/{}", row.workload, row.mechanism, row.jobs.join("+"), row.checked_jobs));
    breaks.chain(doubts.iter().map(|doubt| format!("{}?", doubt.workload))).collect()
}

#[test]
fn a_tighter_label_breaks_the_job_whose_running_template_lags_behind_the_manifest() {
    let confined = json!({"securityContext": {"seccompProfile": {"type": "RuntimeDefault"}}});
    let jobs = [
        job("old", json!({}), Some("anyuid"), json!({})),
        job("new", json!({}), Some("restricted-v2"), confined.clone()),
    ];
    assert_eq!(
        foreseen(&jobs, &change(&[namespace(json!({ENFORCE: "restricted"}))], &[("web", confined)])),
        ["web psa old/2"]
    );
    assert_eq!(foreseen(&jobs, &change(&[namespace(json!({ENFORCE: "baseline"}))], &[])), [""; 0]);
}

#[test]
fn what_is_refused_or_blocked_today_is_not_the_changes_doing() {
    let tighter = Change { level: Some(Level::Restricted), ..Change::default() };
    let host = || json!({"hostNetwork": true});
    let mut jobs = [
        job("refused", json!({ENFORCE: "baseline"}), None, host()),
        job("fine", json!({}), Some("hostnetwork"), host()),
    ];
    assert_eq!(foreseen(&jobs, &tighter), ["web psa fine/2"]);
    jobs[1].workloads[0].is_blocked = true;
    assert_eq!(foreseen(&jobs, &tighter), [""; 0]);
}

#[test]
fn a_refusal_that_an_unseen_grant_could_lift_is_a_doubt_until_the_change_brings_the_grant() {
    let jobs = [job("a", json!({}), Some("restricted-v2"), json!({}))];
    let greedy = [("web", json!({"hostNetwork": true}))];
    assert_eq!(foreseen(&jobs, &change(&[], &greedy)), ["web?"]);
    assert_eq!(foreseen(&jobs, &change(&[grant("hostnetwork-v2")], &greedy)), [""; 0]);
}

#[test]
fn the_label_syncer_follows_a_grant_in_the_change() {
    let prefixed = |key: &str| format!("pod-security.kubernetes.io/{key}");
    let synced = json!({ENFORCE: "restricted", prefixed("enforce-version"): "latest", prefixed("warn"): "restricted", prefixed("audit"): "restricted"});
    let with_gate = |labels| {
        [StoredCluster { default_level: Some(Level::Restricted), ..job("a", labels, Some("restricted-v2"), json!({})) }]
    };
    let rooted = change(&[grant("anyuid")], &[]);
    assert_eq!(foreseen(&with_gate(synced), &rooted), [""; 0]);
    assert_eq!(foreseen(&with_gate(json!({ENFORCE: "restricted"})), &rooted), ["web psa a/1"]);
}

#[test]
fn a_new_workload_is_judged_wherever_its_namespace_is() {
    let elsewhere = || StoredCluster { job: "elsewhere".into(), ..StoredCluster::default() };
    let jobs = [job("a", json!({ENFORCE: "baseline"}), Some("restricted-v2"), json!({})), elsewhere()];
    let agent = [("agent", json!({"hostPID": true}))];
    assert_eq!(foreseen(&jobs, &change(&[], &agent)), ["agent scc a/1"]);
    assert_eq!(foreseen(&[elsewhere()], &change(&[], &agent)), ["agent?"]);
    assert_eq!(foreseen(&[elsewhere()], &change(&[namespace(json!({}))], &agent)), ["agent scc elsewhere/1"]);
}

#[test]
fn a_manifest_that_omits_a_needed_label_is_a_doubt() {
    let jobs = [job("a", json!({"openshift.io/run-level": "0"}), None, json!({"hostNetwork": true}))];
    assert_eq!(foreseen(&jobs, &change(&[namespace(json!({"team": "shop"}))], &[])), ["web?"]);
}
