use proptest::prelude::*;
use proptest::sample::subsequence;
use proptest::test_runner::RngSeed;

use super::{may_hold_denial, parse};
use crate::admission::psa::wordings;
use crate::model::{Level, Mechanism, Mode, Problem, ReasonKind, Refusal, Request, Rule, sorted_rules};

/// Each line is what a message must give, a tab, and the message.
const CASES: &str = include_str!("cases.tsv");
/// The replies of real API servers to random pods, with what each pod's spec implies.
const RECORDED: &str = include_str!("../../tests/data/psa-messages.jsonl");

fn cases() -> impl Iterator<Item = (&'static str, &'static str)> {
    CASES.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).map(|line| line.split_once('\t').unwrap())
}

fn outline(text: &str) -> String {
    let one = |refusal: &Refusal| {
        let mut words = vec![refusal.mechanism.to_string()];
        words.extend((refusal.mode != Mode::Enforce).then(|| refusal.mode.to_string()));
        words.extend(refusal.rules().iter().map(Rule::to_string));
        words.extend(refusal.denied_by.iter().map(|name| format!("by:{name}")));
        words.extend(refusal.namespace.iter().map(|name| format!("in:{name}")));
        words.extend(refusal.truncated.then(|| "cut".to_owned()));
        words.join(" ")
    };
    let found: Vec<_> = parse(text).iter().map(one).collect();
    if found.is_empty() { "-".to_owned() } else { found.join("; ") }
}

fn only(text: &str) -> Refusal {
    let mut found = parse(text);
    assert_eq!(found.len(), 1, "{text}");
    found.remove(0)
}

#[test]
fn every_case_gives_what_it_should() {
    let wrong = cases().filter(|(expected, text)| outline(text) != *expected);
    let wrong: Vec<_> = wrong.map(|(expected, text)| format!("{expected} != {}: {text}", outline(text))).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn the_quick_test_passes_every_denial() {
    let recorded = RECORDED.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
    let recorded = recorded.map(|case| case["text"].as_str().unwrap().to_owned());
    let written = cases().filter(|(expected, _)| *expected != "-").map(|(_, text)| text.to_owned());
    let missed: Vec<_> = written.chain(recorded).filter(|text| !may_hold_denial(text.as_bytes())).collect();
    assert!(missed.is_empty(), "{missed:#?}");
}

#[test]
fn every_check_has_a_case() {
    for check in wordings() {
        let covers = |(_, text): (&str, &str)| {
            text.contains(check.reason)
                && text.contains(check.when)
                && parse(text).iter().any(|refusal| refusal.rules().contains(&check.rule))
        };
        assert!(cases().any(covers), "cases.tsv lacks `{}` with `{}`", check.reason, check.when);
    }
}

#[test]
fn real_servers_are_understood() {
    #[derive(serde::Deserialize)]
    struct Case {
        text: String,
        mode: Mode,
        level: Level,
        version: String,
        rules: Vec<Rule>,
        containers: std::collections::BTreeSet<String>,
    }
    for case in RECORDED.lines().map(|line| serde_json::from_str::<Case>(line).unwrap()) {
        let found = only(&case.text);
        let containers = found.violations.iter().filter_map(|violation| violation.container.clone()).collect();
        assert_eq!(
            (found.mode, found.level, found.rules(), containers, found.truncated, found.level_version),
            (case.mode, Some(case.level), case.rules, case.containers, false, Some(case.version)),
            "{}",
            case.text
        );
    }
}

#[test]
fn the_message_is_the_denial_alone() {
    let message =
        r#"pods "web-x7k2p" is forbidden: violates PodSecurity "baseline:latest": host namespaces (hostPID=true)"#;
    for text in [
        format!("Error creating: {message}}}"),
        format!("E0824 14:07:56.123456 1 x.go:1] err={message:?} logger=\"Unhandled\"\nthe next line"),
        format!("{message} for DaemonSet.apps/v1/web -n shop happened 6 times"),
    ] {
        assert_eq!(only(&text).message, message, "{text}");
    }
}

#[test]
fn an_error_without_a_prefix_goes_to_the_only_usable_scc_near_it() {
    let unusable = |name| format!(r#"provider "{name}": Forbidden: not usable by user or serviceaccount"#);
    let volume = r#"spec.volumes[0]: Invalid value: "nfs": nfs volumes are not allowed to be used"#;
    let pid = "provider restricted-v2: .spec.securityContext.hostPID: Invalid value: true: Host PID is not allowed to be used";
    let providers = |entries: &[&str]| {
        let found =
            only(&format!("unable to validate against any security context constraint: [{}]", entries.join(", ")));
        found.violations.into_iter().map(|found| (found.provider, found.provider_inferred)).collect::<Vec<_>>()
    };
    let named = Some("restricted-v2".to_owned());
    assert_eq!(providers(&[&unusable("anyuid"), volume, pid]), [(named.clone(), true), (named.clone(), false)]);
    assert_eq!(providers(&[volume, &unusable("anyuid"), pid]), [(None, false), (named, false)]);
}

#[test]
fn pod_lines_take_their_namespace_and_level_from_the_header() {
    let found = parse(
        "Warning: existing pods in namespace \"shop\" violate the new PodSecurity enforce level \"restricted:latest\"\n\
         Warning: agent-x7k2p (and 1 other pod): hostPort, restricted volume types\n\
         Warning: db-0: runAsNonRoot != true\n",
    );
    let parts: Vec<_> = found.iter().map(|found| (found.namespace.as_deref(), found.pod(), found.level)).collect();
    let level = Some(Level::Restricted);
    assert_eq!(parts, [(Some("shop"), Some("agent-x7k2p"), level), (Some("shop"), Some("db-0"), level)]);
}

#[test]
fn a_line_may_belong_to_the_message_before_it_or_not() {
    let denial = r#"violates PodSecurity "baseline:latest": host namespaces (hostPID=true)"#;
    assert_eq!(outline(&format!("admission webhook \"h\" denied the request: because:\n  {denial}")), "webhook by:h");
    let trial = r#""failed to mutate object for PSA using SCC" err="#;
    assert_eq!(outline(&format!("{trial}\n{denial:?}")), "-");
    assert_eq!(outline(&format!("{trial}\"context canceled\"\n{denial}")), "psa host_pid");
}

const HOOK: &str = r#"admission webhook "guard" denied the request:"#;
const HOST_PID: &str = r#"violates PodSecurity "baseline:latest": host namespaces (hostPID=true)"#;

#[test]
fn a_client_or_the_hook_may_name_the_object_of_a_denial() {
    let patched = "Resource: \"apps/v1, Resource=deployments\", GroupVersionKind: \"apps/v1, Kind=Deployment\"\n\
                   Name: \"web\", Namespace: \"shop\"\nfor: \"a.yaml\": error when patching \"a.yaml\":";
    for (before, after, expected) in [
        (r#"UPGRADE FAILED: cannot patch "web" with kind DaemonSet:"#, "no", "DaemonSet web -"),
        ("server-side apply failed for object shop/web apps/v1, Kind=Deployment:", "no", "Deployment web shop"),
        (patched, "no", "Deployment web shop"),
        (r#"error: deployments.apps "web" could not be patched:"#, "no", "deployments web -"),
        ("Deployment/shop/web dry-run failed (Forbidden):", "no", "Deployment web shop"),
        ("Deployment/shop/web dry-run failed, reason: Forbidden, error:", "no", "Deployment web shop"),
        ("", "\n\nresource Job/shop/load was blocked due to the following policies", "Job load shop"),
        ("", "\n\npolicy Pod/shop/ for resource violation:", "pods - shop"),
        (r#"error when creating "web.yaml":"#, "no", "- - -"),
    ] {
        let found = only(&format!("{before} {HOOK} {after}"));
        let parts = [found.resource, found.name, found.namespace].map(|part| part.unwrap_or("-".to_owned()));
        assert_eq!(parts.join(" "), expected, "{before} {after}");
    }
}

#[test]
fn a_reason_has_its_kind_and_its_own_words() {
    use ReasonKind::*;
    let hook = |text| format!("{HOOK} {text}");
    let policy = |text| format!("ValidatingAdmissionPolicy 'p' with binding 'b' denied request: {text}");
    let low = "minimum memory usage per Container is 128Mi, but request is 32Mi";
    let high = "maximum cpu usage per Pod is 2, but limit is 4";
    let unset = "maximum cpu usage per Pod is 2.  No limit is specified";
    for (text, kind, quote) in [
        (
            hook("it is refused.\nViolations details: {\"ports\"}\nBye"),
            RuleBroken,
            "it is refused. Violations details: {\"ports\"}",
        ),
        (hook("[a] one\n[b] two\n[2026-01-05] a log line"), RuleBroken, "[a] one [b] two"),
        (hook("no root. Received status: Status(code=400)"), RuleBroken, "no root"),
        (policy("failed expression: a"), RuleBroken, "failed expression: a"),
        (
            policy("expression 'a' resulted in error: no such key"),
            PolicyFailed,
            "expression 'a' resulted in error: no such key",
        ),
        ("exceeded quota: q, requested: pods=1".to_owned(), QuotaExceeded, "requested: pods=1"),
        ("failed quota: q: must specify cpu for: a".to_owned(), ResourcesUnset, "must specify cpu for: a"),
        ("status unknown for quota: q, resources: pods".to_owned(), QuotaNotReady, "resources: pods"),
        ("insufficient quota to consume: pods".to_owned(), QuotaMissing, "insufficient quota to consume: pods"),
        (low.to_owned(), BelowMinimum, low),
        (high.to_owned(), AboveMaximum, high),
        (unset.to_owned(), ResourcesUnset, unset),
        (format!("pods \"a\" is forbidden: [{low}, {high}]"), OutsideLimitRange, &format!("{low}, {high}")),
    ] {
        let reason = only(&text).reason.unwrap();
        assert_eq!((reason.kind, &*reason.quote), (kind, quote), "{text}");
    }
}

#[test]
fn the_blanked_end_of_a_name_is_dropped() {
    for (name, expected) in [
        ("disk-agent-...", Some("disk-agent-")),
        ("web-6d4cf56db6-x7…", Some("web-6d4cf56db6-")),
        ("web-xxxxxxxxxx-XXXXX", Some("web-")),
        ("web-<pod-id>", Some("web-")),
        ("web-*****", Some("web-")),
        ("<pod-name>", None),
        ("xxx-web", Some("xxx-web")),
    ] {
        assert_eq!(only(&format!("pods \"{name}\" is forbidden: {HOST_PID}")).pod(), expected, "{name}");
    }
}

#[test]
fn the_body_is_the_same_whatever_the_pod() {
    for body in [HOST_PID, "maximum cpu usage per Pod is 2, but limit is 4"] {
        assert_eq!(only(&format!("Error creating: pods \"web-x7k2p\" is\n  forbidden: {body}")).body(), body);
    }
}

#[test]
fn a_persons_request_is_told_from_a_workloads() {
    let request = |pod: &str, container: &str| {
        let check = format!("privileged (container \"{container}\" must not set securityContext.privileged=true)");
        only(&format!("pods \"{pod}\" is forbidden: violates PodSecurity \"baseline:latest\": {check}")).request
    };
    assert_eq!(request("web-0", "debugger-m4x7t"), Request::DebugContainer);
    assert_eq!(request("node-debugger-worker-m4x7t", "debugger"), Request::DebugNode);
    assert_eq!(request("worker-debug-m4x7t", "container-00"), Request::DebugNode);
    assert_eq!(request("web-debug", "debugger"), Request::Create);
}

#[test]
fn a_violation_says_what_is_wrong_and_with_which_values() {
    let psa = |check| format!("violates PodSecurity \"restricted:latest\": {check}");
    let scc = |entry| format!("unable to validate against any security context constraint: [{entry}]");
    let seccomp = "metadata.annotations[seccomp.security.alpha.kubernetes.io/pod]: Forbidden:";
    for (text, problem, values) in [
        (psa(r#"runAsNonRoot != true (pod or container "a""#), Problem::Unset, ""),
        (psa(r#"runAsNonRoot != true (container "a""#), Problem::NotStated, ""),
        (psa("runAsNonRoot != true (pod must not set securityContext.runAsNonRoot=false)"), Problem::Value, ""),
        (psa(r#"restricted volume types (volume "a" uses restricted volume type "nfs")"#), Problem::Value, "nfs"),
        (scc("fsGroup: Invalid value: []int64{7, 8}: 7 is not an allowed group".to_owned()), Problem::Value, "7 8"),
        (scc(format!("{seccomp} seccomp may not be set")), Problem::Present, ""),
        (scc(format!("{seccomp} unconfined is not an allowed seccomp profile")), Problem::Value, "Unconfined"),
        ("container has runAsNonRoot and image will run as root".to_owned(), Problem::ImageUserIsRoot, ""),
        ("container has runAsNonRoot and image has non-numeric user (app)".to_owned(), Problem::ImageUserIsName, ""),
    ] {
        let violation = only(&text).violations.remove(0);
        assert_eq!((violation.problem, &*violation.values.join(" ")), (problem, values), "{text}");
    }
}

/// Checks as upstream prints them, with `@` for the containers.
const PSA_PARTS: &[(&str, Rule)] = &[
    (
        r#"non-default capabilities (@ must not include "NET_RAW" in securityContext.capabilities.add)"#,
        Rule::CapabilitiesAdd,
    ),
    ("hostPort (@ use hostPorts 443, 80)", Rule::HostPorts),
    ("privileged (@ must not set securityContext.privileged=true)", Rule::Privileged),
    (r#"procMount (@ must not set securityContext.procMount to "Unmasked")"#, Rule::ProcMount),
    (
        "allowPrivilegeEscalation != false (@ must set securityContext.allowPrivilegeEscalation=false)",
        Rule::PrivilegeEscalation,
    ),
    (r#"unrestricted capabilities (@ must set securityContext.capabilities.drop=["ALL"])"#, Rule::CapabilitiesDrop),
    ("runAsNonRoot != true (pod or @ must set securityContext.runAsNonRoot=true)", Rule::RunAsNonRoot),
    ("runAsUser=0 (pod and @ must not set runAsUser=0)", Rule::RunAsUser),
];
const SCC_PARTS: &[(&str, Rule)] = &[
    ("spec.securityContext.fsGroup: Invalid value: []int64{7}: 7 is not an allowed group", Rule::FsGroup),
    ("spec.securityContext.hostIPC: Invalid value: true: Host IPC is not allowed to be used", Rule::HostIpc),
    (r#"spec.volumes[3]: Invalid value: "hostPath": hostPath volumes are not allowed to be used"#, Rule::HostPath),
    ("containers[0].runAsUser: Invalid value: 5: must be in the ranges: [1000, 1999]", Rule::RunAsUser),
    (r#"containers[1].seLinuxOptions.level: Invalid value: "s0": must be s0:c26,c5"#, Rule::Selinux),
    (
        r#"initContainers[0].capabilities.add: Invalid value: "KILL": capability may not be added"#,
        Rule::CapabilitiesAdd,
    ),
];

/// A message, and the parts that it was made of.
#[derive(Debug, Clone)]
struct Generated {
    text: String,
    pod: String,
    mechanism: Mechanism,
    rules: Vec<Rule>,
    containers: Vec<String>,
}

fn messages() -> impl Strategy<Value = Generated> {
    let name = "[a-z][a-z0-9-]{0,20}[a-z0-9]";
    let generated = |pod: String, body: String, mechanism, parts: &[(&str, Rule)], containers| Generated {
        text: format!("pods \"{pod}\" is forbidden: {body}"),
        pod,
        mechanism,
        rules: sorted_rules(parts.iter().map(|(_, rule)| *rule)),
        containers,
    };
    let containers = prop::collection::btree_set(name, 1..4).prop_map(Vec::from_iter);
    let psa = (name, containers, subsequence(PSA_PARTS, 1..=PSA_PARTS.len()).prop_shuffle());
    let psa = psa.prop_map(move |(pod, containers, parts)| {
        let who = format!("container{} \"{}\"", if containers.len() > 1 { "s" } else { "" }, containers.join("\", \""));
        let checks: Vec<_> = parts.iter().map(|(check, _)| check.replace('@', &who)).collect();
        let body = format!("violates PodSecurity \"restricted:v1.30\": {}", checks.join(", "));
        generated(pod, body, Mechanism::Psa, &parts, containers)
    });
    let scc =
        (name, name, prop::sample::select(&[", ", " "]), subsequence(SCC_PARTS, 1..=SCC_PARTS.len()).prop_shuffle());
    let scc = scc.prop_map(move |(pod, provider, separator, parts)| {
        let unusable = "provider \"anyuid\": Forbidden: not usable by user or serviceaccount".to_owned();
        let entries = parts.iter().map(|(entry, _)| format!("provider {provider}: .{entry}")).chain([unusable]);
        let list = entries.collect::<Vec<_>>().join(separator);
        let body = format!("unable to validate against any security context constraint: [{list}]");
        generated(pod, body, Mechanism::Scc, &parts, Vec::new())
    });
    prop_oneof![psa, scc]
}

fn disguised(text: &str, way: usize, width: usize) -> String {
    match way {
        0 => text.to_owned(),
        1 => format!("err={text:?} worker=3"),
        2 => format!("{:?}", format!("err={text:?}")),
        3 => text.replace('"', "&#34;"),
        4 => text.replace('"', "”"),
        5 => format!("\x1b[1;31m{}\x1b[0m", text.replace(": ", ":\x1b[0m ")),
        6 => format!("> {}", textwrap::fill(text, width).replace('\n', "\n> ")),
        7 | 8 => {
            let lines =
                text.as_bytes().chunks(width).map(|line| format!("│ {:width$} │", String::from_utf8_lossy(line)));
            lines.collect::<Vec<_>>().join(if way == 7 { "\n" } else { "" })
        }
        _ => text.as_bytes().chunks(width).map(String::from_utf8_lossy).collect::<Vec<_>>().join("\r\n"),
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(400) })]

    #[test]
    fn generated_messages_parse_back_to_their_parts(made in messages(), way in 0..12_usize, width in 40..160_usize) {
        let text = disguised(&made.text, way, width);
        let found = only(&text);
        let containers: std::collections::BTreeSet<_> = found.violations.iter().filter_map(|found| found.container.clone()).collect();
        prop_assert_eq!(
            (found.pod(), found.mechanism, found.rules(), Vec::from_iter(containers), found.truncated),
            (Some(&*made.pod), made.mechanism, made.rules, made.containers, false),
            "{}", text
        );
    }

    #[test]
    fn a_cut_message_invents_no_rule(made in messages(), at: prop::sample::Index) {
        let text = &made.text[..at.index(made.text.len())];
        for found in parse(text) {
            prop_assert!(found.rules().iter().all(|rule| made.rules.contains(rule)), "{:?} from {}", found.rules(), text);
            prop_assert!(found.truncated || text.trim_end().ends_with(')') || !text.ends_with(')') && found.mechanism == Mechanism::Psa, "{}", text);
        }
    }

    #[test]
    fn mutations_give_sound_places(
        case in prop::sample::select(cases().collect::<Vec<_>>()),
        edits in prop::collection::vec((any::<prop::sample::Index>(), 0..40_usize, "[\\[\\]()\"'\\\\:,\n é…\x1b&a]{0,3}"), 1..5),
    ) {
        let mut text = case.1.to_owned();
        for (at, len, new) in edits {
            let from = text.floor_char_boundary(at.index(text.len() + 1));
            text.replace_range(from..text.floor_char_boundary(from + len), &new);
        }
        assert_sound_places(&text);
    }
}

#[test]
fn every_prefix_and_suffix_gives_sound_places() {
    for (_, text) in cases() {
        for (at, _) in text.char_indices() {
            assert_sound_places(&text[..at]);
            assert_sound_places(&text[at..]);
        }
    }
}

/// The readers slice the text around each message, so the places must be in order and within it.
fn assert_sound_places(text: &str) {
    let (scan, mut floor) = (super::scan(text), 0);
    for (_, span) in &scan.found {
        assert!(floor <= span.start && scan.text.get(span.clone()).is_some(), "{span:?} in {text}");
        floor = span.end;
    }
}

#[test]
fn a_list_without_a_headline_may_start_before_an_envelope() {
    let text =
        r#"spec.volumes[0]: Invalid value: "hostPath": pods "a-" is forbidden: not usable by user or serviceaccount"#;
    assert_eq!(super::parse(text)[0].rules(), [crate::model::Rule::HostPath]);
    assert!(super::parse(text)[0].truncated);
}
