//! The small objects that describe a cluster as a whole: namespaces, operators, its version, and OLM's packages.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::wire::{Condition, List, Object, OrDefault, filled};
use crate::extract::collect::Collector;
use crate::model::Time;
use crate::model::evidence::{Cluster, NamespaceState, StatusCondition, Update};

pub const KINDS: [&str; 7] = [
    "Namespace",
    "Project",
    "ClusterOperator",
    "ClusterVersion",
    "FeatureGate",
    "Subscription",
    "ClusterServiceVersion",
];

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
    started_time: Option<Time>,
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

pub fn read(kind: &str, json: &str, collector: &mut Collector) -> serde_json::Result<()> {
    let cluster = collector.cluster();
    match kind {
        "Namespace" | "Project" => {
            let metadata = serde_json::from_str::<Object>(json)?.metadata.0;
            let mut annotations = metadata.annotations.0;
            annotations.retain(|key, _| key.starts_with("openshift.io/sa.scc."));
            cluster
                .namespaces
                .entry(metadata.name.0)
                .or_insert(NamespaceState { labels: metadata.labels.0, annotations });
        }
        "ClusterOperator" | "ClusterVersion" => operator(kind, serde_json::from_str(json)?, cluster),
        "FeatureGate" => {
            let object: Object<IgnoredAny, GateStatus> = serde_json::from_str(json)?;
            let is_on = |gates: &Gates| gates.enabled.iter().any(|gate| *gate.name == "OpenShiftPodSecurityAdmission");
            cluster.enforcement_gate = object.status.feature_gates.first().map(is_on);
        }
        "Subscription" => {
            let object: Object<Named, SubscriptionStatus> = serde_json::from_str(json)?;
            let versions = object.status.0.installed_csv.into_iter().chain(object.status.0.current_csv);
            cluster.packages.extend(versions.map(|version| (version, object.spec.name.0.clone())));
        }
        "ClusterServiceVersion" => {
            let metadata = serde_json::from_str::<Object>(json)?.metadata.0;
            let package =
                crate::model::names::olm_package(&metadata.labels, metadata.namespace.as_deref().unwrap_or_default());
            if let Some(package) = package.filter(|_| !metadata.labels.contains_key("olm.copiedFrom")) {
                cluster.packages.entry(metadata.name.0.clone()).or_insert(package.to_owned());
            }
        }
        _ => {}
    }
    Ok(())
}

fn operator(kind: &str, object: Object<VersionSpec, OperatorStatus>, cluster: &mut Cluster) {
    let (name, status) = (&object.metadata.name.0, object.status.0);
    for condition in status.conditions.0 {
        let read = StatusCondition {
            status: condition.status,
            reason: filled(condition.reason),
            message: filled(condition.message),
            changed_at: condition.last_transition_time,
        };
        let known =
            cluster.conditions.entry((kind.to_owned(), name.clone(), condition.r#type.0)).or_insert(read.clone());
        if known.changed_at < read.changed_at {
            *known = read;
        }
    }
    if kind == "ClusterOperator" {
        let claimed = status.related_objects.0.into_iter().filter(|related| *related.resource == "namespaces");
        cluster.claims.entry(name.clone()).or_default().extend(claimed.map(|related| related.name.0));
        return;
    }
    cluster.cluster_ids.extend(object.spec.0.cluster_id);
    let mut history = status.history.0;
    if history.is_empty() {
        history.extend(status.desired);
    }
    if history.len() > cluster.history.len() {
        cluster.history =
            history.into_iter().map(|entry| Update { version: entry.version.0, started: entry.started_time }).collect();
    }
}
