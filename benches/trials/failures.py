"""A failure at each operation on the store in turn, a full disk, an unwritable temporary folder, a shrinking file."""

import itertools
import os
import random
import sys
import threading
import time
import traceback
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from generate import Shape

from trials.minio import on_s3, serving_s3
from trials.subject import Subject, require, require_whole, say


class Proxy(ThreadingHTTPServer):
    """Passes requests on to MinIO, and refuses the one of a given number in a way that is not tried again."""

    def __init__(self, port: int) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.target_port = port
        self.fail(0, False)

    def handle_error(self, request: object, client_address: object) -> None:
        # A command that has failed hangs up on its other requests.
        if not isinstance(sys.exc_info()[1], ConnectionError):
            traceback.print_exc()

    def fail(self, number: int, after_it_is_done: bool) -> None:
        self.numbers, self.failing, self.after_it_is_done, self.has_failed = (
            itertools.count(1),
            number,
            after_it_is_done,
            False,
        )


class Handler(BaseHTTPRequestHandler):
    server: Proxy

    def pass_on(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        fails = next(self.server.numbers) == self.server.failing
        self.server.has_failed |= fails
        if not fails or self.server.after_it_is_done:
            connection = HTTPConnection("127.0.0.1", self.server.target_port)
            connection.request(self.command, self.path, body, dict(self.headers.items()))
            reply = connection.getresponse()
            body = reply.read()
        if fails:
            self.send_error(403)
            return
        self.send_response_only(reply.status)
        for name, value in reply.getheaders():
            if name.lower() not in ("transfer-encoding", "connection"):
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = pass_on

    def log_message(self, format: str, *args: object) -> None:
        pass


def run(subject: Subject, dice: random.Random) -> None:
    runs = subject.make_runs(6, dice)
    undisturbed = subject.undisturbed(*runs)
    with serving_s3(subject) as port, Proxy(port) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        fail_each_request(subject, proxy, runs, undisturbed)
        proxy.shutdown()
    fill_the_disk(subject.on_disk("full"), runs, undisturbed)
    close_the_temporary_folder(subject.on_disk("spilled"), dice)
    cut_a_file_short(subject.on_disk("cut"), dice)


def fail_each_request(subject: Subject, proxy: Proxy, runs: list[Path], undisturbed: Subject) -> None:
    expected, stores = undisturbed.runs(), itertools.count()
    commands: list[tuple[object, ...]] = [
        ("ingest", "--quiet", *runs),
        ("ingest", "--quiet", "--force", runs[0]),
        ("store", "compact", "--retention", "0s"),
        ("store", "forget", runs[0].name),
    ]
    for command in commands:
        for number in itertools.count(1):
            # The reply to a write may be lost after the write is done.
            for after_it_is_done in (False, True):
                name = f"store-{next(stores)}"
                direct = on_s3(subject, proxy.target_port, name)
                direct.run("ingest", "--quiet", *runs[:2])
                direct.run("ingest", "--quiet", runs[2])
                proxy.fail(number, after_it_is_done)
                ended = on_s3(subject, proxy.server_port, name).run(*command, statuses=(0, 2))
                require(ended.status == 0 or "403" in ended.err, f"the error does not name its cause: {ended.err}")
                direct.run("store", "verify")
                stored = direct.runs()
                require_whole(stored, expected)
                kept = runs if ended.status == 0 and command[2:] == tuple(runs) else runs["forget" in command : 3]
                require(all(run.name in stored for run in kept), f"request {number} of {command} lost a run")
            if not proxy.has_failed:
                name = " ".join(word for word in command[:3] if isinstance(word, str) and not word.isdigit())
                say(f"{name}: each of {number - 1} requests failed in turn")
                break


def fill_the_disk(subject: Subject, runs: list[Path], undisturbed: Subject) -> None:
    """A limit on the size of files stands in for the disk."""
    subject.run("ingest", "--quiet", runs[0])
    for kibibytes in itertools.count(1):
        limit = ("bash", "-c", f'trap "" XFSZ; ulimit -f {kibibytes}; exec "$@"', "-")
        ended = subject.run("ingest", "--quiet", *runs, statuses=(0, 2), wrapper=limit)
        subject.run("store", "verify")
        if ended.status == 0:
            break
        require("free some space" in ended.err and list(subject.runs()) == [runs[0].name], ended.err)
    require(subject.content() == undisturbed.content(), "the rows differ from those of an undisturbed store")
    say(f"a full disk, at {kibibytes - 1} sizes: a clear error each time, and nothing lost")


def close_the_temporary_folder(subject: Subject, dice: random.Random) -> None:
    shape = Shape(events=120_000, pods=0, breakages=(1, 1))
    (large,) = subject.make_runs(1, dice, shape, "large")
    ended = subject.with_variables(TMPDIR=str(subject.folder / "absent")).run("ingest", large, statuses=(2, 3))
    require("TMPDIR" in ended.err, f"the error does not name its cause: {ended.err}")
    subject.run("ingest", "--quiet", large)
    require(subject.sql("select observed from runs") == ['{"observed":true}'], "the run was stored as damaged")
    say("an unwritable temporary folder: a clear error, and the next ingest reads the run whole")


def cut_a_file_short(subject: Subject, dice: random.Random) -> None:
    """At a random moment of an ingest, which has the file mapped into memory."""
    (large,) = subject.make_runs(1, dice, Shape(events=100_000, pods=0, breakages=(1, 1)), "shrinking")
    (events,) = large.rglob("events.json")
    whole, seconds = events.read_bytes(), subject.run("ingest", "--quiet", large).seconds
    expected, tries, errors = subject.content(), 40, 0
    for _ in range(tries):
        process = subject.start("ingest", "--quiet", "--force", large)
        time.sleep(dice.uniform(0, seconds))
        os.truncate(events, dice.randrange(len(whole)))
        _, err = process.communicate()
        is_clear = "cut an artifact short" in err or "it shrank" in err
        require(process.returncode == 0 or is_clear, f"it exits {process.returncode}: {err}")
        errors += is_clear
        subject.run("store", "verify")
        require(subject.content() == expected, "the stored run has changed")
        events.write_bytes(whole)
    say(f"a file cut short while it is read: {errors} clear errors in {tries} tries, and nothing lost")
