//! Runs the report's queries.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use anyhow::Result;
use chrono::TimeDelta;
use datafusion::prelude::{Expr, ident};
use serde::Deserialize;

use super::grid::Grid;
use super::{Coverage, Extras, Ranked, Report, StreamCoverage, Tally, wording};
use crate::model::{JobType, Outcome, Time};
use crate::query::{Selection, Session, View, one_of, text_param};
use crate::review::waivers::Waivers;
use crate::review::{Gate, Review, Streams, flakes};

const COVERAGE: &str = include_str!("../../queries/internal/coverage.sql");
const TREND: &str = include_str!("../../queries/internal/trend.sql");
const SILENT_JOBS: &str = include_str!("../../queries/internal/silent_jobs.sql");

const RANKED: [&str; 2] = ["namespace", "operator"];
const DEFAULT_WINDOW: TimeDelta = TimeDelta::days(7);
const STALE_AFTER: TimeDelta = TimeDelta::hours(48);
const MAX_TREND_BARS: i64 = 15;
/// A grid is most of a card's size, so this keeps the page small.
const MAX_GRIDS: usize = 16;

pub struct Request<'a> {
    pub selection: Selection,
    pub left_out: Vec<(JobType, i64)>,
    pub known: &'a Waivers,
    pub now: Time,
}

pub async fn load(session: &Session, request: Request<'_>) -> Result<Report> {
    let Request { mut selection, left_out, known, now } = request;
    // A dump's time says nothing about how fresh CI's runs are, unless dumps are all there is.
    let newest = "SELECT coalesce(max(started_at) FILTER (WHERE job_type <> 'local'), max(started_at)) FROM runs";
    let newest = session.view(&selection).await?.rows::<(Option<Time>,)>(newest).await?.pop().and_then(|(time,)| time);
    if selection.since.is_none() && selection.payloads.is_empty() && selection.runs.is_empty() {
        selection.since = newest.map(|newest| newest - DEFAULT_WINDOW);
    }
    let streams = Streams::load(session, &selection, false).await?;
    let review = Review::of(session, &streams, &selection, known).await?;
    let payloads = || one_of("payload", review.judged.iter().map(|judged| judged.payload()));
    let of_payloads = review.judged.iter().map(|judged| judged.payload().to_owned()).collect();
    let of_payloads = session.view(&Selection { payloads: of_payloads, ..selection.with_history() }).await?;
    let mut silent: Vec<(String, String)> = of_payloads.rows_where(SILENT_JOBS, payloads()).await?;
    silent.sort();
    let flakes = flakes::list(session, &streams, &selection, &review.judged).await?;

    let view = session.view(&selection).await?;
    let mut coverage: Coverage = view.rows(COVERAGE).await?.pop().unwrap_or_default();
    (coverage.since, coverage.until) = (selection.since, selection.until);
    coverage.stale = selection.until.is_none() && newest.is_some_and(|newest| now - newest > STALE_AFTER);
    coverage.unknown_runs = coverage.runs - coverage.observed_runs;
    (coverage.runs_without_payload, coverage.runs_left_out) =
        (streams.runs_without_payload, left_out.into_iter().collect());
    coverage.streams.extend(review.judged.iter().map(|judged| StreamCoverage {
        stream: judged.stream.name.clone(),
        payload: judged.payload().to_owned(),
        enough_data: review.gate_of(judged) != Gate::InsufficientData,
        unreported_jobs: judged.unreported_jobs().into_iter().map(str::to_owned).collect(),
        silent_blocking_jobs:
            silent.iter().filter(|(payload, _)| payload == judged.payload()).map(|(_, job)| job.clone()).collect(),
    }));
    let mut extras = Extras { namespaces: namespace_outcomes(&view, payloads()).await?, ..extras(&review, &selection) };
    let waived = flakes.iter().filter_map(|flake| {
        Some((flake.signature.clone(), known.waiver(&flake.signature).filter(|waiver| !waiver.expired)?.bug.clone()))
    });
    extras.bugs.extend(waived);
    let [namespaces, operators] = rankings(&view, &selection, newest).await?;
    // Old runs say nothing about tonight.
    let gate = review.gate().max(if coverage.stale { Gate::InsufficientData } else { Gate::Pass });
    let (findings, version) = (review.findings, env!("CARGO_PKG_VERSION"));
    let mut report =
        Report { verdict: String::new(), coverage, findings, flakes, namespaces, operators, gate, version, extras };
    report.verdict = wording::verdict(&report);
    Ok(report)
}

fn extras(review: &Review, selection: &Selection) -> Extras {
    let grid = |finding: &crate::review::Finding| {
        let judged = review.judged.iter().find(|judged| judged.stream.name == finding.stream)?;
        Some((finding.id.clone(), Grid::of(finding, judged, &review.details)))
    };
    let fixed = review.fixed.iter().filter(|finding| finding.change.is_some());
    let (window_flags, other_flags) = wording::flags(selection);
    Extras {
        grids: review.findings.iter().take(MAX_GRIDS).filter_map(grid).collect(),
        just_fixed: fixed.count(),
        window_flags,
        other_flags,
        ..Extras::default()
    }
}

/// Every namespace of the window, with the worst outcome that it had in the judged payloads.
async fn namespace_outcomes(view: &View, judged: Expr) -> Result<BTreeMap<String, Option<Outcome>>> {
    // Those with a generated name would make a new test in every run.
    let names = "SELECT namespace FROM namespaces UNION SELECT coalesce(namespace, 'unknown') FROM counted_breakages";
    let names = view.rows::<(String,)>(names).await?.into_iter().map(|(name,)| name);
    let stable = names.filter(|name| name.ends_with('*') || crate::model::names::fold_namespace(name, false).is_none());
    let mut outcomes: BTreeMap<_, _> = stable.map(|name| (name, None)).collect();
    let seen = "SELECT DISTINCT payload, coalesce(namespace, 'unknown'), outcome FROM counted_breakages b JOIN runs r ON b.run_id = r.run_id";
    for (_, namespace, outcome) in
        view.rows_where::<(Option<String>, String, Outcome)>(seen, judged.or(ident("payload").is_null())).await?
    {
        let worst = outcomes.entry(namespace).or_default();
        *worst = Some(outcome).max(*worst);
    }
    Ok(outcomes)
}

#[derive(Deserialize)]
struct Day {
    /// `None` for the day's known runs.
    key: Option<String>,
    /// Days since 1970.
    day: i64,
    runs: i64,
    blocked: i64,
}

/// The days of each namespace, or of each operator.
#[derive(Default)]
struct Days(HashMap<Option<String>, Vec<Day>>);

impl Days {
    async fn load(view: &View, by: &str) -> Result<Self> {
        let mut days = Self::default();
        for day in view.collect::<Day>(view.plan(TREND, text_param("by", by)).await?).await? {
            days.0.entry(day.key.clone()).or_default().push(day);
        }
        Ok(days)
    }

    fn of(&self, key: Option<&str>) -> &[Day] {
        self.0.get(&key.map(str::to_owned)).map_or(&[], Vec::as_slice)
    }

    fn tally(&self, key: &str, range: Range<i64>) -> Tally {
        let of = |key| self.of(key).iter().filter(|day| range.contains(&day.day));
        let affected_runs = of(Some(key)).map(|day| day.runs).sum();
        Tally {
            from: range.start.checked_mul(86_400).and_then(|seconds| Time::from_timestamp(seconds, 0)),
            blocked_runs: of(Some(key)).map(|day| day.blocked).sum(),
            affected_runs,
            observed_runs: of(None).map(|day| day.runs).sum::<i64>().max(affected_runs),
        }
    }

    fn trend(&self, key: &str) -> Vec<Tally> {
        let days = || self.of(None).iter().map(|day| day.day);
        let Some((first, last)) = days().min().zip(days().max()) else { return Vec::new() };
        let width = (last - first) / MAX_TREND_BARS + 1;
        (first..=last).step_by(width as usize).map(|day| self.tally(key, day..day + width)).collect()
    }
}

/// The namespaces and the operators of the view's selection, with their trends and the window before.
async fn rankings(view: &View, selection: &Selection, newest: Option<Time>) -> Result<[Vec<Ranked>; 2]> {
    let mut rankings: [Vec<Ranked>; 2] = Default::default();
    for (ranking, by) in rankings.iter_mut().zip(RANKED) {
        *ranking = view.collect(view.ranking(by, None).await?).await?;
        let days = Days::load(view, by).await?;
        for row in ranking {
            row.trend = days.trend(&row.key);
            row.named.insert(by, row.key.clone());
        }
    }
    let Some((since, end)) = selection.since.zip(selection.until.or(newest)) else { return Ok(rankings) };
    let view = &view
        .session()
        .view(&Selection { since: since.checked_sub_signed(end - since), until: Some(since), ..selection.clone() })
        .await?;
    for (ranking, by) in rankings.iter_mut().zip(RANKED) {
        let days = Days::load(view, by).await?;
        for row in ranking {
            row.before = Some(days.tally(&row.key, i64::MIN..i64::MAX)).filter(|before| before.observed_runs > 0);
        }
    }
    Ok(rankings)
}
