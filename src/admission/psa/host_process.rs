//! A Windows container may not run as a process of the host.

use super::check::{Check, Scope, Version, Wording};
use crate::admission::objection::Objection;
use crate::model::pod::Pod;
use crate::model::{Level, Rule};

pub const BASELINE: Check = Check {
    id: "windowsHostProcess",
    level: Level::Baseline,
    since: 0,
    replaces: None,
    refuses: "a Windows `hostProcess` container",
    wordings: &[HOST_PROCESS],
    find,
    example: r#"{"containers": [{"name": "a", "securityContext": {"windowsOptions": {"hostProcess": true}}}]}"#,
};

const HOST_PROCESS: Wording =
    Wording::new("hostProcess", Rule::HostProcess, "securityContext.windowsOptions.hostProcess", Level::Privileged)
        .mended(Scope::Both, "null");

fn find(pod: &Pod, _: Version) -> Vec<Objection> {
    let on_host = pod.contexts().filter(|(_, context)| context.windows_options.host_process);
    on_host.map(|(slot, _)| HOST_PROCESS.at(slot, "runs as a Windows host process")).collect()
}
