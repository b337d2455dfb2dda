//! The warnings and failures of an ingest, as lines for a terminal. Many that are alike become one.

use crate::ingest::{RunReport, Warning};
use crate::model::grouping;

/// Up to so many like warnings get a line each.
const MAX_LIKE_WARNINGS: usize = 3;
/// Failures matter more, so more of them are named.
const MAX_LIKE_FAILURES: usize = 10;

pub fn warning_lines(warnings: &[Warning]) -> Vec<String> {
    let line = |warning: &Warning| format!("{}: {}", warning.subject, warning.text);
    let kind = |warning: &Warning| warning.artifact_status.ok_or_else(|| gist(&warning.text));
    let lines = grouping::in_order(warnings, kind).into_iter().flat_map(|alike| match alike[..] {
        [first, ..] if alike.len() > MAX_LIKE_WARNINGS => {
            let listing = match first.artifact_status {
                Some(status) => {
                    format!("`denylens sql \"select run_id, path, problem from artifacts where status = '{status}'\"`")
                }
                None => "`--format json`".to_owned(),
            };
            vec![format!("{} warnings are like this one, and {listing} lists them: {}", alike.len(), line(first))]
        }
        _ => alike.into_iter().map(line).collect(),
    });
    lines.collect()
}

pub fn failure_lines(failed: &[&RunReport]) -> Vec<String> {
    let kind = |run: &&RunReport| gist(run.problem.as_deref().unwrap_or_default());
    let lines = grouping::in_order(failed, kind).into_iter().flat_map(|alike| match alike[..] {
        [first, ..] if alike.len() > MAX_LIKE_FAILURES => {
            vec![format!(
                "{} sources failed like this one, and `--format json` lists them: {}",
                alike.len(),
                failure(first)
            )]
        }
        _ => alike.into_iter().map(|run| failure(run)).collect(),
    });
    lines.collect()
}

pub fn failure(run: &RunReport) -> String {
    let problem = run.problem.as_deref().unwrap_or_default();
    if problem.contains(&run.source) { problem.to_owned() } else { format!("{}: {problem}", run.source) }
}

/// A text without what differs from run to run: its paths and numbers.
fn gist(text: &str) -> Vec<String> {
    let varies = |word: &&str| word.contains(|c: char| c == '/' || c.is_ascii_digit());
    text.split(' ').filter(|word| !varies(word)).map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::ArtifactStatus;

    fn warnings(count: usize, text: &str, artifact_status: Option<ArtifactStatus>) -> impl Iterator<Item = Warning> {
        (1..=count).map(move |run| Warning {
            subject: format!("run {run}"),
            text: text.replace('#', &run.to_string()),
            artifact_status,
        })
    }

    #[test]
    fn like_warnings_become_one_line_and_hide_no_other() {
        let all: Vec<_> = warnings(60, "test-#/events.json is empty", Some(ArtifactStatus::Empty))
            .chain(warnings(2, "pods.json is truncated", Some(ArtifactStatus::Truncated)))
            .chain(warnings(4, "the stored run stays: step-#/a.json is no longer whole", None))
            .collect();
        assert_eq!(
            warning_lines(&all),
            [
                "60 warnings are like this one, and `denylens sql \"select run_id, path, problem from artifacts where \
                 status = 'empty'\"` lists them: run 1: test-1/events.json is empty",
                "run 1: pods.json is truncated",
                "run 2: pods.json is truncated",
                "4 warnings are like this one, and `--format json` lists them: run 1: the stored run stays: \
                 step-1/a.json is no longer whole",
            ]
        );
    }
}
