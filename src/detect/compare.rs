//! A sample of payloads against its baseline, job by job.

use std::ops::Range;

use chrono::TimeDelta;

use super::BASELINE_PAYLOADS;
use super::history::{History, Measure};
use super::stats::{Stratum, exact_test};

/// A job that is absent from the baseline borrows up to this many of its last known runs, from no further back than this.
const BORROWED_RUNS: u32 = 3;
const BORROWING_REACH: TimeDelta = TimeDelta::days(30);

pub struct Comparison<'a> {
    history: &'a History,
    pub sample: Range<usize>,
    baseline_end: usize,
    /// The first step of any job's baseline.
    pub earliest: usize,
    jobs: Vec<JobSides>,
}

struct JobSides {
    baseline_start: usize,
    /// Its known runs, with no hits.
    runs: Stratum,
}

/// Hits and runs of the matched jobs, on both sides.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Counts {
    pub sample_hits: u32,
    pub sample_runs: u32,
    pub baseline_hits: u32,
    pub baseline_runs: u32,
    /// `None` without a matched job.
    pub p_value: Option<f64>,
}

impl<'a> Comparison<'a> {
    /// The sample against the payloads that precede `baseline_end`.
    pub fn new(history: &'a History, sample: Range<usize>, baseline_end: usize) -> Self {
        let start = baseline_end.saturating_sub(BASELINE_PAYLOADS);
        let oldest = history.steps[sample.start].time.map(|time| time - BORROWING_REACH);
        let sides = |job| {
            let mut baseline_start = start;
            if history.known_runs(job, start..baseline_end) == 0 {
                for step in history
                    .steps_of(job, start)
                    .take_while(|step| oldest.is_some() && history.steps[*step].time >= oldest)
                {
                    if history.known_runs(job, baseline_start..baseline_end) >= BORROWED_RUNS {
                        break;
                    }
                    baseline_start = step;
                }
            }
            let (sample_runs, baseline_runs) =
                (history.known_runs(job, sample.clone()), history.known_runs(job, baseline_start..baseline_end));
            JobSides { baseline_start, runs: Stratum { sample_runs, baseline_runs, ..Stratum::default() } }
        };
        let jobs: Vec<_> = (0..history.jobs.len()).map(sides).collect();
        let earliest =
            jobs.iter().filter(|job| job.runs.sample_runs > 0).map(|job| job.baseline_start).fold(start, usize::min);
        Self { history, sample, baseline_end, earliest, jobs }
    }

    pub fn has_matched_job(&self) -> bool {
        self.jobs.iter().any(|job| job.runs.is_matched())
    }

    /// The jobs with a known run in the baseline and none in the sample.
    pub fn unreported_jobs(&self) -> impl Iterator<Item = usize> {
        let start = self.baseline_end.saturating_sub(BASELINE_PAYLOADS);
        let is_unreported = move |job: &JobSides| {
            job.runs.sample_runs == 0 && job.runs.baseline_runs > 0 && job.baseline_start == start
        };
        self.jobs.iter().enumerate().filter(move |(_, job)| is_unreported(job)).map(|(job, _)| job)
    }

    /// Whether the signature has a hit on either side.
    pub fn involves(&self, signature: usize, measure: Measure) -> bool {
        self.has_baseline_hit(signature, measure)
            || self.history.hits(signature, measure, self.sample.clone()).next().is_some()
    }

    pub fn has_baseline_hit(&self, signature: usize, measure: Measure) -> bool {
        let mut hits = self.history.hits(signature, measure, self.earliest..self.baseline_end);
        hits.any(|cell| cell.step as usize >= self.jobs[cell.job as usize].baseline_start)
    }

    /// One for each job.
    pub fn strata(&self, signature: usize, measure: Measure) -> Vec<Stratum> {
        let mut strata: Vec<_> = self.jobs.iter().map(|job| job.runs).collect();
        for cell in self.history.cells(signature, self.earliest..self.sample.end) {
            let (step, job) = (cell.step as usize, &mut strata[cell.job as usize]);
            let (hits, runs) = match step {
                _ if step >= self.sample.start => (&mut job.sample_hits, &mut job.sample_runs),
                _ if (self.jobs[cell.job as usize].baseline_start..self.baseline_end).contains(&step) => {
                    (&mut job.baseline_hits, &mut job.baseline_runs)
                }
                _ => continue,
            };
            *hits += cell.hits(measure);
            *runs = runs.saturating_add_signed(cell.run_correction(measure));
        }
        strata
    }

    /// The counts of the matched jobs, or of all jobs where the hits are in none of those.
    pub fn counts(&self, signature: usize, measure: Measure) -> Counts {
        let mut strata = self.strata(signature, measure);
        let is_compared = strata.iter().any(|job| job.is_matched() && job.sample_hits + job.baseline_hits > 0)
            || strata.iter().all(|job| job.sample_hits == 0);
        strata.retain(|job| if is_compared { job.is_matched() } else { job.sample_hits > 0 });
        let sum = |side: fn(&Stratum) -> u32| strata.iter().map(side).sum();
        Counts {
            sample_hits: sum(|job| job.sample_hits),
            sample_runs: sum(|job| job.sample_runs),
            baseline_hits: sum(|job| job.baseline_hits),
            baseline_runs: sum(|job| job.baseline_runs),
            p_value: strata.iter().any(Stratum::is_matched).then(|| exact_test(&strata)),
        }
    }
}
