//! A real S3 server on loopback, for the tests that need one.

use std::io::Write;
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

pub const BUCKET: &str = "denylens";
pub const USER: &str = "test-user";
pub const PASSWORD: &str = "test-password";

/// A process that ends with its test.
pub struct Process(pub Child);

impl Drop for Process {
    fn drop(&mut self) {
        drop((self.0.kill(), self.0.wait()));
    }
}

pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let held = (0..6000).any(|_| {
        std::thread::sleep(Duration::from_millis(20));
        holds()
    });
    assert!(held, "gave up waiting until {what}");
}

pub struct Minio {
    pub endpoint: String,
    _process: Process,
    _data: tempfile::TempDir,
}

impl Minio {
    pub fn start() -> Self {
        let (data, address) = (tempfile::tempdir().unwrap(), format!("127.0.0.1:{}", free_port()));
        std::fs::create_dir_all(data.path().join("drive").join(BUCKET)).unwrap();
        let started = Command::new("minio")
            .args(["server", "drive", "--certs-dir", "certs", "--address", &address])
            .envs([("MINIO_ROOT_USER", USER), ("MINIO_ROOT_PASSWORD", PASSWORD)])
            .envs([("MINIO_UPDATE", "off"), ("MINIO_BROWSER", "off")])
            .current_dir(data.path())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn();
        let process = Process(started.expect("this test needs `minio` on PATH"));
        wait_until("MinIO is ready", || {
            let Ok(mut server) = TcpStream::connect(&address) else { return false };
            drop(write!(server, "GET /minio/health/cluster HTTP/1.0\r\nHost: {address}\r\n\r\n"));
            std::io::read_to_string(server).is_ok_and(|reply| reply.contains(" 200 "))
        });
        Self { endpoint: format!("http://{address}"), _process: process, _data: data }
    }
}
