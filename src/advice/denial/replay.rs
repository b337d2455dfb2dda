//! Sets up the engine so that it gives a recorded refusal again. Only then can its word on a fix be trusted.
//!
//! A dump lacks most grants, but a message shows some: an SCC that objected was usable, and a pod that Pod Security
//! judged had been admitted by some SCC.

use super::situation::Situation;
use crate::admission::scc::LEAST_POWER_FIRST;
use crate::admission::{self, Cluster, ENFORCE, Judgement, Namespace, Objects, Platform, Settings, Workload};
use crate::model::pod::Pod;
use crate::model::{Level, Mechanism, Mode, Rule};

pub struct Replay<'a> {
    /// As it was at the refusal, but with the namespace's present level where that is stricter.
    pub cluster: Cluster,
    pub workload: Workload<'a>,
    pub judgement: Judgement,
}

impl<'a> Replay<'a> {
    /// `None` without a template, and where the template does not explain the message.
    pub fn of(situation: &Situation<'a>) -> Option<Self> {
        let pod = situation.template.filter(|pod| has_the_refused_containers(pod, situation))?;
        let workload =
            Workload { namespace: situation.namespace_name?, kind: situation.kind?, name: situation.workload?, pod };
        let replay = match situation.refusal.mechanism {
            Mechanism::Psa => Self::of_pod_security(situation, workload),
            Mechanism::Scc => Some(Self::new(situation, workload, situation.openshift(), None))
                .filter(|replay| replay.gives_at_least(situation)),
            Mechanism::Kubelet => platforms(situation)
                .map(|platform| Self::new(situation, workload, platform, None))
                .find(|replay| replay.judgement.mechanism.is_none()),
            _ => None,
        }?;
        Some(replay.with_present_level(situation))
    }

    /// Tries each SCC that may have admitted the pod, and prefers one that leaves just the checks that failed.
    fn of_pod_security(situation: &Situation, workload: Workload<'a>) -> Option<Self> {
        let tries = platforms(situation).flat_map(|platform| {
            let sccs = LEAST_POWER_FIRST.into_iter().filter(move |_| platform.has_sccs()).map(Some);
            [None].into_iter().chain(sccs).map(move |scc| Self::new(situation, workload, platform, scc))
        });
        let (mut first, rules) = (None, situation.rules());
        for replay in tries.filter(|replay| replay.gives_at_least(situation)) {
            if situation.refusal.truncated || replay.judgement.rules == rules {
                return Some(replay);
            }
            first.get_or_insert(replay);
        }
        first
    }

    fn new(situation: &Situation, workload: Workload<'a>, platform: Platform, assumed_scc: Option<&str>) -> Self {
        let refusal = situation.refusal;
        let mut objects = Objects::default();
        objects.add_namespace(namespace_at_refusal(situation));
        let objectors = refusal.violations.iter().filter_map(|violation| violation.provider.as_deref());
        let used =
            situation.used_sccs.iter().copied().filter(|scc| !refusal.unusable_sccs.iter().any(|name| name == scc));
        for scc in objectors.chain(used).chain(assumed_scc) {
            objects.prove(workload.namespace, workload.pod.service_account(), scc);
        }
        let default_level = situation.enforcement_gate.map(Level::of_gate);
        let settings = Settings { platform, default_level, ..Settings::default() };
        let cluster = Cluster::new(settings, situation.objects.clone()).with(objects);
        Self { judgement: admission::judge(&cluster, workload), cluster, workload }
    }

    /// Whether the same mechanism refuses, for every rule that the message names.
    fn gives_at_least(&self, situation: &Situation) -> bool {
        // An old release's list does not say why no SCC fitted.
        let is_given = |rule: &Rule| *rule == Rule::NoUsableScc || self.judgement.rules.contains(rule);
        self.judgement.mechanism == Some(situation.refusal.mechanism) && situation.rules().iter().all(is_given)
    }

    /// A fix must also pass a level that was tightened after the refusal.
    fn with_present_level(mut self, situation: &Situation) -> Self {
        if let Some(present) = &situation.namespace
            && present.level("enforce").is_some_and(|level| level < self.judgement.level)
            && situation.refusal.mode == Mode::Enforce
        {
            let mut objects = Objects::default();
            objects.add_namespace(present.clone());
            self.cluster = self.cluster.with(objects);
        }
        self
    }

    /// Whether the engine admits this other template of the workload.
    pub fn admits(&self, pod: &Pod) -> bool {
        admission::is_admitted(&self.cluster, Workload { pod, ..self.workload })
    }
}

/// Plain Kubernetes comes first where nothing says which it is, because it fills in nothing.
fn platforms(situation: &Situation) -> impl Iterator<Item = Platform> + use<> {
    let kubernetes = (situation.on_openshift != Some(true)).then_some(Platform::NEWEST_KUBERNETES);
    kubernetes.into_iter().chain((situation.on_openshift != Some(false)).then(|| situation.openshift()))
}

/// A container that the message names and the template lacks was added by a webhook.
fn has_the_refused_containers(pod: &Pod, situation: &Situation) -> bool {
    let mut refused = situation.refusal.violations.iter().filter_map(|violation| violation.container.as_ref());
    refused.all(|name| pod.containers().any(|(_, container)| container.name == *name))
}

/// The namespace with the level that the message names, since its labels may have changed.
fn namespace_at_refusal(situation: &Situation) -> Namespace {
    let (mut namespace, refusal) = (situation.namespace_or_new(), situation.refusal);
    namespace.labels.extend(refusal.level.map(|level| (ENFORCE.to_owned(), level.to_string())));
    namespace.labels.extend(refusal.level_version.clone().map(|version| (format!("{ENFORCE}-version"), version)));
    namespace
}
