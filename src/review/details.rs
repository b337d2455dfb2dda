//! The single runs behind the counts, for links and grids.

use std::collections::{BTreeSet, HashMap};

use anyhow::Result;
use serde::Deserialize;

use crate::model::{Cause, Outcome};
use crate::query::{View, one_of};

const RUNS: &str = include_str!("../../queries/internal/run_details.sql");
const BREAKAGES: &str = "SELECT run_id, signature, outcome, cause FROM counted_breakages";

#[derive(Deserialize)]
pub struct RunDetail {
    pub run_id: String,
    pub url: Option<String>,
    pub job: String,
    pub payload: Option<String>,
    pub platform: Option<String>,
    pub architecture: Option<String>,
    pub feature_set: Option<String>,
    pub upgrade: Option<String>,
    pub known: bool,
    /// False for an upgrade that never reached its payload.
    tested_payload: bool,
    /// Its job blocks its payload.
    pub blocking: bool,
    /// The worst outcome of each signature that it shows, of those that have a finding.
    #[serde(skip)]
    pub outcomes: HashMap<String, Outcome>,
    /// The cause of the breakage with that outcome.
    #[serde(skip)]
    pub causes: HashMap<String, Option<Cause>>,
}

#[derive(Default)]
pub struct Details {
    /// By run id.
    runs: Vec<RunDetail>,
    /// The positions in `runs` of each payload's runs, and of each run under its own id.
    positions: HashMap<String, Vec<usize>>,
}

impl Details {
    /// The view's runs, with what they show of `signatures`.
    pub(super) async fn load(view: &View, signatures: &BTreeSet<&str>) -> Result<Self> {
        let mut runs: Vec<RunDetail> = view.rows(RUNS).await?;
        runs.sort_by(|a, b| a.run_id.cmp(&b.run_id));
        let mut positions: HashMap<_, Vec<_>> = HashMap::new();
        for (position, run) in runs.iter().enumerate() {
            for name in run.payload.iter().chain([&run.run_id]) {
                positions.entry(name.clone()).or_default().push(position);
            }
        }
        let mut breakages: Vec<(String, String, Outcome, Option<Cause>)> =
            view.rows_where(BREAKAGES, one_of("signature", signatures)).await?;
        // The last of a run's breakages stays.
        breakages.sort_by_key(|(_, _, outcome, cause)| (*outcome, *cause));
        for (run_id, signature, outcome, cause) in breakages {
            if let Some([position]) = positions.get(&run_id).map(Vec::as_slice)
                && runs[*position].tested_payload
            {
                runs[*position].outcomes.insert(signature.clone(), outcome);
                runs[*position].causes.insert(signature, cause);
            }
        }
        Ok(Self { runs, positions })
    }

    /// The runs of a payload, or the run of this id.
    pub fn of_step<'a>(&'a self, step: &str) -> impl Iterator<Item = &'a RunDetail> + use<'a> {
        self.positions.get(step).into_iter().flatten().map(|position| &self.runs[*position])
    }
}
