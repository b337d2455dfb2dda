//! Tells the kinds of JSON and YAML record apart, and hands each to its reader.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use serde_json::value::RawValue;

use super::{audit, event, interval, objects, text};
use crate::extract::collector::Collector;
use crate::extract::damage::Damage;
use crate::extract::decode::lossy;
use crate::extract::format::{Document, JsonLine, Syntax, Text};
use crate::grammar::may_hold_denial;
use crate::model::evidence::ObjectKey;
use crate::model::{ArtifactKind, ObjectKind};

/// A watch's notice has no more than its type beside its object.
const MAX_NOTICE_OVERHEAD: usize = 256;

/// The fields that tell the kinds of record apart.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Shape<'a> {
    api_version: Option<String>,
    kind: Option<String>,
    #[serde(borrow)]
    metadata: Option<&'a RawValue>,
    involved_object: Option<IgnoredAny>,
    regarding: Option<IgnoredAny>,
    last_timestamp: Option<IgnoredAny>,
    locator: Option<IgnoredAny>,
    #[serde(rename = "auditID")]
    audit_id: Option<IgnoredAny>,
    object_ref: Option<Value>,
    /// What a watch's notice is about.
    #[serde(borrow)]
    object: Option<&'a RawValue>,
}

/// Reads a document, and names it if it is a workload or a pod.
pub fn read(document: &Document, collector: &mut Collector) -> Option<ObjectKey> {
    collector.line = document.line;
    let source = lossy(document.text);
    if document.syntax == Syntax::Json {
        return read_json(&source, document.list_kind, collector);
    }
    if !is_worth_parsing(&source) {
        collector.holds(ArtifactKind::Objects);
        return None;
    }
    match serde_saphyr::from_str::<Value>(&source) {
        Ok(Value::Array(items)) => {
            items.iter().fold(None, |_, item| read_json(&item.to_string(), document.list_kind, collector))
        }
        Ok(object) => read_json(&object.to_string(), None, collector),
        Err(error) => {
            collector.flaw(yaml_damage(&error));
            search(&source, collector);
            None
        }
    }
}

fn yaml_damage(error: &serde_saphyr::Error) -> Damage {
    let cause = error.to_string();
    let cause = cause.lines().next().unwrap_or_default();
    // The parser reports its limits through several of its errors, which may wrap each other.
    if !["budget breached", "limit exceeded"].iter().any(|words| cause.contains(words)) {
        return Damage::unreadable(format!("a record is not valid YAML: {cause}"));
    }
    let serde_saphyr::Budget { max_nodes, max_depth, .. } = Default::default();
    Damage::too_large(format!(
        "a YAML record has over {max_nodes} values, with its aliases expanded, or nests over {max_depth} deep"
    ))
}

/// Most of a must-gather is objects of kinds that denylens reads only if they hold a denial.
fn is_worth_parsing(yaml: &str) -> bool {
    let own_kind = |line: &str| line.len() - line.trim_start_matches([' ', '-']).len() <= 4;
    let mut kinds = yaml
        .lines()
        .filter(|line| own_kind(line))
        .filter_map(|line| line.trim_start_matches([' ', '-']).strip_prefix("kind:"))
        .peekable();
    kinds.peek().is_none()
        || kinds.any(|name| ObjectKind::of(name.trim().trim_matches(['"', '\'']), None).is_some_and(objects::is_read))
        // YAML folds a long text at any space.
        || may_hold_denial(yaml.split_ascii_whitespace().collect::<Vec<_>>().join(" ").as_bytes())
}

pub fn read_line(line: &JsonLine, collector: &mut Collector) {
    collector.line = line.line;
    let has = |key: &str| memchr::memmem::find(line.text.as_bytes(), key.as_bytes()).is_some();
    if line.is_cut {
        // In a file of JSON records, one that does not close was cut.
        if !line.in_log && (collector.contents.events > 0 || collector.contents.kinds.contains(&ArtifactKind::Audit)) {
            let place = line.line.map_or("a line".to_owned(), |number| format!("line {number}"));
            collector.flaw(Damage::truncated(format!("the JSON on {place} ends early")));
        }
        search(line.text, collector);
    } else if has("\"auditID\"") {
        collector.holds(ArtifactKind::Audit);
        if audit::may_matter(line.text.as_bytes()) && audit::read(line.text, collector).is_err() {
            read_json(line.text, None, collector);
        }
    } else if !line.in_log
        && ["\"apiVersion\"", "\"metadata\":", "\"involvedObject\"", "\"regarding\"", "\"locator\"", "\"objectRef\""]
            .into_iter()
            .any(has)
    {
        read_json(line.text, None, collector);
    } else {
        collector.holds(ArtifactKind::Logs);
        text::read(&Text { line: line.line, is_verbatim: true, ..Text::bare(line.text) }, collector);
    }
}

fn read_json(json: &str, list_kind: Option<&str>, collector: &mut Collector) -> Option<ObjectKey> {
    dispatch(json, list_kind, collector).unwrap_or_else(|error| {
        collector.flaw(error);
        search(json, collector);
        None
    })
}

fn dispatch(json: &str, list_kind: Option<&str>, collector: &mut Collector) -> Result<Option<ObjectKey>, Damage> {
    let shape = match serde_json::from_str::<Shape>(json) {
        Ok(shape) => shape,
        // Sound JSON of some other shape.
        Err(error) if error.is_data() => {
            search(json, collector);
            return Ok(None);
        }
        Err(error) => return Err(error.into()),
    };
    let kind = [shape.kind.as_deref(), list_kind].into_iter().flatten().find(|kind| !kind.is_empty());
    let is_object = |value: &&RawValue| value.get().starts_with('{');
    let notified =
        shape.object.filter(is_object).filter(|object| json.len() - object.get().len() < MAX_NOTICE_OVERHEAD);
    match (kind, notified, shape.metadata.filter(is_object)) {
        _ if shape.audit_id.is_some() => audit::read(json, collector)?,
        _ if shape.involved_object.is_some() || shape.regarding.is_some() => event::read(json, collector)?,
        // Insights keeps only a few fields of an event.
        (None | Some("Event"), ..) if shape.last_timestamp.is_some() => event::read(json, collector)?,
        (None, ..) if shape.locator.is_some() => interval::read(json, collector)?,
        (None, Some(object), _) => return dispatch(object.get(), None, collector),
        // The API's reply to a refused request.
        (Some("Status"), ..) => search(json, collector),
        (Some(kind), _, Some(metadata)) => {
            let known = ObjectKind::of(kind, shape.api_version.as_deref());
            return objects::read(kind, known, objects::Source { json, metadata: metadata.get() }, collector);
        }
        (None, _, Some(metadata)) if let Some(kind) = objects::kind_by_shape(json) => {
            return objects::read(
                kind.name(),
                Some(kind),
                objects::Source { json, metadata: metadata.get() },
                collector,
            );
        }
        _ => match shape.object_ref {
            Some(target) => audit::read_digest(json, &target, collector),
            None => search(json, collector),
        },
    }
    Ok(None)
}

/// Searches a record that could not be parsed, or is of no known kind, for messages.
fn search(record: &str, collector: &mut Collector) {
    text::read(&Text { line: collector.line, ..Text::bare(record) }, collector);
}
