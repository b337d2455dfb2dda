//! The API server's audit events: refused requests, audit annotations, and pods that were created.

use serde::Deserialize;
use serde_json::Value;

use super::event::{self, SUCCESSFUL_CREATE};
use super::text;
use super::wire::{OrDefault, Stamp, Strings, filled};
use crate::extract::collector::Collector;
use crate::extract::format::Text;
use crate::grammar::{self, may_hold_denial};
use crate::model::evidence::{Carrier, Count, KubeEvent, ObjectRef, When};
use crate::model::{ArtifactKind, EventFact, Mode, ObjectKind, Refusal};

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
    request_received_timestamp: Stamp,
    /// These two are logged only under a policy that asks for bodies.
    request_object: OrDefault<Body>,
    response_object: OrDefault<Body>,
    annotations: Strings,
}

/// An object, or a patch, which may be a list.
#[derive(Default)]
struct Body {
    name: Option<String>,
}

impl<'de> Deserialize<'de> for Body {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let body = Value::deserialize(deserializer)?;
        let field = |name: &str| filled(body["metadata"][name].as_str().map(str::to_owned));
        Ok(Self { name: field("name").or(field("generateName")) })
    }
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
    let (target, time) = (&wire.object_ref, wire.request_received_timestamp.map(When::At));
    let refused = grammar::parse(&wire.response_status.message);
    // A controller asks for a pod by `generateName` alone, so the target has no name. A refusal's text has one.
    let in_refusal = refused.first().and_then(|refusal| refusal.name.clone());
    let in_bodies = || wire.response_object.name.clone().or(wire.request_object.name.clone());
    let name = filled(target.name.clone()).or(in_refusal).or_else(in_bodies);
    let is_pod = ObjectKind::from_word(&target.resource) == Some(ObjectKind::Pod);
    let creator = wire.user.username.strip_prefix("system:serviceaccount:kube-system:").and_then(ObjectKind::of_source);
    for mut refusal in refused.into_iter().chain(annotated(&wire.annotations)) {
        // A request is logged at several stages, and the same log is gathered by two steps.
        if !collector.is_new_attempt((&wire.audit_id, refusal.mode, refusal.mechanism, &refusal.denied_by)) {
            continue;
        }
        // A pod goes by its name, which a controller generates anew for each attempt, and not as an object.
        if is_pod {
            (refusal.resource, refusal.name) = (Some("pods".to_owned()), name.clone());
        }
        let mut sighting = collector.sighting(refusal, Carrier::Audit, Count::Attempts(1));
        sighting.namespace = filled(target.namespace.clone()).or(sighting.namespace);
        sighting.object = name.as_deref().filter(|_| !is_pod).map(|name| ObjectRef::from_word(&target.resource, name));
        sighting.creator_kind = creator.map(ObjectKind::name);
        (sighting.first_seen, sighting.last_seen) = (time, time);
        collector.add(sighting);
    }
    if let Some(pod) = name.filter(|_| is_pod && wire.created_its_target()) {
        let created = KubeEvent {
            carrier: Carrier::Audit,
            namespace: target.namespace.clone(),
            first_seen: time,
            last_seen: time,
            reason: Some(SUCCESSFUL_CREATE.to_owned()),
            count: 1,
            fact: Some(EventFact::PodCreated { pod }),
            ..KubeEvent::default()
        };
        event::add_copy(created, collector);
    }
    Ok(())
}

impl Wire {
    fn created_its_target(&self) -> bool {
        *self.verb == "create"
            && self.response_status.code == Some(201)
            && self.object_ref.subresource.is_none()
            && !self.request_uri.contains("dryRun")
    }
}

/// Reads what a person has picked from an audit event with `jq`. Its `target` is the event's own, or
/// `namespace/resource/name`.
pub fn read_digest(json: &str, target: &Value, collector: &mut Collector) {
    let parts: Vec<&str> = match target.as_str() {
        Some(path) => path.splitn(3, '/').collect(),
        None => ["namespace", "resource", "name"].map(|key| target[key].as_str().unwrap_or_default()).into(),
    };
    let subject = match parts[..] {
        // `jq` writes the name of a generated pod as `null`.
        [namespace, resource] | [namespace, resource, "null"] => {
            Some(ObjectRef::from_word(resource, "").within(namespace))
        }
        [namespace, resource, name] => Some(ObjectRef::from_word(resource, name).within(namespace)),
        _ => None,
    };
    text::read_about(&Text { line: collector.line, ..Text::bare(json) }, subject.as_ref(), collector);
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
