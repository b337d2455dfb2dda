//! One run, from its address to its rows.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use tokio::sync::Semaphore;

use super::conclude::{Read, Window, conclude};
use super::options::{Options, Request};
use super::remote::RemoteRun;
use crate::extract::layout::{self, Layout};
use crate::extract::{Extractor, prow};
use crate::judge::Origin;
use crate::model::evidence::Evidence;
use crate::model::{KeptEvents, Time, job};
use crate::source::gcs::Gcs;
use crate::source::{Place, RunAddress, local};

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

pub struct Reader {
    pub gcs: Arc<Gcs>,
    options: Options,
    /// Many runs may wait for the network, but only as many are parsed as there are cores. That bounds memory.
    parsers: Semaphore,
}

impl Reader {
    pub fn new(gcs: Arc<Gcs>, options: Options) -> Self {
        Self { gcs, options, parsers: Semaphore::new(cores()) }
    }

    pub async fn compute<T: Send + 'static>(&self, work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
        let _parser = self.parsers.acquire().await?;
        tokio::task::spawn_blocking(work).await.context("denylens failed on this run's artifacts; please report it")?
    }

    pub async fn read(&self, address: &RunAddress, request: Request) -> Result<Read> {
        let origin = Origin {
            job: address.job.clone(),
            build_id: address.build_id.clone(),
            url: address.to_string(),
            read_with: request.with.clone(),
            kept_events: Some(request.kept_events),
        };
        let (window, place) = ((self.options.since, self.options.until), address.place.clone());
        if !address.is_remote() {
            return self.compute(move || read_local(&place, origin, &request, window)).await;
        }
        let Some(mut run) = RemoteRun::locate(self, address).await? else { return Ok(Read::Unfinished) };
        if ended_before(window.0, address.build_id.as_deref(), || run.finished_at()) {
            return Ok(Read::OutsideWindow);
        }
        let origin = Origin { url: run.page(), ..origin };
        let extractor = run.gather(&request).await?;
        self.compute(move || conclude(origin, &extractor.finish(), window)).await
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
        Place::Folder(folder) if !local::is_finished(folder) => return Ok(Read::Unfinished),
        Place::Folder(folder) => {
            let finished_at = || prow::finished_at(&mut File::open(folder.join(prow::FINISHED)).ok()?);
            if ended_before(window.0, origin.build_id.as_deref(), finished_at) {
                return Ok(Read::OutsideWindow);
            }
            let files = local::files(folder)?;
            let layout = Layout::of_prow_run(files.iter().map(|(name, _)| name.as_str()));
            extract(&layout, &files, request.kept_events, origin.build_id.is_none())?
        }
        Place::Dump(path) => require_known(&origin.url, read_files(Some(path), request.kept_events)?)?,
        _ => require_known("standard input", read_files(None, request.kept_events)?)?,
    };
    conclude(origin, &evidence, window)
}

/// Reads a dump, or standard input.
pub fn read_files(path: Option<&Path>, kept_events: KeptEvents) -> Result<Evidence> {
    match path {
        Some(path) => extract(&Layout::of_dump(), &local::files(path)?, kept_events, true),
        None => {
            let mut extractor = Extractor::new(Layout::of_dump(), kept_events, true);
            extractor.read("-", &mut std::io::stdin().lock());
            Ok(extractor.finish())
        }
    }
}

/// Reads the files once, or twice in the rare run that [`Extractor::must_start_over`].
fn extract(layout: &Layout, files: &[(String, PathBuf)], kept_events: KeptEvents, hashed: bool) -> Result<Evidence> {
    let read = |thrifty: bool| {
        let mut extractor = Extractor::new(layout.clone(), kept_events, hashed);
        let files = files.iter().filter(|(name, _)| !layout::is_of_build_cluster(name));
        let (of_state, others): (Vec<_>, Vec<_>) = files.partition(|(name, _)| layout::is_named_for_state(name));
        // A file that cannot be opened may be fine, so it fails the run instead of being stored as damaged.
        let open = |path: &Path| File::open(path).with_context(|| format!("cannot read {}", path.display()));
        for (name, path) in others {
            extractor.read(name, &mut open(path)?);
        }
        for (name, path) in of_state {
            // A pipe cannot be read again.
            let read = if thrifty && path.is_file() { Extractor::read_after_events } else { Extractor::read };
            read(&mut extractor, name, &mut open(path)?);
        }
        anyhow::Ok(extractor)
    };
    let extractor = read(true)?;
    Ok(if extractor.must_start_over() { read(false)? } else { extractor }.finish())
}

/// A dump that holds nothing known is a mistake, not a run.
fn require_known(name: &str, evidence: Evidence) -> Result<Evidence> {
    if evidence.content_hash != 0 {
        return Ok(evidence);
    }
    let problem = evidence
        .artifacts
        .iter()
        .find_map(|artifact| artifact.problem.as_ref())
        .filter(|_| evidence.artifacts.len() == 1);
    match (problem, &evidence.unrecognised[..]) {
        (Some(problem), _) => bail!("{name} cannot be read: {problem}"),
        (None, []) => bail!("{name} holds no files to read"),
        (None, [first, ..]) => bail!(
            "{name} holds no denial and no kind of artifact that denylens knows ({first}); it reads events, Kubernetes objects, must-gathers, intervals, JUnit, logs and audit logs"
        ),
    }
}
