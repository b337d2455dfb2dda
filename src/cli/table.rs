//! Rows as a table for a terminal, or in Markdown.

use std::io::Write;

use anyhow::Result;
use arrow::array::RecordBatch;
use arrow::datatypes::DataType;
use arrow::util::display::{ArrayFormatter, FormatOptions};
use comfy_table::{CellAlignment, ColumnConstraint, ContentArrangement, Width};

use crate::text;

/// Widths depend on all rows, so a longer result is printed as several tables.
const MAX_ROWS: usize = 5000;
/// A column of text is not squeezed below this. If that does not fit, each row is printed as a list instead.
const MIN_TEXT_WIDTH: usize = 18;
const GAP: usize = 2;

/// The terminal's width, or `COLUMNS`. In a pipe without that, lines are not wrapped.
pub fn terminal_width() -> Option<usize> {
    let stated = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok());
    comfy_table::Table::new()
        .width()
        .map(usize::from)
        .or(stated)
        .filter(|width| (20..=usize::from(u16::MAX)).contains(width))
}

pub struct Table {
    width: Option<usize>,
    /// Each column's name, and whether it holds numbers.
    columns: Vec<(String, bool)>,
    rows: Vec<Vec<String>>,
}

fn cells(batch: &RecordBatch) -> Result<Vec<Vec<String>>> {
    let seconds = Some("%Y-%m-%d %H:%M:%S");
    let options = FormatOptions::new().with_timestamp_tz_format(seconds).with_timestamp_format(seconds);
    let mut rows = vec![Vec::new(); batch.num_rows()];
    for column in batch.columns() {
        let (formatter, is_list) =
            (ArrayFormatter::try_new(column, &options)?, matches!(column.data_type(), DataType::List(_)));
        for (position, row) in rows.iter_mut().enumerate() {
            let cell = formatter.value(position).to_string();
            row.push(
                cell.strip_prefix('[')
                    .and_then(|items| items.strip_suffix(']'))
                    .filter(|_| is_list)
                    .unwrap_or(&cell)
                    .to_owned(),
            );
        }
    }
    Ok(rows)
}

fn columns(batch: &RecordBatch) -> Vec<(String, bool)> {
    batch.schema_ref().fields().iter().map(|field| (field.name().clone(), field.data_type().is_numeric())).collect()
}

pub fn write_markdown(batch: &RecordBatch, with_header: bool, out: &mut impl Write) -> Result<()> {
    if with_header {
        let (names, rules): (Vec<_>, Vec<_>) = columns(batch)
            .iter()
            .map(|(name, numeric)| (text::markdown(name), if *numeric { "--:" } else { "---" }))
            .unzip();
        writeln!(out, "| {} |\n|{}|", names.join(" | "), rules.join("|"))?;
    }
    for row in cells(batch)? {
        writeln!(out, "| {} |", row.iter().map(|cell| text::markdown(cell)).collect::<Vec<_>>().join(" | "))?;
    }
    Ok(())
}

impl Table {
    pub fn new(width: Option<usize>) -> Self {
        Self { width, columns: Vec::new(), rows: Vec::new() }
    }

    pub fn has_width(&self) -> bool {
        self.width.is_some()
    }

    pub fn add(&mut self, batch: &RecordBatch, out: &mut impl Write) -> Result<()> {
        self.columns =
            columns(batch).into_iter().map(|(name, numeric)| (text::terminal(&name).into_owned(), numeric)).collect();
        self.rows.extend(
            cells(batch)?.into_iter().map(|row| row.iter().map(|cell| text::terminal(cell).into_owned()).collect()),
        );
        if self.rows.len() >= MAX_ROWS { self.flush(out) } else { Ok(()) }
    }

    pub fn flush(&mut self, out: &mut impl Write) -> Result<()> {
        let (columns, rows) = (std::mem::take(&mut self.columns), std::mem::take(&mut self.rows));
        if columns.is_empty() {
            return Ok(());
        }
        let longest = |position: usize| rows.iter().map(|row| row[position].chars().count()).max().unwrap_or(0);
        // A heading wraps at its underscores, and a short cell, such as a time or an id, never wraps.
        let least = |(position, (name, _)): (usize, &(String, bool))| {
            let heading = name.split('_').map(|word| word.chars().count()).max().unwrap_or(0);
            heading.max(if longest(position) <= 20 { longest(position) } else { MIN_TEXT_WIDTH }).min(1000) + GAP
        };
        let least: Vec<usize> = columns.iter().enumerate().map(least).collect();
        let lines = match self.width {
            Some(width) if least.iter().sum::<usize>() > width && !rows.is_empty() => lists(&columns, rows, width),
            width => grid(&columns, rows, width.map(|width| (width, &least[..]))),
        };
        Ok(writeln!(out, "{lines}")?)
    }
}

fn plain(width: Option<usize>) -> comfy_table::Table {
    let mut table = comfy_table::Table::new();
    table.load_preset(comfy_table::presets::NOTHING).force_no_tty();
    if let Some(width) = width {
        table.set_content_arrangement(ContentArrangement::Dynamic).set_width(width as u16);
    }
    table
}

fn grid(columns: &[(String, bool)], rows: Vec<Vec<String>>, fit: Option<(usize, &[usize])>) -> String {
    let natural = |(position, (name, _)): (usize, &(String, bool))| {
        rows.iter().map(|row| row[position].chars().count()).fold(name.len(), usize::max) + GAP
    };
    let is_tight = fit.is_some_and(|(width, _)| columns.iter().enumerate().map(natural).sum::<usize>() > width);
    let mut table = plain(fit.map(|(width, _)| width));
    table.set_style(comfy_table::TableComponent::HeaderLines, '─');
    table
        .set_header(columns.iter().map(|(name, _)| if is_tight { name.replace('_', "\n") } else { name.clone() }))
        .add_rows(rows);
    for (position, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, GAP as u16));
        if columns[position].1 {
            column.set_cell_alignment(CellAlignment::Right);
        }
        if let Some((_, least)) = fit {
            column.set_constraint(ColumnConstraint::LowerBoundary(Width::Fixed(least[position] as u16)));
        }
    }
    table.trim_fmt()
}

/// Each row as a list of names and values, for more columns than fit side by side.
fn lists(columns: &[(String, bool)], rows: Vec<Vec<String>>, width: usize) -> String {
    let list = |row: Vec<String>| {
        let mut table = plain(Some(width));
        table.add_rows(columns.iter().zip(row).map(|((name, _), value)| [name.clone(), value]));
        for (position, column) in table.column_iter_mut().enumerate() {
            column.set_padding((0, GAP as u16));
            if position == 0 {
                column.set_constraint(ColumnConstraint::ContentWidth);
            }
        }
        table.trim_fmt()
    };
    rows.into_iter().map(list).collect::<Vec<_>>().join("\n\n")
}
