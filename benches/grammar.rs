//! How many messages a second the grammar parses on one core.

use std::hint::black_box;
use std::time::{Duration, Instant};

/// As in the binary.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const ROUNDS: usize = 5;

/// The replies of real API servers to random pods.
const RECORDED: &str = include_str!("../tests/data/psa-messages.jsonl");

/// An SCC refusal as 4.14 and later print it: two field errors among a dozen SCCs that may not be used.
fn scc_message() -> String {
    let names = "anyuid restricted nonroot-v2 nonroot hostmount-anyuid machine-api-termination-handler hostnetwork-v2 \
                 hostnetwork hostaccess node-exporter privileged";
    let unusable = |name| format!("provider \"{name}\": Forbidden: not usable by user or serviceaccount");
    let mut entries: Vec<_> = names.split(' ').map(unusable).collect();
    for error in [
        ".containers[0].runAsUser: Invalid value: 999: must be in the ranges: [1000620000, 1000629999]",
        ".spec.securityContext.fsGroup: Invalid value: []int64{999}: 999 is not an allowed group",
    ] {
        entries.insert(1, format!("provider restricted-v2: {error}"));
    }
    let headline =
        "Error creating: pods \"db-\" is forbidden: unable to validate against any security context constraint";
    format!("{headline}: [{}]", entries.join(", "))
}

fn measure(name: &str, messages: &[String]) {
    let round = |_| {
        let (started, mut parsed) = (Instant::now(), 0);
        while started.elapsed() < Duration::from_secs(1) {
            parsed += messages.iter().map(|message| denylens::parse(black_box(message)).len()).sum::<usize>();
        }
        parsed as f64 / started.elapsed().as_secs_f64()
    };
    let best = (0..ROUNDS).map(round).fold(0.0, f64::max);
    let mean_len = messages.iter().map(String::len).sum::<usize>() / messages.len();
    println!("{best:>7.0} messages/s  {name}, {mean_len} bytes on average");
}

fn main() {
    let text = |line: &str| Some(serde_json::from_str::<serde_json::Value>(line).ok()?["text"].as_str()?.to_owned());
    measure("recorded PSA messages", &RECORDED.lines().filter_map(text).collect::<Vec<_>>());
    measure("an SCC list", &vec![scc_message(); 100]);
}
