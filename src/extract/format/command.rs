//! The namespace that the commands and headings of a transcript put what follows them in.

use std::sync::LazyLock;

use regex::Regex;

/// A command stands this near the start of its line, after the prompt.
const MAX_PROMPT_LEN: usize = 140;
const TOOLS: [&str; 4] = ["oc ", "kubectl ", "helm ", "operator-sdk "];

#[derive(Default)]
pub struct Scope {
    /// The project that commands run in unless they name another.
    project: Option<String>,
    namespace: Option<String>,
}

/// What a line changes.
pub enum Announcement {
    /// A command, with the namespace that it names.
    Command(Option<String>),
    /// A command for all namespaces.
    Everywhere,
    Project(String),
    /// A test's heading above the events of its namespace.
    Heading(String),
}

impl Scope {
    pub fn namespace(&self) -> Option<&str> {
        self.namespace.as_deref()
    }

    pub fn follow(&mut self, announcement: Announcement) {
        self.namespace = match announcement {
            Announcement::Command(named) => named.or(self.project.clone()),
            Announcement::Everywhere => None,
            Announcement::Project(name) => Some(self.project.insert(name).clone()),
            Announcement::Heading(name) => Some(name),
        };
    }
}

pub fn announcement(line: &str) -> Option<Announcement> {
    static COMMAND: LazyLock<Regex> = LazyLock::new(|| {
        let prompt = "(?:[^ ]{0,60} ?[^ ]{0,60}[$#%>❯] ?)?";
        Regex::new(&format!("^{prompt}(?:{})", TOOLS.join("|"))).expect("a valid pattern")
    });
    let quoted = |rest: &str| namespace_name(rest.split('"').next()?);
    if let Some((_, rest)) = line.split_once("Collecting events from namespace \"") {
        return quoted(rest).map(Announcement::Heading);
    }
    let on_project = ["Now using project \"", "Already on project \"", "Using project \""];
    if let Some(rest) = on_project.iter().find_map(|opening| line.strip_prefix(opening)) {
        return quoted(rest).map(Announcement::Project);
    }
    let head = &line[..line.floor_char_boundary(MAX_PROMPT_LEN)];
    let tool = TOOLS.iter().any(|tool| head.contains(tool)).then(|| COMMAND.find(line)).flatten()?;
    Some(of_arguments(&line[tool.end()..]))
}

fn of_arguments(arguments: &str) -> Announcement {
    // What follows `--` belongs to a program in the pod.
    let words: Vec<&str> =
        arguments.split_whitespace().take_while(|word| !matches!(*word, "--" | "|" | "&&" | ";")).collect();
    let value_of = |flag: &str| {
        words.iter().enumerate().find_map(|(index, word)| match word.strip_prefix(flag)? {
            "" => namespace_name(words.get(index + 1)?),
            joined if flag == "-n" => namespace_name(joined.trim_start_matches('=')),
            joined => namespace_name(joined.strip_prefix('=')?),
        })
    };
    if let ["project" | "new-project", name, ..] = words[..]
        && let Some(name) = namespace_name(name)
    {
        Announcement::Project(name)
    } else if words.iter().any(|word| matches!(*word, "-A" | "--all-namespaces")) {
        Announcement::Everywhere
    } else {
        // `oc debug` makes its pod in the namespace of `--to-namespace`, whatever `-n` says.
        Announcement::Command(["--to-namespace", "--namespace", "-n"].into_iter().find_map(value_of))
    }
}

/// The word as a namespace's name, unless it is a variable, a placeholder or a flag.
fn namespace_name(word: &str) -> Option<String> {
    let name = word.trim_matches(['"', '\'']);
    let is_allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    (!name.is_empty() && !name.starts_with('-') && name.chars().all(is_allowed)).then(|| name.to_owned())
}
