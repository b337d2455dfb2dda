//! What was read whole. [`is_observed`] is the one home of the rule that a run which was not seen is never clean.

use std::collections::{BTreeMap, BTreeSet};

use super::artifacts::Events;
use super::damage::Damage;
use super::file_read::FileRead;
use super::layout::Layout;
use super::paths;
use crate::model::{ArtifactKind, ArtifactStatus};

/// Whether the events of this cluster were read to their end and were not empty.
///
/// The events may come from several sources, each of any number of files. Only the sources that reach furthest count,
/// so a must-gather, which has some namespaces, does not make up for a list of all events that was cut. Among those,
/// one that is whole is enough.
pub fn is_observed(cluster: &str, files: &[FileRead], layout: &Layout) -> bool {
    let mut sources: BTreeMap<(Reach, &str, &str), (u64, bool)> = BTreeMap::new();
    let damaged: BTreeSet<&str> = files.iter().filter(|file| file.is_damaged()).map(|file| &*file.path).collect();
    for file in files.iter().filter(|file| file.cluster == cluster) {
        let Some(reach) = Reach::of(file, layout) else { continue };
        // The files of one source lie in the same archive and have the same extension.
        let archive = file.path.rsplit_once('!').map_or("", |(archive, _)| archive);
        let extension = paths::file_name(&file.path).rsplit_once('.').map_or("", |(_, extension)| extension);
        let in_damaged_archive = file.path.match_indices('!').any(|(at, _)| damaged.contains(&file.path[..at]));
        let (events, lacks_some) = sources.entry((reach, archive, extension)).or_default();
        *events += file.contents.events;
        *lacks_some |= file.lacks_items() || in_damaged_archive;
    }
    let furthest = sources.keys().map(|(reach, ..)| *reach).max();
    sources.iter().any(|((reach, ..), (events, lacks_some))| Some(*reach) == furthest && *events > 0 && !lacks_some)
}

/// How much of a cluster a source of events covers, least first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reach {
    /// Whatever a person chose to save.
    Chosen,
    Namespaces,
    Cluster,
}

impl Reach {
    /// `None` for a file that is no source of events.
    fn of(file: &FileRead, layout: &Layout) -> Option<Self> {
        match file.artifact.events {
            Events::Cluster if file.artifact.is_gathered() || !layout.is_prow_run() => Some(Self::Cluster),
            Events::Cluster | Events::Namespaces => Some(Self::Namespaces),
            Events::Unknown if file.contents.events > 0 && !layout.is_prow_run() => Some(Self::Chosen),
            Events::Unknown | Events::Sample => None,
        }
    }
}

/// Whether the run must have this cluster's events to be observed. A CI run that gathered only from HyperShift's guests
/// has no main cluster, although its logs are filed under one.
pub fn must_be_observed(cluster: &str, files: &[FileRead], layout: &Layout) -> bool {
    !cluster.is_empty()
        || !layout.is_prow_run()
        || layout.has_gather_step()
        || files.iter().all(|file| file.cluster.is_empty())
        || files.iter().any(|file| file.cluster.is_empty() && Reach::of(file, layout).is_some())
}

/// The files of events that the other files show to be missing.
pub fn missing_events(files: &[FileRead], layout: &Layout) -> Vec<FileRead> {
    let missing = |path: &str, problem: &str| FileRead {
        damage: Some(Damage::new(ArtifactStatus::Missing, problem)),
        ..FileRead::new(path, layout)
    };
    let sources = || files.iter().filter_map(|file| Some((file, Reach::of(file, layout)?)));
    let mut found = Vec::new();
    if layout.is_prow_run() && (layout.has_gather_step() || sources().next().is_none()) {
        let listed: BTreeSet<_> =
            sources().filter(|(_, reach)| *reach == Reach::Cluster).map(|(file, _)| &file.cluster).collect();
        let expected = layout.expected_events().into_iter().map(|path| missing(&path, "the run gathered no events"));
        found.extend(expected.filter(|file| !listed.contains(&file.cluster)));
    }
    // A tree without any events was trimmed on purpose, and is not observed in any case.
    let with_events: BTreeSet<&str> = sources().filter_map(|(file, _)| namespace_folder(file)).collect();
    let trees: BTreeSet<&str> = with_events.iter().map(|folder| tree_of(folder)).collect();
    let inspected = files.iter().filter(|file| file.artifact.implies_events(&file.path)).filter_map(namespace_folder);
    let lost: BTreeSet<&str> =
        inspected.filter(|folder| !with_events.contains(folder) && trees.contains(tree_of(folder))).collect();
    let problem = "the dump has this namespace, but not its events";
    found.extend(lost.into_iter().map(|folder| missing(&format!("{folder}core/events.yaml"), problem)));
    found
}

/// `ROOT/namespaces/NAME/`, in a tree that has a list of events for each namespace, even an empty one.
fn namespace_folder(file: &FileRead) -> Option<&str> {
    paths::split_at_namespace(&file.path)
        .filter(|(_, rest)| !rest.starts_with("core/events/"))
        .map(|(folder, _)| folder)
}

fn tree_of(namespace_folder: &str) -> &str {
    namespace_folder.trim_end_matches('/').rsplit_once('/').map_or("", |(tree, _)| tree)
}

/// The kinds of which some file was read whole and none is damaged. Events and workloads have rules of their own.
pub fn whole_kinds(files: &[FileRead]) -> BTreeSet<ArtifactKind> {
    // An archive may hold any kind of file beside those that it is read for.
    let damaged = files.iter().filter(|file| file.is_damaged() && !(file.is_member && file.is_not_text()));
    let damaged: BTreeSet<_> = damaged.flat_map(FileRead::kinds).collect();
    let whole = files.iter().filter(|file| file.damage.is_none()).flat_map(FileRead::kinds);
    whole.filter(|kind| !damaged.contains(kind) && *kind != ArtifactKind::Workloads).collect()
}

/// Whether no list of workloads or pods lacks items, and no archive that holds one was cut.
pub fn has_whole_workload_lists(files: &[FileRead]) -> bool {
    let damaged: BTreeSet<&str> = files.iter().filter(|file| file.is_damaged()).map(|file| &*file.path).collect();
    files.iter().filter(|file| file.kinds().any(|kind| kind == ArtifactKind::Workloads)).all(|file| {
        !file.lacks_items() && !file.path.match_indices('!').any(|(at, _)| damaged.contains(&file.path[..at]))
    })
}
