//! Why a payload was rejected: its failed jobs, each with the workloads that were blocked in it.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde::Deserialize;

use crate::model::{JobType, Outcome};
use crate::query::{Selection, Session, one_of};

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
    /// Those that were refused there, and are not known to have healed.
    pub undecided: BTreeSet<String>,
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
    /// Why a payload was rejected does not depend on whose breakages are asked for, so it takes no other selection.
    pub async fn load(session: &Session, payload: &str, job_types: &[JobType]) -> Result<Self> {
        let whole =
            Selection { payloads: vec![payload.to_owned()], job_types: job_types.into(), ..Selection::default() };
        let view = session.view(&whole).await?;
        let breakages: Vec<(String, String, Outcome)> =
            view.rows("SELECT run_id, signature, outcome FROM breakages").await?;
        let of_payload = || one_of("payload", [payload]);
        let runs: Vec<PayloadRun> = view.rows("SELECT run_id, job, result, observed FROM runs").await?;
        let attempts: Vec<Attempt> = view.rows_where("SELECT * FROM payload_jobs WHERE blocking", of_payload()).await?;
        let mut phases: Vec<(String, Option<String>)> =
            view.rows_where("SELECT payload, phase FROM payloads", of_payload()).await?;

        let failed_job = |(name, run_ids): (&str, Vec<Option<&str>>)| {
            let is_own = |run_id: &str| run_ids.contains(&Some(run_id));
            let signatures = |wanted| {
                let own = breakages.iter().filter(|(run_id, _, outcome)| *outcome == wanted && is_own(run_id));
                own.map(|(_, signature, _)| signature.clone()).collect()
            };
            FailedJob {
                name: name.to_owned(),
                blocked: signatures(Outcome::Blocked),
                undecided: signatures(Outcome::Unknown),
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
