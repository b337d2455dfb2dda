//! DataFusion's errors in words that say what to do.

use anyhow::anyhow;
use datafusion::common::{DataFusionError, SchemaError};

use super::catalog;
use crate::model::names::nearest;

/// A query that was planned, and failed while it ran.
#[derive(Debug, thiserror::Error)]
#[error("the query failed: {0}")]
pub struct Failed(String);

pub fn explain(error: DataFusionError) -> anyhow::Error {
    match error.find_root() {
        DataFusionError::SchemaError(error, _) if let SchemaError::FieldNotFound { field, valid_fields } = &**error => {
            match nearest(&field.name, valid_fields.iter().map(|column| column.name.as_str()), 1).first() {
                Some(near) if *near == field.name => {
                    anyhow!("there is no column {} here; check the table's name before the dot", field.flat_name())
                }
                Some(near) => anyhow!(
                    "there is no column {}; did you mean {near}? If it is text, use single quotes",
                    field.flat_name()
                ),
                None => anyhow!("there is no column {}; if it is text, use single quotes", field.flat_name()),
            }
        }
        DataFusionError::Plan(problem)
            if let Some(table) = problem.strip_prefix("table '").and_then(|rest| rest.strip_suffix("' not found")) =>
        {
            let table = table.rsplit('.').next().unwrap_or(table);
            let tables = catalog::relations().iter().map(|relation| relation.name).collect::<Vec<_>>();
            anyhow!(
                "there is no table {table}; did you mean {}? `denylens sql '\\d'` lists them",
                nearest(table, tables, 1).join("")
            )
        }
        DataFusionError::ResourcesExhausted(_) => {
            anyhow!(
                "the query needs more memory than --memory-limit allows; raise that, or select fewer runs with --since"
            )
        }
        DataFusionError::SQL(error, _) => {
            anyhow!("the SQL is not valid: {}", error.to_string().trim_start_matches("sql parser error: "))
        }
        root @ (DataFusionError::Plan(_) | DataFusionError::SchemaError(..) | DataFusionError::NotImplemented(_)) => {
            anyhow!("{}", root.message())
        }
        root => Failed(root.message().into_owned()).into(),
    }
}
