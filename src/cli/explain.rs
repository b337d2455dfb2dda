use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail};

use super::args::{Common, Network, Reading};
use super::output::Output;
use super::paragraphs::{Paragraphs, Tone};
use super::terminal::tell;
use crate::model::names::nearest;
use crate::model::rows::Run;
use crate::model::{JobType, Level, Mechanism, Outcome, OwnerKind, Time};
use crate::query::{Session, Settings};
use crate::report::wording::{count, short_job, some_of};
use crate::review::explain::{self, Explained, Explanations, JobRuns};
use crate::source::locate::{self, Source};
use crate::store::Store;

/// Say whose a breakage is, why it happened, and how to fix it
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  denylens explain 1562409104817786880
  denylens explain https://prow.ci.openshift.org/view/gs/BUCKET/logs/JOB/ID
  denylens explain ./must-gather.local.123
  denylens explain openshift-ingress/router-default --since 7d

A run or a dump that is not stored is read on the spot. The store is never written.")]
pub struct Args {
    /// A run's id or URL, a local dump, or a namespace with or without a workload
    #[arg(value_name = "RUN|NAMESPACE[/WORKLOAD]")]
    target: String,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    network: Network,
}

pub async fn run(args: Args, common: &Common) -> Result<()> {
    let (target, store, output) = (args.target.as_str(), common.store()?, Output::open(common)?);
    let (source, settings, selection) = (locate::parse(target), args.reading.settings()?, args.reading.selection()?);
    let has_store = source.is_err() && !target.contains("://") || store.snapshot_or_empty().await?.version > 0;
    let stored = if has_store { Some(Session::open(&store, &settings).await?) } else { None };
    let mut known_names = Vec::new();
    if let Some(session) = &stored {
        let run_id = if let Ok(Source::Run(address)) = &source { address.run_id() } else { None };
        if let Some(run) = explain::stored_run(session, run_id.as_deref().unwrap_or(target)).await? {
            return show_run(&run, explain::of_run(session, &run, &selection, Some(session)).await?, output);
        }
        let view = session.view(&selection).await?;
        let found = explain::of_namespace(&view, target).await?;
        if !found.rows.is_empty() {
            return show_across_runs(found, &explain::observed_jobs(&view).await?, output);
        }
        if source.is_err() {
            known_names = explain::known_names(&session.view(&Default::default()).await?).await?;
        }
        if known_names.iter().any(|name| name == target) {
            super::rank::note_no_rows(&view).await?;
            return show_across_runs(found, &[], output);
        }
    }
    match source {
        Err(error) if target.contains("://") || target.starts_with(['.', '/']) => return Err(error),
        Err(_) if target.bytes().all(|byte| byte.is_ascii_digit()) => {
            bail!("the store has no run {target}; give its URL, and it is read on the spot")
        }
        Err(_) => bail!(
            "{target} is no stored run, namespace or workload, and no file; the nearest are {}",
            nearest(target, known_names.iter().map(String::as_str), 3).join(", ")
        ),
        Ok(_) => {}
    }
    let scratch = Store::in_memory()?;
    let run_id = super::ingest::fetch_one(&scratch, target, &args.network).await?;
    let session = Session::open(&scratch, &Settings { engine: None, ..settings }).await?;
    let Some(run) = explain::stored_run(&session, &run_id).await? else { bail!("{target} gave no run") };
    show_run(&run, explain::of_run(&session, &run, &selection, stored.as_ref()).await?, output)
}

fn show_rows(found: &Explanations, mut output: Output) -> Result<()> {
    output.batch(&found.batch)?;
    output.finish()
}

fn show_run(run: &Run, found: Explanations, output: Output) -> Result<()> {
    if !output.is_for_people() {
        if !run.observed {
            tell(&format!("warning: run {} is not observed, so it may have denials that are not shown", run.run_id));
        }
        return show_rows(&found, output);
    }
    let mut prose = Paragraphs::new(&output);
    prose.heading(Tone::Plain, "Run", &format!("{} {}", run.run_id, run.job.as_deref().unwrap_or_default()));
    let started = run.started_at.map(|time| format!("started {} UTC", crate::report::wording::minute(time)));
    let facts = [run.result.clone(), run.payload.clone(), run.pull_request.clone(), started].into_iter().flatten();
    prose.line(&facts.chain(run.url.clone()).collect::<Vec<_>>().join(", "));
    match (run.observed, found.rows.is_empty()) {
        (false, _) => prose.line("Its events were not read whole, so it may have denials that are not shown."),
        (true, true) => prose.line("Its events were read whole, and show no denial."),
        (true, false) => {}
    }
    for row in &found.rows {
        heading(row, &mut prose);
        // What healed or was meant to be refused needs no more than a line or two, beside what blocked the run.
        let is_aside = row.outcome == Outcome::Expected
            || row.outcome == Outcome::Healed && !Mechanism::POD_SECURITY.contains(&row.mechanism);
        describe(row, !is_aside, &mut prose);
        if let (Some(hits), Some(runs), false) = (row.baseline_hits, row.baseline_runs, is_aside) {
            prose.field("Periodics", &baseline(run, hits, runs));
        }
    }
    prose.print(output)
}

fn baseline(run: &Run, hits: i64, runs: i64) -> String {
    let release = run.release.as_deref().unwrap_or_default();
    let is_unmerged = !JobType::MERGED.contains(&run.job_type) && run.job_type != JobType::Local;
    let rate = format!("{hits}/{runs} periodic runs of {release} showed the same in the week before");
    match (hits, runs) {
        (_, 0) => {
            format!("no periodic run of {release} from the week before is stored, so there is nothing to compare with")
        }
        (0, _) if is_unmerged => format!("{rate}, so suspect the pull request"),
        _ if is_unmerged => format!("{rate}, so it happens without the pull request too"),
        _ => rate,
    }
}

fn show_across_runs(found: Explanations, observed: &[JobRuns], output: Output) -> Result<()> {
    if !output.is_for_people() {
        return show_rows(&found, output);
    }
    let (mut prose, mut groups) = (Paragraphs::new(&output), BTreeMap::new());
    for (position, row) in found.rows.iter().enumerate() {
        groups.entry((&row.signature, row.mode)).or_insert((position, Vec::new())).1.push(row);
    }
    let mut groups: Vec<(usize, Vec<&Explained>)> = groups.into_values().collect();
    groups.sort_by_key(|(first, _)| *first);
    for (_, rows) in groups {
        // The first is the newest of those with the worst outcome.
        heading(rows[0], &mut prose);
        let runs = |outcome: Option<Outcome>| {
            rows.iter()
                .filter(|row| outcome.is_none_or(|outcome| row.outcome == outcome))
                .map(|row| &row.run_id)
                .collect::<BTreeSet<_>>()
                .len()
        };
        let total = observed.iter().map(|job| job.runs).sum::<i64>().max(runs(None) as i64);
        prose.line(&format!(
            "Seen in {} of {}: {} blocked, {} healed. This is run {}.",
            runs(None),
            count(total, "run"),
            runs(Some(Outcome::Blocked)),
            runs(Some(Outcome::Healed)),
            rows[0].run_id
        ));
        describe(rows[0], true, &mut prose);
        spread("Platforms", &rows, observed, |_, platform| platform.as_deref(), &mut prose);
        spread("Jobs", &rows, observed, |job, _| job.as_deref().map(short_job), &mut prose);
    }
    prose.print(output)
}

/// Where it happens and where it does not, by a key of job and platform.
fn spread(
    label: &str,
    rows: &[&Explained],
    observed: &[JobRuns],
    key: for<'a> fn(&'a Option<String>, &'a Option<String>) -> Option<&'a str>,
    prose: &mut Paragraphs,
) {
    let mut tallies: BTreeMap<&str, (BTreeSet<&str>, i64)> = BTreeMap::new();
    for (name, runs) in observed.iter().filter_map(|job| Some((key(&job.job, &job.platform)?, job.runs))) {
        tallies.entry(name).or_default().1 += runs;
    }
    for (name, row) in rows.iter().filter_map(|row| Some((key(&row.job, &row.platform)?, row))) {
        tallies.entry(name).or_default().0.insert(&row.run_id);
    }
    let mut tallies: Vec<_> =
        tallies.into_iter().map(|(name, (hits, runs))| (name, hits.len(), runs.max(hits.len() as i64))).collect();
    tallies.sort_by_key(|(_, hits, _)| std::cmp::Reverse(*hits));
    let list = |is_hit: bool, lead: &str| {
        let names: Vec<_> = tallies
            .iter()
            .filter(|(_, hits, _)| (*hits > 0) == is_hit)
            .map(|(name, hits, runs)| format!("{name} ({hits}/{runs})"))
            .collect();
        (!names.is_empty()).then(|| format!("{lead} {}", some_of(&names, 8)))
    };
    prose.field(label, &[list(true, "in"), list(false, "not in")].into_iter().flatten().collect::<Vec<_>>().join("\n"));
}

pub fn workload_name(kind: Option<&str>, namespace: Option<&str>, workload: Option<&str>) -> String {
    match (namespace, workload) {
        (Some(namespace), Some(workload)) => format!("{} {namespace}/{workload}", kind.unwrap_or_default()),
        (None, Some(workload)) => format!("{} {workload}", kind.unwrap_or_default()),
        (Some(namespace), None) => format!("a workload in {namespace}"),
        (None, None) => "a workload that the text does not name".to_owned(),
    }
}

/// The least level and the least SCC, each with whether it is exact.
pub fn needs(level: (Option<Level>, bool), scc: (Option<&str>, bool)) -> String {
    let bound = |exact: bool| if exact { "" } else { "at least " };
    let parts = [
        // Every pod needs at least the strictest level.
        level
            .0
            .filter(|name| level.1 || *name != Level::Restricted)
            .map(|name| format!("{}the level {name}", bound(level.1))),
        scc.0.map(|name| format!("on OpenShift {}the SCC {name}", bound(scc.1))),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", and ")
}

fn heading(row: &Explained, prose: &mut Paragraphs) {
    let tone = match row.outcome {
        Outcome::Blocked => Tone::Bad,
        Outcome::Unknown | Outcome::Warned => Tone::Unsure,
        Outcome::Healed | Outcome::Expected => Tone::Good,
    };
    let cluster =
        if row.cluster_name == "main" { String::new() } else { format!(" in the cluster {}", row.cluster_name) };
    let name = workload_name(row.workload_kind.as_deref(), row.namespace.as_deref(), row.workload.as_deref());
    prose.heading(tone, &row.outcome.to_string().to_uppercase(), &format!("{name}{cluster}"));
}

fn describe(row: &Explained, in_full: bool, prose: &mut Paragraphs) {
    prose.line(&row.summary);
    prose.field("Timeline", &timeline(row));
    if !in_full {
        return;
    }
    prose.field("Outcome", &row.outcome_basis);
    prose.field("Owner", &owner(row));
    prose.field("Evidence", &row.evidence.join("; "));
    prose.field("Missing", &row.missing_evidence.join("; "));
    if row.rules.is_empty() || row.rules.contains(&crate::model::Rule::Other) {
        prose.field("Message", &row.message);
    }
    prose.field(
        "Needs",
        &needs((row.least_level, row.least_level_exact), (row.least_scc.as_deref(), row.least_scc_exact)),
    );
    prose.field("Fix", &row.fix);
    prose.field("Artifact", &row.artifact_link());
}

fn timeline(row: &Explained) -> String {
    let start = row.first_seen.or(row.last_seen);
    let clock = |time: Time| {
        time.format(if start.is_some_and(|start| start.date_naive() == time.date_naive()) {
            "%H:%M:%S"
        } else {
            "%Y-%m-%d %H:%M:%S"
        })
        .to_string()
    };
    let parts = [
        start.map(|first| format!("first refusal {} UTC", first.format("%Y-%m-%d %H:%M:%S"))),
        row.last_seen.map(|last| format!("last {}", clock(last))),
        row.attempts.map(|attempts| count(attempts, "attempt")),
        row.healed_at.map(|healed| format!("pod created {}", clock(healed))),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

fn owner(row: &Explained) -> String {
    let name = match (&row.operator, row.owner_kind) {
        (Some(operator), _) => operator,
        (None, Some(OwnerKind::Test)) => "a test",
        (None, Some(OwnerKind::CiAddon)) => "a CI add-on",
        (None, _) => "unattributed",
    };
    let basis = row.operator_basis.as_ref().filter(|_| row.operator.is_some()).map(|basis| format!(" ({basis})"));
    let code = [("image", &row.component), ("repository", &row.repo)]
        .map(|(label, value)| value.as_ref().map(|value| format!("; {label} {value}")).unwrap_or_default());
    format!("{name}{}{}", basis.unwrap_or_default(), code.concat())
}
