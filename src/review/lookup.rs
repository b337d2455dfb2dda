//! From a finding's id back to the finding.

use anyhow::{Result, bail};

use super::finding::{Finding, finding_id};
use super::gate::Review;
use super::streams::Streams;
use super::waivers::Waivers;
use crate::model::{Mechanism, payload};
use crate::query::{Selection, Session, one_of};

const SIGNATURES: &str = "SELECT DISTINCT stream, signature, mechanism FROM run_breakages WHERE stream IS NOT NULL";
const SIGHTINGS: &str = "SELECT DISTINCT signature, payload, outcome = 'blocked' AS blocked FROM run_breakages";

const ID_LEN: usize = 12;

pub struct Found {
    pub finding: Finding,
    /// The newest payload no longer has the finding, so this is how it stood on an earlier one.
    pub is_past: bool,
}

/// The id that `text` spells, also as the anchor of the report's page.
pub fn parse_id(text: &str) -> Option<String> {
    let id = text.trim().rsplit('#').next()?;
    (id.len() == ID_LEN && id.bytes().all(|byte| byte.is_ascii_hexdigit())).then(|| id.to_ascii_lowercase())
}

/// The finding on its stream's newest selected payload, or else on the last one that showed it, so that the ids of
/// old reports keep working. `None` if nothing stored has this id.
pub async fn find(session: &Session, selection: &Selection, id: &str) -> Result<Option<Found>> {
    let stored: Vec<(String, String, String)> = session.view(&Selection::default()).await?.rows(SIGNATURES).await?;
    let has_id = |(stream, signature, _): &(String, String, String)| finding_id(Some(stream), signature) == id;
    let Some((stream, signature, mechanism)) = stored.into_iter().find(has_id) else { return Ok(None) };

    let mut selection = Selection { streams: vec![stream.clone()], ..selection.clone() };
    // As in the report, where ids come from: a store of nothing but dumps has findings too.
    session.default_job_types(&mut selection).await?;
    if selection.mechanisms.is_empty() {
        selection.mechanisms.extend(mechanism.parse().ok().filter(|other| !Mechanism::POD_SECURITY.contains(other)));
    }
    if let Some(finding) = judge(session, &selection, id).await? {
        return Ok(Some(Found { finding, is_past: false }));
    }
    for payload in last_sightings(session, &selection, &signature).await? {
        if let Some(finding) = judge(session, &Selection { payloads: vec![payload], ..selection.clone() }, id).await? {
            return Ok(Some(Found { finding, is_past: true }));
        }
    }
    bail!(
        "{id} is {signature} in {stream}, which is no finding in the selected runs; try `denylens explain {signature}`"
    )
}

async fn judge(session: &Session, selection: &Selection, id: &str) -> Result<Option<Finding>> {
    let streams = Streams::load(session, selection, true).await?;
    Ok(Review::of(session, &streams, selection, &Waivers::default()).await?.find(id).cloned())
}

/// The last payload that the signature blocked, and the last that showed it.
async fn last_sightings(session: &Session, selection: &Selection, signature: &str) -> Result<Vec<String>> {
    let view = session.view(selection).await?;
    let mut sightings: Vec<(String, String, bool)> =
        view.rows_where(SIGHTINGS, one_of("signature", [signature])).await?;
    sightings.sort_by_cached_key(|(_, tag, _)| payload::order(tag));
    let last = [sightings.iter().rfind(|(.., blocked)| *blocked), sightings.last()];
    let mut payloads: Vec<_> = last.into_iter().flatten().map(|(_, tag, _)| tag.clone()).collect();
    payloads.dedup();
    Ok(payloads)
}
