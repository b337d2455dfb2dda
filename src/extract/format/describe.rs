//! The fields that `oc describe` prints above an object's events.

use std::collections::BTreeMap;

use crate::model::ObjectKind;
use crate::model::evidence::ObjectRef;

/// What has been read of one object's description. It never says the object's kind, but its fields give that away.
#[derive(Default)]
pub struct Description {
    pub name: Option<String>,
    pub namespace: Option<String>,
    pub kind: Option<String>,
    pub owner: Option<ObjectRef>,
    pub labels: BTreeMap<String, String>,
    pub annotations: BTreeMap<String, String>,
    pub service_account: Option<String>,
    /// A pod's or a namespace's phase.
    pub phase: Option<String>,
    pub has_waiting_container: bool,
    /// How many pods it should have, how many it has, and how many of those come from its present template.
    pub wanted: Option<u64>,
    pub current: Option<u64>,
    pub updated: Option<u64>,
    pub replica_failure: bool,
    /// The last key that was not indented.
    section: String,
}

impl Description {
    pub fn object(&self) -> Option<ObjectRef> {
        Some(ObjectRef::new(self.kind.as_ref()?, self.name.as_ref()?))
    }

    /// Takes in a line of the description.
    pub fn read(&mut self, line: &str) {
        if line.starts_with([' ', '\t']) {
            return self.read_indented(line.trim());
        }
        let Some((key, value)) = line.split_once(':') else { return };
        key.trim_end().clone_into(&mut self.section);
        if let Some(kind) = self.read_field(key.trim_end(), value.trim()) {
            // A custom resource states its kind, and may have any of these fields.
            self.kind.get_or_insert_with(|| kind.name().to_owned());
        }
    }

    /// Gives the kind of object that has such a field.
    fn read_field(&mut self, key: &str, value: &str) -> Option<ObjectKind> {
        let number = |value: &str| value.trim().parse::<u64>().ok();
        // The number before a word, in `0 current / 2 desired`.
        let count = |word: &str| value.split(['/', '|']).find_map(|part| number(part.split_once(word)?.0));
        match key {
            "Name" => self.name = Some(value.to_owned()),
            "Namespace" => self.namespace = Some(value.to_owned()),
            "Kind" => self.kind = Some(value.to_owned()),
            "Labels" | "Annotations" => self.read_indented(value),
            "Service Account" => self.service_account = Some(value.to_owned()),
            "Controlled By" => self.owner = value.split_once('/').map(|(kind, name)| ObjectRef::new(kind, name)),
            "Node" | "Containers" => return Some(ObjectKind::Pod),
            "Status" => {
                self.phase = Some(value.to_owned());
                return (value == "Active" && self.namespace.is_none()).then_some(ObjectKind::Namespace);
            }
            "Replicas" => {
                (self.wanted, self.updated) = (count("desired"), count("updated"));
                self.current = count("current").or(count("total"));
                return Some(match (count("current"), self.updated) {
                    (Some(_), _) => ObjectKind::ReplicaSet,
                    (_, Some(_)) => ObjectKind::Deployment,
                    _ => ObjectKind::StatefulSet,
                });
            }
            "Desired Number of Nodes Scheduled" => {
                self.wanted = number(value);
                return Some(ObjectKind::DaemonSet);
            }
            "Current Number of Nodes Scheduled" => self.current = number(value),
            "Number of Nodes Scheduled with Up-to-date Pods" => self.updated = number(value),
            "Pods Statuses" => {
                let pods = ["Active", "Running", "Succeeded"].into_iter().filter_map(count).sum();
                (self.wanted, self.current) = (Some(1), Some(pods));
                return Some(ObjectKind::Job);
            }
            "Schedule" => return Some(ObjectKind::CronJob),
            "Latest Version" => return Some(ObjectKind::DeploymentConfig),
            _ => {}
        }
        None
    }

    fn read_indented(&mut self, line: &str) {
        let pair = line.split_once([':', '=']).map(|(key, value)| (key.trim_end(), value.trim()));
        let owned = |(key, value): (&str, &str)| (key.to_owned(), value.to_owned());
        match (self.section.as_str(), pair) {
            ("Labels", _) => self.labels.extend(pair.map(owned)),
            ("Annotations", _) => self.annotations.extend(pair.map(owned)),
            (_, Some(("Service Account", name))) => self.service_account = Some(name.to_owned()),
            (_, Some(("State", "Waiting"))) => self.has_waiting_container = true,
            _ => self.replica_failure |= line.split_whitespace().take(2).eq(["ReplicaFailure", "True"]),
        }
    }
}
