//! The statuses of `flakes`.

use super::marks::*;
use crate::detect::Status::{self, *};
use crate::detect::flakes;

fn status(rows: &[&str]) -> Status {
    let history = history(rows);
    flakes(&history, 0..history.steps.len(), Some(&judge_last(&history)))[0].status
}

#[test]
fn each_status_has_its_rule() {
    let expected = [
        ("hBBB", Permafail),
        ("...BB..", Recovering),
        ("...BB...", Fixed),
        ("...BBB....B", Returned),
        ("...BBB....B.", Recovering),
        ("hhh.h", Chronic),
        ("hhhh", Flaky),
        ("hhh.h.h.h", Flaky),
        ("BhBhhh", Chronic),
        ("BhBhBh", Flaky),
        ("h..h.", Flaky),
        ("..h..", Once),
        ("B", Once),
    ];
    assert_eq!(expected.map(|(marks, _)| (marks, status(&[marks]))), expected);
}

#[test]
fn a_standing_blocker_is_no_flake() {
    assert_eq!(["...B", "...BB", "...BBB.B", "BB"].map(|marks| status(&[marks])), [Open; 4]);
}

#[test]
fn absence_is_not_a_fix() {
    assert_eq!(status(&["...BB   ", "8."]), Unverified);
    assert_eq!(status(&["..BB6 ", "..BB6."]), Open, "nor are the clean runs of another job");
}

#[test]
fn the_counts_are_those_of_the_window_in_the_jobs_where_it_has_occurred() {
    let history = history(&["h..hB.", "h.....", "......"]);
    let flake = flakes(&history, 2..6, None).remove(0);
    assert_eq!((flake.hits, flake.blocked, flake.runs, flake.first_hit), (2, 1, 8, 0));
    assert!(flakes(&history, 5..6, None).is_empty());
}
