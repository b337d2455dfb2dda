//! Reads each record that the splitters find into the collector. A record's own fields say what it is.

mod audit;
mod cluster;
mod context;
mod described;
mod document;
mod event;
mod interval;
mod objects;
mod skim;
mod status;
mod text;
mod top_level;
mod usual_event;
mod wire;
mod workload;

use skim::{Skimmed, Skimmer};

use super::collector::Collector;
use super::damage::Damage;
use super::decode::{lossy, valid_text};
use super::deferred::Content;
use super::format::{self, Document, Indentation, Outline, Outliner, Record, Search, Sink, Syntax, Text, block_yaml};
use super::window::Window;
use crate::model::evidence::{Cluster, KubeEvent, ObjectKey};
use crate::model::{ArtifactStatus, ObjectKind};

/// A file with more workloads than this is a dump, whose text is not about any one of them.
const MAX_WORKLOADS_OF_PASTE: usize = 100;

/// Reads one file by its content.
pub fn read(window: &mut Window, may_be_paste: bool, collector: &mut Collector) -> Result<(), Damage> {
    let mut reader = FileReader {
        collector,
        skimmer: Skimmer::new(),
        yaml_outliner: Outliner::new(block_yaml::INDENTATION),
        workloads: Vec::new(),
        in_excerpts: false,
        has_items: false,
        empty_lists: 0,
    };
    let result = format::split(window, may_be_paste, &mut reader);
    let FileReader { workloads, has_items, empty_lists, .. } = reader;
    if (1..=MAX_WORKLOADS_OF_PASTE).contains(&workloads.len()) {
        collector.complete_sightings(|sighting| context::place_by_manifests(sighting, &workloads));
    }
    if empty_lists > 0 && !has_items && collector.contents.sightings == 0 {
        collector.flaw(Damage::new(ArtifactStatus::Empty, "the list has no items"));
    }
    result
}

/// Reads a record that was deferred, now that its namespace is known to matter.
pub fn restore(content: Content, json: &[u8], cluster: &mut Cluster) -> serde_json::Result<Option<KubeEvent>> {
    let json = lossy(json);
    match content {
        Content::ParsedEvent => serde_json::from_str(&json).map(Some),
        Content::Object(ObjectKind::Event) => Ok(Some(event::parse(&json)?.event)),
        Content::Object(kind) => workload::restore(kind, &json, cluster).map(|()| None),
    }
}

struct FileReader<'a> {
    collector: &'a mut Collector,
    skimmer: Skimmer,
    yaml_outliner: Outliner,
    /// The first workloads of the file. A message that stands beside one may be about it.
    workloads: Vec<ObjectKey>,
    in_excerpts: bool,
    has_items: bool,
    empty_lists: u64,
}

impl Sink for FileReader<'_> {
    fn take(&mut self, record: Record) {
        self.has_items |= matches!(record, Record::Document(_) | Record::JsonLine(_) | Record::EventRow(_));
        match record {
            Record::Document(document) => self.read_document(&document),
            Record::JsonLine(line) => document::read_line(&line, self.collector),
            Record::EventRow(row) => event::read_row(*row, self.collector),
            Record::Description(description) => described::read(*description, self.collector),
            Record::Text(text) => text::read(&text, self.collector),
            Record::EmptyList => (self.empty_lists, self.collector.contents.recognised) = (self.empty_lists + 1, true),
            Record::Heading => self.collector.contents.recognised = true,
            Record::Holds(kind) => self.collector.holds(kind),
            Record::StartOfExcerpt => self.in_excerpts = true,
            Record::Flaw(damage) => self.collector.flaw(damage),
        }
    }

    fn skim_ahead(&mut self, items: &[u8], indentation: Indentation) -> usize {
        if indentation != usual_event::INDENTATION || self.in_excerpts {
            return 0;
        }
        let len = self.skimmer.read_usual_events(items, self.collector);
        self.has_items |= len > 0;
        len
    }

    fn skim(&mut self, item: Outline) -> bool {
        let is_read = self.skimmer.read(item, self.collector).is_some();
        self.has_items |= is_read;
        is_read
    }
}

impl FileReader<'_> {
    fn skim_yaml(&mut self, as_json: &str) -> Option<Skimmed> {
        let Search::Found(_) = self.yaml_outliner.search(as_json.as_bytes()) else { return None };
        self.skimmer.read(self.yaml_outliner.outline(as_json.as_bytes()), self.collector)
    }

    fn read_document(&mut self, document: &Document) {
        let sightings = self.collector.contents.sightings;
        let yaml = (document.syntax == Syntax::Yaml).then(|| valid_text(document.text)).flatten();
        let workload = match yaml.and_then(block_yaml::to_json) {
            Some(json)
                if !self.in_excerpts
                    && let Some(skimmed) = self.skim_yaml(&json) =>
            {
                skimmed.workload
            }
            Some(json) => {
                document::read(&Document { syntax: Syntax::Json, text: json.as_bytes(), ..*document }, self.collector)
            }
            None => document::read(document, self.collector),
        };
        self.workloads.extend(workload.filter(|_| self.workloads.len() <= MAX_WORKLOADS_OF_PASTE));
        // A person who abridges an object may leave its message anywhere.
        if self.in_excerpts && self.collector.contents.sightings == sightings {
            text::read(&Text { line: document.line, ..Text::bare(&lossy(document.text)) }, self.collector);
        }
    }
}
