"""A made-up must-gather: a run's events, pods and workloads as YAML, in a folder for each namespace."""

import json
import random
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from generate import FIRST_PAYLOAD, Json, Shape, cluster_files, events_of

FILES = {"Event": "core/events", "Pod": "core/pods", "Deployment": "apps/deployments", "ReplicaSet": "apps/replicasets"}
PLAIN = re.compile(r"[A-Za-z/][^:#]*(:[^ :#][^:#]*)*")


def scalar(value: object) -> str:
    if not isinstance(value, str) or value[:1].isdigit():
        return json.dumps(value)
    return value if PLAIN.fullmatch(value) else "'" + value.replace("'", "''") + "'"


def yaml_lines(value: object) -> Iterator[str]:
    """Block style, as `oc get -o yaml` writes it."""
    if isinstance(value, list):
        for entry in value:
            yield from ("- " + line if number == 0 else "  " + line for number, line in enumerate(yaml_lines(entry)))
    elif isinstance(value, dict):
        for key, inner in sorted(value.items()):
            if inner and isinstance(inner, list | dict):
                yield f"{key}:"
                yield from ("  " * isinstance(inner, dict) + line for line in yaml_lines(inner))
            else:
                yield f"{key}: {scalar(inner)}"
    else:
        yield scalar(value)


def write_must_gather(root: Path, shape: Shape, seed: int) -> int:
    """Says how many denials it holds."""
    events, _, denials = events_of(random.Random(seed), shape, FIRST_PAYLOAD)
    lists = (json.loads(text)["items"] for text in cluster_files(shape.pods, shape.workloads, seed).values())
    by_path: dict[Path, list[Json]] = defaultdict(list)
    for item in [*map(json.loads, events), *(item for items in lists for item in items if item["kind"] in FILES)]:
        by_path[root / "namespaces" / item["metadata"]["namespace"] / f"{FILES[item['kind']]}.yaml"].append(item)
    for path, items in by_path.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        listing = {"apiVersion": "v1", "items": items, "kind": items[0]["kind"] + "List"}
        path.write_text("---\n" + "".join(line + "\n" for line in yaml_lines(listing)))
    return denials
