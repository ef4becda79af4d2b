"""Measures what a rerun and a tiny launch cost, beside a first run that has to compile.

Usage: python3 bench/startup/measure.py build/bin/warpwise
"""

import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SOURCE = Path(__file__).with_name("launches.cu")


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(warpwise: str, launches: int, repeats: int) -> tuple[float, float]:
    """The median CPU and wall seconds of a whole command, with all checks."""
    cpu, wall = [], []
    for _ in range(repeats):
        cpu_start, wall_start = cpu_seconds(), time.perf_counter()
        subprocess.run([warpwise, "run", SOURCE, "--", str(launches)], check=True, capture_output=True)
        cpu.append(cpu_seconds() - cpu_start)
        wall.append(time.perf_counter() - wall_start)
    return statistics.median(cpu), statistics.median(wall)


def main(warpwise: str) -> None:
    with tempfile.TemporaryDirectory() as cache:
        os.environ["WARPWISE_CACHE"] = cache
        results = {
            "first run": measure(warpwise, 1, repeats=1),
            "rerun": measure(warpwise, 1, repeats=11),
            "100000 launches": measure(warpwise, 100000, repeats=5),
        }
    print(f"{'':16}{'CPU s':>8}{'wall s':>8}  CPU / first run")
    for name, (cpu, wall) in results.items():
        print(f"{name:16}{cpu:8.3f}{wall:8.3f}  {cpu / results['first run'][0]:.3f}")


if __name__ == "__main__":
    main(sys.argv[1])
