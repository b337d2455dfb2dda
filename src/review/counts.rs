//! The counts that `detect` works on, from SQL.

use std::collections::HashMap;

use anyhow::Result;
use datafusion::prelude::Expr;
use serde::Deserialize;

use crate::detect::{Cell, History, JobStep, Step};
use crate::model::Time;
use crate::query::{Params, View, text_param};
use crate::schema::from_batches;

const STEPS: &str = include_str!("../../queries/internal/steps.sql");
const JOB_STEPS: &str = include_str!("../../queries/internal/job_steps.sql");
const CELLS: &str = include_str!("../../queries/internal/cells.sql");

#[derive(Deserialize, Clone)]
pub struct StepRow {
    pub stream: Option<String>,
    /// `None` for the row that the runs without a payload share.
    pub step: Option<String>,
    pub runs: i64,
    pub least_run_id: String,
    pub first_run: Option<Time>,
    pub last_run: Option<Time>,
}

#[derive(Deserialize)]
pub struct JobStepRow {
    pub step: String,
    pub job: String,
    pub known_runs: u32,
}

#[derive(Deserialize)]
pub struct CellRow<'a> {
    pub step: &'a str,
    pub job: &'a str,
    pub signature: &'a str,
    seen: u32,
    blocked: u32,
    undecided: u32,
    in_unknown_runs: u32,
}

/// How the runs without a payload are listed.
#[derive(Clone, Copy, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum WithoutPayload {
    /// Each is a step.
    Apart,
    Together,
}

pub async fn step_rows(view: &View, without_payload: WithoutPayload) -> Result<Vec<StepRow>> {
    view.collect(view.plan(STEPS, text_param("without_payload", without_payload.into())).await?).await
}

pub async fn job_step_rows(view: &View) -> Result<Vec<JobStepRow>> {
    let mut rows: Vec<JobStepRow> = view.rows(JOB_STEPS).await?;
    // Jobs are numbered as they come, and listed by number.
    rows.sort_by(|a, b| a.job.cmp(&b.job));
    Ok(rows)
}

/// The cells that pass `filter`. There are too many to collect.
pub async fn each_cell(view: &View, filter: Expr, mut each: impl FnMut(&CellRow)) -> Result<()> {
    let read = |batch| {
        from_batches::<CellRow>(&[batch])?.iter().for_each(&mut each);
        Ok(())
    };
    view.stream(view.plan(CELLS, Params::new()).await?.filter(filter)?, read).await
}

/// Gives names consecutive numbers.
#[derive(Default)]
struct Numbering {
    numbers: HashMap<String, u32>,
    names: Vec<String>,
}

impl Numbering {
    fn of(&mut self, name: &str) -> u32 {
        self.numbers.get(name).copied().unwrap_or_else(|| {
            self.names.push(name.to_owned());
            *self.numbers.entry(name.to_owned()).or_insert(self.names.len() as u32 - 1)
        })
    }
}

/// A history that is being filled from rows.
#[derive(Default)]
pub struct HistoryBuilder {
    jobs: Numbering,
    signatures: Numbering,
    job_steps: Vec<JobStep>,
    cells: Vec<Vec<Cell>>,
}

impl HistoryBuilder {
    pub fn add_runs(&mut self, step: usize, job: &str, known_runs: u32) {
        self.job_steps.push(JobStep { step: step as u32, job: self.jobs.of(job), known_runs });
    }

    pub fn add_cell(&mut self, step: usize, job: &str, row: &CellRow) {
        let (job, signature) = (self.jobs.of(job), self.signatures.of(row.signature) as usize);
        self.cells.resize_with(self.signatures.names.len(), Vec::new);
        let CellRow { seen, blocked, undecided, in_unknown_runs, .. } = *row;
        self.cells[signature].push(Cell { step: step as u32, job, seen, blocked, undecided, in_unknown_runs });
    }

    pub fn build(&self, steps: Vec<Step>) -> History {
        let (jobs, signatures) = (self.jobs.names.clone(), self.signatures.names.clone());
        History::new(steps, jobs, signatures, self.job_steps.clone(), self.cells.clone())
    }
}
