//! The Pod Security advice, put to a real API server. `tests/prove-advice.sh` installs one and runs this.

use std::process::Stdio;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::harness::*;
use crate::minio::{Process, free_port, wait_until};

const PODS: usize = 200;
const LEVELS: [&str; 3] = ["restricted", "baseline", "privileged"];

/// What a container or a pod may ask for: a JSON pointer, and the values to choose among.
const OF_CONTAINERS: &[(&str, &str)] = &[
    ("/securityContext/privileged", "[true]"),
    ("/securityContext/allowPrivilegeEscalation", "[true, null]"),
    ("/securityContext/capabilities/drop", r#"[null, ["KILL"]]"#),
    ("/securityContext/capabilities/add", r#"[["NET_RAW"], ["CHOWN"], ["NET_BIND_SERVICE", "SYS_TIME"]]"#),
    ("/securityContext/runAsUser", "[0, 1000]"),
    ("/securityContext/runAsNonRoot", "[false, true]"),
    ("/securityContext/seccompProfile", r#"[{"type": "Unconfined"}, {"type": "Localhost", "localhostProfile": "p"}]"#),
    ("/securityContext/appArmorProfile", r#"[{"type": "Unconfined"}]"#),
    ("/securityContext/seLinuxOptions", r#"[{"type": "spc_t"}, {"user": "root"}, {"type": "container_t"}]"#),
    ("/ports", r#"[[{"containerPort": 81, "hostPort": 81}], [{"containerPort": 82}]]"#),
    ("/livenessProbe", r#"[{"httpGet": {"host": "10.0.0.1", "port": 80}}]"#),
];
const OF_PODS: &[(&str, &str)] = &[
    ("/hostNetwork", "[true]"),
    ("/hostPID", "[true]"),
    ("/hostIPC", "[true]"),
    ("/securityContext/runAsUser", "[0, 1000]"),
    ("/securityContext/runAsNonRoot", "[false, null]"),
    ("/securityContext/seccompProfile", r#"[{"type": "Unconfined"}, null]"#),
    ("/securityContext/appArmorProfile", r#"[{"type": "Unconfined"}]"#),
    ("/securityContext/seLinuxOptions", r#"[{"type": "spc_t"}]"#),
    ("/securityContext/sysctls", r#"[[{"name": "kernel.sem", "value": "1"}]]"#),
    (
        "/volumes",
        r#"[[{"name": "a", "hostPath": {"path": "/"}}], [{"name": "b", "nfs": {"server": "s", "path": "/"}}]]"#,
    ),
];

/// A pod that `restricted` would admit, with some of its fields changed.
fn random_spec(rng: &mut Rng) -> Value {
    let vary = |mut object: Value, choices: &[(&str, &str)], rng: &mut Rng| {
        for (pointer, values) in choices {
            if rng.f64() < 0.09 {
                let field = pointer.split('/').skip(1).fold(&mut object, |object, key| &mut object[key]);
                *field = rng.choice(serde_json::from_str::<Vec<Value>>(values).unwrap()).unwrap();
            }
        }
        object
    };
    let context = json!({"runAsNonRoot": true, "seccompProfile": {"type": "RuntimeDefault"}});
    let mut spec = vary(json!({"securityContext": context, "containers": [], "initContainers": []}), OF_PODS, rng);
    for (list, name) in
        &[("containers", "app"), ("initContainers", "setup"), ("containers", "proxy")][..rng.usize(1..=3)]
    {
        let context = json!({"allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}});
        let container = vary(json!({"name": name, "image": "app", "securityContext": context}), OF_CONTAINERS, rng);
        spec[list].as_array_mut().unwrap().push(container);
    }
    spec
}

/// etcd and an API server, with a namespace named after each level that enforces it.
struct Cluster {
    _processes: [Process; 2],
    client: Denylens,
}

impl Cluster {
    fn start() -> Self {
        let (client, [etcd, peer, api]) = (Denylens::new(), [(); 3].map(|()| free_port()));
        client.write("tokens.csv", "test-token,admin,1,system:masters\n");
        client.shell("openssl genrsa -out key.pem 2048").expect(0);
        let server = json!({"server": format!("https://127.0.0.1:{api}"), "insecure-skip-tls-verify": true});
        let config = json!({
            "clusters": [{"name": "c", "cluster": server}],
            "users": [{"name": "u", "user": {"token": "test-token"}}],
            "contexts": [{"name": "x", "context": {"cluster": "c", "user": "u"}}],
            "current-context": "x",
        });
        client.write(".kube/config", config.to_string());
        let etcd = format!("http://127.0.0.1:{etcd}");
        let lines = [
            format!(
                "etcd --listen-client-urls={etcd} --advertise-client-urls={etcd} --listen-peer-urls=http://127.0.0.1:{peer}"
            ),
            format!(
                "kube-apiserver --etcd-servers={etcd} --secure-port={api} --bind-address=127.0.0.1 --cert-dir=certs \
                 --advertise-address=127.0.0.1 --endpoint-reconciler-type=none --allow-privileged=true \
                 --disable-admission-plugins=ServiceAccount --token-auth-file=tokens.csv --service-account-issuer=test \
                 --service-account-key-file=key.pem --service-account-signing-key-file=key.pem"
            ),
        ];
        let start = |line: String| {
            let (program, flags) = line.split_once(' ').unwrap();
            let mut command = client.program(program);
            Process(command.args(flags.split(' ')).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap())
        };
        let cluster = Self { _processes: lines.map(start), client };
        wait_until("the API server is ready", || cluster.oc("oc get --raw /readyz").status == 0);
        for level in LEVELS {
            let label = format!("pod-security.kubernetes.io/enforce={level}");
            cluster.oc(&format!("oc create namespace {level} && oc label namespace {level} {label}")).expect(0);
        }
        cluster
    }

    /// Runs a line as it would be pasted.
    fn oc(&self, line: &str) -> Ended {
        self.client.shell(&format!("oc() {{ kubectl \"$@\"; }}\n{line}"))
    }

    fn create(&self, object: &Value, flags: &str) -> Ended {
        self.client.write("object.json", object.to_string());
        self.oc(&format!("oc create -f object.json {flags}"))
    }

    /// The server's refusal of a pod, if it refuses it.
    fn refusal(&self, namespace: &str, name: &str, spec: &Value) -> Option<String> {
        let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": format!("{name}-6d4cf56db6-x7k2p")}, "spec": spec});
        let ended = self.create(&pod, &format!("--dry-run=server -n {namespace}"));
        (ended.status != 0).then_some(ended.err)
    }

    fn deployment(&self, namespace: &str, name: &str) -> Value {
        serde_json::from_str(&self.oc(&format!("oc get deployment {name} -n {namespace} -o json")).expect(0).out)
            .unwrap()
    }
}

#[test]
#[ignore = "needs etcd, kube-apiserver and kubectl: run tests/prove-advice.sh"]
fn the_patch_and_the_least_level_admit_the_pod_and_a_stricter_level_does_not() {
    let (cluster, mut rng, mut dump) = (Cluster::start(), Rng::with_seed(1), Vec::new());
    while dump.len() < PODS {
        let (name, namespace, spec) =
            (format!("w{}", dump.len()), LEVELS[usize::from(rng.f64() < 0.3)], random_spec(&mut rng));
        // Some pods are admitted, and some are not valid.
        let refusal = cluster.refusal(namespace, &name, &spec).filter(|text| text.contains("violates PodSecurity"));
        let Some(message) = refusal else { continue };
        let labels = json!({ "app": name });
        let spec =
            json!({"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": spec}});
        let deployment =
            json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": spec});
        cluster.create(&deployment, &format!("-n {namespace}")).expect(0);
        // No controller runs, so the condition is added as one would.
        let mut dumped = cluster.deployment(namespace, &name);
        dumped["status"] = json!({"conditions": [{"type": "ReplicaFailure", "status": "True", "message": message}]});
        dump.push(dumped);
    }
    cluster.client.write("dump.json", json!({ "items": dump }).to_string());
    let explained = cluster.client.rows(&["explain", "./dump.json"]);
    assert_eq!(explained.len(), PODS);
    for row in explained {
        let [namespace, name, fix] = ["namespace", "workload", "fix"].map(|column| row[column].as_str().unwrap());
        let spec = || cluster.deployment(namespace, name)["spec"]["template"]["spec"].take();
        let (least, refused) = (LEVELS.iter().position(|level| row["least_level"] == *level).unwrap(), spec());
        assert_eq!(cluster.refusal(LEVELS[least], name, &refused), None, "{row:#}");
        assert!(cluster.refusal(LEVELS[least - 1], name, &refused).is_some(), "{row:#}");
        assert_eq!(row["least_level_exact"], true, "{row:#}");

        cluster.oc(fix.lines().find(|line| line.starts_with("  oc patch")).expect(fix)).expect(0);
        assert_eq!(cluster.refusal(namespace, name, &spec()), None, "{row:#}");
    }
}
