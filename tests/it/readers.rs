//! Small inputs in the shapes that real clusters and real people produce. `tests/data/cases/cases.jsonl` has the answers.

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::harness::*;

#[derive(Deserialize)]
struct Case {
    input: String,
    /// The command that must give `rows`, in any order.
    command: Option<String>,
    #[serde(default)]
    rows: Vec<Expected>,
    /// Its row of `runs`.
    run: Option<Expected>,
    /// It is ingested without a warning.
    #[serde(default)]
    quiet: bool,
    /// A query that must give `count` rows.
    sql: Option<String>,
    count: Option<usize>,
}

#[derive(Deserialize, Debug)]
struct Expected {
    #[serde(default)]
    says: Vec<String>,
    #[serde(default)]
    never_says: Vec<String>,
    /// Values that its columns must not have.
    #[serde(default)]
    not: Map<String, Value>,
    #[serde(flatten)]
    columns: Map<String, Value>,
}

impl Expected {
    fn fits(&self, row: &Value) -> bool {
        let advice = ["summary", "fix", "evidence"].map(|column| row[column].to_string()).concat();
        self.columns.iter().all(|(column, value)| row[column] == *value)
            && self.not.iter().all(|(column, value)| row[column] != *value)
            && self.says.iter().all(|words| advice.contains(words))
            && !self.never_says.iter().any(|words| advice.contains(words))
    }
}

/// Each case, with the path of its input.
fn cases() -> Vec<(Case, String)> {
    let answers = std::fs::read_to_string(project("tests/data/cases/cases.jsonl")).unwrap();
    let with_path = |case: Case| {
        let path = project("tests/data/cases").join(&case.input).display().to_string();
        (case, path)
    };
    answers.lines().map(|line| with_path(serde_json::from_str(line).unwrap())).collect()
}

#[test]
fn each_input_gives_its_rows() {
    for (case, path) in cases() {
        let Some(command) = &case.command else { continue };
        let rows = Denylens::new().rows(&[command, &path]);
        let has_all = case.rows.iter().all(|expected| rows.iter().any(|row| expected.fits(row)));
        assert!(has_all && rows.len() == case.rows.len(), "{}: {:?} is not {rows:#?}", case.input, case.rows);
    }
}

#[test]
fn each_dump_gives_its_run() {
    for (case, path) in cases().into_iter().filter(|(case, _)| case.quiet || case.run.is_some() || case.sql.is_some()) {
        let denylens = Denylens::new();
        let notes = denylens.run(&["ingest", &path]).expect(0).err;
        assert!(!(case.quiet && notes.contains("warning")), "{}: {notes}", case.input);
        if let Some(expected) = &case.run {
            let run = denylens.rows(&["sql", "select * from runs"]).remove(0);
            assert!(expected.fits(&run), "{}: {expected:?} is not {run:#}", case.input);
        }
        assert_eq!(case.sql.map(|query| denylens.sql(&query).len()), case.count, "{}", case.input);
    }
}
