//! The API server's audit events: refused requests, audit annotations, and pods that were created.

use serde::Deserialize;

use super::wire::{OrDefault, Strings, filled};
use crate::extract::collect::Collector;

use crate::grammar::{self, may_hold_denial};
use crate::model::evidence::{Carrier, Count, ObjectRef, When};
use crate::model::names::{kind_of_source, known_kind};
use crate::model::{ArtifactKind, Mode, Refusal, Time};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Wire {
    #[serde(rename = "auditID")]
    audit_id: String,
    verb: OrDefault<String>,
    #[serde(rename = "requestURI")]
    request_uri: OrDefault<String>,
    user: OrDefault<User>,
    object_ref: OrDefault<Target>,
    response_status: OrDefault<Response>,
    request_received_timestamp: Option<Time>,
    annotations: Strings,
}

#[derive(Deserialize, Default)]
struct User {
    username: OrDefault<String>,
}

#[derive(Deserialize, Default)]
struct Target {
    resource: OrDefault<String>,
    subresource: Option<String>,
    namespace: Option<String>,
    name: Option<String>,
}

#[derive(Deserialize, Default)]
struct Response {
    code: Option<u16>,
    message: OrDefault<String>,
}

#[derive(Deserialize)]
struct PolicyFailure {
    message: OrDefault<String>,
    policy: String,
    binding: OrDefault<String>,
}

/// A quick test for the one line in thousands that is worth parsing.
pub fn may_matter(line: &[u8]) -> bool {
    let has = |text: &str| memchr::memmem::find(line, text.as_bytes()).is_some();
    may_hold_denial(line) || has("\"code\":201") && has("\"resource\":\"pods\"")
}

pub fn read(json: &str, collector: &mut Collector) -> serde_json::Result<()> {
    let wire: Wire = serde_json::from_str(json)?;
    collector.holds(ArtifactKind::Audit);
    let target = &wire.object_ref;
    let refused = grammar::parse(&wire.response_status.message);
    let name = filled(target.name.clone()).or(refused.first().and_then(|refusal| refusal.name.clone()));
    let kind = known_kind(&target.resource).unwrap_or(&target.resource);
    let object = name.as_deref().map(|name| ObjectRef::new(kind, name));
    let time = wire.request_received_timestamp;
    for mut refusal in refused.into_iter().chain(annotated(&wire.annotations)) {
        // A request is logged at several stages, and the same log is gathered by two steps.
        if !collector.is_new_attempt((&wire.audit_id, refusal.mode, refusal.mechanism, &refusal.denied_by)) {
            continue;
        }
        // A pod goes by its name, which a controller generates anew for each attempt, and not as an object.
        if kind == "Pod" {
            (refusal.resource, refusal.name) = (Some("pods".to_owned()), name.clone());
        }
        let mut sighting = collector.sighting(refusal, Carrier::Audit, Count::Attempts(1));
        sighting.namespace = filled(target.namespace.clone()).or(sighting.namespace);
        sighting.object = object.clone().filter(|_| kind != "Pod");
        sighting.creator_kind =
            wire.user.username.strip_prefix("system:serviceaccount:kube-system:").and_then(kind_of_source);
        (sighting.first_seen, sighting.last_seen) = (time.map(When::At), time.map(When::At));
        collector.add(sighting);
    }
    let created = *wire.verb == "create" && wire.response_status.code == Some(201) && target.subresource.is_none();
    if let (true, "Pod", Some(namespace), Some(name)) =
        (created && !wire.request_uri.contains("dryRun"), kind, &target.namespace, &name)
    {
        // Version 0 yields to the pod's real state, should another artifact have it.
        let metadata = serde_json::json!({"name": name, "namespace": namespace, "creationTimestamp": time, "resourceVersion": "0"});
        collector.shelve(namespace, "Pod", serde_json::json!({ "metadata": metadata }).to_string().as_bytes());
    }
    Ok(())
}

/// The findings of audit mode, which refuse nothing.
fn annotated(annotations: &Strings) -> Vec<Refusal> {
    let keys = ["pod-security.kubernetes.io/audit-violations", "pod-security.kubernetes.io/audit"];
    let mut texts: Vec<String> = keys.into_iter().filter_map(|key| annotations.get(key).cloned()).collect();
    if let Some(failures) = annotations.get("validation.policy.admission.k8s.io/validation_failure") {
        let failures: Vec<PolicyFailure> = serde_json::from_str(failures).unwrap_or_default();
        texts.extend(failures.iter().map(|PolicyFailure { message, policy, binding }| {
            format!(
                "Validation failed for ValidatingAdmissionPolicy '{policy}' with binding '{}': {}",
                binding.0, message.0
            )
        }));
    }
    texts.iter().flat_map(|text| grammar::parse(text)).map(|refusal| Refusal { mode: Mode::Audit, ..refusal }).collect()
}
