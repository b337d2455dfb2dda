//! One stream's history, and its judged payload.

use std::ops::Range;

use crate::detect::{self, History, Judgement};
use crate::model::Time;
use crate::query::Selection;

/// How many of the newest payloads a finding's grid shows.
const SHOWN_PAYLOADS: usize = 14;

pub struct Stream {
    /// `None` for the runs that have no payload.
    pub name: Option<String>,
    pub history: History,
    /// The steps that have a selected run. The history ends with them.
    pub window: Range<usize>,
    /// When each step's first run started, if all of its runs have a time.
    pub(super) first_runs: Vec<Option<Time>>,
}

/// One stream's judged payload.
pub struct Judged<'a> {
    pub stream: &'a Stream,
    pub step: usize,
    pub judgement: Judgement,
}

impl Stream {
    /// Judges its newest selected payload.
    pub fn judge(&self) -> Judged<'_> {
        let step = self.window.end - 1;
        Judged { stream: self, step, judgement: detect::judge(&self.history, step) }
    }
}

impl Judged<'_> {
    pub fn payload(&self) -> &str {
        &self.stream.history.steps[self.step].name
    }

    pub fn unreported_jobs(&self) -> Vec<&str> {
        self.judgement.unreported_jobs.iter().map(|job| self.stream.history.jobs[*job].as_str()).collect()
    }

    /// The steps of a finding's grid.
    pub fn shown_steps(&self) -> Range<usize> {
        (self.step + 1).saturating_sub(SHOWN_PAYLOADS)..self.step + 1
    }
}

/// The runs that `past` selects on these payloads, or `None` if there are no payloads.
pub(super) fn on_payloads<'a>(past: &Selection, steps: impl Iterator<Item = (&'a Stream, usize)>) -> Option<Selection> {
    let (payloads, first_runs): (Vec<_>, Vec<_>) =
        steps.map(|(stream, step)| (stream.history.steps[step].name.clone(), stream.first_runs[step])).unzip();
    // The time selects nothing more, and lets the query skip older files.
    Some(Selection { since: first_runs.into_iter().min()?, payloads, ..past.clone() })
}
