//! The run that stands for each job.

use anyhow::Result;
use chrono::TimeDelta;
use serde::Deserialize;

use crate::model::Time;
use crate::query::{Selection, Session};

/// A job, or a dump, with its newest run that was read with its workloads.
#[derive(Debug, Clone, Deserialize)]
pub struct Job {
    pub job: String,
    pub run_id: String,
    pub release: Option<String>,
    pub started_at: Option<Time>,
    has_workloads: bool,
}

/// The selected jobs that can be judged, oldest run first, and the names of those that cannot.
pub async fn newest(session: &Session, selection: &Selection) -> Result<(Vec<Job>, Vec<String>)> {
    let sql = "SELECT coalesce(job, url, run_id) AS job, run_id, release, started_at,
                      array_has(evidence, 'workloads') AS has_workloads
               FROM latest_runs ORDER BY started_at, run_id";
    let jobs: Vec<Job> = session.view(selection).await?.rows(sql).await?;
    let (judged, unjudged): (Vec<_>, Vec<_>) = jobs.into_iter().partition(|job| job.has_workloads);
    Ok((judged, unjudged.into_iter().map(|job| job.job).collect()))
}

/// The store is read by stretches of time, so a job that retired long ago must not share one with today's.
pub fn close_in_time(jobs: &[Job]) -> impl Iterator<Item = &[Job]> {
    jobs.chunk_by(|a, b| a.started_at.zip(b.started_at).is_some_and(|(a, b)| b - a < TimeDelta::days(2)))
}
