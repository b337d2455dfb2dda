//! A regression with all that a release lead needs beside it: its age, links, owner, cause, fix and suspects.

use super::differences::Difference;
use crate::detect::suspects::Suspect;
use crate::detect::{Change, Measure, Status, Verdict};
use crate::model::record::record;
use crate::model::{Cause, Mechanism, Time, Word};

record! {
    /// One signature that is new or worse in a stream.
    Finding {
        /// The stream.
        stream: Option<String>,
        /// The judged payload.
        payload: Option<String>,
        /// The signature.
        signature: String,
        /// Its namespace.
        namespace: Option<String>,
        /// Its workload.
        workload: Option<String>,
        /// Its mechanism.
        mechanism: Word<Mechanism>,
        /// Its operator.
        operator: Option<String>,
        /// The rule that fits.
        verdict: Verdict,
        /// The runs with a hit since the finding opened.
        sample_hits: i64,
        /// The known runs of the matched jobs since then.
        sample_runs: i64,
        /// The runs with a hit in the baseline.
        baseline_hits: i64,
        /// The known runs of the matched jobs in the baseline.
        baseline_runs: i64,
        /// Of the exact test, stratified by job.
        p_value: Option<f64>,
        /// The last payload before the first bad one on which the affected jobs ran clean.
        last_good_payload: Option<String>,
        /// The likeliest first bad payload.
        first_bad_payload: Option<String>,
        /// Best first.
        suspects: Vec<Suspect>,
        /// The same for this stream and signature in every report.
        id: String,
        /// `open`, `returned`, `recovering` or `unverified`; in a report's changes also `fixed`.
        status: Status,
        /// What a hit is: `blocked` or `seen`.
        measure: Measure,
        /// Whether it makes `--gate` exit 1.
        fails_gate: bool,
        /// The earliest payload that may be the first bad one.
        onset_from: Option<String>,
        /// The latest payload that may be the first bad one.
        onset_to: Option<String>,
        /// The page of a clean run of the last good payload.
        last_good_run: Option<String>,
        /// The page of a run of the first bad payload that has a hit.
        first_bad_run: Option<String>,
        /// Whether the namespace's Pod Security labels differ between those two runs. NULL if either lacks them.
        policy_changed: Option<bool>,
        /// The labels before and after, if they differ.
        policy_change: Option<String>,
        /// Whether the payloads' images were there to compare. If so, no suspect means that none is in the payload.
        images_compared: bool,
        /// The first bad payload, if the blocking findings of three or more owners share it.
        incident: Option<String>,
        /// The jobs with a hit.
        jobs: Vec<String>,
        /// One of them blocks the payload, by the release controller.
        in_blocking_job: bool,
        /// The clean runs since the last hit, for a finding that is recovering.
        clean_runs: Option<i64>,
        /// How many more it needs to be called fixed.
        clean_runs_needed: Option<i64>,
        /// The known cause that most of its runs have.
        cause: Option<Cause>,
        /// The newest breakage with that cause, in words.
        summary: String,
        /// Its message.
        message: String,
        /// Its run.
        example_run: String,
        /// The artifact that shows it.
        example_artifact: String,
        /// A waiver of `--known` is in force.
        known: bool,
        /// The waiver's bug.
        bug: Option<String>,
        /// The waiver has expired.
        waiver_expired: bool,
        /// It is fixed, and no open finding needs its waiver.
        waiver_can_go: bool,
        /// How it differs from the day before: `new`, `back`, `worse`, `open` or `fixed`. NULL for `watch`, and in a diff.
        change: Option<Change>,
        /// It opened or returned since the day before.
        is_new: bool,
        /// The payload of its first hit since it opened or returned.
        open_since: Option<String>,
        /// When that payload was cut.
        opened_at: Option<Time>,
        /// How many stored payloads came after that one, up to the judged one.
        age_payloads: Option<i64>,
        /// The same in whole days.
        age_days: Option<i64>,
        /// It has held with three or more blocks, so it is no stray.
        confirmed: bool,
        /// The jobs that it last blocked and that have no known run on this payload. The gate waits for them.
        awaited_jobs: Vec<String>,
        /// Each of `jobs`, with its runs since the finding opened.
        by_job: Vec<AffectedJob>,
        /// The causes of its runs, the most frequent first.
        causes: Vec<CauseRuns>,
        /// What to do about the breakage of `summary`. Indented lines are shell commands.
        fix: String,
        /// The kind of its workload.
        workload_kind: Option<String>,
        /// The page of `example_run`.
        example_url: Option<String>,
        /// The id of `last_good_run`.
        last_good_run_id: Option<String>,
        /// The id of `first_bad_run`.
        first_bad_run_id: Option<String>,
        /// What differs in its template, SCC and namespace between the last good and the first bad run.
        changes: Vec<Difference>,
        /// The good run whose template was compared, which may be an earlier one of its job. NULL if none was.
        template_run_id: Option<String>,
    }

    /// A job in which a finding has a hit.
    AffectedJob {
        /// The job.
        job: String,
        /// Its platform.
        platform: Option<String>,
        /// Its architecture.
        architecture: Option<String>,
        /// Its feature set.
        feature_set: Option<String>,
        /// Its kind of upgrade.
        upgrade: Option<String>,
        /// Its runs with a hit.
        hits: i64,
        /// Its known runs.
        runs: i64,
    }

    /// How many of a finding's runs have one cause.
    CauseRuns {
        /// The cause. NULL where the artifacts say too little.
        cause: Option<Cause>,
        /// The runs.
        runs: i64,
    }
}

impl Finding {
    /// Whether it makes `--gate` exit 4, unless another finding fails the gate.
    pub fn leaves_gate_undecided(&self) -> bool {
        !self.awaited_jobs.is_empty() && !self.known
    }
}

/// The `id` of a signature's findings in a stream.
pub fn finding_id(stream: Option<&str>, signature: &str) -> String {
    let identity = format!("{}/{signature}", stream.unwrap_or_default());
    format!("{:012x}", twox_hash::XxHash3_64::oneshot(identity.as_bytes()) >> 16)
}
