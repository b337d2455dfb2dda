//! The smallest change of a pod that gets it admitted with the grants and labels that it has.

use serde::Deserialize;
use serde_json::Value;

use super::edit;
use crate::admission::scc::{LEAST_POWER_FIRST, Scc, Strategy};
use crate::admission::{self, Cluster, Judgement, Objection, Verdict, Workload};
use crate::model::Rule;
use crate::model::pod::{Pod, REQUIRED_SCC};

/// An edit can uncover another objection, as when a container inherits the pod's UID once its own is gone.
const MAX_ROUNDS: usize = 8;

#[derive(Debug, Clone, PartialEq)]
pub struct PodChange {
    /// The whole template, changed.
    pub template: Value,
    /// Each an instruction, such as "remove securityContext.runAsUser".
    pub changes: Vec<String>,
    /// Each completes "The pod loses …".
    pub losses: Vec<&'static str>,
    /// The rules whose objections were mended.
    rules: Vec<Rule>,
}

/// `template` is the JSON that the workload's pod was read from. `None` if no change of the pod helps.
pub fn change_pod(cluster: &Cluster, workload: Workload, template: &Value) -> Option<PodChange> {
    let mut targets: Vec<_> = cluster.usable_sccs(&workload).into_iter().map(Some).collect();
    targets.sort_by_key(|scc| {
        LEAST_POWER_FIRST.iter().position(|name| scc.is_some_and(|scc| scc.name == *name)).unwrap_or(POWER_OF_CUSTOM)
    });
    // Where SCC admission skips the pod, there is no SCC to aim for.
    targets.push(None);
    let mut changes: Vec<_> =
        targets.into_iter().filter_map(|scc| Some((scc, fitted(cluster, workload, template, scc)?))).collect();
    // A user namespace of its own is a last resort, because not every volume or runtime works in one.
    changes.sort_by_key(|(_, change)| {
        (change.rules.contains(&Rule::HostUsers), change.losses.len(), change.changes.len())
    });
    changes.into_iter().find_map(|(scc, change)| admitted(cluster, workload, scc, change))
}

/// An SCC that is not a default one ranks with the last of those before `privileged`.
const POWER_OF_CUSTOM: usize = LEAST_POWER_FIRST.len() - 2;

/// The template with all mended that `scc`, and Pod Security after it, object to.
fn fitted(cluster: &Cluster, workload: Workload, template: &Value, scc: Option<&Scc>) -> Option<PodChange> {
    let mut change =
        PodChange { template: template.clone(), changes: Vec::new(), losses: Vec::new(), rules: Vec::new() };
    let mut pod = workload.pod.clone();
    for _ in 0..MAX_ROUNDS {
        let objections = admission::objections_under(cluster, Workload { pod: &pod, ..workload }, scc);
        if objections.is_empty() {
            let of_mounts = edit::keep_valid(&mut change.template);
            change.losses.extend((!of_mounts.is_empty()).then_some("the passing of its own mounts to the host"));
            change.changes.extend(of_mounts);
            return Some(change);
        }
        let made = change.changes.len();
        objections.iter().for_each(|objection| change.mend(objection));
        if change.changes.len() == made {
            break;
        }
        pod = Pod::deserialize(&change.template).ok()?;
    }
    None
}

/// The change, if admission then takes the pod. It is pinned to `scc` only where another SCC would get in the way.
fn admitted(cluster: &Cluster, workload: Workload, scc: Option<&Scc>, mut change: PodChange) -> Option<PodChange> {
    let judged = |template: &Value| -> Option<Judgement> {
        let pod = Pod::deserialize(template).ok()?;
        Some(admission::judge(cluster, Workload { pod: &pod, ..workload }))
            .filter(|judgement| judgement.verdict == Verdict::Admitted)
    };
    let judgement = match judged(&change.template) {
        Some(judgement) => judgement,
        None => {
            let name = &scc?.name;
            edit::pin(&mut change.template, name);
            change.changes.push(format!("set the annotation {REQUIRED_SCC} to {name}"));
            judged(&change.template)?
        }
    };
    let assigns_uid = |name: &str| {
        cluster
            .scc(name)
            .is_some_and(|scc| matches!(scc.run_as_user.r#type, Strategy::MustRunAs | Strategy::MustRunAsRange))
    };
    let left_uid_to_image = workload.pod.contexts().all(|(_, context)| context.run_as_user.is_none());
    let had_free_uid = || admission::judge(cluster, workload).scc.is_some_and(|scc| !assigns_uid(&scc));
    if left_uid_to_image && judgement.scc.as_deref().is_some_and(assigns_uid) && had_free_uid() {
        change.losses.push("the image's user (the SCC assigns a UID)");
    }
    Some(change)
}

impl PodChange {
    fn mend(&mut self, objection: &Objection) {
        let Some(made) = edit::mend(&mut self.template, objection) else { return };
        self.changes.push(made);
        self.rules.push(objection.rule);
        self.losses.extend(loss(objection).filter(|loss| !self.losses.contains(loss)));
    }
}

fn loss(objection: &Objection) -> Option<&'static str> {
    Some(match objection.rule {
        Rule::HostNetwork => "the host's network",
        Rule::HostPid => "its view of the host's processes",
        Rule::HostIpc => "the host's IPC",
        Rule::HostPorts => "its ports on the host",
        Rule::HostPath => "the host's files (it gets an empty folder)",
        Rule::VolumeType => "the data of the refused volumes (it gets an empty folder)",
        Rule::Privileged => "its privileged access to the host",
        Rule::PrivilegeEscalation => "setuid programs such as sudo",
        Rule::CapabilitiesAdd => "the refused capabilities",
        Rule::CapabilitiesDrop => "the runtime's default capabilities",
        Rule::RunAsNonRoot => "the right to run as root",
        Rule::RunAsUser => "its fixed UID",
        Rule::FsGroup => "the fixed group of its volumes",
        Rule::SupplementalGroups => "the refused supplemental groups",
        Rule::Selinux => "its own SELinux label",
        Rule::Seccomp => "the system calls that the default seccomp profile blocks",
        Rule::Apparmor => "its choice of AppArmor profile",
        Rule::Sysctls => "the refused sysctls",
        Rule::ProcMount => "its unmasked /proc",
        Rule::HostProcess => "its access to the Windows host",
        Rule::HostProbes => "its probes of other hosts (they go to the pod instead)",
        Rule::ReadOnlyRootFs => "its writable root filesystem",
        Rule::HostUsers => "the host's user namespace",
        _ => return None,
    })
}
