//! The documentation that is written from the code: completions, the man page, and the reference pages.

mod commands;
mod man;
mod references;

use anyhow::Result;

use super::args::Common;
use super::output::Destination;

/// Print completions for a shell
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  denylens completions bash > ~/.local/share/bash-completion/completions/denylens\n  source <(denylens completions zsh)"
)]
pub struct Completions {
    shell: clap_complete::Shell,
}

/// Print the man page, or the reference of commands, tables, rules or queries
#[derive(clap::Args)]
#[command(
    alias = "man",
    after_help = "Examples:\n  denylens manual | man -l -\n  denylens manual --output ~/.local/share/man/man1/denylens.1\n  denylens manual tables"
)]
pub struct Manual {
    #[arg(default_value = "man")]
    page: Page,
}

#[derive(Clone, clap::ValueEnum)]
enum Page {
    /// Every command and flag, in roff
    Man,
    /// The same in Markdown
    Commands,
    /// Every table and column, in Markdown
    Tables,
    /// Every rule and Pod Security check, in Markdown
    Rules,
    /// Every built-in query, in Markdown
    Queries,
}

fn write(text: &[u8], common: &Common) -> Result<()> {
    Destination::open(common.output.first().map(AsRef::as_ref))?.write_whole(text)
}

pub fn completions(args: &Completions, mut cli: clap::Command, common: &Common) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut cli, "denylens", &mut script);
    write(&script, common)
}

pub fn manual(args: &Manual, cli: clap::Command, common: &Common) -> Result<()> {
    let page = match args.page {
        Page::Man => man::page(cli)?,
        Page::Commands => commands::page(cli),
        Page::Tables => crate::query::catalog::markdown(),
        Page::Rules => references::rules(),
        Page::Queries => references::queries(),
    };
    write(page.as_bytes(), common)
}
