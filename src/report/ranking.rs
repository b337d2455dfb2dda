//! The namespaces and the operators by the runs that they were blocked in, with where each is heading.

use std::cmp::Ordering;
use std::collections::HashMap;
use std::fmt;
use std::ops::Range;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::model::Time;
use crate::query::{Selection, View, text_param};

const TREND: &str = include_str!("../../queries/internal/trend.sql");

const MAX_TREND_BARS: i64 = 15;
const SECONDS_A_DAY: i64 = 86_400;

pub struct Rankings {
    pub namespaces: Vec<Ranked>,
    pub operators: Vec<Ranked>,
}

#[derive(Serialize, Deserialize)]
pub struct Ranked {
    /// The namespace or the operator.
    #[serde(skip_serializing)]
    pub key: String,
    pub blocked_runs: i64,
    pub healed_runs: i64,
    pub affected_runs: i64,
    pub observed_runs: i64,
    pub failed_runs: i64,
    pub failed_unblocked_runs: i64,
    /// The same counts in the window before, if that has known runs.
    #[serde(skip_deserializing)]
    pub before: Option<Period>,
    /// Equal parts of the window, oldest first.
    #[serde(skip_deserializing)]
    pub trend: Vec<Period>,
}

/// The runs of a stretch of days.
#[derive(Serialize, Clone, Copy)]
pub struct Period {
    pub from: Option<Time>,
    pub blocked_runs: i64,
    pub affected_runs: i64,
    pub observed_runs: i64,
}

impl Rankings {
    /// `end` is where the window ends. The window before it is as long.
    pub async fn load(window: &View, selection: &Selection, end: Option<Time>) -> Result<Self> {
        let before = match selection.since.zip(end) {
            Some((since, end)) => {
                let earlier =
                    Selection { since: since.checked_sub_signed(end - since), until: Some(since), ..selection.clone() };
                Some(window.session().view(&earlier).await?)
            }
            None => None,
        };
        Ok(Self {
            namespaces: ranking("namespace", window, before.as_ref()).await?,
            operators: ranking("operator", window, before.as_ref()).await?,
        })
    }
}

async fn ranking(by: &str, window: &View, before: Option<&View>) -> Result<Vec<Ranked>> {
    let mut rows: Vec<Ranked> = window.collect(window.ranking(by, None).await?).await?;
    let days = Days::load(window, by).await?;
    let days_before = match before {
        Some(before) => Days::load(before, by).await?,
        None => Days::default(),
    };
    for row in &mut rows {
        row.trend = days.trend(&row.key);
        row.before = Some(days_before.period(&row.key, i64::MIN..i64::MAX)).filter(|before| before.observed_runs > 0);
    }
    Ok(rows)
}

#[derive(Deserialize)]
struct Day {
    /// `None` for the day's known runs.
    key: Option<String>,
    /// Days since 1970.
    day: i64,
    runs: i64,
    blocked: i64,
    /// The affected runs that are not known. As in the ranking, they count only for what they show.
    unknown: i64,
}

/// The days of each namespace, or of each operator.
#[derive(Default)]
struct Days {
    known_runs: Vec<Day>,
    by_key: HashMap<String, Vec<Day>>,
}

impl Days {
    async fn load(view: &View, by: &str) -> Result<Self> {
        let mut days = Self::default();
        for day in view.collect::<Day>(view.plan(TREND, text_param("by", by)).await?).await? {
            match &day.key {
                Some(key) => days.by_key.entry(key.clone()).or_default().push(day),
                None => days.known_runs.push(day),
            }
        }
        Ok(days)
    }

    fn period(&self, key: &str, range: Range<i64>) -> Period {
        let own = || self.by_key.get(key).into_iter().flatten().filter(|day| range.contains(&day.day));
        let known = self.known_runs.iter().filter(|day| range.contains(&day.day));
        Period {
            from: range.start.checked_mul(SECONDS_A_DAY).and_then(|seconds| Time::from_timestamp(seconds, 0)),
            blocked_runs: own().map(|day| day.blocked).sum(),
            affected_runs: own().map(|day| day.runs).sum(),
            observed_runs: known.map(|day| day.runs).chain(own().map(|day| day.unknown)).sum(),
        }
    }

    fn trend(&self, key: &str) -> Vec<Period> {
        let days = || self.known_runs.iter().map(|day| day.day);
        let Some((first, last)) = days().min().zip(days().max()) else { return Vec::new() };
        let width = (last - first) / MAX_TREND_BARS + 1;
        (first..=last).step_by(width as usize).map(|day| self.period(key, day..day + width)).collect()
    }
}

/// A share of runs, rounded as it is shown, so that an arrow never disagrees with the figures beside it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Share {
    tenths_of_percent: i64,
}

impl Share {
    fn of(hits: i64, runs: i64) -> Self {
        let tenths = hits as f64 * 1000.0 / runs.max(1) as f64;
        let rounded = if tenths < 100.0 { tenths.round() } else { (tenths / 10.0).round() * 10.0 };
        // One hit among thousands of runs is not none.
        Self { tenths_of_percent: (rounded as i64).max(hits.min(1)) }
    }
}

impl fmt::Display for Share {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}%", self.tenths_of_percent as f64 / 10.0)
    }
}

/// One count of a ranking's row, with how its share of runs moved since the window before.
pub struct Figure {
    pub hits: i64,
    pub runs: i64,
    before: Option<Share>,
}

impl Figure {
    /// `25%`, or `25% ▲ from 10%`
    pub fn movement(&self) -> String {
        let now = Share::of(self.hits, self.runs);
        match self.before.map(|before| (now.cmp(&before), before)) {
            None => now.to_string(),
            Some((Ordering::Greater, before)) => format!("{now} ▲\u{a0}from\u{a0}{before}"),
            Some((Ordering::Less, before)) => format!("{now} ▼\u{a0}from\u{a0}{before}"),
            Some((Ordering::Equal, _)) => format!("{now} as\u{a0}before"),
        }
    }
}

impl Ranked {
    pub fn blocked(&self) -> Figure {
        let before = self.before.map(|before| Share::of(before.blocked_runs, before.observed_runs));
        Figure { hits: self.blocked_runs, runs: self.observed_runs, before }
    }

    pub fn affected(&self) -> Figure {
        let before = self.before.map(|before| Share::of(before.affected_runs, before.observed_runs));
        Figure { hits: self.affected_runs, runs: self.observed_runs, before }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_arrow_follows_the_shares_that_stand_beside_it() {
        for (now, before, shown) in [
            ((10, 100), (5, 10), "10% ▼ from 50%"),
            ((3, 10), (20, 400), "30% ▲ from 5%"),
            ((333, 1000), (1, 3), "33% as before"),
            ((1, 5000), (0, 5000), "0.1% ▲ from 0%"),
        ] {
            let figure = Figure { hits: now.0, runs: now.1, before: Some(Share::of(before.0, before.1)) };
            assert_eq!(figure.movement().replace('\u{a0}', " "), shown);
        }
    }
}
