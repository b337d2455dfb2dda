//! A pod or a pod template, cut down to the fields that admission reads.
//!
//! It is read from the JSON of either, and written as a template. Environment values, arguments and the names of secrets
//! have no field here, so they cannot reach the store.

mod fields;
mod mounts;
mod volume;

use std::collections::BTreeMap;

pub(crate) use fields::kubernetes_fields;
pub use fields::{is_default, or_default};
pub use mounts::{BIDIRECTIONAL, PrivilegedMounts};
use serde::{Deserialize, Deserializer, Serialize};
pub use volume::Volume;

pub const REQUIRED_SCC: &str = "openshift.io/required-scc";
pub const POD_SECCOMP: &str = "seccomp.security.alpha.kubernetes.io/pod";
/// The container's name follows.
pub const CONTAINER_SECCOMP: &str = "container.seccomp.security.alpha.kubernetes.io/";
/// The container's name follows.
pub const CONTAINER_APPARMOR: &str = "container.apparmor.security.beta.kubernetes.io/";
/// The kubelet puts this on the API server's copy of a static pod.
const MIRROR: &str = "kubernetes.io/config.mirror";

kubernetes_fields! {
    Pod {
        metadata: Metadata,
        spec: Spec,
    }

    Metadata {
        annotations: Annotations,
    }

    Spec {
        service_account_name: Option<String>,
        /// The deprecated spelling of `serviceAccountName`.
        service_account: Option<String>,
        automount_service_account_token: Option<bool>,
        host_network: bool,
        #[serde(rename = "hostPID")]
        host_pid: bool,
        #[serde(rename = "hostIPC")]
        host_ipc: bool,
        host_users: Option<bool>,
        os: Os,
        security_context: SecurityContext,
        init_containers: Vec<Container>,
        containers: Vec<Container>,
        volumes: Vec<Volume>,
    }

    Container {
        name: String,
        /// Admission ignores it, but it tells who owns the workload.
        image: Option<String>,
        ports: Vec<Port>,
        security_context: SecurityContext,
        liveness_probe: Handler,
        readiness_probe: Handler,
        startup_probe: Handler,
        lifecycle: Lifecycle,
        volume_mounts: PrivilegedMounts,
    }

    Port {
        container_port: i64,
        host_port: i64,
    }

    Lifecycle {
        post_start: Handler,
        pre_stop: Handler,
    }

    /// A probe or a hook.
    Handler {
        http_get: Endpoint,
        tcp_socket: Endpoint,
    }

    Endpoint {
        host: String,
    }

    /// The fields of a pod's and of a container's in one.
    SecurityContext {
        run_as_user: Option<i64>,
        run_as_non_root: Option<bool>,
        fs_group: Option<i64>,
        supplemental_groups: Vec<i64>,
        privileged: bool,
        allow_privilege_escalation: Option<bool>,
        read_only_root_filesystem: Option<bool>,
        capabilities: Capabilities,
        proc_mount: Option<String>,
        seccomp_profile: Option<Profile>,
        app_armor_profile: Option<Profile>,
        se_linux_options: Option<SeLinuxOptions>,
        windows_options: WindowsOptions,
        sysctls: Vec<Sysctl>,
    }

    Capabilities {
        add: Vec<String>,
        drop: Vec<String>,
    }

    /// Of seccomp or AppArmor.
    Profile {
        r#type: String,
        localhost_profile: Option<String>,
    }

    SeLinuxOptions {
        user: String,
        role: String,
        r#type: String,
        level: String,
    }

    WindowsOptions {
        host_process: bool,
    }

    Sysctl {
        name: String,
        value: String,
    }

    Os {
        name: String,
    }
}

/// The annotations that admission reads. Others are dropped.
#[derive(Debug, Default, Clone, PartialEq, Eq, Hash, Serialize)]
pub struct Annotations(pub BTreeMap<String, String>);

impl<'de> Deserialize<'de> for Annotations {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let all = BTreeMap::<String, serde_json::Value>::deserialize(deserializer)?;
        let read = all.into_iter().filter_map(|(key, value)| {
            let prefixes = [REQUIRED_SCC, POD_SECCOMP, CONTAINER_SECCOMP, CONTAINER_APPARMOR];
            match value.as_str()? {
                // Its value is a hash that differs by node.
                _ if key == MIRROR => Some((key, String::new())),
                value => prefixes.iter().any(|prefix| key.starts_with(prefix)).then(|| (key, value.to_owned())),
            }
        });
        Ok(Self(read.collect()))
    }
}

/// Where a container stands in its pod.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Slot {
    pub init: bool,
    pub index: usize,
}

impl Pod {
    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.metadata.annotations.0.get(key).map(String::as_str)
    }

    pub fn required_scc(&self) -> Option<&str> {
        self.annotation(REQUIRED_SCC).filter(|name| !name.is_empty())
    }

    pub fn service_account(&self) -> &str {
        let names = [&self.spec.service_account_name, &self.spec.service_account];
        names.into_iter().flatten().find(|name| !name.is_empty()).map_or("default", String::as_str)
    }

    pub fn is_static(&self) -> bool {
        self.annotation(MIRROR).is_some()
    }

    pub fn is_windows(&self) -> bool {
        self.spec.os.name == "windows"
    }

    /// Init containers first, as admission takes them.
    pub fn containers(&self) -> impl Iterator<Item = (Slot, &Container)> + Clone {
        let lists = [(true, &self.spec.init_containers), (false, &self.spec.containers)];
        lists.into_iter().flat_map(|(init, list)| {
            list.iter().enumerate().map(move |(index, container)| (Slot { init, index }, container))
        })
    }

    /// The pod's security context and each container's.
    pub fn contexts(&self) -> impl Iterator<Item = (Option<Slot>, &SecurityContext)> + Clone {
        let of_containers = self.containers().map(|(slot, container)| (Some(slot), &container.security_context));
        [(None, &self.spec.security_context)].into_iter().chain(of_containers)
    }

    pub fn container(&self, slot: Slot) -> &Container {
        &(if slot.init { &self.spec.init_containers } else { &self.spec.containers })[slot.index]
    }
}

impl Spec {
    pub fn containers_mut(&mut self) -> impl Iterator<Item = &mut Container> {
        self.init_containers.iter_mut().chain(&mut self.containers)
    }
}

impl Container {
    /// The probes and hooks that name a host: the field within the container, and the host.
    pub fn probe_hosts(&self) -> impl Iterator<Item = (String, &str)> {
        let handlers = [
            ("livenessProbe", &self.liveness_probe),
            ("readinessProbe", &self.readiness_probe),
            ("startupProbe", &self.startup_probe),
            ("lifecycle.postStart", &self.lifecycle.post_start),
            ("lifecycle.preStop", &self.lifecycle.pre_stop),
        ];
        handlers
            .into_iter()
            .flat_map(|(field, handler)| {
                [(field, "httpGet", &handler.http_get), (field, "tcpSocket", &handler.tcp_socket)]
            })
            .filter(|(_, _, endpoint)| !endpoint.host.is_empty())
            .map(|(field, action, endpoint)| (format!("{field}.{action}.host"), endpoint.host.as_str()))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn only_what_admission_reads_is_written_back() {
        let pod: super::Pod = serde_json::from_value(json!({
            "metadata": {"name": "web", "annotations": {"openshift.io/required-scc": "anyuid", "token": "hunter2"}},
            "spec": {
                "hostPID": true,
                "securityContext": null,
                "containers": [{"name": "web", "args": ["hunter2"], "env": [{"name": "A", "value": "hunter2"}]}],
                "volumes": [{"name": "key", "secret": {"secretName": "hunter2"}}, {"name": "bare"}],
            },
        }))
        .unwrap();
        let written = serde_json::to_value(&pod).unwrap();
        let volumes = json!([{"name": "key", "secret": {}}, {"name": "bare", "emptyDir": {}}]);
        let spec = json!({"hostPID": true, "containers": [{"name": "web"}], "volumes": volumes});
        assert_eq!(
            written,
            json!({"metadata": {"annotations": {"openshift.io/required-scc": "anyuid"}}, "spec": spec})
        );
        assert_eq!(serde_json::from_value::<super::Pod>(written).unwrap(), pod);
    }
}
