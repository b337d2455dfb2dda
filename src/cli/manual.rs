//! The documentation that is written from the code: completions, the man page, and the pages of tables and checks.

use anyhow::Result;

use super::args::Common;
use super::output::Destination;
use crate::admission::psa;
use crate::model::{Rule, sorted_rules};

/// Print completions for a shell
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  denylens completions bash > ~/.local/share/bash-completion/completions/denylens\n  source <(denylens completions zsh)"
)]
pub struct Completions {
    shell: clap_complete::Shell,
}

/// Print the man page, or the page that describes the tables or the Pod Security checks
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
    /// Every table and column, in Markdown
    Tables,
    /// Every Pod Security check, in Markdown
    Checks,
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
        Page::Man => man_page(cli)?,
        Page::Tables => crate::query::catalog::markdown(),
        Page::Checks => checks_page(),
    };
    write(page.as_bytes(), common)
}

fn checks_page() -> String {
    let row = |check: &psa::Check| {
        let worded = psa::CHECKS.iter().find(|other| check.wordings.is_empty() && Some(other.id) == check.replaces);
        let rules = worded.unwrap_or(check).wordings.iter().map(|wording| wording.rule);
        let rules = sorted_rules(rules.filter(|rule| *rule != Rule::Other));
        let rules: Vec<_> = rules.iter().map(|rule| format!("`{rule}`")).collect();
        format!("| `{}` | {} | 1.{} | {} | {} |\n", check.id, check.level, check.since, check.refuses, rules.join(", "))
    };
    let head = "# Pod Security checks\n\n\
        `denylens manual checks` writes this page. `restricted` has the checks of `baseline` too, and a namespace that pins\n\
        its `enforce-version` has only those that existed in that version of Kubernetes.\n\n\
        | Check | Level | Since | It refuses | Its `rule` |\n|---|---|---|---|---|\n";
    head.to_owned() + &psa::CHECKS.iter().map(row).collect::<String>()
}

fn man_page(cli: clap::Command) -> Result<String> {
    let (cli, mut page) = (cli.disable_help_subcommand(true), Vec::new());
    let man = clap_mangen::Man::new(cli.clone());
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    man.render_synopsis_section(&mut page)?;
    man.render_options_section(&mut page)?;
    man.render_extra_section(&mut page)?;
    // One page holds every command, each with its own flags and examples under its name.
    let nested = cli.get_subcommands().flat_map(|command| {
        let inner =
            command.get_subcommands().map(move |inner| (format!("{} {}", command.get_name(), inner.get_name()), inner));
        [(command.get_name().to_owned(), command)].into_iter().chain(inner)
    });
    for (name, command) in nested {
        let (man, mut section) =
            (clap_mangen::Man::new(command.clone().bin_name(format!("denylens {name}"))), Vec::new());
        man.render_synopsis_section(&mut section)?;
        man.render_description_section(&mut section)?;
        man.render_options_section(&mut section)?;
        man.render_extra_section(&mut section)?;
        page.extend(
            format!(
                ".SH \"DENYLENS {}\"\n{}",
                name.to_uppercase(),
                String::from_utf8(section)?.replace(".SH ", ".SS ")
            )
            .bytes(),
        );
    }
    Ok(String::from_utf8(page)?.replace(" EXTRA\n", " EXAMPLES\n"))
}
