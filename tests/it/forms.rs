//! One recorded cluster, in every form that its denials come in.

use std::fs;

use serde_json::json;

use crate::harness::*;

const ENFORCED: &str = "select namespace, workload, mechanism, outcome from breakages where mode = 'enforce'";
/// What was done to the cluster before it was recorded.
const TRUTH: [&str; 14] = [
    "checkout checkout-fraud-detection-and-risk-scoring-service-for-european-marketplaces-canary psa blocked",
    "checkout payments psa healed",
    "ci-runners runner service_account blocked",
    "cni-system cni-agent psa healed",
    "cni-system cni-migrate psa healed",
    "governed unowned-api policy blocked",
    "ledger ledger-api psa blocked",
    "ledger nightly-backup psa blocked",
    "ledger postgres psa blocked",
    "node-monitoring node-exporter psa blocked",
    "node-monitoring packet-tap psa blocked",
    "shop import-catalog psa blocked",
    "shop storefront psa blocked",
    "team-quota report-worker quota blocked",
];

fn gathered() -> String {
    let run = format!("{PUBLIC}/pr-logs/pull/example_shop/42/pull-ci-example-shop-main-e2e-kind/{RECORDED_RUN}");
    sample(&format!("{run}/artifacts/e2e-kind/gather-extra/artifacts"))
}

fn form(name: &str) -> Vec<u8> {
    gunzipped(fs::read(project("tests/data/forms").join(name)).unwrap())
}

fn read(body: impl AsRef<[u8]>) -> Denylens {
    let denylens = Denylens::new();
    denylens.write("saved", body);
    denylens.ok(&["ingest", "--quiet", "saved"]);
    denylens
}

/// A form may not show the outcome, but it must never show the wrong one.
#[track_caller]
fn assert_true_to_the_cluster(name: &str, denylens: &Denylens) {
    let found = denylens.sql(ENFORCED);
    assert_eq!(found.len(), TRUTH.len(), "{name}: {found:#?}");
    for (found, truth) in found.iter().zip(TRUTH) {
        let agrees = |(found, truth): (&str, &str)| {
            // A log may name only the pod, whose name has lost the end of a long workload's.
            found == truth
                || found == "unknown"
                || name.contains(".log") && found.len() > 50 && truth.starts_with(found)
        };
        assert!(found.split(' ').zip(truth.split(' ')).all(agrees), "{name}: `{found}` instead of `{truth}`");
    }
}

#[test]
fn the_whole_dump_decides_every_outcome() {
    let denylens = Denylens::new();
    denylens.ok(&["ingest", &gathered()]);
    assert_eq!(denylens.sql(ENFORCED), TRUTH);
}

#[test]
fn a_denial_that_only_a_later_file_shows_still_finds_its_workload() {
    let denylens = Denylens::new();
    let metadata = |name| json!({"name": name, "namespace": "shop", "creationTimestamp": "2026-01-02T03:04:05Z"});
    let agent = json!({"kind": "DaemonSet", "metadata": metadata("agent"), "spec": {"template": {"spec": {"serviceAccountName": "robot"}}}});
    let status = json!({"message": "container has runAsNonRoot and image will run as root"});
    let mut pod = json!({"kind": "Pod", "metadata": metadata("agent-x7k2p"), "status": status});
    pod["metadata"]["ownerReferences"] = json!([{"kind": "DaemonSet", "name": "agent"}]);
    denylens.write("dump/daemonsets.json", format!("{agent:#}"));
    denylens.write("dump/pods.json", format!("{pod:#}"));
    denylens.ok(&["ingest", "dump"]);
    assert_eq!(denylens.sql("select workload, service_account, outcome from breakages"), ["agent robot blocked"]);
}

#[test]
fn every_form_gives_the_same_breakages() {
    for (name, _) in files_below(&project("tests/data/forms")) {
        assert_true_to_the_cluster(&name, &read(form(&name)));
    }
}

#[test]
fn so_does_each_as_windows_and_people_save_it() {
    for name in ["events-v1.json.gz", "events.yaml.gz", "events-table.txt.gz"] {
        let text =
            format!("PS C:\\> oc get events -A\n\n{}", String::from_utf8(form(name)).unwrap()).replace('\n', "\r\n");
        let utf16: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_true_to_the_cluster(name, &read(utf16));
    }
}

#[test]
fn a_refusal_counts_once_however_many_artifacts_repeat_it() {
    let (alone, together) = (Denylens::new(), Denylens::new());
    alone.ok(&["ingest", &gathered()]);
    for (name, path) in files_below(gathered().as_ref()) {
        together.write(&format!("dump/{name}"), fs::read(path).unwrap());
    }
    for name in ["events-v1.json.gz", "events.yaml.gz", "events-watch.json.gz", "kubectl-events.txt.gz"] {
        together.write(&format!("dump/{name}"), form(name));
    }
    together.ok(&["ingest", "dump"]);
    let attempts = "select signature, outcome, attempts from breakages";
    assert_eq!(together.sql(attempts), alone.sql(attempts));
}

#[test]
fn audit_annotations_are_warnings_and_an_audit_log_alone_observes_nothing() {
    let denylens = read(form("audit.log.gz"));
    assert_eq!(denylens.sql("select observed, evidence from runs"), ["false [audit]"]);
    assert_says(
        &cells(&denylens.rows(&["query", "would_break"]), "signature").concat(),
        &["legacy-apps/wordpress/psa"],
    );
}

#[test]
fn a_cut_file_is_a_warning_and_never_clean() {
    let (denylens, whole) = (Denylens::new(), form("events-v1.json.gz"));
    denylens.write("events.json", &whole[..whole.len() * 2 / 3]);
    assert_says(&denylens.run(&["ingest", "events.json"]).expect(0).err, &["events.json is truncated"]);
    assert_eq!(denylens.sql("select observed, status from runs join artifacts using (run_id)"), ["false truncated"]);
    assert!(!denylens.sql(ENFORCED).is_empty());

    denylens.write("events.json", whole);
    assert_says(&denylens.run(&["ingest", "events.json"]).expect(0).err, &["has changed", "store forget"]);
}

#[test]
fn a_paste_is_parsed_without_a_store() {
    let denylens = Denylens::new();
    let paste = "Error creating: pods \"web-6d4cf56db6-x7k2p\" is forbidden: violates PodSec\nurity \"baseline:latest\": \
                 privileged (container \"a\x07pp\" must not set securityContext.privileged=true), hostPa";
    let rows: Vec<_> =
        serde_json::from_str(&denylens.run_on(paste, &["parse", "--format", "json"]).expect(0).out).unwrap();
    assert_eq!(cells(&rows, "workload rules truncated least_level"), ["web [privileged] true privileged"]);
    let shown = denylens.run_on(paste, &["parse"]).expect(0).out;
    assert!(shown.contains("REFUSED Deployment web") && !shown.contains('\x07'), "{shown}");
    assert!(!denylens.path("denylens-store").exists());
}

#[test]
fn a_run_whose_rows_are_stored_in_parts_has_each_once() {
    let event = |number: usize| {
        let refusal = format!(
            "pods \"agent{number}-\" is forbidden: violates PodSecurity \"baseline:latest\": host namespaces (hostPID=true)"
        );
        let about = serde_json::json!({"kind": "DaemonSet", "name": format!("agent{number}"), "namespace": "shop"});
        serde_json::json!({"involvedObject": about, "reason": "FailedCreate", "message": refusal}).to_string() + "\n"
    };
    let denylens = Denylens::new();
    denylens.write("events.json", (0..4500).map(event).collect::<String>());
    assert_eq!(cells(&denylens.rows(&["ingest", "events.json"]), "breakages"), ["4500"]);
    let joined = "select count(*), count(distinct b.workload) from breakages b \
                  join denials d on d.breakage_id = b.breakage_id and d.workload = b.workload \
                  join violations v on v.denial_id = d.denial_id join explanations e on e.breakage_id = b.breakage_id";
    assert_eq!(denylens.sql(joined), ["4500 4500"]);
    assert_eq!(denylens.sql("select (select count(*) from events) as events, count(*) from artifacts"), ["4500 1"]);
}
