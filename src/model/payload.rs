//! Payload tags: their stream, their release and their order.

use chrono::NaiveDateTime;

use super::time::Time;

const STAMP_FORMAT: &str = "-%Y-%m-%d-%H%M%S";
const STAMP_LEN: usize = "-2022-08-24-061508".len();

/// Splits `4.12.0-0.ci-2022-08-24-061508` into its stream and its time.
fn split_stamp(tag: &str) -> Option<(&str, Time)> {
    let (stream, stamp) = tag.split_at_checked(tag.len().checked_sub(STAMP_LEN)?)?;
    Some((stream, NaiveDateTime::parse_from_str(stamp, STAMP_FORMAT).ok()?.and_utc()))
}

/// When a payload of a CI or nightly stream was cut.
pub fn time(tag: &str) -> Option<Time> {
    split_stamp(tag).map(|(_, time)| time)
}

/// The architecture of a CI or nightly payload. A named release has the same tag on every architecture.
pub fn architecture(tag: &str) -> Option<&'static str> {
    let (stream, _) = split_stamp(tag)?;
    let is_named = |architecture: &&str| stream.split('-').any(|word| word == *architecture);
    Some(["arm64", "ppc64le", "s390x", "multi"].into_iter().find(is_named).unwrap_or("amd64"))
}

/// The major and minor number of any version.
pub fn release(version: &str) -> Option<(u32, u32)> {
    let mut numbers = version.split(['.', '-']).map(|number| number.parse().ok());
    numbers.next()?.zip(numbers.next()?).filter(|(major, _)| *major > 0)
}

/// The payload that a version names. A version that a job built itself is none.
pub fn from_version(version: &str) -> Option<&str> {
    let suffixes = ["-x86_64", "-aarch64", "-ppc64le", "-s390x", "-multi"];
    let tag = suffixes.iter().find_map(|suffix| version.strip_suffix(suffix)).unwrap_or(version);
    stream(tag).map(|_| tag)
}

/// The stream of a payload.
pub fn stream(tag: &str) -> Option<String> {
    let (major, _) = release(tag)?;
    if tag.contains("ci-op-") || tag.contains("ci-ln-") || tag.contains(".test-") {
        return None;
    }
    if let Some((stream, _)) = split_stamp(tag) {
        return (!stream.ends_with("-0")).then(|| stream.to_owned());
    }
    let name = match semver::Version::parse(tag).ok()?.pre.as_str() {
        pre if pre.starts_with("okd-scos.ec") => "scos-next",
        pre if pre.starts_with("okd-scos") => "scos-stable",
        pre if pre.starts_with("ec.") => "dev-preview",
        pre if pre.is_empty() || pre.starts_with("rc.") || pre.starts_with("fc.") => "stable",
        _ => return None,
    };
    Some(format!("{major}-{name}"))
}

/// Sorts payloads of one stream oldest first, and streams or releases by number, so that 4.9 precedes 4.10.
pub fn order(tag: &str) -> impl Ord + use<> {
    (release(tag), time(tag), semver::Version::parse(tag).ok(), tag.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tags_give_their_stream() {
        for (tag, expected) in [
            ("4.12.0-0.ci-2022-08-24-061508", Some("4.12.0-0.ci")),
            ("4.13.0-0.nightly-arm64-2023-02-01-192642", Some("4.13.0-0.nightly-arm64")),
            ("5.0.0-ec.3", Some("5-dev-preview")),
            ("4.20.3", Some("4-stable")),
            ("4.19.0-okd-scos.5", Some("4-scos-stable")),
            ("4.20.0-0-2026-01-02-030405-test-ci-op-abcd1234-latest", None),
            ("0.0.1-0-2026-01-02-030405", None),
            ("latest", None),
        ] {
            assert_eq!(stream(tag).as_deref(), expected, "{tag}");
        }
        assert_eq!(from_version("4.20.3-x86_64"), Some("4.20.3"));
    }

    #[test]
    fn versions_sort_by_number() {
        let sorted = ["4.9.0-fc.1", "4.9.0-rc.2", "4.9.0-rc.10", "4.9.0", "4.9.10", "4.10.0-ec.1", "5.0.0"];
        let mut tags = sorted;
        tags.reverse();
        tags.sort_by_key(|tag| order(tag));
        assert_eq!(tags, sorted);
    }
}
