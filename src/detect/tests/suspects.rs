//! Whom a finding is blamed on.

use crate::detect::suspects::{ImageChange, Victim, rank};
use crate::model::rows::PullRequest;

fn ranked(victim: &Victim, images: &[&str], changes: &[&PullRequest]) -> Vec<(String, i64)> {
    let change = |image: &&str| ImageChange {
        image: (*image).to_owned(),
        repo: Some(format!("o/{image}")),
        from_commit: Some("a".to_owned()),
        to_commit: Some("b".to_owned()),
    };
    let found = rank(victim, &Vec::from_iter(images.iter().map(change)), changes);
    found.into_iter().map(|suspect| (suspect.repo, suspect.score)).collect()
}

fn dns() -> Victim<'static> {
    Victim { namespace: "openshift-dns", workload: "dns-default", component: Some("coredns"), ..Victim::default() }
}

#[test]
fn the_machinery_outranks_the_owner_only_in_an_incident() {
    let images = ["cli", "coredns", "hyperkube"];
    assert_eq!(ranked(&dns(), &images, &[]), [("o/coredns".into(), 40), ("o/hyperkube".into(), 20)]);
    assert_eq!(ranked(&Victim { in_incident: true, ..dns() }, &images, &[])[0], ("o/hyperkube".into(), 50));
}

#[test]
fn pull_requests_and_platforms_add_and_take_points() {
    let change = |repo: &str, subject: &str| PullRequest {
        payload: String::new(),
        repo: repo.to_owned(),
        number: None,
        subject: subject.to_owned(),
        url: None,
    };
    let changes = [
        change("o/cli", "Tighten SCC"),
        change("o/aws-dns", "Move dns-default"),
        change("o/gcp-dns", "Move dns-default"),
    ];
    let victim = Victim { platforms: ["aws"].into(), ..dns() };
    let found = ranked(&victim, &["cli", "aws-dns", "gcp-dns"], &Vec::from_iter(&changes));
    assert_eq!(found, [("o/aws-dns".into(), 50), ("o/cli".into(), 20)]);
}

#[test]
fn what_changed_between_the_runs_points_at_whoever_ships_it() {
    let images = ["coredns", "cluster-config-api"];
    let of_owner = ranked(&Victim { manifests_changed: true, ..dns() }, &images, &[]);
    assert_eq!(of_owner, [("o/coredns".into(), 60), ("o/cluster-config-api".into(), 20)]);
    let of_cluster = ranked(&Victim { default_level_changed: true, ..dns() }, &images, &[]);
    assert_eq!(of_cluster, [("o/cluster-config-api".into(), 50), ("o/coredns".into(), 40)]);
}
