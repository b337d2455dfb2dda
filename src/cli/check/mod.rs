//! `denylens check`

mod annotation;
pub(super) mod flags;
mod github;
mod human;
mod sarif;

use std::io::IsTerminal;

use anyhow::{Result, bail};
pub use flags::Args;
use serde_json::Value;

use super::args::Common;
use super::exit::Exit;
use super::format::Format;
use super::output::{self, Destination, Output};
use super::paragraphs::Paragraphs;
use super::terminal::tell;
use crate::admission::{Verdict, listed};
use crate::check::{self, Outcome};
use crate::manifest;
use crate::report::wording::count;

/// Rows are converted this many at a time, so that they are never all held twice.
const ROWS_PER_BATCH: usize = 512;

pub fn run(args: &Args, common: &Common) -> Result<Exit> {
    let (format, path) = output::chosen(common)?;
    if args.fix.is_some() && !matches!(format, Format::Table | Format::Json) {
        bail!("--fix prints YAML, or one array with --format json");
    } else if args.paths.is_empty() && std::io::stdin().is_terminal() {
        bail!("name a manifest, a folder or a dump to check, or pipe one in");
    }
    let standard_input = ["-".into()];
    let manifests = manifest::read(if args.paths.is_empty() { &standard_input } else { &args.paths })?;
    let outcome = check::check(&manifests, &args.options(), args.fix);
    drop(manifests);

    let annotations = || annotation::annotations(&outcome.rows, &outcome.problems);
    let write = |text: String| Destination::open(path)?.write_whole(text.as_bytes());
    let written = match format {
        Format::Sarif => write(sarif::render(&annotations())),
        Format::Github => write(github::render(&annotations())),
        _ if outcome.rows.is_empty() => Ok(()),
        Format::Json if args.fix.is_some() => write(serde_json::to_string_pretty(&outcome.fixes.objects)? + "\n"),
        _ if args.fix.is_some() => write(as_yaml(&outcome.fixes.objects)?),
        _ => print_rows(&outcome, Output::open(common)?),
    };
    // A reader that stops early, as `head` does, must not turn a refusal into success.
    written.or_else(|error| if output::is_closed_pipe(&error) { Ok(()) } else { Err(error) })?;
    conclude(&outcome)
}

fn print_rows(outcome: &Outcome, mut output: Output) -> Result<()> {
    if output.is_for_people() {
        let mut page = Paragraphs::new(&output);
        human::describe(&outcome.rows, &mut page);
        return page.print(output);
    }
    outcome.rows.chunks(ROWS_PER_BATCH).try_for_each(|rows| output.records(rows))?;
    output.finish()
}

fn as_yaml(objects: &[Value]) -> Result<String> {
    let documents: Result<Vec<_>, _> = objects.iter().map(serde_saphyr::to_string).collect();
    Ok(documents?.join("---\n"))
}

/// Tells what is no result, and chooses the exit status.
fn conclude(outcome: &Outcome) -> Result<Exit> {
    outcome.fixes.notes.iter().for_each(|note| tell(note));
    outcome.problems.iter().for_each(|problem| tell(&problem.to_string()));
    outcome.warnings.iter().for_each(|warning| tell(&format!("warning: {warning}")));
    if outcome.rows.is_empty() && outcome.problems.is_empty() {
        bail!("the input holds no workload");
    } else if outcome.rows.is_empty() {
        bail!("the input holds no workload that can be read");
    }
    let mistakes = match outcome.problems.len() {
        0 => String::new(),
        number => format!(", and {} in the input", count(number, "error")),
    };
    tell(&format!("On {}, {}{mistakes}.", listed(&Vec::from_iter(&outcome.platforms)), human::totals(&outcome.rows)));
    Ok(if outcome.rows.iter().any(|row| row.verdict == Verdict::Refused) {
        Exit::Regression
    } else if outcome.problems.is_empty() {
        Exit::Done
    } else {
        Exit::Failed
    })
}
