use crate::judge::fixture::*;
use crate::model::Outcome::{self, *};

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
    let created =
        |second| shop().refused(NEW, NEEDS_HOST, [10, 20]).announced(NEW, "Created pod: web-66666ccccc-x7k2p", second);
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
    let scene = || shop().refused(NEW, NEEDS_HOST, [10, 20]).pod(OLD, 30, None);
    assert_eq!(outcome(scene().reports("Deployment/web", NEEDS_HOST)), Blocked);
    assert_eq!(outcome(scene().workload("Deployment/web", [1, 1], |web| web.updated = Some(0))), Blocked);
    let rolled_back = |web: &mut crate::model::evidence::Workload| (web.updated, web.revision) = (Some(1), Some(3));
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
