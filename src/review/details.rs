//! The single runs behind the counts, for links and grids.

use std::collections::HashMap;

use anyhow::Result;
use serde::Deserialize;

use super::Judged;
use crate::model::Outcome;
use crate::query::View;

const RUNS: &str = include_str!("../../queries/internal/run_details.sql");

/// How many of the newest payloads a finding's grid shows.
const SHOWN_PAYLOADS: usize = 14;

#[derive(Deserialize)]
pub struct RunDetail {
    pub run_id: String,
    pub url: Option<String>,
    pub job: String,
    pub payload: Option<String>,
    pub platform: Option<String>,
    pub known: bool,
    /// Its job blocks its payload.
    pub blocking: bool,
    /// The worst outcome of each signature that it shows.
    #[serde(skip)]
    pub outcomes: HashMap<String, Outcome>,
}

#[derive(Default)]
pub struct Details {
    /// By run id.
    runs: Vec<RunDetail>,
    /// The positions in `runs` of each payload's runs, and of each run under its own id.
    positions: HashMap<String, Vec<usize>>,
}

impl Judged<'_> {
    /// The steps of a finding's grid.
    pub fn shown_steps(&self) -> std::ops::Range<usize> {
        (self.step + 1).saturating_sub(SHOWN_PAYLOADS)..self.step + 1
    }
}

/// The newest payloads, and those where a finding began or was last seen.
pub fn payloads_to_show(judged: &Judged) -> Vec<String> {
    let history = &judged.stream.history;
    let mut steps: Vec<usize> = judged.shown_steps().collect();
    for finding in &judged.judgement.findings {
        steps.extend(finding.onset.iter().flat_map(|onset| onset.last_good.into_iter().chain([onset.first_bad])));
        steps.extend(
            history
                .hits(finding.signature, finding.measure, 0..judged.step + 1)
                .next_back()
                .map(|cell| cell.step as usize),
        );
    }
    steps.sort_unstable();
    steps.dedup();
    steps.into_iter().map(|step| history.steps[step].name.clone()).collect()
}

impl Details {
    /// Of the view's selected runs.
    pub async fn load(view: &View) -> Result<Self> {
        let mut runs: Vec<RunDetail> = view.rows(RUNS).await?;
        runs.sort_by(|a, b| a.run_id.cmp(&b.run_id));
        let mut positions: HashMap<_, Vec<_>> = HashMap::new();
        for (position, run) in runs.iter().enumerate() {
            for name in run.payload.iter().chain([&run.run_id]) {
                positions.entry(name.clone()).or_default().push(position);
            }
        }
        for (run_id, signature, outcome) in
            view.rows::<(String, String, Outcome)>("SELECT run_id, signature, outcome FROM counted_breakages").await?
        {
            if let Some([run]) = positions.get(&run_id).map(Vec::as_slice) {
                let worst = runs[*run].outcomes.entry(signature).or_insert(outcome);
                *worst = outcome.max(*worst);
            }
        }
        Ok(Self { runs, positions })
    }

    /// The runs of a payload, or the run of this id.
    pub fn of_step<'a>(&'a self, step: &str) -> impl Iterator<Item = &'a RunDetail> + use<'a> {
        self.positions.get(step).into_iter().flatten().map(|position| &self.runs[*position])
    }
}
