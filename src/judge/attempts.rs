//! How often a workload was refused. Carriers repeat each other, so their counts are never added.

use std::collections::HashMap;

use crate::model::evidence::{Carrier, Count, Sighting};

/// The greatest count of each event, summed over the events of a carrier; then the greatest over carriers.
pub fn count<'a>(sightings: impl Iterator<Item = &'a Sighting>) -> Option<u64> {
    let mut totals: HashMap<(&Carrier, Option<u64>), u64> = HashMap::new();
    for seen in sightings {
        match seen.count {
            Count::Presence => {}
            Count::Total { event, count } => {
                let total = totals.entry((&seen.carrier, Some(event))).or_default();
                *total = count.max(*total);
            }
            Count::Attempts(count) => *totals.entry((&seen.carrier, None)).or_default() += count,
        }
    }
    let mut by_carrier: HashMap<&Carrier, u64> = HashMap::new();
    for ((carrier, _), count) in totals {
        let sum = by_carrier.entry(carrier).or_default();
        *sum = sum.saturating_add(count);
    }
    by_carrier.into_values().max()
}

/// A count as the tables hold it.
pub fn stored(count: u64) -> i64 {
    count.try_into().unwrap_or(i64::MAX)
}
