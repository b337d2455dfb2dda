use super::*;

/// One signature's history. Each job has a mark for each payload: `.` clean, `h` healed, `B` blocked, `u` seen with an
/// unknown outcome, and a space for no known run.
fn history(jobs: &[&str]) -> History {
    let (mut known, mut cells) = (Vec::new(), Vec::new());
    for (job, marks) in (0..).zip(jobs) {
        for (step, mark) in (0..).zip(marks.chars()).filter(|(_, mark)| *mark != ' ') {
            known.push((step, job, 1));
            let (blocked, undecided) = ((mark == 'B').into(), (mark == 'u').into());
            cells.extend((mark != '.').then_some(Cell { step, job, seen: 1, blocked, undecided, in_unknown_runs: 0 }));
        }
    }
    let step = |step: usize| Step {
        name: step.to_string(),
        time: crate::model::Time::from_timestamp(step as i64 * 43_200, 0),
    };
    let names = (0..jobs.len()).map(|job| job.to_string()).collect();
    History::new((0..jobs[0].len()).map(step).collect(), names, vec!["signature".to_owned()], known, vec![cells])
}

fn judged(jobs: &[&str]) -> Judgement {
    judge(&history(jobs), jobs[0].len() - 1)
}

fn verdict(jobs: &[&str]) -> Option<Verdict> {
    judged(jobs).findings.pop().map(|finding| finding.verdict)
}

fn status(jobs: &[&str]) -> Status {
    flakes(&history(jobs), 0..jobs[0].len(), &judged(jobs).tracked, true)[0].status
}

#[test]
fn one_good_run_and_one_bad_run_are_enough() {
    let finding = judged(&[".B"]).findings.remove(0);
    assert_eq!(
        (finding.verdict, finding.counts.p_value, finding.fails_gate()),
        (Verdict::NewBlocking, Some(0.5), true)
    );
}

#[test]
fn each_verdict_has_its_rule() {
    assert_eq!(verdict(&["h.h..hBB"]), Some(Verdict::NowBlocking));
    assert_eq!(verdict(&["B........B", "h........B", ".........B", ".........B"]), Some(Verdict::BlocksMore));
    assert_eq!(verdict(&["h........h", ".........h", ".........h", ".........h"]), Some(Verdict::FlakesMore));
    assert_eq!(verdict(&["....", "   B"]), Some(Verdict::NoBaseline));
    assert_eq!(verdict(&["...h"]), Some(Verdict::Watch));
    assert_eq!(verdict(&["h.h.hhhB"]), Some(Verdict::Watch));
    assert_eq!(verdict(&["h.h..h.h"]), None);
}

#[test]
fn an_unknown_outcome_is_on_neither_side_of_a_rate_of_blocks() {
    let counts = judged(&["u..u..BB"]).findings[0].counts;
    assert_eq!((counts.sample_hits, counts.sample_runs, counts.baseline_hits, counts.baseline_runs), (2, 2, 0, 4));
}

#[test]
fn without_a_matched_job_nothing_is_known() {
    let judgement = judged(&["... ", "   ."]);
    assert_eq!((judgement.has_matched_job, judgement.unreported_jobs), (false, vec![0]));
}

#[test]
fn a_job_that_is_absent_from_the_baseline_borrows_its_last_runs() {
    let rare = |gap: usize| format!("....{}B", " ".repeat(gap));
    let finding = judged(&[&rare(25)]).findings.remove(0);
    assert_eq!((finding.verdict, finding.counts.baseline_runs), (Verdict::NewBlocking, 3));
    assert_eq!(verdict(&[&rare(70)]), Some(Verdict::NoBaseline), "but not from over 30 days ago");
}

#[test]
fn a_finding_stays_open_after_it_would_have_entered_its_baseline() {
    let finding = judged(&[&format!("....{}", "B".repeat(30))]).findings.remove(0);
    assert_eq!((finding.verdict, finding.counts.baseline_hits), (Verdict::NewBlocking, 0));
    assert_eq!(finding.onset.map(|onset| onset.first_bad), Some(4));
}

#[test]
fn payloads_without_a_run_widen_the_onset() {
    let onset = judged(&["........  BB", "............"]).findings.remove(0).onset;
    assert_eq!(onset, Some(Onset { first_bad: 10, range: 6..=10, last_good: Some(7) }));
    assert_eq!(judged(&["..........BB", "............"]).findings.remove(0).onset.unwrap().range, 8..=10);
}

#[test]
fn a_finding_recovers_is_fixed_and_returns() {
    let recovering = judged(&["...BB.."]).findings.remove(0);
    assert_eq!((recovering.fails_gate(), recovering.recovery.map(|recovery| recovery.runs_needed)), (false, Some(1)));
    assert_eq!(verdict(&["...BB..."]), None);
    assert!(judged(&["...BB....B"]).findings[0].fails_gate());
    assert_eq!(
        ["...BB..", "...BB...", "...BB....B"].map(|marks| status(&[marks])),
        [Status::Recovering, Status::Fixed, Status::Returned]
    );
}

#[test]
fn absence_is_not_a_fix() {
    let jobs = ["...BB   ", "........"];
    assert_eq!((judged(&jobs).findings[0].status, status(&jobs)), (Status::Unverified, Status::Unverified));
}

#[test]
fn each_flake_status_has_its_rule() {
    let expected =
        [("hBBB", Status::Permafail), ("hhh.h", Status::Chronic), ("h..h.", Status::Flaky), ("..h..", Status::Once)];
    assert_eq!(expected.map(|(marks, _)| (marks, status(&[marks]))), expected);
}

#[test]
fn gone_needs_the_job_to_have_run_again() {
    let gone =
        |jobs: &[&str]| judge_pair(&history(jobs)).findings.iter().any(|finding| finding.verdict == Verdict::Gone);
    assert_eq!([gone(&["B."]), gone(&["B ", ".."])], [true, false]);
}

mod suspects {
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
}
