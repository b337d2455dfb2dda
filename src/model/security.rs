//! The terms of pod security: what refuses, how strictly, and by which rule.

use super::vocabulary::vocabulary;

vocabulary! { "snake_case",
    /// What refused the pod.
    #[non_exhaustive]
    Mechanism {
        /// Pod Security Admission
        Psa,
        /// SCC admission
        Scc,
        /// PodSecurityPolicy admission
        Psp,
        /// The kubelet
        Kubelet,
        /// An admission webhook
        Webhook,
        /// An admission policy
        Policy,
        /// A quota or limit range
        Quota,
        /// Service account admission
        ServiceAccount,
    }
}

impl Mechanism {
    /// The mechanisms that rankings, regressions and reports count by default.
    pub(crate) const POD_SECURITY: [Self; 4] = [Self::Psa, Self::Scc, Self::Psp, Self::Kubelet];
}

vocabulary! { "snake_case",
    /// Whether the request was refused or only noted.
    #[non_exhaustive]
    Mode {
        /// The request was refused.
        Enforce,
        /// The client got a warning.
        Warn,
        /// The audit log got an annotation.
        Audit,
    }
}

vocabulary! { "snake_case",
    /// A Pod Security level. Later ones admit more.
    Level {
        /// Hardened pods only.
        Restricted,
        /// No known way to escalate privilege.
        Baseline,
        /// Anything.
        Privileged,
    }
}

impl Level {
    /// The feature gate that tightens OpenShift's default.
    pub(crate) const GATE: &str = "OpenShiftPodSecurityAdmission";

    /// What a namespace without a label enforces, by whether [`Self::GATE`] is on.
    pub(crate) fn of_gate(is_on: bool) -> Self {
        if is_on { Self::Restricted } else { Self::Privileged }
    }
}

// The doc comments are the plain words that `explain` and the report show.
vocabulary! { "snake_case",
    /// One thing about a pod that pod security can refuse.
    #[non_exhaustive]
    Rule {
        /// uses the host's network
        HostNetwork,
        /// shares the host's process ids
        HostPid,
        /// shares the host's IPC
        HostIpc,
        /// binds host ports
        HostPorts,
        /// mounts a host path
        HostPath,
        /// uses a volume type that is not allowed
        VolumeType,
        /// runs privileged
        Privileged,
        /// allows privilege escalation
        PrivilegeEscalation,
        /// adds capabilities
        CapabilitiesAdd,
        /// does not drop all capabilities
        CapabilitiesDrop,
        /// may run as root
        RunAsNonRoot,
        /// asks for a user id that is not allowed
        RunAsUser,
        /// asks for a group id that is not allowed
        RunAsGroup,
        /// asks for an fsGroup that is not allowed
        FsGroup,
        /// asks for supplemental groups that are not allowed
        SupplementalGroups,
        /// sets SELinux options
        Selinux,
        /// lacks an allowed seccomp profile
        Seccomp,
        /// lacks an allowed AppArmor profile
        Apparmor,
        /// sets unsafe sysctls
        Sysctls,
        /// unmasks /proc
        ProcMount,
        /// runs as a Windows host process
        HostProcess,
        /// aims a probe or hook at another host
        HostProbes,
        /// has a writable root filesystem
        ReadOnlyRootFs,
        /// shares the host's user namespace
        HostUsers,
        /// is in a namespace that lacks an SCC annotation
        NamespaceAnnotation,
        /// is pinned to an SCC that does not apply
        RequiredScc,
        /// has no SCC that it may use
        NoUsableScc,
        /// breaks a rule in wording that denylens does not know
        Other,
    }
}

/// Sorts rules as the tables hold them: by name, without repeats.
pub fn sorted_rules(rules: impl IntoIterator<Item = Rule>) -> Vec<Rule> {
    let mut rules: Vec<Rule> = rules.into_iter().collect();
    rules.sort_unstable_by_key(|rule| <&str>::from(rule));
    rules.dedup();
    rules
}
