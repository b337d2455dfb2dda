//! The effects in every job, folded into one row for each workload and mechanism.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::replay::{Effect, Replay};
use super::stored::{StoredCluster, StoredWorkload};
use crate::admission::{Change, ChangedWorkload, Cluster, Judgement, Workload};
use crate::advice;
use crate::model::pod::Pod;
use crate::model::record::record;
use crate::model::{Mechanism, Rule, sorted_rules};
use crate::query::Selection;

record! {
    /// A workload that is admitted today, or is new, and that one mechanism would refuse.
    Break {
        /// Its namespace.
        namespace: String,
        /// Its kind.
        workload_kind: String,
        /// Its name.
        workload: String,
        /// The ClusterOperator or OLM package that owns it.
        operator: Option<String>,
        /// `psa` or `scc`.
        mechanism: Mechanism,
        /// The rules that it would break, in any of the jobs.
        rules: Vec<Rule>,
        /// The jobs that would refuse it.
        jobs: Vec<String>,
        /// How many those are.
        refused_jobs: i64,
        /// The jobs that have this workload, and in which it was judged.
        checked_jobs: i64,
        /// Why, in the first of the jobs.
        summary: String,
        /// What would get it admitted there. Indented lines are shell commands.
        fix: Option<String>,
    }
}

/// A workload that the change touches, and whose verdict cannot be known.
pub struct Doubt {
    pub namespace: String,
    pub workload: String,
    pub jobs: usize,
    pub reason: String,
}

/// A workload's namespace, kind and name.
type Key<'a> = (&'a str, &'a str, &'a str);

/// Which of a workload's templates was judged.
#[derive(Clone, Copy, PartialEq)]
enum Template {
    /// The change leaves the workload alone, or this is the manifest's.
    Final,
    /// What runs until the manifest's replaces it.
    Outgoing,
}

#[derive(Default)]
pub struct Findings<'a> {
    pub selects_a_workload: bool,
    checked: HashMap<Key<'a>, BTreeSet<&'a str>>,
    breaks: BTreeMap<(Key<'a>, Mechanism), Break>,
    doubts: BTreeMap<Key<'a>, (BTreeSet<&'a str>, String)>,
}

impl<'a> Findings<'a> {
    pub fn of(clusters: &'a [StoredCluster], change: &'a Change, selection: &Selection) -> Self {
        let manifests: HashMap<Key, &ChangedWorkload> =
            change.workloads.iter().map(|manifest| (manifest.key(), manifest)).collect();
        let stored_keys = clusters.iter().flat_map(|cluster| &cluster.workloads).map(StoredWorkload::key);
        let in_some_job: HashSet<Key> = stored_keys.filter(|key| manifests.contains_key(key)).collect();
        // A workload that only some jobs have is theirs alone. One that none has is new, and goes wherever its namespace is.
        // Nothing says whose it is, so `--operator` does not leave it out.
        let new = change
            .workloads
            .iter()
            .filter(|new| !in_some_job.contains(&new.key()) && selection.has_namespace(&new.namespace));
        let mut findings = Self { selects_a_workload: new.clone().next().is_some(), ..Self::default() };
        for cluster in clusters {
            let replay = Replay::new(cluster, change);
            let selected = |stored: &&StoredWorkload| {
                selection.has_namespace(&stored.namespace) && selection.has_operator(stored.operator.as_deref())
            };
            findings.selects_a_workload |= cluster.workloads.iter().any(|stored| selected(&stored));
            for stored in cluster.workloads.iter().filter(|stored| !stored.is_blocked).filter(selected) {
                let manifest = manifests.get(&stored.key()).map(|manifest| &manifest.pod);
                findings.judge(
                    &replay,
                    &cluster.job,
                    stored.key(),
                    (stored.pod.as_deref(), manifest),
                    stored.operator.as_deref(),
                );
            }
            for manifest in new.clone().filter(|manifest| replay.has_namespace(&manifest.namespace)) {
                findings.judge(&replay, &cluster.job, manifest.key(), (None, Some(&manifest.pod)), None);
            }
        }
        for key in new.map(ChangedWorkload::key).filter(|key| !findings.checked.contains_key(key)) {
            let reason = "No job has its namespace, and the change does not create it.".to_owned();
            findings.doubts.insert(key, (BTreeSet::new(), reason));
        }
        findings
    }

    /// Judges the manifest's template and, because an update may apply the namespace first, the running one too.
    fn judge(
        &mut self,
        replay: &Replay,
        job: &'a str,
        key: Key<'a>,
        (running, manifest): (Option<&Pod>, Option<&Pod>),
        operator: Option<&str>,
    ) {
        let (namespace, kind, name) = key;
        let workload = |pod| Workload { namespace, kind, name, pod };
        let Some(last) = manifest.or(running) else { return };
        self.checked.entry(key).or_default().insert(job);
        let outgoing = running.filter(|_| manifest.is_some()).map(|pod| (pod, Template::Outgoing));
        for (pod, template) in [(last, Template::Final)].into_iter().chain(outgoing) {
            match replay.effect(workload(pod), running.map(workload)) {
                Effect::Harmless => {}
                Effect::Unknown(reason) => {
                    self.doubts.entry(key).or_insert((BTreeSet::new(), reason)).0.insert(job);
                }
                Effect::Refused(judgement, cluster) => {
                    let Some(mechanism) = judgement.mechanism else { continue };
                    let first = || Break {
                        operator: operator.map(str::to_owned),
                        ..described(&cluster, workload(pod), &judgement, mechanism, template)
                    };
                    let row = self.breaks.entry((key, mechanism)).or_insert_with(first);
                    row.rules = sorted_rules(row.rules.iter().chain(&judgement.rules).copied());
                    row.jobs.push(job.to_owned());
                }
            }
        }
    }

    pub fn into_rows(self) -> (Vec<Break>, Vec<Doubt>) {
        let counted = self.breaks.into_iter().map(|((key, _), mut row)| {
            row.jobs.sort();
            row.jobs.dedup();
            Break { refused_jobs: row.jobs.len() as i64, checked_jobs: self.checked[&key].len() as i64, ..row }
        });
        let mut breaks: Vec<_> = counted.collect();
        breaks.sort_by_key(|row| -row.refused_jobs);
        let doubts = self.doubts.into_iter().map(|((namespace, _, workload), (jobs, reason))| Doubt {
            namespace: namespace.to_owned(),
            workload: workload.to_owned(),
            jobs: jobs.len(),
            reason,
        });
        (breaks, doubts.collect())
    }
}

/// A row without its jobs.
fn described(
    cluster: &Cluster,
    workload: Workload,
    judgement: &Judgement,
    mechanism: Mechanism,
    template: Template,
) -> Break {
    let (mut summary, mut fix) = (judgement.summary.clone(), advice::checked_fixes(cluster, workload));
    if template == Template::Outgoing {
        summary +=
            " That is the template that runs today, which an update may leave in place after it has applied the rest.";
        let order = "Ship the new template one release before the rest, and make sure that updates reconcile it.";
        fix = Some([order].into_iter().chain(fix.as_deref()).collect::<Vec<_>>().join("\n"));
    }
    Break {
        namespace: workload.namespace.to_owned(),
        workload_kind: workload.kind.to_owned(),
        workload: workload.name.to_owned(),
        operator: None,
        mechanism,
        rules: Vec::new(),
        jobs: Vec::new(),
        refused_jobs: 0,
        checked_jobs: 0,
        summary,
        fix,
    }
}

impl ChangedWorkload {
    fn key(&self) -> Key<'_> {
        (&self.namespace, &self.kind, &self.name)
    }
}

impl StoredWorkload {
    fn key(&self) -> Key<'_> {
        (&self.namespace, &self.kind, &self.name)
    }
}
