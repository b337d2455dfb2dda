//! One run's breakages, and whether its pull request is to blame.

use anyhow::Result;

use super::breakage::{describe, heading, is_aside, is_pod_security, print_rows};
use crate::cli::output::{Output, ignoring_closed_pipe};
use crate::cli::paragraphs::{Paragraphs, Tone};
use crate::cli::terminal::tell;
use crate::model::Outcome;
use crate::query::{Selection, Session};
use crate::report::wording::{count, minute};
use crate::review::explain::{self, Baseline, Explained, Explanations};
use crate::review::{Gate, StoredRun};

/// What happens in fewer than one periodic run of so many does not clear a pull request.
const RARE_ONE_IN: i64 = 10;

/// `past` has the periodic jobs to compare with.
pub async fn show(
    session: &Session,
    run: &StoredRun,
    selection: &Selection,
    past: Option<&Session>,
    output: Output,
) -> Result<Gate> {
    let found = explain::of_run(session, run, selection, past).await?;
    ignoring_closed_pipe(print(run, &found, selection, output))?;
    Ok(gate(run, &found.rows))
}

fn gate(run: &StoredRun, rows: &[Explained]) -> Gate {
    let has = |outcome| rows.iter().any(|row| row.outcome == outcome && is_pod_security(row));
    if has(Outcome::Blocked) {
        Gate::Regression
    } else if has(Outcome::Unknown) || !run.observed {
        Gate::InsufficientData
    } else {
        Gate::Pass
    }
}

fn print(run: &StoredRun, found: &Explanations, selection: &Selection, output: Output) -> Result<()> {
    if !output.is_for_people() {
        if !run.observed {
            tell(&format!("warning: run {} is not observed, so it may have denials that are not shown", run.run_id));
        }
        return print_rows(found, output);
    }
    let mut text = Paragraphs::new(&output);
    text.heading(Tone::Plain, "Run", &format!("{} {}", run.run_id, run.job.as_deref().unwrap_or_default()));
    let started = run.started_at.map(|time| format!("started {} UTC", minute(time)));
    let facts = [run.result.clone(), run.payload.clone(), run.pull_request.clone(), started, run.url.clone()];
    text.line(&facts.into_iter().flatten().collect::<Vec<_>>().join(", "));
    let is_narrowed = selection.names_owners() || !selection.mechanisms.is_empty() || !selection.modes.is_empty();
    match (run.observed, found.rows.is_empty()) {
        (false, _) => text.line("Its events were not read whole, so it may have denials that are not shown."),
        (true, true) if is_narrowed => {
            text.line("Its events were read whole, and show no denial that the flags select.")
        }
        (true, true) => text.line("Its events were read whole, and show no denial."),
        (true, false) => {}
    }
    for row in &found.rows {
        heading(row, &mut text);
        describe(row, !is_aside(row), &mut text);
        if let Some(baseline) = row.baseline.filter(|_| !is_aside(row)) {
            let release = run.release.as_deref().unwrap_or_default();
            text.field("Periodics", &comparison(baseline, row.outcome, release, run.is_unmerged()));
        }
    }
    text.print(output)
}

/// A block is compared with blocks: that a workload heals elsewhere does not clear a pull request that blocks it.
fn comparison(
    Baseline { hits, blocked, runs }: Baseline,
    outcome: Outcome,
    release: &str,
    is_unmerged: bool,
) -> String {
    if runs == 0 {
        return format!(
            "no periodic run of {release} from the week before is stored, so there is nothing to compare with"
        );
    }
    let of_runs = format!("of {} of {release} in the week before", count(runs, "periodic run"));
    let (alike, rate) = match outcome {
        Outcome::Blocked if hits > blocked => {
            (blocked, format!("blocked in {blocked} {of_runs} (and refused but not blocked in {})", hits - blocked))
        }
        Outcome::Blocked => (blocked, format!("blocked in {blocked} {of_runs}")),
        _ => (hits, format!("seen in {hits} {of_runs}")),
    };
    match alike {
        _ if !is_unmerged => rate,
        0 => format!("{rate}, so suspect the pull request"),
        _ if alike * RARE_ONE_IN < runs => {
            format!("{rate}, so it is rare without the pull request; run the job again to tell")
        }
        _ => format!("{rate}, so it happens without the pull request too"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_same_outcome_in_periodic_runs_clears_a_pull_request() {
        for (outcome, hits, blocked, conclusion) in [
            (Outcome::Blocked, 40, 0, "(and refused but not blocked in 40), so suspect the pull request"),
            (Outcome::Blocked, 40, 1, "run the job again to tell"),
            (Outcome::Blocked, 40, 40, "week before, so it happens without the pull request too"),
            (Outcome::Healed, 40, 0, "so it happens without the pull request too"),
            (Outcome::Healed, 0, 0, "so suspect the pull request"),
        ] {
            let sentence = comparison(Baseline { hits, blocked, runs: 50 }, outcome, "4.20", true);
            assert!(sentence.ends_with(conclusion), "{sentence}");
        }
    }
}
