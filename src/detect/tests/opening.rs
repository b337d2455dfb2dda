//! The rules that open a finding.

use super::marks::*;
use crate::detect::Verdict::*;
use crate::detect::{Onset, judge_ends};

/// So many other signatures that the exact test cannot open a finding in one job.
const MANY: usize = 5000;

#[test]
fn one_good_run_and_one_bad_run_are_enough() {
    let found = finding(&[".B"]);
    assert_eq!((found.verdict, found.counts.p_value, found.fails_gate()), (NewBlocking, Some(0.5), true));
    assert_eq!(verdict(&[".X"]), Some(NewBlocking), "a run that is not observed counts for what it shows");
}

#[test]
fn new_means_unseen_for_sixty_payloads_in_any_job() {
    assert_eq!(verdict(&["h60.B"]), Some(NewBlocking));
    assert!(!fails_gate(&["h59.B"]));
    assert_eq!(verdict(&["9.B", ".h8."]), Some(Watch));
}

#[test]
fn a_new_blocker_may_have_healed_on_the_two_payloads_before() {
    assert_eq!(verdict(&["5.h.B"]), Some(NewBlocking));
    assert_eq!(verdict(&["5.h..B"]), Some(Watch));
    assert_eq!(finding(&["5.h.B"]).opened, 7, "it is open since its first block");
}

#[test]
fn a_new_denial_in_every_run_of_a_rare_job_needs_half_of_them_blocked() {
    assert_eq!(verdict(&[".h5 B"]), Some(NewBlocking));
    assert_eq!(verdict(&[".h5 h5 B"]), Some(Watch));
    assert_eq!(verdict(&[".h5 .5 B"]), Some(Watch));
    assert_eq!(verdict(&[" h5 B"]), Some(Watch), "it was there from the first run");
    assert_eq!([verdict(&[".h18 B"]), verdict(&[".h19 B"])], [Some(NewBlocking), Some(Watch)]);
}

#[test]
fn a_healer_now_blocks_once_two_sightings_are_all_blocks() {
    assert_eq!(verdict(&["h.h.h.B"]), Some(Watch));
    assert_eq!(verdict(&["h.h.h.B", "6.B"]), Some(NowBlocking));
    assert_eq!(verdict_among(MANY, &["h.h.h.B.B"]), Some(NowBlocking));
    assert_eq!(verdict_among(MANY, &["h.h.h.B..B"]), None);
    assert_eq!(verdict_among(MANY, &["h.h.h.BhB"]), None);
    assert_eq!(verdict_among(MANY, &["B.h.h.B.B"]), None, "it has blocked before");
}

#[test]
fn a_blocking_verdict_needs_a_block_on_the_newest_payload() {
    assert_eq!(verdict(&["hhhhBh", "5 ."]), None);
}

#[test]
fn the_exact_test_finds_rises() {
    assert_eq!(verdict(&["B8.B", "h8.B", "9.B", "9.B"]), Some(BlocksMore));
    assert_eq!(verdict(&["h8.h", "9.h", "9.h", "9.h"]), Some(FlakesMore));
    assert_eq!(verdict(&["h17.hhh"]), Some(FlakesMore), "over three payloads");
    assert_eq!(verdict(&["h.h..h.h"]), None);
}

#[test]
fn the_exact_test_is_stricter_among_many_signatures() {
    // Two jobs at 1/1 against 0/9 give p = 0.01.
    let rows = ["9.B", "9.B", "B8. "];
    assert_eq!([4, 5].map(|others| verdict_among(others, &rows)), [Some(BlocksMore), None]);
}

#[test]
fn one_block_of_a_known_signature_is_never_a_regression() {
    assert_eq!(verdict(&["B39.B", "+40. ", "+40. "]), Some(FlakesMore));
}

#[test]
fn blocks_in_a_row_open_a_finding_once_they_are_unlikely() {
    assert_eq!(verdict(&["hhhhB5 B"]), Some(NowBlocking));
    // At one block in five, five in a row have a chance of 3 in 10,000, and six of 6 in 100,000.
    assert_eq!(verdict_among(MANY, &["B4.5B"]), None);
    assert_eq!(verdict_among(MANY, &["B4.6B"]), Some(BlocksMore));
    assert_eq!(finding(&["hhhhB5 B"]).opened, 4);
}

#[test]
fn blocks_in_a_row_are_also_held_against_the_rate_of_other_jobs() {
    assert_eq!(verdict_among(MANY, &["4 h3B", "B4.3 "]), None);
    assert_eq!(verdict_among(MANY, &["4 h6B", "B4.6 "]), Some(BlocksMore));
}

#[test]
fn a_job_that_was_broken_already_has_no_regression() {
    assert_eq!(verdict_among(MANY, &["Bh30B"]), None);
    assert_eq!(verdict_among(MANY, &["Bhh30B"]), Some(BlocksMore));
}

#[test]
fn a_job_without_a_good_run_has_no_baseline() {
    assert_eq!(verdict(&["....", "   B"]), Some(NoBaseline));
    let found = finding(&["  4B"]);
    assert_eq!((found.verdict, found.fails_gate(), found.opened), (NoBaseline, false, 2));
}

#[test]
fn a_job_that_was_always_broken_does_not_hide_the_spread_to_another() {
    assert_eq!(verdict(&["9. B", "5 6B"]), Some(NewBlocking));
    assert_eq!(verdict(&["9.h", "9B "]), None, "but a denial that heals there is no news");
}

#[test]
fn a_new_denial_that_heals_is_watched() {
    assert_eq!(verdict(&["...h"]), Some(Watch));
    assert_eq!(verdict(&["....", "   h"]), None);
}

#[test]
fn an_unknown_outcome_is_on_neither_side_of_a_rate_of_blocks() {
    let counts = finding(&["u..u..BB"]).counts;
    assert_eq!((counts.sample_hits, counts.sample_runs, counts.baseline_hits, counts.baseline_runs), (2, 2, 0, 4));
}

#[test]
fn the_baseline_is_twenty_payloads() {
    assert_eq!(finding(&["30.B"]).counts.baseline_runs, 20);
}

#[test]
fn without_a_matched_job_nothing_is_known() {
    let judgement = judge_last(&history(&["...?", "   ."]));
    assert_eq!((judgement.has_matched_job, judgement.unreported_jobs), (false, vec![0]));
    let judgement = judge_last(&history(&[".21 ", "22."]));
    assert_eq!((judgement.has_matched_job, judgement.unreported_jobs), (true, vec![]));
}

#[test]
fn a_job_that_is_absent_from_the_baseline_borrows_three_runs_from_thirty_days() {
    assert_eq!(finding(&["5.22 B"]).counts.baseline_runs, 3);
    assert_eq!([verdict(&[".29 B"]), verdict(&[".32 B"])], [Some(NewBlocking), Some(NoBaseline)]);
}

#[test]
fn payloads_without_a_run_widen_the_onset() {
    assert_eq!(finding(&["8.  BB", "12."]).onset, Some(Onset { first_bad: 10, range: 6..=10, last_good: Some(7) }));
    assert_eq!(finding(&["10.BB", "12."]).onset.unwrap().range, 8..=10);
}

mod two_ends {
    use super::*;

    fn verdict(rows: &[&str]) -> Option<crate::detect::Verdict> {
        judge_ends(&history(rows)).findings.pop().map(|finding| finding.verdict)
    }

    #[test]
    fn the_payloads_between_date_a_finding() {
        let found = judge_ends(&history(&["...BBBB"])).findings.remove(0);
        assert_eq!((found.verdict, found.counts.sample_runs, found.counts.baseline_runs), (NewBlocking, 1, 1));
        assert_eq!((found.opened, found.onset.unwrap().last_good), (3, Some(2)));
    }

    #[test]
    fn only_the_ends_decide_the_verdict() {
        assert_eq!(verdict(&[".BB."]), None);
        assert_eq!(verdict(&["B..B"]), None);
        assert_eq!(verdict(&["hBBB"]), Some(Watch));
        assert_eq!(verdict(&["..", " B"]), Some(NoBaseline));
        assert_eq!(verdict(&["h..h", "h..h", "+...h"]), None);
    }

    #[test]
    fn gone_needs_the_job_to_have_run_again() {
        assert_eq!([verdict(&["B."]), verdict(&["B ", ".."])], [Some(Gone), None]);
    }
}
