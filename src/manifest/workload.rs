//! A top-level workload, and the place in the input that says what its pods look like.

use serde_json::json;

use super::node::Node;
use super::object::Object;
use super::problem::{Fault, Location, Problem};
use super::{kinds, shape, validate};
use crate::model::ObjectKind;
use crate::model::pod::{Pod, Volume};

#[derive(Debug, Clone)]
pub struct Workload<'a> {
    pub kind: String,
    pub name: String,
    pub namespace: Option<&'a str>,
    pub origin: Origin,
    /// The object that holds the pod's template.
    pub object: &'a Object,
    /// The JSON pointer to the workload within `object`. It is empty, except in a bundle.
    pub pointer: String,
}

/// How a workload's `object` stands to it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Origin {
    /// It is the workload.
    Itself,
    /// It is a ClusterServiceVersion that lists the workload.
    Bundle,
    /// The input lacks the workload, and it is the newest ReplicaSet, Job or pod that the workload made.
    Descendant,
    /// It is the copy that a kubelet keeps of a static pod.
    MirrorPod,
}

impl<'a> Workload<'a> {
    fn node(&self) -> Node<'a> {
        self.object.node().nearest(&self.pointer)
    }

    /// The JSON pointer to the pod's `metadata` and `spec` within `object`.
    pub fn template_pointer(&self) -> String {
        format!("{}{}", self.pointer, kinds::template_pointer(self.object.kind))
    }

    /// The pod's `metadata` and `spec`.
    pub fn template(&self) -> Option<Node<'a>> {
        self.object.node().at(&self.template_pointer())
    }

    /// Where the workload starts.
    pub fn location(&self) -> Location {
        self.object.location.at_line(self.node().line)
    }

    /// The pod that its controller would ask for, or the mistakes that stand in the way of a verdict.
    pub fn pod(&self) -> Result<Pod, Vec<Problem>> {
        let (template, location) = (self.template(), &self.object.location);
        let mut faults = self.faults(template);
        if faults.is_empty() {
            faults.extend(self.missing_containers(template));
        }
        let Some(template) = template.filter(|_| faults.is_empty()) else {
            return Err(faults.into_iter().map(|fault| location.problem(fault)).collect());
        };
        let unreadable = |error| vec![location.at_line(template.line).unreadable("pod", &error)];
        let mut pod: Pod = serde_json::from_str(template.json).map_err(unreadable)?;
        pod.spec.volumes.extend(self.claimed_volumes());
        Ok(pod)
    }

    /// The volumes that a StatefulSet's controller adds to each pod.
    fn claimed_volumes(&self) -> impl Iterator<Item = Volume> {
        let claims =
            self.object.is(ObjectKind::StatefulSet).then(|| self.node().items_at("/spec/volumeClaimTemplates"));
        claims.into_iter().flatten().filter_map(|claim| {
            serde_json::from_value(json!({"name": claim.text_at("/metadata/name")?, "persistentVolumeClaim": {}})).ok()
        })
    }

    fn faults(&self, template: Option<Node>) -> Vec<Fault> {
        let node = self.node();
        match self.object.kind {
            None => validate::faults(template.unwrap_or(node), &shape::TEMPLATE),
            Some(ObjectKind::Pod) => validate::faults(node, &shape::POD),
            Some(ObjectKind::CronJob) => validate::faults(node, &shape::CRON_JOB),
            Some(_) => validate::faults(node, &shape::CONTROLLER),
        }
    }

    fn missing_containers(&self, template: Option<Node>) -> Option<Fault> {
        if template.is_some_and(|template| template.at("/spec/containers/0").is_some()) {
            return None;
        }
        let pointer = format!("{}/spec/containers", self.template_pointer());
        let field = pointer[self.pointer.len() + 1..].replace('/', ".");
        let message = format!("`{field}` is missing or empty; if this is a patch, check what `kustomize build` prints");
        Some(Fault::new(self.object.node().nearest(&pointer).line, message))
    }
}
