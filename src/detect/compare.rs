//! A sample of payloads against its baseline, job by job.

use std::ops::Range;

use chrono::TimeDelta;

use super::history::{History, Measure};
use super::stats::{Stratum, exact_test};

/// How many payloads before the sample are its baseline.
pub const BASELINE_PAYLOADS: usize = 20;
/// How many payloads before the sample say whether a signature is new.
pub const PAST_PAYLOADS: usize = 60;
/// A job that is absent from the baseline borrows up to this many of its last known runs, from no further back than this.
const BORROWED_RUNS: u32 = 3;
pub const BORROWING_REACH: TimeDelta = TimeDelta::days(30);

pub struct Comparison<'a> {
    history: &'a History,
    pub sample: Range<usize>,
    pub baseline_end: usize,
    /// The first step of any job's baseline.
    pub earliest: usize,
    jobs: Vec<JobSides>,
}

struct JobSides {
    baseline_start: usize,
    /// Its known runs, with no hits.
    runs: Stratum,
}

/// What the payloads before a sample say of one signature.
#[derive(Default)]
pub struct Past {
    pub was_seen: bool,
    pub was_blocked: bool,
    /// The jobs that were blocked in every known run. They show neither that it is old nor that it is new, and the
    /// other two fields leave them out.
    pub never_good_jobs: Vec<usize>,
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
        let cells = self.history.cells(signature, self.earliest..self.baseline_end);
        self.history.has_hit(signature, measure, self.sample.clone())
            || cells
                .iter()
                .any(|cell| cell.hits(measure) > 0 && cell.step as usize >= self.jobs[cell.job as usize].baseline_start)
    }

    /// The steps of a job's past, which also holds the runs that it has borrowed.
    pub fn past_steps(&self, job: usize) -> Range<usize> {
        self.baseline_end.saturating_sub(PAST_PAYLOADS).min(self.jobs[job].baseline_start)..self.baseline_end
    }

    /// The first step of any job's past.
    pub fn past_start(&self) -> usize {
        self.baseline_end.saturating_sub(PAST_PAYLOADS).min(self.earliest)
    }

    pub fn past(&self, signature: usize) -> Past {
        let mut past = Past::default();
        for job in self.history.jobs_hit(signature, Measure::Seen, self.past_start()..self.baseline_end) {
            let rate = |measure| self.history.rate(signature, measure, &[job], self.past_steps(job));
            let blocks = rate(Measure::Blocked);
            if blocks.is_full() {
                past.never_good_jobs.push(job);
            } else {
                past.was_blocked |= blocks.hits > 0;
                past.was_seen = past.was_seen || rate(Measure::Seen).hits > 0;
            }
        }
        past
    }

    /// The sample's hits in the matched jobs that have had a good run.
    pub fn comparable_hits(&self, signature: usize, measure: Measure, past: &Past) -> u32 {
        let strata = self.strata(signature, measure).into_iter().enumerate();
        let comparable = strata.filter(|(job, runs)| runs.is_matched() && !past.never_good_jobs.contains(job));
        comparable.map(|(_, runs)| runs.sample_hits).sum()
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
