//! The strictest Pod Security level and the least powerful default SCC that would admit a refused pod.

use super::replay::Replay;
use super::situation::Situation;
use crate::admission::scc::LEAST_POWER_FIRST;
use crate::admission::{self, Cluster, Namespace, Objects, Settings, Workload};
use crate::model::pod::{Container, Pod, Port, Profile, SeLinuxOptions, Sysctl, Volume};
use crate::model::{Level, Mechanism, Problem, Rule, Violation};

/// What is not exact is a lower bound: a message shows only what was objected to.
#[derive(Default)]
pub struct Needs {
    pub level: Option<Level>,
    pub level_is_exact: bool,
    pub scc: Option<String>,
    pub scc_is_exact: bool,
}

impl Needs {
    pub(super) fn of(situation: &Situation, replay: Option<&Replay>) -> Self {
        let mechanism = situation.refusal.mechanism;
        if !Mechanism::POD_SECURITY.contains(&mechanism) {
            return Self::default();
        }
        if let Some(Replay { judgement, workload, .. }) = replay {
            let scc = judgement.least_scc.clone();
            return Self {
                level: Some(judgement.least_level),
                level_is_exact: true,
                scc_is_exact: scc.is_some() && situation.release.is_some(),
                scc: scc
                    .or_else(|| admission::least_scc(&openshift(situation), Workload { namespace: "", ..*workload })),
            };
        }
        let (cluster, pod) = (openshift(situation), pod_by_message(situation));
        let workload = Workload { namespace: "", kind: "Pod", name: "", pod: &pod };
        let level = match mechanism {
            Mechanism::Psa => Some(situation.level_by_message()),
            _ => admission::needs(&cluster, workload, None).level,
        };
        Self { level, scc: least_untried_scc(situation, &cluster, workload), ..Self::default() }
    }
}

/// The default SCCs of the release, and a nameless namespace with the real one's ranges where it has them.
fn openshift(situation: &Situation) -> Cluster {
    let mut objects = Objects::default();
    if let Some(namespace) = situation.namespace.as_ref().filter(|namespace| namespace.allocation().is_ok()) {
        objects.add_namespace(Namespace { annotations: namespace.annotations.clone(), ..Namespace::default() });
    }
    Cluster::new(Settings { platform: situation.openshift(), ..Settings::default() }, objects)
}

/// The least SCC that admits the pod, but never one that has just objected to it.
fn least_untried_scc(situation: &Situation, cluster: &Cluster, workload: Workload) -> Option<String> {
    let refusal = situation.refusal;
    if refusal.violations.is_empty() {
        return None;
    }
    let has_field_errors = situation
        .violations()
        .iter()
        .any(|violation| violation.field.is_some() && violation.rule != Rule::NamespaceAnnotation);
    let everyones = cluster.usable_sccs(&workload);
    let was_tried = |name: &str| {
        let is_everyones = everyones.iter().any(|scc| scc.name == name);
        let objected = refusal.violations.iter().any(|violation| violation.provider.as_deref() == Some(name));
        let was_unusable = refusal.unusable_sccs.iter().any(|unusable| unusable == name);
        refusal.mechanism == Mechanism::Scc && has_field_errors && !was_unusable && (objected || is_everyones)
    };
    let untried = LEAST_POWER_FIRST.into_iter().filter(|name| !was_tried(name)).filter_map(|name| cluster.scc(name));
    admission::first_admitting(cluster, workload, untried).map(|scc| scc.name.clone())
}

/// A pod that asks for all that the message objects to, and for nothing else.
fn pod_by_message(situation: &Situation) -> Pod {
    let mut pod = Pod::default();
    pod.spec.containers.push(Container::default());
    let mut seen = std::collections::HashSet::new();
    for violation in situation.violations() {
        if violation.problem != Problem::Unset && seen.insert((violation.rule, &violation.values)) {
            ask_for(violation, &mut pod);
        }
    }
    if situation.has_problem(Problem::Present) {
        pod.spec.security_context.seccomp_profile.get_or_insert(seccomp_profile("RuntimeDefault"));
    }
    pod
}

/// Each violation gets a container of its own, so that two values of one field both count.
fn ask_for(violation: &Violation, pod: &mut Pod) {
    let (spec, values) = (&mut pod.spec, &violation.values);
    let mut container = Container::default();
    let context = &mut container.security_context;
    let mut ids = values.iter().filter_map(|id| id.parse::<i64>().ok());
    let volume = |kind: &str| Volume { name: kind.to_owned(), kind: kind.to_owned(), driver: None, is_token: false };
    match violation.rule {
        Rule::HostNetwork => spec.host_network = true,
        Rule::HostPid => spec.host_pid = true,
        Rule::HostIpc => spec.host_ipc = true,
        Rule::HostPorts => container.ports.push(Port { container_port: 1, host_port: 1 }),
        Rule::HostPath => spec.volumes.push(volume("hostPath")),
        Rule::VolumeType => spec.volumes.extend(values.iter().map(|kind| volume(kind))),
        Rule::Privileged => context.privileged = true,
        Rule::PrivilegeEscalation if violation.problem == Problem::Value => {
            context.allow_privilege_escalation = Some(true)
        }
        Rule::CapabilitiesAdd => context.capabilities.add = values.clone(),
        Rule::RunAsUser => context.run_as_user = ids.next(),
        Rule::FsGroup => spec.security_context.fs_group = ids.next(),
        Rule::SupplementalGroups => spec.security_context.supplemental_groups.extend(ids),
        Rule::Selinux => {
            let r#type = values.first().cloned().unwrap_or("spc_t".to_owned());
            let is_level = r#type.starts_with("s0");
            context.se_linux_options = Some(match is_level {
                true => SeLinuxOptions { level: r#type, ..SeLinuxOptions::default() },
                false => SeLinuxOptions { r#type, ..SeLinuxOptions::default() },
            });
        }
        Rule::Seccomp if violation.problem == Problem::Value => {
            context.seccomp_profile = Some(seccomp_profile(values.first().map_or("Unconfined", String::as_str)));
        }
        Rule::Sysctls => spec
            .security_context
            .sysctls
            .extend(values.iter().map(|name| Sysctl { name: name.clone(), ..Sysctl::default() })),
        _ => return,
    }
    spec.containers.push(container);
}

fn seccomp_profile(kind: &str) -> Profile {
    Profile { r#type: kind.to_owned(), localhost_profile: (kind == "Localhost").then(|| "profile".to_owned()) }
}
