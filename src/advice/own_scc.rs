//! An SCC for one workload: the release's most restricted one, widened by just what the pod asks for.

use crate::admission::scc::{self, GroupStrategy, Scc, SeLinuxStrategy, Strategy, UserStrategy, volume_type};
use crate::admission::{self, Cluster, Workload};
use crate::model::Rule;
use crate::model::pod::Pod;

pub fn own_scc(cluster: &Cluster, workload: Workload) -> Option<Scc> {
    let base = scc::granted_to_everyone(cluster.platform()).first()?;
    let mut scc = Scc::clone(scc::defaults(cluster.platform()).iter().find(|scc| scc.name == *base)?);
    scc.name = free_name(cluster, workload)?;
    let mut rules: Vec<_> =
        admission::scc_objections(cluster, workload, &scc).iter().map(|objection| objection.rule).collect();
    rules.sort();
    rules.dedup();
    for rule in rules {
        widen(&mut scc, rule, workload.pod);
    }
    Some(scc.with_defaults())
}

/// An SCC that has the name already is another workload's, which may need all that it allows.
fn free_name(cluster: &Cluster, workload: Workload) -> Option<String> {
    let plain = format!("{}-{}", workload.namespace, workload.name.trim_end_matches(['-', '*']));
    let numbered = (2..).map(|number| format!("{plain}-{number}"));
    std::iter::once(plain.clone()).chain(numbered).find(|name| cluster.scc(name).is_none())
}

fn widen(scc: &mut Scc, rule: Rule, pod: &Pod) {
    let contexts = || pod.contexts().map(|(_, context)| context);
    match rule {
        Rule::HostNetwork => scc.allow_host_network = true,
        Rule::HostPorts => scc.allow_host_ports = true,
        Rule::HostPid => scc.allow_host_pid = true,
        Rule::HostIpc => scc.allow_host_ipc = true,
        Rule::HostPath => scc.allow_host_dir_volume_plugin = true,
        Rule::VolumeType => add(
            scc.volumes.get_or_insert_default(),
            pod.spec.volumes.iter().map(|volume| volume_type(volume).to_owned()),
        ),
        Rule::Privileged => {
            scc.allow_privileged_container = true;
            let_privileges_work(scc, pod);
        }
        Rule::CapabilitiesAdd => {
            add(&mut scc.allowed_capabilities, contexts().flat_map(|context| context.capabilities.add.clone()));
            let_privileges_work(scc, pod);
        }
        Rule::PrivilegeEscalation => scc.allow_privilege_escalation = Some(true),
        Rule::RunAsUser if scc.run_as_user.r#type != Strategy::RunAsAny => {
            let uid = |own: Option<i64>| own.or(pod.spec.security_context.run_as_user);
            let is_never_root = pod
                .containers()
                .all(|(_, container)| uid(container.security_context.run_as_user).is_some_and(|uid| uid > 0))
                && contexts().all(|context| context.run_as_non_root != Some(false));
            scc.run_as_user.r#type = if is_never_root { Strategy::MustRunAsNonRoot } else { Strategy::RunAsAny };
        }
        Rule::FsGroup => scc.fs_group = GroupStrategy::default(),
        Rule::Selinux => scc.se_linux_context = SeLinuxStrategy::default(),
        Rule::Seccomp => add(&mut scc.seccomp_profiles, scc::profiles_of(pod).map(|(_, name)| name)),
        Rule::Sysctls => add(
            &mut scc.allowed_unsafe_sysctls,
            pod.spec.security_context.sysctls.iter().map(|sysctl| sysctl.name.clone()),
        ),
        _ => {}
    }
}

/// Privileges and capabilities are root's: under an assigned UID the pod would be admitted and then fail. And the API
/// server rejects a privileged or `SYS_ADMIN` container that may not escalate.
fn let_privileges_work(scc: &mut Scc, pod: &Pod) {
    if pod.contexts().all(|(_, context)| context.run_as_non_root != Some(true)) {
        scc.run_as_user = UserStrategy::default();
    }
    scc.required_drop_capabilities.clear();
    let mut contexts = pod.contexts().map(|(_, context)| context);
    if contexts
        .any(|context| context.privileged || context.capabilities.add.iter().any(|name| name.ends_with("SYS_ADMIN")))
    {
        scc.allow_privilege_escalation = Some(true);
    }
}

fn add(list: &mut Vec<String>, items: impl Iterator<Item = String>) {
    for item in items {
        if !list.contains(&item) {
            list.push(item);
        }
    }
}
