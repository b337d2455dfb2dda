//! One finding in Markdown: the body of a bug, and a part of the report.

use serde::Serialize;

use super::commands::Commands;
use super::fix;
use super::wording::{self, capitalized};
use crate::detect::Measure;
use crate::review::Finding;
use crate::text::{markdown as escaped, markdown_block};

/// A finding as a bug's text.
#[derive(Serialize)]
pub struct Bug {
    pub id: String,
    /// Plain text.
    pub title: String,
    /// Markdown.
    pub body: String,
}

impl Bug {
    pub fn of(finding: &Finding, commands: &Commands) -> Self {
        let what = if finding.measure == Measure::Blocked { "cannot get its pods" } else { "is refused more often" };
        let stream = finding.stream.as_ref().map(|stream| format!(" in {stream}")).unwrap_or_default();
        let jobs: Vec<_> =
            finding.by_job.iter().map(|job| format!("- {}: {} of {}", escaped(&job.job), job.hits, job.runs)).collect();
        let [explain, ..] = commands.follow_up(finding);
        let parts = [
            details(finding, usize::MAX),
            format!("**Runs of each affected job**\n\n{}", jobs.join("\n")),
            format!("**To reproduce**\n\n{}", markdown_block(&format!("{}\n{explain}", commands.reproduce(finding)))),
        ];
        Self {
            id: finding.id.clone(),
            title: format!("{} {what}{stream} ({})", wording::name(finding), finding.mechanism),
            body: parts.join("\n\n"),
        }
    }

    pub fn to_markdown(&self) -> String {
        format!("# {}\n\n{}\n", escaped(&self.title), self.body)
    }
}

/// A link, or its label alone where the address is none that is safe to follow.
pub(super) fn link(label: &str, url: Option<&str>) -> String {
    match url.and_then(wording::web_link) {
        Some(url) => format!("[{}]({url})", escaped(label)),
        None => escaped(label),
    }
}

/// The summary, the facts, the message and the fix.
pub(super) fn details(finding: &Finding, max_message_len: usize) -> String {
    let mut facts: Vec<_> =
        wording::facts(finding).into_iter().map(|(label, fact)| format!("- **{label}:** {}", escaped(&fact))).collect();
    facts.extend(suspects(finding));
    let runs = wording::run_links(finding).into_iter().map(|(label, url)| match wording::web_link(url) {
        Some(_) => link(&label, Some(url)),
        None => escaped(&format!("{label} {url}")),
    });
    facts.push(format!("- **Links:** {}", runs.collect::<Vec<_>>().join(" · ")));
    let message = markdown_block(&wording::clipped(&finding.message, max_message_len));
    let parts = [
        escaped(&finding.summary),
        facts.join("\n"),
        "**Message**".to_owned(),
        message,
        "**Fix**".to_owned(),
        fix::to_markdown(&finding.fix),
    ];
    parts.join("\n\n")
}

fn suspects(finding: &Finding) -> Vec<String> {
    if finding.suspects.is_empty() {
        return vec![format!("- **Suspects:** {}", capitalized(wording::no_suspect(finding)))];
    }
    let mut lines = vec!["- **Suspects:**".to_owned()];
    for (suspect, place) in finding.suspects.iter().take(wording::SHOWN_SUSPECTS).zip(1..) {
        let range = link(&wording::commit_range(suspect), suspect.compare_url.as_deref());
        lines.push(format!("  {place}. {} {range}: {}", escaped(&suspect.repo), escaped(&suspect.reasons.join("; "))));
        let pull_requests = suspect.pull_requests.iter().take(wording::SHOWN_PULL_REQUESTS);
        lines.extend(pull_requests.map(|pull| format!("     - {}", link(&pull.subject, pull.url.as_deref()))));
    }
    lines
}
