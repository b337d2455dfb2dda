//! The order in which admission tries SCCs.

use std::cmp::{Ordering, Reverse};

use super::definition::{Scc, Strategy};

/// Highest priority first, then the most restrictive, then by name.
pub fn admission_order(a: &Scc, b: &Scc) -> Ordering {
    let rank = |scc: &Scc| (Reverse(scc.priority.unwrap_or(0)), points(scc));
    rank(a).cmp(&rank(b)).then_with(|| a.name.cmp(&b.name))
}

/// OpenShift's measure of how much an SCC allows.
fn points(scc: &Scc) -> i64 {
    1_600_000 * i64::from(scc.allow_privileged_container)
        + 800_000 * i64::from(scc.allow_host_ports)
        + 400_000 * i64::from(scc.allow_host_network)
        + volume_points(scc)
        + strategy_points(scc.run_as_user.r#type)
        + strategy_points(scc.se_linux_context.r#type)
        + capability_points(scc)
}

fn volume_points(scc: &Scc) -> i64 {
    const TRIVIAL: [&str; 6] = ["secret", "configMap", "emptyDir", "downwardAPI", "projected", "none"];
    if scc.allow_host_dir_volume_plugin {
        200_000
    } else {
        100_000 * i64::from(scc.volume_types().any(|kind| !TRIVIAL.contains(&kind)))
    }
}

fn strategy_points(strategy: Strategy) -> i64 {
    match strategy {
        Strategy::RunAsAny => 40_000,
        Strategy::MustRunAsNonRoot => 30_000,
        Strategy::MustRunAsRange => 20_000,
        Strategy::MustRunAs => 10_000,
    }
}

fn capability_points(scc: &Scc) -> i64 {
    let has_all = |list: &[String]| list.iter().any(|name| name.eq_ignore_ascii_case("ALL"));
    let count = |list: &[String]| list.len() as i64;
    let (allowed, dropped) = (&scc.allowed_capabilities, &scc.required_drop_capabilities);
    let allowing = if has_all(allowed) || allowed.iter().any(|name| name == "*") { 4000 } else { 10 * count(allowed) };
    let dropping = if has_all(dropped) { 3000 } else { 50 * count(dropped) };
    (5000 + 300 * count(&scc.default_add_capabilities) + allowing - dropping).clamp(0, 9999)
}
