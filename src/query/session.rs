//! One snapshot of a store, and the engine that reads its files.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::Result;
use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use datafusion::catalog::{
    CatalogProvider, CatalogProviderList, MemoryCatalogProvider, MemoryCatalogProviderList, MemorySchemaProvider,
};
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::datasource::listing::ListingTable;
use datafusion::datasource::source_as_provider;
use datafusion::execution::SessionStateBuilder;
use datafusion::execution::memory_pool::FairSpillPool;
use datafusion::execution::runtime_env::RuntimeEnvBuilder;
use datafusion::logical_expr::LogicalPlan;
use datafusion::prelude::{DataFrame, SessionConfig, SessionContext};
use futures::StreamExt;
use serde::de::DeserializeOwned;

use super::errors;
use super::owners::Owners;
use super::scan::stored_table;
use super::selection::Selection;
use crate::schema::{Table, TableGroup, from_batches};
use crate::store::{DataFile, Snapshot, Store};

#[derive(Debug, Clone, Default)]
pub struct Settings {
    /// A Ballista scheduler's `df://` URL.
    pub engine: Option<String>,
    /// How long one query may take there.
    #[cfg_attr(not(feature = "cluster"), allow(dead_code))]
    pub engine_timeout: Duration,
    pub memory_limit_bytes: Option<usize>,
    pub owners: Owners,
}

/// One snapshot, pinned for as long as a command or a statement of the shell runs. Clones share it.
#[derive(Clone)]
pub struct Session {
    context: SessionContext,
    store: Store,
    snapshot: Arc<Snapshot>,
    pub(super) owners: Owners,
    /// The snapshot's files by URL, and those whose content was checked.
    files: Arc<HashMap<String, DataFile>>,
    checked: Arc<Mutex<HashSet<DataFile>>>,
    #[cfg(feature = "cluster")]
    watch: Option<super::cluster::Watch>,
}

impl Session {
    /// Opens the newest snapshot.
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
        #[cfg(feature = "cluster")]
        let watch = match &settings.engine {
            Some(engine) => Some(super::cluster::Watch::start(engine, settings.engine_timeout).await?),
            None => None,
        };
        let context = match &settings.engine {
            None => SessionContext::new_with_state(state),
            #[cfg(feature = "cluster")]
            Some(engine) => super::cluster::connect(engine, state).await?,
            #[cfg(not(feature = "cluster"))]
            Some(_) => anyhow::bail!("this build cannot use --engine; install denylens with `--features cluster`"),
        };
        let files = snapshot.segments.iter().flat_map(|segment| segment.files.values());
        let files = files.map(|file| Ok((store.url_of(file)?.into(), file.clone()))).collect::<Result<_>>()?;
        Ok(Self {
            context,
            store: store.clone(),
            snapshot: Arc::new(snapshot),
            owners: settings.owners.clone(),
            files: Arc::new(files),
            checked: Arc::default(),
            #[cfg(feature = "cluster")]
            watch,
        })
    }

    /// The same engine with a catalog of its own, which has no tables yet.
    pub(super) fn empty_context(&self) -> Result<SessionContext> {
        let mut state = self.context.state();
        let (catalogs, catalog) = (MemoryCatalogProviderList::new(), MemoryCatalogProvider::new());
        let names = &state.config_options().catalog;
        catalog.register_schema(&names.default_schema, Arc::new(MemorySchemaProvider::new()))?;
        catalogs.register_catalog(names.default_catalog.clone(), Arc::new(catalog));
        state.register_catalog_list(Arc::new(catalogs));
        Ok(SessionContext::new_with_state(state))
    }

    /// A table as it is stored, within a range of run ids if it has them.
    pub(super) fn scan(&self, table: &Table, run_ids: Option<(&str, &str)>) -> Result<DataFrame> {
        stored_table(self.context.state(), &self.store, &self.snapshot, table, run_ids)
    }

    /// The table of runs, without the files that the log shows to have none of the selected ones.
    pub(super) fn runs_near(&self, selection: &Selection) -> Result<DataFrame> {
        let Selection { since, until, least_run_id, .. } = selection;
        if since.or(*until).is_none() && least_run_id.is_empty() {
            return self.scan(TableGroup::Runs.lead(), None);
        }
        let segments = || self.snapshot.segments.iter().filter(|segment| segment.may_have_started(*since, *until));
        let first = segments().map(|segment| segment.first_key.as_str()).min().unwrap_or_default();
        let last = segments().map(|segment| segment.last_key.as_str()).max().unwrap_or_default();
        self.scan(TableGroup::Runs.lead(), Some((first.max(least_run_id), last)))
    }

    /// Runs a plan, and gives `each` its batches as they come. A result without rows is one empty batch.
    pub(super) async fn stream(&self, frame: DataFrame, mut each: impl FnMut(RecordBatch) -> Result<()>) -> Result<()> {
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
        let result = tokio::select! {
            result = run => result,
            error = self.expiry() => Err(error),
        };
        // A file may have gone while the query ran. And a failure may be a damaged file's, which should be named.
        self.require_sound(&files, result.as_ref().is_err_and(|error| error.is::<errors::Failed>())).await?;
        result
    }

    /// Completes when a query that starts now should be given up, which only one on a cluster is.
    async fn expiry(&self) -> anyhow::Error {
        #[cfg(feature = "cluster")]
        if let Some(watch) = &self.watch {
            return watch.expiry().await;
        }
        std::future::pending().await
    }

    pub(super) async fn batches(&self, frame: DataFrame) -> Result<Vec<RecordBatch>> {
        let mut batches = Vec::new();
        self.stream(frame, |batch| {
            batches.push(batch);
            Ok(())
        })
        .await?;
        Ok(batches)
    }

    pub(super) async fn collect<T: DeserializeOwned>(&self, frame: DataFrame) -> Result<Vec<T>> {
        from_batches(&self.batches(frame).await?)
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
