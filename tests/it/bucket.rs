//! A stand-in for the JSON API of Google Cloud Storage on loopback. It can misbehave, and serve other pages too.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use base64::Engine;
use serde_json::json;
use url::Url;

use crate::harness::{Denylens, files_below, project};

const PAGE_LEN: usize = 4;
/// Google refuses such a token even for a public bucket.
pub const EXPIRED_TOKEN: &str = "expired";

#[derive(Clone)]
pub struct Request {
    /// `BUCKET/OBJECT` for a download, `list BUCKET/PREFIX` for a listing, and otherwise the path and query.
    pub target: String,
    pub authorization: Option<String>,
    pub at: Instant,
}

#[derive(Clone)]
pub enum Fault {
    /// A status with a header line, or an empty one.
    Status(u16, String),
    Cut,
    /// No reply until the client hangs up.
    Stall,
    FlippedByte,
    /// A page of a listing that has no names, only the token of the next.
    EmptyPage,
}

/// Chooses a request's fault, knowing how often the same target was asked for before.
type Mischief = Box<dyn Fn(&str, usize) -> Option<Fault> + Send>;

struct State {
    objects: BTreeMap<String, Vec<u8>>,
    requests: Vec<Request>,
    mischief: Mischief,
}

pub struct Bucket {
    pub url: String,
    state: Arc<Mutex<State>>,
}

impl Bucket {
    /// Serves each folder of `sample-data` as a bucket.
    pub fn start() -> Self {
        let files = files_below(&project("sample-data")).into_iter();
        let objects = files.map(|(name, path)| (name, std::fs::read(path).unwrap())).collect();
        let state = Arc::new(Mutex::new(State { objects, requests: Vec::new(), mischief: Box::new(|_, _| None) }));
        let (listener, shared) = (TcpListener::bind("127.0.0.1:0").unwrap(), state.clone());
        let url = format!("http://{}", listener.local_addr().unwrap());
        std::thread::spawn(move || {
            for connection in listener.incoming().flatten() {
                let state = shared.clone();
                std::thread::spawn(move || answer(connection, &state));
            }
        });
        Self { url, state }
    }

    pub fn client(&self) -> Denylens {
        Denylens::new().with("STORAGE_EMULATOR_HOST", &self.url)
    }

    /// Adds an object, or a page if the name starts with a slash.
    pub fn put(&self, name: &str, body: impl Into<Vec<u8>>) {
        self.state.lock().unwrap().objects.insert(name.to_owned(), body.into());
    }

    pub fn remove(&self, name: &str) {
        self.state.lock().unwrap().objects.remove(name).expect(name);
    }

    pub fn misbehave(&self, mischief: impl Fn(&str, usize) -> Option<Fault> + Send + 'static) {
        self.state.lock().unwrap().mischief = Box::new(mischief);
    }

    /// The requests since the last call.
    pub fn take_requests(&self) -> Vec<Request> {
        std::mem::take(&mut self.state.lock().unwrap().requests)
    }

    pub fn take_targets(&self) -> Vec<String> {
        self.take_requests().into_iter().map(|request| request.target).collect()
    }
}

fn answer(mut connection: TcpStream, state: &Mutex<State>) -> Option<()> {
    let head: Vec<_> =
        BufReader::new(&connection).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let url = Url::parse("http://loopback").ok()?.join(head.first()?.split(' ').nth(1)?).ok()?;
    let query: BTreeMap<String, String> = url.query_pairs().into_owned().collect();
    let path = percent_encoding::percent_decode_str(url.path()).decode_utf8_lossy();
    let listed = path.strip_prefix("/storage/v1/b/").and_then(|rest| rest.strip_suffix("/o"));
    let target = match (listed, path.strip_prefix("/storage/v1/b/")) {
        (Some(bucket), _) => format!("list {bucket}/{}", query["prefix"]),
        (None, Some(object)) => object.replacen("/o/", "/", 1),
        (None, None) => url.query().map_or(path.to_string(), |query| format!("{path}?{query}")),
    };
    let (fault, body) = {
        let mut state = state.lock().unwrap();
        let authorization = head.iter().find_map(|line| line.strip_prefix("authorization: ")).map(str::to_owned);
        let fault = match authorization.as_deref().and_then(|value| value.strip_prefix("Bearer ")) {
            Some(EXPIRED_TOKEN) => Some(Fault::Status(401, String::new())),
            _ => (state.mischief)(&target, state.requests.iter().filter(|earlier| earlier.target == target).count()),
        };
        let body = match listed {
            Some(bucket) => Some(page(&state.objects, bucket, &query, matches!(fault, Some(Fault::EmptyPage)))),
            None => state.objects.get(&target).or(state.objects.get(&*path)).cloned(),
        };
        state.requests.push(Request { target, authorization, at: Instant::now() });
        (fault, body)
    };
    let (status, header, mut body) = match (&fault, body) {
        (Some(Fault::Stall), _) => return std::io::copy(&mut connection, &mut std::io::sink()).ok().map(drop),
        (Some(Fault::Status(status, header)), _) if !header.is_empty() => {
            (*status, format!("{header}\r\n"), Vec::new())
        }
        (Some(Fault::Status(status, _)), _) => (*status, String::new(), Vec::new()),
        (_, None) => (404, String::new(), Vec::new()),
        (_, Some(body)) => {
            let sum = base64::prelude::BASE64_STANDARD.encode(crc32c::crc32c(&body).to_be_bytes());
            (200, format!("x-goog-hash: crc32c={sum}\r\n"), body)
        }
    };
    let len = body.len();
    match fault {
        Some(Fault::Cut) => body.truncate(len / 2),
        Some(Fault::FlippedByte) if len > 0 => body[len / 2] ^= 1,
        _ => {}
    }
    write!(connection, "HTTP/1.1 {status} -\r\n{header}content-length: {len}\r\nconnection: close\r\n\r\n").ok()?;
    connection.write_all(&body).ok()
}

/// One page of a listing. Its token is the number of names before it.
fn page(objects: &BTreeMap<String, Vec<u8>>, bucket: &str, query: &BTreeMap<String, String>, empty: bool) -> Vec<u8> {
    let (prefix, from) = (&query["prefix"], query.get("startOffset").map_or("", String::as_str));
    let names = objects.keys().filter_map(|name| name.strip_prefix(bucket)?.strip_prefix('/'));
    let names = names.filter(|name| name.starts_with(prefix) && *name >= from).map(|name| {
        let slash = name[prefix.len()..].find('/').filter(|_| query.contains_key("delimiter"));
        slash.map_or(name, |slash| &name[..=prefix.len() + slash])
    });
    let names: BTreeSet<_> = names.collect();
    let start = query.get("pageToken").map_or(0, |token| token.parse().unwrap());
    let len = if empty { 0 } else { PAGE_LEN };
    let (prefixes, files): (Vec<&str>, Vec<_>) =
        names.iter().skip(start).take(len).partition(|name| name.ends_with('/'));
    let items: Vec<_> = files.iter().map(|name| json!({ "name": name })).collect();
    let next = (start + len < names.len()).then(|| (start + len).to_string());
    json!({ "prefixes": prefixes, "items": items, "nextPageToken": next }).to_string().into()
}
