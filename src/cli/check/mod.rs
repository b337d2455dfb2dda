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
use crate::check::{self, Results};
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
    let results = check::check(&manifests, &args.options(), args.fix);
    drop(manifests);

    let annotations = || annotation::annotations(&results.rows, &results.problems);
    let write = |text: String| Destination::open(path)?.write_whole(text.as_bytes());
    let written = match format {
        Format::Sarif => write(sarif::render(&annotations())),
        Format::Github => write(github::render(&annotations())),
        _ if results.rows.is_empty() => Ok(()),
        Format::Json if args.fix.is_some() => write(serde_json::to_string_pretty(&results.fixes.objects)? + "\n"),
        _ if args.fix.is_some() => write(as_yaml(&results.fixes.objects)?),
        _ => print_rows(&results, Output::open(common)?),
    };
    output::ignoring_closed_pipe(written)?;
    conclude(&results)
}

fn print_rows(results: &Results, mut output: Output) -> Result<()> {
    if output.is_for_people() {
        let mut page = Paragraphs::new(&output);
        human::describe(&results.rows, &mut page);
        return page.print(output);
    }
    results.rows.chunks(ROWS_PER_BATCH).try_for_each(|rows| output.records(rows))?;
    output.finish()
}

fn as_yaml(objects: &[Value]) -> Result<String> {
    let documents: Result<Vec<_>, _> = objects.iter().map(serde_saphyr::to_string).collect();
    Ok(documents?.join("---\n"))
}

/// Tells what is no result, and chooses the exit status.
fn conclude(results: &Results) -> Result<Exit> {
    results.fixes.notes.iter().for_each(|note| tell(note));
    results.problems.iter().for_each(|problem| tell(&problem.to_string()));
    results.warnings.iter().for_each(|warning| tell(&format!("warning: {warning}")));
    if results.rows.is_empty() && results.problems.is_empty() {
        bail!("the input holds no workload");
    } else if results.rows.is_empty() {
        bail!("the input holds no workload that can be read");
    }
    let mistakes = match results.problems.len() {
        0 => String::new(),
        number => format!(", and {} in the input", count(number, "error")),
    };
    tell(&format!("On {}, {}{mistakes}.", listed(&Vec::from_iter(&results.platforms)), human::totals(&results.rows)));
    Ok(if results.rows.iter().any(|row| row.verdict == Verdict::Refused) {
        Exit::Regression
    } else if results.problems.is_empty() {
        Exit::Done
    } else {
        Exit::Failed
    })
}
