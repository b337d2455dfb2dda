//! The nightly report: one plain [`Report`], loaded once and written in any [`Format`]. It answers three questions, in
//! this order: can the payload ship, what differs from the day before, and who does what next.

pub mod bug;
mod chart;
mod commands;
mod content;
mod coverage;
mod escape;
pub mod fix;
mod grid;
mod html;
mod json;
mod junit;
mod load;
mod markdown;
mod namespaces;
mod ranking;
mod slack;
mod verdict;
pub mod wording;

use anyhow::Result;
pub use commands::Commands;
pub use content::Report;
pub use load::{Request, load};
pub use verdict::verdict;

#[derive(Clone, Copy)]
pub enum Format<'a> {
    Html,
    Markdown,
    Json,
    Slack,
    Junit { suite: &'a str },
}

pub fn render(report: &Report, format: Format) -> Result<String> {
    match format {
        Format::Html => html::render(report),
        Format::Markdown => Ok(markdown::render(report)),
        Format::Json => json::render(report),
        Format::Slack => slack::render(report),
        Format::Junit { suite } => junit::render(report, suite),
    }
}
