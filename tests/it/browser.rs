//! The report in Chromium, from a file and with no network.

use regex::Regex;

use crate::harness::*;
use crate::minio::say_skipped;

/// The page as Chromium holds it once it has loaded, and what it wrote to its console.
fn open(denylens: &Denylens, page: &str) -> Option<(String, Vec<String>)> {
    let flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
                 --disable-component-update --disable-sync --enable-logging=stderr --dump-dom";
    let mut chromium = denylens.program("chromium");
    chromium.args(flags.split(' ')).arg("--host-resolver-rules=MAP * ~NOTFOUND");
    chromium.arg(format!("--user-data-dir={}", denylens.path("profile").display()));
    // Chromium does not start as root with its sandbox on.
    chromium.args((denylens.shell("id -u").out.trim() == "0").then_some("--no-sandbox"));
    let started = chromium.arg(format!("file://{}", denylens.path(page).display())).spawn();
    let ended = Ended::of(started.inspect_err(|_| say_skipped("the report in a browser", "chromium")).ok()?).expect(0);
    Some((ended.out, ended.err.lines().filter(|line| line.contains(":CONSOLE")).map(str::to_owned).collect()))
}

#[test]
fn the_page_shows_its_findings_and_links_and_logs_nothing() {
    let denylens = Denylens::with_sample();
    denylens.ok(&["report", "--output", "report.html", "report.json"]);
    let Some((page, console)) = open(&denylens, "report.html") else { return };
    assert_eq!(console, [""; 0]);

    let report: serde_json::Value = serde_json::from_str(&denylens.read("report.json")).unwrap();
    let blockers: Vec<_> =
        report["findings"].as_array().unwrap().iter().filter(|row| row["fails_gate"] == true).collect();
    assert_eq!(blockers.len(), 3);
    for finding in blockers {
        let text = |pointer: &str| finding.pointer(pointer).unwrap().as_str().unwrap();
        let card = page.split("<article ").find(|card| card.starts_with(&format!("id=\"{}\"", text("/id")))).unwrap();
        assert_says(card, &[text("/signature"), text("/verdict"), "class=\"blocked\"", "class=\"clean\""]);
        for link in ["/first_bad_run", "/last_good_run", "/suspects/0/compare_url"] {
            assert_says(card, &[&format!("href=\"{}\"", text(link))]);
        }
    }
    let runs = denylens.sql("select url from runs");
    for link in Regex::new(r#"href="([^"]*/view/gs/[^"]*)""#).unwrap().captures_iter(&page) {
        assert!(runs.contains(&link[1].to_owned()), "{} is no stored run", &link[1]);
    }

    // The console is really being read: a script is refused there.
    denylens.write("scripted.html", denylens.read("report.html").replace("<main>", "<script>1</script><main>"));
    assert_says(&open(&denylens, "scripted.html").unwrap().1.concat(), &["Content Security Policy"]);
}
