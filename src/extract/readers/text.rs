//! Denials in running text: logs, test output and pastes.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

use super::context::{self, COMBINED, CONTEXT_LEN};
use super::event::{self, FAILED_CREATE, SUCCESSFUL_CREATE};
use crate::extract::collector::{Collector, identity};
use crate::extract::format::{LogHeader, Text};
use crate::grammar::{self, may_hold_denial};
use crate::model::Mode;
use crate::model::evidence::{Carrier, Count, KubeEvent, ObjectKey, ObjectRef, Sighting};

/// The SCC test of openshift-tests prints this, and then one line for each event.
const SCC_TEST_HEADING: &str = "on SCC errors";

pub fn read(text: &Text, collector: &mut Collector) {
    read_about(text, None, collector);
}

/// Reads text that is known to be about one object.
pub fn read_about(text: &Text, subject: Option<&ObjectKey>, collector: &mut Collector) {
    collector.line = text.line;
    let is_worth_scanning = !text.is_verbatim || may_hold_denial(text.text.as_bytes());
    if !(is_worth_scanning && read_denials(text, subject, collector)) {
        read_logged_event(text.text.lines().next().unwrap_or_default(), collector);
    }
}

/// Says whether there were any.
fn read_denials(text: &Text, subject: Option<&ObjectKey>, collector: &mut Collector) -> bool {
    let scan = grammar::scan(text.text);
    if scan.found.is_empty() {
        return false;
    }
    let (cleaned, header) = (&*scan.text, LogHeader::of(text.text));
    let starts: Vec<usize> = scan.found.iter().skip(1).map(|(_, span)| span.start).chain([cleaned.len()]).collect();
    let (mut floor, mut line, mut listed_events) = (0, (0, text.line), ListedEvents::default());
    for (index, ((refusal, span), next)) in scan.found.into_iter().zip(starts).enumerate() {
        let lead = context::lead(cleaned, floor, span.start);
        let tail = &cleaned[span.end..cleaned.floor_char_boundary(next.min(span.end + CONTEXT_LEN)).max(span.end)];
        let lines_passed = cleaned[line.0..span.start].matches('\n').count() as u64;
        (floor, line) = (span.end, (span.start, line.1.map(|number| number + lines_passed)));
        let source = header.as_ref().map_or("", |header| header.source);
        let mut sighting = collector.sighting(refusal, Carrier::Log(source.to_owned()), Count::Attempts(1));
        sighting.line = line.1;
        sighting.first_seen = header.as_ref().and_then(|header| header.time);
        sighting.last_seen = sighting.first_seen;
        sighting.combined = lead.contains(COMBINED);
        let stated_count = place(&mut sighting, text, subject, lead, tail);
        if stated_count.is_some() || header.is_none() && text.described.is_none() {
            let event = context::event_identity(
                sighting.namespace.as_deref(),
                sighting.object.as_ref(),
                &sighting.refusal,
                lead,
            );
            sighting.count =
                Count::Total { event: listed_events.distinguish(event, lead, tail), count: stated_count.unwrap_or(1) };
        } else if text.described.is_some() {
            sighting.count = Count::Presence;
        } else if !collector.is_new_attempt((text.text, index)) {
            continue;
        }
        let as_status = text.described.as_ref().map(|_| Carrier::Status);
        sighting.carrier = text.carrier.clone().or(as_status).unwrap_or(sighting.carrier);
        collector.add(sighting);
    }
    true
}

/// Fills in the namespace and the object, from the nearest source that has them, and gives the count that is stated.
fn place(sighting: &mut Sighting, text: &Text, subject: Option<&ObjectKey>, lead: &str, tail: &str) -> Option<u64> {
    if let Some(subject) = subject {
        sighting.namespace =
            sighting.namespace.take().or(Some(subject.namespace.clone()).filter(|name| !name.is_empty()));
        sighting.object = Some(subject.object.clone()).filter(|object| !object.name.is_empty());
    }
    let count = context::place(sighting, lead, tail);
    sighting.object = sighting.object.take().or(text.described.clone());
    // A warning in a log is the caller's, whose namespace need not be the workload's.
    if sighting.namespace.is_none() && sighting.refusal.mode != Mode::Warn && text.described.is_none() {
        sighting.namespace = context::namespace_field(lead, tail);
    }
    sighting.namespace = sighting.namespace.take().or(text.namespace.map(str::to_owned));
    count
}

/// Tells apart the events of the SCC test's list. Two lines of one list are two events even if their texts are the same,
/// but a log may print the whole list again.
#[derive(Default)]
struct ListedEvents(HashMap<u64, u64>);

impl ListedEvents {
    fn distinguish(&mut self, event: u64, lead: &str, tail: &str) -> u64 {
        if lead.contains(SCC_TEST_HEADING) {
            self.0.clear();
        }
        if !context::is_line_of_scc_test(tail) {
            return event;
        }
        let occurrences = self.0.entry(event).or_default();
        *occurrences += 1;
        if *occurrences == 1 { event } else { identity((event, *occurrences)) }
    }
}

/// Notes a pod that a controller's log line says was created, or was not for a reason that is no known denial.
fn read_logged_event(line: &str, collector: &mut Collector) {
    static STRUCTURED: LazyLock<Regex> = LazyLock::new(|| {
        context::pattern(r#"object="NS/NAME".* kind="KIND".* reason="(?<reason>[A-Za-z]+)" message="(?<message>.*)""#)
    });
    let may_match = line.contains("Create\" message=");
    let Some(found) = may_match.then(|| STRUCTURED.captures(line)).flatten() else { return };
    if ![SUCCESSFUL_CREATE, FAILED_CREATE].contains(&&found["reason"]) {
        return;
    }
    let time = LogHeader::of(line).and_then(|header| header.time);
    let event = KubeEvent {
        carrier: Carrier::Log(String::new()),
        namespace: Some(found["namespace"].to_owned()),
        object: Some(ObjectRef::new(&found["kind"], &found["name"])),
        first_seen: time,
        last_seen: time,
        reason: Some(found["reason"].to_owned()),
        message: found["message"].to_owned().into(),
        count: 1,
        ..KubeEvent::default()
    };
    event::add_copy(event, collector);
}
