//! Runs and dumps on disk.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use walkdir::WalkDir;

use super::address::{Place, RunAddress};
use crate::model::job;

/// A must-gather has about 5,000.
const MAX_FILES_IN_RUN: usize = 500_000;

fn has(folder: &Path, name: &str) -> bool {
    folder.join(name).is_file() || folder.join(format!("{name}.gz")).is_file()
}

/// A step's folder has a `finished.json` too, but nothing else of Prow's, and no number for a name.
fn is_run(folder: &Path) -> bool {
    has(folder, "started.json")
        || has(folder, "prowjob.json")
        || number_of(folder).is_some() && has(folder, "finished.json")
}

pub fn is_finished(folder: &Path) -> bool {
    has(folder, "finished.json")
}

fn name_of(path: &Path) -> Option<String> {
    Some(path.file_name()?.to_string_lossy().into_owned())
}

fn number_of(folder: &Path) -> Option<String> {
    name_of(folder).filter(|name| name.bytes().all(|byte| byte.is_ascii_digit()))
}

fn run_at(folder: PathBuf) -> RunAddress {
    // Only the bucket's layout says that the parent is the job. Elsewhere `prowjob.json` does, once it is read.
    let number = number_of(&folder);
    let in_layout =
        folder.ancestors().skip(2).take(4).any(|above| above.ends_with("logs") || above.ends_with("pr-logs"));
    let named_by_parent = number.is_some() && (in_layout || !has(&folder, "prowjob.json"));
    let job = folder.parent().and_then(name_of).filter(|_| named_by_parent);
    let build_id = number.filter(|id| job.is_some() || job::build_time(id).is_some());
    RunAddress { job, build_id, place: Place::Folder(folder) }
}

/// The CI runs at or below `path`, with the dumps that lie beside them. A path without runs is one dump.
pub fn runs(path: &Path) -> Result<Vec<RunAddress>> {
    // A pipe such as `<(oc get events)` has no canonical path.
    let root = if path.is_dir() || path.is_file() {
        path.canonicalize()
    } else {
        std::fs::metadata(path).map(|_| path.to_owned())
    };
    let root = root.with_context(|| format!("cannot read {}", path.display()))?;
    let dump = |path| RunAddress { job: None, build_id: None, place: Place::Dump(path) };
    let (mut found, mut strays) = (Vec::new(), Vec::new());
    let mut walk = WalkDir::new(&root).follow_links(true).sort_by_file_name().into_iter();
    while let Some(entry) = walk.next() {
        let Some(entry) = usable(entry)? else { continue };
        if entry.file_type().is_dir() && is_run(entry.path()) {
            found.push(run_at(entry.into_path()));
            walk.skip_current_dir();
        } else if is_sign_of_dump(&entry.file_name().to_string_lossy()) {
            strays.push(entry.into_path());
        }
    }
    if found.is_empty() {
        return Ok(vec![dump(root)]);
    }
    // A dump is the largest folder around its sign that holds no run.
    let with_runs: std::collections::HashSet<&Path> = found
        .iter()
        .flat_map(|run| if let Place::Folder(folder) = &run.place { folder.ancestors() } else { root.ancestors() })
        .collect();
    let mut dumps: Vec<PathBuf> = strays
        .iter()
        .filter_map(|sign| Some(sign.ancestors().take_while(|above| !with_runs.contains(above)).last()?.to_owned()))
        .collect();
    dumps.dedup();
    found.extend(dumps.into_iter().map(dump));
    Ok(found)
}

fn is_sign_of_dump(name: &str) -> bool {
    ["events.json", "events.yaml", "must-gather"].iter().any(|sign| name.starts_with(sign))
}

/// An entry of a walk, unless it is a link that leads nowhere or back up.
fn usable(entry: walkdir::Result<walkdir::DirEntry>) -> Result<Option<walkdir::DirEntry>> {
    match entry {
        Err(error)
            if error.loop_ancestor().is_some()
                || error.io_error().is_some_and(|error| error.kind() == std::io::ErrorKind::NotFound) =>
        {
            Ok(None)
        }
        entry => Ok(Some(entry.map_err(|error| anyhow::anyhow!("{error}"))?)),
    }
}

/// The files of a run or a dump, each with its path within it.
pub fn files(root: &Path) -> Result<Vec<(String, PathBuf)>> {
    if !root.is_dir() {
        return Ok(vec![(name_of(root).unwrap_or_default(), root.to_owned())]);
    }
    // A store may well lie inside the folder that is being read.
    let is_foreign = |entry: &walkdir::DirEntry| {
        entry.depth() > 0
            && entry.file_type().is_dir()
            && (entry.file_name() == ".git" || entry.path().join("snapshot.json").is_file())
    };
    let mut files = Vec::new();
    for entry in
        WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter().filter_entry(|entry| !is_foreign(entry))
    {
        let Some(entry) = usable(entry)?.filter(|entry| entry.file_type().is_file()) else { continue };
        files.push((entry.path().strip_prefix(root)?.to_string_lossy().replace('\\', "/"), entry.into_path()));
        if files.len() > MAX_FILES_IN_RUN {
            bail!("{} has over {MAX_FILES_IN_RUN} files; name the dump's own folder", root.display());
        }
    }
    Ok(files)
}
