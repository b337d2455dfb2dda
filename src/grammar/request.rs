//! Tells a person's request from a workload's, by the names that `oc debug` and `kubectl debug` choose.

use crate::model::names::generated_prefix;
use crate::model::{Refusal, Request, Violation};

/// `is_exec` is whether the words before the message say that an exec was refused.
pub fn of(refusal: &Refusal, is_exec: bool) -> Request {
    if is_exec {
        Request::Exec
    } else if refusal.violations.iter().any(is_of_debug_container) {
        Request::DebugContainer
    } else if is_of_node_debugger(refusal) {
        Request::DebugNode
    } else {
        Request::Create
    }
}

fn is_of_debug_container(violation: &Violation) -> bool {
    violation.container.as_deref().and_then(generated_prefix) == Some("debugger-")
        || violation.field.as_deref().is_some_and(|path| path.contains("ephemeralContainers["))
}

fn is_of_node_debugger(refusal: &Refusal) -> bool {
    let Some(pod) = refusal.pod() else { return false };
    let has_container = |name| refusal.violations.iter().any(|violation| violation.container.as_deref() == Some(name));
    pod.starts_with("node-debugger-") || pod.contains("-debug") && has_container("container-00")
}
