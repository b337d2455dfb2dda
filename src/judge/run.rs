//! The run's own row: its identity, its payload and its variants.

use crate::model::evidence::{Evidence, ProwFacts};
use crate::model::job::{self, Variants};
use crate::model::rows::Run;
use crate::model::{ArtifactKind, JobType, KeptEvents, READER_VERSION, payload};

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
    let named_release = job.as_deref().and_then(|job| Variants::of(job, None).release);
    let tag = payload_of(prow, evidence, &versions, named_release);
    let tested = tag.or(versions.first().copied()).and_then(payload::release);
    let variants = job.as_deref().map(|job| Variants::of(job, tested));
    let variant = |pick: fn(&Variants) -> Option<&'static str>| variants.as_ref().and_then(pick).map(str::to_owned);
    let upgrades = variants.as_ref().is_some_and(|variants| variants.upgrade != "none");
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
        release: tag
            .and_then(payload::release)
            .or(named_release)
            .or(tested)
            .map(|(major, minor)| format!("{major}.{minor}")),
        stream: tag.and_then(payload::stream),
        payload: tag.map(str::to_owned),
        upgrade_from: prow
            .upgrade_from
            .clone()
            .or(versions.iter().find(|version| Some(*version) != versions.first()).map(|&from| from.to_owned())),
        platform: variant(|variants| variants.platform),
        architecture: variant(|variants| Some(variants.architecture))
            .filter(|named| named != "amd64")
            .or(prow.architecture.clone())
            .or(variant(|_| Some("amd64"))),
        network: variant(|variants| variants.network),
        upgrade: variant(|variants| Some(variants.upgrade)),
        feature_set: variant(|variants| Some(variants.feature_set)),
        topology: variant(|variants| Some(variants.topology)),
        pull_request: prow.pull_request.clone().filter(|_| !JobType::MERGED.contains(&job_type)),
        reached_payload: tag.filter(|_| upgrades && !versions.is_empty()).map(|tag| versions.contains(&tag)),
        reader_version: READER_VERSION,
        read_with: origin.read_with,
        kept_events: origin.kept_events.unwrap_or(KeptEvents::Breakages),
        job,
    }
}

/// The first source that names a version decides. If the job built that version itself, there is no payload.
fn payload_of<'a>(
    prow: &'a ProwFacts,
    evidence: &'a Evidence,
    installed: &[&'a str],
    release: Option<(u32, u32)>,
) -> Option<&'a str> {
    let imported = evidence.release.as_ref().and_then(|list| list.version.as_deref());
    // A cluster whose upgrade never began still reports the old release.
    let of_release =
        |version: &&str| release.is_none_or(|release| payload::release(version).is_none_or(|own| own == release));
    let reported = imported.into_iter().chain(installed.first().copied()).filter(of_release);
    let mut versions = prow.versions.iter().map(String::as_str).chain(reported);
    payload::from_version(versions.find(|version| version.contains('.'))?)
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
