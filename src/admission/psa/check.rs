//! What a Pod Security check is. The engine, the grammar, the advice and the manual all read these definitions.

use serde_json::{Value, json};

use crate::admission::objection::{Mend, Objection};
use crate::model::pod::{Pod, Slot};
use crate::model::{Level, Rule};

pub struct Check {
    /// Upstream's id.
    pub id: &'static str,
    /// The least strict level that has it.
    pub level: Level,
    /// The minor version of Kubernetes that brought it.
    pub since: u32,
    /// The baseline check that it stands in for under `restricted`.
    pub replaces: Option<&'static str>,
    /// What it refuses, for the manual.
    pub refuses: &'static str,
    pub wordings: &'static [Wording],
    pub find: fn(&Pod, Version) -> Vec<Objection>,
    /// The spec of a pod that fails it, for the tests.
    #[cfg_attr(not(test), allow(dead_code))]
    pub example: &'static str,
}

/// The version of the checks that a namespace applies.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Version {
    /// Of Kubernetes 1.
    pub minor: u32,
    /// Whether a pod with its own user namespace may be root in it.
    pub trusts_user_namespaces: bool,
}

impl Version {
    pub fn spares_user_namespace(self, pod: &Pod) -> bool {
        self.trusts_user_namespaces && pod.spec.host_users == Some(false)
    }

    pub fn spares_windows(self, pod: &Pod) -> bool {
        self.minor >= 25 && pod.is_windows()
    }
}

/// One way in which a check fails: how the API server says it, and what mends it.
pub struct Wording {
    /// The words before the parenthesis, in the singular.
    pub reason: &'static str,
    /// Words of the detail that tell this from others with the same reason. One without them is the default.
    pub when: &'static str,
    pub rule: Rule,
    pub field: &'static str,
    /// The strictest level that allows it.
    pub least: Level,
    /// Where `field` is. `None` if no edit of that one field mends it.
    scope: Option<Scope>,
    /// The JSON that mends it. `null` unsets the field.
    remedy: &'static str,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    Pod,
    Container,
    Both,
}

impl Wording {
    pub const fn new(reason: &'static str, rule: Rule, field: &'static str, least: Level) -> Self {
        Self { reason, when: "", rule, field, least, scope: None, remedy: "null" }
    }

    pub const fn when(self, when: &'static str) -> Self {
        Self { when, ..self }
    }

    pub const fn mended(self, scope: Scope, remedy: &'static str) -> Self {
        Self { scope: Some(scope), remedy, ..self }
    }

    /// What to merge into the pod's spec, for one who has only the message.
    pub fn pod_patch(&self) -> Option<Value> {
        self.scope.filter(|scope| *scope != Scope::Container).map(|_| self.patch())
    }

    /// What to merge into each container that the message names.
    pub fn container_patch(&self) -> Option<Value> {
        self.scope.filter(|scope| *scope != Scope::Pod).map(|_| self.patch())
    }

    fn patch(&self) -> Value {
        self.field.rsplit('.').fold(self.remedy(), |inner, key| json!({ key: inner }))
    }

    fn remedy(&self) -> Value {
        serde_json::from_str(self.remedy).expect("a remedy is JSON")
    }

    /// This failure, in the pod or in one container.
    pub fn at(&self, slot: Option<Slot>, phrase: impl Into<String>) -> Objection {
        let mend = match self.remedy() {
            Value::Null => Mend::Unset,
            value => Mend::Set(value),
        };
        Objection::at(slot, self.field, self.rule, phrase, mend)
    }

    /// The same, where the pod fails only by leaving the field unset.
    pub fn unset_at(&self, slot: Option<Slot>, phrase: &str) -> Objection {
        Objection { is_of_unset_field: true, ..self.at(slot, phrase) }
    }
}
