//! From paths to the text of each file that may hold objects, and to the cluster that it is about.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::limits::{MAX_FILE_BYTES, MAX_HELD_BYTES};
use super::object::Object;
use super::problem::{Fault, Location, Problem, STANDARD_INPUT};
use super::unwrap;
use crate::extract::layout::Layout;
use crate::extract::{self, artifacts, paths};
use crate::source::{Place, local};

/// The endings of the files that are read in a folder or an archive, once `.gz` is taken off.
const ENDINGS: [&str; 9] = [".yaml", ".yml", ".json", ".jsonl", ".ndjson", ".tar", ".tgz", ".xz", ".zip"];

const IN_MEMORY_BYTES: usize = 16 << 20;

/// All that was read.
#[derive(Default)]
pub struct Manifests {
    /// The objects of each cluster, by the number of its CI run and its name there. Manifests and a plain dump are
    /// taken to be about the main cluster of the first run, so most input has one entry.
    clusters: BTreeMap<(usize, String), Vec<Object>>,
    runs: usize,
    held_bytes: usize,
    /// What could not be read.
    pub problems: Vec<Problem>,
    /// What the user should know was passed over, each a sentence.
    pub warnings: BTreeSet<String>,
}

/// Reads files, folders and archives. `-` is standard input. What is wrong within a file is a problem, and no error.
pub fn read(paths: &[PathBuf]) -> Result<Manifests> {
    let mut manifests = Manifests::default();
    for path in paths {
        if path.is_dir() {
            manifests.read_folder(path)?;
        } else if path == "-" {
            manifests.read_file(STANDARD_INPUT, &mut io::stdin().lock(), None)?;
        } else {
            let mut file = File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
            manifests.read_file(&path.to_string_lossy(), &mut file, None)?;
        }
    }
    Ok(manifests)
}

/// Where in a folder a file was found.
struct Found<'a> {
    run: usize,
    layout: &'a Layout,
    path_in_run: &'a str,
}

impl Manifests {
    /// Each cluster's objects, in the order of the input.
    pub fn clusters(&self) -> impl Iterator<Item = &[Object]> {
        self.clusters.values().map(Vec::as_slice)
    }

    fn read_folder(&mut self, folder: &Path) -> Result<()> {
        let (root, mut files) = (folder.canonicalize()?, local::files(folder)?);
        files.retain(|(name, _)| has_known_ending(name));
        let mut by_run: BTreeMap<PathBuf, Vec<(String, PathBuf)>> = BTreeMap::new();
        for run in local::runs(folder)? {
            if let Place::Folder(path) | Place::Dump(path) = run.place {
                by_run.entry(path.strip_prefix(&root)?.to_owned()).or_default();
            }
        }
        for (name, path) in files {
            let run = Path::new(&name).ancestors().skip(1).find(|above| by_run.contains_key(*above));
            let run = run.unwrap_or(Path::new(""));
            let path_in_run = Path::new(&name).strip_prefix(run)?.to_string_lossy().into_owned();
            by_run.entry(run.to_owned()).or_default().push((path_in_run, path));
        }
        for (run_folder, files) in &by_run {
            let layout = Layout::of_prow_run(files.iter().map(|(name, _)| name.as_str()));
            let is_run = *run_folder != Path::new("") || files.iter().any(|(name, _)| name.starts_with("artifacts/"));
            let run = if is_run { self.runs } else { 0 };
            self.runs += usize::from(is_run);
            // Outside a CI run, `events.yaml` may well be the manifest of a service called events.
            for (path_in_run, path) in
                files.iter().filter(|(name, _)| !is_run || artifacts::at(name).may_hold_objects())
            {
                let name = path.strip_prefix(".").unwrap_or(path).to_string_lossy();
                match File::open(path) {
                    Ok(mut file) => {
                        self.read_file(&name, &mut file, Some(Found { run, layout: &layout, path_in_run }))?
                    }
                    Err(error) => self.report(&name, format!("it cannot be read: {error}")),
                }
            }
        }
        Ok(())
    }

    fn read_file(&mut self, name: &str, body: &mut dyn Read, found: Option<Found>) -> Result<()> {
        let (is_named, no_layout) = (found.is_none(), Layout::default());
        let found = found.unwrap_or(Found { run: 0, layout: &no_layout, path_in_run: paths::file_name(name) });
        let unpacked = extract::unpack(found.path_in_run, body, &mut |path, text| {
            let member = &path[found.path_in_run.len()..];
            if self.held_bytes <= MAX_HELD_BYTES && (member.is_empty() || has_known_ending(path)) {
                let cluster = (found.run, found.layout.cluster_of(path));
                self.read_text(&format!("{name}{member}"), text, cluster, is_named && member.is_empty());
            }
        });
        if let Err(damage) = unpacked {
            self.report(name, format!("it was not read whole: {damage}"));
        }
        if self.held_bytes > MAX_HELD_BYTES {
            bail!("the input's objects are over the limit of {} MiB; check fewer at once", MAX_HELD_BYTES >> 20);
        }
        Ok(())
    }

    fn read_text(&mut self, name: &str, text: &mut dyn Read, cluster: (usize, String), is_named: bool) {
        if paths::file_name(name).starts_with("kustomization.y") {
            let warning = "kustomization files are not applied; run `kustomize build DIR | denylens check -`";
            self.warnings.insert(warning.to_owned());
            return;
        }
        let bytes = match read_within_limit(text) {
            Ok(Some(bytes)) => bytes,
            Ok(None) => return self.report(name, format!("it is over the limit of {} MiB", MAX_FILE_BYTES >> 20)),
            Err(error) => return self.report(name, format!("it was not read whole: {error}")),
        };
        if let Err(damage) = extract::require_text(&bytes) {
            return self.report(name, damage.problem);
        }
        let contents = unwrap::read(name, &extract::lossy(&bytes), is_named);
        self.problems.extend(contents.problems);
        for kind in contents.unjudged_kinds {
            self.warnings
                .insert(format!("objects of the kind {kind} have containers, but their pods cannot be judged"));
        }
        self.held_bytes += contents.objects.iter().map(|object| object.json().len()).sum::<usize>();
        if !contents.objects.is_empty() {
            self.clusters.entry(cluster).or_default().extend(contents.objects);
        }
    }

    /// Tells the first thing that is wrong with a whole file. A broken stream fails both its reader and its unpacker.
    fn report(&mut self, file: &str, message: String) {
        let location = Location::start_of(file);
        if self.problems.last().is_none_or(|last| last.location != location) {
            self.problems.push(location.problem(Fault::new(1, message)));
        }
    }
}

/// A large text waits in a temporary file until its size is known, so that one over the limit takes no memory.
fn read_within_limit(text: &mut dyn Read) -> io::Result<Option<Vec<u8>>> {
    let mut held = extract::TemporaryFile::new(IN_MEMORY_BYTES);
    let len = io::copy(&mut text.take(MAX_FILE_BYTES as u64 + 1), &mut held)? as usize;
    if len > MAX_FILE_BYTES {
        return Ok(None);
    }
    let mut bytes = Vec::with_capacity(len);
    held.into_reader().map_err(io::Error::other)?.read_to_end(&mut bytes)?;
    Ok(Some(bytes))
}

fn has_known_ending(path: &str) -> bool {
    let name = paths::file_name(path).to_lowercase();
    // macOS keeps a file's attributes beside it, under its name with `._` in front.
    !name.starts_with("._") && ENDINGS.iter().any(|ending| name.ends_with(ending))
}
