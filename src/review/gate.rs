//! The findings of each stream's judged payload, and what the gate makes of them.

use std::collections::{BTreeSet, HashSet};

use anyhow::Result;

use super::describe::describe;
use super::details::Details;
use super::draft::steps_of;
use super::finding::Finding;
use super::stream::{Judged, Stream, on_payloads};
use super::streams::Streams;
use super::waivers::Waivers;
use crate::detect::{Horizon, Measure, Status, Verdict};
use crate::query::{Selection, Session};

/// What a gate makes of a payload, best first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Gate {
    Pass,
    /// Never a pass.
    InsufficientData,
    Regression,
}

#[derive(Default)]
pub struct Review<'a> {
    pub judged: Vec<Judged<'a>>,
    /// Gravest first.
    pub findings: Vec<Finding>,
    /// The findings that were fixed since the day before, and those fixed earlier that still have a waiver.
    pub fixed: Vec<Finding>,
    /// The patterns of the waivers that match no signature of the recent payloads.
    pub unused_waivers: Vec<String>,
    pub details: Details,
}

impl<'a> Review<'a> {
    /// Judges the newest selected payload of each stream.
    pub async fn of(session: &Session, streams: &'a Streams, selection: &Selection, waivers: &Waivers) -> Result<Self> {
        let mut judged: Vec<_> =
            streams.streams.iter().filter(|stream| stream.name.is_some()).map(Stream::judge).collect();
        for Judged { stream, judgement, .. } in &mut judged {
            judgement.findings.retain(|finding| {
                let has_waiver = || waivers.waiver(&stream.history.signatures[finding.signature]).is_some();
                finding.status != Status::Fixed || finding.change.is_some() || has_waiver()
            });
        }
        let steps =
            judged.iter().flat_map(|judged| steps_to_show(judged).into_iter().map(|step| (judged.stream, step)));
        let Some(shown) = on_payloads(&selection.with_history(), steps) else { return Ok(Self::default()) };
        let unused_waivers = waivers.unused(&judged.iter().flat_map(recent_signatures).collect());
        Ok(Self { unused_waivers, ..Self::with_details(session, judged, &shown, waivers).await? })
    }

    /// `shown` selects the runs of the findings. Its namespaces and operators choose among the findings only at the
    /// end, so that they change no verdict and hide no incident.
    pub(super) async fn with_details(
        session: &Session,
        judged: Vec<Judged<'a>>,
        shown: &Selection,
        waivers: &Waivers,
    ) -> Result<Self> {
        let view = session.view(&shown.of_all_owners()).await?;
        let signatures = judged.iter().flat_map(|Judged { stream, judgement, .. }| {
            judgement.findings.iter().map(|finding| stream.history.signatures[finding.signature].as_str())
        });
        let details = Details::load(&view, &signatures.collect()).await?;
        let (mut fixed, mut findings): (Vec<_>, Vec<_>) =
            describe(&view, &judged, &details, waivers).await?.into_iter().partition(|it| it.status == Status::Fixed);
        for finding in &mut fixed {
            let mut open = findings.iter().filter(|open| open.verdict != Verdict::Watch);
            let waiver = waivers.waiver(&finding.signature);
            finding.waiver_can_go = waiver.is_some_and(|waiver| !open.any(|open| waiver.matches(&open.signature)));
        }
        if shown.names_owners() {
            let wanted = session.view(shown).await?.rows("SELECT DISTINCT signature FROM counted_breakages").await?;
            let wanted: HashSet<String> = wanted.into_iter().map(|(signature,)| signature).collect();
            findings.retain(|finding| wanted.contains(&finding.signature));
            fixed.retain(|finding| wanted.contains(&finding.signature));
        }
        Ok(Self { judged, findings, fixed, unused_waivers: Vec::new(), details })
    }

    /// The finding with this id, open or fixed.
    pub fn find(&self, id: &str) -> Option<&Finding> {
        self.findings.iter().chain(&self.fixed).find(|finding| finding.id.eq_ignore_ascii_case(id))
    }

    pub fn findings_of(&self, judged: &Judged) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.stream == judged.stream.name)
    }

    pub fn gate_of(&self, judged: &Judged) -> Gate {
        if self.findings_of(judged).any(|finding| finding.fails_gate) {
            Gate::Regression
        } else if !judged.judgement.has_matched_job || self.findings_of(judged).any(Finding::leaves_gate_undecided) {
            Gate::InsufficientData
        } else {
            Gate::Pass
        }
    }

    /// The worst of the streams. With none, nothing was judged.
    pub fn gate(&self) -> Gate {
        self.judged.iter().map(|judged| self.gate_of(judged)).max().unwrap_or(Gate::InsufficientData)
    }
}

/// The newest steps, and those that the findings rest on.
fn steps_to_show(judged: &Judged) -> BTreeSet<usize> {
    let of_findings = judged.judgement.findings.iter().flat_map(|finding| steps_of(&judged.stream.history, finding));
    judged.shown_steps().chain(of_findings).collect()
}

fn recent_signatures<'a>(judged: &Judged<'a>) -> impl Iterator<Item = &'a str> + use<'a> {
    let history = &judged.stream.history;
    let recent = Horizon::nearest(&history.steps, judged.step).first_read..judged.step + 1;
    let signatures = history.signatures.iter().enumerate();
    signatures
        .filter(move |(number, _)| history.has_hit(*number, Measure::Seen, recent.clone()))
        .map(|(_, name)| &**name)
}
