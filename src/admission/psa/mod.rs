//! Pod Security Admission. Each file defines the checks of one subject: versions, wording, mend and an example.

mod apparmor;
mod capabilities;
mod check;
mod escalation;
mod host_namespaces;
mod host_ports;
mod host_probes;
mod host_process;
mod non_root;
mod privileged;
mod proc_mount;
mod seccomp;
mod selinux;
mod sysctls;
mod volumes;

pub use capabilities::BASELINE_CAPABILITIES;
pub(super) use capabilities::added as added_capabilities;
pub use check::{Check, Version, Wording};
pub(super) use host_namespaces::find as host_namespaces;
pub(super) use host_ports::find as host_ports;
pub(super) use privileged::find as privileged;
pub(super) use selinux::allows as allows_selinux;
pub(super) use sysctls::{objection as sysctl_objection, safe_since as safe_sysctl_since};
pub use volumes::RESTRICTED_VOLUMES;
pub(super) use volumes::objection as volume_objection;

use super::objection::Objection;
use super::platform::Platform;
use crate::model::Level;
use crate::model::pod::Pod;

/// In the order of the API server's messages.
pub static CHECKS: [Check; 19] = [
    apparmor::BASELINE,
    capabilities::BASELINE,
    host_namespaces::BASELINE,
    volumes::BASELINE,
    host_ports::BASELINE,
    host_probes::BASELINE,
    privileged::BASELINE,
    proc_mount::BASELINE,
    selinux::BASELINE,
    seccomp::BASELINE,
    sysctls::BASELINE,
    host_process::BASELINE,
    escalation::RESTRICTED,
    capabilities::RESTRICTED,
    proc_mount::RESTRICTED,
    volumes::RESTRICTED,
    non_root::PROMISED,
    non_root::NOT_UID_0,
    seccomp::RESTRICTED,
];

pub fn wordings() -> impl Iterator<Item = &'static Wording> + Clone {
    CHECKS.iter().flat_map(|check| check.wordings)
}

/// The checks that `platform` applies for a label's version. A version that it does not know yet acts as `latest`.
pub fn version(platform: Platform, pinned: Option<u32>) -> Version {
    let minor = pinned.unwrap_or(u32::MAX).min(platform.kubernetes());
    // These two releases turn it on by a feature gate, for every version.
    let is_gated = matches!(platform, Platform::OpenShift(4, 20 | 21));
    Version { minor, trusts_user_namespaces: minor >= 35 || is_gated }
}

fn applied(level: Level, version: Version) -> impl Iterator<Item = &'static Check> {
    let due = move || CHECKS.iter().filter(move |check| level <= check.level && check.since <= version.minor);
    due().filter(move |check| due().all(|other| other.replaces != Some(check.id)))
}

pub fn objections(pod: &Pod, level: Level, version: Version) -> Vec<Objection> {
    applied(level, version).flat_map(|check| (check.find)(pod, version)).collect()
}

/// The strictest level that admits the pod.
pub fn least_level(pod: &Pod, version: Version) -> Level {
    let admits = |level: &Level| applied(*level, version).all(|check| (check.find)(pod, version).is_empty());
    [Level::Restricted, Level::Baseline].into_iter().find(admits).unwrap_or(Level::Privileged)
}
