//! A probe or hook may not make the kubelet call another host.

use super::check::{Check, Version, Wording};
use crate::admission::objection::{Mend, Objection};
use crate::model::pod::Pod;
use crate::model::{Level, Rule};

pub const BASELINE: Check = Check {
    id: "hostProbesAndHostLifecycle",
    level: Level::Baseline,
    since: 34,
    replaces: None,
    refuses: "a `host` in a probe or lifecycle hook",
    wordings: &[HOST],
    find,
    example: r#"{"containers": [{"name": "a", "livenessProbe": {"tcpSocket": {"host": "db", "port": 1}}}]}"#,
};

const HOST: Wording = Wording::new("probe or lifecycle host", Rule::HostProbes, "probes.host", Level::Privileged);

fn find(pod: &Pod, _: Version) -> Vec<Objection> {
    let hosts = pod
        .containers()
        .flat_map(|(slot, container)| container.probe_hosts().map(move |(field, host)| (slot, field, host)));
    hosts
        .map(|(slot, field, host)| {
            Objection::at(Some(slot), &field, HOST.rule, format!("aims a probe or hook at {host}"), Mend::Unset)
        })
        .collect()
}
