//! The rows that `check` prints.

use crate::admission::Verdict;
use crate::model::record::record;
use crate::model::{Level, Mechanism, Rule};

record! {
    /// One top-level workload, and what admission would do with its next pod.
    Checked {
        /// The file, or `ARCHIVE!MEMBER`.
        file: String,
        /// The line that the workload starts on.
        line: i64,
        /// The namespace, unless nothing names one.
        namespace: Option<String>,
        /// The kind of the workload.
        workload_kind: String,
        /// Its name.
        workload: String,
        /// `admitted`, `refused` or `unknown`.
        verdict: Verdict,
        /// What refuses it.
        mechanism: Option<Mechanism>,
        /// The broken rules, sorted.
        rules: Vec<Rule>,
        /// The SCC that is chosen, also where Pod Security then refuses.
        scc: Option<String>,
        /// The strictest level that admits the pod as that SCC leaves it.
        least_level: Option<Level>,
        /// The least powerful SCC that would admit it.
        least_scc: Option<String>,
        /// Every guess that the verdict rests on.
        assumptions: Vec<String>,
        /// The verdict and its reason.
        summary: String,
        /// What to do.
        fix: Option<String>,
        /// The broken rules, one for each field.
        violations: Vec<CheckedField>,
        /// The chart's template that Helm rendered the workload from.
        chart_template: Option<String>,
    }

    /// One field that breaks a rule.
    CheckedField {
        /// The rule.
        rule: Rule,
        /// The line of the field or, if it is missing, of the map that lacks it.
        line: i64,
        /// The field of the pod.
        field: String,
        /// What is wrong with it.
        detail: String,
    }
}

impl Checked {
    /// Such as `Deployment shop/web`.
    pub fn title(&self) -> String {
        title(&self.workload_kind, self.namespace.as_deref(), &self.workload)
    }
}

pub fn title(kind: &str, namespace: Option<&str>, name: &str) -> String {
    namespace.map_or_else(|| format!("{kind} {name}"), |namespace| format!("{kind} {namespace}/{name}"))
}
