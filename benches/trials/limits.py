"""Input past each stated limit must be refused quickly, in little memory, and by the limit's name."""

import gzip
import io
import random
import tarfile
from collections.abc import Iterator

from generate import BUCKET
from serve import Handler, serving

from trials.subject import Ended, Subject, require, say

MAX_SECONDS, MAX_MB = 10, 256
MIB = 1 << 20
POD = b"apiVersion: v1\nkind: Pod\nmetadata: {name: web}\n"


def repeated_gzip(block: bytes, times: int) -> bytes:
    return gzip.compress(block, 9) * times


def archive(name: str, body: bytes) -> bytes:
    packed, member = io.BytesIO(), tarfile.TarInfo(name)
    member.size = len(body)
    with tarfile.open(fileobj=packed, mode="w") as tar:
        tar.addfile(member, io.BytesIO(body))
    return packed.getvalue()


def inputs(dice: random.Random) -> Iterator[tuple[str, str, str, bytes, str]]:
    """Each a limit, the command, the file's name and content, and the words that name the limit."""
    laughs = b"a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + b"".join(
        b"a%d: &a%d [%s]\n" % (level, level, b", ".join([b"*a%d" % (level - 1)] * 9)) for level in range(1, 12)
    )
    for command in ("ingest", "check"):
        yield "YAML aliases", command, "pods.yaml", POD + laughs, "alias"
        yield "YAML nesting", command, "pods.yaml", POD + b"spec: " + b"[" * 100_000 + b"\n", "nest"
        opening = b'{"kind": "Pod", "metadata": {"name": "web"}, "spec": {"containers": [{"name": "a"}], "affinity": '
        nested = opening + b"[" * 100_000 + b"]" * 100_000 + b"}}"
        yield "JSON nesting", command, "pods.json", nested, "nest"
        bomb = repeated_gzip((b"#" * 65_535 + b"\n") * 256, 1024)
        yield "compression ratio", command, "pods.yaml.gz", bomb, "600 times"
        members = repeated_gzip(tarfile.TarInfo("a").tobuf() * 1000, 501)
        yield "archive members", command, "dump.tar.gz", members, "500000"
    yield "XML nesting", "ingest", "junit.xml", b"<testsuite>" + b"<a>" * 100_000, "nest"
    yield "line length", "ingest", "build-log.txt", b"a" * 300 * MIB, "16 MiB"
    yield "item size", "ingest", "events.json", b'{"items": [{"message": "' + b"a" * 300 * MIB, "16 MiB"
    yield (
        "layers of gzip",
        "ingest",
        "events.json",
        gzip.compress(gzip.compress(gzip.compress(gzip.compress(POD)))),
        "3 times",
    )
    inner = archive("a", archive("b", archive("c", archive("pods.yaml", POD))))
    yield "archives in archives", "ingest", "dump.tar", inner, "nest more than 3"
    comments = b"".join(b"# %s\n" % (dice.randbytes(4).hex().encode() * 60) for _ in range(32_768))
    yield "file size", "check", "pods.yaml.gz", repeated_gzip(comments, 40), "512 MiB"
    yield "object size", "check", "pods.yaml", POD + b"data: " + b"a" * 20 * MIB + b"\n", "16 MiB"


class Oversize(Handler):
    def reply(self, body: bytes | None, is_object: bool) -> None:
        if "events.json" not in self.path:
            return super().reply(body, is_object)
        self.send_response(200)
        self.send_header("Content-Length", str(5 << 30))
        self.end_headers()
        self.wfile.write(b"{")
        self.close_connection = True


def judge(limit: str, ended: Ended, words: str) -> None:
    cost = f"{ended.seconds:.1f} s, {ended.peak_mb:.0f} MB"
    require(words in ended.err, f"{limit} is not named by `{words}`: {ended.err[:500]}")
    require(ended.seconds < MAX_SECONDS and ended.peak_mb < MAX_MB, f"{limit} took {cost}")
    say(f"{limit}: {cost}")


def run(subject: Subject, dice: random.Random) -> None:
    for limit, command, name, content, words in inputs(dice):
        (subject.folder / name).write_bytes(content)
        judge(f"{command}, {limit}", subject.run(command, name, statuses=(0, 2)), words)
    subject.make_runs(1, dice)
    with serving(subject.folder / "runs", handler=Oversize) as server:
        client = subject.with_variables(STORAGE_EMULATOR_HOST=server.url)
        judge("ingest, download size", client.run("ingest", f"gs://{BUCKET}/logs/periodic-*"), "4096 MiB")
