//! `regressions`, `diff` and `flakes` on the changes that are planted in the sample.

use crate::bucket::Bucket;
use crate::harness::*;

fn payload(stamp: &str) -> String {
    format!("{STREAM}-2026-{stamp}")
}

#[test]
fn planted_blockers_are_found_with_their_onset_and_suspect() {
    let mut rows = Denylens::with_sample().rows(&["regressions"]);
    rows.retain(|row| row["fails_gate"] == true);
    assert_eq!(
        cells(&rows, "workload verdict first_bad_payload"),
        [
            format!("machine-approver new-blocking {}", payload("10-12-151415")),
            format!("service-ca-operator new-blocking {}", payload("10-11-151415")),
            format!("node-exporter now-blocking {}", payload("10-12-031415")),
        ]
    );
    let suspects: Vec<_> = rows.iter().map(|row| row["suspects"][0].clone()).collect();
    assert_eq!(
        cells(&suspects, "repo"),
        ["openshift/cluster-machine-approver", "openshift/service-ca-operator", "openshift/prometheus-node-exporter"]
    );
}

#[test]
fn the_gate_tells_a_regression_from_a_pass_and_from_too_little_data() {
    let denylens = Denylens::with_sample();
    for (stamp, status) in [("10-12-151415", 1), ("10-10-151415", 0), ("10-08-031415", 4)] {
        denylens.run(&["regressions", "--gate", "--payload", &payload(stamp)]).expect(status);
    }
    denylens.run(&["regressions", "--gate", "--release", "4.9"]).expect(4);
    // A run stands alone for its payload. This one is unknown, and its payload's others are clean.
    denylens.run(&["regressions", "--gate", "--run", "2108580456432646135"]).expect(4);
    let of_one_run = denylens.rows(&["regressions", "--run", "2109665153778284363"]);
    assert!(!cells(&of_one_run, "workload").contains(&"machine-approver".to_owned()));
    denylens.shell("denylens regressions --gate | head -c1").expect(1);
}

#[test]
fn a_waiver_holds_until_it_expires() {
    let denylens = Denylens::with_sample();
    for (expires, status) in [("9999-01-01", 0), ("2020-01-01", 1)] {
        denylens
            .write("known.toml", format!("[[known]]\nsignature = 'openshift-*'\nbug = 'BUG-1'\nexpires = {expires}\n"));
        assert_says(&denylens.run(&["regressions", "--gate", "--known", "known.toml"]).expect(status).out, &["BUG-1"]);
    }
}

#[test]
fn one_good_and_one_bad_url_name_the_olm_commit() {
    let bucket = Bucket::start();
    let denylens = bucket.client();
    let [good, bad] =
        [OLM_GOOD, OLM_BAD].map(|id| format!("https://prow.example/view/gs/origin-ci-test/logs/{OLM_JOB}/{id}"));
    let rows = denylens.rows(&["diff", &good, &bad]);
    assert_eq!(
        cells(&rows, "workload verdict p_value policy_change"),
        ["package-server-manager new-blocking 0.5 no label → restricted:v1.24"]
    );
    assert_eq!(
        rows[0]["suspects"][0]["compare_url"],
        "https://github.com/openshift/operator-framework-olm/compare/fd429109b22e8...f8c466aeea67"
    );
    assert_eq!(cells(&denylens.rows(&["diff", OLM_BAD, OLM_GOOD]), "verdict"), ["gone"]);
    let images = cells(&denylens.rows(&["diff", OLM_GOOD, OLM_BAD, "--images"]), "image");
    assert!(images.contains(&"operator-registry".to_owned()), "{images:?}");
}

#[test]
fn flakes_put_blockers_before_healers() {
    let statuses = cells(&Denylens::with_sample().rows(&["flakes", "--stream", STREAM]), "namespace status");
    let position =
        |line: &str| statuses.iter().position(|found| found == line).unwrap_or_else(|| panic!("{statuses:?}"));
    assert!(position("openshift-service-ca-operator permafail") < position("openshift-multus chronic"));
}

#[test]
fn an_unknown_name_lists_the_nearest_and_mixed_streams_warn() {
    let denylens = Denylens::with_sample();
    assert_says(
        &denylens.refusal(&["regressions", "--stream", "4.20.0-0.nigthly"]),
        &["the nearest are 4.20.0-0.nightly"],
    );
    assert_says(
        &denylens.refusal(&["regressions", "--payload", &payload("10-12-151416")]),
        &[&payload("10-12-151415")],
    );
    let mixed = denylens.run(&["diff", "4.12.0-0.ci-2022-08-24-061508", &payload("10-12-151415")]).expect(0);
    assert_says(&mixed.err, &["different streams"]);
    assert_says(&denylens.run(&["diff", OLM_BAD, OLM_GOOD]).expect(0).err, &["the order is GOOD BAD"]);
}

#[test]
fn what_a_verdict_does_not_cover_is_said() {
    let denylens = Denylens::with_sample();
    let notes = |line: &str| denylens.shell(&format!("denylens {line} || true")).err;
    assert_says(&notes("regressions --gate"), &["no recent run: ", "4.12.0-0.ci"]);
    assert_says(&notes("regressions --gate --stream 4.12.0-0.ci"), &["stale: the newest run is from 2022-08-"]);
    assert_eq!(notes("regressions --gate --stream 4.12.0-0.ci --until 2022-09-01"), "");
    assert_says(
        &notes(&format!("diff {OLM_GOOD} {OLM_BAD} --until 2022-08-23")),
        &["do not change what diff compares"],
    );
}
