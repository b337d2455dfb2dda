//! The files in which Prow and ci-operator describe a run. Their place in the run, not their content, says which is which.

use std::io::{BufRead, BufReader, Read};

use regex::bytes::Regex;
use serde::Deserialize;
use serde_json::Value;

use super::damage::Damage;
use super::release::repo_of;
use crate::model::Time;
use crate::model::evidence::{Evidence, ImageList, PayloadImage, ProwFacts};
use crate::model::variants::Variants;

pub const STARTED: &str = "started.json";
pub const FINISHED: &str = "finished.json";
pub const PROW_JOB: &str = "prowjob.json";
/// The list of runs in an aggregator's JUnit file is about 22 MB.
const MAX_RUN_LIST_BYTES: u64 = 256 << 20;

/// Where ci-operator puts the image lists of the releases that a job of this name may have imported.
pub fn release_images(job: &str) -> Vec<String> {
    let named = Some(Variants::of(job).architecture).filter(|architecture| !["amd64", "multi"].contains(architecture));
    let multi = ["-multi-", "-heterogeneous"].iter().any(|part| format!("{job}-").contains(part)).then_some("multi");
    let names = named.into_iter().chain(multi).map(|architecture| format!("{architecture}-latest"));
    let path = |name| format!("artifacts/release/artifacts/release-images-{name}");
    names.chain(["latest".to_owned()]).map(path).collect()
}

/// `arm64` for a path that ends in `release-images-arm64-latest`.
fn architecture_of_images(path: &str) -> Option<&str> {
    path.trim_end_matches(".gz").rsplit_once("release-images-")?.1.strip_suffix("-latest")
}

#[derive(Clone, Copy)]
pub enum File {
    Started,
    Finished,
    ProwJob,
    Images,
    /// gather-extra's `releaseinfo.json`, which has the images of the version that the cluster ended on.
    ReleaseInfo,
}

pub(super) fn read(file: File, path: &str, json: &[u8], evidence: &mut Evidence) -> Result<(), Damage> {
    match (file, &mut evidence.prow) {
        (File::Images, _) => {
            let list = images(serde_json::from_slice(json)?);
            match architecture_of_images(path) {
                Some(architecture) => drop(evidence.releases_by_architecture.insert(architecture.to_owned(), list)),
                None => evidence.release = Some(list),
            }
        }
        (File::ReleaseInfo, _) if evidence.release.is_none() => {
            evidence.release = Some(images(serde_json::from_slice::<ReleaseInfo>(json)?.references));
        }
        (File::Started, Some(facts)) => {
            let started: Value = serde_json::from_slice(json)?;
            facts.started_at = seconds(&started).or(facts.started_at);
            let repo = started["repos"].as_object().and_then(|repos| repos.keys().next());
            let pull = repo.zip(started["pull"].as_str()).map(|(repo, number)| format!("{repo}#{number}"));
            facts.pull_request = facts.pull_request.take().or(pull);
        }
        (File::Finished, Some(facts)) => {
            let finished: Value = serde_json::from_slice(json)?;
            let passed = finished["passed"].as_bool().map(|passed| if passed { "success" } else { "failure" });
            facts.finished_at = seconds(&finished).or(facts.finished_at);
            facts.result = finished["result"].as_str().or(passed).map(str::to_lowercase).or(facts.result.take());
        }
        (File::ProwJob, Some(facts)) => prow_job(&serde_json::from_slice(json)?, facts),
        _ => {}
    }
    Ok(())
}

/// The time in a `finished.json`.
pub fn finished_at(file: &mut dyn Read) -> Option<Time> {
    seconds(&serde_json::from_reader(super::decode::as_utf8(super::decode::Decoded::new(file, 1 << 20))).ok()?)
}

fn seconds(file: &Value) -> Option<Time> {
    Time::from_timestamp(file["timestamp"].as_i64()?, 0)
}

/// Fills in the facts. Where `started.json` and `finished.json` have them too, those win.
fn prow_job(job: &Value, facts: &mut ProwFacts) {
    let text = |value: &Value| value.as_str().filter(|text| !text.is_empty()).map(str::to_owned);
    let time = |value: &Value| value.as_str().and_then(|time| time.parse().ok());
    let (metadata, spec, status) = (&job["metadata"], &job["spec"], &job["status"]);
    let note = |name: &str| text(&metadata["annotations"][format!("release.openshift.io/{name}")]);
    let variables = spec["pod_spec"]["containers"][0]["env"].as_array().map_or(&[][..], Vec::as_slice);
    let mut pull_specs: Vec<_> = variables
        .iter()
        .filter_map(|variable| {
            let architecture = variable["name"].as_str()?.strip_prefix("RELEASE_IMAGE_")?.strip_suffix("LATEST")?;
            Some((architecture, variable["value"].as_str()?.rsplit(':').next()?))
        })
        .collect();
    // Beside another architecture's release, the plain one is amd64's, which only the build uses.
    pull_specs.sort_by_key(|(architecture, _)| architecture.is_empty());
    facts.versions = note("tag")
        .into_iter()
        .chain(text(&metadata["labels"]["release.openshift.io/payload"]))
        .chain(pull_specs.into_iter().map(|(_, tag)| tag.to_owned()))
        .collect();
    (facts.upgrade_from, facts.architecture) = (note("from-tag"), note("architecture"));
    (facts.job, facts.job_type, facts.url) = (text(&spec["job"]), text(&spec["type"]), text(&status["url"]));
    facts.build_id = text(&status["build_id"]).or(text(&metadata["labels"]["prow.k8s.io/build-id"]));
    facts.cloud = text(&metadata["labels"]["ci-operator.openshift.io/cloud"]);
    facts.started_at = facts.started_at.or(time(&status["startTime"]));
    facts.finished_at = facts.finished_at.or(time(&status["completionTime"]));
    let state =
        text(&status["state"]).filter(|state| ["success", "failure", "aborted", "error"].contains(&state.as_str()));
    facts.result = facts.result.take().or(state);
    // A payload test is a periodic job whose extra refs hold the pull request.
    let mut refs = [&spec["refs"]].into_iter().chain(spec["extra_refs"].as_array().into_iter().flatten());
    let pull = refs.find_map(|refs| {
        Some(format!("{}/{}#{}", refs["org"].as_str()?, refs["repo"].as_str()?, refs["pulls"][0]["number"].as_u64()?))
    });
    facts.pull_request = pull.or(facts.pull_request.take());
}

#[derive(Deserialize)]
struct ReleaseInfo {
    references: ImageStream,
}

#[derive(Deserialize)]
struct ImageStream {
    metadata: Option<Named>,
    spec: Tags,
}

#[derive(Deserialize)]
struct Tags {
    tags: Option<Vec<Tag>>,
}

#[derive(Deserialize)]
struct Tag {
    name: String,
    from: Option<Named>,
    annotations: Option<Source>,
}

#[derive(Deserialize)]
struct Named {
    name: Option<String>,
}

#[derive(Deserialize, Default)]
struct Source {
    #[serde(rename = "io.openshift.build.source-location")]
    location: Option<String>,
    #[serde(rename = "io.openshift.build.commit.id")]
    commit: Option<String>,
}

fn images(stream: ImageStream) -> ImageList {
    let image = |tag: Tag| {
        let source = tag.annotations.unwrap_or_default();
        PayloadImage {
            name: tag.name,
            repo: source.location.as_deref().and_then(repo_of),
            commit_id: source.commit.filter(|commit| !commit.is_empty()),
            digest: tag.from.and_then(|from| Some(from.name?.split_once('@')?.1.to_owned())),
        }
    };
    let images = stream.spec.tags.into_iter().flatten().map(image).collect();
    ImageList { version: stream.metadata.and_then(|metadata| metadata.name), images }
}

/// The Prow pages of an aggregator's runs, from its YAML file or from the JUnit file that quotes such YAML.
pub fn aggregated_runs(file: &mut dyn Read) -> std::io::Result<Vec<String>> {
    let link = Regex::new(r#"(?i)humanurl:\s*(?:["']|&#3[49];|&quot;)?([^\s&"']+)"#).expect("a valid pattern");
    let text = BufReader::new(super::decode::as_utf8(super::decode::Decoded::new(file, MAX_RUN_LIST_BYTES)));
    let mut pages = std::collections::BTreeSet::new();
    // The JUnit file is one line, so it is read one element at a time.
    for element in text.split(b'<') {
        pages.extend(link.captures_iter(&element?).map(|found| String::from_utf8_lossy(&found[1]).into_owned()));
    }
    Ok(pages.into_iter().collect())
}
