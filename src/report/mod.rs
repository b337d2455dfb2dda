//! The nightly report: one plain [`Report`], loaded once and written as HTML, Markdown, JSON or JUnit.

mod chart;
mod grid;
mod html;
mod junit;
mod load;
mod markdown;
pub mod wording;

use anyhow::Result;
use grid::Grid;
pub use load::{Request, load};
use serde::{Deserialize, Serialize};

use crate::detect::{Status, Verdict};
use crate::model::{JobType, Time};
use crate::review::flakes::Flake;
use crate::review::{Finding, Gate};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Format {
    Html,
    Markdown,
    Json,
    Junit,
}

#[derive(Serialize)]
pub struct Report {
    /// One line that fits a chat message.
    pub verdict: String,
    pub coverage: Coverage,
    pub findings: Vec<Finding>,
    pub flakes: Vec<Flake>,
    pub namespaces: Vec<Ranked>,
    pub operators: Vec<Ranked>,
    pub gate: Gate,
    pub version: &'static str,
    #[serde(skip)]
    extras: Extras,
}

/// What only some formats show.
#[derive(Default)]
struct Extras {
    /// For the first findings, by id.
    grids: std::collections::HashMap<String, Grid>,
    /// The bug of each waived signature that has no finding.
    bugs: std::collections::HashMap<String, String>,
    /// The namespaces of the judged payloads' runs, each with the worst that it showed there.
    namespaces: std::collections::BTreeMap<String, Option<crate::model::Outcome>>,
    /// The flags that select this report's runs, for the commands that it shows.
    window_flags: String,
    /// The same without those of time, payload and stream.
    other_flags: String,
    /// The findings that were called fixed at the judged payload.
    just_fixed: usize,
}

#[derive(Serialize, Deserialize, Default)]
#[serde(default)]
pub struct Coverage {
    pub since: Option<Time>,
    pub until: Option<Time>,
    pub newest_run: Option<Time>,
    /// The newest run is over 48 hours old, and no `--until` asked for the past.
    pub stale: bool,
    pub runs: i64,
    pub observed_runs: i64,
    pub unknown_runs: i64,
    pub runs_without_payload: i64,
    pub runs_left_out: std::collections::BTreeMap<JobType, i64>,
    pub unparsed_denials: i64,
    /// Neither blocked nor healed.
    pub undecided_breakages: i64,
    pub expected_breakages: i64,
    pub warned_breakages: i64,
    pub streams: Vec<StreamCoverage>,
}

#[derive(Serialize, Deserialize)]
pub struct StreamCoverage {
    pub stream: Option<String>,
    pub payload: String,
    pub enough_data: bool,
    /// The baseline's jobs that have no known run on the payload.
    pub unreported_jobs: Vec<String>,
    /// The jobs that block the payload and have no observed run on it.
    pub silent_blocking_jobs: Vec<String>,
}

/// A row of a ranking.
#[derive(Serialize, Deserialize)]
pub struct Ranked {
    #[serde(skip_serializing)]
    key: String,
    /// `namespace` or `operator`, and the key.
    #[serde(flatten, skip_deserializing)]
    named: std::collections::BTreeMap<&'static str, String>,
    pub blocked_runs: i64,
    pub healed_runs: i64,
    pub affected_runs: i64,
    pub observed_runs: i64,
    pub failed_runs: i64,
    /// The same counts in the window before, if that has known runs.
    #[serde(skip_deserializing)]
    pub before: Option<Tally>,
    /// Equal parts of the window, oldest first.
    #[serde(skip_deserializing)]
    pub trend: Vec<Tally>,
}

#[derive(Serialize, Default, Clone, Copy)]
pub struct Tally {
    pub from: Option<Time>,
    pub blocked_runs: i64,
    pub affected_runs: i64,
    pub observed_runs: i64,
}

/// The report's sections, in the order in which a release lead needs them.
#[derive(Clone, Copy, PartialEq)]
enum Section {
    ActNow,
    Returned,
    NoBaseline,
    Worse,
    Mending,
    Known,
    Watch,
}

impl Section {
    fn of(finding: &Finding) -> Self {
        match (finding.verdict, finding.status) {
            (Verdict::Watch | Verdict::Gone, _) if !finding.known => Self::Watch,
            (_, Status::Recovering | Status::Unverified) => Self::Mending,
            _ if finding.known => Self::Known,
            (_, Status::Returned) => Self::Returned,
            _ if finding.waiver_expired => Self::Returned,
            (Verdict::NoBaseline, _) => Self::NoBaseline,
            (Verdict::FlakesMore, _) => Self::Worse,
            _ => Self::ActNow,
        }
    }

    fn title(self) -> &'static str {
        match self {
            Self::ActNow => "Act now",
            Self::Returned => "Returned after a fix, or waiver expired",
            Self::NoBaseline => "Blocked, with no past to compare",
            Self::Worse => "Flakes getting worse",
            Self::Mending => "Fixed, recovering and unverified",
            Self::Known => "Known and triaged",
            Self::Watch => "Watch list",
        }
    }
}

impl Report {
    pub fn render(&self, format: Format) -> Result<String> {
        match format {
            Format::Html => html::render(self),
            Format::Markdown => Ok(markdown::render(self)),
            Format::Json => Ok(serde_json::to_string_pretty(self)? + "\n"),
            Format::Junit => Ok(junit::render(self)),
        }
    }

    /// Findings that began together stay together, the latest onset first.
    fn section(&self, section: Section) -> Vec<&Finding> {
        let mut findings: Vec<_> = self.findings.iter().filter(|finding| Section::of(finding) == section).collect();
        findings.sort_by_key(|finding| {
            std::cmp::Reverse(finding.first_bad_payload.as_deref().and_then(crate::model::payload::time))
        });
        findings
    }

    /// The permafails that have no card of their own: untriaged first, then oldest first.
    fn still_broken(&self) -> Vec<&Flake> {
        let has_finding = |flake: &Flake| {
            self.findings.iter().any(|finding| {
                finding.signature == flake.signature && finding.stream == flake.stream && finding.measure == "blocked"
            })
        };
        let mut broken: Vec<_> =
            self.flakes.iter().filter(|flake| flake.status == Status::Permafail && !has_finding(flake)).collect();
        broken.sort_by_key(|flake| {
            (
                self.extras.bugs.contains_key(&flake.signature),
                flake.first_payload.as_deref().and_then(crate::model::payload::time),
            )
        });
        broken
    }

    fn flakes_with(&self, statuses: &[Status]) -> Vec<&Flake> {
        self.flakes.iter().filter(|flake| statuses.contains(&flake.status)).collect()
    }

    /// Whether there is nothing to act on or to follow up.
    fn is_quiet(&self) -> bool {
        let pressing = [Section::ActNow, Section::Returned, Section::NoBaseline, Section::Worse];
        pressing.into_iter().all(|section| self.section(section).is_empty()) && self.still_broken().is_empty()
    }

    /// The command that gives a finding again.
    fn command_for(&self, finding: &Finding) -> String {
        let payload = wording::quoted(finding.payload.as_deref().unwrap_or_default());
        format!("denylens regressions --payload {payload}{}", self.extras.other_flags)
    }

    fn command(&self, words: &str) -> String {
        format!("denylens {words}{}{}", self.extras.window_flags, self.extras.other_flags)
    }
}
