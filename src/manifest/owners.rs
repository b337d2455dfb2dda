//! Finds the top-level workloads among a cluster's objects, by following their owner references.

use std::borrow::Cow;
use std::collections::HashMap;

use super::node::Node;
use super::object::Object;
use super::workload::{Origin, Workload};
use super::{bundle, kinds};
use crate::model::ObjectKind;
use crate::model::names::guess_owner;

/// The longest real chain has two: a pod's Job, and its CronJob. This only ends a circle.
const MAX_OWNERS: usize = 5;

#[derive(Clone, PartialEq, Eq, Hash)]
struct Key<'a> {
    namespace: Option<&'a str>,
    kind: Cow<'a, str>,
    name: Cow<'a, str>,
}

impl<'a> Key<'a> {
    fn of(object: &'a Object) -> Self {
        Self {
            namespace: object.namespace.as_deref(),
            kind: object.kind_name.as_str().into(),
            name: object.name.as_str().into(),
        }
    }

    fn is_controller(&self) -> bool {
        ObjectKind::of(&self.kind, None).is_some_and(ObjectKind::is_controller)
    }
}

/// The workloads, in the order of the input.
///
/// A dump may hold a live object twice, which counts once. Manifests of one name, such as those for two environments,
/// each count.
pub fn workloads(objects: &[Object]) -> Vec<Workload<'_>> {
    let makers: Vec<_> = objects.iter().filter(|object| object.kind.is_none_or(kinds::is_workload)).collect();
    let by_key: HashMap<_, _> = makers.iter().map(|object| (Key::of(object), *object)).collect();
    let (mut found, mut descendants) = (Found::default(), Vec::new());
    for object in makers {
        match top_owner(object, &by_key) {
            Some((owner, origin)) => descendants.push((owner, origin, object)),
            None => found.add(Key::of(object), Origin::Itself, object, ""),
        }
    }
    for object in objects.iter().filter(|object| bundle::is_installed(object)) {
        for (pointer, entry) in bundle::deployments(object) {
            let name = entry.text_at("/name").unwrap_or_default();
            let key = Key { namespace: bundle::namespace(object), kind: "Deployment".into(), name };
            found.add(key, Origin::Bundle, object, &pointer);
        }
    }
    // Controllers before pods and the newest first, so that the first of each workload is the one to go by.
    descendants.sort_by_cached_key(|(_, _, object)| {
        (object.is(ObjectKind::Pod), std::cmp::Reverse(object.node().text_at("/metadata/creationTimestamp")))
    });
    descendants.into_iter().for_each(|(owner, origin, object)| found.add_descendant(owner, origin, object));
    found.workloads.sort_by_key(|workload| objects.element_offset(workload.object));
    found.workloads
}

/// The namespace, service account and SCC of each live pod that a controller made, which proves that grant.
/// A pod that a person or an operator created may have run on its creator's grant.
pub fn proven_grants(objects: &[Object]) -> impl Iterator<Item = (&str, Cow<'_, str>, Cow<'_, str>)> {
    objects.iter().filter_map(|pod| {
        let scc = pod.running_scc()?;
        controller(pod).filter(Key::is_controller)?;
        Some((pod.namespace.as_deref()?, service_account(pod.node()), scc))
    })
}

fn service_account(template: Node<'_>) -> Cow<'_, str> {
    let named = template.text_at("/spec/serviceAccountName").or_else(|| template.text_at("/spec/serviceAccount"));
    named.unwrap_or("default".into())
}

fn controller(object: &Object) -> Option<Key<'_>> {
    let references = || object.node().items_at("/metadata/ownerReferences");
    let is_controller = |reference: &Node| reference.get("controller").is_some_and(|flag| flag.json == "true");
    let reference = references().find(is_controller).or_else(|| references().next())?;
    Some(Key { kind: reference.text_at("/kind")?, name: reference.text_at("/name")?, ..Key::of(object) })
}

/// The workload that the object is part of, unless it is one itself.
fn top_owner<'a>(object: &'a Object, by_key: &HashMap<Key<'a>, &'a Object>) -> Option<(Key<'a>, Origin)> {
    let first = controller(object)?;
    if object.is(ObjectKind::Pod) && first.kind == "Node" {
        let name = object.name.strip_suffix(&format!("-{}", first.name)).unwrap_or(&object.name);
        return Some((Key { name: name.into(), ..Key::of(object) }, Origin::MirrorPod));
    }
    let is_part_of = |kind: Option<ObjectKind>, owner: &Key<'a>| match (kind, ObjectKind::of(&owner.kind, None)) {
        (Some(ObjectKind::Pod), Some(owner)) => owner.is_controller(),
        (Some(kind), Some(owner)) => kind.is_revision_of(owner),
        // A custom kind is here only if it has a pod's template.
        (Some(_), None) => by_key.contains_key(owner),
        (None, _) => false,
    };
    let next = |key: &Key<'a>| match by_key.get(key) {
        Some(owner) => controller(owner).filter(|above| is_part_of(owner.kind, above)),
        None => guess_owner(ObjectKind::of(&key.kind, None)?, &key.name).map(|owner| Key {
            namespace: key.namespace,
            kind: owner.kind.to_string().into(),
            name: owner.name.to_string().into(),
        }),
    };
    let first = Some(first).filter(|owner| is_part_of(object.kind, owner));
    let top = std::iter::successors(first, next).take(MAX_OWNERS).last()?;
    Some((top, Origin::Descendant))
}

#[derive(Default)]
struct Found<'a> {
    workloads: Vec<Workload<'a>>,
    /// The index of each workload, by its key and by whether it is live.
    indexes: HashMap<(Key<'a>, bool), usize>,
}

impl<'a> Found<'a> {
    fn add(&mut self, key: Key<'a>, origin: Origin, object: &'a Object, pointer: &str) {
        let (kind, name, namespace) = (key.kind.to_string(), key.name.to_string(), key.namespace);
        let index = *self.indexes.entry((key, object.is_live)).or_insert(self.workloads.len());
        if index == self.workloads.len() || !object.is_live {
            self.workloads.push(Workload { kind, name, namespace, origin, object, pointer: pointer.into() });
        }
    }

    /// It stands for its owner only where the input has nothing better.
    fn add_descendant(&mut self, owner: Key<'a>, origin: Origin, object: &'a Object) {
        if !self.indexes.contains_key(&(owner.clone(), object.is_live)) {
            self.add(owner, origin, object, "");
        }
    }
}
