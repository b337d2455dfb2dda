//! GET with bounded concurrency, timeouts, retries and checksums.
//!
//! A body is received whole and checked before anything reads it, so a passing fault is never taken for a damaged
//! artifact.

use std::io::{Seek, Write};
use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};
use base64::Engine;
use reqwest::header::{ACCEPT_ENCODING, CONTENT_ENCODING, HeaderMap, LOCATION, RETRY_AFTER};
use reqwest::{Response, StatusCode};
use tempfile::SpooledTempFile;
use tokio::sync::{OnceCell, Semaphore};
use url::Url;

/// A body is held in memory up to its request's share of this, and in a nameless temporary file beyond.
const IN_MEMORY_BYTES: usize = 32 << 20;
/// One download as it is stored. Compressed audit logs reach a few hundred MB.
const MAX_DOWNLOAD_BYTES: u64 = 4 << 30;
/// A listing or a release controller's reply.
const MAX_REPLY_BYTES: u64 = 64 << 20;
const MAX_REDIRECTS: usize = 5;
/// A server that asks for a longer wait is left for the next ingest.
const MAX_RETRY_AFTER: Duration = Duration::from_secs(300);

#[derive(Debug, Clone)]
pub struct Settings {
    pub concurrency: usize,
    pub retries: usize,
    /// How long a connection may be silent.
    pub timeout: Duration,
}

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    /// It may work later.
    #[error("{cause}")]
    Passing { cause: String, retry_after: Option<Duration> },
    #[error("cannot connect to {0}")]
    Unreachable(String),
    #[error("access was refused with HTTP {0}")]
    Closed(u16),
    #[error("it is over the limit of {} MiB", .0 >> 20)]
    TooLarge(u64),
    #[error("{0}")]
    Lasting(String),
}

impl Fault {
    pub fn passing(cause: impl ToString) -> Self {
        Self::Passing { cause: cause.to_string(), retry_after: None }
    }
}

impl From<reqwest::Error> for Fault {
    fn from(error: reqwest::Error) -> Self {
        let host = error.url().map(|url| url.origin().ascii_serialization()).unwrap_or_default();
        let (unreachable, silent) = (error.is_connect(), error.is_timeout());
        let cause = anyhow::Error::from(error.without_url()).root_cause().to_string();
        match (unreachable, silent) {
            (true, _) => Self::Unreachable(format!("{host} ({cause})")),
            (_, true) => Self::passing("the server went silent"),
            _ => Self::passing(cause),
        }
    }
}

pub type Body = SpooledTempFile;

pub struct Http {
    /// Made on first use: loading the system's certificates would dominate a small local ingest.
    client: OnceCell<reqwest::Client>,
    slots: Semaphore,
    settings: Settings,
}

impl Http {
    pub fn new(settings: Settings) -> Self {
        Self { client: OnceCell::new(), slots: Semaphore::new(settings.concurrency), settings }
    }

    /// The stored bytes, which may be compressed, or `None` for a 404.
    pub async fn download(&self, url: &Url, token: Option<&str>) -> Result<Option<Body>, Fault> {
        self.retrying(url, || self.attempt(url, token, true, MAX_DOWNLOAD_BYTES)).await
    }

    /// A reply as `parse` reads it, or `None` for a 404. Nothing checks such a reply but its syntax.
    pub async fn reply<T>(
        &self,
        url: &Url,
        token: Option<&str>,
        parse: fn(&[u8]) -> serde_json::Result<T>,
    ) -> Result<Option<T>, Fault> {
        let attempt = || async {
            let Some(body) = self.attempt(url, token, false, MAX_REPLY_BYTES).await? else { return Ok(None) };
            let text = std::io::read_to_string(body).map_err(Fault::passing)?;
            parse(text.as_bytes())
                .map(Some)
                .map_err(|error| Fault::passing(format!("the reply is not what was asked for: {error}")))
        };
        self.retrying(url, attempt).await
    }

    async fn retrying<T, F: Future<Output = Result<T, Fault>>>(
        &self,
        url: &Url,
        attempt: impl FnMut() -> F,
    ) -> Result<T, Fault> {
        let backoff = ExponentialBuilder::new()
            .with_min_delay(Duration::from_millis(100))
            .with_max_delay(Duration::from_secs(20))
            .with_max_times(self.settings.retries)
            .with_jitter();
        let honour_server = |fault: &Fault, delay: Option<Duration>| match fault {
            Fault::Passing { retry_after: Some(wait), .. } => {
                delay.filter(|_| *wait <= MAX_RETRY_AFTER).map(|delay| delay.max(*wait))
            }
            _ => delay,
        };
        let retry = attempt.retry(backoff).when(|fault| matches!(fault, Fault::Passing { .. } | Fault::Unreachable(_)));
        retry
            .adjust(honour_server)
            .notify(|fault, delay| tracing::debug!(path = url.path(), ?delay, "retrying: {fault}"))
            .await
    }

    async fn attempt(&self, url: &Url, token: Option<&str>, stored: bool, limit: u64) -> Result<Option<Body>, Fault> {
        let _slot = self.slots.acquire().await;
        let mut response = self.send(url.clone(), token, stored).await?;
        tracing::debug!(path = url.path(), status = response.status().as_u16(), "GET");
        match response.status() {
            StatusCode::OK => {}
            StatusCode::NOT_FOUND => {
                // Reading the reply lets the connection be used again.
                drop(response.chunk().await);
                return Ok(None);
            }
            status @ (StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) => return Err(Fault::Closed(status.as_u16())),
            status if status.is_server_error() || matches!(status.as_u16(), 408 | 429) => {
                return Err(Fault::Passing {
                    cause: format!("HTTP {status}"),
                    retry_after: retry_after(response.headers()),
                });
            }
            status => return Err(Fault::Lasting(format!("HTTP {status}"))),
        }
        let cannot_spool = |error| Fault::Lasting(format!("a temporary file cannot be written; check TMPDIR: {error}"));
        let (mut body, mut len, mut crc) =
            (tempfile::spooled_tempfile(IN_MEMORY_BYTES / self.settings.concurrency.max(16)), 0, 0);
        let (expected_crc, announced_len) = (stored_crc(response.headers()), response.content_length().unwrap_or(0));
        while let Some(chunk) = response.chunk().await? {
            len += chunk.len() as u64;
            if len.max(announced_len) > limit {
                return Err(Fault::TooLarge(limit));
            }
            crc = crc32c::crc32c_append(crc, &chunk);
            body.write_all(&chunk).map_err(cannot_spool)?;
        }
        if expected_crc.is_some_and(|expected| expected != crc) {
            return Err(Fault::passing("the bytes do not match their checksum"));
        }
        body.rewind().map_err(cannot_spool)?;
        Ok(Some(body))
    }

    /// Follows redirects itself, so that the token goes to the first address only.
    async fn send(&self, mut url: Url, mut token: Option<&str>, stored: bool) -> Result<Response, Fault> {
        let client = self.client.get_or_try_init(|| async {
            let builder = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none());
            let builder = builder.connect_timeout(self.settings.timeout).read_timeout(self.settings.timeout);
            builder.user_agent(concat!("denylens/", env!("CARGO_PKG_VERSION"))).build()
        });
        let client = client.await?;
        for _ in 0..=MAX_REDIRECTS {
            let mut request = client.get(url.clone());
            if stored {
                // Without this the server inflates the object, and its checksum no longer applies.
                request = request.header(ACCEPT_ENCODING, "gzip");
            }
            if let Some(token) = token.take() {
                request = request.bearer_auth(token);
            }
            let response = request.send().await?;
            match header(response.headers(), LOCATION.as_str()).filter(|_| response.status().is_redirection()) {
                Some(next) => {
                    url = url.join(next).map_err(|error| Fault::Lasting(format!("a redirect is not a URL: {error}")))?
                }
                None => return Ok(response),
            }
        }
        Err(Fault::Lasting("too many redirects".to_owned()))
    }
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let value = header(headers, RETRY_AFTER.as_str())?.trim();
    let until_date = || (chrono::DateTime::parse_from_rfc2822(value).ok()?.to_utc() - chrono::Utc::now()).to_std().ok();
    value.parse().ok().map(Duration::from_secs).or_else(until_date)
}

/// The CRC-32C of the stored bytes, if those are what is being sent.
fn stored_crc(headers: &HeaderMap) -> Option<u32> {
    let is_gzip = |name: &str| header(headers, name) == Some("gzip");
    if is_gzip("x-goog-stored-content-encoding") && !is_gzip(CONTENT_ENCODING.as_str()) {
        return None;
    }
    let mut hashes = headers
        .get_all("x-goog-hash")
        .iter()
        .filter_map(|value| value.to_str().ok())
        .flat_map(|value| value.split(','));
    let encoded = hashes.find_map(|hash| hash.trim().strip_prefix("crc32c="))?;
    Some(u32::from_be_bytes(base64::prelude::BASE64_STANDARD.decode(encoded).ok()?.try_into().ok()?))
}
