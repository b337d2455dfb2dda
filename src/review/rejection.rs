//! Why a payload was rejected: its failed jobs, each with the workloads that were blocked in it.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde::Deserialize;

use super::explain::Explained;
use crate::model::Outcome;
use crate::query::{View, one_of};

pub struct Rejection {
    /// What the release controller last said of the payload, if it was asked.
    pub phase: Option<String>,
    pub runs: usize,
    pub observed_runs: usize,
    /// Whether the release controller said which jobs block. If so, `failed_jobs` has only those.
    pub knows_blocking_jobs: bool,
    pub failed_jobs: Vec<FailedJob>,
}

pub struct FailedJob {
    pub name: String,
    /// The signatures that were blocked in its failed runs.
    pub blocked: BTreeSet<String>,
    /// Each of its failed runs is stored and observed.
    pub was_read: bool,
}

#[derive(Deserialize)]
struct PayloadRun {
    run_id: String,
    job: Option<String>,
    result: Option<String>,
    observed: bool,
}

#[derive(Deserialize)]
struct Attempt {
    name: String,
    state: Option<String>,
    run_id: Option<String>,
}

impl Rejection {
    /// `view` shows the payload's runs, and `breakages` are theirs.
    pub async fn load(view: &View, payload: &str, breakages: &[Explained]) -> Result<Self> {
        let of_payload = || one_of("payload", [payload]);
        let runs: Vec<PayloadRun> = view.rows("SELECT run_id, job, result, observed FROM runs").await?;
        let attempts: Vec<Attempt> = view.rows_where("SELECT * FROM payload_jobs WHERE blocking", of_payload()).await?;
        let mut phases: Vec<(String, Option<String>)> =
            view.rows_where("SELECT payload, phase FROM payloads", of_payload()).await?;

        let failed_job = |(name, run_ids): (&str, Vec<Option<&str>>)| {
            let is_own = |run_id: &str| run_ids.contains(&Some(run_id));
            let blocked = breakages.iter().filter(|row| row.outcome == Outcome::Blocked && is_own(&row.run_id));
            FailedJob {
                name: name.to_owned(),
                blocked: blocked.map(|row| row.signature.clone()).collect(),
                was_read: runs.iter().filter(|run| run.observed && is_own(&run.run_id)).count() == run_ids.len(),
            }
        };
        let failures = if attempts.is_empty() { failed_runs(&runs) } else { failed_blocking_runs(&attempts) };
        Ok(Self {
            phase: phases.pop().and_then(|(_, phase)| phase),
            runs: runs.len(),
            observed_runs: runs.iter().filter(|run| run.observed).count(),
            knows_blocking_jobs: !attempts.is_empty(),
            failed_jobs: failures.into_iter().map(failed_job).collect(),
        })
    }
}

/// By job, the ids of its failed runs. The release controller may know of an attempt and not of its id.
type Failures<'a> = BTreeMap<&'a str, Vec<Option<&'a str>>>;

fn failed_runs(runs: &[PayloadRun]) -> Failures<'_> {
    let mut failures = Failures::new();
    for run in runs.iter().filter(|run| matches!(run.result.as_deref(), Some("failure" | "error"))) {
        failures.entry(run.job.as_deref().unwrap_or("a local dump")).or_default().push(Some(&run.run_id));
    }
    failures
}

/// A job that passed on a retry, or that is still running, has not rejected the payload.
fn failed_blocking_runs(attempts: &[Attempt]) -> Failures<'_> {
    let mut failures = Failures::new();
    for attempt in attempts {
        failures.entry(&attempt.name).or_default().push(attempt.run_id.as_deref());
    }
    for attempt in attempts.iter().filter(|attempt| attempt.state.as_deref() != Some("Failed")) {
        failures.remove(attempt.name.as_str());
    }
    failures
}
