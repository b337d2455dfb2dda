//! The kinds of artifact, and how much of them was read.

use super::vocabulary;

vocabulary! { "snake_case",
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

vocabulary! { "kebab-case",
    /// A kind of artifact. `runs.evidence` lists the kinds that were read whole.
    ArtifactKind {
        Audit,
        Events,
        Intervals,
        Junit,
        Logs,
        MustGather,
        Objects,
        Workloads,
    }
}

impl ArtifactKind {
    /// The kinds that a remote run gives only when `--with` asks for them.
    pub const HEAVY: [Self; 6] =
        [Self::Audit, Self::Intervals, Self::Junit, Self::Logs, Self::MustGather, Self::Workloads];
}

vocabulary! { "snake_case",
    /// Which events a run keeps, fewest first.
    KeptEvents {
        Breakages,
        Warnings,
        All,
    }
}
