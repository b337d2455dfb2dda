//! What the runs on either side of a finding's onset stored about its workload.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::Result;
use chrono::TimeDelta;
use serde::Deserialize;

use super::differences::{self, Difference, Surroundings};
use super::draft::Draft;
use super::explain::Explained;
use crate::model::grouping::by_name;
use crate::model::{Time, rows};
use crate::query::{Selection, Session, one_of};

/// Not every run is read with its workloads, so an earlier run of the job may stand in for the last good one.
const LOOK_BACK: TimeDelta = TimeDelta::days(7);

const RUNS: &str =
    "SELECT run_id, job, job_family, started_at, array_has(evidence, 'workloads') AS has_workloads FROM counted_runs";
const BLOCKS: &str = "SELECT run_id, signature FROM counted_breakages WHERE outcome = 'blocked'";

#[derive(Deserialize)]
struct JobRun {
    run_id: String,
    job: Option<String>,
    job_family: String,
    started_at: Option<Time>,
    has_workloads: bool,
}

/// What differs between a good run and the first bad one.
#[derive(Default)]
pub struct Comparison {
    pub differences: Vec<Difference>,
    /// The good run whose template was compared. `None` if either side lacks one.
    pub template_run: Option<String>,
    /// The namespace in the last good and in the first bad run.
    pub namespaces: Option<[rows::Namespace; 2]>,
}

/// Rows by their run's id.
type ByRun<T> = HashMap<String, Vec<T>>;

#[derive(Default)]
pub struct AroundOnsets {
    /// For each last good run, the newest run of its job up to it that has all workloads.
    stand_ins: HashMap<String, String>,
    /// Each a run's id and a signature.
    blocks: HashSet<(String, String)>,
    workloads: ByRun<rows::Workload>,
    namespaces: ByRun<rows::Namespace>,
    sccs: ByRun<rows::Scc>,
}

impl AroundOnsets {
    pub async fn load(session: &Session, drafts: &[Draft<'_>], examples: &[Explained]) -> Result<Self> {
        let ends: Vec<_> = drafts.iter().filter_map(|draft| draft.last_good.zip(draft.first_bad)).collect();
        if ends.is_empty() {
            return Ok(Self::default());
        }
        let good_times = drafts.iter().filter_map(|draft| {
            let step = draft.detected.onset.as_ref()?.last_good?;
            Some(draft.history().steps[step].time)
        });
        let since = good_times.min().flatten().map(|time| time - LOOK_BACK);
        let run_ids = drafts.iter().filter_map(|draft| draft.judged.stream.least_run_id_since(since));
        let least_run_id = run_ids.min().cloned().unwrap_or_default();
        let view = session.view(&Selection { since, least_run_id, ..Selection::default() }).await?;
        let jobs = one_of("job_family", BTreeSet::from_iter(ends.iter().map(|(good, _)| &good.job)));
        let mut stand_ins = stand_ins(view.rows_where(RUNS, jobs).await?);
        let good_runs: HashSet<_> = ends.iter().map(|(good, _)| &good.run_id).collect();
        stand_ins.retain(|run_id, _| good_runs.contains(run_id));

        let runs = ends.iter().flat_map(|(good, bad)| [&good.run_id, &bad.run_id]).chain(stand_ins.values());
        let of_runs = one_of("run_id", BTreeSet::from_iter(runs));
        let names = BTreeSet::from_iter(examples.iter().filter_map(|example| example.namespace.as_ref()));
        let of_namespaces = of_runs.clone().and(one_of("namespace", names));
        let (blocks, workloads, namespaces, sccs) = futures::try_join!(
            view.rows_where(BLOCKS, one_of("run_id", BTreeSet::from_iter(stand_ins.values()))),
            view.rows_where("SELECT * FROM workloads", of_namespaces.clone()),
            view.rows_where("SELECT * FROM namespaces", of_namespaces),
            view.rows_where("SELECT * FROM sccs", of_runs),
        )?;
        Ok(Self {
            stand_ins,
            blocks: blocks.into_iter().collect(),
            workloads: by_name(workloads, |row: &rows::Workload| &row.run_id),
            namespaces: by_name(namespaces, |row: &rows::Namespace| &row.run_id),
            sccs: by_name(sccs, |row: &rows::Scc| &row.run_id),
        })
    }

    pub fn compare(&self, draft: &Draft, example: &Explained) -> Comparison {
        let Some((good, bad)) = draft.last_good.zip(draft.first_bad) else { return Comparison::default() };
        let (good, bad) = (&good.run_id, &bad.run_id);
        let was_blocked = |run_id: &&String| self.blocks.contains(&((*run_id).clone(), draft.signature.to_owned()));
        let stand_in = self.stand_ins.get(good).filter(|run_id| !was_blocked(run_id));
        let template_run = Some(good).filter(|good| self.workload(good, example).is_some()).or(stand_in);

        let before = template_run.and_then(|run_id| self.workload(run_id, example));
        let after = self.workload(bad, example);
        let good_scc = before.and_then(|before| before.scc.as_ref());
        let scc = |run_id: &String| {
            let is_it = |row: &&rows::Scc| row.cluster_name == example.cluster_name && Some(&row.scc) == good_scc;
            self.sccs.get(run_id)?.iter().find(is_it)
        };
        let namespaces = [good, bad].map(|run_id| self.namespace(run_id, example));
        let was = Surroundings {
            workload: before,
            lacks_workload: template_run.is_some() && before.is_none(),
            scc: template_run.and_then(scc),
            namespace: namespaces[0],
        };
        let is = Surroundings { workload: after, lacks_workload: false, scc: scc(bad), namespace: namespaces[1] };
        Comparison {
            differences: differences::between(&was, &is),
            template_run: template_run.filter(|_| after.is_some()).cloned(),
            namespaces: namespaces[0].zip(namespaces[1]).map(|(was, is)| [was.clone(), is.clone()]),
        }
    }

    fn workload(&self, run_id: &str, example: &Explained) -> Option<&rows::Workload> {
        self.workloads.get(run_id)?.iter().find(|row| {
            (&row.cluster_name, Some(&row.namespace), Some(&row.workload))
                == (&example.cluster_name, example.namespace.as_ref(), example.workload.as_ref())
                && example.workload_kind.as_ref().is_none_or(|kind| *kind == row.workload_kind)
        })
    }

    fn namespace(&self, run_id: &str, example: &Explained) -> Option<&rows::Namespace> {
        let wanted = (&example.cluster_name, example.namespace.as_ref());
        self.namespaces.get(run_id)?.iter().find(|row| (&row.cluster_name, Some(&row.namespace)) == wanted)
    }
}

/// For each run, the newest of its job that has all workloads, is not later, and is not too much earlier.
fn stand_ins(mut runs: Vec<JobRun>) -> HashMap<String, String> {
    runs.sort_by(|a, b| (a.started_at, &a.run_id).cmp(&(b.started_at, &b.run_id)));
    let (mut newest, mut stand_ins) = (HashMap::new(), HashMap::new());
    for run in &runs {
        // A dump is a job of its own, since another may be of any cluster.
        let job = if run.job.is_some() { &run.job_family } else { &run.run_id };
        if run.has_workloads {
            newest.insert(job, run);
        }
        let is_recent = |earlier: &&&JobRun| {
            earlier.started_at.zip(run.started_at).is_none_or(|(earlier, later)| later - earlier <= LOOK_BACK)
        };
        let stand_in = newest.get(job).filter(is_recent);
        stand_ins.extend(stand_in.map(|earlier| (run.run_id.clone(), earlier.run_id.clone())));
    }
    stand_ins
}
