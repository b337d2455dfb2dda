//! Histories from marks. A row is a job, with a mark for each day's payload:
//!
//! | Mark | The job's run |
//! |---|---|
//! | `.` | clean |
//! | `h` | healed |
//! | `B` | blocked |
//! | `u` | denied, with an unknown outcome |
//! | `?` | could not be read |
//! | `X` | blocked, as far as it could be read |
//! | space | none |
//!
//! A count repeats the next mark, so `3.B` is `...B`. A row that starts with `+` adds runs to the job above it.

use crate::detect::{Cell, Detected, History, JobStep, Judgement, Status, Step, Verdict, judge};
use crate::model::Time;

fn expanded(row: &str) -> Vec<char> {
    let (mut marks, mut count) = (Vec::new(), 0);
    for mark in row.trim_start_matches('+').chars() {
        match mark.to_digit(10) {
            Some(digit) => count = count * 10 + digit as usize,
            None => marks.extend(std::iter::repeat_n(mark, std::mem::take(&mut count).max(1))),
        }
    }
    marks
}

/// The rows of each signature. Those of the first say which runs there are.
pub fn history_of(signatures: &[&[&str]], hours_apart: i64) -> History {
    let (mut job_steps, mut cells, mut jobs) = (Vec::new(), vec![Vec::new(); signatures.len()], Vec::new());
    let payloads = expanded(signatures[0][0]).len();
    for (signature, rows) in signatures.iter().enumerate() {
        for (number, row) in rows.iter().enumerate() {
            let job = rows[..=number].iter().filter(|row| !row.starts_with('+')).count() as u32 - 1;
            jobs.resize(jobs.len().max(job as usize + 1), String::new());
            assert_eq!(expanded(row).len(), payloads, "the length of {row}");
            for (step, mark) in (0..).zip(expanded(row)) {
                if signature == 0 && mark != ' ' {
                    job_steps.push(JobStep { step, job, known_runs: (!"?X".contains(mark)).into() });
                }
                let [blocked, undecided, in_unknown_runs] = ["BX", "u", "X"].map(|marks| marks.contains(mark).into());
                let cell = Cell { step, job, seen: 1, blocked, undecided, in_unknown_runs };
                cells[signature].extend("hBuX".contains(mark).then_some(cell));
            }
        }
    }
    let step = |at: usize| Step { name: at.to_string(), time: Time::from_timestamp(at as i64 * hours_apart * 3600, 0) };
    History::new((0..payloads).map(step).collect(), jobs, vec![String::new(); signatures.len()], job_steps, cells)
}

pub fn history(rows: &[&str]) -> History {
    history_of(&[rows], 24)
}

pub fn judge_last(history: &History) -> Judgement {
    judge(history, history.steps.len() - 1)
}

/// What is said of the first signature on the last payload.
pub fn finding_in(history: &History) -> Option<Detected> {
    judge_last(history).findings.into_iter().find(|finding| finding.signature == 0)
}

#[track_caller]
pub fn finding(rows: &[&str]) -> Detected {
    finding_in(&history(rows)).expect("a finding")
}

pub fn verdict(rows: &[&str]) -> Option<Verdict> {
    finding_in(&history(rows)).map(|finding| finding.verdict)
}

pub fn status(rows: &[&str]) -> Option<Status> {
    finding_in(&history(rows)).map(|finding| finding.status)
}

pub fn fails_gate(rows: &[&str]) -> bool {
    finding_in(&history(rows)).is_some_and(|finding| finding.fails_gate())
}

/// The verdict on the first signature, beside others that each blocked once, and so make the exact test stricter.
pub fn verdict_among(others: usize, rows: &[&str]) -> Option<Verdict> {
    let payloads = expanded(rows[0]).len();
    let other = format!("{}.B3.", payloads - 4);
    let other = [other.as_str()];
    let signatures = Vec::from_iter([rows].into_iter().chain(std::iter::repeat_n(&other[..], others)));
    finding_in(&history_of(&signatures, 24)).map(|finding| finding.verdict)
}
