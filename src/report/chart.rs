//! The geometry of the rankings' bars and trends. The template draws it.

use super::{Ranked, Tally};

pub const TREND_HEIGHT: f64 = 22.0;
const TREND_WIDTH: f64 = 96.0;

/// The lengths of a ranking's bar, out of 100 for the longest.
pub struct Bar {
    pub blocked: f64,
    pub affected: f64,
}

pub fn bar(row: &Ranked, ranking: &[Ranked]) -> Bar {
    let longest = ranking.iter().map(|row| row.affected_runs).max().unwrap_or(1).max(1) as f64;
    let length = |runs: i64| (runs as f64 / longest * 1000.0).round() / 10.0;
    Bar { blocked: length(row.blocked_runs), affected: length(row.affected_runs) }
}

/// One part of the window. A full height is every known run of that part.
pub struct Column {
    pub x: f64,
    pub width: f64,
    pub blocked: f64,
    pub affected: f64,
    pub has_runs: bool,
    pub title: String,
}

pub fn trend(tallies: &[Tally]) -> Vec<Column> {
    let pitch = (TREND_WIDTH / tallies.len().max(1) as f64).floor().min(16.0);
    let column = |(position, tally): (usize, &Tally)| {
        // One hit must stay visible among thousands of runs.
        let height = |runs: i64| {
            if runs == 0 { 0.0 } else { (runs as f64 / tally.observed_runs as f64 * TREND_HEIGHT).round().max(2.0) }
        };
        let day = tally.from.map(|from| from.date_naive().to_string()).unwrap_or_default();
        Column {
            x: position as f64 * pitch,
            width: pitch - 1.0,
            blocked: height(tally.blocked_runs),
            affected: height(tally.affected_runs),
            has_runs: tally.observed_runs > 0,
            title: format!(
                "{day}: affected in {}/{} runs, blocked in {}",
                tally.affected_runs, tally.observed_runs, tally.blocked_runs
            ),
        }
    };
    tallies.iter().enumerate().map(column).collect()
}
