//! From sources to the addresses of runs: listings, the time window, `--last`, aggregators and shards.

use std::collections::{BTreeMap, HashSet};

use anyhow::{Context, Result, anyhow, bail};
use chrono::TimeDelta;
use futures::{StreamExt, stream};
use url::Url;

use super::refresh::Known;
use super::remote::{explain, find_finished};
use super::{Fate, Options, Summary};
use crate::extract::{prow, release};
use crate::model::rows::{PayloadJob, PayloadRows};
use crate::model::{job, payload};
use crate::source::gcs::{self, Gcs, Scope};
use crate::source::http::Fault;
use crate::source::locate::{self, LINKS, Source};
use crate::source::{Place, RunAddress, local};
use crate::store::{Snapshot, Store};

/// Prow stops a run's pod after this, so a run that started earlier than this before `--since` finished before it.
const MAX_RUN_LENGTH: TimeDelta = TimeDelta::hours(48);
const AGGREGATED_JUNIT: &str = "junit-aggregated.xml";

#[derive(Default)]
pub struct Found {
    /// Oldest first, so that each batch covers a short range of ids.
    pub runs: Vec<RunAddress>,
    pub payloads: Vec<PayloadRows>,
}

struct Search<'a> {
    gcs: &'a Gcs,
    options: &'a Options,
    summary: &'a mut Summary,
}

pub async fn runs(
    gcs: &Gcs,
    sources: &[(String, Source)],
    options: &Options,
    (store, snapshot): (&Store, &Snapshot),
    summary: &mut Summary,
) -> Result<Found> {
    let (mut search, mut found) = (Search { gcs, options, summary }, Found::default());
    for (name, source) in sources {
        let listed = match source {
            Source::Run(address) => Ok(vec![address.clone()]),
            Source::Path(path) => local::runs(path),
            Source::Jobs { bucket, folder, glob } => search.jobs(bucket, folder, glob).await,
            Source::Release { api, stream, tag } => {
                let result = search.release(api, stream, tag.as_deref(), &mut found).await;
                result.map(|()| Vec::new())
            }
        };
        match listed {
            Ok(mut runs) => {
                runs.retain(|address| search.may_be_in_window(address));
                if let Some(last) = options.last {
                    runs = search.newest(runs, last, (store, snapshot)).await?;
                }
                found.runs.extend(search.expand(runs).await.into_iter().flatten());
            }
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
    async fn newest(
        &self,
        runs: Vec<RunAddress>,
        last: usize,
        (store, snapshot): (&Store, &Snapshot),
    ) -> Result<Vec<RunAddress>> {
        let known = Known::load(store, snapshot, &runs).await?;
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
                    _ if address.run_id().is_some_and(|id| known.has(&id)) => false,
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

    /// For each address the run itself, or an aggregator's children.
    async fn expand(&mut self, runs: Vec<RunAddress>) -> Vec<Vec<RunAddress>> {
        let gcs = self.gcs;
        let expand_one = async |address: RunAddress| match address.job.as_deref().is_some_and(job::is_aggregator) {
            true => {
                children(gcs, &address).await.map_err(|error| (address.clone(), Some(error)))?.ok_or((address, None))
            }
            false => Ok(vec![address]),
        };
        let expanded: Vec<_> = stream::iter(runs).map(expand_one).buffered(self.options.concurrency).collect().await;
        let noted = expanded.into_iter().map(|result| {
            result.unwrap_or_else(|(address, error)| {
                match error {
                    Some(error) => self.summary.fail(address.run_id(), &address, &error),
                    None => self.summary.note(address.run_id(), &address, Fate::Unfinished),
                }
                Vec::new()
            })
        });
        noted.collect()
    }

    /// Adds one payload, or those of a stream that are in the window.
    async fn release(&mut self, api: &Url, stream: &str, tag: Option<&str>, found: &mut Found) -> Result<()> {
        let (http, options) = (&self.gcs.http, self.options);
        let url = |parts: &[&str]| {
            let mut url = api.clone();
            if let Ok(mut path) = url.path_segments_mut() {
                path.pop_if_empty().push(stream).extend(parts);
            }
            url
        };
        let tags = match tag {
            Some(tag) => vec![tag.to_owned()],
            None => {
                let Some(tags) = http.reply(&url(&["tags"]), None, release::tags).await? else {
                    bail!("the release controller has no stream {stream}; its front page lists them");
                };
                let in_window = |time| {
                    options.since.is_none_or(|since| time >= since) && options.until.is_none_or(|until| time < until)
                };
                tags.into_iter()
                    .filter(|tag| payload::time(tag).is_none_or(in_window))
                    .take(options.last.unwrap_or(usize::MAX))
                    .collect()
            }
        };
        // One at a time, because each changelog is costly for the controller.
        for tag in tags {
            let page = url(&["release", &tag]);
            let reply = http.reply(&page, None, release::payload).await.map_err(anyhow::Error::from);
            match reply.and_then(|rows| {
                rows.ok_or_else(|| anyhow!("the release controller has no payload {tag}; old ones are pruned"))
            }) {
                Ok(rows) => self.add_payload(rows, found).await,
                Err(error) => self.summary.fail(None, &page, &error),
            }
        }
        Ok(())
    }

    async fn add_payload(&mut self, mut rows: PayloadRows, found: &mut Found) {
        let (started, pending): (Vec<_>, Vec<_>) =
            rows.jobs.into_iter().partition(|job| job.url.as_deref().and_then(remote_run).is_some());
        let runs = self.expand(started.iter().filter_map(|job| remote_run(job.url.as_ref()?)).collect()).await;
        rows.jobs = pending;
        for (job, runs) in started.into_iter().zip(runs) {
            let ids = if runs.is_empty() { vec![None] } else { runs.iter().map(RunAddress::run_id).collect() };
            rows.jobs.extend(ids.into_iter().map(|run_id| PayloadJob { run_id, ..job.clone() }));
            found.runs.extend(runs);
        }
        found.payloads.push(rows);
    }
}

/// The run at a URL that an artifact or a server gave, which must not lead to this machine's files.
fn remote_run(url: &str) -> Option<RunAddress> {
    match locate::parse(url) {
        Ok(Source::Run(address)) if address.is_remote() => Some(address),
        _ => None,
    }
}

/// The runs that an aggregator sums up, or `None` if it has not finished.
async fn children(gcs: &Gcs, aggregator: &RunAddress) -> Result<Option<Vec<RunAddress>>> {
    let mut urls = Vec::new();
    if let Place::Folder(folder) = &aggregator.place {
        for (_, path) in local::files(folder)?.iter().filter(|(name, _)| name.ends_with(AGGREGATED_JUNIT)) {
            urls.extend(prow::aggregated_runs(&mut std::fs::File::open(path)?)?);
        }
    } else {
        let Some((bucket, folder, _)) = find_finished(gcs, aggregator).await? else { return Ok(None) };
        let files = gcs.list(&bucket, &folder, Scope { recursive: true, ..Scope::default() }).await?.files;
        for name in files.iter().filter(|name| name.ends_with(AGGREGATED_JUNIT)) {
            if let Some(mut body) = gcs.download(&bucket, &format!("{folder}/{name}")).await? {
                urls.extend(tokio::task::spawn_blocking(move || prow::aggregated_runs(&mut body)).await??);
            }
        }
    }
    let beside = |child: RunAddress| {
        let Place::Folder(folder) = &aggregator.place else { return child };
        let copy =
            child.job.as_ref().zip(child.build_id.as_ref()).map(|(job, id)| folder.join("../..").join(job).join(id));
        let copy = copy.and_then(|copy| copy.canonicalize().ok());
        RunAddress { place: copy.map_or(child.place, Place::Folder), ..child }
    };
    let mut seen = HashSet::new();
    Ok(Some(
        urls.iter().filter_map(|url| remote_run(url)).filter(|child| seen.insert(child.run_id())).map(beside).collect(),
    ))
}
