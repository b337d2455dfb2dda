"""The binary under stress, with a folder to work in and a store."""

import json
import os
import random
import subprocess
import tempfile
import time
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path

from generate import BUCKET, Shape, write_runs

SMALL = Shape(events=20, pods=4, breakages=(1, 3), workloads=4)
TABLES = ("runs", "breakages", "explanations", "denials", "violations", "events", "namespaces", "workloads")
# A run's rows in each table. One query sees one snapshot.
ROWS_BY_RUN = " union all ".join(
    f"select run_id, '{table}' as name, count(*) as n from {table} group by 1" for table in TABLES
)


@dataclass(frozen=True)
class Ended:
    status: int
    out: str
    err: str
    seconds: float
    cpu_seconds: float
    peak_mb: float


def require(holds: object, broken_promise: str) -> None:
    if not holds:
        raise SystemExit(f"FAILED: {broken_promise}")


def say(result: str) -> None:
    print(f"  {result}", flush=True)


@dataclass(frozen=True)
class Subject:
    binary: Path
    folder: Path
    variables: dict[str, str] = field(default_factory=dict)

    def with_variables(self, **variables: str) -> "Subject":
        return replace(self, variables=self.variables | variables)

    def on_disk(self, name: str) -> "Subject":
        return self.with_variables(DENYLENS_STORE=str(self.folder / name))

    def start(self, *words: object, wrapper: tuple[str, ...] = ()) -> subprocess.Popen[str]:
        variables = {"PATH": os.environ["PATH"], "STORAGE_EMULATOR_HOST": "http://127.0.0.1:1"} | self.variables
        command, pipe = [*wrapper, str(self.binary), *map(str, words)], subprocess.PIPE
        return subprocess.Popen(command, cwd=self.folder, env=variables, stdout=pipe, stderr=pipe, text=True)

    def run(self, *words: object, statuses: Collection[int] = (0,), wrapper: tuple[str, ...] = ()) -> Ended:
        with tempfile.NamedTemporaryFile("r") as usage:
            started = time.perf_counter()
            process = self.start(*words, wrapper=("time", "-qf", "%U %S %M", "-o", usage.name, *wrapper))
            out, err = process.communicate()
            user, system, peak_kib = map(float, usage.read().split())
        require(process.returncode in statuses and "panicked" not in err, f"{words} exits {process.returncode}: {err}")
        return Ended(process.returncode, out, err, time.perf_counter() - started, user + system, peak_kib * 1024 / 1e6)

    def sql(self, query: str, *flags: str) -> list[str]:
        """The rows, sorted."""
        return sorted(self.run("sql", query, "--format", "ndjson", *flags).out.splitlines())

    def content(self) -> list[list[str]]:
        return [self.sql(f"select * from {table}") for table in (*TABLES, "artifacts")]

    def runs(self) -> dict[str, dict[str, int]]:
        """For each stored run, how many rows it has in each table."""
        runs: dict[str, dict[str, int]] = {}
        for row in map(json.loads, self.sql(ROWS_BY_RUN)):
            runs.setdefault(row["run_id"], {})[row["name"]] = row["n"]
        return runs

    def make_runs(self, count: int, dice: random.Random, shape: Shape = SMALL, name: str = "runs") -> list[Path]:
        """The folder of each run, which is named for its id."""
        write_runs(self.folder / name, range(count), shape, dice.randrange(1 << 30))
        return sorted((self.folder / name / BUCKET / "logs").glob("*/*"))

    def undisturbed(self, *sources: object) -> "Subject":
        """A store of the same runs that met no stress."""
        other = self.on_disk("undisturbed")
        other.run("ingest", "--quiet", *sources)
        return other


def require_whole(found: dict[str, dict[str, int]], expected: dict[str, dict[str, int]]) -> None:
    broken = [run for run, rows in found.items() if rows != expected[run]]
    require(not broken, f"the runs {broken} are partly stored, or doubled")
