//! What a report holds, and how its findings are grouped.

use std::collections::{HashMap, HashSet};

use super::commands::Commands;
use super::coverage::Coverage;
use super::grid::Grid;
use super::namespaces::Namespaces;
use super::ranking::Rankings;
use crate::detect::{Change, Status, Verdict};
use crate::review::flakes::Flake;
use crate::review::{Finding, Gate};

pub struct Report {
    pub gate: Gate,
    pub(super) coverage: Coverage,
    pub(super) findings: Vec<Finding>,
    /// The findings that were fixed since the day before, and older ones that still have a waiver.
    pub(super) fixed: Vec<Finding>,
    /// By the id of their finding.
    pub(super) grids: HashMap<String, Grid>,
    pub(super) flakes: Vec<Flake>,
    /// By signature, the bugs of the flakes that are waived.
    pub(super) flake_bugs: HashMap<String, String>,
    /// The patterns of the waivers that match nothing.
    pub unused_waivers: Vec<String>,
    pub(super) rankings: Rankings,
    pub(super) namespaces: Namespaces,
    pub(super) commands: Commands,
}

/// What a finding asks of the reader, the most pressing first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Group {
    FailsGate,
    AwaitsRuns,
    NoBaseline,
    Unblocking,
    Waived,
    Recovering,
    Fixed,
    Watch,
}

impl Group {
    pub fn of(finding: &Finding) -> Self {
        match (finding.verdict, finding.status) {
            _ if finding.fails_gate => Self::FailsGate,
            _ if finding.leaves_gate_undecided() => Self::AwaitsRuns,
            (_, Status::Fixed) => Self::Fixed,
            (Verdict::Watch | Verdict::Gone, _) => Self::Watch,
            _ if finding.known => Self::Waived,
            (Verdict::Recovering, _) | (_, Status::Recovering) => Self::Recovering,
            (Verdict::NoBaseline, _) => Self::NoBaseline,
            _ => Self::Unblocking,
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::FailsGate => "Blockers that fail the gate",
            Self::AwaitsRuns => "Blockers whose jobs have not reported",
            Self::NoBaseline => "Blocked, with no past to compare",
            Self::Unblocking => "Open, but not failing the gate",
            Self::Waived => "Waived",
            Self::Recovering => "Recovering",
            Self::Fixed => "Fixed",
            Self::Watch => "Watch list",
        }
    }

    /// Whether someone has to do something about it today.
    pub fn needs_action(self) -> bool {
        self <= Self::Unblocking
    }
}

impl Report {
    /// The open and the fixed findings by group. Within one, the latest to begin come first, so those that began
    /// together stay together.
    pub(super) fn ordered_findings(&self) -> Vec<&Finding> {
        let mut findings: Vec<_> = self.findings.iter().chain(&self.fixed).collect();
        findings.sort_by_key(|finding| (Group::of(finding), std::cmp::Reverse(finding.opened_at)));
        findings
    }

    /// The findings that are new, open, worse, back or fixed, against the day before.
    pub(super) fn changes(&self) -> Vec<(Change, &Finding)> {
        self.ordered_findings().into_iter().filter_map(|finding| Some((finding.change?, finding))).collect()
    }

    /// The flakes that no finding speaks for, so that a signature is told about once, with one set of figures.
    pub(super) fn other_flakes(&self) -> Vec<&Flake> {
        let findings = self.findings.iter().chain(&self.fixed);
        let told: HashSet<_> = findings.map(|finding| (&finding.stream, &finding.signature)).collect();
        self.flakes.iter().filter(|flake| !told.contains(&(&flake.stream, &flake.signature))).collect()
    }

    /// The permafails that have no finding, such as those of runs without a payload.
    pub(super) fn other_permafails(&self) -> Vec<&Flake> {
        self.other_flakes().into_iter().filter(|flake| flake.status == Status::Permafail).collect()
    }

    /// A sentence for each waiver that is no longer needed.
    pub(super) fn waivers_to_remove(&self) -> Vec<String> {
        let fixed = self.fixed.iter().filter(|finding| finding.waiver_can_go);
        let fixed = fixed.map(|finding| format!("The waiver of {} can go: it is fixed.", finding.signature));
        let unused = self
            .unused_waivers
            .iter()
            .map(|pattern| format!("The waiver of {pattern} matches nothing in the recent payloads."));
        fixed.chain(unused).collect()
    }

    /// Whether there is nothing to act on or to follow up.
    pub(super) fn is_quiet(&self) -> bool {
        self.changes().is_empty() && self.other_permafails().is_empty()
    }
}
