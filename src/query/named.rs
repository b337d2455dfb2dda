//! The queries of `queries/`. A file's first line describes it, and `-- @param NAME=DEFAULT  help` declares a `$NAME`.

use anyhow::{Context, Result, bail};
use datafusion::common::ScalarValue;
use datafusion::prelude::DataFrame;

use super::view::{Params, View, text_param};
use crate::model::names::nearest;

const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/queries.rs"));

pub struct NamedQuery {
    pub name: &'static str,
    pub sql: &'static str,
}

pub struct Parameter {
    pub name: &'static str,
    pub default: &'static str,
    pub help: &'static str,
}

pub fn all() -> impl Iterator<Item = NamedQuery> {
    FILES.iter().map(|&(name, sql)| NamedQuery { name, sql })
}

pub fn find(name: &str) -> Result<NamedQuery> {
    let wanted = name.trim_end_matches(".sql").replace('-', "_");
    all().find(|query| query.name == wanted).with_context(|| {
        let near = nearest(&wanted, all().map(|query| query.name), 1).join("");
        format!("there is no query {name}; did you mean {near}? `denylens query` lists them")
    })
}

impl NamedQuery {
    pub fn description(&self) -> &'static str {
        self.sql.lines().next().unwrap_or_default().trim_start_matches("-- ")
    }

    pub fn parameters(&self) -> impl Iterator<Item = Parameter> {
        self.sql.lines().filter_map(|line| {
            let (name, rest) = line.strip_prefix("-- @param ")?.split_once('=')?;
            let (default, help) = rest.split_once("  ")?;
            Some(Parameter { name, default, help })
        })
    }

    /// The values to bind. A parameter is a number if its default is one, and otherwise text.
    pub fn bind(&self, given: &[(String, String)]) -> Result<Params> {
        if let Some((unknown, _)) =
            given.iter().find(|(name, _)| self.parameters().all(|parameter| parameter.name != name))
        {
            let known: Vec<_> = self.parameters().map(|parameter| parameter.name).collect();
            bail!(
                "{} has no parameter {unknown}; it takes {}",
                self.name,
                if known.is_empty() { "none".to_owned() } else { known.join(", ") }
            );
        }
        let bind = |Parameter { name, default, .. }| {
            let text = given.iter().rfind(|(given, _)| given == name).map_or(default, |(_, value)| value);
            let value = match default.parse::<i64>() {
                Ok(_) => ScalarValue::from(
                    text.parse::<i64>().ok().with_context(|| format!("{name} must be a whole number, not {text}"))?,
                ),
                Err(_) => text.into(),
            };
            Ok((name.to_owned(), value))
        };
        self.parameters().map(bind).collect()
    }
}

impl View {
    /// The ranking by `namespace`, `operator`, `workload`, `rule` or `job`, whose first column is named `key`.
    pub async fn ranking(&self, by: &str, limit: Option<usize>) -> Result<DataFrame> {
        let frame = self.plan(find("rank")?.sql, text_param("by", by)).await?.limit(0, limit)?;
        Ok(match by {
            "workload" => frame.with_column_renamed("workload_namespace", "namespace")?,
            _ => frame.drop_columns(&["workload_namespace"])?,
        })
    }
}
