//! One Kubernetes object of the input. It is held as JSON text, which is a tenth the size of a tree.

use std::borrow::Cow;

use super::node::Node;
use super::problem::{Location, Problem};
use super::{shape, validate};
use crate::model::ObjectKind;

#[derive(Debug, Clone)]
pub struct Object {
    pub location: Location,
    /// `None` for a custom kind with a pod template.
    pub kind: Option<ObjectKind>,
    pub kind_name: String,
    /// Its `name`, or else its `generateName`. It is empty if there is neither.
    pub name: String,
    pub namespace: Option<String>,
    /// Whether it has a `uid`, and so came from a cluster.
    pub is_live: bool,
    /// Whether it is an object of an OpenShift Template, with the parameters at their defaults.
    pub is_from_template: bool,
    json: Box<str>,
}

impl Object {
    /// `node` is the object's text, and `file` any place in its document.
    pub(super) fn new(kind: Option<ObjectKind>, kind_name: &str, node: Node, file: &Location) -> Self {
        let metadata = node.get("metadata");
        let text = |pointer| metadata.and_then(|metadata| metadata.text_at(pointer)).map(Cow::into_owned);
        Self {
            location: file.at_line(node.line),
            kind,
            kind_name: kind_name.to_owned(),
            name: text("/name").or_else(|| text("/generateName")).unwrap_or_default(),
            namespace: text("/namespace"),
            is_live: text("/uid").is_some(),
            is_from_template: false,
            json: node.json.into(),
        }
    }

    /// Of a live pod, the SCC that it was admitted under.
    pub fn running_scc(&self) -> Option<std::borrow::Cow<'_, str>> {
        let is_live_pod = self.is_live && self.is(ObjectKind::Pod);
        is_live_pod.then(|| self.node().text_at("/metadata/annotations/openshift.io~1scc"))?
    }

    pub fn is(&self, kind: ObjectKind) -> bool {
        self.kind == Some(kind)
    }

    pub fn node(&self) -> Node<'_> {
        Node { json: &self.json, line: self.location.line, is_sound: true }
    }

    pub fn json(&self) -> &str {
        &self.json
    }

    /// The repeated keys, and the mistakes in its metadata. A workload has a closer check of its own.
    pub fn problems(&self) -> Vec<Problem> {
        let faults = validate::faults(self.node(), &shape::OBJECT);
        faults.into_iter().map(|fault| self.location.problem(fault)).collect()
    }
}
