//! From a pod or a controller to its top-level workload: by owner references, then by known names, then by shape.

use std::collections::HashMap;

use crate::model::evidence::{Cluster, KubeEvent, ObjectRef, Pod, Sighting};
use crate::model::names::{
    CONTROLLER_KINDS, MAX_PREFIX_LEN, generated_prefix, guess_controller, guess_owner, known_kind,
};

/// A top-level workload. A pod's name alone may not give the kind.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Top {
    pub name: String,
    pub kind: Option<String>,
}

impl Top {
    pub fn object(&self) -> Option<ObjectRef> {
        Some(ObjectRef::new(self.kind.as_ref()?, &self.name))
    }

    pub fn is(&self, kind: &str) -> bool {
        self.kind.as_deref() == Some(kind)
    }
}

/// Where a pod belongs.
#[derive(Debug, Clone)]
pub struct Lineage {
    pub top: Top,
    /// What creates the pod: the ReplicaSet of a Deployment, or else the workload itself.
    pub controller: String,
}

/// Everything in the artifacts that belongs to one workload.
#[derive(Default)]
pub struct Family<'a> {
    /// Its ReplicaSets or Jobs.
    pub controllers: Vec<&'a ObjectRef>,
    /// Each with its controller's name.
    pub pods: Vec<(String, &'a str, &'a Pod)>,
    pub events: Vec<(String, &'a KubeEvent)>,
}

/// The workloads of one cluster.
pub struct Families<'a> {
    cluster: &'a Cluster,
    /// The objects that some artifact names, by namespace and by the prefix that their pods' names have.
    by_prefix: HashMap<(&'a str, String), &'a ObjectRef>,
    families: HashMap<(&'a str, Top), Family<'a>>,
    empty: Family<'a>,
}

/// The pod that a sighting is about, or the prefix of its name.
pub fn pod_of(sighting: &Sighting) -> Option<&str> {
    let object = sighting.object.as_ref().filter(|object| object.kind == "Pod");
    sighting.refusal.pod().or(object.map(|pod| pod.name.as_str()))
}

/// The pod in `Created pod: web-x7k2p` or `create Pod db-0 in StatefulSet db successful`.
pub fn created_pod(event: &KubeEvent) -> Option<&str> {
    let mut words = event.message.split(' ').skip_while(|word| !word.trim_end_matches(':').eq_ignore_ascii_case("pod"));
    words.nth(1).filter(|_| event.reason.as_deref() == Some("SuccessfulCreate"))
}

fn pod_prefix(name: &str) -> String {
    let prefix = format!("{name}-");
    prefix[..prefix.floor_char_boundary(MAX_PREFIX_LEN)].to_owned()
}

impl<'a> Families<'a> {
    pub fn of(cluster: &'a Cluster) -> Self {
        let dumped = cluster.workloads.keys().map(|key| (key.namespace.as_str(), &key.object));
        let sighted =
            cluster.sightings.iter().filter_map(|seen| Some((seen.namespace.as_deref()?, seen.object.as_ref()?)));
        let mut known: Vec<_> = dumped.chain(sighted).filter(|(_, object)| object.kind != "Pod").collect();
        // Where names collide, the kind that creates pods itself is the better guess, so it is entered last.
        known.sort_by_key(|(_, object)| (!matches!(&*object.kind, "Deployment" | "CronJob"), *object));
        let by_prefix =
            known.into_iter().map(|(namespace, object)| ((namespace, pod_prefix(&object.name)), object)).collect();
        let mut all = Self { cluster, by_prefix, families: HashMap::new(), empty: Family::default() };
        for key in cluster.workloads.keys() {
            let top = all.climb(&key.namespace, &key.object).top;
            if top.name != key.object.name || !top.is(&key.object.kind) {
                all.families.entry((&key.namespace, top)).or_default().controllers.push(&key.object);
            }
        }
        for (key, pod) in &cluster.pods {
            let Lineage { top, controller } = all.of_pod(&key.namespace, &key.object.name, None);
            all.families.entry((&key.namespace, top)).or_default().pods.push((controller, &key.object.name, pod));
        }
        let denied: std::collections::HashSet<_> =
            cluster.sightings.iter().filter_map(|seen| seen.namespace.as_deref()).collect();
        for event in &cluster.events {
            let Some(namespace) = event.namespace.as_deref().filter(|namespace| denied.contains(namespace)) else {
                continue;
            };
            let Lineage { top, controller } = match (&event.object, created_pod(event)) {
                (Some(object), _) => all.of_object(namespace, object),
                (None, Some(pod)) => all.of_pod(namespace, pod, None),
                (None, None) => continue,
            };
            all.families.entry((namespace, top)).or_default().events.push((controller, event));
        }
        all
    }

    pub fn family<'s>(&'s self, namespace: Option<&'a str>, top: Option<&Top>) -> &'s Family<'a> {
        namespace
            .zip(top)
            .and_then(|(namespace, top)| self.families.get(&(namespace, top.clone())))
            .unwrap_or(&self.empty)
    }

    /// The workload of a sighting, if it were in `namespace`.
    pub fn lineage(&self, namespace: &str, sighting: &Sighting) -> Option<Lineage> {
        let refusal = &sighting.refusal;
        let by_pod = pod_of(sighting).map(|pod| self.of_pod(namespace, pod, sighting.creator_kind));
        let refused = refusal.resource.as_deref().zip(refusal.name.as_deref()).filter(|_| by_pod.is_none());
        let refused = refused.map(|(resource, name)| ObjectRef::new(known_kind(resource).unwrap_or(resource), name));
        let Some(object) = sighting.object.as_ref().filter(|object| object.kind != "Pod").or(refused.as_ref()) else {
            return by_pod;
        };
        let by_object = self.climb(namespace, object);
        // A Deployment's condition names no ReplicaSet, but the pod in its message does.
        Some(
            by_pod
                .filter(|by_pod| by_pod.top == by_object.top && object.name == by_object.top.name)
                .unwrap_or(by_object),
        )
    }

    fn of_object(&self, namespace: &str, object: &ObjectRef) -> Lineage {
        if object.kind == "Pod" { self.of_pod(namespace, &object.name, None) } else { self.climb(namespace, object) }
    }

    fn of_pod(&self, namespace: &str, name: &str, creator_kind: Option<&'static str>) -> Lineage {
        let alone = |kind: Option<&str>, name: &str| Lineage {
            top: Top { name: name.to_owned(), kind: kind.map(str::to_owned) },
            controller: name.to_owned(),
        };
        // A pod known only from an audit log has version 0, and no owner references.
        let dumped = self
            .cluster
            .pods
            .get(&ObjectRef::new("Pod", name).within(namespace))
            .filter(|pod| pod.resource_version > 0);
        if let Some(pod) = dumped {
            return match pod
                .owner
                .as_ref()
                .filter(|owner| !matches!(&*owner.kind, "Node" | "ConfigMap" | "Secret" | "Pod"))
            {
                Some(owner) => self.climb(namespace, owner),
                None => alone(
                    Some("Pod"),
                    pod.generate_name.as_deref().or(generated_prefix(name)).unwrap_or(name).trim_end_matches('-'),
                ),
            };
        }
        let (kind, guess) = guess_controller(name, creator_kind.filter(|kind| *kind != "Pod"));
        let prefix = generated_prefix(name).map_or_else(|| format!("{guess}-"), str::to_owned);
        // The pods of an indexed Job have their index before the suffix.
        let unindexed = format!("{}-", guess.trim_end_matches(|c: char| c.is_ascii_digit()).trim_end_matches('-'));
        let known = |prefix: &str| {
            self.by_prefix.get(&(namespace, prefix[..prefix.floor_char_boundary(MAX_PREFIX_LEN)].to_owned())).copied()
        };
        let indexed = || known(&unindexed).filter(|object| object.kind == "Job");
        match (known(&prefix).or_else(indexed).filter(|_| kind != Some("Pod")), kind) {
            (Some(object), _) => self.climb(namespace, object),
            // The name was cut, perhaps inside the hash, which must not get into a signature.
            (None, None | Some("ReplicaSet"))
                if prefix.len() == MAX_PREFIX_LEN
                    && !prefix.ends_with('-')
                    && guess_owner("ReplicaSet", guess).is_none() =>
            {
                let stem = guess.trim_end_matches(|c| "456789bcdf".contains(c)).strip_suffix('-');
                alone(stem.and(Some("Deployment")), stem.unwrap_or(guess))
            }
            (None, Some(kind)) => self.climb(namespace, &ObjectRef::new(kind, guess)),
            (None, None) => alone(None, guess),
        }
    }

    /// One step up is all there is: a ReplicaSet to its Deployment, a Job to its CronJob.
    fn climb(&self, namespace: &str, object: &ObjectRef) -> Lineage {
        let dumped = self.cluster.workloads.get(&object.within(namespace));
        let owner = match dumped.map(|workload| (workload, &workload.owner)) {
            Some((_, Some(owner))) if object.kind.starts_with("Replica") || owner.kind == "CronJob" => {
                Some(owner.clone())
            }
            Some((workload, _)) if workload.revision.is_none() => None,
            _ => guess_owner(&object.kind, &object.name),
        };
        let top = owner.unwrap_or_else(|| {
            // Only one-off objects have generated names. A suffix without a digit may as well be a word.
            let one_off = object.kind == "Job" || !CONTROLLER_KINDS.contains(&object.kind.as_str());
            let has_digit = |prefix: &&str| object.name[prefix.len()..].contains(|c: char| c.is_ascii_digit());
            let guessed = generated_prefix(&object.name).filter(has_digit).filter(|_| one_off);
            let stem = dumped.and_then(|workload| workload.generate_name.as_deref()).or(guessed);
            ObjectRef::new(&object.kind, stem.map_or(&object.name, |stem| stem.trim_end_matches('-')))
        });
        Lineage { top: Top { name: top.name, kind: Some(top.kind) }, controller: object.name.clone() }
    }
}
