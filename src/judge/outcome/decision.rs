//! An outcome with its reason.

use crate::model::Outcome;
use crate::model::evidence::When;

#[derive(Debug)]
pub struct Decision {
    pub outcome: Outcome,
    pub basis: String,
    /// Set where the mechanism let a pod pass in the end, even if another then refused it.
    pub passed: Option<Passed>,
}

#[derive(Debug, Clone, Copy)]
pub struct Passed {
    pub at: Option<When>,
    /// The pod that passed is known to be of another template than the one that was refused.
    pub with_new_template: bool,
}

impl Decision {
    pub fn new(outcome: Outcome, basis: impl Into<String>) -> Self {
        Self { outcome, basis: basis.into(), passed: None }
    }

    pub fn blocked(basis: impl Into<String>) -> Self {
        Self::new(Outcome::Blocked, basis)
    }

    pub fn unknown(basis: impl Into<String>) -> Self {
        Self::new(Outcome::Unknown, basis)
    }

    pub fn healed(basis: &str, passed: Passed) -> Self {
        Self { passed: Some(passed), ..Self::new(Outcome::Healed, basis) }
    }

    pub fn healed_at(&self) -> Option<When> {
        self.passed.filter(|_| self.outcome == Outcome::Healed)?.at
    }
}

/// False also where the two are on different clocks.
pub fn is_at_or_after(time: When, other: When) -> bool {
    time.seconds_after(other).is_some_and(|seconds| seconds >= 0)
}

/// False also where the two are on different clocks.
pub fn is_after(time: When, other: When) -> bool {
    time.seconds_after(other).is_some_and(|seconds| seconds > 0)
}
