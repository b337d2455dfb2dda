//! Whose a message is, and how often it happened, in each text that carries one.

use serde_json::{Value, json};

use super::fixture::*;
use crate::model::evidence::ObjectRef;

const WARNING: &str = r#"would violate PodSecurity "baseline:latest": host namespaces (hostPID=true)"#;

#[track_caller]
fn assert_sees(text: &str, expected: &[&str]) {
    assert_eq!(sightings(&read("paste", text)), expected, "{text}");
}

#[test]
fn every_carrier_names_the_workload() {
    let message = format!("Error creating: {DENIAL}");
    let interval =
        |locator: Value, message: Value| json!({"items": [{"locator": locator, "message": message}]}).to_string();
    let keys = json!({"keys": {"namespace": "shop", "daemonset": "agent"}});
    let folded = message.replace("violates ", "violates\n    ");
    let escaped = message.replace('"', "&#34;");
    for text in [
        interval("ns/shop daemonset/agent".into(), format!("reason/FailedCreate {message} (6 times)").into()),
        interval("namespace/shop daemonset/agent".into(), format!("count/6 reason/FailedCreate {message}").into()),
        interval(keys, json!({"reason": "FailedCreate", "humanMessage": message, "annotations": {"count": "6"}})),
        format!(
            "apiVersion: v1\nitems:\n- count: 6\n  involvedObject:\n    kind: DaemonSet\n    name: agent\n    namespace: shop\n  message: '{folded}'\n  reason: FailedCreate\nkind: List\n"
        ),
        format!(
            "<testsuite><testcase><failure>{escaped} for DaemonSet.apps/v1/agent -n shop happened 6 times</failure></testcase></testsuite>"
        ),
        format!(
            "$ oc get events -n shop\nLAST SEEN  TYPE  REASON  OBJECT  MESSAGE\n4s (x6 over 9s)  Warning  FailedCreate  daemonset/agent  {message}\n"
        ),
        format!(
            "$ kubectl events --namespace=shop\n4s (x6 over 9s)  Warning  FailedCreate  DaemonSet/agent  {message}"
        ),
        format!(
            "Name:  agent\nNamespace:  shop\nEvents:\n  Warning  FailedCreate  4s (x6 over 9s)  daemonset-controller  {message}\n"
        ),
        format!(
            "event happened 6 times, something is wrong: ns/shop daemonset/agent - reason/FailedCreate {message}}}"
        ),
        format!("Aug 24 14:07:56.000 W namespace/shop daemonset/agent count/6 reason/FailedCreate {message}"),
        (0..6)
            .map(|attempt| format!("E0824 14:07:56.{attempt} 1 daemon.go:9] shop/agent failed with : {DENIAL}\n"))
            .collect(),
    ] {
        assert_eq!(sightings(&read("anything", &text)), ["shop DaemonSet/agent x6"], "{text}");
    }
}

#[test]
fn a_command_without_a_namespace_names_none() {
    let row = format!("4s  Warning  FailedCreate  daemonset/agent  Error creating: {DENIAL}");
    for command in ["oc get events --no-headers", "oc get events --field-selector type=Warning --sort-by=my-name"] {
        assert_eq!(sightings(&read("paste", format!("$ {command}\n{row}\n"))), ["? DaemonSet/agent x1"], "{command}");
    }
}

#[test]
fn commands_give_the_namespace_of_their_output() {
    for (commands, namespace) in [
        ("$ oc debug node/a -n default --to-namespace=shop -- grep -n x", "shop"),
        ("$ helm install agent ./chart --namespace shop", "shop"),
        ("[me@box ~]$ kubectl -nshop apply -f .", "shop"),
        ("$ oc project shop\n$ oc apply -f .", "shop"),
        ("Now using project \"shop\" on server\n$ oc get pods -n bank\n$ oc apply -f .", "shop"),
        ("$ oc project shop\n$ oc get events -A", "?"),
        ("$ oc apply -n $NAMESPACE -f .", "?"),
        ("$ oc exec agent -- grep -n shop notes", "?"),
    ] {
        assert_sees(&format!("{commands}\nerror: {DENIAL}\n"), &[&format!("{namespace} ? x1")]);
    }
}

#[test]
fn the_web_console_names_the_object_above_its_event() {
    for heading in ["DSagentNamespaceNSshop", "DaemonSetDSagent\nNamespaceNSshop", "DS\nagent\nNamespace\nNS\nshop"] {
        let paste = format!(
            "{heading}\nJan 2, 2026\nGenerated from daemonset-controller\n6 times in the last 2 minutes\n{DENIAL}"
        );
        assert_sees(&paste, &["shop DaemonSet/agent x6"]);
    }
}

#[test]
fn a_digest_of_an_audit_event_names_its_object() {
    for target in
        [json!("shop/daemonsets/agent"), json!({"resource": "daemonsets", "name": "agent", "namespace": "shop"})]
    {
        for digest in [json!({"objectRef": target, "why": WARNING}), json!({"why": WARNING, "objectRef": target})] {
            assert_sees(&format!("{digest:#}"), &["shop DaemonSet/agent x1"]);
            assert_sees(&format!("{digest}\n"), &["shop DaemonSet/agent x1"]);
        }
    }
}

#[test]
fn a_manifest_beside_a_message_places_it() {
    let manifest = |name| {
        format!(
            "apiVersion: apps/v1\nkind: DaemonSet\nmetadata:\n  name: {name}\n  namespace: shop\nspec:\n  template:\n    spec: {{hostPID: true}}\n"
        )
    };
    let (agent, other, story) = (manifest("agent"), manifest("other"), "It fails.\n".repeat(10));
    for paste in [
        format!("{agent}---\n{other}\n$ oc apply -f .\nWarning: {WARNING}\ndaemonset.apps/agent created\n"),
        format!("{agent}Warning: {WARNING}\n"),
        format!("{story}Warning: {WARNING}\n\nMy manifest:\n```\n{agent}```\n"),
    ] {
        assert_sees(&paste, &["shop DaemonSet/agent x1"]);
        let evidence = read("paste", paste);
        let workload = &cluster(&evidence).workloads[&ObjectRef::new("DaemonSet", "agent").within("shop")];
        assert!(workload.template.as_ref().unwrap().spec.host_pid);
    }
    assert_sees(&format!("{agent}---\n{other}\nWarning: {WARNING}\n"), &["? ? x1"]);
    assert_sees(&format!("{other}\nError: {DENIAL}\n"), &["? ? x1"]);
}

#[test]
fn a_description_gives_the_account_the_scc_and_the_namespaces_labels() {
    let evidence = read(
        "paste",
        "Name: agent\nNamespace: shop\nDesired Number of Nodes Scheduled: 3\nPod Template:\n  Service Account:  robot\n\n\
         Name: agent-x7k2p\nNamespace: shop\nService Account: robot\nAnnotations: a: b\n             openshift.io/scc: anyuid\n\
         Status: Pending\nControlled By: DaemonSet/agent\nContainers:\n  main:\n    State: Waiting\n\n\
         Name: shop\nLabels: a=b\n        pod-security.kubernetes.io/enforce=baseline\nStatus: Active\n",
    );
    let (cluster, key) = (cluster(&evidence), |kind, name| ObjectRef::new(kind, name).within("shop"));
    assert_eq!(cluster.workloads[&key("DaemonSet", "agent")].service_account.as_deref(), Some("robot"));
    let pod = &cluster.pods[&key("Pod", "agent-x7k2p")];
    assert_eq!(
        (pod.scc.as_deref(), pod.service_account.as_deref(), pod.started),
        (Some("anyuid"), Some("robot"), false)
    );
    assert_eq!(cluster.namespaces["shop"].pod_security("enforce"), Some("baseline"));
}

#[test]
fn the_page_of_a_must_gathers_events_counts_only_without_them() {
    let row = |namespace, text: &str| {
        format!(
            "  <tr>\n  <td><time>1</time></td>\n  <td>\n<p class=\"truncated\">{namespace}</p></td>\n  <td>{text}</td>\n  </tr>\n"
        )
    };
    let page = row("bank", "Created x -n bank because it was missing") + &row("shop", &DENIAL.replace('"', "&#34;"));
    assert_eq!(sightings(&read("event-filter.html", &page)), ["shop ? x1"]);
    let both = read_dump(&[("event-filter.html", page.as_bytes()), ("namespaces/shop/core/events.yaml", &events())]);
    assert_eq!(sightings(&both), ["shop DaemonSet/agent x6"]);
}

#[test]
fn each_line_of_the_scc_test_is_an_event_however_often_the_list_is_printed() {
    let line = format!("Error creating: {DENIAL} for DaemonSet.apps/v1/agent -n shop happened 6 times\n");
    let list = format!("2 pods failed before test on SCC errors\n{line}{line}\n");
    assert_sees(&list.repeat(2), &["shop DaemonSet/agent x6", "shop DaemonSet/agent x6"]);
}

#[test]
fn tables_give_their_count_column() {
    for row in [
        format!(
            "shop  7s  Warning  FailedCreate  daemonset/agent     daemonset-controller  {DENIAL}  2m  6  agent.17  "
        ),
        format!(
            "shop  7s  2m  6  agent.17a0b1c2d3  DaemonSet    Warning  FailedCreate  daemonset-controller  {DENIAL}"
        ),
    ] {
        assert_sees(&row, &["shop DaemonSet/agent x6"]);
    }
}

#[test]
fn a_structured_log_may_name_the_workload_after_the_error() {
    let line = |field| format!("E0102 03:04:05.0 1 a.go:9] \"Error syncing\" err={DENIAL:?} logger=\"x\" {field}\n");
    assert_sees(&line("key=\"shop/agent\""), &["shop ? x1"]);
    assert_sees(&line("daemonset=\"shop/agent\""), &["shop DaemonSet/agent x1"]);
}

#[test]
fn a_message_may_have_a_time_stamp_on_each_of_its_lines() {
    let message = format!("{DENIAL}, hostPort (container \"web\" uses hostPort 80)");
    for stamp in ["2026-01-02T03:04:05.1234567Z", "[2026-01-02 03:04:05]", "Jan  2 03:04:05.678:", "03:04:05"] {
        for words_per_line in 3..9 {
            let words: Vec<&str> = message.split(' ').collect();
            let lines = words.chunks(words_per_line).map(|words| words.join(" ")).chain(["Cleaning up".to_owned()]);
            let log: String = lines.map(|line| format!("{stamp} {line}\n")).collect();
            let evidence = read("job.log", &log);
            let messages: Vec<_> = cluster(&evidence).sightings.iter().map(|seen| &seen.refusal.message).collect();
            assert_eq!(messages, [&message], "{log}");
        }
    }
}
