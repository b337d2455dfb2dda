//! `denylens check`

use anyhow::{Result, bail};

use super::args::Common;
use super::exit::Exit;

/// Say whether workloads will be admitted, with no cluster
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  denylens check deploy.yaml")]
pub struct Args {}

pub fn run(_: &Args, _: &Common) -> Result<Exit> {
    bail!("`check` is not built yet")
}
