//! The sentences that the terminal and every format of the report share. They are plain text; each format escapes them.

use super::{Coverage, Report, Section};
use crate::detect::Status;
use crate::model::{JobType, Time};
use crate::query::Selection;
use crate::review::Finding;

/// `1 run`, `2 runs`
pub fn count(number: impl ToString, noun: &str) -> String {
    let number = number.to_string();
    format!("{number} {noun}{}", if number == "1" { "" } else { "s" })
}

pub fn minute(time: Time) -> String {
    time.format("%Y-%m-%d %H:%M").to_string()
}

/// A word for a shell.
pub fn quoted(word: &str) -> String {
    shlex::try_quote(word).map_or_else(|_| "''".to_owned(), |quoted| quoted.into_owned())
}

/// A link that is safe to follow. Artifacts can say anything.
pub fn web_link(url: &str) -> Option<&str> {
    let url = url.split(" (").next()?;
    let is_plain = !url.contains(|c: char| c.is_whitespace() || c.is_control() || "<>\"`()\\|".contains(c));
    (is_plain && (url.starts_with("https://") || url.starts_with("http://"))).then_some(url)
}

/// The first few of `names`, and how many more there are.
pub fn some_of(names: &[impl AsRef<str>], most: usize) -> String {
    let shown = names.iter().take(most).map(AsRef::as_ref).collect::<Vec<_>>().join(", ");
    if names.len() > most { format!("{shown} and {} more", names.len() - most) } else { shown }
}

/// A job's name without what every release job starts with.
pub fn short_job(job: &str) -> &str {
    let prefixes = [
        "periodic-ci-openshift-release-main-",
        "periodic-ci-openshift-release-master-",
        "periodic-ci-openshift-",
        "periodic-ci-",
    ];
    prefixes.iter().find_map(|prefix| job.strip_prefix(prefix)).unwrap_or(job)
}

/// A payload without its stream, where that is clear from elsewhere.
pub fn short_payload<'a>(payload: &'a str, stream: Option<&str>) -> &'a str {
    stream.and_then(|stream| payload.strip_prefix(stream)?.strip_prefix('-')).unwrap_or(payload)
}

pub fn left_out(runs: impl IntoIterator<Item = (JobType, i64)>) -> Option<String> {
    let parts: Vec<_> = runs.into_iter().map(|(job_type, runs)| count(runs, &format!("{job_type} run"))).collect();
    (!parts.is_empty()).then(|| format!("left out {} (--job-type all counts them)", parts.join(", ")))
}

/// The flags of a selection: those of its window, and the others.
pub(super) fn flags(selection: &Selection) -> (String, String) {
    fn flag<T: ToString>(name: &str, values: impl IntoIterator<Item = T>) -> String {
        let values: Vec<_> = values.into_iter().map(|value| value.to_string()).collect();
        if values.is_empty() { String::new() } else { format!(" --{name} {}", quoted(&values.join(","))) }
    }
    let time = |time: Option<Time>| time.map(|time| time.to_rfc3339_opts(chrono::SecondsFormat::Secs, true));
    let window = [
        flag("since", time(selection.since)),
        flag("until", time(selection.until)),
        flag("stream", &selection.streams),
        flag("payload", &selection.payloads),
        flag("run", &selection.runs),
    ];
    let job_types = selection.job_types.iter().filter(|_| selection.job_types != JobType::MERGED);
    let others = [
        flag("release", &selection.releases),
        flag("job", &selection.jobs),
        flag("platform", &selection.platforms),
        flag("job-type", job_types),
        flag("mechanism", &selection.mechanisms),
        flag("mode", &selection.modes),
    ];
    (window.concat(), others.concat())
}

pub(super) fn verdict(report: &Report) -> String {
    let unverified = report
        .findings
        .iter()
        .filter(|finding| finding.verdict.is_blocking() && finding.status == Status::Unverified)
        .count();
    let act_now = report.section(Section::ActNow).len();
    let counts = [
        (report.section(Section::Returned).len(), "back"),
        (report.section(Section::NoBaseline).len(), "blocked without a baseline"),
        (report.section(Section::Worse).len(), "worse"),
        (report.still_broken().len(), "still broken"),
        (unverified, "unverified"),
        (report.section(Section::Known).len(), "known"),
        (report.extras.just_fixed, "fixed"),
    ];
    let streams = &report.coverage.streams;
    let lacking = streams.iter().filter(|stream| !stream.enough_data).count();
    let mut parts = Vec::from_iter((act_now > 0).then(|| count(act_now, "new blocker")));
    match lacking {
        _ if lacking == streams.len() => parts.push("insufficient data".to_owned()),
        0 if act_now == 0 && counts[..3].iter().all(|(number, _)| *number == 0) => parts.push("nothing new".to_owned()),
        0 => {}
        _ => parts.push(format!("insufficient data for {}", count(lacking, "stream"))),
    }
    parts.extend(counts.into_iter().filter(|(number, _)| *number > 0).map(|(number, what)| format!("{number} {what}")));
    let place = match &streams[..] {
        [] if report.coverage.runs == 0 => ": no runs in the window".to_owned(),
        [] => ": no run has a payload".to_owned(),
        [only] => format!(" in {}", only.payload),
        _ => format!(" across {}", count(streams.len(), "stream")),
    };
    let stale = report
        .coverage
        .newest_run
        .filter(|_| report.coverage.stale)
        .map(|newest| format!(" (stale: the newest run is from {})", newest.date_naive()));
    format!("{}{place}{}", parts.join(", "), stale.unwrap_or_default())
}

pub(super) fn coverage(coverage: &Coverage) -> String {
    let window = match (coverage.since, coverage.until.or(coverage.newest_run)) {
        (Some(since), Some(end)) => format!("{} to {} UTC: ", minute(since), minute(end)),
        (Some(since), None) => format!("Since {} UTC: ", minute(since)),
        _ => String::new(),
    };
    let mut parts = vec![format!(
        "{window}{} of {} read, {} unknown",
        coverage.observed_runs,
        count(coverage.runs, "run"),
        coverage.unknown_runs
    )];
    parts.push(format!("{} left unparsed", count(coverage.unparsed_denials, "denial")));
    parts.extend(
        (coverage.runs_without_payload > 0)
            .then(|| format!("{} without a payload not judged", count(coverage.runs_without_payload, "run"))),
    );
    parts.extend(left_out(coverage.runs_left_out.clone()));
    for stream in &coverage.streams {
        let unreported: Vec<_> = stream.unreported_jobs.iter().map(|job| short_job(job)).collect();
        parts.extend(
            (!stream.silent_blocking_jobs.is_empty())
                .then(|| format!("blocking jobs with no evidence: {}", some_of(&stream.silent_blocking_jobs, 10))),
        );
        parts.extend((!unreported.is_empty()).then(|| format!("no readable run yet: {}", some_of(&unreported, 3))));
    }
    parts.join("; ") + "."
}

/// The lines that follow the verdict and the coverage on a quiet night.
pub(super) fn quiet_lines(report: &Report) -> Vec<String> {
    if report.coverage.observed_runs == 0 && report.namespaces.is_empty() {
        return vec!["No run was read, so nothing is known to be clean.".to_owned()];
    }
    let of = |statuses: &[Status]| report.flakes_with(statuses).len();
    let top = report.namespaces.first().map(|top| {
        format!(
            "Most affected: {}, in {} of {} ({} blocked).",
            top.key,
            top.affected_runs,
            count(top.observed_runs, "run"),
            top.blocked_runs
        )
    });
    vec![
        format!(
            "Signatures: {} chronic, {} flaky, {} seen once, {} on the watch list.",
            of(&[Status::Chronic]),
            of(&[Status::Flaky]),
            of(&[Status::Once]),
            report.section(Section::Watch).len()
        ),
        format!(
            "On the mend: {} fixed, {} recovering, {} unverified.",
            of(&[Status::Fixed]),
            of(&[Status::Recovering]),
            of(&[Status::Unverified])
        ),
        top.unwrap_or_else(|| "No pod was refused in the runs that were read.".to_owned()),
    ]
}

/// Hits and runs of both sides, with the p-value beside them.
pub fn rates(finding: &Finding) -> String {
    let Finding { measure, sample_hits, sample_runs, baseline_hits, baseline_runs, .. } = finding;
    let p = finding.p_value.map(|p| if p < 0.001 { format!(" (p = {p:.1e})") } else { format!(" (p = {p:.3})") });
    format!(
        "{measure} in {sample_hits}/{sample_runs} runs, against {baseline_hits}/{baseline_runs} before{}",
        p.unwrap_or_default()
    )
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

pub fn policy(finding: &Finding) -> Option<String> {
    Some(match (&finding.policy_change, finding.policy_changed?) {
        (Some(change), _) => format!("the namespace's enforce label changed: {change}"),
        (None, _) => "the namespace's enforce label did not change".to_owned(),
    })
}

pub fn jobs(finding: &Finding) -> String {
    let jobs: Vec<_> = finding.jobs.iter().map(|job| short_job(job)).collect();
    some_of(&jobs, 3) + if finding.in_blocking_job { " (blocks the payload)" } else { "" }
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
    let mut parts = Vec::from_iter(match finding.status {
        Status::Returned => Some("returned after a fix".to_owned()),
        Status::Unverified => Some("unverified: its jobs have no known run on this payload".to_owned()),
        Status::Recovering => Some(recovery(finding.clean_runs, finding.clean_runs_needed)),
        _ => None,
    });
    parts.extend(
        finding
            .incident
            .as_ref()
            .map(|_| "one incident with other owners' findings, so suspect the admission machinery".to_owned()),
    );
    parts.extend(finding.bug.as_ref().map(|bug| {
        format!(
            "{} {bug}",
            if finding.waiver_expired {
                "waiver expired for"
            } else if finding.known {
                "known as"
            } else {
                "was known as"
            }
        )
    }));
    (!parts.is_empty()).then(|| parts.join("; "))
}

pub fn recovery(clean_runs: Option<i64>, needed: Option<i64>) -> String {
    match (clean_runs, needed) {
        (Some(clean), Some(needed @ 1..)) => format!("{} so far, {needed} more needed", count(clean, "clean run")),
        (Some(clean), _) => count(clean, "clean run"),
        _ => String::new(),
    }
}
