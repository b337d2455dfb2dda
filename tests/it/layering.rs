//! Data flows one way: a module imports only what the table of the architecture page allows it.

use std::collections::BTreeMap;

use regex::Regex;

use crate::harness::{files_below, project};

#[test]
fn modules_import_only_what_the_architecture_page_allows() {
    let page = std::fs::read_to_string(project("docs/architecture.md")).unwrap();
    let row = Regex::new(r"(?m)^\| `(\w+)` \|.*\|([^|]*)\|$").unwrap();
    let allowed: BTreeMap<_, _> =
        row.captures_iter(&page).map(|row| row.extract()).map(|(_, [name, others])| (name, others)).collect();
    let import = Regex::new(r"\bcrate::(\w+)").unwrap();
    for (name, path) in files_below(&project("src")) {
        let module = name.split(['/', '.']).next().unwrap();
        if ["lib", "main", "cli"].contains(&module) || name.ends_with("tests.rs") || name.ends_with("fixture.rs") {
            continue;
        }
        for found in import.captures_iter(&std::fs::read_to_string(path).unwrap()) {
            let other = &found[1];
            assert!(other == module || allowed[module].contains(&format!("`{other}`")), "src/{name} imports {other}");
        }
    }
}
