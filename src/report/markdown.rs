//! The report as a GitHub comment, whose first line is a chat message.

use std::fmt::Write;

use super::{Ranked, Report, Section, wording};
use crate::detect::Status;
use crate::review::Finding;
use crate::review::flakes::Flake;
use crate::text::markdown as text;

/// GitHub takes 65,536 characters.
const MAX_LEN: usize = 60_000;
const MAX_CARDS: usize = 8;
const MAX_ROWS: usize = 10;

pub fn render(report: &Report) -> String {
    let mut parts = vec![format!("**{}**", text(&report.verdict)), text(&wording::coverage(&report.coverage))];
    if report.is_quiet() {
        parts.extend(wording::quiet_lines(report).iter().map(|line| text(line)));
        // Two spaces end a line without a blank one after it.
        return parts.join("  \n") + "\n";
    }
    for section in [Section::ActNow, Section::Returned, Section::NoBaseline] {
        parts.extend(cards(report, section));
    }
    parts.extend(flakes(report, "Still broken", &report.still_broken()));
    parts.extend(cards(report, Section::Worse));
    parts.extend(flakes(
        report,
        Section::Mending.title(),
        &report.flakes_with(&[Status::Unverified, Status::Recovering, Status::Fixed]),
    ));
    parts.extend(ranking(report, "Namespaces", "rank namespaces", &report.namespaces));
    parts.extend(ranking(report, "Operators", "rank operators", &report.operators));
    parts.extend(cards(report, Section::Known));
    let mut page = String::new();
    for part in parts {
        if page.len() + part.len() > MAX_LEN {
            return page + "The rest is left out; the HTML report has it.\n";
        }
        page += &(part + "\n\n");
    }
    page.trim_end().to_owned() + "\n"
}

fn code(command: &str) -> String {
    format!("`{}`", command.replace(|c: char| c == '`' || c == '<' || c.is_control(), " "))
}

fn link(label: &str, url: Option<&str>) -> Option<String> {
    Some(format!("[{}]({})", text(label), wording::web_link(url?)?))
}

fn more(total: usize, shown: usize, command: &str) -> String {
    if total > shown { format!("{} more: {}", total - shown, code(command)) } else { code(command) }
}

fn cards(report: &Report, section: Section) -> Vec<String> {
    let findings = report.section(section);
    let heading = (!findings.is_empty()).then(|| format!("### {}", section.title()));
    let rest = (findings.len() > MAX_CARDS).then(|| {
        let names: Vec<_> = findings[MAX_CARDS..].iter().map(|finding| text(&finding.signature)).collect();
        format!("Also {}: {}", wording::some_of(&names, 40), code(&report.command("regressions")))
    });
    heading
        .into_iter()
        .chain(findings.iter().take(MAX_CARDS).map(|finding| card(report, finding)))
        .chain(rest)
        .collect()
}

fn card(report: &Report, finding: &Finding) -> String {
    let owner = finding.operator.as_deref().unwrap_or("unattributed");
    let mut lines =
        vec![text(&finding.summary), text(&format!("{}; in {}", wording::rates(finding), wording::jobs(finding)))];
    lines.extend(wording::standing(finding).map(|standing| text(&standing)));
    if let Some(onset) = wording::onset(finding) {
        lines.push(text(&[Some(onset), wording::policy(finding)].into_iter().flatten().collect::<Vec<_>>().join("; ")));
        lines.extend(finding.suspects.iter().take(3).map(|suspect| {
            let repo = link(&suspect.repo, suspect.compare_url.as_deref()).unwrap_or_else(|| text(&suspect.repo));
            let change = suspect.pull_requests.first().and_then(|change| link(&change.subject, change.url.as_deref()));
            format!(
                "suspect {repo}: {}{}",
                text(&suspect.reasons.join("; ")),
                change.map(|change| format!("; {change}")).unwrap_or_default()
            )
        }));
        lines.extend(finding.suspects.is_empty().then(|| format!("suspects: {}", wording::no_suspect(finding))));
    }
    let links = [
        link("first bad run", finding.first_bad_run.as_deref()),
        link("last good run", finding.last_good_run.as_deref()),
        link("evidence", Some(&finding.example_artifact)),
        link("bug", finding.bug.as_deref()),
        Some(code(&report.command_for(finding))),
    ];
    lines.push(links.into_iter().flatten().collect::<Vec<_>>().join(" · "));
    format!(
        "**{}** {} ({}) `{}`\n- {}",
        finding.verdict,
        text(&finding.signature),
        text(owner),
        finding.id,
        lines.join("\n- ")
    )
}

fn flakes(report: &Report, title: &str, rows: &[&Flake]) -> Option<String> {
    rows.first()?;
    let mut table = format!("### {title}\n\n| Signature | Status | Seen | Blocked | Note |\n|---|---|--:|--:|---|\n");
    for flake in rows.iter().take(MAX_ROWS) {
        let note = report
            .extras
            .bugs
            .get(&flake.signature)
            .cloned()
            .unwrap_or_else(|| wording::recovery(flake.clean_runs, flake.clean_runs_needed));
        let Flake { status, hits, runs, blocked, .. } = flake;
        writeln!(
            table,
            "| {} | {status} | {hits}/{runs} | {blocked}/{runs} | {} |",
            text(&flake.signature),
            text(&note)
        )
        .ok()?;
    }
    Some(format!("{table}\n{}", more(rows.len(), MAX_ROWS, &report.command("flakes"))))
}

fn ranking(report: &Report, title: &str, command: &str, rows: &[Ranked]) -> Option<String> {
    rows.first()?;
    let mut table = format!("### {title}\n\n| Name | Blocked | Affected | Affected before |\n|---|--:|--:|--:|\n");
    for Ranked { key, blocked_runs, affected_runs, observed_runs, before, .. } in rows.iter().take(MAX_ROWS) {
        let before =
            before.map_or("no runs".to_owned(), |before| format!("{}/{}", before.affected_runs, before.observed_runs));
        writeln!(
            table,
            "| {} | {blocked_runs}/{observed_runs} | {affected_runs}/{observed_runs} | {before} |",
            text(key)
        )
        .ok()?;
    }
    Some(format!("{table}\n{}", more(rows.len(), MAX_ROWS, &report.command(command))))
}
