//! Where a store is. The other files of this folder add what can be done with it.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail};
use object_store::ObjectStore;
use url::Url;

use super::backend::Backend;
use super::connect::connect;
use super::disk::Disk;
use super::remote::Remote;
use super::segment::DataFile;

#[derive(Clone)]
pub struct Store {
    pub(super) backend: Arc<dyn Backend>,
    /// As the user wrote it, for messages.
    name: String,
    /// Ends in a slash.
    root: Url,
    /// What serves `root`, unless it is on disk.
    objects: Option<Arc<dyn ObjectStore>>,
}

impl Store {
    /// `location` is a folder, or an `s3://` or `gs://` URL. Nothing is read or made yet.
    pub fn at(location: &str) -> Result<Self> {
        let name = location.to_owned();
        match location.split_once("://") {
            Some(("s3" | "gs", _)) => {
                let root = Url::parse(&format!("{}/", location.trim_end_matches('/')))?;
                Self::remote(name, connect(&root)?, root)
            }
            Some(("file", path)) => Self::on_disk(name, Path::new(path)),
            Some((scheme, _)) => {
                bail!("a store cannot be at a {scheme}:// URL; use a folder, s3://BUCKET/PATH or gs://BUCKET/PATH")
            }
            None => Self::on_disk(name, Path::new(location)),
        }
    }

    /// A store that lasts as long as the process.
    pub fn in_memory() -> Result<Self> {
        Self::remote(
            "memory".to_owned(),
            Arc::new(object_store::memory::InMemory::new()),
            Url::parse("memory://store/")?,
        )
    }

    fn on_disk(name: String, folder: &Path) -> Result<Self> {
        // Readers resolve links and `..`, so the root must be in that form too.
        let folder = folder.canonicalize().or_else(|_| std::path::absolute(folder))?;
        let Ok(root) = Url::from_directory_path(&folder) else { bail!("{name} cannot be a store's folder") };
        Ok(Self { backend: Arc::new(Disk::new(folder)), name, root, objects: None })
    }

    pub(super) fn remote(name: String, objects: Arc<dyn ObjectStore>, root: Url) -> Result<Self> {
        Ok(Self { backend: Arc::new(Remote::new(objects.clone(), &root)?), name, root, objects: Some(objects) })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether reading a file twice is cheap.
    pub fn is_on_disk(&self) -> bool {
        self.objects.is_none()
    }

    pub fn url_of(&self, file: &DataFile) -> Result<Url> {
        Ok(self.root.join(&file.path)?)
    }

    /// The object store that a query engine needs for this store's URLs, if they are not files.
    pub fn objects(&self) -> Option<(&Url, Arc<dyn ObjectStore>)> {
        Some((&self.root, self.objects.clone()?))
    }
}
