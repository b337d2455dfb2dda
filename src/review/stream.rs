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
    /// No run of a step has a lesser id than this one.
    pub(super) least_run_ids: Vec<String>,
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

    /// The least id of a run on the payloads from this time on.
    pub(super) fn least_run_id_since(&self, since: Option<Time>) -> Option<&String> {
        let first = self.history.steps.iter().position(|step| step.time >= since)?;
        self.least_run_ids[first..].iter().min()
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
    let (payloads, run_ids): (Vec<_>, Vec<_>) =
        steps.map(|(stream, step)| (stream.history.steps[step].name.clone(), &stream.least_run_ids[step])).unzip();
    Some(Selection { least_run_id: run_ids.into_iter().min()?.clone(), payloads, ..past.clone() })
}
