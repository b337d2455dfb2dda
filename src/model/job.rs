//! Prow's build ids, and the ids of runs.

use super::time::Time;

/// Build ids are snowflakes: milliseconds since this moment, shifted left by 22 bits.
const SNOWFLAKE_EPOCH_MS: i64 = 1_288_834_974_657;
const SNOWFLAKE_DIGITS: usize = 19;

/// When a run was scheduled. The small counters of old runs carry no time.
pub fn build_time(build_id: &str) -> Option<Time> {
    let id: u64 = build_id.parse().ok().filter(|_| build_id.len() == SNOWFLAKE_DIGITS)?;
    Time::from_timestamp_millis((id >> 22) as i64 + SNOWFLAKE_EPOCH_MS)
}

/// The smallest build id of a run scheduled at `time`, if that is late enough for ids to sort as text.
pub fn first_build_id(time: Time) -> Option<String> {
    let id = u64::try_from(time.timestamp_millis() - SNOWFLAKE_EPOCH_MS).ok()?.checked_mul(1 << 22)?.to_string();
    (id.len() == SNOWFLAKE_DIGITS).then_some(id)
}

/// A small counter is unique only within its job.
pub fn run_id(job: &str, build_id: &str) -> String {
    if build_time(build_id).is_some() { build_id.to_owned() } else { format!("{job}/{build_id}") }
}

/// Whether the job only sums up other runs, and has no cluster of its own.
pub fn is_aggregator(job: &str) -> bool {
    job.starts_with("aggregated-") || job.starts_with("aggregator-")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn build_ids_carry_their_time() {
        let time = build_time("1562409104817786880").unwrap();
        assert_eq!(time.to_rfc3339(), "2022-08-24T11:58:53.403+00:00");
        assert_eq!(build_time(&first_build_id(time).unwrap()), Some(time));
        assert_eq!(run_id("old-job", "17"), "old-job/17");
    }
}
