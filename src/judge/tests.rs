//! What the judge makes of names and of events without a denial.

use super::fixture::*;
use crate::model::EventFact;

fn signatures(scene: Scene) -> Vec<String> {
    scene.judge_all().into_iter().map(|(breakage, _)| breakage.signature).collect()
}

fn refused(object: &str) -> Scene {
    Scene::new("shop").refused(object, NEEDS_HOST, [1, 2])
}

#[test]
fn a_generated_suffix_without_a_digit_leaves_the_signature() {
    let job = "Job/load-bqzxw";
    assert_eq!(signatures(refused(job)), ["shop/load/psa"]);
    let stated = refused(job).workload(job, [0, 1], |job| job.generate_name = Some("load-".to_owned()));
    assert_eq!(signatures(stated), ["shop/load/psa"]);
    assert_eq!(signatures(refused(job).has(job, [0, 1]).has("Job/load-kkfdm", [1, 1])), ["shop/load/psa"]);
}

#[test]
fn a_word_that_looks_generated_stays() {
    assert_eq!(signatures(refused("Job/check-https")), ["shop/check-https/psa"]);
    assert_eq!(signatures(refused("Job/sync-crdbs").has("Job/sync-crdbs", [0, 1])), ["shop/sync-crdbs/psa"]);
    assert_eq!(signatures(refused("DaemonSet/agent-bqzxw")), ["shop/agent-bqzxw/psa"]);
}

#[test]
fn a_job_with_a_generated_name_is_judged_by_its_own_status() {
    let (breakage, _) = refused("Job/load-x7k2p").has("Job/load-x7k2p", [0, 1]).judge();
    assert_eq!(breakage.outcome, crate::model::Outcome::Blocked);
}

#[test]
fn a_failure_in_unknown_wording_leaves_an_event_and_no_breakage() {
    let rows =
        Scene::new("shop").event(NEW, EventFact::PodNotCreated, 5).created(NEW, "web-66666ccccc-x7k2p", 6).rows();
    let events: Vec<_> = rows.events.iter().map(|event| (event.last_seen, event.has_denial)).collect();
    assert_eq!((events, rows.breakages.len()), (vec![(Some(at(5)), Some(false))], 0));
}
