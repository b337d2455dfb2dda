//! The verdicts of one payload against the payloads before it. The first rule that fits names the verdict.

use std::collections::BTreeMap;

use super::compare::Comparison;
use super::history::{History, Measure};
use super::stats::{Stratum, discovery_cutoff, exact_test, exceeds_share};
use super::{FALSE_DISCOVERY_RATE, Verdict};

/// For each signature that has one, its verdict and the first step of the sample that gave it.
pub type Verdicts = BTreeMap<usize, (Verdict, usize)>;

/// The samples of the newest one, two and three payloads, as far as the history allows.
pub fn windows(history: &History, step: usize) -> Vec<Comparison<'_>> {
    (0..=step.min(2)).map(|back| Comparison::new(history, step - back..step + 1, step - back)).collect()
}

fn matched_hits(strata: &[Stratum]) -> u32 {
    strata.iter().filter(|job| job.is_matched()).map(|job| job.sample_hits).sum()
}

/// The verdicts that open a finding.
pub fn regressions(history: &History, windows: &[Comparison]) -> Verdicts {
    let newest = windows[0].sample.clone();
    let odd_windows = || windows.iter().step_by(2);
    let mut verdicts = Verdicts::new();
    for signature in 0..history.signatures.len() {
        if history.hits(signature, Measure::Blocked, newest.clone()).next().is_none() {
            continue;
        }
        let blocks = |window: &Comparison| matched_hits(&window.strata(signature, Measure::Blocked));
        let is_new = |window: &&Comparison| !window.has_baseline_hit(signature, Measure::Seen) && blocks(window) > 0;
        let always_blocks = |window: &&Comparison| {
            !window.has_baseline_hit(signature, Measure::Blocked)
                && blocks(window) >= 2
                && blocks(window) == matched_hits(&window.strata(signature, Measure::Seen))
        };
        let new = odd_windows().find(is_new).map(|window| (Verdict::NewBlocking, window));
        let found = new.or_else(|| windows.iter().find(always_blocks).map(|window| (Verdict::NowBlocking, window)));
        verdicts.extend(found.map(|(verdict, window)| (signature, (verdict, window.sample.start))));
    }
    for (measure, verdict) in [(Measure::Blocked, Verdict::BlocksMore), (Measure::Seen, Verdict::FlakesMore)] {
        for window in odd_windows() {
            for signature in discoveries(history, window, measure) {
                verdicts.entry(signature).or_insert((verdict, window.sample.start));
            }
        }
    }
    verdicts
}

/// The signatures whose rise survives Benjamini-Hochberg over all that have a hit on either side.
fn discoveries(history: &History, window: &Comparison, measure: Measure) -> Vec<usize> {
    let signatures = || 0..history.signatures.len();
    let p_value = |signature| {
        history.hits(signature, measure, window.sample.clone()).next()?;
        let mut strata = window.strata(signature, measure);
        strata.retain(|job| job.sample_hits + job.baseline_hits > 0);
        // A p-value above the rate is never rejected, and does not change the rank of one that may be.
        Some((
            signature,
            exceeds_share(&strata).then(|| exact_test(&strata)).filter(|p| *p <= FALSE_DISCOVERY_RATE + 1e-12)?,
        ))
    };
    let small: Vec<(usize, f64)> = signatures().filter_map(p_value).collect();
    if small.is_empty() {
        return Vec::new();
    }
    let tests = signatures().filter(|signature| window.involves(*signature, measure)).count();
    let cutoff = discovery_cutoff(small.iter().map(|(_, p)| *p).collect(), tests, FALSE_DISCOVERY_RATE);
    small.into_iter().filter(|(_, p)| Some(*p) <= cutoff).map(|(signature, _)| signature).collect()
}

/// What is worth a row although it is no regression, and the measure to show it by.
pub fn remark(window: &Comparison, signature: usize) -> Option<(Verdict, Measure)> {
    let blocks = window.strata(signature, Measure::Blocked);
    if blocks.iter().any(|job| job.sample_hits > 0) {
        return match matched_hits(&blocks) {
            0 => Some((Verdict::NoBaseline, Measure::Blocked)),
            _ => (!window.has_baseline_hit(signature, Measure::Blocked)).then_some((Verdict::Watch, Measure::Blocked)),
        };
    }
    let is_new = matched_hits(&window.strata(signature, Measure::Seen)) > 0
        && !window.has_baseline_hit(signature, Measure::Seen);
    is_new.then_some((Verdict::Watch, Measure::Seen))
}
