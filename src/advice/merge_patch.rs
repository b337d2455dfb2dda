//! The strategic merge patch that turns one pod template into another.

use serde_json::{Map, Value};

/// The lists whose items Kubernetes merges, each with the key that pairs them. Any other list is replaced whole.
const MERGE_KEYS: [(&str, &str); 5] = [
    ("containers", "name"),
    ("initContainers", "name"),
    ("volumes", "name"),
    ("volumeMounts", "mountPath"),
    ("ports", "containerPort"),
];

/// `after` has the items of `before` in each merged list, in the same order.
pub fn between(before: &Value, after: &Value) -> Value {
    let (Some(before), Some(after)) = (before.as_object(), after.as_object()) else { return after.clone() };
    let removed = before.keys().filter(|key| !after.contains_key(*key)).map(|key| (key.clone(), Value::Null));
    let changed = after.iter().filter(|(key, value)| before.get(*key) != Some(value)).map(|(key, new)| {
        let old = before.get(key).unwrap_or(&Value::Null);
        let merge_key = MERGE_KEYS.iter().find(|(list, _)| list == key).map(|(_, merge_key)| merge_key);
        let patch = match (merge_key, old.as_array(), new.as_array()) {
            (Some(merge_key), Some(old), Some(new)) => items(merge_key, old, new),
            _ => between(old, new),
        };
        (key.clone(), patch)
    });
    Value::Object(changed.chain(removed).collect())
}

fn items(merge_key: &str, before: &[Value], after: &[Value]) -> Value {
    let patch = |(old, new): (&Value, &Value)| {
        let mut patch = Map::from_iter([(merge_key.to_owned(), new[merge_key].clone())]);
        patch.extend(between(old, new).as_object().cloned().unwrap_or_default());
        Value::Object(patch)
    };
    before.iter().zip(after).filter(|(old, new)| old != new).map(patch).collect()
}
