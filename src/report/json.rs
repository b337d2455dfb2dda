//! The report for programs. It leaves no finding, flake or row of a ranking out.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;

use super::content::Report;
use super::coverage::Coverage;
use super::ranking::Ranked;
use super::{verdict, wording};
use crate::detect::Change;
use crate::review::flakes::Flake;
use crate::review::{Finding, Gate};

#[derive(Serialize)]
struct Document<'a> {
    verdict: String,
    answer: String,
    coverage: &'a Coverage,
    changes: Vec<ChangeRow<'a>>,
    findings: &'a [Finding],
    fixed: &'a [Finding],
    flakes: &'a [Flake],
    namespaces: Vec<RankedRow<'a>>,
    operators: Vec<RankedRow<'a>>,
    unused_waivers: &'a [String],
    gate: Gate,
    version: &'static str,
}

#[derive(Serialize)]
struct ChangeRow<'a> {
    id: &'a str,
    change: Change,
    stream: Option<&'a str>,
    signature: &'a str,
    namespace: Option<&'a str>,
    workload: Option<&'a str>,
    operator: Option<&'a str>,
    fails_gate: bool,
    known: bool,
    waiver_can_go: bool,
    next_step: String,
}

#[derive(Serialize)]
struct RankedRow<'a> {
    /// The row's key, under the name of what is ranked.
    #[serde(flatten)]
    key: BTreeMap<&'static str, &'a str>,
    #[serde(flatten)]
    counts: &'a Ranked,
}

pub fn render(report: &Report) -> Result<String> {
    let document = Document {
        verdict: verdict::verdict(report),
        answer: verdict::answer(report),
        coverage: &report.coverage,
        changes: report.changes().into_iter().map(change_row).collect(),
        findings: &report.findings,
        fixed: &report.fixed,
        flakes: &report.flakes,
        namespaces: ranked_rows("namespace", &report.rankings.namespaces),
        operators: ranked_rows("operator", &report.rankings.operators),
        unused_waivers: &report.unused_waivers,
        gate: report.gate,
        version: env!("CARGO_PKG_VERSION"),
    };
    Ok(serde_json::to_string_pretty(&document)? + "\n")
}

fn change_row((change, finding): (Change, &Finding)) -> ChangeRow<'_> {
    ChangeRow {
        id: &finding.id,
        change,
        stream: finding.stream.as_deref(),
        signature: &finding.signature,
        namespace: finding.namespace.as_deref(),
        workload: finding.workload.as_deref(),
        operator: finding.operator.as_deref(),
        fails_gate: finding.fails_gate,
        known: finding.known,
        waiver_can_go: finding.waiver_can_go,
        next_step: wording::next_step(finding),
    }
}

fn ranked_rows<'a>(by: &'static str, ranking: &'a [Ranked]) -> Vec<RankedRow<'a>> {
    ranking.iter().map(|row| RankedRow { key: BTreeMap::from([(by, row.key.as_str())]), counts: row }).collect()
}
