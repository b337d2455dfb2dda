//! The closed vocabularies. A word is spelled the same in Rust, SQL and flags.

/// Defines an enum whose variants are stored, printed and parsed as one word each.
macro_rules! words {
    ($case:tt, $(#[$meta:meta])* $name:ident { $($(#[$variant_meta:meta])* $variant:ident,)* }) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantNames, strum::EnumMessage)]
        #[strum(serialize_all = $case, ascii_case_insensitive)]
        $(#[$meta])*
        pub enum $name { $($(#[$variant_meta])* $variant,)* }

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(self.into())
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }

        impl $crate::model::record::Typed for $name {
            const TYPE: $crate::model::record::Type = $crate::model::record::Type::Text;
        }
    };
}
pub(crate) use words;

words! { "snake_case",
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

words! { "snake_case",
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

words! { "snake_case",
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

// The doc comments are the plain words that `explain` and the report show.
words! { "snake_case",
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

words! { "snake_case",
    /// How a breakage ended. When generated namespaces fold into one breakage, the latest variant here wins.
    Outcome {
        Expected,
        Warned,
        Healed,
        Unknown,
        Blocked,
    }
}

words! { "snake_case",
    /// Why a breakage happened.
    Cause {
        /// a test provoked it on purpose
        Intended,
        /// the level is only warned about or audited, not enforced yet
        NotEnforcedYet,
        /// the namespace has hand-written SCC annotations, and one is missing
        IncompleteSccAnnotations,
        /// nothing had allocated the namespace's UID range
        NoSccAllocation,
        /// the workload was created before its SCC grant or service account took effect
        GrantRace,
        /// the pod asks for fixed ids outside the namespace's range
        HardcodedIds,
        /// the service account may use no SCC that fits the pod
        MissingSccGrant,
        /// an update tightened the namespace before the workload was ready for it
        TightenedBeforeWorkload,
        /// a host-level workload runs in a namespace that lacks the privileged label
        NamespaceNotPrivileged,
        /// the pod lacks a restricted securityContext, and nothing filled one in
        MissingSecurityContext,
        /// the namespace's label lagged behind a new SCC grant
        LabelSyncLag,
        /// an SCC that assigns no UID won, and the image runs as root
        AnyuidWithoutUid,
        /// the image runs as root and the pod sets no other user
        ImageRunsAsRoot,
        /// the pod asks for more than the namespace's level allows
        ExceedsLevel,
        /// the message names the cause
        Other,
    }
}

words! { "snake_case",
    /// How reading an artifact went.
    ArtifactStatus {
        Ok,
        Missing,
        Empty,
        Truncated,
        Redacted,
        TooLarge,
        Unreadable,
    }
}

words! { "kebab-case",
    /// A kind of artifact. `runs.evidence` lists the kinds that were read whole.
    ArtifactKind {
        Audit,
        Events,
        Intervals,
        Junit,
        Logs,
        MustGather,
        Objects,
    }
}

impl ArtifactKind {
    /// The kinds that a remote run gives only when `--with` asks for them.
    pub const HEAVY: [Self; 5] = [Self::Audit, Self::Intervals, Self::Junit, Self::Logs, Self::MustGather];
}

words! { "snake_case",
    /// What started a run.
    JobType {
        Periodic,
        Postsubmit,
        Presubmit,
        Batch,
        Rehearsal,
        PayloadTest,
        Local,
    }
}

impl JobType {
    /// The job types that run merged code only.
    pub const MERGED: [Self; 2] = [Self::Periodic, Self::Postsubmit];
}

words! { "snake_case",
    /// Which events a run keeps, fewest first.
    KeptEvents {
        Breakages,
        Warnings,
        All,
    }
}

words! { "snake_case",
    /// What sort of party owns a workload.
    OwnerKind {
        Platform,
        Olm,
        Test,
        CiAddon,
    }
}

/// The doc comment of a variant, where that is written as plain words for readers.
pub fn plain_words(word: impl strum::EnumMessage) -> &'static str {
    word.get_documentation().unwrap_or_default()
}

/// Sorts rules as the tables hold them: by name, without repeats.
pub fn sorted_rules(rules: impl IntoIterator<Item = Rule>) -> Vec<Rule> {
    let mut rules: Vec<Rule> = rules.into_iter().collect();
    rules.sort_unstable_by_key(|rule| <&str>::from(rule));
    rules.dedup();
    rules
}
