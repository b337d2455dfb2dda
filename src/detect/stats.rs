//! The exact test, its correction for many signatures, and how many clean runs show a fix.

use std::sync::LazyLock;

use statrs::function::beta::inv_beta_reg;
use statrs::function::factorial::ln_factorial;

/// One job's hits and runs on both sides.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Stratum {
    pub sample_hits: u32,
    pub sample_runs: u32,
    pub baseline_hits: u32,
    pub baseline_runs: u32,
}

impl Stratum {
    pub fn is_matched(&self) -> bool {
        self.sample_runs > 0 && self.baseline_runs > 0
    }
}

/// The logarithm of "n choose k". A replay takes millions of these, nearly all of small numbers.
fn ln_binomial(n: u64, k: u64) -> f64 {
    static SMALL: LazyLock<Vec<f64>> = LazyLock::new(|| (0..1024).map(ln_factorial).collect());
    let of = |n: u64| SMALL.get(n as usize).copied().unwrap_or_else(|| ln_factorial(n));
    of(n) - of(k) - of(n - k)
}

/// The chance of at least as many hits in the sample, if within each job a hit is as likely on either side.
pub fn exact_test(strata: &[Stratum]) -> f64 {
    let observed: usize = strata.iter().filter(|job| job.is_matched()).map(|job| job.sample_hits as usize).sum();
    if observed == 0 {
        return 1.0;
    }
    // The distribution of the total so far, whose last entry is "the observed total or more".
    let (mut total, mut next) = (vec![0.0; observed + 1], vec![0.0; observed + 1]);
    total[0] = 1.0;
    for job in strata.iter().filter(|job| job.is_matched()) {
        let [n, m, hits] = [job.sample_runs, job.baseline_runs, job.sample_hits + job.baseline_hits].map(u64::from);
        next.fill(0.0);
        for k in hits.saturating_sub(m)..=hits.min(n) {
            let chance = (ln_binomial(n, k) + ln_binomial(m, hits - k) - ln_binomial(n + m, hits)).exp();
            for (before, weight) in total.iter().enumerate() {
                next[(before + k as usize).min(observed)] += weight * chance;
            }
        }
        std::mem::swap(&mut total, &mut next);
    }
    total[observed].min(1.0)
}

/// Whether the sample's hits exceed its share by a standard deviation. If not, the p-value is far above any threshold.
pub fn exceeds_share(strata: &[Stratum]) -> bool {
    let (mut excess, mut variance) = (0.0, 0.0);
    for job in strata.iter().filter(|job| job.is_matched()) {
        let [runs, hits] = [job.sample_runs + job.baseline_runs, job.sample_hits + job.baseline_hits].map(f64::from);
        let share = f64::from(job.sample_runs) / runs;
        excess += f64::from(job.sample_hits) - share * hits;
        variance += hits * share * (1.0 - share) * (runs - hits) / (runs - 1.0);
    }
    excess > 0.0 && excess * excess >= variance
}

/// The greatest p-value that Benjamini-Hochberg rejects among `tests`, given the smallest of their p-values.
pub fn discovery_cutoff(mut p_values: Vec<f64>, tests: usize, rate: f64) -> Option<f64> {
    p_values.sort_by(f64::total_cmp);
    // Without the margin, rounding would decide a p-value that is exactly on the line.
    let passes = |(rank, p): &(usize, f64)| *p <= rate * (rank + 1) as f64 / tests as f64 + 1e-12;
    p_values.into_iter().enumerate().rfind(passes).map(|(_, p)| p)
}

/// How many clean runs in a row have a chance of at most 1% at the 95% lower bound of the rate so far.
pub fn clean_runs_for_fix(hits: u32, runs: u32) -> u32 {
    let lower_bound = inv_beta_reg(f64::from(hits), f64::from(runs - hits + 1), 0.05);
    (0.01_f64.ln() / (1.0 - lower_bound).ln()).ceil() as u32
}

#[cfg(test)]
mod tests {
    use super::*;

    fn p_value(jobs: &[[u32; 4]]) -> f64 {
        let stratum = |&[sample_hits, sample_runs, baseline_hits, baseline_runs]: &[u32; 4]| Stratum {
            sample_hits,
            sample_runs,
            baseline_hits,
            baseline_runs,
        };
        exact_test(&jobs.iter().map(stratum).collect::<Vec<_>>())
    }

    #[test]
    fn the_exact_test_gives_the_known_values() {
        for (jobs, expected) in [
            (&[[1, 1, 0, 1]][..], 0.5),
            (&[[4, 10, 3, 50]], 0.011484),
            (&[[1, 1, 0, 9], [1, 1, 0, 19]], 0.005),
            // Pooling these two jobs would give 0.00005.
            (&[[5, 10, 5, 10], [0, 2, 0, 190]], 0.671859),
            (&[[3, 3, 0, 0]], 1.0),
            (&[[1, 1, 1, 1999]], 0.001),
        ] {
            assert!((p_value(jobs) - expected).abs() < 1e-6, "{jobs:?}: {}", p_value(jobs));
        }
    }

    #[test]
    fn the_shortcut_passes_over_no_small_p_value() {
        let mut dice = fastrand::Rng::with_seed(1);
        let job = |dice: &mut fastrand::Rng, rate: f64| {
            let (sample_runs, baseline_runs) = (dice.u32(0..12), dice.u32(0..60));
            let mut hits = |runs| (0..runs).filter(|_| dice.f64() < rate).count() as u32;
            Stratum { sample_hits: hits(sample_runs), sample_runs, baseline_hits: hits(baseline_runs), baseline_runs }
        };
        let mut least = 1.0_f64;
        for _ in 0..20_000 {
            let rate = [0.005, 0.05, 0.5, 0.95, 0.995][dice.usize(..5)];
            let strata: Vec<_> = (0..dice.usize(1..10)).map(|_| job(&mut dice, rate)).collect();
            if !exceeds_share(&strata) {
                least = least.min(exact_test(&strata));
            }
        }
        assert!((0.1..0.5).contains(&least), "{least}");
    }

    #[test]
    fn benjamini_hochberg_steps_up() {
        assert_eq!(discovery_cutoff(vec![0.029, 0.011, 0.021], 5, 0.05), Some(0.029));
        assert_eq!(discovery_cutoff(vec![0.011, 0.04], 5, 0.05), None);
    }

    #[test]
    fn rarer_flakes_need_more_clean_runs() {
        assert_eq!([(20, 20), (3, 3), (10, 100)].map(|(hits, runs)| clean_runs_for_fix(hits, runs)), [3, 11, 82]);
    }
}
