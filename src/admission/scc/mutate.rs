//! What an SCC fills in. It never overwrites a value that the pod sets.

use super::provider::Provider;
use super::seccomp;
use crate::admission::namespace::Ids;
use crate::model::pod::{CONTAINER_SECCOMP, Capabilities, POD_SECCOMP, Pod, SecurityContext};

pub fn mutate(provider: &Provider, original: &Pod) -> Pod {
    let mut pod = original.clone();
    let first = |ranges: &Option<Vec<Ids>>| ranges.as_ref().and_then(|ranges| Some(*ranges.first()?.start()));
    let context = &mut pod.spec.security_context;
    if context.supplemental_groups.is_empty() {
        context.supplemental_groups.extend(first(&provider.supplemental_groups));
    }
    context.fs_group = context.fs_group.or(first(&provider.fs_groups));
    if context.se_linux_options.is_none() {
        context.se_linux_options.clone_from(&provider.selinux);
    }
    let annotated = |key: &str| original.annotation(key).filter(|name| !name.is_empty()).map(seccomp::named);
    let default = || provider.scc.seccomp_profiles.iter().find(|name| *name != "*").map(|name| seccomp::named(name));
    context.seccomp_profile = annotated(POD_SECCOMP).or(context.seccomp_profile.take()).or_else(default);
    if let Some(profile) = &context.seccomp_profile {
        pod.metadata.annotations.0.insert(POD_SECCOMP.to_owned(), seccomp::name_of(profile));
    }
    for container in pod.spec.containers_mut() {
        let context = &mut container.security_context;
        fill_user(provider, &original.spec.security_context, context);
        fill_capabilities(provider, &mut context.capabilities);
        if provider.scc.read_only_root_filesystem {
            context.read_only_root_filesystem.get_or_insert(true);
        }
        if let Some(profile) = annotated(&format!("{CONTAINER_SECCOMP}{}", container.name)) {
            context.seccomp_profile = Some(profile);
        }
        fill_escalation(provider, context);
    }
    pod
}

fn fill_user(provider: &Provider, of_pod: &SecurityContext, context: &mut SecurityContext) {
    if of_pod.run_as_user.is_none() {
        context.run_as_user = context.run_as_user.or(provider.users.as_ref().map(|users| *users.start()));
    }
    let is_non_root = match context.run_as_user.or(of_pod.run_as_user) {
        Some(uid) => uid > 0 && provider.platform.since(11),
        None => provider.demands_non_root(),
    };
    if is_non_root && of_pod.run_as_non_root.is_none() {
        context.run_as_non_root.get_or_insert(true);
    }
}

fn fill_capabilities(provider: &Provider, capabilities: &mut Capabilities) {
    let defaults = provider.scc.default_add_capabilities.iter().filter(|name| !capabilities.drop.contains(name));
    capabilities.add.extend(defaults.cloned());
    capabilities.drop.extend(provider.scc.required_drop_capabilities.iter().cloned());
    for list in [&mut capabilities.add, &mut capabilities.drop] {
        list.sort();
        list.dedup();
    }
}

fn fill_escalation(provider: &Provider, context: &mut SecurityContext) {
    let always_escalates = context.privileged || context.capabilities.add.iter().any(|name| name == "CAP_SYS_ADMIN");
    let default = provider.scc.default_allow_privilege_escalation.filter(|_| !always_escalates);
    let forbidden = (!provider.scc.allows_escalation()).then_some(false);
    context.allow_privilege_escalation = context.allow_privilege_escalation.or(default).or(forbidden);
}
