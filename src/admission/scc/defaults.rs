//! The SCCs that each release installs, each written as its difference from another.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use super::definition::{GroupStrategy, IdRange, Scc, SeLinuxStrategy, Strategy, UserStrategy};
use super::order::admission_order;
use crate::admission::platform::Platform;
use crate::model::pod::SeLinuxOptions;

/// The default SCCs by what a holder could do with them. They form no chain, so a later one may refuse what an earlier admits.
pub const LEAST_POWER_FIRST: [&str; 13] = [
    "restricted-v3",
    "restricted-v2",
    "restricted",
    "nonroot-v2",
    "nonroot",
    "anyuid",
    "nested-container",
    "hostnetwork-v2",
    "hostnetwork",
    "hostmount-anyuid",
    "hostmount-anyuid-v2",
    "hostaccess",
    "privileged",
];

/// What a newly installed cluster lets every user use. One that was born before 4.11 also keeps `restricted`.
pub fn granted_to_everyone(platform: Platform) -> &'static [&'static str] {
    match platform {
        _ if platform.since(20) => &["restricted-v2", "restricted-v3"],
        _ if platform.since(11) => &["restricted-v2"],
        _ => &["restricted"],
    }
}

/// In the order in which admission tries them. Every denial needs them, so each platform's are made once.
pub fn defaults(platform: Platform) -> Vec<Arc<Scc>> {
    static MADE: LazyLock<Mutex<HashMap<Platform, Vec<Arc<Scc>>>>> = LazyLock::new(Mutex::default);
    let make = || {
        let mut sccs = installed_on(platform);
        sccs.sort_by(admission_order);
        sccs.into_iter().map(Arc::new).collect()
    };
    MADE.lock().unwrap_or_else(PoisonError::into_inner).entry(platform).or_insert_with(make).clone()
}

fn installed_on(platform: Platform) -> Vec<Scc> {
    if !platform.has_sccs() {
        return Vec::new();
    }
    let restricted = restricted(platform);
    let nonroot = Scc { run_as_user: user(Strategy::MustRunAsNonRoot), fs_group: any_group(), ..restricted.clone() };
    let anyuid =
        Scc { run_as_user: user(Strategy::RunAsAny), required_drop_capabilities: list(&["MKNOD"]), ..nonroot.clone() };
    let networked = Scc { allow_host_network: true, allow_host_ports: true, ..restricted.clone() };
    let hostnetwork = Scc { supplemental_groups: namespace_groups(), ..networked.clone() };
    let hostaccess =
        Scc { allow_host_pid: true, allow_host_ipc: true, allow_host_dir_volume_plugin: true, ..networked };
    let mut hostmount = Scc { allow_host_dir_volume_plugin: true, ..anyuid.clone() };
    hostmount.volumes.get_or_insert_default().push("nfs".to_owned());
    let recycler = list(&["system:serviceaccount:openshift-infra:pv-recycler-controller"]);
    // Each with the minor version of OpenShift 4 that brought it.
    let all = [
        (20, "restricted-v3", in_user_namespace(hardened(&restricted), 1000)),
        (11, "restricted-v2", hardened(&restricted)),
        (11, "nonroot-v2", hardened(&nonroot)),
        (11, "hostnetwork-v2", hardened(&hostnetwork)),
        (20, "nested-container", nested_container(&restricted)),
        (17, "hostmount-anyuid-v2", Scc { se_linux_context: SeLinuxStrategy::default(), ..hostmount.clone() }),
        (0, "restricted", restricted),
        (0, "nonroot", nonroot),
        (0, "anyuid", Scc { priority: Some(10), groups: list(&["system:cluster-admins"]), ..anyuid }),
        (0, "hostnetwork", hostnetwork),
        (0, "hostmount-anyuid", Scc { users: recycler, ..hostmount }),
        (0, "hostaccess", hostaccess),
        (0, "privileged", privileged()),
    ];
    let installed = all.into_iter().filter(|(since, ..)| *since == 0 || platform.since(*since));
    installed.map(|(_, name, scc)| Scc { name: name.to_owned(), ..scc }.with_defaults()).collect()
}

fn restricted(platform: Platform) -> Scc {
    let mut volumes = list(&["configMap", "downwardAPI", "emptyDir", "persistentVolumeClaim", "projected", "secret"]);
    let later = [(12, "ephemeral"), (13, "csi"), (20, "image")];
    volumes.extend(later.into_iter().filter(|(since, _)| platform.since(*since)).map(|(_, kind)| kind.to_owned()));
    Scc {
        run_as_user: user(Strategy::MustRunAsRange),
        se_linux_context: SeLinuxStrategy { r#type: Strategy::MustRunAs, se_linux_options: None },
        fs_group: namespace_groups(),
        required_drop_capabilities: list(&["KILL", "MKNOD", "SETUID", "SETGID"]),
        volumes: Some(volumes),
        ..Scc::default()
    }
}

/// What the suffix `-v2` stands for.
fn hardened(scc: &Scc) -> Scc {
    Scc {
        allow_privilege_escalation: Some(false),
        allowed_capabilities: list(&["NET_BIND_SERVICE"]),
        required_drop_capabilities: list(&["ALL"]),
        seccomp_profiles: list(&["runtime/default"]),
        ..scc.clone()
    }
}

/// Ids from `min` up, inside the pod's own user namespace.
fn in_user_namespace(scc: Scc, min: i64) -> Scc {
    let max = 65534;
    let groups = GroupStrategy { r#type: Strategy::MustRunAs, ranges: vec![IdRange { min, max }] };
    Scc {
        user_namespace_level: Some("RequirePodLevel".to_owned()),
        run_as_user: UserStrategy {
            uid_range_min: Some(min),
            uid_range_max: Some(max),
            ..user(Strategy::MustRunAsRange)
        },
        fs_group: groups.clone(),
        supplemental_groups: groups,
        ..scc
    }
}

fn nested_container(restricted: &Scc) -> Scc {
    let engine = SeLinuxOptions { r#type: "container_engine_t".to_owned(), ..SeLinuxOptions::default() };
    Scc {
        allowed_capabilities: list(&["SETUID", "SETGID"]),
        required_drop_capabilities: Vec::new(),
        seccomp_profiles: list(&["*"]),
        se_linux_context: SeLinuxStrategy { r#type: Strategy::MustRunAs, se_linux_options: Some(engine) },
        ..in_user_namespace(restricted.clone(), 0)
    }
}

fn privileged() -> Scc {
    Scc {
        allow_privileged_container: true,
        allow_host_network: true,
        allow_host_ports: true,
        allow_host_pid: true,
        allow_host_ipc: true,
        allow_host_dir_volume_plugin: true,
        allowed_capabilities: list(&["*"]),
        allowed_unsafe_sysctls: list(&["*"]),
        seccomp_profiles: list(&["*"]),
        users: list(&["system:admin", "system:serviceaccount:openshift-infra:build-controller"]),
        groups: list(&["system:cluster-admins", "system:nodes", "system:masters"]),
        ..Scc::default()
    }
}

fn user(strategy: Strategy) -> UserStrategy {
    UserStrategy { r#type: strategy, ..UserStrategy::default() }
}

fn any_group() -> GroupStrategy {
    GroupStrategy::default()
}

fn namespace_groups() -> GroupStrategy {
    GroupStrategy { r#type: Strategy::MustRunAs, ranges: Vec::new() }
}

fn list(items: &[&str]) -> Vec<String> {
    items.iter().map(|&item| item.to_owned()).collect()
}
