//! A mistake gets its file and line, is never `admitted`, and does not hide the other documents.

use super::fixture::*;
use crate::harness::*;

#[test]
fn each_mistake_is_told_at_its_line_and_the_rest_is_judged() {
    let cases = [
        ("hostNetwork: {{ .Values.host }}", "", "22: error: this is a template that was not rendered"),
        ("serviceAccountName: other", "", "22: error: `serviceAccountName` is given twice, first on line 21"),
        ("\thostNetwork: true", "", "22: error: this line is indented with a tab"),
        (
            "",
            "securityContext: {priviliged: true}",
            "25: error: a container's securityContext has no field `priviliged`",
        ),
        (
            "securityContext: {capabilities: {drop: [ALL]}}",
            "",
            "22: error: `capabilities` belongs in a container's securityContext",
        ),
        ("", "runAsUser: 0", "25: error: `runAsUser` belongs in a container's securityContext or the pod's"),
        ("", "securityContext: {runAsUser: \"0\"}", "25: error: `runAsUser` must be a whole number"),
        ("", "livenessProbe: {httpGet: {host: [a]}}", "25: error: this pod cannot be read"),
    ];
    for (of_pod, of_container, message) in cases {
        let documents = [plain("before"), deployment("bad", of_pod, of_container), plain("after")];
        let ended = check(&documents, "--format json").expect(2);
        assert_says(&ended.err, &[&format!("<stdin>:{message}")]);
        let mut rows = cells(&json_of(&ended), "workload verdict");
        rows.retain(|row| row != "bad unknown");
        assert_eq!(rows, ["before admitted", "after admitted"], "{message}");
    }
}

#[test]
fn a_refusal_decides_the_exit_status_before_a_mistake_does() {
    check(&[on_host_network("agent"), deployment("bad", "hostPid: true", "")], "").expect(1);
}

#[test]
fn a_mistake_in_a_namespace_makes_its_workloads_unknown() {
    let namespace = "kind: Namespace\nmetadata:\n  name: shop\n  labels:\n    openshift.io/run-level: 0\n".to_owned();
    let ended = check(&[namespace, plain("web")], "--format json").expect(2);
    assert_says(&ended.err, &["<stdin>:5: error: `openshift.io/run-level` must be text, not 0; put it in quotes"]);
    assert_eq!(cells(&json_of(&ended), "verdict"), ["unknown"]);
}

#[test]
fn a_file_that_is_cut_or_is_no_text_is_an_error() {
    let denylens = Denylens::new();
    denylens.write("web.yaml", plain("web"));
    denylens.write("binary.yaml", [0, 1, 2]);
    denylens.write("mac.yaml", plain("mac").replace('\n', "\r"));
    denylens.shell("gzip <web.yaml | head -c 60 >cut.yaml.gz").expect(0);
    let ended = denylens.run(&["check", "."]).expect(2);
    assert_says(&ended.err, &["binary.yaml:1: error: it is not text", "cut.yaml.gz:1: error: it was not read whole"]);
    assert_says(&ended.err, &["mac.yaml:1: error: its lines end in CR alone"]);
    assert_says(&ended.out, &["web.yaml:1: admitted"]);
}

#[test]
fn deep_json_is_refused_at_the_limit() {
    let deep = format!("{}{}", "[".repeat(50_000), "]".repeat(50_000));
    let pod = format!(r#"{{"kind": "Pod", "spec": {{"containers": [{{"name": "a"}}], "affinity": {deep}}}}}"#);
    assert_says(&check(&[pod], "").expect(2).err, &["nest more than 100 deep"]);
}
