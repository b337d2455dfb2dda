//! The geometry of a ranking's trend. The template draws it.

use super::ranking::Period;

pub const WIDTH: f64 = 96.0;
pub const HEIGHT: f64 = 28.0;
/// One hit must stay visible among thousands of runs.
const MIN_HEIGHT: f64 = 2.0;
const MAX_PITCH: f64 = 16.0;

/// One part of the window. Its heights are shares of its runs, and the row's highest share fills the chart.
pub struct Bar {
    pub x: f64,
    pub width: f64,
    pub blocked: f64,
    pub affected: f64,
    pub has_runs: bool,
    pub title: String,
}

pub fn bars(trend: &[Period]) -> Vec<Bar> {
    let share = |runs: i64, period: &Period| runs as f64 / period.observed_runs.max(1) as f64;
    let highest = trend.iter().map(|period| share(period.affected_runs, period)).fold(0.0, f64::max);
    let pitch = (WIDTH / trend.len().max(1) as f64).floor().min(MAX_PITCH);
    let bar = |(position, period): (usize, &Period)| {
        let height = |runs: i64| match runs {
            0 => 0.0,
            _ => (share(runs, period) / highest * HEIGHT).round().max(MIN_HEIGHT),
        };
        let Period { from, blocked_runs, affected_runs, observed_runs } = *period;
        let day = from.map(|from| from.date_naive().to_string()).unwrap_or_default();
        Bar {
            x: position as f64 * pitch,
            width: pitch - 1.0,
            blocked: height(blocked_runs),
            affected: height(affected_runs),
            has_runs: observed_runs > 0,
            title: format!("{day}: {affected_runs} of {observed_runs} runs affected, {blocked_runs} blocked"),
        }
    };
    trend.iter().enumerate().map(bar).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bar_is_a_share_of_its_days_runs_and_not_a_count() {
        let day = |affected_runs, observed_runs| Period { from: None, blocked_runs: 0, affected_runs, observed_runs };
        let bars = bars(&[day(2, 10), day(10, 100), day(1, 5000), day(0, 0)]);
        assert_eq!(bars.iter().map(|bar| bar.affected).collect::<Vec<_>>(), [HEIGHT, HEIGHT / 2.0, MIN_HEIGHT, 0.0]);
    }
}
