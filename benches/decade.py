"""Puts earlier years behind a store's one, by copying its files with their dates moved back.

An ingest of a million runs would take hours. The copies have only `runs` and `breakages`, which are all that a verdict
or a ranking can want of them.
"""

import json
import uuid
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import duckdb
import xxhash

YEAR = timedelta(days=365)
# A build id holds its time in milliseconds, above 22 other bits.
IDS_A_YEAR = int(YEAR.total_seconds()) * 1000 << 22


def add_earlier_years(store: Path, years: int) -> None:
    snapshot = json.loads((store / "snapshot.json").read_text())
    of_runs = [segment for segment in snapshot["segments"] if segment["family"] == "runs"]
    earlier = [moved_back(store, segment, back) for back in range(years, 0, -1) for segment in of_runs]
    snapshot["segments"], snapshot["version"] = earlier + snapshot["segments"], snapshot["version"] + 1
    for name in (f"log/{snapshot['version']:012}.json", "snapshot.json"):
        (store / name).write_text(json.dumps(snapshot))


def moved_back(store: Path, segment: dict[str, Any], years: int) -> dict[str, Any]:
    ids, days = years * IDS_A_YEAR, f"interval {years * YEAR.days} days"
    # The first twelve digits of an id are its time, which stays.
    own_id = segment["id"][:15] + str(uuid.uuid5(uuid.UUID(segment["id"]), str(years)))[15:]
    cut = f"strftime(strptime(right(payload, 17), '%Y-%m-%d-%H%M%S') - {days}, '%Y-%m-%d-%H%M%S')"
    payload = f"stream || '-' || {cut}"
    changes = {
        "runs": f"started_at - {days} as started_at, finished_at - {days} as finished_at, {payload} as payload",
        "breakages": f"first_seen - {days} as first_seen, last_seen - {days} as last_seen",
    }
    files = {}
    for table, change in changes.items():
        file, path = segment["files"][table], f"data/{table}/{own_id}.parquet"
        run_id = f"lpad((run_id::bigint - {ids})::varchar, 19, '0') as run_id"
        rows = f"select * replace ({run_id}, {change}) from '{store / file['path']}'"
        duckdb.execute(f"copy ({rows}) to '{store / path}' (compression zstd, row_group_size 16384)")
        body = (store / path).read_bytes()
        files[table] = file | {"path": path, "bytes": len(body), "checksum": xxhash.xxh3_64_hexdigest(body)}
    started = (datetime.fromisoformat(time) - years * YEAR for time in files["runs"]["started"])
    files["runs"]["started"] = [time.isoformat() for time in started]
    keys = {end: f"{int(segment[end]) - ids:019}" for end in ("first_key", "last_key")}
    return segment | keys | {"id": own_id, "files": files}
