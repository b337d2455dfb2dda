//! A table as it is stored. Its files may be older than some of its columns, and a store older than the whole table.

use std::sync::Arc;

use anyhow::Result;
use arrow::datatypes::DataType;
use datafusion::catalog::TableProvider;
use datafusion::common::ScalarValue;
use datafusion::datasource::empty::EmptyTable;
use datafusion::datasource::file_format::parquet::ParquetFormat;
use datafusion::datasource::listing::{ListingOptions, ListingTable, ListingTableConfig, ListingTableUrl};
use datafusion::datasource::provider_as_source;
use datafusion::execution::SessionState;
use datafusion::functions::expr_fn::coalesce;
use datafusion::logical_expr::LogicalPlanBuilder;
use datafusion::prelude::{DataFrame, Expr, ident, lit};

use crate::schema::{Table, TableGroup};
use crate::store::{DataFile, Snapshot, Store};

/// The table's rows, within a range of run ids if it has them.
pub(super) fn stored_table(
    state: SessionState,
    store: &Store,
    snapshot: &Snapshot,
    table: &Table,
    run_ids: Option<(&str, &str)>,
) -> Result<DataFrame> {
    let run_ids = run_ids.filter(|_| table.group == TableGroup::Runs);
    let in_range =
        snapshot.segments.iter().filter(|segment| run_ids.is_none_or(|(first, last)| segment.overlaps(first, last)));
    let files: Vec<_> = in_range.filter_map(|segment| segment.file(table)).filter(|file| file.rows > 0).collect();
    let source = provider_as_source(provider(store, table, &files)?);
    let mut plan = LogicalPlanBuilder::scan(format!("stored_{}", table.name), source, None)?;
    if let Some((first, last)) = run_ids {
        plan = plan.filter(ident("run_id").between(lit(first), lit(last)))?;
    }
    if files.iter().any(|file| file.may_lack_columns_of(table)) {
        plan = plan.project(with_empty_lists(table))?;
    }
    Ok(DataFrame::new(state, plan.build()?))
}

/// Ballista can send either kind to its executors.
fn provider(store: &Store, table: &Table, files: &[&DataFile]) -> Result<Arc<dyn TableProvider>> {
    if files.is_empty() {
        return Ok(Arc::new(EmptyTable::new(table.schema())));
    }
    let urls = files.iter().map(|file| Ok(ListingTableUrl::try_new(store.url_of(file)?, None)?));
    let config = ListingTableConfig::new_with_multi_paths(urls.collect::<Result<_>>()?)
        .with_listing_options(ListingOptions::new(Arc::new(ParquetFormat::default())))
        .with_schema(table.schema());
    Ok(Arc::new(ListingTable::try_new(config)?))
}

/// Every column. DataFusion reads one that a file lacks as NULL, which a list must never be.
fn with_empty_lists(table: &Table) -> Vec<Expr> {
    let column = |name: &String, data_type: &DataType| match data_type {
        DataType::List(item) => {
            let empty = ScalarValue::List(ScalarValue::new_list(&[], item.data_type(), true));
            coalesce(vec![ident(name), lit(empty)]).alias(name)
        }
        _ => ident(name),
    };
    table.schema().fields().iter().map(|field| column(field.name(), field.data_type())).collect()
}
