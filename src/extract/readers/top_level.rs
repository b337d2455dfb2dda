//! What the inventory needs of a workload or a pod. Of one that has a controller, only the metadata is parsed.

use serde::Deserialize;

use super::wire::{self, List, Metadata, OrDefault, Owner, Stamp};
use super::workload::TemplateSpec;
use crate::extract::damage::Damage;
use crate::extract::inventory::{Inventory, NewestPod};
use crate::model::evidence::{ObjectKey, ObjectRef, TopWorkload};
use crate::model::names::fold_namespace;
use crate::model::{ObjectKind, pod};

/// The part of the metadata that places an object.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Placement {
    name: OrDefault<String>,
    namespace: OrDefault<String>,
    creation_timestamp: Stamp,
    annotations: OrDefault<Annotations>,
    owner_references: List<Owner>,
}

#[derive(Deserialize, Default)]
struct Annotations {
    #[serde(rename = "openshift.io/scc")]
    scc: Option<String>,
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase")]
struct Scheduling {
    node_name: Option<String>,
}

/// Adds the object to the inventory, and names it.
pub fn read(kind: ObjectKind, json: &str, metadata: &str, inventory: &mut Inventory) -> Result<ObjectKey, Damage> {
    let placement: Placement = serde_json::from_str(metadata)?;
    let key = ObjectRef::new(kind.name(), &placement.name).within(&placement.namespace);
    inventory.note_object(kind == ObjectKind::Pod);
    if key.namespace.is_empty() || fold_namespace(&key.namespace, false).is_some() {
        return Ok(key);
    }
    let (created, scc) = (placement.creation_timestamp.0, placement.annotations.0.scc);
    let owner = wire::owner(&placement.owner_references);
    match owner.filter(|owner| owner.known_kind().is_some_and(ObjectKind::is_controller)) {
        Some(owner) if kind == ObjectKind::Pod => {
            inventory.add_owned_pod(owner.within(&key.namespace), NewestPod { created, scc })?;
        }
        Some(owner) if owner.known_kind().is_some_and(|owner| kind.is_revision_of(owner)) => {
            inventory.add_owned_controller(key.clone(), owner)?
        }
        _ => {
            let metadata: Metadata = serde_json::from_str(metadata)?;
            let (object, template) = if kind == ObjectKind::Pod {
                (name_of_lone_pod(json, &metadata)?, Some(serde_json::from_str::<pod::Pod>(json)?))
            } else {
                (key.object.clone(), serde_json::from_str::<wire::Spec<TemplateSpec>>(json)?.spec.0.into_template())
            };
            if let Some(template) = template {
                let recency = (created, metadata.resource_version());
                let workload = TopWorkload { labels: metadata.labels.0, template, scc };
                inventory.add_workload(object.within(&key.namespace), recency, workload)?;
            }
        }
    }
    Ok(key)
}

/// The workload of a pod that no controller made: the custom resource that asked for it, or else the pod itself,
/// without the node or the generated suffix in its name.
fn name_of_lone_pod(json: &str, metadata: &Metadata) -> serde_json::Result<ObjectRef> {
    if let Some(owner) = metadata.owner().filter(|owner| !owner.only_deletes_its_pod()) {
        return Ok(owner);
    }
    let node = serde_json::from_str::<wire::Spec<Scheduling>>(json)?.spec.0.node_name;
    let node = node.or(metadata.owner().filter(|owner| owner.is(ObjectKind::Node)).map(|owner| owner.name));
    let without_node = node.and_then(|node| metadata.name.strip_suffix(&format!("-{node}")));
    let name = without_node.or(metadata.generate_name.as_deref()).unwrap_or(&metadata.name);
    Ok(ObjectRef::new(ObjectKind::Pod.name(), name.trim_end_matches('-')))
}
