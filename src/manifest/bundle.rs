//! What an operator bundle's ClusterServiceVersion has OLM create: Deployments, and RBAC for their accounts.

use serde_json::{Value, json};

use super::node::Node;
use super::object::Object;
use crate::model::ObjectKind;

const INSTALL: &str = "/spec/install/spec";
/// What the Operator SDK writes where the namespace is not yet known.
const NO_NAMESPACE: &str = "placeholder";

/// The JSON pointer and the text of each Deployment. Like a whole one, it has a `spec`.
pub fn deployments(bundle: &Object) -> impl Iterator<Item = (String, Node<'_>)> {
    let pointer = format!("{INSTALL}/deployments");
    let entries = bundle.node().items_at(&pointer).enumerate();
    entries.map(move |(index, entry)| (format!("{pointer}/{index}"), entry))
}

pub fn namespace(bundle: &Object) -> Option<&str> {
    bundle.namespace.as_deref().filter(|namespace| *namespace != NO_NAMESPACE)
}

/// The namespace that the console offers to install the operator in.
pub fn suggested_namespace(object: &Object) -> Option<String> {
    let pointer = "/metadata/annotations/operatorframework.io~1suggested-namespace";
    object.is(ObjectKind::ClusterServiceVersion).then(|| object.node().text_at(pointer))?.map(Into::into)
}

/// Whether it is a ClusterServiceVersion, and not one of the copies that OLM puts in the namespaces that it watches.
pub fn is_installed(object: &Object) -> bool {
    object.is(ObjectKind::ClusterServiceVersion)
        && object.node().at("/metadata/labels/olm.copiedFrom").is_none()
        && object.node().text_at("/status/reason").as_deref() != Some("Copied")
}

/// The roles and bindings that its `permissions` and `clusterPermissions` stand for, each with its kind.
pub fn grants(bundle: &Object, namespace: &str) -> Vec<(&'static str, Value)> {
    let mut objects = Vec::new();
    let lists = [("permissions", "Role", "RoleBinding"), ("clusterPermissions", "ClusterRole", "ClusterRoleBinding")];
    for (list, kind, binding_kind) in lists {
        for (index, entry) in bundle.node().items_at(&format!("{INSTALL}/{list}")).enumerate() {
            let rules = entry.get("rules").and_then(|rules| serde_json::from_str::<Value>(rules.json).ok());
            let name = format!("{}-{namespace}-{list}-{index}", bundle.name);
            let account = json!({"kind": "ServiceAccount", "name": entry.text_at("/serviceAccountName")});
            let binding =
                json!({"metadata": {"name": name}, "roleRef": {"kind": kind, "name": name}, "subjects": [account]});
            objects.extend([(kind, json!({"metadata": {"name": name}, "rules": rules})), (binding_kind, binding)]);
        }
    }
    objects
}
