//! Edits of a pod template's JSON, which keep every field that they do not name.

use serde_json::{Value, json};

use crate::admission::{Mend, Objection};
use crate::model::pod::{BIDIRECTIONAL, REQUIRED_SCC};

/// Pins the template to an SCC.
pub fn pin(template: &mut Value, scc: &str) {
    if let Some(field) = reach(template, &["metadata", "annotations", REQUIRED_SCC].map(str::to_owned)) {
        *field = scc.into();
    }
}

/// Makes the objection's edit, and says what it did. `None` if the template has nothing there to change.
pub fn mend(template: &mut Value, objection: &Objection) -> Option<String> {
    let field = spelled(&objection.path);
    match &objection.mend {
        Mend::None => None,
        Mend::Unset => unset(template, &objection.path).then(|| format!("remove {field}")),
        Mend::Set(value) => {
            let before = std::mem::replace(reach(template, &objection.path)?, value.clone());
            (before != *value).then(|| format!("set {field} to {value}"))
        }
        Mend::Remove(item) => {
            let list = find(template, &objection.path)?.as_array_mut()?;
            let before = list.len();
            list.retain(|entry| {
                entry != item && entry["name"] != *item && entry.as_i64().is_none_or(|id| id.to_string() != *item)
            });
            let (is_changed, is_empty) = (list.len() < before, list.is_empty());
            if is_empty {
                unset(template, &objection.path);
            }
            is_changed.then(|| format!("remove {item} from {field}"))
        }
        Mend::EmptyVolume => {
            let volume = find(template, &objection.path).filter(|volume| volume.get("emptyDir").is_none())?;
            *volume = json!({"name": volume["name"], "emptyDir": {}});
            Some(format!("make {field} an emptyDir"))
        }
    }
}

/// Removes what the API server accepts only in a privileged container, and says what it did.
pub fn keep_valid(template: &mut Value) -> Vec<String> {
    let mut changes = Vec::new();
    for list in ["/spec/initContainers", "/spec/containers"] {
        for container in template.pointer_mut(list).and_then(Value::as_array_mut).into_iter().flatten() {
            if container["securityContext"]["privileged"] != true {
                let mounts = container.get_mut("volumeMounts").and_then(Value::as_array_mut).into_iter().flatten();
                for mount in mounts.filter(|mount| mount["mountPropagation"] == BIDIRECTIONAL) {
                    mount["mountPropagation"] = "HostToContainer".into();
                    changes.push(format!("set the propagation of the mount {} to HostToContainer", mount["mountPath"]));
                }
            }
        }
    }
    changes
}

fn unset(template: &mut Value, path: &[String]) -> bool {
    let Some((key, parents)) = path.split_last() else { return false };
    find(template, parents).and_then(Value::as_object_mut).and_then(|parent| parent.shift_remove(key)).is_some()
}

fn find<'a>(template: &'a mut Value, path: &[String]) -> Option<&'a mut Value> {
    path.iter().try_fold(template, |value, key| match value {
        Value::Array(items) => items.get_mut(key.parse::<usize>().ok()?),
        value => value.get_mut(key),
    })
}

/// Like [`find`], but adds the keys that are missing.
fn reach<'a>(template: &'a mut Value, path: &[String]) -> Option<&'a mut Value> {
    path.iter().try_fold(template, |value, key| match value {
        Value::Array(items) => items.get_mut(key.parse::<usize>().ok()?),
        Value::Null | Value::Object(_) => Some(&mut value[key]),
        _ => None,
    })
}

/// `containers[0].securityContext.runAsUser`, or `the annotation KEY`
fn spelled(path: &[String]) -> String {
    if let [_, annotations, key] = path
        && annotations == "annotations"
    {
        return format!("the annotation {key}");
    }
    let step = |key: &String| if key.parse::<usize>().is_ok() { format!("[{key}]") } else { format!(".{key}") };
    path.iter().skip(1).map(step).collect::<String>().trim_start_matches('.').to_owned()
}
