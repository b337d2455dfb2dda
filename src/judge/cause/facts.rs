//! The questions that the decision table asks about a breakage.

use crate::judge::advice::Least;
use crate::judge::case::Case;
use crate::judge::outcome::Decision;
use crate::model::evidence::{NamespaceState, Pod, PodSpec};
use crate::model::platform::Home;
use crate::model::rows::Run;
use crate::model::{Mechanism, Mode, Outcome, Refusal, Rule, Violation, payload, sorted_rules};

/// SCC admission does not run in these namespaces, nor in those of run level 0 or 1.
const WITHOUT_SCC: [&str; 6] =
    ["default", "kube-system", "kube-public", "openshift", "openshift-infra", "openshift-node"];

pub struct Facts<'a> {
    pub case: &'a Case<'a>,
    pub decision: &'a Decision,
    /// The best message.
    pub refusal: &'a Refusal,
    /// Its violations, without those that say only why another SCC did not fit either.
    pub violations: Vec<&'a Violation>,
    pub namespace: Option<&'a NamespaceState>,
    pub spec: Option<&'a PodSpec>,
    pub least: Least,
    pub run: &'a Run,
}

impl<'a> Facts<'a> {
    pub fn new(case: &'a Case<'a>, decision: &'a Decision, run: &'a Run) -> Self {
        let refusal = &case.best_sighting().refusal;
        // From 4.20 every pod is also tried against restricted-v3, and older SCCs object to any seccomp profile.
        let is_aside = |violation: &Violation| {
            violation.rule == Rule::HostUsers || violation.detail.as_deref() == Some("seccomp may not be set")
        };
        let keeps_all = refusal.violations.iter().all(is_aside);
        let violations: Vec<_> =
            refusal.violations.iter().filter(|violation| keeps_all || !is_aside(violation)).collect();
        let (namespace, spec) = (case.namespace_state(), case.spec());
        let least = Least::of(refusal, spec, namespace, run.release.as_deref().and_then(payload::release));
        Self { case, decision, refusal, violations, namespace, spec, least, run }
    }

    pub fn rules(&self) -> Vec<Rule> {
        sorted_rules(self.violations.iter().map(|violation| violation.rule))
    }

    pub fn breaks(&self, rule: Rule) -> bool {
        self.violations.iter().any(|violation| violation.rule == rule)
    }

    pub fn enforced_by(&self, mechanism: Mechanism) -> bool {
        self.case.mechanism == mechanism && self.case.mode == Mode::Enforce
    }

    pub fn healed(&self) -> bool {
        self.decision.outcome == Outcome::Healed
    }

    pub fn service_account(&self) -> Option<&'a str> {
        let named = self.refusal.denied_by.as_deref().filter(|_| self.case.mechanism == Mechanism::ServiceAccount);
        named.or_else(|| self.spec?.service_account.as_deref())
    }

    /// The SCC list is `[]`, which releases up to 4.7 print whatever the reason.
    pub fn has_empty_list(&self) -> bool {
        self.breaks(Rule::NoUsableScc) && self.refusal.unusable_sccs.is_empty()
    }

    pub fn may_lack_annotations(&self) -> bool {
        self.breaks(Rule::NamespaceAnnotation) || self.has_empty_list()
    }

    /// Seconds from the first refusal to the pod, or to the last refusal where the pod's time is not known.
    pub fn lasted_seconds(&self) -> Option<i64> {
        let (first, last) = self.case.span()?;
        self.decision
            .healed_at
            .and_then(|at| at.seconds_after(first))
            .or(last.seconds_after(first))
            .or((first == last).then_some(0))
    }

    /// The pod that the kubelet refused, or the one that the workload got in the end.
    pub fn pod(&self) -> Option<&'a Pod> {
        let pods = self.case.family.pods.iter().filter(|(_, _, pod)| pod.resource_version > 0);
        let refused = pods
            .clone()
            .find(|(_, name, _)| self.refusal.pod() == Some(name) && self.case.mechanism == Mechanism::Kubelet);
        let admitted = self.healed() || self.case.mechanism == Mechanism::Kubelet;
        refused.or(pods.filter(|_| admitted).max_by_key(|(_, _, pod)| pod.created)).map(|(_, _, pod)| *pod)
    }

    pub fn pod_scc(&self) -> Option<&'a str> {
        self.pod()?.scc.as_deref()
    }

    /// `None` where the artifacts do not show it.
    pub fn on_openshift(&self) -> Option<bool> {
        let cluster = self.case.cluster;
        let has_ranges = cluster.namespaces.values().any(|state| !state.annotations.is_empty());
        let shown = has_ranges || cluster.allocates_ranges || !cluster.history.is_empty() || !cluster.claims.is_empty();
        if shown { Some(true) } else { (!cluster.namespaces.is_empty()).then_some(false) }
    }

    pub fn skips_scc(&self) -> bool {
        let run_level = self.namespace.and_then(|state| state.labels.get("openshift.io/run-level"));
        self.case.namespace.is_some_and(|name| WITHOUT_SCC.contains(&name))
            || run_level.is_some_and(|level| level == "0" || level == "1")
    }

    /// Whether OpenShift's label syncer manages the namespace's Pod Security labels. `None` without its labels.
    pub fn syncer_active(&self) -> Option<bool> {
        let name = self.case.namespace?;
        let of_payload = Home::of(name, "").is_some_and(|home| home.operator.is_some());
        if of_payload || name.starts_with("kube-") || name == "default" || self.on_openshift() == Some(false) {
            return Some(false);
        }
        let state = self.namespace?;
        let wanted = match state.labels.get("security.openshift.io/scc.podSecurityLabelSync").map(String::as_str) {
            Some("true") => true,
            Some("false") => false,
            _ => !name.starts_with("openshift-"),
        };
        Some(wanted && state.scc_range("uid-range").is_some())
    }

    /// The version that the cluster was being updated from when it was refused. `Err` where nothing says whether it was.
    pub fn updated_from(&self) -> Result<Option<&'a str>, ()> {
        let last_refusal = self.case.span().and_then(|(_, last)| last.time());
        match &self.case.cluster.history[..] {
            [] => self.run.upgrade_from.as_deref().map(Some).ok_or(()),
            history => {
                let began = |pair: &&[crate::model::evidence::Update]| {
                    pair[0].started.zip(last_refusal).is_none_or(|(start, last)| start <= last)
                };
                Ok(history.windows(2).find(began).map(|pair| pair[1].version.as_str()))
            }
        }
    }
}
