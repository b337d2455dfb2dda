"""`kill -9` at random moments of every command that writes."""

import random
import subprocess
import time
from collections import Counter
from pathlib import Path

from trials.minio import on_s3, serving_s3
from trials.subject import Subject, require, require_whole, say

KILLS = 1000
# Counting every run's rows takes longer than the commands, so it follows only some kills. `verify` follows each.
KILLS_PER_COUNT = 10


def run(subject: Subject, dice: random.Random) -> None:
    runs = subject.make_runs(40, dice)
    undisturbed = subject.undisturbed(*runs)
    say(f"on disk: {kill_often(subject.on_disk('store'), runs, undisturbed, dice)}")
    with serving_s3(subject) as port:
        say(f"on MinIO: {kill_often(on_s3(subject, port, 'store'), runs, undisturbed, dice)}")


def kill_often(subject: Subject, runs: list[Path], undisturbed: Subject, dice: random.Random) -> str:
    expected, kills = undisturbed.runs(), Counter[str]()
    durations: dict[str, float] = {}
    subject.run("ingest", "--quiet", *runs[:20])
    while kills.total() < KILLS:
        commands: dict[str, tuple[object, ...]] = {
            "ingest": ("ingest", "--quiet", *dice.sample(runs, 8)),
            "--force": ("ingest", "--quiet", "--force", *dice.sample(runs, 3)),
            "compact": ("store", "compact", "--retention", "0s"),
            "forget": ("store", "forget", "--before", f"2025-10-01T00:00:{dice.randrange(2, 30):02}Z"),
        }
        name = dice.choice(list(commands))
        started, process = time.perf_counter(), subject.start(*commands[name])
        try:
            _, err = process.communicate(timeout=dice.uniform(0, 1.2 * durations[name]) if name in durations else None)
            require(process.returncode == 0, f"{name} failed after an earlier kill: {err}")
            # The moment of a kill is drawn from how long the command has lately taken at most.
            durations[name] = max(time.perf_counter() - started, 0.95 * durations.get(name, 0))
        except subprocess.TimeoutExpired:
            process.kill()
            process.communicate()
            kills[name] += 1
            subject.run("store", "verify")
            if kills.total() % KILLS_PER_COUNT == 0:
                require_whole(subject.runs(), expected)
    subject.run("ingest", "--quiet", *runs)
    require(subject.content() == undisturbed.content(), "the rows differ from those of an undisturbed store")
    return f"{kills.total()} kills ({', '.join(f'{count} of {name}' for name, count in kills.items())}), no row differs"
