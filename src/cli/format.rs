//! The forms that rows can be written in.

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Table,
    Csv,
    Json,
    #[value(alias = "jsonl")]
    Ndjson,
    #[value(alias = "md")]
    Markdown,
    // These two are for `check` alone.
    Sarif,
    Github,
    #[value(hide = true)]
    Parquet,
}
