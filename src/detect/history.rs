//! One stream's counts, payload by payload.

use std::ops::Range;

use crate::model::Time;

/// What counts as a hit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Measure {
    Blocked,
    /// Denied, whatever followed.
    Seen,
}

/// A payload, or a run that has none.
#[derive(Debug, Clone)]
pub struct Step {
    pub name: String,
    pub time: Option<Time>,
}

/// The runs of one job on one step that showed one signature.
#[derive(Debug, Clone, Copy, Default)]
pub struct Cell {
    pub step: u32,
    pub job: u32,
    pub seen: u32,
    pub blocked: u32,
    /// Seen with outcome `unknown`.
    pub undecided: u32,
    /// Seen in runs that are otherwise unknown, and so count for this signature only.
    pub in_unknown_runs: u32,
}

impl Cell {
    pub fn hits(&self, measure: Measure) -> u32 {
        if measure == Measure::Blocked { self.blocked } else { self.seen }
    }

    /// What this cell adds to the job's known runs. An undecided run is on neither side of a rate of blocks.
    pub fn run_correction(&self, measure: Measure) -> i32 {
        self.in_unknown_runs as i32 - if measure == Measure::Blocked { self.undecided as i32 } else { 0 }
    }
}

#[derive(Debug, Clone, Default)]
pub struct History {
    /// Oldest first.
    pub steps: Vec<Step>,
    pub jobs: Vec<String>,
    pub signatures: Vec<String>,
    /// For each job, the steps on which it has known runs, each with the total up to and including it.
    known: Vec<Vec<(u32, u32)>>,
    /// For each signature, its cells by step.
    cells: Vec<Vec<Cell>>,
}

impl History {
    /// `known` holds a step, a job and its known runs there. `cells` has a list for each signature.
    pub fn new(
        steps: Vec<Step>,
        jobs: Vec<String>,
        signatures: Vec<String>,
        mut known: Vec<(u32, u32, u32)>,
        mut cells: Vec<Vec<Cell>>,
    ) -> Self {
        known.sort_unstable();
        let mut totals: Vec<Vec<(u32, u32)>> = vec![Vec::new(); jobs.len()];
        for (step, job, runs) in known.into_iter().filter(|(.., runs)| *runs > 0) {
            let of_job = &mut totals[job as usize];
            of_job.push((step, of_job.last().map_or(0, |(_, total)| *total) + runs));
        }
        cells.iter_mut().for_each(|cells| cells.sort_unstable_by_key(|cell| (cell.step, cell.job)));
        Self { steps, jobs, signatures, known: totals, cells }
    }

    pub fn known_runs(&self, job: usize, steps: Range<usize>) -> u32 {
        let totals = &self.known[job];
        let before = |end: usize| {
            totals[..totals.partition_point(|(step, _)| (*step as usize) < end)].last().map_or(0, |(_, total)| *total)
        };
        before(steps.end).saturating_sub(before(steps.start))
    }

    /// The steps before `end` on which the job has known runs, newest first.
    pub fn steps_of(&self, job: usize, end: usize) -> impl Iterator<Item = usize> {
        let totals = &self.known[job];
        totals[..totals.partition_point(|(step, _)| (*step as usize) < end)]
            .iter()
            .rev()
            .map(|(step, _)| *step as usize)
    }

    pub fn cells(&self, signature: usize, steps: Range<usize>) -> &[Cell] {
        let cells = &self.cells[signature];
        let cells = &cells[cells.partition_point(|cell| (cell.step as usize) < steps.start)..];
        &cells[..cells.partition_point(|cell| (cell.step as usize) < steps.end)]
    }

    /// The cells that have a hit.
    pub fn hits(
        &self,
        signature: usize,
        measure: Measure,
        steps: Range<usize>,
    ) -> impl DoubleEndedIterator<Item = &Cell> {
        self.cells(signature, steps).iter().filter(move |cell| cell.hits(measure) > 0)
    }

    /// The jobs that have a hit, in order.
    pub fn jobs_hit(&self, signature: usize, measure: Measure, steps: Range<usize>) -> Vec<usize> {
        let mut is_hit = vec![false; self.jobs.len()];
        self.hits(signature, measure, steps).for_each(|cell| is_hit[cell.job as usize] = true);
        (0..is_hit.len()).filter(|job| is_hit[*job]).collect()
    }

    /// The hits and the runs of these jobs.
    pub fn rate(&self, signature: usize, measure: Measure, jobs: &[usize], steps: Range<usize>) -> (u32, u32) {
        let mut is_wanted = vec![false; self.jobs.len()];
        jobs.iter().for_each(|job| is_wanted[*job] = true);
        let cells = self.cells(signature, steps.clone()).iter().filter(|cell| is_wanted[cell.job as usize]);
        let known = jobs.iter().map(|job| self.known_runs(*job, steps.clone())).sum::<u32>();
        let (hits, correction) =
            cells.fold((0, 0), |(hits, runs), cell| (hits + cell.hits(measure), runs + cell.run_correction(measure)));
        (hits, known.saturating_add_signed(correction))
    }
}
