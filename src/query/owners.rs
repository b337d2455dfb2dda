//! A team's own owners. They apply when the store is read, so they cover runs whose artifacts have expired.

use anyhow::{Context, Result};
use datafusion::prelude::{DataFrame, Expr, ident, lit, when};
use serde::Deserialize;

use super::filters::matches_glob;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Owners {
    /// The first that matches wins.
    #[serde(default)]
    owner: Vec<Owner>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct Owner {
    namespace: String,
    workload: Option<String>,
    operator: String,
    repo: Option<String>,
    component: Option<String>,
}

impl Owners {
    pub fn parse(text: &str) -> Result<Self> {
        toml::from_str(text)
            .context("each [[owner]] needs `namespace` and `operator`, and may have `workload`, `repo` and `component`")
    }

    /// Overwrites those of the owner's columns that the table has.
    pub(super) fn apply(&self, mut table: DataFrame) -> Result<DataFrame> {
        type Pick = fn(&Owner) -> Option<&str>;
        let columns: [(&str, Pick); 4] = [
            ("operator", |owner| Some(&owner.operator)),
            ("operator_basis", |_| Some("the owners file")),
            ("repo", |owner| owner.repo.as_deref()),
            ("component", |owner| owner.component.as_deref()),
        ];
        let Some((first, others)) = self.owner.split_first() else { return Ok(table) };
        let schema = table.schema().clone();
        for (column, value) in columns.into_iter().filter(|(name, _)| schema.has_column_with_unqualified_name(name)) {
            let value = |owner| value(owner).map_or(ident(column), lit);
            let mut choice = when(first.test(), value(first));
            for owner in others {
                choice = choice.when(owner.test(), value(owner));
            }
            table = table.with_column(column, choice.otherwise(ident(column))?)?;
        }
        Ok(table)
    }
}

impl Owner {
    fn test(&self) -> Expr {
        let workload = self.workload.as_ref().map(|glob| matches_glob(ident("workload"), glob));
        workload.into_iter().fold(matches_glob(ident("namespace"), &self.namespace), Expr::and)
    }
}
