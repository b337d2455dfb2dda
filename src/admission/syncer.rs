//! OpenShift's label syncer, which labels a namespace by the SCCs that its service accounts may use.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use super::cluster::Cluster;
use super::namespace::{Allocation, ENFORCE_VERSION, Namespace, SYNC_LABEL};
use super::platform::Platform;
use super::psa;
use super::scc::{Provider, Scc};
use crate::model::Level;

/// The namespaces that the payload labels itself.
const SYSTEM_NAMESPACES: &str = include_str!("system_namespaces.txt");

pub fn is_system_namespace(name: &str) -> bool {
    static NAMES: LazyLock<BTreeSet<&str>> = LazyLock::new(|| SYSTEM_NAMESPACES.lines().collect());
    NAMES.contains(name)
}

/// Whether the syncer writes this namespace's labels, as far as its name and its opt-in label decide.
pub fn manages(namespace: &Namespace) -> bool {
    let by_default = || !namespace.name.starts_with("openshift-");
    let opted = namespace.label(SYNC_LABEL).and_then(|choice| choice.parse().ok());
    opted.unwrap_or_else(by_default) && !is_system_namespace(&namespace.name)
}

/// Whether a live namespace's `enforce` label looks like the syncer's, which writes a version and all three modes alike.
pub fn wrote_enforce(namespace: &Namespace) -> bool {
    let level = namespace.level("enforce");
    let has_version = namespace.label(ENFORCE_VERSION).is_some();
    manages(namespace)
        && has_version
        && level.is_some()
        && ["warn", "audit"].iter().all(|mode| namespace.level(mode) == level)
}

/// The `enforce` level that the syncer gives the namespace, if it gives one.
///
/// A live namespace's label is the syncer's last word, and a manifest's label is its author's unless it opts in.
pub(super) fn enforced_level(cluster: &Cluster, namespace: &Namespace, allocation: &Allocation) -> Option<Level> {
    let writes_enforce = cluster.platform().since(11) && cluster.default_level() != Level::Privileged;
    let may_overwrite = !namespace.live && namespace.label(SYNC_LABEL) == Some("true");
    if !writes_enforce || !manages(namespace) || namespace.level("enforce").is_some() && !may_overwrite {
        return None;
    }
    let usable = cluster.grants_in(&namespace.name);
    let by_grants = cluster.sccs().filter(|scc| usable.contains(&scc.name)).map(|scc| level_of(scc, allocation));
    // It has written these two from grants that a dump does not show.
    let written = ["warn", "audit"].into_iter().filter(|_| namespace.live).filter_map(|mode| namespace.level(mode));
    by_grants.chain(written).max()
}

/// The strictest level that admits all that the SCC admits, by the syncer's own rules.
pub(super) fn level_of(scc: &Scc, allocation: &Allocation) -> Level {
    let provider = Provider::new(scc, allocation, Platform::NEWEST);
    let adds_beyond = |known: &[&str]| scc.allowed_capabilities.iter().any(|name| !known.contains(&name.as_str()));
    let reaches_host = scc.allow_host_dir_volume_plugin
        || scc.allow_host_network
        || scc.allow_host_ports
        || scc.allow_host_pid
        || scc.allow_host_ipc
        || scc.allow_privileged_container;
    if reaches_host
        || adds_beyond(&psa::BASELINE_CAPABILITIES)
        || scc.allowed_unsafe_sysctls.iter().any(|name| psa::safe_sysctl_since(name) != Some(0))
        || provider.selinux.as_ref().is_none_or(|options| !psa::allows_selinux(options, 0))
        || scc.seccomp_profiles.iter().any(|name| name == "*" || name == "unconfined")
    {
        return Level::Privileged;
    }
    let allows_root = provider.users.as_ref().map_or(!provider.demands_non_root(), |users| *users.start() == 0);
    if allows_root
        || scc.allows_escalation()
        || adds_beyond(&["NET_BIND_SERVICE"])
        || !scc.required_drop_capabilities.iter().any(|name| name == "ALL")
        || scc.volume_types().any(|kind| kind != "none" && !psa::RESTRICTED_VOLUMES.contains(&kind))
        || scc.seccomp_profiles.is_empty()
    {
        return Level::Baseline;
    }
    Level::Restricted
}
