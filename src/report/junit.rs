//! The report as one stable test for each namespace, so that Sippy and TestGrid can follow it.

use std::collections::BTreeSet;

use super::{Report, wording};
use crate::detect::{Status, Verdict};
use crate::model::Outcome;
use crate::review::Finding;

const SUITE: &str = "denylens";

enum Result {
    Passed,
    /// Prow calls a test flaky if it both failed and passed.
    Flaked(String),
    Failed(String),
    /// Too little was read to call it a pass.
    Skipped,
}

fn escaped(text: &str) -> String {
    // XML cannot hold most control characters, even as references.
    let is_illegal = |c: char| c.is_control() && c != '\n' || matches!(c, '\u{fffe}' | '\u{ffff}');
    quick_xml::escape::escape(text.replace(is_illegal, "\u{fffd}")).into_owned()
}

fn describe(finding: &Finding) -> String {
    let mut lines = vec![
        format!("{} {}: {}", finding.verdict, finding.signature, wording::rates(finding)),
        finding.summary.clone(),
    ];
    lines.extend(
        [wording::standing(finding), wording::onset(finding), finding.first_bad_run.clone()].into_iter().flatten(),
    );
    lines.extend(finding.suspects.first().map(|suspect| format!("first suspect: {}", suspect.repo)));
    lines.join("\n")
}

fn result(report: &Report, namespace: &str) -> Result {
    let is_here = |name: &Option<String>| name.as_deref().unwrap_or("unknown") == namespace;
    let findings: Vec<_> = report
        .findings
        .iter()
        .filter(|finding| is_here(&finding.namespace) && finding.status != Status::Recovering)
        .collect();
    let failing = findings
        .iter()
        .filter(|finding| finding.fails_gate || finding.verdict == Verdict::NoBaseline && !finding.known)
        .map(|finding| describe(finding));
    let broken = report
        .still_broken()
        .into_iter()
        .filter(|flake| is_here(&flake.namespace) && !report.extras.bugs.contains_key(&flake.signature));
    let failures: Vec<_> =
        failing
            .chain(broken.map(|flake| {
                format!("permafail {}: blocked in {}/{} runs", flake.signature, flake.blocked, flake.runs)
            }))
            .collect();
    let (verified, unverified): (Vec<&Finding>, Vec<_>) =
        findings.iter().partition(|finding| finding.status != Status::Unverified);
    match report.extras.namespaces.get(namespace).copied().flatten() {
        _ if !failures.is_empty() => Result::Failed(failures.join("\n\n")),
        _ if !verified.is_empty() => {
            Result::Flaked(verified.into_iter().map(describe).collect::<Vec<_>>().join("\n\n"))
        }
        Some(Outcome::Healed) => Result::Flaked("a pod was refused, and then created".to_owned()),
        Some(outcome) => Result::Flaked(format!("a pod was refused, with outcome {outcome}; it is no regression")),
        None if !unverified.is_empty() || report.coverage.streams.iter().all(|stream| !stream.enough_data) => {
            Result::Skipped
        }
        None => Result::Passed,
    }
}

pub fn render(report: &Report) -> String {
    let with_findings = report.findings.iter().map(|finding| finding.namespace.as_deref().unwrap_or("unknown"));
    let namespaces: BTreeSet<&str> = report.extras.namespaces.keys().map(String::as_str).chain(with_findings).collect();
    let (mut cases, mut failures, mut skipped) = (Vec::new(), 0, 0);
    for namespace in namespaces {
        let case = |inner: &str| {
            format!("  <testcase classname=\"{SUITE}\" name=\"{}\" time=\"0\">{inner}</testcase>\n", escaped(namespace))
        };
        let mut failure = |text: &str| {
            failures += 1;
            case(&format!(
                "<failure message=\"{}\">{}</failure>",
                escaped(text.lines().next().unwrap_or_default()),
                escaped(text)
            ))
        };
        match result(report, namespace) {
            Result::Passed => cases.push(case("")),
            Result::Flaked(text) => cases.extend([failure(&text), case("")]),
            Result::Failed(text) => cases.push(failure(&text)),
            Result::Skipped => {
                skipped += 1;
                cases.push(case("<skipped message=\"insufficient data\"/>"));
            }
        }
    }
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuite name=\"{SUITE}\" tests=\"{}\" failures=\"{failures}\" skipped=\"{skipped}\">\n{}</testsuite>\n",
        cases.len(),
        cases.concat()
    )
}
