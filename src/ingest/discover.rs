//! From sources to the addresses of runs: listings, the time window, `--last`, aggregators and shards.

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow};
use chrono::TimeDelta;
use futures::{StreamExt, stream};

use super::aggregator;
use super::options::Options;
use super::payloads::{self, Stream};
use super::refresh::StoredRuns;
use super::remote::{explain, find_finished};
use super::summary::Summary;
use crate::model::job;
use crate::model::rows::PayloadRows;
use crate::source::gcs::{self, Gcs, Scope};
use crate::source::http::Fault;
use crate::source::locate::{LINKS, Source};
use crate::source::{Place, RunAddress, local};
use crate::store::{Snapshot, Store};

/// Prow stops a run's pod after this, so a run that started earlier than this before `--since` finished before it.
const MAX_RUN_LENGTH: TimeDelta = TimeDelta::hours(48);

#[derive(Default)]
pub struct Found {
    /// Oldest first, so that each batch covers a short range of ids.
    pub runs: Vec<RunAddress>,
    pub payloads: Vec<PayloadRows>,
}

struct Search<'a> {
    gcs: &'a Gcs,
    options: &'a Options,
    store: &'a Store,
    snapshot: &'a Snapshot,
    summary: &'a mut Summary,
}

pub async fn runs(
    gcs: &Gcs,
    sources: &[(String, Source)],
    options: &Options,
    (store, snapshot): (&Store, &Snapshot),
    summary: &mut Summary,
) -> Result<Found> {
    let (mut search, mut found) = (Search { gcs, options, store, snapshot, summary }, Found::default());
    for (name, source) in sources {
        match search.list(source).await {
            Ok(listed) => search.narrow_into(listed, &mut found).await?,
            Err(error) => search.summary.fail(None, name, &error),
        }
    }
    let (shard, shards) = options.shard;
    let name = |address: &RunAddress| address.run_id().unwrap_or_else(|| address.to_string());
    found.runs.retain(|address| twox_hash::XxHash3_64::oneshot(name(address).as_bytes()) % shards == shard - 1);
    // Of two addresses of one run, the local one wins.
    found.runs.sort_by_cached_key(|address| (name(address), address.is_remote()));
    found.runs.dedup_by_key(|address| name(address));
    Ok(found)
}

impl Search<'_> {
    /// What one source names. An error is that source's alone.
    async fn list(&mut self, source: &Source) -> Result<Found> {
        let (gcs, mut listed) = (self.gcs, Found::default());
        match source {
            Source::Run(address) => listed.runs.push(address.clone()),
            Source::Path(path) => listed.runs = local::runs(path)?,
            Source::Jobs { bucket, folder, glob } => listed.runs = self.jobs(bucket, folder, glob).await?,
            Source::Release { api, stream: name, tag: None } => {
                listed.payloads = Stream { gcs, api, name }.payloads(self.options, self.summary).await?;
            }
            Source::Release { api, stream: name, tag: Some(tag) } => {
                listed.payloads.push(Stream { gcs, api, name }.payload(tag, self.summary).await?);
            }
            Source::LatestPayload { api, stream: name, query } => {
                listed.payloads.push(Stream { gcs, api, name }.latest(query.as_deref(), self.summary).await?);
            }
        }
        Ok(listed)
    }

    /// Adds the listed runs that the options select, and the listed payloads with their runs.
    async fn narrow_into(&mut self, Found { mut runs, payloads }: Found, found: &mut Found) -> Result<()> {
        let (gcs, concurrency) = (self.gcs, self.options.concurrency);
        runs.retain(|address| self.may_be_in_window(address));
        if let Some(last) = self.options.last {
            runs = self.newest(runs, last).await?;
        }
        found.runs.extend(aggregator::expand(gcs, runs, concurrency, self.summary).await.into_iter().flatten());
        for mut payload in payloads {
            found.runs.extend(payloads::link_runs(gcs, &mut payload, concurrency, self.summary).await);
            payloads::restore_changelog(self.store, self.snapshot, &mut payload).await?;
            found.payloads.push(payload);
        }
        Ok(())
    }

    fn may_be_in_window(&self, address: &RunAddress) -> bool {
        let Some(scheduled) = address.build_id.as_deref().and_then(job::build_time) else { return true };
        self.options.since.is_none_or(|since| scheduled >= since - MAX_RUN_LENGTH)
            && self.options.until.is_none_or(|until| scheduled < until)
    }

    async fn jobs(&mut self, named: &str, folder: &str, glob: &str) -> Result<Vec<RunAddress>> {
        let mut refusal = None;
        for bucket in gcs::candidates(named) {
            match self.jobs_in(bucket, folder, glob).await {
                Ok(Some(runs)) => return Ok(runs),
                Ok(None) => {}
                Err(fault @ Fault::Closed(_)) => drop(refusal.get_or_insert(explain(fault, bucket))),
                Err(fault) => return Err(fault).context("cannot list it"),
            }
        }

        Err(refusal.unwrap_or_else(|| {
            anyhow!("no job matches {glob} in gs://{named}/{folder}; check the name, or its runs may have expired")
        }))
    }

    /// `None` if no job matches.
    async fn jobs_in(&mut self, bucket: &str, folder: &str, glob: &str) -> Result<Option<Vec<RunAddress>>, Fault> {
        let gcs = self.gcs;
        let jobs = match glob.find(['*', '?', '[']) {
            None => vec![glob.to_owned()],
            Some(wild) => {
                let pattern = glob::Pattern::new(glob)
                    .map_err(|error| Fault::Lasting(format!("{glob} is not a valid pattern: {error}")))?;
                let listed =
                    gcs.list(bucket, folder, Scope { starting_with: &glob[..wild], ..Scope::default() }).await?;
                listed.folders.into_iter().filter(|job| pattern.matches(job)).collect()
            }
        };
        // `latest-build.txt` sorts after every id, so a job that exists never lists as empty.
        let from = self.options.since.and_then(|since| job::first_build_id(since - MAX_RUN_LENGTH));
        let scope = Scope { from: from.as_deref(), ..Scope::default() };
        let list = async |job: &String| (job.clone(), gcs.list(bucket, &format!("{folder}/{job}"), scope).await);
        let listings: Vec<_> = stream::iter(&jobs).map(list).buffered(self.options.concurrency).collect().await;
        let (mut runs, mut exists) = (Vec::new(), false);
        for (job, listing) in listings {
            let listing = match listing {
                Err(fault) if jobs.len() == 1 => return Err(fault),
                Err(fault) => {
                    self.summary.fail(
                        None,
                        &format!("gs://{bucket}/{folder}/{job}"),
                        &explain(fault, bucket).context("cannot list it"),
                    );
                    exists = true;
                    continue;
                }
                Ok(listing) => listing,
            };
            exists |= !listing.folders.is_empty() || !listing.files.is_empty() || job != glob;
            let (ids, place) = match folder {
                LINKS => (
                    listing.files.iter().map(|link| link.trim_end_matches(".txt").to_owned()).collect(),
                    Place::Unlisted { bucket: bucket.to_owned() },
                ),
                _ => (
                    listing.folders,
                    Place::Bucket { bucket: bucket.to_owned(), job_folder: format!("{folder}/{job}") },
                ),
            };
            let ids = ids.into_iter().filter(|id| id.bytes().all(|byte| byte.is_ascii_digit()));
            runs.extend(ids.map(|id| RunAddress { job: Some(job.clone()), build_id: Some(id), place: place.clone() }));
        }
        Ok(exists.then_some(runs))
    }

    /// The newest `last` finished runs of each job.
    async fn newest(&self, runs: Vec<RunAddress>, last: usize) -> Result<Vec<RunAddress>> {
        let stored = StoredRuns::load(self.store, self.snapshot, &runs).await?;
        let mut by_job: BTreeMap<_, Vec<RunAddress>> = BTreeMap::new();
        for address in runs {
            by_job.entry(address.job.clone().unwrap_or_else(|| address.to_string())).or_default().push(address);
        }
        let pick = async |mut runs: Vec<RunAddress>| {
            runs.sort_by_key(|address| std::cmp::Reverse(address.build_id.as_ref().map(|id| (id.len(), id.clone()))));
            let (mut finished, mut taken) = (0, 0);
            while finished < last && taken < runs.len() {
                let address = &runs[taken];
                // A run that cannot be checked counts, so that reading it reports the fault.
                let is_running = match &address.place {
                    _ if stored.reading_of(address).is_some() => false,
                    Place::Folder(folder) => !local::is_finished(folder),
                    _ => address.is_remote() && matches!(find_finished(self.gcs, address).await, Ok(None)),
                };
                finished += usize::from(!is_running);
                taken += 1;
            }
            runs.truncate(taken);
            runs
        };
        Ok(stream::iter(by_job.into_values()).map(pick).buffered(self.options.concurrency).concat().await)
    }
}
