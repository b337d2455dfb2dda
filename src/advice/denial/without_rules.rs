//! Fixes for the refusals of webhooks, policies, quota and service account admission.

use super::situation::Situation;
use crate::advice::steps::Steps;
use crate::model::{Mechanism, Mode, ReasonKind};

pub fn fix(situation: &Situation, steps: &mut Steps) {
    let refusal = situation.refusal;
    let name = refusal.denied_by.as_deref().unwrap_or("NAME");
    let Some(reason) = &refusal.reason else {
        steps.say(format!("{name} gave no reason. Its log, or its owner, can say what it objects to."));
        return;
    };
    let show_policy = ["describe", "validatingadmissionpolicy", name];
    let (show_quota, show_range) = (["describe", "resourcequota"], ["describe", "limitrange"]);
    match reason.kind {
        ReasonKind::RuleBroken if refusal.mechanism == Mechanism::Policy => {
            steps.say("Change the workload to meet the policy, or exempt it in the policy's binding:").run(&show_policy);
        }
        ReasonKind::RuleBroken if refusal.mode != Mode::Enforce => {
            steps.say(format!("Nothing is refused yet. Change what the constraint {name} objects to before it is enforced."));
        }
        ReasonKind::RuleBroken => {
            steps.say(format!("Change what the webhook objects to, or ask the owner of {name} for an exemption."));
        }
        ReasonKind::PolicyFailed => steps
            .say("The fault is in the policy, which could not be evaluated for this object. Its owner must mend it; an expression that reads an optional field needs a has() test first:")
            .run(&show_policy),
        ReasonKind::QuotaExceeded => steps
            .say("Request less, remove other workloads from the namespace, or raise the quota:")
            .run_in_namespace(&show_quota),
        ReasonKind::QuotaNotReady => steps
            .say("The quota has not yet counted what is in use, which passes within moments. If it does not, look at its status:")
            .run_in_namespace(&show_quota),
        ReasonKind::QuotaMissing => steps
            .say("The cluster allows this only where a quota covers it. Create such a ResourceQuota, or remove what needs one, which is usually the priority class:")
            .run_in_namespace(&show_quota),
        ReasonKind::ResourcesUnset => {
            steps.say(format!("Set the missing requests and limits (“{}”), or give the namespace a LimitRange with defaults.", reason.quote));
        }
        ReasonKind::BelowMinimum => {
            steps.say("Raise the value to the minimum, or lower the minimum in the LimitRange:").run_in_namespace(&show_range);
        }
        ReasonKind::AboveMaximum => {
            steps.say("Lower the value to the maximum, or raise the maximum in the LimitRange:").run_in_namespace(&show_range);
        }
        ReasonKind::OutsideLimitRange => steps
            .say("Bring the requests and limits within the LimitRange, or widen it:")
            .run_in_namespace(&show_range),
        ReasonKind::AccountMissing => steps
            .say("Create the service account, or correct the pod's serviceAccountName:")
            .run_in_namespace(&["create", "serviceaccount", name]),
        ReasonKind::TokenMissing => steps
            .say("A new service account gets its token within moments. If this one has none, kube-controller-manager's token controller is not running:")
            .run_in_namespace(&["describe", "serviceaccount", name]),
    }
}
