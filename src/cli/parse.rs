use std::io::IsTerminal;
use std::path::PathBuf;

use anyhow::{Result, bail};

use super::args::Common;
use super::output::Output;
use super::paragraphs::{Paragraphs, Tone};
use super::terminal::tell;
use crate::ingest::read_files;
use crate::judge::{ExplainedDenial, explain_each};
use crate::model::evidence::Evidence;
use crate::model::record::record;
use crate::model::{ArtifactStatus, Cause, EventFact, KeptEvents, Level, Mechanism, Mode, Rule, Time, plain_words};
use crate::report::wording::count;

/// Show the denials in a paste or a file, and why each was refused. It needs no store
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  denylens parse                       then paste, and end with Ctrl-D
  oc get events -A | denylens parse
  oc get events -n shop | denylens parse -n shop
  denylens parse build-log.txt --format json

It explains each message. `denylens explain` gives one answer for each workload, and says whether it healed.")]
pub struct Args {
    /// The files to read. Without any, standard input is read
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The namespace of the denials whose text names none
    #[arg(short, long, value_name = "NAMESPACE")]
    namespace: Option<String>,
}

record! {
    /// One denial, with what its text alone gives.
    Parsed {
        /// The file.
        artifact: String,
        /// The namespace.
        namespace: Option<String>,
        /// The kind of the top-level workload.
        workload_kind: Option<String>,
        /// The top-level workload.
        workload: Option<String>,
        /// The pod's name or its prefix.
        pod: Option<String>,
        /// What refused it.
        mechanism: Mechanism,
        /// `enforce`, `warn` or `audit`.
        mode: Mode,
        /// The Pod Security level.
        level: Option<Level>,
        /// Its version.
        level_version: Option<String>,
        /// The webhook, policy, quota or service account.
        denied_by: Option<String>,
        /// The broken rules, sorted.
        rules: Vec<Rule>,
        /// The count that the text gives.
        attempts: Option<i64>,
        /// The first time.
        first_seen: Option<Time>,
        /// The last time.
        last_seen: Option<Time>,
        /// The message was cut off.
        truncated: bool,
        /// The denial's text alone.
        message: String,
        /// The broken rules, one for each container or field.
        violations: Vec<ParsedViolation>,
        /// The cause. `other` where the message names it, or where the text fits several.
        cause: Option<Cause>,
        /// What was refused and why.
        summary: String,
        /// What to do.
        fix: String,
        /// The strictest level that would admit the pod.
        least_level: Option<Level>,
        /// False if that is only a lower bound.
        least_level_exact: bool,
        /// The least powerful default SCC that would admit the pod.
        least_scc: Option<String>,
        /// False if that is only a lower bound.
        least_scc_exact: bool,
    }

    /// One broken rule.
    ParsedViolation {
        /// The rule.
        rule: Rule,
        /// The container.
        container: Option<String>,
        /// The SCC that objected.
        provider: Option<String>,
        /// The field of the pod.
        field: Option<String>,
        /// The value that was refused.
        value: Option<String>,
        /// The message's own words.
        detail: Option<String>,
    }
}

pub fn run(args: &Args, common: &Common) -> Result<()> {
    let mut output = Output::open(common)?;
    let mut files: Vec<_> = args.files.iter().map(|path| Some(path.as_path()).filter(|path| *path != "-")).collect();
    if files.is_empty() {
        if std::io::stdin().is_terminal() {
            tell("Paste the text, then press Ctrl-D on an empty line.");
        }
        files.push(None);
    }
    let mut rows = Vec::new();
    for path in files {
        let mut evidence = read_files(path, KeptEvents::Breakages)?;
        let sightings = evidence.clusters.values_mut().flat_map(|cluster| &mut cluster.sightings);
        sightings.filter(|seen| seen.namespace.is_none()).for_each(|seen| seen.namespace.clone_from(&args.namespace));
        tell_what_was_not_read(&evidence, &path.map_or("standard input".into(), |path| path.to_string_lossy()))?;
        rows.extend(explain_each(&evidence).into_iter().map(Parsed::from));
    }
    if !output.is_for_people() {
        output.records(&rows)?;
        return output.finish();
    }
    // A controller's retries differ only in the pod's name, and are told once.
    let mut repeats = std::collections::HashMap::new();
    let key = |row: &'_ Parsed| (row.namespace.clone(), row.workload.clone(), row.summary.clone(), row.fix.clone());
    rows.iter().for_each(|row| *repeats.entry(key(row)).or_insert(0) += 1);
    let mut prose = Paragraphs::new(&output);
    for row in &rows {
        if let Some(messages) = repeats.remove(&key(row)) {
            describe(row, messages, &mut prose);
        }
    }
    prose.print(output)
}

/// Warns of damaged artifacts and of unknown wording, and fails if nothing could be read.
fn tell_what_was_not_read(evidence: &Evidence, name: &str) -> Result<()> {
    let is_sound = |status| matches!(status, ArtifactStatus::Ok | ArtifactStatus::Empty);
    for artifact in evidence.artifacts.iter().filter(|artifact| !is_sound(artifact.status)) {
        let name = if evidence.artifacts.len() == 1 { name } else { &artifact.path };
        let problem = artifact.problem.as_deref().unwrap_or_default();
        if evidence.content_hash == 0 {
            bail!("{name} cannot be read: {problem}");
        }
        tell(&format!("warning: {name} was not read whole: {problem}"));
    }
    if evidence.clusters.values().all(|cluster| cluster.sightings.is_empty()) {
        let unknown =
            if evidence.content_hash == 0 { ", and it is no kind of artifact that denylens knows" } else { "" };
        tell(&format!("note: no denial was found in {name}{unknown}"));
    }
    let events = evidence.clusters.values().flat_map(|cluster| &cluster.events);
    let mut failures = events.filter(|event| event.fact == Some(EventFact::PodNotCreated) && !event.has_denial);
    if let Some(first) = failures.next() {
        let failures = count(failures.count() + 1, "FailedCreate event");
        tell(&format!(
            "note: {name} has {failures} in wording that denylens does not know, such as: {}",
            first.message.get()
        ));
    }
    Ok(())
}

impl From<ExplainedDenial> for Parsed {
    fn from(ExplainedDenial { denial, violations, cause, explanation }: ExplainedDenial) -> Self {
        let violations = violations.into_iter().map(|found| ParsedViolation {
            rule: found.rule,
            container: found.container,
            provider: found.provider,
            field: found.field,
            value: found.value,
            detail: found.detail,
        });
        Self {
            artifact: denial.artifact,
            namespace: denial.namespace,
            workload_kind: denial.workload_kind,
            workload: denial.workload,
            pod: denial.pod,
            mechanism: denial.mechanism,
            mode: denial.mode,
            level: denial.level,
            level_version: denial.level_version,
            denied_by: denial.denied_by,
            rules: denial.rules,
            attempts: denial.attempts,
            first_seen: denial.first_seen,
            last_seen: denial.last_seen,
            truncated: denial.truncated,
            message: denial.message,
            violations: violations.collect(),
            cause: Some(cause),
            summary: explanation.summary,
            fix: explanation.fix,
            least_level: explanation.least_level,
            least_level_exact: explanation.least_level_exact,
            least_scc: explanation.least_scc,
            least_scc_exact: explanation.least_scc_exact,
        }
    }
}

fn describe(row: &Parsed, messages: usize, prose: &mut Paragraphs) {
    let (tone, word) = if row.mode == Mode::Enforce { (Tone::Bad, "REFUSED") } else { (Tone::Unsure, "WARNED") };
    let name =
        super::explain::workload_name(row.workload_kind.as_deref(), row.namespace.as_deref(), row.workload.as_deref());
    prose.heading(tone, word, &if messages > 1 { format!("{name} ({})", count(messages, "message")) } else { name });
    prose.line(&row.summary);
    let line = |rule: &Rule| {
        let of_rule = || row.violations.iter().filter(|violation| violation.rule == *rule);
        let distinct = |pick: fn(&ParsedViolation) -> &Option<String>| {
            Vec::from_iter(
                of_rule().filter_map(|violation| pick(violation).as_deref()).collect::<std::collections::BTreeSet<_>>(),
            )
            .join(", ")
        };
        let (containers, values) = (
            distinct(|violation| &violation.container),
            distinct(if *rule == Rule::Other { |violation| &violation.detail } else { |violation| &violation.value }),
        );
        let parts = [
            (!containers.is_empty()).then(|| format!("container {containers}")),
            Some(values).filter(|values| !values.is_empty() && values != "true"),
        ];
        let parts = parts.into_iter().flatten().collect::<Vec<_>>().join("; ");
        format!("{rule}: {}", if parts.is_empty() { plain_words(*rule) } else { &parts })
    };
    prose.field("Rules", &row.rules.iter().map(line).collect::<Vec<_>>().join("\n"));
    if row.truncated {
        prose.field("Cut off", "the message is incomplete, so the pod may break more rules");
    }
    prose.field(
        "Needs",
        &super::explain::needs(
            (row.least_level, row.least_level_exact),
            (row.least_scc.as_deref(), row.least_scc_exact),
        ),
    );
    prose.field("Fix", &row.fix);
}
