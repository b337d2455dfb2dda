//! How a workload's template, SCC and namespace differ between a good run and a bad one.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::admission::{ENFORCE, Namespace};
use crate::model::record::record;
use crate::model::{Level, rows, vocabulary};

vocabulary! { "snake_case",
    /// Where a difference is.
    Part {
        Template,
        Scc,
        Namespace,
    }
}

record! {
    /// One thing that admission reads, and that differs between the last good run and the first bad one.
    Difference {
        /// `template`, `scc` or `namespace`.
        part: Part,
        /// A field or a label; or else `workload` for a new one, `scc` for the one that the pod ran under, or `default level`.
        field: String,
        /// Its value in the good run. NULL if it was unset.
        from: Option<String>,
        /// Its value in the bad run.
        to: Option<String>,
    }
}

/// What one run stored about a workload. A part that is missing was not read, and is not compared.
#[derive(Default)]
pub struct Surroundings<'a> {
    pub workload: Option<&'a rows::Workload>,
    /// The run has all of its workloads, and this is not among them.
    pub lacks_workload: bool,
    /// The SCC that the good run's pod had, where it is not a default one.
    pub scc: Option<&'a rows::Scc>,
    pub namespace: Option<&'a rows::Namespace>,
}

/// The `field` of a workload that only the bad run has.
const WORKLOAD: &str = "workload";
/// The `field` of the level that the cluster enforces without a label.
const DEFAULT_LEVEL: &str = "default level";

type Fields = BTreeMap<String, String>;

pub fn between(good: &Surroundings, bad: &Surroundings) -> Vec<Difference> {
    let mut differences = Vec::new();
    for ((part, from), (_, to)) in good.parts().into_iter().zip(bad.parts()) {
        let Some((from, to)) = from.zip(to) else { continue };
        let fields: BTreeSet<_> =
            from.keys().chain(to.keys()).filter(|field| from.get(*field) != to.get(*field)).collect();
        let difference = |field: &String| Difference {
            part,
            field: field.clone(),
            from: from.get(field).cloned(),
            to: to.get(field).cloned(),
        };
        differences.extend(fields.into_iter().map(difference));
    }
    differences
}

impl Surroundings<'_> {
    fn parts(&self) -> [(Part, Option<Fields>); 6] {
        let one =
            |field: &str, value: Option<&String>| value.map(|value| Fields::from([(field.to_owned(), value.clone())]));
        let kind = one(WORKLOAD, self.workload.map(|row| &row.workload_kind));
        [
            (Part::Template, kind.or(self.lacks_workload.then(Fields::new))),
            (Part::Template, self.workload.and_then(|row| row.spec.as_deref()).map(fields_of_json)),
            (Part::Scc, one("scc", self.workload.and_then(|row| row.scc.as_ref()))),
            (Part::Scc, self.scc.map(|row| fields_of_json(&row.spec))),
            (Part::Namespace, self.namespace.map(fields_of_namespace)),
            (Part::Namespace, one(DEFAULT_LEVEL, self.namespace.and_then(|row| row.default_level.as_ref()))),
        ]
    }
}

impl Difference {
    pub fn is_of_template(&self) -> bool {
        self.part == Part::Template
    }

    /// Whether the cluster's own configuration made it, and not a manifest of the workload's owner.
    pub fn is_of_cluster(&self) -> bool {
        self.field == DEFAULT_LEVEL
    }

    /// Whether the owner of the workload ships what differs. Which SCC a pod gets is only a result.
    pub fn is_of_owner(&self) -> bool {
        self.part != Part::Scc && !self.is_of_cluster()
    }

    /// Whether the namespace's own label now enforces more.
    pub fn tightens_namespace(&self) -> bool {
        let level =
            |label: &Option<String>| label.as_ref().and_then(|level| level.parse().ok()).unwrap_or(Level::Privileged);
        self.part == Part::Namespace && self.field == ENFORCE && level(&self.to) < level(&self.from)
    }
}

impl std::fmt::Display for Difference {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let [from, to] = [&self.from, &self.to].map(|value| value.as_deref().unwrap_or("unset"));
        match (self.part, self.field.as_str()) {
            (Part::Template, WORKLOAD) => write!(out, "the {to} is new"),
            (Part::Scc, "scc") => write!(out, "SCC: {from} → {to}"),
            (Part::Namespace, DEFAULT_LEVEL) => write!(out, "the cluster's default level: {from} → {to}"),
            (Part::Scc, field) => write!(out, "SCC {field}: {from} → {to}"),
            (part, field) => write!(out, "{part} {field}: {from} → {to}"),
        }
    }
}

/// Each cluster draws its own ranges, so only whether a namespace has them is compared.
fn fields_of_namespace(row: &rows::Namespace) -> Fields {
    let namespace = Namespace::from(row);
    namespace.annotations.into_keys().map(|key| (key, "set".to_owned())).chain(namespace.labels).collect()
}

fn fields_of_json(json: &str) -> Fields {
    let mut fields = Fields::new();
    flatten("", &serde_json::from_str(json).unwrap_or_default(), &mut fields);
    fields
}

/// A list of named items is keyed by those names, so that a new container does not shift the others.
fn flatten(path: &str, value: &Value, fields: &mut Fields) {
    let path = path.trim_start_matches(".spec").trim_start_matches('.');
    match value {
        Value::Null => {}
        Value::Object(inner) if !inner.is_empty() => {
            let unnamed = inner.iter().filter(|(key, _)| *key != "name" || inner.len() == 1);
            unnamed.for_each(|(key, value)| flatten(&format!("{path}.{key}"), value, fields));
        }
        Value::Array(items) if !items.is_empty() && items.iter().all(|item| item["name"].is_string()) => {
            items.iter().for_each(|item| {
                flatten(&format!("{path}[{}]", item["name"].as_str().unwrap_or_default()), item, fields)
            });
        }
        Value::Object(_) => drop(fields.insert(path.to_owned(), "set".to_owned())),
        value => drop(fields.insert(path.to_owned(), value.as_str().map_or_else(|| value.to_string(), str::to_owned))),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn workload(scc: &str, spec: Value) -> rows::Workload {
        let spec = json!({ "spec": spec }).to_string();
        let place = json!({"run_id": "1", "cluster_name": "main", "namespace": "shop", "workload_kind": "Deployment", "workload": "web", "scc": scc, "spec": spec});
        serde_json::from_value(place).unwrap()
    }

    fn namespace(enforce: Option<&str>, uid_range: &str) -> rows::Namespace {
        let row = json!({"run_id": "1", "cluster_name": "main", "namespace": "shop", "enforce": enforce, "uid_range": uid_range});
        serde_json::from_value(row).unwrap()
    }

    fn lines(good: Surroundings, bad: Surroundings) -> Vec<String> {
        between(&good, &bad).iter().map(Difference::to_string).collect()
    }

    #[test]
    fn a_new_container_does_not_shift_the_others() {
        let web = json!({"name": "web", "securityContext": {"capabilities": {"drop": ["ALL"]}}});
        let good = workload("restricted-v2", json!({"containers": [web]}));
        let agent = json!({"name": "agent", "securityContext": {"privileged": true}});
        let bad = workload("anyuid", json!({"hostPID": true, "containers": [agent, web]}));
        let side = |workload| Surroundings { workload: Some(workload), ..Surroundings::default() };
        let expected = [
            "template containers[agent].securityContext.privileged: unset → true",
            "template hostPID: unset → true",
            "SCC: restricted-v2 → anyuid",
        ];
        assert_eq!(lines(side(&good), side(&bad)), expected);
    }

    #[test]
    fn a_workload_is_new_only_where_the_good_run_has_all_others() {
        let web = workload("anyuid", json!({}));
        let bad = || Surroundings { workload: Some(&web), ..Surroundings::default() };
        assert_eq!(lines(Surroundings::default(), bad()), [""; 0]);
        assert_eq!(
            lines(Surroundings { lacks_workload: true, ..Surroundings::default() }, bad()),
            ["the Deployment is new"]
        );
    }

    #[test]
    fn labels_are_compared_and_ranges_are_not() {
        let (open, strict) = (namespace(None, "1000100000/10000"), namespace(Some("baseline"), "1000200000/10000"));
        let side = |namespace| Surroundings { namespace: Some(namespace), ..Surroundings::default() };
        let [tighter] = &between(&side(&open), &side(&strict))[..] else { panic!("one difference") };
        assert!(tighter.tightens_namespace() && tighter.is_of_owner());
        assert!(!between(&side(&strict), &side(&open))[0].tightens_namespace());
    }
}
