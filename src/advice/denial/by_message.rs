//! Fixes from the message alone, for want of a template that the engine could check them on.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::needs::Needs;
use super::situation::Situation;
use super::summary::named_values;
use crate::admission::{listed, psa};
use crate::advice::steps::Steps;
use crate::model::pod::REQUIRED_SCC;
use crate::model::{Level, Mechanism, ObjectKind, Problem, Rule, Violation};

/// The init containers with which service meshes redirect a pod's traffic, each with its mesh.
const MESH_INIT_CONTAINERS: [(&str, &str); 4] = [
    ("istio-init", "Istio"),
    ("linkerd-init", "Linkerd"),
    ("kuma-init", "Kuma"),
    ("consul-connect-inject-init", "Consul"),
];

/// The containers that well-known webhooks add to a pod.
const SIDECARS: [&str; 7] = [
    "istio-proxy",
    "istio-validation",
    "linkerd-proxy",
    "kuma-sidecar",
    "consul-dataplane",
    "vault-agent",
    "vault-agent-init",
];

pub fn fix(situation: &Situation, needs: &Needs, steps: &mut Steps) {
    match (situation.refusal.mechanism, &situation.refusal.csi_driver) {
        (Mechanism::Psa, Some(driver)) => mark_csi_driver(situation, driver, steps),
        (Mechanism::Psa, None) if situation.refusal.violations.is_empty() => return,
        (Mechanism::Psa, None) => pass_pod_security(situation, steps),
        (Mechanism::Scc, _) => pass_sccs(situation, needs, steps),
        _ => {
            let opening = if edit_by_hand(&situation.violations(), steps) { "Or let" } else { "Let" };
            steps.say(format!("{opening} the pod's service account use a PodSecurityPolicy that admits it."));
            return;
        }
    }
    say_unchecked(situation, steps);
}

pub fn say_unchecked(situation: &Situation, steps: &mut Steps) {
    steps.say(match situation.template {
        Some(_) => "This fix is unchecked: the template in the artifacts does not explain the message, so the fix rests on the message alone.",
        None => "This fix is unchecked: it rests on the message alone, which may not show all that the pod asks for. `denylens check` on the manifest gives a checked one.",
    });
}

fn mark_csi_driver(situation: &Situation, driver: &str, steps: &mut Steps) {
    let level = situation.enforced_level().unwrap_or(Level::Restricted);
    let label = format!("security.openshift.io/csi-ephemeral-volume-profile={level}");
    steps
        .say("Use a PersistentVolumeClaim in place of the inline volume. Or, if any pod may safely mount this driver's volumes, mark the driver so:")
        .run(&["label", "csidriver", driver, "--overwrite", &label]);
}

fn pass_pod_security(situation: &Situation, steps: &mut Steps) {
    let is_injected =
        |violation: &&Violation| violation.container.as_deref().is_some_and(|name| is_injected(name, situation));
    let (injected, own): (Vec<_>, Vec<_>) = situation.violations().into_iter().partition(is_injected);
    for name in injected.iter().filter_map(|violation| violation.container.as_deref()).collect::<BTreeSet<_>>() {
        steps.say(match MESH_INIT_CONTAINERS.iter().find(|(container, _)| *container == name) {
            Some((_, mesh)) => format!("{mesh} adds the container {name} to redirect traffic, so no change of the workload helps. Install {mesh}'s CNI plugin, which does that job without privileges in the pod."),
            None => format!("A webhook adds the container {name}, so set its securityContext in that webhook's configuration."),
        });
    }
    if own.is_empty() {
        return;
    }
    if situation.kind == Some(ObjectKind::CatalogSource.name()) {
        let (name, patch) =
            (steps.workload.clone(), json!({"spec": {"grpcPodConfig": {"securityContextConfig": "restricted"}}}));
        steps.say("Have OLM give the catalog's pod a restricted securityContext:").run_in_namespace(&[
            "patch",
            "catalogsource",
            &name,
            "--type=merge",
            "-p",
            &patch.to_string(),
        ]);
    } else {
        patch_template(&own, situation, steps);
    }
    let level = situation.level_by_message();
    let stops_syncer = situation.has_label_syncer() != Some(false);
    let opt_out = if stops_syncer { ", and keep OpenShift's label syncer from reverting that" } else { "" };
    steps
        .say(format!("Or leave the pod as it is, and label the namespace {level}{opt_out}:"))
        .label(level, stops_syncer);
}

fn is_injected(container: &str, situation: &Situation) -> bool {
    match situation.template {
        Some(pod) if pod.containers().any(|(_, own)| own.name == container) => false,
        _ => SIDECARS.contains(&container) || MESH_INIT_CONTAINERS.iter().any(|(name, _)| *name == container),
    }
}

fn patch_template(violations: &[&Violation], situation: &Situation, steps: &mut Steps) {
    let mut patch = json!({});
    let unpatched: Vec<_> =
        violations.iter().copied().filter(|found| !add_mend(found, situation, &mut patch)).collect();
    if patch != json!({}) {
        let only_unset = violations.iter().all(|violation| violation.problem == Problem::Unset);
        let guessed_list = situation.template.is_none() && !patch["spec"]["containers"].is_null();
        let sentence = if only_unset {
            "Set the missing fields:"
        } else {
            "If the pod can do without what was refused, take it away:"
        };
        steps.say(sentence).patch(patch);
        if guessed_list {
            steps.say("The message does not tell init containers apart, so move any of those under initContainers.");
        }
    }
    edit_by_hand(&unpatched, steps);
}

/// Adds to a strategic merge patch what mends one failed check, and says whether the message is enough for that.
fn add_mend(violation: &Violation, situation: &Situation, patch: &mut Value) -> bool {
    for key in &violation.annotations {
        patch["metadata"]["annotations"][key] = Value::Null;
    }
    for name in &violation.volumes {
        let emptied = json!({"emptyDir": {}, "$retainKeys": ["emptyDir", "name"]});
        merge(named_item(&mut patch["spec"]["volumes"], name), emptied);
    }
    let wording = psa::wordings()
        .find(|wording| wording.rule == violation.rule && Some(wording.field) == violation.field.as_deref());
    let of_pod = wording.and_then(|wording| wording.pod_patch());
    // What is unset in every container is mended once, in the pod.
    let is_inherited = of_pod.is_some() && violation.problem == Problem::Unset;
    let of_container = wording.and_then(|wording| wording.container_patch()).filter(|_| !is_inherited);
    let of_container = violation.container.as_deref().zip(of_container);
    let is_mended = of_pod.is_some()
        || of_container.is_some()
        || !violation.annotations.is_empty()
        || !violation.volumes.is_empty();
    if let Some(fields) = of_pod {
        merge(&mut patch["spec"], fields);
    }
    if let Some((name, fields)) = of_container {
        let is_init =
            situation.template.is_some_and(|pod| pod.spec.init_containers.iter().any(|init| init.name == name));
        merge(named_item(&mut patch["spec"][if is_init { "initContainers" } else { "containers" }], name), fields);
    }
    is_mended
}

fn merge(into: &mut Value, from: Value) {
    match (into, from) {
        (Value::Object(into), Value::Object(from)) => {
            for (key, value) in from {
                merge(into.entry(key).or_insert(Value::Null), value);
            }
        }
        (into, from) => *into = from,
    }
}

/// The item of this name in a list, which is added if need be.
fn named_item<'v>(list: &'v mut Value, name: &str) -> &'v mut Value {
    let mut items = if let Value::Array(items) = list.take() { items } else { Vec::new() };
    let at = items.iter().position(|item| item["name"] == name).unwrap_or_else(|| {
        items.push(json!({ "name": name }));
        items.len() - 1
    });
    *list = items.into();
    &mut list[at]
}

fn pass_sccs(situation: &Situation, needs: &Needs, steps: &mut Steps) {
    let refusal = situation.refusal;
    let mut has_alternative = edit_by_hand(&situation.violations(), steps);
    if situation.has_problem(Problem::Present) && !situation.breaks(Rule::Seccomp) {
        steps.say("The service account may also use an older SCC, such as anyuid, that allows no seccomp profile. Removing securityContext.seccompProfile may be enough for that one.");
    }
    let is_pinned =
        situation.breaks(Rule::RequiredScc) || situation.template.is_some_and(|pod| pod.required_scc().is_some());
    if is_pinned {
        steps.say(format!(
            "Correct or remove the pod's annotation {REQUIRED_SCC}, because no other SCC is tried while it is set."
        ));
        has_alternative = true;
    }
    if situation.breaks(Rule::RequiredScc) {
        return;
    }
    let opening = if has_alternative { "Or leave the pod as it is, and let" } else { "Let" };
    let only_tried = match &refusal.unusable_sccs[..] {
        [only] if situation.rules() == [Rule::NoUsableScc] => Some(only),
        _ => None,
    };
    if let Some(scc) = only_tried {
        steps.say(format!("Only {scc} was tried, so the pod is probably pinned to it by {REQUIRED_SCC}. Let its service account use that SCC:")).grant(scc);
    } else if refusal.fits_old_default_scc {
        steps
            .say(format!(
                "{opening} its service account use the SCC restricted, which the message says would admit it:"
            ))
            .grant("restricted");
    } else if needs.scc.as_deref() == Some("privileged") {
        steps.say("No default SCC short of privileged admits the pod as it is. `denylens check --fix grant` on its manifest prints an SCC of its own, which grants far less. As a last resort:").grant("privileged");
    } else if let Some(scc) = &needs.scc {
        steps.say(format!("{opening} its service account use the SCC {scc}:")).grant(scc);
    }
    label_after_grant(situation, needs, steps);
}

fn label_after_grant(situation: &Situation, needs: &Needs, steps: &mut Steps) {
    let enforced = situation.enforced_level();
    let Some(level) = needs.level.filter(|level| *level > enforced.unwrap_or(Level::Restricted)) else { return };
    if situation.has_label_syncer() != Some(true) && situation.openshift().since(11) {
        let stops_syncer = situation.has_label_syncer().is_none();
        steps
            .say(format!("If Pod Security then refuses the pod, label the namespace {level}:"))
            .label(level, stops_syncer);
    }
}

/// Says in words how to mend these violations, and whether there was anything to say.
fn edit_by_hand(violations: &[&Violation], steps: &mut Steps) -> bool {
    let rules: BTreeSet<_> = violations.iter().map(|violation| violation.rule).collect();
    let of_rule = |rule| Vec::from_iter(violations.iter().copied().filter(|violation| violation.rule == rule));
    let edits: Vec<_> = rules.iter().filter_map(|rule| edit(*rule, &of_rule(*rule))).collect();
    let are_ids = rules.iter().all(|rule| matches!(rule, Rule::RunAsUser | Rule::FsGroup | Rule::Selinux));
    let are_set = violations.iter().all(|violation| violation.problem != Problem::Unset);
    let then = if are_ids && are_set { " Admission then assigns what the namespace allows." } else { "" };
    if !edits.is_empty() {
        steps.say(format!("If the pod can work that way, edit its manifest to {}.{then}", listed(&edits)));
    }
    !edits.is_empty()
}

/// Completes "edit its manifest to …". `None` for a rule that no edit of the pod is known to mend.
fn edit(rule: Rule, violations: &[&Violation]) -> Option<String> {
    let named = |text: &str| named_values(violations).map_or(text.to_owned(), |values| format!("{text} ({values})"));
    let is_unset = violations.iter().all(|violation| violation.problem == Problem::Unset);
    let text = match rule {
        Rule::CapabilitiesAdd => return Some(named("remove the added capabilities")),
        Rule::VolumeType => return Some(named("replace the volumes of a refused type")),
        Rule::Sysctls => return Some(named("remove the sysctls")),
        Rule::HostNetwork => "remove hostNetwork",
        Rule::HostPid => "remove hostPID",
        Rule::HostIpc => "remove hostIPC",
        Rule::HostPorts => "remove each hostPort",
        Rule::HostPath => "replace the hostPath volumes",
        Rule::HostProbes => "remove the host from each probe and hook",
        Rule::HostProcess => "remove windowsOptions.hostProcess",
        Rule::HostUsers => "set hostUsers to false",
        Rule::Privileged => "remove securityContext.privileged",
        Rule::PrivilegeEscalation => "set allowPrivilegeEscalation to false",
        Rule::CapabilitiesDrop => "drop all capabilities",
        Rule::RunAsNonRoot => "set runAsNonRoot to true",
        Rule::RunAsUser if is_unset => "set runAsUser to an id other than 0",
        Rule::RunAsUser => "remove runAsUser",
        Rule::RunAsGroup => "remove runAsGroup",
        Rule::FsGroup => "remove fsGroup",
        Rule::SupplementalGroups => "remove supplementalGroups",
        Rule::Selinux => "remove seLinuxOptions",
        Rule::Seccomp => "remove securityContext.seccompProfile and any seccomp annotation",
        Rule::Apparmor => "remove the AppArmor profile",
        Rule::ProcMount => "remove procMount",
        Rule::ReadOnlyRootFs => "set readOnlyRootFilesystem to true",
        Rule::Other => "change the other fields that the message names",
        Rule::NamespaceAnnotation | Rule::RequiredScc | Rule::NoUsableScc => return None,
    };
    Some(text.to_owned())
}
