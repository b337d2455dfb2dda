//! A pod may set only the sysctls that affect nothing but itself.

use super::check::{Check, Scope, Version, Wording};
use crate::admission::objection::{Mend, Objection};
use crate::model::pod::{Pod, Sysctl};
use crate::model::{Level, Rule};

pub const BASELINE: Check = Check {
    id: "sysctls",
    level: Level::Baseline,
    since: 0,
    replaces: None,
    refuses: "a sysctl that is not on its version's list of safe ones",
    wordings: &[FORBIDDEN],
    find,
    example: r#"{"securityContext": {"sysctls": [{"name": "kernel.msgmax", "value": "1"}]}}"#,
};

const FORBIDDEN: Wording =
    Wording::new("forbidden sysctls", Rule::Sysctls, "securityContext.sysctls", Level::Privileged)
        .mended(Scope::Pod, "null");

/// The minor version of Kubernetes from which this sysctl counts as safe.
pub fn safe_since(name: &str) -> Option<u32> {
    if name == "kernel.shm_rmid_forced" {
        return Some(0);
    }
    match name.strip_prefix("net.ipv4.")? {
        "ip_local_port_range" | "tcp_syncookies" | "ping_group_range" | "ip_unprivileged_port_start" => Some(0),
        "ip_local_reserved_ports" => Some(27),
        "tcp_keepalive_time" | "tcp_keepalive_intvl" | "tcp_keepalive_probes" | "tcp_fin_timeout" => Some(29),
        "tcp_rmem" | "tcp_wmem" => Some(32),
        _ => None,
    }
}

fn find(pod: &Pod, version: Version) -> Vec<Objection> {
    let is_unsafe = |sysctl: &&Sysctl| safe_since(&sysctl.name).is_none_or(|since| since > version.minor);
    pod.spec.security_context.sysctls.iter().filter(is_unsafe).map(objection).collect()
}

pub fn objection(sysctl: &Sysctl) -> Objection {
    Objection {
        mend: Mend::Remove(sysctl.name.clone()),
        ..FORBIDDEN.at(None, format!("sets the sysctl {}", sysctl.name))
    }
}
