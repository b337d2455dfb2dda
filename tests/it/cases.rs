//! What `parse` tells a person who pastes a message. The texts are made up, in the shapes of public bug reports.

use crate::harness::*;

const UNUSABLE: &str = "Forbidden: not usable by user or serviceaccount";
const SCC_LIST: &str = "unable to validate against any security context constraint:";

fn psa(pod: &str, level: &str, checks: &str) -> String {
    format!("Error creating: pods \"{pod}\" is forbidden: violates PodSecurity \"{level}:latest\": {checks}")
}

/// `expected` is the namespace, the workload and the cause. The summary and the fix must hold each of `wanted`, and none
/// of `unwanted`.
#[track_caller]
fn assert_advice(text: &str, expected: &str, wanted: &[&str], unwanted: &[&str]) {
    let printed = Denylens::new().run_on(text, &["parse", "--format", "json"]).expect(0).out;
    let rows: Vec<serde_json::Value> = serde_json::from_str(&printed).unwrap();
    assert_eq!(cells(&rows, "namespace workload cause"), [expected], "{printed}");
    let advice = cells(&rows, "summary fix").remove(0);
    assert_says(&advice, wanted);
    assert!(!unwanted.iter().any(|words| advice.contains(words)), "{advice}");
}

#[test]
fn a_debug_container_is_not_patched_into_the_workload() {
    let check =
        r#"runAsNonRoot != true (pod or container "debugger-b8w2z" must set securityContext.runAsNonRoot=true)"#;
    let text = psa("db-0", "restricted", check);
    assert_advice(&text, "null db missing_security_context", &["--profile=restricted"], &["oc patch"]);
}

#[test]
fn a_pod_that_debugs_a_node_is_sent_to_a_privileged_namespace() {
    let text = psa("node-debugger-worker-b8w2z", "baseline", "host namespaces (hostPID=true)");
    assert_advice(&text, "null node-debugger-worker namespace_not_privileged", &["debugs a node"], &["oc patch"]);
}

#[test]
fn a_meshs_init_container_calls_for_its_cni_plugin() {
    let check = r#"non-default capabilities (container "linkerd-init" must not include "NET_ADMIN" in securityContext.capabilities.add)"#;
    let text = psa("web-6d4cf56db6-x7k2p", "baseline", check);
    assert_advice(&text, "null web exceeds_level", &["Linkerd's CNI plugin"], &["oc patch", "oc label", "host-level"]);
}

#[test]
fn an_inline_csi_volume_calls_for_the_drivers_label() {
    let text = r#"pods "vault" is forbidden: vault uses an inline volume provided by CSIDriver keys.example and namespace shop has a pod security enforce level that is lower than privileged"#;
    let label =
        "oc label csidriver keys.example --overwrite security.openshift.io/csi-ephemeral-volume-profile=restricted";
    assert_advice(text, "shop vault exceeds_level", &[label], &["host-level"]);
}

#[test]
fn a_profile_that_is_set_is_not_said_to_be_lacking() {
    let check = r#"seccompProfile (pod must not set securityContext.seccompProfile.type to "Unconfined")"#;
    assert_advice(
        &psa("web", "baseline", check),
        "null web exceeds_level",
        &["profile Unconfined"],
        &["lacks", "host"],
    );
    let entry = "pod.metadata.annotations.seccomp.security.alpha.kubernetes.io/pod: Forbidden: seccomp may not be set";
    let text = format!("pods \"web-\" is forbidden: {SCC_LIST} [{entry}, provider \"nonroot\": {UNUSABLE}]");
    assert_advice(&text, "null web other", &["remove securityContext.seccompProfile"], &["lacks", "-v2"]);
}

#[test]
fn an_exec_is_the_callers_matter() {
    let entry =
        "provider restricted-v2: .containers[0].runAsUser: Invalid value: 26: must be in the ranges: [100, 200]";
    let text = format!(
        "exec operation is not allowed because the pod's security context exceeds your permissions: pods \"db-0\" is forbidden: {SCC_LIST} {entry}"
    );
    assert_advice(&text, "null db other", &["Whoever runs exec", "oc get pod db-0"], &["oc patch", "-z"]);
}

#[test]
fn a_named_user_is_not_called_root() {
    let text = "container has runAsNonRoot and image has non-numeric user (app), cannot verify user is non-root";
    assert_advice(text, "null null other", &["names the user app", "runAsUser", "unchecked"], &["as root"]);
}

#[test]
fn a_refusal_without_rules_is_quoted_and_gets_the_fix_of_its_kind() {
    for (body, quote, fix) in [
        ("minimum cpu usage per Pod is 50m, but request is 5m", "50m", "Raise the value"),
        ("maximum cpu usage per Pod is 2, but limit is 4", "limit is 4", "Lower the value"),
        ("failed quota: q: must specify requests.cpu for: setup", "requests.cpu for: setup", "Set the missing"),
        ("exceeded quota: q, requested: pods=1, used: pods=9, limited: pods=9", "pods=9", "raise the quota"),
        (
            "ValidatingAdmissionPolicy 'p' denied request: expression 'a.b' resulted in error: no such key: b",
            "no such key: b",
            "fault is in the policy",
        ),
    ] {
        assert_advice(&format!("pods \"web\" is forbidden: {body}"), "null web other", &[quote, fix], &[]);
    }
}

#[test]
fn the_alert_points_to_the_audit_log() {
    let text = r#"A workload (pod, ...) was created in namespace "shop" but it did not match the PodSecurity "baseline" profile defined by its namespace"#;
    assert_advice(text, "shop null not_enforced_yet", &["kube-apiserver/audit.log"], &["oc label"]);
}

#[test]
fn the_namespace_flag_fills_in_only_what_the_text_leaves_out() {
    let no_account =
        r#"pods "api-" is forbidden: error looking up service account bank/api: serviceaccount "api" not found"#;
    let text = format!("{}\n{no_account}", psa("web-6d4cf56db6-x7k2p", "baseline", "host namespaces (hostPID=true)"));
    let printed = Denylens::new().run_on(&text, &["parse", "-n", "shop", "--format", "json"]).expect(0).out;
    let rows: Vec<serde_json::Value> = serde_json::from_str(&printed).unwrap();
    assert_eq!(cells(&rows, "namespace workload"), ["shop web", "bank api"]);
    assert_says(&printed, &["oc label namespace shop", "-n shop"]);
}

#[test]
fn a_failed_create_in_unknown_wording_is_kept_and_listed() {
    let reason = "autoscaling.openshift.io/ManagementCPUsOverride the cluster does not have any nodes";
    let event = serde_json::json!({
        "kind": "Event",
        "metadata": {"name": "web.1", "namespace": "shop", "uid": "1"},
        "involvedObject": {"kind": "ReplicaSet", "name": "web-6d4cf56db6", "namespace": "shop"},
        "reason": "FailedCreate",
        "message": format!("Error creating: pods \"web-6d4cf56db6-\" is forbidden: {reason}"),
    });
    let denylens = Denylens::new();
    denylens.write("events.json", serde_json::json!({"items": [event]}).to_string());
    assert_says(&denylens.run(&["parse", "events.json"]).expect(0).err, &["does not know", reason]);
    denylens.ok(&["ingest", "events.json"]);
    assert_eq!(cells(&denylens.rows(&["query", "unknown_wording"]), "mechanism detail"), [format!("null {reason}")]);
    assert_eq!(denylens.sql("select count(*) from breakages"), ["0"]);
}
