//! A control plane on loopback, without controllers.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::harness::*;
use crate::minio::{Process, free_port, wait_until};

pub const LEVELS: [&str; 3] = ["restricted", "baseline", "privileged"];

/// etcd and an API server, with a namespace named after each level that enforces it.
pub struct Cluster {
    _processes: [Process; 2],
    pub client: Denylens,
}

impl Cluster {
    pub fn start() -> Self {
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
    pub fn oc(&self, line: &str) -> Ended {
        self.client.shell(&format!("oc() {{ kubectl \"$@\"; }}\n{line}"))
    }

    pub fn create(&self, object: &Value, flags: &str) -> Ended {
        self.client.write("object.json", object.to_string());
        self.oc(&format!("oc create -f object.json {flags}"))
    }

    /// The server's refusal of a pod, if it refuses it.
    pub fn refusal(&self, namespace: &str, name: &str, spec: &Value) -> Option<String> {
        let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": format!("{name}-6d4cf56db6-x7k2p")}, "spec": spec});
        let ended = self.create(&pod, &format!("--dry-run=server -n {namespace}"));
        (ended.status != 0).then_some(ended.err)
    }

    pub fn deployment(&self, namespace: &str, name: &str) -> Value {
        serde_json::from_str(&self.oc(&format!("oc get deployment {name} -n {namespace} -o json")).expect(0).out)
            .unwrap()
    }
}
