//! What a source names. URLs are recognised by their path, so any Prow or release controller works.

use std::path::PathBuf;

use anyhow::{Result, anyhow, bail};
use percent_encoding::percent_decode_str;
use url::Url;

use super::address::{Place, RunAddress};

/// Where OpenShift's runs are, for URLs that name no bucket.
pub const PUBLIC_BUCKET: &str = "test-platform-results-public";
/// The folder of the link files of presubmit jobs.
pub const LINKS: &str = "pr-logs/directory";

#[derive(Debug, Clone, PartialEq)]
pub enum Source {
    Run(RunAddress),
    /// The jobs in a folder of a bucket whose names match a glob.
    Jobs {
        bucket: String,
        folder: String,
        glob: String,
    },
    /// A stream or one payload of a release controller.
    Release {
        api: Url,
        stream: String,
        tag: Option<String>,
    },
    /// The newest accepted payload of a stream. The query is the release controller's to read.
    LatestPayload {
        api: Url,
        stream: String,
        query: Option<String>,
    },
    Path(PathBuf),
}

pub fn parse(text: &str) -> Result<Source> {
    if text == "-" {
        return Ok(Source::Run(RunAddress { job: None, build_id: None, place: Place::Stdin }));
    }
    if std::fs::symlink_metadata(text).is_ok() {
        return Ok(Source::Path(text.into()));
    }
    let text = text.trim().trim_start_matches('<').trim_end_matches('>');
    let found = match text.split_once("://") {
        Some((scheme, path)) if scheme.eq_ignore_ascii_case("gs") => {
            in_bucket(&Vec::from_iter(path.split('/').filter(|part| !part.is_empty())))
        }
        Some(_) => from_url(&Url::parse(text).map_err(|error| anyhow!("{text} is not a URL: {error}"))?)?,
        // A browser's address bar may leave out the scheme.
        None => {
            let has_host = text.split_once('/').is_some_and(|(host, _)| host.trim_matches('.').contains('.'));
            let url = Url::parse(&format!("https://{text}")).ok().filter(|_| has_host);
            let found = url.and_then(|url| from_url(&url).ok()?);
            return found.ok_or_else(|| anyhow!("{text} does not exist; give a folder, a file or a Prow URL"));
        }
    };
    found.ok_or_else(|| {
        anyhow!("{text} names no run, job, pull request or payload; give a URL such as https://PROW/view/gs/BUCKET/logs/JOB/ID")
    })
}

/// The run at a URL that an artifact or a server gave, which must not lead to this machine's files.
pub fn remote_run(url: &str) -> Option<RunAddress> {
    match parse(url) {
        Ok(Source::Run(address)) if address.is_remote() => Some(address),
        _ => None,
    }
}

fn from_url(url: &Url) -> Result<Option<Source>> {
    if !matches!(url.scheme(), "http" | "https") {
        return Ok(None);
    }
    let path = percent_decode_str(url.path()).decode_utf8_lossy();
    let parts: Vec<&str> = path.split('/').filter(|part| !part.is_empty()).collect();
    let query = |name: &str| url.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into_owned());
    let api = url.join("/api/v1/releasestream/")?;
    let release = |stream: &str, tag: Option<&str>| {
        Some(Source::Release { api: api.clone(), stream: stream.to_owned(), tag: tag.map(str::to_owned) })
    };
    let of_tag = |tag: &str| release(&crate::model::payload::stream(tag)?, Some(tag));
    let virtual_bucket = url.host_str().and_then(|host| host.strip_suffix(".storage.googleapis.com"));
    Ok(match parts[..] {
        ["view", "prowjob", job, id, ..] => unlisted(PUBLIC_BUCKET, job, id),
        ["log"] => query("job").zip(query("id")).and_then(|(job, id)| unlisted(PUBLIC_BUCKET, &job, &id)),
        ["prowjob"] => bail!("{url} names a live ProwJob, which has no path; use the run's /view/ page instead"),
        ["pr-history"] => (|| pull_request(&query("org")?, &query("repo")?, &query("pr")?))(),
        ["releasestream", stream, "release", tag] | ["api", "v1", "releasestream", stream, "release", tag] => {
            release(stream, Some(tag))
        }
        ["releasestream", stream, "latest", ..] | ["api", "v1", "releasestream", stream, "latest"] => {
            // `format` would change the reply from JSON to something else.
            let pairs = url.query().unwrap_or_default().split('&').filter(|pair| !pair.starts_with("format="));
            let query = Some(Vec::from_iter(pairs).join("&")).filter(|query| !query.is_empty());
            Some(Source::LatestPayload { api: api.clone(), stream: stream.to_owned(), query })
        }
        ["releasestream", stream] | ["api", "v1", "releasestream", stream, ..] => release(stream, None),
        ["releasetag", tag] => of_tag(tag),
        ["changelog"] => query("to").and_then(|tag| of_tag(&tag)),
        ["view" | "job-history", "gs" | "gcs", ref rest @ ..] | ["job-history" | "gcs", ref rest @ ..] => {
            in_bucket(rest)
        }
        ["storage", "browser", "_details", ref rest @ ..] | ["storage", "browser", ref rest @ ..] => in_bucket(rest),
        ["download", "storage", "v1", "b", bucket, "o", ref rest @ ..]
        | ["storage", "v1", "b", bucket, "o", ref rest @ ..] => in_bucket(&[&[bucket], rest].concat()),
        [] if query("job").is_some() => query("job").and_then(|glob| jobs_named(&glob)),
        [] => url
            .fragment()
            .filter(|name| name.starts_with(|c: char| c.is_ascii_digit()))
            .and_then(|stream| release(stream, None)),
        // TestGrid: a dashboard, and the job in the fragment.
        [_] => url
            .fragment()
            .and_then(|fragment| jobs_named(&percent_decode_str(fragment.split('&').next()?).decode_utf8_lossy())),
        _ => in_bucket(&[virtual_bucket.as_slice(), &parts].concat()),
    })
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn unlisted(bucket: &str, job: &str, id: &str) -> Option<Source> {
    let place = Place::Unlisted { bucket: bucket.to_owned() };
    is_number(id).then(|| Source::Run(RunAddress { job: Some(job.to_owned()), build_id: Some(id.to_owned()), place }))
}

fn jobs(bucket: &str, folder: &str, glob: &str) -> Option<Source> {
    Some(Source::Jobs { bucket: bucket.to_owned(), folder: folder.to_owned(), glob: glob.to_owned() })
}

fn jobs_named(glob: &str) -> Option<Source> {
    let folder = if glob.starts_with("pull-") || glob.starts_with("rehearse-") { LINKS } else { "logs" };
    jobs(PUBLIC_BUCKET, folder, glob).filter(|_| !glob.is_empty() && glob != "Summary")
}

fn pull_request(org: &str, repo: &str, number: &str) -> Option<Source> {
    // The runs of Prow's default repository have no folder for it.
    let repo = if (org, repo) == ("openshift", "origin") { String::new() } else { format!("{org}_{repo}/") };
    jobs(PUBLIC_BUCKET, &format!("pr-logs/pull/{repo}{number}"), "*").filter(|_| is_number(number))
}

/// `BUCKET/logs/JOB/ID/…`, and the other layouts
fn in_bucket(parts: &[&str]) -> Option<Source> {
    let (bucket, path) = parts.split_first()?;
    let folder_len = match path {
        ["logs", _, ..] => 1,
        ["pr-logs", "directory", _, ..] => 2,
        ["pr-logs", "pull", "batch", _, ..] => 3,
        ["pr-logs", "pull", number, ..] if is_number(number) => 3,
        ["pr-logs", "pull", _, number, ..] if is_number(number) => 4,
        _ => return None,
    };
    let folder = path[..folder_len].join("/");
    match path[folder_len..] {
        [] => jobs(bucket, &folder, "*"),
        [glob] | [glob, "*" | "latest-build.txt"] => jobs(bucket, &folder, glob),
        [job, id, ..] if folder == LINKS => unlisted(bucket, job, id.trim_end_matches(".txt")),
        [job, id, ..] => {
            let id = id.split(['#', '?']).next().filter(|id| is_number(id))?;
            let place = Place::Bucket { bucket: (*bucket).to_owned(), job_folder: format!("{folder}/{job}") };
            Some(Source::Run(RunAddress { job: Some(job.to_owned()), build_id: Some(id.to_owned()), place }))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn described(text: &str) -> String {
        match parse(text).unwrap() {
            Source::Run(run) => format!("run {run}"),
            Source::Jobs { bucket, folder, glob } => format!("jobs {bucket}/{folder}/{glob}"),
            Source::Release { api, stream, tag } => format!("release {api} {stream} {tag:?}"),
            Source::LatestPayload { stream, query, .. } => format!("latest {stream} {query:?}"),
            Source::Path(path) => format!("path {}", path.display()),
        }
    }

    #[test]
    fn every_form_of_a_run_names_it() {
        for url in [
            "https://prow.example/view/gs/b/logs/job/17#1:build-log.txt%3A42",
            "https://prow.example/view/gcs/b/logs/job/17/",
            "prow.example/view/gs/b/logs/job/17",
            "https://gcsweb.example/gcs/b/logs/job/17/artifacts/e2e/",
            "gs://b/logs/job/17/finished.json",
            "https://storage.googleapis.com/b/logs/job/17/build-log.txt",
            "https://b.storage.googleapis.com/logs/job/17/",
            "https://storage.googleapis.com/download/storage/v1/b/b/o/logs%2Fjob%2F17%2Fstarted.json?alt=media",
            "https://console.cloud.google.com/storage/browser/_details/b/logs/job/17/started.json",
        ] {
            assert_eq!(described(url), "run gs://b/logs/job/17", "{url}");
        }
    }

    #[test]
    fn jobs_pull_requests_and_payloads() {
        let public = PUBLIC_BUCKET;
        for (url, expected) in [
            ("https://p.example/job-history/gs/b/logs/job?buildId=5", "jobs b/logs/job".to_owned()),
            (
                "https://p.example/job-history/b/pr-logs/directory/pull-job",
                "jobs b/pr-logs/directory/pull-job".to_owned(),
            ),
            ("gs://b/logs/periodic-*-4.2?-*", "jobs b/logs/periodic-*-4.2?-*".to_owned()),
            ("https://testgrid.example/informing#job&width=5", format!("jobs {public}/logs/job")),
            ("https://p.example/?job=*-aws", format!("jobs {public}/logs/*-aws")),
            ("https://p.example/pr-history/?org=o&repo=r&pr=7", format!("jobs {public}/pr-logs/pull/o_r/7/*")),
            ("https://p.example/pr-history?org=openshift&repo=origin&pr=7", format!("jobs {public}/pr-logs/pull/7/*")),
            ("gs://b/pr-logs/pull/o_r/7/job/17", "run gs://b/pr-logs/pull/o_r/7/job/17".to_owned()),
            ("http://rc.example/releasestream/4-stable/latest", "latest 4-stable None".to_owned()),
            (
                "http://rc.example/api/v1/releasestream/4-stable/latest?format=name&rel=1",
                "latest 4-stable Some(\"rel=1\")".to_owned(),
            ),
            ("gs://b/pr-logs/pull/batch/job/17", "run gs://b/pr-logs/pull/batch/job/17".to_owned()),
            ("https://p.example/log?job=job&id=17", format!("run gs://{public}/pr-logs/directory/job/17")),
            (
                "http://rc.example/releasestream/4-stable",
                "release http://rc.example/api/v1/releasestream/ 4-stable None".to_owned(),
            ),
            (
                "http://rc.example/releasetag/4.20.3",
                "release http://rc.example/api/v1/releasestream/ 4-stable Some(\"4.20.3\")".to_owned(),
            ),
        ] {
            assert_eq!(described(url), expected);
        }
    }

    #[test]
    fn other_text_is_refused_with_advice() {
        assert!(parse("https://prow.example/view/gs/b").unwrap_err().to_string().contains("names no run"));
        assert!(parse("no/such/folder").unwrap_err().to_string().contains("does not exist"));
    }
}
