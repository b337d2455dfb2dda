//! A pod's volume: its type, and the little else that admission looks at.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "Map<String, Value>", into = "Value")]
pub struct Volume {
    pub name: String,
    /// The key beside the name, such as `hostPath`.
    pub kind: String,
    /// Of a `csi` or `flexVolume` volume.
    pub driver: Option<String>,
    /// It is projected from nothing but what the service account's token volume holds.
    pub is_token: bool,
}

impl Volume {
    /// The volume that the API server adds for the service account's token.
    pub fn token() -> Self {
        Self { name: "kube-api-access".to_owned(), kind: "projected".to_owned(), driver: None, is_token: true }
    }
}

impl From<Map<String, Value>> for Volume {
    fn from(fields: Map<String, Value>) -> Self {
        let source = fields.iter().find(|(key, source)| *key != "name" && !source.is_null());
        let (kind, source) = source.map_or(("emptyDir", &Value::Null), |(key, source)| (key, source));
        Self {
            name: fields.get("name").and_then(Value::as_str).unwrap_or_default().to_owned(),
            kind: kind.to_owned(),
            driver: source["driver"].as_str().map(str::to_owned),
            is_token: source["sources"].as_array().is_some_and(|sources| sources.iter().all(is_part_of_token)),
        }
    }
}

impl From<Volume> for Value {
    fn from(volume: Volume) -> Self {
        let source = match volume.driver {
            Some(driver) => json!({"driver": driver}),
            None if volume.is_token => json!({"sources": [{"serviceAccountToken": {"path": "token"}}]}),
            None => json!({}),
        };
        json!({"name": volume.name, volume.kind: source})
    }
}

fn is_part_of_token(source: &Value) -> bool {
    let token = &source["serviceAccountToken"];
    let is_namespace =
        |item: &Value| item["path"] == "namespace" && item["fieldRef"]["fieldPath"] == "metadata.namespace";
    token["path"] == "token" && token["audience"].as_str().is_none_or(str::is_empty)
        || matches!(source["configMap"]["name"].as_str(), Some("kube-root-ca.crt" | "openshift-service-ca.crt"))
        || source["downwardAPI"]["items"].as_array().is_some_and(|items| items.iter().all(is_namespace))
}
