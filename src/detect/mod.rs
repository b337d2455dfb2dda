//! Regressions between payloads, and the statuses of flakes. Pure functions of counts, with no I/O.
//!
//! The unit is the run, and a run that is not known is on neither side of any rate. [`rules`] opens findings,
//! [`tracked`] says whether one still holds, and [`replay`] applies both to one payload after another, from as far
//! back as [`horizon`] asks. [`judge`] describes where that ends.

mod compare;
mod flakes;
mod history;
mod horizon;
mod judgement;
mod onset;
mod recovery;
pub mod replay;
mod rules;
mod stats;
mod streak;
pub mod suspects;
#[cfg(test)]
mod tests;
mod tracked;
mod verdict;

pub use compare::BASELINE_PAYLOADS;
pub use flakes::flakes;
pub use history::{Cell, History, JobStep, Measure, Step};
pub use horizon::Horizon;
pub use judgement::{Detected, Judgement, judge, judge_ends};
pub use onset::Onset;
pub use rules::FALSE_DISCOVERY_RATE;
pub use verdict::{Change, Status, Verdict};
