//! Denials in running text: logs, test output and pastes. The words around a message say whose it is.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::event;
use crate::extract::collect::Collector;
use crate::grammar;
use crate::model::evidence::{Carrier, Count, KubeEvent, ObjectRef, Sighting, When};
use crate::model::names::{generated_prefix, kind_of_source, known_kind};
use crate::model::{Mode, Time};

/// How much text on either side of a message is looked at.
const CONTEXT_LEN: usize = 1024;

/// What is known about a text from outside it.
#[derive(Default)]
pub struct Setting {
    /// The format that quotes the text.
    pub carrier: Option<Carrier>,
    /// The namespace that an earlier line named.
    pub namespace: Option<String>,
    /// The object whose description this is, with its namespace.
    pub object: Option<(Option<String>, ObjectRef)>,
}

fn pattern(template: &str) -> Regex {
    let pattern = template
        .replace("NS", "(?<namespace>[a-z0-9-]+)")
        .replace("NAME", "(?<name>[a-z0-9.-]+)")
        .replace("KIND", "(?<kind>[A-Za-z]+)")
        .replace("COUNT", "(?<count>[0-9]+)")
        .replace('_', "[ \n]+");
    Regex::new(&pattern).expect("a valid pattern")
}

/// Words before a message that say whose it is: a text that they must hold, their pattern, and the object's kind if
/// the pattern has none. The first that gives a fact wins.
const LEADS: [(&str, &str, &str); 14] = [
    ("replica", "deployment_NS/NAME_has_a_replica_failure", "Deployment"),
    ("sync", r#"sync_"NS/NAME"_failed_with"#, "ReplicaSet"),
    ("failed", "NS/NAME_failed_with_:", "DaemonSet"),
    ("StatefulSet", "StatefulSet_(?:NS/)?NAME(?:,|_failed)", "StatefulSet"),
    ("object=", r#"object="NS/NAME".* kind="KIND""#, ""),
    ("ObjectReference", r#"Kind:"KIND", Namespace:"NS", Name:"NAME""#, ""),
    ("event for", r"event for NAME: \{(?<source>[a-z-]+)", ""),
    (" - ", ": KIND NS/NAME: (?<user>[!-~]+) - (?:would|$)", ""),
    ("objectRef", r#""objectRef": "NS/KIND/NAME""#, ""),
    ("/", "(?:^|[ \n])(?:ns|namespace)/NS", ""),
    (
        "/",
        "(?:^|[ \n])(?<kind>(?i-u:replicaset|deployment|daemonset|statefulset|job|replicationcontroller|pod))/NAME(?:_[a-z]+/|_- |_-n|  )",
        "",
    ),
    ("count/", " count/COUNT", ""),
    ("happened", "event happened COUNT times", ""),
    (" -n ", " -n NS(?: because|:)", ""),
];

/// The same for the words after it.
const TAILS: [(&str, &str, &str); 3] = [
    ("happened", r"^_for_KIND\.[!-~]*/NAME_-n_NS_happened_COUNT_times", ""),
    (" times)", r"^ \(COUNT times\)", ""),
    ("pod=", r#"^[^\n]* pod="NS/NAME""#, "Pod"),
];

/// The text from the start of a message's record, or from the message before it, up to the message.
pub fn lead(text: &str, floor: usize, start: usize) -> &str {
    let lead = &text[text.ceil_char_boundary(start.saturating_sub(CONTEXT_LEN)).max(floor)..start];
    // After an earlier message, the rest of its line is still that message's.
    if floor > 0 { lead.split_once('\n').map_or(lead, |(_, later)| later) } else { lead }
}

/// Fills in the namespace and the object from the words around a message, and gives the count that they state.
pub fn place(sighting: &mut Sighting, lead: &str, tail: &str) -> Option<u64> {
    static PATTERNS: [std::sync::OnceLock<Regex>; LEADS.len() + TAILS.len()] =
        [const { std::sync::OnceLock::new() }; _];
    let sides = TAILS.iter().map(|row| (row, tail)).chain(LEADS.iter().map(|row| (row, lead)));
    let (mut count, mut object) = (None, None);
    for (((marker, template, kind), text), compiled) in sides.zip(&PATTERNS) {
        if !text.contains(marker) {
            continue;
        }
        let Some(found) = compiled.get_or_init(|| pattern(template)).captures_iter(text).last() else { continue };
        let cell = |name| found.name(name).map(|cell| cell.as_str());
        sighting.namespace = sighting.namespace.take().or(cell("namespace").map(str::to_owned));
        count = count.or(cell("count").and_then(|count| count.parse().ok()));
        object = object.or_else(|| {
            Some(ObjectRef::new(kind_in(&found).unwrap_or(kind), cell("name")?))
                .filter(|object| !object.kind.is_empty())
        });
        // The audit analysis of openshift-tests quotes annotations.
        if cell("user").is_some() && sighting.refusal.mode == Mode::Warn {
            sighting.refusal.mode = Mode::Audit;
        }
    }
    sighting.object = object.or(sighting.object.take());
    count
}

/// Forgets the carrier's object if the refused pod is not its own, as when an operator reports on its operand.
pub fn disown_unrelated(sighting: &mut Sighting) {
    let Some(pod) = sighting.refusal.pod() else { return };
    let prefix = generated_prefix(pod).unwrap_or(pod);
    sighting.object.take_if(|object| {
        !pod.contains(&object.name) && !object.name.starts_with(prefix) || object.kind == "Namespace"
    });
}

fn kind_in<'a>(found: &Captures<'a>) -> Option<&'a str> {
    match found.name("kind") {
        Some(kind) => known_kind(kind.as_str()).or(Some(kind.as_str())),
        None => kind_of_source(found.name("source")?.as_str()),
    }
}

/// Adds the denials of one record of text.
pub fn read(record: &str, setting: &Setting, collector: &mut Collector) {
    let scan = grammar::scan(record);
    if scan.found.is_empty() {
        return;
    }
    let (text, header) = (&*scan.text, LogHeader::of(record));
    let starts: Vec<usize> = scan.found.iter().skip(1).map(|(_, span)| span.start).chain([text.len()]).collect();
    let mut floor = 0;
    for (index, ((refusal, span), next)) in scan.found.into_iter().zip(starts).enumerate() {
        let (lead, tail) = (
            lead(text, floor, span.start),
            &text[span.end..text.floor_char_boundary(next.min(span.end + CONTEXT_LEN))],
        );
        floor = span.end;
        let source = header.as_ref().map_or("", |header| header.source);
        let mut sighting = collector.sighting(refusal, Carrier::Log(source.to_owned()), Count::Attempts(1));
        sighting.line =
            sighting.line.map(|first| first + text[..span.start].rsplit('\n').take(10_000).count() as u64 - 1);
        let count = place(&mut sighting, lead, tail);
        if let Some((namespace, object)) = &setting.object {
            sighting.namespace = sighting.namespace.or(namespace.clone());
            sighting.object.get_or_insert(object.clone());
            (sighting.carrier, sighting.count) = (Carrier::Status, Count::Presence);
        }
        // A warning in a log is the caller's, whose namespace need not be the workload's.
        if sighting.namespace.is_none() && sighting.refusal.mode != Mode::Warn {
            sighting.namespace = namespace_field(lead, tail);
        }
        sighting.namespace = sighting.namespace.or(setting.namespace.clone());
        sighting.first_seen = header.as_ref().and_then(|header| header.time);
        sighting.last_seen = sighting.first_seen;
        if count.is_some() || header.is_none() && setting.object.is_none() {
            let event = event::identity_without_uid(
                sighting.namespace.as_deref(),
                sighting.object.as_ref(),
                &sighting.refusal,
                lead,
            );
            sighting.count = Count::Total { event, count: count.unwrap_or(1) };
        } else if header.is_some() && !collector.is_new_attempt((record, index)) {
            continue;
        }
        sighting.carrier = setting.carrier.clone().unwrap_or(sighting.carrier);
        collector.add(sighting);
    }
}

/// The `namespace` field of a structured log line.
fn namespace_field(lead: &str, tail: &str) -> Option<String> {
    static FIELD: LazyLock<Regex> = LazyLock::new(|| pattern(r#"[" {]namespace"?[=:] ?"NS""#));
    let sides = [lead.rsplit('\n').next()?, tail.split('\n').next()?];
    let found = sides.into_iter().filter(|side| side.contains("namespace")).find_map(|side| FIELD.captures(side))?;
    Some(found["namespace"].to_owned())
}

/// Notes the pod that a controller's log line says was created.
pub fn read_success(line: &str, collector: &mut Collector) {
    static CREATED: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r#"object="NS/NAME".* kind="KIND".* reason="SuccessfulCreate" message="(?<message>[^"]*)""#)
    });
    let Some(found) = line.contains("SuccessfulCreate").then(|| CREATED.captures(line)).flatten() else { return };
    let time = LogHeader::of(line).and_then(|header| header.time);
    let created = KubeEvent {
        carrier: Carrier::Log(String::new()),
        namespace: Some(found["namespace"].to_owned()),
        object: Some(ObjectRef::new(&found["kind"], &found["name"])),
        first_seen: time,
        last_seen: time,
        uid: None,
        severity: None,
        reason: Some("SuccessfulCreate".to_owned()),
        message: found["message"].to_owned(),
        count: 1,
        ..KubeEvent::default()
    };
    event::add_copy(created, "", None, collector);
}

/// The namespace of what follows, if the line is a command or a test's heading. A command may name none.
pub fn announced_namespace(line: &str) -> Option<Option<String>> {
    static COMMAND: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r#"^(?:[^ ]{0,60} ?[^ ]{0,60}[$#%>] ?)?(?:oc|kubectl) (?:.*?(?:-n[ =]?|--namespace[ =])(?-u:\b)NS(?: |$))?"#,
        )
    });
    if let Some((_, rest)) = line.split_once("Collecting events from namespace \"") {
        return Some(rest.split('"').next().map(str::to_owned));
    }
    let head = &line[..line.floor_char_boundary(140)];
    let found = (head.contains("oc ") || head.contains("kubectl ")).then(|| COMMAND.captures(line)).flatten()?;
    let flagged = found.name("namespace").filter(|_| line.contains(" -n") || line.contains(" --namespace"));
    Some(flagged.map(|namespace| namespace.as_str().to_owned()))
}

pub fn is_log_line(line: &str) -> bool {
    LogHeader::of(line).is_some()
}

/// The start of a log line: klog's, a time stamp, or both.
struct LogHeader<'a> {
    time: Option<When>,
    /// The file and line that wrote it.
    source: &'a str,
}

impl<'a> LogHeader<'a> {
    fn of(line: &'a str) -> Option<Self> {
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
