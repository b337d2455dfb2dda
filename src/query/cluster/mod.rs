//! Ballista's client, scheduler and executor, with denylens's own way to reach a store's bucket.

mod unmetered;
mod watch;

use std::net::{IpAddr, SocketAddr, TcpListener};
use std::sync::Arc;

use anyhow::{Context, Result};
use ballista::prelude::{SessionConfigExt, SessionContextExt};
use ballista_executor::executor_process::{ExecutorProcessConfig, start_executor_process};
use ballista_scheduler::cluster::BallistaCluster;
use ballista_scheduler::config::SchedulerConfig;
use datafusion::common::DataFusionError;
use datafusion::execution::object_store::{DefaultObjectStoreRegistry, ObjectStoreRegistry};
use datafusion::execution::runtime_env::{RuntimeEnv, RuntimeEnvBuilder};
use datafusion::execution::{SessionState, SessionStateBuilder};
use datafusion::prelude::SessionContext;
use object_store::ObjectStore;
use url::Url;
pub use watch::Watch;

/// Ballista's defaults take three minutes to notice a dead executor, or that there is none.
const HEARTBEAT_SECONDS: u64 = 3;
const EXECUTOR_TIMEOUT_SECONDS: u64 = 20;

/// A context whose queries run on the cluster.
pub(super) async fn connect(engine: &str, mut state: SessionState) -> Result<SessionContext> {
    // With its adaptive planner, Ballista 55 never finishes `queries/blockers.sql`.
    *state.config_mut() = state.config().clone().upgrade_for_ballista().with_ballista_adaptive_query_planner(false);
    Ok(SessionContext::remote_with_state(engine, state).await?)
}

/// Connects to a bucket when a plan first names it, with the credentials of this process's environment.
#[derive(Debug, Default)]
struct Buckets(DefaultObjectStoreRegistry);

impl ObjectStoreRegistry for Buckets {
    fn register_store(&self, url: &Url, store: Arc<dyn ObjectStore>) -> Option<Arc<dyn ObjectStore>> {
        self.0.register_store(url, store)
    }

    fn get_store(&self, url: &Url) -> datafusion::common::Result<Arc<dyn ObjectStore>> {
        if matches!(url.scheme(), "s3" | "gs") && self.0.get_store(url).is_err() {
            let bucket = crate::store::connect(url);
            self.0.register_store(url, bucket.map_err(|error| DataFusionError::External(error.into()))?);
        }
        self.0.get_store(url)
    }
}

fn runtime(buckets: &Arc<Buckets>) -> datafusion::common::Result<Arc<RuntimeEnv>> {
    RuntimeEnvBuilder::new().with_object_store_registry(buckets.clone()).build_arc()
}

pub async fn run_scheduler(address: SocketAddr) -> Result<()> {
    let buckets = Arc::default();
    let session = move |config| {
        let state = ballista_core::utils::default_session_builder(config)?;
        Ok(SessionStateBuilder::new_from_existing(state).with_runtime_env(runtime(&buckets)?).build())
    };
    let config = SchedulerConfig {
        bind_host: address.ip().to_string(),
        bind_port: address.port(),
        executor_timeout_seconds: EXECUTOR_TIMEOUT_SECONDS,
        no_executors_grace_period_seconds: EXECUTOR_TIMEOUT_SECONDS,
        expire_dead_executor_interval_seconds: HEARTBEAT_SECONDS,
        override_session_builder: Some(Arc::new(session)),
        ..SchedulerConfig::default()
    };
    let cluster = BallistaCluster::new_from_config(&config).await?;
    let served = ballista_scheduler::scheduler_process::start_server(cluster, address, Arc::new(config));
    served.await.with_context(|| format!("the scheduler cannot serve at {address}"))
}

pub struct Executor {
    pub scheduler: (String, u16),
    pub bind: IpAddr,
    /// The name under which the other processes reach it.
    pub advertise: Option<String>,
    /// For shuffled data and for tasks. `None` picks a free one.
    pub ports: [Option<u16>; 2],
}

pub async fn run_executor(executor: Executor) -> Result<()> {
    let listeners = executor.ports.map(|port| TcpListener::bind((executor.bind, port.unwrap_or(0))));
    let [port, grpc_port] = listeners.map(|listener| anyhow::Ok(listener?.local_addr()?.port()));
    let (buckets, work_folder) = (Arc::default(), tempfile::tempdir()?);
    let config = ExecutorProcessConfig {
        bind_host: executor.bind.to_string(),
        external_host: executor.advertise.or((!executor.bind.is_unspecified()).then(|| executor.bind.to_string())),
        port: port.context("the executor cannot use its port")?,
        grpc_port: grpc_port.context("the executor cannot use its gRPC port")?,
        scheduler_host: executor.scheduler.0,
        scheduler_port: executor.scheduler.1,
        scheduler_connect_timeout_seconds: 30,
        executor_heartbeat_interval_seconds: HEARTBEAT_SECONDS,
        work_dir: Some(work_folder.path().display().to_string()),
        override_runtime_producer: Some(Arc::new(move |_| runtime(&buckets))),
        // Ballista's own registry lacks the functions of lists.
        override_function_registry: Some(Arc::new((&SessionContext::new().state()).into())),
        override_execution_engine: Some(Arc::new(unmetered::Engine::default())),
        ..ExecutorProcessConfig::default()
    };
    start_executor_process(Arc::new(config)).await.context("the executor stopped")
}
