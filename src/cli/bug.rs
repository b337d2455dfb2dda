use anyhow::{Result, bail};

use super::args::{Common, Reading};
use super::finding;
use super::format::Format;
use super::output::{self, Destination};
use crate::report::Commands;
use crate::report::bug::Bug;

/// Write a finding as a bug's text, ready to paste
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  denylens bug 3f9c2a71d04e
  denylens bug 3f9c2a71d04e --format json | jq -r .title

The text is Markdown, and its first line is the title. JSON has `id`, `title` and `body`.")]
pub struct Args {
    /// A finding's id, from the report or from `regressions`
    #[arg(value_parser = finding::parse_id)]
    id: String,
    #[command(flatten)]
    reading: Reading,
}

pub async fn run(args: Args, common: &Common) -> Result<()> {
    let (format, path) = output::chosen(common)?;
    if !matches!(format, Format::Table | Format::Markdown | Format::Json) {
        bail!("a bug is not a table; use --format markdown or json");
    }
    let destination = Destination::open(path)?;
    let finding = finding::load(&args.id, &args.reading, common).await?;
    let bug = Bug::of(&finding, &Commands::of(&args.reading.selection()?));
    let text = if format == Format::Json { serde_json::to_string_pretty(&bug)? + "\n" } else { bug.to_markdown() };
    destination.write_whole(text.as_bytes())
}
