//! Each signature's status in each stream.

use std::collections::HashMap;

use anyhow::Result;
use serde::Deserialize;

use super::stream::Judged;
use super::streams::Streams;
use crate::detect::{self, Status};
use crate::model::record::record;
use crate::model::{Mechanism, Time, Word};
use crate::query::{Selection, Session};

const SIGNATURES: &str = include_str!("../../queries/internal/signatures.sql");

record! {
    /// One signature in one stream.
    Flake {
        /// The stream. NULL for runs that have no payload.
        stream: Option<String>,
        /// The signature.
        signature: String,
        /// Its namespace.
        namespace: Option<String>,
        /// Its workload.
        workload: Option<String>,
        /// Its mechanism.
        mechanism: Word<Mechanism>,
        /// Its operator.
        operator: Option<String>,
        /// `open`, `returned`, `permafail`, `unverified`, `recovering`, `chronic`, `flaky`, `once` or `fixed`.
        status: Status,
        /// The runs of the selected payloads that showed it.
        hits: i64,
        /// The known runs of those payloads, in the jobs where it has occurred.
        runs: i64,
        /// Its last refusal.
        last_seen: Option<Time>,
        /// The hits that were blocked.
        blocked: i64,
        /// The first payload that showed it, from as far back as a judgement looks or the selection reaches.
        first_payload: Option<String>,
        /// The clean runs since its last hit, if it is fixed, recovering or unverified.
        clean_runs: Option<i64>,
        /// How many more it needs to be called fixed.
        clean_runs_needed: Option<i64>,
    }
}

#[derive(Deserialize)]
struct Signature {
    stream: Option<String>,
    signature: String,
    namespace: Option<String>,
    workload: Option<String>,
    mechanism: Word<Mechanism>,
    operator: Option<String>,
    last_seen: Option<Time>,
}

/// Gravest first. `judged` spares replaying the streams that it has.
pub async fn list(
    session: &Session,
    streams: &Streams,
    selection: &Selection,
    judged: &[Judged<'_>],
) -> Result<Vec<Flake>> {
    // The window is whole payloads, and a payload's first runs may precede `--since`.
    let first_payload =
        streams.streams.iter().filter_map(|stream| stream.history.steps[stream.window.start].time).min();
    let since = selection.since.zip(first_payload).map(|(since, first)| since.min(first));
    let view = session.view(&Selection { since, ..selection.with_history() }).await?;
    let described: Vec<Signature> = view.rows(SIGNATURES).await?;
    let described: HashMap<_, _> = described.iter().map(|row| ((&row.stream, &row.signature), row)).collect();
    let mut rows = Vec::new();
    for stream in &streams.streams {
        let history = &stream.history;
        let given = judged.iter().find(|judged| judged.stream.name == stream.name);
        let own = (given.is_none() && stream.name.is_some()).then(|| stream.judge());
        let judgement = given.or(own.as_ref()).map(|judged| &judged.judgement);
        for flake in detect::flakes(history, stream.window.clone(), judgement) {
            let Some(signature) = described.get(&(&stream.name, &history.signatures[flake.signature])) else {
                continue;
            };
            rows.push(Flake {
                stream: stream.name.clone(),
                signature: signature.signature.clone(),
                namespace: signature.namespace.clone(),
                workload: signature.workload.clone(),
                mechanism: signature.mechanism.clone(),
                operator: signature.operator.clone(),
                status: flake.status,
                hits: flake.hits.into(),
                runs: flake.runs.into(),
                last_seen: signature.last_seen,
                blocked: flake.blocked.into(),
                first_payload: stream.name.as_ref().map(|_| history.steps[flake.first_hit].name.clone()),
                clean_runs: flake.recovery.map(|recovery| recovery.clean_runs.into()),
                clean_runs_needed: flake.recovery.map(|recovery| recovery.runs_needed.into()),
            });
        }
    }
    // A blocker is never listed below a healer, unless it is fixed.
    rows.sort_by_cached_key(|row| {
        (
            row.status == Status::Fixed,
            row.blocked == 0,
            row.status,
            -row.blocked,
            -row.hits,
            row.signature.clone(),
            row.stream.clone(),
        )
    });
    Ok(rows)
}
