//! The report in Chromium, from a file and with no network. `AXE_CORE` names axe-core's `axe.min.js`.

use regex::Regex;
use serde_json::{Value, json};

use crate::harness::*;
use crate::marks::{self, day};
use crate::report::with_hostile_text;

const PHONE: u32 = 390;
const DESK: u32 = 1280;

/// The page as Chromium holds it once it has loaded, and what it wrote to its console.
fn open(denylens: &Denylens, page: &str, is_dark: bool) -> (String, Vec<String>) {
    let flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
                 --disable-component-update --disable-sync --enable-logging=stderr --virtual-time-budget=60000 --dump-dom";
    let mut chromium = denylens.program("chromium");
    chromium.args(flags.split(' ')).arg("--host-resolver-rules=MAP * ~NOTFOUND");
    chromium.arg(format!("--user-data-dir={}", denylens.path("profile").display()));
    chromium.arg(format!("--blink-settings=preferredColorScheme={}", u8::from(!is_dark)));
    // Chromium does not start as root with its sandbox on.
    chromium.args((denylens.shell("id -u").out.trim() == "0").then_some("--no-sandbox"));
    let started = chromium.arg(format!("file://{}", denylens.path(page).display())).spawn();
    let ended = Ended::of(started.expect("chromium must be on the PATH")).expect(0);
    (ended.out, ended.err.lines().filter(|line| line.contains(":CONSOLE")).map(str::to_owned).collect())
}

/// `report.html` in a frame, as Spyglass's HTML lens shows it: within a `div`, which voids its content security policy.
struct Lens {
    width: u32,
    is_dark: bool,
    /// Newer versions of the lens escape `&`, and older ones only `"`.
    escapes_ampersands: bool,
}

impl Lens {
    const NEWER: Self = Self { width: DESK, is_dark: false, escapes_ampersands: true };

    /// What the body of an async function returns in the frame.
    fn evaluate(&self, denylens: &Denylens, body: &str) -> Value {
        let script = format!(
            "addEventListener('load', async () => {{
                 const result = await (async () => {{ {body} }})().catch(String);
                 parent.document.querySelector('output').textContent = encodeURIComponent(JSON.stringify(result));
             }})"
        );
        denylens.write("probe.js", script);
        let probe = format!("<script src=\"file://{}\"></script>", denylens.path("probe.js").display());
        let content = format!("<div id=\"wrapper\">{}</div>{probe}", denylens.read("report.html"));
        let content = if self.escapes_ampersands { content.replace('&', "&amp;") } else { content };
        let frame =
            format!("<iframe width={} height=900 srcdoc=\"{}\"></iframe>", self.width, content.replace('"', "&quot;"));
        denylens.write("lens.html", format!("<!doctype html><meta charset=utf-8><output></output>{frame}"));
        let (page, console) = open(denylens, "lens.html", self.is_dark);
        let result = page.split_once("<output>").unwrap().1.split_once("</output>").unwrap().0;
        let result = percent_encoding::percent_decode_str(result).decode_utf8().unwrap();
        serde_json::from_str(&result).unwrap_or_else(|_| panic!("the script did not finish: {console:?}"))
    }
}

/// The sample's last night, with a waiver whose address is long.
fn busy_night() -> Denylens {
    let denylens = Denylens::with_sample();
    let bug = format!("https://issues.example/{}", "browse".repeat(25));
    denylens.write(
        "known.toml",
        format!("[[known]]\nsignature = 'openshift-monitoring'\nbug = '{bug}'\nexpires = 2099-01-01"),
    );
    denylens.ok(&[
        "report",
        "--until",
        "2026-10-13",
        "--known",
        "known.toml",
        "--output",
        "report.html",
        "report.json",
    ]);
    denylens
}

fn sample_night(flags: &[&str]) -> Denylens {
    let denylens = Denylens::with_sample();
    denylens.ok(&[&["report", "--output", "report.html"], flags].concat());
    denylens
}

#[test]
#[ignore = "needs Chromium"]
fn the_page_logs_nothing_and_links_only_to_stored_runs() {
    let denylens = busy_night();
    let (page, console) = open(&denylens, "report.html", false);
    assert_eq!(console, [""; 0]);
    let runs = denylens.sql("select url from runs");
    let run_link = Regex::new(r#"href="([^"]*/view/gs/[^"]*)""#).unwrap();
    let links: Vec<_> = run_link.captures_iter(&page).map(|link| link[1].to_owned()).collect();
    assert!(links.len() > 10 && links.iter().all(|link| runs.contains(link)), "{links:?}");

    // The console is really being read: another script is refused there.
    denylens.write("scripted.html", denylens.read("report.html").replace("<main>", "<script>1</script><main>"));
    assert_says(&open(&denylens, "scripted.html", false).1.concat(), &["Content Security Policy"]);
}

#[test]
#[ignore = "needs Chromium and axe-core"]
fn axe_finds_nothing_serious_at_either_width_in_light_and_dark() {
    let axe = std::fs::read_to_string(std::env::var("AXE_CORE").expect("AXE_CORE must name axe.min.js")).unwrap();
    let audit = format!(
        "(0, eval)({});
         document.querySelectorAll('details').forEach(details => details.open = true);
         const {{ violations, passes }} = await axe.run(document);
         const serious = violations.filter(rule => ['serious', 'critical'].includes(rule.impact));
         return {{
             serious: serious.map(rule => rule.id + ': ' + rule.nodes[0].html + rule.nodes[0].failureSummary),
             checked_contrast: passes.some(rule => rule.id == 'color-contrast'),
             is_dark: matchMedia('(prefers-color-scheme: dark)').matches,
         }};",
        json!(axe)
    );
    let every_look = [(DESK, false), (DESK, true), (PHONE, false), (PHONE, true)];
    for (denylens, looks) in [
        (busy_night(), &every_look[..]),
        (sample_night(&["--until", "2026-10-11"]), &every_look[1..3]),
        (sample_night(&["--release", "4.9"]), &every_look[1..3]),
    ] {
        for (width, is_dark) in looks.iter().copied() {
            let result = Lens { width, is_dark, ..Lens::NEWER }.evaluate(&denylens, &audit);
            assert_eq!(result, json!({"serious": [], "checked_contrast": true, "is_dark": is_dark}), "at {width} px");
        }
    }
}

#[test]
#[ignore = "needs Chromium"]
fn on_a_phone_the_trends_show_and_a_long_waiver_fits() {
    let measure = "document.querySelectorAll('details').forEach(details => details.open = true);
         const trends = [...document.querySelectorAll('.trend')];
         const { scrollWidth, clientWidth } = document.documentElement;
         return {
             overflow: scrollWidth - clientWidth,
             shows_trends: trends.length > 0 && trends.every(trend => trend.getBoundingClientRect().width >= 50),
             shows_waiver: document.body.innerText.includes('browsebrowse'),
         };";
    let result = Lens { width: PHONE, ..Lens::NEWER }.evaluate(&busy_night(), measure);
    assert_eq!(result, json!({"overflow": 0, "shows_trends": true, "shows_waiver": true}));
}

#[test]
#[ignore = "needs Chromium"]
fn the_keyboard_reaches_every_section_in_a_few_stops() {
    let jobs: Vec<_> = (0..10).map(|number| format!("e2e-aws-{number}")).collect();
    let denylens =
        marks::ingested(&jobs.iter().map(|job| ("shop/agent", job.as_str(), "....BBBBBBBBBB")).collect::<Vec<_>>());
    denylens.ok(&["report", "--until", &day(14), "--output", "report.html"]);
    let walk = "const stops = [...document.querySelectorAll('a[href], summary')].filter(stop => stop.tabIndex >= 0 && stop.checkVisibility());
         const sections = [...document.querySelectorAll('main > section')];
         return { stops: stops.length, to_sections: sections.map(section => stops.findIndex(stop => stop.hash == '#' + section.id) + 1) };";
    let result = Lens::NEWER.evaluate(&denylens, walk);
    assert_eq!(result["to_sections"], json!([1, 2, 3, 4, 5, 6]));
    assert!(result["stops"].as_u64().unwrap() < 25, "the grid's 100 links must be no stops: {result}");
}

#[test]
#[ignore = "needs Chromium"]
fn in_the_lens_a_link_stays_on_the_page_and_unfolds_its_target() {
    let follow =
        "const link = document.querySelector('.ranking a'), target = document.querySelector(link.getAttribute('href'));
         const was_visible = target.checkVisibility();
         link.click();
         await new Promise(resolve => setTimeout(resolve, 500));
         return [was_visible, target.checkVisibility(), location.href.startsWith('about:srcdoc#ns-')];";
    assert_eq!(Lens::NEWER.evaluate(&busy_night(), follow), json!([false, true, true]));
}

#[test]
#[ignore = "needs Chromium"]
fn in_every_version_of_the_lens_text_stays_text() {
    let hostile = "<img/src=x></pre><!--&lt;b>&#60;i>&amp<imes;";
    let denylens = with_hostile_text(hostile);
    denylens.ok(&["report", "--output", "report.html"]);
    let read = "return [document.querySelectorAll('img').length, document.querySelector('.card h3').textContent];";
    for escapes_ampersands in [false, true] {
        let result = Lens { escapes_ampersands, ..Lens::NEWER }.evaluate(&denylens, read);
        assert_eq!(result[0], 0);
        assert_says(result[1].as_str().unwrap(), &[hostile]);
    }
}
