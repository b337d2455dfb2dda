//! The README and the docs stay true, because their examples are run against the sample.
//!
//! - `console`: each `$` line is run, and must print what follows it. `...` stands for any text.
//! - `sh` and `yaml`: they need a network, so only the flags of their denylens commands are checked.
//! - `sql`: it must give rows.
//! - `denial`: `parse` must find a denial in it, and name its namespace and workload.
//! - `toml`: it is saved under the name in its first line, for the commands that follow.

use std::fs;

use regex::Regex;

use crate::harness::*;

fn pages() -> Vec<(String, String)> {
    let docs = files_below(&project("docs")).into_iter().map(|(name, _)| format!("docs/{name}"));
    let names = docs.filter(|name| name.ends_with(".md")).chain(["README.md".to_owned()]);
    names.map(|name| (name.clone(), fs::read_to_string(project(&name)).unwrap())).collect()
}

/// The README's commands go through cargo, which has built the binary by now.
fn with_binary(line: &str) -> String {
    line.replace("cargo run --locked --", "denylens")
}

fn run_transcript(denylens: &Denylens, transcript: &str) {
    for step in format!("\n{transcript}").split("\n$ ").skip(1) {
        let (line, expected) = step.split_once('\n').unwrap_or((step, ""));
        let shown = denylens.shell(&format!("{{ {}; }} 2>&1", with_binary(line))).expect(0).out;
        // Markdown breaks a line with two spaces at its end, which a page cannot show.
        let shown = shown.replace("  \n", "\n");
        let pattern = expected.trim().split("...").map(regex::escape).collect::<Vec<_>>().join(".*");
        let fits = Regex::new(&format!("(?s)^{pattern}$")).unwrap().is_match(shown.trim());
        assert!(fits, "$ {line}\nprints:\n{shown}\ninstead of:\n{expected}");
    }
}

fn check_flags(denylens: &Denylens, script: &str) {
    let command = Regex::new(r"(?m)(?:^ *|\| |run: )(denylens [^|&;>#\n]*)").unwrap();
    for found in command.captures_iter(&with_binary(&script.replace("\\\n", ""))) {
        denylens.shell(&format!("{} --help", &found[1])).expect(0);
    }
}

#[test]
fn every_example_holds() {
    let block = Regex::new(r"(?ms)^```(\w*)[^\n]*\n(.*?)^```$").unwrap();
    for (name, page) in pages() {
        // The README makes its own store, as its reader does.
        let denylens =
            if name == "README.md" { Denylens::new() } else { Denylens::with_sample() }.with("COLUMNS", "100");
        denylens.shell(&format!("ln -s '{}'/{{sample-data,examples,recipes}} .", project("").display())).expect(0);
        for (_, [language, text]) in block.captures_iter(&page).map(|found| found.extract()) {
            match language {
                "console" => run_transcript(&denylens, text),
                "sh" | "yaml" => check_flags(&denylens, text),
                "sql" => assert!(!denylens.sql(text).is_empty(), "{text}"),
                "toml" => denylens.write(text.lines().next().unwrap().trim_start_matches("# "), text),
                "denial" => {
                    denylens.write("example", text);
                    assert_eq!(
                        cells(&denylens.rows(&["parse", "example"]), "namespace workload"),
                        ["shop agent"],
                        "{text}"
                    );
                }
                _ => {}
            }
        }
    }
}

/// The anchors that GitHub gives a page's headings.
fn anchors(page: &str) -> Vec<String> {
    let headings = page.lines().filter(|line| line.starts_with('#')).map(|line| line.trim_start_matches('#').trim());
    let is_left_out = |c: char| !c.is_alphanumeric() && !" -_".contains(c);
    headings.map(|heading| heading.to_lowercase().replace(is_left_out, "").replace(' ', "-")).collect()
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let link = Regex::new(r"\]\(([^):#]*)(?:#([^)]+))?\)").unwrap();
    for (name, page) in pages() {
        for found in link.captures_iter(&page) {
            let file = if found[1].is_empty() { project(&name) } else { project(&name).with_file_name(&found[1]) };
            let has_anchor = |anchor: regex::Match| {
                anchors(&fs::read_to_string(&file).unwrap()).contains(&anchor.as_str().to_owned())
            };
            assert!(file.exists() && found.get(2).is_none_or(has_anchor), "{name} links to {}", &found[0]);
        }
    }
}

#[test]
fn each_message_that_the_manual_explains_is_in_the_source() {
    let sources = files_below(&project("src")).into_iter().filter(|(name, _)| name.ends_with(".rs"));
    let source: String = sources.map(|(_, path)| fs::read_to_string(path).unwrap()).collect();
    let page = fs::read_to_string(project("docs/troubleshooting.md")).unwrap();
    let first_cells = page.lines().filter_map(|line| line.strip_prefix("| “")?.split(" | ").next());
    let phrases: Vec<_> =
        first_cells.flat_map(|cell| cell.split('“').filter_map(|part| part.split('”').next())).collect();
    assert!(phrases.len() > 30);
    let lost: Vec<_> = phrases.into_iter().filter(|phrase| !source.contains(phrase)).collect();
    assert!(lost.is_empty(), "{lost:?}");
}

#[test]
fn the_generated_pages_are_current() {
    for name in ["commands", "tables", "rules", "queries"] {
        let page = fs::read_to_string(project(&format!("docs/{name}.md"))).unwrap();
        assert!(page == Denylens::new().ok(&["manual", name]), "run `denylens manual {name} --output docs/{name}.md`");
    }
}

#[test]
fn the_man_page_and_the_completions_have_every_command() {
    let denylens = Denylens::new();
    assert_says(&denylens.ok(&["manual"]), &["DENYLENS INGEST", "DENYLENS STORE FORGET", "EXAMPLES"]);
    let completed = "source <(denylens completions bash); COMP_WORDS=(denylens reg) COMP_CWORD=1; \
                     _denylens denylens reg denylens; echo $COMPREPLY";
    assert_eq!(denylens.shell(completed).expect(0).out, "regressions\n");
}
