//! The rows of a run while they are being made.

use crate::model::rows::RunRows;

/// The rows that are held before they are handed over.
const MAX_HELD_ROWS: usize = 1000;

pub struct Output<'a> {
    pub rows: RunRows,
    /// How many there have been, which gives the next its id.
    pub breakages: usize,
    pub denials: usize,
    hand_over: &'a mut dyn FnMut(&mut RunRows),
}

impl<'a> Output<'a> {
    pub fn new(rows: RunRows, hand_over: &'a mut dyn FnMut(&mut RunRows)) -> Self {
        Self { rows, breakages: 0, denials: 0, hand_over }
    }

    pub fn hand_over_if_many(&mut self) {
        let rows = &self.rows;
        if rows.denials.len() + rows.violations.len() + rows.events.len() + rows.workloads.len() >= MAX_HELD_ROWS {
            (self.hand_over)(&mut self.rows);
        }
    }
}
