//! Regressions between payloads, and the statuses of flakes. Pure functions of counts, with no I/O.
//!
//! Statistics cannot see one good run and one bad run, and fixed rules cannot see a flake getting worse, so there are
//! both. The unit is the run, and a run that is not known is on neither side of any rate.

mod compare;
mod history;
mod onset;
mod replay;
mod rules;
mod stats;
mod status;
pub mod suspects;
#[cfg(test)]
mod tests;

pub use history::{Cell, History, Measure, Step};
pub use onset::Onset;
pub use replay::{Detected, Judgement, judge, judge_pair};
pub use status::flakes;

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
        /// blocked in jobs that have no past to compare with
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

/// How many payloads before the sample are its baseline.
pub const BASELINE_PAYLOADS: usize = 20;
/// The false discovery rate that the exact tests are held to.
pub const FALSE_DISCOVERY_RATE: f64 = 0.05;
