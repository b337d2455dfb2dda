//! Why was this payload rejected?

use anyhow::Result;

use super::breakage::{describe, heading, is_aside, print_rows, run_counts};
use crate::cli::output::Output;
use crate::cli::paragraphs::{Paragraphs, Tone};
use crate::cli::terminal::tell;
use crate::query::{Selection, Session};
use crate::report::wording::{self, count, short_job};
use crate::review::rejection::{FailedJob, Rejection};
use crate::review::waivers::Waivers;
use crate::review::{Review, Streams, explain};

pub async fn show(session: &Session, payload: &str, selection: &Selection, output: Output) -> Result<()> {
    let mut selection = Selection { payloads: vec![payload.to_owned()], ..selection.clone() };
    if let Some(note) = wording::left_out(session.default_job_types(&mut selection).await?) {
        tell(&format!("note: {note}"));
    }
    let view = session.view(&selection).await?;
    let found = explain::of_selection(&view).await?;
    let rejection = Rejection::load(session, payload, &selection.job_types).await?;
    if !output.is_for_people() {
        if rejection.observed_runs < rejection.runs {
            tell(&format!("warning: {}", coverage(&rejection)));
        }
        return print_rows(&found.once_per_signature()?, output);
    }
    let selection = selection.merged_by_default();
    let streams = Streams::load(session, &selection, true).await?;
    let review = Review::of(session, &streams, &selection, &Waivers::default()).await?;

    let mut text = Paragraphs::new(&output);
    let phase = rejection.phase.as_ref().map(|phase| format!(" ({})", phase.to_lowercase())).unwrap_or_default();
    text.heading(Tone::Plain, "Payload", &format!("{payload}{phase}"));
    text.line(&answer(&rejection));
    text.line(&format!("{}.", coverage(&rejection)));
    text.field("Failed", &rejection.failed_jobs.iter().map(failure).collect::<Vec<_>>().join("\n"));
    let observed_runs = explain::observed_jobs(&view).await?.iter().map(|job| job.runs as usize).sum();
    for rows in found.grouped_by(|row| &row.signature) {
        heading(rows[0], &mut text);
        text.line(&run_counts(&rows, observed_runs));
        describe(rows[0], !is_aside(rows[0]), &mut text);
        if let Some(finding) = review.findings.iter().find(|finding| finding.signature == rows[0].signature) {
            let (id, age) = (&finding.id, wording::age(finding));
            text.field(
                "Finding",
                &format!("{}, opened {age}; `denylens explain {id}` has its suspects", finding.verdict),
            );
        }
    }
    text.print(output)
}

fn answer(rejection: &Rejection) -> String {
    let kind = if rejection.knows_blocking_jobs { "blocking job" } else { "job" };
    let failed = &rejection.failed_jobs;
    let with_blocks = failed.iter().filter(|job| !job.blocked.is_empty()).count();
    let conclusion = match with_blocks {
        _ if failed.is_empty() => return format!("No {kind} is known to have failed."),
        0 if failed.iter().any(|job| !job.undecided.is_empty()) => {
            "No workload is known to be blocked there, but a refusal of unknown outcome may have been.".to_owned()
        }
        0 if failed.iter().all(|job| job.was_read) => {
            "No workload was blocked there, so look for another cause.".to_owned()
        }
        0 => "No blocked workload was found there, but not every failed run could be read.".to_owned(),
        _ if failed.len() == 1 => "A workload was blocked in it.".to_owned(),
        some => format!("A workload was blocked in {some} of them."),
    };
    let caveat =
        " The store does not say which jobs block the payload; ingest its release controller page to learn that.";
    format!(
        "{} failed. {conclusion}{}",
        count(failed.len(), kind),
        if rejection.knows_blocking_jobs { "" } else { caveat }
    )
}

fn coverage(rejection: &Rejection) -> String {
    let unread =
        if rejection.observed_runs < rejection.runs { "; the rest may have denials that are not shown" } else { "" };
    format!("{} of its {} could be read{unread}", rejection.observed_runs, count(rejection.runs, "run"))
}

fn failure(job: &FailedJob) -> String {
    let finding = match Vec::from_iter(&job.blocked) {
        none if none.is_empty() && !job.undecided.is_empty() => {
            format!("refused {}, with unknown outcome", wording::some_of(&Vec::from_iter(&job.undecided), 5))
        }
        none if none.is_empty() && job.was_read => "no workload was blocked".to_owned(),
        none if none.is_empty() => "could not be read".to_owned(),
        blocked => format!("blocked {}", wording::some_of(&blocked, 5)),
    };
    format!("{}: {finding}", short_job(&job.name))
}
