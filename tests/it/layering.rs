//! Data flows one way: a module imports only what the architecture page allows it, and no file imports itself in a circle.

use std::collections::{BTreeMap, BTreeSet};

use regex::Regex;

use crate::harness::{files_below, project};

/// A module's path, such as `["judge", "owner"]`.
type Module = Vec<String>;

/// The code of each module, without comments and tests.
fn sources() -> BTreeMap<Module, String> {
    let comment = Regex::new(r"(?m)^\s*//.*$").unwrap();
    let is_product = |name: &str| {
        name.ends_with(".rs") && !["tests", "fixture", "main.rs", "lib.rs"].iter().any(|part| name.contains(part))
    };
    let read = |(name, path): (String, _)| {
        let code = std::fs::read_to_string(path).unwrap();
        let code = code.split("#[cfg(test)]\nmod tests {").next().unwrap();
        let module = name.trim_end_matches(".rs").trim_end_matches("/mod").split('/').map(str::to_owned).collect();
        (module, comment.replace_all(code, "").into_owned())
    };
    files_below(&project("src")).into_iter().filter(|(name, _)| is_product(name)).map(read).collect()
}

/// Every path in the code, with `a::{b, c}` spelled out as `a::b` and `a::c`.
fn paths(code: &str) -> Vec<Module> {
    let (group, path) = (Regex::new(r"([\w:]+::)\{([^{}]*)\}").unwrap(), Regex::new(r"\w+(::\w+)+").unwrap());
    let mut code = code.to_owned();
    while group.is_match(&code) {
        let spread = |found: &regex::Captures| {
            found[2].split(',').map(|item| format!("{}{}", &found[1], item.trim())).collect::<Vec<_>>().join(", ")
        };
        code = group.replace_all(&code, spread).into_owned();
    }
    path.find_iter(&code).map(|found| found.as_str().split("::").map(str::to_owned).collect()).collect()
}

/// The module that a path leads to from `module`, and the item that it names there.
fn resolve<'a>(
    sources: &BTreeMap<Module, String>,
    module: &Module,
    path: &'a [String],
) -> (Module, Option<&'a String>) {
    let mut at = module.clone();
    for step in path {
        match step.as_str() {
            "crate" => at.clear(),
            "super" => drop(at.pop()),
            "self" => {}
            _ if sources.contains_key(&[&at[..], std::slice::from_ref(step)].concat()) => at.push(step.clone()),
            _ => return (at, Some(step)),
        }
    }
    (at, None)
}

/// The files whose items each file uses. A `pub use` only passes an item on, so it is followed and not counted.
fn imports() -> BTreeMap<Module, BTreeSet<Module>> {
    let (sources, re_export) = (sources(), Regex::new(r"(?m)^pub(\(\w+\))? use [^;]*;").unwrap());
    let mut passed_on = BTreeMap::new();
    let mut passes_all = BTreeSet::new();
    for (module, code) in &sources {
        for line in re_export.find_iter(code) {
            passes_all.extend(line.as_str().contains('*').then_some(module));
            for path in paths(line.as_str()) {
                passed_on.insert((module.clone(), path.last().unwrap().clone()), resolve(&sources, module, &path).0);
            }
        }
    }
    let home = |(mut module, item): (Module, Option<&String>)| {
        while let Some(inner) = passed_on.get(&(module.clone(), item?.clone())).filter(|inner| **inner != module) {
            module = inner.clone();
        }
        if !passes_all.contains(&module) {
            return Some(module);
        }
        let definition = Regex::new(&format!(r"(?m)^\s*(pub.* )?{} *[{{(=:<]", item?)).unwrap();
        let defines = |(other, code): &(&Module, &String)| other.starts_with(&module) && definition.is_match(code);
        sources.iter().find(defines).map(|(other, _)| other.clone())
    };
    let used_by = |(module, code): (&Module, &String)| {
        let paths: BTreeSet<_> = paths(&re_export.replace_all(code, "")).into_iter().collect();
        let homes = paths.iter().filter_map(|path| {
            let (at, item) = resolve(&sources, module, path);
            if item.is_some() && at != *module { home((at, item)) } else { Some(at) }
        });
        (module.clone(), homes.filter(|home| home != module && !home.is_empty()).collect())
    };
    sources.iter().map(used_by).collect()
}

#[test]
fn modules_import_only_what_the_architecture_page_allows() {
    let page = std::fs::read_to_string(project("docs/architecture.md")).unwrap();
    let row = Regex::new(r"(?m)^\| `(\w+)` \|.*\|([^|]*)\|$").unwrap();
    let allowed: BTreeMap<_, _> =
        row.captures_iter(&page).map(|row| row.extract()).map(|(_, [name, others])| (name, others)).collect();
    let mut forbidden = BTreeSet::new();
    for (module, code) in sources().into_iter().filter(|(module, _)| module[0] != "cli") {
        let others = paths(&code).into_iter().filter(|path| path[0] == "crate" && path[1] != module[0]);
        let unlisted = others.filter(|path| !allowed[module[0].as_str()].contains(&format!("`{}`", path[1])));
        forbidden.extend(unlisted.map(|path| format!("{} imports {}", module.join("::"), path[1])));
    }
    assert!(forbidden.is_empty(), "{forbidden:#?}");
}

#[test]
fn no_file_imports_itself_through_others() {
    let mut left = imports();
    assert!(left.values().map(BTreeSet::len).sum::<usize>() > 500, "the imports were not found");
    // A file that imports nothing that is left, or that nothing left imports, is in no circle.
    loop {
        let imported: BTreeSet<_> = left.values().flatten().cloned().collect();
        let (files, before): (BTreeSet<_>, _) = (left.keys().cloned().collect(), left.len());
        left.retain(|module, others| {
            others.retain(|other| files.contains(other));
            !others.is_empty() && imported.contains(module)
        });
        if left.len() == before {
            break;
        }
    }
    let named =
        |modules: &BTreeSet<Module>| modules.iter().map(|module| module.join("::")).collect::<Vec<_>>().join(", ");
    let circles: Vec<_> =
        left.iter().map(|(module, others)| format!("{} -> {}", module.join("::"), named(others))).collect();
    assert!(circles.is_empty(), "{circles:#?}");
}
