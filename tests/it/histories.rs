//! Blocked against healed, on a real control plane's dump after random workload histories.

use std::collections::HashMap;

use crate::harness::*;

const FOLDER: &str = "tests/data/histories";

/// What the cluster itself showed. The outcome `either` allows any but those in `not`.
#[derive(Debug, serde::Deserialize)]
struct Truth {
    namespace: String,
    workload: String,
    mechanism: String,
    outcome: String,
    not: Vec<String>,
}

/// Asserts that no outcome is wrong or missing, and gives the share that is `unknown` although the truth is known.
fn undecided_share(source: &str) -> f64 {
    let denylens = Denylens::new();
    denylens.ok(&["ingest", &project(FOLDER).join(source).display().to_string()]);
    let rows = denylens.rows(&["sql", "select * from breakages where mode = 'enforce'"]);
    let found: HashMap<_, _> =
        cells(&rows, "namespace workload mechanism").into_iter().zip(cells(&rows, "outcome")).collect();
    let lines = std::fs::read_to_string(project(FOLDER).join("truth.jsonl")).unwrap();
    let truths: Vec<Truth> = lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let mut undecided = 0;
    for truth in &truths {
        let outcome = found.get(&format!("{} {} {}", truth.namespace, truth.workload, truth.mechanism));
        let outcome = outcome.unwrap_or_else(|| panic!("no breakage for {truth:?}"));
        match (truth.outcome.as_str(), outcome.as_str()) {
            ("either", _) => assert!(!truth.not.contains(outcome), "{outcome} for {truth:?}"),
            (_, "unknown") => undecided += 1,
            (expected, _) => assert_eq!(outcome, expected, "{truth:?}"),
        }
    }
    f64::from(undecided) / truths.len() as f64
}

#[test]
fn with_the_whole_dump_no_outcome_is_wrong_and_nearly_all_are_decided() {
    assert!(undecided_share("gather") <= 0.03);
}

#[test]
fn with_the_events_alone_no_outcome_is_wrong_and_most_are_decided() {
    assert!(undecided_share("gather/events.json.gz") <= 0.5);
}
