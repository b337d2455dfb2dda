//! Random pods.

use fastrand::Rng;
use serde_json::{Value, json};

/// What a container or a pod may ask for: a JSON pointer, and the values to choose among.
const OF_CONTAINERS: &[(&str, &str)] = &[
    ("/securityContext/privileged", "[true]"),
    ("/securityContext/allowPrivilegeEscalation", "[true, null]"),
    ("/securityContext/capabilities/drop", r#"[null, ["KILL"], ["all"], ["KILL", "ALL"]]"#),
    (
        "/securityContext/capabilities/add",
        r#"[["NET_RAW"], ["CHOWN"], ["CAP_CHOWN"], ["NET_BIND_SERVICE"], ["NET_BIND_SERVICE", "SYS_TIME"]]"#,
    ),
    ("/securityContext/runAsUser", "[0, 1000]"),
    ("/securityContext/runAsNonRoot", "[false, true]"),
    ("/securityContext/seccompProfile", r#"[{"type": "Unconfined"}, {"type": "Localhost", "localhostProfile": "p"}]"#),
    ("/securityContext/appArmorProfile", r#"[{"type": "Unconfined"}]"#),
    (
        "/securityContext/seLinuxOptions",
        r#"[{"type": "spc_t"}, {"user": "root"}, {"type": "container_t"}, {"type": "container_engine_t"}]"#,
    ),
    ("/ports", r#"[[{"containerPort": 81, "hostPort": 81}], [{"containerPort": 82}]]"#),
    ("/securityContext/procMount", r#"["Default"]"#),
    ("/lifecycle", r#"[{"preStop": {"httpGet": {"host": "10.0.0.1", "port": 80}}}]"#),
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
    (
        "/securityContext/sysctls",
        r#"[[{"name": "kernel.sem", "value": "1"}], [{"name": "net.ipv4.tcp_rmem", "value": "1"}],
            [{"name": "net.ipv4.tcp_fin_timeout", "value": "1"}], [{"name": "net.ipv4.tcp_syncookies", "value": "1"}]]"#,
    ),
    ("/hostUsers", "[false]"),
    (
        "/volumes",
        r#"[[{"name": "a", "hostPath": {"path": "/"}}], [{"name": "b", "nfs": {"server": "s", "path": "/"}}],
            [{"name": "c"}, {"name": "d", "csi": {"driver": "d"}}]]"#,
    ),
];

/// A pod that `restricted` would admit, with some of its fields changed.
pub fn random_spec(rng: &mut Rng) -> Value {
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
