//! From a release controller to payloads, and the runs of their jobs.

use std::collections::HashSet;

use anyhow::{Result, anyhow};
use url::Url;

use super::aggregator;
use super::options::Options;
use super::summary::{Summary, Warning};
use crate::extract::release::{self, Description};
use crate::model::rows::{Payload, PayloadJob, PayloadRows};
use crate::model::{Time, job, payload};
use crate::schema::{Table, from_batches};
use crate::source::gcs::Gcs;
use crate::source::http::Fault;
use crate::source::{RunAddress, locate};
use crate::store::{Keys, Snapshot, Store};

/// One stream of a release controller. Payloads are asked for one at a time, because each changelog is costly for it.
pub struct Stream<'a> {
    pub gcs: &'a Gcs,
    pub api: &'a Url,
    pub name: &'a str,
}

impl Stream<'_> {
    /// The payloads in the window, newest first. One that cannot be fetched leaves the others going.
    pub async fn payloads(&self, options: &Options, summary: &mut Summary) -> Result<Vec<PayloadRows>> {
        let tags = self.gcs.http.reply(&self.url(&["tags"]), None, release::tags).await?;
        let tags = tags
            .ok_or_else(|| anyhow!("the release controller has no stream {}; its front page lists them", self.name))?;
        let is_too_old = |time: Time| options.since.is_some_and(|since| time < since);
        let is_outside = |time: Time| is_too_old(time) || options.until.is_some_and(|until| time >= until);
        // A tag such as `4.20.3` holds no date, so its payload is asked for one. Within a release, lower tags are older.
        let mut exhausted_releases = HashSet::new();
        let (mut payloads, mut failures) = (Vec::new(), 0);
        for tag in tags.iter().filter(|tag| !payload::time(tag).is_some_and(is_outside)) {
            if options.last.is_some_and(|last| payloads.len() + failures >= last) {
                break;
            }
            if exhausted_releases.contains(&payload::release(tag)) {
                continue;
            }
            match self.describe(tag, summary).await.map(|described| (cut_at(&described), described.rows)) {
                Ok((Some(time), _)) if is_too_old(time) => drop(exhausted_releases.insert(payload::release(tag))),
                Ok((time, rows)) => payloads.extend((!time.is_some_and(is_outside)).then_some(rows)),
                Err(error) => {
                    summary.fail(None, &self.url(&["release", tag]), &error);
                    failures += 1;
                }
            }
        }
        Ok(payloads)
    }

    /// The newest accepted payload. `query` may narrow that, as in `in=>4.19.0 <4.20.0`.
    pub async fn latest(&self, query: Option<&str>, summary: &mut Summary) -> Result<PayloadRows> {
        let mut url = self.url(&["latest"]);
        url.set_query(query);
        let tag = self.gcs.http.reply(&url, None, release::latest_tag).await?;
        let tag =
            tag.ok_or_else(|| anyhow!("the release controller has no accepted payload of a stream {}", self.name))?;
        self.payload(&tag, summary).await
    }

    pub async fn payload(&self, tag: &str, summary: &mut Summary) -> Result<PayloadRows> {
        Ok(self.describe(tag, summary).await?.rows)
    }

    /// The full reply fails with the work behind its changelog. The short one has all else.
    async fn describe(&self, tag: &str, summary: &mut Summary) -> Result<Description> {
        let (http, mut url) = (&self.gcs.http, self.url(&["release", tag]));
        let reply = match http.reply(&url, None, release::payload).await {
            Err(fault @ (Fault::Passing { .. } | Fault::TooLarge(_))) => {
                url.set_query(Some("format=short"));
                let Ok(Some(short)) = http.reply(&url, None, release::payload).await else { return Err(fault.into()) };
                let text =
                    format!("its changelog could not be fetched ({fault}), so suspects may lack their pull requests");
                summary.warnings.push(Warning::new(&format!("payload {tag}"), text));
                Some(short)
            }
            reply => reply?,
        };
        reply.ok_or_else(|| anyhow!("the release controller has no payload {tag}; old ones are pruned"))
    }

    fn url(&self, parts: &[&str]) -> Url {
        let mut url = self.api.clone();
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty().push(self.name).extend(parts);
        }
        url
    }
}

/// When a payload was cut, by its tag, by its changelog, or by the first of its jobs.
fn cut_at(described: &Description) -> Option<Time> {
    let runs = described.rows.payload_jobs.iter().filter_map(run_of);
    let first_job = || runs.filter_map(|run| job::build_time(&run.build_id?)).min();
    payload::time(&described.rows.payload.payload).or(described.created).or_else(first_job)
}

fn run_of(job: &PayloadJob) -> Option<RunAddress> {
    locate::remote_run(job.url.as_deref()?)
}

/// Gives each of the payload's jobs its run, or a row for each of an aggregator's runs. Returns those runs.
pub async fn link_runs(
    gcs: &Gcs,
    rows: &mut PayloadRows,
    concurrency: usize,
    summary: &mut Summary,
) -> Vec<RunAddress> {
    let (started, pending): (Vec<_>, Vec<_>) = rows.payload_jobs.drain(..).partition(|job| run_of(job).is_some());
    let runs = aggregator::expand(gcs, started.iter().filter_map(run_of).collect(), concurrency, summary).await;
    rows.payload_jobs = pending;
    for (job, runs) in started.iter().zip(&runs) {
        let ids = if runs.is_empty() { vec![None] } else { runs.iter().map(RunAddress::run_id).collect() };
        rows.payload_jobs.extend(ids.into_iter().map(|run_id| PayloadJob { run_id, ..job.clone() }));
    }
    runs.concat()
}

/// A changelog that timed out comes back empty, and must not erase the stored one.
pub async fn restore_changelog(store: &Store, snapshot: &Snapshot, rows: &mut PayloadRows) -> Result<()> {
    if rows.payload.previous_payload.is_some() || !rows.pull_requests.is_empty() {
        return Ok(());
    }
    let key = Keys::from([rows.payload.payload.clone()]);
    let stored = async |name: &str| {
        let table = Table::named(name).expect("a table of the schema");
        let columns: Vec<_> = table.columns.iter().map(|column| column.sql_name()).collect();
        store.find(snapshot, table, &columns, Some(&key)).await
    };
    let payload = from_batches::<Payload>(&stored("payloads").await?)?.pop();
    rows.payload.previous_payload = payload.and_then(|payload| payload.previous_payload);
    rows.pull_requests = from_batches(&stored("pull_requests").await?)?;
    Ok(())
}
