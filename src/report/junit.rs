//! The report as one stable test for each namespace, so that Sippy and TestGrid can follow it.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde::Serialize;

use super::content::{Group, Report};
use super::wording;
use crate::detect::Status;
use crate::model::Outcome;
use crate::review::Finding;
use crate::text;

const DECLARATION: &str = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n";

#[derive(Serialize)]
#[serde(rename = "testsuite")]
struct Suite {
    #[serde(rename = "@name")]
    name: String,
    #[serde(rename = "@tests")]
    tests: usize,
    #[serde(rename = "@failures")]
    failures: usize,
    #[serde(rename = "@skipped")]
    skipped: usize,
    #[serde(rename = "testcase")]
    cases: Vec<Case>,
}

#[derive(Serialize, Clone)]
struct Case {
    #[serde(rename = "@classname")]
    class: &'static str,
    #[serde(rename = "@name")]
    name: String,
    #[serde(rename = "@time")]
    seconds: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    failure: Option<Reason>,
    #[serde(skip_serializing_if = "Option::is_none")]
    skipped: Option<Reason>,
}

#[derive(Serialize, Clone)]
struct Reason {
    #[serde(rename = "@message")]
    first_line: String,
    #[serde(rename = "$text")]
    whole: String,
}

enum TestResult {
    Passed,
    Flaked(String),
    Failed(String),
    /// Too little was read to call it a pass.
    Skipped,
}

pub fn render(report: &Report, suite_name: &str) -> Result<String> {
    let cases: Vec<_> = results(report).into_iter().flat_map(|(namespace, result)| cases(namespace, result)).collect();
    let suite = Suite {
        name: legal(suite_name),
        tests: cases.len(),
        failures: cases.iter().filter(|case| case.failure.is_some()).count(),
        skipped: cases.iter().filter(|case| case.skipped.is_some()).count(),
        cases,
    };
    let mut xml = DECLARATION.to_owned();
    let mut serializer = quick_xml::se::Serializer::new(&mut xml);
    serializer.indent(' ', 2);
    suite.serialize(serializer)?;
    Ok(xml + "\n")
}

fn cases(namespace: &str, result: TestResult) -> Vec<Case> {
    let passed = Case { class: "denylens", name: legal(namespace), seconds: 0, failure: None, skipped: None };
    let reason =
        |text: &str| Some(Reason { first_line: legal(text.lines().next().unwrap_or_default()), whole: legal(text) });
    match result {
        TestResult::Passed => vec![passed],
        // Prow calls a test flaky if it both failed and passed.
        TestResult::Flaked(text) => vec![Case { failure: reason(&text), ..passed.clone() }, passed],
        TestResult::Failed(text) => vec![Case { failure: reason(&text), ..passed }],
        TestResult::Skipped => vec![Case { skipped: reason("insufficient data"), ..passed }],
    }
}

/// XML cannot hold most control characters, even as references.
fn legal(value: &str) -> String {
    text::terminal(value).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

fn results(report: &Report) -> Vec<(&str, TestResult)> {
    let mut findings: BTreeMap<&str, Vec<&Finding>> = BTreeMap::new();
    for finding in report.findings.iter().filter(|finding| finding.status != Status::Recovering) {
        findings.entry(finding.namespace.as_deref().unwrap_or("unknown")).or_default().push(finding);
    }
    let mut permafails: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for flake in report.other_permafails().into_iter().filter(|flake| !report.flake_bugs.contains_key(&flake.signature))
    {
        let line = format!("permafail {}: blocked in {} of {} runs", flake.signature, flake.blocked, flake.runs);
        permafails.entry(flake.namespace.as_deref().unwrap_or("unknown")).or_default().push(line);
    }
    let namespaces: BTreeSet<&str> = report.namespaces.names().chain(findings.keys().copied()).collect();
    let result_of = |namespace| {
        let (findings, permafails) = (findings.remove(namespace), permafails.remove(namespace));
        (namespace, result(report, namespace, &findings.unwrap_or_default(), permafails.unwrap_or_default()))
    };
    namespaces.into_iter().map(result_of).collect()
}

fn result(report: &Report, namespace: &str, findings: &[&Finding], permafails: Vec<String>) -> TestResult {
    let (unverified, seen): (Vec<&Finding>, Vec<_>) =
        findings.iter().partition(|finding| finding.status == Status::Unverified);
    let failing = findings.iter().filter(|finding| matches!(Group::of(finding), Group::FailsGate | Group::NoBaseline));
    let failures: Vec<_> = failing.map(|finding| describe(finding)).chain(permafails).collect();
    let is_unjudged = !unverified.is_empty()
        || report.coverage.stale
        || report.namespaces.is_unread(namespace)
        || report.coverage.streams.iter().all(|stream| !stream.enough_data);
    match report.namespaces.judged_outcome(namespace) {
        _ if !failures.is_empty() => TestResult::Failed(failures.join("\n\n")),
        _ if !seen.is_empty() => TestResult::Flaked(seen.into_iter().map(describe).collect::<Vec<_>>().join("\n\n")),
        Some(Outcome::Healed) => TestResult::Flaked("a pod was refused, and then created".to_owned()),
        Some(outcome) => TestResult::Flaked(format!("a pod was refused, with outcome {outcome}; it is no regression")),
        None if is_unjudged => TestResult::Skipped,
        None => TestResult::Passed,
    }
}

fn describe(finding: &Finding) -> String {
    let lines = [
        Some(format!("{} {}: {}", finding.verdict, finding.signature, wording::impact(finding))),
        Some(finding.summary.clone()),
        wording::standing(finding),
        wording::onset(finding),
        finding.first_bad_run.clone(),
        finding.suspects.first().map(|suspect| format!("first suspect: {}", suspect.repo)),
        Some(format!("denylens explain {}", finding.id)),
    ];
    lines.into_iter().flatten().collect::<Vec<_>>().join("\n")
}
