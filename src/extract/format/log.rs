//! The headers and time stamps that logs put before their lines.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use crate::model::Time;
use crate::model::evidence::When;

/// A container runtime cuts lines into pieces of at least this length.
const SHORTEST_PIECE: usize = 2 << 10;

/// The start of a log line: klog's, a time stamp, or both.
pub struct LogHeader<'a> {
    pub time: Option<When>,
    /// The file and line that wrote it.
    pub source: &'a str,
}

impl<'a> LogHeader<'a> {
    pub fn of(line: &'a str) -> Option<Self> {
        let mut words = line.split_ascii_whitespace();
        let mut first = words.next().filter(|_| !line.starts_with(' '))?;
        // ci-operator writes `INFO[2022-08-24T11:59:01Z]`.
        let stamp = first.rsplit('[').next()?.trim_end_matches(']');
        let time = stamp.starts_with("20").then(|| stamp.parse::<Time>().ok()).flatten().map(When::At);
        if time.is_some() {
            first = words.next().unwrap_or_default();
        }
        let klog = Self::klog_time(first, words.next().unwrap_or_default());
        let source = words.nth(1).filter(|_| klog.is_some()).unwrap_or_default();
        time.or(klog).map(|time| Self { time: Some(time), source })
    }

    /// `E0824 14:07:56.123456`
    fn klog_time(day: &str, clock: &str) -> Option<When> {
        let day = day.strip_prefix(['I', 'W', 'E', 'F']).filter(|day| day.len() == 4)?;
        let number = |text: &str, at: usize| text.get(at..at + 2)?.parse::<i64>().ok();
        let days = number(day, 0)? * 31 + number(day, 2)?;
        Some(When::Yearless(((days * 24 + number(clock, 0)?) * 60 + number(clock, 3)?) * 60 + number(clock, 6)?))
    }
}

/// What follows a time stamp that a collector put before the line, unless the line has a header of its own after it.
pub fn after_stamp(line: &str) -> Option<&str> {
    static STAMP: LazyLock<Regex> = LazyLock::new(|| {
        let day = "(?:[0-9]{4}[-/][0-9]{2}[-/][0-9]{2}[T ]|[A-Z][a-z]{2} [ 0-9]?[0-9] )?";
        let clock = "[0-9]{2}:[0-9]{2}:[0-9]{2}(?:[.,][0-9]+)?(?:Z|[+-][0-9]{2}:?[0-9]{2})?";
        Regex::new(&format!(r"^(?:[A-Z]{{4}})?\[?{day}{clock}\]?:?(?: (?:stdout|stderr) [FP])?(?: |$)"))
            .expect("a valid pattern")
    });
    let rest = &line[STAMP.find(line)?.end()..];
    (LogHeader::of(rest).is_none() && !rest.starts_with("{\"") && !rest.starts_with("time=")).then_some(rest)
}

/// A long line of a container's log without the time stamps that the runtime put before each of its pieces.
pub fn without_inner_stamps(line: &str) -> Cow<'_, str> {
    static INNER: LazyLock<Regex> = LazyLock::new(|| {
        let stamp = r"[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9:]{8}\.[0-9]{9}(?:Z|[+-][0-9:]{5}) ";
        Regex::new(&format!("(?<before>.){stamp}")).expect("a valid pattern")
    });
    if line.len() > SHORTEST_PIECE && line.starts_with("20") { INNER.replace_all(line, "$before") } else { line.into() }
}
