use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::args::{Common, Reading, read_text};
use super::output::Output;
use super::statement::{describe, execute};
use crate::query;

/// Run read-only SQL, or open a shell
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  denylens sql \"select signature, job from run_breakages where outcome = 'blocked'\"
  denylens sql --file question.sql --since 7d --output answer.parquet
  denylens sql '\\d'              # list the tables and views
  denylens sql '\\d breakages'    # describe one
  denylens sql                   # a shell, on a terminal")]
pub struct Args {
    /// The SQL. Without it and --file, it is read from standard input
    query: Option<String>,
    /// Read the SQL from a file
    #[arg(long, short, conflicts_with = "query")]
    file: Option<PathBuf>,
    #[command(flatten)]
    pub reading: Reading,
}

pub async fn run(args: Args, common: &Common) -> Result<()> {
    let script = match (args.query, args.file) {
        (Some(name), _) if name.ends_with(".sql") && Path::new(&name).is_file() => read_text(name.as_ref())?,
        (Some(query), _) if query != "-" => query,
        (None, None) if std::io::stdin().is_terminal() => return super::shell::run(&args.reading, common).await,
        (_, file) => read_text(file.as_deref().unwrap_or(Path::new("-")))?,
    };
    if let Some(name) = script.trim().strip_prefix("\\d") {
        return describe(name, common);
    }
    let statements = query::statements(&script)?;
    match (statements.len(), Output::open(common)?.is_for_people() && common.output.is_empty()) {
        (0, _) => bail!("there is no SQL to run; give a query, or see `denylens sql --help`"),
        (2.., false) => bail!("--format and --output take one result, and this is {} statements", statements.len()),
        _ => {}
    }
    let view = args.reading.open(&common.store()?).await?;
    for statement in &statements {
        execute(&view, statement, common).await?;
    }
    Ok(())
}
