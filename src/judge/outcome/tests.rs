use crate::judge::fixture::*;
use crate::model::EventFact;
use crate::model::Outcome::{self, *};
use crate::model::evidence::{When, Workload};

fn shop() -> Scene {
    Scene::new("shop")
}

#[track_caller]
fn outcome(scene: Scene) -> Outcome {
    scene.judge().0.outcome
}

#[test]
fn silence_is_neither_blocked_nor_healed() {
    assert_eq!(outcome(shop().refused(NEW, NEEDS_HOST, [10, 20])), Unknown);
}

#[test]
fn the_old_pod_does_not_help_a_blocked_rollout() {
    let rollout = || shop().refused(NEW, NEEDS_HOST, [10, 20]).has(OLD, [1, 1]).has(NEW, [0, 1]);
    assert_eq!(outcome(rollout().pod(OLD, 0, None)), Blocked);
    assert_eq!(outcome(rollout().pod(OLD, 30, None)), Blocked, "not even when it was replaced after the refusal");
}

#[test]
fn a_fixed_deployment_heals_through_another_replica_set() {
    let scene = shop().refused(OLD, NEEDS_HOST, [10, 20]).has(OLD, [0, 0]).has(NEW, [1, 1]).pod(NEW, 25, None);
    let (breakage, _) = scene.judge();
    assert_eq!((breakage.outcome, breakage.healed_at, &*breakage.signature), (Healed, Some(at(25)), "shop/web/psa"));
}

#[test]
fn a_rollback_heals_nothing() {
    let scene = shop().refused(NEW, NEEDS_HOST, [10, 20]).has(NEW, [0, 0]).pod(OLD, 0, None);
    assert_eq!(outcome(scene.workload(OLD, [1, 1], |old| old.revision = Some(3))), Unknown);
}

#[test]
fn success_may_share_its_second_with_the_last_refusal() {
    let created = |second| shop().refused(NEW, NEEDS_HOST, [10, 20]).created(NEW, "web-66666ccccc-x7k2p", second);
    assert_eq!(outcome(created(20)), Healed);
    assert_eq!(outcome(created(19)), Unknown);
}

#[test]
fn a_dropped_success_event_is_not_needed() {
    assert_eq!(outcome(shop().refused_times(NEW, NEEDS_GRANT, [10, 20], 40).pod(NEW, 21, None)), Healed);
    assert_eq!(outcome(shop().refused_times(NEW, NEEDS_GRANT, [10, 20], 40).has(NEW, [1, 1])), Healed);
}

#[test]
fn kinds_without_a_condition_are_judged_by_their_counts() {
    for name in ["DaemonSet/agent", "StatefulSet/db", "Job/import"] {
        assert_eq!(outcome(shop().refused(name, NEEDS_HOST, [10, 20]).has(name, [0, 1])), Blocked, "{name}");
    }
}

#[test]
fn other_pods_do_not_help_a_daemon_set_or_a_stateful_set() {
    let agent = "DaemonSet/agent";
    assert_eq!(outcome(shop().refused(agent, NEEDS_HOST, [10, 20]).has(agent, [2, 3]).pod(agent, 30, None)), Blocked);
    let db = |pod| {
        let refused = format!("pods \"db-1\" is forbidden: {NEEDS_HOST}");
        shop().refused("StatefulSet/db", &refused, [10, 20]).pod_where("StatefulSet/db", pod, 30, |_| {})
    };
    assert_eq!([outcome(db("db-0")), outcome(db("db-1"))], [Unknown, Healed]);
}

#[test]
fn a_pod_of_an_unknown_revision_does_not_outweigh_a_status() {
    let scene = || shop().refused(NEW, NEEDS_HOST, [10, 20]).rolled_out(OLD, 25).pod(OLD, 30, None);
    assert_eq!(outcome(scene().reports("Deployment/web", NEEDS_HOST)), Blocked);
    assert_eq!(outcome(scene().workload("Deployment/web", [1, 1], |web| web.updated = Some(0))), Blocked);
    let rolled_back = |web: &mut Workload| (web.updated, web.revision) = (Some(1), Some(3));
    assert_eq!(
        outcome(shop().refused(NEW, NEEDS_HOST, [10, 20]).workload("Deployment/web", [1, 1], rolled_back)),
        Unknown
    );
}

#[test]
fn a_stateful_set_or_a_job_heals_when_the_refused_pods_come() {
    let (db, refusal) = ("StatefulSet/db", |pod| format!("pods \"{pod}\" is forbidden: {NEEDS_HOST}"));
    let first_came =
        || shop().refused(db, &refusal("db-0"), [10, 20]).pod_where(db, "db-0", 21, |_| {}).has(db, [1, 3]);
    assert_eq!(outcome(first_came()), Healed, "the others wait for it to be ready");
    assert_eq!(outcome(first_came().refused(db, &refusal("db-1"), [10, 19])), Blocked);
    let job = "Job/import";
    assert_eq!(outcome(shop().refused(job, NEEDS_HOST, [10, 20]).pod(job, 21, None).has(job, [0, 1])), Healed);
}

#[test]
fn a_sibling_that_runs_does_not_help_the_pod_that_the_kubelet_refuses() {
    for (owner, refused, sibling) in
        [("StatefulSet/db", "db-1", "db-0"), ("DaemonSet/agent", "agent-x7k2p", "agent-b2c4d")]
    {
        let scene = shop().has(owner, [2, 2]).refused(&format!("Pod/{refused}"), RUNS_AS_ROOT, [10, 90]);
        assert_eq!(outcome(scene.pod_where(owner, sibling, 30, |_| {})), Unknown, "{owner}");
    }
}

#[test]
fn a_cron_job_heals_through_a_later_job_only() {
    let backup = |job| shop().refused("Job/backup-29000001", NEEDS_HOST, [10, 20]).pod(job, 30, None);
    assert_eq!([outcome(backup("Job/backup-29000000")), outcome(backup("Job/backup-29000002"))], [Unknown, Healed]);
}

#[test]
fn a_status_that_reports_the_denial_is_blocked() {
    let (breakage, _) = shop().reports("Deployment/web", NEEDS_HOST).judge();
    assert_eq!((breakage.outcome, breakage.attempts), (Blocked, None));
}

#[test]
fn a_pod_that_the_kubelet_refuses_proves_nothing_until_it_starts() {
    let (name, about) = ("web-66666ccccc-x7k2p", "Pod/web-66666ccccc-x7k2p");
    let scene =
        |started| shop().refused(about, RUNS_AS_ROOT, [10, 20]).pod_where(NEW, name, 5, |pod| pod.started = started);
    assert_eq!(outcome(scene(false).reports(about, RUNS_AS_ROOT).has(NEW, [1, 1])), Blocked);
    assert_eq!(outcome(scene(false)), Unknown);
    assert_eq!(outcome(scene(true)), Healed);
}

#[test]
fn a_second_mechanism_does_not_unheal_the_first() {
    let scene = shop().refused(OLD, NEEDS_GRANT, [10, 20]).pod(OLD, 21, None).has(OLD, [1, 1]);
    let found = scene.refused(NEW, NEEDS_HOST, [50, 60]).has(NEW, [0, 1]).judge_all();
    let outcomes: Vec<_> = found.iter().map(|(breakage, _)| (&*breakage.signature, breakage.outcome)).collect();
    assert_eq!(outcomes, [("shop/web/psa", Blocked), ("shop/web/scc", Healed)]);
}

#[test]
fn events_add_up_and_conditions_do_not() {
    let scene =
        shop().refused(NEW, NEEDS_HOST, [1, 1]).refused_times(NEW, NEEDS_HOST, [2, 9], 11).reports(NEW, NEEDS_HOST);
    assert_eq!(scene.judge().0.attempts, Some(12));
}

#[test]
fn generated_namespaces_fold_to_their_worst_outcome() {
    let mut scene = Scene::new("e2e-test-router-b2c4d").refused(NEW, NEEDS_HOST, [1, 2]).pod(NEW, 3, None);
    scene.cluster.sightings.extend(Scene::new("e2e-test-router-x7k2p").reports(NEW, NEEDS_HOST).cluster.sightings);
    let (breakage, _) = scene.judge();
    assert_eq!((&*breakage.signature, breakage.outcome), ("e2e-test-router-*/web/psa", Blocked));
}

/// Each breakage's mechanism and outcome, as in `psa blocked, quota unknown`.
fn outcomes(scene: Scene) -> String {
    let found =
        scene.judge_all().into_iter().map(|(breakage, _)| format!("{} {}", breakage.mechanism, breakage.outcome));
    found.collect::<Vec<_>>().join(", ")
}

#[test]
fn only_the_last_mechanism_to_refuse_blocks() {
    let in_turn = |psa, quota| shop().refused(NEW, NEEDS_HOST, psa).refused(NEW, OVER_QUOTA, quota).has(NEW, [0, 1]);
    assert_eq!(outcomes(in_turn([10, 20], [21, 30])), "psa unknown, quota blocked");
    assert_eq!(outcomes(in_turn([10, 40], [21, 30])), "psa blocked, quota unknown");
}

#[test]
fn within_one_second_the_events_versions_decide_or_nothing_does() {
    let in_one_second = |psa, quota| {
        let scene = shop().refused(NEW, NEEDS_HOST, [10, 20]).with(|seen| seen.resource_version = psa);
        scene.refused(NEW, OVER_QUOTA, [20, 20]).with(|seen| seen.resource_version = quota).has(NEW, [0, 1])
    };
    assert_eq!(outcomes(in_one_second(Some(7), Some(8))), "psa unknown, quota blocked");
    assert_eq!(outcomes(in_one_second(Some(9), Some(8))), "psa blocked, quota unknown");
    assert_eq!(outcomes(in_one_second(None, None)), "psa unknown, quota unknown");
}

#[test]
fn a_condition_shows_a_refusal_at_its_own_time_only() {
    let stale = |set_at| shop().condition(NEW, NEEDS_HOST, set_at).refused(NEW, OVER_QUOTA, [20, 30]);
    assert_eq!(outcomes(stale(10).has(NEW, [0, 1])), "psa unknown, quota blocked");
    assert_eq!(outcomes(stale(30).has(NEW, [0, 1])), "psa unknown, quota blocked");
    assert_eq!(outcomes(stale(40).has(NEW, [0, 1])), "psa blocked, quota unknown");
    assert_eq!(outcomes(stale(10)), "psa unknown, quota unknown", "nor does it block without the counts");
}

#[test]
fn a_status_that_is_written_at_each_attempt_is_the_last_word() {
    let catalog = "CatalogSource/operators";
    let scene = shop().reports(catalog, NEEDS_HOST).refused(catalog, OVER_QUOTA, [20, 30]);
    assert_eq!(outcomes(scene), "psa blocked, quota unknown");
}

#[test]
fn a_refusal_without_a_time_does_not_outweigh_one_with() {
    let untimed =
        shop().refused(NEW, NEEDS_GRANT, [0, 0]).with(|seen| (seen.first_seen, seen.last_seen) = (None, None));
    assert_eq!(outcomes(untimed.refused(NEW, NEEDS_HOST, [10, 20]).has(NEW, [0, 1])), "psa blocked, scc unknown");
}

#[test]
fn an_old_replica_set_that_goes_on_retrying_is_not_the_last_refused() {
    let scene = shop().refused(OLD, NEEDS_HOST, [10, 90]).refused(NEW, OVER_QUOTA, [50, 60]);
    assert_eq!(outcomes(scene.has(OLD, [0, 2]).has(NEW, [0, 1])), "psa unknown, quota blocked");
}

#[test]
fn a_revision_that_was_not_refused_is_not_blocked() {
    assert_eq!(outcome(shop().refused(OLD, NEEDS_HOST, [10, 20]).has(OLD, [0, 2]).has(NEW, [0, 1])), Unknown);
    let job = |created| {
        let scene = shop().refused("Job/import", NEEDS_HOST, [10, 20]);
        scene.workload("Job/import", [0, 1], |job| job.created = Some(at(created)))
    };
    assert_eq!([outcome(job(20)), outcome(job(21))], [Blocked, Unknown], "it was deleted and made anew");
}

#[test]
fn a_later_failure_in_unknown_wording_takes_over() {
    let failed = |controller, second| {
        shop().refused(NEW, NEEDS_HOST, [10, 20]).has(NEW, [0, 1]).event(controller, EventFact::PodNotCreated, second)
    };
    assert_eq!([failed(NEW, 21), failed(NEW, 20), failed(OLD, 21)].map(outcome), [Unknown, Blocked, Blocked]);
}

#[test]
fn a_combined_event_does_not_lend_its_first_time_to_the_second_mechanism() {
    let combined = || shop().refused(NEW, OVER_QUOTA, [12, 90]).with(|seen| seen.combined = true);
    assert_eq!(combined().judge().0.first_seen, Some(at(12)));
    assert_eq!(combined().refused(NEW, NEEDS_HOST, [10, 11]).judge_all()[1].0.first_seen, Some(at(90)));
}

#[test]
fn without_the_replica_sets_only_a_rollout_event_makes_one_newer() {
    let other_pod = || shop().refused(OLD, NEEDS_HOST, [10, 20]).created(NEW, "web-66666ccccc-x7k2p", 30);
    assert_eq!(outcome(other_pod()), Unknown);
    assert_eq!(outcome(other_pod().rolled_out(NEW, 5)), Unknown);
    assert_eq!(outcome(other_pod().rolled_out(NEW, 15)), Healed);
    assert_eq!(outcome(other_pod().rolled_out(NEW, 15).rolled_out(OLD, 15)), Unknown, "it was rolled back");
}

#[test]
fn a_deployment_configs_controllers_are_ordered_by_their_numbers() {
    let later_pod =
        |controller| shop().refused("ReplicationController/web-9", NEEDS_HOST, [10, 20]).pod(controller, 30, None);
    assert_eq!(
        ["ReplicationController/web-8", "ReplicationController/web-10"].map(later_pod).map(outcome),
        [Unknown, Healed]
    );
}

#[test]
fn a_daemon_set_with_outdated_pods_heals_only_when_every_node_got_one() {
    let agent = "DaemonSet/agent";
    let outdated = || shop().refused(agent, NEEDS_HOST, [10, 20]).workload(agent, [2, 2], |set| set.updated = Some(1));
    assert_eq!(outcome(outdated()), Blocked);
    assert_eq!(outcome(outdated().created(agent, "agent-b2c4d", 30)), Unknown);
    assert_eq!(outcome(outdated().created(agent, "agent-b2c4d", 30).created(agent, "agent-x7k2p", 31)), Healed);
}

#[test]
fn a_replica_set_that_got_all_its_pods_and_lost_one_is_healed_unless_it_still_fails() {
    let short = |replica_failure, wanted| {
        let scene = shop().refused(NEW, NEEDS_HOST, [10, 20]).created(NEW, "web-66666ccccc-x7k2p", 30);
        outcome(scene.workload(NEW, [0, wanted], |set| set.replica_failure = replica_failure))
    };
    assert_eq!([short(false, 1), short(true, 1), short(false, 2)], [Healed, Blocked, Blocked]);
}

#[test]
fn a_workload_that_wants_no_pod_or_has_no_fresh_status_is_not_blocked() {
    let changed =
        |change: fn(&mut Workload)| outcome(shop().refused(NEW, NEEDS_HOST, [10, 20]).workload(NEW, [0, 1], change));
    assert_eq!(changed(|set| set.wanted = Some(0)), Unknown);
    assert_eq!(changed(|set| set.deleting = true), Unknown);
    assert_eq!(changed(|set| set.status_is_stale = true), Unknown);
    let owner = |pods, change: fn(&mut Workload)| {
        shop().refused(NEW, NEEDS_HOST, [10, 20]).workload("Deployment/web", pods, change)
    };
    assert_eq!(outcome(owner([0, 1], |web| web.deleting = true).has(NEW, [0, 1])), Unknown);
    assert_eq!(outcome(owner([1, 1], |web| (web.paused, web.updated) = (true, Some(0)))), Unknown);
    assert_eq!(outcome(owner([2, 2], |web| web.updated = Some(1))), Unknown, "a rollout is under way");
    assert_eq!(outcome(owner([0, 2], |_| {})), Blocked);
    assert_eq!(outcome(owner([2, 2], |web| web.replica_failure = true)), Blocked);
}

#[test]
fn a_replica_set_that_the_dump_has_outgrown_is_not_the_present_one() {
    let scene = || shop().refused(NEW, NEEDS_HOST, [10, 20]).has(OLD, [1, 1]);
    let failing = |web: &mut Workload| (web.revision, web.replica_failure) = (Some(2), true);
    assert_eq!(outcome(scene().workload("Deployment/web", [1, 1], failing)), Blocked);
}

#[test]
fn throttled_events_in_a_namespace_that_now_admits_the_pod_prove_no_block() {
    let refused = |count, label| {
        outcome(shop().refused_times(NEW, NEEDS_HOST, [10, 20], count).has(NEW, [0, 1]).namespace(Some(label), &[]))
    };
    assert_eq!(
        [refused(25, "privileged"), refused(24, "privileged"), refused(25, "baseline")],
        [Unknown, Blocked, Blocked]
    );
}

#[test]
fn an_exec_says_nothing_of_the_workloads_pods() {
    let exec = format!("the pod's security context exceeds your permissions: {NEEDS_GRANT}");
    assert_eq!(outcome(shop().refused(NEW, &exec, [10, 20]).has(NEW, [0, 1])), Unknown);
    let healed = shop().refused(NEW, NEEDS_GRANT, [1, 2]).pod(NEW, 3, None);
    assert_eq!(outcome(healed.refused(NEW, &exec, [10, 20])), Healed);
}

#[test]
fn each_refused_container_must_have_started() {
    let pod = "Pod/web-66666ccccc-x7k2p";
    let of = |container| format!("{RUNS_AS_ROOT} (pod: \"web-66666ccccc-x7k2p_shop(1)\", container: {container})");
    let started = |container: &str| EventFact::ContainerStarted { container: Some(container.to_owned()) };
    let refused = || shop().refused(pod, &of("web"), [10, 20]);
    assert_eq!(outcome(refused().event(pod, started("web"), 20)), Healed);
    assert_eq!(outcome(refused().event(pod, started("web"), 19)), Unknown);
    assert_eq!(outcome(refused().event(pod, started("proxy"), 30)), Unknown);
    assert_eq!(outcome(refused().event("Pod/web-66666ccccc-b2c4d", started("web"), 30)), Unknown);
    assert_eq!(outcome(refused().refused(pod, &of("proxy"), [10, 20]).event(pod, started("web"), 30)), Unknown);
}

#[test]
fn a_running_pod_of_a_newer_revision_replaces_the_one_that_the_kubelet_refused() {
    let (name, about) = ("web-55555bbbbb-b2c4d", "Pod/web-55555bbbbb-b2c4d");
    let stuck = || {
        let scene = shop().refused(about, RUNS_AS_ROOT, [10, 90]).reports(about, RUNS_AS_ROOT);
        scene.pod_where(OLD, name, 5, |pod| pod.started = false).has(OLD, [1, 1])
    };
    assert_eq!(outcome(stuck().pod(OLD, 30, None)), Blocked);
    assert_eq!(outcome(stuck().has(NEW, [1, 1])), Blocked);
    assert_eq!(outcome(stuck().has(NEW, [1, 1]).pod(NEW, 30, None)), Healed);
}

#[test]
fn ages_from_a_table_are_ordered_only_where_they_differ() {
    let aged = |age| {
        move |seen: &mut crate::model::evidence::Sighting| {
            (seen.first_seen, seen.last_seen) = (Some(When::Relative(age)), Some(When::Relative(age)));
        }
    };
    let table = |psa, quota| {
        let scene = shop().refused(NEW, NEEDS_HOST, [0, 0]).with(aged(psa));
        outcomes(scene.refused(NEW, OVER_QUOTA, [0, 0]).with(aged(quota)).has(NEW, [0, 1]))
    };
    assert_eq!(table(-900, -1200), "psa blocked, quota unknown");
    assert_eq!(table(-900, -900), "psa unknown, quota unknown");
}

#[test]
fn a_deployment_that_cannot_have_been_rolled_back_heals_by_its_status() {
    let second = |web: &mut Workload| (web.updated, web.revision) = (Some(1), Some(2));
    assert_eq!(outcome(shop().refused(NEW, NEEDS_HOST, [10, 20]).workload("Deployment/web", [1, 1], second)), Healed);
}

#[test]
fn without_any_time_a_status_is_later_than_an_event() {
    let untimed =
        shop().refused(NEW, NEEDS_GRANT, [0, 0]).with(|seen| (seen.first_seen, seen.last_seen) = (None, None));
    assert_eq!(outcomes(untimed.reports(NEW, NEEDS_HOST).has(NEW, [0, 1])), "psa blocked, scc unknown");
}

#[test]
fn a_job_heals_with_its_first_pod_however_many_it_wants() {
    let job = "Job/import";
    assert_eq!(outcome(shop().refused(job, NEEDS_HOST, [10, 20]).pod(job, 21, None).has(job, [1, 3])), Healed);
}

#[test]
fn the_newest_replica_set_says_more_than_its_deployment() {
    let rolling = |web: &mut Workload| (web.updated, web.revision) = (Some(1), Some(2));
    let scene = shop().refused(NEW, NEEDS_HOST, [10, 20]).workload("Deployment/web", [2, 2], rolling);
    assert_eq!(outcome(scene.has(NEW, [1, 2])), Blocked);
}

#[test]
fn a_replica_set_that_is_no_newer_than_the_refused_one_does_not_heal_it() {
    let same_age = |set: &mut Workload| (set.revision, set.created) = (Some(2), None);
    let scene = shop().refused(NEW, NEEDS_HOST, [10, 20]).workload(NEW, [0, 0], same_age);
    assert_eq!(outcome(scene.workload(OLD, [1, 1], same_age).pod(OLD, 30, None)), Unknown);
}
