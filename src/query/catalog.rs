//! The tables and views that SQL sees, with their descriptions.

use std::sync::LazyLock;

use crate::model::record::{Column, Type};
use crate::schema::{TABLES, Table};

/// Each view's name, first table and SQL, whose first line describes it. Each may use those before it.
pub(super) const SQL_VIEWS: [(&str, &str, &str); 3] = [
    ("run_breakages", "breakages", include_str!("../../queries/views/run_breakages.sql")),
    ("run_denials", "denials", include_str!("../../queries/views/run_denials.sql")),
    ("latest_runs", "runs", include_str!("../../queries/views/latest_runs.sql")),
];

const COUNTED_RUN_COLUMNS: [Column; 3] = [
    Column {
        name: "known",
        kind: Type::Boolean,
        description: "The run could have shown what is counted: it is observed or, for `--mode audit`, its audit logs were read.",
    },
    Column {
        name: "judgeable",
        kind: Type::Boolean,
        description: "It is `known`, and is no upgrade that ended before it reached its payload.",
    },
    Column { name: "job_family", kind: Type::Text, description: "The job under its present name, or `local`." },
];

pub struct Relation {
    pub name: &'static str,
    pub is_view: bool,
    pub description: &'static str,
    pub columns: Vec<Column>,
    /// The columns that no table has, of a view.
    pub own_columns: &'static [Column],
}

fn columns_of(table: &str) -> &'static [Column] {
    Table::named(table).map_or(&[], |table| table.columns)
}

pub fn relations() -> &'static [Relation] {
    static RELATIONS: LazyLock<Vec<Relation>> = LazyLock::new(|| {
        let view = |name, description, columns, own_columns| Relation {
            name,
            is_view: true,
            description,
            columns,
            own_columns,
        };
        let tables = TABLES
            .iter()
            .map(|table| Relation { is_view: false, ..view(table.name, table.description, table.columns.into(), &[]) });
        let counted = [
            view(
                "counted_breakages",
                "The breakages that rankings and regressions count: pod security in mode `enforce`, without outcome `expected`, unless flags widen that.",
                columns_of("breakages").into(),
                &[],
            ),
            view(
                "counted_runs",
                "Each run, with whether it belongs in a rate's denominator.",
                [columns_of("runs"), &COUNTED_RUN_COLUMNS].concat(),
                &COUNTED_RUN_COLUMNS,
            ),
        ];
        // A joined view has all of its first table's columns, and those of the others that its SQL names.
        let joined = SQL_VIEWS.into_iter().map(|(name, first, sql)| {
            let first = columns_of(first);
            let selected = sql
                .split("FROM")
                .next()
                .unwrap_or_default()
                .split([',', '\n'])
                .filter_map(|item| Some(item.trim().split_once('.')?.1));
            let others = selected.filter_map(|name| {
                ["breakages", "runs"].into_iter().flat_map(columns_of).find(|column| column.name == name)
            });
            view(
                name,
                sql.lines().next().unwrap_or_default().trim_start_matches("-- "),
                first.iter().chain(others).copied().collect(),
                &[],
            )
        });
        tables.chain(counted).chain(joined).collect()
    });
    &RELATIONS
}

/// The page of the manual that lists every table and column.
pub fn markdown() -> String {
    let mut page = "# Tables\n\n<!-- Written by `denylens manual tables`. Edit the doc comments in src/model/rows/ instead. -->\n\n\
        Times are UTC, ids are text, and what is not known is NULL. A list may be empty, but is never NULL.\n\
        Join `denials` and `explanations` to `breakages` on `(run_id, breakage_id)`, and `violations` to `denials` on `(run_id, denial_id)`.\n"
        .to_owned();
    for relation in relations() {
        let (suffix, columns) =
            if relation.is_view { (" (view)", relation.own_columns) } else { ("", &relation.columns[..]) };
        page += &format!("\n## `{}`{suffix}\n\n{}\n", relation.name, relation.description);
        if !columns.is_empty() {
            page += "\n| Column | Type | Meaning |\n|---|---|---|\n";
        }
        for column in columns {
            page += &format!(
                "| `{}` | {} | {} |\n",
                column.sql_name(),
                column.kind,
                column.description.replace('|', "\\|")
            );
        }
    }
    page
}
