//! `sql` on a terminal.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, bail};
use rustyline::completion::Completer;
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{CompletionType, Config, Editor};

use super::args::{Common, Reading};
use super::statement::{describe, execute};
use super::terminal::tell;
use crate::query::{self, catalog};
use crate::report::wording::count;

const HELP: &str = "End a statement with `;`. Tab completes names. Ctrl-C cancels a query.
  \\d         list the tables and views
  \\d NAME    describe one
  \\timing    turn timing off or on
  \\q         quit, as does Ctrl-D";

struct Helper;

impl rustyline::Helper for Helper {}
impl rustyline::highlight::Highlighter for Helper {}
impl rustyline::hint::Hinter for Helper {
    type Hint = String;
}

impl Validator for Helper {
    fn validate(&self, context: &mut ValidationContext) -> rustyline::Result<ValidationResult> {
        Ok(if is_complete(context.input()) { ValidationResult::Valid(None) } else { ValidationResult::Incomplete })
    }
}

impl Completer for Helper {
    type Candidate = String;

    fn complete(&self, line: &str, cursor: usize, _: &rustyline::Context) -> rustyline::Result<(usize, Vec<String>)> {
        let start = line[..cursor].trim_end_matches(|c: char| c.is_ascii_alphanumeric() || c == '_').len();
        Ok((start, completions(line, start, cursor)))
    }
}

fn is_complete(input: &str) -> bool {
    let input = input.trim();
    input.is_empty()
        || input.starts_with('\\')
        || ["quit", "exit", "help"].contains(&input)
        || query::ends_statement(input)
}

/// Tables where one is due. Elsewhere also the columns of the tables that the statement names, or of all if it names none.
fn completions(line: &str, start: usize, cursor: usize) -> Vec<String> {
    let (lower, relations) = (line.to_ascii_lowercase(), catalog::relations());
    let is_named = |name: &str| lower.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').any(|word| word == name);
    let names_none = !relations.iter().any(|relation| is_named(relation.name));
    let wants_table = lower[..start]
        .split_whitespace()
        .last()
        .is_some_and(|word| ["from", "join", "\\d", "describe"].contains(&word));
    let in_scope = relations.iter().filter(|relation| !wants_table && (names_none || is_named(relation.name)));
    let columns = in_scope.flat_map(|relation| relation.columns.iter().map(|column| column.sql_name()));
    let tables = relations.iter().map(|relation| relation.name).filter(|_| wants_table || names_none);
    let names: BTreeSet<_> = tables.chain(columns).filter(|name| name.starts_with(&lower[start..cursor])).collect();
    names.into_iter().map(str::to_owned).collect()
}

fn history_file() -> Option<PathBuf> {
    let state = std::env::var_os("XDG_STATE_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(std::env::home_dir()?.join(".local/state")))?;
    std::fs::create_dir_all(state.join("denylens")).ok()?;
    Some(state.join("denylens/history"))
}

pub async fn run(reading: &Reading, common: &Common) -> Result<()> {
    let store = common.store()?;
    store.snapshot().await?;
    let mut editor = Editor::<Helper, FileHistory>::with_config(
        Config::builder().completion_type(CompletionType::List).auto_add_history(true).build(),
    )?;
    editor.set_helper(Some(Helper));
    // The shell works without a history, so a file that cannot be read or written is no error.
    let history = history_file();
    history.iter().for_each(|path| drop(editor.load_history(path)));
    tell(&format!(
        "denylens {} on {}\nEnd a statement with `;`. \\d lists the tables, \\? gives help.",
        env!("CARGO_PKG_VERSION"),
        store.name()
    ));
    let mut timing = true;
    loop {
        let input = match tokio::task::block_in_place(|| editor.readline("denylens> ")) {
            Ok(input) => input,
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) => return Ok(()),
            Err(error) => return Err(error.into()),
        };
        history.iter().for_each(|path| drop(editor.append_history(path)));
        let answer = async {
            match input.trim() {
                "\\?" | "\\h" | "help" => tell(HELP),
                "\\timing" => {
                    timing = !timing;
                    tell(if timing { "Timing is on." } else { "Timing is off." });
                }
                command if let Some(name) = command.strip_prefix("\\d") => describe(name, common)?,
                command if command.starts_with('\\') => bail!("there is no command {command}; \\? lists them"),
                script => {
                    for statement in query::statements(script)? {
                        // Each statement gets the newest snapshot, so a shell can stay open for days.
                        let (started, view) = (Instant::now(), reading.open(&store).await?);
                        let rows = count(execute(&view, &statement, common).await?, "row");
                        tell(&if timing {
                            format!("({rows} in {:.2} s)", started.elapsed().as_secs_f64())
                        } else {
                            format!("({rows})")
                        });
                    }
                }
            }
            Ok(())
        };
        if ["\\q", "quit", "exit"].contains(&input.trim().trim_end_matches(';')) {
            return Ok(());
        }
        tokio::select! {
            result = answer => result.unwrap_or_else(|error| tell(&format!("error: {error:#}"))),
            _ = tokio::signal::ctrl_c() => tell("\nCancelled."),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_statement_ends_at_a_semicolon_outside_quotes() {
        assert!(is_complete("select 1;  -- done"));
        assert!(is_complete("\\d runs"));
        assert!(!is_complete("select 1"));
        assert!(!is_complete("select ';"));
    }

    #[test]
    fn completion_follows_the_statement() {
        assert_eq!(completions("select * from brea", 14, 18), ["breakages"]);
        assert_eq!(completions("select op from breakages", 7, 9), ["operator", "operator_basis"]);
        assert!(completions("select op from runs", 7, 9).is_empty());
    }
}
