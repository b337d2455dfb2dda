//! Which runs and breakages a command is about, and the filters that follow from that.

use datafusion::functions::expr_fn::{coalesce, lower};
use datafusion::prelude::{Expr, ident, lit};

use super::filters::{all_of, among, fits_glob, matches_glob, moment, one_of};
use crate::model::{JobType, Mechanism, Mode, Time};

/// It stands for no operator, as it does in a ranking.
const NO_OPERATOR: &str = "unattributed";

/// An empty list selects everything.
#[derive(Debug, Clone, Default)]
pub struct Selection {
    pub since: Option<Time>,
    pub until: Option<Time>,
    pub releases: Vec<String>,
    pub streams: Vec<String>,
    pub payloads: Vec<String>,
    /// Only the runs that are of no stream.
    pub without_stream: bool,
    /// Globs.
    pub jobs: Vec<String>,
    pub platforms: Vec<String>,
    pub runs: Vec<String>,
    /// These runs alone stand for their payloads. Other payloads keep all of theirs.
    pub sampled_runs: Vec<String>,
    /// Where the caller knows that no wanted run has a lesser id, older files need not be opened to find the window.
    pub least_run_id: String,
    pub job_types: Vec<JobType>,
    /// These two narrow `breakages` and `denials`, and replace the defaults of `counted_breakages`.
    pub mechanisms: Vec<Mechanism>,
    pub modes: Vec<Mode>,
    /// These two narrow what was refused, and leave the runs alone, so that rates keep their denominators.
    /// The namespaces are globs.
    pub namespaces: Vec<String>,
    pub operators: Vec<String>,
    pub count_expected: bool,
}

impl Selection {
    /// The same selection over the whole past, for baselines.
    pub fn with_history(&self) -> Self {
        let (sampled_runs, least_run_id) = (self.runs.clone(), String::new());
        Self { since: None, payloads: Vec::new(), runs: Vec::new(), sampled_runs, least_run_id, ..self.clone() }
    }

    /// Unless it names job types, only the runs of merged code: no others say anything about a payload.
    pub fn merged_by_default(mut self) -> Self {
        if self.job_types.is_empty() {
            self.job_types = JobType::MERGED.into();
        }
        self
    }

    /// The same selection for every namespace and operator.
    pub fn of_all_owners(&self) -> Self {
        Self { namespaces: Vec::new(), operators: Vec::new(), ..self.clone() }
    }

    pub fn names_owners(&self) -> bool {
        !self.namespaces.is_empty() || !self.operators.is_empty()
    }

    /// Whether it may leave out some of a payload's jobs, or some of what pod security refused in them.
    pub fn is_partial(&self) -> bool {
        let lacks_mechanism = Mechanism::POD_SECURITY.iter().any(|mechanism| !self.mechanisms.contains(mechanism));
        self.names_owners()
            || [&self.jobs, &self.platforms, &self.runs].iter().any(|flag| !flag.is_empty())
            || !self.mechanisms.is_empty() && lacks_mechanism
            || !self.modes.is_empty() && !self.modes.contains(&Mode::Enforce)
    }

    /// What `--namespace` says of something that is in no table.
    pub fn has_namespace(&self, namespace: &str) -> bool {
        self.namespaces.is_empty() || self.namespaces.iter().any(|glob| fits_glob(namespace, &glob.to_lowercase()))
    }

    /// The same for `--operator`.
    pub fn has_operator(&self, operator: Option<&str>) -> bool {
        let is_named = |name: &String| name.eq_ignore_ascii_case(operator.unwrap_or(NO_OPERATOR));
        self.operators.is_empty() || self.operators.iter().any(is_named)
    }

    /// Whether it picks a stretch of time, and so a stretch of run ids.
    pub(super) fn is_window(&self) -> bool {
        self.since.is_some() || self.until.is_some() || !self.payloads.is_empty() || !self.runs.is_empty()
    }

    pub(super) fn run_filter(&self) -> Option<Expr> {
        all_of([
            self.since.map(|since| ident("started_at").gt_eq(moment(since))),
            self.until.map(|until| ident("started_at").lt(moment(until))),
            among("release", &self.releases),
            among("stream", &self.streams),
            among("payload", &self.payloads),
            self.without_stream.then(|| ident("stream").is_null()),
            among("platform", &self.platforms),
            among("run_id", &self.runs),
            among("job_type", &self.job_types),
            self.jobs.iter().map(|glob| matches_glob(ident("job"), glob)).reduce(Expr::or),
        ])
    }

    pub(super) fn mechanism_and_mode_filter(&self) -> Option<Expr> {
        all_of([among("mechanism", &self.mechanisms), among("mode", &self.modes)])
    }

    /// `unknown` stands for no namespace, as it does in a ranking.
    pub(super) fn namespace_filter(&self) -> Option<Expr> {
        let namespace = || coalesce(vec![ident("namespace"), lit("unknown")]);
        self.namespaces.iter().map(|glob| matches_glob(namespace(), &glob.to_lowercase())).reduce(Expr::or)
    }

    pub(super) fn operator_filter(&self) -> Option<Expr> {
        let names: Vec<_> = self.operators.iter().map(|name| lit(name.to_lowercase())).collect();
        let operator = lower(coalesce(vec![ident("operator"), lit(NO_OPERATOR)]));
        (!names.is_empty()).then(|| operator.in_list(names, false))
    }

    /// What `counted_breakages` leaves out, unless a flag asks for it.
    pub(super) fn counted_filter(&self) -> Option<Expr> {
        all_of([
            self.mechanisms.is_empty().then(|| one_of("mechanism", Mechanism::POD_SECURITY)),
            self.modes.is_empty().then(|| one_of("mode", [Mode::Enforce])),
            (!self.count_expected).then(|| ident("outcome").not_eq(lit("expected"))),
        ])
    }
}
