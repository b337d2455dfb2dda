//! What a pod's spec asks for, as far as pod security cares.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::wire::{List, OrDefault, Strings, filled};
use crate::model::evidence::{self, Needs, PodSpec};

/// The sysctls that every default SCC allows.
const SAFE_SYSCTLS: [&str; 6] = [
    "kernel.shm_rmid_forced",
    "net.ipv4.ip_local_port_range",
    "net.ipv4.ip_local_reserved_ports",
    "net.ipv4.ip_unprivileged_port_start",
    "net.ipv4.ping_group_range",
    "net.ipv4.tcp_",
];

#[derive(Deserialize)]
pub struct Template {
    metadata: OrDefault<TemplateMetadata>,
    spec: OrDefault<Spec>,
}

#[derive(Deserialize, Default)]
struct TemplateMetadata {
    annotations: Strings,
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase")]
pub struct Spec {
    service_account_name: Option<String>,
    host_network: OrDefault<bool>,
    #[serde(rename = "hostPID")]
    host_pid: OrDefault<bool>,
    #[serde(rename = "hostIPC")]
    host_ipc: OrDefault<bool>,
    host_users: Option<bool>,
    security_context: OrDefault<SecurityContext>,
    init_containers: List<Container>,
    containers: List<Container>,
    /// A volume's type is the one key beside its name.
    volumes: List<BTreeMap<String, IgnoredAny>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Container {
    name: String,
    image: Option<String>,
    ports: List<Port>,
    security_context: OrDefault<SecurityContext>,
    liveness_probe: OrDefault<Handler>,
    readiness_probe: OrDefault<Handler>,
    startup_probe: OrDefault<Handler>,
    lifecycle: OrDefault<Lifecycle>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Port {
    container_port: u64,
    host_port: OrDefault<u64>,
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase")]
struct Lifecycle {
    post_start: OrDefault<Handler>,
    pre_stop: OrDefault<Handler>,
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase")]
struct Handler {
    http_get: OrDefault<Endpoint>,
    tcp_socket: OrDefault<Endpoint>,
}

#[derive(Deserialize, Default)]
struct Endpoint {
    host: OrDefault<String>,
}

/// The pod's and the containers' in one.
#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase")]
struct SecurityContext {
    run_as_user: Option<i64>,
    fs_group: Option<i64>,
    supplemental_groups: List<i64>,
    privileged: OrDefault<bool>,
    allow_privilege_escalation: OrDefault<bool>,
    capabilities: OrDefault<Capabilities>,
    seccomp_profile: Option<Typed>,
    se_linux_options: Strings,
    sysctls: List<Named>,
}

#[derive(Deserialize, Default)]
struct Capabilities {
    add: List<String>,
}

#[derive(Deserialize)]
struct Typed {
    r#type: String,
}

#[derive(Deserialize)]
struct Named {
    name: String,
}

impl Template {
    pub fn into_spec(self) -> PodSpec {
        self.spec.0.into_spec(&self.metadata.annotations)
    }
}

impl Spec {
    pub fn into_spec(self, annotations: &Strings) -> PodSpec {
        let mut needs = Needs {
            volume_types: self
                .volumes
                .iter()
                .flat_map(|volume| volume.keys())
                .filter(|key| *key != "name")
                .cloned()
                .collect(),
            host_network_or_ports: *self.host_network,
            host_pid_or_ipc: *self.host_pid || *self.host_ipc,
            own_user_namespace: self.host_users == Some(false),
            ..Needs::default()
        };
        self.security_context.0.add_to(&mut needs);
        let all = self.init_containers.0.into_iter().map(|container| (true, container));
        let mut containers = Vec::new();
        for (init, container) in all.chain(self.containers.0.into_iter().map(|container| (false, container))) {
            let bound = container.ports.iter().filter(|port| *port.host_port > 0 || *self.host_network);
            let host_ports: Vec<u64> = bound.map(|port| port.container_port).collect();
            needs.host_network_or_ports |= !host_ports.is_empty();
            let probe_hosts = container.probe_hosts();
            container.security_context.0.add_to(&mut needs);
            containers.push(evidence::Container {
                name: container.name,
                init,
                image: container.image,
                host_ports,
                probe_hosts,
            });
        }
        PodSpec {
            service_account: filled(self.service_account_name).or(Some("default".to_owned())),
            required_scc: annotations.get("openshift.io/required-scc").cloned(),
            containers,
            needs,
        }
    }
}

impl Container {
    fn probe_hosts(&self) -> Vec<Vec<&'static str>> {
        let handlers: [(&[&str], &Handler); 5] = [
            (&["livenessProbe"], &self.liveness_probe),
            (&["readinessProbe"], &self.readiness_probe),
            (&["startupProbe"], &self.startup_probe),
            (&["lifecycle", "postStart"], &self.lifecycle.post_start),
            (&["lifecycle", "preStop"], &self.lifecycle.pre_stop),
        ];
        let endpoints = handlers.into_iter().flat_map(|(path, handler)| {
            [(path, "httpGet", &handler.http_get), (path, "tcpSocket", &handler.tcp_socket)]
        });
        endpoints
            .filter(|(_, _, endpoint)| !endpoint.host.is_empty())
            .map(|(path, action, _)| [path, &[action]].concat())
            .collect()
    }
}

impl SecurityContext {
    fn add_to(self, needs: &mut Needs) {
        needs.user_ids.extend(self.run_as_user);
        needs.fs_groups.extend(self.fs_group);
        needs.supplemental_groups.extend(self.supplemental_groups.0);
        needs.capabilities.extend(self.capabilities.0.add.0);
        needs.seccomp_types.extend(self.seccomp_profile.map(|profile| profile.r#type));
        needs.escalation |= *self.allow_privilege_escalation;
        // A level alone may well be the namespace's own, which SCC admission would have filled in.
        needs.selinux |= self.se_linux_options.keys().any(|option| option != "level");
        let is_unsafe = |sysctl: &Named| !SAFE_SYSCTLS.iter().any(|safe| sysctl.name.starts_with(safe));
        needs.everything |= *self.privileged || self.sysctls.iter().any(is_unsafe);
    }
}
