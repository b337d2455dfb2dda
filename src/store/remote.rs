//! A store in an S3 or GCS bucket.

use std::sync::Arc;

use anyhow::Result;
use async_trait::async_trait;
use bytes::Bytes;
use futures::TryStreamExt;
use object_store::path::Path;
use object_store::{Error, ObjectStore, ObjectStoreExt, PutMode};
use url::Url;

use super::backend::{Backend, Listed};

pub struct Remote {
    objects: Arc<dyn ObjectStore>,
    prefix: Path,
}

impl Remote {
    pub fn new(objects: Arc<dyn ObjectStore>, root: &Url) -> Result<Self> {
        Ok(Self { objects, prefix: Path::from_url_path(root.path())? })
    }

    fn path(&self, path: &str) -> Path {
        self.prefix.parts().chain(Path::from(path).parts()).collect()
    }
}

fn unless_absent<T>(result: object_store::Result<T>) -> Result<Option<T>> {
    match result {
        Err(Error::NotFound { .. }) => Ok(None),
        result => Ok(Some(result.map_err(bucket_error)?)),
    }
}

/// object_store's messages already hold their causes.
fn bucket_error(error: Error) -> anyhow::Error {
    anyhow::anyhow!("the store's bucket cannot be used: {error}")
}

#[async_trait]
impl Backend for Remote {
    async fn get(&self, path: &str) -> Result<Option<Bytes>> {
        unless_absent(async { self.objects.get(&self.path(path)).await?.bytes().await }.await)
    }

    async fn head(&self, path: &str) -> Result<Option<Listed>> {
        let found = unless_absent(self.objects.head(&self.path(path)).await)?;
        Ok(found.map(|found| Listed { path: path.to_owned(), bytes: found.size, modified: found.last_modified }))
    }

    async fn put(&self, path: &str, body: Bytes) -> Result<()> {
        self.objects.put(&self.path(path), body.into()).await.map(drop).map_err(bucket_error)
    }

    async fn create(&self, path: &str, body: Bytes) -> Result<bool> {
        match self.objects.put_opts(&self.path(path), body.into(), PutMode::Create.into()).await {
            Err(Error::AlreadyExists { .. }) => Ok(false),
            result => result.map(|_| true).map_err(bucket_error),
        }
    }

    async fn delete(&self, path: &str) -> Result<()> {
        unless_absent(self.objects.delete(&self.path(path)).await).map(drop)
    }

    async fn list(&self, folder: &str) -> Result<Vec<Listed>> {
        let found: Vec<_> = self.objects.list(Some(&self.path(folder))).try_collect().await.map_err(bucket_error)?;
        let listed = found.into_iter().filter_map(|object| {
            let path: Path = object.location.prefix_match(&self.prefix)?.collect();
            Some(Listed { path: path.into(), bytes: object.size, modified: object.last_modified })
        });
        Ok(listed.collect())
    }
}
