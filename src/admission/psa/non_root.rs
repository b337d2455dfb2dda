//! A pod must promise not to run as root, unless it has a user namespace of its own.

use super::check::{Check, Scope, Version, Wording};
use crate::admission::objection::Objection;
use crate::model::pod::Pod;
use crate::model::{Level, Rule};

pub const PROMISED: Check = Check {
    id: "runAsNonRoot",
    level: Level::Restricted,
    since: 0,
    replaces: None,
    refuses: "a container without `runAsNonRoot: true`; from 1.35 not with `hostUsers: false`",
    wordings: &[NOT_PROMISED],
    find: find_promise,
    example: r#"{"containers": [{"name": "a"}]}"#,
};

pub const NOT_UID_0: Check = Check {
    id: "runAsUser",
    level: Level::Restricted,
    since: 23,
    replaces: None,
    refuses: "`runAsUser: 0`; from 1.35 not with `hostUsers: false`",
    wordings: &[UID_0],
    find: find_root,
    example: r#"{"containers": [{"name": "a", "securityContext": {"runAsUser": 0}}]}"#,
};

const NOT_PROMISED: Wording =
    Wording::new("runAsNonRoot != true", Rule::RunAsNonRoot, "securityContext.runAsNonRoot", Level::Baseline)
        .mended(Scope::Both, "true");
const UID_0: Wording = Wording::new("runAsUser=0", Rule::RunAsUser, "securityContext.runAsUser", Level::Baseline)
    .mended(Scope::Both, "null");

fn find_promise(pod: &Pod, version: Version) -> Vec<Objection> {
    if version.spares_user_namespace(pod) {
        return Vec::new();
    }
    let denying = pod.contexts().filter(|(_, context)| context.run_as_non_root == Some(false));
    let mut found: Vec<_> = denying.map(|(slot, _)| NOT_PROMISED.at(slot, "sets runAsNonRoot to false")).collect();
    let is_unsaid = pod.spec.security_context.run_as_non_root.is_none()
        && pod.containers().any(|(_, container)| container.security_context.run_as_non_root.is_none());
    found.extend(is_unsaid.then(|| NOT_PROMISED.unset_at(None, "does not set runAsNonRoot to true")));
    found
}

fn find_root(pod: &Pod, version: Version) -> Vec<Objection> {
    let roots =
        pod.contexts().filter(|(_, context)| context.run_as_user == Some(0) && !version.spares_user_namespace(pod));
    roots.map(|(slot, _)| UID_0.at(slot, "runs as UID 0")).collect()
}
