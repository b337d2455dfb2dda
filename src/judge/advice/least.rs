//! The strictest Pod Security level and the least powerful default SCC that would admit a pod.

use crate::model::checks::BASELINE_CAPABILITIES;
use crate::model::evidence::{NamespaceState, Needs, PodSpec};
use crate::model::{Level, Mechanism, Refusal, Rule, Violation};

/// Where an answer is not exact it is a lower bound: a message shows only what the SCCs that were tried refused.
#[derive(Default)]
pub struct Least {
    pub level: Option<Level>,
    pub level_exact: bool,
    pub scc: Option<&'static str>,
    pub scc_exact: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Ids {
    /// Those of the namespace.
    Range,
    /// From this id to 65534, inside the pod's own user namespace.
    Nested(i64),
    NonZero,
    Any,
}

#[derive(Clone, Copy, PartialEq)]
enum Seccomp {
    RuntimeDefault,
    Unset,
    Any,
}

#[derive(Clone, Copy)]
struct Scc {
    name: &'static str,
    /// The minor version of OpenShift 4 that brought it.
    since: u32,
    users: Ids,
    fs_groups: Ids,
    supplemental_groups: Ids,
    escalation: bool,
    capabilities: &'static [&'static str],
    seccomp: Seccomp,
    host_network: bool,
    host_pid_and_ipc: bool,
    volumes: &'static [&'static str],
    selinux: bool,
}

const COMMON_VOLUMES: [&str; 9] = [
    "configMap",
    "csi",
    "downwardAPI",
    "emptyDir",
    "ephemeral",
    "image",
    "persistentVolumeClaim",
    "projected",
    "secret",
];

const RESTRICTED: Scc = Scc {
    name: "restricted",
    since: 0,
    users: Ids::Range,
    fs_groups: Ids::Range,
    supplemental_groups: Ids::Any,
    escalation: true,
    capabilities: &[],
    seccomp: Seccomp::Unset,
    host_network: false,
    host_pid_and_ipc: false,
    volumes: &[],
    selinux: false,
};
const V2: Scc = Scc {
    since: 11,
    escalation: false,
    capabilities: &["NET_BIND_SERVICE"],
    seccomp: Seccomp::RuntimeDefault,
    ..RESTRICTED
};
const ANYUID: Scc = Scc { name: "anyuid", users: Ids::Any, fs_groups: Ids::Any, ..RESTRICTED };
const HOSTMOUNT: Scc = Scc { name: "hostmount-anyuid", volumes: &["hostPath", "nfs"], ..ANYUID };

const fn nested(scc: Scc, from: i64) -> Scc {
    Scc {
        since: 20,
        users: Ids::Nested(from),
        fs_groups: Ids::Nested(from),
        supplemental_groups: Ids::Nested(from),
        ..scc
    }
}

/// Least powerful first. They are no chain, so each is tested against all of the pod's needs. `privileged` fits any.
const DEFAULT_SCCS: [Scc; 12] = [
    nested(Scc { name: "restricted-v3", ..V2 }, 1000),
    Scc { name: "restricted-v2", ..V2 },
    RESTRICTED,
    Scc { name: "nonroot-v2", users: Ids::NonZero, fs_groups: Ids::Any, ..V2 },
    Scc { name: "nonroot", users: Ids::NonZero, ..ANYUID },
    ANYUID,
    nested(
        Scc { name: "nested-container", capabilities: &["SETUID", "SETGID"], seccomp: Seccomp::Any, ..RESTRICTED },
        0,
    ),
    Scc { name: "hostnetwork-v2", host_network: true, supplemental_groups: Ids::Range, ..V2 },
    Scc { name: "hostnetwork", host_network: true, supplemental_groups: Ids::Range, ..RESTRICTED },
    HOSTMOUNT,
    Scc { name: "hostmount-anyuid-v2", since: 17, selinux: true, ..HOSTMOUNT },
    Scc { name: "hostaccess", host_network: true, host_pid_and_ipc: true, volumes: &["hostPath"], ..RESTRICTED },
];

impl Least {
    pub fn of(
        refusal: &Refusal,
        spec: Option<&PodSpec>,
        namespace: Option<&NamespaceState>,
        release: Option<(u32, u32)>,
    ) -> Self {
        if !Mechanism::POD_SECURITY.contains(&refusal.mechanism) {
            return Self::default();
        }
        let mut needs = spec.map(|spec| spec.needs.clone()).unwrap_or_default();
        refusal.violations.iter().for_each(|violation| add_need(violation, refusal.mechanism, &mut needs));
        // Namespaces get their ranges from a billion up.
        let range = namespace.and_then(|state| state.scc_range("uid-range")?.split_once('/'));
        let range = range.and_then(|(from, len)| Some((from.parse::<i64>().ok()?, len.parse::<i64>().ok()?)));
        let refused_ids = refusal.mechanism == Mechanism::Scc
            && refusal.violations.iter().any(|violation| {
                matches!(violation.rule, Rule::RunAsUser | Rule::FsGroup)
                    && violation.provider.as_deref() != Some("restricted-v3")
            });
        let range = range.map_or(if refused_ids { 0..0 } else { 1_000_000_000..i64::MAX }, |(from, len)| {
            from..from.saturating_add(len)
        });
        let shipped = |scc: &&Scc| release.is_none_or(|release| release >= (4, scc.since));
        let scc = DEFAULT_SCCS
            .iter()
            .filter(shipped)
            .find(|scc| scc.admits(&needs, &range))
            .map_or("privileged", |scc| scc.name);
        let (level, level_exact) = match refusal.mechanism {
            Mechanism::Psa => psa_level(refusal),
            _ => (Some(level_of(&needs)), level_of(&needs) == Level::Privileged),
        };
        Self { level, level_exact, scc: Some(scc), scc_exact: spec.is_some() || scc == "privileged" }
    }
}

/// Pod Security lists every check that failed, so a whole message gives the exact level.
fn psa_level(refusal: &Refusal) -> (Option<Level>, bool) {
    let above = refusal.level.map(|level| if level == Level::Restricted { Level::Baseline } else { Level::Privileged });
    let levels = refusal.violations.iter().map(|violation| violation.least_level);
    let level = levels.clone().flatten().chain(above).max().or(Some(Level::Baseline));
    let whole = !refusal.truncated && levels.clone().all(|level| level.is_some());
    (level, whole || level == Some(Level::Privileged))
}

fn level_of(needs: &Needs) -> Level {
    let has_host = needs.host_network_or_ports || needs.host_pid_or_ipc || needs.volume_types.contains("hostPath");
    let odd_capability = needs.capabilities.iter().any(|name| !BASELINE_CAPABILITIES.contains(&name.as_str()));
    if needs.everything || has_host || odd_capability || needs.seccomp_types.contains("Unconfined") {
        Level::Privileged
    } else if needs.escalation
        || needs.user_ids.contains(&0)
        || needs.capabilities.iter().any(|name| name != "NET_BIND_SERVICE")
        || needs.volume_types.iter().any(|kind| !COMMON_VOLUMES.contains(&kind.as_str()))
    {
        Level::Baseline
    } else {
        Level::Restricted
    }
}

fn add_need(violation: &Violation, mechanism: Mechanism, needs: &mut Needs) {
    let (value, detail) =
        (violation.value.as_deref().unwrap_or_default(), violation.detail.as_deref().unwrap_or_default());
    let names = || value.split(", ").filter(|name| !name.is_empty()).map(str::to_owned);
    // `999`, `[]int64{1000, 2000}` or `[1000,2000]`
    let ids = || {
        value.trim_start_matches("[]int64").split(|c: char| !c.is_ascii_digit()).filter_map(|id| id.parse::<i64>().ok())
    };
    match violation.rule {
        Rule::HostNetwork | Rule::HostPorts => needs.host_network_or_ports = true,
        Rule::HostPid | Rule::HostIpc => needs.host_pid_or_ipc = true,
        Rule::HostPath => needs.volume_types.extend(["hostPath".to_owned()]),
        Rule::VolumeType => needs.volume_types.extend(names()),
        Rule::Privileged | Rule::Sysctls => needs.everything = true,
        // Pod Security also objects to a field that is merely unset, which an SCC would fill in.
        Rule::PrivilegeEscalation => needs.escalation |= value == "true",
        Rule::CapabilitiesAdd => needs.capabilities.extend(names()),
        Rule::RunAsUser if mechanism == Mechanism::Psa => needs.user_ids.extend([0]),
        Rule::RunAsUser => needs.user_ids.extend(ids()),
        Rule::FsGroup => needs.fs_groups.extend(ids()),
        Rule::SupplementalGroups => needs.supplemental_groups.extend(ids()),
        Rule::Selinux => needs.selinux = true,
        Rule::Seccomp if detail == "seccomp may not be set" => {
            needs.seccomp_types.extend(["RuntimeDefault".to_owned()])
        }
        Rule::Seccomp if !detail.contains("must set") && !detail.is_empty() => {
            needs
                .seccomp_types
                .insert(if detail.starts_with("localhost") { "Localhost" } else { "Unconfined" }.to_owned());
        }
        _ => {}
    }
}

impl Scc {
    fn admits(&self, needs: &Needs, range: &std::ops::Range<i64>) -> bool {
        let allows = |ids: Ids, wanted: &std::collections::BTreeSet<i64>| match ids {
            Ids::Range => wanted.iter().all(|id| range.contains(id)),
            Ids::Nested(from) => needs.own_user_namespace && wanted.iter().all(|id| (from..=65534).contains(id)),
            Ids::NonZero => !wanted.contains(&0),
            Ids::Any => true,
        };
        let profile = |kind: &String| {
            self.seccomp == Seccomp::Any || self.seccomp == Seccomp::RuntimeDefault && kind == "RuntimeDefault"
        };
        !needs.everything
            && allows(self.users, &needs.user_ids)
            && allows(self.fs_groups, &needs.fs_groups)
            && allows(self.supplemental_groups, &needs.supplemental_groups)
            && (self.escalation || !needs.escalation)
            && (self.host_network || !needs.host_network_or_ports)
            && (self.host_pid_and_ipc || !needs.host_pid_or_ipc)
            && (self.selinux || !needs.selinux)
            && needs.capabilities.iter().all(|name| self.capabilities.contains(&name.as_str()))
            && needs.seccomp_types.iter().all(profile)
            && needs
                .volume_types
                .iter()
                .all(|kind| COMMON_VOLUMES.iter().chain(self.volumes).any(|allowed| allowed == kind))
    }
}
