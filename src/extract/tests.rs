use std::io::{Cursor, Read, Write};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde::Serialize;
use serde_json::{Value, json};

use super::layout::Layout;
use super::{Extractor, limits};
use crate::model::evidence::{Count, Evidence};
use crate::model::{ArtifactKind, ArtifactStatus, KeptEvents};

const DENIAL: &str =
    r#"pods "agent-x7k2p" is forbidden: violates PodSecurity "baseline:latest": host namespaces (hostPID=true)"#;

fn read_stream(name: &str, body: &mut dyn Read) -> Evidence {
    let mut extractor = Extractor::new(Layout::of_dump(), KeptEvents::Breakages, true);
    extractor.read(name, body);
    extractor.finish().unwrap()
}

fn read(name: &str, body: impl AsRef<[u8]>) -> Evidence {
    read_stream(name, &mut body.as_ref())
}

/// Each sighting as `namespace kind/name xCOUNT`.
fn sightings(evidence: &Evidence) -> Vec<String> {
    let all = evidence.clusters.values().flat_map(|cluster| &cluster.sightings);
    all.map(|seen| {
        let object = seen.object.as_ref().map_or("?".to_owned(), |object| format!("{}/{}", object.kind, object.name));
        let count = match seen.count {
            Count::Total { count, .. } | Count::Attempts(count) => format!(" x{count}"),
            Count::Presence => String::new(),
        };
        format!("{} {object}{count}", seen.namespace.as_deref().unwrap_or("?"))
    })
    .collect()
}

fn is_observed(evidence: &Evidence) -> bool {
    evidence.kinds.contains(&ArtifactKind::Events)
}

fn event(namespace: &str, kind: &str, reason: &str, message: &str, second: u8) -> Value {
    json!({
        "apiVersion": "v1", "count": 6, "firstTimestamp": format!("2026-01-02T03:04:{:02}Z", second % 60),
        "involvedObject": {"kind": kind, "name": "agent", "namespace": namespace}, "kind": "Event", "message": message,
        "metadata": {"namespace": namespace, "uid": format!("{kind}{second}")}, "reason": reason,
    })
}

fn indented(items: &[Value], width: usize) -> Vec<u8> {
    let (list, indent) = (json!({"apiVersion": "v1", "items": items, "kind": "List"}), " ".repeat(width));
    let formatter = serde_json::ser::PrettyFormatter::with_indent(indent.as_bytes());
    let mut writer = serde_json::Serializer::with_formatter(Vec::new(), formatter);
    list.serialize(&mut writer).unwrap();
    writer.into_inner()
}

fn events() -> Vec<u8> {
    let denied = event("shop", "DaemonSet", "FailedCreate", &format!("Error creating: {DENIAL}"), 0);
    indented(&[denied, event("shop", "Pod", "Pulled", "Pulled an image", 1)], 4)
}

fn gzip(body: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(body).unwrap();
    encoder.finish().unwrap()
}

fn tar(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (name, body) in members {
        let mut header = tar::Header::new_gnu();
        header.set_size(body.len() as u64);
        archive.append_data(&mut header, name, *body).unwrap();
    }
    archive.into_inner().unwrap()
}

#[test]
fn packaging_changes_neither_the_evidence_nor_the_id() {
    let (plain, packed) = (read("events.json", events()), tar(&[("dump/events.json", &events())]));
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    zip.start_file("events.json", zip::write::SimpleFileOptions::default()).unwrap();
    zip.write_all(&events()).unwrap();
    let utf16 =
        format!("\u{feff}{}", str::from_utf8(&events()).unwrap()).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let xz = liblzma::encode_all(&packed[..], 1).unwrap();
    for body in [gzip(&gzip(&events())), gzip(&packed), xz, zip.finish().unwrap().into_inner(), utf16, packed] {
        let evidence = read("anything", body);
        assert_eq!(sightings(&evidence), ["shop DaemonSet/agent x6"]);
        assert_eq!((is_observed(&evidence), evidence.content_hash), (true, plain.content_hash));
    }
}

#[test]
fn every_carrier_names_the_workload() {
    let message = format!("Error creating: {DENIAL}");
    let interval =
        |locator: Value, message: Value| json!({"items": [{"locator": locator, "message": message}]}).to_string();
    let keys = json!({"keys": {"namespace": "shop", "daemonset": "agent"}});
    let folded = message.replace("violates ", "violates\n    ");
    let escaped = message.replace('"', "&#34;");
    for text in [
        interval("ns/shop daemonset/agent".into(), format!("reason/FailedCreate {message} (6 times)").into()),
        interval("namespace/shop daemonset/agent".into(), format!("count/6 reason/FailedCreate {message}").into()),
        interval(keys, json!({"reason": "FailedCreate", "humanMessage": message, "annotations": {"count": "6"}})),
        format!(
            "apiVersion: v1\nitems:\n- count: 6\n  involvedObject:\n    kind: DaemonSet\n    name: agent\n    namespace: shop\n  message: '{folded}'\n  reason: FailedCreate\nkind: List\n"
        ),
        format!(
            "<testsuite><testcase><failure>{escaped} for DaemonSet.apps/v1/agent -n shop happened 6 times</failure></testcase></testsuite>"
        ),
        format!(
            "$ oc get events -n shop\nLAST SEEN  TYPE  REASON  OBJECT  MESSAGE\n4s (x6 over 9s)  Warning  FailedCreate  daemonset/agent  {message}\n"
        ),
        format!(
            "$ kubectl events --namespace=shop\n4s (x6 over 9s)  Warning  FailedCreate  DaemonSet/agent  {message}"
        ),
        format!(
            "Name:  agent\nNamespace:  shop\nEvents:\n  Warning  FailedCreate  4s (x6 over 9s)  daemonset-controller  {message}\n"
        ),
        format!(
            "event happened 6 times, something is wrong: ns/shop daemonset/agent - reason/FailedCreate {message}}}"
        ),
        format!("Aug 24 14:07:56.000 W namespace/shop daemonset/agent count/6 reason/FailedCreate {message}"),
        (0..6)
            .map(|attempt| format!("E0824 14:07:56.{attempt} 1 daemon.go:9] shop/agent failed with : {DENIAL}\n"))
            .collect(),
    ] {
        assert_eq!(sightings(&read("anything", &text)), ["shop DaemonSet/agent x6"], "{text}");
    }
}

#[test]
fn what_editors_and_browsers_do_is_undone_or_named() {
    let table = format!(
        "shop  4s  Warning  FailedCreate  daemonset/agent  Error creating: {DENIAL}\nshop  4s  Normal  Pulled  pod/x  Pulled\n"
    );
    assert_eq!(sightings(&read("paste", table.replace(' ', "\u{a0}"))), ["shop DaemonSet/agent x1"]);
    let yaml = "apiVersion: v1\nitems:\n- kind: Event\n  involvedObject: {}\nkind: List\n";
    for (text, cause) in [
        (table.replace('\n', "\r"), "CR alone"),
        (yaml.replace('\n', "\r"), "CR alone"),
        (table[..70].to_owned(), "line 1 is cut off"),
        (table[..table.find("urity").unwrap()].to_owned(), "line 1 is cut off"),
        (yaml.replace("\n  ", "\n\t"), "line 4 has a tab"),
        (yaml.replace(": ", ":\u{a0}"), "no-break space"),
    ] {
        let evidence = read("saved", &text);
        assert!(evidence.artifacts[0].problem.as_ref().is_some_and(|problem| problem.contains(cause)), "{text:?}");
        assert!(!is_observed(&evidence));
    }
}

#[test]
fn a_command_without_a_namespace_names_none() {
    let row = format!("4s  Warning  FailedCreate  daemonset/agent  Error creating: {DENIAL}");
    for command in ["oc get events --no-headers", "oc get events --field-selector type=Warning --sort-by=my-name"] {
        assert_eq!(sightings(&read("paste", format!("$ {command}\n{row}\n"))), ["? DaemonSet/agent x1"], "{command}");
    }
}

#[test]
fn any_status_is_read_but_no_spec() {
    let object = |field: &str| json!({"kind": "Widget", "metadata": {"name": "agent", "namespace": "shop"}, field: {"message": DENIAL}});
    assert_eq!(sightings(&read("widget", object("status").to_string())), ["shop Widget/agent"]);
    assert!(sightings(&read("widget", object("spec").to_string())).is_empty());
}

#[test]
fn a_hypershift_dump_has_two_clusters_and_needs_the_events_of_both() {
    let dump = |hosted: &[u8]| {
        read("dump.tar", tar(&[("events.json", &events()), ("hostedcluster-demo/events.json", hosted)]))
    };
    let whole = dump(&events());
    assert_eq!(
        (Vec::from_iter(whole.clusters.keys()), is_observed(&whole)),
        (vec![&"demo".into(), &"management".into()], true)
    );
    assert!(!is_observed(&dump(b"")));
}

#[test]
fn a_namespace_may_have_no_events_but_its_file_may_not_be_empty() {
    let dump = |other: &[u8]| read("dump.tar", tar(&[("shop/events.json", &events()), ("bank/events.json", other)]));
    assert!(is_observed(&dump(&indented(&[], 4))));
    assert!(!is_observed(&dump(b"")));
}

#[test]
fn stray_events_do_not_make_up_for_the_list() {
    let (row, cut) = (b"4s  Normal  Pulled  pod/x  Pulled an image\n", &events()[..100]);
    assert!(!is_observed(&read("dump.tar", tar(&[("events.json", cut), ("notes.txt", row)]))));
    let mut run = Extractor::new(Layout::of_prow_run([]), KeptEvents::Breakages, false);
    run.read("artifacts/e2e/install/build-log.txt", &mut &row[..]);
    run.read("artifacts/e2e/gather-extra/artifacts/inspect/namespaces/shop/core/events.json", &mut &events()[..]);
    assert!(!is_observed(&run.finish().unwrap()));
}

#[test]
fn the_build_cluster_is_not_read() {
    assert!(sightings(&read("run.tar", tar(&[("artifacts/build-resources/events.json", &events())]))).is_empty());
}

#[test]
fn no_cut_of_the_events_is_observed() {
    let yaml =
        b"apiVersion: v1\nitems:\n- involvedObject:\n    kind: Pod\n  kind: Event\n  message: Pulled\nkind: List";
    for (whole, spare) in [(events(), 0), (gzip(&events()), 0), (yaml.to_vec(), ": List".len())] {
        assert!(is_observed(&read("events", &whole)));
        for len in 0..whole.len() - spare {
            let evidence = read("events", &whole[..len]);
            assert!(!is_observed(&evidence), "{}", whole[..len].escape_ascii());
        }
    }
    assert_eq!(sightings(&read("events.json", &events()[..events().len() - 200])), ["shop DaemonSet/agent x6"]);
}

#[test]
fn damage_and_limits_give_a_status() {
    use ArtifactStatus::*;
    let edited = |old, new: &str| String::from_utf8(events()).unwrap().replace(old, new).into_bytes();
    let nested = (0..=limits::MAX_ARCHIVE_DEPTH).fold(events(), |inner, _| tar(&[("inner", &inner)]));
    for (body, status) in [
        (b" \n".to_vec(), Empty),
        (indented(&[], 4), Empty),
        (b"This file contained potentially sensitive information and has been removed.\n".to_vec(), Redacted),
        (b"<html>502 Bad Gateway</html>".to_vec(), Unreadable),
        (edited("Pulled an image", &format!("{:2000}\0", "")), Unreadable),
        (edited("\"items\"", "\"metadata\": {\"continue\": \"page-2\"}, \"items\""), Truncated),
        (b"{\"involvedObject\":{}}\n{\"metadata\":{}".to_vec(), Truncated),
        (b"kind: List\nitems:\n- involvedObject: {}\n  kind: Event\nerror: unexpected EOF\n".to_vec(), Truncated),
        ("4s  Normal  Pulled  pod/x  Pulled an image\n".repeat(500)[..20_000].into(), Truncated),
        (tar(&[("events.json", &events())])[..900].to_vec(), Truncated),
        ([&b"{\"items\":"[..], &[b'['; 500]].concat(), TooLarge),
        ((0..=limits::MAX_COMPRESSION_LAYERS).fold(events(), |inner, _| gzip(&inner)), TooLarge),
        (nested, TooLarge),
    ] {
        let evidence = read("events.json", body);
        assert!(evidence.artifacts.iter().any(|read| read.status == status), "{status}: {:?}", evidence.artifacts);
        assert!(!is_observed(&evidence));
    }
    for opening in ["", "{\"items\":[{\"message\":\"", "<testsuite>", "items:\n- a: "] {
        let endless = read_stream("endless", &mut opening.as_bytes().chain(std::io::repeat(b'a')));
        assert_eq!(endless.artifacts[0].status, TooLarge, "{opening}");
    }
}

#[test]
fn a_file_of_no_known_kind_is_named() {
    assert_eq!(read("notes.txt", "Buy milk.\n").unrecognised, ["notes.txt"]);
}

fn items() -> impl Strategy<Value = Value> {
    let texts = vec![
        format!("Error creating: {DENIAL}"),
        "container has runAsNonRoot and image will run as root".to_owned(),
        "Created pod: agent-x7k2p".to_owned(),
        "\n        },\n        {\n            \"involvedObject\": {\\ é".to_owned(),
        "secrets is forbidden: User \"ci\" cannot list resource".to_owned(),
    ];
    let one_of = |words: &'static [&'static str]| prop::sample::select(words);
    let kind = one_of(&["Pod", "DaemonSet", "Namespace", "Node"]);
    let reason = one_of(&["FailedCreate", "SuccessfulCreate", "Started", "CreatedSCCRanges"]);
    (one_of(&["shop", "bank", ""]), kind, reason, prop::sample::select(texts), any::<u8>(), 0..8).prop_map(
        |(namespace, kind, reason, text, second, shape)| {
            let reason = if reason == "CreatedSCCRanges" && kind != "Namespace" { "Pulled" } else { reason };
            let mut item = event(namespace, kind, reason, &text, second);
            match shape {
                0 => item["eventTime"] = item["firstTimestamp"].take().as_str().map(|time| time.replace('Z', ".5Z")).into(),
                1 => item["involvedObject"] = json!({}),
                2 => item["related"] = json!({"kind": "Job", "namespace": "elsewhere"}),
                3 | 4 => {
                    let metadata = json!({"labels": {"namespace": "x"}, "name": format!("agent-{second}"), "namespace": namespace});
                    item = json!({"kind": kind, "metadata": metadata, "status": {"message": text}});
                }
                _ => {}
            }
            item
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(300) })]

    /// A list on one line has no indentation, so it takes the general path.
    #[test]
    fn the_fast_path_equals_the_general_one(items in prop::collection::vec(items(), 1..30), width in 1..5_usize, crlf: bool) {
        let comparable = |body: Vec<u8>| {
            let mut evidence = read("events.json", body);
            evidence.artifacts[0].bytes = None;
            Evidence { content_hash: 0, ..evidence }
        };
        let fast = String::from_utf8(indented(&items, width)).unwrap().replace('\n', if crlf { "\r\n" } else { "\n" });
        prop_assert_eq!(comparable(fast.into()), comparable(json!({ "items": items }).to_string().into()));
    }
}
