//! The answers that take more than one query: counts from SQL go through `detect`, and come back with their runs,
//! suspects and explanations.

mod changes;
mod details;
pub mod diff;
pub mod explain;
mod findings;
pub mod flakes;
mod streams;
pub mod waivers;

use anyhow::Result;
pub use details::{Details, RunDetail};
pub use findings::Finding;
pub use streams::{Stream, Streams};
use waivers::Waivers;

use crate::detect::{self, Judgement, Status};
use crate::query::{Selection, Session, View};

/// What a gate makes of a payload, best first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Gate {
    Pass,
    /// Never a pass.
    InsufficientData,
    Regression,
}

/// One stream's judged payload.
pub struct Judged<'a> {
    pub stream: &'a Stream,
    pub step: usize,
    pub judgement: Judgement,
}

pub struct Review<'a> {
    pub judged: Vec<Judged<'a>>,
    /// Gravest first.
    pub findings: Vec<Finding>,
    pub details: Details,
}

impl Judged<'_> {
    pub fn payload(&self) -> &str {
        &self.stream.history.steps[self.step].name
    }

    pub fn unreported_jobs(&self) -> Vec<&str> {
        self.judgement.unreported_jobs.iter().map(|job| self.stream.history.jobs[*job].as_str()).collect()
    }
}

impl<'a> Review<'a> {
    /// Judges the newest selected payload of each stream.
    pub async fn of(session: &Session, streams: &'a Streams, selection: &Selection, known: &Waivers) -> Result<Self> {
        let of_payloads: Vec<_> = streams.streams.iter().filter(|stream| stream.name.is_some()).collect();
        let judge = |stream: &&'a Stream| {
            let step = stream.window.end - 1;
            Judged { stream, step, judgement: detect::judge(&stream.history, step) }
        };
        // Each stream's replay is on its own, and for a year of runs is most of the work.
        let judged = std::thread::scope(|scope| {
            let threads: Vec<_> = of_payloads.iter().map(|stream| scope.spawn(|| judge(stream))).collect();
            threads
                .into_iter()
                .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                .collect::<Vec<_>>()
        });
        let payloads = judged.iter().flat_map(details::payloads_to_show).collect();
        let view = session.view(&Selection { payloads, ..selection.with_history().of_all_owners() }).await?;
        Self::with_details(&view, judged, known).await
    }

    async fn with_details(view: &View, judged: Vec<Judged<'a>>, known: &Waivers) -> Result<Self> {
        let details = if judged.is_empty() { Details::default() } else { Details::load(view).await? };
        let findings = findings::describe(view, &judged, &details, known).await?;
        Ok(Self { judged, findings, details })
    }

    pub fn findings_of(&self, judged: &Judged) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.stream == judged.stream.name)
    }

    pub fn gate_of(&self, judged: &Judged) -> Gate {
        let is_unverified =
            |finding: &Finding| finding.verdict.is_blocking() && finding.status == Status::Unverified && !finding.known;
        if self.findings_of(judged).any(|finding| finding.fails_gate) {
            Gate::Regression
        } else if !judged.judgement.has_matched_job || self.findings_of(judged).any(is_unverified) {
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
