//! The client of a store's bucket, from the usual `AWS_*` or `GOOGLE_*` variables.
//!
//! Where credentials are missing or only half given, object_store asks the cloud's metadata server. That must be the
//! user's choice, so they are checked here first.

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
const S3_ENDPOINTS: [&str; 3] = ["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT"];

type Variables<'a> = &'a dyn Fn(&str) -> Option<String>;

pub fn connect(url: &Url, variable: impl Fn(&str) -> Option<String>) -> Result<Arc<dyn ObjectStore>> {
    // CI systems set a variable to nothing when its secret is missing.
    let variable = |name: &str| variable(name).filter(|value| !value.trim().is_empty());
    let options = ClientOptions::new().with_timeout(REQUEST_TIMEOUT);
    let retry = RetryConfig { max_retries: 6, ..RetryConfig::default() };
    if url.scheme() == "s3" {
        require_sign_in(url, S3_SIGN_INS, &variable)?;
        // Whoever names an http:// endpoint means it.
        let is_plain = S3_ENDPOINTS.into_iter().filter_map(variable).any(|endpoint| endpoint.starts_with("http://"));
        let builder = AmazonS3Builder::from_env().with_url(url.as_str()).with_retry(retry);
        return Ok(Arc::new(builder.with_client_options(options.with_allow_http(is_plain)).build()?));
    }
    require_sign_in(url, GCS_SIGN_INS, &variable)?;
    let builder = GoogleCloudStorageBuilder::from_env().with_url(url.as_str()).with_retry(retry);
    let external_account = variable(GOOGLE_CREDENTIALS_FILE).map(|path| ExternalAccount::read(&path)).transpose()?;
    let builder = match external_account.flatten() {
        Some(account) => builder.with_credentials(Arc::new(account)),
        None => builder,
    };
    Ok(Arc::new(builder.with_client_options(options).build()?))
}

fn require_sign_in(url: &Url, sign_ins: SignIns, variable: Variables) -> Result<()> {
    let is_set = |name: &&&str| variable(name).is_some();
    if sign_ins.iter().any(|names| names.iter().all(|name| is_set(&name))) {
        return Ok(());
    }
    for names in sign_ins {
        if let (Some(given), Some(missing)) = (names.iter().find(is_set), names.iter().find(|name| !is_set(name))) {
            bail!("the credentials for {url} are incomplete: {given} is set, but {missing} is not");
        }
    }
    if variable(INSTANCE_CREDENTIALS).as_deref() != Some("1") {
        let usual = sign_ins[0].join(" and ");
        bail!("no credentials for {url}; set {usual}, or {INSTANCE_CREDENTIALS}=1 to use this machine's own");
    }
    Ok(())
}
