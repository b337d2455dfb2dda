//! Strategic merge patches of a pod template.

use serde_json::{Value, json};

use crate::model::checks::CHECKS;
use crate::model::evidence::PodSpec;
use crate::model::{Level, Rule, Violation};

pub struct Patch<'a> {
    spec: Option<&'a PodSpec>,
    template: Value,
    /// A container was taken for an ordinary one, because messages do not tell init containers apart.
    pub guessed_containers: bool,
    /// The rules that the patch does not mend, for want of the pod's spec or of a known remedy.
    pub left: Vec<Rule>,
}

fn merge(into: &mut Value, from: Value) {
    match (into, from) {
        (Value::Object(into), Value::Object(from)) => {
            for (key, value) in from {
                merge(into.entry(key).or_insert(Value::Null), value);
            }
        }
        (into, from) => *into = from,
    }
}

/// The entry of a list that strategic merge identifies by its name.
fn named<'v>(list: &'v mut Value, name: &str) -> &'v mut Value {
    let mut entries = if let Value::Array(entries) = list.take() { entries } else { Vec::new() };
    let at = entries.iter().position(|entry| entry["name"] == name).unwrap_or_else(|| {
        entries.push(json!({ "name": name }));
        entries.len() - 1
    });
    *list = entries.into();
    &mut list[at]
}

impl<'a> Patch<'a> {
    pub fn new(spec: Option<&'a PodSpec>) -> Self {
        Self { spec, template: json!({}), guessed_containers: false, left: Vec::new() }
    }

    /// The patch that makes a pod pass the Pod Security checks that it failed.
    pub fn for_checks(violations: &[&Violation], spec: Option<&'a PodSpec>) -> Self {
        let mut patch = Self::new(spec);
        violations.iter().for_each(|violation| patch.mend(violation));
        patch
    }

    pub fn pod(&mut self, fragment: Value) -> &mut Self {
        if fragment != json!({}) {
            merge(&mut self.template, json!({ "spec": fragment }));
        }
        self
    }

    pub fn container(&mut self, name: &str, fragment: Value) -> &mut Self {
        let known = self.spec.and_then(|spec| spec.containers.iter().find(|container| container.name == name));
        if fragment != json!({}) {
            self.guessed_containers |= known.is_none();
            let list = if known.is_some_and(|container| container.init) { "initContainers" } else { "containers" };
            merge(named(&mut self.template["spec"][list], name), fragment);
        }
        self
    }

    pub fn annotation(&mut self, key: &str, value: Option<&str>) -> &mut Self {
        merge(&mut self.template, json!({ "metadata": { "annotations": { key: value } } }));
        self
    }

    /// The patch for an object of this kind, or `None` if it changes nothing.
    pub fn to_json(&self, kind: &str) -> Option<String> {
        let template = Some(&self.template).filter(|template| **template != json!({}))?;
        Some(match kind {
            "Pod" => template.to_string(),
            "CronJob" => json!({ "spec": { "jobTemplate": { "spec": { "template": template } } } }).to_string(),
            _ => json!({ "spec": { "template": template } }).to_string(),
        })
    }

    fn mend(&mut self, violation: &Violation) {
        let (name, detail) = (violation.container.as_deref(), violation.detail.as_deref().unwrap_or_default());
        let known =
            self.spec.and_then(|spec| spec.containers.iter().find(|container| Some(container.name.as_str()) == name));
        // Old pins of AppArmor and seccomp are about annotations, whose keys stand before `="`.
        let keys = detail
            .split([' ', '"', '('])
            .filter_map(|word| word.strip_suffix('='))
            .filter(|key| key.contains(".kubernetes.io/"));
        for key in keys {
            self.annotation(key, None);
        }
        match (violation.rule, known) {
            (Rule::HostPath | Rule::VolumeType, _) if detail.starts_with("volume") => {
                let names = detail.split(" use").next().unwrap_or_default().split('"').skip(1).step_by(2);
                for volume in names {
                    let emptied = json!({ "emptyDir": {}, "$retainKeys": ["emptyDir", "name"] });
                    merge(named(&mut self.template["spec"]["volumes"], volume), emptied);
                }
            }
            (Rule::HostPorts, Some(container)) if !container.host_ports.is_empty() => {
                let ports: Vec<_> = container
                    .host_ports
                    .iter()
                    .map(|port| json!({ "containerPort": port, "hostPort": null }))
                    .collect();
                self.container(&container.name, json!({ "ports": ports }));
            }
            (Rule::HostProbes, Some(container)) if !container.probe_hosts.is_empty() => {
                for path in &container.probe_hosts {
                    self.container(
                        &container.name,
                        path.iter().rev().fold(json!({ "host": null }), |inner, key| json!({ *key: inner })),
                    );
                }
            }
            (rule, _) => {
                let is_its_row = |check: &&crate::model::checks::Check| {
                    check.rule == rule && Some(check.field) == violation.field.as_deref()
                };
                let row = CHECKS
                    .iter()
                    .find(is_its_row)
                    .filter(|check| (check.pod_patch, check.container_patch) != ("{}", "{}"));
                let fragment = |patch: &str| serde_json::from_str::<Value>(patch).expect("the table holds JSON");
                match (row, name) {
                    (Some(check), Some(name)) => {
                        self.pod(fragment(check.pod_patch)).container(name, fragment(check.container_patch));
                    }
                    (Some(check), None) if check.pod_patch != "{}" => {
                        self.pod(fragment(check.pod_patch));
                    }
                    _ if rule == Rule::Seccomp && violation.least_level == Some(Level::Privileged) => {}
                    _ => self.left.push(rule),
                }
            }
        }
    }
}
