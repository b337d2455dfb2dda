//! What is left open where the evidence fits more than one cause, and the command that would settle it.

use super::situation::Situation;
use crate::advice::steps::Steps;
use crate::model::Cause;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Conclusion {
    Cause(Cause),
    Open(Question),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Question {
    /// Did the workload get its pod soon after an SCC refusal?
    GotPodLater,
    /// It did get its pod, but how soon?
    HowLongRefused,
    /// Does the namespace have its SCC annotations?
    NamespaceAnnotations,
    /// Under which SCC does the pod run that the kubelet refused?
    PodScc,
    /// Which checks did the pod fail?
    RestOfMessage,
}

impl Conclusion {
    /// The cause that the tables hold.
    pub fn cause(self) -> Cause {
        match self {
            Self::Cause(cause) => cause,
            Self::Open(_) => Cause::Other,
        }
    }
}

impl Question {
    /// The causes that it would tell apart. The fix is that of the first.
    pub fn causes(self) -> [Cause; 2] {
        match self {
            Self::GotPodLater => [Cause::MissingSccGrant, Cause::GrantRace],
            Self::HowLongRefused => [Cause::GrantRace, Cause::MissingSccGrant],
            Self::NamespaceAnnotations => [Cause::IncompleteSccAnnotations, Cause::MissingSccGrant],
            Self::PodScc => [Cause::AnyuidWithoutUid, Cause::ImageRunsAsRoot],
            Self::RestOfMessage => [Cause::ExceedsLevel, Cause::MissingSecurityContext],
        }
    }

    /// The evidence that would answer it.
    pub fn missing_evidence(self) -> &'static str {
        match self {
            Self::GotPodLater => "whether the workload got its pod later, which tells a missing grant from a late one",
            Self::HowLongRefused => "the times of the refusals",
            Self::NamespaceAnnotations => "the namespace's labels and annotations",
            Self::PodScc => "the pod, whose annotation names its SCC",
            Self::RestOfMessage => "the rest of the message",
        }
    }

    /// Adds the step that answers it, and says what each answer means.
    pub(super) fn ask(self, situation: &Situation, steps: &mut Steps) {
        let failures = ["get", "events", "--field-selector", "reason=FailedCreate", "-o", "yaml"];
        match self {
            Self::GotPodLater => steps
                .say("First see whether the workload has its pod by now. If it came within moments, its SCC was only granted late, and nothing below is needed:")
                .run_in_namespace(&["get", "pods"]),
            Self::HowLongRefused => steps
                .say("First see how long the refusals went on. If it was for minutes, the grant was missing until someone added it:")
                .run_in_namespace(&failures),
            Self::NamespaceAnnotations => {
                let namespace = steps.namespace.clone();
                steps
                    .say("First look at the namespace. If it has both openshift.io/sa.scc.uid-range and openshift.io/sa.scc.mcs, the service account may use no SCC at all, and needs a grant instead of what follows:")
                    .run(&["describe", "namespace", &namespace]);
            }
            Self::PodScc => show_pod_scc(
                "First see which SCC the pod runs under. One such as anyuid assigns no UID, and an empty answer means that no SCC applies:",
                situation,
                steps,
            ),
            Self::RestOfMessage => {
                steps.say("First get the whole message, which names each check that failed:").run_in_namespace(&failures);
            }
        }
    }
}

/// The command that prints the SCC of the refused pod.
pub(super) fn show_pod_scc(sentence: &str, situation: &Situation, steps: &mut Steps) {
    let path = r"jsonpath={.metadata.annotations.openshift\.io/scc}";
    steps.say(sentence).run_in_namespace(&["get", "pod", situation.refusal.pod().unwrap_or("POD"), "-o", path]);
}
