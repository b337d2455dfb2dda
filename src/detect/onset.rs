//! The first bad payload: the split of the history that best explains the hits.

use std::ops::{Range, RangeInclusive};

use super::history::{History, Measure};

/// Splits whose log-likelihood is within this of the best are in the range.
const RANGE_WIDTH: f64 = 3.0;

#[derive(Debug, Clone, PartialEq)]
pub struct Onset {
    pub first_bad: usize,
    /// The steps that may also be the first bad one. Those on which the jobs did not run widen it.
    pub range: RangeInclusive<usize>,
    /// The last step before `first_bad` on which the jobs ran clean.
    pub last_good: Option<usize>,
}

fn log_likelihood(hits: u32, runs: u32) -> f64 {
    let term = |count: u32| if count == 0 { 0.0 } else { f64::from(count) * (f64::from(count) / f64::from(runs)).ln() };
    term(hits) + term(runs - hits)
}

/// `None` if no split has a higher rate after it than before it.
pub fn find(history: &History, signature: usize, measure: Measure, steps: Range<usize>) -> Option<Onset> {
    let jobs = history.jobs_hit(signature, measure, steps.clone());
    let rates: Vec<_> = steps.clone().map(|step| history.rate(signature, measure, &jobs, step..step + 1)).collect();
    let (all_hits, all_runs) = rates.iter().fold((0, 0), |(hits, runs), rate| (hits + rate.hits, runs + rate.runs));
    let (mut hits, mut runs, mut splits) = (0, 0, Vec::new());
    for (step, rate) in steps.clone().zip(&rates) {
        let (later_hits, later_runs) = (all_hits - hits, all_runs - runs);
        if u64::from(later_hits) * u64::from(runs) > u64::from(hits) * u64::from(later_runs) {
            splits.push((step, log_likelihood(hits, runs) + log_likelihood(later_hits, later_runs)));
        }
        (hits, runs) = (hits + rate.hits, runs + rate.runs);
    }
    // Of equal ones `max_by` takes the last, which is the first payload that really showed it.
    let (first_bad, best) = splits.iter().copied().max_by(|a, b| a.1.total_cmp(&b.1))?;
    splits.retain(|(_, likelihood)| *likelihood >= best - RANGE_WIDTH);
    let last_good = rates[..first_bad - steps.start].iter().rposition(|rate| rate.hits == 0 && rate.runs > 0);
    Some(Onset {
        first_bad,
        range: splits.first()?.0..=splits.last()?.0,
        last_good: last_good.map(|offset| steps.start + offset),
    })
}
