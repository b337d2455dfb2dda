//! The client of a store's bucket, from the usual `AWS_*` or `GOOGLE_*` variables.
//!
//! Where credentials are missing or only half given, object_store asks the cloud's metadata server. That must be the
//! user's choice, so they are checked here first.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use object_store::aws::AmazonS3Builder;
use object_store::gcp::GoogleCloudStorageBuilder;
use object_store::{ClientOptions, ObjectStore, RetryConfig};
use url::Url;

use super::external_account::ExternalAccount;

const INSTANCE_CREDENTIALS: &str = "DENYLENS_INSTANCE_CREDENTIALS";
const GOOGLE_CREDENTIALS_FILE: &str = "GOOGLE_APPLICATION_CREDENTIALS";
/// A large segment may take longer than the default of 30 seconds.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(300);

/// Each way to sign in, as the variables that it needs, in the order in which object_store tries them.
type SignIns = &'static [&'static [&'static str]];

const S3_SIGN_INS: SignIns = &[
    &["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"],
    &["AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_ROLE_ARN"],
    &["AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"],
    &["AWS_CONTAINER_CREDENTIALS_FULL_URI", "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"],
];
const GCS_SIGN_INS: SignIns = &[
    &[GOOGLE_CREDENTIALS_FILE],
    &["GOOGLE_SERVICE_ACCOUNT"],
    &["GOOGLE_SERVICE_ACCOUNT_PATH"],
    &["GOOGLE_SERVICE_ACCOUNT_KEY"],
];
/// The first that is set wins.
const S3_ENDPOINTS: [&str; 3] = ["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT"];

type Variables = BTreeMap<String, String>;

pub fn connect(url: &Url) -> Result<Arc<dyn ObjectStore>> {
    let as_text = |(name, value): (OsString, OsString)| name.into_string().ok().zip(value.into_string().ok());
    connect_with(url, std::env::vars_os().filter_map(as_text).collect())
}

pub(super) fn connect_with(url: &Url, mut variables: Variables) -> Result<Arc<dyn ObjectStore>> {
    // CI systems set a variable to nothing when its secret is missing, and object_store would take that for a value.
    variables.retain(|_, value| !value.trim().is_empty());
    let options = ClientOptions::new().with_timeout(REQUEST_TIMEOUT);
    let retry = RetryConfig { max_retries: 6, ..RetryConfig::default() };
    if url.scheme() == "s3" {
        require_sign_in(url, S3_SIGN_INS, &variables)?;
        // Whoever names an http:// endpoint means it.
        let endpoint = S3_ENDPOINTS.into_iter().find_map(|name| variables.get(name));
        let options = options.with_allow_http(endpoint.is_some_and(|endpoint| endpoint.starts_with("http://")));
        let builder = settings("AWS_", &variables)
            .fold(AmazonS3Builder::new(), |builder, (key, value)| builder.with_config(key, value));
        return Ok(Arc::new(builder.with_url(url.as_str()).with_retry(retry).with_client_options(options).build()?));
    }
    require_sign_in(url, GCS_SIGN_INS, &variables)?;
    let mut builder = settings("GOOGLE_", &variables)
        .fold(GoogleCloudStorageBuilder::new(), |builder, (key, value)| builder.with_config(key, value));
    if let Some(path) = variables.get(GOOGLE_CREDENTIALS_FILE)
        && let Some(account) = ExternalAccount::read(path)?
    {
        builder = builder.with_credentials(Arc::new(account));
    }
    Ok(Arc::new(builder.with_url(url.as_str()).with_retry(retry).with_client_options(options).build()?))
}

/// The variables with this prefix that object_store knows.
fn settings<'a, Key: FromStr>(prefix: &'a str, variables: &'a Variables) -> impl Iterator<Item = (Key, &'a String)> {
    let with_prefix = variables.iter().filter(move |(name, _)| name.starts_with(prefix));
    with_prefix.filter_map(|(name, value)| Some((name.to_lowercase().parse().ok()?, value)))
}

fn require_sign_in(url: &Url, sign_ins: SignIns, variables: &Variables) -> Result<()> {
    let is_set = |name: &&&str| variables.contains_key(**name);
    if sign_ins.iter().any(|names| names.iter().all(|name| is_set(&name))) {
        return Ok(());
    }
    for names in sign_ins {
        if let (Some(given), Some(missing)) = (names.iter().find(is_set), names.iter().find(|name| !is_set(name))) {
            bail!("the credentials for {url} are incomplete: {given} is set, but {missing} is not");
        }
    }
    if variables.get(INSTANCE_CREDENTIALS).is_none_or(|value| value != "1") {
        let usual = sign_ins[0].join(" and ");
        bail!("no credentials for {url}; set {usual}, or {INSTANCE_CREDENTIALS}=1 to use this machine's own");
    }
    Ok(())
}
