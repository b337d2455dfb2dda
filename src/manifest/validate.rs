//! Finds the mistakes that would make a verdict wrong: a field that is repeated, misspelt, misplaced or mistyped.
//!
//! It is no schema check. A field that admission does not read is only searched for repeated keys, and for a
//! `securityContext` that was indented into it.

use std::borrow::Cow;

use super::limits::{MAX_NESTING, MAX_PROBLEMS};
use super::node::Node;
use super::problem::{Fault, excerpt};
use super::shape::{self, Place, Shape};
use super::yaml::too_deep;

/// Fields that so many maps have, that one in a strange place says nothing.
const COMMON_FIELDS: [&str; 5] = ["name", "image", "ports", "os", "serviceAccount"];
const MAX_ID: i64 = i32::MAX as i64;

/// The faults of a workload, or of whatever else `place` describes.
pub fn faults(object: Node, place: &'static Place) -> Vec<Fault> {
    let mut walk = Walk { faults: Vec::new(), is_in_pod: false };
    walk.value("the object", object, Shape::Map(place), 0);
    walk.faults
}

struct Walk {
    faults: Vec<Fault>,
    is_in_pod: bool,
}

impl Walk {
    fn report(&mut self, fault: Fault) {
        if self.faults.len() < MAX_PROBLEMS {
            self.faults.push(fault);
        }
    }

    fn value(&mut self, name: &str, value: Node, shape: Shape, depth: usize) {
        if depth > MAX_NESTING {
            return self.report(too_deep(value.line));
        } else if value.is_null() {
            return;
        } else if let Some(fault) = type_fault(name, value, shape) {
            return self.report(fault);
        }
        let item_shape = if let Shape::List(item) = shape { *item } else { Shape::Any };
        for item in value.items() {
            if item.is_null() && !matches!(item_shape, Shape::Any) {
                self.report(Fault::new(item.line, format!("`{name}` has an empty item")));
            }
            self.value(name, item, item_shape, depth + 1);
        }
        if value.is_map() {
            self.map(name, value, shape, depth);
        }
    }

    fn map(&mut self, name: &str, map: Node, shape: Shape, depth: usize) {
        let members: Vec<_> = map.members().collect();
        self.repeated_keys(&members);
        let was_in_pod = self.is_in_pod;
        if let Shape::Map(place) = shape {
            self.is_in_pod |= place.name == shape::POD_SPEC.name;
            if place.name == shape::CONTAINER_CONTEXT.name && is_privileged_without_escalation(map) {
                let message = "`allowPrivilegeEscalation` cannot be false in a privileged container";
                self.report(Fault::new(map.nearest("/allowPrivilegeEscalation").line, message));
            }
        }
        for (key, value) in &members {
            let (field, stray) = match shape {
                Shape::Map(place) => match place.field(key) {
                    Some(field) => (field, None),
                    // Red Hat's own Templates have `capabilities: {}` on the container. It would say nothing anywhere.
                    None if value.is_map() && value.members().next().is_none() => (Shape::Any, None),
                    None => (Shape::Any, stray(key, place)),
                },
                Shape::TextMap => (Shape::TextMap, None),
                _ if self.is_in_pod && key == "securityContext" && value.is_map() => {
                    let message = format!("`securityContext` is inside `{}`; check its indentation", excerpt(name));
                    (Shape::Any, Some(message))
                }
                _ => (Shape::Any, None),
            };
            match (stray, field) {
                (Some(message), _) => self.report(Fault::new(value.line, message)),
                (None, Shape::TextMap) if matches!(shape, Shape::TextMap) => self.label(key, *value),
                (None, field) => self.value(key, *value, field, depth + 1),
            }
        }
        self.is_in_pod = was_in_pod;
    }

    /// Braces are no fault here, because annotations hold other programs' templates.
    fn label(&mut self, key: &str, value: Node) {
        if !value.is_null() && !value.json.starts_with('"') {
            self.report(mismatch(key, value, "text"));
        }
    }

    fn repeated_keys(&mut self, members: &[(Cow<str>, Node)]) {
        let mut keys: Vec<_> = members.iter().map(|(key, value)| (key, value.line)).collect();
        keys.sort_unstable();
        for pair in keys.windows(2).filter(|pair| pair[0].0 == pair[1].0) {
            let message = format!("`{}` is given twice, first on line {}", excerpt(pair[0].0), pair[0].1);
            self.report(Fault::new(pair[1].1, message));
        }
    }
}

fn is_privileged_without_escalation(context: Node) -> bool {
    let is = |field, json| context.get(field).is_some_and(|value| value.json == json);
    is("privileged", "true") && is("allowPrivilegeEscalation", "false")
}

fn type_fault(name: &str, value: Node, shape: Shape) -> Option<Fault> {
    if matches!(shape, Shape::Any) {
        return None;
    }
    let text = value.text();
    if text.as_ref().is_some_and(|text| text.contains("{{") && !text.contains("${{")) {
        return Some(Fault::unrendered_template(value.line));
    }
    let wanted: Cow<str> = match shape {
        Shape::Boolean if !["true", "false"].contains(&value.json) => "true or false".into(),
        Shape::Number => match value.json.parse::<i64>() {
            Ok(0..=MAX_ID) => return None,
            Ok(_) => format!("between 0 and {MAX_ID}").into(),
            Err(_) => "a whole number".into(),
        },
        Shape::Text if text.is_none() => "text".into(),
        Shape::OneOf(words) if !text.is_some_and(|text| words.contains(&&*text)) => {
            format!("one of {}", words.join(", ")).into()
        }
        Shape::List(_) if !value.is_list() => "a list".into(),
        Shape::TextMap | Shape::Map(_) if !value.is_map() => "a map".into(),
        _ => return None,
    };
    Some(mismatch(name, value, &wanted))
}

fn mismatch(name: &str, value: Node, wanted: &str) -> Fault {
    let is_quoted_literal = |text: &str| text.parse::<i64>().is_ok() || ["true", "false"].contains(&text);
    let found = match value.text() {
        _ if value.is_map() => "a map".to_owned(),
        _ if value.is_list() => "a list".to_owned(),
        Some(text) if is_quoted_literal(&text) => format!("the text {}; remove the quotes", value.json),
        Some(_) => format!("the text {}", excerpt(value.json)),
        None if wanted == "text" => format!("{}; put it in quotes", excerpt(value.json)),
        None => excerpt(value.json),
    };
    Fault::new(value.line, format!("`{}` must be {wanted}, not {found}", excerpt(name)))
}

/// What is wrong with a key that `place` does not list, if anything.
fn stray(key: &str, place: &Place) -> Option<String> {
    let homes = shape::HOMES.iter().filter(|home| home.field(key).is_some() && !COMMON_FIELDS.contains(&key));
    let homes: Vec<_> = homes.map(|home| home.name).collect();
    // A policy has fields such as `runAsUser` and `volumes` in its own right.
    if !homes.is_empty() && place.name != shape::OBJECT.name {
        return Some(format!("`{key}` belongs in {}, not in {}", homes.join(" or "), place.name));
    }
    let meant = place.fields.iter().map(|(field, _)| *field).find(|field| is_misspelling(key, field));
    let unknown = || format!("{} has no field `{}`", place.name, excerpt(key));
    match meant {
        Some(meant) => Some(format!("{}; did you mean `{meant}`?", unknown())),
        None => place.is_complete.then(unknown),
    }
}

/// Whether `key` differs from `field` only by case and by a slip or, in a long name, two.
fn is_misspelling(key: &str, field: &str) -> bool {
    let slips = match field.len() {
        ..=6 => 0,
        7..=9 => 1,
        _ => 2,
    };
    key.len().abs_diff(field.len()) <= slips
        && strsim::osa_distance(&key.to_ascii_lowercase(), &field.to_ascii_lowercase()) <= slips
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::manifest::yaml::to_json;

    /// The faults of a Pod with this spec, in which `CONTAINER` stands for a container's first fields.
    fn faults_of(spec: &str) -> Vec<String> {
        let (json, _) = to_json(&format!("spec: {spec}").replace("CONTAINER", "name: a, image: a"), 1);
        faults(Node::new(&json, 1), &shape::POD).into_iter().map(|fault| fault.message).collect()
    }

    #[test]
    fn each_mistake_is_named_with_its_remedy() {
        let cases = [
            ("{hostPID: true, hostPID: false}", "`hostPID` is given twice, first on line 1"),
            ("{hostPid: true}", "the pod's spec has no field `hostPid`; did you mean `hostPID`?"),
            (
                "{securitycontxt: {a: b}}",
                "the pod's spec has no field `securitycontxt`; did you mean `securityContext`?",
            ),
            ("{securityContext: {root: true}}", "the pod's securityContext has no field `root`"),
            (
                "{securityContext: {privileged: true}}",
                "`privileged` belongs in a container's securityContext, not in the pod's securityContext",
            ),
            (
                "{containers: [{CONTAINER, hostNetwork: true}]}",
                "`hostNetwork` belongs in the pod's spec, not in a container",
            ),
            (
                "{containers: [{CONTAINER, resources: {securityContext: {}}}]}",
                "`securityContext` is inside `resources`; check its indentation",
            ),
            (
                "{volumes: [{name: a, hostpath: {path: /}}]}",
                "a volume has no field `hostpath`; did you mean `hostPath`?",
            ),
            (
                "{securityContext: {runAsUser: '1000'}}",
                "`runAsUser` must be a whole number, not the text \"1000\"; remove the quotes",
            ),
            ("{securityContext: {fsGroup: -1}}", "`fsGroup` must be between 0 and 2147483647, not -1"),
            ("{serviceAccountName: 7}", "`serviceAccountName` must be text, not 7; put it in quotes"),
            (
                "{securityContext: {seccompProfile: {type: runtime/default}}}",
                "`type` must be one of RuntimeDefault, Localhost, Unconfined, not the text \"runtime/default\"",
            ),
            (
                "{containers: [{CONTAINER, securityContext: {capabilities: {drop: ALL}}}]}",
                "`drop` must be a list, not the text \"ALL\"",
            ),
            (
                "{containers: [{CONTAINER, securityContext: {privileged: yes, allowPrivilegeEscalation: no}}]}",
                "`allowPrivilegeEscalation` cannot be false in a privileged container",
            ),
        ];
        for (spec, message) in cases {
            assert_eq!(faults_of(spec), [message]);
        }
    }

    #[test]
    fn fields_that_admission_does_not_read_are_left_alone() {
        let spec =
            "{hostname: a, hostAliases: [], hostnameOverride: a, securityContext: , nodeSelector: {privileged: 'y'},
            volumes: [{name: a, image: {reference: a}}, {name: b, csi: {volumeAttributes: {capabilities: a}}}],
            containers: [{CONTAINER, args: ['{{ .Name }}'], volumeMounts: [], capabilities: {}, restartPolicy: Always}]}";
        assert_eq!(faults_of(spec), [""; 0]);
    }
}
