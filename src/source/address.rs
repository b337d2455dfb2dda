//! Where a run is.

use std::path::PathBuf;

use crate::model::job;

/// One run, wherever it is.
#[derive(Debug, Clone, PartialEq)]
pub struct RunAddress {
    pub job: Option<String>,
    pub build_id: Option<String>,
    pub place: Place,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Place {
    /// The folder of a bucket that holds the job's runs, without a slash at either end.
    Bucket {
        bucket: String,
        job_folder: String,
    },
    /// Somewhere in this bucket: under `logs/`, or where the job's link file says.
    Unlisted {
        bucket: String,
    },
    /// A CI run's folder on disk.
    Folder(PathBuf),
    /// A folder, an archive or a file that is no CI run.
    Dump(PathBuf),
    Stdin,
}

impl RunAddress {
    /// `None` for a dump, whose id is known only once it is read.
    pub fn run_id(&self) -> Option<String> {
        Some(job::run_id(self.job.as_deref().unwrap_or("local"), self.build_id.as_ref()?))
    }

    pub fn is_remote(&self) -> bool {
        matches!(self.place, Place::Bucket { .. } | Place::Unlisted { .. })
    }
}

/// A form that `ingest` takes back.
impl std::fmt::Display for RunAddress {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (job, id) = (self.job.as_deref().unwrap_or_default(), self.build_id.as_deref().unwrap_or_default());
        match &self.place {
            Place::Bucket { bucket, job_folder } => write!(out, "gs://{bucket}/{job_folder}/{id}"),
            Place::Unlisted { bucket } => write!(out, "gs://{bucket}/pr-logs/directory/{job}/{id}"),
            Place::Folder(path) | Place::Dump(path) => write!(out, "{}", path.display()),
            Place::Stdin => out.write_str("-"),
        }
    }
}
