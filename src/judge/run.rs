//! The run's own row: its identity, its payload and its variants.

use super::setup;
use crate::model::evidence::{Evidence, ImageList, ProwFacts};
use crate::model::rows::Run;
use crate::model::variants::Variants;
use crate::model::{ArtifactKind, JobType, KeptEvents, READER_VERSION, job, payload};

/// What is known of a run from where it was found and how it was asked for.
#[derive(Debug, Clone, Default)]
pub struct Origin {
    pub job: Option<String>,
    pub build_id: Option<String>,
    /// The path or the Prow page.
    pub url: String,
    pub read_with: Vec<ArtifactKind>,
    pub kept_events: Option<KeptEvents>,
}

pub fn describe(origin: Origin, evidence: &Evidence) -> Run {
    let no_facts = ProwFacts::default();
    let prow = evidence.prow.as_ref().unwrap_or(&no_facts);
    let (job, build_id) = (origin.job.or(prow.job.clone()), origin.build_id.or(prow.build_id.clone()));
    let history = evidence.clusters.values().map(|cluster| &cluster.history).find(|history| !history.is_empty());
    let versions: Vec<&str> = history.into_iter().flatten().map(|update| update.version.as_str()).collect();
    let variants = job.as_deref().map(Variants::of);
    let named = variants.as_ref();
    let named_releases = named.map_or(&[][..], |named| &named.releases);
    let tested = version_under_test(prow, evidence, &versions, named);
    let tag = tested.and_then(payload::from_version);
    let release = (tested.and_then(payload::release))
        .or(named_releases.last().copied())
        .or(versions.first().and_then(|version| payload::release(version)));
    let installed = versions.last().and_then(|version| payload::release(version)).or(named_releases.first().copied());
    let upgrades = named.is_some_and(|named| named.upgrade != "none");
    let sightings = evidence.clusters.values().flat_map(|cluster| &cluster.sightings);
    let oldest_record = sightings.filter_map(|seen| seen.first_seen?.time()).chain(evidence.events_from).min();
    let job_type =
        if evidence.prow.is_some() { job_type(job.as_deref().unwrap_or_default(), prow) } else { JobType::Local };
    Run {
        run_id: match &build_id {
            Some(build_id) => job::run_id(job.as_deref().unwrap_or("local"), build_id),
            None => format!("local-{:016x}", evidence.content_hash as u64),
        },
        url: prow.url.clone().or(Some(origin.url)),
        job_type,
        started_at: prow.started_at.or(build_id.as_deref().and_then(job::build_time)).or(oldest_record),
        finished_at: prow.finished_at,
        result: prow.result.clone(),
        observed: evidence.observed(),
        evidence: evidence.kinds.iter().copied().collect(),
        events_from: evidence.events_from,
        release: release.map(|(major, minor)| format!("{major}.{minor}")),
        stream: tag.and_then(payload::stream),
        payload: tag.map(str::to_owned),
        upgrade_from: prow
            .upgrade_from
            .clone()
            .or(versions.iter().find(|version| Some(*version) != versions.first()).map(|&from| from.to_owned())),
        platform: setup::platform(evidence, named),
        architecture: setup::architecture(evidence, named, tag),
        network: setup::network(evidence, named, installed.or(release)),
        upgrade: named.map(|named| named.upgrade.to_owned()),
        feature_set: named.map(|named| named.feature_set.to_owned()),
        topology: setup::topology(evidence, named),
        pull_request: prow.pull_request.clone().filter(|_| !JobType::MERGED.contains(&job_type)),
        reached_payload: tag.filter(|_| upgrades && !versions.is_empty()).map(|tag| versions.contains(&tag)),
        reader_version: READER_VERSION,
        read_with: origin.read_with,
        kept_events: origin.kept_events.unwrap_or(KeptEvents::Breakages),
        job,
    }
}

/// The images of what the run installed. A run of another architecture imports amd64's too.
pub fn image_list<'a>(run: &Run, evidence: &'a Evidence) -> Option<&'a ImageList> {
    let of_architecture = run.architecture.as_ref().and_then(|name| evidence.releases_by_architecture.get(name));
    let is_of_payload =
        |list: &&ImageList| list.version.as_deref().and_then(payload::from_version) == run.payload.as_deref();
    let mut lists =
        of_architecture.into_iter().chain(&evidence.release).chain(evidence.releases_by_architecture.values());
    lists.find(is_of_payload).or(of_architecture).or(evidence.release.as_ref())
}

/// The version that Prow was given, or else the one that the job imported, or else the cluster's own.
fn version_under_test<'a>(
    prow: &'a ProwFacts,
    evidence: &'a Evidence,
    history: &[&'a str],
    named: Option<&Variants>,
) -> Option<&'a str> {
    let running = history.first().copied();
    let architecture = running.and_then(payload::architecture).or(named.map(|named| named.architecture));
    let of_architecture = architecture.and_then(|architecture| evidence.releases_by_architecture.get(architecture));
    let imported = of_architecture.into_iter().chain(&evidence.release).filter_map(|list| list.version.as_deref());
    let is_only_for_the_build = |version: &&str| {
        payload::architecture(version) == Some("amd64")
            && architecture.is_some_and(|architecture| architecture != "amd64")
    };
    // A cluster whose upgrade never began reports the old release, and HyperShift's management cluster one of its own.
    let may_mislead = named.filter(|named| named.upgrade != "none" || named.topology == "external");
    let required = may_mislead.and_then(|named| named.releases.last().copied());
    let is_of_release =
        |version: &&str| required.zip(payload::release(version)).is_none_or(|(named, own)| named == own);
    let reported = imported.filter(|version| !is_only_for_the_build(version)).chain(running).filter(is_of_release);
    prow.versions.iter().map(String::as_str).chain(reported).find(|version| version.contains('.'))
}

fn job_type(job: &str, prow: &ProwFacts) -> JobType {
    let by_name = [("pull-", JobType::Presubmit), ("branch-", JobType::Postsubmit)];
    let named = by_name.into_iter().find(|(prefix, _)| job.starts_with(prefix)).map(|(_, job_type)| job_type);
    let stated = prow.job_type.as_deref().and_then(|job_type| job_type.parse().ok());
    // A payload test is named `ORG-REPO-PR-…`, and says that it is periodic although it runs unmerged code.
    let known_prefix = ["periodic-", "release-", "branch-", "promote-"].iter().any(|prefix| job.starts_with(prefix));
    let numbered = job.split('-').skip(2).take_while(|part| *part != "e2e").any(|part| part.parse::<u32>().is_ok());
    match stated.or(named).unwrap_or(JobType::Periodic) {
        _ if job.starts_with("rehearse-") => JobType::Rehearsal,
        JobType::Periodic if prow.pull_request.is_some() || !known_prefix && numbered => JobType::PayloadTest,
        job_type => job_type,
    }
}
