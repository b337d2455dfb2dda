//! The denials in the status of any object: conditions, waiting containers and the messages of custom resources.

use serde::de::IgnoredAny;
use serde_json::Value;

use super::context;
use super::event::FAILED_CREATE;
use super::wire::Object;
use crate::extract::collector::Collector;
use crate::grammar;
use crate::model::ObjectKind;
use crate::model::evidence::{Carrier, Count, ObjectRef, When};

/// The conditions that report trouble by being true. When one is false, its message is about the past.
const TROUBLE: [&str; 3] = ["ReplicaFailure", "Failing", "Degraded"];

pub fn read(
    kind_name: &str,
    kind: Option<ObjectKind>,
    json: &str,
    collector: &mut Collector,
) -> serde_json::Result<()> {
    let object: Object<IgnoredAny, Value> = serde_json::from_str(json)?;
    let mut texts = Vec::new();
    gather(&object.status, &Value::Null, true, kind, &mut texts);
    let metadata = &object.metadata;
    let cluster_wide = matches!(kind, Some(ObjectKind::ClusterVersion | ObjectKind::ClusterOperator));
    for Text { text, holder, current } in texts {
        let scan = grammar::scan(text);
        let mut floor = 0;
        for (refusal, span) in scan.found {
            let carrier = if current { Carrier::Status } else { Carrier::Log("status history".to_owned()) };
            let mut sighting = collector.sighting(refusal, carrier, Count::Presence);
            sighting.object = (!cluster_wide).then(|| ObjectRef::new(kind_name, &metadata.name));
            if !matches!(kind, Some(ObjectKind::Pod | ObjectKind::ReplicaSet | ObjectKind::Deployment)) {
                context::disown_unrelated(&mut sighting);
                context::place(&mut sighting, context::lead(&scan.text, floor, span.start), "");
            }
            sighting.namespace = sighting.namespace.or(metadata.namespace.clone());
            sighting.reporter = (kind == Some(ObjectKind::ClusterOperator)).then(|| metadata.name.0.clone());
            sighting.first_seen =
                holder["lastTransitionTime"].as_str().and_then(|time| time.parse().ok()).map(When::At);
            collector.add(sighting);
            floor = span.end;
        }
    }
    Ok(())
}

struct Text<'a> {
    text: &'a str,
    /// The object of which it is a field.
    holder: &'a Value,
    current: bool,
}

fn gather<'a>(value: &'a Value, holder: &'a Value, current: bool, kind: Option<ObjectKind>, texts: &mut Vec<Text<'a>>) {
    match value {
        Value::String(text) if holder["reason"] == FAILED_CREATE || grammar::may_hold_denial(text.as_bytes()) => {
            texts.push(Text { text, holder, current })
        }
        Value::Array(items) => items.iter().for_each(|item| gather(item, holder, current, kind, texts)),
        Value::Object(fields) => {
            let over = value["status"] == "False" && TROUBLE.iter().any(|name| value["type"] == *name);
            for (key, field) in fields {
                // A ClusterServiceVersion's conditions are the log of its phases.
                let past = key == "lastState"
                    || key == "history"
                    || key == "conditions" && kind == Some(ObjectKind::ClusterServiceVersion);
                gather(field, value, current && !over && !past, kind, texts);
            }
        }
        _ => {}
    }
}
