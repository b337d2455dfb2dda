//! A finding's payload-by-job grid.

use std::collections::BTreeMap;

use super::wording::{short_job, short_payload, web_link};
use crate::model::Outcome;
use crate::review::{Details, Finding, Judged, RunDetail};

const MAX_ROWS: usize = 10;

pub struct Grid {
    /// Oldest first.
    pub payloads: Vec<String>,
    pub rows: Vec<Row>,
    pub more_jobs: usize,
}

pub struct Row {
    pub job: String,
    pub cells: Vec<Option<Cell>>,
}

/// The worst run of one job on one payload.
pub struct Cell {
    pub state: State,
    pub runs: usize,
    pub url: Option<String>,
}

/// Worst last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum State {
    Unknown,
    Clean,
    Healed,
    /// Denied, and neither blocked nor healed by the evidence.
    Seen,
    Blocked,
}

impl State {
    pub const ALL: [Self; 5] = [Self::Blocked, Self::Healed, Self::Seen, Self::Clean, Self::Unknown];

    fn of(run: &RunDetail, signature: &str) -> Self {
        match run.outcomes.get(signature) {
            Some(Outcome::Blocked) => Self::Blocked,
            Some(Outcome::Healed) => Self::Healed,
            Some(_) => Self::Seen,
            None if run.known => Self::Clean,
            None => Self::Unknown,
        }
    }

    /// The states differ in shape, so that the grid needs no colour.
    pub fn mark(self) -> char {
        match self {
            Self::Blocked => '✕',
            Self::Healed => '○',
            Self::Seen => '!',
            Self::Clean => '·',
            Self::Unknown => '?',
        }
    }
}

impl Grid {
    /// The affected jobs first, then those where it ran clean.
    pub fn of(finding: &Finding, judged: &Judged, details: &Details) -> Self {
        let steps = &judged.stream.history.steps[judged.shown_steps()];
        let mut by_job: BTreeMap<&str, Vec<Option<Cell>>> = BTreeMap::new();
        for (column, step) in steps.iter().enumerate() {
            for run in details.of_step(&step.name) {
                let cell = &mut by_job.entry(&run.job).or_insert_with(|| steps.iter().map(|_| None).collect())[column];
                let (state, url) =
                    (State::of(run, &finding.signature), run.url.as_deref().and_then(web_link).map(str::to_owned));
                *cell = Some(match cell.take() {
                    Some(worse) if worse.state > state => Cell { runs: worse.runs + 1, ..worse },
                    milder => Cell { state, url, runs: milder.map_or(0, |milder| milder.runs) + 1 },
                });
            }
        }
        let mut rows: Vec<_> =
            by_job.into_iter().map(|(job, cells)| Row { job: short_job(job).to_owned(), cells }).collect();
        rows.sort_by_key(|row| std::cmp::Reverse(row.cells.iter().flatten().map(|cell| cell.state).max()));
        let more_jobs = rows.len().saturating_sub(MAX_ROWS);
        rows.truncate(MAX_ROWS);
        Self {
            payloads: steps
                .iter()
                .map(|step| short_payload(&step.name, finding.stream.as_deref()).to_owned())
                .collect(),
            rows,
            more_jobs,
        }
    }
}
