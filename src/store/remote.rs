//! A store in an S3 or GCS bucket.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use async_trait::async_trait;
use bytes::Bytes;
use futures::TryStreamExt;
use object_store::aws::AmazonS3Builder;
use object_store::gcp::GoogleCloudStorageBuilder;
use object_store::path::Path;
use object_store::{ClientOptions, Error, ObjectStore, ObjectStoreExt, PutMode, RetryConfig};
use url::Url;

use super::backend::{Backend, Listed};

/// Without credentials object_store would ask the cloud's metadata server, which must be the user's choice.
const INSTANCE_CREDENTIALS: &str = "DENYLENS_INSTANCE_CREDENTIALS";
const S3_CREDENTIALS: [&str; 4] = [
    "AWS_ACCESS_KEY_ID",
    "AWS_WEB_IDENTITY_TOKEN_FILE",
    "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
    "AWS_CONTAINER_CREDENTIALS_FULL_URI",
];
const GCS_CREDENTIALS: [&str; 4] = [
    "GOOGLE_APPLICATION_CREDENTIALS",
    "GOOGLE_SERVICE_ACCOUNT",
    "GOOGLE_SERVICE_ACCOUNT_PATH",
    "GOOGLE_SERVICE_ACCOUNT_KEY",
];

/// The client for the bucket of `url`, set up by the usual `AWS_*` or `GOOGLE_*` variables.
pub fn connect(url: &Url, variable: impl Fn(&str) -> Option<String>) -> Result<Arc<dyn ObjectStore>> {
    let credentials = if url.scheme() == "s3" { S3_CREDENTIALS } else { GCS_CREDENTIALS };
    let may_ask_instance = variable(INSTANCE_CREDENTIALS).is_some_and(|value| value == "1");
    if !may_ask_instance && credentials.iter().all(|name| variable(name).is_none_or(|value| value.is_empty())) {
        bail!(
            "no credentials for {url}; set {}, or {INSTANCE_CREDENTIALS}=1 to use this machine's own",
            credentials[0]
        );
    }
    // Whoever names an http:// endpoint means it. A segment may take longer than the default 30 s.
    let plain = ["AWS_ENDPOINT", "AWS_ENDPOINT_URL"]
        .iter()
        .any(|name| variable(name).is_some_and(|url| url.starts_with("http://")));
    let options = ClientOptions::new().with_timeout(Duration::from_secs(300)).with_allow_http(plain);
    let retry = RetryConfig { max_retries: 6, ..RetryConfig::default() };
    Ok(match url.scheme() {
        "s3" => Arc::new(
            AmazonS3Builder::from_env()
                .with_url(url.as_str())
                .with_client_options(options)
                .with_retry(retry)
                .build()?,
        ),
        _ => Arc::new(
            GoogleCloudStorageBuilder::from_env()
                .with_url(url.as_str())
                .with_client_options(options)
                .with_retry(retry)
                .build()?,
        ),
    })
}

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
        result => Ok(Some(result.map_err(flat)?)),
    }
}

/// object_store's messages already hold their causes.
fn flat(error: Error) -> anyhow::Error {
    anyhow::anyhow!("the store's bucket cannot be used: {error}")
}

#[async_trait]
impl Backend for Remote {
    async fn get(&self, path: &str) -> Result<Option<Bytes>> {
        unless_absent(async { self.objects.get(&self.path(path)).await?.bytes().await }.await)
    }

    async fn size(&self, path: &str) -> Result<Option<u64>> {
        Ok(unless_absent(self.objects.head(&self.path(path)).await)?.map(|found| found.size))
    }

    async fn put(&self, path: &str, body: Bytes) -> Result<()> {
        self.objects.put(&self.path(path), body.into()).await.map(drop).map_err(flat)
    }

    async fn create(&self, path: &str, body: Bytes) -> Result<bool> {
        match self.objects.put_opts(&self.path(path), body.into(), PutMode::Create.into()).await {
            Err(Error::AlreadyExists { .. }) => Ok(false),
            result => result.map(|_| true).map_err(flat),
        }
    }

    async fn delete(&self, path: &str) -> Result<()> {
        unless_absent(self.objects.delete(&self.path(path)).await).map(drop)
    }

    async fn list(&self, folder: &str) -> Result<Vec<Listed>> {
        let found: Vec<_> = self.objects.list(Some(&self.path(folder))).try_collect().await.map_err(flat)?;
        let listed = found.into_iter().filter_map(|object| {
            let path: Path = object.location.prefix_match(&self.prefix)?.collect();
            Some(Listed { path: path.into(), bytes: object.size, modified: object.last_modified })
        });
        Ok(listed.collect())
    }
}
