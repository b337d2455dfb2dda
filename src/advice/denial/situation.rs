//! What is known of a refused workload.

use std::sync::Arc;

use crate::admission::{Namespace, Objects, Platform, syncer};
use crate::advice::steps::Steps;
use crate::model::pod::Pod;
use crate::model::{Level, Problem, Refusal, Rule, Violation, sorted_rules};

/// All but the message may be unknown.
pub struct Situation<'a> {
    pub refusal: &'a Refusal,
    pub namespace_name: Option<&'a str>,
    /// The namespace's own object, as the dump found it.
    pub namespace: Option<Namespace>,
    /// The SCCs and grants that the dump has.
    pub objects: Arc<Objects>,
    pub kind: Option<&'a str>,
    pub workload: Option<&'a str>,
    pub service_account: Option<&'a str>,
    /// The template that was refused.
    pub template: Option<&'a Pod>,
    /// The SCC of the pod that the kubelet refused, or of the one that the workload got in the end.
    pub pod_scc: Option<&'a str>,
    /// The SCCs that any of the workload's pods ran under.
    pub used_sccs: Vec<&'a str>,
    pub on_openshift: Option<bool>,
    /// OpenShift's major and minor version.
    pub release: Option<(u32, u32)>,
    /// Whether the feature gate that enforces `restricted` by default is on.
    pub enforcement_gate: Option<bool>,
    pub healed: bool,
}

impl<'a> Situation<'a> {
    /// The violations that say what stands in the way, without those that say only why another SCC did not fit either.
    pub fn violations(&self) -> Vec<&'a Violation> {
        self.refusal.decisive_violations()
    }

    pub fn rules(&self) -> Vec<Rule> {
        sorted_rules(self.violations().into_iter().map(|violation| violation.rule))
    }

    pub fn breaks(&self, rule: Rule) -> bool {
        self.rules().contains(&rule)
    }

    pub fn has_problem(&self, problem: Problem) -> bool {
        self.refusal.violations.iter().any(|violation| violation.problem == problem)
    }

    /// The least strict level that the message shows the pod to need.
    pub fn level_by_message(&self) -> Level {
        let above = if self.refusal.level == Some(Level::Baseline) { Level::Privileged } else { Level::Baseline };
        self.refusal.violations.iter().filter_map(|violation| violation.least_level).fold(above, Level::max)
    }

    /// The release of OpenShift to reason about: the known one, or else one that could have written the message.
    pub fn openshift(&self) -> Platform {
        let providers = self.refusal.violations.iter().filter_map(|violation| violation.provider.as_ref());
        let named = || self.refusal.unusable_sccs.iter().chain(providers.clone());
        // From 4.11 every list of the default SCCs has some whose name ends so.
        let is_before_v2 = !self.refusal.truncated
            && named().any(|name| name == "nonroot" || name == "restricted")
            && !named().any(|name| name.ends_with("-v2"));
        match self.release {
            Some((major, minor)) => Platform::OpenShift(major, minor),
            None if is_before_v2 => Platform::OLDEST,
            None => Platform::NEWEST,
        }
    }

    /// The namespace as the dump found it, or else an unlabelled one of its name.
    pub fn namespace_or_new(&self) -> Namespace {
        self.namespace.clone().unwrap_or_else(|| Namespace::named(self.namespace_name.unwrap_or("NAMESPACE")))
    }

    /// The level of the namespace's enforce label when the dump was taken.
    pub fn enforced_level(&self) -> Option<Level> {
        self.namespace.as_ref()?.level("enforce")
    }

    /// Whether SCC admission may have seen the pod.
    pub fn may_have_sccs(&self) -> bool {
        self.on_openshift != Some(false) && !self.namespace_or_new().skips_sccs()
    }

    /// Whether OpenShift's label syncer manages the namespace's labels. `None` where the artifacts do not show it.
    pub fn has_label_syncer(&self) -> Option<bool> {
        let is_ruled_out = self.on_openshift == Some(false)
            || !self.openshift().since(11)
            || !syncer::manages(&self.namespace_or_new());
        if is_ruled_out { Some(false) } else { self.namespace.as_ref().map(|namespace| namespace.allocation().is_ok()) }
    }

    /// A fix to write, in which what is not known stands in capitals.
    pub(super) fn steps(&self) -> Steps {
        Steps::new(
            self.namespace_name.unwrap_or("NAMESPACE"),
            self.kind.unwrap_or("KIND"),
            self.workload.unwrap_or("WORKLOAD"),
            self.service_account.unwrap_or("SERVICE_ACCOUNT"),
        )
    }
}
