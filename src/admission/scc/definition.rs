//! An SCC's fields, as in its manifest.

use serde::{Deserialize, Serialize};

use crate::model::pod::{SeLinuxOptions, Sysctl, Volume, kubernetes_fields, or_default};

/// The API requires the flags, so they are written even when false.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Scc {
    #[serde(skip)]
    pub name: String,
    pub priority: Option<i64>,
    pub allow_privileged_container: bool,
    pub allow_privilege_escalation: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default_allow_privilege_escalation: Option<bool>,
    pub allow_host_network: bool,
    pub allow_host_ports: bool,
    #[serde(rename = "allowHostPID")]
    pub allow_host_pid: bool,
    #[serde(rename = "allowHostIPC")]
    pub allow_host_ipc: bool,
    pub allow_host_dir_volume_plugin: bool,
    pub read_only_root_filesystem: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub user_namespace_level: Option<String>,
    pub run_as_user: UserStrategy,
    pub se_linux_context: SeLinuxStrategy,
    pub fs_group: GroupStrategy,
    pub supplemental_groups: GroupStrategy,
    #[serde(deserialize_with = "or_default")]
    pub allowed_capabilities: Vec<String>,
    #[serde(deserialize_with = "or_default")]
    pub default_add_capabilities: Vec<String>,
    #[serde(deserialize_with = "or_default")]
    pub required_drop_capabilities: Vec<String>,
    #[serde(deserialize_with = "or_default", skip_serializing_if = "Vec::is_empty")]
    pub seccomp_profiles: Vec<String>,
    #[serde(deserialize_with = "or_default", skip_serializing_if = "Vec::is_empty")]
    pub allowed_unsafe_sysctls: Vec<String>,
    #[serde(deserialize_with = "or_default", skip_serializing_if = "Vec::is_empty")]
    pub forbidden_sysctls: Vec<String>,
    /// Absent, it allows every type.
    pub volumes: Option<Vec<String>>,
    #[serde(deserialize_with = "or_default", skip_serializing_if = "Vec::is_empty")]
    pub allowed_flex_volumes: Vec<FlexVolume>,
    #[serde(deserialize_with = "or_default", skip_serializing_if = "Vec::is_empty")]
    pub users: Vec<String>,
    #[serde(deserialize_with = "or_default", skip_serializing_if = "Vec::is_empty")]
    pub groups: Vec<String>,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Strategy {
    MustRunAs,
    MustRunAsRange,
    MustRunAsNonRoot,
    #[default]
    #[serde(alias = "")]
    RunAsAny,
}

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct UserStrategy {
    pub r#type: Strategy,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub uid: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub uid_range_min: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub uid_range_max: Option<i64>,
}

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SeLinuxStrategy {
    pub r#type: Strategy,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub se_linux_options: Option<SeLinuxOptions>,
}

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct GroupStrategy {
    pub r#type: Strategy,
    #[serde(deserialize_with = "or_default", skip_serializing_if = "Vec::is_empty")]
    pub ranges: Vec<IdRange>,
}

kubernetes_fields! {
    IdRange {
        min: i64,
        max: i64,
    }

    FlexVolume {
        driver: String,
    }
}

impl Scc {
    /// The SCC as the API server stores it. `allowHostDirVolumePlugin` alone decides about `hostPath`.
    pub fn with_defaults(mut self) -> Self {
        self.allow_privilege_escalation.get_or_insert(true);
        let volumes = self.volumes.get_or_insert_with(|| vec!["*".to_owned()]);
        if !self.allow_host_dir_volume_plugin {
            volumes.retain(|kind| kind != "hostPath");
        } else if !volumes.iter().any(|kind| kind == "hostPath" || kind == "*") {
            volumes.push("hostPath".to_owned());
        }
        self
    }

    pub fn volume_types(&self) -> impl Iterator<Item = &str> + Clone {
        self.volumes.iter().flatten().map(String::as_str)
    }

    pub fn allows_volume(&self, volume: &Volume) -> bool {
        let lists = |wanted: &str| self.volume_types().any(|kind| kind == wanted || kind == "*");
        match volume_type(volume) {
            "hostPath" => self.allow_host_dir_volume_plugin,
            kind => lists(kind) || volume.is_token && lists("secret"),
        }
    }

    pub fn allows_escalation(&self) -> bool {
        self.allow_privilege_escalation != Some(false)
    }

    pub fn requires_user_namespace(&self) -> bool {
        self.user_namespace_level.as_deref() == Some("RequirePodLevel")
    }

    pub fn forbids_sysctl(&self, sysctl: &Sysctl) -> bool {
        matches_any(&self.forbidden_sysctls, &sysctl.name)
    }

    pub fn allows_unsafe_sysctl(&self, sysctl: &Sysctl) -> bool {
        matches_any(&self.allowed_unsafe_sysctls, &sysctl.name)
    }
}

/// A trailing `*` matches any suffix.
fn matches_any(patterns: &[String], name: &str) -> bool {
    patterns.iter().any(|pattern| pattern.strip_suffix('*').map_or(pattern == name, |prefix| name.starts_with(prefix)))
}

/// The volume's type as SCCs spell it.
pub fn volume_type(volume: &Volume) -> &str {
    match volume.kind.as_str() {
        "cephfs" => "cephFS",
        "vsphereVolume" => "vsphere",
        "storageos" => "storageOS",
        kind => kind,
    }
}
