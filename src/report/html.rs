//! The report as one page that loads nothing. askama escapes every value.

use anyhow::Result;
use askama::Template;

use super::grid::{Grid, State};
use super::{Ranked, Report, Section, chart, wording};
use crate::detect::{BASELINE_PAYLOADS, FALSE_DISCOVERY_RATE, Status};
use crate::review::flakes::Flake;
use crate::review::{Finding, Gate};

/// These keep the page under 2 MB. It says what they left out, and the JSON has everything.
const MAX_CARDS: usize = 20;
const MAX_ROWS: usize = 100;
const TOP: usize = 10;

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    report: &'a Report,
}

pub fn render(report: &Report) -> Result<String> {
    // A browser would show a control character as nothing, or reorder the text around it.
    Ok(Page { report }.render()?.replace(|c: char| c.is_control() && c != '\n', "\u{fffd}"))
}

impl<'a> Page<'a> {
    fn tone(&self) -> &'static str {
        match self.report.gate {
            Gate::Regression => "bad",
            Gate::Pass if self.report.is_quiet() => "good",
            _ => "unsure",
        }
    }

    fn grid(&self, finding: &Finding) -> Option<&'a Grid> {
        self.report.extras.grids.get(&finding.id)
    }

    fn rankings(&self) -> [(&'static str, &'static str, &'a [Ranked]); 2] {
        [
            ("Namespaces", "rank namespaces", &self.report.namespaces),
            ("Operators", "rank operators", &self.report.operators),
        ]
    }

    fn mending(&self) -> Vec<&'a Flake> {
        self.report.flakes_with(&[Status::Unverified, Status::Recovering, Status::Fixed])
    }

    fn healers(&self) -> Vec<&'a Flake> {
        self.report.flakes_with(&[Status::Chronic, Status::Flaky, Status::Once])
    }

    /// The bug of a flake, or else how its recovery stands.
    fn remark(&self, flake: &Flake) -> String {
        let since = flake.first_payload.as_deref().filter(|_| flake.status == Status::Permafail);
        let since = since.map(|first| format!("since {}", wording::short_payload(first, flake.stream.as_deref())));
        let parts = [
            since,
            Some(wording::recovery(flake.clean_runs, flake.clean_runs_needed)),
            self.report.extras.bugs.get(&flake.signature).cloned(),
        ];
        parts.into_iter().flatten().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("; ")
    }

    fn link(&self, url: &'a Option<String>) -> Option<&'a str> {
        url.as_deref().and_then(wording::web_link)
    }

    fn change(&self, row: &Ranked) -> String {
        let Some(before) = row.before else { return "no runs".to_owned() };
        let direction = match (row.blocked_runs * before.observed_runs, row.affected_runs * before.observed_runs)
            .cmp(&(before.blocked_runs * row.observed_runs, before.affected_runs * row.observed_runs))
        {
            std::cmp::Ordering::Greater => '▲',
            std::cmp::Ordering::Less => '▼',
            std::cmp::Ordering::Equal => '=',
        };
        format!("{direction} from {} blocked, {}/{}", before.blocked_runs, before.affected_runs, before.observed_runs)
    }

    fn rank_sql(&self) -> &'static str {
        crate::query::named::find("rank").map_or("", |query| query.sql)
    }
}
