//! One thing about a pod that admission refuses: where it is, and the edit that would take it away.

use serde_json::Value;

use crate::model::Rule;
use crate::model::pod::Slot;

#[derive(Debug, Clone, PartialEq)]
pub struct Objection {
    pub rule: Rule,
    /// The keys and indexes that lead to the field from the pod or template, which may not set it.
    pub path: Vec<String>,
    /// The container that it is about.
    pub slot: Option<Slot>,
    /// Completes "the pod …", as in "adds the capability NET_ADMIN".
    pub phrase: String,
    pub mend: Mend,
    /// The pod leaves the field unset, so that an SCC could fill it in.
    pub is_of_unset_field: bool,
}

/// An edit of the field at an objection's path.
#[derive(Debug, Clone, PartialEq)]
pub enum Mend {
    /// No edit of the pod helps.
    None,
    Unset,
    Set(Value),
    /// Takes from the list this text, or the item of this name.
    Remove(String),
    /// Makes the volume an `emptyDir`, so that its mounts stay valid.
    EmptyVolume,
}

impl Objection {
    /// About a field of the pod's spec, or of the container in `slot`. Dots separate the field's keys.
    pub fn at(slot: Option<Slot>, field: &str, rule: Rule, phrase: impl Into<String>, mend: Mend) -> Self {
        let mut path = vec!["spec".to_owned()];
        if let Some(slot) = slot {
            path.extend([if slot.init { "initContainers" } else { "containers" }.to_owned(), slot.index.to_string()]);
        }
        path.extend(field.split('.').filter(|key| !key.is_empty()).map(str::to_owned));
        Self { rule, path, slot, phrase: phrase.into(), mend, is_of_unset_field: false }
    }

    /// About an annotation, which is mended by removing it.
    pub fn at_annotation(key: &str, rule: Rule, phrase: impl Into<String>) -> Self {
        let path = ["metadata", "annotations", key].map(str::to_owned).into();
        Self { rule, path, slot: None, phrase: phrase.into(), mend: Mend::Unset, is_of_unset_field: false }
    }

    /// About the pod as a whole.
    pub fn general(rule: Rule, phrase: impl Into<String>) -> Self {
        Self::at(None, "", rule, phrase, Mend::None)
    }
}
