//! Made-up artifacts, and short ways to read them and to look at the evidence.

use std::io::{Read, Write};

use serde::Serialize;
use serde_json::{Value, json};

use crate::extract::Extractor;
use crate::extract::layout::Layout;
use crate::model::KeptEvents;
use crate::model::evidence::{Cluster, Count, Evidence};

pub const DENIAL: &str =
    r#"pods "agent-x7k2p" is forbidden: violates PodSecurity "baseline:latest": host namespaces (hostPID=true)"#;

pub fn read_stream(name: &str, body: &mut dyn Read) -> Evidence {
    let mut extractor = Extractor::new(Layout::of_dump(), KeptEvents::Breakages, true);
    extractor.read(name, body);
    extractor.finish().unwrap()
}

pub fn read(name: &str, body: impl AsRef<[u8]>) -> Evidence {
    read_stream(name, &mut body.as_ref())
}

/// Each sighting as `namespace kind/name xCOUNT`.
pub fn sightings(evidence: &Evidence) -> Vec<String> {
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

/// Reads files as the folder of a dump or of a CI run would give them.
pub fn read_all(layout: Layout, kept_events: KeptEvents, files: &[(&str, &[u8])]) -> Evidence {
    let mut extractor = Extractor::new(layout, kept_events, true);
    files.iter().for_each(|(path, body)| extractor.read(path, &mut &body[..]));
    extractor.finish().unwrap()
}

pub fn read_dump(files: &[(&str, &[u8])]) -> Evidence {
    read_all(Layout::of_dump(), KeptEvents::Breakages, files)
}

pub fn read_run(files: &[(&str, &[u8])]) -> Evidence {
    read_all(Layout::of_prow_run(files.iter().map(|(path, _)| *path)), KeptEvents::Breakages, files)
}

pub fn cluster(evidence: &Evidence) -> &Cluster {
    &evidence.clusters["main"]
}

/// The path and the status of each artifact that an ingest would warn about, and the files that it would call unknown.
pub fn warnings(evidence: &Evidence) -> Vec<String> {
    let damaged = evidence.artifacts.iter().filter(|read| read.deserves_warning);
    damaged.map(|read| format!("{} {}", read.path, read.status)).chain(evidence.unrecognised.clone()).collect()
}

pub fn event(namespace: &str, kind: &str, reason: &str, message: &str, second: u8) -> Value {
    json!({
        "apiVersion": "v1", "count": 6, "eventTime": null,
        "firstTimestamp": format!("2026-01-02T03:04:{:02}Z", second % 60),
        "involvedObject": {"kind": kind, "name": "agent", "namespace": namespace}, "kind": "Event",
        "lastTimestamp": "2026-01-02T03:05:00Z", "message": message,
        "metadata": {"namespace": namespace, "uid": format!("{kind}{second}")}, "reason": reason,
    })
}

pub fn indented(items: &[Value], width: usize) -> Vec<u8> {
    let (list, indent) = (json!({"apiVersion": "v1", "items": items, "kind": "List"}), " ".repeat(width));
    let formatter = serde_json::ser::PrettyFormatter::with_indent(indent.as_bytes());
    let mut writer = serde_json::Serializer::with_formatter(Vec::new(), formatter);
    list.serialize(&mut writer).unwrap();
    writer.into_inner()
}

pub fn events() -> Vec<u8> {
    let denied = event("shop", "DaemonSet", "FailedCreate", &format!("Error creating: {DENIAL}"), 0);
    indented(&[denied, event("shop", "Pod", "Pulled", "Pulled an image", 1)], 4)
}

pub fn gzip(body: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(body).unwrap();
    encoder.finish().unwrap()
}

pub fn tar(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (name, body) in members {
        let mut header = tar::Header::new_gnu();
        header.set_size(body.len() as u64);
        archive.append_data(&mut header, name, *body).unwrap();
    }
    archive.into_inner().unwrap()
}
