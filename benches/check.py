#!/usr/bin/env python3
"""Times `denylens check` on one manifest and on 10,000 made-up workloads, on one core.

Usage: benches/check.py target/release/denylens
"""

import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

WORKLOADS = 10_000
NAMESPACES = 200
SAMPLE = Path(__file__).parent.parent / "examples/shop.yaml"

DEPLOYMENT = """\
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {name}
  namespace: {namespace}
  labels:
    app.kubernetes.io/name: {name}
    app.kubernetes.io/part-of: shop
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: {name}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: {name}
    spec:
      serviceAccountName: {name}
      {of_pod}
      containers:
      - name: app
        image: registry.example.com/shop/{name}:1.0
        args: ["--port=8080", "--log-level=info"]
        env:
        - name: NAME
          value: {name}
        ports:
        - containerPort: 8080
        resources:
          requests:
            cpu: 100m
            memory: 128Mi
        securityContext:
          {of_container}
        volumeMounts:
        - name: settings
          mountPath: /etc/app
      volumes:
      - name: settings
        configMap:
          name: {name}
"""
ADMITTED = ("automountServiceAccountToken: true", "allowPrivilegeEscalation: false")
REFUSED = [
    ("hostNetwork: true", ADMITTED[1]),
    ("securityContext: {fsGroup: 1001}", "runAsUser: 1001"),
    (ADMITTED[0], "privileged: true"),
    (ADMITTED[0], "capabilities: {add: [NET_ADMIN]}"),
]


def write_workloads(path: Path, refused_share: float) -> None:
    dice = random.Random(1)
    with path.open("w") as out:
        for number in range(WORKLOADS):
            of_pod, of_container = dice.choice(REFUSED) if dice.random() < refused_share else ADMITTED
            name, namespace = f"app-{number}", f"team-{number % NAMESPACES}"
            out.write(DEPLOYMENT.format(name=name, namespace=namespace, of_pod=of_pod, of_container=of_container))


def run_once(command: list[str]) -> tuple[float, float]:
    """The seconds from start to exit, and the peak memory in MB."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1):
        sys.exit(f"{' '.join(command)} failed")
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6


def measure(title: str, command: list[str], repeats: int) -> None:
    seconds, megabytes = zip(*(run_once(command) for _ in range(repeats)), strict=True)
    print(f"| {title} | {statistics.median(seconds) * 1000:,.0f} ms | {max(megabytes):.0f} MB |")


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    check = [sys.argv[1], "check"]
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    print("| Input | Median time | Peak memory |\n|---|--:|--:|")
    measure("One manifest", [*check, str(SAMPLE)], 50)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "workloads.yaml"
        for share in (0.2, 1.0):
            write_workloads(path, share)
            measure(f"{WORKLOADS:,} workloads, {share:.0%} refused", [*check, str(path), "--format", "json"], 5)


if __name__ == "__main__":
    main()
