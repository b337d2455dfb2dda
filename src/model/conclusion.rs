//! What denylens concludes about a breakage.

use super::vocabulary::vocabulary;

vocabulary! { "snake_case",
    /// How a breakage ended. When generated namespaces fold into one breakage, the latest variant here wins.
    Outcome {
        Expected,
        Warned,
        Healed,
        Unknown,
        Blocked,
    }
}

vocabulary! { "snake_case",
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
        /// an SCC that assigns no UID was chosen, so the image's own user applies
        AnyuidWithoutUid,
        /// no SCC applies and the pod sets no user, so the image's own user applies
        ImageRunsAsRoot,
        /// the pod asks for more than the namespace's level allows
        ExceedsLevel,
        /// the message names the cause, or the evidence fits several
        Other,
    }
}

vocabulary! { "snake_case",
    /// What sort of party owns a workload.
    OwnerKind {
        Platform,
        Olm,
        Test,
        CiAddon,
    }
}
