//! The parts of an artifact's path. A member of an archive has the path `archive.tar!folder/file`.

const SEPARATORS: [char; 2] = ['/', '!'];

/// The file's name without `.gz`, which Prow's uploader drops.
pub fn file_name(path: &str) -> &str {
    let name = path.rsplit(SEPARATORS).next().unwrap_or(path);
    name.strip_suffix(".gz").unwrap_or(name)
}

/// The folders and archives that hold the file, innermost first.
pub fn folders(path: &str) -> impl Iterator<Item = &str> + Clone {
    path.rsplit(SEPARATORS).skip(1)
}

/// The parts of `artifacts/TEST/STEP/REST`.
pub fn in_step(path: &str) -> Option<(&str, &str, &str)> {
    let (test, rest) = path.strip_prefix("artifacts/")?.split_once('/')?;
    let (step, rest) = rest.split_once('/')?;
    Some((test, step, rest))
}

pub const GATHER_STEP: &str = "gather-extra";

pub fn is_gather_step(step: &str) -> bool {
    step.contains(GATHER_STEP)
}

/// `ROOT/namespaces/NAME/` and what follows it, for a file of a must-gather's tree.
pub fn split_at_namespace(path: &str) -> Option<(&str, &str)> {
    const FOLDER: &str = "namespaces/";
    let (at, _) = path.match_indices(FOLDER).find(|(at, _)| *at == 0 || path[..*at].ends_with(SEPARATORS))?;
    let name_at = at + FOLDER.len();
    Some(path.split_at(name_at + path[name_at..].find('/')? + 1))
}
