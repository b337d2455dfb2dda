//! How a blocking finding holds, lapses, waits, is fixed and returns.

use super::marks::*;
use crate::detect::Status::*;
use crate::detect::{Onset, Verdict};

/// The gate waits for these jobs.
fn awaited(rows: &[&str]) -> Vec<usize> {
    finding(rows).awaited_jobs
}

/// Whether the finding that opened on `opened` still fails the gate, rather than none or a later one.
fn holds(opened: usize, rows: &[&str]) -> bool {
    finding_in(&history(rows)).is_some_and(|finding| finding.fails_gate() && finding.opened == opened)
}

#[test]
fn a_finding_keeps_its_baseline() {
    let found = finding(&["4.30B"]);
    assert_eq!((found.verdict, found.opened, found.baseline), (Verdict::NewBlocking, 4, 0..4));
    assert_eq!((found.counts.sample_hits, found.counts.baseline_hits, found.counts.baseline_runs), (30, 0, 4));
}

#[test]
fn it_holds_while_it_blocks_three_fifths_of_its_jobs_runs() {
    assert!(holds(2, &["hhBB..B"]));
    assert!(!holds(2, &["hhBB.B.3 .B"]));
    assert!(holds(2, &["hhBB..B", "7."]), "the runs of other jobs do not count");
}

#[test]
fn it_holds_while_three_quarters_of_its_sightings_are_blocks() {
    assert!(holds(2, &["hhBBhB"]));
    assert!(!holds(2, &["hhBBhB", "4.h."]));
    assert!(holds(2, &["hhBBhB", "4.u."]), "an unknown outcome does not count against it");
}

#[test]
fn a_new_signature_holds_while_it_keeps_showing_and_half_of_that_is_blocks() {
    assert!(holds(2, &["..BhhB"]));
    assert!(!holds(2, &["..BhhB", "4.h."]));
    assert!(holds(2, &["..B.hB"]));
    assert!(!holds(2, &["..B..B"]));
}

#[test]
fn it_holds_while_any_job_is_a_permafail() {
    assert!(holds(1, &[".BBBB", "..hhh", "+..hhh"]));
    assert!(holds(1, &[".BBB ", "..hhB", "+..hhh"]), "also one that has not run on this payload");
    assert!(!holds(1, &[".BB  ", "...hB", "+...hh", "+...hh"]));
}

#[test]
fn it_holds_while_the_exact_test_is_decisive() {
    // Blocks in four of eight runs give p = 0.000086 against 60 clean runs, and p = 0.00036 against 40.
    assert!(holds(20, &["h19.B3 B", "+20.B3 .", "+20.B3 .", "+20 .3 ."]));
    assert!(!holds(20, &["h19.B3 B", "+20.B3 .", "+20 B3 .", "+20 .3 ."]));
}

#[test]
fn one_that_lapsed_resumes_once_the_exact_test_is_decisive() {
    let rows = ["B..", ".B.", "..B"].map(|three| format!("20.{}", three.repeat(10)));
    assert!(holds(20, &rows.each_ref().map(String::as_str)));
}

#[test]
fn a_stray_block_does_not_make_the_next_one_a_regression() {
    assert!(!fails_gate(&["5.B..h...h.B", "15."]));
}

#[test]
fn it_is_confirmed_by_three_blocks_that_hold() {
    assert_eq!([&[".BB"][..], &[".BBB"], &[".B", ".B", ".B"]].map(|rows| finding(rows).confirmed), [false, true, true]);
    assert!(!finding(&[".B", "+.B", "+.B", "+..", "+..", "+.."]).confirmed);
}

#[test]
fn the_gate_waits_for_the_jobs_of_a_confirmed_finding() {
    assert_eq!(awaited(&[".BBB ", "5."]), [0]);
    assert_eq!(awaited(&[".BBB?", "5."]), [0]);
    assert_eq!(awaited(&[".BBBu", "5."]), [0]);
    assert_eq!((status(&[".BB ", "4."]), awaited(&[".BB ", "4."])), (Some(Unverified), vec![]));
    assert!(!fails_gate(&[".BBB ", "5."]));
}

#[test]
fn another_jobs_clean_runs_neither_clear_nor_fix_it() {
    let found = finding(&["4.6B6 ", "4.6B6."]);
    assert_eq!((found.status, found.verdict, found.awaited_jobs), (Unverified, Verdict::NewBlocking, vec![0]));
}

#[test]
fn a_job_that_ran_clean_is_not_waited_for() {
    let found = finding(&[".BBB.  ", "7."]);
    assert_eq!((found.status, found.verdict, found.awaited_jobs), (Recovering, Verdict::Recovering, vec![]));
}

#[test]
fn a_job_is_retired_when_it_has_not_run_for_fourteen_days() {
    assert_eq!([awaited(&[".BBB14 ", "18."]), awaited(&[".BBB15 ", "19."])], [vec![0], vec![]]);
    assert_eq!(awaited(&[".BBB30?", "34."]), [0], "one that runs and cannot be read is not");
    assert!(holds(1, &[".BBB30 B", "35."]), "and it fails the gate if it comes back blocked");
}

#[test]
fn a_finding_that_always_blocked_is_fixed_by_three_clean_runs_on_two_payloads() {
    let needed = |rows: &[&str]| finding(rows).recovery.map(|recovery| (recovery.clean_runs, recovery.runs_needed));
    assert_eq!([needed(&[".BBB."]), needed(&[".BBB.."])], [Some((1, 2)), Some((2, 1))]);
    assert_eq!(needed(&[".B.", ".B.", ".B."]), Some((3, 1)));
    assert_eq!([status(&[".BBB..."]), status(&[".B..", ".B.."])], [Some(Fixed); 2]);
    assert!(!fails_gate(&[".BBB..."]));
}

#[test]
fn one_that_did_not_always_block_needs_more() {
    assert_eq!(finding(&[".BBB.B..."]).recovery.map(|recovery| recovery.runs_needed), Some(8));
}

#[test]
fn a_confirmed_finding_returns_within_twenty_payloads_of_its_fix() {
    let found = finding(&[".BBB...19.B"]);
    assert_eq!((found.status, found.opened, found.confirmed, found.fails_gate()), (Returned, 26, false, true));
    assert_eq!((found.baseline, found.onset.map(|onset| onset.first_bad)), (0..1, Some(26)));
    assert!(!fails_gate(&[".BBB...20.B"]));
    assert!(!fails_gate(&[".BB....B"]), "one that was not confirmed is judged afresh");
}

#[test]
fn a_stray_block_among_many_runs_ends_after_twenty_quiet_payloads() {
    let rows = |quiet: usize| [format!(".B{quiet}."), format!("+..{quiet} "), format!("+..{quiet} ")];
    let after = |quiet| status(&rows(quiet).each_ref().map(String::as_str));
    assert_eq!([after(19), after(20)], [Some(Recovering), None]);
    assert_eq!(status(&[".B..30 ", "+..32 ", "34."]), Some(Recovering), "two clean runs are too few");
}

#[test]
fn a_rise_of_flakes_ends_once_twenty_payloads_are_no_worse_than_its_baseline() {
    let after = |payloads: usize| {
        let (steady, once) = ("h.".repeat(30)[..21 + payloads].to_owned(), format!("20.h{payloads}."));
        status(&[&steady, &once, &once, &once])
    };
    assert_eq!([after(18), after(19), after(20)], [Some(Open), Some(Recovering), None]);
}

#[test]
fn a_stray_block_does_not_hide_a_rise_of_flakes() {
    assert_eq!(verdict(&["10.Bhhhh", "10.hhhhh", "10.hhhhh"]), Some(Verdict::FlakesMore));
    assert!(fails_gate(&["10.hhBBB", "10.hhhhh", "10.hhhhh"]), "nor does that hide a blocker");
}

#[test]
fn one_that_lapsed_sixty_payloads_ago_does_not_stand_in_for_a_later_one() {
    let rows = [("B4.B", "B.."), ("6.", ".B."), ("6.", "..B")]
        .map(|(stray, three)| format!("20.{stray}64.{}", three.repeat(10)));
    assert!(holds(90, &rows.each_ref().map(String::as_str)));
}

#[test]
fn the_onset_of_a_return_is_after_the_last_block_of_its_first_life() {
    assert_eq!(finding(&[".9B...B"]).onset, Some(Onset { first_bad: 13, range: 11..=13, last_good: Some(12) }));
}

#[test]
fn borrowed_runs_are_in_the_baseline_and_date_the_onset() {
    let found = finding(&["5.22 B"]);
    assert_eq!((found.baseline, found.onset.and_then(|onset| onset.last_good)), (2..27, Some(4)));
}

#[test]
fn a_finding_that_was_fixed_does_not_hide_a_later_rise_of_flakes() {
    for row in [".BBB30.hh", "10.hh30.hh"] {
        let found = finding(&[row; 4]);
        assert_eq!((found.verdict, found.status), (Verdict::FlakesMore, Open), "{row}");
    }
}
