//! A pod may choose among the SELinux types for containers, and may set no user or role.

use super::check::{Check, Scope, Version, Wording};
use crate::admission::objection::Objection;
use crate::model::pod::{Pod, SeLinuxOptions};
use crate::model::{Level, Rule};

pub const BASELINE: Check = Check {
    id: "seLinuxOptions",
    level: Level::Baseline,
    since: 0,
    replaces: None,
    refuses: "an SELinux user or role, or a type that is not for containers",
    wordings: &[OPTIONS],
    find,
    example: r#"{"containers": [{"name": "a", "securityContext": {"seLinuxOptions": {"type": "spc_t"}}}]}"#,
};

const OPTIONS: Wording =
    Wording::new("seLinuxOptions", Rule::Selinux, "securityContext.seLinuxOptions", Level::Privileged)
        .mended(Scope::Both, "null");

pub fn allows(options: &SeLinuxOptions, minor: u32) -> bool {
    let is_for_containers = match options.r#type.as_str() {
        "" | "container_t" | "container_init_t" | "container_kvm_t" => true,
        "container_engine_t" => minor >= 31,
        _ => false,
    };
    is_for_containers && options.user.is_empty() && options.role.is_empty()
}

fn find(pod: &Pod, version: Version) -> Vec<Objection> {
    let refused = pod.contexts().filter(|(_, context)| {
        context.se_linux_options.as_ref().is_some_and(|options| !allows(options, version.minor))
    });
    refused.map(|(slot, _)| OPTIONS.at(slot, "sets an SELinux user, role or type that is not for containers")).collect()
}
