//! What a release lead acts on: the gate's status, a finding's age, and whom a block is blamed on.

use crate::harness::*;
use crate::marks::{day, ingested, payload};

const AGENT: &str = "openshift-shop/agent";
const AWS: &str = "e2e-aws-ovn";
const GCP: &str = "e2e-gcp-ovn";

fn gate(denylens: &Denylens, position: usize) -> Ended {
    denylens.run(&["regressions", "--gate", "--payload", &payload(position)])
}

#[test]
fn the_gate_follows_a_blocker_from_its_first_block_to_its_return() {
    let denylens = ingested(&[(AGENT, AWS, "...BBB ....B"), (AGENT, GCP, "............")]);
    let statuses = [2, 3, 5, 6, 7, 10, 11].map(|position| gate(&denylens, position).status);
    assert_eq!(statuses, [0, 1, 1, 4, 0, 0, 1]);
    assert_says(&gate(&denylens, 6).out, &["waits for a readable run of", AWS]);
    assert_eq!(cells(&denylens.rows(&["regressions"]), "status change"), ["returned back"]);
}

#[test]
fn a_blocker_that_is_older_than_the_recent_payloads_still_fails_and_is_not_called_new() {
    let denylens = ingested(&[(AGENT, AWS, &format!("....{}", "B".repeat(150)))]);
    let rows = denylens.rows(&["regressions"]);
    let expected = format!("new-blocking true false open {} 149", payload(4));
    assert_eq!(cells(&rows, "verdict fails_gate is_new change open_since age_payloads"), [expected]);
    assert_says(&gate(&denylens, 153).expect(1).out, &["still-blocking", "149 payloads"]);
    assert_eq!(cells(&denylens.rows(&["flakes"]), "status"), ["permafail"]);
}

#[test]
fn a_stray_block_does_not_make_the_next_one_a_regression() {
    let marks = format!(".....B{}B", "..h.".repeat(8));
    let denylens = ingested(&[(AGENT, AWS, &marks)]);
    assert_eq!([5, 38].map(|position| gate(&denylens, position).status), [1, 0]);
}

#[test]
fn an_upgrade_that_never_reached_its_payload_says_nothing_about_it() {
    let denylens = ingested(&[(AGENT, "upgrade-from-stable-4.19-e2e-aws-ovn-upgrade", "...U"), (AGENT, GCP, "....")]);
    assert_says(&gate(&denylens, 3).expect(0).out, &["No readable run yet"]);
}

#[test]
fn a_waiver_from_before_a_return_does_not_cover_it() {
    let denylens = ingested(&[(AGENT, AWS, "...BBBB.......BBBB")]);
    for (since, status) in [(4, 1), (15, 0)] {
        let dates = format!("since = {}\nexpires = {}", day(since), day(30));
        denylens.write("known.toml", format!("[[known]]\nsignature = '{AGENT}'\nbug = 'BUG-1'\n{dates}\n"));
        denylens.run(&["regressions", "--gate", "--known", "known.toml", "--until", &day(18)]).expect(status);
    }
    denylens
        .write("known.toml", "[[known]]\nsignature = 'openshift-shop/agnet'\nbug = 'BUG-1'\nexpires = 9999-01-01\n");
    let misspelt = denylens.run(&["regressions", "--gate", "--known", "known.toml"]).expect(1);
    assert_says(&misspelt.err, &["agnet matches no signature"]);
}

#[test]
fn a_diff_dates_each_finding_by_the_payloads_between_its_ends() {
    let names = ["openshift-a/first", "openshift-b/second", "openshift-c/third"];
    let denylens = ingested(&[(names[0], AWS, "..BBBBB"), (names[1], AWS, "....BBB"), (names[2], AWS, "......B")]);
    let mut found = cells(&denylens.rows(&["diff", &payload(1), &payload(6)]), "workload first_bad_payload incident");
    found.sort();
    let expected = [("first", 2), ("second", 4), ("third", 6)].map(|(name, at)| format!("{name} {} null", payload(at)));
    assert_eq!(found, expected);
}

#[test]
fn a_run_that_failed_beside_a_healed_denial_is_not_its_cost() {
    let denylens = ingested(&[(AGENT, AWS, "BB."), ("openshift-bank/healer", AWS, "hhh")]);
    let ranked = cells(&denylens.rows(&["rank", "namespaces"]), "namespace failed_runs failed_unblocked_runs");
    assert_eq!(ranked, ["openshift-shop 2 0", "openshift-bank 0 2"]);
}

#[test]
fn forgetting_the_baseline_of_an_open_finding_is_a_warning() {
    let denylens = ingested(&[(AGENT, AWS, "....BBB")]);
    let forgotten = denylens.run(&["store", "forget", "--before", &day(4)]).expect(0);
    assert_says(&forgotten.err, &["baseline of openshift-shop/agent/scc"]);
}
