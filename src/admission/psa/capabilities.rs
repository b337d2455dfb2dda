//! Which capabilities a container may add, and that it must drop the others.

use super::check::{Check, Scope, Version, Wording};
use crate::admission::objection::{Mend, Objection};
use crate::model::pod::Pod;
use crate::model::{Level, Rule};

pub const BASELINE: Check = Check {
    id: "capabilities_baseline",
    level: Level::Baseline,
    since: 0,
    replaces: None,
    refuses: "added capabilities beyond the 13 that container runtimes give by default",
    wordings: &[NON_DEFAULT],
    find: |pod, _| added(pod, |name| BASELINE_CAPABILITIES.contains(&name)),
    example: r#"{"containers": [{"name": "a", "securityContext": {"capabilities": {"add": ["NET_ADMIN"]}}}]}"#,
};

pub const RESTRICTED: Check = Check {
    id: "capabilities_restricted",
    level: Level::Restricted,
    since: 22,
    replaces: Some("capabilities_baseline"),
    refuses: "a container that does not drop `ALL`, or adds any but `NET_BIND_SERVICE`",
    wordings: &[ADDED, NOT_DROPPED],
    find: find_restricted,
    example: r#"{"containers": [{"name": "a", "securityContext": {"capabilities": {"add": ["CHOWN"]}}}]}"#,
};

pub const BASELINE_CAPABILITIES: [&str; 13] = [
    "AUDIT_WRITE",
    "CHOWN",
    "DAC_OVERRIDE",
    "FOWNER",
    "FSETID",
    "KILL",
    "MKNOD",
    "NET_BIND_SERVICE",
    "SETFCAP",
    "SETGID",
    "SETPCAP",
    "SETUID",
    "SYS_CHROOT",
];

const NON_DEFAULT: Wording = Wording::new(
    "non-default capabilities",
    Rule::CapabilitiesAdd,
    "securityContext.capabilities.add",
    Level::Privileged,
)
.mended(Scope::Container, "null");
const ADDED: Wording = Wording::new(
    "unrestricted capabilities",
    Rule::CapabilitiesAdd,
    "securityContext.capabilities.add",
    Level::Baseline,
)
.when("must not include")
.mended(Scope::Container, "null");
const NOT_DROPPED: Wording = Wording::new(
    "unrestricted capabilities",
    Rule::CapabilitiesDrop,
    "securityContext.capabilities.drop",
    Level::Baseline,
)
.mended(Scope::Container, r#"["ALL"]"#);

/// The added capabilities that are not allowed.
pub fn added(pod: &Pod, is_allowed: impl Fn(&str) -> bool) -> Vec<Objection> {
    let all = pod
        .containers()
        .flat_map(|(slot, container)| container.security_context.capabilities.add.iter().map(move |name| (slot, name)));
    all.filter(|(_, name)| !is_allowed(name))
        .map(|(slot, name)| Objection {
            mend: Mend::Remove(name.clone()),
            ..ADDED.at(Some(slot), format!("adds the capability {name}"))
        })
        .collect()
}

fn find_restricted(pod: &Pod, version: Version) -> Vec<Objection> {
    if version.spares_windows(pod) {
        return Vec::new();
    }
    let keeping = pod
        .containers()
        .filter(|(_, container)| !container.security_context.capabilities.drop.iter().any(|name| name == "ALL"));
    let not_dropped = keeping.map(|(slot, _)| NOT_DROPPED.unset_at(Some(slot), "does not drop all capabilities"));
    not_dropped.chain(added(pod, |name| name == "NET_BIND_SERVICE")).collect()
}
