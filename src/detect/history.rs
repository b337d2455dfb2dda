//! One stream's counts, payload by payload.

use std::ops::Range;

use crate::model::{Time, vocabulary};

vocabulary! { "snake_case",
    /// What counts as a hit.
    Measure {
        Blocked,
        /// Denied, whatever followed.
        Seen,
    }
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

/// The runs of one job on one step.
#[derive(Debug, Clone, Copy)]
pub struct JobStep {
    pub step: u32,
    pub job: u32,
    /// Zero if it ran, and no run could be read.
    pub known_runs: u32,
}

/// So many hits in so many runs.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Rate {
    pub hits: u32,
    pub runs: u32,
}

impl Rate {
    /// Whether there are runs, and each is a hit.
    pub fn is_full(self) -> bool {
        self.runs > 0 && self.hits == self.runs
    }

    pub fn reaches(self, percent: u32) -> bool {
        self.hits * 100 >= self.runs * percent
    }
}

#[derive(Debug, Clone, Default)]
pub struct History {
    /// Oldest first.
    pub steps: Vec<Step>,
    pub jobs: Vec<String>,
    pub signatures: Vec<String>,
    /// For each job, the steps on which it ran, each with its known runs up to and including that step.
    totals: Vec<Vec<(u32, u32)>>,
    /// For each signature, its cells by step.
    cells: Vec<Vec<Cell>>,
}

impl History {
    /// `cells` has a list for each signature. Entries for the same job and step add up.
    pub fn new(
        steps: Vec<Step>,
        jobs: Vec<String>,
        signatures: Vec<String>,
        mut job_steps: Vec<JobStep>,
        mut cells: Vec<Vec<Cell>>,
    ) -> Self {
        job_steps.sort_unstable_by_key(|ran| ran.step);
        let mut totals: Vec<Vec<(u32, u32)>> = vec![Vec::new(); jobs.len()];
        for JobStep { step, job, known_runs } in job_steps {
            let of_job = &mut totals[job as usize];
            let total = of_job.last().map_or(0, |(_, total)| *total) + known_runs;
            of_job.pop_if(|(last, _)| *last == step);
            of_job.push((step, total));
        }
        cells.iter_mut().for_each(|cells| cells.sort_unstable_by_key(|cell| (cell.step, cell.job)));
        Self { steps, jobs, signatures, totals, cells }
    }

    fn totals_before(&self, job: usize, end: usize) -> &[(u32, u32)] {
        let totals = &self.totals[job];
        &totals[..totals.partition_point(|(step, _)| (*step as usize) < end)]
    }

    pub fn known_runs(&self, job: usize, steps: Range<usize>) -> u32 {
        let before = |end| self.totals_before(job, end).last().map_or(0, |(_, total)| *total);
        before(steps.end).saturating_sub(before(steps.start))
    }

    /// The steps before `end` on which the job ran, readably or not, newest first.
    pub fn steps_of(&self, job: usize, end: usize) -> impl Iterator<Item = usize> {
        self.totals_before(job, end).iter().rev().map(|(step, _)| *step as usize)
    }

    pub fn cells(&self, signature: usize, steps: Range<usize>) -> &[Cell] {
        let cells = &self.cells[signature];
        let cells = &cells[cells.partition_point(|cell| (cell.step as usize) < steps.start)..];
        &cells[..cells.partition_point(|cell| (cell.step as usize) < steps.end)]
    }

    /// The step of each cell that has a hit, oldest first.
    pub fn steps_hit(
        &self,
        signature: usize,
        measure: Measure,
        steps: Range<usize>,
    ) -> impl DoubleEndedIterator<Item = usize> {
        self.cells(signature, steps).iter().filter(move |cell| cell.hits(measure) > 0).map(|cell| cell.step as usize)
    }

    pub fn has_hit(&self, signature: usize, measure: Measure, steps: Range<usize>) -> bool {
        self.steps_hit(signature, measure, steps).next().is_some()
    }

    /// The jobs that have a hit, in order.
    pub fn jobs_hit(&self, signature: usize, measure: Measure, steps: Range<usize>) -> Vec<usize> {
        let mut is_hit = vec![false; self.jobs.len()];
        for cell in self.cells(signature, steps) {
            is_hit[cell.job as usize] |= cell.hits(measure) > 0;
        }
        (0..is_hit.len()).filter(|job| is_hit[*job]).collect()
    }

    /// The hits and the runs of these jobs, which must be in order.
    pub fn rate(&self, signature: usize, measure: Measure, jobs: &[usize], steps: Range<usize>) -> Rate {
        let known = jobs.iter().map(|job| self.known_runs(*job, steps.clone())).sum::<u32>();
        let cells = self.cells(signature, steps).iter().filter(|cell| jobs.binary_search(&(cell.job as usize)).is_ok());
        let (hits, correction) =
            cells.fold((0, 0), |(hits, runs), cell| (hits + cell.hits(measure), runs + cell.run_correction(measure)));
        Rate { hits, runs: known.saturating_add_signed(correction) }
    }

    /// The job's rate of blocks on each of `steps` where it has one, newest first.
    pub fn blocks_of_job(
        &self,
        signature: usize,
        job: usize,
        steps: Range<usize>,
    ) -> impl Iterator<Item = (usize, Rate)> {
        self.steps_of(job, steps.end)
            .take_while(move |step| *step >= steps.start)
            .map(move |step| (step, self.rate(signature, Measure::Blocked, &[job], step..step + 1)))
            .filter(|(_, blocks)| blocks.runs > 0)
    }
}
