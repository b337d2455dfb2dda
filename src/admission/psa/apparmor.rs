//! AppArmor may be the runtime's default profile or one of the node's.

use super::check::{Check, Scope, Version, Wording};
use crate::admission::objection::Objection;
use crate::model::pod::{CONTAINER_APPARMOR, Pod};
use crate::model::{Level, Rule};

pub const BASELINE: Check = Check {
    id: "appArmorProfile",
    level: Level::Baseline,
    since: 0,
    replaces: None,
    refuses: "an AppArmor profile other than the runtime's default or a local one",
    wordings: &[PROFILE],
    find,
    example: r#"{"containers": [{"name": "a", "securityContext": {"appArmorProfile": {"type": "Unconfined"}}}]}"#,
};

const PROFILE: Wording =
    Wording::new("forbidden AppArmor profile", Rule::Apparmor, "securityContext.appArmorProfile", Level::Privileged)
        .mended(Scope::Both, "null");

fn find(pod: &Pod, _: Version) -> Vec<Objection> {
    let fields = pod.contexts().filter_map(|(slot, context)| {
        let kind = context.app_armor_profile.as_ref()?.r#type.as_str();
        (!matches!(kind, "RuntimeDefault" | "Localhost"))
            .then(|| PROFILE.at(slot, format!("sets the AppArmor profile {kind}")))
    });
    let is_allowed = |name: &str| name.is_empty() || name == "runtime/default" || name.starts_with("localhost/");
    let annotations = pod
        .metadata
        .annotations
        .0
        .iter()
        .filter(|(key, name)| key.starts_with(CONTAINER_APPARMOR) && !is_allowed(name))
        .map(|(key, name)| Objection::at_annotation(key, PROFILE.rule, format!("sets the AppArmor profile {name}")));
    fields.chain(annotations).collect()
}
