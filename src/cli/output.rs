//! Where a result goes, and in what form.

use std::fs::File;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use arrow::array::{Array, ArrayRef, RecordBatch, StringArray};
use arrow::datatypes::{DataType, Field, Schema};
use arrow::json::writer::{EncoderOptions, make_encoder};
use arrow::util::display::{ArrayFormatter, FormatOptions};
use datafusion::prelude::DataFrame;
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;
use tempfile::TempPath;

use super::args::Common;
use super::format::Format;
use super::table::{self, Table};
use crate::model::record::Record;
use crate::query::View;
use crate::schema::to_batch;

pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// Whether whoever read the output has stopped, as `head` does.
pub fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
}

/// The result of printing, for a command whose exit status must not change because its reader stopped early.
pub fn ignoring_closed_pipe(printed: Result<()>) -> Result<()> {
    printed.or_else(|error| if is_closed_pipe(&error) { Ok(()) } else { Err(error) })
}

/// Standard output, or a file that gets its name only once it is whole.
pub struct Destination {
    out: BufWriter<Box<dyn Write + Send>>,
    staged: Option<(TempPath, PathBuf)>,
}

impl Destination {
    pub fn open(path: Option<&Path>) -> Result<Self> {
        let Some(path) = path.filter(|path| *path != "-") else {
            return Ok(Self { out: BufWriter::new(Box::new(io::stdout())), staged: None });
        };
        let cannot_write = || format!("cannot write {}", path.display());
        // A device, a pipe or a link is written through, not replaced.
        if path.symlink_metadata().is_ok_and(|found| !found.is_file()) {
            return Ok(Self {
                out: BufWriter::new(Box::new(File::create(path).with_context(cannot_write)?)),
                staged: None,
            });
        }
        let folder = path.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."));
        if !folder.is_dir() {
            bail!("{}: there is no folder {}", cannot_write(), folder.display());
        }
        let staged = tempfile::Builder::new().make_in(folder, |path| File::create_new(path));
        let (file, staged) =
            staged.map_err(|error| io::Error::from(error.kind())).with_context(cannot_write)?.into_parts();
        Ok(Self { out: BufWriter::new(Box::new(file)), staged: Some((staged, path.to_owned())) })
    }

    pub fn finish(mut self) -> Result<()> {
        self.out.flush()?;
        match self.staged {
            Some((staged, path)) => staged.persist(&path).with_context(|| format!("cannot write {}", path.display())),
            None => Ok(()),
        }
    }

    pub fn write_whole(mut self, text: &[u8]) -> Result<()> {
        self.out.write_all(text)?;
        self.finish()
    }
}

/// One result on its way out.
pub struct Output {
    format: Format,
    destination: Destination,
    is_standard_output: bool,
    rows: usize,
    has_header: bool,
    table: Table,
    parquet: Option<ArrowWriter<Vec<u8>>>,
}

/// The format and the file that the flags choose.
pub fn chosen(common: &Common) -> Result<(Format, Option<&Path>)> {
    let path = match &common.output[..] {
        [] => None,
        [path] => Some(path.as_path()),
        _ => bail!("only `report` takes more than one --output"),
    };
    let by_extension = path.and_then(|path| clap::ValueEnum::from_str(&extension(path), true).ok());
    let format = by_extension
        .filter(|format| *format == Format::Parquet)
        .or(common.format)
        .or(by_extension)
        .unwrap_or(Format::Table);
    Ok((format, path))
}

impl Output {
    pub fn open(common: &Common) -> Result<Self> {
        let (format, path) = chosen(common)?;
        if matches!(format, Format::Sarif | Format::Github) {
            bail!("only `check` writes --format sarif and --format github");
        }
        let table = Table::new(if path.is_none() { table::terminal_width() } else { None });
        let (destination, is_standard_output) = (Destination::open(path)?, path.is_none());
        Ok(Self { format, destination, is_standard_output, rows: 0, has_header: false, table, parquet: None })
    }

    pub fn format(&self) -> Format {
        self.format
    }

    /// Whether a person will read it, so that sentences or a narrower table may stand in for the rows.
    pub fn is_for_people(&self) -> bool {
        self.format == Format::Table
    }

    /// Whether it goes to a terminal that takes colour, going by `NO_COLOR`, `TERM` and their like.
    pub fn takes_colour(&self) -> bool {
        self.is_standard_output && anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never
    }

    /// Writes text that is already safe for a terminal.
    pub fn text(&mut self, text: &str) -> Result<()> {
        self.table.flush(&mut self.destination.out)?;
        Ok(self.destination.out.write_all(text.as_bytes())?)
    }

    pub fn records<T: Record>(&mut self, rows: &[T]) -> Result<()> {
        self.batch(&to_batch(rows)?)
    }

    /// Runs a query into the output, and says how many rows it gave.
    pub async fn frame(&mut self, view: &View, frame: DataFrame) -> Result<usize> {
        let before = self.rows;
        view.stream(frame, |batch| self.batch(&batch)).await?;
        self.table.flush(&mut self.destination.out)?;
        Ok(self.rows - before)
    }

    pub fn batch(&mut self, batch: &RecordBatch) -> Result<()> {
        let (out, is_first) = (&mut self.destination.out, !std::mem::replace(&mut self.has_header, true));
        match self.format {
            Format::Table => self.table.add(batch, out)?,
            Format::Markdown => table::write_markdown(batch, is_first, out)?,
            Format::Csv => out.write_all(&csv(batch, is_first)?)?,
            Format::Ndjson => out.write_all(&json_lines(batch)?)?,
            Format::Json => {
                for (row, line) in json_lines(batch)?.split(|byte| *byte == b'\n').take(batch.num_rows()).enumerate() {
                    out.write_all(if self.rows + row == 0 { b"[\n" } else { b",\n" })?;
                    out.write_all(line)?;
                }
            }
            Format::Sarif | Format::Github => unreachable!("`open` refuses them"),
            Format::Parquet => {
                let properties = WriterProperties::builder()
                    .set_compression(Compression::ZSTD(Default::default()))
                    .set_max_row_group_row_count(Some(1 << 17));
                let writer = match &mut self.parquet {
                    Some(writer) => writer,
                    none => none.insert(ArrowWriter::try_new(Vec::new(), batch.schema(), Some(properties.build()))?),
                };
                writer.write(batch)?;
                out.write_all(&std::mem::take(writer.inner_mut()))?;
            }
        }
        self.rows += batch.num_rows();
        Ok(())
    }

    pub fn finish(mut self) -> Result<()> {
        let out = &mut self.destination.out;
        self.table.flush(out)?;
        if let Some(writer) = self.parquet {
            out.write_all(&writer.into_inner()?)?;
        } else if self.format == Format::Json {
            out.write_all(if self.rows == 0 { b"[]\n" } else { b"\n]\n" })?;
        }
        self.destination.finish()
    }
}

fn json_lines(batch: &RecordBatch) -> Result<Vec<u8>> {
    let mut writer = arrow::json::WriterBuilder::new()
        .with_explicit_nulls(true)
        .build::<_, arrow::json::writer::LineDelimited>(Vec::new());
    writer.write(batch)?;
    writer.finish()?;
    Ok(writer.into_inner())
}

/// Lists and objects are JSON. A spreadsheet would run text that starts like a formula, so that gets a leading quote.
fn csv(batch: &RecordBatch, with_header: bool) -> Result<Vec<u8>> {
    let inert = |text: String| if text.starts_with(['=', '+', '-', '@']) { format!("'{text}") } else { text };
    let (mut fields, mut columns) = (Vec::new(), Vec::<ArrayRef>::new());
    for (field, column) in batch.schema_ref().fields().iter().zip(batch.columns()) {
        let nulls = column.logical_nulls();
        let present = |row| nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row));
        let cells: StringArray = if field.data_type().is_nested() {
            let options = EncoderOptions::default().with_explicit_nulls(true);
            let mut encoder = make_encoder(field, column, &options)?;
            let mut json = |row| {
                let mut json = Vec::new();
                encoder.encode(row, &mut json);
                String::from_utf8_lossy(&json).into_owned()
            };
            (0..column.len()).map(|row| present(row).then(|| json(row))).collect()
        } else {
            let (formatter, is_number) =
                (ArrayFormatter::try_new(column, &FormatOptions::new())?, field.data_type().is_numeric());
            let cells = (0..column.len()).map(|row| present(row).then(|| formatter.value(row).to_string()));
            cells.map(|text| if is_number { text } else { text.map(inert) }).collect()
        };
        fields.push(Field::new(inert(field.name().clone()), DataType::Utf8, true));
        columns.push(Arc::new(cells));
    }
    let mut writer = arrow::csv::WriterBuilder::new().with_header(with_header).build(Vec::new());
    writer.write(&RecordBatch::try_new(Arc::new(Schema::new(fields)), columns)?)?;
    Ok(writer.into_inner())
}
