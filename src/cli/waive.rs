use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use chrono::{Days, Utc};

use super::args::{Common, Reading, read_text};
use super::finding;
use super::output::Destination;
use super::terminal::tell;
use crate::review::waive::NewWaiver;
use crate::review::waivers::Waivers;

const DAY: Duration = Duration::from_secs(24 * 60 * 60);
const MAX_DAYS: u32 = 3660;

/// Add a finding to the file of triaged signatures, which takes it out of the gate for a while
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  denylens waive 3f9c2a71d04e --bug https://issues.example/BUG-123 --for 14d --known known.toml

The file is created if need be, and keeps its comments. A signature that is in it is renewed. The waiver
holds in every stream, but not for a finding that opens or returns after today.")]
pub struct Args {
    /// A finding's id, from the report or from `regressions`
    #[arg(value_parser = finding::parse_id)]
    id: String,
    /// The bug that tracks it
    #[arg(long, value_name = "URL", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    bug: String,
    /// How long the waiver holds, such as 14d or 2w
    #[arg(long = "for", value_name = "DURATION", value_parser = parse_days, default_value = "14d")]
    days: u64,
    /// The file of triaged signatures, in TOML
    #[arg(long, value_name = "FILE")]
    known: PathBuf,
    #[command(flatten)]
    reading: Reading,
}

/// A waiver holds through its last day, so a part of a day counts as one.
fn parse_days(text: &str) -> Result<u64, String> {
    let length = humantime::parse_duration(text).ok().filter(|length| !length.is_zero() && *length <= DAY * MAX_DAYS);
    let days = length.map(|length| length.as_secs().div_ceil(DAY.as_secs()));
    days.ok_or_else(|| format!("write a duration such as 14d or 2w, of up to {MAX_DAYS} days"))
}

pub async fn run(args: Args, common: &Common) -> Result<()> {
    let (path, today) = (&args.known, Utc::now().date_naive());
    let is_no_file_of_waivers = || format!("{} is not a file of known signatures", path.display());
    let finding = finding::load(&args.id, &args.reading, common).await?;
    let old_text = if path.exists() { read_text(path)? } else { String::new() };
    Waivers::parse(&old_text, today).with_context(is_no_file_of_waivers)?;

    // A waiver covers only what had opened by its `since`, and CI's clock may be ahead of this one.
    let since = finding.opened_at.map_or(today, |opened| opened.date_naive().max(today));
    let waiver =
        NewWaiver { signature: &finding.signature, bug: &args.bug, since, expires: since + Days::new(args.days) };
    let new_text = waiver.add_to(&old_text).with_context(is_no_file_of_waivers)?;
    Destination::open(Some(path))?.write_whole(new_text.as_bytes())?;
    tell(&format!("Waived {} through {}, in {}.", finding.signature, waiver.expires, path.display()));
    Ok(())
}
