//! A container may not bind a port of the host.

use super::check::{Check, Wording};
use crate::admission::objection::{Mend, Objection};
use crate::model::pod::Pod;
use crate::model::{Level, Rule};

pub const BASELINE: Check = Check {
    id: "hostPorts",
    level: Level::Baseline,
    since: 0,
    replaces: None,
    refuses: "a `hostPort`",
    wordings: &[HOST_PORT],
    find: |pod, _| find(pod),
    example: r#"{"containers": [{"name": "a", "ports": [{"containerPort": 80, "hostPort": 80}]}]}"#,
};

const HOST_PORT: Wording = Wording::new("hostPort", Rule::HostPorts, "ports.hostPort", Level::Privileged);

pub fn find(pod: &Pod) -> Vec<Objection> {
    let ports = pod.containers().flat_map(|(slot, container)| {
        container.ports.iter().enumerate().map(move |(index, port)| (slot, index, port.host_port))
    });
    let objection = |(slot, index, port)| {
        let phrase = format!("binds the host's port {port}");
        Objection::at(Some(slot), &format!("ports.{index}.hostPort"), HOST_PORT.rule, phrase, Mend::Unset)
    };
    ports.filter(|(.., port)| *port != 0).map(objection).collect()
}
