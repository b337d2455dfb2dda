//! The form for people: a compiler's `FILE:LINE`, then why, where and what to do.

use std::collections::HashMap;

use crate::admission::Verdict;
use crate::check::Checked;
use crate::cli::paragraphs::{Paragraphs, Tone};
use crate::report::wording::count;

/// The fields that are listed for one workload, and the assumptions that are listed in all. The rows have every one.
const MAX_LISTED: usize = 12;

/// Admitted workloads come first, so that a terminal ends on what needs attention.
pub fn describe(rows: &[Checked], page: &mut Paragraphs) {
    let admitted: Vec<_> = rows.iter().filter(|row| row.verdict == Verdict::Admitted).collect();
    for row in &admitted {
        let scc = row.scc.as_ref().map_or(String::new(), |scc| format!(", under {scc}"));
        page.status(&place(row, row.line), Tone::Good, "admitted", &format!("{}{scc}", row.title()));
    }
    for verdict in [Verdict::Unknown, Verdict::Refused] {
        rows.iter().filter(|row| row.verdict == verdict).for_each(|row| describe_one(row, page));
    }
    describe_assumptions(rows, page);
}

/// Such as `3 workloads: 2 admitted, 1 refused`.
pub fn totals(rows: &[Checked]) -> String {
    let share = |verdict| {
        let number = rows.iter().filter(|row| row.verdict == verdict).count();
        (number > 0).then(|| format!("{number} {verdict}"))
    };
    let shares: Vec<_> =
        [Verdict::Admitted, Verdict::Unknown, Verdict::Refused].into_iter().filter_map(share).collect();
    format!("{}: {}", count(rows.len(), "workload"), shares.join(", "))
}

fn place(row: &Checked, line: i64) -> String {
    format!("{}:{line}:", row.file)
}

fn describe_one(row: &Checked, page: &mut Paragraphs) {
    let tone = if row.verdict == Verdict::Refused { Tone::Bad } else { Tone::Unsure };
    let source = row.chart_template.as_ref().map_or(String::new(), |template| format!(", from {template}"));
    page.gap();
    page.status(&place(row, row.line), tone, row.verdict.into(), &format!("{}{source}", row.title()));
    page.line(&row.summary);
    for field in row.violations.iter().take(MAX_LISTED) {
        page.unwrapped(&format!("{} {}", place(row, field.line), field.detail));
    }
    if row.violations.len() > MAX_LISTED {
        page.line(&format!("and {} more", row.violations.len() - MAX_LISTED));
    }
    if let Some(fix) = &row.fix {
        page.field("Fix", fix);
    }
}

/// Each once, those that most verdicts rest on first.
fn describe_assumptions(rows: &[Checked], page: &mut Paragraphs) {
    let (mut sentences, mut counts) = (Vec::new(), HashMap::new());
    for sentence in rows.iter().flat_map(|row| &row.assumptions) {
        *counts.entry(sentence).or_insert_with(|| {
            sentences.push(sentence);
            0
        }) += 1;
    }
    if sentences.is_empty() {
        return;
    }
    sentences.sort_by_key(|sentence| std::cmp::Reverse(counts[sentence]));
    page.heading(Tone::Plain, "Assumed", "");
    sentences.iter().take(MAX_LISTED).for_each(|sentence| page.line(sentence));
    if sentences.len() > MAX_LISTED {
        page.line(&format!("And {} more. With --format json, each row lists its own.", sentences.len() - MAX_LISTED));
    }
}
