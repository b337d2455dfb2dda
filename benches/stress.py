#!/usr/bin/env python3
"""Puts a denylens binary under stress, and stops at the first promise that it breaks. A seed gives the same input.

Every trial needs Linux and GNU time; `kills` and `failures` also need `minio` on PATH, and `cluster` a binary that was
built with that feature. Use a release build for `limits` and `growth`. All traffic stays on loopback.
"""

import argparse
import random
import tempfile
from pathlib import Path

from trials import cluster, crowd, failures, growth, kills, limits, network
from trials.subject import Subject


def main() -> None:
    modules = (kills, failures, crowd, network, cluster, limits, growth)
    trials = {module.__name__.removeprefix("trials."): module.run for module in modules}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=Path)
    parser.add_argument("trials", nargs="*", metavar="|".join(trials), help="the trials to run; by default all")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    for name in options.trials or trials:
        with tempfile.TemporaryDirectory() as folder:
            print(f"{name}:", flush=True)
            trials[name](Subject(options.binary.resolve(), Path(folder)), random.Random(options.seed))


if __name__ == "__main__":
    main()
