//! A container must say that its processes cannot gain privileges.

use super::check::{Check, Scope, Version, Wording};
use crate::admission::objection::Objection;
use crate::model::pod::Pod;
use crate::model::{Level, Rule};

pub const RESTRICTED: Check = Check {
    id: "allowPrivilegeEscalation",
    level: Level::Restricted,
    since: 8,
    replaces: None,
    refuses: "a container without `allowPrivilegeEscalation: false`",
    wordings: &[ALLOWED],
    find,
    example: r#"{"containers": [{"name": "a"}]}"#,
};

const ALLOWED: Wording = Wording::new(
    "allowPrivilegeEscalation != false",
    Rule::PrivilegeEscalation,
    "securityContext.allowPrivilegeEscalation",
    Level::Baseline,
)
.mended(Scope::Container, "false");

fn find(pod: &Pod, version: Version) -> Vec<Objection> {
    let containers = pod.containers().filter(|_| !version.spares_windows(pod));
    let found =
        containers.filter_map(|(slot, container)| match container.security_context.allow_privilege_escalation {
            Some(false) => None,
            Some(true) => Some(ALLOWED.at(Some(slot), "allows privilege escalation")),
            None => Some(ALLOWED.unset_at(Some(slot), "does not set allowPrivilegeEscalation to false")),
        });
    found.collect()
}
