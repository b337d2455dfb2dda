//! When a run is observed, and when its workloads were read whole.

use serde_json::json;

use super::fixture::*;
use crate::extract::Extractor;
use crate::extract::layout::Layout;
use crate::model::{ArtifactKind, KeptEvents};

const GATHERED_EVENTS: &str = "artifacts/e2e/gather-extra/artifacts/events.json";
const MUST_GATHER: &str = "artifacts/e2e/gather-must-gather/artifacts/must-gather.tar";

#[test]
fn a_hypershift_dump_has_two_clusters_and_needs_the_events_of_both() {
    let dump = |hosted: &[u8]| {
        read("dump.tar", tar(&[("events.json", &events()), ("hostedcluster-demo/events.json", hosted)]))
    };
    let whole = dump(&events());
    assert_eq!(
        (Vec::from_iter(whole.clusters.keys()), whole.observed()),
        (vec![&"demo".into(), &"management".into()], true)
    );
    assert!(!dump(b"").observed());
}

#[test]
fn a_namespace_may_have_no_events_but_its_file_may_not_be_empty() {
    let dump = |other: &[u8]| read("dump.tar", tar(&[("shop/events.json", &events()), ("bank/events.json", other)]));
    assert!(dump(&indented(&[], 4)).observed());
    assert!(!dump(b"").observed());
}

#[test]
fn stray_events_do_not_make_up_for_the_list() {
    let (row, cut) = (b"4s  Normal  Pulled  pod/x  Pulled an image\n", &events()[..100]);
    assert!(!read("dump.tar", tar(&[("events.json", cut), ("notes.txt", row)])).observed());
    let mut run = Extractor::new(Layout::of_prow_run([]), KeptEvents::Breakages, false);
    run.read("artifacts/e2e/install/build-log.txt", &mut &row[..]);
    run.read("artifacts/e2e/gather-extra/artifacts/inspect/namespaces/shop/core/events.json", &mut &events()[..]);
    assert!(!run.finish().unwrap().observed());
}

#[test]
fn no_cut_of_the_events_is_observed() {
    let yaml =
        b"apiVersion: v1\nitems:\n- involvedObject:\n    kind: Pod\n  kind: Event\n  message: Pulled\nkind: List";
    for (whole, spare) in [(events(), 0), (gzip(&events()), 0), (yaml.to_vec(), ": List".len())] {
        assert!(read("events", &whole).observed());
        for len in 0..whole.len() - spare {
            let evidence = read("events", &whole[..len]);
            assert!(!evidence.observed(), "{}", whole[..len].escape_ascii());
        }
    }
    assert_eq!(sightings(&read("events.json", &events()[..events().len() - 200])), ["shop DaemonSet/agent x6"]);
}

#[test]
fn a_must_gather_does_not_make_up_for_a_list_that_is_cut_or_missing() {
    let (whole, must_gather) = (events(), tar(&[("image/namespaces/shop/core/events.yaml", &events())]));
    let cut = &whole[..whole.len() - 200];
    assert!(read_run(&[(MUST_GATHER, &must_gather)]).observed());
    assert!(read_run(&[(GATHERED_EVENTS, &whole), (MUST_GATHER, &must_gather[..700])]).observed());
    assert!(!read_run(&[(GATHERED_EVENTS, cut), (MUST_GATHER, &must_gather)]).observed());
    assert!(!read_run(&[("artifacts/e2e/gather-extra/build-log.txt", b"no"), (MUST_GATHER, &must_gather)]).observed());
    assert!(!read_dump(&[("events.json", cut), ("must-gather.tar", &must_gather)]).observed());
}

#[test]
fn the_table_of_all_events_does_make_up_for_it() {
    let table = b"shop  4s  Normal  Pulled  pod/x  Pulled an image\n";
    let files: [(&str, &[u8]); 2] =
        [(GATHERED_EVENTS, b""), ("artifacts/e2e/gather-extra/artifacts/oc_cmds/events", table)];
    assert!(read_run(&files).observed());
}

#[test]
fn a_must_gather_that_lost_one_list_of_events_is_not_observed() {
    let with = |path: &str| {
        read_dump(&[("mg/namespaces/shop/core/events.yaml", &events()), (path, b"kind: List\nitems: []\n")])
    };
    for path in ["mg/namespaces/bank/bank.yaml", "mg/namespaces/bank/core/pods.yaml"] {
        assert_eq!(warnings(&with(path)), ["mg/namespaces/bank/core/events.yaml missing"]);
        assert!(!with(path).observed());
    }
    // Of some namespaces it gathers only the objects that an operator points at.
    assert!(with("mg/namespaces/bank/core/configmaps/rates.yaml").observed());
}

#[test]
fn descriptions_and_insights_archives_hold_only_some_events() {
    let described = "Name: agent\nNamespace: shop\nEvents:\n  Normal  Started  5m  kubelet  Started container agent\n";
    let insights =
        json!({"items": [{"namespace": "shop", "lastTimestamp": "2026-01-02T03:04:05Z", "message": DENIAL}]});
    assert!(!read("events", described).observed());
    let evidence = read("events/shop.json", insights.to_string());
    assert_eq!((evidence.observed(), sightings(&evidence)), (false, vec!["shop ? x1".to_owned()]));
}

#[test]
fn each_archive_of_hypershifts_tests_is_a_cluster() {
    let one_event = event("shop", "Pod", "Pulled", "Pulled an image", 1).to_string();
    let guest = gzip(&tar(&[("namespaces/shop/core/events/agent.17a.yaml", one_event.as_bytes())]));
    let with = |second: &[u8]| {
        read_run(&[
            ("artifacts/e2e/hypershift-run/artifacts/TestOne/hostedcluster.tar", &guest),
            ("artifacts/e2e/hypershift-run/artifacts/TestTwo/hostedcluster.tar.gz", second),
        ])
    };
    let whole = with(&guest);
    assert_eq!(Vec::from_iter(whole.clusters.keys()), ["TestOne", "TestTwo"]);
    assert_eq!((whole.observed(), whole.artifacts.len()), (true, 2));
    assert!(!with(&guest[..guest.len() - 10]).observed());
    assert!(!with(b"").observed());
}

#[test]
fn workloads_are_whole_only_with_their_pods_and_with_no_list_lost() {
    let object = |kind| indented(&[json!({"kind": kind, "metadata": {"name": "agent", "namespace": "shop"}})], 4);
    let (daemon_sets, pods, none) = (object("DaemonSet"), object("Pod"), indented(&[], 4));
    let is_whole = |pods: &[u8], jobs: &[u8]| {
        let files = [("daemonsets.json", &daemon_sets[..]), ("pods.json", pods), ("jobs.json", jobs)];
        read_dump(&files).kinds.contains(&ArtifactKind::Workloads)
    };
    assert!(is_whole(&pods, &none));
    assert!(!is_whole(&none, &none));
    assert!(!is_whole(&pods, b""));
    assert!(!is_whole(&pods[..pods.len() - 5], &none));
}
