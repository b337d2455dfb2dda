//! `denylens forecast`

mod markdown;
mod wording;

use std::path::PathBuf;

use anyhow::{Result, bail};

use super::args::{Common, Reading};
use super::check::flags::{namespace, one_of};
use super::exit::Exit;
use super::format::Format;
use super::output::{self, Destination, Output};
use super::paragraphs::{Paragraphs, Tone};
use super::terminal::tell;
use crate::admission::Change;
use crate::model::Level;
use crate::report::wording::count;
use crate::review::Gate;
use crate::review::forecast::{Forecast, forecast};
use crate::{check, manifest};

/// Name the CI jobs that a change would break, before it merges
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  denylens forecast manifests/ --release 4.20 --gate
  denylens forecast --default-level restricted --release 4.20
  denylens forecast --level restricted --namespace openshift-dns
  denylens forecast manifests/ --output comment.md

The change is applied to the newest stored run of each selected job, and every workload is judged again.")]
pub struct Args {
    /// Manifests, as `check` reads them; - is standard input
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The namespace of objects that name none
    #[arg(short = 'n', long, value_parser = namespace, value_name = "NAME")]
    default_namespace: Option<String>,
    /// Enforce this level in every selected namespace
    #[arg(long, value_parser = one_of::<Level>(), ignore_case = true)]
    level: Option<Level>,
    /// Enforce this level in namespaces without a label, and let the label syncer label those that it manages
    #[arg(long, value_parser = one_of::<Level>(), ignore_case = true, value_name = "LEVEL")]
    default_level: Option<Level>,
    /// Exit 1 if a workload would be refused, and 4 if the selected runs and namespaces have no workloads
    #[arg(long)]
    gate: bool,
    #[command(flatten)]
    reading: Reading,
}

pub async fn run(args: Args, common: &Common) -> Result<Exit> {
    let change = read_change(&args)?;
    let (session, selection, _) = args.reading.open_merged(&common.store()?).await?;
    let forecast = forecast(&session, &selection, &change).await?;
    output::ignoring_closed_pipe(print(&forecast, common))?;
    Ok(Exit::of_gate(forecast.gate(), args.gate))
}

/// A forecast from part of a change would be a false all-clear, so any mistake in it is an error.
fn read_change(args: &Args) -> Result<Change> {
    let sets_level = args.level.or(args.default_level).is_some();
    if args.paths.is_empty() && !sets_level {
        bail!("name the change: manifests, --level or --default-level");
    }
    let manifests = manifest::read(&args.paths)?;
    manifests.warnings.iter().for_each(|warning| tell(&format!("warning: {warning}")));
    let (change, problems) = check::change(&manifests, args.default_namespace.as_deref());
    problems.iter().for_each(|problem| tell(&problem.to_string()));
    if !problems.is_empty() {
        bail!("the change has {}, so nothing was forecast", count(problems.len(), "error"));
    } else if !sets_level && change.workloads.is_empty() && *change.objects == Default::default() {
        tell("warning: the manifests hold no workload, namespace, SCC or RBAC, so they change nothing about admission");
    }
    Ok(Change { level: args.level, default_level: args.default_level, ..change })
}

fn print(forecast: &Forecast, common: &Common) -> Result<()> {
    if let (Format::Markdown, path) = output::chosen(common)? {
        return Destination::open(path)?.write_whole(markdown::render(forecast).as_bytes());
    }
    let mut output = Output::open(common)?;
    if output.is_for_people() {
        return describe(forecast, Paragraphs::new(&output)).print(output);
    }
    tell(&format!("note: {}", wording::coverage(forecast)));
    let (doubts, more) = wording::doubts(forecast);
    doubts.iter().for_each(|(subject, reason)| tell(&format!("warning: {subject} cannot be judged. {reason}")));
    more.iter().for_each(|more| tell(&format!("warning: {more}")));
    output.records(&forecast.breaks)?;
    output.finish()
}

fn describe(forecast: &Forecast, mut page: Paragraphs) -> Paragraphs {
    let tone = match forecast.gate() {
        Gate::Regression => Tone::Bad,
        Gate::Pass if forecast.doubts.is_empty() => Tone::Good,
        _ => Tone::Unsure,
    };
    page.heading(tone, "Forecast:", &wording::headline(forecast));
    page.line(&wording::coverage(forecast));
    for row in &forecast.breaks {
        page.heading(Tone::Bad, "refused", &wording::subject(row));
        page.field("Jobs", &wording::jobs(row));
        page.field("Why", &row.summary);
        page.field("Fix", row.fix.as_deref().unwrap_or(wording::NO_FIX));
    }
    let (doubts, more) = wording::doubts(forecast);
    for (subject, reason) in doubts {
        page.heading(Tone::Unsure, "unknown", &subject);
        page.line(reason);
    }
    more.iter().for_each(|more| page.heading(Tone::Unsure, "unknown", more));
    page
}
