//! What the store needs of a disk or a bucket.

use anyhow::Result;
use async_trait::async_trait;
use bytes::Bytes;

use crate::model::Time;

/// Paths are relative to the store. A write is whole and durable before it has its name.
#[async_trait]
pub trait Backend: Send + Sync {
    async fn get(&self, path: &str) -> Result<Option<Bytes>>;

    async fn head(&self, path: &str) -> Result<Option<Listed>>;

    async fn put(&self, path: &str, body: Bytes) -> Result<()>;

    /// Writes only if the path is free, and says whether it was.
    async fn create(&self, path: &str, body: Bytes) -> Result<bool>;

    /// A path that is absent is no error.
    async fn delete(&self, path: &str) -> Result<()>;

    /// Every file below a folder.
    async fn list(&self, folder: &str) -> Result<Vec<Listed>>;
}

pub struct Listed {
    pub path: String,
    pub bytes: u64,
    /// By the clock of the disk or the bucket.
    pub modified: Time,
}

/// Where a disk keeps files until they are whole.
pub const STAGING: &str = "tmp";
