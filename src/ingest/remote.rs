//! Which of a remote run's thousands of objects to fetch, and when.

use std::collections::BTreeSet;
use std::io::Seek;

use anyhow::{Context, Result, anyhow, bail};
use futures::future::try_join_all;
use tokio::sync::{OnceCell, SemaphorePermit};

use super::options::Request;
use super::parsers::Parsers;
use crate::extract::artifacts::{self, Fetch};
use crate::extract::layout::Layout;
use crate::extract::{Extractor, paths, prow};
use crate::model::{ArtifactKind, ArtifactStatus, Time};
use crate::source::gcs::{self, Gcs, Scope};
use crate::source::http::{Body, Fault};
use crate::source::locate::{self, LINKS, Source};
use crate::source::{Place, RunAddress};

/// How many artifacts of one run are held before they are read.
const FETCHED_AT_ONCE: usize = 12;

/// A run in a bucket.
pub struct RemoteRun<'a> {
    gcs: &'a Gcs,
    parsers: &'a Parsers,
    bucket: String,
    folder: String,
    /// Its `finished.json`.
    finished: Option<Body>,
    /// Taken once its first artifacts have arrived.
    seat: OnceCell<SemaphorePermit<'a>>,
}

/// A fault with the bucket that it is about, and what to do if that is closed.
pub fn explain(fault: Fault, bucket: &str) -> anyhow::Error {
    match fault {
        Fault::Closed(status) => anyhow!(
            "the bucket {bucket} is closed to this caller (HTTP {status}); for a private bucket put a current access token in DENYLENS_GCS_TOKEN"
        ),
        fault => fault.into(),
    }
}

/// The bucket and the folder of a run with its `finished.json`, or `None` if it has not finished.
pub async fn find_finished(gcs: &Gcs, address: &RunAddress) -> Result<Option<(String, String, Body)>> {
    let (bucket, folder, finished) = find(gcs, address).await?;
    Ok(finished.map(|finished| (bucket, folder, finished)))
}

async fn find(gcs: &Gcs, address: &RunAddress) -> Result<(String, String, Option<Body>)> {
    let (Place::Bucket { bucket: named, .. } | Place::Unlisted { bucket: named }) = &address.place else {
        bail!("{address} is in no bucket")
    };
    let mut refusal = None;
    for bucket in gcs::candidates(named) {
        match look_in(gcs, bucket, address).await {
            Ok(Some((folder, finished))) => return Ok((bucket.to_owned(), folder, finished)),
            Ok(None) => {}
            Err(fault @ Fault::Closed(_)) => drop(refusal.get_or_insert(explain(fault, bucket))),
            Err(fault) => return Err(fault.into()),
        }
    }
    Err(refusal.unwrap_or_else(|| {
        anyhow!("there is no such run in the bucket {named}; check the URL, or the run may have expired")
    }))
}

/// The run's folder and its `finished.json`, or `None` if the bucket lacks the run.
async fn look_in(gcs: &Gcs, bucket: &str, address: &RunAddress) -> Result<Option<(String, Option<Body>)>, Fault> {
    let (job, id) = (address.job.as_deref().unwrap_or_default(), address.build_id.as_deref().unwrap_or_default());
    let job_folder = match &address.place {
        Place::Bucket { job_folder, .. } => job_folder.clone(),
        _ => {
            let link = gcs.download(bucket, &format!("{LINKS}/{job}/{id}.txt")).await?;
            let target = link.and_then(|link| std::io::read_to_string(std::io::Read::take(link, 4096)).ok());
            // The link is artifact text, so it may name a folder of this bucket and nothing else.
            match target
                .filter(|target| target.starts_with("gs://"))
                .and_then(|target| locate::parse(target.trim()).ok())
            {
                Some(Source::Run(RunAddress { place: Place::Bucket { job_folder, .. }, .. })) => job_folder,
                _ => format!("logs/{job}"),
            }
        }
    };
    let folder = format!("{job_folder}/{id}");
    if let Some(body) = gcs.download(bucket, &format!("{folder}/{}", prow::FINISHED)).await? {
        return Ok(Some((folder, Some(body))));
    }
    let listing = gcs.list(bucket, &folder, Scope::default()).await?;
    Ok((!listing.files.is_empty() || !listing.folders.is_empty()).then_some((folder, None)))
}

impl<'a> RemoteRun<'a> {
    pub async fn locate(gcs: &'a Gcs, parsers: &'a Parsers, address: &RunAddress) -> Result<Self> {
        let (bucket, folder, finished) = find(gcs, address).await?;
        Ok(Self { gcs, parsers, bucket, folder, finished, seat: OnceCell::new() })
    }

    pub fn is_finished(&self) -> bool {
        self.finished.is_some()
    }

    pub fn finished_at(&mut self) -> Option<Time> {
        prow::finished_at(self.finished.as_mut()?)
    }

    /// The run's page, for a run whose `prowjob.json` gives none.
    pub fn page(&self) -> String {
        format!("https://prow.ci.openshift.org/view/gs/{}/{}", self.bucket, self.folder)
    }

    /// Fetches and reads the artifacts once, or twice in the rare run that [`Extractor::must_start_over`].
    pub async fn gather(&mut self, request: &Request) -> Result<Extractor> {
        let only_gathered = request.with.iter().all(|kind| *kind == ArtifactKind::Workloads);
        let paths = if only_gathered { self.gathered_files().await? } else { self.all_files().await? };
        let extractor = self.read_all(request, &paths, true).await?;
        if !extractor.must_start_over() {
            return Ok(extractor);
        }
        self.read_all(request, &paths, false).await
    }

    async fn read_all(
        &mut self,
        request: &Request,
        paths: &BTreeSet<String>,
        takes_shortcuts: bool,
    ) -> Result<Extractor> {
        let layout = Layout::of_prow_run(paths.iter().map(String::as_str));
        let mut extractor = Extractor::new(layout, request.kept_events, false);
        if let Some(finished) = &mut self.finished {
            finished.rewind()?;
            extractor.read(prow::FINISHED, finished);
        }
        let mut unread: BTreeSet<String> = paths.iter().cloned().chain(self.unlisted_files(paths)).collect();
        let first = take_due(&mut unread, |fetch| match fetch {
            Fetch::With(kind) => request.with.contains(&kind),
            fetch => fetch == Fetch::Always,
        });
        let mut extractor = self.read(extractor, &first, paths).await?;
        let is_observed = extractor.is_observed();
        let mut second = take_due(&mut unread, |fetch| match fetch {
            Fetch::WithWorkloads => {
                request.with.contains(&ArtifactKind::Workloads) || extractor.has_denials() || !is_observed
            }
            Fetch::IfEventsAreNotWhole => !is_observed,
            Fetch::IfImagesAreMissing => !extractor.has_images(),
            Fetch::Always | Fetch::With(_) | Fetch::Never => false,
        });
        let fetched: BTreeSet<_> = first.iter().chain(&second).cloned().collect();
        let stored = request.must_have.iter().filter(|path| !path.contains('!') && *path != prow::FINISHED);
        second.extend(stored.filter(|path| !fetched.contains(*path)).cloned());
        if takes_shortcuts {
            extractor.pass_over_workloads();
        }
        self.read(extractor, &second, paths).await
    }

    /// The files whose places are known, which spares listing their folders.
    fn unlisted_files(&self, listed: &BTreeSet<String>) -> Vec<String> {
        let of_run = [prow::STARTED, prow::PROW_JOB, "build-log.txt"].map(str::to_owned);
        let gathered = listed.iter().filter(|path| artifacts::at(path).is_gathered());
        let tables = gathered.filter_map(|path| Some(format!("{}/oc_cmds/events", path.strip_suffix("/events.json")?)));
        let job = self.folder.rsplit('/').nth(1).unwrap_or_default();
        of_run.into_iter().chain(prow::release_images(job)).chain(tables).collect()
    }

    async fn read(&self, mut extractor: Extractor, wanted: &[String], listed: &BTreeSet<String>) -> Result<Extractor> {
        for paths in wanted.chunks(FETCHED_AT_ONCE) {
            let bodies = try_join_all(paths.iter().map(|path| self.fetch(path, listed.contains(path)))).await?;
            self.seat.get_or_try_init(|| self.parsers.seat()).await?;
            let paths = paths.to_vec();
            let read_all = move || {
                for (path, body) in paths.iter().zip(bodies) {
                    match body {
                        Ok(mut body) => extractor.read(path, &mut body),
                        Err(Some((status, problem))) => extractor.note(path, status, &problem),
                        Err(None) => {}
                    }
                }
                Ok(extractor)
            };
            extractor = self.parsers.run(read_all).await?;
        }
        Ok(extractor)
    }

    /// The body, or what to note instead. A file that was only guessed at needs no note.
    async fn fetch(&self, path: &str, listed: bool) -> Result<Result<Body, Option<(ArtifactStatus, String)>>> {
        match self.gcs.download(&self.bucket, &format!("{}/{path}", self.folder)).await {
            Ok(Some(body)) => Ok(Ok(body)),
            Ok(None) => Ok(Err(listed.then(|| (ArtifactStatus::Missing, "it was listed, and then gone".to_owned())))),
            Err(fault @ Fault::TooLarge(_)) => Ok(Err(Some((ArtifactStatus::TooLarge, fault.to_string())))),
            Err(fault) => Err(explain(fault, &self.bucket)).with_context(|| format!("cannot fetch {path}")),
        }
    }

    async fn list(&self, folder: &str, scope: Scope<'_>) -> Result<gcs::Listing> {
        let listing = self.gcs.list(&self.bucket, &format!("{}/{folder}", self.folder), scope).await;
        let mut listing =
            listing.map_err(|fault| explain(fault, &self.bucket)).with_context(|| format!("cannot list {folder}"))?;
        listing.folders.iter_mut().chain(&mut listing.files).for_each(|name| *name = format!("{folder}/{name}"));
        Ok(listing)
    }

    async fn all_files(&self) -> Result<BTreeSet<String>> {
        let files = self.list("artifacts", Scope { recursive: true, ..Scope::default() }).await?.files;
        Ok(files.into_iter().filter(|path| !artifacts::at(path).is_ignored()).collect())
    }

    /// The files of each gather-extra step and of HyperShift's tests. An ordinary run with one test takes three listings.
    async fn gathered_files(&self) -> Result<BTreeSet<String>> {
        let mut files = BTreeSet::new();
        let tests = self.list("artifacts", Scope::default()).await?.folders;
        let not_tests = ["artifacts/release", "artifacts/build-logs", "artifacts/build-resources"];
        for test in tests.iter().filter(|test| !not_tests.contains(&test.as_str())) {
            for step in self.list(test, Scope::default()).await?.folders {
                if paths::is_gather_step(paths::file_name(&step)) {
                    files.extend(self.files_of_gather_step(&step).await?);
                } else if paths::file_name(&step).contains("hypershift") {
                    files.extend(self.files_of_hypershift_tests(&step).await?);
                }
            }
        }
        Ok(files)
    }

    async fn files_of_gather_step(&self, step: &str) -> Result<Vec<String>> {
        let files = self.list(&format!("{step}/artifacts"), Scope::default()).await?.files;
        // Runs of 2020 have no inner folder.
        if files.is_empty() { Ok(self.list(step, Scope::default()).await?.files) } else { Ok(files) }
    }

    /// Each test has a folder, with its guest's archive at the top and thousands of files below.
    async fn files_of_hypershift_tests(&self, step: &str) -> Result<Vec<String>> {
        let top = self.list(&format!("{step}/artifacts"), Scope::default()).await?;
        let tests = top.folders.iter().filter(|folder| paths::file_name(folder).starts_with("Test"));
        let listings = try_join_all(tests.map(|test| self.list(test, Scope::default()))).await?;
        Ok(listings.into_iter().flat_map(|listing| listing.files).chain(top.files).collect())
    }
}

/// Takes out the paths that the table of artifacts says are due.
fn take_due(unread: &mut BTreeSet<String>, is_due: impl Fn(Fetch) -> bool) -> Vec<String> {
    unread.extract_if(.., |path| is_due(artifacts::at(path).fetch)).collect()
}
