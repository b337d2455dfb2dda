//! Read-only SQL over one snapshot of a store, on the embedded engine or a Ballista cluster.

pub mod catalog;
#[cfg(feature = "cluster")]
pub mod cluster;
mod errors;
pub mod named;
pub mod owners;
mod script;
mod selection;

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

use anyhow::{Result, bail};
use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use datafusion::common::ScalarValue;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::datasource::listing::ListingTable;
use datafusion::datasource::source_as_provider;
use datafusion::execution::SessionStateBuilder;
use datafusion::execution::memory_pool::FairSpillPool;
use datafusion::execution::runtime_env::RuntimeEnvBuilder;
use datafusion::logical_expr::LogicalPlan;
use datafusion::prelude::{DataFrame, Expr, SQLOptions, SessionConfig, SessionContext, ident, lit};
use futures::StreamExt;
use owners::Owners;
pub use script::{ends_statement, statements};
pub use selection::Selection;
use serde::de::DeserializeOwned;

use crate::schema::from_batches;
use crate::store::{DataFile, Snapshot, Store};

#[derive(Debug, Clone, Default)]
pub struct Settings {
    /// A Ballista scheduler's `df://` URL.
    pub engine: Option<String>,
    pub memory_limit_bytes: Option<usize>,
    pub owners: Owners,
}

/// One snapshot, pinned for as long as a command or a statement of the shell runs.
pub struct Session {
    context: SessionContext,
    store: Store,
    snapshot: Snapshot,
    settings: Settings,
    /// The snapshot's files by URL, and those whose content was checked.
    files: HashMap<String, DataFile>,
    checked: Mutex<HashSet<DataFile>>,
}

/// The values of a query's `$name`s.
pub type Params = Vec<(String, ScalarValue)>;

pub fn text_param(name: &str, value: &str) -> Params {
    vec![(name.to_owned(), value.into())]
}

/// `column IN (values)`
pub fn one_of<T: ToString>(column: &str, values: impl IntoIterator<Item = T>) -> Expr {
    let values: Vec<_> = values.into_iter().map(|value| lit(value.to_string())).collect();
    if values.is_empty() { lit(false) } else { ident(column).in_list(values, false) }
}

impl Session {
    /// Opens the newest snapshot. It has no tables until [`Session::select`] says what they show.
    pub async fn open(store: &Store, settings: &Settings) -> Result<Self> {
        let snapshot = store.snapshot().await?;
        let mut runtime = RuntimeEnvBuilder::new();
        if let Some(limit) = settings.memory_limit_bytes {
            runtime = runtime.with_memory_pool(Arc::new(FairSpillPool::new(limit)));
        }
        let runtime = runtime.build_arc()?;
        if let Some((url, objects)) = store.objects() {
            runtime.register_object_store(url, objects);
        }
        let mut config = SessionConfig::new().with_information_schema(settings.engine.is_none());
        // Most groupings here are by run and barely shrink their input, so let DataFusion find that out early.
        config.options_mut().execution.skip_partial_aggregation_probe_rows_threshold = 8192;
        let state =
            SessionStateBuilder::new().with_default_features().with_config(config).with_runtime_env(runtime).build();
        let context = match &settings.engine {
            None => SessionContext::new_with_state(state),
            #[cfg(feature = "cluster")]
            Some(engine) => cluster::connect(engine, state).await?,
            #[cfg(not(feature = "cluster"))]
            Some(_) => bail!("this build cannot use --engine; install denylens with `--features cluster`"),
        };
        let files = snapshot.segments.iter().flat_map(|segment| segment.files.values());
        let files = files.map(|file| Ok((store.url_of(file)?.into(), file.clone()))).collect::<Result<_>>()?;
        Ok(Self {
            context,
            store: store.clone(),
            snapshot,
            settings: settings.clone(),
            files,
            checked: Mutex::default(),
        })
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
    pub async fn stream(&self, frame: DataFrame, mut each: impl FnMut(RecordBatch) -> Result<()>) -> Result<()> {
        let files = self.files_read_by(frame.logical_plan())?;
        let unchecked: Vec<_> = {
            let mut checked = self.checked.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
            files.iter().copied().filter(|file| checked.insert((*file).clone())).collect()
        };
        self.require_sound(&unchecked, self.store.is_on_disk()).await?;
        let schema: SchemaRef = frame.schema().inner().clone();
        let run = async {
            let (mut batches, mut is_empty) = (frame.execute_stream().await.map_err(errors::explain)?, true);
            while let Some(batch) = batches.next().await {
                is_empty = false;
                each(batch.map_err(errors::explain)?)?;
            }
            if is_empty { each(RecordBatch::new_empty(schema)) } else { Ok(()) }
        };
        let result = run.await;
        // A file may have gone while the query ran. And a failure may be a damaged file's, which should be named.
        self.require_sound(&files, result.as_ref().is_err_and(|error| error.is::<errors::Failed>())).await?;
        result
    }

    pub async fn batches(&self, frame: DataFrame) -> Result<Vec<RecordBatch>> {
        let mut batches = Vec::new();
        self.stream(frame, |batch| {
            batches.push(batch);
            Ok(())
        })
        .await?;
        Ok(batches)
    }

    pub async fn collect<T: DeserializeOwned>(&self, frame: DataFrame) -> Result<Vec<T>> {
        from_batches(&self.batches(frame).await?)
    }

    pub async fn rows<T: DeserializeOwned>(&self, sql: &str) -> Result<Vec<T>> {
        self.collect(self.plan(sql, Params::new()).await?).await
    }

    /// The rows of `sql` that pass `filter`.
    pub async fn rows_where<T: DeserializeOwned>(&self, sql: &str, filter: Expr) -> Result<Vec<T>> {
        self.collect(self.plan(sql, Params::new()).await?.filter(filter)?).await
    }

    async fn require_sound(&self, files: &[&DataFile], content: bool) -> Result<()> {
        self.store.faults(files, content).await.into_iter().next().map_or(Ok(()), Err)
    }

    fn files_read_by(&self, plan: &LogicalPlan) -> Result<Vec<&DataFile>> {
        let mut files = HashSet::new();
        plan.apply_with_subqueries(|node| {
            if let LogicalPlan::TableScan(scan) = node
                && let Ok(provider) = source_as_provider(&scan.source)
                && let Some(listing) = provider.downcast_ref::<ListingTable>()
            {
                files.extend(listing.table_paths().iter().filter_map(|url| self.files.get(url.as_str())));
            }
            Ok(TreeNodeRecursion::Continue)
        })?;
        Ok(files.into_iter().collect())
    }
}
