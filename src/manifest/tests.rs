//! From a file's text to its workloads.

use serde_json::{Value, json};

use super::{unwrap, workloads};

const POD: &str = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: NAME\nspec:\n  containers:\n  - name: app\n";

fn pod(name: &str) -> String {
    POD.replace("NAME", name)
}

/// Each workload as `LINE KIND NAME`, then each problem as `LINE: MESSAGE`.
fn read(text: &str) -> Vec<String> {
    let contents = unwrap::read("file", text, true);
    let found = workloads(&contents.objects);
    let problems = contents
        .problems
        .iter()
        .cloned()
        .chain(found.iter().flat_map(|workload| workload.pod().err().unwrap_or_default()));
    let found =
        found.iter().map(|workload| format!("{} {} {}", workload.location().line, workload.kind, workload.name));
    found.chain(problems.map(|problem| format!("{}: {}", problem.location.line, problem.message))).collect()
}

fn live(kind: &str, name: &str, owner: Option<(&str, &str)>) -> Value {
    let owners: Vec<_> = owner.iter().map(|(kind, name)| json!({"kind": kind, "name": name})).collect();
    let pod = json!({"containers": [{"name": "app"}]});
    let spec = if kind == "Pod" { pod } else { json!({"template": {"spec": pod}}) };
    json!({"kind": kind, "metadata": {"name": name, "uid": "1", "ownerReferences": owners}, "spec": spec})
}

fn lines(objects: &[Value]) -> String {
    objects.iter().map(|object| format!("{object}\n")).collect()
}

#[test]
fn documents_of_yaml_and_json_keep_their_lines() {
    let json = live("Pod", "b", None);
    let text = format!("# top\n---\n{}--- # next\n\n{json}\n---\n---\n{}...\n", pod("a"), pod("c"));
    assert_eq!(read(&text), ["3 Pod a", "12 Pod b", "15 Pod c"]);
    assert_eq!(read(&text.replace('\n', "\r\n")), ["3 Pod a", "12 Pod b", "15 Pod c"]);
}

#[test]
fn a_paste_may_have_prompts_or_a_code_fence_around_it() {
    assert_eq!(read(&format!("[me@box ~]$ oc get pod a -o yaml\n{}[me@box ~]$ ", pod("a"))), ["2 Pod a"]);
    assert_eq!(read(&format!("```yaml\n{}```\n", pod("a"))), ["2 Pod a"]);
}

#[test]
fn the_items_of_a_typed_list_take_its_kind() {
    let list = "apiVersion: v1\nitems:\n- metadata: {name: a}\n  spec: {containers: [{name: app}]}\nkind: PodList\n";
    assert_eq!(read(list), ["3 Pod a"]);
    assert!(unwrap::read("file", list, true).objects[0].json().starts_with(r#"{"apiVersion":"v1","kind":"Pod","#));
}

#[test]
fn a_bad_document_does_not_hide_the_others() {
    let text = [pod("a"), pod("b").replace("  name: b", "\tname: b"), pod("c")].join("---\n");
    assert_eq!(read(&text), ["1 Pod a", "17 Pod c", "12: this line is indented with a tab; YAML needs spaces"]);
    let text = format!("{}{{\"kind\": oops\n{}", lines(&[live("Pod", "a", None)]), lines(&[live("Pod", "c", None)]));
    assert_eq!(read(&text), ["1 Pod a", "3 Pod c", "2: this is not valid JSON: expected value"]);
}

#[test]
fn a_list_that_is_cut_short_gives_its_whole_items_and_says_so() {
    let list = format!("{{\"items\": [\n{},\n{}", live("Pod", "a", None), live("Pod", "b", None));
    assert_eq!(read(&list[..list.len() - 9]), ["2 Pod a", "3: the JSON ends early"]);
    let list = format!("apiVersion: v1\nitems:\n- {}\n", live("Pod", "a", None));
    assert_eq!(read(&list), ["3 Pod a", "3: the list ends before its `kind`, so it was probably cut short"]);
}

#[test]
fn a_workload_is_never_passed_over_in_silence() {
    assert_eq!(read(&(pod("a") + &pod("b"))), ["9: a second object starts here; put a `---` line between the two"]);
    assert_eq!(read(&pod("a").replace("kind: Pod", "kind: pod")), ["2: there is no kind `pod`; did you mean `Pod`?"]);
    assert_eq!(read(&pod("a").replace("kind:", "Kind:")), ["1: this object has containers, but no `kind`"]);
    assert!(
        read(&pod("a").replace("kind: Pod", "kind: Job"))[1].starts_with("6: `containers` belongs in the pod's spec")
    );
    assert!(read(&pod("\"{{ .Release.Name }}\""))[1].starts_with("4: this is a template that was not rendered"));
}

#[test]
fn helm_names_the_template_of_each_document() {
    let contents = unwrap::read("file", &format!("---\n# Source: shop/templates/a.yaml\n{}", pod("a")), true);
    assert_eq!(contents.objects[0].location.chart_template.as_deref(), Some("shop/templates/a.yaml"));
}

#[test]
fn only_a_named_file_is_held_to_be_yaml_throughout() {
    let text = "kind: Service\nmetadata: [\n";
    assert_eq!([true, false].map(|is_named| unwrap::read("file", text, is_named).problems.len()), [1, 0]);
}

#[test]
fn pods_and_replica_sets_count_as_their_top_level_owner() {
    let objects = [
        live("Pod", "web-6d4cf56db6-x7k2p", Some(("ReplicaSet", "web-6d4cf56db6"))),
        live("ReplicaSet", "web-6d4cf56db6", Some(("Deployment", "web"))),
        live("Deployment", "web", Some(("Console", "cluster"))),
        live("Deployment", "web", None),
        live("Pod", "lone-7c5ddbdf54-abcde", Some(("ReplicaSet", "lone-7c5ddbdf54"))),
        live("Pod", "etcd-master-0", Some(("Node", "master-0"))),
        live("Pod", "etcd-master-1", Some(("Node", "master-1"))),
        live("Pod", "catalog", Some(("CatalogSource", "catalog"))),
        live("Rollout", "canary", None),
        live("ReplicaSet", "canary-1", Some(("Rollout", "canary"))),
    ];
    let expected = ["3 Deployment web", "5 Deployment lone", "6 Pod etcd", "8 Pod catalog", "9 Rollout canary"];
    assert_eq!(read(&lines(&objects)), expected);
}

#[test]
fn a_workload_that_an_operators_deployment_owns_is_top_level() {
    let objects = [
        live("Deployment", "operator", None),
        live("DaemonSet", "agent", Some(("Deployment", "operator"))),
        live("Pod", "agent-x7k2p", Some(("DaemonSet", "agent"))),
    ];
    assert_eq!(read(&lines(&objects)), ["1 Deployment operator", "2 DaemonSet agent"]);
}

#[test]
fn two_manifests_of_one_name_are_both_judged() {
    assert_eq!(read(&[pod("a"), pod("a")].join("---\n")), ["1 Pod a", "9 Pod a"]);
}
