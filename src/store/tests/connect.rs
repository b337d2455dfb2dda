//! Credentials for a store's bucket. Nothing here sends a request to anything but the test's own server.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::Arc;

use object_store::{CredentialProvider, ObjectStore, ObjectStoreExt};
use serde_json::json;

use crate::store::connect::connect_with;
use crate::store::external_account::ExternalAccount;

fn connect(url: &str, variables: &[(&str, &str)]) -> anyhow::Result<Arc<dyn ObjectStore>> {
    let variables = variables.iter().map(|(name, value)| ((*name).to_owned(), (*value).to_owned()));
    connect_with(&url.parse().unwrap(), variables.collect())
}

fn refusal(url: &str, variables: &[(&str, &str)]) -> String {
    format!("{:#}", connect(url, variables).unwrap_err())
}

#[test]
fn a_bucket_needs_credentials_that_were_given() {
    for url in ["s3://bucket/store/", "gs://bucket/store/"] {
        assert!(refusal(url, &[]).starts_with("no credentials"));
    }
}

#[test]
fn half_of_a_pair_names_the_other_half() {
    for (variables, missing) in [
        (&[("AWS_ACCESS_KEY_ID", "id"), ("AWS_SECRET_ACCESS_KEY", "")][..], "AWS_SECRET_ACCESS_KEY"),
        (&[("AWS_SECRET_ACCESS_KEY", "key"), ("DENYLENS_INSTANCE_CREDENTIALS", "1")], "AWS_ACCESS_KEY_ID"),
        (&[("AWS_WEB_IDENTITY_TOKEN_FILE", "token")], "AWS_ROLE_ARN"),
        (&[("AWS_CONTAINER_CREDENTIALS_FULL_URI", "http://127.0.0.1:1")], "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"),
    ] {
        let message = refusal("s3://bucket/store/", variables);
        assert!(message.ends_with(&format!("but {missing} is not")), "{message}");
    }
}

/// Gives each reply to one request, and then returns the requests.
fn serve<const N: usize>(listener: TcpListener, replies: [serde_json::Value; N]) -> [String; N] {
    replies.map(|reply| {
        let mut connection = BufReader::new(listener.accept().unwrap().0);
        let head: Vec<_> = (&mut connection).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
        let len = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
        let body = std::io::read_to_string((&mut connection).take(len.unwrap_or(0))).unwrap();
        write!(connection.get_mut(), "HTTP/1.1 200 OK\r\nconnection: close\r\n\r\n{reply}").unwrap();
        format!("{} {body}", head.join(" "))
    })
}

#[tokio::test]
async fn a_plain_endpoint_is_used_and_an_empty_variable_is_not() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let server = format!("http://{}", listener.local_addr().unwrap());
    let requests = std::thread::spawn(|| serve(listener, [json!({})]));
    let variables = [
        ("AWS_ENDPOINT_URL_S3", server.as_str()),
        ("AWS_ACCESS_KEY_ID", "id"),
        ("AWS_SECRET_ACCESS_KEY", "key"),
        ("AWS_SESSION_TOKEN", ""),
        ("AWS_REGION", ""),
    ];
    // The reply is no object's, so only the request matters.
    drop(connect("s3://bucket/store/", &variables).unwrap().get(&"snapshot.json".into()).await);
    let [request] = requests.join().unwrap();
    assert!(request.starts_with("GET /bucket/snapshot.json") && request.contains("/us-east-1/s3/"), "{request}");
    assert!(!request.contains("x-amz-security-token"), "{request}");
}

#[tokio::test]
async fn an_external_account_trades_its_identity_for_a_service_accounts_token_once() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let server = format!("http://{}", listener.local_addr().unwrap());
    let replies = [json!({"value": "identity"}), json!({"access_token": "federated"}), json!({"accessToken": "final"})];
    let requests = std::thread::spawn(|| serve(listener, replies));
    let credentials = json!({
        "type": "external_account",
        "audience": "pool",
        "subject_token_type": "jwt",
        "token_url": format!("{server}/exchange"),
        "service_account_impersonation_url": format!("{server}/impersonate"),
        "credential_source": {
            "url": format!("{server}/identity"),
            "headers": {"Authorization": "Bearer runner"},
            "format": {"type": "json", "subject_token_field_name": "value"},
        },
    });
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, credentials.to_string()).unwrap();
    let account = ExternalAccount::read(file.path().to_str().unwrap()).unwrap().unwrap();
    for _ in 0..2 {
        assert_eq!(account.get_credential().await.unwrap().bearer, "final");
    }
    let expected = [
        ["GET /identity", "Bearer runner"],
        ["POST /exchange", "audience=pool&subject_token_type=jwt&subject_token=identity"],
        ["POST /impersonate", "Bearer federated"],
    ];
    for (request, parts) in requests.join().unwrap().iter().zip(expected) {
        assert!(parts.iter().all(|part| request.contains(part)), "{request}");
    }
}

#[test]
fn an_external_account_that_would_run_a_program_is_refused() {
    let source = json!({"executable": {"command": "sign-in"}});
    let credentials = json!({"type": "external_account", "audience": "", "subject_token_type": "", "token_url": "", "credential_source": source});
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, credentials.to_string()).unwrap();
    let message = refusal("gs://bucket/store/", &[("GOOGLE_APPLICATION_CREDENTIALS", file.path().to_str().unwrap())]);
    assert!(message.ends_with("only from a file or a URL"), "{message}");
}
