//! What is kept of events and of objects.

use serde_json::{Value, json};

use super::fixture::*;
use crate::extract::layout::Layout;
use crate::model::evidence::{Evidence, ObjectRef};
use crate::model::{EventFact, KeptEvents};

const RUNS_AS_ROOT: &str = "container has runAsNonRoot and image will run as root";

fn facts(evidence: &Evidence) -> Vec<&EventFact> {
    cluster(evidence).events.iter().filter_map(|event| event.fact.as_ref()).collect()
}

#[test]
fn any_status_is_read_but_no_spec() {
    let object = |field: &str| json!({"kind": "Widget", "metadata": {"name": "agent", "namespace": "shop"}, field: {"message": DENIAL}});
    assert_eq!(sightings(&read("widget", object("status").to_string())), ["shop Widget/agent"]);
    assert!(sightings(&read("widget", object("spec").to_string())).is_empty());
}

#[test]
fn asking_for_more_events_changes_nothing_that_is_judged() {
    let mut started = event("shop", "Pod", "Started", "Container started", 9);
    started["involvedObject"]["fieldPath"] = "spec.containers{web}".into();
    let others =
        [event("shop", "Pod", "Failed", RUNS_AS_ROOT, 1), event("shop", "Pod", "Pulled", "Pulled an image", 2)];
    let list = indented(&[&[started], &others[..]].concat(), 4);
    let [few, all] = [KeptEvents::Breakages, KeptEvents::All]
        .map(|kept| read_all(Layout::of_dump(), kept, &[("events.json", &list)]));
    assert_eq!(facts(&few), [&EventFact::ContainerStarted { container: Some("web".to_owned()) }]);
    assert_eq!(cluster(&few).events, cluster(&all).events);
    assert_eq!((cluster(&few).requested_events.len(), cluster(&all).requested_events.len()), (0, 3));
}

#[test]
fn every_failure_to_create_a_pod_is_kept_whatever_its_wording() {
    let failure = |text| read("events.json", indented(&[event("shop", "DaemonSet", "FailedCreate", text, 0)], 4));
    let unknown = failure("Error creating: the cluster has no nodes");
    assert_eq!((facts(&unknown), sightings(&unknown).len()), (vec![&EventFact::PodNotCreated], 0));
    let without_token = failure("Error creating: No API token found for service account \"robot\", retry later");
    assert_eq!(sightings(&without_token), ["shop DaemonSet/agent x6"]);
}

#[test]
fn an_unset_time_may_be_written_in_any_way() {
    for unset in [Value::Null, "null".into(), "".into(), "0001-01-01T00:00:00Z".into()] {
        let mut item = event("shop", "Pod", "Pulled", "Pulled an image", 7);
        item["eventTime"] = std::mem::replace(&mut item["firstTimestamp"], unset);
        let evidence = read("events.json", indented(&[item], 4));
        assert_eq!((evidence.observed(), evidence.events_from), (true, "2026-01-02T03:04:07Z".parse().ok()));
    }
}

#[test]
fn an_audit_log_names_a_generated_pod_only_in_its_bodies() {
    let request = |id: u8, code: u16, more: Value| {
        let mut line = json!({"auditID": id.to_string(), "verb": "create", "responseStatus": {"code": code}});
        line["objectRef"] = json!({"resource": "pods", "namespace": "shop"});
        line.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        format!("{line}\n")
    };
    let log = [
        request(1, 403, json!({"responseStatus": {"code": 403, "message": DENIAL}})),
        request(2, 201, json!({"requestObject": {"metadata": {"generateName": "agent-"}}})),
        request(3, 201, json!({"responseObject": {"metadata": {"name": "agent-q9z4t", "generateName": "agent-"}}})),
        request(4, 201, json!({})),
    ];
    let created = |pod: &str| EventFact::PodCreated { pod: pod.to_owned() };
    assert_eq!(facts(&read("audit.log", log.concat())), [&created("agent-"), &created("agent-q9z4t")]);
}

#[test]
fn an_object_without_a_kind_is_known_by_its_fields() {
    let version = json!({"metadata": {"name": "version"}, "status": {"desired": {"version": "4.19.1"}}});
    let pod = json!({"metadata": {"name": "agent", "namespace": "shop"}, "spec": {"containers": []}, "status": {"message": RUNS_AS_ROOT}});
    let evidence = read_dump(&[
        ("config/a.json", version.to_string().as_bytes()),
        ("config/b.json", format!("{pod}\n").as_bytes()),
    ]);
    assert_eq!(
        (&*cluster(&evidence).history[0].version, sightings(&evidence)),
        ("4.19.1", vec!["shop Pod/agent".to_owned()])
    );
}

#[test]
fn the_configuration_gives_platform_and_network_but_no_namespace() {
    let config = |kind, spec: Value, status: Value| json!({"apiVersion": "config.openshift.io/v1", "kind": kind, "metadata": {"name": "cluster"}, "spec": spec, "status": status});
    let items = [
        config("Project", json!({}), json!({})),
        config(
            "Infrastructure",
            json!({}),
            json!({"platformStatus": {"type": "Azure"}, "controlPlaneTopology": "External"}),
        ),
        config("Network", json!({"networkType": "OVNKubernetes"}), json!({"networkType": "OpenShiftSDN"})),
    ];
    let evidence = read("config.json", indented(&items, 2));
    let (cluster, infrastructure) = (cluster(&evidence), cluster(&evidence).infrastructure.clone().unwrap());
    assert_eq!(
        infrastructure.platform.zip(infrastructure.control_plane_topology),
        Some(("Azure".into(), "External".into()))
    );
    assert_eq!((cluster.network_type.as_deref(), cluster.namespaces.len()), (Some("OpenShiftSDN"), 0));
}

#[test]
fn every_top_level_workload_is_kept_with_the_scc_of_its_newest_pod() {
    let object = |kind: &str, name: &str, owner: &str, spec: Value| {
        let owners = Vec::from_iter(owner.split_once('/').map(|(kind, name)| json!({"kind": kind, "name": name})));
        json!({"kind": kind, "metadata": {"name": name, "namespace": "shop", "ownerReferences": owners}, "spec": spec})
    };
    let pod = |name, owner, scc: &str, second: u8| {
        let mut pod = object("Pod", name, owner, json!({"nodeName": "node-1", "containers": [{"name": "main"}]}));
        pod["metadata"]["annotations"] = json!({"openshift.io/scc": scc});
        pod["metadata"]["creationTimestamp"] = format!("2026-01-02T03:04:0{second}Z").into();
        pod
    };
    let template = json!({"template": {"spec": {"serviceAccountName": "robot"}}});
    let mut of_test = object("DaemonSet", "probe", "", template.clone());
    of_test["metadata"]["namespace"] = "e2e-test-router-x7k2p".into();
    let items = [
        pod("web-2-b", "ReplicaSet/web-2", "anyuid", 2),
        pod("web-1-a", "ReplicaSet/web-1", "restricted", 1),
        pod("etcd-node-1", "Node/node-1", "privileged", 1),
        object("ReplicaSet", "web-1", "Deployment/web", template.clone()),
        object("ReplicaSet", "web-2", "Deployment/web", template.clone()),
        object("Deployment", "web", "ClusterVersion/version", template.clone()),
        object("DaemonSet", "agent", "Deployment/web", template.clone()),
        object("CronJob", "backup", "", json!({"jobTemplate": {"spec": template}})),
        object("RoleBinding", "use-anyuid", "", json!({})),
        of_test,
    ];
    let evidence = read("all.json", indented(&items, 4));
    let found = cluster(&evidence).top_workloads.iter().map(|(key, workload)| {
        let (account, scc) = (workload.template.service_account(), workload.scc.as_deref().unwrap_or("none"));
        format!("{}/{} {account} {scc}", key.object.kind, key.object.name)
    });
    let expected = [
        "CronJob/backup robot none",
        "DaemonSet/agent robot none",
        "Deployment/web robot anyuid",
        "Pod/etcd default privileged",
    ];
    assert_eq!(Vec::from_iter(found), expected);
    assert!(
        cluster(&evidence).admission_objects.contains_key(&ObjectRef::new("RoleBinding", "use-anyuid").within("shop"))
    );
}

#[test]
fn only_the_events_that_may_be_about_a_refused_workload_are_held() {
    let about = |kind: &str, name: &str, reason: &str, message: &str| {
        let mut event = event("shop", kind, reason, message, 0);
        event["involvedObject"]["name"] = name.into();
        event
    };
    let others = [
        ("Deployment", "web"),
        ("ReplicaSet", "web-7f9c6b5d48"),
        ("ReplicaSet", "adopted"),
        ("DaemonSet", "web-agent"),
        ("ReplicaSet", "cart-7f9c6b5d48"),
    ];
    let denial = DENIAL.replace("agent-", "web-6d4cf56db6-");
    let mut events = Vec::from(others.map(|(kind, name)| about(kind, name, "Other", "Something happened")));
    events.push(about("ReplicaSet", "web-6d4cf56db6", "FailedCreate", &denial));
    let owners = json!([{"kind": "Deployment", "name": "web"}]);
    let adopted =
        json!({"kind": "ReplicaSet", "metadata": {"name": "adopted", "namespace": "shop", "ownerReferences": owners}});
    let evidence = read_dump(&[("events.json", &indented(&events, 4)), ("replicasets.json", &indented(&[adopted], 4))]);
    let held: Vec<_> = cluster(&evidence).events.iter().map(|event| &event.object.as_ref().unwrap().name).collect();
    assert_eq!(held, ["web-6d4cf56db6", "web", "web-7f9c6b5d48", "adopted"]);
}
