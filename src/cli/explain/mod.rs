//! `explain`: this file decides what the target is, and there is a file for the answer about each kind of target.

mod breakage;
mod finding;
mod namespace;
mod payload;
mod run;

use anyhow::{Result, anyhow, bail};
pub use breakage::{needs, workload_name};

use super::args::{Common, Network, Reading};
use super::exit::Exit;
use super::output::Output;
use crate::model::names::nearest;
use crate::query::{Selection, Session, Settings};
use crate::review::{StoredRun, explain, lookup};
use crate::source::locate::{self, Source};
use crate::store::Store;

/// Say whose a breakage is, why it happened, and how to fix it
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  denylens explain 1562409104817786880
  denylens explain https://prow.ci.openshift.org/view/gs/BUCKET/logs/JOB/ID
  denylens explain ./must-gather.local.123
  denylens explain 4.20.0-0.nightly-2026-10-12-151415
  denylens explain 3f9c2a71d04e
  denylens explain openshift-ingress/router-default --since 7d

A run or a dump that is not stored is read on the spot. The store is never written.")]
pub struct Args {
    /// A run's id or URL, a local dump, a payload, a finding's id, or a namespace with or without a workload
    #[arg(value_name = "RUN|PAYLOAD|ID|NAMESPACE[/WORKLOAD]")]
    target: String,
    /// Read a run that has not finished, as far as its artifacts are uploaded
    #[arg(long)]
    unfinished: bool,
    /// For a run: exit 1 if pod security blocked a workload in it, and 4 if that cannot be ruled out
    #[arg(long)]
    gate: bool,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    network: Network,
}

/// What a target names in the store.
enum Stored {
    Run(Box<StoredRun>),
    Payload,
    Finding(Box<lookup::Found>),
    Namespace,
    /// It is none of those. These are the names that it may have been meant for.
    Nothing {
        similar: Vec<String>,
    },
}

pub async fn run(args: Args, common: &Common) -> Result<Exit> {
    let (target, store, output) = (args.target.as_str(), common.store()?, Output::open(common)?);
    let (source, settings, selection) = (locate::parse(target), args.reading.settings()?, args.reading.selection()?);
    let needs_store = source.is_err() && !target.contains("://");
    let has_store = needs_store || store.snapshot_or_empty().await?.version > 0;
    let session = if has_store { Some(Session::open(&store, &settings).await?) } else { None };
    let exit = |gate| Exit::of_gate(gate, args.gate);
    if let Some(session) = &session {
        match identify(session, target, source.as_ref().ok(), &selection).await? {
            Stored::Run(run) => return run::show(session, &run, &selection, Some(session), output).await.map(exit),
            Stored::Payload | Stored::Finding(_) | Stored::Namespace if args.gate => {
                bail!("--gate here is for a run; `denylens regressions --gate` judges a payload")
            }
            Stored::Payload => return payload::show(session, target, &selection, output).await.map(|()| Exit::Done),
            Stored::Finding(found) => {
                let finding = super::finding::noting_if_past(*found);
                return finding::show(session, &finding, &selection, output).await.map(|()| Exit::Done);
            }
            Stored::Namespace => {
                return namespace::show(&session.view(&selection).await?, target, output).await.map(|()| Exit::Done);
            }
            Stored::Nothing { similar } if needs_store && !target.starts_with(['.', '/']) => {
                return Err(not_found(target, &similar));
            }
            Stored::Nothing { .. } => {}
        }
    }
    source?;
    let scratch = Store::in_memory()?;
    let run_id = super::ingest::fetch_one(&scratch, target, &args.network, args.unfinished).await?;
    let own_session = Session::open(&scratch, &Settings { engine: None, ..settings }).await?;
    let Some(run) = StoredRun::find(&own_session, &run_id).await? else { bail!("{target} gave no run") };
    run::show(&own_session, &run, &selection, session.as_ref(), output).await.map(exit)
}

async fn identify(session: &Session, target: &str, source: Option<&Source>, selection: &Selection) -> Result<Stored> {
    let run_id = if let Some(Source::Run(address)) = source { address.run_id() } else { None };
    if let Some(run) = StoredRun::find(session, run_id.as_deref().unwrap_or(target)).await? {
        return Ok(Stored::Run(run.into()));
    }
    if let Some(id) = lookup::parse_id(target)
        && let Some(found) = lookup::find(session, selection, &id).await?
    {
        return Ok(Stored::Finding(found.into()));
    }
    let everything = session.view(&Selection::default()).await?;
    if crate::model::payload::stream(target).is_some() {
        let payloads = explain::stored_payloads(&everything).await?;
        let is_stored = payloads.iter().any(|payload| payload == target);
        return Ok(if is_stored { Stored::Payload } else { Stored::Nothing { similar: payloads } });
    }
    if explain::has_breakages(&everything, target).await? {
        return Ok(Stored::Namespace);
    }
    let names = if source.is_none() { explain::known_names(&everything).await? } else { Vec::new() };
    Ok(if names.iter().any(|name| name == target) { Stored::Namespace } else { Stored::Nothing { similar: names } })
}

fn not_found(target: &str, similar: &[String]) -> anyhow::Error {
    let hint = match nearest(target, similar.iter().map(String::as_str), 3).join(", ") {
        none if none.is_empty() => none,
        some => format!("; the nearest are {some}"),
    };
    match lookup::parse_id(target) {
        Some(id) => anyhow!(super::finding::unknown_id(&id)),
        None if target.bytes().all(|byte| byte.is_ascii_digit()) => {
            anyhow!("the store has no run {target}; give its URL, and it is read on the spot")
        }
        None if crate::model::payload::stream(target).is_some() => {
            anyhow!("the store has no run of the payload {target}{hint}")
        }
        None => anyhow!("{target} is not a file, nor a stored run, payload, finding, namespace or workload{hint}"),
    }
}
