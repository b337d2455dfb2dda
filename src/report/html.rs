//! The report as one page that loads nothing.
//!
//! Text from artifacts goes only between tags, where `escape` keeps it text. An attribute holds a checked address, an
//! anchor or a fixed word, and the title holds only counts, because Spyglass copies it into its own page unescaped.

use std::collections::HashSet;

use anyhow::Result;
use askama::Template;

use super::content::{Group, Report};
use super::fix::{self, Part};
use super::grid::{Grid, State};
use super::ranking::Ranked;
use super::{chart, verdict, wording};
use crate::detect::{BASELINE_PAYLOADS, FALSE_DISCOVERY_RATE, Status};
use crate::review::flakes::Flake;
use crate::review::{Finding, Gate};

const MAX_PAGE_BYTES: usize = 2_900_000;
const MAX_MESSAGE_LEN: usize = 2000;
/// The rows of a ranking that are shown unfolded.
const TOP: usize = 10;
const NAMESPACES_OF_AN_OPERATOR: usize = 2;

/// How much the page holds. It says what these leave out.
#[derive(Clone, Copy)]
struct Limits {
    /// Findings with all their details.
    cards: usize,
    /// Rows of a list, and workloads with their message and fix.
    rows: usize,
    /// Namespaces by name.
    names: usize,
}

impl Limits {
    const WIDEST: Self = Self { cards: 60, rows: 400, names: 4000 };

    fn halved(self) -> Self {
        Self { cards: self.cards / 2, rows: self.rows / 2, names: self.names / 2 }
    }
}

pub fn render(report: &Report) -> Result<String> {
    let mut limits = Limits::WIDEST;
    loop {
        let page = Page::new(report, limits).render()?;
        if page.len() <= MAX_PAGE_BYTES || limits.names == 0 {
            return Ok(page);
        }
        limits = limits.halved();
    }
}

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    report: &'a Report,
    limits: Limits,
    /// The findings that are on the page, by group.
    groups: Vec<FindingGroup<'a>>,
    /// The ids of those findings.
    shown_findings: HashSet<&'a str>,
    /// The namespaces that have an entry to link to.
    shown_namespaces: HashSet<&'a str>,
    /// The signatures that are shown under their namespace with their message and fix.
    shown_workloads: HashSet<&'a str>,
}

struct FindingGroup<'a> {
    group: Group,
    cards: Vec<&'a Finding>,
    /// Those for which there is only room for a line.
    lines: Vec<&'a Finding>,
}

struct RankingTable<'a> {
    heading: &'static str,
    command: &'static str,
    is_of_operators: bool,
    top: &'a [Ranked],
    rest: &'a [Ranked],
}

impl<'a> Page<'a> {
    fn new(report: &'a Report, limits: Limits) -> Self {
        let mut findings = report.ordered_findings();
        findings.truncate(limits.rows);
        let mut cards_left = limits.cards;
        let groups = findings.chunk_by(|a, b| Group::of(a) == Group::of(b)).map(|members| {
            let (cards, lines) = members.split_at(cards_left.min(members.len()));
            cards_left -= cards.len();
            FindingGroup { group: Group::of(members[0]), cards: cards.to_vec(), lines: lines.to_vec() }
        });
        let namespaces = || report.rankings.namespaces.iter().take(limits.names).map(|row| row.key.as_str());
        // Every namespace gets its first workload before any gets its second.
        let mut workloads: Vec<_> =
            namespaces().flat_map(|name| report.namespaces.workloads(name).iter().enumerate()).collect();
        workloads.sort_by_key(|(place, _)| *place);
        Self {
            report,
            limits,
            groups: groups.collect(),
            shown_findings: findings.iter().map(|finding| finding.id.as_str()).collect(),
            shown_namespaces: namespaces().collect(),
            shown_workloads: workloads
                .iter()
                .take(limits.rows)
                .map(|(_, workload)| workload.first.signature.as_str())
                .collect(),
        }
    }

    fn max_rows(&self) -> usize {
        self.limits.rows
    }

    fn max_names(&self) -> usize {
        self.limits.names
    }

    fn rankings(&self) -> [RankingTable<'a>; 2] {
        let table = |heading, command, is_of_operators, rows: &'a [Ranked]| {
            let (top, rest) = rows.split_at(TOP.min(rows.len()));
            RankingTable { heading, command, is_of_operators, top, rest }
        };
        [
            table("Namespace", "rank namespaces --limit 0", false, &self.report.rankings.namespaces),
            table("Operator", "rank operators --limit 0", true, &self.report.rankings.operators),
        ]
    }

    fn tone(&self) -> &'static str {
        match self.report.gate {
            Gate::Pass if verdict::blocked_despite_the_gate(self.report) > 0 => "unsure",
            gate => gate_tone(&gate),
        }
    }

    fn grid(&self, finding: &Finding) -> Option<&'a Grid> {
        self.report.grids.get(&finding.id)
    }

    /// The stream of a finding or a flake, where the page has several.
    fn stream(&self, stream: &'a Option<String>) -> Option<&'a str> {
        stream.as_deref().filter(|_| self.report.coverage.streams.len() > 1)
    }

    fn findings_of(&self, signature: &str) -> Vec<&'a Finding> {
        let shown = self.groups.iter().flat_map(|group| group.cards.iter().chain(&group.lines));
        shown.copied().filter(|finding| finding.signature == signature).collect()
    }

    /// The anchor of a namespace's entry, if the page has one.
    fn anchor(&self, namespace: &str) -> Option<String> {
        let spelled = |byte: u8| match byte {
            b'a'..=b'z' | b'0'..=b'9' | b'-' => char::from(byte).to_string(),
            _ => format!("_{byte:02x}"),
        };
        self.shown_namespaces
            .contains(namespace)
            .then(|| format!("ns-{}", namespace.bytes().map(spelled).collect::<String>()))
    }

    fn workloads_left_out(&self, namespace: &str) -> usize {
        let workloads = self.report.namespaces.workloads(namespace).iter();
        workloads.filter(|workload| !self.shown_workloads.contains(workload.first.signature.as_str())).count()
    }

    /// Since when a flake is broken, or how its recovery stands.
    fn remark(&self, flake: &Flake) -> String {
        let first = flake.first_payload.as_deref().filter(|_| flake.status == Status::Permafail);
        match first {
            Some(first) => format!("since {}", wording::short_payload(first, flake.stream.as_deref())),
            None => wording::recovery(flake.clean_runs, flake.clean_runs_needed),
        }
    }

    fn rank_sql(&self) -> &'static str {
        crate::query::named::find("rank").map_or("", |query| query.sql)
    }
}

fn gate_tone(gate: &Gate) -> &'static str {
    match gate {
        Gate::Regression => "bad",
        Gate::InsufficientData => "unsure",
        Gate::Pass => "good",
    }
}

fn finding_tone(finding: &Finding) -> &'static str {
    match Group::of(finding) {
        Group::FailsGate => "bad",
        Group::AwaitsRuns | Group::NoBaseline | Group::Unblocking => "unsure",
        Group::Recovering | Group::Fixed => "good",
        Group::Waived | Group::Watch => "calm",
    }
}

/// The first and the last day of a ranking's trends.
fn trend_days(ranking: &[Ranked]) -> String {
    let days = || ranking.iter().take(1).flat_map(|row| &row.trend).filter_map(|period| period.from);
    let ends = days().next().zip(days().next_back());
    ends.map(|(first, last)| format!("{} to {}", first.format("%b\u{a0}%-d"), last.format("%b\u{a0}%-d")))
        .unwrap_or_default()
}
