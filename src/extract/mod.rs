//! Artifact bytes to [`Evidence`]. Synchronous, with no network.
//!
//! `decode` and `archive` unwrap a file, `format` splits it into records, `kind` reads each record, and `collect`
//! gathers the result. Damage is data: it becomes the artifact's status, and what preceded it is kept.

mod archive;
mod collect;
mod damage;
mod decode;
mod format;
mod kind;
pub mod layout;
pub mod limits;
pub mod prow;
pub mod release;
mod shelf;
#[cfg(test)]
mod tests;
mod window;

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;

use collect::{Collector, Contents};
use damage::Damage;
use decode::Decoded;
use layout::Layout;
use window::Window;

use crate::model::evidence::{ArtifactRead, Evidence};
use crate::model::{ArtifactKind, ArtifactStatus, KeptEvents};

/// Reads the artifacts of one run, in any order.
pub struct Extractor {
    layout: Layout,
    collector: Collector,
    evidence: Evidence,
    /// The events of a cluster may come from several sources, each of them any number of files.
    event_sources: BTreeMap<EventSource, EventTally>,
    damaged_kinds: BTreeSet<ArtifactKind>,
    inflated_bytes: u64,
    hash_content: bool,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct EventSource {
    cluster: String,
    /// The files are meant to hold all events. Others, such as a paste, count only in a dump that has none of these.
    complete: bool,
    /// The archive, if any, and the files' extension.
    packaging: String,
}

#[derive(Default)]
struct EventTally {
    paths: BTreeSet<String>,
    events: u64,
    damaged: bool,
}

impl Extractor {
    /// `hash_content` is for runs that have no id of their own.
    pub fn new(layout: Layout, kept_events: KeptEvents, hash_content: bool) -> Self {
        let prow = layout.is_prow_run().then(Default::default);
        Self {
            layout,
            collector: Collector::new(kept_events),
            evidence: Evidence { prow, ..Evidence::default() },
            event_sources: BTreeMap::new(),
            damaged_kinds: BTreeSet::new(),
            inflated_bytes: 0,
            hash_content,
        }
    }

    /// Reads one file, which may be compressed or an archive. `path` is relative to the run.
    pub fn read(&mut self, path: &str, body: &mut dyn Read) {
        self.read_nested(path, body, 0);
    }

    /// [`Self::read`] for a caller that has given the events first, and can start over if [`Self::must_start_over`].
    /// It spares setting aside the workloads of namespaces that have no denial so far, which is nearly all of them.
    pub fn read_after_events(&mut self, path: &str, body: &mut dyn Read) {
        self.collector.thrifty = true;
        self.read(path, body);
        self.collector.thrifty = false;
    }

    /// Whether only a status showed that a namespace matters, after some of its workloads had been passed over.
    pub fn must_start_over(&self) -> bool {
        self.collector.was_too_thrifty()
    }

    /// Notes an artifact that could not be had.
    pub fn note(&mut self, path: &str, status: ArtifactStatus, problem: &str) {
        self.record(path, None, Contents::default(), Some(Damage::new(status, problem)), 0);
    }

    /// Whether the workloads and pods could change the result: there are denials to judge, or no events to show them.
    pub fn needs_workloads(&self) -> bool {
        self.collector.has_sightings() || !self.has_whole_events()
    }

    pub fn has_whole_events(&self) -> bool {
        !self.event_sources.is_empty() && self.event_sources.values().all(|tally| tally.events > 0 && !tally.damaged)
    }

    pub fn has_images(&self) -> bool {
        self.evidence.release.is_some()
    }

    fn read_nested(&mut self, path: &str, body: &mut dyn Read, depth: usize) {
        if layout::is_of_build_cluster(path) {
            return;
        }
        let mut decoded = Decoded::new(body, limits::MAX_RUN_BYTES.saturating_sub(self.inflated_bytes));
        let (contents, result) = match archive::detect(decoded.head()) {
            Some(_) if depth >= limits::MAX_ARCHIVE_DEPTH => {
                let problem = format!("archives nest more than {} deep", limits::MAX_ARCHIVE_DEPTH);
                (Contents::default(), Err(Damage::too_large(problem)))
            }
            Some(packing) => {
                let mut each = |name: &str, member: &mut dyn Read| {
                    self.read_nested(&format!("{path}!{name}"), member, depth + 1);
                };
                let result = archive::members(packing, &mut decoded, &mut each);
                let inside = self
                    .event_sources
                    .iter_mut()
                    .filter(|(source, _)| source.packaging.starts_with(&format!("{path}!")));
                inside.for_each(|(_, tally)| tally.damaged |= result.is_err());
                (Contents { recognised: true, ..Contents::default() }, result)
            }
            None => self.read_document(path, &mut decoded),
        };
        self.inflated_bytes += decoded.bytes_read();
        self.record(path, Some(decoded.bytes_read()), contents, result.err(), depth);
    }

    fn read_document(&mut self, path: &str, decoded: &mut Decoded) -> (Contents, Result<(), Damage>) {
        let mut text = decode::as_utf8(decoded);
        let mut window = Window::new(&mut text, self.hash_content);
        self.collector.begin(path, self.layout.cluster_of(path));
        let result = format::check_content(&mut window).and_then(|()| match prow::File::at(path, &self.layout) {
            Some(file) => {
                self.collector.contents.recognised = true;
                prow::read(file, path, window.whole(limits::MAX_RECORD_BYTES)?, &mut self.evidence)
            }
            None => format::read(&mut window, &mut self.collector),
        });
        let (mut contents, hash) = (self.collector.end(), window.hash());
        // A broken stream is the cause of whatever the parser then stumbled over.
        let mut result = window.into_result().and(result).and(contents.damage.take().map_or(Ok(()), Err));
        if result.is_ok() && !contents.recognised && layout::is_named_for_events(path) {
            result = Err(Damage::unreadable("it is named for events, but holds none that denylens can read"));
        }
        if contents.recognised
            || result.as_ref().is_err_and(|damage| !damage.foreign)
            || layout::is_named_for_events(path)
        {
            self.evidence.content_hash = self.evidence.content_hash.wrapping_add(hash);
        } else {
            self.evidence.unrecognised.push(path.to_owned());
        }
        (contents, result)
    }

    fn record(&mut self, path: &str, bytes: Option<u64>, contents: Contents, damage: Option<Damage>, depth: usize) {
        let damaged = damage.as_ref().is_some_and(|damage| damage.status != ArtifactStatus::Empty);
        let holds_events = contents.events > 0 || layout::is_named_for_events(path);
        let complete = layout::is_meant_for_all_events(path);
        if holds_events && (complete || !self.layout.is_prow_run()) {
            let source =
                EventSource { cluster: self.layout.cluster_of(path), complete, packaging: layout::packaging(path) };
            let tally = self.event_sources.entry(source).or_default();
            tally.paths.insert(path.to_owned());
            tally.events += contents.events;
            // Many namespaces of a must-gather have a list without events. A file without even a list is a failed gather.
            tally.damaged |= damaged || damage.is_some() && !contents.recognised;
        }
        let kinds = contents.kinds.iter().copied().chain(layout::heavy_kind(path));
        if damaged && !damage.as_ref().is_some_and(|damage| damage.foreign && depth > 0) {
            self.damaged_kinds.extend(kinds);
        } else if damage.is_none() {
            self.evidence.kinds.extend(kinds);
        }
        let notable =
            holds_events || contents.sightings > 0 || damaged && !damage.as_ref().is_some_and(|damage| damage.foreign);
        if depth == 0 || notable {
            let (status, problem) =
                damage.map_or((ArtifactStatus::Ok, None), |damage| (damage.status, Some(damage.problem)));
            self.evidence.artifacts.push(ArtifactRead { path: path.to_owned(), status, bytes, problem });
        }
    }

    pub fn finish(mut self) -> Evidence {
        if self.layout.is_prow_run() && self.event_sources.is_empty() {
            self.note(&self.layout.expected_events(), ArtifactStatus::Missing, "the run gathered no events");
        }
        let (mut clusters, late_damage) = self.collector.finish(&mut self.evidence.events_from);
        for (path, damage) in late_damage {
            self.event_sources.values_mut().for_each(|tally| tally.damaged |= tally.paths.contains(&*path));
            let unblemished =
                |artifact: &&mut ArtifactRead| artifact.path == *path && artifact.status == ArtifactStatus::Ok;
            if let Some(artifact) = self.evidence.artifacts.iter_mut().find(unblemished) {
                (artifact.status, artifact.problem) = (damage.status, Some(damage.problem));
            }
        }
        for (source, tally) in &self.event_sources {
            let outranked = !source.complete
                && self.event_sources.keys().any(|other| other.complete && other.cluster == source.cluster);
            clusters.entry(source.cluster.clone()).or_default().observed |=
                tally.events > 0 && !tally.damaged && !outranked;
        }
        let mut evidence = self.evidence;
        evidence.clusters = self.layout.name_clusters(clusters);
        evidence.kinds.retain(|kind| !self.damaged_kinds.contains(kind));
        if evidence.clusters.values().all(|cluster| cluster.observed) {
            evidence.kinds.insert(ArtifactKind::Events);
        }
        evidence.artifacts.sort_by(|a, b| a.path.cmp(&b.path));
        evidence
    }
}
