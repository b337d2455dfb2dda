//! Packaging, damage and limits.

use std::io::{Cursor, Read, Write};

use super::fixture::*;
use crate::extract::layout::Layout;
use crate::extract::{Extractor, limits};
use crate::model::{ArtifactStatus, KeptEvents};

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
        assert_eq!((evidence.observed(), evidence.content_hash), (true, plain.content_hash));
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
        assert!(!evidence.observed());
    }
}

#[test]
fn the_build_cluster_is_not_read() {
    assert!(sightings(&read("run.tar", tar(&[("artifacts/build-resources/events.json", &events())]))).is_empty());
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
        (format!("kind: Pod\napiVersion: v1\nspec: {}\n", "[".repeat(1000)).into(), TooLarge),
        (
            format!("kind: Pod\napiVersion: v1\na: &a [{}]\nb: [{}]\n", "1, ".repeat(600), "*a, ".repeat(600)).into(),
            TooLarge,
        ),
    ] {
        let evidence = read("events.json", body);
        assert!(evidence.artifacts.iter().any(|read| read.status == status), "{status}: {:?}", evidence.artifacts);
        assert!(!evidence.observed());
    }
    for opening in ["", "{\"items\":[{\"message\":\"", "<testsuite>", "items:\n- a: "] {
        let endless = read_stream("endless", &mut opening.as_bytes().chain(std::io::repeat(b'a')));
        assert_eq!(endless.artifacts[0].status, TooLarge, "{opening}");
    }
}

#[test]
fn a_disk_that_fails_is_an_error_and_no_damage() {
    struct BadDisk;
    impl Read for BadDisk {
        fn read(&mut self, _: &mut [u8]) -> std::io::Result<usize> {
            Err(std::io::Error::from_raw_os_error(5))
        }
    }
    let packed = tar(&[("events.json", &events())]);
    for body in [events(), gzip(&events()), gzip(&packed), packed] {
        for len in [0, body.len() / 8, body.len() / 2, body.len() - 1] {
            let mut extractor = Extractor::new(Layout::of_dump(), KeptEvents::Breakages, true);
            extractor.read("dump", &mut body[..len].chain(BadDisk));
            let problem = extractor.finish().err().map(|failure| failure.problem).unwrap_or_default();
            assert!(problem.starts_with("cannot read dump") && problem.ends_with("(os error 5)"), "{len}: {problem}");
        }
    }
}

#[test]
fn a_file_of_no_known_kind_is_named() {
    assert_eq!(read("notes.txt", "Buy milk.\n").unrecognised, ["notes.txt"]);
}

#[test]
fn empty_lists_and_the_ordinary_files_of_a_dump_are_no_news() {
    let empty = indented(&[], 4);
    let files: [(&str, &[u8]); 5] = [
        ("bank/events.json", &empty),
        ("bank/daemonsets.json", &empty),
        ("bank/teller-0/logs.txt", b"ready\n"),
        ("image/etcd_info/members", b"a b c\n"),
        ("notes.txt", b"Buy milk.\n"),
    ];
    assert_eq!(warnings(&read_dump(&files)), ["notes.txt"]);
    assert_eq!(warnings(&read("events.json", &empty)), ["events.json empty"]);
}

#[test]
fn objects_follow_the_container_logs_of_cluster_info() {
    let log = "==== START logs for container dns of pod dns/dns ====\n{\n  half of something\n{\"level\":\"info\"}\n\
               ==== END logs for container dns of pod dns/dns ====\n";
    let yaml = format!(
        "---\napiVersion: v1\nitems:\n- involvedObject: {{kind: DaemonSet, name: agent, namespace: shop}}\n  count: 6\n  message: '{DENIAL}'\nkind: EventList\n"
    );
    for later in [String::from_utf8(events()).unwrap(), yaml] {
        let evidence =
            read("dump.txt", format!("{{\n  \"kind\": \"NodeList\",\n  \"items\": []\n}}\n{log}{log}{later}"));
        assert_eq!(sightings(&evidence), ["shop DaemonSet/agent x6"]);
        assert_eq!((evidence.observed(), warnings(&evidence)), (true, vec![]));
    }
}

#[test]
fn each_command_of_a_transcript_may_print_a_document() {
    let list = String::from_utf8(events()).unwrap();
    let evidence =
        read("paste", format!("$ oc get jobs -o json\n{{\n \"items\": []\n}}\n$ oc get events -A -o json\n{list}"));
    assert_eq!(sightings(&evidence), ["shop DaemonSet/agent x6"]);
}

#[test]
fn a_line_that_the_runtime_cut_into_pieces_is_one_line() {
    let stamp = "2026-01-02T03:04:05.000000001Z ";
    let (filler, (start, end)) = ("x".repeat(8000), DENIAL.split_at(45));
    let log = format!(
        "{stamp}{{\"kind\":\"Pod\",\"apiVersion\":\"v1\",\"x\":\"{filler}\",{stamp}\"metadata\":{{}}}}\n\
         {stamp}E0102 03:04:05.0 1 daemon.go:9] {filler} shop/agent failed with : {start}{stamp}{end}\n"
    );
    let evidence = read("namespaces/kube/pods/manager/main/main/logs/current.log", log);
    assert_eq!((sightings(&evidence), warnings(&evidence)), (vec!["shop DaemonSet/agent x1".to_owned()], vec![]));
}

#[test]
fn unpacking_gives_each_plain_file_as_text() {
    let inner = tar(&[("b.yaml", b"\xef\xbb\xbfkind: Pod"), ("podinfo.json", b"{}")]);
    let (outer, mut found) = (gzip(&tar(&[("inner.tar", &inner)])), Vec::new());
    let mut each =
        |path: &str, text: &mut dyn Read| found.push(format!("{path} {}", std::io::read_to_string(text).unwrap()));
    crate::extract::unpack("a.tgz", &mut &outer[..], &mut each).unwrap();
    assert_eq!(found, ["a.tgz!inner.tar!b.yaml kind: Pod"]);
    assert!(crate::extract::unpack("a.tar", &mut &inner[..1100], &mut |_, _| ()).is_err());
}
