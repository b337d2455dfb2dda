//! `denylens check`

use anyhow::{Result, bail};

use super::Exit;
use super::args::Common;

/// Say whether workloads will be admitted, with no cluster
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  denylens check deploy.yaml")]
pub struct Args {}

pub fn run(_: &Args, _: &Common) -> Result<Exit> {
    bail!("`check` is not built yet")
}
