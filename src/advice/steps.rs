//! A fix as text: sentences, with their commands indented below them.

use serde_json::{Value, json};

use crate::admission::{ENFORCE, SYNC_LABEL};
use crate::model::{Level, ObjectKind};

/// A fix that is being written for one workload. The caller puts what it cannot name in capitals, such as `KIND`.
pub struct Steps {
    pub namespace: String,
    pub kind: String,
    pub workload: String,
    pub account: String,
    lines: Vec<String>,
}

impl Steps {
    pub fn new(namespace: &str, kind: &str, workload: &str, account: &str) -> Self {
        let [namespace, kind, workload, account] = [namespace, kind, workload, account].map(str::to_owned);
        Self { namespace, kind, workload, account, lines: Vec::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    pub fn into_text(self) -> String {
        self.lines.join("\n")
    }

    pub fn say(&mut self, sentence: impl Into<String>) -> &mut Self {
        self.lines.push(sentence.into().replace(['\n', '\r'], " ").trim_start().to_owned());
        self
    }

    /// Adds the text of another fix.
    pub fn append(&mut self, text: String) {
        self.lines.push(text);
    }

    /// An `oc` command, quoted for a shell.
    pub fn run(&mut self, words: &[&str]) {
        let quoted =
            |word: &&str| match word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_./=:,".contains(&byte)) {
                true => (*word).to_owned(),
                false => shlex::try_quote(&word.replace(char::is_control, " ")).unwrap_or_default().into_owned(),
            };
        self.lines.push(format!("  oc {}", words.iter().map(quoted).collect::<Vec<_>>().join(" ")));
    }

    pub fn run_in_namespace(&mut self, words: &[&str]) {
        let namespace = self.namespace.clone();
        self.run(&[words, &["-n", &namespace]].concat());
    }

    /// The command that merges `patch` into the workload's pod template.
    pub fn patch(&mut self, patch: Value) {
        let (kind, workload) = (self.kind.clone(), self.workload.clone());
        let has_template = ObjectKind::of(&kind, None).is_some_and(ObjectKind::is_controller) || kind == "KIND";
        let patch = match kind.as_str() {
            "CronJob" => json!({"spec": {"jobTemplate": {"spec": {"template": patch}}}}),
            _ if has_template => json!({"spec": {"template": patch}}),
            _ => patch,
        }
        .to_string();
        match kind.as_str() {
            // A Job's template and a pod cannot be changed once they exist.
            kind if kind == "Job" || !has_template => {
                self.run(&["patch", "--local", "-f", "MANIFEST.yaml", "-o", "yaml", "-p", &patch])
            }
            "KIND" => self.run_in_namespace(&["patch", &kind, &workload, "-p", &patch]),
            _ => self.run_in_namespace(&["patch", &kind.to_lowercase(), &workload, "-p", &patch]),
        }
    }

    /// The command that sets the namespace's level. `stops_syncer` keeps OpenShift's label syncer from reverting it.
    pub fn label(&mut self, level: Level, stops_syncer: bool) {
        let (namespace, enforce, opt_out) =
            (self.namespace.clone(), format!("{ENFORCE}={level}"), format!("{SYNC_LABEL}=false"));
        let mut words = vec!["label", "namespace", &namespace, "--overwrite", &enforce];
        words.extend(stops_syncer.then_some(opt_out.as_str()));
        self.run(&words);
    }

    /// The command that lets the service account use an SCC.
    pub fn grant(&mut self, scc: &str) {
        let account = self.account.clone();
        self.run_in_namespace(&["adm", "policy", "add-scc-to-user", scc, "-z", &account]);
    }

    /// The command that creates an object.
    pub fn apply(&mut self, object: &Value) {
        let json =
            shlex::try_quote(&object.to_string().replace(char::is_control, " ")).unwrap_or_default().into_owned();
        self.lines.push(format!("  printf %s {json} | oc apply -f -"));
    }
}
