//! Rows as a table for a terminal, or in Markdown.

use std::io::Write;

use anyhow::Result;
use arrow::array::RecordBatch;
use arrow::datatypes::DataType;
use arrow::util::display::{ArrayFormatter, FormatOptions};
use comfy_table::CellAlignment;

use crate::text;

/// Widths depend on all rows, so a longer result is printed as several tables.
const MAX_ROWS: usize = 5000;
/// No column is squeezed below this, so a time or an id never wraps. If that does not fit, rows are printed as lists.
const MIN_TEXT_WIDTH: usize = 20;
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

    pub fn add(&mut self, batch: &RecordBatch, out: &mut impl Write) -> Result<()> {
        self.columns =
            columns(batch).into_iter().map(|(name, numeric)| (text::terminal(&name).into_owned(), numeric)).collect();
        self.rows.extend(
            cells(batch)?.into_iter().map(|row| row.iter().map(|cell| text::terminal(cell).into_owned()).collect()),
        );
        if self.rows.len() >= MAX_ROWS { self.flush(out) } else { Ok(()) }
    }

    pub fn flush(&mut self, out: &mut impl Write) -> Result<()> {
        let (mut columns, rows) = (std::mem::take(&mut self.columns), std::mem::take(&mut self.rows));
        if columns.is_empty() {
            return Ok(());
        }
        let (room, cells) =
            (self.width.unwrap_or(usize::MAX), |position: usize| rows.iter().map(move |row| &row[position]));
        let widths_with = |columns: &[(String, bool)]| -> Vec<usize> {
            let each = columns.iter().enumerate();
            each.map(|(position, (name, _))| {
                cells(position).map(|cell| width_of(cell)).fold(width_of(name), usize::max)
            })
            .collect()
        };
        let names: Vec<_> = columns.iter().map(|(name, _)| name.clone()).collect();
        if total(&widths_with(&columns)) > room {
            columns.iter_mut().for_each(|(name, _)| *name = name.replace('_', "\n"));
        }
        let lines = match narrowed(widths_with(&columns), room) {
            Some(widths) => grid(&columns, &rows, &widths),
            None if rows.is_empty() => textwrap::fill(&names.join("  "), room),
            None => lists(&names, &rows, room),
        };
        Ok(writeln!(out, "{lines}")?)
    }
}

fn width_of(cell: &str) -> usize {
    cell.lines().map(textwrap::core::display_width).max().unwrap_or(0)
}

fn total(widths: &[usize]) -> usize {
    widths.iter().sum::<usize>() + GAP * (widths.len() - 1)
}

/// The widths with the widest cut down until all fit, or `None` if that would squeeze a column too much.
fn narrowed(widths: Vec<usize>, room: usize) -> Option<Vec<usize>> {
    if total(&widths) <= room {
        return Some(widths);
    }
    let capped = |cap: usize| widths.iter().map(|width| cap.min(*width)).collect::<Vec<_>>();
    (MIN_TEXT_WIDTH..room).rev().map(capped).find(|widths| total(widths) <= room)
}

/// Cells wrap at spaces and after hyphens, so that the parts of a name stay whole.
fn plain(rows: impl Iterator<Item = Vec<String>>, widths: &[usize]) -> comfy_table::Table {
    let wrapped = |(cell, width): (String, &usize)| match width_of(&cell) <= *width {
        true => cell,
        false => textwrap::fill(&cell, *width),
    };
    let mut table = comfy_table::Table::new();
    table.load_preset(comfy_table::presets::NOTHING).force_no_tty();
    table.add_rows(rows.map(|row| row.into_iter().zip(widths).map(wrapped).collect::<Vec<_>>()));
    table
}

fn padded(mut table: comfy_table::Table) -> String {
    for (position, column) in table.column_iter_mut().enumerate() {
        column.set_padding((if position == 0 { 0 } else { GAP as u16 }, 0));
    }
    table.trim_fmt()
}

fn grid(columns: &[(String, bool)], rows: &[Vec<String>], widths: &[usize]) -> String {
    let mut table = plain(rows.iter().cloned(), widths);
    table.set_style(comfy_table::TableComponent::HeaderLines, '─');
    table.set_header(columns.iter().zip(widths).map(|((name, _), width)| textwrap::fill(name, *width)));
    for (column, _) in table.column_iter_mut().zip(columns).filter(|(_, (_, numeric))| *numeric) {
        column.set_cell_alignment(CellAlignment::Right);
    }
    padded(table)
}

/// Each row as a list of names and values, for more columns than fit side by side.
fn lists(names: &[String], rows: &[Vec<String>], room: usize) -> String {
    let name_width = names.iter().map(|name| width_of(name)).max().unwrap_or(0).min(room / 2);
    let list = |row: &Vec<String>| {
        let pairs = names.iter().zip(row).map(|(name, value)| vec![name.clone(), value.clone()]);
        padded(plain(pairs, &[name_width, room - name_width - GAP]))
    };
    rows.iter().map(list).collect::<Vec<_>>().join("\n\n")
}
