//! Which types of volume a pod may have.

use super::check::{Check, Wording};
use crate::admission::objection::{Mend, Objection};
use crate::model::pod::{Pod, Volume};
use crate::model::{Level, Rule};

pub const BASELINE: Check = Check {
    id: "hostPathVolumes",
    level: Level::Baseline,
    since: 0,
    replaces: None,
    refuses: "`hostPath` volumes",
    wordings: &[HOST_PATH],
    find: |pod, _| find(pod, |kind| kind != "hostPath"),
    example: r#"{"volumes": [{"name": "a", "hostPath": {"path": "/"}}]}"#,
};

pub const RESTRICTED: Check = Check {
    id: "restrictedVolumes",
    level: Level::Restricted,
    since: 0,
    replaces: Some("hostPathVolumes"),
    refuses: "volumes other than `configMap`, `csi`, `downwardAPI`, `emptyDir`, `ephemeral`, `image`, `persistentVolumeClaim`, `projected` and `secret`",
    wordings: &[OTHER_TYPE],
    find: |pod, _| find(pod, |kind| RESTRICTED_VOLUMES.contains(&kind)),
    example: r#"{"volumes": [{"name": "a", "nfs": {}}]}"#,
};

pub const RESTRICTED_VOLUMES: [&str; 9] = [
    "configMap",
    "csi",
    "downwardAPI",
    "emptyDir",
    "ephemeral",
    "image",
    "persistentVolumeClaim",
    "projected",
    "secret",
];

const HOST_PATH: Wording = Wording::new("hostPath volumes", Rule::HostPath, "volumes", Level::Privileged);
const OTHER_TYPE: Wording = Wording::new("restricted volume types", Rule::VolumeType, "volumes", Level::Baseline);

fn find(pod: &Pod, is_allowed: fn(&str) -> bool) -> Vec<Objection> {
    let refused = pod.spec.volumes.iter().enumerate().filter(|(_, volume)| !is_allowed(&volume.kind));
    refused.map(|(index, volume)| objection(index, volume)).collect()
}

pub fn objection(index: usize, volume: &Volume) -> Objection {
    let rule = if volume.kind == "hostPath" { HOST_PATH.rule } else { OTHER_TYPE.rule };
    let phrase = format!("has the {} volume {}", volume.kind, volume.name);
    Objection::at(None, &format!("volumes.{index}"), rule, phrase, Mend::EmptyVolume)
}
