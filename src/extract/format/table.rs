//! The rows of the event tables that `oc get events`, `kubectl events` and `oc describe` print.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::model::ObjectKind;
use crate::model::evidence::{Carrier, KubeEvent, ObjectRef, When};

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

/// `4s  9s  3  web.17a  ReplicaSet  Warning  FailedCreate  replicaset-controller  Error creating: …`, as `oc` 3 prints it.
static COUNTED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^[ \t`>|]*(?:(?<namespace>[a-z0-9-]+)__)??(?<age>AGE)__(?<over>AGE)__(?<count>[0-9]+)__(?<name>[!-~]+?)(?:\.[0-9a-f]{8,})?__(?<kind>[A-Za-z]+)__(?:(?<path>spec\.[!-~]+)__)?(?<type>Normal|Warning)__(?<reason>[A-Za-z]+)__(?<source>[a-z/.-]+(?:, [!-~]+)?__)?",
    )
});

/// What `-o wide` adds after the message: the first time, the count and the event's name.
static WIDE_TAIL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"__(?<over>AGE)__(?<count>[0-9]+)__[!-~]+\.[0-9a-z]+[ \t\r]*$"));

/// A quick test that spares most lines of a log the patterns.
fn may_be_row(line: &str) -> bool {
    line.split_ascii_whitespace()
        .take(8)
        .any(|word| ["Warning", "Normal"].iter().any(|kind| word.eq_ignore_ascii_case(kind)))
}

pub fn is_row(line: &str) -> bool {
    may_be_row(line) && [&LISTED, &DESCRIBED, &COUNTED].into_iter().any(|pattern| pattern.is_match(line))
}

pub fn is_header(line: &str) -> bool {
    let mut words = line.split_ascii_whitespace().skip_while(|word| word.eq_ignore_ascii_case("NAMESPACE"));
    let first = [words.next(), words.next()].map(|word| word.unwrap_or_default().to_ascii_uppercase());
    first == ["LAST", "SEEN"] || first == ["TYPE", "REASON"]
}

/// The cells of one row.
pub struct Row {
    pub event: KubeEvent,
    /// The part of a pod that the event is about, such as `spec.containers{web}`.
    pub field_path: Option<String>,
    /// The kind of object that the event's source reports on. A row of `describe` names no object.
    pub source_kind: Option<ObjectKind>,
}

pub fn row(line: &str) -> Option<Row> {
    let cells = [&LISTED, &DESCRIBED, &COUNTED].into_iter().find_map(|pattern| pattern.captures(line))?;
    let text = |name| cells.name(name).map(|cell| cell.as_str().to_owned());
    let mut message = &line[cells.get_match().end()..];
    let mut field_path = text("path");
    let wide = WIDE_TAIL.captures(message);
    if let Some(wide) = &wide {
        // The subobject and the source stand before the message, and either may be blank.
        message = &message[..wide.get_match().start()];
        for _ in 0..2 {
            let column = message.split_once("  ").filter(|(cell, _)| !cell.replace(", ", "").contains(' '));
            field_path =
                field_path.or(column.filter(|(cell, _)| cell.starts_with("spec.")).map(|(cell, _)| cell.into()));
            message = column.map_or(message, |(_, rest)| rest.trim_start());
        }
    }
    let counts = wide.as_ref().unwrap_or(&cells);
    let object = text("kind").zip(text("name")).map(|(kind, name)| ObjectRef::from_word(&kind, &name));
    let event = KubeEvent {
        carrier: Carrier::EventCopy,
        namespace: text("namespace"),
        object,
        first_seen: age(counts, "over").or(age(&cells, "age")),
        last_seen: age(&cells, "age"),
        severity: text("type")
            .map(|word| if word.eq_ignore_ascii_case("Warning") { "Warning" } else { "Normal" }.to_owned()),
        reason: text("reason"),
        message: message.trim_end().to_owned().into(),
        count: counts.name("count").and_then(|count| count.as_str().parse().ok()).unwrap_or(1),
        ..KubeEvent::default()
    };
    Some(Row { event, field_path, source_kind: text("source").and_then(|source| ObjectKind::of_source(&source)) })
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
