//! Registers the snapshot's files as tables, narrowed to the selected runs. Flags become expressions, never SQL text.

use std::sync::Arc;

use anyhow::Result;
use datafusion::common::{JoinType, ScalarValue};
use datafusion::datasource::file_format::parquet::ParquetFormat;
use datafusion::datasource::listing::{ListingOptions, ListingTable, ListingTableConfig, ListingTableUrl};
use datafusion::datasource::provider_as_source;
use datafusion::functions::expr_fn::{coalesce, replace};
use datafusion::functions_nested::expr_fn::array_has;
use datafusion::logical_expr::LogicalPlanBuilder;
use datafusion::prelude::{DataFrame, Expr, ident, lit};
use serde::Deserialize;

use super::catalog::SQL_VIEWS;
use super::{Session, one_of};
use crate::model::{JobType, Mechanism, Mode, Time};
use crate::schema::{TABLES, Table, TableGroup};

/// An empty list selects everything.
#[derive(Debug, Clone, Default)]
pub struct Selection {
    pub since: Option<Time>,
    pub until: Option<Time>,
    pub releases: Vec<String>,
    pub streams: Vec<String>,
    pub payloads: Vec<String>,
    /// Globs.
    pub jobs: Vec<String>,
    pub platforms: Vec<String>,
    pub runs: Vec<String>,
    /// These runs alone stand for their payloads. Other payloads keep all of theirs.
    pub sampled_runs: Vec<String>,
    pub job_types: Vec<JobType>,
    /// These two narrow `breakages` and `denials`, and replace the defaults of `counted_breakages`.
    pub mechanisms: Vec<Mechanism>,
    pub modes: Vec<Mode>,
    pub count_expected: bool,
}

fn moment(time: Time) -> Expr {
    lit(ScalarValue::TimestampMicrosecond(Some(time.timestamp_micros()), Some("UTC".into())))
}

fn among<T: ToString>(column: &str, values: &[T]) -> Option<Expr> {
    (!values.is_empty()).then(|| one_of(column, values.iter().map(T::to_string)))
}

/// `text` matches a glob of `*` and `?`.
pub fn matches_glob(text: Expr, glob: &str) -> Expr {
    text.like(lit(glob
        .replace('\\', "\\\\")
        .replace('%', "\\%")
        .replace('_', "\\_")
        .replace('*', "%")
        .replace('?', "_")))
}

impl Selection {
    fn run_filter(&self) -> Option<Expr> {
        let filters = [
            self.since.map(|since| ident("started_at").gt_eq(moment(since))),
            self.until.map(|until| ident("started_at").lt(moment(until))),
            among("release", &self.releases),
            among("stream", &self.streams),
            among("payload", &self.payloads),
            among("platform", &self.platforms),
            among("run_id", &self.runs),
            among("job_type", &self.job_types),
            self.jobs.iter().map(|glob| matches_glob(ident("job"), glob)).reduce(Expr::or),
        ];
        filters.into_iter().flatten().reduce(Expr::and)
    }

    /// Whether it picks a stretch of time, and so a stretch of run ids.
    fn is_window(&self) -> bool {
        self.since.is_some() || self.until.is_some() || !self.payloads.is_empty() || !self.runs.is_empty()
    }

    /// The same selection over the whole past, for baselines.
    pub fn with_history(&self) -> Self {
        Self { since: None, payloads: Vec::new(), runs: Vec::new(), sampled_runs: self.runs.clone(), ..self.clone() }
    }
}

impl Session {
    /// Makes every table show only the selection.
    pub async fn select(&self, selection: &Selection) -> Result<()> {
        let sample = self.sample_filter(&selection.sampled_runs).await?;
        let run_filter = selection.run_filter().into_iter().chain(sample).reduce(Expr::and);
        let ids = match &run_filter {
            Some(filter) if selection.is_window() => Some(self.id_range(filter.clone()).await?),
            _ => None,
        };
        let range = ids.as_ref().map(|(first, last)| (first.as_str(), last.as_str()));
        let runs = self.scan(TableGroup::Runs.lead(), range)?;
        let runs = run_filter.iter().try_fold(runs, |runs, filter| runs.filter(filter.clone()))?;
        let kinds = [among("mechanism", &selection.mechanisms), among("mode", &selection.modes)]
            .into_iter()
            .flatten()
            .reduce(Expr::and);
        for table in &TABLES {
            let mut frame = self.scan(table, range)?;
            if table.name == "runs" {
                frame = runs.clone();
            } else if table.family == TableGroup::Runs && run_filter.is_some() {
                frame = only_with(frame, runs.clone(), &["run_id"])?;
            }
            frame = match (table.name, &kinds) {
                ("breakages" | "denials", Some(kinds)) => frame.filter(kinds.clone())?,
                ("violations", Some(_)) => {
                    let denials = self.scan(Table::named("denials").expect("a table of the schema"), range)?;
                    only_with(
                        frame,
                        kinds.iter().try_fold(denials, |denials, kinds| denials.filter(kinds.clone()))?,
                        &["run_id", "denial_id"],
                    )?
                }
                _ => frame,
            };
            if table.name == "breakages" {
                frame = self.settings.owners.apply(frame)?;
                self.define("counted_breakages", frame.clone().filter(counted(selection))?)?;
            }
            self.define(table.name, frame)?;
        }
        self.define("counted_runs", counted_runs(runs, selection)?)?;
        for (name, sql) in SQL_VIEWS {
            self.define(name, self.context.sql(sql).await?)?;
        }
        Ok(())
    }

    /// Narrows a selection that names no job type or run to merged code, unless the store has none.
    /// Returns how many runs of each type that leaves out.
    pub async fn default_job_types(&self, selection: &mut Selection) -> Result<Vec<(JobType, i64)>> {
        #[derive(Deserialize)]
        struct Tally {
            job_type: JobType,
            selected: i64,
        }
        if !selection.job_types.is_empty() || !selection.runs.is_empty() {
            return Ok(Vec::new());
        }
        let selected =
            datafusion::prelude::when(selection.run_filter().unwrap_or(lit(true)), lit(1_i64)).otherwise(lit(0_i64))?;
        let count = datafusion::functions_aggregate::expr_fn::sum(selected).alias("selected");
        let mut tallies: Vec<Tally> = self
            .collect(self.scan(TableGroup::Runs.lead(), None)?.aggregate(vec![ident("job_type")], vec![count])?)
            .await?;
        let has_merged = tallies.iter().any(|tally| JobType::MERGED.contains(&tally.job_type));
        tallies.retain(|tally| has_merged && !JobType::MERGED.contains(&tally.job_type));
        if !tallies.is_empty() {
            selection.job_types = JobType::MERGED.into();
        }
        tallies.sort_by_key(|tally| tally.job_type);
        Ok(tallies
            .into_iter()
            .filter(|tally| tally.selected > 0)
            .map(|tally| (tally.job_type, tally.selected))
            .collect())
    }

    async fn sample_filter(&self, runs: &[String]) -> Result<Option<Expr>> {
        let Some(is_sampled) = among("run_id", runs) else { return Ok(None) };
        let payloads =
            self.scan(TableGroup::Runs.lead(), None)?.filter(is_sampled.clone())?.select_columns(&["payload"])?;
        let payloads = self.collect::<(Option<String>,)>(payloads).await?.into_iter().filter_map(|(payload,)| payload);
        Ok(Some(is_sampled.or(one_of("payload", payloads).is_not_true())))
    }

    /// The least and the greatest selected run id. Files are sorted by it, so the rest need not be opened.
    async fn id_range(&self, filter: Expr) -> Result<(String, String)> {
        use datafusion::functions_aggregate::expr_fn::{max, min};
        let ends = vec![min(ident("run_id")).alias("first"), max(ident("run_id")).alias("last")];
        let frame = self.scan(TableGroup::Runs.lead(), None)?.filter(filter)?.aggregate(Vec::new(), ends)?;
        let ends: Vec<(Option<String>, Option<String>)> = self.collect(frame).await?;
        Ok(ends.into_iter().next().and_then(|(first, last)| first.zip(last)).unwrap_or_default())
    }

    /// A table as it is stored, within a range of run ids if it has them.
    fn scan(&self, table: &Table, run_ids: Option<(&str, &str)>) -> Result<DataFrame> {
        let run_ids = run_ids.filter(|_| table.family == TableGroup::Runs);
        let segments = || self.snapshot.segments_of(table.family);
        let wanted = segments().filter(|segment| {
            segment.file(table).rows > 0 && run_ids.is_none_or(|(first, last)| segment.overlaps(first, last))
        });
        let mut files: Vec<_> = wanted.map(|segment| segment.file(table)).collect();
        if files.is_empty() {
            files.extend(segments().next().map(|segment| segment.file(table)));
        }
        let urls = files
            .into_iter()
            .map(|file| Ok(ListingTableUrl::try_new(self.store.url_of(file)?, None)?))
            .collect::<Result<_>>()?;
        let options = ListingOptions::new(Arc::new(ParquetFormat::default()));
        let config =
            ListingTableConfig::new_with_multi_paths(urls).with_listing_options(options).with_schema(table.schema());
        let source = provider_as_source(Arc::new(ListingTable::try_new(config)?));
        let mut plan = LogicalPlanBuilder::scan(format!("stored_{}", table.name), source, None)?;
        if let Some((first, last)) = run_ids {
            plan = plan.filter(ident("run_id").between(lit(first), lit(last)))?;
        }
        Ok(DataFrame::new(self.context.state(), plan.build()?))
    }

    fn define(&self, name: &str, frame: DataFrame) -> Result<()> {
        self.context.deregister_table(name)?;
        self.context.register_table(name, frame.into_view())?;
        Ok(())
    }
}

/// The rows of `frame` whose key is in `other`.
fn only_with(frame: DataFrame, other: DataFrame, key: &[&str]) -> Result<DataFrame> {
    Ok(other.select_columns(key)?.join(frame, JoinType::RightSemi, key, key, None)?)
}

fn counted(selection: &Selection) -> Expr {
    let defaults = [
        selection.mechanisms.is_empty().then(|| one_of("mechanism", Mechanism::POD_SECURITY)),
        selection.modes.is_empty().then(|| one_of("mode", [Mode::Enforce])),
        (!selection.count_expected).then(|| ident("outcome").not_eq(lit("expected"))),
    ];
    defaults.into_iter().flatten().fold(lit(true), Expr::and)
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
