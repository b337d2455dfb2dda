//! The breakages of a run, a payload or a namespace, each with its explanation.

use std::collections::HashSet;
use std::hash::Hash;
use std::sync::Arc;

use anyhow::Result;
use arrow::array::{ArrayRef, BooleanArray, Int64Array, RecordBatch};
use arrow::compute::{concat_batches, filter_record_batch};
use chrono::TimeDelta;
use datafusion::functions::expr_fn::coalesce;
use datafusion::prelude::{Expr, ident, lit, when};
use serde::Deserialize;

use super::stored_run::StoredRun;
use crate::model::names::fold_namespace;
use crate::model::{Cause, JobType, Level, Mechanism, Mode, Outcome, OwnerKind, Rule, Time, Word, grouping};
use crate::query::{Params, Selection, Session, View, one_of, text_param};
use crate::schema::from_batches;

pub(super) const SQL: &str = include_str!("../../queries/internal/explain.sql");
const BASELINE: &str = include_str!("../../queries/internal/baseline.sql");
const BASELINE_LENGTH: TimeDelta = TimeDelta::days(7);

/// The columns of [`SQL`] that sentences are made of.
#[derive(Deserialize)]
pub struct Explained {
    pub run_id: String,
    pub breakage_id: String,
    pub cluster_name: String,
    pub signature: String,
    pub namespace: Option<String>,
    pub workload_kind: Option<String>,
    pub workload: Option<String>,
    pub mechanism: Word<Mechanism>,
    pub mode: Word<Mode>,
    pub rules: Vec<Rule>,
    pub outcome: Outcome,
    pub outcome_basis: String,
    pub operator: Option<String>,
    pub operator_basis: Option<String>,
    pub cause: Option<Cause>,
    pub attempts: Option<i64>,
    pub first_seen: Option<Time>,
    pub last_seen: Option<Time>,
    pub healed_at: Option<Time>,
    pub owner_kind: Option<Word<OwnerKind>>,
    pub component: Option<String>,
    pub repo: Option<String>,
    pub service_account: Option<String>,
    pub job: Option<String>,
    pub url: Option<String>,
    pub platform: Option<String>,
    pub summary: String,
    pub evidence: Vec<String>,
    pub missing_evidence: Vec<String>,
    pub fix: String,
    pub least_level: Option<Word<Level>>,
    pub least_level_exact: bool,
    pub least_scc: Option<String>,
    pub least_scc_exact: bool,
    pub artifact: String,
    pub line: Option<i64>,
    pub message: String,
    /// Only for the breakages of a run.
    #[serde(skip)]
    pub baseline: Option<Baseline>,
}

/// How often the periodic jobs of a run's release showed the same in the week before.
#[derive(Clone, Copy)]
pub struct Baseline {
    pub hits: i64,
    pub blocked: i64,
    pub runs: i64,
}

impl Explained {
    /// The artifact's URL in its bucket or its path on disk, with the member and the line where there are such.
    pub fn artifact_link(&self) -> String {
        let (file, member) =
            self.artifact.split_once('!').map_or((&*self.artifact, None), |(file, member)| (file, Some(member)));
        let url = self.url.as_deref().unwrap_or_default();
        let link = match url.split_once("/view/gs/").or(url.split_once("/view/gcs/")) {
            Some((_, path)) => format!("https://storage.googleapis.com/{}/{file}", path.trim_end_matches('/')),
            None if url.ends_with(file) => url.to_owned(),
            None => format!("{url}/{file}"),
        };
        let within = member.map(str::to_owned).into_iter().chain(self.line.map(|line| format!("line {line}")));
        within.fold(link, |link, part| format!("{link} ({part})"))
    }
}

/// Explained breakages, as rows for programs and as values for sentences.
pub struct Explanations {
    pub batch: RecordBatch,
    pub rows: Vec<Explained>,
}

impl Explanations {
    /// The rows by a key, in the order of each key's first row.
    pub fn grouped_by<'a, K: Eq + Hash>(&'a self, key: impl Fn(&'a Explained) -> K) -> Vec<Vec<&'a Explained>> {
        grouping::in_order(&self.rows, key)
    }

    /// The first row of each signature, which is the newest of those with the worst outcome.
    pub fn once_per_signature(self) -> Result<Self> {
        let mut seen = HashSet::new();
        let is_first: Vec<_> = self.rows.iter().map(|row| seen.insert(row.signature.clone())).collect();
        let batch = filter_record_batch(&self.batch, &BooleanArray::from(is_first.clone()))?;
        let rows = self.rows.into_iter().zip(is_first).filter_map(|(row, is_first)| is_first.then_some(row));
        Ok(Self { batch, rows: rows.collect() })
    }

    /// Adds the columns of each row's baseline.
    fn with_baselines(self) -> Result<Self> {
        let column = |count: fn(Baseline) -> i64| {
            Arc::new(self.rows.iter().map(|row| row.baseline.map(count)).collect::<Int64Array>()) as ArrayRef
        };
        let added = [
            ("baseline_hits", column(|baseline| baseline.hits)),
            ("baseline_blocked", column(|baseline| baseline.blocked)),
            ("baseline_runs", column(|baseline| baseline.runs)),
        ];
        let schema = self.batch.schema();
        let own = schema.fields().iter().map(|field| field.name().as_str()).zip(self.batch.columns().iter().cloned());
        Ok(Self { batch: RecordBatch::try_from_iter(own.chain(added))?, rows: self.rows })
    }
}

/// Blocked first, and within an outcome pod security first and the newest run first.
async fn load(view: &View, filter: Expr) -> Result<Explanations> {
    let order = [Outcome::Blocked, Outcome::Unknown, Outcome::Healed, Outcome::Warned].into_iter().zip(0..);
    let mut gravity = when(lit(false), lit(0));
    for (outcome, rank) in order {
        gravity = gravity.when(ident("outcome").eq(lit(outcome.to_string())), lit(rank));
    }
    let keys = [
        gravity.otherwise(lit(4))?.sort(true, false),
        one_of("mechanism", Mechanism::POD_SECURITY).sort(false, false),
        ident("started_at").sort(false, false),
    ];
    let ties = ["run_id", "signature", "breakage_id"].map(|column| ident(column).sort(true, false));
    let batches =
        view.batches(view.plan(SQL, Params::new()).await?.filter(filter)?.sort([keys, ties].concat())?).await?;
    Ok(Explanations { rows: from_batches(&batches)?, batch: concat_batches(batches[0].schema_ref(), &batches)? })
}

/// The breakages of a run in `session`, against the periodic jobs in `past`, which may be the same.
pub async fn of_run(
    session: &Session,
    run: &StoredRun,
    selection: &Selection,
    past: Option<&Session>,
) -> Result<Explanations> {
    #[derive(Deserialize)]
    struct Rate {
        signature: Option<String>,
        mode: Option<Word<Mode>>,
        hits: i64,
        blocked: i64,
        observed: i64,
        audited: i64,
    }
    let Selection { mechanisms, modes, namespaces, operators, .. } = selection.clone();
    let kinds = Selection { mechanisms, modes, namespaces, operators, ..Selection::default() };
    let view = session.view(&Selection { runs: vec![run.run_id.clone()], ..kinds }).await?;
    let mut found = load(&view, lit(true)).await?;
    if let (Some(past), Some(release), Some(start)) = (past, &run.release, run.started_at) {
        let week = Selection {
            since: Some(start - BASELINE_LENGTH),
            until: Some(start),
            releases: vec![release.clone()],
            job_types: vec![JobType::Periodic],
            ..Selection::default()
        };
        let past = past.view(&week).await?;
        let rates: Vec<Rate> = past.collect(past.plan(BASELINE, text_param("run", &run.run_id)).await?).await?;
        for row in &mut found.rows {
            let own = rates
                .iter()
                .find(|rate| rate.signature.as_ref() == Some(&row.signature) && rate.mode.as_ref() == Some(&row.mode));
            let rate = own.or(rates.iter().find(|rate| rate.signature.is_none()));
            row.baseline = rate.map(|rate| Baseline {
                hits: rate.hits,
                blocked: rate.blocked,
                runs: if row.mode == Mode::Audit { rate.audited } else { rate.observed },
            });
        }
    }
    found.with_baselines()
}

/// Every selected breakage.
pub async fn of_selection(view: &View) -> Result<Explanations> {
    load(view, lit(true)).await?.with_baselines()
}

/// The selected breakages of `NAMESPACE`, `NAMESPACE/WORKLOAD` or a whole signature.
pub async fn of_namespace(view: &View, name: &str) -> Result<Explanations> {
    load(view, is_named(name)).await?.with_baselines()
}

/// Whether [`of_namespace`] would find any.
pub async fn has_breakages(view: &View, name: &str) -> Result<bool> {
    let named = view.plan("SELECT * FROM breakages", Params::new()).await?.filter(is_named(name))?;
    Ok(!view.collect::<(String,)>(named.select_columns(&["run_id"])?.limit(0, Some(1))?).await?.is_empty())
}

fn is_named(name: &str) -> Expr {
    let mut parts = name.splitn(3, '/');
    let namespace = parts.next().unwrap_or_default();
    let namespace = fold_namespace(namespace, false).unwrap_or(namespace.to_owned());
    let is = |column, value: &str| coalesce(vec![ident(column), lit("unknown")]).eq(lit(value));
    let narrower = ["workload", "mechanism"].into_iter().zip(parts).filter(|(_, value)| !value.is_empty());
    narrower.map(|(column, value)| is(column, value)).fold(is("namespace", &namespace), Expr::and)
}

pub async fn stored_payloads(view: &View) -> Result<Vec<String>> {
    let payloads: Vec<(String,)> = view.rows("SELECT DISTINCT payload FROM runs WHERE payload IS NOT NULL").await?;
    Ok(payloads.into_iter().map(|(payload,)| payload).collect())
}

/// The observed runs of one job.
#[derive(Deserialize)]
pub struct JobRuns {
    pub job: Option<String>,
    pub platform: Option<String>,
    pub runs: i64,
}

pub async fn observed_jobs(view: &View) -> Result<Vec<JobRuns>> {
    view.rows(
        "SELECT job, platform, count(*) AS runs FROM runs WHERE observed GROUP BY job, platform ORDER BY job, platform",
    )
    .await
}

/// Every namespace and `namespace/workload` that the selected runs know.
pub async fn known_names(view: &View) -> Result<Vec<String>> {
    let sql = "SELECT namespace FROM namespaces UNION SELECT namespace FROM breakages UNION SELECT namespace || '/' || workload FROM breakages";
    Ok(view.rows::<(Option<String>,)>(sql).await?.into_iter().filter_map(|(name,)| name).collect())
}
