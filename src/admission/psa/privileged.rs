//! A container may not be privileged.

use super::check::{Check, Scope, Wording};
use crate::admission::objection::Objection;
use crate::model::pod::Pod;
use crate::model::{Level, Rule};

pub const BASELINE: Check = Check {
    id: "privileged",
    level: Level::Baseline,
    since: 0,
    replaces: None,
    refuses: "a privileged container",
    wordings: &[PRIVILEGED],
    find: |pod, _| find(pod),
    example: r#"{"containers": [{"name": "a", "securityContext": {"privileged": true}}]}"#,
};

const PRIVILEGED: Wording =
    Wording::new("privileged", Rule::Privileged, "securityContext.privileged", Level::Privileged)
        .mended(Scope::Container, "false");

pub fn find(pod: &Pod) -> Vec<Objection> {
    let privileged = pod.containers().filter(|(_, container)| container.security_context.privileged);
    privileged.map(|(slot, _)| PRIVILEGED.at(Some(slot), "runs privileged")).collect()
}
