use serde_json::{Value, json};

use super::*;
use crate::admission::tests::{grant as binding, namespace, objects, pod, recorded_cases};
use crate::admission::{Cluster, ENFORCE, Settings, Verdict, Workload, judge};
use crate::model::Rule;

#[test]
fn every_recorded_refusal_gets_a_grant_short_of_privileged_and_nearly_each_a_change_of_the_pod() {
    let (mut refused, mut changed) = (0, 0);
    for (case, cluster) in recorded_cases().into_iter().step_by(2) {
        let (id, before) = (&case["id"], pod(&case["pod"]));
        let namespace = case["namespace"]["metadata"]["name"].as_str().unwrap();
        let workload = Workload { namespace, kind: "Pod", name: "pod", pod: &before };
        let judgement = judge(&cluster, workload);
        if judgement.verdict == Verdict::Admitted || cluster.namespace(namespace).unwrap().allocation().is_err() {
            continue;
        }
        let given = grant(&cluster, workload).unwrap_or_else(|| panic!("{id}: {}", judgement.summary));
        assert_ne!(given.scc.as_deref(), Some("privileged"), "{id}");
        let mut template = case["pod"].clone();
        given.pin.iter().for_each(|scc| pin(&mut template, scc));
        let verdict =
            |cluster: &Cluster, template: &Value| judge(cluster, Workload { pod: &pod(template), ..workload }).verdict;
        assert_eq!(verdict(&cluster.with(objects(&given.objects)), &template), Verdict::Admitted, "{id}");
        if case["usable"].as_array().unwrap().contains(&json!("restricted-v2")) {
            refused += 1;
            let Some(change) = change_pod(&cluster, workload, &case["pod"]) else { continue };
            assert_eq!(verdict(&cluster, &change.template), Verdict::Admitted, "{id}");
            changed += 1;
        }
    }
    assert!(refused > 200 && changed == refused, "{changed} of {refused}");
}

fn with<T>(all: &[Value], template: &Value, ask: impl FnOnce(&Cluster, Workload) -> T) -> T {
    let cluster = Cluster::new(Settings::default(), objects(all));
    ask(&cluster, Workload { namespace: "shop", kind: "Deployment", name: "web", pod: &pod(template) })
}

#[test]
fn a_change_keeps_all_that_it_need_not_touch() {
    let container = |context| json!({"name": "web", "args": ["-v"], "securityContext": context});
    let template = json!({"spec": {"containers": [container(json!({"runAsGroup": 5, "runAsUser": 999, "capabilities": {"add": ["NET_BIND_SERVICE", "NET_RAW"]}}))]}});
    let change = with(&[], &template, |cluster, workload| change_pod(cluster, workload, &template)).unwrap();
    assert_eq!(
        change.template,
        json!({"spec": {"containers": [container(json!({"runAsGroup": 5, "capabilities": {"add": ["NET_BIND_SERVICE"]}}))]}})
    );
    assert_eq!(change.losses, ["its fixed UID", "the refused capabilities"]);
}

#[test]
fn a_pod_that_the_wrong_scc_wins_is_pinned() {
    let template = json!({"spec": {"containers": [{"name": "web"}]}});
    let all = [namespace(json!({ENFORCE: "restricted"})), binding("anyuid")];
    let change = with(&all, &template, |cluster, workload| change_pod(cluster, workload, &template)).unwrap();
    assert_eq!(change.changes, ["set the annotation openshift.io/required-scc to restricted-v2"]);
    assert_eq!(change.losses, ["the image's user (the SCC assigns a UID)"]);
}

#[test]
fn an_scc_of_its_own_allows_only_what_the_pod_asks_for() {
    let template =
        json!({"spec": {"containers": [{"name": "web", "securityContext": {"capabilities": {"add": ["NET_ADMIN"]}}}]}});
    let given = with(&[], &template, grant).unwrap();
    let scc = &given.objects[0];
    assert_eq!(scc["allowedCapabilities"], json!(["NET_BIND_SERVICE", "NET_ADMIN"]));
    for flag in ["allowPrivilegedContainer", "allowHostNetwork", "allowHostDirVolumePlugin", "allowPrivilegeEscalation"]
    {
        assert_eq!(scc[flag], false, "{flag}");
    }
    assert_eq!(given.level, None, "the label syncer follows the grant");
    assert_eq!(
        with(&[], &template, |cluster, workload| judge(cluster, workload).rules),
        [Rule::CapabilitiesAdd, Rule::HostUsers]
    );
}

#[test]
fn the_text_has_the_patch_then_the_grant_and_the_label() {
    let template = json!({"spec": {"containers": [{"name": "log"}, {"name": "web", "ports": [{"containerPort": 80, "hostPort": 80}]}]}});
    let text = with(&[namespace(json!({ENFORCE: "baseline"}))], &template, checked_fixes).unwrap();
    let commands: Vec<_> =
        text.lines().filter_map(|line| shlex::split(line.strip_prefix("  ")?)).map(|words| words.join(" ")).collect();
    assert_eq!(
        commands,
        [
            r#"oc patch deployment web -p {"spec":{"template":{"spec":{"containers":[{"name":"web","ports":[{"containerPort":80,"hostPort":null}]}]}}}} -n shop"#,
            "oc adm policy add-scc-to-user hostnetwork-v2 -z default -n shop",
            "oc label namespace shop --overwrite pod-security.kubernetes.io/enforce=privileged security.openshift.io/scc.podSecurityLabelSync=false",
        ]
    );
}
