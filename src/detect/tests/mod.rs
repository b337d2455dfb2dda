//! Each threshold is tested from both sides, on histories that are written as marks.

mod changes;
mod flakes;
mod horizon;
mod life;
mod marks;
mod opening;
mod suspects;
