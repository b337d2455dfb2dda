use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::args::{Common, Reading, read_text};
use super::output::Output;
use crate::model::names::nearest;
use crate::model::record::record;
use crate::query::{self, Params, View, catalog};

/// Run read-only SQL, or open a shell
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  denylens sql \"select signature, job from run_breakages where outcome = 'blocked'\"
  denylens sql --file question.sql --since 7d --output answer.parquet
  denylens sql '\\d'              list the tables and views
  denylens sql '\\d breakages'    describe one
  denylens sql                   a shell, on a terminal")]
pub struct Args {
    /// The SQL. Without it and --file, it is read from standard input
    query: Option<String>,
    /// Read the SQL from a file
    #[arg(long, short, conflicts_with = "query")]
    file: Option<PathBuf>,
    #[command(flatten)]
    pub reading: Reading,
}

record! {
    /// A table, a view or a column.
    Described {
        /// Its name.
        name: String,
        /// `table`, `view`, or a column's type.
        r#type: String,
        /// What it holds.
        description: String,
    }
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

/// Runs one statement, and says how many rows it gave.
pub async fn execute(view: &View, statement: &str, common: &Common) -> Result<usize> {
    let (frame, mut output) = (view.plan(statement, Params::new()).await?, Output::open(common)?);
    let rows = output.frame(view, frame).await?;
    output.finish()?;
    Ok(rows)
}

/// Lists the tables, or the columns of one.
pub fn describe(name: &str, common: &Common) -> Result<()> {
    let (name, relations) = (name.trim().trim_end_matches(';').to_lowercase(), catalog::relations());
    let row = |name: &str, r#type: String, description: &str| Described {
        name: name.to_owned(),
        r#type,
        description: description.replace('`', ""),
    };
    let rows: Vec<_> = match relations.iter().find(|relation| relation.name == name) {
        Some(relation) => relation
            .columns
            .iter()
            .map(|column| row(column.sql_name(), column.kind.to_string(), column.description))
            .collect(),
        None if name.is_empty() => relations
            .iter()
            .map(|table| row(table.name, if table.is_view { "view" } else { "table" }.to_owned(), table.description))
            .collect(),
        None => bail!(
            "there is no table {name}; did you mean {}?",
            nearest(&name, relations.iter().map(|table| table.name), 1).join("")
        ),
    };
    let mut output = Output::open(common)?;
    output.records(&rows)?;
    output.finish()
}
