//! The tables as one selection shows them, and SQL over those.

use std::collections::HashMap;

use anyhow::{Result, bail};
use arrow::array::RecordBatch;
use datafusion::common::{JoinType, ScalarValue};
use datafusion::functions::expr_fn::{coalesce, replace};
use datafusion::functions_aggregate::expr_fn::{max, min, sum};
use datafusion::functions_nested::expr_fn::array_has;
use datafusion::prelude::{DataFrame, Expr, SQLOptions, SessionContext, ident, lit, when};
use serde::de::DeserializeOwned;

use super::catalog::SQL_VIEWS;
use super::errors;
use super::filters::{all_of, among, one_of};
use super::selection::Selection;
use super::session::Session;
use crate::model::{JobType, Mode, Word};
use crate::schema::{TABLES, Table, TableGroup};

/// Every table of a snapshot, narrowed to one selection. It never changes, so several can be used side by side.
pub struct View {
    session: Session,
    context: SessionContext,
}

/// The values of a query's `$name`s.
pub type Params = Vec<(String, ScalarValue)>;

pub fn text_param(name: &str, value: &str) -> Params {
    vec![(name.to_owned(), value.into())]
}

impl View {
    pub fn session(&self) -> &Session {
        &self.session
    }

    /// Plans one statement, which must only read.
    pub async fn plan(&self, sql: &str, params: Params) -> Result<DataFrame> {
        let state = self.context.state();
        let plan = state.create_logical_plan(sql).await.map_err(errors::explain)?;
        let read_only = SQLOptions::new().with_allow_ddl(false).with_allow_dml(false).with_allow_statements(false);
        if read_only.verify_plan(&plan).is_err() {
            bail!(
                "SQL is read-only here; use --output FILE to save a result, and `denylens store forget` to drop runs"
            );
        }
        let frame = DataFrame::new(state, plan);
        Ok(if params.is_empty() {
            frame
        } else {
            frame.with_param_values(params.into_iter().collect::<HashMap<_, _>>())?
        })
    }

    /// Runs a plan, and gives `each` its batches as they come. A result without rows is one empty batch.
    pub async fn stream(&self, frame: DataFrame, each: impl FnMut(RecordBatch) -> Result<()>) -> Result<()> {
        self.session.stream(frame, each).await
    }

    pub async fn batches(&self, frame: DataFrame) -> Result<Vec<RecordBatch>> {
        self.session.batches(frame).await
    }

    pub async fn collect<T: DeserializeOwned>(&self, frame: DataFrame) -> Result<Vec<T>> {
        self.session.collect(frame).await
    }

    pub async fn rows<T: DeserializeOwned>(&self, sql: &str) -> Result<Vec<T>> {
        self.collect(self.plan(sql, Params::new()).await?).await
    }

    /// The rows of `sql` that pass `filter`.
    pub async fn rows_where<T: DeserializeOwned>(&self, sql: &str, filter: Expr) -> Result<Vec<T>> {
        self.collect(self.plan(sql, Params::new()).await?.filter(filter)?).await
    }
}

impl Session {
    /// The tables as `selection` shows them.
    pub async fn view(&self, selection: &Selection) -> Result<View> {
        let run_filter = all_of([selection.run_filter(), self.sample_filter(&selection.sampled_runs).await?]);
        let run_ids = match &run_filter {
            Some(filter) if selection.is_window() => Some(self.id_range(filter.clone(), selection).await?),
            _ => None,
        };
        let (tables, context) =
            (SelectedTables { session: self, selection, run_filter, run_ids }, self.empty_context()?);
        let define = |name: &str, frame: DataFrame| context.register_table(name, frame.into_view());
        for table in &TABLES {
            define(table.name, tables.frame(table.name)?)?;
        }
        define("counted_breakages", filtered(tables.frame("breakages")?, selection.counted_filter())?)?;
        define("counted_runs", counted_runs(tables.frame("runs")?, selection)?)?;
        for (name, _, sql) in SQL_VIEWS {
            define(name, context.sql(sql).await?)?;
        }
        Ok(View { session: self.clone(), context })
    }

    /// Narrows a selection that names no job type or run to merged code, unless the store has none.
    /// Returns how many runs of each type that leaves out.
    pub async fn default_job_types(&self, selection: &mut Selection) -> Result<Vec<(Word<JobType>, i64)>> {
        if !selection.job_types.is_empty() || !selection.runs.is_empty() {
            return Ok(Vec::new());
        }
        let (has_merged, mut unmerged) = self.count_job_types(self.runs_near(selection)?, selection).await?;
        if selection.since.or(selection.until).is_none() {
            // That was every run. Where all are of one sort, a filter would only cost time.
            if !has_merged || unmerged.is_empty() {
                return Ok(Vec::new());
            }
        } else if !has_merged && !self.count_job_types(self.all_runs()?, selection).await?.0 {
            return Ok(Vec::new());
        }
        selection.job_types = JobType::MERGED.into();
        unmerged.retain(|(_, selected)| *selected > 0);
        unmerged.sort();
        Ok(unmerged)
    }

    /// Whether any of `runs` is of merged code and, for each other type among them, how many are selected.
    async fn count_job_types(
        &self,
        runs: DataFrame,
        selection: &Selection,
    ) -> Result<(bool, Vec<(Word<JobType>, i64)>)> {
        let is_selected = when(selection.run_filter().unwrap_or(lit(true)), lit(1_i64)).otherwise(lit(0_i64))?;
        let by_type = runs.aggregate(vec![ident("job_type")], vec![sum(is_selected).alias("selected")])?;
        let counts: Vec<(Word<JobType>, i64)> = self.collect(by_type).await?;
        let (merged, unmerged): (Vec<_>, _) =
            counts.into_iter().partition(|(job_type, _)| JobType::MERGED.iter().any(|merged| job_type == merged));
        Ok((!merged.is_empty(), unmerged))
    }

    fn all_runs(&self) -> Result<DataFrame> {
        self.scan(TableGroup::Runs.lead(), None)
    }

    /// Leaves out the other runs of the payloads that these runs tested.
    async fn sample_filter(&self, runs: &[String]) -> Result<Option<Expr>> {
        let Some(is_sampled) = among("run_id", runs) else { return Ok(None) };
        let payloads = self.all_runs()?.filter(is_sampled.clone())?.select_columns(&["payload"])?;
        let payloads = self.collect::<(Option<String>,)>(payloads).await?.into_iter().filter_map(|(payload,)| payload);
        Ok(Some(is_sampled.or(one_of("payload", payloads).is_not_true())))
    }

    /// The least and the greatest selected run id. Files are sorted by it, so the rest need not be opened.
    async fn id_range(&self, filter: Expr, selection: &Selection) -> Result<(String, String)> {
        let ends = vec![min(ident("run_id")).alias("first"), max(ident("run_id")).alias("last")];
        let frame = self.runs_near(selection)?.filter(filter)?.aggregate(Vec::new(), ends)?;
        let ends: Vec<(Option<String>, Option<String>)> = self.collect(frame).await?;
        Ok(ends.into_iter().next().and_then(|(first, last)| first.zip(last)).unwrap_or_default())
    }
}

/// Narrows the stored tables to a selection.
struct SelectedTables<'a> {
    session: &'a Session,
    selection: &'a Selection,
    run_filter: Option<Expr>,
    /// The least and the greatest selected run id, if the selection is a stretch of time.
    run_ids: Option<(String, String)>,
}

impl SelectedTables<'_> {
    fn frame(&self, name: &str) -> Result<DataFrame> {
        let table = Table::named(name).expect("a table of the schema");
        let stored = self.session.scan(table, self.run_ids.as_ref().map(|(first, last)| (&**first, &**last)))?;
        let frame = match name {
            "runs" => return filtered(stored, self.run_filter.clone()),
            _ if table.group != TableGroup::Runs => return Ok(stored),
            _ if self.run_filter.is_some() => only_with(stored, self.frame("runs")?, &["run_id"])?,
            _ => stored,
        };
        let kind = self.selection.mechanism_and_mode_filter();
        let (namespace, operator) = (self.selection.namespace_filter(), self.selection.operator_filter());
        let is_of_owner = namespace.is_some() || operator.is_some();
        let of_breakages = |frame| match is_of_owner {
            true => only_with(frame, self.frame("breakages")?, &["run_id", "breakage_id"]),
            false => Ok(frame),
        };
        let has_column = |name| table.columns.iter().any(|column| column.name == name);
        match name {
            "breakages" => filtered(self.session.owners.apply(frame)?, all_of([kind, namespace, operator])),
            "workloads" => filtered(self.session.owners.apply(frame)?, all_of([namespace, operator])),
            "explanations" => of_breakages(frame),
            "denials" => of_breakages(filtered(frame, kind)?),
            "violations" if is_of_owner || kind.is_some() => {
                only_with(frame, self.frame("denials")?, &["run_id", "denial_id"])
            }
            _ if !has_column("namespace") => Ok(frame),
            // Where a table does not name the operator, its namespaces are those in which it had a breakage.
            _ if operator.is_some() && !has_column("operator") => {
                only_with(frame, self.frame("breakages")?, &["namespace"])
            }
            _ => filtered(frame, all_of([namespace, operator])),
        }
    }
}

fn filtered(frame: DataFrame, filter: Option<Expr>) -> Result<DataFrame> {
    Ok(filter.into_iter().try_fold(frame, DataFrame::filter)?)
}

/// The rows of `frame` whose key is in `other`.
fn only_with(frame: DataFrame, other: DataFrame, key: &[&str]) -> Result<DataFrame> {
    Ok(other.select_columns(key)?.join(frame, JoinType::RightSemi, key, key, None)?)
}

fn counted_runs(runs: DataFrame, selection: &Selection) -> Result<DataFrame> {
    let known =
        if selection.modes == [Mode::Audit] { array_has(ident("evidence"), lit("audit")) } else { ident("observed") };
    // The release jobs were renamed in February 2026.
    let renamed =
        replace(ident("job"), lit("periodic-ci-openshift-release-master-"), lit("periodic-ci-openshift-release-main-"));
    Ok(runs
        .with_column("known", known.clone())?
        .with_column("judgeable", known.and(ident("reached_payload").is_not_false()))?
        .with_column("job_family", coalesce(vec![renamed, lit("local")]))?)
}
