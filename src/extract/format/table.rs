//! The rows of the event tables that `oc get events`, `kubectl events` and `oc describe` print.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::model::evidence::{Carrier, KubeEvent, ObjectRef, When};
use crate::model::names::{kind_of_source, known_kind};

const AGE: &str = r"(?:[0-9]+[smhdy]){1,2}|<unknown>|<invalid>";

fn pattern(template: &str) -> Regex {
    let seen = format!(r"(?<age>{AGE})(?:[ \t]+\(x(?<count>[0-9]+) over (?<over>{AGE})\))?");
    let pattern = template.replace("SEEN", &seen).replace("AGE", AGE).replace("__", "[ \t]+");
    Regex::new(&pattern).expect("a valid pattern")
}

/// `shop  4s (x3 over 9s)  Warning  FailedCreate  replicaset/web  Error creating: …`
static LISTED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^[ \t`>|]*(?:(?<namespace>[a-z0-9-]+)__)??SEEN__(?<type>(?i-u:Normal|Warning))__(?<reason>[!-~]+)__(?<kind>[A-Za-z0-9.]+)/(?<name>[!-~]+)__",
    )
});

/// `  Warning  FailedCreate  74s (x107 over 9h)  replicaset-controller  Error creating: …`
static DESCRIBED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^[ \t`>|]*(?<type>(?i-u:Normal|Warning))__(?<reason>[A-Za-z]+)__SEEN__(?<source>[a-z/.-]+(?:, [!-~]+)?__)?",
    )
});

/// What `-o wide` adds after the message: the first time, the count and the event's name.
static WIDE_TAIL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"__(?<over>AGE)__(?<count>[0-9]+)__[!-~]+\.[0-9a-f]{8,}[ \t\r]*$"));

/// A quick test that spares most lines of a log the patterns.
fn may_be_row(line: &str) -> bool {
    line.split_ascii_whitespace()
        .take(7)
        .any(|word| ["Warning", "Normal"].iter().any(|kind| word.eq_ignore_ascii_case(kind)))
}

pub fn is_row(line: &str) -> bool {
    may_be_row(line) && (LISTED.is_match(line) || DESCRIBED.is_match(line))
}

pub fn is_header(line: &str) -> bool {
    let mut words = line.split_ascii_whitespace().skip_while(|word| word.eq_ignore_ascii_case("NAMESPACE"));
    let first = [words.next(), words.next()].map(|word| word.unwrap_or_default().to_ascii_uppercase());
    first == ["LAST", "SEEN"] || first == ["TYPE", "REASON"]
}

/// The event of a row. A row of `describe` names no object, but its source gives the object's kind.
pub fn row(line: &str) -> Option<(KubeEvent, Option<&'static str>)> {
    let cells = LISTED.captures(line).or_else(|| DESCRIBED.captures(line))?;
    let text = |name| cells.name(name).map(|cell| cell.as_str().to_owned());
    let mut message = &line[cells.get_match().end()..];
    let wide = WIDE_TAIL.captures(message);
    if let Some(wide) = &wide {
        // The subobject and the source stand before the message, and either may be blank.
        message = &message[..wide.get_match().start()];
        for _ in 0..2 {
            let column = message.split_once("  ").filter(|(cell, _)| !cell.replace(", ", "").contains(' '));
            message = column.map_or(message, |(_, rest)| rest.trim_start());
        }
    }
    let counts = wide.as_ref().unwrap_or(&cells);
    let object =
        text("kind").zip(text("name")).map(|(kind, name)| ObjectRef::new(known_kind(&kind).unwrap_or(&kind), &name));
    let event = KubeEvent {
        carrier: Carrier::EventCopy,
        namespace: text("namespace"),
        object,
        first_seen: age(counts, "over").or(age(&cells, "age")),
        last_seen: age(&cells, "age"),
        uid: None,
        severity: text("type")
            .map(|word| if word.eq_ignore_ascii_case("Warning") { "Warning" } else { "Normal" }.to_owned()),
        reason: text("reason"),
        message: message.trim_end().to_owned(),
        count: counts.name("count").and_then(|count| count.as_str().parse().ok()).unwrap_or(1),
        ..KubeEvent::default()
    };
    Some((event, text("source").and_then(|source| kind_of_source(&source))))
}

fn age(cells: &Captures, name: &str) -> Option<When> {
    let age = humantime::parse_duration(cells.name(name)?.as_str()).ok()?;
    Some(When::Relative(-i64::try_from(age.as_secs()).ok()?))
}

/// Whether a controller's failure was cut off before it said what refused the pod, as a pager cuts long lines.
pub fn is_cut_refusal(message: &str) -> bool {
    let outside_quotes = message.split('"').step_by(2).flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ");
    let stub = outside_quotes.trim_end_matches(['>', '.', '…']);
    ["violates PodSecurity", "unable to validate against any security context constraint"]
        .iter()
        .any(|headline| format!("Error creating: pods is forbidden: {headline}").starts_with(stub))
}
