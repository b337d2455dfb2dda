//! What an SCC objects to in a pod that it has filled in.
//!
//! OpenShift repeats a pod's value for each container that inherits it. Here each is given once, where it is written.

use serde_json::json;

use super::definition::{Scc, volume_type};
use super::provider::Provider;
use super::seccomp;
use crate::admission::namespace::Ids;
use crate::admission::objection::{Mend, Objection};
use crate::admission::psa;
use crate::model::Rule;
use crate::model::pod::{Pod, SeLinuxOptions};

/// `original` is the pod before the SCC filled it in.
pub fn validate(provider: &Provider, original: &Pod, pod: &Pod) -> Vec<Objection> {
    let scc = provider.scc;
    let mut found = Vec::new();
    found.extend(psa::privileged(pod).into_iter().filter(|_| !scc.allow_privileged_container));
    found.extend(psa::host_namespaces(pod).into_iter().filter(|objection| match objection.rule {
        Rule::HostNetwork => !scc.allow_host_network,
        Rule::HostPid => !scc.allow_host_pid,
        _ => !scc.allow_host_ipc,
    }));
    found.extend(psa::host_ports(pod).into_iter().filter(|_| !scc.allow_host_ports));
    volumes(provider, pod, &mut found);
    users(provider, pod, &mut found);
    groups(provider, pod, &mut found);
    containers(provider, pod, &mut found);
    selinux(provider, pod, &mut found);
    seccomp_profiles(provider, original, &mut found);
    sysctls(provider, pod, &mut found);
    if scc.requires_user_namespace() && pod.spec.host_users != Some(false) {
        let phrase = "does not set hostUsers to false";
        found.push(Objection::at(None, "hostUsers", Rule::HostUsers, phrase, Mend::Set(json!(false))));
    }
    found
}

/// A few of the objections that need no filling in. Most SCCs that are tried fail on one, which spares copying the pod.
pub fn refuses_at_a_glance(scc: &Scc, pod: &Pod) -> bool {
    scc.requires_user_namespace() && pod.spec.host_users != Some(false)
        || pod.spec.host_network && !scc.allow_host_network
        || !scc.allow_privileged_container
            && pod.containers().any(|(_, container)| container.security_context.privileged)
        || pod.spec.volumes.iter().any(|volume| volume.kind == "hostPath" && !scc.allows_volume(volume))
}

fn volumes(provider: &Provider, pod: &Pod, found: &mut Vec<Objection>) {
    let drivers = &provider.scc.allowed_flex_volumes;
    for (index, volume) in pod.spec.volumes.iter().enumerate() {
        let lacks_driver = volume_type(volume) == "flexVolume"
            && !drivers.is_empty()
            && !drivers.iter().any(|allowed| Some(&allowed.driver) == volume.driver.as_ref());
        if lacks_driver || !provider.scc.allows_volume(volume) {
            found.push(psa::volume_objection(index, volume));
        }
    }
}

fn users(provider: &Provider, pod: &Pod, found: &mut Vec<Objection>) {
    let of_pod = &pod.spec.security_context;
    for (slot, container) in pod.containers() {
        let own = &container.security_context;
        let place = |is_own: bool| is_own.then_some(slot);
        let unset_user = |phrase| {
            Objection::at(
                place(own.run_as_user.is_some()),
                "securityContext.runAsUser",
                Rule::RunAsUser,
                phrase,
                Mend::Unset,
            )
        };
        let objection = match (&provider.users, own.run_as_user.or(of_pod.run_as_user)) {
            (Some(allowed), Some(uid)) if !allowed.contains(&uid) => {
                unset_user(format!("runs as UID {uid} rather than {}", spelled(std::slice::from_ref(allowed))))
            }
            _ if !provider.demands_non_root() => continue,
            _ if own.run_as_non_root.or(of_pod.run_as_non_root) == Some(false) => Objection::at(
                place(own.run_as_non_root.is_some()),
                "securityContext.runAsNonRoot",
                Rule::RunAsNonRoot,
                "sets runAsNonRoot to false",
                Mend::Unset,
            ),
            (_, Some(0)) => unset_user("runs as UID 0".to_owned()),
            _ => continue,
        };
        if objection.slot.is_some() || !found.contains(&objection) {
            found.push(objection);
        }
    }
}

fn groups(provider: &Provider, pod: &Pod, found: &mut Vec<Objection>) {
    let context = &pod.spec.security_context;
    let fields = [
        (Rule::FsGroup, "fsGroup", &provider.fs_groups, context.fs_group.as_slice()),
        (Rule::SupplementalGroups, "supplementalGroups", &provider.supplemental_groups, &context.supplemental_groups),
    ];
    for (rule, field, allowed, ids) in fields {
        let Some(allowed) = allowed else { continue };
        for id in ids.iter().filter(|id| !allowed.iter().any(|range| range.contains(id))) {
            let phrase = format!("sets {field} to {id} rather than {}", spelled(allowed));
            let mend = if rule == Rule::FsGroup { Mend::Unset } else { Mend::Remove(id.to_string()) };
            found.push(Objection::at(None, &format!("securityContext.{field}"), rule, phrase, mend));
        }
    }
}

/// `999`, or `one of 1000-2000, 65534`
fn spelled(ranges: &[Ids]) -> String {
    let one = |ids: &Ids| {
        if ids.start() == ids.end() { ids.start().to_string() } else { format!("{}-{}", ids.start(), ids.end()) }
    };
    match ranges {
        [only] if only.start() == only.end() => one(only),
        _ => format!("one of {}", ranges.iter().map(one).collect::<Vec<_>>().join(", ")),
    }
}

fn containers(provider: &Provider, pod: &Pod, found: &mut Vec<Objection>) {
    let scc = provider.scc;
    found.extend(psa::added_capabilities(pod, |name| {
        scc.allowed_capabilities.iter().any(|allowed| allowed == name || allowed == "*")
            || scc.default_add_capabilities.iter().any(|added| added == name)
    }));
    for (slot, container) in pod.containers() {
        let context = &container.security_context;
        if !scc.allows_escalation() && context.allow_privilege_escalation == Some(true) {
            let (field, phrase) = ("securityContext.allowPrivilegeEscalation", "allows privilege escalation");
            found.push(Objection::at(Some(slot), field, Rule::PrivilegeEscalation, phrase, Mend::Set(json!(false))));
        }
        if scc.read_only_root_filesystem && context.read_only_root_filesystem == Some(false) {
            let (field, phrase) = ("securityContext.readOnlyRootFilesystem", "has a writable root filesystem");
            found.push(Objection::at(Some(slot), field, Rule::ReadOnlyRootFs, phrase, Mend::Set(json!(true))));
        }
    }
}

fn selinux(provider: &Provider, pod: &Pod, found: &mut Vec<Objection>) {
    let Some(wanted) = &provider.selinux else { return };
    for (slot, context) in pod.contexts() {
        if context.se_linux_options.as_ref().is_some_and(|options| !same_options(options, wanted)) {
            let phrase = "sets SELinux options of its own";
            found.push(Objection::at(slot, "securityContext.seLinuxOptions", Rule::Selinux, phrase, Mend::Unset));
        }
    }
}

/// The order of a level's categories does not matter.
fn same_options(a: &SeLinuxOptions, b: &SeLinuxOptions) -> bool {
    fn level(options: &SeLinuxOptions) -> (&str, Vec<&str>) {
        let (sensitivity, categories) = options.level.split_once(':').unwrap_or((&options.level, ""));
        let mut categories: Vec<_> = categories.split(',').collect();
        categories.sort_unstable();
        (sensitivity, categories)
    }
    (&a.user, &a.role, &a.r#type) == (&b.user, &b.role, &b.r#type) && level(a) == level(b)
}

fn seccomp_profiles(provider: &Provider, pod: &Pod, found: &mut Vec<Objection>) {
    let allows = |name: &str| {
        let mut listed = provider.scc.seccomp_profiles.iter();
        listed.any(|listed| listed == "*" || listed == name || listed == "docker/default" && name == "runtime/default")
    };
    for (slot, name) in seccomp::profiles_of(pod).filter(|(_, name)| !allows(name)) {
        let (key, phrase) = (seccomp::annotation_key(pod, slot), format!("sets the seccomp profile {name}"));
        found.push(match pod.annotation(&key) {
            Some(_) => Objection::at_annotation(&key, Rule::Seccomp, phrase),
            None => Objection::at(slot, "securityContext.seccompProfile", Rule::Seccomp, phrase, Mend::Unset),
        });
    }
}

fn sysctls(provider: &Provider, pod: &Pod, found: &mut Vec<Objection>) {
    // SCC admission follows Pod Security's list of safe sysctls, but caught up only twice.
    let platform = provider.platform;
    let is_safe = |name: &str| match psa::safe_sysctl_since(name) {
        Some(0) => true,
        Some(29) => platform.since(16),
        since => since.is_some() && platform.since(21),
    };
    for sysctl in &pod.spec.security_context.sysctls {
        if provider.scc.forbids_sysctl(sysctl) || !is_safe(&sysctl.name) && !provider.scc.allows_unsafe_sysctl(sysctl) {
            found.push(psa::sysctl_objection(sysctl));
        }
    }
}
