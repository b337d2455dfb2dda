//! What the input and the flags make of a verdict.

use serde_json::{Value, json};

use super::fixture::*;
use crate::harness::*;

#[test]
fn a_row_says_where_what_and_why() {
    let ended = check(&[plain("web"), on_host_network("agent")], "-n shop --format json").expect(1);
    let rows = json_of(&ended);
    assert_eq!(
        cells(&rows, "line namespace workload_kind workload verdict mechanism scc least_level least_scc"),
        [
            "1 shop Deployment web admitted null restricted-v2 restricted restricted-v2",
            "14 shop Deployment agent refused scc null privileged hostnetwork-v2"
        ]
    );
    assert_eq!(
        cells(rows[1]["violations"].as_array().unwrap(), "line rule field"),
        ["22 host_network spec.hostNetwork"]
    );
    assert_says(&rows[1]["fix"].to_string(), &["hostnetwork-v2"]);
    assert_says(&rows[0]["assumptions"].to_string(), &["OpenShift 5.0", "typical range"]);
    check(&[plain("web")], "").expect(0);
}

#[test]
fn an_scc_that_wins_by_priority_leaves_the_pod_to_pod_security() {
    let documents = [namespace("shop", "restricted"), plain("web"), grant("web", "anyuid")];
    assert_eq!(verdicts(&documents, "", "namespace verdict mechanism scc"), ["shop refused psa anyuid"]);
    assert_eq!(verdicts(&documents, "--level baseline", "verdict scc"), ["admitted anyuid"]);
}

#[test]
fn the_flags_choose_the_platform_and_the_grants() {
    let web = [plain("web")];
    assert_eq!(verdicts(&web, "--release 4.10", "verdict scc"), ["admitted restricted"]);
    assert_eq!(verdicts(&web, "--release 4.20 --scc nonroot-v2", "verdict scc"), ["admitted nonroot-v2"]);
    assert_eq!(verdicts(&web, "--scc=", "verdict rules"), ["refused [no_usable_scc]"]);
    assert_eq!(verdicts(&web, "--kubernetes v1.34.3", "verdict scc"), ["admitted null"]);
    assert_eq!(verdicts(&web, "--kubernetes 1.34 --default-level restricted", "verdict mechanism"), ["refused psa"]);
    assert_says(&check(&web, "--release 1.34").expect(2).err, &["--kubernetes takes 1.N"]);
    assert_says(&check(&web, "--scc restricted-v2,anyiud").err, &["--scc names anyiud"]);
}

#[test]
fn a_workload_without_a_namespace_is_not_put_in_default_which_admits_anything() {
    let agent = [on_host_network("agent")];
    assert_eq!(verdicts(&agent, "", "namespace verdict"), ["null refused"]);
    assert_eq!(verdicts(&agent, "-n default", "namespace verdict"), ["default admitted"]);
    let rendered =
        format!("# Source: a/templates/b.yaml\n{}", agent[0].replace("metadata:", "metadata:\n  namespace: default"));
    assert_says(&check(&[rendered], "").expect(0).err, &["rendered for the namespace default"]);
}

fn live(kind: &str, name: &str, metadata: &Value, rest: &Value) -> String {
    let mut object = json!({"kind": kind, "metadata": {"name": name, "namespace": "shop", "uid": name}});
    object["metadata"].as_object_mut().unwrap().extend(metadata.as_object().cloned().unwrap_or_default());
    object.as_object_mut().unwrap().extend(rest.as_object().cloned().unwrap_or_default());
    format!("{object}\n")
}

#[test]
fn in_a_dump_a_running_pod_proves_its_scc_and_an_unseen_grant_is_unknown() {
    let pod =
        |account| json!({"spec": {"serviceAccountName": account, "hostNetwork": true, "containers": [{"name": "a"}]}});
    let daemon = |name| live("DaemonSet", name, &Value::Null, &json!({"spec": {"template": pod(name)}}));
    let ranges = json!({"openshift.io/sa.scc.uid-range": "1000000000/10000", "openshift.io/sa.scc.mcs": "s0:c1,c0"});
    let ran_under = json!({"openshift.io/scc": "hostnetwork"});
    let owners = json!([{"kind": "DaemonSet", "name": "proven"}]);
    let dump = [
        live("ClusterVersion", "version", &Value::Null, &json!({"status": {"desired": {"version": "4.18.0-0.ci-1"}}})),
        live("Namespace", "shop", &json!({ "annotations": ranges }), &Value::Null),
        daemon("proven"),
        live("Pod", "proven-x7k2p", &json!({"annotations": ran_under, "ownerReferences": owners}), &pod("proven")),
        // Its creator's grant may have let it in, so it says nothing of its account.
        live("Pod", "debug", &json!({ "annotations": ran_under }), &pod("unproven")),
        daemon("unproven"),
    ];
    let ended = check(&dump, "--format json").expect(0);
    assert_eq!(
        cells(&json_of(&ended), "workload verdict scc"),
        ["proven admitted hostnetwork", "debug admitted hostnetwork", "unproven unknown null"]
    );
    assert_says(&ended.err, &["On OpenShift 4.18, 3 workloads: 2 admitted, 1 unknown."]);
}

#[test]
fn a_dumps_feature_gate_sets_the_default_level() {
    let pod = json!({"spec": {"containers": [{"name": "a"}]}});
    let verdict = |enabled: &str| {
        let gates = json!({"status": {"featureGates": [{"enabled": [{"name": enabled}]}]}});
        let documents = [
            live("FeatureGate", "cluster", &Value::Null, &gates),
            json!({"kind": "Namespace", "metadata": {"name": "openshift-shop"}}).to_string() + "\n",
            json!({"kind": "DaemonSet", "metadata": {"name": "agent"}, "spec": {"template": pod}}).to_string() + "\n",
        ];
        verdicts(&documents, "--release 4.18 -n openshift-shop --scc anyuid", "verdict mechanism")
    };
    assert_eq!([verdict("OpenShiftPodSecurityAdmission"), verdict("Other")], [["refused psa"], ["admitted null"]]);
}
