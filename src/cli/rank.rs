use anyhow::Result;
use datafusion::prelude::DataFrame;

use super::args::{Common, Reading};
use super::output::Output;
use super::terminal::tell;
use crate::query::View;
use crate::report::wording::count;

/// Rank by the runs in which pods were blocked, then by those affected
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  denylens rank namespaces --since 7d
  denylens rank operators --release 4.20 --platform aws --format csv
  denylens rank workloads --mechanism all --job-type all --limit 0

Runs count once each. observed_runs is the selected runs whose events were read whole, plus any others
that show the row's denials. failed_runs is the blocked runs that failed; a run that failed although
nothing of the row was blocked is in failed_unblocked_runs, which the table leaves out. Only periodic
and postsubmit runs count, unless --job-type or --run says otherwise or the store has none.")]
pub struct Args {
    /// What to rank
    #[arg(ignore_case = true)]
    key: Key,
    /// How many rows to show, or 0 for all
    #[arg(long, default_value_t = 20, value_name = "N")]
    limit: u32,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Clone, Copy, clap::ValueEnum, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
enum Key {
    #[value(name = "namespaces", alias = "namespace")]
    Namespace,
    #[value(name = "operators", alias = "operator")]
    Operator,
    #[value(name = "workloads", alias = "workload")]
    Workload,
    #[value(name = "rules", alias = "rule")]
    Rule,
    #[value(name = "jobs", alias = "job")]
    Job,
}

/// The ranking with its first column named after what it ranks.
pub async fn ranking(view: &View, by: &str, limit: Option<usize>) -> Result<DataFrame> {
    Ok(view.ranking(by, limit).await?.with_column_renamed("key", by)?)
}

pub async fn run(args: Args, common: &Common) -> Result<()> {
    let mut output = Output::open(common)?;
    let (session, selection, _) = args.reading.open_merged(&common.store()?).await?;
    let view = session.view(&selection).await?;
    let limit = Some(args.limit as usize).filter(|limit| *limit > 0);
    let mut frame = ranking(&view, args.key.into(), limit).await?;
    if output.is_for_people() {
        // Long names need the room.
        let has_long_names = matches!(args.key, Key::Workload | Key::Job);
        frame = frame.drop_columns(&["failed_unblocked_runs"])?;
        frame = frame.drop_columns(if has_long_names { &["last_run", "failed_runs"] } else { &["last_run"] })?;
    }
    let rows = output.frame(&view, frame).await?;
    let is_for_people = output.is_for_people();
    output.finish()?;
    if rows == 0 {
        note_no_rows(&view).await?;
    } else if is_for_people && Some(rows) == limit {
        tell("note: there may be more; --limit 0 shows all");
    }
    Ok(())
}

/// An empty answer must not read as a clean one, so this says how much was read.
pub async fn note_no_rows(view: &View) -> Result<()> {
    let sql = "SELECT count(*), count(*) FILTER (WHERE observed), count(*) FILTER (WHERE array_has(evidence, 'audit')) FROM runs";
    tell(&match view.rows::<(i64, i64, i64)>(sql).await?[..] {
        [(runs @ 1.., observed, audited)] => {
            format!("note: no rows from {}; {observed} observed, {audited} with audit logs read", count(runs, "run"))
        }
        _ => "note: the flags select no run; `denylens sql 'select distinct release, job from runs'` shows what is stored".to_owned(),
    });
    Ok(())
}
