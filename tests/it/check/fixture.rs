//! Small manifests, and a way to check them.

use serde_json::{Value, json};

use crate::harness::*;

/// A Deployment of 12 lines. `of_pod` stands on line 9 and `of_container` on line 12.
pub fn deployment(name: &str, of_pod: &str, of_container: &str) -> String {
    format!(
        "apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: {name}\nspec:\n  template:\n    spec:\n      \
         serviceAccountName: {name}\n      {of_pod}\n      containers:\n      - name: app\n        {of_container}\n"
    )
}

pub fn plain(name: &str) -> String {
    deployment(name, "", "")
}

pub fn on_host_network(name: &str) -> String {
    deployment(name, "hostNetwork: true", "")
}

pub fn namespace(name: &str, level: &str) -> String {
    let metadata = json!({"name": name, "labels": {"pod-security.kubernetes.io/enforce": level}});
    format!("{}\n", json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}))
}

pub fn grant(account: &str, scc: &str) -> String {
    format!(
        "kind: RoleBinding\nmetadata: {{name: {account}-{scc}}}\nsubjects: [{{kind: ServiceAccount, name: {account}}}]\n\
         roleRef: {{kind: ClusterRole, name: 'system:openshift:scc:{scc}'}}\n"
    )
}

/// Runs `check` with the documents as standard input. Spaces separate the flags.
pub fn check(documents: &[String], flags: &str) -> Ended {
    let args: Vec<_> = ["check"].into_iter().chain(flags.split_whitespace()).collect();
    Denylens::new().run_on(&documents.join("---\n"), &args)
}

#[track_caller]
pub fn json_of(ended: &Ended) -> Vec<Value> {
    serde_json::from_str(&ended.out).expect(&ended.err)
}

/// The values of `columns` in each row.
#[track_caller]
pub fn verdicts(documents: &[String], flags: &str, columns: &str) -> Vec<String> {
    cells(&json_of(&check(documents, &format!("{flags} --format json"))), columns)
}
