//! Fixes for a pod that was admitted, and that the kubelet will not start.

use serde_json::json;

use super::by_message::say_unchecked;
use super::replay::Replay;
use super::situation::Situation;
use crate::advice::steps::Steps;
use crate::model::pod::{Pod, REQUIRED_SCC};
use crate::model::{Problem, Rule};

/// The user that minimal images call `nonroot`.
const NON_ROOT_UID: i64 = 65532;
const SCC_WITH_UID: &str = "restricted-v2";

/// The pod sets `runAsNonRoot`, and neither it nor its image gives a number that the kubelet could verify.
pub fn give_it_a_uid(situation: &Situation, replay: Option<&Replay>, steps: &mut Steps) {
    let is_admitted = |change: &dyn Fn(&mut Pod)| {
        replay.is_none_or(|replay| {
            let mut pod = replay.workload.pod.clone();
            change(&mut pod);
            replay.admits(&pod)
        })
    };
    steps.say(match situation.has_problem(Problem::ImageUserIsName) {
        true => "Write the image's USER as that user's number.",
        false => "Give the image a numeric USER other than 0.",
    });
    if is_admitted(&|pod| pod.spec.security_context.run_as_user = Some(NON_ROOT_UID)) {
        steps
            .say(format!(
                "Or set runAsUser in the pod, with an id that the image can work with in place of {NON_ROOT_UID}:"
            ))
            .patch(json!({"spec": {"securityContext": {"runAsUser": NON_ROOT_UID}}}));
    }
    let has_no_scc = situation.pod_scc.is_none() && replay.is_some_and(|replay| replay.judgement.scc.is_none());
    let can_pin = situation.may_have_sccs() && situation.openshift().can_pin() && !has_no_scc;
    if can_pin && is_admitted(&|pod| pod.metadata.annotations.0.extend([(REQUIRED_SCC.into(), SCC_WITH_UID.into())])) {
        let place = if situation.release.is_some() { "" } else { ", on OpenShift 4.14 and later," };
        steps
            .say(format!("Or{place} pin the pod to {SCC_WITH_UID}, which assigns a UID:"))
            .patch(json!({"metadata": {"annotations": {REQUIRED_SCC: SCC_WITH_UID}}}));
    }
    if replay.is_none() {
        say_unchecked(situation, steps);
    }
}

pub fn other_refusal(situation: &Situation, replay: Option<&Replay>, steps: &mut Steps) {
    if situation.breaks(Rule::Sysctls) {
        steps.say("Remove the sysctl from the pod, or add it to the kubelet's allowedUnsafeSysctls.");
    } else if situation.breaks(Rule::Apparmor) {
        steps.say("Load the AppArmor profile on each node, or remove it from the pod.");
    } else if situation.has_problem(Problem::Value) {
        steps.say("The pod sets runAsNonRoot and also asks to run as root. Set runAsUser to another id, or remove runAsNonRoot if the container needs root.");
    } else {
        give_it_a_uid(situation, replay, steps);
    }
}
