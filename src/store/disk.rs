//! A store in a folder. object_store's own never syncs, so a power cut could leave a named file empty.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use async_trait::async_trait;
use bytes::Bytes;

use super::backend::{Backend, Listed, STAGING};

pub struct Disk {
    root: PathBuf,
}

impl Disk {
    pub fn new(root: PathBuf) -> Self {
        Self { root }
    }

    /// Runs blocking I/O on a path, where a path that is absent gives `None`.
    async fn on<T: Send + 'static>(&self, path: &str, work: fn(&Path) -> io::Result<T>) -> Result<Option<T>> {
        let path = self.root.join(path);
        let done = tokio::task::spawn_blocking(move || match work(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            result => result.map(Some).with_context(|| format!("cannot use {}", path.display())),
        });
        done.await?
    }

    async fn write(&self, path: &str, body: Bytes, replace: bool) -> Result<bool> {
        let (root, target) = (self.root.clone(), self.root.join(path));
        let done = tokio::task::spawn_blocking(move || match write_synced(&root, &target, &body, replace) {
            Ok(()) => Ok(true),
            Err(error) if error.kind() == ErrorKind::AlreadyExists && !replace && target.exists() => Ok(false),
            Err(error) => {
                let advice = match error.kind() {
                    ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge => {
                        "free some space and run again"
                    }
                    _ => "check that the store is writable, or choose another with --store",
                };
                Err(anyhow!("cannot write {}: {error}; {advice}", target.display()))
            }
        });
        done.await?
    }
}

fn listed(path: String, found: &fs::Metadata) -> Result<Listed> {
    Ok(Listed { path, bytes: found.len(), modified: found.modified()?.into() })
}

/// Makes a folder, and syncs the entry of each one that it had to make.
fn make_folder(folder: &Path) -> io::Result<()> {
    let Some(parent) = folder.parent().filter(|_| !folder.is_dir()) else { return Ok(()) };
    make_folder(parent)?;
    fs::create_dir_all(folder)?;
    sync_folder(parent)
}

fn sync_folder(folder: &Path) -> io::Result<()> {
    // Windows cannot open a folder, and orders its metadata writes itself.
    if cfg!(unix) { File::open(folder)?.sync_all() } else { Ok(()) }
}

fn write_synced(root: &Path, target: &Path, body: &[u8], replace: bool) -> io::Result<()> {
    let (staging, folder) = (root.join(STAGING), target.parent().unwrap_or(root));
    make_folder(&staging)?;
    make_folder(folder)?;
    // Made like any other file, so that the umask decides who else may read the store.
    let mut staged = tempfile::Builder::new().make_in(staging, |path| File::create_new(path))?;
    staged.as_file_mut().write_all(body)?;
    staged.as_file().sync_all()?;
    if replace { staged.persist(target) } else { staged.persist_noclobber(target) }?;
    sync_folder(folder)
}

#[async_trait]
impl Backend for Disk {
    async fn get(&self, path: &str) -> Result<Option<Bytes>> {
        self.on(path, |path| fs::read(path).map(Bytes::from)).await
    }

    async fn head(&self, path: &str) -> Result<Option<Listed>> {
        let found = self.on(path, |path| fs::metadata(path)).await?;
        found.map(|found| listed(path.to_owned(), &found)).transpose()
    }

    async fn put(&self, path: &str, body: Bytes) -> Result<()> {
        self.write(path, body, true).await.map(drop)
    }

    async fn create(&self, path: &str, body: Bytes) -> Result<bool> {
        self.write(path, body, false).await
    }

    async fn delete(&self, path: &str) -> Result<()> {
        self.on(path, |path| fs::remove_file(path)).await.map(drop)
    }

    async fn list(&self, folder: &str) -> Result<Vec<Listed>> {
        let walk = |folder: &Path| {
            fs::metadata(folder)?;
            // Another writer may remove a file while it is being listed.
            let entries = walkdir::WalkDir::new(folder).into_iter().flatten();
            Ok(entries
                .filter_map(|entry| Some((entry.metadata().ok().filter(|found| found.is_file())?, entry.into_path())))
                .collect())
        };
        let files: Vec<(fs::Metadata, PathBuf)> = self.on(folder, walk).await?.unwrap_or_default();
        let relative = |path: &Path| anyhow::Ok(path.strip_prefix(&self.root)?.to_string_lossy().replace('\\', "/"));
        files.iter().map(|(found, path)| listed(relative(path)?, found)).collect()
    }
}
