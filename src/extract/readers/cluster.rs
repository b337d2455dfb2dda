//! The small objects that describe a cluster as a whole: namespaces, operators, its version and platform, OLM's packages.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::wire::{Condition, List, Object, OrDefault, Stamp, filled};
use crate::model::evidence::{Cluster, Infrastructure, NamespaceState, StatusCondition, Update};
use crate::model::names::olm_package;
use crate::model::{Level, ObjectKind};

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase")]
struct OperatorStatus {
    conditions: List<Condition>,
    related_objects: List<Related>,
    desired: Option<Version>,
    history: List<Version>,
}

#[derive(Deserialize)]
struct Related {
    resource: OrDefault<String>,
    name: OrDefault<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Version {
    version: OrDefault<String>,
    started_time: Stamp,
    completion_time: Stamp,
}

#[derive(Deserialize, Default)]
struct VersionSpec {
    #[serde(rename = "clusterID")]
    cluster_id: Option<String>,
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase")]
struct GateStatus {
    feature_gates: List<Gates>,
}

#[derive(Deserialize)]
struct Gates {
    enabled: List<Named>,
}

#[derive(Deserialize, Default)]
struct Named {
    name: OrDefault<String>,
}

#[derive(Deserialize, Default)]
struct SubscriptionStatus {
    #[serde(rename = "installedCSV")]
    installed_csv: Option<String>,
    #[serde(rename = "currentCSV")]
    current_csv: Option<String>,
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase")]
struct InfrastructureStatus {
    platform: Option<String>,
    platform_status: OrDefault<Typed>,
    control_plane_topology: Option<String>,
}

#[derive(Deserialize, Default)]
struct Typed {
    r#type: Option<String>,
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase")]
struct NetworkPlugin {
    network_type: Option<String>,
}

pub fn namespace(json: &str, cluster: &mut Cluster) -> serde_json::Result<()> {
    let metadata = serde_json::from_str::<Object>(json)?.metadata.0;
    cluster.namespaces.entry(metadata.name.0).or_insert(NamespaceState::new(metadata.labels.0, metadata.annotations.0));
    Ok(())
}

pub fn operator(json: &str, cluster: &mut Cluster) -> serde_json::Result<()> {
    let object: Object<IgnoredAny, OperatorStatus> = serde_json::from_str(json)?;
    let (name, status) = (object.metadata.0.name.0, object.status.0);
    add_conditions(ObjectKind::ClusterOperator, &name, status.conditions.0, cluster);
    let claimed = status.related_objects.0.into_iter().filter(|related| *related.resource == "namespaces");
    cluster.claims.entry(name).or_default().extend(claimed.map(|related| related.name.0));
    Ok(())
}

pub fn version(json: &str, cluster: &mut Cluster) -> serde_json::Result<()> {
    let object: Object<VersionSpec, OperatorStatus> = serde_json::from_str(json)?;
    let status = object.status.0;
    add_conditions(ObjectKind::ClusterVersion, &object.metadata.name, status.conditions.0, cluster);
    cluster.cluster_ids.extend(object.spec.0.cluster_id);
    let mut history = status.history.0;
    if history.is_empty() {
        history.extend(status.desired);
    }
    if history.len() > cluster.history.len() {
        let update = |entry: Version| Update {
            version: entry.version.0,
            started: *entry.started_time,
            completed: *entry.completion_time,
        };
        cluster.history = history.into_iter().map(update).collect();
    }
    Ok(())
}

fn add_conditions(kind: ObjectKind, name: &str, conditions: Vec<Condition>, cluster: &mut Cluster) {
    for condition in conditions {
        let read = StatusCondition {
            status: condition.status,
            reason: filled(condition.reason),
            message: filled(condition.message),
            changed_at: *condition.last_transition_time,
        };
        let key = (kind.name().to_owned(), name.to_owned(), condition.r#type.0);
        let known = cluster.conditions.entry(key).or_insert(read.clone());
        if known.changed_at < read.changed_at {
            *known = read;
        }
    }
}

pub fn feature_gate(json: &str, cluster: &mut Cluster) -> serde_json::Result<()> {
    let object: Object<IgnoredAny, GateStatus> = serde_json::from_str(json)?;
    let is_on = |gates: &Gates| gates.enabled.iter().any(|gate| *gate.name == Level::GATE);
    cluster.enforcement_gate = object.status.feature_gates.first().map(is_on);
    Ok(())
}

pub fn infrastructure(json: &str, cluster: &mut Cluster) -> serde_json::Result<()> {
    let status = serde_json::from_str::<Object<IgnoredAny, InfrastructureStatus>>(json)?.status.0;
    let found = Infrastructure {
        platform: filled(status.platform_status.0.r#type).or(filled(status.platform)),
        control_plane_topology: filled(status.control_plane_topology),
    };
    if found != Infrastructure::default() {
        cluster.infrastructure = Some(found);
    }
    Ok(())
}

pub fn network(json: &str, cluster: &mut Cluster) -> serde_json::Result<()> {
    let object: Object<NetworkPlugin, NetworkPlugin> = serde_json::from_str(json)?;
    // During a migration the spec names the plugin to come.
    let plugin = filled(object.status.0.network_type).or(filled(object.spec.0.network_type));
    cluster.network_type = plugin.or(cluster.network_type.take());
    Ok(())
}

pub fn subscription(json: &str, cluster: &mut Cluster) -> serde_json::Result<()> {
    let object: Object<Named, SubscriptionStatus> = serde_json::from_str(json)?;
    let versions = object.status.0.installed_csv.into_iter().chain(object.status.0.current_csv);
    cluster.packages.extend(versions.map(|version| (version, object.spec.name.0.clone())));
    Ok(())
}

pub fn service_version(json: &str, cluster: &mut Cluster) -> serde_json::Result<()> {
    let metadata = serde_json::from_str::<Object>(json)?.metadata.0;
    let package = olm_package(&metadata.labels, metadata.namespace.as_deref().unwrap_or_default());
    if let Some(package) = package.filter(|_| !metadata.labels.contains_key("olm.copiedFrom")) {
        cluster.packages.entry(metadata.name.0.clone()).or_insert(package.to_owned());
    }
    Ok(())
}
