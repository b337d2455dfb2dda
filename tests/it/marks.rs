//! Made-up payload streams, written from marks: a string for each workload and job, and in it a mark for each payload.
//!
//! `.` is a clean run, `h` healed, `B` blocked, `?` a run without readable events, and a space no run. `U` is blocked
//! in an upgrade that never reached its payload. There is one payload a day, from 2026-06-01.

use std::collections::{BTreeMap, BTreeSet};

use chrono::{DateTime, TimeDelta, Utc};
use serde_json::{Value, json};

use crate::harness::{Denylens, PUBLIC, STREAM};

/// `(namespace/workload, the end of a job's name, marks)`. A namespace's operator is its name without `openshift-`.
pub type Marks<'a> = (&'a str, &'a str, &'a str);

const REFUSAL: &str = "unable to validate against any security context constraint: [provider restricted-v2: \
                       .spec.securityContext.hostNetwork: Invalid value: true: Host network is not allowed to be used]";

fn cut_at(position: usize) -> DateTime<Utc> {
    "2026-06-01T03:00:00Z".parse::<DateTime<Utc>>().unwrap() + TimeDelta::days(position as i64)
}

pub fn payload(position: usize) -> String {
    format!("{STREAM}-{}", cut_at(position).format("%Y-%m-%d-%H%M%S"))
}

/// The date of a payload. As `--until`, it selects the payloads before that one.
pub fn day(position: usize) -> String {
    cut_at(position).date_naive().to_string()
}

/// With a store that holds the stream.
pub fn ingested(marks: &[Marks]) -> Denylens {
    let denylens = Denylens::new();
    let mut runs: BTreeMap<(usize, &str), Vec<(&str, char)>> = BTreeMap::new();
    for (workload, job, row) in marks {
        for (position, mark) in row.chars().enumerate().filter(|(_, mark)| *mark != ' ') {
            runs.entry((position, job)).or_default().push((workload, mark));
        }
    }
    for (serial, ((position, job), workloads)) in runs.into_iter().enumerate() {
        write_run(&denylens, serial, position, job, &workloads);
    }
    denylens.ok(&["ingest", "--quiet", PUBLIC]);
    denylens
}

fn write_run(denylens: &Denylens, serial: usize, position: usize, test: &str, workloads: &[(&str, char)]) {
    const SNOWFLAKE_EPOCH_MS: i64 = 1_288_834_974_657;
    let (start, payload) = (cut_at(position) + TimeDelta::minutes(5), payload(position));
    let id = ((start.timestamp_millis() - SNOWFLAKE_EPOCH_MS) << 22) + serial as i64;
    let job = format!("periodic-ci-openshift-release-main-nightly-4.20-{test}");
    let folder = format!("{PUBLIC}/logs/{job}/{id}");
    let write = |name: &str, body: Value| denylens.write(&format!("{folder}/{name}.json"), body.to_string());
    let has = |marks: &str| workloads.iter().any(|(_, mark)| marks.contains(*mark));
    let result = if has("BU?") { "failure" } else { "success" };
    write(
        "prowjob",
        json!({
            "kind": "ProwJob",
            "metadata": {"annotations": {"release.openshift.io/tag": payload}},
            "spec": {"type": "periodic", "job": job},
            "status": {"state": result, "startTime": start, "build_id": id.to_string(),
                       "url": format!("https://prow.example/view/gs/{folder}")},
        }),
    );
    write("finished", json!({"timestamp": start.timestamp() + 10_000, "result": result.to_uppercase()}));
    if has("?") {
        return;
    }
    let version = if has("U") { "4.19.14" } else { &payload };
    for (name, items) in cluster(start, version, workloads) {
        write(&format!("artifacts/{test}/gather-extra/artifacts/{name}"), json!({"kind": "List", "items": items}));
    }
}

/// The objects of each file of gather-extra.
fn cluster(start: DateTime<Utc>, version: &str, workloads: &[(&str, char)]) -> BTreeMap<&'static str, Vec<Value>> {
    let mut files: BTreeMap<_, Vec<_>> = BTreeMap::new();
    let mut add = |file, object| files.entry(file).or_default().push(object);
    let history = json!([{"version": version, "state": "Completed", "startedTime": start}]);
    let status = json!({"desired": {"version": version}, "history": history});
    add("clusterversion", json!({"kind": "ClusterVersion", "metadata": {"name": "version"}, "status": status}));
    let mut namespaces = BTreeSet::new();
    for (name, mark) in workloads {
        let (namespace, name) = name.split_once('/').unwrap();
        namespaces.insert(namespace);
        let mut event = |reason: &str, kind: &str, message: String, minutes| {
            let at = start + TimeDelta::minutes(minutes);
            let event = json!({
                "kind": "Event", "metadata": {"name": format!("{name}.{reason}"), "namespace": namespace},
                "involvedObject": {"kind": "DaemonSet", "name": name, "namespace": namespace},
                "type": kind, "reason": reason, "message": message, "count": 1, "firstTimestamp": at, "lastTimestamp": at,
            });
            add("events", event);
        };
        let has_pod = ".h".contains(*mark);
        if *mark != '.' {
            let message = format!("Error creating: pods \"{name}-\" is forbidden: {REFUSAL}");
            event("FailedCreate", "Warning", message, if has_pod { 20 } else { 160 });
        }
        if has_pod {
            event("SuccessfulCreate", "Normal", format!("Created pod: {name}-x7k2p"), 21);
        }
        let pod = json!({"serviceAccountName": name, "hostNetwork": true, "containers": [{"name": "main"}]});
        let daemon_set = json!({
            "kind": "DaemonSet", "metadata": {"name": name, "namespace": namespace}, "spec": {"template": {"spec": pod}},
            "status": {"desiredNumberScheduled": 1, "currentNumberScheduled": u8::from(has_pod), "numberReady": u8::from(has_pod)},
        });
        add("daemonsets", daemon_set);
    }
    for namespace in namespaces {
        let status = json!({"relatedObjects": [{"resource": "namespaces", "name": namespace}]});
        let operator = namespace.trim_start_matches("openshift-");
        add("clusteroperators", json!({"kind": "ClusterOperator", "metadata": {"name": operator}, "status": status}));
        add("namespaces", json!({"kind": "Namespace", "metadata": {"name": namespace}}));
    }
    files
}
