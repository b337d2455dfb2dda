//! The engine against verdicts that OpenShift's own code gave, and against what those recordings leave out.

use serde_json::{Value, json};

use super::namespace::Allocation;
use super::*;
use crate::model::pod::Pod;
use crate::model::{Level, Mechanism, Rule};

fn recorded(name: &str) -> Vec<Value> {
    let file =
        std::fs::File::open(format!("{}/tests/data/admission/{name}.jsonl.gz", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let text = std::io::read_to_string(flate2::read::GzDecoder::new(file)).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub fn objects(all: &[Value]) -> Objects {
    let mut objects = Objects::default();
    all.iter().for_each(|object| objects.add(object["kind"].as_str().unwrap(), object, "shop").unwrap());
    objects
}

/// Each recorded case, with the cluster that it was recorded in.
pub fn recorded_cases() -> Vec<(Value, Cluster)> {
    let made_up_sccs = std::sync::Arc::new(objects(&recorded("custom-sccs")));
    let with_cluster = |mut case: Value| {
        case["namespace"]["metadata"]["uid"] = "live".into();
        let labels = &mut case["namespace"]["metadata"]["labels"];
        labels[ENFORCE] = labels[ENFORCE].as_str().unwrap_or("restricted").into();
        let settings =
            Settings { default_grants: serde_json::from_value(case["usable"].clone()).ok(), ..Settings::default() };
        let cluster = Cluster::new(settings, made_up_sccs.clone()).with(objects(&[case["namespace"].clone()]));
        (case, cluster)
    };
    recorded("cases").into_iter().map(with_cluster).collect()
}

pub fn pod(json: &Value) -> Pod {
    serde_json::from_value(json.clone()).unwrap()
}

/// The judgement of a Deployment in the namespace `shop`. Its spec gets a container if it has none.
fn judged(settings: Settings, objects: Objects, mut spec: Value) -> Judgement {
    spec.as_object_mut().unwrap().entry("containers").or_insert(json!([{"name": "web"}]));
    let pod = pod(&json!({ "spec": spec }));
    judge(&Cluster::new(settings, objects), Workload { namespace: "shop", kind: "Deployment", name: "web", pod: &pod })
}

fn on(major: u32, minor: u32) -> Settings {
    Settings { platform: Platform::OpenShift(major, minor), ..Settings::default() }
}

pub fn namespace(labels: Value) -> Value {
    json!({"kind": "Namespace", "metadata": {"name": "shop", "labels": labels}})
}

fn binding(kind: &str, role: &str, subject: Value) -> Value {
    json!({"kind": kind, "metadata": {"name": "b"}, "roleRef": {"kind": "ClusterRole", "name": role}, "subjects": [subject]})
}

pub fn grant(scc: &str) -> Value {
    binding("RoleBinding", &format!("system:openshift:scc:{scc}"), json!({"kind": "ServiceAccount", "name": "default"}))
}

#[test]
fn every_recorded_verdict_is_reproduced() {
    for (case, cluster) in recorded_cases() {
        let (id, want, pod) = (&case["id"], &case["expect"], pod(&case["pod"]));
        let namespace = case["namespace"]["metadata"]["name"].as_str().unwrap();
        let got = judge(&cluster, Workload { namespace, kind: "Pod", name: "pod", pod: &pod });
        let verdict = got.mechanism.map_or("admitted", Into::into);
        assert_eq!((&json!(verdict), &json!(got.scc)), (&want["verdict"], &want["scc"]), "{id}: {}", got.summary);
        assert_ne!(got.verdict, Verdict::Unknown, "{id}");
        assert!(want["psa_level"].is_null() || want["psa_level"] == json!(got.least_level), "{id}");
        let rules = want["message"].as_str().map(|message| crate::grammar::parse(message)[0].rules());
        assert_eq!(got.rules, rules.unwrap_or_default(), "{id}");
        let admitting = want["admitting_sccs"].as_array().unwrap();
        if got.mechanism == Some(Mechanism::Scc) && pod.required_scc().is_none() && !admitting.is_empty() {
            let least = scc::LEAST_POWER_FIRST.into_iter().find(|name| admitting.contains(&json!(name)));
            assert_eq!(got.least_scc.as_deref(), least, "{id}");
        }
    }
}

#[test]
fn the_label_syncer_maps_sccs_and_picks_namespaces_as_recorded() {
    let cluster = Cluster::new(Settings::default(), objects(&recorded("custom-sccs")));
    for case in recorded("labelsync").iter().filter(|case| !case["uid_range"].is_null()) {
        let annotations =
            json!({"openshift.io/sa.scc.uid-range": case["uid_range"], "openshift.io/sa.scc.mcs": "s0:c1,c0"});
        let namespace = Namespace { annotations: serde_json::from_value(annotations).unwrap(), ..Namespace::default() };
        let level =
            syncer::level_of(cluster.scc(case["scc"].as_str().unwrap()).unwrap(), &namespace.allocation().unwrap());
        assert_eq!(json!(level), case["level"], "{case}");
    }
    for case in recorded("labelsync-namespaces") {
        let mut namespace = Namespace::named(case["name"].as_str().unwrap());
        namespace.labels.extend(case["sync_label"].as_str().map(|choice| (SYNC_LABEL.to_owned(), choice.to_owned())));
        let of_others = case["owned_by_others"].as_array().unwrap().iter();
        namespace.labels.extend(
            of_others
                .map(|key| (format!("pod-security.kubernetes.io/{}", key.as_str().unwrap()), "baseline".to_owned())),
        );
        let writes = syncer::enforced_level(&cluster, &namespace, &Allocation::typical()).is_some();
        assert_eq!(writes, case["writes"].as_array().unwrap().contains(&json!("enforce")), "{case}");
    }
}

#[test]
fn each_check_refuses_its_example_from_its_version_on() {
    for check in &psa::CHECKS {
        let pod = pod(&json!({"spec": serde_json::from_str::<Value>(check.example).unwrap()}));
        let newest = psa::version(Platform::NEWEST, None);
        let own = (check.find)(&pod, newest);
        let under = |level, version| psa::objections(&pod, level, version).iter().any(|found| own.contains(found));
        assert!(under(check.level, newest), "{}", check.id);
        assert!(!under(Level::Privileged, newest), "{}", check.id);
        if check.since > 0 && check.replaces.is_none() {
            assert!(!under(check.level, psa::version(Platform::NEWEST, Some(check.since - 1))), "{}", check.id);
        }
    }
}

#[test]
fn releases_differ_in_their_default_sccs() {
    let csi = || json!({"volumes": [{"name": "keys", "csi": {"driver": "secrets"}}]});
    assert_eq!(judged(on(4, 10), Objects::default(), json!({})).scc.unwrap(), "restricted");
    assert_eq!(judged(on(4, 11), Objects::default(), json!({})).scc.unwrap(), "restricted-v2");
    assert_eq!(judged(on(4, 12), Objects::default(), csi()).least_scc.unwrap(), "privileged");
    assert_eq!(judged(on(4, 13), Objects::default(), csi()).scc.unwrap(), "restricted-v2");
    assert_eq!(judged(on(4, 19), Objects::default(), json!({"hostUsers": false})).scc.unwrap(), "restricted-v2");
    let own_users = json!({"hostUsers": false, "securityContext": {"runAsUser": 1000}});
    assert_eq!(judged(on(4, 20), Objects::default(), own_users).scc.unwrap(), "restricted-v3");
    let plain =
        judged(Settings { platform: Platform::Kubernetes(34), ..Settings::default() }, Objects::default(), json!({}));
    assert_eq!(
        (plain.verdict, plain.scc, plain.least_scc, plain.least_level),
        (Verdict::Admitted, None, None, Level::Baseline)
    );
}

#[test]
fn a_grant_reaches_the_pod_by_any_of_its_routes() {
    let role = json!({"kind": "ClusterRole", "metadata": {"name": "own"}, "rules": [
        {"apiGroups": ["security.openshift.io"], "resources": ["securitycontextconstraints"], "verbs": ["use"], "resourceNames": ["anyuid"]},
    ]});
    let root = || json!({"securityContext": {"runAsUser": 0}});
    let verdict = |binding: Value| judged(on(4, 18), objects(&[role.clone(), binding]), root()).verdict;
    let account = |namespace| json!({"kind": "ServiceAccount", "name": "default", "namespace": namespace});
    assert_eq!(verdict(grant("anyuid")), Verdict::Admitted);
    assert_eq!(verdict(binding("ClusterRoleBinding", "own", account("shop"))), Verdict::Admitted);
    assert_eq!(verdict(binding("RoleBinding", "cluster-admin", account("shop"))), Verdict::Admitted);
    assert_eq!(
        verdict(binding("RoleBinding", "own", json!({"kind": "Group", "name": "system:serviceaccounts:shop"}))),
        Verdict::Admitted
    );
    assert_eq!(verdict(binding("ClusterRoleBinding", "own", account("bank"))), Verdict::Refused);
    assert_eq!(verdict(binding("RoleBinding", "view", account("shop"))), Verdict::Refused);
    assert_eq!(verdict(binding("RoleBinding", "defined-elsewhere", account("shop"))), Verdict::Unknown);
}

#[test]
fn the_label_syncer_follows_a_grant_unless_the_namespace_has_its_own_label() {
    let verdict = |labels| judged(on(5, 0), objects(&[namespace(labels), grant("anyuid")]), json!({})).verdict;
    assert_eq!(verdict(json!({})), Verdict::Admitted);
    assert_eq!(verdict(json!({SYNC_LABEL: "false"})), Verdict::Refused);
    assert_eq!(verdict(json!({ENFORCE: "restricted"})), Verdict::Refused);
    assert_eq!(verdict(json!({ENFORCE: "restricted", SYNC_LABEL: "true"})), Verdict::Admitted);
}

#[test]
fn in_a_dump_only_a_refusal_that_no_grant_could_lift_is_certain() {
    let dump = || Settings { is_dump: true, ..on(4, 18) };
    let at = |level: &str| objects(&[namespace(json!({ENFORCE: level}))]);
    let host = || json!({"hostNetwork": true});
    assert_eq!(judged(dump(), at("privileged"), host()).verdict, Verdict::Unknown);
    assert_eq!(judged(dump(), at("baseline"), host()).verdict, Verdict::Refused);
    assert_eq!(judged(dump(), Objects::default(), host()).verdict, Verdict::Unknown);
    for (scc, verdict) in [("hostnetwork", Verdict::Admitted), ("not-in-the-dump", Verdict::Unknown)] {
        let mut objects = at("privileged");
        objects.prove("shop", "default", scc);
        assert_eq!(judged(dump(), objects, host()).verdict, verdict);
    }
}

#[test]
fn under_an_scc_that_the_dump_lacks_only_what_the_pod_sets_is_held_against_it() {
    let judged = |spec| {
        let mut objects = objects(&[namespace(json!({ENFORCE: "restricted"}))]);
        objects.prove("shop", "default", "not-in-the-dump");
        let judgement = judged(Settings { is_dump: true, ..on(4, 18) }, objects, spec);
        (judgement.verdict, judgement.mechanism)
    };
    assert_eq!(judged(json!({"hostPID": true})), (Verdict::Refused, Some(Mechanism::Psa)));
    assert_eq!(judged(json!({"securityContext": {"runAsUser": 999}})).0, Verdict::Unknown);
}

#[test]
fn an_id_of_an_unseen_range_is_unknown_and_any_other_is_refused() {
    let verdict =
        |uid: i64| judged(on(4, 18), Objects::default(), json!({"securityContext": {"runAsUser": uid}})).verdict;
    assert_eq!(
        [1_000_120_000, 1_000_650_000, 999].map(verdict),
        [Verdict::Unknown, Verdict::Unknown, Verdict::Refused]
    );
}

#[test]
fn an_inline_csi_volume_needs_the_level_of_its_driver() {
    let driver = |labels| json!({"kind": "CSIDriver", "metadata": {"name": "secrets", "labels": labels}});
    let spec = || json!({"volumes": [{"name": "keys", "csi": {"driver": "secrets"}}]});
    let with = |driver| judged(on(4, 18), objects(&[namespace(json!({ENFORCE: "baseline"})), driver]), spec());
    let refused = with(driver(json!({})));
    assert_eq!((refused.rules, refused.least_level), (vec![Rule::VolumeType], Level::Privileged));
    assert_eq!(
        with(driver(json!({"security.openshift.io/csi-ephemeral-volume-profile": "restricted"}))).verdict,
        Verdict::Admitted
    );
}

#[test]
fn a_pod_that_leaves_its_user_to_the_image_says_so() {
    let spec = || json!({"securityContext": {"runAsNonRoot": true}});
    let warns =
        |objects| judged(on(4, 18), objects, spec()).assumptions.iter().any(|guess| guess.contains("numeric USER"));
    assert!(warns(objects(&[grant("anyuid")])));
    assert!(!warns(Objects::default()));
}
