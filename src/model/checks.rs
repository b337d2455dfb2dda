//! The checks of Pod Security Admission: the one table from which the grammar and the advice both draw.

use super::Level::{self, Baseline, Privileged};
use super::Rule;

/// One way in which one upstream check fails.
pub struct Check {
    /// The words before the parenthesis, in the singular.
    pub reason: &'static str,
    /// Words of the detail that tell this row from others with the same reason. A row without them is the default.
    pub when: &'static str,
    pub rule: Rule,
    pub field: &'static str,
    /// The strictest level that allows it.
    pub least: Level,
    /// What mends it, as JSON to merge into the pod's spec.
    pub pod_patch: &'static str,
    /// The same, for each container that the message names.
    pub container_patch: &'static str,
}

/// The capabilities that `baseline` lets a container add.
pub const BASELINE_CAPABILITIES: [&str; 13] = [
    "AUDIT_WRITE",
    "CHOWN",
    "DAC_OVERRIDE",
    "FOWNER",
    "FSETID",
    "KILL",
    "MKNOD",
    "NET_BIND_SERVICE",
    "SETFCAP",
    "SETGID",
    "SETPCAP",
    "SETUID",
    "SYS_CHROOT",
];

const fn check(reason: &'static str, rule: Rule, field: &'static str, least: Level) -> Check {
    Check { reason, when: "", rule, field, least, pod_patch: "{}", container_patch: "{}" }
}

impl Check {
    const fn when(self, when: &'static str) -> Self {
        Self { when, ..self }
    }

    const fn pod(self, pod_patch: &'static str) -> Self {
        Self { pod_patch, ..self }
    }

    const fn container(self, container_patch: &'static str) -> Self {
        Self { container_patch, ..self }
    }

    const fn both(self, patch: &'static str) -> Self {
        self.pod(patch).container(patch)
    }
}

const NO_ADDED_CAPABILITIES: &str = r#"{"securityContext":{"capabilities":{"add":null}}}"#;
const DEFAULT_SECCOMP: &str =
    r#"{"securityContext":{"seccompProfile":{"type":"RuntimeDefault","localhostProfile":null}}}"#;

/// Volumes, ports and probes have no patch here: theirs is built from the names in the message and the pod's spec.
pub const CHECKS: &[Check] = &[
    check("forbidden AppArmor profile", Rule::Apparmor, "securityContext.appArmorProfile", Privileged)
        .both(r#"{"securityContext":{"appArmorProfile":null}}"#),
    check("non-default capabilities", Rule::CapabilitiesAdd, "securityContext.capabilities.add", Privileged)
        .container(NO_ADDED_CAPABILITIES),
    check("host namespaces", Rule::HostNetwork, "hostNetwork", Privileged)
        .when("hostNetwork")
        .pod(r#"{"hostNetwork":false}"#),
    check("host namespaces", Rule::HostPid, "hostPID", Privileged).when("hostPID").pod(r#"{"hostPID":false}"#),
    check("host namespaces", Rule::HostIpc, "hostIPC", Privileged).when("hostIPC").pod(r#"{"hostIPC":false}"#),
    check("host namespaces", Rule::Other, "", Privileged),
    check("hostPath volumes", Rule::HostPath, "volumes", Privileged),
    check("hostPort", Rule::HostPorts, "ports.hostPort", Privileged),
    check("probe or lifecycle host", Rule::HostProbes, "probes.host", Privileged),
    check("privileged", Rule::Privileged, "securityContext.privileged", Privileged)
        .container(r#"{"securityContext":{"privileged":false}}"#),
    check("procMount", Rule::ProcMount, "securityContext.procMount", Privileged)
        .container(r#"{"securityContext":{"procMount":null}}"#),
    check("seLinuxOptions", Rule::Selinux, "securityContext.seLinuxOptions", Privileged)
        .both(r#"{"securityContext":{"seLinuxOptions":null}}"#),
    check("seccompProfile", Rule::Seccomp, "securityContext.seccompProfile.type", Privileged)
        .when("must not set")
        .both(DEFAULT_SECCOMP),
    check("seccompProfile", Rule::Seccomp, "metadata.annotations", Privileged).when("forbidden annotation"),
    check("seccompProfile", Rule::Seccomp, "securityContext.seccompProfile.type", Baseline).both(DEFAULT_SECCOMP),
    check("forbidden sysctls", Rule::Sysctls, "securityContext.sysctls", Privileged)
        .pod(r#"{"securityContext":{"sysctls":null}}"#),
    check("hostProcess", Rule::HostProcess, "securityContext.windowsOptions.hostProcess", Privileged)
        .both(r#"{"securityContext":{"windowsOptions":null}}"#),
    check(
        "allowPrivilegeEscalation != false",
        Rule::PrivilegeEscalation,
        "securityContext.allowPrivilegeEscalation",
        Baseline,
    )
    .container(r#"{"securityContext":{"allowPrivilegeEscalation":false}}"#),
    check("unrestricted capabilities", Rule::CapabilitiesAdd, "securityContext.capabilities.add", Baseline)
        .when("must not include")
        .container(NO_ADDED_CAPABILITIES),
    check("unrestricted capabilities", Rule::CapabilitiesDrop, "securityContext.capabilities.drop", Baseline)
        .container(r#"{"securityContext":{"capabilities":{"drop":["ALL"]}}}"#),
    check("restricted volume types", Rule::VolumeType, "volumes", Baseline),
    check("runAsNonRoot != true", Rule::RunAsNonRoot, "securityContext.runAsNonRoot", Baseline)
        .both(r#"{"securityContext":{"runAsNonRoot":true}}"#),
    check("runAsUser=0", Rule::RunAsUser, "securityContext.runAsUser", Baseline)
        .both(r#"{"securityContext":{"runAsUser":null}}"#),
];
