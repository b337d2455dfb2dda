//! The report in each of its forms.

use std::fs;

use serde_json::Value;

use crate::harness::*;
use crate::marks;

const FILES: [&str; 4] = ["report.html", "report.md", "report.json", "report.xml"];

fn report(denylens: &Denylens, flags: &[&str]) -> [String; 4] {
    denylens.ok(&[&["report"], flags, &["--output"], &FILES].concat());
    FILES.map(|name| denylens.read(name))
}

/// The cases of a namespace: `F` for one that failed, `S` for one that was skipped, `P` for one that passed.
fn results(junit: &str, namespace: &str) -> String {
    let cases = junit.split("<testcase ").filter(|case| case.contains(&format!(" name=\"{namespace}\"")));
    let letter = |case: &str| [("<failure", 'F'), ("<skipped", 'S')].into_iter().find(|(tag, _)| case.contains(tag));
    cases.map(|case| letter(case).map_or('P', |(_, letter)| letter)).collect()
}

#[test]
fn a_busy_night_leads_with_its_blockers_in_every_form() {
    let [html, markdown, json, junit] = report(&Denylens::with_sample(), &["--until", "2026-10-13"]);
    let json: Value = serde_json::from_str(&json).unwrap();
    assert_eq!(json["verdict"], "2 new blockers, 2 still open in 4.20.0-0.nightly-2026-10-12-151415");
    assert_eq!(cells(&[json["coverage"].clone()], "runs observed_runs unknown_runs stale"), ["40 35 5 false"]);
    assert_eq!(markdown.lines().next().unwrap().trim_matches(['*', ' ']), json["verdict"]);
    for id in cells(&json["findings"].as_array().unwrap()[..4], "id") {
        assert!(html.contains(&id) && markdown.contains(&id), "{id}");
    }
    assert_eq!(results(&junit, "openshift-cluster-machine-approver"), "F");
    assert_eq!(results(&junit, "openshift-multus"), "FP", "Prow calls a test flaky that both failed and passed");
    assert_eq!(results(&junit, "openshift-ingress"), "P");
}

#[test]
fn a_finding_keeps_its_id_from_night_to_night() {
    let denylens = Denylens::with_sample();
    let ids = ["2026-10-12", "2026-10-13"].map(|until| {
        let rows = denylens.rows(&["regressions", "--until", until]);
        rows.into_iter().find(|row| row["workload"] == "service-ca-operator").unwrap()["id"].take()
    });
    assert_eq!(ids[0], ids[1]);
}

#[test]
fn a_quiet_night_is_five_lines() {
    let [_, markdown, ..] = report(&Denylens::with_sample(), &["--until", "2026-10-11"]);
    assert!(markdown.starts_with("**nothing new") && markdown.lines().count() == 5, "{markdown}");
}

#[test]
fn too_little_data_is_never_a_pass() {
    let denylens = Denylens::with_sample();
    for window in [["--since", "2030-01-01"], ["--payload", "4.20.0-0.nightly-2026-10-08-031415"]] {
        let [html, markdown, _, junit] = report(&denylens, &window);
        assert!(html.contains("<h1>Cannot tell") && markdown.starts_with("**insufficient data"), "{markdown}");
        assert!(!results(&junit, "openshift-ingress").contains('P'), "{junit}");
        denylens.run(&[&["report", "--gate"], &window[..]].concat()).expect(4);
    }
}

#[test]
fn an_old_store_is_stale_unless_the_past_was_asked_for() {
    let denylens = Denylens::new();
    denylens.ok(&["ingest", &sample("origin-ci-test")]);
    assert!(denylens.ok(&["report"]).contains("stale"));
    denylens.run(&["report", "--gate", "--release", "4.15"]).expect(4);
    assert!(!denylens.ok(&["report", "--until", "2025-01-01"]).contains("stale"));
}

/// With a store in which `text` is the name of a blocked workload, and the runs' addresses are scripts.
pub fn with_hostile_text(text: &str) -> Denylens {
    let denylens = Denylens::new();
    for (name, path) in files_below(sample(&format!("origin-ci-test/logs/{OLM_JOB}")).as_ref()) {
        let body = String::from_utf8(gunzipped(fs::read(path).unwrap())).unwrap();
        let marked = body.replace("package-server-manager", text).replace("https://prow", "javascript://prow");
        denylens.write(&format!("logs/{OLM_JOB}/{name}"), marked);
    }
    denylens.ok(&["ingest", "logs"]);
    denylens
}

#[test]
fn a_slack_message_mentions_nobody_and_keeps_to_the_limits() {
    let denylens = with_hostile_text("<!channel><@U1>@here");
    denylens.ok(&["report", "--output", "Night.Slack.JSON"]);
    let text = denylens.read("Night.Slack.JSON");
    assert_says(&text, &["&lt;!channel&gt;"]);
    assert!(["<!", "<@", "@here", "javascript"].iter().all(|active| !text.contains(active)), "{text}");
    let message: Value = text.parse().unwrap();
    let blocks = message["blocks"].as_array().unwrap();
    assert_eq!(cells(blocks, "type"), ["header", "section", "section", "context"]);
    assert!(blocks[0]["text"]["text"].as_str().unwrap().len() <= 150 && blocks[2]["text"]["verbatim"] == true);
}

#[test]
fn the_junit_suite_takes_a_name() {
    let [.., junit] = report(&Denylens::with_sample(), &["--junit-suite", "Symptom <Detection>"]);
    assert_says(&junit, &["<testsuite name=\"Symptom &lt;Detection&gt;\" tests="]);
}

#[test]
fn text_from_artifacts_stays_text() {
    let [html, markdown, _, junit] = report(&with_hostile_text(r"<img/src=x>[a](b)|@all\u0007]]>"), &[]);
    assert_says(&html, &["&ltimg/src=x&gt;"]);
    // In a block of code, Markdown takes everything as text.
    let markdown: String = markdown.split("```").step_by(2).collect();
    assert_says(&markdown, &[r"&lt;img/src=x&gt;\[a\](b)\|@"]);
    assert_says(&junit, &["&lt;img/src=x&gt;"]);
    for text in [&html, &markdown, &junit] {
        assert!(
            ["<img", "\x07", "href=\"javascript", "](javascript"].iter().all(|active| !text.contains(active)),
            "{text}"
        );
    }
}

#[test]
fn a_form_that_does_not_exist_writes_nothing() {
    let denylens = Denylens::with_sample();
    assert_says(&denylens.refusal(&["report", "--output", "report.html", "report.pdf"]), &["report.pdf must end in"]);
    assert!(!denylens.path("report.html").exists());
}

#[test]
fn a_pass_speaks_for_pod_security_only_if_all_of_it_was_judged() {
    let (denylens, until) = (marks::ingested(&[("shop/agent", "e2e-aws", "...B")]), marks::day(4));
    for flags in [["--mechanism", "psa"], ["--mode", "warn"]] {
        let [html, ..] = report(&denylens, &[&["--until", &until], &flags[..]].concat());
        assert_says(&html, &["<h1>The gate passes for what the flags select"]);
    }
}

#[test]
fn a_stale_report_passes_no_test() {
    let denylens = marks::ingested(&[("shop/agent", "e2e-aws", "....")]);
    assert_eq!(results(&report(&denylens, &["--until", &marks::day(4)])[3], "shop"), "P");
    assert_eq!(results(&report(&denylens, &[])[3], "shop"), "S");
}
