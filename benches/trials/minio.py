"""MinIO on loopback, with one empty bucket."""

import os
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.client import HTTPConnection

from trials.subject import Subject, require

USER, PASSWORD, BUCKET = "stress-user", "stress-password", "stress"


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def wait_until(what: str, holds: Callable[[], object]) -> None:
    for _ in range(600):
        try:
            if holds():
                return
        except OSError:
            pass
        time.sleep(0.1)
    require(False, f"gave up waiting until {what}")


def on_s3(subject: Subject, port: int, name: str) -> Subject:
    return subject.with_variables(
        DENYLENS_STORE=f"s3://{BUCKET}/{name}",
        AWS_ENDPOINT_URL_S3=f"http://127.0.0.1:{port}",
        AWS_ACCESS_KEY_ID=USER,
        AWS_SECRET_ACCESS_KEY=PASSWORD,
    )


@contextmanager
def serving_s3(subject: Subject) -> Iterator[int]:
    """Gives the port."""
    (subject.folder / "drive" / BUCKET).mkdir(parents=True)
    port, quiet = free_port(), subprocess.DEVNULL
    command = ["minio", "server", "drive", "--certs-dir", "certs", "--address", f"127.0.0.1:{port}"]
    settings = {"MINIO_ROOT_USER": USER, "MINIO_ROOT_PASSWORD": PASSWORD, "MINIO_UPDATE": "off", "MINIO_BROWSER": "off"}

    def is_ready() -> bool:
        connection = HTTPConnection("127.0.0.1", port)
        connection.request("GET", "/minio/health/cluster")
        return connection.getresponse().status == 200

    with subprocess.Popen(command, cwd=subject.folder, env=os.environ | settings, stdout=quiet, stderr=quiet) as server:
        try:
            wait_until("MinIO is ready", is_ready)
            yield port
        finally:
            server.kill()
