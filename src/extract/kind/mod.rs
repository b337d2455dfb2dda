//! Reads one record, whatever format it came in. Its own fields say what kind it is.
//!
//! To add a kind, give it a module and an arm in [`dispatch`].

mod audit;
mod cluster;
pub mod event;
mod interval;
mod pod_spec;
pub mod prose;
pub mod state;
mod status;
mod wire;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::collect::Collector;
use crate::extract::decode::lossy;
use crate::grammar::may_hold_denial;
use crate::model::ArtifactKind;
use crate::model::evidence::Cluster;

/// The fields that tell the kinds of record apart.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Shape<'a> {
    kind: Option<String>,
    metadata: Option<IgnoredAny>,
    involved_object: Option<IgnoredAny>,
    regarding: Option<IgnoredAny>,
    last_timestamp: Option<IgnoredAny>,
    locator: Option<IgnoredAny>,
    #[serde(rename = "auditID")]
    audit_id: Option<IgnoredAny>,
    /// What a watch's notice is about.
    #[serde(borrow)]
    object: Option<&'a RawValue>,
}

/// Whether objects of this kind are read even when they hold no denial.
pub fn is_read(kind: &str) -> bool {
    kind == "Event" || state::shelved_kind(kind).is_some() || cluster::KINDS.contains(&kind)
}

/// Reads a record of JSON. `list_kind` is the kind of the items of its list, where the list says.
pub fn read(json: &[u8], list_kind: Option<&str>, collector: &mut Collector) {
    let json = lossy(json);
    if let Err(error) = dispatch(&json, list_kind, collector) {
        collector.flaw(error);
        prose::read(&json, &prose::Setting::default(), collector);
    }
}

/// Reads a line of JSON, which may be a log's and owes nothing to Kubernetes.
pub fn read_line(json: &[u8], collector: &mut Collector) {
    let has = |key: &str| memchr::memmem::find(json, key.as_bytes()).is_some();
    if has("\"auditID\"") {
        collector.holds(ArtifactKind::Audit);
        if audit::may_matter(json) && audit::read(&lossy(json), collector).is_err() {
            read(json, None, collector);
        }
    } else if ["\"apiVersion\"", "\"involvedObject\"", "\"regarding\"", "\"locator\""].into_iter().any(has) {
        read(json, None, collector);
    } else {
        collector.holds(ArtifactKind::Logs);
        if may_hold_denial(json) {
            prose::read(&lossy(json), &prose::Setting::default(), collector);
        }
    }
}

fn dispatch(json: &str, list_kind: Option<&str>, collector: &mut Collector) -> serde_json::Result<()> {
    let shape = match serde_json::from_str::<Shape>(json) {
        Ok(shape) => shape,
        // Sound JSON of some other shape.
        Err(error) if error.is_data() => return unknown(json, collector),
        Err(error) => return Err(error),
    };
    let kind = shape.kind.as_deref().or(list_kind).filter(|kind| !kind.is_empty());
    match (kind, shape.object) {
        _ if shape.audit_id.is_some() => audit::read(json, collector),
        _ if shape.involved_object.is_some() || shape.regarding.is_some() => event::read(json, collector),
        // Insights keeps only a few fields of an event.
        (None | Some("Event"), _) if shape.last_timestamp.is_some() => event::read(json, collector),
        (None, _) if shape.locator.is_some() => interval::read(json, collector),
        (None, Some(object)) if object.get().starts_with('{') && json.len() - object.get().len() < 256 => {
            dispatch(object.get(), None, collector)
        }
        (Some(kind), _) if shape.metadata.is_some() && kind != "Status" => {
            collector.holds(ArtifactKind::Objects);
            if may_hold_denial(json.as_bytes()) {
                status::read(kind, json, collector)?;
            }
            state::shelve(kind, json, collector)?;
            cluster::read(kind, json, collector)
        }
        _ => unknown(json, collector),
    }
}

fn unknown(json: &str, collector: &mut Collector) -> serde_json::Result<()> {
    prose::read(json, &prose::Setting::default(), collector);
    Ok(())
}

/// Reads a record that was set aside, now that its namespace is known to matter.
pub fn restore(kind: &'static str, record: &[u8], cluster: &mut Cluster) -> serde_json::Result<()> {
    let json = lossy(record);
    match kind {
        event::SHELVED_RAW | event::SHELVED_COPY => event::restore(kind, &json, cluster),
        _ => state::restore(kind, &json, cluster),
    }
}
