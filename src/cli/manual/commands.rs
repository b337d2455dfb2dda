//! Every command and flag in Markdown. The flags that commands share are listed once.

use std::collections::BTreeMap;

use clap::{Arg, Command};

/// Each command with its full name, such as `store forget`.
pub fn every_command(cli: &Command) -> impl Iterator<Item = (String, &Command)> {
    cli.get_subcommands().flat_map(|command| {
        let inner =
            command.get_subcommands().map(move |inner| (format!("{} {}", command.get_name(), inner.get_name()), inner));
        [(command.get_name().to_owned(), command)].into_iter().chain(inner)
    })
}

pub fn page(cli: Command) -> String {
    let mut cli = cli.disable_help_subcommand(true).disable_help_flag(true).disable_version_flag(true);
    cli.build();
    let mut page =
        "# Commands\n\n<!-- Written by `denylens manual commands`. Edit the doc comments in src/cli/ instead. -->\n"
            .to_owned();
    let mut shared = BTreeMap::new();
    for (name, command) in every_command(&cli) {
        let mut by_heading: BTreeMap<_, Vec<_>> = BTreeMap::new();
        command.get_arguments().for_each(|arg| by_heading.entry(arg.get_help_heading()).or_default().push(arg));
        page += &format!("\n## `{name}`\n\n{}.\n", command.get_about().unwrap_or_default());
        page.extend(by_heading.remove(&None).map(|own| table(&own)));
        let is_special = |args: &Vec<&Arg>| !args.iter().all(|arg| arg.is_global_set());
        let links: Vec<_> =
            by_heading.iter().filter(|(_, args)| is_special(args)).flat_map(|(title, _)| title.map(link)).collect();
        if !links.is_empty() {
            page += &format!("\nIt also takes the flags under {}.\n", links.join(", "));
        }
        page += &remarks(&command.get_after_help().unwrap_or_default().to_string());
        shared.append(&mut by_heading);
    }
    for (heading, args) in shared {
        page += &format!("\n## {}\n{}", heading.unwrap_or_default(), table(&args));
    }
    page
}

fn link(heading: &str) -> String {
    let anchor = heading.to_lowercase().replace(['(', ')'], "").replace(' ', "-");
    format!("[{}](#{anchor})", heading.split(" (").next().unwrap_or(heading))
}

fn table(args: &[&Arg]) -> String {
    let row = |arg: &&Arg| {
        let list =
            |label: &str, words: Vec<String>| (!words.is_empty()).then(|| format!(" [{label}: {}]", words.join(", ")));
        let takes_value = arg.get_action().takes_values();
        let values = arg.get_possible_values().into_iter().filter(|value| takes_value && !value.is_hide_set());
        let defaults = arg.get_default_values().iter().filter(|_| takes_value);
        let notes = [
            list("values", values.map(|value| value.get_name().to_owned()).collect()),
            list("default", defaults.map(|value| value.display().to_string()).collect()),
            list("variable", arg.get_env().map(|name| name.display().to_string()).into_iter().collect()),
        ];
        let help = arg.get_help().unwrap_or_default().to_string() + &String::from_iter(notes.into_iter().flatten());
        let short = arg.get_short().map(|short| format!("-{short}, ")).unwrap_or_default();
        format!("| `{}{}` | {} |\n", short, arg.to_string().replace('|', "\\|"), help.trim().replace('|', "\\|"))
    };
    format!("\n| Argument | Meaning |\n|---|---|\n{}", args.iter().map(row).collect::<String>())
}

/// What `--help` says below the flags: examples, sentences, and lists under a title.
fn remarks(text: &str) -> String {
    let paragraph = |paragraph: &str| match paragraph.strip_prefix("Examples:\n") {
        Some(examples) => format!("\n```sh\n{}\n```\n", textwrap::dedent(examples)),
        None if paragraph.contains(":\n  ") => format!("\n```text\n{paragraph}\n```\n"),
        None => format!("\n{paragraph}\n"),
    };
    text.split("\n\n").map(paragraph).collect()
}
