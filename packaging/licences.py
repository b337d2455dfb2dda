"""Prints the licences and notices of the crates that the binary for a target is built from, each text once."""

import json
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

NOTICE_NAME = re.compile(r"(un)?licen[cs]e|copying|copyright|notice", re.IGNORECASE)


def cargo(*words: str) -> str:
    return subprocess.check_output(["cargo", *words, "--locked"], text=True)


def linked_crates(target: str) -> list[dict[str, Any]]:
    tree = cargo("tree", "--target", target, "--edges", "normal,no-proc-macro", "--prefix", "none")
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}
    crates = json.loads(cargo("metadata", "--format-version", "1", "--filter-platform", target))["packages"]
    return [crate for crate in crates if crate["source"] and (crate["name"], "v" + crate["version"]) in linked]


def notices(crate: dict[str, Any]) -> list[str]:
    """Those below the crate's top folder are of the C libraries that it carries."""
    files = sorted(Path(crate["manifest_path"]).parent.rglob("*"))
    wanted = [file for file in files if NOTICE_NAME.match(file.name) and file.is_file()]
    wanted = [file for file in wanted if file.suffix not in (".go", ".py", ".rs", ".sh")]
    # A library that offers the GPL also offers a permissive licence, or uses it only for scripts that are not linked.
    texts = [file.read_text("utf-8", errors="replace").strip() for file in wanted if "GPL" not in file.name]
    texts = [text for text in texts if not text.startswith("GNU GENERAL PUBLIC LICENSE")]
    if not texts and not crate["license"]:
        raise SystemExit(f"{crate['name']} states no licence")
    authors = ", ".join(crate["authors"]) or "its authors"
    return texts or [f"By {authors}, under {crate['license']}. The crate carries no copy of that licence."]


def main() -> None:
    users: dict[str, list[str]] = {}
    for crate in linked_crates(sys.argv[1]):
        for text in dict.fromkeys(notices(crate)):
            users.setdefault(text, []).append(f"{crate['name']} {crate['version']} ({crate['license']})")
    print("denylens is built with Rust's standard library (MIT OR Apache-2.0) and the crates below.")
    for text, crates in users.items():
        print("\n" + "=" * 80, *crates, "-" * 80, text, sep="\n")


if __name__ == "__main__":
    main()
