#!/usr/bin/env python3
"""Measures a release build of denylens beside its peers, and checks that they find the same denials.

It needs Linux, GNU time, ripgrep, and Python's duckdb and xxhash.
`year` also needs about 2 GB of disk and a quarter of an hour.
"""

import argparse
import json
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import duckdb
from decade import add_earlier_years
from generate import BUCKET, FULL_SIZE, Shape, write_runs
from must_gather import write_must_gather
from serve import serving

PROJECT = Path(__file__).resolve().parents[1]
JOBS = f"gs://{BUCKET}/logs/periodic-*"
PHRASES = "violates PodSecurity|unable to validate against any security context"
EVENT_FIELDS: dict[str, dict[str, object]] = {
    "the messages alone": {"message": "VARCHAR"},
    "the messages with their counts and objects": {
        "message": "VARCHAR",
        "count": "BIGINT",
        "involvedObject": {"kind": "VARCHAR", "namespace": "VARCHAR", "name": "VARCHAR"},
    },
}
ROUNDS = 5
YEAR_SHAPE = Shape(events=1, pods=0, breakages=(10, 10), sightings=5)
YEAR_RUNS, YEAR_CHUNK = 100_000, 5_000
LAST_WEEK = "2026-09-23"


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    peak_mb: float = 0
    output: str = ""


def run(*words: object, **variables: str) -> Cost:
    """GNU time gives the peak memory, because a child of Python would start at Python's own."""
    with tempfile.NamedTemporaryFile("r") as peak, tempfile.TemporaryFile("w+") as output:
        command = ["time", "-f", "%M", "-o", peak.name, *map(str, words)]
        started = time.perf_counter()
        child = subprocess.Popen(command, stdout=output, env=os.environ | variables)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - started
        if status:
            raise SystemExit(f"{words[0]} failed")
        output.seek(0)
        return Cost(seconds, usage.ru_utime + usage.ru_stime, int(peak.read()) * 1024 / 1e6, output.read())


def in_duckdb(query: str) -> Cost:
    started, cpu = time.perf_counter(), time.process_time()
    rows = duckdb.execute(query).fetchall()
    return Cost(time.perf_counter() - started, time.process_time() - cpu, output=json.dumps(rows))


def best(work: Callable[[], Cost]) -> Cost:
    costs = [work() for _ in range(ROUNDS)]
    return replace(min(costs, key=lambda cost: cost.seconds), cpu_seconds=min(cost.cpu_seconds for cost in costs))


def require_equal(what: str, *answers: object) -> None:
    if any(answer != answers[0] for answer in answers):
        raise SystemExit(f"{what} differ: {answers}")


class Bench:
    def __init__(self, folder: Path, seed: int, binary: Path | None) -> None:
        self.folder, self.store, self.seed = folder, folder / "store", seed
        self.binary = binary or self.programs["denylens"]

    @cached_property
    def programs(self) -> dict[str, str]:
        build = ["cargo", "bench", "--locked", "--no-run", "--message-format=json-render-diagnostics"]
        built = map(json.loads, subprocess.check_output(build, cwd=PROJECT, text=True).splitlines())
        return {line["target"]["name"]: line["executable"] for line in built if line.get("executable")}

    def generate(self, numbers: range, shape: Shape) -> tuple[Path, int]:
        root = self.folder / "runs"
        shutil.rmtree(root, ignore_errors=True)
        return root, write_runs(root, numbers, shape, self.seed)

    def denylens(self, *words: object, endpoint: str = "http://127.0.0.1:1", cores: str = "0,1") -> Cost:
        command = ("taskset", "-c", cores, self.binary, *words)
        return run(*command, DENYLENS_STORE=str(self.store), STORAGE_EMULATOR_HOST=endpoint)

    def ingest_afresh(self, *words: object, **options: str) -> Cost:
        shutil.rmtree(self.store, ignore_errors=True)
        return self.denylens("ingest", "--quiet", *words, **options)

    def count(self, table: str) -> int:
        return int(self.denylens("sql", f"select count(*) from {table}", "--format", "csv").output.split()[-1])

    def store_mb(self) -> float:
        tables = json.loads((self.store / "snapshot.json").read_text())["tables"]
        return sum((self.store / name).stat().st_size for names in tables.values() for name in names) / 1e6

    def describe(self, ingest: Cost) -> None:
        cost = f"{ingest.cpu_seconds:.2f} s of CPU, {ingest.peak_mb:.0f} MB at peak"
        print(f"  ingest: {cost}, a store of {self.store_mb():.2f} MB")


def denials_query(root: Path, fields: dict[str, object]) -> str:
    events = f"json_transform(content, '{json.dumps({'items': [fields]})}').items"
    denials = f"list_filter({events}, lambda event: regexp_matches(event.message, '{PHRASES}'))"
    return f"select unnest({denials}) from read_text('{root}/**/events.json')"


def local(bench: Bench) -> None:
    root, planted = bench.generate(range(48), FULL_SIZE)
    sizes = {path: path.stat().st_size / 1e6 for path in root.rglob("*") if path.is_file()}
    events_mb = sum(size for path, size in sizes.items() if path.name == "events.json")
    print(f"48 full-size runs: {sum(sizes.values()):.0f} MB, of which {events_mb:.0f} MB are events")
    ducks = {task: best(partial(in_duckdb, denials_query(root, fields))) for task, fields in EVENT_FIELDS.items()}
    search = best(lambda: run("rg", "--no-filename", "-c", PHRASES, "-g", "events.json", root))
    search_all = best(lambda: run("rg", "-c", PHRASES, root))
    one_core, ours = best(lambda: bench.ingest_afresh(root, cores="0")), best(lambda: bench.ingest_afresh(root))
    found = [bench.count("denials"), sum(map(int, search.output.split()))]
    found += [len(json.loads(duck.output)) for duck in ducks.values()]
    require_equal("the denials that were planted, and found by denylens, DuckDB and ripgrep", planted, *found)
    bench.describe(ours)
    for task, duck in ducks.items():
        print(f"  DuckDB, {task}: {duck.cpu_seconds:.2f} s; ours is {duck.cpu_seconds / ours.cpu_seconds:.1f}x as fast")
    for name, peer in (("the events", search), ("all files", search_all)):
        print(
            f"  ripgrep over {name}: {peer.cpu_seconds:.2f} s; ours is {ours.cpu_seconds / peer.cpu_seconds:.1f}x that"
        )
    print(f"  one core {one_core.seconds:.2f} s, two {ours.seconds:.2f} s: {one_core.seconds / ours.seconds:.2f}x")


def must_gather(bench: Bench) -> None:
    root, shape = bench.folder / "must-gather", Shape(events=50_000, pods=3000, breakages=(3, 3), workloads=1000)
    planted = write_must_gather(root, shape, bench.seed)
    cost = best(lambda: bench.ingest_afresh(root, cores="0"))
    require_equal("the denials that were planted and found", planted, bench.count("denials"))
    megabytes = sum(path.stat().st_size for path in root.rglob("*.yaml")) / 1e6
    print(f"a must-gather with {megabytes:.0f} MB of YAML, on one core: {megabytes / cost.cpu_seconds:.0f} MB/s")


def memory(bench: Bench) -> None:
    larger = replace(FULL_SIZE, events=10 * FULL_SIZE.events, pods=10 * FULL_SIZE.pods)
    for name, runs, shape in (
        ("24 runs", 24, FULL_SIZE),
        ("240 runs", 240, FULL_SIZE),
        ("24 of 10x the size", 24, larger),
    ):
        print(f"peak memory for {name}: {bench.ingest_afresh(bench.generate(range(runs), shape)[0]).peak_mb:.0f} MB")


def http(bench: Bench) -> None:
    root, planted = bench.generate(range(200), replace(FULL_SIZE, gzipped=True))
    with serving(root) as server:
        ours = best(lambda: bench.ingest_afresh(JOBS, endpoint=server.url))
        fetched = [path for path in dict.fromkeys(server.downloads) if path.is_file()]
    require_equal("the denials that were planted and found", planted, bench.count("denials"))
    inflating = best(lambda: run(bench.programs["inflate"], *fetched)).cpu_seconds
    print(f"200 gzipped runs over HTTP: {sum(path.stat().st_size for path in fetched) / 1e6:.0f} MB fetched")
    bench.describe(ours)
    print(f"  only inflating: {inflating:.2f} s; denylens takes {ours.cpu_seconds / inflating:.2f}x that")
    for concurrency in (16, 64):
        with serving(root, delay=0.05) as server:
            cost = bench.ingest_afresh(JOBS, "--concurrency", concurrency, endpoint=server.url)
        print(
            f"  at 50 ms a request and --concurrency {concurrency}: {cost.seconds:.1f} s, {cost.peak_mb:.0f} MB at peak"
        )
    query = "select run_id from runs except select run_id from denials limit 1"
    clean = bench.denylens("sql", query, "--format", "csv").output.split()[-1]
    names = sorted(path.name for path in server.downloads if clean in path.parts)
    print(
        f"  a run without denials: {sum(clean in prefix for prefix in server.listings)} listings, and {' '.join(names)}"
    )


def store_a_year(bench: Bench) -> None:
    if not bench.store.exists() or bench.count("runs") < YEAR_RUNS:
        shutil.rmtree(bench.store, ignore_errors=True)
        for start in range(0, YEAR_RUNS, YEAR_CHUNK):
            bench.denylens("ingest", "--quiet", bench.generate(range(start, start + YEAR_CHUNK), YEAR_SHAPE)[0])


def year(bench: Bench) -> None:
    shape, runs, chunk = YEAR_SHAPE, YEAR_RUNS, YEAR_CHUNK
    store_a_year(bench)
    counts = ", ".join(f"{bench.count(table):,} {table}" for table in ("runs", "breakages", "denials"))
    print(f"a store of {counts}: {bench.store_mb():.0f} MB")
    with serving(bench.generate(range(runs - chunk, runs), shape)[0]) as server:
        again = bench.denylens("ingest", "--quiet", JOBS, endpoint=server.url)
    requests = f"{len(server.listings)} listings, {len(server.downloads)} downloads"
    print(f"  an ingest of {chunk:,} stored runs: {again.cpu_seconds:.2f} s of CPU, {requests}")
    ranking = best(lambda: bench.denylens("rank", "namespaces", "--limit", 0, "--format", "json"))
    tables = json.loads((bench.store / "snapshot.json").read_text())["tables"]
    breakages, all_runs = (
        f"read_parquet({[str(bench.store / name) for name in tables[t]]})" for t in ("breakages", "runs")
    )
    query = f"""
        select namespace, count(*) filter (blocked), count(*) filter (healed), count(*),
               count(*) filter (result = 'failure'), epoch(max(started_at))
        from (select namespace, run_id, bool_or(outcome = 'blocked') as blocked, bool_or(outcome = 'healed') as healed
              from {breakages}
              where mode = 'enforce' and outcome <> 'expected' and mechanism in ('psa', 'scc', 'psp', 'kubelet')
              group by all)
        join {all_runs} using (run_id) group by 1 order by 2 desc, 4 desc, 1"""
    duck = best(lambda: in_duckdb(query))
    ours = [list(row.values())[:4] for row in json.loads(ranking.output)]
    require_equal("the rankings", ours, [row[:4] for row in json.loads(duck.output)])
    print(f"  rank: {ranking.seconds:.2f} s, {ranking.seconds / duck.seconds:.1f}x DuckDB's {duck.seconds:.2f} s")
    page = bench.folder / "report.html"
    for words in (("rank", "namespaces", "--since", LAST_WEEK), ("regressions",), ("report", "--output", page)):
        cost = best(partial(bench.denylens, *words))
        print(f"  {' '.join(map(str, words[:3]))}: {cost.seconds:.2f} s, {cost.peak_mb:.0f} MB at peak")
    bench.denylens("report", "--since", "2026-08-20", "--output", page)
    reported = bench.count("runs where started_at >= '2026-08-20'")
    print(f"  the report of {reported:,} runs: {page.stat().st_size / 1e6:.2f} MB")


def decade(bench: Bench) -> None:
    """The same recent weeks with one year behind them, and with ten."""
    store_a_year(bench)
    longer = Bench(bench.folder / "decade", bench.seed, Path(bench.binary))
    if not longer.store.exists():
        shutil.copytree(bench.store, longer.store)
        add_earlier_years(longer.store, 9)
    print(f"a store of {longer.count('runs'):,} runs, against {bench.count('runs'):,}")
    week, page = ("--since", LAST_WEEK), ("--output", bench.folder / "report.html")
    for words in (("regressions",), ("regressions", *week), ("rank", "namespaces", *week), ("report", *week, *page)):
        one, ten = (best(partial(each.denylens, *words)) for each in (bench, longer))
        figures = f"{ten.seconds:.2f} s and {ten.peak_mb:.0f} MB, {ten.seconds / one.seconds:.1f}x {one.seconds:.2f} s"
        print(f"  {' '.join(map(str, words[:3]))}: {figures}")


def forecast(bench: Bench) -> None:
    """Adds the runs of 300 jobs to the year's store, so it comes after `year`."""
    store_a_year(bench)
    shape, runs = Shape(events=1, pods=400, breakages=(0, 0), gzipped=True, workloads=400, jobs=75), 400
    bench.denylens("ingest", "--quiet", bench.generate(range(YEAR_RUNS, YEAR_RUNS + runs), shape)[0])
    bench.denylens("store", "compact")
    tables = json.loads((bench.store / "snapshot.json").read_text())["tables"]
    kilobytes = sum((bench.store / name).stat().st_size for name in tables["workloads"]) / 1e3
    print(f"{bench.count('workloads'):,} workloads of {runs} runs take {kilobytes / runs:.1f} kB a run")
    for flags in (("--default-level", "restricted"), ("--level", "restricted")):
        cost = best(partial(bench.denylens, "forecast", *flags))
        print(f"  forecast {' '.join(flags)}: {cost.seconds:.2f} s, {cost.peak_mb:.0f} MB at peak")
        print(f"    {cost.output.splitlines()[0]}")


def grammar(bench: Bench) -> None:
    print(run(bench.programs["grammar"]).output, end="")


def main() -> None:
    parts = {part.__name__: part for part in (local, must_gather, memory, http, grammar, year, decade, forecast)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="|".join(parts), help="the parts to run; by default all")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="work in this folder, and leave the last runs and store there")
    parser.add_argument("--binary", type=Path, help="measure this denylens, and not one built from the checkout")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options.keep or Path(scratch), options.seed, options.binary)
        for name in options.parts or parts:
            parts[name](bench)


if __name__ == "__main__":
    main()
