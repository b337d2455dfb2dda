//! The release controller's replies.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::model::rows::{Payload, PayloadJob, PayloadRows, PullRequest};
use crate::model::{Time, payload};

/// What the release controller says about one payload.
pub struct Description {
    /// Its jobs have no `run_id` yet.
    pub rows: PayloadRows,
    /// When it was cut. Only a reply with a changelog says.
    pub created: Option<Time>,
}

#[derive(Deserialize)]
struct Stream {
    tags: Option<Vec<Named>>,
}

#[derive(Deserialize, Default)]
struct Named {
    name: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Release {
    name: String,
    phase: Option<String>,
    results: Option<Results>,
    change_log_json: Option<ChangeLog>,
}

type Jobs = Option<BTreeMap<String, Job>>;

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase")]
struct Results {
    blocking_jobs: Jobs,
    informing_jobs: Jobs,
    /// They go on after the payload is accepted or rejected.
    async_jobs: Jobs,
}

#[derive(Deserialize)]
struct Job {
    state: Option<String>,
    url: Option<String>,
    #[serde(rename = "previousAttemptURLs")]
    previous_attempt_urls: Option<Vec<String>>,
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase")]
struct ChangeLog {
    from: Option<Named>,
    to: Option<Dated>,
    updated_images: Option<Vec<UpdatedImage>>,
}

#[derive(Deserialize)]
struct Dated {
    created: Option<Time>,
}

#[derive(Deserialize)]
struct UpdatedImage {
    path: Option<String>,
    commits: Option<Vec<Commit>>,
}

#[derive(Deserialize)]
struct Commit {
    subject: Option<String>,
    #[serde(rename = "pullID")]
    pull_id: Option<i64>,
    #[serde(rename = "pullURL")]
    pull_url: Option<String>,
}

/// `org/name` from any address within a repository.
pub fn repo_of(url: &str) -> Option<String> {
    let mut parts = url.split_once("://")?.1.split('/').skip(1).filter(|part| !part.is_empty());
    Some(format!("{}/{}", parts.next()?, parts.next()?.trim_end_matches(".git")))
}

/// The tags of a stream, newest first.
pub fn tags(reply: &[u8]) -> serde_json::Result<Vec<String>> {
    let mut tags: Vec<_> =
        serde_json::from_slice::<Stream>(reply)?.tags.into_iter().flatten().map(|tag| tag.name).collect();
    tags.sort_by_key(|tag| std::cmp::Reverse(payload::order(tag)));
    Ok(tags)
}

pub fn latest_tag(reply: &[u8]) -> serde_json::Result<String> {
    Ok(serde_json::from_slice::<Named>(reply)?.name)
}

pub fn payload(reply: &[u8]) -> serde_json::Result<Description> {
    let release: Release = serde_json::from_slice(reply)?;
    let (tag, results, changes) =
        (release.name, release.results.unwrap_or_default(), release.change_log_json.unwrap_or_default());
    let mut jobs = Vec::new();
    for (blocking, listed) in
        [(true, results.blocking_jobs), (false, results.informing_jobs), (false, results.async_jobs)]
    {
        for (name, job) in listed.into_iter().flatten() {
            let retried =
                job.previous_attempt_urls.into_iter().flatten().map(|url| (Some("Failed".to_owned()), Some(url)));
            for ((state, url), attempt) in retried.chain([(job.state, job.url)]).zip(1..) {
                let url = url.filter(|url| !url.is_empty());
                jobs.push(PayloadJob {
                    payload: tag.clone(),
                    name: name.clone(),
                    blocking,
                    state,
                    attempt,
                    run_id: None,
                    url,
                });
            }
        }
    }
    let mut pull_requests = Vec::new();
    for image in changes.updated_images.into_iter().flatten() {
        for commit in image.commits.into_iter().flatten() {
            let Some(repo) = image.path.iter().chain(&commit.pull_url).find_map(|url| repo_of(url)) else { continue };
            let subject = commit.subject.unwrap_or_default();
            let row = PullRequest { payload: tag.clone(), repo, number: commit.pull_id, subject, url: commit.pull_url };
            if !pull_requests.contains(&row) {
                pull_requests.push(row);
            }
        }
    }
    let previous_payload = changes.from.map(|from| from.name).filter(|name| !name.is_empty());
    let payload = Payload { stream: payload::stream(&tag), payload: tag, phase: release.phase, previous_payload };
    // A changelog that timed out has Go's zero time, which is in the year 1.
    let created = changes.to.and_then(|to| to.created).filter(|time| time.timestamp() > 0);
    Ok(Description { rows: PayloadRows { payload_jobs: jobs, pull_requests, ..PayloadRows::new(payload) }, created })
}
