use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::args::{Common, Reading, Triage};
use super::exit::Exit;
use super::format;
use super::output::{Destination, extension, ignoring_closed_pipe};
use super::terminal::tell;
use crate::report::{self, Format, Request};

/// Write the nightly report as HTML, Markdown, JSON, a Slack message or JUnit
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  denylens report --output report.html
  denylens report --release 4.20 --known known.toml --output report.html report.md junit.xml
  denylens report | head -1

The extension of each --output gives its form: .html, .md, .json, .slack.json or .xml. Without one,
Markdown goes to standard output. The window is the 7 days up to the newest run, unless flags choose
another.")]
pub struct Args {
    /// More files to write, after --output
    #[arg(value_name = "FILE")]
    more_outputs: Vec<PathBuf>,
    /// The name of the JUnit suite. Sippy imports only the suites that it lists
    #[arg(long, default_value = "denylens", value_name = "NAME")]
    junit_suite: String,
    #[command(flatten)]
    triage: Triage,
    #[command(flatten)]
    reading: Reading,
}

fn format_of<'a>(path: &Path, junit_suite: &'a str) -> Result<Format<'a>> {
    Ok(match extension(path).as_str() {
        "html" | "htm" => Format::Html,
        "md" | "markdown" => Format::Markdown,
        "json" if extension(&path.with_extension("")) == "slack" => Format::Slack,
        "json" => Format::Json,
        "xml" => Format::Junit { suite: junit_suite },
        _ => bail!("{} must end in .html, .md, .json, .slack.json or .xml", path.display()),
    })
}

pub async fn run(args: Args, common: &Common) -> Result<Exit> {
    let paths: Vec<_> = common.output.iter().chain(&args.more_outputs).collect();
    // Opened first, so that a path that cannot be written fails before the work.
    let mut outputs = paths
        .iter()
        .map(|path| Ok((format_of(path, &args.junit_suite)?, Destination::open(Some(path))?)))
        .collect::<Result<Vec<_>>>()?;
    if paths.is_empty() {
        let format = match common.format {
            Some(format::Format::Json) => Format::Json,
            None | Some(format::Format::Markdown | format::Format::Table) => Format::Markdown,
            _ => bail!("a report is not one table; use --format markdown or json, or --output with .html or .xml"),
        };
        outputs.push((format, Destination::open(None)?));
    }
    let waivers = args.triage.waivers(&args.reading)?;
    let (session, selection, left_out) = args.reading.open_merged(&common.store()?).await?;
    let report =
        report::load(&session, Request { selection, left_out, waivers: &waivers, now: chrono::Utc::now() }).await?;
    super::regressions::warn_of_unused_waivers(&report.unused_waivers);
    for (format, destination) in outputs {
        ignoring_closed_pipe(destination.write_whole(report::render(&report, format)?.as_bytes()))?;
    }
    if !paths.is_empty() {
        tell(&format!(
            "{}\nWrote {}.",
            report::verdict(&report),
            paths.iter().map(|path| path.to_string_lossy()).collect::<Vec<_>>().join(", ")
        ));
    }
    Ok(Exit::of_gate(report.gate, args.triage.gate))
}
