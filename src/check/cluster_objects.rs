//! What the input's namespaces, SCCs, RBAC and operator bundles allow.

use std::collections::HashMap;

use serde_json::Value;

use crate::admission::Objects;
use crate::manifest::{Location, Object, Problem, bundle, kinds};
use crate::model::ObjectKind;

#[derive(Default)]
pub struct ClusterObjects<'a> {
    pub objects: Objects,
    /// Where the mistake is in each Namespace that has one.
    pub faulty_namespaces: HashMap<&'a str, Location>,
}

impl<'a> ClusterObjects<'a> {
    /// An object with a mistake is left out, and added to `problems`.
    pub fn read(objects: &'a [Object], default_namespace: &str, problems: &mut Vec<Problem>) -> Self {
        let mut read = Self::default();
        // What is live comes first, because manifests are applied to it.
        let (live, manifests): (Vec<_>, Vec<_>) = objects.iter().partition(|object| object.is_live);
        for object in live.into_iter().chain(manifests) {
            let found = add(&mut read.objects, object, default_namespace);
            if let Some(first) = found.first().filter(|_| is_namespace(object)) {
                read.faulty_namespaces.insert(&object.name, first.location.clone());
            }
            problems.extend(found);
        }
        read
    }
}

/// A Project is OpenShift's other name for one.
fn is_namespace(object: &Object) -> bool {
    object.is(ObjectKind::Namespace) || object.is(ObjectKind::Project)
}

/// Takes in what `object` says about admission, or else gives its mistakes.
fn add(seen: &mut Objects, object: &Object, default_namespace: &str) -> Vec<Problem> {
    let added = if bundle::is_installed(object) {
        let namespace = bundle::namespace(object).unwrap_or(default_namespace);
        bundle::grants(object, namespace).iter().try_for_each(|(kind, grant)| seen.add(kind, grant, namespace))
    } else if object.kind.is_some_and(kinds::describes_cluster) {
        // The API server has checked a live object, and a dump has thousands of them.
        let problems = if object.is_live && !is_namespace(object) { Vec::new() } else { object.problems() };
        if !problems.is_empty() {
            return problems;
        }
        let kind = if is_namespace(object) { ObjectKind::Namespace.name() } else { &object.kind_name };
        serde_json::from_str::<Value>(object.json()).and_then(|value| seen.add(kind, &value, default_namespace))
    } else {
        Ok(())
    };
    added.err().map(|error| object.location.unreadable(&object.kind_name, &error)).into_iter().collect()
}
