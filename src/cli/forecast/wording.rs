//! The sentences of a forecast, which the terminal and the Markdown share.

use std::collections::BTreeSet;

use crate::report::wording::{count, short_job, some_of};
use crate::review::forecast::{Break, Forecast};

pub const NO_FIX: &str = "No change of the pod and no grant gets it admitted.";
const MAX_JOBS_NAMED: usize = 8;
const MAX_DOUBTS_NAMED: usize = 20;

pub fn headline(forecast: &Forecast) -> String {
    let workloads: BTreeSet<_> =
        forecast.breaks.iter().map(|row| (&row.namespace, &row.workload_kind, &row.workload)).collect();
    let jobs: BTreeSet<_> = forecast.breaks.iter().flat_map(|row| &row.jobs).collect();
    let judged = count(forecast.judged.len(), "job");
    let unknown = match forecast.doubts.len() {
        0 => String::new(),
        number => format!(", and {} cannot be judged", count(number, "workload")),
    };
    match (forecast.judged.len(), workloads.len()) {
        (0, _) => "there is too little data, because no selected run was read with its workloads.".to_owned(),
        _ if !forecast.selects_a_workload => {
            "there is too little data, because no workload is of the selected namespaces and operators.".to_owned()
        }
        (_, 0) if unknown.is_empty() => format!("nothing would be refused in {judged}."),
        (_, 0) => format!("nothing is sure to be refused in {judged}{unknown}."),
        (_, refused) => {
            format!("{} would be refused, in {} of {judged}{unknown}.", count(refused, "workload"), jobs.len())
        }
    }
}

/// How far to trust it: how old the runs are, and which jobs were not judged.
pub fn coverage(forecast: &Forecast) -> String {
    let days = || forecast.judged.iter().filter_map(|job| Some(job.started_at?.date_naive()));
    let when = match days().min().zip(days().max()) {
        Some((first, last)) if first == last => format!(", of {first}"),
        Some((first, last)) => format!(", from {first} to {last}"),
        None => String::new(),
    };
    let judged = match forecast.judged.len() {
        0 => String::new(),
        1 => format!("1 job was judged by its newest run with workloads{when}. "),
        jobs => format!("{jobs} jobs were judged, each by its newest run with workloads{when}. "),
    };
    match forecast.unjudged.len() {
        0 if judged.is_empty() => "The flags select no run.".to_owned(),
        0 => format!("{judged}No selected job was left out."),
        jobs => format!(
            "{judged}{} could not be judged, for lack of a run with workloads: {}. `denylens ingest --with workloads` reads them.",
            count(jobs, "job"),
            named(&forecast.unjudged)
        ),
    }
}

pub fn subject(row: &Break) -> String {
    let owner = row.operator.as_ref().map_or(String::new(), |operator| format!(" ({operator})"));
    format!("{} {}/{}{owner}", row.workload_kind, row.namespace, row.workload)
}

pub fn jobs(row: &Break) -> String {
    format!("{} of the {} with this workload: {}", row.refused_jobs, row.checked_jobs, named(&row.jobs))
}

/// The first doubts, each as its subject and its reason, and a sentence about the rest.
pub fn doubts(forecast: &Forecast) -> (Vec<(String, &str)>, Option<String>) {
    let first = forecast.doubts.iter().take(MAX_DOUBTS_NAMED).map(|doubt| {
        let jobs = if doubt.jobs == 0 { String::new() } else { format!(" (in {})", count(doubt.jobs, "job")) };
        (format!("{}/{}{jobs}", doubt.namespace, doubt.workload), doubt.reason.as_str())
    });
    let rest = forecast.doubts.len().saturating_sub(MAX_DOUBTS_NAMED);
    (first.collect(), (rest > 0).then(|| format!("{rest} more cannot be judged; --namespace narrows the list.")))
}

fn named(jobs: &[String]) -> String {
    some_of(&Vec::from_iter(jobs.iter().map(|job| short_job(job))), MAX_JOBS_NAMED)
}
