//! An aggregator has no cluster of its own. It stands for the runs that it sums up.

use std::collections::HashSet;
use std::fs::File;
use std::path::Path;

use anyhow::Result;
use futures::{StreamExt, stream};

use super::remote::find_finished;
use super::summary::{RunStatus, Summary, Warning};
use crate::extract::prow;
use crate::model::job;
use crate::source::gcs::{Gcs, Scope};
use crate::source::{Place, RunAddress, local, locate};

/// The files that name the runs, best first. The JUnit file is a thousand times larger, and leaves out late runs.
const RUN_LISTS: [&str; 2] = ["aggregation-config.yaml", "junit-aggregated.xml"];

/// For each address the run itself, or an aggregator's runs.
pub async fn expand(
    gcs: &Gcs,
    runs: Vec<RunAddress>,
    concurrency: usize,
    summary: &mut Summary,
) -> Vec<Vec<RunAddress>> {
    let look_up = async |address: RunAddress| {
        let is_aggregator = address.job.as_deref().is_some_and(job::is_aggregator);
        let runs = if is_aggregator { runs_of(gcs, &address).await } else { Ok(Some(vec![address.clone()])) };
        (address, runs)
    };
    let results: Vec<_> = stream::iter(runs).map(look_up).buffered(concurrency).collect().await;
    let mut expanded = Vec::new();
    for (address, result) in results {
        match &result {
            Ok(Some(runs)) if !runs.is_empty() => {}
            Ok(Some(_)) => summary.warnings.push(Warning::new(&address, "this aggregator names no runs".to_owned())),
            Ok(None) => summary.note(&address, RunStatus::Unfinished),
            Err(error) => summary.fail(address.run_id(), &address, error),
        }
        expanded.push(result.ok().flatten().unwrap_or_default());
    }
    expanded
}

/// `None` if the aggregator has not finished.
async fn runs_of(gcs: &Gcs, aggregator: &RunAddress) -> Result<Option<Vec<RunAddress>>> {
    let mut runs = match &aggregator.place {
        Place::Folder(folder) => {
            let runs = addresses(&pages_on_disk(folder)?);
            runs.into_iter().map(|run| copy_beside(folder, run)).collect()
        }
        _ => match find_finished(gcs, aggregator).await? {
            Some((bucket, folder, _)) => addresses(&pages_in_bucket(gcs, &bucket, &folder).await?),
            None => return Ok(None),
        },
    };
    let mut seen = HashSet::new();
    runs.retain(|run| seen.insert(run.run_id()));
    Ok(Some(runs))
}

fn addresses(pages: &[String]) -> Vec<RunAddress> {
    pages.iter().filter_map(|page| locate::remote_run(page)).collect()
}

fn pages_on_disk(folder: &Path) -> Result<Vec<String>> {
    let (files, mut pages) = (local::files(folder)?, Vec::new());
    for list in RUN_LISTS {
        for (_, path) in files.iter().filter(|(name, _)| name.trim_end_matches(".gz").ends_with(list)) {
            pages.extend(prow::aggregated_runs(&mut File::open(path)?)?);
        }
        if !pages.is_empty() {
            break;
        }
    }
    Ok(pages)
}

async fn pages_in_bucket(gcs: &Gcs, bucket: &str, folder: &str) -> Result<Vec<String>> {
    let files = gcs.list(bucket, folder, Scope { recursive: true, ..Scope::default() }).await?.files;
    let mut pages = Vec::new();
    for list in RUN_LISTS {
        for name in files.iter().filter(|name| name.ends_with(list)) {
            if let Some(mut body) = gcs.download(bucket, &format!("{folder}/{name}")).await? {
                pages.extend(tokio::task::spawn_blocking(move || prow::aggregated_runs(&mut body)).await??);
            }
        }
        if !pages.is_empty() {
            break;
        }
    }
    Ok(pages)
}

/// The run's copy in the same tree as the aggregator's, if there is one.
fn copy_beside(aggregator: &Path, run: RunAddress) -> RunAddress {
    let copy = run.job.as_ref().zip(run.build_id.as_ref()).map(|(job, id)| aggregator.join("../..").join(job).join(id));
    RunAddress { place: copy.and_then(|copy| copy.canonicalize().ok()).map_or(run.place, Place::Folder), ..run }
}
