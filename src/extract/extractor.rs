//! Reads the artifacts of one run, in any order, and puts the evidence together.

use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::io::Read;

use super::artifacts::Reader;
use super::collector::Collector;
use super::damage::{Blame, Damage};
use super::decode::as_utf8;
use super::file_read::FileRead;
use super::layout::Layout;
use super::unpack::{Found, Unpacker};
use super::window::{Copied, Source, Window};
use super::{coverage, format, limits, paths, prow, readers};
use crate::model::evidence::{ArtifactRead, Cluster, Evidence};
use crate::model::{ArtifactKind, ArtifactStatus, KeptEvents};

pub struct Extractor {
    layout: Layout,
    unpacker: Unpacker,
    collector: Collector,
    evidence: Evidence,
    files: Vec<FileRead>,
    hash_content: bool,
}

impl Extractor {
    /// `hash_content` is for runs that have no id of their own.
    pub fn new(layout: Layout, kept_events: KeptEvents, hash_content: bool) -> Self {
        let prow = layout.is_prow_run().then(Default::default);
        Self {
            layout,
            unpacker: Unpacker::default(),
            collector: Collector::new(kept_events),
            evidence: Evidence { prow, ..Evidence::default() },
            files: Vec::new(),
            hash_content,
        }
    }

    /// Reads one file, which may be compressed or an archive. `path` is relative to the run.
    pub fn read(&mut self, path: &str, body: &mut dyn Read) {
        let mut unpacker = std::mem::take(&mut self.unpacker);
        unpacker.walk(path, body, &mut |found_path, found| {
            let mut file = FileRead { is_member: found_path != path, ..self.begin(found_path) };
            match found {
                Found::File(decoded) => {
                    self.read_file(&mut file, &mut Copied::new(as_utf8(&mut *decoded)));
                    file.bytes = Some(decoded.bytes_read());
                }
                Found::EndOfArchive { bytes, damage } => {
                    (file.bytes, file.damage, file.contents.recognised) = (Some(bytes), damage, true);
                }
            }
            self.files.push(file);
        });
        self.unpacker = unpacker;
    }

    /// [`Self::read`] for a file that no other program is changing.
    pub fn read_lasting(&mut self, path: &str, mut body: File) {
        #[cfg(target_os = "linux")]
        if let Some(mut text) = super::window::Mapped::of(&body, self.unpacker.allowance()) {
            let mut file = self.begin(path);
            self.read_file(&mut file, &mut text);
            file.bytes = Some(text.bytes_read());
            self.unpacker.count(text.bytes_read());
            return self.files.push(file);
        }
        self.read(path, &mut body);
    }

    /// For a caller that has given the events, and can start over if [`Self::must_start_over`]. It spares deferring the
    /// workloads of namespaces that have no denial so far, which is nearly all of them.
    pub fn pass_over_workloads(&mut self) {
        self.collector.passes_over_workloads = true;
    }

    /// For a caller that can start over at little cost. It spares deferring an event for each container that started.
    pub fn pass_over_starts(&mut self) {
        self.collector.passes_over_starts = true;
    }

    /// Whether a namespace turned out to matter after some of its workloads or starts had been passed over.
    pub fn must_start_over(&self) -> bool {
        self.collector.passed_over_a_denied_namespace()
    }

    /// Notes an artifact that could not be had.
    pub fn note(&mut self, path: &str, status: ArtifactStatus, problem: &str) {
        let file = FileRead { damage: Some(Damage::new(status, problem)), ..self.begin(path) };
        self.files.push(file);
    }

    pub fn has_denials(&self) -> bool {
        self.collector.has_sightings()
    }

    /// Whether the run is observed by what has been read so far.
    pub fn is_observed(&self) -> bool {
        let mut clusters = self.collector.cluster_keys().peekable();
        clusters.peek().is_some()
            && coverage::missing_events(&self.files, &self.layout).iter().all(|file| !file.artifact.is_gathered())
            && clusters
                .filter(|key| coverage::must_be_observed(key, &self.files, &self.layout))
                .all(|key| coverage::is_observed(key, &self.files, &self.layout))
    }

    pub fn has_images(&self) -> bool {
        self.evidence.release.is_some() || !self.evidence.releases_by_architecture.is_empty()
    }

    fn begin(&mut self, path: &str) -> FileRead {
        let file = FileRead::new(path, &self.layout);
        self.collector.begin(self.files.len(), &file);
        file
    }

    fn read_file(&mut self, file: &mut FileRead, text: &mut dyn Source) {
        let mut window = Window::new(text, self.hash_content);
        let result = format::check_content(&mut window).and_then(|()| self.read_text(file, &mut window));
        let hash = window.hash();
        file.contents = self.collector.end();
        // A broken stream is the cause of whatever the parser then stumbled over.
        file.damage = window.into_result().and(result).err().or(file.contents.flaw.take());
        let is_of_events = file.artifact.is_named_for_events();
        if is_of_events && file.damage.is_none() && !file.contents.recognised {
            file.damage = Some(Damage::unreadable("it is named for events, but holds none that denylens can read"));
        }
        if file.contents.recognised || is_of_events || file.damage.is_some() && !file.is_not_text() {
            self.evidence.content_hash = self.evidence.content_hash.wrapping_add(hash);
        }
    }

    fn read_text(&mut self, file: &FileRead, window: &mut Window) -> Result<(), Damage> {
        let prow_file = match file.artifact.reader {
            Reader::Run(prow_file) if self.layout.is_prow_run() => prow_file,
            Reader::Images(prow_file) => prow_file,
            _ => {
                let may_be_paste = !self.layout.is_prow_run() && is_placed_by_hand(file);
                return readers::read(window, may_be_paste, &mut self.collector);
            }
        };
        self.collector.contents.recognised = true;
        prow::read(prow_file, &file.path, window.whole(limits::MAX_RECORD_BYTES)?, &mut self.evidence)
    }

    /// Fails only if this machine's disk or temporary folder did.
    pub fn finish(mut self) -> Result<Evidence, Damage> {
        let mut damaged = self.files.iter().filter_map(|file| Some((&file.path, file.damage.as_ref()?)));
        if let Some((path, failure)) = damaged.find(|(_, damage)| damage.blame == Blame::Machine) {
            return Err(Damage { problem: format!("cannot read {path}: {failure}"), ..failure.clone() });
        }
        for missing in coverage::missing_events(&self.files, &self.layout) {
            self.collector.begin(self.files.len(), &missing);
            self.files.push(missing);
        }
        let has_workloads = self.collector.has_workloads_and_pods();
        self.evidence.events_from = self.collector.oldest_event();
        let Self { layout, collector, mut evidence, mut files, .. } = self;
        let mut clusters = collector.finish(&mut files, readers::restore)?;
        drop_repeats(&mut clusters, &files);
        evidence.kinds = coverage::whole_kinds(&files);
        let mut observed = !clusters.is_empty();
        for (key, cluster) in &mut clusters {
            cluster.observed = coverage::is_observed(key, &files, &layout);
            observed &= cluster.observed || !coverage::must_be_observed(key, &files, &layout);
        }
        evidence.kinds.extend(observed.then_some(ArtifactKind::Events));
        evidence
            .kinds
            .extend((has_workloads && coverage::has_whole_workload_lists(&files)).then_some(ArtifactKind::Workloads));
        evidence.clusters = layout.name_clusters(clusters);
        evidence.unrecognised = files.iter().filter(|file| is_stray(file)).map(|file| file.path.to_string()).collect();
        let rows = files.iter().filter(|file| has_row(file));
        evidence.artifacts = rows.map(|file| row(file, !observed && is_main_list(file, &layout))).collect();
        evidence.artifacts.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(evidence)
    }
}

/// Drops the denials of files that only repeat events, in each cluster of which the events themselves were read.
fn drop_repeats(clusters: &mut BTreeMap<String, Cluster>, files: &[FileRead]) {
    let listed: HashSet<&str> =
        files.iter().filter(|file| file.contents.events > 0).map(|file| &*file.cluster).collect();
    let repeats = files.iter().filter(|file| matches!(file.artifact.reader, Reader::RepeatOfEvents));
    for file in repeats.filter(|file| listed.contains(&*file.cluster)) {
        if let Some(cluster) = clusters.get_mut(&file.cluster) {
            cluster.sightings.retain(|seen| seen.artifact != file.path);
        }
    }
}

/// Whether a person may have put the file there to be read. Deeper in a dump's tree, files of no known kind are ordinary.
fn is_placed_by_hand(file: &FileRead) -> bool {
    !file.artifact.is_known() && paths::folders(&file.path).count() <= 1
}

fn is_stray(file: &FileRead) -> bool {
    let holds_nothing = !file.contents.recognised && (file.damage.is_none() || file.is_not_text());
    holds_nothing && is_placed_by_hand(file)
}

/// An archive has thousands of members, so only those with a list of events, a denial or damage get a row.
fn has_row(file: &FileRead) -> bool {
    let is_list = paths::file_name(&file.path).starts_with("events") && file.artifact.is_named_for_events();
    !file.is_member
        || is_list
        || file.contents.events > 1
        || file.contents.sightings > 0
        || file.is_damaged() && !file.is_not_text()
}

/// Whether the file is where a person would look for the run's events. Many namespaces have none, and that is no news.
fn is_main_list(file: &FileRead, layout: &Layout) -> bool {
    let is_outermost = layout.is_prow_run() || paths::folders(&file.path).next().is_none();
    file.artifact.is_named_for_events() && (is_outermost || file.lacks_items())
}

fn row(file: &FileRead, explains_unobserved: bool) -> ArtifactRead {
    let is_foreign = file.is_not_text() && !file.artifact.is_named_for_events();
    ArtifactRead {
        path: file.path.to_string(),
        status: file.damage.as_ref().map_or(ArtifactStatus::Ok, |damage| damage.status),
        bytes: file.bytes,
        problem: file.damage.as_ref().map(|damage| damage.problem.clone()),
        deserves_warning: file.is_damaged() && !is_foreign || file.is_empty() && explains_unobserved,
    }
}
