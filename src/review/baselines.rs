//! What forgetting runs would do to the findings that are open.

use std::collections::HashMap;

use anyhow::Result;

use super::counts::job_step_rows;
use super::streams::Streams;
use crate::detect::{Measure, Status, Verdict};
use crate::model::JobType;
use crate::query::{Selection, Session};

/// An open blocking finding whose baseline would lose runs.
pub struct LostBaseline {
    pub signature: String,
    /// The payload on which it opened.
    pub open_since: String,
    /// The known runs of its jobs in its baseline, and how many of them would go.
    pub runs: u32,
    pub lost_runs: u32,
}

/// A finding is open only by comparison with its baseline. Without that it looks broken from birth, and passes the gate.
pub async fn lost_by_forgetting(session: &Session, forgotten: &Selection) -> Result<Vec<LostBaseline>> {
    let job_types = Vec::from(JobType::MERGED);
    let forgotten = session.view(&Selection { job_types: job_types.clone(), ..forgotten.clone() }).await?;
    let forgotten = job_step_rows(&forgotten).await?;
    let forgotten: HashMap<_, _> = forgotten.iter().map(|row| ((&row.step, &row.job), row.known_runs)).collect();
    let mut lost = Vec::new();
    for stream in &Streams::load(session, &Selection { job_types, ..Selection::default() }, true).await?.streams {
        let history = &stream.history;
        for finding in stream.judge().judgement.findings {
            let is_open_blocker = finding.measure == Measure::Blocked
                && finding.status != Status::Fixed
                && !matches!(finding.verdict, Verdict::Watch | Verdict::NoBaseline);
            let places = finding.baseline.clone().flat_map(|step| finding.jobs.iter().map(move |job| (step, *job)));
            let lost_runs =
                places.filter_map(|(step, job)| forgotten.get(&(&history.steps[step].name, &history.jobs[job]))).sum();
            if is_open_blocker && lost_runs > 0 {
                lost.push(LostBaseline {
                    signature: history.signatures[finding.signature].clone(),
                    open_since: history.steps[finding.opened].name.clone(),
                    runs: finding.jobs.iter().map(|job| history.known_runs(*job, finding.baseline.clone())).sum(),
                    lost_runs,
                });
            }
        }
    }
    lost.sort_by(|a, b| (&a.open_since, &a.signature).cmp(&(&b.open_since, &b.signature)));
    Ok(lost)
}
