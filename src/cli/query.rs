use anyhow::{Result, bail};

use super::args::{Common, Reading};
use super::output::Output;
use crate::model::record::record;
use crate::query::named;

/// Run a built-in query, or list them
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  denylens query
  denylens query time_to_heal --since 30d
  denylens query variants --param 'signature=openshift-dns/%'
  denylens query would_break --show-sql")]
pub struct Args {
    /// The query. Without it, they are listed
    name: Option<String>,
    /// A value for one of the query's parameters
    #[arg(long, short, value_parser = parse_param, value_name = "KEY=VALUE", requires = "name")]
    param: Vec<(String, String)>,
    /// Print the query's SQL instead of running it
    #[arg(long, requires = "name")]
    show_sql: bool,
    #[command(flatten)]
    reading: Reading,
}

record! {
    /// A built-in query.
    Listed {
        /// Its name.
        name: String,
        /// What it answers.
        description: String,
        /// Its parameters with their defaults.
        parameters: Vec<String>,
    }
}

fn parse_param(text: &str) -> Result<(String, String)> {
    let Some((key, value)) = text.split_once('=') else { bail!("write KEY=VALUE") };
    Ok((key.to_owned(), value.to_owned()))
}

pub async fn run(args: Args, common: &Common) -> Result<()> {
    let mut output = Output::open(common)?;
    match args.name.as_deref().map(named::find).transpose()? {
        Some(query) if args.show_sql => {
            return super::output::Destination::open(common.output.first().map(AsRef::as_ref))?
                .write_whole(query.sql.as_bytes());
        }
        Some(query) => {
            let params = query.bind(&args.param)?;
            let view = args.reading.open(&common.store()?).await?;
            if output.frame(&view, view.plan(query.sql, params).await?).await? == 0 {
                super::rank::note_no_rows(&view).await?;
            }
        }
        None => {
            let listed = named::all().map(|query| Listed {
                name: query.name.to_owned(),
                description: query.description().to_owned(),
                parameters: query
                    .parameters()
                    .map(|parameter| format!("{}={} ({})", parameter.name, parameter.default, parameter.help))
                    .collect(),
            });
            output.records(&listed.collect::<Vec<_>>())?;
        }
    }
    output.finish()
}
