//! The report as a GitHub comment, whose first line is a chat message.

use super::content::{Group, Report};
use super::ranking::{Figure, Ranked};
use super::{bug, verdict, wording};
use crate::review::Finding;
use crate::text::{markdown as escaped, markdown_block};

/// GitHub takes 65,536 characters.
const MAX_LEN: usize = 60_000;
const MAX_CHANGES: usize = 100;
const MAX_DETAILED_FINDINGS: usize = 8;
const MAX_MESSAGE_LEN: usize = 1500;
const MAX_ROWS: usize = 10;

pub fn render(report: &Report) -> String {
    let mut parts = vec![top(report)];
    if let Some(nothing) = &report.coverage.nothing_selected {
        parts.push(format!("What to run:\n\n{}", markdown_block(&nothing.commands.join("\n"))));
    } else if !report.is_quiet() {
        parts.extend(changes(report));
        parts.extend(findings(report));
        parts.extend(permafails(report));
        parts.extend(ranking(report, "Namespaces", &report.rankings.namespaces));
        parts.extend(ranking(report, "Operators", &report.rankings.operators));
    }
    let mut page = String::new();
    for part in parts {
        if page.len() + part.len() > MAX_LEN {
            return page + "The rest is left out; the HTML report has it.\n";
        }
        page += &(part + "\n\n");
    }
    page.trim_end().to_owned() + "\n"
}

/// The verdict, and how far to trust it. On a quiet night this is all.
fn top(report: &Report) -> String {
    let (coverage, answer) = (&report.coverage, verdict::answer(report));
    let mut lines = match &coverage.streams[..] {
        [only] => vec![format!("{answer}. {}", only.trust())],
        streams => {
            let each = streams
                .iter()
                .map(|stream| format!("{} {}. {}", stream.payload, verdict::gate_label(stream), stream.trust()));
            [format!("{answer}.")].into_iter().chain(each).collect()
        }
    };
    match &coverage.nothing_selected {
        Some(nothing) => lines.extend(nothing.sentences()),
        None => lines.push(coverage.summary()),
    }
    if report.is_quiet() && coverage.nothing_selected.is_none() {
        lines.extend([verdict::background(report), verdict::worst_namespaces(report)]);
    }
    lines.extend(report.waivers_to_remove().into_iter().take(MAX_ROWS));
    let lines = lines.iter().map(|line| escaped(line));
    // Two spaces end a line without a blank one after it.
    [format!("**{}**", escaped(&verdict::verdict(report)))].into_iter().chain(lines).collect::<Vec<_>>().join("  \n")
}

fn changes(report: &Report) -> Option<String> {
    let changes = report.changes();
    let rows = changes.iter().take(MAX_CHANGES).map(|(change, finding)| {
        let bug = finding.bug.as_deref().map(|bug| format!(" {}", bug::link(bug, Some(bug))));
        [
            format!("**{change}**"),
            escaped(&wording::name(finding)),
            escaped(wording::owner(finding)),
            wording::age(finding),
            escaped(&wording::next_step(finding)) + &bug.unwrap_or_default(),
            format!("`{}`", finding.id),
        ]
    });
    let table = table("Since the day before", ["Change", "Workload", "Owner", "Opened", "Next step", "Id"], rows)?;
    Some(table + &left_out(changes.len(), MAX_CHANGES, &report.commands.over_window("regressions")))
}

fn findings(report: &Report) -> Vec<String> {
    let pressing: Vec<_> =
        report.ordered_findings().into_iter().filter(|finding| Group::of(finding).needs_action()).collect();
    let describe = |finding: &&Finding| {
        let heading = format!("### {} `{}`", escaped(&wording::name(finding)), finding.id);
        let commands = markdown_block(&report.commands.follow_up(finding).join("\n"));
        format!("{heading}\n\n{}\n\n**Follow up**\n\n{commands}", bug::details(finding, MAX_MESSAGE_LEN))
    };
    let others = pressing.len().saturating_sub(MAX_DETAILED_FINDINGS);
    let note = (others > 0).then(|| format!("For the details of the other {others}, run `denylens explain ID`."));
    pressing.iter().take(MAX_DETAILED_FINDINGS).map(describe).chain(note).collect()
}

fn permafails(report: &Report) -> Option<String> {
    let permafails = report.other_permafails();
    let rows = permafails.iter().take(MAX_ROWS).map(|flake| {
        let bug = report.flake_bugs.get(&flake.signature).map(|url| bug::link(url, Some(url)));
        [escaped(&flake.signature), format!("{} of {}", flake.blocked, flake.runs), bug.unwrap_or_default()]
    });
    let table = table("Still broken", ["Signature", "Blocked runs of its jobs", "Bug"], rows)?;
    Some(table + &left_out(permafails.len(), MAX_ROWS, &report.commands.over_window("flakes")))
}

fn ranking(report: &Report, title: &str, ranking: &[Ranked]) -> Option<String> {
    let cell = |figure: Figure| format!("{} of {} ({})", figure.hits, figure.runs, figure.movement());
    let rows = ranking.iter().take(MAX_ROWS).map(|row| [escaped(&row.key), cell(row.blocked()), cell(row.affected())]);
    let table =
        table(&format!("{title}, over all jobs in the window"), ["Name", "Blocked runs", "Affected runs"], rows)?;
    let command = report.commands.over_window(&format!("rank {} --limit 0", title.to_lowercase()));
    Some(table + &left_out(ranking.len(), MAX_ROWS, &command))
}

/// `None` if there are no rows.
fn table<const N: usize>(title: &str, columns: [&str; N], rows: impl Iterator<Item = [String; N]>) -> Option<String> {
    let rows: Vec<_> = rows.map(|row| format!("| {} |", row.join(" | "))).collect();
    let head = format!("### {title}\n\n| {} |\n|{}", columns.join(" | "), "---|".repeat(N));
    (!rows.is_empty()).then(|| format!("{head}\n{}", rows.join("\n")))
}

fn left_out(total: usize, shown: usize, command: &str) -> String {
    match total.saturating_sub(shown) {
        0 => String::new(),
        others => format!("\n\nFor the other {others}:\n\n{}", markdown_block(command)),
    }
}
