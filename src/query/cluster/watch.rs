//! Ends a query that waits on a cluster. A frozen process keeps its connections open, so nothing else would.

use std::time::Duration;

use anyhow::{Error, Result, anyhow, bail};
use url::Url;

use crate::query::DEFAULT_SCHEDULER_PORT;

/// How long the scheduler may take to answer at first, and then while it works.
const FIRST_ANSWER: Duration = Duration::from_secs(5);
const LATER_ANSWER: Duration = Duration::from_secs(20);
const BETWEEN_PROBES: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub struct Watch {
    engine: String,
    address: String,
    client: reqwest::Client,
    deadline: Duration,
}

impl Watch {
    /// Fails unless the scheduler answers. Ballista itself connects only at the first query, and may wait there for long.
    pub async fn start(engine: &str, deadline: Duration) -> Result<Self> {
        let url = Url::parse(engine).ok().filter(|url| url.scheme() == "df" && url.has_host());
        let Some(url) = url else { bail!("--engine must be df://HOST:PORT, not {engine}") };
        let address =
            format!("http://{}:{}/", url.host_str().unwrap_or_default(), url.port().unwrap_or(DEFAULT_SCHEDULER_PORT));
        // Any answer in HTTP/2 shows that a gRPC server is there and not just an open port.
        let client = reqwest::Client::builder().http2_prior_knowledge().no_proxy().build()?;
        let watch = Self { engine: engine.to_owned(), address, client, deadline };
        match watch.silence(FIRST_ANSWER).await {
            Some(cause) => bail!(
                "no scheduler answers at {engine} ({cause}); start one with `denylens cluster scheduler`, or leave out --engine"
            ),
            None => Ok(watch),
        }
    }

    /// Completes when a query that starts now should be given up.
    pub async fn expiry(&self) -> Error {
        let scheduler_stops = async {
            loop {
                tokio::time::sleep(BETWEEN_PROBES).await;
                if let Some(cause) = self.silence(LATER_ANSWER).await {
                    return anyhow!("the query failed: the scheduler at {} no longer answers ({cause})", self.engine);
                }
            }
        };
        tokio::time::timeout(self.deadline, scheduler_stops).await.unwrap_or_else(|_| {
            let waited = humantime::format_duration(self.deadline);
            anyhow!("the query failed: the cluster gave no answer in {waited}; check its executors, or raise --engine-timeout")
        })
    }

    /// Why the scheduler does not answer, if it does not.
    async fn silence(&self, patience: Duration) -> Option<String> {
        let error = self.client.get(&self.address).timeout(patience).send().await.err()?;
        Some(Error::from(error).root_cause().to_string())
    }
}
