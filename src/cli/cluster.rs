use std::net::IpAddr;

use anyhow::Result;

/// Run a Ballista scheduler or executor, for --engine. It needs a build with `--features cluster`
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  denylens cluster scheduler --port 50050
  denylens cluster executor --scheduler 127.0.0.1:50050
  denylens rank namespaces --engine df://127.0.0.1:50050

Ballista has no authentication. Whoever can reach these processes can read what they can.")]
pub struct Args {
    #[command(subcommand)]
    process: Process,
}

#[derive(clap::Subcommand)]
enum Process {
    /// Plan queries and hand their parts to executors
    #[command(after_help = "Examples:\n  denylens cluster scheduler --bind 10.0.0.5 --port 50050")]
    Scheduler {
        /// The port to listen on
        #[arg(long, default_value_t = crate::query::DEFAULT_SCHEDULER_PORT)]
        port: u16,
        /// The address to listen on
        #[arg(long, default_value = "127.0.0.1")]
        bind: IpAddr,
    },
    /// Run parts of queries
    #[command(after_help = "Examples:\n  denylens cluster executor --scheduler 10.0.0.5:50050 --bind 10.0.0.6")]
    Executor {
        /// The scheduler to work for
        #[arg(long, value_parser = parse_scheduler, value_name = "HOST:PORT")]
        scheduler: (String, u16),
        /// The address to listen on
        #[arg(long, default_value = "127.0.0.1")]
        bind: IpAddr,
        /// The name under which the others reach this executor [default: the address of --bind]
        #[arg(long, value_name = "HOST")]
        advertise: Option<String>,
        /// The port for results [default: a free one]
        #[arg(long)]
        port: Option<u16>,
        /// The port for tasks [default: a free one]
        #[arg(long, value_name = "PORT")]
        grpc_port: Option<u16>,
    },
}

fn parse_scheduler(text: &str) -> Result<(String, u16), String> {
    let parts = text
        .trim_start_matches("df://")
        .rsplit_once(':')
        .and_then(|(host, port)| Some((host.to_owned(), port.parse().ok()?)));
    parts.ok_or_else(|| "write HOST:PORT".to_owned())
}

#[cfg(not(feature = "cluster"))]
pub async fn run(_: Args) -> Result<()> {
    anyhow::bail!("this build has no cluster; install denylens with `--features cluster`")
}

#[cfg(feature = "cluster")]
pub async fn run(args: Args) -> Result<()> {
    use super::terminal::tell;
    use crate::query::cluster::{self, Executor};

    match args.process {
        Process::Scheduler { port, bind } => {
            let address = std::net::SocketAddr::new(bind, port);
            tell(&format!("Starting a scheduler at df://{address}."));
            cluster::run_scheduler(address).await
        }
        Process::Executor { scheduler, bind, advertise, port, grpc_port } => {
            tell(&format!("Starting an executor for {}:{}.", scheduler.0, scheduler.1));
            cluster::run_executor(Executor { scheduler, bind, advertise, ports: [port, grpc_port] }).await
        }
    }
}
