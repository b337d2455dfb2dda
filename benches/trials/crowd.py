"""Eight writers with overlapping runs, while others compact, forget and query."""

import random
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from trials.subject import Subject, require, require_whole, say

WRITERS = 8
RUNS_PER_INGEST = 5


def run(subject: Subject, dice: random.Random) -> None:
    runs, subject = subject.make_runs(240, dice), subject.on_disk("store")
    doomed, lasting = runs[:40], runs[40:]
    expected, writers_are_done = subject.undisturbed(*runs).runs(), threading.Event()
    subject.run("ingest", "--quiet", *doomed)

    def write(own: list[Path], flags: tuple[str, ...]) -> None:
        for start in range(0, len(own), RUNS_PER_INGEST):
            subject.run("ingest", "--quiet", *flags, *own[start : start + RUNS_PER_INGEST])

    def repeat(work: Callable[[], object]) -> int:
        times = 0
        while not writers_are_done.is_set():
            work()
            times += 1
        return times

    # Each run is the share of one writer, and each writer also takes as many others at random.
    shares = [lasting[number::WRITERS] + dice.sample(lasting, len(lasting) // WRITERS) for number in range(WRITERS)]
    with ThreadPoolExecutor(WRITERS + 3) as pool:
        compactions = pool.submit(repeat, lambda: subject.run("store", "compact"))
        queries = pool.submit(repeat, lambda: require_whole(subject.runs(), expected))
        forgetting = pool.submit(lambda: [subject.run("store", "forget", run.name) for run in doomed])
        writers = [
            pool.submit(write, dice.sample(share, len(share)), ("--force",) * (number % 2))
            for number, share in enumerate(shares)
        ]
        try:
            for writer in writers:
                writer.result()
            forgetting.result()
        finally:
            writers_are_done.set()
    subject.run("store", "verify")
    require(subject.runs() == {run.name: expected[run.name] for run in lasting}, "a run was lost, doubled or kept")
    others = f"{compactions.result()} compactions, {len(doomed)} runs forgotten and {queries.result()} queries"
    say(f"{WRITERS} writers of {len(lasting)} runs beside {others}: no run lost, doubled or half seen")
