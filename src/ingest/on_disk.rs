//! The evidence of a run or a dump on this machine.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use crate::extract::Extractor;
use crate::extract::artifacts::{self, Reader};
use crate::extract::layout::Layout;
use crate::model::evidence::{ArtifactRead, Evidence};
use crate::model::{ArtifactStatus, KeptEvents};
use crate::source::local;

/// Reads a CI run's folder. `hashed` is for a run that has no id of its own.
pub fn read_run(folder: &Path, kept_events: KeptEvents, hashed: bool) -> Result<Evidence> {
    let files = local::files(folder)?;
    extract(&Layout::of_prow_run(files.iter().map(|(name, _)| name.as_str())), &files, kept_events, hashed)
}

/// Reads a dump, or standard input.
pub fn read_files(path: Option<&Path>, kept_events: KeptEvents) -> Result<Evidence> {
    match path {
        Some(path) => extract(&Layout::of_dump(), &local::files(path)?, kept_events, true),
        None => {
            let mut extractor = Extractor::new(Layout::of_dump(), kept_events, true);
            extractor.read("-", &mut std::io::stdin().lock());
            Ok(extractor.finish()?)
        }
    }
}

/// Reads the files once, or twice in the rare run that [`Extractor::must_start_over`].
fn extract(layout: &Layout, files: &[(String, PathBuf)], kept_events: KeptEvents, hashed: bool) -> Result<Evidence> {
    let (mut first, mut later) = (Vec::new(), Vec::new());
    for file in files {
        match artifacts::at(&file.0).reader {
            Reader::Ignore => {}
            // A pipe cannot be read again.
            Reader::AfterEvents if file.1.is_file() => later.push(file),
            _ => first.push(file),
        }
    }
    // A file that cannot be opened may be fine, so it fails the run instead of being stored as damaged.
    let open = |path: &Path| File::open(path).with_context(|| format!("cannot read {}", path.display()));
    // A person may be writing a dump anew, but a run's artifacts stay as they are.
    let read_file = |extractor: &mut Extractor, (name, path): &(String, PathBuf)| {
        let mut file = open(path)?;
        if layout.is_prow_run() {
            extractor.read_lasting(name, file)
        } else {
            extractor.read(name, &mut file)
        }
        anyhow::Ok(())
    };
    let read = |takes_shortcuts: bool| {
        let mut extractor = Extractor::new(layout.clone(), kept_events, hashed);
        if takes_shortcuts && layout.is_prow_run() {
            extractor.pass_over_starts();
        }
        first.iter().try_for_each(|file| read_file(&mut extractor, file))?;
        if takes_shortcuts {
            extractor.pass_over_workloads();
        }
        later.iter().try_for_each(|file| read_file(&mut extractor, file))?;
        anyhow::Ok(extractor)
    };
    let extractor = read(true)?;
    Ok(if extractor.must_start_over() { read(false)? } else { extractor }.finish()?)
}

/// A dump that holds nothing known is a mistake, not a run.
pub fn require_known(name: &str, evidence: Evidence) -> Result<Evidence> {
    if evidence.content_hash != 0 {
        return Ok(evidence);
    }
    match &evidence.artifacts[..] {
        [] => bail!("{name} holds no files to read"),
        [only] if let Some(problem) = &only.problem => bail!("{name} cannot be read: {problem}"),
        all if let Some(ArtifactRead { path, problem: Some(problem), .. }) =
            all.iter().find(|artifact| artifact.status == ArtifactStatus::TooLarge) =>
        {
            bail!("{name} cannot be read: {path}: {problem}")
        }
        [first, ..] => bail!(
            "{name} holds no denial and no kind of artifact that denylens knows ({}); it reads events, Kubernetes objects, must-gathers, intervals, JUnit, logs and audit logs",
            first.path
        ),
    }
}
