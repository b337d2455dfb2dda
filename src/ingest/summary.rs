//! What an ingest did.

use crate::model::record::record;
use crate::model::{ArtifactStatus, vocabulary};
use crate::source::RunAddress;
use crate::source::http::Fault;

vocabulary! { "snake_case",
    /// What became of a run.
    RunStatus {
        Read,
        AlreadyStored,
        Unfinished,
        Failed,
    }
}

record! {
    /// What an ingest did with one run.
    RunReport {
        /// The run. NULL for a source that could not be listed or read.
        run_id: Option<String>,
        /// An address that `ingest` takes.
        source: String,
        /// `read`, `already_stored`, `unfinished` or `failed`.
        status: RunStatus,
        /// Whether a run that was read is observed.
        observed: Option<bool>,
        /// How many breakages a run that was read has.
        breakages: Option<i64>,
        /// Why it failed.
        problem: Option<String>,
        /// Its warnings, which the terminal sums up where many are alike.
        warnings: Vec<String>,
    }
}

pub struct Warning {
    /// The run, the payload or the store that it is about.
    pub subject: String,
    pub text: String,
    /// For a damaged artifact, its status in the table `artifacts`.
    pub artifact_status: Option<ArtifactStatus>,
}

#[derive(Default)]
pub struct Summary {
    pub runs: Vec<RunReport>,
    pub payloads: usize,
    pub warnings: Vec<Warning>,
    /// Some failure may pass if it is tried again.
    pub worth_retrying: bool,
    pub interrupted: bool,
}

/// What an ingest says while it runs.
pub enum Progress {
    /// So many more runs are to be read.
    Found(usize),
    Done,
}

impl RunReport {
    pub(super) fn new(run_id: Option<String>, source: &impl ToString, status: RunStatus) -> Self {
        let source = source.to_string();
        Self { run_id, source, status, observed: None, breakages: None, problem: None, warnings: Vec::new() }
    }
}

impl Warning {
    pub(super) fn new(subject: &impl ToString, text: String) -> Self {
        Self { subject: subject.to_string(), text, artifact_status: None }
    }
}

impl Summary {
    pub fn count(&self, status: RunStatus) -> usize {
        self.runs.iter().filter(|run| run.status == status).count()
    }

    pub(super) fn note(&mut self, address: &RunAddress, status: RunStatus) {
        self.runs.push(RunReport::new(address.run_id(), address, status));
    }

    pub(super) fn add(&mut self, report: RunReport, warnings: Vec<Warning>) {
        let texts = warnings.iter().map(|warning| warning.text.clone()).collect();
        self.runs.push(RunReport { warnings: texts, ..report });
        self.warnings.extend(warnings);
    }

    pub(super) fn fail(&mut self, run_id: Option<String>, source: &impl ToString, error: &anyhow::Error) {
        self.worth_retrying |= matches!(error.downcast_ref(), Some(Fault::Passing { .. }));
        let problem = Some(format!("{error:#}"));
        self.runs.push(RunReport { problem, ..RunReport::new(run_id, source, RunStatus::Failed) });
    }
}
