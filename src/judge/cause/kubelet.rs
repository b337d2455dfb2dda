//! The causes of refusals by the kubelet.

use super::facts::Facts;
use super::notes::Fit::{self, No, Open, Yes};
use super::notes::Notes;
use crate::advice::Question;
use crate::model::{Mechanism, Problem};

/// The SCCs that assign a UID from the namespace's range.
const SCCS_WITH_UID: [&str; 6] =
    ["restricted", "restricted-v2", "restricted-v3", "hostnetwork", "hostnetwork-v2", "hostaccess"];

/// Whether the kubelet had only the image's user to go by.
fn lacks_uid(facts: &Facts) -> bool {
    facts.refused_by(Mechanism::Kubelet)
        && [Problem::ImageUserIsRoot, Problem::ImageUserIsName]
            .into_iter()
            .any(|problem| facts.situation.has_problem(problem))
}

pub fn anyuid_without_uid(facts: &Facts, notes: &mut Notes) -> Fit {
    match facts.situation.pod_scc {
        _ if !lacks_uid(facts) => No,
        Some(scc) if !SCCS_WITH_UID.contains(&scc) => {
            notes.saw(format!("the pod runs under {scc}, which assigns no UID"));
            Yes
        }
        None if facts.pod.is_none() && facts.situation.may_have_sccs() => {
            notes.saw("the pod sets runAsNonRoot, and nothing gave it a UID");
            Open(Question::PodScc)
        }
        _ => No,
    }
}

pub fn image_runs_as_root(facts: &Facts, notes: &mut Notes) -> Fit {
    if !lacks_uid(facts) || facts.situation.pod_scc.is_some() {
        return No;
    }
    notes.saw("no SCC applied to the pod, so nothing assigned it a UID");
    Yes
}
