//! The fields of `oc describe` that name an object and say whether it has its pods.

use crate::model::evidence::{ObjectRef, Workload};

/// The object that is being described.
#[derive(Default)]
pub struct Described {
    pub name: Option<String>,
    pub namespace: Option<String>,
    pub kind: Option<String>,
    workload: Workload,
}

impl Described {
    pub fn object(&self) -> Option<ObjectRef> {
        Some(ObjectRef::new(self.kind.as_ref()?, self.name.as_ref()?))
    }

    /// The object as a workload, if its fields said how many pods it should have.
    pub fn into_workload(self) -> Option<(String, ObjectRef, Workload)> {
        self.workload.wanted?;
        Some((self.namespace.clone()?, self.object()?, self.workload))
    }

    /// Takes in a line of the description.
    pub fn read(&mut self, line: &str) {
        let Some((key, value)) = line.split_once(':').map(|(key, value)| (key.trim_end(), value.trim())) else {
            self.workload.replica_failure |= line.split_whitespace().take(2).eq(["ReplicaFailure", "True"]);
            return;
        };
        let number = |value: &str| value.trim().parse::<u64>().ok();
        // The number before a word, in `0 current / 2 desired`.
        let count = |word: &str| value.split(['/', '|']).find_map(|part| number(part.split_once(word)?.0));
        let workload = &mut self.workload;
        let mut kind = None;
        match key {
            "Name" => self.name = Some(value.to_owned()),
            "Namespace" => self.namespace = Some(value.to_owned()),
            "Kind" => kind = Some(value),
            "Node" => kind = Some("Pod"),
            "Controlled By" => workload.owner = value.split_once('/').map(|(kind, name)| ObjectRef::new(kind, name)),
            "Replicas" => {
                (workload.wanted, workload.updated) = (count("desired"), count("updated"));
                workload.current = count("current").or(count("total"));
                kind = Some(match (count("current"), workload.updated) {
                    (Some(_), _) => "ReplicaSet",
                    (_, Some(_)) => "Deployment",
                    _ => "StatefulSet",
                });
            }
            "Desired Number of Nodes Scheduled" => (kind, workload.wanted) = (Some("DaemonSet"), number(value)),
            "Current Number of Nodes Scheduled" => workload.current = number(value),
            "Number of Nodes Scheduled with Up-to-date Pods" => workload.updated = number(value),
            "Pods Statuses" => {
                let pods = ["Active", "Running", "Succeeded"].into_iter().filter_map(count).sum();
                (kind, workload.wanted, workload.current) = (Some("Job"), Some(1), Some(pods));
            }
            _ => {
                let revision =
                    line.split_once("deployment.kubernetes.io/revision:").and_then(|(_, value)| number(value));
                workload.revision = workload.revision.or(revision);
            }
        }
        if let Some(kind) = kind {
            self.kind = Some(kind.to_owned());
        }
    }
}
