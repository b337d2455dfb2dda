//! A pod may not turn seccomp off, and under `restricted` must turn it on.

use super::check::{Check, Scope, Version, Wording};
use crate::admission::objection::Objection;
use crate::model::pod::{CONTAINER_SECCOMP, POD_SECCOMP, Pod};
use crate::model::{Level, Rule};

pub const BASELINE: Check = Check {
    id: "seccompProfile_baseline",
    level: Level::Baseline,
    since: 0,
    replaces: None,
    refuses: "the seccomp profile `Unconfined`; before 1.19 only in an annotation",
    wordings: &[UNCONFINED, ANNOTATED],
    find: |pod, version| if version.minor < 19 { annotated(pod) } else { unconfined(pod) },
    example: r#"{"containers": [{"name": "a", "securityContext": {"seccompProfile": {"type": "Unconfined"}}}]}"#,
};

pub const RESTRICTED: Check = Check {
    id: "seccompProfile_restricted",
    level: Level::Restricted,
    since: 19,
    replaces: Some("seccompProfile_baseline"),
    refuses: "a container without a seccomp profile, or with `Unconfined`",
    wordings: &[UNSET],
    find: find_restricted,
    example: r#"{"containers": [{"name": "a"}]}"#,
};

const UNCONFINED: Wording =
    Wording::new("seccompProfile", Rule::Seccomp, "securityContext.seccompProfile.type", Level::Privileged)
        .when("must not set")
        .mended(Scope::Both, r#""RuntimeDefault""#);
const ANNOTATED: Wording = Wording::new("seccompProfile", Rule::Seccomp, "metadata.annotations", Level::Privileged)
    .when("forbidden annotation");
const UNSET: Wording =
    Wording::new("seccompProfile", Rule::Seccomp, "securityContext.seccompProfile.type", Level::Baseline)
        .mended(Scope::Both, r#""RuntimeDefault""#);

fn annotated(pod: &Pod) -> Vec<Objection> {
    let is_confined =
        |name: &str| matches!(name, "runtime/default" | "docker/default") || name.starts_with("localhost/");
    pod.metadata
        .annotations
        .0
        .iter()
        .filter(|(key, name)| (*key == POD_SECCOMP || key.starts_with(CONTAINER_SECCOMP)) && !is_confined(name))
        .map(|(key, name)| Objection::at_annotation(key, ANNOTATED.rule, format!("sets the seccomp profile {name}")))
        .collect()
}

fn unconfined(pod: &Pod) -> Vec<Objection> {
    let kinds =
        pod.contexts().filter_map(|(slot, context)| Some((slot, context.seccomp_profile.as_ref()?.r#type.as_str())));
    kinds
        .filter(|(_, kind)| !matches!(*kind, "RuntimeDefault" | "Localhost"))
        .map(|(slot, kind)| UNCONFINED.at(slot, format!("sets the seccomp profile {kind}")))
        .collect()
}

fn find_restricted(pod: &Pod, version: Version) -> Vec<Objection> {
    if version.spares_windows(pod) {
        return Vec::new();
    }
    let mut found = unconfined(pod);
    let lacks_one = pod.spec.security_context.seccomp_profile.is_none()
        && pod.containers().any(|(_, container)| container.security_context.seccomp_profile.is_none());
    found.extend(lacks_one.then(|| UNSET.unset_at(None, "sets no seccomp profile")));
    found
}
