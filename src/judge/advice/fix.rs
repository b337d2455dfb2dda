//! The fix for each cause, smallest privilege first, as sentences with the commands below them.

use serde_json::json;

use super::listed;
use super::patch::Patch;
use crate::judge::cause::Facts;
use crate::model::names::CONTROLLER_KINDS;
use crate::model::{Level, Mechanism, Rule, plain_words, sorted_rules};

const REQUIRED_SCC: &str = "openshift.io/required-scc";

/// A fix that is being written. What the artifacts do not name stands in capitals.
pub struct Fix {
    lines: Vec<String>,
    namespace: String,
    kind: String,
    workload: String,
    account: String,
}

impl Fix {
    pub fn new(facts: &Facts) -> Self {
        let top = facts.case.workload.as_ref();
        Self {
            lines: Vec::new(),
            namespace: facts.case.namespace.unwrap_or("NAMESPACE").to_owned(),
            kind: top.and_then(|top| top.kind.as_deref()).unwrap_or("KIND").to_owned(),
            workload: top.map_or("WORKLOAD", |top| &top.name).to_owned(),
            account: facts.service_account().unwrap_or("SERVICE_ACCOUNT").to_owned(),
        }
    }

    pub fn into_text(self) -> String {
        self.lines.join("\n")
    }

    fn say(&mut self, sentence: impl Into<String>) -> &mut Self {
        self.lines.push(sentence.into().replace(['\n', '\r'], " "));
        self
    }

    fn run(&mut self, words: &[&str]) {
        let quoted = words.iter().map(|word| {
            match word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_./=:,".contains(&byte)) {
                true => (*word).to_owned(),
                false => shlex::try_quote(&word.replace(char::is_control, " ")).unwrap_or_default().into_owned(),
            }
        });
        self.lines.push(format!("  oc {}", quoted.collect::<Vec<_>>().join(" ")));
    }

    fn run_in_namespace(&mut self, words: &[&str]) {
        let namespace = self.namespace.clone();
        self.run(&[words, &["-n", &namespace]].concat());
    }

    fn patch(&mut self, sentence: &str, patch: &Patch) {
        let (kind, workload) = (self.kind.clone(), self.workload.clone());
        let has_template = CONTROLLER_KINDS.contains(&kind.as_str()) || kind == "KIND";
        if let Some(json) = patch.to_json(if has_template { &kind } else { "Pod" }) {
            self.say(format!("{sentence}:"));
            match kind.as_str() {
                // These cannot be changed once they exist.
                kind if kind == "Job" || !has_template => {
                    self.run(&["patch", "--local", "-f", "MANIFEST.yaml", "-o", "yaml", "-p", &json])
                }
                "KIND" => self.run_in_namespace(&["patch", &kind, &workload, "-p", &json]),
                _ => self.run_in_namespace(&["patch", &kind.to_lowercase(), &workload, "-p", &json]),
            }
        }
        if patch.guessed_containers {
            self.say("If one of these is an init container, move it under initContainers: the message does not say.");
        }
        let left: Vec<_> = sorted_rules(patch.left.iter().copied()).into_iter().map(plain_words).collect();
        if !left.is_empty() {
            self.say(format!("Change by hand that it {}.", listed(&left)));
        }
    }

    fn label(&mut self, sentence: &str, level: Level) {
        let [enforce, audit, warn] =
            ["enforce", "audit", "warn"].map(|mode| format!("pod-security.kubernetes.io/{mode}={level}"));
        let namespace = self.namespace.clone();
        self.say(format!("{sentence}:")).run(&[
            "label",
            "namespace",
            &namespace,
            "--overwrite",
            &enforce,
            &audit,
            &warn,
        ]);
    }

    fn grant(&mut self, sentence: &str, facts: &Facts) {
        let (scc, account) = (facts.least.scc.unwrap_or("privileged"), self.account.clone());
        let bound =
            if facts.least.scc_exact { "" } else { " (a lower bound: the pod's spec was not in the artifacts)" };
        self.say(format!("{sentence} {scc}{bound}:")).run_in_namespace(&[
            "adm",
            "policy",
            "add-scc-to-user",
            scc,
            "-z",
            &account,
        ]);
        if scc == "privileged" {
            self.say("No other default SCC fits. A custom SCC that allows just this would grant less.");
        }
    }

    fn pass_checks(&mut self, sentence: &str, facts: &Facts) {
        if self.kind == "CatalogSource" {
            let (name, json) = (
                self.workload.clone(),
                json!({"spec": {"grpcPodConfig": {"securityContextConfig": "restricted"}}}).to_string(),
            );
            return self.say(format!("{sentence}:")).run_in_namespace(&[
                "patch",
                "catalogsource",
                &name,
                "--type=merge",
                "-p",
                &json,
            ]);
        }
        self.patch(sentence, &Patch::for_checks(&facts.violations, facts.spec));
    }

    fn relax(&mut self, facts: &Facts) {
        let Some(level) = facts.least.level else { return };
        let bound = if facts.least.level_exact { "" } else { " (a lower bound: the message is incomplete)" };
        let opening = if self.lines.is_empty() { "Label" } else { "Or label" };
        self.label(&format!("{opening} the namespace {level}, the strictest level that admits the pod{bound}"), level);
    }
}

pub fn none_needed(_: &Facts, fix: &mut Fix) {
    fix.say("Nothing to fix: the test checks that this is refused.");
}

pub fn meet_or_relax_level(facts: &Facts, fix: &mut Fix) {
    fix.pass_checks("If the pod can do without what was refused, take it away", facts);
    fix.relax(facts);
}

pub fn complete_annotations(facts: &Facts, fix: &mut Fix) {
    let namespace = fix.namespace.clone();
    if facts.namespace.is_none() {
        fix.say("Check that the namespace has openshift.io/sa.scc.uid-range and openshift.io/sa.scc.mcs:").run(&[
            "describe",
            "namespace",
            &namespace,
        ]);
        fix.say("If it has both, the service account may use no SCC at all, and needs a grant.");
    }
    let removals = ["openshift.io/sa.scc.uid-range-", "openshift.io/sa.scc.supplemental-groups-"];
    fix.say("The allocator skips a namespace that has a UID range. Remove the hand-set annotations, and it assigns all three:")
        .run(&[&["annotate", "namespace", &namespace][..], &removals].concat());
    fix.say("Or keep them and add the missing one, with categories that no other namespace uses:").run(&[
        "annotate",
        "namespace",
        &namespace,
        "openshift.io/sa.scc.mcs=s0:c26,c5",
    ]);
}

pub fn run_allocator(facts: &Facts, fix: &mut Fix) {
    if facts.healed() {
        fix.say("Nothing to fix: the workload started before cluster-policy-controller had annotated its namespace.");
        return;
    }
    fix.say("Run or repair cluster-policy-controller, with its RBAC and the RangeAllocation API. It gives each namespace its openshift.io/sa.scc.* annotations. On OpenShift, start with its log:")
        .run(&["logs", "-l", "app=kube-controller-manager", "-c", "cluster-policy-controller", "-n", "openshift-kube-controller-manager"]);
}

pub fn grant_first(facts: &Facts, fix: &mut Fix) {
    let grant = match (facts.case.mechanism, facts.pod_scc()) {
        (Mechanism::ServiceAccount, _) => String::new(),
        (_, Some(scc)) => format!(" and the role and binding that let it use the SCC {scc}"),
        (_, None) => " and the role and binding that grant its SCC".to_owned(),
    };
    let account =
        facts.service_account().map_or("its service account".to_owned(), |name| format!("the service account {name}"));
    fix.say(format!("Low severity. Create {account}{grant} before the workload, and wait for that to take effect. Pod Security labels play no part."));
}

pub fn remove_ids(facts: &Facts, fix: &mut Fix) {
    let mut patch = Patch::new(facts.spec);
    for (rule, field) in [(Rule::RunAsUser, "runAsUser"), (Rule::FsGroup, "fsGroup"), (Rule::Selinux, "seLinuxOptions")]
    {
        if facts.breaks(rule) {
            let unset = json!({ "securityContext": { field: null } });
            for container in facts.spec.iter().flat_map(|spec| &spec.containers).filter(|_| rule != Rule::FsGroup) {
                patch.container(&container.name, unset.clone());
            }
            patch.pod(unset);
        }
    }
    fix.patch("Remove the fixed ids, and OpenShift assigns some from the namespace's range", &patch);
    if facts.spec.is_none() && facts.rules() != [Rule::FsGroup] {
        fix.say("Remove them from each container's securityContext too.");
    }
    fix.grant("If the image needs those ids, grant", facts);
}

pub fn grant_scc(facts: &Facts, fix: &mut Fix) {
    let pinned = facts.spec.and_then(|spec| spec.required_scc.as_deref());
    let is_of_pod = |rule: &Rule| !matches!(rule, Rule::NoUsableScc | Rule::RequiredScc | Rule::Other);
    let asks: Vec<_> = facts.rules().into_iter().filter(is_of_pod).map(plain_words).collect();
    if !asks.is_empty() {
        fix.say(format!("If the pod can do without it, change that it {}.", listed(&asks)));
    }
    fix.grant(if asks.is_empty() { "Grant" } else { "Otherwise grant" }, facts);
    if facts.breaks(Rule::RequiredScc) || pinned.is_some_and(|pin| Some(pin) != facts.least.scc) {
        fix.patch(
            &format!("Correct the pod's {REQUIRED_SCC} annotation"),
            Patch::new(facts.spec).annotation(REQUIRED_SCC, facts.least.scc),
        );
    } else if pinned.is_none() && asks.is_empty() && facts.refusal.unusable_sccs.len() == 1 {
        fix.say(format!(
            "Only {} was tried, so the pod is probably pinned to it by {REQUIRED_SCC}.",
            facts.refusal.unusable_sccs[0]
        ));
    }
    let enforced = facts.namespace.and_then(|state| state.pod_security("enforce")?.parse::<Level>().ok());
    if let Some(level) = facts.least.level.filter(|level| *level > enforced.unwrap_or(Level::Restricted)) {
        fix.label(&format!("Pod Security judges the pod next, and it needs at least {level}"), level);
    }
}

pub fn ship_context_first(facts: &Facts, fix: &mut Fix) {
    fix.pass_checks("Give the live template what it lacks", facts);
    fix.relax(facts);
    fix.say("For good: ship the securityContext one release before the label, and check that the update reconciles it into existing workloads.");
}

pub fn label_privileged(facts: &Facts, fix: &mut Fix) {
    fix.pass_checks("If the pod does not need this access, take it away", facts);
    fix.label(
        "A host-level workload does need it. Then set these labels in the namespace's manifest",
        Level::Privileged,
    );
}

pub fn fill_context(facts: &Facts, fix: &mut Fix) {
    fix.pass_checks("Set the missing fields", facts);
    if facts.on_openshift() != Some(false) && !facts.skips_scc() && fix.kind != "CatalogSource" {
        let mut pin = Patch::new(facts.spec);
        fix.patch(
            "Or, on OpenShift 4.14 and later, pin restricted-v2, which fills them in",
            pin.annotation(REQUIRED_SCC, Some("restricted-v2")),
        );
    }
    fix.relax(facts);
}

pub fn label_explicitly(facts: &Facts, fix: &mut Fix) {
    fix.say("Grant the SCC earlier, and wait for the namespace's pod-security.kubernetes.io/enforce label before creating the workload.");
    fix.relax(facts);
}

pub fn pin_restricted(facts: &Facts, fix: &mut Fix) {
    let mut pin = Patch::new(facts.spec);
    fix.patch(
        "On OpenShift 4.14 and later, pin restricted-v2, which assigns a UID",
        pin.annotation(REQUIRED_SCC, Some("restricted-v2")),
    );
    if let Some(scc) = facts.pod_scc() {
        let account = fix.account.clone();
        fix.say(format!("Or take {scc} away, if it was granted directly:")).run_in_namespace(&[
            "adm",
            "policy",
            "remove-scc-from-user",
            scc,
            "-z",
            &account,
        ]);
    }
    fix.say("Or give the image a numeric, non-zero USER.");
}

pub fn set_user(facts: &Facts, fix: &mut Fix) {
    let (mut patch, user) = (Patch::new(facts.spec), json!({ "securityContext": { "runAsUser": 65532 } }));
    match facts.violations.iter().find_map(|violation| violation.container.as_deref()) {
        Some(container) => patch.container(container, user),
        None => patch.pod(user),
    };
    fix.say("Give the image a numeric, non-zero USER.").patch("Or set runAsUser", &patch);
}

pub fn follow_message(facts: &Facts, fix: &mut Fix) {
    let name = facts.refusal.denied_by.as_deref();
    match (facts.case.mechanism, name) {
        (Mechanism::ServiceAccount, Some(name)) => {
            fix.say("Create the service account:").run_in_namespace(&["create", "serviceaccount", name])
        }
        (Mechanism::Quota, _) if facts.refusal.message.contains("must specify") => {
            fix.say("Set the requests and limits that the message names on each container.");
        }
        (Mechanism::Quota, _) => {
            fix.say("Ask for less, or raise the limit:").run_in_namespace(&["describe", "resourcequota,limitrange"])
        }
        (Mechanism::Policy, Some(name)) => fix.say("Meet the policy, or exempt the workload in its binding:").run(&[
            "describe",
            "validatingadmissionpolicy",
            name,
        ]),
        (Mechanism::Webhook, Some(name)) => {
            fix.say(format!("Do what the webhook {name} asks in the message, or ask its owner for an exemption."));
        }
        _ if facts.breaks(Rule::Sysctls) => {
            fix.say("Remove the sysctl from the pod, or add it to the kubelet's allowedUnsafeSysctls.");
        }
        _ if facts.breaks(Rule::NamespaceAnnotation) => run_allocator(facts, fix),
        _ => {
            fix.say("Change what the message names, or allow it in the policy that refused it.");
        }
    }
}
