//! What one denial message says.

use super::{Level, Mechanism, Mode, Rule, sorted_rules};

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
    /// An `exec` or `attach` was refused, not the creation of a pod.
    pub(crate) exec: bool,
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
            exec: false,
        }
    }

    /// The broken rules, sorted by name and without repeats.
    pub fn rules(&self) -> Vec<Rule> {
        sorted_rules(self.violations.iter().map(|violation| violation.rule))
    }

    /// The refused pod's name or name prefix.
    pub(crate) fn pod(&self) -> Option<&str> {
        self.name.as_deref().filter(|_| self.resource.as_deref() == Some("pods"))
    }

    /// The message without its envelope, which differs between attempts by the pod's name.
    pub(crate) fn body(&self) -> &str {
        self.message.split_once(" is forbidden: ").map_or(&self.message, |(_, body)| body)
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
        }
    }
}
