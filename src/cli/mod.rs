//! The command line: the only code that prints. There is one file or folder for each command.

mod args;
mod bug;
#[cfg(target_os = "linux")]
mod bus_error;
mod check;
mod cluster;
mod diff;
mod exit;
mod explain;
mod finding;
mod flakes;
mod forecast;
mod format;
mod ingest;
mod ingest_notes;
mod manual;
mod output;
mod paragraphs;
mod parse;
mod query;
mod rank;
mod regressions;
mod report;
mod review_output;
mod shell;
mod sql;
mod statement;
mod store;
mod table;
mod terminal;
mod waive;

use std::process::ExitCode;

use anyhow::Result;
use args::Common;
use clap::{CommandFactory, Parser, Subcommand};
use exit::Exit;
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;

use crate::ingest::STACK_BYTES;

/// Find, rank and explain the pods that Pod Security Admission and SCCs refuse in OpenShift CI.
#[derive(Parser)]
#[command(name = "denylens", bin_name = "denylens", version, max_term_width = 100, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    common: Common,
}

const EXAMPLES: &str = "\
Examples:
  denylens ingest 'gs://test-platform-results-public/logs/periodic-ci-*-nightly-4.20-*' --since 3d
  denylens rank namespaces
  denylens regressions
  oc get events -n shop | denylens parse

Exit status:
  0  done; damaged artifacts are data, with a warning
  1  --gate found a regression or a block, or `check` a refusal
  2  failed
  3  some runs could not be fetched, and the rest are stored
  4  --gate had too little data to judge";

#[derive(Subcommand)]
enum Command {
    Ingest(ingest::Args),
    Rank(rank::Args),
    Explain(explain::Args),
    Parse(parse::Args),
    Check(check::Args),
    Forecast(forecast::Args),
    Regressions(regressions::Args),
    Diff(diff::Args),
    Flakes(flakes::Args),
    Report(report::Args),
    Bug(bug::Args),
    Waive(waive::Args),
    Sql(sql::Args),
    Query(query::Args),
    Store(store::Args),
    Cluster(cluster::Args),
    Completions(manual::Completions),
    Manual(manual::Manual),
}

pub fn main() -> ExitCode {
    let cli = Cli::parse();
    start_logging(cli.common.verbose);
    #[cfg(target_os = "linux")]
    bus_error::explain();
    let mut runtime = tokio::runtime::Builder::new_multi_thread();
    if matches!(cli.command, Command::Ingest(_)) {
        // The allocator keeps memory for each thread. Parsing has threads of its own, and these are for commits.
        runtime.max_blocking_threads(2);
    }
    let result = runtime.thread_stack_size(STACK_BYTES).enable_all().build().map_err(Into::into).and_then(|runtime| {
        let result = runtime.block_on(run(cli));
        // An interrupted ingest may leave a thread reading, and nothing needs its result.
        runtime.shutdown_background();
        result
    });
    let exit = match result {
        Ok(exit) => exit,
        Err(error) if output::is_closed_pipe(&error) => Exit::Done,
        Err(error) => {
            terminal::tell(&format!("denylens: {error:#}"));
            Exit::Failed
        }
    };
    ExitCode::from(exit as u8)
}

async fn run(Cli { command, common }: Cli) -> Result<Exit> {
    match command {
        Command::Ingest(args) => return ingest::run(args, &common).await,
        Command::Regressions(args) => return regressions::run(args, &common).await,
        Command::Diff(args) => return diff::run(args, &common).await,
        Command::Check(args) => return check::run(&args, &common),
        Command::Forecast(args) => return forecast::run(args, &common).await,
        Command::Report(args) => return report::run(args, &common).await,
        Command::Explain(args) => return explain::run(args, &common).await,
        Command::Rank(args) => rank::run(args, &common).await?,
        Command::Parse(args) => parse::run(&args, &common)?,
        Command::Flakes(args) => flakes::run(args, &common).await?,
        Command::Bug(args) => bug::run(args, &common).await?,
        Command::Waive(args) => waive::run(args, &common).await?,
        Command::Sql(args) => sql::run(args, &common).await?,
        Command::Query(args) => query::run(args, &common).await?,
        Command::Store(args) => store::run(args, &common).await?,
        Command::Cluster(args) => cluster::run(args).await?,
        Command::Completions(args) => manual::completions(&args, Cli::command(), &common)?,
        Command::Manual(args) => manual::manual(&args, Cli::command(), &common)?,
    }
    Ok(Exit::Done)
}

fn start_logging(verbose: bool) {
    // The HTTP libraries are left out, because their debug lines can hold credentials.
    let (own, ballista) =
        if verbose { (LevelFilter::DEBUG, LevelFilter::INFO) } else { (LevelFilter::WARN, LevelFilter::OFF) };
    let targets = Targets::new().with_target("denylens", own).with_target("ballista", ballista);
    let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_ansi(false);
    tracing_subscriber::registry().with(lines).with(targets).init();
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn every_command_has_examples() {
        let cli = super::Cli::command();
        cli.clone().debug_assert();
        for command in cli.get_subcommands().flat_map(|command| command.get_subcommands().chain([command])) {
            assert!(command.get_after_help().is_some_and(|help| help.to_string().contains("Examples:")), "{command}");
        }
    }
}
