//! What the decision table knows about a breakage.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::admission::Objects;
use crate::advice::Situation;
use crate::judge::admission_objects;
use crate::judge::group::{DenialGroup, Span};
use crate::judge::outcome::Decision;
use crate::judge::workload::pod_of;
use crate::model::evidence::Pod;
use crate::model::rows::Run;
use crate::model::{Mechanism, Mode, Outcome, Refusal, Request, payload};

/// A refusal that ends within this time is a race with something that was on its way.
pub const RACE_SECONDS: i64 = 120;

pub struct Facts<'a> {
    pub group: &'a DenialGroup<'a>,
    pub decision: &'a Decision,
    pub run: &'a Run,
    pub span: Option<Span>,
    /// The pod that the kubelet refused, or the one that the workload got in the end.
    pub pod: Option<&'a Pod>,
    /// The group's best message, with all that advice needs to know.
    pub situation: Situation<'a>,
}

impl<'a> Facts<'a> {
    pub fn new(group: &'a DenialGroup<'a>, decision: &'a Decision, run: &'a Run, objects: &Arc<Objects>) -> Self {
        let (refusal, healed) = (&group.best_sighting().refusal, decision.outcome == Outcome::Healed);
        let pod = telling_pod(group, healed);
        let used_sccs: BTreeSet<_> = group.members.pods.iter().filter_map(|pod| pod.state.scc.as_deref()).collect();
        let release = run.release.as_deref().and_then(payload::release);
        let shows_sccs = group.mechanism == Mechanism::Scc || !used_sccs.is_empty();
        let namespace = group.namespace.zip(group.namespace_state());
        let situation = Situation {
            refusal,
            namespace_name: group.namespace,
            namespace: namespace.map(|(name, state)| admission_objects::namespace(name, state)),
            objects: objects.clone(),
            kind: group.workload.as_ref().and_then(|top| top.kind.as_deref()),
            workload: group.workload_name(),
            service_account: match group.mechanism {
                Mechanism::ServiceAccount => refusal.denied_by.as_deref(),
                _ => group.service_account(),
            },
            template: group.template(),
            pod_scc: pod.and_then(|pod| pod.scc.as_deref()),
            used_sccs: used_sccs.into_iter().collect(),
            on_openshift: if shows_sccs { Some(true) } else { group.cluster.is_openshift() },
            release,
            enforcement_gate: group.cluster.enforcement_gate,
            healed,
        };
        Self { group, decision, run, span: group.span(), pod, situation }
    }

    pub fn refusal(&self) -> &'a Refusal {
        self.situation.refusal
    }

    /// Whether this mechanism refused the workload a pod. An exec that was refused is its caller's matter.
    pub fn refused_by(&self, mechanism: Mechanism) -> bool {
        self.group.mechanism == mechanism && self.group.mode == Mode::Enforce && self.refusal().request != Request::Exec
    }

    /// Seconds from the first refusal until the mechanism let a pod pass, or else until the last refusal.
    pub fn lasted_seconds(&self) -> Option<i64> {
        let Span { first, last } = self.span?;
        let passed = self.decision.passed.and_then(|passed| passed.at?.seconds_after(first));
        passed.or(last.seconds_after(first)).or((first == last).then_some(0))
    }

    /// Whether the mechanism let the very template pass that it had refused, so that something else must have changed.
    pub fn passed_unchanged(&self) -> bool {
        self.decision.passed.is_some_and(|passed| !passed.with_new_template)
    }
}

fn telling_pod<'a>(group: &DenialGroup<'a>, healed: bool) -> Option<&'a Pod> {
    let (pods, is_on_node) = (group.members.pods.iter(), group.mechanism == Mechanism::Kubelet);
    let refused = pod_of(group.best_sighting()).filter(|_| is_on_node);
    let newest = || pods.clone().filter(|_| healed || is_on_node).max_by_key(|pod| pod.state.created);
    pods.clone().find(|pod| Some(pod.name) == refused).or_else(newest).map(|pod| pod.state)
}
