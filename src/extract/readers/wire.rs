//! The shapes that many Kubernetes objects share.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer};

use crate::model::Time;
use crate::model::evidence::ObjectRef;

/// The annotation that names the SCC that a pod runs under.
pub const SCC: &str = "openshift.io/scc";
pub const REVISION: &str = "deployment.kubernetes.io/revision";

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

/// A time. Exporters write an unset one as `null`, as `"null"`, as an empty text or as the year 1.
#[derive(Default)]
pub struct Stamp(pub Option<Time>);

impl<'de> Deserialize<'de> for Stamp {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // The strict parser is several times as fast as the lenient one.
        let strictly = |text: &str| chrono::DateTime::parse_from_rfc3339(text).map(|time| time.to_utc());
        let time = Option::<String>::deserialize(deserializer)?
            .and_then(|text| strictly(&text).or_else(|_| text.parse()).ok());
        Ok(Self(time.filter(|time| time.timestamp() > 0)))
    }
}

impl std::ops::Deref for Stamp {
    type Target = Option<Time>;

    fn deref(&self) -> &Option<Time> {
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

/// An object of which only a part of the spec is needed.
#[derive(Deserialize)]
#[serde(bound = "Part: Deserialize<'de> + Default")]
pub struct Spec<Part> {
    pub spec: OrDefault<Part>,
}

/// The part of the metadata that names an object.
#[derive(Deserialize)]
pub struct Name {
    pub name: OrDefault<String>,
    pub namespace: OrDefault<String>,
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase")]
pub struct Metadata {
    pub name: OrDefault<String>,
    pub generate_name: Option<String>,
    pub namespace: Option<String>,
    pub uid: Option<String>,
    resource_version: Option<String>,
    pub generation: Option<u64>,
    pub creation_timestamp: Stamp,
    pub deletion_timestamp: Stamp,
    pub labels: Strings,
    pub annotations: Strings,
    owner_references: List<Owner>,
}

#[derive(Deserialize)]
pub struct Owner {
    kind: String,
    name: String,
    controller: OrDefault<bool>,
}

impl Metadata {
    pub fn owner(&self) -> Option<ObjectRef> {
        owner(&self.owner_references)
    }

    pub fn stated_version(&self) -> Option<u64> {
        self.resource_version.as_deref().and_then(|version| version.parse().ok())
    }

    /// At least 1, so that any object outranks its description, which has 0.
    pub fn resource_version(&self) -> u64 {
        self.stated_version().unwrap_or(1).max(1)
    }
}

/// The owner that controls an object, or else its first.
pub fn owner(owners: &[Owner]) -> Option<ObjectRef> {
    let owner = owners.iter().find(|owner| *owner.controller).or(owners.first())?;
    Some(ObjectRef::new(&owner.kind, &owner.name))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Condition {
    pub r#type: OrDefault<String>,
    pub status: Option<String>,
    pub reason: Option<String>,
    pub message: Option<String>,
    pub last_transition_time: Stamp,
}

/// Whether the condition of this type is `True`.
pub fn holds(conditions: &[Condition], name: &str) -> bool {
    conditions.iter().any(|condition| *condition.r#type == name && condition.status.as_deref() == Some("True"))
}

/// Go writes an unset string as an empty one.
pub fn filled(text: Option<String>) -> Option<String> {
    text.filter(|text| !text.is_empty())
}
