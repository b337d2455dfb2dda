//! Runs the report's queries.

use anyhow::Result;
use chrono::TimeDelta;

use super::commands::Commands;
use super::content::Report;
use super::coverage::Coverage;
use super::grid::Grid;
use super::namespaces::Namespaces;
use super::ranking::Rankings;
use crate::model::{JobType, Time, Word};
use crate::query::{Selection, Session};
use crate::review::waivers::Waivers;
use crate::review::{Finding, Gate, Judged, Review, STALE_AFTER, Streams, flakes};

const DEFAULT_WINDOW: TimeDelta = TimeDelta::days(7);

pub struct Request<'a> {
    pub selection: Selection,
    /// The runs of each type that the selection leaves out by default.
    pub left_out: Vec<(Word<JobType>, i64)>,
    pub waivers: &'a Waivers,
    pub now: Time,
}

pub async fn load(session: &Session, request: Request<'_>) -> Result<Report> {
    let Request { mut selection, left_out, waivers, now } = request;
    let newest = newest_run(session, &selection).await?;
    if selection.since.is_none() && selection.payloads.is_empty() && selection.runs.is_empty() {
        selection.since = newest.map(|newest| newest - DEFAULT_WINDOW);
    }
    let streams = Streams::load(session, &selection, false).await?;
    let review = Review::of(session, &streams, &selection, waivers).await?;
    let window = session.view(&selection).await?;
    let judged_payloads: Vec<_> = review.judged.iter().map(Judged::payload).collect();
    let (flakes, counts, rankings, namespaces) = futures::try_join!(
        flakes::list(session, &streams, &selection, &review.judged),
        Coverage::load(&window, &selection, &review),
        Rankings::load(&window, &selection, selection.until.or(newest)),
        Namespaces::load(&window, &judged_payloads),
    )?;
    let coverage = Coverage {
        stale: selection.until.is_none() && newest.is_some_and(|newest| now - newest > STALE_AFTER),
        runs_without_payload: streams.runs_without_payload,
        runs_left_out: left_out.into_iter().collect(),
        ..counts
    };
    let grid = |finding: &Finding| {
        let judged = review.judged.iter().find(|judged| judged.stream.name == finding.stream)?;
        Some((finding.id.clone(), Grid::of(finding, judged, &review.details)))
    };
    let bug = |signature: &String| {
        let waiver = waivers.waiver(signature).filter(|waiver| !waiver.expired)?;
        Some((signature.clone(), waiver.bug.clone()))
    };
    Ok(Report {
        // Old runs say nothing about tonight.
        gate: review.gate().max(if coverage.stale { Gate::InsufficientData } else { Gate::Pass }),
        coverage,
        grids: review.findings.iter().chain(&review.fixed).filter_map(grid).collect(),
        flake_bugs: flakes.iter().filter_map(|flake| bug(&flake.signature)).collect(),
        flakes,
        rankings,
        namespaces,
        commands: Commands::of(&selection),
        findings: review.findings,
        fixed: review.fixed,
        unused_waivers: review.unused_waivers,
    })
}

/// A dump's time says nothing about how fresh CI's runs are, so it counts only where dumps are all there is.
async fn newest_run(session: &Session, selection: &Selection) -> Result<Option<Time>> {
    let sql = "SELECT coalesce(max(started_at) FILTER (WHERE job_type <> 'local'), max(started_at)) FROM runs";
    Ok(session.view(selection).await?.rows::<(Option<Time>,)>(sql).await?.pop().and_then(|(time,)| time))
}
