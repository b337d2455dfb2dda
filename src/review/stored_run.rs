//! A run that someone named.

use anyhow::Result;
use serde::Deserialize;

use crate::model::{JobType, Time, Word};
use crate::query::{Selection, Session, one_of};

/// The columns of `runs` that sentences about one run are made of.
#[derive(Deserialize)]
pub struct StoredRun {
    pub run_id: String,
    pub job: Option<String>,
    pub url: Option<String>,
    pub job_type: Word<JobType>,
    pub started_at: Option<Time>,
    pub result: Option<String>,
    pub observed: bool,
    pub release: Option<String>,
    pub payload: Option<String>,
    pub pull_request: Option<String>,
    pub reached_payload: Option<bool>,
}

impl StoredRun {
    pub async fn find(session: &Session, run_id: &str) -> Result<Option<Self>> {
        let view = session.view(&Selection::default()).await?;
        Ok(view.rows_where("SELECT * FROM runs", one_of("run_id", [run_id])).await?.pop())
    }

    /// Whether it ran the code of a pull request.
    pub fn is_unmerged(&self) -> bool {
        self.job_type.known().is_some_and(|known| !JobType::MERGED.contains(&known) && known != JobType::Local)
    }
}
