//! How reading one file went.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::artifacts::{self, Artifact};
use super::damage::{Blame, Damage};
use super::layout::Layout;
use crate::model::{ArtifactKind, ArtifactStatus};

pub struct FileRead {
    pub path: Arc<str>,
    /// The key of the cluster that it is about.
    pub cluster: String,
    pub artifact: &'static Artifact,
    /// It came out of an archive.
    pub is_member: bool,
    pub bytes: Option<u64>,
    pub contents: Contents,
    pub damage: Option<Damage>,
}

/// What a file turned out to hold.
#[derive(Default)]
pub struct Contents {
    /// It held something that denylens knows, if only an empty list.
    pub recognised: bool,
    pub kinds: BTreeSet<ArtifactKind>,
    /// The events that it lists. Those that a log quotes, or that belong to one described object, are not counted.
    pub events: u64,
    pub sightings: u64,
    /// The first flaw that did not stop the reading.
    pub flaw: Option<Damage>,
}

impl FileRead {
    pub fn new(path: &str, layout: &Layout) -> Self {
        Self {
            path: path.into(),
            cluster: layout.cluster_of(path),
            artifact: artifacts::at(path),
            is_member: false,
            bytes: None,
            contents: Contents::default(),
            damage: None,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.damage.as_ref().is_some_and(|damage| damage.status == ArtifactStatus::Empty)
    }

    pub fn is_not_text(&self) -> bool {
        self.damage.as_ref().is_some_and(|damage| damage.blame == Blame::NotText)
    }

    /// Whether part of it is lost. Being empty is no loss.
    pub fn is_damaged(&self) -> bool {
        self.damage.is_some() && !self.is_empty()
    }

    /// For a file that should hold a list: whether it lacks some of it. A list may have no items, but a file without
    /// even a list is what a failed request leaves.
    pub fn lacks_items(&self) -> bool {
        self.is_damaged() || self.is_empty() && !self.contents.recognised
    }

    /// The kinds that its name or its content makes it evidence of.
    pub fn kinds(&self) -> impl Iterator<Item = ArtifactKind> {
        self.artifact.evidence_of.iter().chain(&self.contents.kinds).copied()
    }
}
