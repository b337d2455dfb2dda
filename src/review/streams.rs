//! Finds the selected streams, and reads as much of each one's history as is needed.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use anyhow::{Result, bail};
use chrono::TimeDelta;
use datafusion::prelude::{Expr, lit};

use super::counts::{HistoryBuilder, StepRow, WithoutPayload, each_cell, job_step_rows, step_rows};
use super::stream::{Stream, on_payloads};
use crate::detect::{BASELINE_PAYLOADS, Horizon, Step};
use crate::model::names::nearest;
use crate::model::{Time, payload};
use crate::query::{Selection, Session, one_of};

/// A stream is judged by default if it has a run this close to the store's newest.
const ACTIVE_WITHIN: TimeDelta = TimeDelta::days(7);
/// A verdict on the present is stale if the newest run is older than this.
pub const STALE_AFTER: TimeDelta = TimeDelta::hours(48);

pub struct Streams {
    /// Newest release first.
    pub streams: Vec<Stream>,
    /// The selected runs that have no payload, and so are not judged for regressions.
    pub runs_without_payload: i64,
    /// The selected streams that are left out because they have had no run of late.
    pub quiet: BTreeSet<String>,
    /// When the newest run of `streams` started.
    pub newest_run: Option<Time>,
}

impl Streams {
    /// Each stream that has a selected run. Every namespace and operator is read, so that no verdict depends on whose
    /// findings are asked for.
    ///
    /// It reads no more than the verdict on each stream's newest selected payload needs and, unless `only_to_judge`, the
    /// selected payloads with their baseline. `only_to_judge` also leaves out the runs that have no payload, and streams
    /// that have gone quiet unless the selection names what it wants.
    pub async fn load(session: &Session, selection: &Selection, only_to_judge: bool) -> Result<Self> {
        let selection = &selection.of_all_owners();
        let without_payload = if only_to_judge { WithoutPayload::Together } else { WithoutPayload::Apart };
        let mut selected = step_rows(&session.view(selection).await?, without_payload).await?;
        require_stored(session, "stream", unmatched(&selection.streams, &selected, |row| &row.stream)).await?;
        require_stored(session, "payload", unmatched(&selection.payloads, &selected, |row| &row.step)).await?;
        let runs_without_payload = selected.iter().filter(|row| row.stream.is_none()).map(|row| row.runs).sum();
        let has_past = selection.since.is_some() || !selection.payloads.is_empty() || !selection.runs.is_empty();
        let mut quiet = BTreeSet::new();
        if only_to_judge {
            selected.retain(|row| row.stream.is_some());
            if !has_past && selection.streams.is_empty() {
                quiet = remove_quiet(&mut selected);
            }
        }
        let newest_run = selected.iter().filter_map(|row| row.last_run).max();
        if selected.is_empty() {
            return Ok(Self { streams: Vec::new(), runs_without_payload, quiet, newest_run });
        }

        let mut past = selection.with_history();
        if let Some(names) = selected.iter().map(|row| row.stream.clone()).collect::<Option<BTreeSet<_>>>() {
            past.streams = names.into_iter().collect();
        }
        let stored =
            if has_past { step_rows(&session.view(&past).await?, without_payload).await? } else { selected.clone() };
        let mut reader = Reader::new(session, &stored, &selected);
        if reader.streams.iter().any(|stream| stream.name.is_none()) {
            reader.read(&Selection { without_stream: true, ..past.clone() }, lit(true)).await?;
        }
        reader.read_to_horizons(&past, !only_to_judge).await?;
        let mut streams = reader.streams;
        streams.sort_by_key(|stream| {
            let release = stream.name.as_deref().and_then(payload::release);
            (std::cmp::Reverse(release), stream.name.is_none(), stream.name.clone())
        });
        Ok(Self { streams, runs_without_payload, quiet, newest_run })
    }
}

/// The names that no row has.
fn unmatched<'a>(names: &'a [String], rows: &[StepRow], name_of: fn(&StepRow) -> &Option<String>) -> Vec<&'a String> {
    names.iter().filter(|name| rows.iter().all(|row| name_of(row).as_ref() != Some(name))).collect()
}

/// Gives the names of the streams whose rows it removed.
fn remove_quiet(rows: &mut Vec<StepRow>) -> BTreeSet<String> {
    let active_since = rows.iter().filter_map(|row| row.last_run).max().map(|newest| newest - ACTIVE_WITHIN);
    let active: HashSet<_> =
        rows.iter().filter(|row| row.last_run >= active_since).map(|row| row.stream.clone()).collect();
    rows.extract_if(.., |row| !active.contains(&row.stream)).filter_map(|row| row.stream).collect()
}

/// Fails if a payload or a stream is not in the store, and names the nearest that are.
pub async fn require_stored(session: &Session, column: &'static str, wanted: Vec<&String>) -> Result<()> {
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

/// Streams whose histories are being filled.
struct Reader<'a> {
    session: &'a Session,
    streams: Vec<Stream>,
    /// One for each stream.
    builders: Vec<HistoryBuilder>,
    /// The stream and the step of each name.
    places: HashMap<String, (usize, usize)>,
}

impl<'a> Reader<'a> {
    /// Each stream of `selected`, with its steps of `stored` up to the last selected one, and no counts yet.
    fn new(session: &'a Session, stored: &[StepRow], selected: &[StepRow]) -> Self {
        let selected: HashSet<&str> = selected.iter().filter_map(|row| row.step.as_deref()).collect();
        let mut by_stream: BTreeMap<&Option<String>, Vec<(&str, &StepRow)>> = BTreeMap::new();
        for row in stored {
            by_stream.entry(&row.stream).or_default().extend(row.step.as_deref().map(|name| (name, row)));
        }
        let streams: Vec<_> =
            by_stream.into_iter().filter_map(|(name, rows)| unread_stream(name, rows, &selected)).collect();
        let mut places = HashMap::new();
        for (number, stream) in streams.iter().enumerate() {
            places.extend(stream.history.steps.iter().enumerate().map(|(at, step)| (step.name.clone(), (number, at))));
        }
        Self { session, builders: streams.iter().map(|_| HistoryBuilder::default()).collect(), streams, places }
    }

    /// Adds the selected runs, and their cells that pass `filter`.
    async fn read(&mut self, selection: &Selection, filter: Expr) -> Result<()> {
        let view = self.session.view(selection).await?;
        for row in job_step_rows(&view).await? {
            if let Some(&(stream, step)) = self.places.get(&row.step) {
                self.builders[stream].add_runs(step, &row.job, row.known_runs);
            }
        }
        each_cell(&view, filter, |row| {
            if let Some(&(stream, step)) = self.places.get(row.step) {
                self.builders[stream].add_cell(step, row.job, row);
            }
        })
        .await?;
        for (stream, builder) in self.streams.iter_mut().zip(&self.builders) {
            stream.history = builder.build(std::mem::take(&mut stream.history.steps));
        }
        Ok(())
    }

    /// Reads the recent payloads, and then ever older ones for the signatures whose start is not yet in sight.
    async fn read_to_horizons(&mut self, past: &Selection, with_window: bool) -> Result<()> {
        let nearest = |stream: &Stream| Horizon::nearest(&stream.history.steps, stream.window.end - 1);
        let mut horizons: Vec<_> = self.streams.iter().map(nearest).collect();
        let first_unread = |(stream, horizon): (&Stream, &Horizon)| match stream.name {
            None => 0..0,
            Some(_) if with_window => {
                horizon.first_read.min(stream.window.start.saturating_sub(BASELINE_PAYLOADS))..stream.window.end
            }
            Some(_) => horizon.first_read..stream.window.end,
        };
        let mut unread: Vec<_> = self.streams.iter().zip(&horizons).map(first_unread).collect();
        // `None` stands for all signatures.
        let mut followed: Option<BTreeSet<String>> = None;
        loop {
            let steps = self
                .streams
                .iter()
                .zip(&unread)
                .flat_map(|(stream, steps)| steps.clone().map(move |step| (stream, step)));
            if let Some(selection) = on_payloads(past, steps) {
                self.read(&selection, followed.as_ref().map_or(lit(true), |names| one_of("signature", names))).await?;
            }
            let mut still_hidden = BTreeSet::new();
            for ((stream, horizon), unread) in self.streams.iter().zip(&mut horizons).zip(&mut unread) {
                let history = &stream.history;
                let is_hidden = |(number, name): &(usize, &String)| {
                    stream.name.is_some()
                        && followed.as_ref().is_none_or(|names| names.contains(*name))
                        && horizon.hides_start_of(history, *number)
                };
                let hidden: Vec<_> = history.signatures.iter().enumerate().filter(is_hidden).collect();
                if !hidden.is_empty() {
                    *horizon = horizon.further(&history.steps);
                }
                *unread = horizon.first_read.min(unread.start)..unread.start;
                still_hidden.extend(hidden.into_iter().map(|(_, name)| name.clone()));
            }
            if still_hidden.is_empty() {
                return Ok(());
            }
            followed = Some(still_hidden);
        }
    }
}

/// Payloads are in their own order, and runs without one in that of time. `None` if no step is selected.
fn unread_stream(name: &Option<String>, mut rows: Vec<(&str, &StepRow)>, selected: &HashSet<&str>) -> Option<Stream> {
    rows.sort_by_cached_key(|(step, row)| (row.first_run.filter(|_| name.is_none()), payload::order(step)));
    let is_selected = |(step, _): &(&str, &StepRow)| selected.contains(step);
    let window = rows.iter().position(is_selected)?..rows.iter().rposition(is_selected)? + 1;
    let (steps, least_run_ids) = rows[..window.end]
        .iter()
        .map(|(step, row)| {
            let time = payload::time(step).or(row.first_run);
            (Step { name: (*step).to_owned(), time }, row.least_run_id.clone())
        })
        .unzip();
    Some(Stream { name: name.clone(), history: HistoryBuilder::default().build(steps), window, least_run_ids })
}
