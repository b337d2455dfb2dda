"""A bucket of whose replies a fifth are faulty."""

import base64
import random
import socket
import struct
import time
from collections import Counter
from dataclasses import replace

from generate import BUCKET
from serve import Handler, serving

from trials.subject import SMALL, Subject, require, require_whole, say

FAULTY_SHARE = 0.2
FAULTS = ("429", "500", "503", "reset", "stall", "short body", "wrong checksum")
TIMEOUT_SECONDS = 1
INGEST = ("ingest", "--quiet", f"gs://{BUCKET}/logs/periodic-*", "--with", "workloads")


def crc32c(body: bytes) -> str:
    crc = 0xFFFFFFFF
    for byte in body:
        crc ^= byte
        for _ in range(8):
            crc = (crc >> 1) ^ (0x82F63B78 * (crc & 1))
    return base64.b64encode(struct.pack(">I", crc ^ 0xFFFFFFFF)).decode()


def faulty_handler(dice: random.Random, faults: Counter[str]) -> type[Handler]:
    class Faulty(Handler):
        def reply(self, body: bytes | None, is_object: bool) -> None:
            fault = dice.choice(FAULTS) if dice.random() < FAULTY_SHARE else ""
            faults[fault] += 1
            self.close_connection = fault in ("reset", "stall", "short body")
            if fault == "reset":
                self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                self.connection.close()
            elif fault == "stall":
                time.sleep(2 * TIMEOUT_SECONDS)
            elif fault.isdigit() or body is None:
                self.send_error(int(fault) if fault.isdigit() else 404)
            else:
                self.send_response(200)
                self.send_header("Content-Length", str(len(body)))
                if is_object:
                    self.send_header("x-goog-hash", f"crc32c={crc32c(body)}")
                self.end_headers()
                flipped = body[:-1] + bytes([body[-1] ^ 1])
                self.wfile.write({"short body": body[: len(body) // 2], "wrong checksum": flipped}.get(fault, body))

    return Faulty


def run(subject: Subject, dice: random.Random) -> None:
    runs, faults = subject.make_runs(60, dice, replace(SMALL, gzipped=True)), Counter[str]()
    with serving(subject.folder / "runs") as server:
        undisturbed = subject.with_variables(STORAGE_EMULATOR_HOST=server.url).undisturbed(*INGEST[2:])
    with serving(subject.folder / "runs", handler=faulty_handler(dice, faults)) as server:
        # With few retries some runs are sure to fail.
        for retries in (6, 2):
            client = subject.on_disk(f"store-{retries}").with_variables(STORAGE_EMULATOR_HOST=server.url)
            flags, ingests = ("--retries", retries, "--timeout", f"{TIMEOUT_SECONDS}s"), 1
            while (ended := client.run(*INGEST, *flags, statuses=(0, 3))).status == 3:
                stored, ingests = client.runs(), ingests + 1
                require_whole(stored, undisturbed.runs())
                # A job whose runs could not be listed stands for them.
                lost = [run for run in runs if run.name not in stored]
                is_named = [any(name in ended.err for name in (run.name, run.parent.name, INGEST[2])) for run in lost]
                require(all(is_named), f"a run is neither stored nor named: {ended.err}")
            require(client.content() == undisturbed.content(), "the rows differ from those of a good network")
            say(f"--retries {retries}: the same rows after {ingests} ingests")
    say(f"{faults.total() - faults['']} of {faults.total()} replies were faulty")
