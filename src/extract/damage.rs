//! Why an artifact was not read whole.

use std::io;

use crate::model::ArtifactStatus;

#[derive(Debug, Clone, thiserror::Error)]
#[error("{problem}")]
pub struct Damage {
    pub status: ArtifactStatus,
    pub problem: String,
    pub blame: Blame,
}

/// Where the fault lies.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Blame {
    Artifact,
    /// The file may be sound, but it is not text.
    NotText,
    /// This machine's disk or temporary folder failed. That says nothing about the artifact, so it must not be stored.
    Machine,
}

impl Damage {
    pub fn new(status: ArtifactStatus, problem: impl Into<String>) -> Self {
        let mut problem: String = problem.into();
        // A parser's message may quote the artifact at any length.
        problem.truncate(problem.floor_char_boundary(300));
        Self { status, problem, blame: Blame::Artifact }
    }

    pub fn truncated(problem: impl Into<String>) -> Self {
        Self::new(ArtifactStatus::Truncated, problem)
    }

    pub fn too_large(problem: impl Into<String>) -> Self {
        Self::new(ArtifactStatus::TooLarge, problem)
    }

    pub fn unreadable(problem: impl Into<String>) -> Self {
        Self::new(ArtifactStatus::Unreadable, problem)
    }

    pub fn of_machine(problem: impl Into<String>) -> Self {
        Self { blame: Blame::Machine, ..Self::unreadable(problem) }
    }

    pub fn temporary_folder(error: impl std::fmt::Display) -> Self {
        let folder = std::env::temp_dir();
        let problem =
            format!("cannot use a temporary file in {}; free some space or set TMPDIR: {error}", folder.display());
        Self::of_machine(problem)
    }

    pub fn over(what: &str, limit_bytes: u64) -> Self {
        Self::too_large(format!("{what} is over the limit of {} MiB", limit_bytes >> 20))
    }
}

impl From<io::Error> for Damage {
    fn from(error: io::Error) -> Self {
        match error.downcast::<Self>() {
            Ok(damage) => damage,
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                Self::truncated(format!("it ends early: {error}"))
            }
            Err(error) if error.raw_os_error().is_some() => Self::of_machine(error.to_string()),
            Err(error) => Self::unreadable(error.to_string()),
        }
    }
}

impl From<serde_json::Error> for Damage {
    fn from(error: serde_json::Error) -> Self {
        if error.is_eof() {
            Self::truncated("the JSON ends early")
        } else {
            Self::unreadable(format!("a record is not valid: {error}"))
        }
    }
}
