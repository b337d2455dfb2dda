//! Which events may be about a workload that was refused. The others need not be held, however many there are.
//!
//! It goes by names and errs towards keeping an event. Whose an event really is, the judge decides.

use std::collections::BTreeSet;
use std::iter::successors;

use crate::model::ObjectKind;
use crate::model::evidence::{Cluster, KubeEvent, ObjectRef};
use crate::model::names::{generated_prefix, guess_owner};

/// A pod's name starts with this much of its workload's, even where the API server has cut it.
const UNCUT_LEN: usize = 40;
/// From a pod to its ReplicaSet and its Deployment.
const MAX_OWNERS: usize = 3;

/// The names of what was refused and of its owners, each with its namespace.
pub struct RefusedNames(BTreeSet<(String, String)>);

impl RefusedNames {
    pub fn of(cluster: &Cluster) -> Self {
        let mut names = BTreeSet::new();
        for sighting in &cluster.sightings {
            let Some(namespace) = &sighting.namespace else { continue };
            let refusal = &sighting.refusal;
            let named = refusal
                .name
                .as_deref()
                .map(|name| ObjectRef::from_word(refusal.resource.as_deref().unwrap_or("pods"), name));
            for object in sighting.object.iter().chain(&named) {
                let owners = successors(Some(object), |object| dumped_owner(cluster, namespace, object));
                names.extend(owners.take(MAX_OWNERS).map(|object| (namespace.clone(), object.name.clone())));
            }
        }
        Self(names)
    }

    pub fn may_concern(&self, event: &KubeEvent, cluster: &Cluster) -> bool {
        let controller = event.object.as_ref().filter(|object| !object.is(ObjectKind::Pod));
        let Some((namespace, object)) = event.namespace.as_deref().zip(controller) else { return true };
        let guessed = object.known_kind().and_then(|kind| guess_owner(kind, &object.name));
        let owners = dumped_owner(cluster, namespace, object).into_iter().chain(&guessed);
        let stated_prefix = cluster.workloads.get(&object.within(namespace)).and_then(|it| it.generate_name.as_deref());
        let own = [stated_prefix, generated_prefix(&object.name), Some(&object.name)].into_iter().flatten();
        own.chain(owners.map(|owner| owner.name.as_str())).any(|stem| self.has_one_starting_with(namespace, stem))
    }

    fn has_one_starting_with(&self, namespace: &str, stem: &str) -> bool {
        let stem = stem[..stem.floor_char_boundary(UNCUT_LEN)].trim_end_matches('-');
        let next = self.0.range((namespace.to_owned(), stem.to_owned())..).next();
        next.is_some_and(|(of, name)| of == namespace && name.starts_with(stem))
    }
}

fn dumped_owner<'a>(cluster: &'a Cluster, namespace: &str, object: &ObjectRef) -> Option<&'a ObjectRef> {
    let key = object.within(namespace);
    cluster
        .pods
        .get(&key)
        .map(|pod| &pod.owner)
        .or(cluster.workloads.get(&key).map(|workload| &workload.owner))?
        .as_ref()
}
