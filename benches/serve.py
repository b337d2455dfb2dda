"""Serves a folder on loopback as the JSON API of Google Cloud Storage does, after a delay."""

import json
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit


class Server(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, root: Path, delay: float, handler: type["Handler"]) -> None:
        super().__init__(("127.0.0.1", 0), handler)
        self.root, self.delay = root, delay
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.listings: list[str] = []
        self.downloads: list[Path] = []


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Server

    def do_GET(self) -> None:
        time.sleep(self.server.delay)
        url = urlsplit(self.path)
        bucket, _, name = url.path.removeprefix("/storage/v1/b/").partition("/o")
        if name:
            path = self.server.root / bucket / unquote(name[1:])
            self.server.downloads.append(path)
            body = path.read_bytes() if path.is_file() else None
        else:
            body = self.listing(self.server.root / bucket, parse_qs(url.query)["prefix"][0])
        self.reply(body, is_object=bool(name))

    def reply(self, body: bytes | None, is_object: bool) -> None:
        self.send_response(404 if body is None else 200)
        self.send_header("Content-Length", str(len(body or b"")))
        self.end_headers()
        self.wfile.write(body or b"")

    def listing(self, bucket: Path, prefix: str) -> bytes:
        self.server.listings.append(prefix)
        found = {str(path.relative_to(bucket)): path.is_dir() for path in bucket.glob(prefix + "*")}
        folders = [name + "/" for name, is_folder in found.items() if is_folder]
        files = [{"name": name} for name, is_folder in found.items() if not is_folder]
        return json.dumps({"prefixes": folders, "items": files}).encode()

    def log_message(self, format: str, *args: object) -> None:
        pass


@contextmanager
def serving(root: Path, delay: float = 0, handler: type[Handler] = Handler) -> Iterator[Server]:
    with Server(root, delay, handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()
