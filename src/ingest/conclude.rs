//! From a run's evidence to its rows, unless the run turns out not to be due.

use anyhow::Result;
use chrono::{TimeDelta, Utc};

use super::warnings;
use crate::judge::{Origin, judge};
use crate::model::evidence::Evidence;
use crate::model::rows::{Artifact, Run, RunRows};
use crate::model::{Time, job};
use crate::store::{Entries, Entry};

/// Prow writes an aborted run's `finished.json` at once, while its pod still has its grace period to gather and upload.
/// OpenShift CI allows an hour by default, and a few jobs ask for more.
const ABORTED_UPLOAD_TIME: TimeDelta = TimeDelta::hours(3);

/// Which runs are due.
#[derive(Clone, Copy)]
pub struct Window {
    pub since: Option<Time>,
    pub until: Option<Time>,
    pub takes_unfinished: bool,
}

pub enum Read {
    Done(Box<Done>),
    Unfinished,
    OutsideWindow,
}

pub struct Done {
    pub run: Run,
    pub artifacts: Vec<Artifact>,
    /// The run's own, and that of its payload's images.
    pub entries: Vec<Entry>,
    pub breakages: usize,
    pub warnings: Vec<String>,
}

pub fn conclude(origin: Origin, evidence: &Evidence, window: Window) -> Result<Read> {
    let (mut entries, mut breakages, mut written) = (Entries::default(), 0, Ok(()));
    let rows = judge(origin, evidence, &mut |rows| {
        // The artifacts are needed again below.
        let artifacts = std::mem::take(&mut rows.artifacts);
        breakages += rows.breakages.len();
        written = std::mem::replace(&mut written, Ok(())).and_then(|()| rows.write_lists_to(&mut entries));
        *rows = RunRows { artifacts, ..RunRows::new(rows.run.clone()) };
    });
    written?;
    if !is_within(window, &rows.run) || rows.run.job.as_deref().is_some_and(job::is_aggregator) {
        return Ok(Read::OutsideWindow);
    }
    if !window.takes_unfinished && may_still_upload(&rows.run) {
        return Ok(Read::Unfinished);
    }
    let warnings = warnings::about(evidence);
    rows.write_to(&mut entries)?;
    let (entries, breakages) = (entries.into_vec(), breakages + rows.breakages.len());
    Ok(Read::Done(Box::new(Done { run: rows.run, artifacts: rows.artifacts, entries, breakages, warnings })))
}

/// A time that is not known excludes no run.
fn is_within(Window { since, until, .. }: Window, run: &Run) -> bool {
    since.zip(run.finished_at.max(run.started_at)).is_none_or(|(since, end)| end >= since)
        && until.zip(run.started_at).is_none_or(|(until, start)| start < until)
}

fn may_still_upload(run: &Run) -> bool {
    let is_recent = run.finished_at.is_some_and(|end| (Utc::now() - end).abs() < ABORTED_UPLOAD_TIME);
    run.result.as_deref() == Some("aborted") && !run.observed && is_recent
}
