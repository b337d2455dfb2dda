//! A run's folder is read with shortcuts, and none may change a row. All of the data here is made up.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Value, json};

use crate::harness::*;

const RUN: &str = "made-up/logs/periodic-ci-example-main-nightly-4.22-e2e-aws/2134567890000000000";
const GATHERED: &str = "artifacts/e2e/gather-extra/artifacts";
const HOST_PID: &str =
    r#"pods "web-x7k2p" is forbidden: violates PodSecurity "baseline:latest": host namespaces (hostPID=true)"#;
const RUNS_AS_ROOT: &str =
    r#"Error: container has runAsNonRoot and image will run as root (pod: "web_shop(1f2e)", container: web)"#;

fn list(items: &[Value]) -> Vec<u8> {
    format!("{:#}\n", json!({"apiVersion": "v1", "items": items, "kind": "List"})).into()
}

fn pod_event(reason: &str, message: &str, second: usize) -> Value {
    let time = format!("2026-12-20T09:00:{:02}Z", second % 60);
    let about = json!({"fieldPath": "spec.containers{web}", "kind": "Pod", "name": "web", "namespace": "shop"});
    json!({
        "apiVersion": "v1", "count": 1, "firstTimestamp": time, "involvedObject": about, "kind": "Event",
        "lastTimestamp": time, "message": message, "metadata": {"uid": format!("{reason}{second}")}, "reason": reason,
    })
}

fn ingested(files: &[(&str, &[u8])]) -> Denylens {
    let denylens = Denylens::new();
    denylens.write(&format!("{RUN}/finished.json"), r#"{"timestamp": 1797760000, "result": "SUCCESS"}"#);
    files.iter().for_each(|(name, body)| denylens.write(&format!("{RUN}/{GATHERED}/{name}"), body));
    denylens.ok(&["ingest", "--quiet", RUN]);
    denylens
}

#[test]
fn a_start_heals_what_the_kubelet_refused() {
    let refused = pod_event("Failed", RUNS_AS_ROOT, 10);
    let events = list(&[pod_event("Started", "Started container web", 20), refused]);
    assert_eq!(ingested(&[("events.json", &events)]).sql("select outcome from breakages"), ["healed"]);
}

#[test]
fn a_pod_counts_although_it_was_read_before_the_only_denial_of_its_namespace() {
    let owner = json!({"controller": true, "kind": "ReplicaSet", "name": "web"});
    let pod = json!({
        "apiVersion": "v1", "kind": "Pod",
        "metadata": {"name": "web-b2c4d", "namespace": "shop", "ownerReferences": [owner]},
        "spec": {"containers": [{"name": "web"}], "serviceAccountName": "clerk"},
    });
    let failure = json!({"type": "ReplicaFailure", "status": "True", "reason": "FailedCreate", "message": HOST_PID});
    let replica_set = json!({
        "apiVersion": "apps/v1", "kind": "ReplicaSet", "metadata": {"name": "web", "namespace": "shop"},
        "status": {"conditions": [failure]},
    });
    let [events, pods, replica_sets] =
        [pod_event("Pulled", "Pulled an image", 0), pod, replica_set].map(|item| list(&[item]));
    let denylens = ingested(&[("events.json", &events), ("pods.json", &pods), ("replicasets.json", &replica_sets)]);
    assert_eq!(denylens.sql("select workload, service_account from breakages"), ["web clerk"]);
}

/// Only a file that is large and not packed is mapped into memory.
#[test]
fn a_large_file_gives_the_rows_of_its_gzip() {
    let mut items: Vec<_> = (0..1000).map(|n| pod_event("Pulled", &"Pulled an image. ".repeat(600), n)).collect();
    items.extend([pod_event("Failed", HOST_PID, 1), pod_event("Pulled", "Pulled an image", 2)]);
    let whole = list(&items);
    for (body, status) in [(&whole[..], "ok"), (&whole[..whole.len() - 100], "truncated")] {
        let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
        gzip.write_all(body).unwrap();
        let [mapped, streamed] = [body, &gzip.finish().unwrap()].map(|body| ingested(&[("events.json", body)]));
        let of_events = mapped.sql("select status, bytes from artifacts where path like '%events.json'");
        assert_eq!(of_events, [format!("{status} {}", body.len())]);
        assert_eq!(mapped.sql("select mechanism from denials"), ["psa"]);
        for query in ["select * exclude (url) from runs", "select * from breakages", "select * from artifacts"] {
            assert_eq!(mapped.sql(query), streamed.sql(query));
        }
    }
}
