//! A run's clusters, put together again from its rows.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use anyhow::Result;
use serde::Deserialize;

use super::jobs::Job;
use crate::admission::scc::Scc;
use crate::admission::{Namespace, Platform};
use crate::model::pod::Pod;
use crate::model::{Level, payload, rows};
use crate::query::{Params, Selection, Session};
use crate::schema::from_batches;

#[derive(Default)]
pub struct StoredCluster {
    pub job: String,
    pub platform: Platform,
    pub default_level: Option<Level>,
    pub namespaces: Vec<Namespace>,
    pub sccs: Vec<Scc>,
    pub workloads: Vec<StoredWorkload>,
}

pub struct StoredWorkload {
    pub namespace: String,
    pub kind: String,
    pub name: String,
    pub operator: Option<String>,
    /// What its newest pod ran under.
    pub scc: Option<String>,
    /// The run shows it blocked already.
    pub is_blocked: bool,
    /// `None` if the artifacts lacked its template.
    pub pod: Option<Arc<Pod>>,
}

/// Jobs run nearly the same templates, so each is parsed and held once.
#[derive(Default)]
pub struct Templates(HashMap<String, Option<Arc<Pod>>>);

impl Templates {
    fn parsed(&mut self, spec: &str) -> Option<Arc<Pod>> {
        if let Some(known) = self.0.get(spec) {
            return known.clone();
        }
        self.0.entry(spec.to_owned()).or_insert(serde_json::from_str(spec).ok()).clone()
    }
}

#[derive(Deserialize)]
struct WorkloadRow<'a> {
    run_id: &'a str,
    cluster_name: &'a str,
    namespace: String,
    workload_kind: String,
    workload: String,
    operator: Option<String>,
    scc: Option<String>,
    spec: Option<&'a str>,
}

const WORKLOADS: &str =
    "SELECT run_id, cluster_name, namespace, workload_kind, workload, operator, scc, spec FROM workloads";
const BLOCKED: &str = "SELECT run_id, cluster_name, namespace, workload FROM counted_breakages
    WHERE outcome = 'blocked' AND namespace IS NOT NULL AND workload IS NOT NULL";

/// Every cluster of the jobs' runs, whole: one namespace's label may depend on all of its workloads.
pub async fn load(session: &Session, jobs: &[Job], templates: &mut Templates) -> Result<Vec<StoredCluster>> {
    let runs = jobs.iter().map(|job| job.run_id.clone()).collect();
    let view = session.view(&Selection { runs, ..Selection::default() }).await?;
    let mut clusters: BTreeMap<(String, String), StoredCluster> = BTreeMap::new();
    for row in view.rows::<rows::Namespace>("SELECT * FROM namespaces").await? {
        let cluster = clusters.entry((row.run_id.clone(), row.cluster_name.clone())).or_default();
        cluster.default_level = row.default_level.as_ref().and_then(|level| level.parse().ok());
        cluster.namespaces.push(Namespace::from(&row));
    }
    for row in view.rows::<rows::Scc>("SELECT * FROM sccs").await? {
        let scc = serde_json::from_str(&row.spec).ok().map(|scc| Scc { name: row.scc, ..scc });
        clusters.entry((row.run_id, row.cluster_name)).or_default().sccs.extend(scc);
    }
    let blocked: Vec<(String, String, String, String)> = view.rows(BLOCKED).await?;
    let blocked: HashSet<[&str; 4]> = blocked
        .iter()
        .map(|(run, cluster, namespace, name)| [run, cluster, namespace, name].map(String::as_str))
        .collect();
    view.stream(view.plan(WORKLOADS, Params::new()).await?, |batch| {
        for row in from_batches::<WorkloadRow>(&[batch])? {
            let cluster = clusters.entry((row.run_id.to_owned(), row.cluster_name.to_owned())).or_default();
            cluster.workloads.push(StoredWorkload {
                is_blocked: blocked.contains(&[row.run_id, row.cluster_name, &row.namespace, &row.workload]),
                pod: row.spec.and_then(|spec| templates.parsed(spec)),
                namespace: row.namespace,
                kind: row.workload_kind,
                name: row.workload,
                operator: row.operator,
                scc: row.scc,
            });
        }
        Ok(())
    })
    .await?;
    let by_run: HashMap<_, _> = jobs.iter().map(|job| (&job.run_id, job)).collect();
    let described = clusters.into_iter().filter_map(|((run_id, _), cluster)| {
        let job = by_run.get(&run_id)?;
        let release = job.release.as_deref().and_then(payload::release);
        let shows_openshift = cluster.namespaces.iter().any(|namespace| !namespace.annotations.is_empty())
            || cluster.workloads.iter().any(|workload| workload.scc.is_some());
        // Without a release nothing says that the default is strict, and to assume so would hide what the change refuses.
        let default_level = cluster.default_level.or(release.is_none().then_some(Level::Privileged));
        let platform = Platform::of_dump(release, shows_openshift);
        Some(StoredCluster { job: job.job.clone(), platform, default_level, ..cluster })
    });
    Ok(described.collect())
}
