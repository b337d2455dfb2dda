//! The fix for each cause.

use super::needs::Needs;
use super::question::{Conclusion, show_pod_scc};
use super::replay::Replay;
use super::situation::Situation;
use super::{by_message, kubelet, without_rules};
use crate::advice::checked::checked_fixes;
use crate::advice::steps::Steps;
use crate::model::{Cause, Level, Mechanism, Mode, Request, Rule};

pub fn fix(situation: &Situation, conclusion: Conclusion, replay: Option<&Replay>, needs: &Needs) -> String {
    let mut steps = situation.steps();
    let cause = match conclusion {
        Conclusion::Cause(cause) => cause,
        Conclusion::Open(question) => {
            question.ask(situation, &mut steps);
            question.causes()[0]
        }
    };
    match situation.refusal.request {
        Request::Exec if cause != Cause::Intended => let_caller_exec(situation, &mut steps),
        Request::DebugContainer => restrict_debug_container(&mut steps),
        Request::DebugNode => debug_node_elsewhere(situation, &mut steps),
        Request::Create | Request::Exec => for_cause(cause, situation, replay, needs, &mut steps),
    }
    steps.into_text()
}

fn for_cause(cause: Cause, situation: &Situation, replay: Option<&Replay>, needs: &Needs, steps: &mut Steps) {
    let get_admitted = |steps: &mut Steps| get_admitted(situation, replay, needs, steps);
    match cause {
        Cause::Intended => {
            steps.say("Nothing to fix: the test checks that this is refused.");
        }
        Cause::NotEnforcedYet if situation.refusal.violations.is_empty() => find_audited_workload(situation, steps),
        Cause::NotEnforcedYet => get_admitted(steps.say("Nothing is refused yet. Act before the level is enforced.")),
        Cause::IncompleteSccAnnotations => complete_annotations(steps),
        Cause::NoSccAllocation => run_allocator(situation, steps),
        Cause::GrantRace => grant_first(situation, steps),
        Cause::HardcodedIds | Cause::MissingSccGrant | Cause::MissingSecurityContext | Cause::ExceedsLevel => {
            get_admitted(steps);
        }
        Cause::TightenedBeforeWorkload => {
            get_admitted(steps);
            steps.say("To prevent this, ship the securityContext one release before the label, and check that an update applies it to existing workloads.");
        }
        Cause::NamespaceNotPrivileged => {
            get_admitted(steps);
            steps.say("A workload that needs the host needs that label. Put it in the namespace's manifest, so that every cluster gets it.");
        }
        Cause::LabelSyncLag => {
            steps.say("Grant the SCC earlier, and wait for the namespace's pod-security.kubernetes.io/enforce label before creating the workload.");
        }
        Cause::AnyuidWithoutUid | Cause::ImageRunsAsRoot => kubelet::give_it_a_uid(situation, replay, steps),
        Cause::Other => match situation.refusal.mechanism {
            Mechanism::Kubelet => kubelet::other_refusal(situation, replay, steps),
            Mechanism::Psa | Mechanism::Psp => get_admitted(steps),
            Mechanism::Scc if situation.breaks(Rule::NamespaceAnnotation) => run_allocator(situation, steps),
            Mechanism::Scc => {
                steps.say("The message names no field of the pod. If the API server was starting, the next attempt will pass; otherwise its log says more.");
            }
            _ => without_rules::fix(situation, steps),
        },
    }
}

/// A change of the pod, then a grant or a label.
fn get_admitted(situation: &Situation, replay: Option<&Replay>, needs: &Needs, steps: &mut Steps) {
    let present_level = situation.enforced_level();
    let is_enforced = situation.refusal.mechanism == Mechanism::Psa && situation.refusal.mode == Mode::Enforce;
    if situation.healed {
        steps.say("The workload has since got its pod. If someone changed it or its namespace by hand, put that change in the manifests. What follows would have prevented the refusal.");
    } else if let Some(level) = present_level.filter(|level| is_enforced && Some(*level) >= needs.level) {
        steps.say(format!("The namespace now enforces {level}, so the next attempt should pass. What follows would have prevented the refusal."));
    }
    match replay.and_then(|replay| checked_fixes(&replay.cluster, replay.workload)) {
        Some(fixes) => steps.append(fixes),
        None => by_message::fix(situation, needs, steps),
    }
}

fn find_audited_workload(situation: &Situation, steps: &mut Steps) {
    if situation.refusal.mode == Mode::Audit {
        steps
            .say("Nothing is refused yet. The audit log names the workload and the checks that it fails, so give that to `denylens parse`:")
            .run(&["adm", "node-logs", "--role=master", "--path=kube-apiserver/audit.log"]);
    } else {
        steps.say("Nothing is refused yet. The text is cut off before the checks that failed; `denylens check` on the manifest names them.");
    }
}

fn complete_annotations(steps: &mut Steps) {
    let namespace = steps.namespace.clone();
    steps
        .say("The allocator skips a namespace that has a UID range. Remove the hand-set annotations, and it assigns all three:")
        .run(&["annotate", "namespace", &namespace, "openshift.io/sa.scc.uid-range-", "openshift.io/sa.scc.supplemental-groups-"]);
    steps.say("Or keep them and add the missing one, with categories that no other namespace uses:").run(&[
        "annotate",
        "namespace",
        &namespace,
        "openshift.io/sa.scc.mcs=s0:c26,c5",
    ]);
}

fn run_allocator(situation: &Situation, steps: &mut Steps) {
    if situation.healed {
        steps.say("Nothing to fix: the workload started before cluster-policy-controller had annotated its namespace.");
        return;
    }
    steps
        .say("Run or repair cluster-policy-controller, with its RBAC and the RangeAllocation API. It gives each namespace its openshift.io/sa.scc.* annotations. On OpenShift, start with its log:")
        .run(&["logs", "-l", "app=kube-controller-manager", "-c", "cluster-policy-controller", "-n", "openshift-kube-controller-manager"]);
}

fn grant_first(situation: &Situation, steps: &mut Steps) {
    let account = situation
        .service_account
        .map_or("its service account".to_owned(), |name| format!("the service account {name}"));
    let grant = match (situation.refusal.mechanism, situation.pod_scc) {
        (Mechanism::ServiceAccount, _) => String::new(),
        (_, Some(scc)) => format!(", and the role and binding that let it use the SCC {scc}"),
        (_, None) => ", and the role and binding that grant its SCC".to_owned(),
    };
    steps.say(format!("This refusal passes by itself. To avoid it, create the workload only after {account}{grant}. Pod Security labels play no part."));
}

fn let_caller_exec(situation: &Situation, steps: &mut Steps) {
    let sentence = "The pod itself needs no change. Whoever runs exec must be allowed an SCC that admits the pod, so see which one it runs under:";
    show_pod_scc(sentence, situation, steps);
    steps.say("Then use an account that may use it, or grant it to the caller:").run_in_namespace(&[
        "adm",
        "policy",
        "add-scc-to-user",
        "SCC",
        "CALLER",
    ]);
}

fn restrict_debug_container(steps: &mut Steps) {
    steps.say("The workload needs no change, because the refused container is the one that `kubectl debug` adds. Run that command again with --profile=restricted, and with an image whose user is not root.");
}

fn debug_node_elsewhere(situation: &Situation, steps: &mut Steps) {
    steps
        .say("A pod that debugs a node needs the host. Run the command in a namespace that enforces privileged (--to-namespace for `oc debug`, -n for `kubectl debug`), or label this one:")
        .label(Level::Privileged, situation.has_label_syncer() != Some(false));
}
