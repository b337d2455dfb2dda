//! A container may not unmask `/proc`. Only `baseline` allows that inside a user namespace.

use super::check::{Check, Scope, Wording};
use crate::admission::objection::Objection;
use crate::model::pod::Pod;
use crate::model::{Level, Rule};

pub const BASELINE: Check = Check {
    id: "procMount",
    level: Level::Baseline,
    since: 0,
    replaces: None,
    refuses: "a `procMount` other than `Default`; from 1.35 not with `hostUsers: false`",
    wordings: &[UNMASKED],
    find: |pod, version| if version.spares_user_namespace(pod) { Vec::new() } else { find(pod) },
    example: r#"{"containers": [{"name": "a", "securityContext": {"procMount": "Unmasked"}}]}"#,
};

pub const RESTRICTED: Check = Check {
    id: "procMount_restricted",
    level: Level::Restricted,
    since: 35,
    replaces: Some("procMount"),
    refuses: "a `procMount` other than `Default`",
    wordings: &[],
    find: |pod, _| find(pod),
    example: r#"{"hostUsers": false, "containers": [{"name": "a", "securityContext": {"procMount": "Unmasked"}}]}"#,
};

const UNMASKED: Wording = Wording::new("procMount", Rule::ProcMount, "securityContext.procMount", Level::Privileged)
    .mended(Scope::Container, "null");

fn find(pod: &Pod) -> Vec<Objection> {
    let unmasked = pod
        .containers()
        .filter(|(_, container)| container.security_context.proc_mount.as_ref().is_some_and(|kind| kind != "Default"));
    unmasked.map(|(slot, _)| UNMASKED.at(Some(slot), "unmasks /proc")).collect()
}
