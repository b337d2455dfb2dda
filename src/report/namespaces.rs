//! Every namespace of the window: what was refused in it, or that nothing was.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use datafusion::prelude::ident;
use serde::Deserialize;

use crate::model::Outcome;
use crate::model::names::fold_namespace;
use crate::query::{View, one_of};

const EXAMPLES: &str = include_str!("../../queries/internal/refused_workloads.sql");
const NAMES: &str = include_str!("../../queries/internal/namespace_names.sql");
const OUTCOMES: &str = include_str!("../../queries/internal/namespace_outcomes.sql");

pub struct Namespaces {
    /// By namespace, the most often blocked first.
    workloads: BTreeMap<String, Vec<RefusedWorkload>>,
    /// The namespaces without a counted breakage, each with whether a known run had it.
    unaffected: BTreeMap<String, bool>,
    /// The worst outcome of each namespace on the judged payloads, and in the runs that have no payload.
    judged_outcomes: HashMap<String, Outcome>,
}

/// One signature, with its newest blocked runs, or else its newest runs.
pub struct RefusedWorkload {
    pub first: Example,
    pub others: Vec<Example>,
}

#[derive(Deserialize)]
pub struct Example {
    pub signature: String,
    pub namespace: String,
    pub workload: Option<String>,
    pub operator: Option<String>,
    pub affected_runs: i64,
    pub blocked_runs: i64,
    pub run_id: String,
    pub url: Option<String>,
    pub outcome: Outcome,
    pub summary: String,
    pub message: String,
    pub fix: String,
}

impl RefusedWorkload {
    pub fn examples(&self) -> impl Iterator<Item = &Example> {
        [&self.first].into_iter().chain(&self.others)
    }
}

impl Namespaces {
    pub async fn load(window: &View, judged_payloads: &[&str]) -> Result<Self> {
        let mut workloads: BTreeMap<String, Vec<RefusedWorkload>> = BTreeMap::new();
        for example in window.rows::<Example>(EXAMPLES).await? {
            let of_namespace = workloads.entry(example.namespace.clone()).or_default();
            match of_namespace.last_mut().filter(|workload| workload.first.signature == example.signature) {
                Some(workload) => workload.others.push(example),
                None => of_namespace.push(RefusedWorkload { first: example, others: Vec::new() }),
            }
        }
        let names = window.rows::<(String, bool)>(NAMES).await?.into_iter();
        // A generated name is in one run only, and its breakages count under the folded name.
        let unaffected =
            names.filter(|(name, _)| !workloads.contains_key(name) && fold_namespace(name, false).is_none());
        let is_judged = one_of("payload", judged_payloads).or(ident("payload").is_null());
        let mut judged_outcomes = HashMap::new();
        for (_, namespace, outcome) in
            window.rows_where::<(Option<String>, String, Outcome)>(OUTCOMES, is_judged).await?
        {
            let worst = judged_outcomes.entry(namespace).or_insert(outcome);
            *worst = outcome.max(*worst);
        }
        Ok(Self { unaffected: unaffected.collect(), workloads, judged_outcomes })
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.workloads.keys().chain(self.unaffected.keys()).map(String::as_str)
    }

    pub fn workloads(&self, namespace: &str) -> &[RefusedWorkload] {
        self.workloads.get(namespace).map_or(&[], Vec::as_slice)
    }

    pub fn clean(&self) -> Vec<&str> {
        self.unaffected.iter().filter(|(_, was_read)| **was_read).map(|(name, _)| name.as_str()).collect()
    }

    /// Whether only runs that were not read had it, so that it is not known to be clean.
    pub fn is_unread(&self, namespace: &str) -> bool {
        self.unaffected.get(namespace) == Some(&false)
    }

    pub fn judged_outcome(&self, namespace: &str) -> Option<Outcome> {
        self.judged_outcomes.get(namespace).copied()
    }

    /// The namespaces in which an operator's workloads were refused.
    pub fn of_operator(&self, operator: &str) -> Vec<&str> {
        let is_own =
            |workload: &RefusedWorkload| workload.first.operator.as_deref().unwrap_or("unattributed") == operator;
        self.workloads
            .iter()
            .filter(|(_, workloads)| workloads.iter().any(is_own))
            .map(|(name, _)| name.as_str())
            .collect()
    }
}
