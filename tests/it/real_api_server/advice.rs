//! What `explain` advises for a Pod Security refusal gets the pod admitted.

use fastrand::Rng;
use serde_json::json;

use super::pods::random_spec;
use super::server::{Cluster, LEVELS};

const PODS: usize = 200;

#[test]
#[ignore = "needs etcd, kube-apiserver and kubectl: run tests/prove-advice.sh"]
fn the_patch_and_the_least_level_admit_the_pod_and_a_stricter_level_does_not() {
    let (cluster, mut rng, mut dump) = (Cluster::start(), Rng::with_seed(1), Vec::new());
    while dump.len() < PODS {
        let (name, namespace, spec) =
            (format!("w{}", dump.len()), LEVELS[usize::from(rng.f64() < 0.3)], random_spec(&mut rng));
        // Some pods are admitted, and some are not valid.
        let refusal = cluster.refusal(namespace, &name, &spec).filter(|text| text.contains("violates PodSecurity"));
        let Some(message) = refusal else { continue };
        let labels = json!({ "app": name });
        let spec =
            json!({"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": spec}});
        let deployment =
            json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": spec});
        cluster.create(&deployment, &format!("-n {namespace}")).expect(0);
        // No controller runs, so the condition is added as one would.
        let mut dumped = cluster.deployment(namespace, &name);
        dumped["status"] = json!({"conditions": [{"type": "ReplicaFailure", "status": "True", "message": message}]});
        dump.push(dumped);
    }
    cluster.client.write("dump.json", json!({ "items": dump }).to_string());
    let explained = cluster.client.rows(&["explain", "./dump.json"]);
    assert_eq!(explained.len(), PODS);
    // The dump names no version, and the newest Kubernetes lets a pod in a user namespace pass checks that it fails here.
    let inexact = explained.iter().filter(|row| row["least_level_exact"] == false);
    for row in inexact {
        let deployment = cluster.deployment(row["namespace"].as_str().unwrap(), row["workload"].as_str().unwrap());
        assert_eq!(deployment["spec"]["template"]["spec"]["hostUsers"], false, "{row:#}");
    }
    for row in explained {
        let [namespace, name, fix] = ["namespace", "workload", "fix"].map(|column| row[column].as_str().unwrap());
        let spec = || cluster.deployment(namespace, name)["spec"]["template"]["spec"].take();
        let (least, refused) = (LEVELS.iter().position(|level| row["least_level"] == *level).unwrap(), spec());
        assert_eq!(cluster.refusal(LEVELS[least], name, &refused), None, "{row:#}");
        assert!(cluster.refusal(LEVELS[least - 1], name, &refused).is_some(), "{row:#}");

        cluster.oc(fix.lines().find(|line| line.starts_with("  oc patch")).expect(fix)).expect(0);
        assert_eq!(cluster.refusal(namespace, name, &spec()), None, "{row:#}");
    }
}
