//! Counts, names and lists as a sentence holds them.

use crate::model::{JobType, Time, Word};

/// `1 run`, `2 runs`
pub fn count(number: impl ToString, noun: &str) -> String {
    let number = number.to_string();
    format!("{number} {noun}{}", if number == "1" { "" } else { "s" })
}

pub fn minute(time: Time) -> String {
    time.format("%Y-%m-%d %H:%M").to_string()
}

/// A word for a shell.
pub fn quoted(word: &str) -> String {
    shlex::try_quote(word).map_or_else(|_| "''".to_owned(), |quoted| quoted.into_owned())
}

pub fn capitalized(phrase: &str) -> String {
    let mut characters = phrase.chars();
    characters.next().into_iter().flat_map(char::to_uppercase).chain(characters).collect()
}

/// The start of a long text, and how much of it is left out.
pub fn clipped(text: &str, max_len: usize) -> String {
    match text.char_indices().nth(max_len) {
        Some((end, _)) => format!("{} [and {}]", &text[..end], count(text[end..].chars().count(), "more character")),
        None => text.to_owned(),
    }
}

/// A link that is safe to follow. Artifacts can say anything.
pub fn web_link(url: &str) -> Option<&str> {
    let is_plain = !url.contains(|c: char| c.is_whitespace() || c.is_control() || "<>\"`()\\|".contains(c));
    (is_plain && (url.starts_with("https://") || url.starts_with("http://"))).then_some(url)
}

/// The first few of `names`, and how many more there are.
pub fn some_of(names: &[impl AsRef<str>], most: usize) -> String {
    let shown = names.iter().take(most).map(AsRef::as_ref).collect::<Vec<_>>().join(", ");
    if names.len() > most { format!("{shown} and {} more", names.len() - most) } else { shown }
}

/// A job's name without what every release job starts with.
pub fn short_job(job: &str) -> &str {
    let prefixes = [
        "periodic-ci-openshift-release-main-",
        "periodic-ci-openshift-release-master-",
        "periodic-ci-openshift-",
        "periodic-ci-",
    ];
    prefixes.iter().find_map(|prefix| job.strip_prefix(prefix)).unwrap_or(job)
}

/// A payload without its stream, where that is clear from elsewhere.
pub fn short_payload<'a>(payload: &'a str, stream: Option<&str>) -> &'a str {
    stream.and_then(|stream| payload.strip_prefix(stream)?.strip_prefix('-')).unwrap_or(payload)
}

pub fn left_out(runs: impl IntoIterator<Item = (Word<JobType>, i64)>) -> Option<String> {
    let parts: Vec<_> = runs.into_iter().map(|(job_type, runs)| count(runs, &format!("{job_type} run"))).collect();
    (!parts.is_empty()).then(|| format!("left out {} (--job-type all counts them)", parts.join(", ")))
}
