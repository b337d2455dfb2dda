//! Groups sightings by namespace, workload, mechanism and mode.

use std::collections::{BTreeMap, HashMap};

use super::workload::{Lineage, Members, TopWorkload, WorkloadIndex, pod_of};
use crate::model::evidence::{Cluster, NamespaceState, ObjectRef, Sighting, When, Workload};
use crate::model::names::{fold_among, generated_prefix};
use crate::model::{Mechanism, Mode, ObjectKind, Request, pod};

/// A breakage within one real namespace, before generated ones are folded together.
pub struct DenialGroup<'a> {
    pub cluster: &'a Cluster,
    pub namespace: Option<&'a str>,
    pub workload: Option<TopWorkload>,
    pub members: &'a Members<'a>,
    pub mechanism: Mechanism,
    pub mode: Mode,
    /// Never empty.
    pub denials: Vec<PlacedDenial<'a>>,
    /// Another mechanism refused the same workload too.
    has_other_refusers: bool,
}

pub struct PlacedDenial<'a> {
    pub sighting: &'a Sighting,
    /// Its place among the cluster's sightings.
    pub position: usize,
    /// The name of the controller that was refused.
    pub controller: Option<String>,
}

type Key<'a> = (Option<&'a str>, Option<TopWorkload>, Mechanism, Mode);

/// What a sighting that lacks a namespace or a workload can be matched by.
#[derive(PartialEq, Eq, Hash)]
enum Clue<'a> {
    Pod(&'a str),
    Workload(String),
    SameMessage(&'a str),
}

/// A clue leads to one group in each namespace, up to this many. A test may make thousands of namespaces.
const MAX_GROUPS_PER_CLUE: usize = 64;

/// The groups of a cluster. Those of one workload stand together.
pub fn all<'a>(cluster: &'a Cluster, index: &'a WorkloadIndex<'a>) -> Vec<DenialGroup<'a>> {
    let group = |((namespace, workload, mechanism, mode), denials): (Key<'a>, _)| DenialGroup {
        cluster,
        namespace,
        members: index.members(namespace, workload.as_ref()),
        workload,
        mechanism,
        mode,
        denials,
        has_other_refusers: false,
    };
    let mut groups: Vec<_> = denials_by_key(cluster, index).into_iter().map(group).collect();
    for of_workload in groups.chunk_by_mut(|a, b| a.is_of_same_workload(b)) {
        let refusers = of_workload.iter().filter(|group| group.refuses_creation()).count();
        of_workload.iter_mut().for_each(|group| group.has_other_refusers = refusers > 1);
    }
    groups
}

fn denials_by_key<'a>(cluster: &'a Cluster, index: &WorkloadIndex) -> BTreeMap<Key<'a>, Vec<PlacedDenial<'a>>> {
    let mut placed: Vec<(usize, &Sighting, Option<Lineage>)> =
        cluster.sightings.iter().enumerate().map(|(position, seen)| (position, seen, index.lineage(seen))).collect();
    // The most complete come first, so that the others have something to join. The rest makes the order total.
    placed.sort_by_key(|(_, seen, lineage)| {
        let lacks_kind = lineage.as_ref().is_none_or(|found| found.top.kind.is_none());
        let lacks = (lineage.is_none(), seen.namespace.is_none(), lacks_kind);
        (lacks, &seen.carrier, &seen.artifact, seen.first_seen, seen.line)
    });
    let mut groups: BTreeMap<Key, Vec<PlacedDenial>> = BTreeMap::new();
    // Only the clues that an incomplete sighting will ask for are kept.
    let incomplete =
        placed.iter().filter(|(_, seen, lineage)| !is_complete(seen, lineage.as_ref().map(|found| &found.top)));
    let asked_for = incomplete
        .flat_map(|(_, seen, lineage)| clues(seen, lineage.as_ref().map(|found| &found.top), lineage.is_none()));
    let mut by_clue: HashMap<_, Vec<Key>> = asked_for.map(|clue| (clue, Vec::new())).collect();
    for (position, seen, lineage) in placed {
        let (mechanism, mode, namespace) = (seen.refusal.mechanism, seen.refusal.mode, seen.namespace.as_deref());
        let (top, controller) = lineage.map(|found| (found.top, found.controller)).unzip();
        let asked = clues(seen, top.as_ref(), top.is_none()).filter(|_| !is_complete(seen, top.as_ref()));
        let mut candidates = asked.filter_map(|clue| by_clue.get(&clue)).flatten();
        let joined = candidates.find(|key| namespace.is_none() || key.0 == namespace).cloned();
        let key = joined.unwrap_or((namespace, top.clone(), mechanism, mode));
        for clue in clues(seen, top.as_ref(), true) {
            let Some(keys) = by_clue.get_mut(&clue) else { continue };
            if keys.len() < MAX_GROUPS_PER_CLUE && keys.iter().all(|known| known.0 != key.0) {
                keys.push(key.clone());
            }
        }
        let denial = PlacedDenial { sighting: seen, position, controller };
        groups.entry(key).or_insert_with(|| Vec::with_capacity(1)).push(denial);
    }
    groups
}

fn is_complete(seen: &Sighting, top: Option<&TopWorkload>) -> bool {
    seen.namespace.is_some() && top.is_some_and(|top| top.kind.is_some())
}

fn clues<'a>(
    seen: &'a Sighting,
    top: Option<&TopWorkload>,
    with_message: bool,
) -> impl Iterator<Item = (Clue<'a>, Mechanism, Mode)> + use<'a> {
    let pod = pod_of(seen).into_iter().flat_map(|pod| [Some(pod), generated_prefix(pod)]).flatten().map(Clue::Pod);
    let workload = top.map(|top| Clue::Workload(top.name.clone()));
    let message = with_message.then(|| Clue::SameMessage(seen.refusal.body()));
    pod.chain(workload).chain(message).map(|clue| (clue, seen.refusal.mechanism, seen.refusal.mode))
}

impl<'a> DenialGroup<'a> {
    pub fn sightings(&self) -> impl Iterator<Item = &'a Sighting> + Clone {
        self.denials.iter().map(|denial| denial.sighting)
    }

    /// The denials of the workload's own pods, without those of an exec or a debug container.
    pub fn of_own_pods(&self) -> impl Iterator<Item = &PlacedDenial<'a>> + Clone {
        let is_of_a_person = |request| matches!(request, Request::Exec | Request::DebugContainer);
        self.denials.iter().filter(move |denial| !is_of_a_person(denial.sighting.refusal.request))
    }

    /// Whether the API server refused to create the workload's pods.
    pub fn refuses_creation(&self) -> bool {
        self.mode == Mode::Enforce && self.mechanism != Mechanism::Kubelet && self.of_own_pods().next().is_some()
    }

    pub fn is_of_same_workload(&self, other: &Self) -> bool {
        self.workload.is_some() && (self.namespace, &self.workload) == (other.namespace, &other.workload)
    }

    pub fn is(&self, kind: ObjectKind) -> bool {
        self.workload.as_ref().is_some_and(|top| top.is(kind))
    }

    pub fn workload_name(&self) -> Option<&str> {
        self.workload.as_ref().map(|top| top.name.as_str())
    }

    /// The workload's own request before a person's, a whole message before a cut one, then the best carrier, then the
    /// latest.
    pub fn best_sighting(&self) -> &'a Sighting {
        let rank = |seen: &&'a Sighting| {
            let refusal = &seen.refusal;
            (refusal.request != Request::Create, refusal.truncated, &seen.carrier, std::cmp::Reverse(seen.last_seen))
        };
        self.sightings().min_by_key(rank).expect("a group has a sighting")
    }

    pub fn namespace_state(&self) -> Option<&'a NamespaceState> {
        self.cluster.namespaces.get(self.namespace?)
    }

    pub fn folded_namespace(&self) -> Option<String> {
        self.namespace.map(|name| fold_among(name, &self.cluster.namespaces).unwrap_or_else(|| name.to_owned()))
    }

    pub fn state_of(&self, object: &ObjectRef) -> Option<&'a Workload> {
        self.cluster.workloads.get(&object.within(self.namespace?))
    }

    /// The workload's own object. Of a one-off workload's several, the newest.
    pub fn own_object(&self) -> Option<(&'a ObjectRef, &'a Workload)> {
        let dumped = self.members.own.iter().filter_map(|object| Some((*object, self.state_of(object)?)));
        dumped.max_by_key(|(_, state)| state.created)
    }

    pub fn state(&self) -> Option<&'a Workload> {
        self.own_object().map(|(_, state)| state)
    }

    /// The workload's ReplicaSet or Job of this name.
    pub fn controller(&self, name: &str) -> Option<&'a Workload> {
        self.state_of(&ObjectRef::new(&self.members.controllers.first()?.kind, name))
    }

    /// The name of the newest controller that was refused.
    pub fn newest_refused(&self) -> Option<&str> {
        let named = self.of_own_pods().filter_map(|denial| Some((denial.controller.as_deref()?, denial.sighting)));
        let mut first_refusals: HashMap<&str, Option<When>> = HashMap::new();
        for (name, seen) in named {
            let first = first_refusals.entry(name).or_default();
            *first = first.iter().copied().chain(seen.first_seen).min();
        }
        let rank = |&(name, first): &(&'_ str, Option<When>)| {
            let age = self.controller(name).map(|state| (state.revision, state.created));
            (Some(name) != self.workload_name(), age, first, name.to_owned())
        };
        first_refusals.into_iter().max_by_key(rank).map(|(name, _)| name)
    }

    /// The controller whose template was refused, as nearly as the dump has it.
    fn refused_state(&self) -> Option<&'a Workload> {
        self.newest_refused().and_then(|name| self.controller(name)).or(self.state())
    }

    /// The template that was refused. A pod is what admission made of one, so it stands in only where it was admitted.
    pub fn template(&self) -> Option<&'a pod::Pod> {
        let of_pod = || self.members.pods.iter().find_map(|pod| pod.state.as_admitted.as_ref());
        let was_admitted =
            self.mechanism == Mechanism::Kubelet || self.mode != Mode::Enforce || self.is(ObjectKind::Pod);
        let of_controller = self.refused_state().and_then(|workload| workload.template.as_ref());
        of_controller.or_else(|| of_pod().filter(|_| was_admitted))
    }

    pub fn service_account(&self) -> Option<&'a str> {
        let of_pod = || self.members.pods.iter().find_map(|pod| pod.state.service_account.as_deref());
        let of_controller = || self.refused_state()?.service_account.as_deref();
        self.template().map(pod::Pod::service_account).or_else(of_controller).or_else(of_pod)
    }

    /// When this mechanism first gave this refusal. A combined event shows only its latest text, so where mechanisms
    /// took turns its first time may be another's.
    pub fn first_seen(&self, sighting: &Sighting) -> Option<When> {
        if sighting.combined && self.has_other_refusers { sighting.last_seen } else { sighting.first_seen }
    }

    /// The first and the last refusal, on the best clock that any sighting has. A condition's time is only when it was
    /// reported, so it stands in only where nothing else has one.
    pub fn span(&self) -> Option<Span> {
        let sightings = || self.of_own_pods().map(|denial| denial.sighting);
        let counted = sightings().filter_map(|seen| Some((self.first_seen(seen).or(seen.last_seen)?, seen.last_seen?)));
        let reported = sightings().filter_map(|seen| seen.first_seen).map(|time| (time, time));
        let spans: Vec<_> = if counted.clone().next().is_some() { counted.collect() } else { reported.collect() };
        let last = spans.iter().map(|(_, last)| *last).max()?;
        let same_clock = |time: &When| std::mem::discriminant(time) == std::mem::discriminant(&last);
        Some(Span { first: spans.iter().map(|(first, _)| *first).filter(same_clock).min().unwrap_or(last), last })
    }
}

#[derive(Clone, Copy)]
pub struct Span {
    pub first: When,
    pub last: When,
}
