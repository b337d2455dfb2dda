//! How far a report can be trusted: what was read, and what was not.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::commands::Commands;
use super::wording::{self, count, minute, quoted, short_job, some_of};
use crate::model::{JobType, Time, Word, payload};
use crate::query::{Selection, Session, View, one_of};
use crate::review::{Gate, Judged, Review};

const COVERAGE: &str = include_str!("../../queries/internal/coverage.sql");
const SILENT_JOBS: &str = include_str!("../../queries/internal/silent_jobs.sql");
const STORED_RELEASES: &str = include_str!("../../queries/internal/stored_releases.sql");

const MAX_JOBS_NAMED: usize = 5;

#[derive(Serialize, Deserialize, Default)]
#[serde(default)]
pub struct Coverage {
    pub since: Option<Time>,
    pub until: Option<Time>,
    pub newest_run: Option<Time>,
    /// The newest run is over 48 hours old, and no `--until` asked for the past.
    pub stale: bool,
    pub runs: i64,
    pub observed_runs: i64,
    pub unknown_runs: i64,
    pub runs_without_payload: i64,
    pub runs_left_out: BTreeMap<Word<JobType>, i64>,
    pub unparsed_denials: i64,
    /// Neither blocked nor healed.
    pub undecided_breakages: i64,
    pub expected_breakages: i64,
    pub warned_breakages: i64,
    /// Flags leave out some of a payload's jobs or workloads, so a pass does not speak for all of it.
    pub partial: bool,
    #[serde(skip_deserializing)]
    pub streams: Vec<StreamCoverage>,
    /// Only where the flags select no run.
    #[serde(skip_deserializing)]
    pub nothing_selected: Option<NothingSelected>,
}

/// One stream's judged payload.
#[derive(Serialize)]
pub struct StreamCoverage {
    pub stream: Option<String>,
    pub payload: String,
    pub gate: Gate,
    pub enough_data: bool,
    pub runs: usize,
    /// The runs that were read and reached the payload.
    pub judged_runs: usize,
    /// The baseline's jobs that have no known run on the payload.
    pub unreported_jobs: Vec<String>,
    /// The jobs that block the payload and have no observed run on it.
    pub silent_blocking_jobs: Vec<String>,
}

/// What an empty report says in place of its findings.
#[derive(Serialize)]
pub struct NothingSelected {
    pub flags: String,
    /// Newest release first.
    pub stored: Vec<StoredRelease>,
    /// What to run next.
    pub commands: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct StoredRelease {
    pub release: Option<String>,
    pub runs: i64,
    pub first_run: Option<Time>,
    pub last_run: Option<Time>,
}

impl Coverage {
    /// The counts of the window's runs, and of each judged payload's.
    pub async fn load(window: &View, selection: &Selection, review: &Review<'_>) -> Result<Self> {
        let counts: Self = window.rows(COVERAGE).await?.pop().unwrap_or_default();
        let judged_payloads = one_of("payload", review.judged.iter().map(Judged::payload));
        let whole_payloads = window.session().view(&Selection::default()).await?;
        let mut silent_jobs: Vec<(String, String)> = whole_payloads.rows_where(SILENT_JOBS, judged_payloads).await?;
        silent_jobs.sort();
        Ok(Self {
            since: selection.since,
            until: selection.until,
            unknown_runs: counts.runs - counts.observed_runs,
            partial: selection.is_partial(),
            streams: review.judged.iter().map(|judged| StreamCoverage::of(judged, review, &silent_jobs)).collect(),
            nothing_selected: match counts.runs {
                0 => Some(NothingSelected::load(window.session(), selection).await?),
                _ => None,
            },
            ..counts
        })
    }

    /// The window and what was read of it, in one line.
    pub fn summary(&self) -> String {
        let window = match (self.since, self.until.or(self.newest_run)) {
            (Some(since), Some(end)) => format!("{} to {} UTC: ", minute(since), minute(end)),
            (Some(since), None) => format!("Since {} UTC: ", minute(since)),
            _ => String::new(),
        };
        let read = format!("{} of {} read, {} unknown", self.observed_runs, count(self.runs, "run"), self.unknown_runs);
        let gaps = [
            (self.unparsed_denials > 0).then(|| format!("{} not understood", count(self.unparsed_denials, "denial"))),
            (self.runs_without_payload > 0)
                .then(|| format!("{} not judged, for lack of a payload", count(self.runs_without_payload, "run"))),
            wording::left_out(self.runs_left_out.clone()),
        ];
        let parts: Vec<_> = [read].into_iter().chain(gaps.into_iter().flatten()).collect();
        format!("{window}{}.", parts.join("; "))
    }
}

impl StreamCoverage {
    fn of(judged: &Judged, review: &Review, silent_jobs: &[(String, String)]) -> Self {
        let (payload, gate) = (judged.payload(), review.gate_of(judged));
        let silent_here = silent_jobs.iter().filter(|(other, _)| other == payload);
        Self {
            stream: judged.stream.name.clone(),
            payload: payload.to_owned(),
            gate,
            enough_data: gate != Gate::InsufficientData,
            runs: review.details.of_step(payload).count(),
            judged_runs: review.details.of_step(payload).filter(|run| run.known).count(),
            unreported_jobs: judged.unreported_jobs().into_iter().map(str::to_owned).collect(),
            silent_blocking_jobs: silent_here.map(|(_, job)| job.clone()).collect(),
        }
    }

    /// How much of the payload the gate has seen.
    pub fn trust(&self) -> String {
        let mut sentences = vec![match self.runs - self.judged_runs {
            0 => format!("Judged on {}, with none unread.", count(self.runs, "run")),
            _ => format!(
                "Judged on {} of its {}; the rest could hide a blocker.",
                self.judged_runs,
                count(self.runs, "run")
            ),
        }];
        let lists = [
            ("Blocking jobs without evidence", &self.silent_blocking_jobs),
            ("No readable run yet", &self.unreported_jobs),
        ];
        for (label, jobs) in lists.into_iter().filter(|(_, jobs)| !jobs.is_empty()) {
            let jobs: Vec<_> = jobs.iter().map(|job| short_job(job)).collect();
            sentences.push(format!("{label}: {}.", some_of(&jobs, MAX_JOBS_NAMED)));
        }
        sentences.join(" ")
    }
}

impl NothingSelected {
    async fn load(session: &Session, selection: &Selection) -> Result<Self> {
        let mut stored: Vec<StoredRelease> = session.view(&Selection::default()).await?.rows(STORED_RELEASES).await?;
        stored.sort_by_key(|stored| std::cmp::Reverse(stored.release.as_deref().and_then(payload::release)));
        let stored_releases = || stored.iter().filter_map(|stored| stored.release.as_ref());
        let ingest = |release: &String| {
            let jobs = format!("gs://test-platform-results-public/logs/periodic-ci-*-{release}-*");
            format!("denylens ingest --since 10d {}", quoted(&jobs))
        };
        let lacking = selection.releases.iter().filter(|asked| stored_releases().all(|release| release != *asked));
        let report = match stored_releases().next() {
            Some(release) => format!("denylens report --release {}", quoted(release)),
            None => "denylens report".to_owned(),
        };
        let commands = lacking.map(ingest).chain([report]).collect();
        Ok(Self { flags: Commands::of(selection).all_flags(), stored, commands })
    }

    /// What was asked, and what is stored.
    pub fn sentences(&self) -> [String; 2] {
        let stored: Vec<_> = self.stored.iter().map(StoredRelease::describe).collect();
        [
            match self.flags.as_str() {
                "" => "There is no run to report on.".to_owned(),
                flags => format!("No stored run matches {flags}."),
            },
            match stored[..] {
                [] => "The store is empty; `denylens ingest` fills it.".to_owned(),
                _ => format!("The store has {}.", some_of(&stored, 12)),
            },
        ]
    }
}

impl StoredRelease {
    fn describe(&self) -> String {
        let days = match [self.first_run, self.last_run].map(|time| time.map(|time| time.date_naive())) {
            [Some(first), Some(last)] if first < last => format!(" ({first} to {last})"),
            [_, Some(only)] => format!(" ({only})"),
            _ => String::new(),
        };
        format!("{} of {}{days}", count(self.runs, "run"), self.release.as_deref().unwrap_or("no known release"))
    }
}
