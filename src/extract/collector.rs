//! Gathers what the readers find into clusters, folding repeats as they come so that memory does not follow file size.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use twox_hash::XxHash3_64;

use super::damage::Damage;
use super::deferred::{Content, Deferred, DeferredRecord, Needed};
use super::file_read::{Contents, FileRead};
use super::inventory::Inventory;
use super::limits::{MAX_ADMISSION_BYTES, MAX_SIGHTING_BYTES};
use super::restore::{self, Restore, push_event};
use crate::model::evidence::{Carrier, Cluster, Count, KubeEvent, ObjectKey, Sighting};
use crate::model::names::generated_prefix;
use crate::model::{ArtifactKind, KeptEvents, Mechanism, ObjectKind, Refusal, Time, Violation};

pub struct Collector {
    pub kept_events: KeptEvents,
    /// Of the file that is being read.
    pub contents: Contents,
    /// The line at which the present record starts, in formats that count lines.
    pub line: Option<u64>,
    /// The events have been read, so workloads and pods are deferred only in namespaces that already have a denial.
    pub passes_over_workloads: bool,
    /// The events of started containers are not deferred, since only the kubelet's denials need them.
    pub passes_over_starts: bool,
    denied_namespaces: HashSet<String>,
    passed_namespaces: HashSet<String>,
    /// The hashes of the namespaces in which a start was passed over.
    passed_starts: BTreeSet<u64>,
    file: CurrentFile,
    clusters: BTreeMap<String, (Cluster, Inventory)>,
    counted_attempts: HashSet<u64>,
    sighting_bytes: usize,
    admission_bytes: usize,
    oldest_event: Option<Time>,
    deferred_workloads: Deferred,
    deferred_events: Deferred,
    /// These are many, and few runs need them.
    deferred_for_kubelet: Deferred,
}

#[derive(Default)]
struct CurrentFile {
    /// Its position among the files that were read.
    index: usize,
    path: Arc<str>,
    cluster: String,
    /// The position, among its cluster's sightings, of each of its distinct sightings.
    sightings: HashMap<u64, usize>,
}

/// A 64-bit identity for a combination of values.
pub fn identity(parts: impl Hash) -> u64 {
    let mut hasher = XxHash3_64::new();
    parts.hash(&mut hasher);
    hasher.finish()
}

impl Collector {
    pub fn new(kept_events: KeptEvents) -> Self {
        Self {
            kept_events,
            contents: Contents::default(),
            line: None,
            passes_over_workloads: false,
            passes_over_starts: false,
            denied_namespaces: HashSet::new(),
            passed_namespaces: HashSet::new(),
            passed_starts: BTreeSet::new(),
            file: CurrentFile::default(),
            clusters: BTreeMap::new(),
            counted_attempts: HashSet::new(),
            sighting_bytes: 0,
            admission_bytes: 0,
            oldest_event: None,
            deferred_workloads: Deferred::new(),
            deferred_events: Deferred::new(),
            deferred_for_kubelet: Deferred::new(),
        }
    }

    pub fn begin(&mut self, index: usize, file: &FileRead) {
        self.clusters.entry(file.cluster.clone()).or_default();
        self.file =
            CurrentFile { index, path: file.path.clone(), cluster: file.cluster.clone(), sightings: HashMap::new() };
    }

    pub fn end(&mut self) -> Contents {
        self.line = None;
        std::mem::take(&mut self.contents)
    }

    fn current(&mut self) -> &mut (Cluster, Inventory) {
        self.clusters.get_mut(&self.file.cluster).expect("readers run after `begin`")
    }

    /// The cluster that the present file is about.
    pub fn cluster(&mut self) -> &mut Cluster {
        &mut self.current().0
    }

    pub fn inventory(&mut self) -> &mut Inventory {
        &mut self.current().1
    }

    pub fn cluster_keys(&self) -> impl Iterator<Item = &str> {
        self.clusters.keys().map(String::as_str)
    }

    pub fn has_sightings(&self) -> bool {
        self.sighting_bytes > 0
    }

    /// Whether some cluster's workloads were read, and with each cluster's workloads also its pods.
    pub fn has_workloads_and_pods(&self) -> bool {
        let mut read =
            self.clusters.values().map(|(_, inventory)| inventory).filter(|found| !found.is_empty()).peekable();
        read.peek().is_some() && read.all(Inventory::has_workloads_and_pods)
    }

    pub fn oldest_event(&self) -> Option<Time> {
        self.oldest_event
    }

    /// Notes that the file holds records of this kind.
    pub fn holds(&mut self, kind: ArtifactKind) {
        self.contents.recognised = true;
        self.contents.kinds.insert(kind);
    }

    /// Notes a flaw that the reader can go on after.
    pub fn flaw(&mut self, damage: impl Into<Damage>) {
        self.contents.flaw.get_or_insert(damage.into());
    }

    /// Counts one event of a list.
    pub fn count_event(&mut self, first_seen: Option<Time>) {
        self.contents.events += 1;
        self.date_event(first_seen);
    }

    pub fn date_event(&mut self, first_seen: Option<Time>) {
        self.contents.recognised = true;
        if let Some(time) = first_seen {
            self.oldest_event = Some(self.oldest_event.map_or(time, |oldest| oldest.min(time)));
        }
    }

    /// Whether this is the first time that the attempt with this identity is seen, in any file.
    pub fn is_new_attempt(&mut self, attempt: impl Hash) -> bool {
        self.counted_attempts.insert(identity(attempt))
    }

    /// A sighting in the present file, of which the reader fills in what it knows.
    pub fn sighting(&self, refusal: Refusal, carrier: Carrier, count: Count) -> Sighting {
        Sighting {
            namespace: refusal.namespace.clone(),
            refusal: Arc::new(refusal),
            artifact: self.file.path.clone(),
            line: self.line,
            carrier,
            object: None,
            creator_kind: None,
            reporter: None,
            count,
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
        match self.file.sightings.entry(key) {
            Entry::Occupied(known) => {
                let index = *known.get();
                fold(&mut self.cluster().sightings[index], &sighting);
            }
            Entry::Vacant(_) if self.sighting_bytes > MAX_SIGHTING_BYTES => {
                self.flaw(Damage::over("the size of the run's distinct denials", MAX_SIGHTING_BYTES as u64));
            }
            Entry::Vacant(place) => {
                place.insert(next);
                self.sighting_bytes += rough_size(refusal);
                self.denied_namespaces.extend(namespace.clone());
                self.cluster().sightings.push(sighting);
            }
        }
    }

    /// Lets `complete` add to each sighting of the present file.
    pub fn complete_sightings(&mut self, complete: impl Fn(&mut Sighting)) {
        let (cluster, _) = self.clusters.get_mut(&self.file.cluster).expect("readers run after `begin`");
        for index in self.file.sightings.values() {
            complete(&mut cluster.sightings[*index]);
            self.denied_namespaces.extend(cluster.sightings[*index].namespace.clone());
        }
    }

    /// Keeps an event for the judge, whatever its namespace.
    pub fn keep_event(&mut self, event: KubeEvent) {
        push_event(&mut self.cluster().events, event).unwrap_or_else(|damage| self.flaw(damage));
    }

    /// Keeps an event because `--events` asks for it.
    pub fn keep_requested_event(&mut self, event: KubeEvent) {
        push_event(&mut self.cluster().requested_events, event).unwrap_or_else(|damage| self.flaw(damage));
    }

    /// Keeps an SCC, a role or the like as it is. Of two copies, the first stays.
    pub fn keep_for_admission(&mut self, key: ObjectKey, json: &str) {
        self.admission_bytes += json.len();
        if self.admission_bytes > MAX_ADMISSION_BYTES {
            return self
                .flaw(Damage::over("the size of the run's SCCs, roles and bindings", MAX_ADMISSION_BYTES as u64));
        }
        self.cluster().admission_objects.entry(key).or_insert_with(|| json.to_owned());
    }

    /// Sets a record aside, to be read if its namespace turns out to have the denial that it is `needed` for.
    pub fn defer(&mut self, namespace: &str, needed: Needed, content: Content, json: &[u8]) {
        let deferred = match (needed, content) {
            (Needed::KubeletDenial, Content::Object(_)) if self.passes_over_starts => {
                self.passed_starts.insert(XxHash3_64::oneshot(namespace.as_bytes()));
                return;
            }
            (Needed::KubeletDenial, _) => &mut self.deferred_for_kubelet,
            (_, Content::ParsedEvent | Content::Object(ObjectKind::Event)) => &mut self.deferred_events,
            _ => &mut self.deferred_workloads,
        };
        deferred.add(DeferredRecord { file: self.file.index, needed, content }, namespace, json);
    }

    /// [`Self::defer`] for a workload or a pod.
    pub fn defer_workload(&mut self, namespace: &str, kind: ObjectKind, json: &[u8]) {
        if !self.passes_over_workloads || self.denied_namespaces.contains(namespace) {
            self.defer(namespace, Needed::AnyDenial, Content::Object(kind), json);
        } else if !self.passed_namespaces.contains(namespace) {
            self.passed_namespaces.insert(namespace.to_owned());
        }
    }

    pub fn passed_over_a_denied_namespace(&self) -> bool {
        let lacks_starts = |namespace: &str| self.passed_starts.contains(&XxHash3_64::oneshot(namespace.as_bytes()));
        !self.passed_namespaces.is_disjoint(&self.denied_namespaces)
            || self.kubelet_sightings().any(|seen| seen.namespace.as_deref().is_some_and(lacks_starts))
    }

    fn kubelet_sightings(&self) -> impl Iterator<Item = &Sighting> {
        let sightings = self.clusters.values().flat_map(|(cluster, _)| &cluster.sightings);
        sightings.filter(|seen| seen.refusal.mechanism == Mechanism::Kubelet)
    }

    /// The clusters by key, with the deferred records that they need. A record that cannot be read damages its file.
    pub fn finish(self, files: &mut [FileRead], restore: Restore) -> Result<BTreeMap<String, Cluster>, Damage> {
        let (mut clusters, needs_starts) = (BTreeMap::new(), self.kubelet_sightings().next().is_some());
        for (key, (mut cluster, inventory)) in self.clusters {
            cluster.top_workloads = inventory.into_top_workloads(&cluster.namespaces);
            cluster.has_pods_under_sccs = cluster.top_workloads.values().any(|workload| workload.scc.is_some());
            clusters.insert(key, cluster);
        }
        if !self.denied_namespaces.is_empty() {
            // The workloads come first, because their owners say which events matter.
            restore::needed(self.deferred_workloads, &mut clusters, files, restore)?;
            restore::needed(self.deferred_events, &mut clusters, files, restore)?;
        }
        if needs_starts {
            restore::needed(self.deferred_for_kubelet, &mut clusters, files, restore)?;
        }
        Ok(clusters)
    }
}

fn rough_size(refusal: &Refusal) -> usize {
    let violation = |violation: &Violation| size_of::<Violation>() + violation.detail.as_ref().map_or(0, String::len);
    size_of::<(Sighting, Refusal)>() + refusal.message.len() + refusal.violations.iter().map(violation).sum::<usize>()
}

fn fold(known: &mut Sighting, again: &Sighting) {
    match (&mut known.count, again.count) {
        (Count::Total { count, .. }, Count::Total { count: later, .. }) => *count = later.max(*count),
        (Count::Attempts(count), Count::Attempts(more)) => *count += more,
        _ => {}
    }
    known.first_seen = known.first_seen.into_iter().chain(again.first_seen).min();
    known.last_seen = known.last_seen.max(again.last_seen);
    known.resource_version = known.resource_version.max(again.resource_version);
}
