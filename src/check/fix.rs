//! `--fix`: the objects to apply so that every workload is admitted.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::Value;

use super::row::title;
use super::target::Target;
use crate::admission::{self, Objects, Verdict, listed};
use crate::advice::{self, Grant};
use crate::manifest::{Object, Origin, Workload};
use crate::model::ObjectKind;
use crate::model::pod::{Pod, REQUIRED_SCC};

/// A grant can move another workload of the same account to an SCC that Pod Security then refuses, which needs another.
const MAX_GRANT_ROUNDS: usize = 3;
/// What the API server writes into an object's metadata, and would take as a condition of the update.
const SERVER_FIELDS: [&str; 6] =
    ["uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "selfLink"];

#[derive(Debug, Clone, Copy, PartialEq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum Way {
    /// Change the pod, and nothing else.
    Pod,
    /// Change everything but the pod's spec.
    Grant,
}

#[derive(Default)]
pub struct Fixes {
    /// The changed and the new objects, in the order in which to apply them.
    pub objects: Vec<Value>,
    /// For each workload, what was changed and what that costs, or why nothing was.
    pub notes: Vec<String>,
}

impl Fixes {
    /// Adds the fixes for one cluster's workloads. One with a mistake is left alone.
    pub(super) fn add(&mut self, way: Way, target: &Target, workloads: &[Workload]) {
        let sound =
            workloads.iter().filter(|workload| target.mistake_in_namespace(target.namespace(workload)).is_none());
        let mut pods: Vec<_> = sound.filter_map(|workload| Some((workload, workload.pod().ok()?))).collect();
        let mut fixer = Fixer { target, changed: Changed::default(), granted: HashMap::new(), notes: &mut self.notes };
        match way {
            Way::Pod => pods.iter().for_each(|(workload, pod)| fixer.change_pod(workload, pod)),
            Way::Grant => fixer.grant_all(&mut pods),
        }
        let mut objects = fixer.changed.objects;
        objects.sort_by_key(|object| object["kind"] != ObjectKind::Namespace.name());
        self.objects.extend(objects);
    }
}

struct Fixer<'a> {
    target: &'a Target<'a>,
    changed: Changed,
    /// What each namespace has been given so far.
    granted: HashMap<String, Arc<Objects>>,
    notes: &'a mut Vec<String>,
}

impl Fixer<'_> {
    fn note(&mut self, workload: &Workload, verdict: Verdict, sentences: &str) {
        let title = title(&workload.kind, self.target.known_namespace(workload), &workload.name);
        let doubt = if verdict == Verdict::Unknown { ", which may be admitted as it is" } else { "" };
        self.notes.push(format!("{}: {title}{doubt}: {sentences}", workload.location()));
    }

    fn change_pod(&mut self, workload: &Workload, pod: &Pod) {
        let target = self.target;
        let (cluster, question) = (target.cluster_for(workload, pod), target.question(workload, pod));
        if admission::is_admitted(&cluster, question) {
            return;
        }
        let verdict = admission::judge(&cluster, question).verdict;
        if !is_in_input(workload) {
            return self.note(workload, verdict, "not changed, because the input has only what it made.");
        }
        let template = workload.template().and_then(|template| serde_json::from_str(template.json).ok());
        let Some(change) = template.and_then(|template| advice::change_pod(&cluster, question, &template)) else {
            return self.note(workload, verdict, "no change of the pod gets it admitted; try --fix grant.");
        };
        let mut sentences = format!("{}.", listed(&change.changes));
        if !change.losses.is_empty() {
            sentences += &format!(" It loses {}.", listed(&change.losses));
        }
        if workload.object.is_live && (workload.object.is(ObjectKind::Pod) || workload.object.is(ObjectKind::Job)) {
            sentences += &format!(" A {} cannot be changed, so delete it first.", workload.kind);
        }
        self.note(workload, verdict, &sentences);
        self.changed.edit_template(workload, |template| *template = change.template);
    }

    fn grant_all(&mut self, pods: &mut [(&Workload, Pod)]) {
        for round in 1..=MAX_GRANT_ROUNDS {
            let mut beyond_help = Vec::new();
            let notes_before = self.notes.len();
            for (workload, pod) in pods.iter_mut() {
                beyond_help.extend(self.grant(workload, pod).err().map(|verdict| (*workload, verdict)));
            }
            if self.notes.len() == notes_before || round == MAX_GRANT_ROUNDS {
                let sentence = "no grant gets it admitted; try --fix pod.";
                return beyond_help.into_iter().for_each(|(workload, verdict)| self.note(workload, verdict, sentence));
            }
        }
    }

    /// Gives the workload what it still lacks. If nothing helps, the error is its verdict.
    fn grant(&mut self, workload: &Workload, pod: &mut Pod) -> Result<(), Verdict> {
        let (target, namespace) = (self.target, self.target.namespace(workload));
        let granted = self.granted.entry(namespace.to_owned()).or_default();
        let (verdict, grant) = {
            let (cluster, question) =
                (target.cluster_for(workload, pod).with(granted.clone()), target.question(workload, pod));
            if admission::is_admitted(&cluster, question) {
                return Ok(());
            }
            let verdict = admission::judge(&cluster, question).verdict;
            (verdict, advice::grant(&cluster, question).ok_or(verdict)?)
        };
        if let Some(scc) = &grant.pin {
            if !is_in_input(workload) {
                return Err(verdict);
            }
            pod.metadata.annotations.0.insert(REQUIRED_SCC.to_owned(), scc.clone());
            self.changed.edit_template(workload, |template| advice::pin(template, scc));
        }
        for object in &grant.objects {
            let kind = object["kind"].as_str().unwrap_or_default();
            Arc::make_mut(granted).add(kind, object, namespace).map_err(|_| verdict)?;
            self.changed.put(object.clone());
        }
        self.note(workload, verdict, &describe(&grant, pod.service_account()));
        Ok(())
    }
}

fn is_in_input(workload: &Workload) -> bool {
    matches!(workload.origin, Origin::Itself | Origin::Bundle)
}

fn describe(grant: &Grant, account: &str) -> String {
    let own = if grant.is_own_scc { ", which is made for it" } else { "" };
    let opt_out = if grant.stops_syncer { " and leaves the label syncer" } else { "" };
    let steps = [
        grant.scc.as_ref().map(|scc| format!("the service account {account} may use the SCC {scc}{own}")),
        grant.pin.as_ref().map(|scc| format!("the pod is pinned to {scc}")),
        grant.level.map(|level| format!("the whole namespace goes to the level {level}{opt_out}")),
    ];
    format!("{}.", steps.into_iter().flatten().collect::<Vec<_>>().join("; "))
}

/// The objects to print. A later change of one goes into the earlier.
#[derive(Default)]
struct Changed {
    objects: Vec<Value>,
    indexes: HashMap<Identity, usize>,
}

#[derive(PartialEq, Eq, Hash)]
enum Identity {
    /// An object of the input, by its address, since two may have one name.
    Input(*const Object),
    /// Any other, by its kind, namespace and name.
    Named([String; 3]),
}

impl Changed {
    fn entry(&mut self, identity: Identity, first: impl FnOnce() -> Value) -> &mut Value {
        let index = *self.indexes.entry(identity).or_insert_with(|| {
            self.objects.push(first());
            self.objects.len() - 1
        });
        &mut self.objects[index]
    }

    fn put(&mut self, object: Value) {
        let names =
            [&object["kind"], &object["metadata"]["namespace"], &object["metadata"]["name"]].map(Value::to_string);
        *self.entry(Identity::Named(names), Value::default) = object;
    }

    fn edit_template(&mut self, workload: &Workload, edit: impl FnOnce(&mut Value)) {
        let object = self.entry(Identity::Input(workload.object), || {
            serde_json::from_str(workload.object.json()).unwrap_or_default()
        });
        if let Some(template) = object.pointer_mut(&workload.template_pointer()) {
            edit(template);
        }
        if workload.object.is_live {
            remove_server_fields(object);
        }
    }
}

fn remove_server_fields(object: &mut Value) {
    let mut remove = |pointer, key| {
        object.pointer_mut(pointer).and_then(Value::as_object_mut).and_then(|map| map.shift_remove(key));
    };
    remove("", "status");
    remove("/metadata/annotations", "kubectl.kubernetes.io/last-applied-configuration");
    SERVER_FIELDS.into_iter().for_each(|field| remove("/metadata", field));
}
