"""Measures what replaying and --sample save, each beside the same work done in full.

Usage: python3 bench/large/savings.py build/bin/warpwise
"""

import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

SOURCE = Path(__file__).with_name("programs.cu")
RUNS = 3


@dataclass
class Run:
    cpu_seconds: float
    engine_seconds: float
    predicted_ns: float


def run(warpwise: str, name: str, size: int, repeats: int, *options: str) -> Run:
    with tempfile.NamedTemporaryFile(suffix=".json") as report:
        command = [warpwise, "run", str(SOURCE), "--jobs=1", "--json", report.name, *options]
        child = subprocess.Popen(
            [*command, "--", name, str(size), str(repeats)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(child.pid, 0)
        if status != 0:
            raise SystemExit(f"{command} failed on {name}")
        launches = json.load(report)["launches"]
    engine_seconds = sum(launch["engine_cpu_seconds"] * launch["count"] for launch in launches)
    return Run(usage.ru_utime + usage.ru_stime, engine_seconds, launches[0]["predicted_ns"])


def fastest(warpwise: str, name: str, size: int, repeats: int, *options: str) -> Run:
    return min((run(warpwise, name, size, repeats, *options) for _ in range(RUNS)), key=lambda one: one.cpu_seconds)


def replay(warpwise: str) -> None:
    once, often = (fastest(warpwise, "naive", 512, repeats) for repeats in (1, 1000))
    print(f"1000 naive products of 512 cost {often.cpu_seconds / once.cpu_seconds:.2f} times one")
    for name in ("add", "clear-and-add"):
        replayed = fastest(warpwise, name, 1 << 22, 200).engine_seconds / 200
        ran = fastest(warpwise, name, 1 << 22, 10, "--no-replay").engine_seconds / 10
        print(f"{name}: a launch of 200 costs {replayed / ran:.3f} of one that is run")


def sample(warpwise: str) -> None:
    for name in ("naive", "tiled", "tensor"):
        full, part = (run(warpwise, name, 1024, 1, *options) for options in ([], ["--sample"]))
        large = run(warpwise, name, 4096, 1, "--sample")
        print(
            f"{name}: at 1024, --sample takes {part.engine_seconds / full.engine_seconds:.2f} of the time and predicts "
            f"{part.predicted_ns / full.predicted_ns:.3f} of the full run; "
            f"at 4096 it takes {large.engine_seconds:.2f} s"
        )


if __name__ == "__main__":
    replay(sys.argv[1])
    sample(sys.argv[1])
