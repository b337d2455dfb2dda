"""Ten times the input may take ten times as long, and an ingest no more than 256 MB."""

import json
import random
import shutil
from collections.abc import Callable, Iterable
from dataclasses import replace

from generate import PSA, SCC, Shape, event_template, listing

from trials.subject import SMALL, Ended, Subject, require, say

MAX_MB = 256
# Beyond ten for the caches, and for the noise of a shared machine.
MAX_FACTOR = 15

Work = Callable[[Subject, random.Random, int], Ended]


def event(number: int, kind: str, name: str, reason: str, message: str, namespace: str = "shop") -> str:
    values = {"name": name, "namespace": namespace, "time": "2026-01-01T00:00:00Z", "of": "1", "version": str(number)}
    return event_template(kind, reason) % (values | {"uid": f"{number:036}", "message": json.dumps(message)[1:-1]})


def denial(number: int, workload: str, namespace: str = "shop") -> str:
    message = f'Error creating: pods "{workload}-6d4cf56db6-x7k2p" is forbidden: {SCC if number % 2 else PSA}'
    return event(number, "ReplicaSet", f"{workload}-6d4cf56db6", "FailedCreate", message, namespace)


def ingest_events(subject: Subject, events: Iterable[str]) -> Ended:
    (subject.folder / "events.json").write_text(listing(events))
    return subject.run("ingest", "--quiet", "events.json")


def runs(subject: Subject, dice: random.Random, count: int) -> Ended:
    subject.make_runs(count, dice, Shape(events=200, pods=0, breakages=(1, 3)))
    return subject.run("ingest", "--quiet", "runs")


def events_of_one_daemon_set(subject: Subject, dice: random.Random, count: int) -> Ended:
    """It is never refused, but another workload of its namespace is."""
    chatter = (event(n, "DaemonSet", "agent", "SuccessfulCreate", f"Created pod: agent-{n}") for n in range(1, count))
    return ingest_events(subject, (denial(0, "web"), *chatter))


def denials_of_one_workload(subject: Subject, dice: random.Random, count: int) -> Ended:
    return ingest_events(subject, (denial(number, "web") for number in range(count)))


def refused_workloads(subject: Subject, dice: random.Random, count: int) -> Ended:
    return ingest_events(subject, (denial(number, f"app{number}", f"team{number % 500}") for number in range(count)))


def signatures_for_a_report(subject: Subject, dice: random.Random, count: int) -> Ended:
    for run in subject.make_runs(100, dice, replace(SMALL, pods=0, jobs=10))[::10]:
        (events,) = run.rglob("events.json")
        events.write_text(
            listing(denial(n, f"app{n}", f"team{n % 500}") for n in dice.sample(range(count), count // 2))
        )
    subject.run("ingest", "--quiet", "runs")
    return subject.run("report", "--output", "report.html")


def commits_for_a_ranking(subject: Subject, dice: random.Random, count: int) -> Ended:
    for run in subject.make_runs(count, dice):
        subject.run("ingest", "--quiet", run)
    return subject.run("rank", "namespaces")


def run(subject: Subject, dice: random.Random) -> None:
    sizes: dict[Work, int] = {
        runs: 300,
        events_of_one_daemon_set: 120_000,
        denials_of_one_workload: 5000,
        refused_workloads: 5000,
        signatures_for_a_report: 1000,
        commits_for_a_ranking: 40,
    }
    for work, size in sizes.items():
        small, large = (afresh(subject, dice, work, count) for count in (size, 10 * size))
        factor, name = large.cpu_seconds / max(small.cpu_seconds, 0.01), work.__name__.replace("_", " ")
        say(f"{10 * size:,} {name}: {large.cpu_seconds:.2f} s of CPU, {factor:.1f}x a tenth's; {large.peak_mb:.0f} MB")
        require(factor < MAX_FACTOR, "the time grows faster than the input")
        require(large.peak_mb < MAX_MB or work is signatures_for_a_report, f"it takes over {MAX_MB} MB")


def afresh(subject: Subject, dice: random.Random, work: Work, count: int) -> Ended:
    shutil.rmtree(subject.folder)
    subject.folder.mkdir()
    return work(subject, dice, count)
