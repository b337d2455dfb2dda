//! Each row of the decision table, with its evidence present and with it absent.

use crate::judge::fixture::*;
use crate::model::Cause::{self, *};

const EMPTY_LIST: &str = "unable to validate against any security context constraint: []";
const NO_RANGE: &str = r#"error fetching namespace "shop": unable to find annotation openshift.io/sa.scc.uid-range"#;
const FIXED_ID: &str = "unable to validate against any security context constraint: provider restricted-v2: .containers[0].runAsUser: Invalid value: 999: must be in the ranges: [1000, 1009]";
const ROOT_USER: &str =
    r#"violates PodSecurity "restricted:latest": runAsUser=0 (container "web" must not set runAsUser=0)"#;

fn refused(text: &str) -> Scene {
    Scene::new("shop").refused(NEW, text, [10, 20])
}

fn blocked(text: &str) -> Scene {
    refused(text).has(NEW, [0, 1])
}

fn refused_on_the_node(scc: Option<&str>) -> Scene {
    let scene = Scene::new("shop").reports("Pod/web-66666ccccc-x7k2p", RUNS_AS_ROOT);
    scene.pod_where(NEW, "web-66666ccccc-x7k2p", 0, |pod| (pod.started, pod.scc) = (false, scc.map(str::to_owned)))
}

#[track_caller]
fn assert_cause(scene: Scene, cause: Cause, fix_names: &str) {
    assert!(!fix_names.is_empty());
    let (breakage, explanation) = scene.judge();
    assert_eq!(breakage.cause, Some(cause), "{explanation:?}");
    assert!(!explanation.evidence.is_empty() && explanation.fix.contains(fix_names), "{explanation:?}");
}

/// The cause is `other`, and the fix starts with the command that would tell.
#[track_caller]
fn assert_undecided(scene: Scene, missing: &str) {
    let (breakage, explanation) = scene.judge();
    assert_eq!(breakage.cause, Some(Other), "{explanation:?}");
    assert!(explanation.summary.contains("fits two causes"), "{explanation:?}");
    assert!(explanation.fix.starts_with("First ") && explanation.fix.contains(":\n  oc "), "{explanation:?}");
    assert!(explanation.missing_evidence.join("; ").contains(missing), "{explanation:?}");
}

#[test]
fn intended() {
    let in_test = |namespace| Scene::new(namespace).refused(NEW, NEEDS_GRANT, [1, 2]).has(NEW, [0, 1]);
    assert_cause(in_test("e2e-test-scc-x7k2p"), Intended, "Nothing to fix");
    assert_cause(in_test("e2e-test-router-x7k2p"), MissingSccGrant, "e2e-test-router-x7k2p");
}

#[test]
fn not_enforced_yet() {
    assert_cause(refused(&ROOT_USER.replace("violates", "would violate")), NotEnforcedYet, "enforce=baseline");
    assert_cause(refused(ROOT_USER), ExceedsLevel, "enforce=baseline");
}

#[test]
fn incomplete_scc_annotations() {
    assert_cause(blocked(EMPTY_LIST).namespace(None, &["uid-range"]), IncompleteSccAnnotations, "sa.scc.mcs=");
    assert_cause(blocked(EMPTY_LIST).openshift(None), MissingSccGrant, "add-scc-to-user");
    assert_undecided(blocked(EMPTY_LIST), "annotations");
}

#[test]
fn no_scc_allocation() {
    assert_cause(blocked(NO_RANGE).namespace(None, &[]), NoSccAllocation, "cluster-policy-controller");
    assert_cause(refused(NO_RANGE).openshift(None).pod(NEW, 21, None), NoSccAllocation, "Nothing to fix");
    let mut allocating = blocked(NO_RANGE).namespace(None, &[]);
    allocating.cluster.allocates_ranges = true;
    assert_cause(allocating, Other, "Run or repair cluster-policy-controller");
}

#[test]
fn grant_race() {
    assert_cause(refused(NEEDS_GRANT).pod(NEW, 21, Some("hostnetwork-v2")), GrantRace, "hostnetwork-v2");
    assert_cause(refused(NEEDS_GRANT).pod(NEW, 900, Some("hostnetwork-v2")), MissingSccGrant, "hostnetwork-v2");
    assert_undecided(refused(NEEDS_GRANT), "got its pod later");
}

#[test]
fn a_race_needs_a_pod_that_passed_by_a_grant_and_not_by_a_change() {
    let ran_under = |scc| refused(NEEDS_GRANT).pod(NEW, 21, Some(scc));
    assert_cause(ran_under("made-later"), GrantRace, "the SCC made-later");
    assert_cause(ran_under("restricted-v2"), MissingSccGrant, "has since got its pod");
    let mended = Scene::new("shop").refused(OLD, NEEDS_GRANT, [10, 20]).has(OLD, [0, 0]).has(NEW, [1, 1]);
    assert_cause(mended.pod(NEW, 21, None), MissingSccGrant, "remove hostNetwork");
}

#[test]
fn a_refusal_by_a_later_step_shows_that_the_grant_came() {
    let [psa, scc] = blocked(NEEDS_GRANT).refused(NEW, NEEDS_HOST, [21, 600]).judge_all().try_into().unwrap();
    assert_eq!([psa.0.cause, scc.0.cause], [Some(NamespaceNotPrivileged), Some(GrantRace)]);
    let [_, scc] = blocked(NEEDS_GRANT).refused(NEW, NEEDS_HOST, [500, 600]).judge_all().try_into().unwrap();
    assert_eq!(scc.0.cause, Some(MissingSccGrant));
}

#[test]
fn the_complaints_of_restricted_v3_say_nothing_about_the_cause() {
    let of_v3 = "provider restricted-v3: .spec.securityContext.supplementalGroups: Invalid value: [9]: 9 is not an allowed group, \
                 provider restricted-v3: .spec.hostUsers: Invalid value: null: Host Users must be set to false";
    let text = format!("{}, {of_v3}]", FIXED_ID.replacen(": ", ": [", 1));
    assert_cause(blocked(&text), HardcodedIds, "remove runAsUser.");
    assert_eq!(blocked(&text).judge().0.rules, [crate::model::Rule::RunAsUser]);
}

#[test]
fn hardcoded_ids() {
    assert_cause(blocked(FIXED_ID).openshift(None), HardcodedIds, "add-scc-to-user nonroot-v2");
    assert_cause(blocked(&FIXED_ID.replace("999", "0")).openshift(None), HardcodedIds, "add-scc-to-user anyuid");
    assert_cause(
        blocked(&NEEDS_GRANT.replace(']', &format!(", {}]", FIXED_ID.split_once(": ").unwrap().1))),
        MissingSccGrant,
        "remove hostNetwork and remove runAsUser",
    );
}

#[test]
fn missing_scc_grant() {
    let scene = refused(NEEDS_GRANT).workload(NEW, [0, 1], |set| set.service_account = Some("web sa".to_owned()));
    assert_cause(scene, MissingSccGrant, "oc adm policy add-scc-to-user hostnetwork-v2 -z 'web sa' -n shop");
    assert_undecided(refused(NEEDS_GRANT), "tells a missing grant from a late one");
}

#[test]
fn tightened_before_workload() {
    let tightened = || Scene::new("openshift-dns").refused(NEW, NEEDS_SECCOMP, [10, 20]).openshift(Some("restricted"));
    assert_cause(tightened().updated(5), TightenedBeforeWorkload, "seccompProfile");
    assert_cause(tightened().updated(500), MissingSecurityContext, "seccompProfile");
    let mut long_after = tightened().updated(-900);
    long_after.cluster.history[0].completed = Some(at(9));
    assert_cause(long_after, MissingSecurityContext, "seccompProfile");
    let of_a_user = blocked(NEEDS_SECCOMP).openshift(Some("restricted")).updated(5);
    assert_cause(of_a_user, MissingSecurityContext, "seccompProfile");
    assert!(tightened().judge().1.missing_evidence.join("").contains("update history"));
}

#[test]
fn namespace_not_privileged() {
    let of_platform = Scene::new("openshift-dns").refused(NEW, NEEDS_HOST, [1, 2]).openshift(None);
    assert_cause(
        of_platform,
        NamespaceNotPrivileged,
        "openshift-dns --overwrite pod-security.kubernetes.io/enforce=privileged",
    );
    let unconfined = r#"violates PodSecurity "baseline:latest": seccompProfile (pod must not set securityContext.seccompProfile.type to "Unconfined")"#;
    assert_cause(blocked(unconfined), ExceedsLevel, "RuntimeDefault");
    // The syncer manages this one, so a label by hand is not what it lacks.
    assert_cause(blocked(NEEDS_HOST).openshift(Some("restricted")), ExceedsLevel, "hostNetwork");
}

#[test]
fn missing_security_context() {
    let patch = r#"{"securityContext":{"seccompProfile":{"type":"RuntimeDefault""#;
    assert_cause(blocked(&format!("{NEEDS_SECCOMP}, runAsNonRoot != true (contai")), MissingSecurityContext, patch);
    assert_cause(blocked(NEEDS_SECCOMP).namespace(Some("restricted"), &[]), MissingSecurityContext, patch);
    let catalog = Scene::new("shop").reports("CatalogSource/operators", NEEDS_SECCOMP);
    assert_cause(catalog, MissingSecurityContext, "securityContextConfig");
    let filled_in = refused(NEEDS_SECCOMP).openshift(None).pod(NEW, 21, Some("restricted-v2"));
    assert_cause(filled_in, LabelSyncLag, "Grant the SCC earlier");
}

#[test]
fn label_sync_lag() {
    let healed = || refused(NEEDS_HOST).openshift(Some("privileged")).pod(NEW, 21, Some("hostnetwork"));
    assert_cause(healed(), LabelSyncLag, "Grant the SCC earlier");
    assert_cause(refused(NEEDS_HOST).openshift(Some("privileged")).pod(NEW, 900, None), ExceedsLevel, "hostNetwork");
    let mut gate_off = healed();
    gate_off.cluster.enforcement_gate = Some(false);
    assert_cause(gate_off, ExceedsLevel, "enforce=privileged");
}

#[test]
fn anyuid_without_uid() {
    assert_cause(
        refused_on_the_node(Some("anyuid")),
        AnyuidWithoutUid,
        r#""openshift.io/required-scc":"restricted-v2""#,
    );
    assert_undecided(Scene::new("shop").reports("Pod/web", RUNS_AS_ROOT), "names its SCC");
}

#[test]
fn image_runs_as_root() {
    assert_cause(refused_on_the_node(None), ImageRunsAsRoot, "runAsUser");
    assert_cause(refused_on_the_node(Some("restricted-v2")), Other, "numeric USER");
}

#[test]
fn exceeds_level() {
    assert_cause(blocked(ROOT_USER), ExceedsLevel, r#""runAsUser":null"#);
    assert_undecided(blocked(r#"violates PodSecurity "restricted:latest": runAs"#), "the rest of the message");
}

#[test]
fn other() {
    let no_account = r#"error looking up service account shop/web: serviceaccount "web" not found"#;
    assert_cause(blocked(no_account), Other, "oc create serviceaccount web -n shop");
    assert_cause(refused(no_account).pod(NEW, 21, None), GrantRace, "the service account web");
}
