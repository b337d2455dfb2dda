//! One statement of SQL, or `\d`, for `sql` and its shell alike.

use anyhow::{Result, bail};

use super::args::Common;
use super::output::Output;
use crate::model::names::nearest;
use crate::model::record::record;
use crate::query::{Params, View, catalog};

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
