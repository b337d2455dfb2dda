//! How a finding differs from the day before.

use super::marks::*;
use crate::detect::Change::{self, *};

fn change(rows: &[&str]) -> Option<Change> {
    finding(rows).change
}

#[test]
fn a_finding_is_new_for_a_day() {
    assert_eq!([change(&["..B"]), change(&["..BB"]), change(&["..30B"])], [Some(New), Some(Open), Some(Open)]);
    let every_eight_hours = |row| finding_in(&history_of(&[&[row]], 8)).unwrap().change;
    assert_eq!(["4.BBB", "4.BBBB"].map(every_eight_hours), [Some(New), Some(Open)]);
}

#[test]
fn it_is_new_when_it_is_found_even_if_its_first_block_is_older() {
    assert_eq!((change(&["hhhhBB"]), finding(&["hhhhBB"]).opened), (Some(New), 4));
}

#[test]
fn it_is_fixed_or_back_for_a_day() {
    assert_eq!([change(&[".BBB.."]), change(&[".BBB..."]), change(&[".BBB...."])], [Some(Open), Some(Fixed), None]);
    assert_eq!([change(&[".BBB...B"]), change(&[".BBB...BB"])], [Some(Back), Some(Open)]);
}

#[test]
fn a_blocker_is_worse_when_it_spreads_to_a_job_that_it_had_spared() {
    assert_eq!(change(&[".BBB", "...B"]), Some(Worse));
    assert_eq!(change(&[".BBB", ".  B"]), Some(Open));
    assert_eq!(change(&[".BBBB", "...BB"]), Some(Open));
}

#[test]
fn a_flake_that_has_risen_is_worse_for_a_day() {
    assert_eq!(change(&["h8.h", "9.h", "9.h", "9.h"]), Some(Worse));
    assert_eq!(change(&["h8.hh", "9.hh", "9.hh", "9.hh"]), Some(Open));
}

#[test]
fn a_block_without_a_baseline_has_a_change_and_a_watched_denial_has_none() {
    assert_eq!([change(&["  B"]), change(&[" BB"]), change(&["..h"])], [Some(New), Some(Open), None]);
}
