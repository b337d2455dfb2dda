//! How far back a judgement looks.

use super::marks::*;
use crate::detect::{Horizon, Verdict};

fn nearest(payloads: usize, hours_apart: i64) -> (usize, usize) {
    let history = history_of(&[&[&format!("{payloads}.")]], hours_apart);
    let horizon = Horizon::nearest(&history.steps, payloads - 1);
    (horizon.first_read, horizon.first_judged)
}

/// Of 200 payloads, those from 78 on are read and those from 140 on are replayed.
fn looks_further(rows: &[&str]) -> bool {
    let history = history(rows);
    Horizon::nearest(&history.steps, 199).hides_start_of(&history, 0)
}

#[test]
fn it_replays_sixty_payloads_and_reads_their_past() {
    assert_eq!([nearest(1000, 24), nearest(123, 24), nearest(122, 24)], [(878, 940), (1, 63), (0, 0)]);
    assert_eq!(nearest(1000, 6), (818, 940), "with the thirty days that a job may borrow from");
}

#[test]
fn each_further_look_goes_four_times_as_far() {
    let steps = history(&["2000."]).steps;
    let further = Horizon::nearest(&steps, 1999).further(&steps);
    assert_eq!([further.first_judged, further.further(&steps).first_judged], [1760, 1040]);
}

#[test]
fn it_looks_further_only_for_what_blocks_steadily() {
    assert!(!looks_further(&["200."]));
    assert_eq!([looks_further(&["100.BB98."]), looks_further(&["100.BBB97."])], [false, true]);
    assert_eq!([looks_further(&["100 B..97 "]), looks_further(&["100 B.98 "])], [false, true]);
    let scattered = |blocks: usize| format!("{}.{}", 200 - 4 * blocks, "B...".repeat(blocks));
    assert_eq!([19, 20].map(|blocks| looks_further(&[&scattered(blocks)])), [false, true]);
}

#[test]
fn it_stops_where_the_start_is_in_sight() {
    assert_eq!([looks_further(&["140.60B"]), looks_further(&["139.61B"])], [false, true]);
    assert!(looks_further(&["10.BBB186 B"]), "a job that has not run for long may have been blocked before");
}

#[test]
fn a_blocker_never_turns_green_by_age() {
    for age in (1..400).step_by(7).chain([58, 59, 60, 61, 62, 63, 239, 240, 241, 2000]) {
        let found = finding(&[&format!("150.{age}B")]);
        assert_eq!((found.verdict, found.fails_gate(), found.opened), (Verdict::NewBlocking, true, 150), "{age}");
    }
}

#[test]
fn nor_does_one_that_blocks_a_third_of_the_runs() {
    let rows = ["B..", ".B.", "..B"].map(|three| format!("100.{}", three.repeat(100)));
    assert!(fails_gate(&rows.each_ref().map(String::as_str)));
}
