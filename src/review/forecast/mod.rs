//! What a change would block in CI: it is applied to the newest run of each job, and every workload is judged again.

mod findings;
mod jobs;
mod replay;
mod stored;
#[cfg(test)]
mod tests;

use anyhow::Result;
use findings::Findings;
pub use findings::{Break, Doubt};
pub use jobs::Job;
use stored::Templates;

use super::gate::Gate;
use crate::admission::Change;
use crate::query::{Selection, Session};

pub struct Forecast {
    /// Most jobs first.
    pub breaks: Vec<Break>,
    /// What the change touches, where the verdict rests on something that no artifact shows.
    pub doubts: Vec<Doubt>,
    pub judged: Vec<Job>,
    /// The selected jobs of which no run was read with its workloads.
    pub unjudged: Vec<String>,
    /// False where `--namespace` or `--operator` leaves nothing to judge.
    pub selects_a_workload: bool,
}

impl Forecast {
    pub fn gate(&self) -> Gate {
        if !self.breaks.is_empty() {
            Gate::Regression
        } else if self.judged.is_empty() || !self.selects_a_workload {
            Gate::InsufficientData
        } else {
            Gate::Pass
        }
    }
}

pub async fn forecast(session: &Session, selection: &Selection, change: &Change) -> Result<Forecast> {
    let (judged, unjudged) = jobs::newest(session, selection).await?;
    let (mut templates, mut clusters) = (Templates::default(), Vec::new());
    for jobs in jobs::close_in_time(&judged) {
        clusters.extend(stored::load(session, jobs, &mut templates).await?);
    }
    let findings = Findings::of(&clusters, change, selection);
    let selects_a_workload = findings.selects_a_workload || !selection.names_owners();
    let (breaks, doubts) = findings.into_rows();
    Ok(Forecast { breaks, doubts, judged, unjudged, selects_a_workload })
}
