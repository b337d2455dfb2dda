//! The fixes that admission accepts for a template, as text.

use serde_json::json;

use super::grant::{Grant, grant};
use super::pod_change::{PodChange, change_pod};
use super::steps::Steps;
use super::{edit, merge_patch};
use crate::admission::{Cluster, Workload, listed};

/// A sentence names this many edits. The command has them all.
const MAX_CHANGES_NAMED: usize = 4;

/// First the change of the pod, which needs no power, then the grant. `None` if neither gets the pod admitted.
pub fn checked_fixes(cluster: &Cluster, workload: Workload) -> Option<String> {
    let mut steps = Steps::new(workload.namespace, workload.kind, workload.name, workload.pod.service_account());
    let template = serde_json::to_value(workload.pod).ok()?;
    if let Some(change) = change_pod(cluster, workload, &template).filter(|change| !change.changes.is_empty()) {
        steps.say(sentence(&change)).patch(merge_patch::between(&template, &change.template));
    }
    if let Some(grant) = grant(cluster, workload) {
        describe_grant(&grant, &mut steps);
    }
    (!steps.is_empty()).then(|| steps.into_text())
}

fn sentence(change: &PodChange) -> String {
    let edits = match change.changes.len() {
        ..=MAX_CHANGES_NAMED => listed(&change.changes),
        count => format!(
            "{}, and make {} more edits",
            change.changes[..MAX_CHANGES_NAMED - 1].join(", "),
            count + 1 - MAX_CHANGES_NAMED
        ),
    };
    match &change.losses[..] {
        [] => format!("In the pod, {edits}:"),
        losses => format!("In the pod, {edits}. It loses {}:", listed(losses)),
    }
}

fn describe_grant(grant: &Grant, steps: &mut Steps) {
    let mut opening = Some(if steps.is_empty() {
        "Leave the pod's spec as it is, and"
    } else {
        "Or leave the pod's spec as it is, and"
    });
    let mut say = |steps: &mut Steps, step: String| {
        steps.say(format!("{} {step}:", opening.take().unwrap_or("Then")));
    };
    if let Some(scc) = &grant.scc {
        if grant.is_own_scc {
            say(steps, format!("give it {scc}, an SCC of its own, since no default SCC short of privileged admits it"));
            grant
                .objects
                .iter()
                .filter(|object| object["kind"] == "SecurityContextConstraints")
                .for_each(|scc| steps.apply(scc));
        } else {
            let account = steps.account.clone();
            say(steps, format!("let the service account {account} use the SCC {scc}"));
        }
        steps.grant(scc);
    }
    if let Some(scc) = &grant.pin {
        let mut patch = json!({});
        edit::pin(&mut patch, scc);
        say(steps, format!("pin the pod to {scc}"));
        steps.patch(patch);
    }
    if let Some(level) = grant.level {
        let opt_out = if grant.stops_syncer { ", and keep the label syncer from reverting that" } else { "" };
        say(steps, format!("label the namespace {level}, the strictest level that admits the pod{opt_out}"));
        steps.label(level, grant.stops_syncer);
    }
    if grant.scc.is_some() && steps.account == "default" {
        steps
            .say("Every pod that names no service account would get that SCC, so give this one an account of its own.");
    }
}
