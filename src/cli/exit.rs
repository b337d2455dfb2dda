//! How a command ends.

use crate::review::Gate;

/// An exit status. Scripts depend on these numbers.
#[derive(Clone, Copy, PartialEq)]
pub enum Exit {
    Done = 0,
    Regression = 1,
    Failed = 2,
    Incomplete = 3,
    InsufficientData = 4,
}

impl Exit {
    /// Only `--gate` lets the gate decide the status.
    pub fn of_gate(gate: Gate, is_gating: bool) -> Self {
        match gate {
            Gate::Regression if is_gating => Self::Regression,
            Gate::InsufficientData if is_gating => Self::InsufficientData,
            _ => Self::Done,
        }
    }
}
