//! The flags that several commands share, and how they become settings.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use chrono::{NaiveDate, NaiveDateTime, NaiveTime, Utc};
use clap::builder::RangedU64ValueParser;
use strum::VariantNames;

use super::format::Format;
use super::terminal::tell;
use crate::model::{JobType, Mechanism, Mode, Time, Word};
use crate::query::owners::Owners;
use crate::query::{Selection, Session, Settings, View};
use crate::report::wording;
use crate::review::waivers::Waivers;
use crate::source::gcs::Gcs;
use crate::source::http::{self, Http};
use crate::store::Store;

/// A script of SQL, or a file of owners or waivers.
const MAX_TEXT_FILE_BYTES: u64 = 1 << 20;

#[derive(clap::Args)]
#[command(next_help_heading = "Common options")]
pub struct Common {
    /// The store: a folder, s3://BUCKET/PATH or gs://BUCKET/PATH
    #[arg(
        long,
        global = true,
        env = "DENYLENS_STORE",
        default_value = "./denylens-store",
        value_name = "DIR|URL",
        hide_env_values = true
    )]
    store: String,
    /// The form of the result [default: by the extension of --output, else table]
    #[arg(long, global = true, ignore_case = true)]
    pub format: Option<Format>,
    /// Write the result to a file; it may also be .parquet
    #[arg(long, short, global = true, value_name = "FILE")]
    pub output: Vec<PathBuf>,
    /// Log requests, retries and commits to standard error
    #[arg(long, short, global = true)]
    pub verbose: bool,
}

impl Common {
    pub fn store(&self) -> Result<Store> {
        Store::at(&self.store)
    }
}

/// The flags of a command that reads the store.
#[derive(clap::Args)]
pub struct Reading {
    #[command(flatten)]
    selection: SelectionFlags,
    #[command(flatten)]
    engine: EngineFlags,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Selection (lists take commas)")]
struct SelectionFlags {
    /// Runs that started at or after this: a date, a time, or a duration such as 36h
    #[arg(long, value_parser = parse_time, value_name = "TIME")]
    since: Option<Time>,
    /// Runs that started before this
    #[arg(long, value_parser = parse_time, value_name = "TIME")]
    until: Option<Time>,
    /// Runs of these releases, such as 4.20
    #[arg(long, value_delimiter = ',')]
    release: Vec<String>,
    /// Runs of these streams, such as 4.20.0-0.nightly
    #[arg(long, value_delimiter = ',')]
    stream: Vec<String>,
    /// Runs of these payloads
    #[arg(long, value_delimiter = ',')]
    payload: Vec<String>,
    /// Runs of the jobs that match
    #[arg(long, value_delimiter = ',', value_name = "GLOB")]
    job: Vec<String>,
    /// Runs on these platforms, such as aws
    #[arg(long, value_delimiter = ',')]
    platform: Vec<String>,
    /// The runs of these ids
    #[arg(long, value_delimiter = ',', value_name = "ID")]
    run: Vec<String>,
    /// What was refused in the namespaces that match
    #[arg(long, value_delimiter = ',', value_name = "GLOB")]
    namespace: Vec<String>,
    /// What was refused of these operators, or `unattributed`
    #[arg(long, value_delimiter = ',')]
    operator: Vec<String>,
    /// periodic, postsubmit, presubmit, batch, rehearsal, payload_test, local, or all
    #[arg(long, value_parser = parse_words::<JobType>, value_name = "LIST")]
    job_type: Vec<Words<JobType>>,
    /// psa, scc, psp, kubelet, webhook, policy, quota, service_account, or all [counted by default: the first four]
    #[arg(long, value_parser = parse_words::<Mechanism>, value_name = "LIST")]
    mechanism: Vec<Words<Mechanism>>,
    /// enforce, warn, audit, or all [counted by default: enforce]
    #[arg(long, value_parser = parse_words::<Mode>, value_name = "LIST")]
    mode: Vec<Words<Mode>>,
    /// Also count the denials that tests provoke on purpose
    #[arg(long)]
    expected: bool,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Query engine")]
struct EngineFlags {
    /// Your own owners for namespaces and workloads, in TOML
    #[arg(long, env = "DENYLENS_OWNERS", value_name = "FILE", hide_env_values = true)]
    owners: Option<PathBuf>,
    /// Run queries on this Ballista scheduler
    #[arg(long, value_name = "df://HOST:PORT")]
    engine: Option<String>,
    /// How long one query may take on that scheduler
    #[arg(long, value_parser = humantime::parse_duration, default_value = "10m", value_name = "DURATION")]
    engine_timeout: Duration,
    /// What a query may hold before it spills to disk or fails, such as 512M
    #[arg(long, value_parser = parse_size, default_value = "4G", value_name = "SIZE")]
    memory_limit: usize,
}

impl Reading {
    pub fn selection(&self) -> Result<Selection> {
        let flags = &self.selection;
        if flags.since.zip(flags.until).is_some_and(|(since, until)| since >= until) {
            bail!("--since must be earlier than --until");
        }
        Ok(Selection {
            since: flags.since,
            until: flags.until,
            releases: flags.release.clone(),
            streams: flags.stream.clone(),
            payloads: flags.payload.clone(),
            jobs: flags.job.clone(),
            platforms: flags.platform.iter().map(|platform| platform.to_lowercase()).collect(),
            runs: flags.run.clone(),
            without_stream: false,
            sampled_runs: Vec::new(),
            job_types: flatten(&flags.job_type),
            mechanisms: flatten(&flags.mechanism),
            modes: flatten(&flags.mode),
            namespaces: flags.namespace.clone(),
            operators: flags.operator.clone(),
            least_run_id: String::new(),
            count_expected: flags.expected,
        })
    }

    pub fn settings(&self) -> Result<Settings> {
        let read = |path: &PathBuf| {
            Owners::parse(&read_text(path)?).with_context(|| format!("{} is not a file of owners", path.display()))
        };
        let owners = self.engine.owners.as_ref().map(read).transpose()?.unwrap_or_default();
        Ok(Settings {
            engine: self.engine.engine.clone(),
            engine_timeout: self.engine.engine_timeout,
            memory_limit_bytes: Some(self.engine.memory_limit),
            owners,
        })
    }

    /// The store's newest snapshot, as the selection shows it.
    pub async fn open(&self, store: &Store) -> Result<View> {
        Session::open(store, &self.settings()?).await?.view(&self.selection()?).await
    }

    /// A session, and the selection narrowed to merged code by default. It says what that leaves out.
    pub async fn open_merged(&self, store: &Store) -> Result<(Session, Selection, Vec<(Word<JobType>, i64)>)> {
        let (session, mut selection) = (Session::open(store, &self.settings()?).await?, self.selection()?);
        let left_out = session.default_job_types(&mut selection).await?;
        if let Some(note) = wording::left_out(left_out.clone()) {
            tell(&format!("note: {note}"));
        }
        Ok((session, selection, left_out))
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Network")]
pub struct Network {
    /// How many requests may be under way at once
    #[arg(long, default_value_t = 16, value_parser = RangedU64ValueParser::<usize>::new().range(1..=1024), value_name = "N")]
    pub concurrency: usize,
    /// How often a failed request is tried again
    #[arg(long, default_value_t = 6, value_parser = RangedU64ValueParser::<usize>::new().range(0..=100), value_name = "N")]
    retries: usize,
    /// How long a connection may be silent
    #[arg(long, default_value = "30s", value_parser = humantime::parse_duration, value_name = "DURATION")]
    timeout: Duration,
}

impl Network {
    pub fn gcs(&self) -> Result<Arc<Gcs>> {
        let http =
            Http::new(http::Settings { concurrency: self.concurrency, retries: self.retries, timeout: self.timeout });
        let variable = |name| std::env::var(name).ok();
        let token = variable("DENYLENS_GCS_TOKEN").or_else(|| variable("GOOGLE_OAUTH_ACCESS_TOKEN"));
        Ok(Arc::new(Gcs::new(http, variable("STORAGE_EMULATOR_HOST").as_deref(), token)?))
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = None)]
pub struct Triage {
    /// Triaged signatures, in TOML. They move down and out of the gate until they expire or return
    #[arg(long, value_name = "FILE")]
    known: Option<PathBuf>,
    /// Exit 1 on a blocking regression, and 4 if there is too little data to judge
    #[arg(long)]
    pub gate: bool,
}

impl Triage {
    /// Their expiry is judged at `--until`, or else now.
    pub fn waivers(&self, reading: &Reading) -> Result<Waivers> {
        let today = reading.selection.until.unwrap_or_else(Utc::now).date_naive();
        let read = |path: &PathBuf| {
            Waivers::parse(&read_text(path)?, today)
                .with_context(|| format!("{} is not a file of known signatures", path.display()))
        };
        Ok(self.known.as_ref().map(read).transpose()?.unwrap_or_default())
    }
}

/// A small text file, or standard input for `-`.
pub fn read_text(path: &Path) -> Result<String> {
    let cannot_read = || format!("cannot read {}", path.display());
    let file: Box<dyn Read> = if path == "-" {
        Box::new(std::io::stdin())
    } else {
        Box::new(std::fs::File::open(path).with_context(cannot_read)?)
    };
    let text = std::io::read_to_string(
        encoding_rs_io::DecodeReaderBytesBuilder::new().strip_bom(true).build(file.take(MAX_TEXT_FILE_BYTES + 1)),
    )
    .with_context(cannot_read)?;
    if text.len() as u64 > MAX_TEXT_FILE_BYTES {
        bail!("{} is over the limit of {} MiB", path.display(), MAX_TEXT_FILE_BYTES >> 20);
    }
    Ok(text)
}

/// A comma-separated list of a vocabulary's words.
#[derive(Clone)]
pub struct Words<T>(pub Vec<T>);

pub fn flatten<T: Clone>(lists: &[Words<T>]) -> Vec<T> {
    lists.iter().flat_map(|list| list.0.clone()).collect()
}

fn parse_words<T: FromStr + VariantNames>(list: &str) -> Result<Words<T>, String> {
    let words: Vec<_> = if list.eq_ignore_ascii_case("all") { T::VARIANTS.into() } else { list.split(',').collect() };
    let parse = |word: &str| {
        word.trim()
            .replace('-', "_")
            .parse()
            .map_err(|_| format!("{word} is not one of {}, all", T::VARIANTS.join(", ")))
    };
    words.into_iter().map(parse).collect::<Result<_, _>>().map(Words)
}

/// A date, a time, or a duration that counts back from now. What has no zone is UTC.
pub fn parse_time(text: &str) -> Result<Time, String> {
    let text = text.trim();
    let local = ["%Y-%m-%dT%H:%M:%S%.f", "%Y-%m-%dT%H:%M", "%Y-%m-%dT%H:%MZ"]
        .into_iter()
        .find_map(|form| NaiveDateTime::parse_from_str(&text.replacen(' ', "T", 1), form).ok());
    let day = || {
        NaiveDate::from_str(&text.replace('/', "-"))
            .ok()
            .filter(|_| text.find(['-', '/']) == Some(4))
            .map(|day| day.and_time(NaiveTime::MIN))
    };
    let ago =
        || Utc::now().checked_sub_signed(chrono::TimeDelta::from_std(humantime::parse_duration(text).ok()?).ok()?);
    let time = text.parse::<Time>().ok().or(local.or_else(day).map(|time| time.and_utc())).or_else(ago);
    time.filter(|time| (1970..=9999).contains(&chrono::Datelike::year(time)))
        .ok_or_else(|| "write a date (2026-10-01), a time (2026-10-01T12:00:00Z) or a duration (36h, 7d)".to_owned())
}

fn parse_size(text: &str) -> Result<usize, String> {
    let text = text.trim().to_ascii_uppercase();
    let with_unit = text.trim_end_matches('B').trim_end_matches('I');
    let with_unit = if with_unit.ends_with(['K', 'M', 'G']) {
        with_unit.to_owned()
    } else {
        format!("{}K", with_unit.parse::<f64>().unwrap_or(-1.0) / 1024.0)
    };
    let bytes =
        datafusion::prelude::SessionContext::parse_capacity_limit("--memory-limit", &with_unit.replace(' ', ""));
    bytes.ok().filter(|bytes| *bytes > 0).ok_or_else(|| "write a size such as 512M or 4G".to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_in_every_spelling() {
        for text in ["2026-10-01", "2026/10/01", "2026-10-01 00:00", "2026-10-01T00:00:00", "2026-10-01T02:00:00+02:00"]
        {
            assert_eq!(parse_time(text).unwrap().to_rfc3339(), "2026-10-01T00:00:00+00:00", "{text}");
        }
        assert_eq!((Utc::now() - parse_time("36h").unwrap() + chrono::TimeDelta::minutes(5)).num_hours(), 36);
        assert!(parse_time("01/02/2026").is_err());
    }

    #[test]
    fn sizes_in_every_spelling() {
        for text in ["2M", "2MB", "2 MiB", "2048k", "2097152"] {
            assert_eq!(parse_size(text), Ok(2 << 20), "{text}");
        }
        assert!(parse_size("lots").is_err());
    }
}
