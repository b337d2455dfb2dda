//! The intervals of openshift-tests, in all three generations. Each update of an event is one, with a running total.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::event::{self, SUCCESSFUL_CREATE};
use super::wire::Stamp;
use crate::extract::collector::Collector;
use crate::grammar::may_hold_denial;
use crate::model::evidence::{Carrier, KubeEvent, ObjectRef, When};
use crate::model::{ArtifactKind, ObjectKind};

type Keys = BTreeMap<String, String>;

#[derive(Deserialize)]
struct Wire {
    locator: Locator,
    message: Option<Message>,
    from: Stamp,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Locator {
    /// `ns/shop replicaset/web-6d4cf56db6`
    Flat(String),
    Structured {
        keys: Option<Keys>,
    },
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Message {
    /// `count/5 reason/FailedCreate Error creating: …`, or the same with ` (5 times)` at its end
    Flat(String),
    #[serde(rename_all = "camelCase")]
    Structured { reason: Option<String>, human_message: Option<String>, annotations: Option<Keys> },
}

/// The `key/value` words that `text` starts with, and the rest.
fn leading_keys(mut text: &str) -> (Keys, &str) {
    let mut keys = Keys::new();
    loop {
        let (word, rest) = text.split_once(' ').unwrap_or((text, ""));
        let Some((key, value)) = word.split_once('/') else { return (keys, text) };
        keys.insert(key.to_owned(), value.to_owned());
        text = rest;
    }
}

pub fn read(json: &str, collector: &mut Collector) -> serde_json::Result<()> {
    collector.holds(ArtifactKind::Intervals);
    if !may_hold_denial(json.as_bytes()) && !json.contains(SUCCESSFUL_CREATE) {
        return Ok(());
    }
    let wire: Wire = serde_json::from_str(json)?;
    let mut keys = match wire.locator {
        Locator::Flat(locator) => leading_keys(&locator).0,
        Locator::Structured { keys } => keys.unwrap_or_default(),
    };
    let (mut notes, message) = match wire.message {
        Some(Message::Flat(message)) => {
            let (mut notes, text) = leading_keys(&message);
            let counted = text.strip_suffix(" times)").and_then(|text| text.rsplit_once(" ("));
            notes.extend(counted.map(|(_, count)| ("count".to_owned(), count.to_owned())));
            (notes, counted.map_or(text, |(text, _)| text).to_owned())
        }
        Some(Message::Structured { reason, human_message, annotations }) => {
            let mut notes = annotations.unwrap_or_default();
            notes.extend(reason.map(|reason| ("reason".to_owned(), reason)));
            (notes, human_message.unwrap_or_default())
        }
        None => return Ok(()),
    };
    let time = |key: &str| notes.get(key).and_then(|time| time.parse().ok()).or(*wire.from).map(When::At);
    let event = KubeEvent {
        carrier: Carrier::Interval,
        object: keys.iter().find_map(|(key, name)| Some(ObjectRef::new(ObjectKind::from_word(key)?.name(), name))),
        namespace: keys.remove("namespace").or(keys.remove("ns")),
        first_seen: time("firstTimestamp"),
        last_seen: time("lastTimestamp"),
        count: notes.get("count").and_then(|count| count.parse().ok()).unwrap_or(1),
        reason: notes.remove("reason"),
        message: message.into(),
        ..KubeEvent::default()
    };
    event::add_copy(event, collector);
    Ok(())
}
