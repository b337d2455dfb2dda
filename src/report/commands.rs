//! The commands that a report offers, each with the flags that select the same runs.

use super::wording::quoted;
use crate::model::{JobType, Time};
use crate::query::Selection;
use crate::review::Finding;

pub struct Commands {
    /// The flags that choose what is judged: time, stream, payload and run.
    window_flags: Vec<String>,
    /// The flags that also apply to the baseline.
    scope_flags: Vec<String>,
}

fn flag<T: ToString>(name: &str, values: impl IntoIterator<Item = T>) -> Option<String> {
    let values: Vec<_> = values.into_iter().map(|value| value.to_string()).collect();
    (!values.is_empty()).then(|| format!("--{name} {}", quoted(&values.join(","))))
}

impl Commands {
    pub fn of(selection: &Selection) -> Self {
        let time = |time: Option<Time>| time.map(|time| time.to_rfc3339_opts(chrono::SecondsFormat::Secs, true));
        let window_flags = [
            flag("since", time(selection.since)),
            flag("until", time(selection.until)),
            flag("stream", &selection.streams),
            flag("payload", &selection.payloads),
            flag("run", &selection.runs),
        ];
        let scope_flags = [
            flag("release", &selection.releases),
            flag("job", &selection.jobs),
            flag("platform", &selection.platforms),
            flag("namespace", &selection.namespaces),
            flag("operator", &selection.operators),
            flag("job-type", selection.job_types.iter().filter(|_| selection.job_types != JobType::MERGED)),
            flag("mechanism", &selection.mechanisms),
            flag("mode", &selection.modes),
            selection.count_expected.then(|| "--expected".to_owned()),
        ];
        Self {
            window_flags: window_flags.into_iter().flatten().collect(),
            scope_flags: scope_flags.into_iter().flatten().collect(),
        }
    }

    pub(super) fn all_flags(&self) -> String {
        [&self.window_flags[..], &self.scope_flags].concat().join(" ")
    }

    pub(super) fn scope_flags(&self) -> String {
        self.scope_flags.join(" ")
    }

    /// A command over the report's runs.
    pub(super) fn over_window(&self, command: &str) -> String {
        format!("denylens {command} {}", self.all_flags()).trim_end().to_owned()
    }

    pub(super) fn explain_namespace(&self, namespace: &str) -> String {
        self.over_window(&format!("explain {}", quoted(namespace)))
    }

    /// The command that gives a finding again.
    pub(super) fn reproduce(&self, finding: &Finding) -> String {
        self.in_scope(&format!("regressions --payload {}", quoted(finding.payload.as_deref().unwrap_or_default())))
    }

    /// From a finding to its explanation, its bug and its waiver.
    pub fn follow_up(&self, finding: &Finding) -> [String; 3] {
        let id = &finding.id;
        [
            self.in_scope(&format!("explain {id}")),
            self.in_scope(&format!("bug {id}")),
            self.in_scope(&format!("waive {id} --bug URL --for 14d --known known.toml")),
        ]
    }

    fn in_scope(&self, command: &str) -> String {
        format!("denylens {command} {}", self.scope_flags()).trim_end().to_owned()
    }
}
