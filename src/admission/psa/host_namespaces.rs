//! A pod may not share the host's network, processes or IPC.

use super::check::{Check, Scope, Wording};
use crate::admission::objection::Objection;
use crate::model::pod::Pod;
use crate::model::{Level, Rule};

pub const BASELINE: Check = Check {
    id: "hostNamespaces",
    level: Level::Baseline,
    since: 0,
    replaces: None,
    refuses: "`hostNetwork`, `hostPID` and `hostIPC`",
    wordings: &[NETWORK, PID, IPC, UNKNOWN],
    find: |pod, _| find(pod),
    example: r#"{"hostNetwork": true, "hostPID": true, "hostIPC": true}"#,
};

const NETWORK: Wording = Wording::new("host namespaces", Rule::HostNetwork, "hostNetwork", Level::Privileged)
    .when("hostNetwork")
    .mended(Scope::Pod, "false");
const PID: Wording = Wording::new("host namespaces", Rule::HostPid, "hostPID", Level::Privileged)
    .when("hostPID")
    .mended(Scope::Pod, "false");
const IPC: Wording = Wording::new("host namespaces", Rule::HostIpc, "hostIPC", Level::Privileged)
    .when("hostIPC")
    .mended(Scope::Pod, "false");
/// For a message that names a namespace which is newer than these.
const UNKNOWN: Wording = Wording::new("host namespaces", Rule::Other, "", Level::Privileged);

pub fn find(pod: &Pod) -> Vec<Objection> {
    let all = [
        (pod.spec.host_network, NETWORK, "uses the host's network"),
        (pod.spec.host_pid, PID, "shares the host's process ids"),
        (pod.spec.host_ipc, IPC, "shares the host's IPC"),
    ];
    all.into_iter().filter(|(is_shared, ..)| *is_shared).map(|(_, wording, phrase)| wording.at(None, phrase)).collect()
}
