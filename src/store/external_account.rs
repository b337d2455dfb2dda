//! Google's keyless sign-in, which object_store lacks: another identity provider's token is exchanged for Google's.
//!
//! The steps and the file's fields are those of <https://google.aip.dev/auth/4117>.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use async_trait::async_trait;
use object_store::CredentialProvider;
use object_store::gcp::GcpCredential;
use reqwest::{Client, RequestBuilder};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::Mutex;

const SCOPE: &str = "https://www.googleapis.com/auth/cloud-platform";
const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);
/// Google's tokens last an hour, and a request may take five minutes.
const TOKEN_USE: Duration = Duration::from_secs(50 * 60);

/// It holds secrets, so its `Debug` shows nothing.
#[derive(Deserialize)]
pub struct ExternalAccount {
    audience: String,
    subject_token_type: String,
    token_url: String,
    service_account_impersonation_url: Option<String>,
    credential_source: TokenSource,
    #[serde(skip)]
    current: Mutex<Option<(Arc<GcpCredential>, Instant)>>,
}

#[derive(Deserialize)]
struct TokenSource {
    file: Option<String>,
    url: Option<String>,
    #[serde(default)]
    headers: BTreeMap<String, String>,
    #[serde(default)]
    format: TokenFormat,
    /// Set for Amazon's signed requests, whose `url` is the metadata server's.
    environment_id: Option<String>,
}

#[derive(Deserialize, Default)]
struct TokenFormat {
    /// Without it the whole text is the token.
    subject_token_field_name: Option<String>,
}

impl ExternalAccount {
    /// `None` for credentials of another type.
    pub fn read(path: &str) -> Result<Option<Self>> {
        let context = || format!("cannot use the credentials in {path}");
        let file: Value = serde_json::from_slice(&std::fs::read(path).with_context(context)?).with_context(context)?;
        if file["type"] != "external_account" {
            return Ok(None);
        }
        let account: Self = serde_json::from_value(file).with_context(context)?;
        let source = &account.credential_source;
        if source.environment_id.is_some() || source.file.is_none() && source.url.is_none() {
            bail!("{}: denylens takes an identity token only from a file or a URL", context());
        }
        Ok(Some(account))
    }

    async fn sign_in(&self) -> Result<String> {
        let client = Client::builder().timeout(REQUEST_TIMEOUT).build()?;
        let identity = self.credential_source.token(&client).await.context("cannot get the identity token")?;
        let exchange = client.post(&self.token_url).form(&[
            ("grant_type", "urn:ietf:params:oauth:grant-type:token-exchange"),
            ("requested_token_type", "urn:ietf:params:oauth:token-type:access_token"),
            ("scope", SCOPE),
            ("audience", &self.audience),
            ("subject_token_type", &self.subject_token_type),
            ("subject_token", &identity),
        ]);
        let token = field(&reply(exchange).await.context("cannot exchange the identity token")?, "access_token")?;
        let Some(url) = &self.service_account_impersonation_url else { return Ok(token) };
        let impersonation = client.post(url).bearer_auth(token).json(&json!({ "scope": [SCOPE] }));
        field(&reply(impersonation).await.context("cannot act as the service account")?, "accessToken")
    }
}

impl TokenSource {
    async fn token(&self, client: &Client) -> Result<String> {
        let text = match &self.file {
            Some(path) => tokio::fs::read_to_string(path).await.with_context(|| format!("cannot read {path}"))?,
            None => {
                let request = client.get(self.url.as_deref().unwrap_or_default());
                reply(self.headers.iter().fold(request, |request, (name, value)| request.header(name, value))).await?
            }
        };
        match &self.format.subject_token_field_name {
            Some(name) => field(&text, name),
            None => Ok(text.trim().to_owned()),
        }
    }
}

async fn reply(request: RequestBuilder) -> Result<String> {
    Ok(request.send().await?.error_for_status()?.text().await?)
}

fn field(json: &str, name: &str) -> Result<String> {
    let reply: Value = serde_json::from_str(json).unwrap_or_default();
    Ok(reply[name].as_str().with_context(|| format!("the reply has no `{name}`"))?.to_owned())
}

#[async_trait]
impl CredentialProvider for ExternalAccount {
    type Credential = GcpCredential;

    async fn get_credential(&self) -> object_store::Result<Arc<GcpCredential>> {
        let mut current = self.current.lock().await;
        if let Some((credential, _)) = current.as_ref().filter(|(_, since)| since.elapsed() < TOKEN_USE) {
            return Ok(credential.clone());
        }
        let failure = |error| object_store::Error::Generic { store: "GCS", source: format!("{error:#}").into() };
        let credential = Arc::new(GcpCredential { bearer: self.sign_in().await.map_err(failure)? });
        *current = Some((credential.clone(), Instant::now()));
        Ok(credential)
    }
}

impl std::fmt::Debug for ExternalAccount {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("ExternalAccount").finish_non_exhaustive()
    }
}
