//! A finding's grid: its jobs against the newest payloads.

use std::collections::{BTreeMap, BTreeSet};

use super::wording::{count, short_job, web_link};
use crate::model::{Outcome, Time};
use crate::review::{Details, Finding, Judged, RunDetail};

/// More jobs than this are summed up by platform, so that none is left out.
const MAX_JOB_ROWS: usize = 10;

pub struct Grid {
    /// The two rows of headings over the payloads, oldest first.
    pub months: Vec<Heading>,
    pub days: Vec<Heading>,
    /// The affected jobs first.
    pub rows: Vec<Row>,
}

pub struct Heading {
    pub label: String,
    pub payloads: usize,
}

pub struct Row {
    pub label: String,
    pub cells: Vec<Cell>,
}

/// The worst of a row's runs on one payload.
#[derive(Clone, Default)]
pub struct Cell {
    pub state: State,
    /// The page of that run, if it shows the signature.
    url: Option<String>,
}

impl Cell {
    pub fn link(&self) -> Option<&str> {
        self.url.as_deref().and_then(web_link)
    }
}

/// Worst last.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum State {
    #[default]
    Absent,
    Unread,
    Clean,
    Healed,
    Refused,
    Blocked,
}

impl State {
    pub const ALL: [Self; 6] = [Self::Blocked, Self::Refused, Self::Healed, Self::Clean, Self::Unread, Self::Absent];

    fn of(run: &RunDetail, signature: &str) -> Self {
        match run.outcomes.get(signature) {
            Some(Outcome::Blocked) => Self::Blocked,
            Some(Outcome::Healed) => Self::Healed,
            Some(_) => Self::Refused,
            None if run.known => Self::Clean,
            None => Self::Unread,
        }
    }

    /// The states differ in shape, so that the grid needs no colour.
    pub fn mark(self) -> char {
        match self {
            Self::Blocked => '✕',
            Self::Refused => '!',
            Self::Healed => '○',
            Self::Clean => '✓',
            Self::Unread => '?',
            Self::Absent => '–',
        }
    }

    pub fn meaning(self) -> &'static str {
        match self {
            Self::Blocked => "blocked",
            Self::Refused => "refused, outcome unknown",
            Self::Healed => "healed",
            Self::Clean => "clean",
            Self::Unread => "could not be judged",
            Self::Absent => "did not run",
        }
    }
}

impl Grid {
    pub fn of(finding: &Finding, judged: &Judged, details: &Details) -> Self {
        let steps = &judged.stream.history.steps[judged.shown_steps()];
        let runs = || {
            steps
                .iter()
                .enumerate()
                .flat_map(|(column, step)| details.of_step(&step.name).map(move |run| (column, run)))
        };
        let affected: BTreeSet<&str> = finding.by_job.iter().map(|affected| affected.job.as_str()).collect();
        let all_jobs: BTreeSet<&str> = runs().map(|(_, run)| run.job.as_str()).collect();

        let mut rows: BTreeMap<RowKey, (BTreeSet<&str>, Vec<Cell>)> = BTreeMap::new();
        for (column, run) in runs() {
            let is_other = !affected.contains(run.job.as_str());
            let is_summed = if is_other { all_jobs.len() } else { affected.len() } > MAX_JOB_ROWS;
            let name = if is_summed { run.platform.as_deref().unwrap_or("unknown platform") } else { &run.job };
            let (jobs, cells) = rows.entry(RowKey { is_other, is_summed, name }).or_default();
            jobs.insert(&run.job);
            cells.resize(steps.len(), Cell::default());
            let state = State::of(run, &finding.signature);
            if state > cells[column].state {
                cells[column] = Cell { state, url: run.url.clone().filter(|_| state > State::Clean) };
            }
        }
        let times: Vec<_> = steps.iter().map(|step| step.time).collect();
        Self {
            months: headings(&times, "%Y-%m", "%b"),
            days: headings(&times, "%F", "%-d"),
            rows: rows.into_iter().map(|(key, (jobs, cells))| Row { label: key.label(jobs.len()), cells }).collect(),
        }
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct RowKey<'a> {
    /// The finding has no hit in these jobs.
    is_other: bool,
    /// `name` is a platform, and not a job.
    is_summed: bool,
    name: &'a str,
}

impl RowKey<'_> {
    fn label(&self, jobs: usize) -> String {
        match self.is_summed {
            true => format!("{}: {}", self.name, count(jobs, if self.is_other { "other job" } else { "affected job" })),
            false => short_job(self.name).to_owned(),
        }
    }
}

/// One heading for each stretch of times that read the same in the format `span`.
fn headings(times: &[Option<Time>], span: &str, label: &str) -> Vec<Heading> {
    let formatted = |time: &Option<Time>, format| time.map_or("?".to_owned(), |time| time.format(format).to_string());
    let stretches = times.chunk_by(|a, b| formatted(a, span) == formatted(b, span));
    stretches.map(|stretch| Heading { label: formatted(&stretch[0], label), payloads: stretch.len() }).collect()
}
