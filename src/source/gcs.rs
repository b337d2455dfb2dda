//! Listings and downloads through the JSON API of Google Cloud Storage.

use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result};
use serde::Deserialize;
use url::Url;

use super::http::{Body, Fault, Http};
use super::locate::PUBLIC_BUCKET;

const GOOGLE: &str = "https://storage.googleapis.com";
/// Scripts went on printing these names for runs that are in the public bucket.
const FORMER_BUCKETS: [&str; 2] = ["test-platform-results", "origin-ci-test"];
/// The busiest job has about 50,000 runs within the bucket's retention.
const MAX_LISTED: usize = 2_000_000;
const MAX_EMPTY_PAGES: usize = 1000;

pub struct Gcs {
    pub http: Http,
    endpoint: Url,
    token: Option<String>,
    /// The token was refused, and asking without it worked.
    is_token_useless: AtomicBool,
}

/// Names are relative to the listed folder, and have no slash at the end.
#[derive(Default)]
pub struct Listing {
    pub folders: Vec<String>,
    pub files: Vec<String>,
}

/// Which part of a folder to list.
#[derive(Default, Clone, Copy)]
pub struct Scope<'a> {
    /// Every file below it, not just its own files and folders.
    pub recursive: bool,
    pub starting_with: &'a str,
    /// A hint that smaller names are not wanted. An emulator may ignore it.
    pub from: Option<&'a str>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Page {
    prefixes: Option<Vec<String>>,
    items: Option<Vec<Item>>,
    next_page_token: Option<String>,
}

#[derive(Deserialize)]
struct Item {
    name: String,
}

/// The buckets in which to look for what a URL places in `bucket`.
pub fn candidates(bucket: &str) -> Vec<&str> {
    if FORMER_BUCKETS.contains(&bucket) { vec![bucket, PUBLIC_BUCKET] } else { vec![bucket] }
}

impl Gcs {
    /// `emulator` is `host:port` or a URL, and replaces Google's endpoint.
    pub fn new(http: Http, emulator: Option<&str>, token: Option<String>) -> Result<Self> {
        let endpoint = match emulator.filter(|host| !host.is_empty()) {
            Some(host) if !host.contains("://") => format!("http://{host}"),
            given => given.unwrap_or(GOOGLE).to_owned(),
        };
        let url = Url::parse(&endpoint).ok().filter(|url| url.has_host());
        let endpoint =
            url.with_context(|| format!("STORAGE_EMULATOR_HOST is {endpoint}, which is neither HOST:PORT nor a URL"))?;
        let token = token.map(|token| token.trim().to_owned()).filter(|token| !token.is_empty());
        Ok(Self { http, endpoint, token, is_token_useless: AtomicBool::new(false) })
    }

    fn url(&self, bucket: &str, object: Option<&str>) -> Url {
        let mut url = self.endpoint.clone();
        if let Ok(mut path) = url.path_segments_mut() {
            path.clear().extend(["storage", "v1", "b", bucket, "o"]).extend(object);
        }
        url
    }

    /// An object's stored bytes, or `None` if there is no such object.
    pub async fn download(&self, bucket: &str, name: &str) -> Result<Option<Body>, Fault> {
        let mut url = self.url(bucket, Some(name));
        url.set_query(Some("alt=media"));
        self.with_and_without_token(|token| self.http.download(&url, token)).await
    }

    /// Google refuses an expired token even for a public bucket. So a refusal is final only when it comes both ways.
    async fn with_and_without_token<'a, T, F: Future<Output = Result<T, Fault>>>(
        &'a self,
        request: impl Fn(Option<&'a str>) -> F,
    ) -> Result<T, Fault> {
        let token = self.token.as_deref();
        let (first, second) = if self.is_token_useless.load(Ordering::Relaxed) { (None, token) } else { (token, None) };
        match request(first).await {
            Err(Fault::Closed(_)) if token.is_some() => {
                let reply = request(second).await?;
                self.is_token_useless.store(second.is_none(), Ordering::Relaxed);
                Ok(reply)
            }
            reply => reply,
        }
    }

    /// A folder that does not exist is empty.
    pub async fn list(&self, bucket: &str, folder: &str, scope: Scope<'_>) -> Result<Listing, Fault> {
        let (folder, mut first) = (format!("{folder}/"), self.url(bucket, None));
        first
            .query_pairs_mut()
            .append_pair("prefix", &format!("{folder}{}", scope.starting_with))
            .append_pair("fields", "prefixes,items(name),nextPageToken")
            .extend_pairs((!scope.recursive).then_some(("delimiter", "/")))
            .extend_pairs(scope.from.map(|from| ("startOffset", format!("{folder}{from}"))));
        let relative = |name: &str| {
            Some(name.strip_prefix(&folder)?.trim_end_matches('/').to_owned()).filter(|name| !name.is_empty())
        };
        let (mut listing, mut url, mut empty_pages) = (Listing::default(), first.clone(), 0);
        loop {
            let request = |token| self.http.reply(&url, token, |json| serde_json::from_slice::<Page>(json));
            let page = self.with_and_without_token(request).await?;
            let Some(page) = page else {
                // A listing that ends early would make artifacts look missing.
                return if url == first {
                    Ok(listing)
                } else {
                    Err(Fault::passing("a page of a listing has vanished"))
                };
            };
            let known = listing.folders.len() + listing.files.len();
            listing.folders.extend(page.prefixes.iter().flatten().filter_map(|prefix| relative(prefix)));
            listing.files.extend(
                page.items
                    .iter()
                    .flatten()
                    .filter(|item| !item.name.ends_with('/'))
                    .filter_map(|item| relative(&item.name)),
            );
            let Some(token) = page.next_page_token.filter(|token| !token.is_empty()) else { return Ok(listing) };
            empty_pages = if listing.folders.len() + listing.files.len() == known { empty_pages + 1 } else { 0 };
            if empty_pages > MAX_EMPTY_PAGES {
                return Err(Fault::passing("a listing does not end"));
            }
            if known > MAX_LISTED {
                return Err(Fault::Lasting(format!("{folder} has over {MAX_LISTED} entries; name a narrower source")));
            }
            url = first.clone();
            url.query_pairs_mut().append_pair("pageToken", &token);
        }
    }
}
