//! From a pod or a controller to its top-level workload: by owner references, then by known names, then by shape.

use std::collections::{HashMap, HashSet};

use crate::model::evidence::{Cluster, KubeEvent, ObjectRef, Pod, Sighting, Workload};
use crate::model::names::{MAX_PREFIX_LEN, before_cut_hash, generated_prefix, guess_controller, guess_owner};
use crate::model::{EventFact, ObjectKind};

/// A top-level workload. A pod's name alone may not give the kind.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TopWorkload {
    pub name: String,
    pub kind: Option<String>,
}

impl TopWorkload {
    pub fn is(&self, kind: ObjectKind) -> bool {
        self.kind.as_deref() == Some(kind.name())
    }
}

/// Where a pod belongs.
#[derive(Debug, Clone)]
pub struct Lineage {
    pub top: TopWorkload,
    /// What creates the pod: the ReplicaSet of a Deployment, or else the workload itself.
    pub controller: String,
}

impl Lineage {
    fn without_owner(kind: Option<ObjectKind>, name: &str) -> Self {
        let top = TopWorkload { name: name.to_owned(), kind: kind.map(|kind| kind.name().to_owned()) };
        Self { top, controller: name.to_owned() }
    }
}

/// Everything in the artifacts that belongs to one workload.
#[derive(Default)]
pub struct Members<'a> {
    /// Its own object. A one-off workload may have several, whose generated names differ.
    pub own: Vec<&'a ObjectRef>,
    /// Its ReplicaSets or Jobs.
    pub controllers: Vec<&'a ObjectRef>,
    pub pods: Vec<MemberPod<'a>>,
    pub events: Vec<MemberEvent<'a>>,
}

pub struct MemberPod<'a> {
    pub controller: String,
    pub name: &'a str,
    pub state: &'a Pod,
}

pub struct MemberEvent<'a> {
    pub controller: String,
    pub event: &'a KubeEvent,
}

/// The workloads of one cluster.
pub struct WorkloadIndex<'a> {
    cluster: &'a Cluster,
    /// The objects that some artifact names, by namespace and by the prefix that their pods' names have.
    by_pod_prefix: HashMap<(&'a str, String), &'a ObjectRef>,
    /// The namespace, kind and prefix of the names that are known to be generated, from other names like them.
    generated_prefixes: HashSet<(&'a str, &'a str, &'a str)>,
    members: HashMap<(&'a str, TopWorkload), Members<'a>>,
    no_members: Members<'a>,
}

/// The pod that a sighting is about, or the prefix of its name.
pub fn pod_of(sighting: &Sighting) -> Option<&str> {
    let object = sighting.object.as_ref().filter(|object| object.is(ObjectKind::Pod));
    sighting.refusal.pod().or(object.map(|pod| pod.name.as_str()))
}

/// A prefix as the API server cuts it before it adds a suffix.
fn cut_prefix(prefix: &str) -> String {
    prefix[..prefix.floor_char_boundary(MAX_PREFIX_LEN)].to_owned()
}

impl<'a> WorkloadIndex<'a> {
    pub fn of(cluster: &'a Cluster) -> Self {
        let dumped = cluster.workloads.keys().map(|key| (key.namespace.as_str(), &key.object));
        let sighted =
            cluster.sightings.iter().filter_map(|seen| Some((seen.namespace.as_deref()?, seen.object.as_ref()?)));
        let mut named: Vec<_> = dumped.chain(sighted).filter(|(_, object)| !object.is(ObjectKind::Pod)).collect();
        // Where names collide, the kind that creates pods itself is the better guess, so it is entered last.
        named.sort_by_key(|(_, object)| {
            (!object.is(ObjectKind::Deployment) && !object.is(ObjectKind::CronJob), *object)
        });
        let with_prefix =
            |&(namespace, object): &(_, &'a ObjectRef)| ((namespace, cut_prefix(&format!("{}-", object.name))), object);
        let mut index = Self {
            cluster,
            by_pod_prefix: named.iter().map(with_prefix).collect(),
            generated_prefixes: shared_prefixes(&named),
            members: HashMap::new(),
            no_members: Members::default(),
        };
        index.add_objects();
        index.add_events();
        index
    }

    fn add_objects(&mut self) {
        for key in self.cluster.workloads.keys() {
            let top = self.of_controller(&key.namespace, &key.object).top;
            let is_own = top.kind.as_ref() == Some(&key.object.kind);
            let members = self.members.entry((&key.namespace, top)).or_default();
            if is_own { &mut members.own } else { &mut members.controllers }.push(&key.object);
        }
        for (key, state) in &self.cluster.pods {
            let Lineage { top, controller } = self.of_pod(&key.namespace, &key.object.name, None);
            let pod = MemberPod { controller, name: &key.object.name, state };
            self.members.entry((&key.namespace, top)).or_default().pods.push(pod);
        }
    }

    fn add_events(&mut self) {
        let denied: HashSet<_> = self.cluster.sightings.iter().filter_map(|seen| seen.namespace.as_deref()).collect();
        for event in &self.cluster.events {
            let Some(namespace) = event.namespace.as_deref().filter(|namespace| denied.contains(namespace)) else {
                continue;
            };
            let Lineage { top, controller } = match (&event.object, &event.fact) {
                (Some(pod), _) if pod.is(ObjectKind::Pod) => self.of_pod(namespace, &pod.name, None),
                (Some(controller), _) => self.of_controller(namespace, controller),
                (None, Some(EventFact::PodCreated { pod })) => self.of_pod(namespace, pod, None),
                (None, _) => continue,
            };
            let events = &mut self.members.entry((namespace, top)).or_default().events;
            // Most have one, and a list starts with room for four.
            events.reserve_exact(usize::from(events.is_empty()));
            events.push(MemberEvent { controller, event });
        }
    }

    pub fn members<'s>(&'s self, namespace: Option<&'a str>, top: Option<&TopWorkload>) -> &'s Members<'a> {
        let found = namespace.zip(top).and_then(|(namespace, top)| self.members.get(&(namespace, top.clone())));
        found.unwrap_or(&self.no_members)
    }

    /// The workload of a sighting, if its carrier or its message names anything.
    pub fn lineage(&self, sighting: &Sighting) -> Option<Lineage> {
        let (refusal, namespace) = (&sighting.refusal, sighting.namespace.as_deref().unwrap_or_default());
        let creator_kind = sighting.creator_kind.and_then(|kind| ObjectKind::of(kind, None));
        let by_pod = pod_of(sighting).map(|pod| self.of_pod(namespace, pod, creator_kind));
        let refused = refusal.resource.as_deref().zip(refusal.name.as_deref()).filter(|_| by_pod.is_none());
        let refused = refused.map(|(resource, name)| ObjectRef::from_word(resource, name));
        let carrier = sighting.object.as_ref().filter(|object| !object.is(ObjectKind::Pod));
        let Some(object) = carrier.or(refused.as_ref()) else { return by_pod };
        let by_object = self.of_controller(namespace, object);
        // A Deployment's condition names no ReplicaSet, but the pod in its message does.
        let is_more_exact = |by_pod: &Lineage| by_pod.top == by_object.top && object.name == by_object.top.name;
        Some(by_pod.filter(is_more_exact).unwrap_or(by_object))
    }

    fn of_pod(&self, namespace: &str, name: &str, creator_kind: Option<ObjectKind>) -> Lineage {
        let Some(pod) = self.cluster.pods.get(&ObjectRef::new(ObjectKind::Pod.name(), name).within(namespace)) else {
            return self.of_pod_name(namespace, name, creator_kind);
        };
        match pod.owner.as_ref().filter(|owner| !owner.only_deletes_its_pod()) {
            Some(owner) => self.of_controller(namespace, owner),
            None => {
                let stem = pod.generate_name.as_deref().or(generated_prefix(name)).unwrap_or(name);
                Lineage::without_owner(Some(ObjectKind::Pod), stem.trim_end_matches('-'))
            }
        }
    }

    fn of_pod_name(&self, namespace: &str, name: &str, creator_kind: Option<ObjectKind>) -> Lineage {
        let (kind, guess) = guess_controller(name, creator_kind.filter(|kind| *kind != ObjectKind::Pod));
        let prefix = generated_prefix(name).map_or_else(|| format!("{guess}-"), str::to_owned);
        let with_prefix = |prefix: &str| self.by_pod_prefix.get(&(namespace, cut_prefix(prefix))).copied();
        // The pods of an indexed Job have their index before the suffix.
        let indexed_job = || {
            let job = guess.trim_end_matches(|c: char| c.is_ascii_digit()).trim_end_matches('-');
            with_prefix(&format!("{job}-")).filter(|object| object.is(ObjectKind::Job))
        };
        let was_cut = prefix.len() == MAX_PREFIX_LEN && !prefix.ends_with('-');
        match (with_prefix(&prefix).or_else(indexed_job).filter(|_| kind != Some(ObjectKind::Pod)), kind) {
            (Some(object), _) => self.of_controller(namespace, object),
            // What is left of a hash must not get into a signature.
            (None, None | Some(ObjectKind::ReplicaSet))
                if was_cut && guess_owner(ObjectKind::ReplicaSet, guess).is_none() =>
            {
                let deployment = before_cut_hash(guess);
                Lineage::without_owner(deployment.and(Some(ObjectKind::Deployment)), deployment.unwrap_or(guess))
            }
            (None, Some(kind)) => self.of_controller(namespace, &ObjectRef::new(kind.name(), guess)),
            (None, None) => Lineage::without_owner(None, guess),
        }
    }

    /// One step up is all there is: a ReplicaSet to its Deployment, a Job to its CronJob.
    fn of_controller(&self, namespace: &str, object: &ObjectRef) -> Lineage {
        let dumped = self.cluster.workloads.get(&object.within(namespace));
        let keeps_replicas = object.is(ObjectKind::ReplicaSet) || object.is(ObjectKind::ReplicationController);
        let owner = match dumped.map(|workload| (workload, &workload.owner)) {
            Some((_, Some(owner))) if keeps_replicas || owner.is(ObjectKind::CronJob) => Some(owner.clone()),
            Some((workload, _)) if workload.revision.is_none() => None,
            _ => object.known_kind().and_then(|kind| guess_owner(kind, &object.name)),
        };
        let top = owner.unwrap_or_else(|| {
            let stem = self.generated_stem(namespace, object, dumped);
            ObjectRef::new(&object.kind, stem.map_or(&object.name, |stem| stem.trim_end_matches('-')))
        });
        Lineage { top: TopWorkload { name: top.name, kind: Some(top.kind) }, controller: object.name.clone() }
    }

    /// The object's name without its suffix, if that was generated.
    fn generated_stem<'n>(
        &self,
        namespace: &str,
        object: &'n ObjectRef,
        dumped: Option<&'n Workload>,
    ) -> Option<&'n str> {
        if let Some(stated) = dumped.and_then(|workload| workload.generate_name.as_deref()) {
            return Some(stated);
        }
        let prefix = generated_prefix(&object.name)?;
        let is_one_off = object.known_kind().is_none_or(|kind| kind == ObjectKind::Job || !kind.is_controller());
        // A dumped object without `generateName` was named by its client, and a suffix without a digit may be a word.
        let looks_random = dumped.is_none() || object.name[prefix.len()..].contains(|c: char| c.is_ascii_digit());
        let has_siblings = self.generated_prefixes.contains(&(namespace, object.kind.as_str(), prefix));
        (is_one_off && (looks_random || has_siblings)).then_some(prefix)
    }
}

/// The prefixes that two objects of one kind and namespace have before different suffixes.
fn shared_prefixes<'a>(objects: &[(&'a str, &'a ObjectRef)]) -> HashSet<(&'a str, &'a str, &'a str)> {
    let mut first_names = HashMap::new();
    let shared = objects.iter().filter_map(|&(namespace, object)| {
        let key = (namespace, object.kind.as_str(), generated_prefix(&object.name)?);
        (*first_names.entry(key).or_insert(&object.name) != &object.name).then_some(key)
    });
    shared.collect()
}
