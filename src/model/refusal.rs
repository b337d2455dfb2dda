//! What one denial message says.

use super::security::{Level, Mechanism, Mode, Rule, sorted_rules};

/// One denial message, taken apart. It holds only what the text itself says.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Refusal {
    /// What refused the request.
    pub mechanism: Mechanism,
    /// Whether the request was refused or only noted.
    pub mode: Mode,
    /// The Pod Security level that was applied.
    pub level: Option<Level>,
    /// The version that the level is pinned to: `latest` or `v1.24`.
    pub level_version: Option<String>,
    /// The webhook, policy, quota or service account, for the mechanisms that have no rules.
    pub denied_by: Option<String>,
    /// The namespace. Few messages give it.
    pub namespace: Option<String>,
    /// The resource that was refused, such as `pods` or `deployments.apps`.
    pub resource: Option<String>,
    /// The name of the refused object. For a controller's pod, SCC admission gives only a prefix that ends in `-`.
    pub name: Option<String>,
    /// The broken rules, one for each container or field.
    pub violations: Vec<Violation>,
    /// The SCCs that the message lists as not usable.
    pub unusable_sccs: Vec<String>,
    /// The message was cut off, so it may have had more violations.
    pub truncated: bool,
    /// The message alone, without escapes, colour codes or the text around it.
    pub message: String,
    /// Where the message's body starts, after the words that name the refused object.
    pub(crate) body_start: usize,
    pub(crate) request: Request,
    /// Why it was refused, for the mechanisms that have no rules.
    pub(crate) reason: Option<Reason>,
    /// The message says that the SCC `restricted`, which everyone could use before 4.11, would have admitted the pod.
    pub(crate) fits_old_default_scc: bool,
    /// The CSI driver whose inline volumes need a looser level than the namespace has.
    pub(crate) csi_driver: Option<String>,
}

/// What was asked of the API server.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Request {
    /// To create or change a pod or a workload.
    Create,
    /// An `exec` or `attach` into a running pod.
    Exec,
    /// To add a debug container to a running pod.
    DebugContainer,
    /// To create the pod through which `oc debug node` or `kubectl debug node` reaches a node.
    DebugNode,
}

/// Why a webhook, a policy, a quota or service account admission refused.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Reason {
    pub kind: ReasonKind,
    /// The refuser's own words, to be quoted.
    pub quote: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum ReasonKind {
    /// A webhook's or a policy's rule is broken.
    RuleBroken,
    /// A policy could not be evaluated, and refuses in that case.
    PolicyFailed,
    QuotaExceeded,
    /// A new quota has not yet counted what is in use.
    QuotaNotReady,
    /// The pod's priority class or the like needs a quota that covers it.
    QuotaMissing,
    /// Requests or limits must be set, and are not.
    ResourcesUnset,
    BelowMinimum,
    AboveMaximum,
    /// A LimitRange's ratio is broken, or several of its bounds are.
    OutsideLimitRange,
    AccountMissing,
    TokenMissing,
}

/// What is wrong with a field.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Problem {
    /// It is not set, or not to the value that is required.
    Unset,
    /// Its value is not allowed.
    Value,
    /// It may not be set at all.
    Present,
    /// The pod sets no user, and the image's is root.
    ImageUserIsRoot,
    /// The pod sets no user, and the image's is a name, which the kubelet cannot tell from root.
    ImageUserIsName,
    /// The message is cut off, or gives no detail.
    NotStated,
}

/// One broken rule, for one container or field.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Violation {
    /// The rule.
    pub rule: Rule,
    /// The container's name. SCC messages give only an index, which is in `field`.
    pub container: Option<String>,
    /// The SCC that objected.
    pub provider: Option<String>,
    /// The field of the pod.
    pub field: Option<String>,
    /// The value or values that were refused.
    pub value: Option<String>,
    /// The message's own words.
    pub detail: Option<String>,
    /// For Pod Security Admission, the strictest level that allows this.
    pub least_level: Option<Level>,
    /// The message did not name `provider` here; it was the only usable SCC named nearby.
    pub provider_inferred: bool,
    pub(crate) problem: Problem,
    /// The refused values one by one: ids, capabilities, volume types, ports, sysctls or seccomp profile types.
    pub(crate) values: Vec<String>,
    /// The volumes that the message names.
    pub(crate) volumes: Vec<String>,
    /// The keys of the annotations that the message names.
    pub(crate) annotations: Vec<String>,
}

impl Refusal {
    pub(crate) fn new(mechanism: Mechanism, mode: Mode) -> Self {
        Self {
            mechanism,
            mode,
            level: None,
            level_version: None,
            denied_by: None,
            namespace: None,
            resource: None,
            name: None,
            violations: Vec::new(),
            unusable_sccs: Vec::new(),
            truncated: false,
            message: String::new(),
            body_start: 0,
            request: Request::Create,
            reason: None,
            fits_old_default_scc: false,
            csi_driver: None,
        }
    }

    /// A refusal by a mechanism that has no rules.
    pub(crate) fn without_rules(mechanism: Mechanism, denied_by: Option<String>, reason: Option<Reason>) -> Self {
        Self { denied_by, reason, ..Self::new(mechanism, Mode::Enforce) }
    }

    /// The broken rules, sorted by name and without repeats.
    pub fn rules(&self) -> Vec<Rule> {
        sorted_rules(self.violations.iter().map(|violation| violation.rule))
    }

    /// The violations without those that say only why a second SCC did not fit either. From 4.20 every pod is also
    /// tried against `restricted-v3`, and the SCCs from before 4.11 object to any seccomp profile.
    pub(crate) fn decisive_violations(&self) -> Vec<&Violation> {
        let is_of_v3 = |violation: &Violation| {
            violation.rule == Rule::HostUsers
                || violation.provider.as_deref() == Some("restricted-v3") && !violation.provider_inferred
        };
        let is_of_old_scc = |violation: &Violation| violation.problem == Problem::Present;
        let mut decisive: Vec<_> = self.violations.iter().collect();
        for is_aside in [is_of_v3, is_of_old_scc] {
            if !decisive.iter().all(|violation| is_aside(violation)) {
                decisive.retain(|violation| !is_aside(violation));
            }
        }
        decisive
    }

    /// The refused pod's name or name prefix.
    pub(crate) fn pod(&self) -> Option<&str> {
        self.name.as_deref().filter(|_| self.resource.as_deref() == Some("pods"))
    }

    /// The message without its envelope, which differs between attempts by the pod's name.
    pub(crate) fn body(&self) -> &str {
        self.message.get(self.body_start..).unwrap_or(&self.message).trim_start()
    }
}

impl Violation {
    pub(crate) fn new(rule: Rule) -> Self {
        Self {
            rule,
            container: None,
            provider: None,
            field: None,
            value: None,
            detail: None,
            least_level: None,
            provider_inferred: false,
            problem: Problem::Value,
            values: Vec::new(),
            volumes: Vec::new(),
            annotations: Vec::new(),
        }
    }
}
