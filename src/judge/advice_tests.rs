//! The advice that a breakage gets, with and without its template.

use super::fixture::*;
use crate::model::Level;
use crate::model::rows::Explanation;

const ON_HOST: &str = r#"{"hostNetwork": true, "containers": [{"name": "web"}]}"#;
const SCC_LIST: &str = "unable to validate against any security context constraint:";

fn refused(text: &str) -> Scene {
    Scene::new("shop").refused(NEW, text, [10, 20]).has(NEW, [0, 1])
}

fn explained(scene: Scene) -> Explanation {
    scene.judge().1
}

fn needs(found: &Explanation) -> (Option<Level>, bool, Option<&str>, bool) {
    (found.least_level, found.least_level_exact, found.least_scc.as_deref(), found.least_scc_exact)
}

#[track_caller]
fn assert_says(found: &Explanation, wanted: &[&str], unwanted: &[&str]) {
    let text = format!("{}\n{}", found.summary, found.fix);
    assert!(wanted.iter().all(|words| text.contains(words)), "{text}");
    assert!(!unwanted.iter().any(|words| text.contains(words)), "{text}");
}

#[test]
fn a_template_that_explains_the_message_gives_checked_fixes_and_exact_needs() {
    let found = explained(refused(NEEDS_GRANT).template(ON_HOST).openshift(None).release("4.18.3"));
    assert_eq!(needs(&found), (Some(Level::Privileged), true, Some("hostnetwork-v2"), true));
    assert_says(&found, &[r#""hostNetwork":false"#, "add-scc-to-user hostnetwork-v2 -z default"], &["unchecked"]);
    assert!(found.fix.find("oc patch") < found.fix.find("add-scc-to-user"), "the least power comes first");
}

#[test]
fn a_message_alone_gives_an_unchecked_fix_and_lower_bounds() {
    let found = explained(refused(NEEDS_GRANT));
    assert_eq!(needs(&found), (Some(Level::Privileged), false, Some("hostnetwork-v2"), false));
    assert_says(&found, &["remove hostNetwork", "unchecked: it rests on the message alone"], &[]);
}

#[test]
fn a_template_that_does_not_explain_the_message_is_not_trusted() {
    let found = explained(refused(NEEDS_GRANT).template(r#"{"containers": [{"name": "web"}]}"#).release("4.18.3"));
    assert!(!found.least_scc_exact && !found.least_level_exact);
    assert_says(&found, &["does not explain the message"], &[]);
}

#[test]
fn the_template_shows_what_the_message_does_not() {
    let as_root = format!(
        "{SCC_LIST} provider restricted-v2: .containers[0].runAsUser: Invalid value: 0: must be in the ranges: [1, 20]"
    );
    let spec = r#"{"securityContext": {"runAsUser": 0, "seccompProfile": {"type": "RuntimeDefault"}}, "containers": [{"name": "web"}]}"#;
    assert_eq!(explained(refused(&as_root)).least_scc.unwrap(), "anyuid");
    let found = explained(refused(&as_root).template(spec).openshift(None).release("4.18.3"));
    assert_says(&found, &["an SCC of its own"], &["add-scc-to-user anyuid", "add-scc-to-user privileged"]);
}

#[test]
fn the_scc_that_has_just_refused_is_never_advised() {
    let csi = format!(r#"{SCC_LIST} [spec.volumes[0]: Invalid value: "csi": csi volumes are not allowed to be used]"#);
    assert_ne!(explained(refused(&csi)).least_scc.unwrap(), "restricted-v2");
    assert_eq!(explained(refused(&csi).release("4.12.30")).least_scc.unwrap(), "privileged");
}

#[test]
fn a_label_comes_with_the_opt_out_where_the_syncer_may_revert_it() {
    let opt_out = "podSecurityLabelSync=false";
    assert_says(&explained(refused(NEEDS_HOST).openshift(Some("restricted"))), &[opt_out], &[]);
    assert_says(&explained(refused(NEEDS_HOST).template(ON_HOST).openshift(None)), &[opt_out], &["unchecked"]);
    assert_says(&explained(refused(NEEDS_HOST).namespace(None, &[])), &["enforce=privileged"], &[opt_out]);
}

#[test]
fn a_fix_passes_a_level_that_was_tightened_after_the_refusal() {
    let scene = refused(&NEEDS_HOST.replace("restricted", "baseline")).template(ON_HOST);
    assert_says(&explained(scene.namespace(Some("restricted"), &[])), &["runAsNonRoot"], &["unchecked"]);
}

#[test]
fn a_namespace_that_admits_the_pod_by_now_is_said_to() {
    let found = explained(refused(NEEDS_HOST).namespace(Some("privileged"), &[]));
    assert_says(&found, &["now enforces privileged"], &[]);
}

#[test]
fn restricted_v2_is_pinned_only_where_it_admits_the_pod() {
    let advice = |spec, release| {
        let scene = Scene::new("shop").reports("Pod/web-66666ccccc-x7k2p", RUNS_AS_ROOT).template(spec);
        let scene = scene.pod_where(NEW, "web-66666ccccc-x7k2p", 0, |pod| {
            (pod.started, pod.scc) = (false, Some("privileged".into()))
        });
        explained(scene.openshift(None).release(release))
    };
    let plain = r#"{"containers": [{"name": "web"}]}"#;
    assert_says(&advice(plain, "4.18.3"), &["pin the pod to restricted-v2"], &["unchecked"]);
    assert_says(&advice(ON_HOST, "4.18.3"), &["runAsUser"], &["restricted-v2"]);
    assert_says(&advice(plain, "4.13.0"), &["runAsUser"], &["restricted-v2"]);
}
