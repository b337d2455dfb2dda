//! What `--fix` prints is admitted.

use serde_json::json;

use super::fixture::*;
use crate::harness::*;

#[test]
fn a_changed_pod_keeps_all_else_and_says_what_it_lost() {
    let others = r#"args: ["yes", "0644", "1e3", "1_0", "~", "", "a: b", "one\ntwo\n", " x", "12:30", "y", "<<", "="]"#;
    let documents = [plain("web"), deployment("agent", "hostNetwork: true", others)];
    let ended = check(&documents, "-n shop --fix pod").expect(1);
    assert_says(&ended.err, &["<stdin>:14: Deployment shop/agent:", "It loses the host's network."]);
    assert_eq!(verdicts(std::slice::from_ref(&ended.out), "-n shop", "workload verdict"), ["agent admitted"]);

    // Refusing the printed YAML again shows how it was read.
    let again =
        check(&[ended.out.replace("containers:", "hostPID: true\n      containers:")], "--fix pod --format json");
    let args = json!(["yes", "0644", "1e3", "1_0", "~", "", "a: b", "one\ntwo\n", " x", "12:30", "y", "<<", "="]);
    let spec = json!({"serviceAccountName": "agent", "hostNetwork": false, "hostPID": false, "containers": [{"name": "app", "args": args}]});
    assert_eq!(json_of(&again)[0]["spec"]["template"]["spec"], spec);
}

#[test]
fn a_live_workload_is_printed_without_what_the_server_wrote() {
    let live = on_host_network("agent").replace("metadata:", "status: {}\nmetadata:\n  uid: a\n  resourceVersion: '7'");
    let ended = check(&[live], "-n shop --fix pod --format json");
    assert_eq!(json_of(&ended)[0]["metadata"], json!({"name": "agent"}));
    assert!(json_of(&ended)[0].get("status").is_none());
    assert_says(&ended.err, &["which may be admitted as it is"]);
}

#[test]
fn a_grant_is_an_scc_of_its_own_rather_than_privileged() {
    let mut documents = vec![
        namespace("shop", "restricted"),
        deployment("vpn", "", "securityContext: {capabilities: {add: [NET_ADMIN]}}"),
    ];
    let objects = json_of(&check(&documents, "--fix grant --format json").expect(1));
    assert_eq!(cells(&objects, "kind"), ["Namespace", "SecurityContextConstraints", "Role", "RoleBinding"]);
    assert_eq!(objects[1]["allowPrivilegedContainer"], false);

    documents.push(check(&documents, "--fix grant").out);
    assert_eq!(
        verdicts(&documents, "", "verdict scc"),
        [format!("admitted {}", objects[1]["metadata"]["name"].as_str().unwrap())]
    );
    assert_eq!(check(&documents, "--fix grant --format json").expect(0).out, "[]\n");
}

#[test]
fn grants_in_one_namespace_add_up() {
    let mut documents = vec![
        namespace("shop", "restricted"),
        plain("web"),
        deployment("root", "securityContext: {runAsUser: 0}", "")
            .replace("serviceAccountName: root", "serviceAccountName: web"),
        on_host_network("agent"),
        deployment("db", "securityContext: {runAsUser: 0}", ""),
    ];
    let objects = json_of(&check(&documents, "--fix grant --format json"));
    assert_eq!(cells(&objects, "kind"), ["Namespace", "RoleBinding", "RoleBinding", "RoleBinding"]);
    documents.push(check(&documents, "--fix grant").out);
    check(&documents, "").expect(0);
}

#[test]
fn two_workloads_of_one_name_each_get_an_scc_of_their_own() {
    let adding = |name| deployment("agent", "", &format!("securityContext: {{capabilities: {{add: [{name}]}}}}"));
    let mut documents = vec![
        namespace("shop", "privileged"),
        adding("NET_ADMIN"),
        adding("SYS_TIME").replace("Deployment", "DaemonSet"),
    ];
    documents.push(check(&documents, "--fix grant").out);
    assert_eq!(verdicts(&documents, "", "verdict scc"), ["admitted shop-agent", "admitted shop-agent-2"]);
}

#[test]
fn a_container_that_loses_its_privilege_also_loses_the_mounts_that_need_it() {
    let mounts = "volumeMounts: [{name: a, mountPath: /a}, {name: b, mountPath: /b, mountPropagation: Bidirectional}]";
    let documents = [deployment("csi", "", &format!("securityContext: {{privileged: true}}\n        {mounts}"))];
    let patched = r#""volumeMounts":[{"mountPath":"/b","mountPropagation":"HostToContainer"}]"#;
    assert_says(&verdicts(&documents, "-n shop", "fix")[0], &[patched]);
    let ended = check(&documents, "-n shop --fix pod");
    assert_says(&ended.err, &["the passing of its own mounts to the host"]);
    assert!(!ended.out.contains("Bidirectional"), "{}", ended.out);
}
