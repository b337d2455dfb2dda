//! Gathers what the readers find into clusters, folding repeats as they come so that memory does not follow file size.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::damage::Damage;
use super::kind;
use super::limits::{MAX_KEPT_EVENTS, MAX_SIGHTING_BYTES};
use super::shelf::Shelf;
use crate::model::evidence::{Carrier, Cluster, Count, KubeEvent, Sighting};
use crate::model::names::generated_prefix;
use crate::model::{ArtifactKind, KeptEvents, Mechanism, Refusal, Time, Violation};

/// What one artifact turned out to hold.
#[derive(Default)]
pub struct Contents {
    /// It held something that denylens knows.
    pub recognised: bool,
    pub kinds: BTreeSet<ArtifactKind>,
    pub events: u64,
    pub sightings: u64,
    /// The first flaw that did not stop the reading.
    pub damage: Option<Damage>,
}

pub struct Collector {
    pub kept_events: KeptEvents,
    /// Of the artifact that is being read.
    pub contents: Contents,
    /// The line at which the present record starts, in formats that count lines.
    pub line: Option<u64>,
    /// The namespaces where a kubelet refused a container. Only there do the events of pods matter.
    pub kubelet_namespaces: HashSet<String>,
    /// Workloads and pods are shelved only in namespaces that already have a denial.
    pub thrifty: bool,
    denied_namespaces: HashSet<String>,
    passed_namespaces: HashSet<String>,
    /// The path and the cluster of every artifact so far. The last is being read.
    artifacts: Vec<(Arc<str>, String)>,
    clusters: BTreeMap<String, Cluster>,
    /// The position, among its cluster's sightings, of each distinct sighting of the present artifact.
    folded: HashMap<u64, usize>,
    counted_attempts: HashSet<u64>,
    sighting_bytes: usize,
    oldest_event: Option<Time>,
    shelf: Shelf,
}

/// The artifacts whose shelved records turned out to be damaged.
type LateDamage = Vec<(Arc<str>, Damage)>;

/// A 64-bit identity for a combination of values.
pub fn identity(parts: impl Hash) -> u64 {
    let mut hasher = twox_hash::XxHash3_64::new();
    parts.hash(&mut hasher);
    hasher.finish()
}

impl Collector {
    pub fn new(kept_events: KeptEvents) -> Self {
        Self {
            kept_events,
            contents: Contents::default(),
            line: None,
            kubelet_namespaces: HashSet::new(),
            thrifty: false,
            denied_namespaces: HashSet::new(),
            passed_namespaces: HashSet::new(),
            artifacts: Vec::new(),
            clusters: BTreeMap::new(),
            folded: HashMap::new(),
            counted_attempts: HashSet::new(),
            sighting_bytes: 0,
            oldest_event: None,
            shelf: Shelf::default(),
        }
    }

    pub fn begin(&mut self, path: &str, cluster: String) {
        self.clusters.entry(cluster.clone()).or_default();
        self.artifacts.push((path.into(), cluster));
    }

    pub fn end(&mut self) -> Contents {
        self.folded.clear();
        self.line = None;
        std::mem::take(&mut self.contents)
    }

    fn artifact(&self) -> &(Arc<str>, String) {
        self.artifacts.last().expect("readers run between `begin` and `end`")
    }

    /// The cluster that the present artifact is about.
    pub fn cluster(&mut self) -> &mut Cluster {
        let (_, key) = self.artifacts.last().expect("readers run between `begin` and `end`");
        self.clusters.get_mut(key).expect("`begin` added it")
    }

    pub fn has_sightings(&self) -> bool {
        self.sighting_bytes > 0
    }

    /// Notes that the artifact holds records of this kind.
    pub fn holds(&mut self, kind: ArtifactKind) {
        self.contents.recognised = true;
        self.contents.kinds.insert(kind);
    }

    /// Notes a flaw that the reader can go on after.
    pub fn flaw(&mut self, damage: impl Into<Damage>) {
        self.contents.damage.get_or_insert(damage.into());
    }

    pub fn count_event(&mut self, first_seen: Option<Time>) {
        self.contents.recognised = true;
        self.contents.events += 1;
        self.oldest_event = self.oldest_event.into_iter().chain(first_seen).min();
    }

    /// Whether this is the first time that the attempt with this identity is seen, in any artifact.
    pub fn is_new_attempt(&mut self, attempt: impl Hash) -> bool {
        self.counted_attempts.insert(identity(attempt))
    }

    /// A sighting in the present artifact, of which the reader fills in what it knows.
    pub fn sighting(&self, refusal: Refusal, carrier: Carrier, tally: Count) -> Sighting {
        Sighting {
            namespace: refusal.namespace.clone(),
            refusal,
            artifact: self.artifact().0.clone(),
            line: self.line,
            carrier,
            object: None,
            creator_kind: None,
            reporter: None,
            count: tally,
            combined: false,
            resource_version: None,
            first_seen: None,
            last_seen: None,
        }
    }

    pub fn add(&mut self, sighting: Sighting) {
        self.contents.recognised = true;
        self.contents.sightings += 1;
        let Sighting { refusal, namespace, .. } = &sighting;
        let event = if let Count::Total { event, .. } = sighting.count { Some(event) } else { None };
        let pod = refusal.name.as_deref().map(|name| generated_prefix(name).unwrap_or(name));
        let key = identity((&sighting.carrier, event, namespace, &sighting.object, pod, refusal.mode, refusal.body()));
        let next = self.cluster().sightings.len();
        match self.folded.entry(key) {
            Entry::Occupied(known) => {
                let index = *known.get();
                fold(&mut self.cluster().sightings[index], &sighting);
            }
            Entry::Vacant(_) if self.sighting_bytes > MAX_SIGHTING_BYTES => {
                self.flaw(Damage::over("the size of the run's distinct denials", MAX_SIGHTING_BYTES as u64));
            }
            Entry::Vacant(place) => {
                place.insert(next);
                let details =
                    refusal.violations.iter().map(|violation| violation.detail.as_ref().map_or(0, String::len));
                self.sighting_bytes += size_of::<Sighting>() + refusal.message.len() + details.sum::<usize>();
                self.sighting_bytes += refusal.violations.len() * size_of::<Violation>();
                self.denied_namespaces.extend(namespace.clone());
                if refusal.mechanism == Mechanism::Kubelet {
                    self.kubelet_namespaces.extend(namespace.clone());
                }
                self.cluster().sightings.push(sighting);
            }
        }
    }

    /// Keeps an event whatever its namespace.
    pub fn keep_event(&mut self, event: KubeEvent) {
        if self.cluster().events.len() < MAX_KEPT_EVENTS {
            self.cluster().events.push(event);
        } else {
            self.flaw(Damage::too_large(format!("it has over {MAX_KEPT_EVENTS} events to keep")));
        }
    }

    /// Sets a record aside, for [`kind::restore`] to read if its namespace turns out to have a denial.
    pub fn shelve(&mut self, namespace: &str, kind: &'static str, record: &[u8]) {
        if let Err(error) = self.shelf.put(self.artifacts.len() - 1, namespace, kind, record) {
            self.flaw(Damage::unreadable(format!("a temporary file cannot be written; check TMPDIR: {error}")));
        }
    }

    /// [`Self::shelve`] for a workload or a pod.
    pub fn shelve_state(&mut self, namespace: &str, kind: &'static str, record: &[u8]) {
        if !self.thrifty || self.denied_namespaces.contains(namespace) {
            self.shelve(namespace, kind, record);
        } else if !self.passed_namespaces.contains(namespace) {
            self.passed_namespaces.insert(namespace.to_owned());
        }
    }

    pub fn was_too_thrifty(&self) -> bool {
        !self.passed_namespaces.is_disjoint(&self.denied_namespaces)
    }

    /// The clusters by key.
    pub fn finish(self, oldest_event: &mut Option<Time>) -> (BTreeMap<String, Cluster>, LateDamage) {
        let Self { mut clusters, artifacts, shelf, .. } = self;
        *oldest_event = self.oldest_event;
        let namespaces_of =
            |cluster: &Cluster| cluster.sightings.iter().filter_map(|seen| seen.namespace.clone()).collect();
        let wanted: BTreeMap<String, BTreeSet<String>> =
            clusters.iter().map(|(key, cluster)| (key.clone(), namespaces_of(cluster))).collect();
        let (mut damaged, shelved) = (Vec::new(), shelf.artifacts());
        let taken = shelf.take(
            |label| wanted[&artifacts[label.artifact].1].contains(&label.namespace),
            |label, record| {
                let (path, key) = &artifacts[label.artifact];
                if let Err(error) = kind::restore(label.kind, record, clusters.entry(key.clone()).or_default()) {
                    damaged.push((path.clone(), error.into()));
                }
            },
        );
        if let Err(error) = taken {
            let damage = Damage::unreadable(format!("a temporary file cannot be read back; check TMPDIR: {error}"));
            damaged.extend(shelved.into_iter().map(|artifact| (artifacts[artifact].0.clone(), damage.clone())));
        }
        (clusters, damaged)
    }
}

fn fold(known: &mut Sighting, again: &Sighting) {
    match (&mut known.count, again.count) {
        (Count::Total { count, .. }, Count::Total { count: later, .. }) => *count = later.max(*count),
        (Count::Attempts(count), Count::Attempts(more)) => *count += more,
        _ => {}
    }
    known.first_seen = known.first_seen.into_iter().chain(again.first_seen).min();
    known.last_seen = known.last_seen.max(again.last_seen);
}
