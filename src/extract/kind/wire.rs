//! The shapes that many Kubernetes objects share.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer};

use crate::model::Time;
use crate::model::evidence::ObjectRef;

/// A value for which `null` and absence both mean the default, as they do in Go.
#[derive(Default)]
pub struct OrDefault<T>(pub T);

impl<'de, T: Deserialize<'de> + Default> Deserialize<'de> for OrDefault<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(Option::deserialize(deserializer)?.unwrap_or_default()))
    }
}

impl<T> std::ops::Deref for OrDefault<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

pub type List<T> = OrDefault<Vec<T>>;
pub type Strings = OrDefault<BTreeMap<String, String>>;

/// An object with the parts of its spec and status that one reader needs.
#[derive(Deserialize)]
#[serde(bound = "Spec: Deserialize<'de> + Default, Status: Deserialize<'de> + Default")]
pub struct Object<Spec = serde::de::IgnoredAny, Status = serde::de::IgnoredAny> {
    pub metadata: OrDefault<Metadata>,
    pub spec: OrDefault<Spec>,
    pub status: OrDefault<Status>,
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase")]
pub struct Metadata {
    pub name: OrDefault<String>,
    pub generate_name: Option<String>,
    pub namespace: Option<String>,
    pub uid: Option<String>,
    resource_version: Option<String>,
    pub creation_timestamp: Option<Time>,
    pub deletion_timestamp: Option<Time>,
    pub labels: Strings,
    pub annotations: Strings,
    owner_references: List<Owner>,
}

#[derive(Deserialize)]
struct Owner {
    kind: String,
    name: String,
    controller: OrDefault<bool>,
}

impl Metadata {
    pub fn owner(&self) -> Option<ObjectRef> {
        let owners = &self.owner_references;
        let owner = owners.iter().find(|owner| *owner.controller).or(owners.first())?;
        Some(ObjectRef::new(&owner.kind, &owner.name))
    }

    pub fn resource_version(&self) -> u64 {
        self.resource_version.as_deref().and_then(|version| version.parse().ok()).unwrap_or(1)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Condition {
    pub r#type: OrDefault<String>,
    pub status: Option<String>,
    pub reason: Option<String>,
    pub message: Option<String>,
    pub last_transition_time: Option<Time>,
}

/// Whether the condition of this type is `True`.
pub fn holds(conditions: &[Condition], name: &str) -> bool {
    conditions.iter().any(|condition| *condition.r#type == name && condition.status.as_deref() == Some("True"))
}

/// Go writes an unset string as an empty one.
pub fn filled(text: Option<String>) -> Option<String> {
    text.filter(|text| !text.is_empty())
}
