//! The breakages of a namespace or a workload across runs: where it happens, and where it does not.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::breakage::{describe, heading, print_rows, run_counts};
use crate::cli::output::Output;
use crate::cli::paragraphs::Paragraphs;
use crate::cli::rank::note_no_rows;
use crate::query::View;
use crate::report::wording::{short_job, some_of};
use crate::review::explain::{self, Explained, JobRuns};

const MAX_PLACES: usize = 8;

pub async fn show(view: &View, name: &str, output: Output) -> Result<()> {
    let found = explain::of_namespace(view, name).await?;
    if found.rows.is_empty() {
        note_no_rows(view).await?;
    }
    if !output.is_for_people() {
        return print_rows(&found, output);
    }
    let observed = explain::observed_jobs(view).await?;
    let observed_runs = observed.iter().map(|job| job.runs).sum::<i64>() as usize;
    let mut text = Paragraphs::new(&output);
    for rows in found.grouped_by(|row| (&row.signature, &row.mode)) {
        heading(rows[0], &mut text);
        text.line(&run_counts(&rows, observed_runs));
        describe(rows[0], true, &mut text);
        text.field("Platforms", &spread(&rows, &observed, |_, platform| platform));
        text.field("Jobs", &spread(&rows, &observed, |job, _| job.map(short_job)));
    }
    text.print(output)
}

/// Names a place, given a job and its platform.
type Place = for<'a> fn(Option<&'a str>, Option<&'a str>) -> Option<&'a str>;

fn spread(rows: &[&Explained], observed: &[JobRuns], place: Place) -> String {
    let mut places: BTreeMap<&str, (BTreeSet<&str>, i64)> = BTreeMap::new();
    for job in observed {
        if let Some(name) = place(job.job.as_deref(), job.platform.as_deref()) {
            places.entry(name).or_default().1 += job.runs;
        }
    }
    for row in rows {
        if let Some(name) = place(row.job.as_deref(), row.platform.as_deref()) {
            places.entry(name).or_default().0.insert(&row.run_id);
        }
    }
    let mut places: Vec<_> =
        places.into_iter().map(|(name, (hits, runs))| (name, hits.len(), runs.max(hits.len() as i64))).collect();
    places.sort_by_key(|(_, hits, _)| std::cmp::Reverse(*hits));
    let list = |is_hit: bool, lead: &str| {
        let matching = places.iter().filter(|(_, hits, _)| (*hits > 0) == is_hit);
        let names: Vec<_> = matching.map(|(name, hits, runs)| format!("{name} ({hits}/{runs})")).collect();
        (!names.is_empty()).then(|| format!("{lead} {}", some_of(&names, MAX_PLACES)))
    };
    [list(true, "in"), list(false, "not in")].into_iter().flatten().collect::<Vec<_>>().join("\n")
}
