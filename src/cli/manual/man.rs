//! The man page.

use anyhow::Result;

use super::commands::every_command;

pub fn page(cli: clap::Command) -> Result<String> {
    let (cli, mut page) = (cli.disable_help_subcommand(true), Vec::new());
    let man = clap_mangen::Man::new(cli.clone());
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    man.render_synopsis_section(&mut page)?;
    man.render_options_section(&mut page)?;
    man.render_extra_section(&mut page)?;
    // One page holds every command, each with its own flags and examples under its name.
    for (name, command) in every_command(&cli) {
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
