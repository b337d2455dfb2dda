//! One run, from its address to its rows.

use std::fs::File;
use std::sync::Arc;

use anyhow::Result;

use super::conclude::{Read, Window, conclude};
use super::on_disk::{read_files, read_run, require_known};
use super::options::{Options, Request};
use super::parsers::Parsers;
use super::remote::RemoteRun;
use crate::extract::prow;
use crate::judge::Origin;
use crate::model::{Time, job};
use crate::source::gcs::Gcs;
use crate::source::{Place, RunAddress, local};

pub struct Reader {
    pub gcs: Arc<Gcs>,
    options: Options,
    parsers: Parsers,
}

impl Reader {
    pub fn new(gcs: Arc<Gcs>, options: Options) -> Self {
        Self { gcs, options, parsers: Parsers::new() }
    }

    pub async fn read(&self, address: &RunAddress, request: Request) -> Result<Read> {
        let origin = Origin {
            job: address.job.clone(),
            build_id: address.build_id.clone(),
            url: address.to_string(),
            read_with: request.with.clone(),
            kept_events: Some(request.kept_events),
        };
        let Options { since, until, unfinished, .. } = self.options;
        let (window, place) = (Window { since, until, takes_unfinished: unfinished }, address.place.clone());
        if !address.is_remote() {
            return self.parsers.run(move || read_local(&place, origin, &request, window)).await;
        }
        let mut run = RemoteRun::locate(&self.gcs, &self.parsers, address).await?;
        if !run.is_finished() && !window.takes_unfinished {
            return Ok(Read::Unfinished);
        }
        if ended_before(window.since, address.build_id.as_deref(), || run.finished_at()) {
            return Ok(Read::OutsideWindow);
        }
        let origin = Origin { url: run.page(), ..origin };
        let extractor = run.gather(&request).await?;
        self.parsers.run(move || conclude(origin, &extractor.finish()?, window)).await
    }
}

/// Whether a run both started and finished before `since`, which spares reading it.
fn ended_before(since: Option<Time>, build_id: Option<&str>, finished_at: impl FnOnce() -> Option<Time>) -> bool {
    since.is_some_and(|since| {
        build_id.and_then(job::build_time).is_none_or(|start| start < since)
            && finished_at().is_some_and(|end| end < since)
    })
}

fn read_local(place: &Place, origin: Origin, request: &Request, window: Window) -> Result<Read> {
    let evidence = match place {
        Place::Folder(folder) if !local::is_finished(folder) && !window.takes_unfinished => {
            return Ok(Read::Unfinished);
        }
        Place::Folder(folder) => {
            let finished_at = || prow::finished_at(&mut File::open(folder.join(prow::FINISHED)).ok()?);
            if ended_before(window.since, origin.build_id.as_deref(), finished_at) {
                return Ok(Read::OutsideWindow);
            }
            read_run(folder, request.kept_events, origin.build_id.is_none())?
        }
        Place::Dump(path) => require_known(&origin.url, read_files(Some(path), request.kept_events)?)?,
        _ => require_known("standard input", read_files(None, request.kept_events)?)?,
    };
    conclude(origin, &evidence, window)
}
