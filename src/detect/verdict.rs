//! The words for what a finding is, where it stands and how it has changed.

use crate::model::vocabulary;

vocabulary! { "kebab-case",
    /// What a finding is, gravest first.
    Verdict {
        /// never seen before, and now blocked
        NewBlocking,
        /// used to heal, and now blocks
        NowBlocking,
        /// blocks more often than before
        BlocksMore,
        /// is denied more often than before
        FlakesMore,
        /// blocked in jobs that have no good run to compare with
        NoBaseline,
        /// clean since its last hit, but not yet for long enough
        Recovering,
        /// new and not blocked, or blocked for the first time
        Watch,
        /// seen in the good side only
        Gone,
    }
}

impl Verdict {
    pub fn is_blocking(self) -> bool {
        matches!(self, Self::NewBlocking | Self::NowBlocking | Self::BlocksMore)
    }
}

vocabulary! { "kebab-case",
    /// Where a signature or a finding stands.
    Status {
        Open,
        Returned,
        Permafail,
        Unverified,
        Recovering,
        Chronic,
        Flaky,
        Once,
        Fixed,
    }
}

vocabulary! { "kebab-case",
    /// How a finding differs from the day before.
    Change {
        /// it opened since then
        New,
        /// it was fixed, and has returned since then
        Back,
        /// a flake has become more frequent, or a blocker has spread to another job
        Worse,
        /// it was open already
        Open,
        /// it was fixed since then
        Fixed,
    }
}
