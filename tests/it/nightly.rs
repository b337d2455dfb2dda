//! A release lead's morning: what changed, and the way from a finding to its fix, its bug and its waiver.

use regex::Regex;
use serde_json::Value;

use crate::harness::*;
use crate::marks::{self, Marks, day, payload};

const AWS: &str = "e2e-aws-ovn";
const GCP: &str = "e2e-gcp-ovn";

/// Sixteen payloads, on the last of which one blocker is new, one is old, one is back and one is fixed.
const MORNING: [Marks; 6] = [
    ("openshift-dns/old", AWS, ".....BBBBBBBBBBB"),
    ("openshift-dns/fresh", AWS, "...............B"),
    ("openshift-etcd/mended", AWS, ".........BBBB..."),
    ("openshift-etcd/relapsed", AWS, "..BBBB.........B"),
    ("openshift-console/flaky", GCP, "..h....h..h...h."),
    ("openshift-ingress/router", GCP, "...............?"),
];

struct Night {
    html: String,
    markdown: String,
    json: Value,
    slack: Value,
}

impl Night {
    fn of(denylens: &Denylens, flags: &[&str]) -> Self {
        let files = ["r.html", "r.md", "r.json", "r.slack.json"];
        denylens.ok(&[&["report"], flags, &["--output"], &files].concat());
        let [html, markdown, json, slack] = files.map(|name| denylens.read(name));
        Self { html, markdown, json: json.parse().unwrap(), slack: slack.parse().unwrap() }
    }

    fn rows(&self, key: &str, columns: &str) -> Vec<String> {
        cells(self.json[key].as_array().unwrap(), columns)
    }

    fn id(&self, workload: &str) -> &str {
        let changes = self.json["changes"].as_array().unwrap();
        changes.iter().find(|row| row["workload"] == workload).unwrap()["id"].as_str().unwrap()
    }

    /// The markup of the element with this id, up to the first `end` tag.
    fn part(&self, id: &str, end: &str) -> &str {
        let from = self.html.find(&format!(" id=\"{id}\"")).unwrap_or_else(|| panic!("the page has no #{id}"));
        self.html[from..].split(&format!("</{end}>")).next().unwrap()
    }

    fn card(&self, workload: &str) -> String {
        text_of(self.part(self.id(workload), "article"))
    }
}

/// Markup without its tags, and with single spaces.
fn text_of(markup: &str) -> String {
    Regex::new("<[^>]*>").unwrap().replace_all(markup, " ").split_whitespace().collect::<Vec<_>>().join(" ")
}

fn morning() -> (Denylens, Night) {
    let denylens = marks::ingested(&MORNING);
    let night = Night::of(&denylens, &["--until", &day(16)]);
    (denylens, night)
}

#[test]
fn the_top_says_whether_to_ship_how_far_to_trust_that_and_what_changed() {
    let (_, night) = morning();
    let verdict = format!("1 new blocker, 1 back, 1 still open, 1 fixed in {}", payload(15));
    let top =
        ["Do not ship: 3 blockers fail the gate", &verdict, "Judged on 1 of its 2 runs; the rest could hide a blocker"];
    for form in [night.html.split("</header>").next().unwrap(), &night.markdown, &night.slack.to_string()] {
        assert_says(form, &top);
    }
    assert_eq!(night.rows("changes", "workload change"), ["fresh new", "relapsed back", "old open", "mended fixed"]);
    assert_says(&text_of(night.part("changes", "section")), &["open openshift-dns/old dns · opened 10 days ago"]);
    assert_eq!(night.markdown.lines().find(|line| line.starts_with('#')), Some("### Since the day before"));
}

#[test]
fn a_pass_does_not_hide_a_workload_that_is_blocked() {
    let denylens = marks::ingested(&[("shop/agent", AWS, "BBBBBB"), ("shop/web", GCP, "......")]);
    let answer = |flags: &[&str]| Night::of(&denylens, &[&["--until", &day(6)], flags].concat()).json["answer"].take();
    assert_eq!(answer(&[]), "The gate passes, but 1 workload is still blocked");
    assert_eq!(answer(&["--platform", "gcp"]), "The gate passes for what the flags select");
}

#[test]
fn a_blocker_has_its_owner_onset_message_cause_fix_and_commit_ranges() {
    let night = Night::of(&Denylens::with_sample(), &["--until", "2026-10-13"]);
    let findings = night.json["findings"].as_array().unwrap();
    let suspect = &findings.iter().find(|row| row["workload"] == "node-exporter").unwrap()["suspects"][0];
    let range = ["from_commit", "to_commit"].map(|end| &suspect[end].as_str().unwrap()[..9]).join("..");
    let wanted = [
        "monitoring",
        "First bad 2026-10-12-031415",
        "unable to validate",
        "Cause: ",
        "oc adm policy add-scc-to-user",
        &range,
    ];
    assert_says(&night.card("node-exporter"), &wanted);
    assert_says(&night.markdown, &wanted);
}

#[test]
fn more_than_ten_jobs_are_summed_up_by_platform_and_none_is_left_out() {
    let jobs: Vec<_> = (0..11).map(|number| format!("e2e-aws-{number}-techpreview")).collect();
    let mut rows: Vec<Marks> = jobs.iter().map(|job| ("shop/agent", job.as_str(), "....BB")).collect();
    rows.extend([("shop/agent", "e2e-vsphere-techpreview", "....B."), ("shop/agent", GCP, "......")]);
    let card = Night::of(&marks::ingested(&rows), &["--until", &day(6)]).card("agent");
    assert_says(&card, &["aws (11 jobs, 22 of 22 runs), vsphere (1 job, 1 of 2 runs); only techpreview"]);
    assert_says(
        &card,
        &["aws: 11 affected jobs ✓ ✓ ✓ ✓ ✕ ✕", "vsphere: 1 affected job ✓ ✓ ✓ ✓ ✕ ✓", "gcp: 1 other job ✓"],
    );
    assert_says(&card, &jobs.iter().map(String::as_str).collect::<Vec<_>>());
}

#[test]
fn a_blocker_has_one_story_and_each_denominator_is_explained() {
    let (_, night) = morning();
    assert_says(
        &night.card("old"),
        &["Blocked in 11 of 11 runs of the one job that it affects", "affected or not: blocked in 11/21"],
    );
    let flakes = text_of(night.part("flakes", "section"));
    assert!(flakes.contains("openshift-console/flaky/scc") && !flakes.contains("openshift-dns"), "{flakes}");
    assert_says(&flakes, &["the runs of the jobs in which each has occurred"]);
    assert_says(night.part("rankings", "section"), &["the runs of all jobs over the whole window"]);
}

#[test]
fn a_grid_has_dates_jobs_and_a_legend() {
    let (_, night) = morning();
    let grid = "Job Jun 3 4 5 6 7 8 9 10 11 12 13 14 15 16 nightly-4.20-e2e-aws-ovn ✓ ✓ ✓ ✕ ✕ ✕ ✕ ✕ ✕ ✕ ✕ ✕ ✕ ✕ \
                nightly-4.20-e2e-gcp-ovn ✓ ✓ ✓ ✓ ✓ ✓ ✓ ✓ ✓ ✓ ✓ ✓ ✓ ?";
    assert_says(&night.card("old"), &[grid, "✕ blocked", "✓ clean", "? could not be judged"]);
}

#[test]
fn a_namespace_leads_from_a_ranking_or_the_flakes_to_its_workloads() {
    let (_, night) = morning();
    for section in ["rankings", "flakes"] {
        assert_says(night.part(section, "section"), &["href=\"#ns-openshift-console\""]);
    }
    let entry = night.part("ns-openshift-console", "details");
    assert_says(
        entry,
        &["<h3>flaky</h3>", "unable to validate", "<dt>Fix<dd><p>", "href=\"https://prow.example/view/gs/"],
    );
    assert_says(night.part("ns-openshift-dns", "details"), &[&format!("href=\"#{}\"", night.id("old"))]);
    for link in Regex::new("href=\"#([^\"]*)\"").unwrap().captures_iter(&night.html) {
        assert_eq!(night.html.matches(&format!(" id=\"{}\"", &link[1])).count(), 1, "{}", &link[0]);
    }
}

#[test]
fn every_namespace_is_on_the_page_as_affected_or_as_clean() {
    let workloads: Vec<_> = (0..30).map(|number| format!("team-{number}/agent")).collect();
    let mut rows: Vec<Marks> = workloads.iter().map(|workload| (workload.as_str(), AWS, "hh")).collect();
    rows.push(("spotless/agent", AWS, ".."));
    let night = Night::of(&marks::ingested(&rows), &["--until", &day(2)]);
    for number in 0..30 {
        assert_says(night.part(&format!("ns-team-{number}"), "details"), &["<h3>agent</h3>"]);
    }
    let clean = text_of(night.part("clean", "details"));
    assert!(clean.contains("1 clean namespace") && clean.ends_with(" spotless"), "{clean}");
}

#[test]
fn the_worst_namespaces_and_the_arrows_agree_with_the_table() {
    // From the first week to the second, `rare` is blocked more and affected less.
    let denylens = marks::ingested(&[("rare/agent", AWS, "hhhhhhh..B...."), ("often/agent", AWS, "h......hhhhhh.")]);
    let night = Night::of(&denylens, &["--since", &day(7), "--until", &day(14)]);
    assert_says(
        &text_of(night.part("rankings", "section")),
        &[
            "Most blocked: rare, in 1 of 7 runs. Most affected: often, in 6 of 7 runs.",
            "rare 1 of 7 14% ▲ from 0% 1 of 7 14% ▼ from 100%",
            "often 0 of 7 0% as before 6 of 7 86% ▲ from 14%",
        ],
    );
}

#[test]
fn a_release_that_the_store_lacks_gets_what_was_asked_what_is_stored_and_what_to_run() {
    let night = Night::of(&marks::ingested(&[("shop/agent", AWS, "...")]), &["--release", "4.9"]);
    let told = ["No stored run matches --release 4.9.", "The store has 3 runs of 4.20 (2026-06-01 to 2026-06-03)."];
    assert_says(&night.slack.to_string(), &told);
    for form in [&night.html, &night.markdown] {
        assert_says(form, &told);
        assert_says(form, &["denylens ingest --since 10d", "-4.9-*", "denylens report --release 4.20"]);
    }
}

#[test]
fn a_night_of_five_thousand_runs_stays_small_and_says_what_it_left_out() {
    let names: Vec<_> = (0..1000)
        .map(|number| (format!("team-{number}/{}", "agent".repeat(12)), format!("e2e-aws-{number}")))
        .collect();
    let rows: Vec<Marks> = names.iter().map(|(workload, job)| (workload.as_str(), job.as_str(), "...BB")).collect();
    let night = Night::of(&marks::ingested(&rows), &["--until", &day(5)]);
    assert_eq!((night.json["coverage"]["runs"].as_u64(), night.rows("changes", "id").len()), (Some(5000), 1000));
    assert!(night.html.len() < 3_000_000, "{} bytes", night.html.len());
    assert_says(&night.html, &["600 more left out, to keep the page small", " id=\"ns-team-999\""]);
    assert!(night.markdown.len() < 65_536 && night.markdown.contains("For the other 900"));
    let blocks = night.slack["blocks"].as_array().unwrap();
    assert!(blocks.len() <= 50 && night.slack.to_string().len() < 13_000, "{}", night.slack);
    assert_says(&night.slack.to_string(), &["The page has 988 more."]);
}

#[test]
fn an_id_explains_its_finding_and_writes_its_bug() {
    let (denylens, night) = morning();
    let id = night.id("old");
    assert_eq!(cells(&denylens.rows(&["explain", id]), "workload outcome"), ["old blocked"; 11]);
    let shown = denylens.ok(&["explain", &format!("report.html#{}", id.to_uppercase())]);
    assert_says(
        &shown,
        &["openshift-dns/old/scc", "opened 10 days ago", "add-scc-to-user", &format!("denylens bug {id}")],
    );

    let bug = denylens.ok(&["bug", id]);
    assert_eq!(bug.lines().next(), Some("# openshift-dns/old cannot get its pods in 4.20.0-0.nightly (scc)"));
    assert_says(
        &bug,
        &["[first bad run](https://prow.example/", "First bad 2026-06-06", "unable to validate", "add-scc-to-user"],
    );
    let reproduce = bug.lines().find(|line| line.starts_with("denylens regressions")).unwrap();
    assert_says(&denylens.shell(reproduce).expect(0).out, &["openshift-dns/old/scc"]);
    for command in ["explain", "bug"] {
        assert_says(&denylens.refusal(&[command, "0123456789ab"]), &["the store has no finding 0123456789ab"]);
    }
    assert_says(&denylens.refusal(&["bug", "old"]), &["12 hexadecimal digits"]);
}

#[test]
fn the_id_of_an_old_report_still_works() {
    let denylens = marks::ingested(&[("shop/agent", AWS, "....BBBB............")]);
    let night = Night::of(&denylens, &["--until", &day(6)]);
    let ended = denylens.run(&["bug", night.id("agent")]).expect(0);
    assert_says(&ended.err, &["is no longer open", &payload(7)]);
    assert_says(&ended.out, &["Blocked in 4 of 4 runs"]);
}

#[test]
fn a_waiver_takes_one_finding_out_of_the_gate_and_can_go_once_that_is_fixed() {
    let (denylens, night) = morning();
    denylens.write("known.toml", "# Ask before you add one.\n");
    for (workload, status) in [("old", 1), ("old", 1), ("mended", 1), ("relapsed", 1), ("fresh", 0)] {
        denylens.ok(&[
            "waive",
            night.id(workload),
            "--bug",
            "https://issues.example/1",
            "--for",
            "2w",
            "--known",
            "known.toml",
        ]);
        denylens.run(&["regressions", "--gate", "--known", "known.toml"]).expect(status);
    }
    let (file, today) = (denylens.read("known.toml"), chrono::Utc::now().date_naive().max(day(15).parse().unwrap()));
    assert!(file.starts_with("# Ask before") && file.matches("[[known]]").count() == 4, "{file}");
    assert_says(&file, &[&format!("since = {today}\nexpires = {}\n", today + chrono::Days::new(14))]);

    let night = Night::of(&denylens, &["--until", &day(16), "--known", "known.toml"]);
    assert_eq!(night.json["answer"], "The gate passes, but 3 workloads are still blocked");
    for form in [&night.html, &night.markdown] {
        assert_says(form, &["The waiver of openshift-etcd/mended/scc can go: it is fixed."]);
    }
}

#[test]
fn a_waiver_that_cannot_be_added_leaves_the_file_as_it_was() {
    let (denylens, night) = morning();
    denylens.write("other.toml", "[package]\n");
    let waive =
        |length, file| denylens.refusal(&["waive", night.id("old"), "--bug", "B-1", "--for", length, "--known", file]);
    assert_says(&waive("14d", "other.toml"), &["other.toml is not a file of known signatures"]);
    assert_says(&waive("soon", "new.toml"), &["a duration such as 14d"]);
    assert!(denylens.read("other.toml") == "[package]\n" && !denylens.path("new.toml").exists());
}

#[test]
fn a_payload_is_explained_once_for_each_signature_and_by_its_failed_jobs() {
    let denylens = marks::ingested(&[
        ("shop/agent", AWS, "...B"),
        ("shop/agent", GCP, "...h"),
        ("shop/web", GCP, "...h"),
        ("shop/web", "e2e-metal", "...?"),
    ]);
    assert_eq!(cells(&denylens.rows(&["explain", &payload(3)]), "workload outcome"), ["agent blocked", "web healed"]);
    assert_says(
        &text_of(&denylens.ok(&["explain", &payload(3)])),
        &[
            "2 jobs failed. A workload was blocked in 1 of them.",
            "e2e-aws-ovn: blocked shop/agent/scc",
            "e2e-metal: could not be read",
            "Seen in 2 of 2 runs: 1 blocked, 1 healed.",
        ],
    );
    assert_says(&denylens.refusal(&["explain", &payload(4)]), &["has no run of the payload", "the nearest are"]);
}
