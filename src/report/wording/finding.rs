//! What is said of one finding.

use std::collections::{BTreeMap, BTreeSet};

use super::phrases::{capitalized, count, short_job, short_payload, some_of, web_link};
use crate::detect::suspects::Suspect;
use crate::detect::{Measure, Status, Verdict};
use crate::model::plain_words;
use crate::review::{AffectedJob, Difference, Finding};

pub const SHOWN_SUSPECTS: usize = 3;
pub const SHOWN_PULL_REQUESTS: usize = 3;
const SHOWN_DIFFERENCES: usize = 8;
const SHORT_COMMIT_LEN: usize = 9;

/// `namespace/workload`
pub fn name(finding: &Finding) -> String {
    [&finding.namespace, &finding.workload].map(|part| part.as_deref().unwrap_or("unknown")).join("/")
}

pub fn owner(finding: &Finding) -> &str {
    finding.operator.as_deref().unwrap_or("unattributed")
}

/// When the finding opened, counted back from the judged payload.
pub fn age(finding: &Finding) -> String {
    match (finding.age_payloads, finding.age_days) {
        (Some(0), _) => "on this payload".to_owned(),
        (_, Some(days @ 1..)) => format!("{} ago", count(days, "day")),
        (Some(payloads), _) => format!("{} ago", count(payloads, "payload")),
        (None, _) => "at an unknown time".to_owned(),
    }
}

/// What its owner or the release lead should do about it.
pub fn next_step(finding: &Finding) -> String {
    let awaited: Vec<_> = finding.awaited_jobs.iter().map(|job| short_job(job)).collect();
    match finding.status {
        Status::Fixed if finding.waiver_can_go => "It is fixed, so its waiver can go.".to_owned(),
        Status::Fixed => "It is fixed; there is nothing to do.".to_owned(),
        _ if finding.known => "It is waived; follow its bug.".to_owned(),
        _ if !finding.fails_gate && !awaited.is_empty() => format!("Run {} on this payload.", some_of(&awaited, 3)),
        Status::Recovering => format!("Wait: {}.", recovery(finding.clean_runs, finding.clean_runs_needed)),
        Status::Unverified => "Wait for a readable run of its jobs.".to_owned(),
        _ if finding.waiver_expired => "Its waiver has expired: apply the fix, or waive it again.".to_owned(),
        _ if finding.verdict == Verdict::Watch => "It is no regression so far; watch it.".to_owned(),
        _ if finding.measure != Measure::Blocked => "It does not fail the gate; send its owner a bug.".to_owned(),
        _ => match finding.suspects.first() {
            Some(suspect) => format!("Check {}, the first suspect: revert its change, or apply the fix.", suspect.repo),
            None => "Apply the fix, or file a bug and waive it.".to_owned(),
        },
    }
}

/// What is known of a finding, each fact with its label.
pub fn facts(finding: &Finding) -> Vec<(&'static str, String)> {
    let facts = [
        ("Owner", Some(owner(finding).to_owned())),
        ("Status", standing(finding).map(|standing| capitalized(&standing))),
        ("Impact", Some(capitalized(&impact(finding)))),
        ("Where", Some(spread(finding))),
        ("Onset", onset(finding).map(|onset| capitalized(&onset))),
        ("Changed", differences(finding).map(|differences| capitalized(&differences))),
        ("Also", other_causes(finding).map(|causes| capitalized(&causes))),
    ];
    facts.into_iter().filter_map(|(label, fact)| Some((label, fact?))).collect()
}

/// The pages behind a finding, each with its label. For a local dump they are paths.
pub fn run_links(finding: &Finding) -> Vec<(String, &str)> {
    // After the artifact's address may come the member of an archive and the line, which belong in the label.
    let (evidence, artifact) = match finding.example_artifact.split_once(' ') {
        Some((url, place)) if web_link(url).is_some() => (format!("evidence {place}"), url),
        _ => ("evidence".to_owned(), finding.example_artifact.as_str()),
    };
    let links = [
        ("last good run", finding.last_good_run.as_deref()),
        ("first bad run", finding.first_bad_run.as_deref()),
        ("latest bad run", finding.example_url.as_deref().filter(|_| finding.example_url != finding.first_bad_run)),
        (evidence.as_str(), Some(artifact)),
        ("bug", finding.bug.as_deref()),
    ];
    links.into_iter().filter_map(|(label, url)| Some((label.to_owned(), url?))).collect()
}

fn hit_verb(finding: &Finding) -> &'static str {
    if finding.measure == Measure::Blocked { "blocked" } else { "refused" }
}

/// Its hits, among the runs of the jobs that it affects and of no others.
pub fn impact(finding: &Finding) -> String {
    let (hits, runs) = hits_and_runs(&finding.by_job);
    let jobs = match finding.by_job.len() {
        1 => "the one job".to_owned(),
        jobs => format!("the {jobs} jobs"),
    };
    let blocking = if finding.in_blocking_job { "; a job that it affects blocks the payload" } else { "" };
    format!(
        "{} in {hits} of {} of {jobs} that it affects, since it opened{blocking}",
        hit_verb(finding),
        count(runs, "run")
    )
}

fn hits_and_runs<'a>(jobs: impl IntoIterator<Item = &'a AffectedJob>) -> (i64, i64) {
    jobs.into_iter().fold((0, 0), |(hits, runs), job| (hits + job.hits, runs + job.runs))
}

/// The figures of the test that made it a finding. They count the unaffected jobs too.
pub fn rates(finding: &Finding) -> String {
    let Finding { sample_hits, sample_runs, baseline_hits, baseline_runs, .. } = finding;
    let p = finding.p_value.map(|p| if p < 0.001 { format!(" (p = {p:.1e})") } else { format!(" (p = {p:.3})") });
    format!(
        "{} in {sample_hits}/{sample_runs} runs, against {baseline_hits}/{baseline_runs} before{}",
        finding.measure,
        p.unwrap_or_default()
    )
}

/// All of its jobs, summed up by platform, and any variant that they share.
pub fn spread(finding: &Finding) -> String {
    if let [only] = &finding.by_job[..] {
        return format!("only {}", short_job(&only.job));
    }
    let mut by_platform: BTreeMap<&str, Vec<&AffectedJob>> = BTreeMap::new();
    for job in &finding.by_job {
        by_platform.entry(job.platform.as_deref().unwrap_or("unknown platform")).or_default().push(job);
    }
    let platforms = by_platform.into_iter().map(|(platform, jobs)| {
        let (hits, runs) = hits_and_runs(jobs.iter().copied());
        format!("{platform} ({}, {hits} of {})", count(jobs.len(), "job"), count(runs, "run"))
    });
    let shared = |variant: fn(&AffectedJob) -> &Option<String>, usual: &str| {
        let values: BTreeSet<_> = finding.by_job.iter().map(|job| variant(job).as_deref().unwrap_or(usual)).collect();
        (!values.is_empty() && !values.contains(usual)).then(|| Vec::from_iter(values).join(" and "))
    };
    let variants = [
        shared(|job| &job.feature_set, "default").map(|sets| format!("; only {sets}")),
        shared(|job| &job.architecture, "amd64").map(|architectures| format!("; only {architectures}")),
        shared(|job| &job.upgrade, "none").map(|_| "; only upgrades".to_owned()),
    ];
    platforms.collect::<Vec<_>>().join(", ") + &variants.into_iter().flatten().collect::<String>()
}

pub fn jobs(finding: &Finding) -> String {
    let jobs: Vec<_> = finding.jobs.iter().map(|job| short_job(job)).collect();
    some_of(&jobs, 3) + if finding.in_blocking_job { " (blocks the payload)" } else { "" }
}

/// The last good and the first bad payload, with the range in which the first bad one lies.
pub fn onset(finding: &Finding) -> Option<String> {
    let short = |payload: &'_ Option<String>| {
        payload.as_deref().map(|payload| short_payload(payload, finding.stream.as_deref()).to_owned())
    };
    let mut text = format!("first bad {}", short(&finding.first_bad_payload)?);
    text.extend(short(&finding.last_good_payload).map(|good| format!(", last good {good}")));
    let range = short(&finding.onset_from).zip(short(&finding.onset_to)).filter(|(from, to)| from != to);
    text.extend(range.map(|(from, to)| format!(" (range {from} to {to})")));
    Some(text)
}

/// What differs between the last good and the first bad run, as far as both were read.
pub fn differences(finding: &Finding) -> Option<String> {
    let mut parts: Vec<_> = finding.changes.iter().take(SHOWN_DIFFERENCES).map(Difference::to_string).collect();
    let others = finding.changes.len() - parts.len();
    parts.extend((others > 0).then(|| format!("{others} more, which `--format json` lists")));
    let has_same_template =
        finding.template_run_id.is_some() && !finding.changes.iter().any(Difference::is_of_template);
    parts.extend(has_same_template.then(|| "the template did not change".to_owned()));
    parts.extend(
        (finding.policy_changed == Some(false)).then(|| "the namespace's enforce label did not change".to_owned()),
    );
    (!parts.is_empty()).then(|| parts.join("; "))
}

/// The causes beside that of most runs.
fn other_causes(finding: &Finding) -> Option<String> {
    let others = finding
        .causes
        .iter()
        .skip(1)
        .filter_map(|other| Some(format!("in {}, {}", count(other.runs, "run"), plain_words(other.cause?))));
    Some(others.collect::<Vec<_>>().join("; ")).filter(|others| !others.is_empty())
}

/// `1a2b3c4d5..6e7f8a9b0`
pub fn commit_range(suspect: &Suspect) -> String {
    let short = |commit: &String| commit.chars().take(SHORT_COMMIT_LEN).collect::<String>();
    match (suspect.from_commit.as_ref().map(short), suspect.to_commit.as_ref().map(short)) {
        (Some(from), Some(to)) => format!("{from}..{to}"),
        (None, Some(to)) => format!("added at {to}"),
        (Some(from), None) => format!("removed after {from}"),
        (None, None) => "commits unknown".to_owned(),
    }
}

/// What to say in place of suspects when a finding has none.
pub fn no_suspect(finding: &Finding) -> &'static str {
    match finding.images_compared {
        true => "no suspect in the payload; look at the job's configuration, or at the release that it upgrades from",
        false => "none, because the images of a good and a bad payload are not both stored",
    }
}

/// Where a finding stands, if there is more to say than that it is open.
pub fn standing(finding: &Finding) -> Option<String> {
    let status = match finding.status {
        Status::Returned => Some("returned after a fix".to_owned()),
        Status::Unverified => Some("unverified: its jobs have no known run on this payload".to_owned()),
        Status::Recovering => Some(recovery(finding.clean_runs, finding.clean_runs_needed)),
        Status::Fixed => Some("fixed".to_owned()),
        _ => None,
    };
    let incident = "it began together with other owners' findings, so suspect the admission machinery";
    let waiver = finding.bug.as_ref().map(|bug| match (finding.waiver_can_go, finding.waiver_expired, finding.known) {
        (true, ..) => format!("its waiver for {bug} can go"),
        (_, true, _) => format!("waiver expired for {bug}"),
        (.., true) => format!("known as {bug}"),
        _ => format!("was known as {bug}"),
    });
    let parts = [status, finding.incident.as_ref().map(|_| incident.to_owned()), waiver];
    Some(parts.into_iter().flatten().collect::<Vec<_>>().join("; ")).filter(|standing| !standing.is_empty())
}

pub fn recovery(clean_runs: Option<i64>, needed: Option<i64>) -> String {
    match (clean_runs, needed) {
        (Some(clean), Some(needed @ 1..)) => format!("{} so far, {needed} more needed", count(clean, "clean run")),
        (Some(clean), _) => count(clean, "clean run"),
        _ => String::new(),
    }
}
