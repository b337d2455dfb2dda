"""Made-up CI runs in a bucket's layout. The same seed gives the same bytes."""

import gzip
import json
import random
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

Json = dict[str, Any]

BUCKET = "bench"
FIRST_PAYLOAD = datetime(2025, 10, 1, tzinfo=UTC)
RELEASES = ("4.19", "4.20", "4.21", "4.22")
PLATFORMS = ("aws", "gcp", "azure", "metal", "vsphere")
RUNS_PER_PAYLOAD = 50
# With four streams this puts 100,000 runs into a year.
PAYLOAD_INTERVAL = timedelta(minutes=262)
NAMESPACES = 65
OPERATORS = 33
WORKLOADS = 100

PSA = (
    'violates PodSecurity "restricted:latest": allowPrivilegeEscalation != false (container "main" must set '
    'securityContext.allowPrivilegeEscalation=false), runAsNonRoot != true (pod or container "main" must set '
    "securityContext.runAsNonRoot=true)"
)
SCC = (
    "unable to validate against any security context constraint: [provider restricted-v2: .containers[0].runAsUser: "
    "Invalid value: 999: must be in the ranges: [1000620000, 1000629999], "
    + ", ".join(
        f'provider "{name}": Forbidden: not usable by user or serviceaccount'
        for name in ("anyuid", "restricted", "nonroot-v2", "nonroot", "hostnetwork-v2", "hostaccess", "privileged")
    )
    + "]"
)
CHATTER = (
    ("Pod", "Pulled", 'Container image "registry.example/release@sha256:{0}{0}" already present on machine'),
    ("Pod", "Scheduled", "Successfully assigned the pod to ip-10-0-{1}-7.ec2.internal"),
    ("Pod", "Created", "Created container: main"),
    ("Pod", "Started", "Started container main"),
    ("Pod", "AddedInterface", "Add eth0 [10.128.{1}.9/23] from ovn-kubernetes"),
    ("Pod", "Killing", "Stopping container main"),
    ("Pod", "Unhealthy", 'Readiness probe failed: Get "https://10.128.{1}.9:8443/readyz": connection refused'),
    ("Lease", "LeaderElection", "operator-{1}_{0} became leader"),
    (
        "Deployment",
        "OperatorStatusChanged",
        'Status changed: Progressing is now "revision {1} is being installed; {0}"',
    ),
    ("Deployment", "ConfigMapUpdated", "Updated ConfigMap/config-{1}: the key data.config.yaml is now {0}"),
)


@dataclass(frozen=True)
class Shape:
    """What a run holds. Each breakage is one workload, refused in so many events."""

    events: int
    pods: int
    breakages: tuple[int, int]
    sightings: int = 1
    gzipped: bool = False
    workloads: int = WORKLOADS
    # Of each release.
    jobs: int = 40


FULL_SIZE = Shape(events=10_000, pods=300, breakages=(0, 3))


def listing(items: Iterable[str]) -> str:
    return '{\n    "apiVersion": "v1",\n    "items": [\n' + ",\n".join(items) + '\n    ],\n    "kind": "List"\n}\n'


def item(value: Json) -> str:
    """An item of a list, as `oc get -o json` lays it out."""
    return " " * 8 + json.dumps(value, indent=4, sort_keys=True).replace("\n", "\n" + " " * 8)


@cache
def event_template(kind: str, reason: str) -> str:
    """Filling in a template is fifty times faster than encoding each event."""
    about = {"apiVersion": "v1", "kind": kind, "name": "%(name)s", "namespace": "%(namespace)s"}
    metadata = {"creationTimestamp": "%(time)s", "name": "%(name)s.%(uid).16s", "namespace": "%(namespace)s"}
    return item(
        {
            "apiVersion": "v1",
            "count": 1,
            "eventTime": None,
            "firstTimestamp": "%(time)s",
            "involvedObject": about
            | {"fieldPath": "spec.containers{main}", "resourceVersion": "8123", "uid": "%(of)s"},
            "kind": "Event",
            "lastTimestamp": "%(time)s",
            "message": "%(message)s",
            "metadata": metadata | {"resourceVersion": "%(version)s", "uid": "%(uid)s"},
            "reason": reason,
            "reportingComponent": "kubelet",
            "reportingInstance": "ip-10-0-17-7.us-east-2.compute.internal",
            "source": {"component": "kubelet", "host": "ip-10-0-17-7.us-east-2.compute.internal"},
            "type": "Warning" if reason in ("FailedCreate", "Unhealthy") else "Normal",
        }
    )


def namespace_of(workload: int) -> str:
    return f"openshift-component-{workload % NAMESPACES:02}"


def pod_spec(dice: random.Random, workload: int) -> Json:
    """One workload in ten uses the host's network."""

    def container(name: str) -> Json:
        return {
            "name": name,
            "image": f"registry.example/release@sha256:{dice.randbytes(32).hex()}",
            "env": [{"name": f"SETTING_{number}", "value": dice.randbytes(8).hex()} for number in range(28)],
            "volumeMounts": [{"mountPath": f"/var/run/{number}", "name": f"mount-{number}"} for number in range(14)],
            "ports": [{"containerPort": 8000 + workload}],
            "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
        }

    return {
        "containers": [container("main"), container("proxy")],
        "hostNetwork": workload % 10 == 0,
        "serviceAccountName": f"workload-{workload}",
        "volumes": [{"name": f"workload-{workload}-{kind}".lower(), kind: {}} for kind in ("configMap", "secret")],
    }


@cache
def cluster_files(pods: int, workloads: int, seed: int) -> dict[str, str]:
    """The files that are the same in every run."""
    dice, since = random.Random(seed), "2025-01-01T00:00:00Z"

    def placed(kind: str, workload: int, suffix: str, spec: Json) -> str:
        name = f"workload-{workload}{suffix}"
        metadata: Json = {"creationTimestamp": since, "name": name, "namespace": namespace_of(workload)}
        if kind != "Deployment":
            owner = {"kind": "ReplicaSet" if kind == "Pod" else "Deployment", "name": name.rpartition("-")[0]}
            metadata["ownerReferences"] = [owner | {"controller": True}]
        if kind == "Pod":
            metadata["annotations"] = {"openshift.io/scc": "restricted-v2" if workload % 10 else "hostnetwork-v2"}
        return item({"apiVersion": "v1", "kind": kind, "metadata": metadata, "spec": spec})

    def operator(number: int) -> str:
        conditions = [
            {
                "type": name,
                "status": "False",
                "reason": "AsExpected",
                "lastTransitionTime": since,
                "message": "All is well",
            }
            for name in ("Available", "Degraded", "Progressing", "Upgradeable")
        ]
        related = [{"name": namespace_of(number), "resource": "namespaces"}]
        related += [{"group": "rbac", "name": f"role-{role}", "resource": "clusterroles"} for role in range(25)]
        status = {"conditions": conditions, "relatedObjects": related}
        return item({"kind": "ClusterOperator", "metadata": {"name": f"operator-{number}"}, "status": status})

    def controllers(kind: str, suffix: str) -> str:
        return listing(placed(kind, n, suffix, {"template": {"spec": pod_spec(dice, n)}}) for n in range(workloads))

    def pod(number: int) -> str:
        return placed("Pod", number % workloads, f"-6d4cf56db6-{number:05}", pod_spec(dice, number % workloads))

    def namespace(number: int) -> str:
        ranges = {"openshift.io/sa.scc.uid-range": f"1000{number:02}0000/10000", "openshift.io/sa.scc.mcs": "s0:c9,c4"}
        labels = {"pod-security.kubernetes.io/enforce": "restricted" if number % 5 else "privileged"}
        metadata = {"name": namespace_of(number), "labels": labels, "annotations": ranges}
        return item({"kind": "Namespace", "metadata": metadata})

    return {
        "pods.json": listing(map(pod, range(pods))),
        "deployments.json": controllers("Deployment", ""),
        "replicasets.json": controllers("ReplicaSet", "-6d4cf56db6"),
        "clusteroperators.json": listing(map(operator, range(OPERATORS))),
        "namespaces.json": listing(map(namespace, range(NAMESPACES))),
    }


@cache
def release_images(payload: str) -> str:
    def tag(number: int) -> Json:
        commit = random.Random(f"{number} {payload if number % 20 == int(payload[-4:-2]) % 20 else ''}").randbytes(20)
        source = {"io.openshift.build.commit.id": commit.hex()}
        source["io.openshift.build.source-location"] = f"https://git.example/openshift/component-{number}"
        return {
            "name": f"component-{number}",
            "annotations": source,
            "from": {"name": f"release@sha256:{commit.hex()}"},
        }

    return json.dumps(
        {"metadata": {"name": payload}, "spec": {"tags": [tag(number) for number in range(140)]}}, indent=2
    )


def events_of(dice: random.Random, shape: Shape, start: datetime) -> tuple[list[str], list[int], int]:
    """A run's events, its blocked workloads, and how many of the events are denials."""
    stamps = [(start + timedelta(minutes=minute)).strftime("%Y-%m-%dT%H:%M:%SZ") for minute in range(20)]
    events: list[tuple[str, str]] = []

    def add(kind: str, reason: str, workload: int, message: str, time: str) -> None:
        suffix = {"ReplicaSet": "-6d4cf56db6", "Pod": "-6d4cf56db6-x7k2p"}.get(kind, "")
        values = {"name": f"workload-{workload}{suffix}", "namespace": namespace_of(workload), "time": time}
        values |= {"uid": dice.randbytes(18).hex(), "of": f"{workload:036}", "version": str(len(events))}
        events.append(
            (values["namespace"], event_template(kind, reason) % (values | {"message": json.dumps(message)[1:-1]}))
        )

    for _ in range(shape.events):
        kind, reason, message = dice.choice(CHATTER)
        text = message.format(dice.randbytes(16).hex(), dice.randrange(256))
        add(kind, reason, dice.randrange(WORKLOADS), text, dice.choice(stamps))
    refused = dice.sample(range(WORKLOADS), dice.randint(*shape.breakages))
    blocked = [workload for workload in refused if dice.random() < 0.01]
    for workload in refused:
        for attempt in range(shape.sightings):
            pod = f"workload-{workload}-6d4cf56db6-" + "".join(dice.choices("bcdfghjklmnpqrstvwxz", k=5))
            message = f'Error creating: pods "{pod}" is forbidden: {SCC if workload % 2 else PSA}'
            add("ReplicaSet", "FailedCreate", workload, message, stamps[attempt])
        if workload not in blocked:
            created = f"Created pod: workload-{workload}-6d4cf56db6-x7k2p"
            add("ReplicaSet", "SuccessfulCreate", workload, created, stamps[shape.sightings])
    events.sort(key=lambda event: event[0])
    return [text for _, text in events], blocked, len(refused) * shape.sightings


@lru_cache(maxsize=16)
def compressed(text: str) -> bytes:
    return gzip.compress(text.encode(), 6, mtime=0)


def write_runs(root: Path, numbers: Iterable[int], shape: Shape, seed: int) -> int:
    """Writes the runs of these numbers below `root`, and says how many denials they hold."""
    denials = 0
    for number in numbers:
        dice, (payload_number, slot) = random.Random(f"{seed} {number}"), divmod(number, RUNS_PER_PAYLOAD)
        release, cut = RELEASES[payload_number % len(RELEASES)], FIRST_PAYLOAD + payload_number * PAYLOAD_INTERVAL
        payload, start = f"{release}.0-0.nightly-{cut:%Y-%m-%d-%H%M%S}", cut + timedelta(seconds=slot + 1)
        suite = (payload_number // len(RELEASES) * RUNS_PER_PAYLOAD + slot) % shape.jobs
        test = f"e2e-{PLATFORMS[suite % len(PLATFORMS)]}-suite{suite}"
        job, seconds = f"periodic-ci-openshift-release-main-nightly-{release}-{test}", int(start.timestamp())
        events, blocked, count = events_of(dice, shape, start)
        denials += count
        gathered = {"events.json": listing(events)} | (
            cluster_files(shape.pods, shape.workloads, seed) if shape.pods else {}
        )
        if blocked:
            places = ({"name": f"workload-{n}-6d4cf56db6", "namespace": namespace_of(n)} for n in blocked)
            short = (item({"kind": "ReplicaSet", "metadata": place, "status": {"replicas": 0}}) for place in places)
            gathered["replicasets.json"] = listing(short)
        files = {f"artifacts/{test}/gather-extra/artifacts/{name}": text for name, text in gathered.items()}
        files["finished.json"] = json.dumps(
            {"timestamp": seconds + 7200, "result": "FAILURE" if blocked else "SUCCESS"}
        )
        annotations = {"release.openshift.io/tag": payload}
        files["prowjob.json"] = json.dumps({"metadata": {"annotations": annotations}, "spec": {"job": job}})
        if shape.pods or slot == 0:
            files["artifacts/release/artifacts/release-images-latest"] = release_images(payload)
        build_id = (seconds * 1000 - 1_288_834_974_657) << 22
        for name, text in files.items():
            path = root / BUCKET / "logs" / job / str(build_id) / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(compressed(text) if shape.gzipped else text.encode())
    return denials
