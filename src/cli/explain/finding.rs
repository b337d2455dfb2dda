//! One finding, from its onset to its fix.

use anyhow::Result;

use super::breakage::{needs_of, print_rows};
use crate::cli::output::Output;
use crate::cli::paragraphs::{Paragraphs, Tone};
use crate::query::{Selection, Session};
use crate::report::{Commands, wording};
use crate::review::{Finding, explain};

pub async fn show(session: &Session, finding: &Finding, selection: &Selection, output: Output) -> Result<()> {
    let mut since_it_opened = Selection {
        streams: finding.stream.iter().cloned().collect(),
        since: selection.since.or(finding.opened_at),
        ..selection.clone()
    };
    session.default_job_types(&mut since_it_opened).await?;
    let found = explain::of_namespace(&session.view(&since_it_opened).await?, &finding.signature).await?;
    if !output.is_for_people() {
        return print_rows(&found, output);
    }
    let mut text = Paragraphs::new(&output);
    let tone = if finding.fails_gate { Tone::Bad } else { Tone::Unsure };
    let place = finding.stream.as_deref().unwrap_or_default();
    text.heading(
        tone,
        &finding.verdict.to_string(),
        &format!("{} in {place}, opened {}", finding.signature, wording::age(finding)),
    );
    text.line(&finding.summary);
    wording::facts(finding).iter().for_each(|(label, fact)| text.field(label, fact));
    text.field("Suspects", &suspects(finding));
    text.field("Message", &finding.message);
    if let Some(row) = found.rows.iter().find(|row| row.run_id == finding.example_run) {
        text.field("Needs", &needs_of(row));
    }
    text.field("Fix", &finding.fix);
    let links = wording::run_links(finding).into_iter().map(|(label, url)| format!("{label}:\n  {url}"));
    text.field("Links", &links.collect::<Vec<_>>().join("\n"));
    let [_, bug, waive] = Commands::of(selection).follow_up(finding);
    text.field("Next", &format!("{}\n  {bug}\n  {waive}", wording::next_step(finding)));
    text.print(output)
}

fn suspects(finding: &Finding) -> String {
    if finding.suspects.is_empty() {
        return wording::capitalized(wording::no_suspect(finding));
    }
    let mut lines = Vec::new();
    for (suspect, place) in finding.suspects.iter().zip(1..) {
        lines.push(format!(
            "{place}. {} {}: {}",
            suspect.repo,
            wording::commit_range(suspect),
            suspect.reasons.join("; ")
        ));
        lines.extend(suspect.compare_url.iter().map(|url| format!("   {url}")));
        let pull_requests = suspect.pull_requests.iter();
        lines.extend(
            pull_requests.map(|pull| format!("   {} {}", pull.url.as_deref().unwrap_or_default(), pull.subject)),
        );
    }
    lines.join("\n")
}
