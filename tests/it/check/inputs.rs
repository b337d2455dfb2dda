//! The forms that manifests and dumps come in.

use super::fixture::*;
use crate::harness::*;

#[test]
fn folders_archives_and_other_encodings_give_the_same_verdict() {
    let denylens = Denylens::new();
    denylens.write("app/deep/events.yml", on_host_network("agent"));
    denylens.write("app/README.md", plain("quoted"));
    denylens.write("app/ci.yaml", "run: ${{ not: [yaml }}\n");
    let utf16: Vec<u8> =
        format!("\u{feff}{}", on_host_network("agent")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    denylens.write("windows.yaml", utf16);
    denylens.shell("tar czf app.tgz app && gzip <app/deep/events.yml >agent.gz").expect(0);
    let files = [("app", "app/deep/events.yml"), ("app.tgz", "app.tgz!app/deep/events.yml"), ("agent.gz", "agent.gz")];
    for (path, file) in files.into_iter().chain([("windows.yaml", "windows.yaml")]) {
        let ended = denylens.run(&["check", path, "--format", "json"]).expect(1);
        assert_eq!(cells(&json_of(&ended), "file line workload verdict"), [format!("{file} 1 agent refused")]);
        assert!(!ended.err.contains("error"), "{}", ended.err);
    }
}

#[test]
fn each_run_of_a_tree_is_a_cluster_of_its_own() {
    let denylens = Denylens::new();
    for (run, level) in [("1", "restricted"), ("2", "privileged")] {
        denylens.write(&format!("job/{run}/started.json"), "{}");
        let gather = format!("job/{run}/artifacts/e2e/gather-extra/artifacts");
        denylens.write(&format!("{gather}/namespaces.json"), namespace("shop", level));
        denylens.write(&format!("{gather}/deployments.yaml"), plain("web"));
        denylens.write(&format!("{gather}/events.json"), "{\"kind\": \"List\", \"metadata\": {}, \"items\": [");
    }
    let ended = denylens.run(&["check", "job", "--kubernetes", "1.34", "--format", "json"]).expect(1);
    assert_eq!(cells(&json_of(&ended), "workload verdict"), ["web refused", "web admitted"]);
    assert!(!ended.err.contains("error"), "{}", ended.err);
}

const BUNDLE: &str = "\
apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  name: gauge.v1
  namespace: placeholder
  annotations: {operatorframework.io/suggested-namespace: gauges}
spec:
  install:
    spec:
      clusterPermissions:
      - serviceAccountName: granted
        rules:
        - {apiGroups: [security.openshift.io], resources: [securitycontextconstraints], resourceNames: [nonroot-v2], verbs: [use]}
      deployments:
      - name: first
        spec: {template: {spec: {serviceAccountName: granted, containers: [&app {name: a, securityContext: {runAsUser: 7}}]}}}
      - name: second
        spec: {template: {spec: {containers: [*app]}}}
";

#[test]
fn a_bundle_gives_its_deployments_its_permissions_and_its_namespace() {
    let bundle = [BUNDLE.to_owned()];
    assert_eq!(
        verdicts(&bundle, "", "line namespace workload verdict scc"),
        ["15 gauges first admitted nonroot-v2", "17 gauges second refused null"]
    );
    let fixed = check(&bundle, "--fix pod").expect(1).out;
    assert_says(&fixed, &["kind: ClusterServiceVersion"]);
    assert_eq!(verdicts(&[fixed], "", "verdict scc"), ["admitted nonroot-v2", "admitted restricted-v2"]);
}

#[test]
fn a_template_is_judged_with_its_defaults() {
    let template = "kind: Template\nparameters: [{name: NAME, value: db}, {name: UID, value: '26'}]\nobjects:\n\
                    - kind: Pod\n  metadata: {name: '${NAME}'}\n  spec: {containers: [{name: a}], securityContext: {runAsUser: '${{UID}}'}}\n";
    assert_eq!(verdicts(&[template.to_owned()], "", "line workload verdict least_scc"), ["4 db refused nonroot-v2"]);
}

#[test]
fn every_kind_of_workload_is_found() {
    let pod = "{spec: {hostPID: yes, containers: [{name: a}]}}";
    let usual =
        ["DaemonSet", "StatefulSet", "ReplicaSet", "ReplicationController", "DeploymentConfig", "Job", "Rollout"];
    let mut documents: Vec<_> = usual.iter().map(|kind| format!("kind: {kind}\nspec: {{template: {pod}}}\n")).collect();
    documents.push(format!("kind: CronJob\nspec: {{jobTemplate: {{spec: {{template: {pod}}}}}}}\n"));
    let expected: Vec<_> = usual.iter().chain(&["CronJob"]).map(|kind| format!("{kind} refused")).collect();
    assert_eq!(verdicts(&documents, "", "workload_kind verdict"), expected);
}

#[test]
fn what_is_passed_over_is_told() {
    let denylens = Denylens::new();
    denylens.write("base/kustomization.yaml", "resources: [web.yaml]\n");
    denylens.write("base/web.yaml", plain("web") + "---\nkind: Prometheus\nspec: {containers: [{name: a}]}\n");
    assert_says(&denylens.run(&["check", "base"]).expect(0).err, &["kustomize build", "the kind Prometheus"]);
    assert_says(&check(&["kind: ConfigMap\n".to_owned()], "").expect(2).err, &["holds no workload"]);
    assert_says(&denylens.refusal(&["check", "absent.yaml"]), &["cannot read absent.yaml"]);
}
