//! Loads each stream's history of counts.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use anyhow::{Result, bail};
use chrono::TimeDelta;
use serde::Deserialize;

use crate::detect::{Cell, History, Step};
use crate::model::names::nearest;
use crate::model::{Time, payload};
use crate::query::{Params, Selection, Session, View};
use crate::schema::from_batches;

const STEPS: &str = include_str!("../../queries/internal/steps.sql");
const CELLS: &str = include_str!("../../queries/internal/cells.sql");

/// A stream is judged by default if it has a run this close to the store's newest.
const ACTIVE_WITHIN: TimeDelta = TimeDelta::days(7);

pub struct Stream {
    /// `None` for the runs that have no payload.
    pub name: Option<String>,
    pub history: History,
    /// The steps that have a selected run. The history ends with them.
    pub window: Range<usize>,
}

pub struct Streams {
    /// Newest release first.
    pub streams: Vec<Stream>,
    /// The selected runs that have no payload, and so are not judged for regressions.
    pub runs_without_payload: i64,
}

#[derive(Deserialize, Clone)]
pub(super) struct StepRow {
    pub stream: Option<String>,
    pub step: String,
    pub job: String,
    pub known: i64,
    runs: i64,
    first_run: Option<Time>,
    last_run: Option<Time>,
}

#[derive(Deserialize)]
pub(super) struct CellRow<'a> {
    pub step: &'a str,
    pub job: &'a str,
    pub signature: &'a str,
    seen: u32,
    blocked: u32,
    undecided: u32,
    in_unknown_runs: u32,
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
pub(super) struct HistoryBuilder {
    pub steps: Vec<Step>,
    jobs: Numbering,
    signatures: Numbering,
    known: Vec<(u32, u32, u32)>,
    cells: Vec<Vec<Cell>>,
}

impl HistoryBuilder {
    pub fn add_known(&mut self, step: usize, job: &str, runs: i64) {
        self.known.push((step as u32, self.jobs.of(job), runs as u32));
    }

    pub fn add_cell(&mut self, step: usize, job: &str, row: &CellRow) {
        let (job, signature) = (self.jobs.of(job), self.signatures.of(row.signature) as usize);
        self.cells.resize_with(self.signatures.names.len(), Vec::new);
        let CellRow { seen, blocked, undecided, in_unknown_runs, .. } = *row;
        self.cells[signature].push(Cell { step: step as u32, job, seen, blocked, undecided, in_unknown_runs });
    }

    pub fn finish(self) -> History {
        History::new(self.steps, self.jobs.names, self.signatures.names, self.known, self.cells)
    }
}

pub(super) async fn step_rows(view: &View) -> Result<Vec<StepRow>> {
    let mut rows: Vec<StepRow> = view.rows(STEPS).await?;
    rows.sort_by(|a, b| a.job.cmp(&b.job));
    Ok(rows)
}

pub(super) async fn each_cell(view: &View, mut each: impl FnMut(&CellRow)) -> Result<()> {
    let read = |batch| {
        from_batches::<CellRow>(&[batch])?.iter().for_each(&mut each);
        Ok(())
    };
    view.stream(view.plan(CELLS, Params::new()).await?, read).await
}

/// Fails if a payload or a stream is not in the store, and names the nearest that are.
pub async fn require_stored(session: &Session, column: &'static str, wanted: &[String]) -> Result<()> {
    if wanted.is_empty() {
        return Ok(());
    }
    let view = session.view(&Selection::default()).await?;
    let stored: Vec<(String,)> =
        view.rows(&format!("SELECT DISTINCT {column} FROM runs WHERE {column} IS NOT NULL")).await?;
    let stored: Vec<&str> = stored.iter().map(|(name,)| name.as_str()).collect();
    match wanted.iter().find(|name| !stored.contains(&name.as_str())) {
        None => Ok(()),
        Some(name) if stored.is_empty() => {
            bail!("the store has no run of the {column} {name}, nor of any other; ingest some first")
        }
        Some(name) => bail!(
            "the store has no run of the {column} {name}; the nearest are {}",
            nearest(name, stored, 3).join(", ")
        ),
    }
}

impl Streams {
    /// Each stream that has a selected run, with its whole past. `only_active` leaves out streams that have gone quiet
    /// and runs that have no payload, unless the selection names what it wants.
    pub async fn load(session: &Session, selection: &Selection, only_active: bool) -> Result<Self> {
        require_stored(session, "stream", &selection.streams).await?;
        require_stored(session, "payload", &selection.payloads).await?;
        let mut selected = step_rows(&session.view(selection).await?).await?;
        let runs_without_payload = selected.iter().filter(|row| row.stream.is_none()).map(|row| row.runs).sum();
        let (mut past, all_streams) =
            (selection.with_history(), selected.iter().map(|row| row.stream.clone()).collect::<HashSet<_>>());
        if only_active {
            selected.retain(|row| row.stream.is_some());
            let is_named = selection.since.is_some()
                || !(selection.streams.is_empty() && selection.payloads.is_empty() && selection.runs.is_empty());
            let active_since = selected
                .iter()
                .filter_map(|row| row.last_run)
                .max()
                .filter(|_| !is_named)
                .map(|newest| newest - ACTIVE_WITHIN);
            let active: HashSet<_> =
                selected.iter().filter(|row| row.last_run >= active_since).map(|row| row.stream.clone()).collect();
            selected.retain(|row| active.contains(&row.stream));
        }
        let wanted: HashSet<&Option<String>> = selected.iter().map(|row| &row.stream).collect();
        let has_past = selection.since.is_some() || !selection.payloads.is_empty() || !selection.runs.is_empty();
        if wanted.is_empty() {
            return Ok(Self { streams: Vec::new(), runs_without_payload });
        } else if !wanted.contains(&None) && (has_past || wanted.len() < all_streams.len()) {
            past.streams = wanted.iter().filter_map(|stream| (*stream).clone()).collect();
        }
        let view = session.view(&past).await?;
        let rows = if has_past { step_rows(&view).await? } else { selected.clone() };
        let selected_steps: HashSet<&str> = selected.iter().map(|row| row.step.as_str()).collect();
        let mut by_stream: BTreeMap<&Option<String>, Vec<&StepRow>> = BTreeMap::new();
        rows.iter()
            .filter(|row| wanted.contains(&row.stream))
            .for_each(|row| by_stream.entry(&row.stream).or_default().push(row));
        let (mut builders, mut places) = (Vec::new(), HashMap::new());
        for (name, rows) in by_stream {
            let (mut builder, steps) = (HistoryBuilder::default(), ordered_steps(&rows));
            let is_selected = |step: &Step| selected_steps.contains(step.name.as_str());
            let (Some(first), Some(last)) = (steps.iter().position(is_selected), steps.iter().rposition(is_selected))
            else {
                continue;
            };
            places.extend(
                steps[..=last]
                    .iter()
                    .enumerate()
                    .map(|(position, step)| (step.name.clone(), (builders.len(), position))),
            );
            builder.steps = steps[..=last].to_vec();
            for row in rows {
                if let Some((_, step)) = places.get(&row.step) {
                    builder.add_known(*step, &row.job, row.known);
                }
            }
            builders.push((name.clone(), builder, first..last + 1));
        }
        let add = |row: &CellRow| {
            if let Some((stream, step)) = places.get(row.step) {
                builders[*stream].1.add_cell(*step, row.job, row);
            }
        };
        each_cell(&view, add).await?;
        let mut streams: Vec<_> = builders
            .into_iter()
            .map(|(name, builder, window)| Stream { name, history: builder.finish(), window })
            .collect();
        streams.sort_by_key(|stream| {
            (
                std::cmp::Reverse(stream.name.as_deref().and_then(payload::release)),
                stream.name.is_none(),
                stream.name.clone(),
            )
        });
        Ok(Self { streams, runs_without_payload })
    }
}

/// Payloads in their own order, and runs without one by time.
fn ordered_steps(rows: &[&StepRow]) -> Vec<Step> {
    let mut started: HashMap<&str, Option<Time>> = HashMap::new();
    for row in rows {
        let first = started.entry(&row.step).or_insert(row.first_run);
        *first = row.first_run.min(*first);
    }
    let are_payloads = rows.first().is_some_and(|row| row.stream.is_some());
    let mut steps: Vec<_> = started
        .into_iter()
        .map(|(name, first_run)| Step { name: name.to_owned(), time: payload::time(name).or(first_run) })
        .collect();
    steps.sort_by_cached_key(|step| (step.time.filter(|_| !are_payloads), payload::order(&step.name)));
    steps
}
