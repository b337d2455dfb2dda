//! `check` gives the server's own verdicts, and the server admits what `--fix` prints.

use std::collections::{HashMap, HashSet};

use fastrand::Rng;
use serde_json::{Value, json};

use super::pods::random_spec;
use super::server::Cluster;

const PODS: usize = 1_450;
/// The server finds some random pods invalid, before Pod Security sees them.
const MIN_VALID_PODS: usize = 1_000;
const VERSIONS: [&str; 3] = ["v1.22", "v1.29", "latest"];
const CHECK: &str = "denylens check --kubernetes 1.34";

fn namespace_name(level: &str, version: &str) -> String {
    format!("{level}-{}", version.replace('.', "-"))
}

fn namespaces() -> Vec<Value> {
    let namespace = |level, version| {
        let labels =
            json!({"pod-security.kubernetes.io/enforce": level, "pod-security.kubernetes.io/enforce-version": version});
        json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace_name(level, version), "labels": labels}})
    };
    VERSIONS.into_iter().flat_map(|version| ["baseline", "restricted"].map(|level| namespace(level, version))).collect()
}

/// Each random pod once for each version of the labels.
fn pods() -> Vec<Value> {
    let (mut rng, mut pods) = (Rng::with_seed(2), Vec::new());
    for _ in 0..PODS {
        let (spec, level) = (random_spec(&mut rng), if rng.bool() { "baseline" } else { "restricted" });
        for version in VERSIONS {
            let metadata = json!({"name": format!("p{}", pods.len()), "namespace": namespace_name(level, version)});
            pods.push(json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}));
        }
    }
    pods
}

fn write_list(cluster: &Cluster, file: &str, items: &[Value]) {
    cluster.client.write(file, json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string());
}

/// The names of the pods of a file that the server admits. Its refusals go to `refusals.txt`.
fn admitted(cluster: &Cluster, file: &str) -> HashSet<String> {
    let ended = cluster.oc(&format!("oc create -f {file} --dry-run=server --validate=false -o name 2>refusals.txt"));
    ended.out.lines().filter_map(|line| line.strip_prefix("pod/")).map(str::to_owned).collect()
}

/// The rows that a command prints, by one of their columns.
fn rows_by(cluster: &Cluster, command: &str, column: &str) -> HashMap<String, Value> {
    let ended = cluster.client.shell(&format!("{command} --format json"));
    let rows: Vec<Value> = serde_json::from_str(&ended.out).expect(&ended.err);
    rows.into_iter().map(|row| (row[column].as_str().unwrap().to_owned(), row)).collect()
}

#[test]
#[ignore = "needs etcd, kube-apiserver and kubectl: run tests/prove-advice.sh"]
fn verdicts_are_the_servers_and_it_admits_the_fixes() {
    let (cluster, mut pods) = (Cluster::start(), pods());
    write_list(&cluster, "namespaces.json", &namespaces());
    write_list(&cluster, "pods.json", &pods);
    cluster.oc("oc create -f namespaces.json").expect(0);

    let passed = admitted(&cluster, "pods.json");
    let refusals = rows_by(&cluster, "denylens parse refusals.txt", "pod");
    let name = |pod: &Value| pod["metadata"]["name"].as_str().unwrap().to_owned();
    pods.retain(|pod| passed.contains(&name(pod)) || refusals.contains_key(&name(pod)));
    println!("{} valid pods under each version: {} refusals in all", pods.len() / VERSIONS.len(), refusals.len());
    assert!(pods.len() >= MIN_VALID_PODS * VERSIONS.len() && passed.len() > 500 && refusals.len() > 500);

    write_list(&cluster, "pods.json", &pods);
    let rows = rows_by(&cluster, &format!("{CHECK} namespaces.json pods.json"), "workload");
    for pod in &pods {
        let expected = refusals.get(&name(pod)).map_or(json!(["admitted", []]), |it| json!(["refused", it["rules"]]));
        let row = &rows[&name(pod)];
        assert_eq!(json!([row["verdict"], row["rules"]]), expected, "{pod}");
    }

    let fix = format!("{CHECK} namespaces.json pods.json --fix");
    cluster.client.shell(&format!("{fix} pod >fixed.yaml")).expect(1);
    let fixed = admitted(&cluster, "fixed.yaml");
    assert!(fixed == refusals.keys().cloned().collect(), "{}", cluster.client.read("refusals.txt"));

    cluster.client.shell(&format!("{fix} grant >grants.yaml")).expect(1);
    cluster.oc("oc apply -f grants.yaml").expect(0);
    assert_eq!(admitted(&cluster, "pods.json").len(), pods.len(), "{}", cluster.client.read("refusals.txt"));
}
