//! The mounts that the API server accepts only in a privileged container. A fix that takes the privilege must change them.

use std::borrow::Cow;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub const BIDIRECTIONAL: &str = "Bidirectional";

/// The path of each. Other mounts are dropped.
#[derive(Debug, Default, Clone, PartialEq, Eq, Hash)]
pub struct PrivilegedMounts(Vec<String>);

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Mount<'a> {
    #[serde(default, borrow)]
    mount_path: Cow<'a, str>,
    mount_propagation: Option<Cow<'a, str>>,
}

impl<'de> Deserialize<'de> for PrivilegedMounts {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let all = Vec::<Mount>::deserialize(deserializer)?.into_iter();
        let privileged = all.filter(|mount| mount.mount_propagation.as_deref() == Some(BIDIRECTIONAL));
        Ok(Self(privileged.map(|mount| mount.mount_path.into_owned()).collect()))
    }
}

impl Serialize for PrivilegedMounts {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mount = |path| Mount { mount_path: Cow::from(path), mount_propagation: Some(BIDIRECTIONAL.into()) };
        serializer.collect_seq(self.0.iter().map(mount))
    }
}
