//! Runs the binary in a scratch folder, with nothing of the user's environment.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use serde_json::Value;
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_denylens");
pub const PUBLIC: &str = "test-platform-results-public";
pub const AWS_JOB: &str = "periodic-ci-openshift-release-main-nightly-4.20-e2e-aws-ovn";
pub const OLM_JOB: &str =
    "periodic-ci-openshift-release-master-ci-4.12-upgrade-from-stable-4.11-from-stable-4.10-e2e-aws-sdn-upgrade";
pub const OLM_GOOD: &str = "1561684150702837760";
pub const OLM_BAD: &str = "1562409104817786880";
pub const STREAM: &str = "4.20.0-0.nightly";
/// The run that holds the recorded cluster.
pub const RECORDED_RUN: &str = "2136539074528096170";

pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn sample(path: &str) -> String {
    project("sample-data").join(path).display().to_string()
}

/// The files below a folder, each with its path within it.
pub fn files_below(folder: &Path) -> Vec<(String, PathBuf)> {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().map(Result::unwrap);
    let files = entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path);
    files.map(|path| (path.strip_prefix(folder).unwrap().display().to_string(), path)).collect()
}

pub fn gunzipped(body: Vec<u8>) -> Vec<u8> {
    if !body.starts_with(&[0x1f, 0x8b]) {
        return body;
    }
    std::io::read_to_string(flate2::read::GzDecoder::new(&body[..])).unwrap().into()
}

pub struct Denylens {
    folder: TempDir,
    variables: Vec<(String, String)>,
}

pub struct Ended {
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl Denylens {
    pub fn new() -> Self {
        // No test may reach Google. One that fetches names the server that it has started.
        let nowhere = ("STORAGE_EMULATOR_HOST".to_owned(), "http://127.0.0.1:1".to_owned());
        Self { folder: tempfile::tempdir().unwrap(), variables: vec![nowhere] }
    }

    /// With a store of its own that holds all of `sample-data`.
    pub fn with_sample() -> Self {
        static STORE: LazyLock<Vec<(String, Vec<u8>)>> = LazyLock::new(|| {
            let first = Denylens::new();
            first.ok(&["ingest", &sample("")]);
            files_below(&first.path("")).into_iter().map(|(name, path)| (name, fs::read(path).unwrap())).collect()
        });
        let copy = Self::new();
        STORE.iter().for_each(|(name, body)| copy.write(name, body));
        copy
    }

    pub fn with(mut self, variable: &str, value: &str) -> Self {
        self.variables.push((variable.to_owned(), value.to_owned()));
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, body: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), body).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        let others = std::env::var("PATH").unwrap_or_default();
        let path = format!("{}:{others}", Path::new(BINARY).parent().unwrap().display());
        command.env_clear().env("PATH", path).env("HOME", self.path("")).envs(self.variables.iter().cloned());
        command.current_dir(self.path("")).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.program(BINARY);
        command.args(args);
        command
    }

    pub fn run(&self, args: &[&str]) -> Ended {
        self.run_on("", args)
    }

    pub fn run_on(&self, input: &str, args: &[&str]) -> Ended {
        let mut child = self.command(args).spawn().unwrap();
        // A command that fails early has closed its end.
        drop(child.stdin.take().unwrap().write_all(input.as_bytes()));
        Ended::of(child)
    }

    /// A command line for bash, in which `denylens` is the binary under test.
    pub fn shell(&self, line: &str) -> Ended {
        Ended::of(self.program("bash").args(["-o", "pipefail", "-c", line]).spawn().unwrap())
    }

    #[track_caller]
    pub fn ok(&self, args: &[&str]) -> String {
        self.run(args).expect(0).out
    }

    /// The message of a command that must fail.
    #[track_caller]
    pub fn refusal(&self, args: &[&str]) -> String {
        self.run(args).expect(2).err
    }

    #[track_caller]
    pub fn rows(&self, args: &[&str]) -> Vec<Value> {
        serde_json::from_str(&self.ok(&[args, &["--format", "json"]].concat())).unwrap()
    }

    /// Each row of a query as its values with spaces between them, sorted.
    #[track_caller]
    pub fn sql(&self, query: &str) -> Vec<String> {
        let line = |row: &Value| row.as_object().unwrap().values().map(plain).collect::<Vec<_>>().join(" ");
        let mut lines: Vec<_> = self.rows(&["sql", query]).iter().map(line).collect();
        lines.sort();
        lines
    }

    /// What two stores of the same runs must agree on, however they were filled.
    pub fn judgements(&self) -> [Vec<String>; 2] {
        // A bucket's runs are not all read with their workloads.
        let runs = "select * exclude (read_with, evidence), array_remove(evidence, 'workloads') from runs";
        [runs, "select * from breakages"].map(|query| self.sql(query))
    }
}

impl Ended {
    pub fn of(child: std::process::Child) -> Self {
        let output = child.wait_with_output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        assert!(!err.contains("panicked at"), "{err}");
        Self { status: output.status.code().unwrap_or(-1), out, err }
    }

    #[track_caller]
    pub fn expect(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{}\n{}", self.err, self.out);
        self
    }
}

fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string().replace('"', ""), str::to_owned)
}

/// For each row, the values of `columns` with spaces between them.
pub fn cells(rows: &[Value], columns: &str) -> Vec<String> {
    rows.iter().map(|row| columns.split(' ').map(|name| plain(&row[name])).collect::<Vec<_>>().join(" ")).collect()
}

#[track_caller]
pub fn assert_says(text: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(text.contains(phrase), "`{phrase}` is not in:\n{text}");
    }
}
