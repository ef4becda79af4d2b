#!/usr/bin/env python3
"""Measures how time and memory grow with a program's count of launches, streams, buffers or copies.

Usage: bench/scale/growth.py build/bin/warpwise [PROGRAM...]
"""

import os
import subprocess
import sys
from pathlib import Path

# The smaller count of each. The larger is ten times that.
COUNTS = {
    "changing_launches": 10_000,
    "device_heap": 100_000,
    "live_managed": 3_000,
    "live_streams": 10_000,
    "pinned_pipeline": 10_000,
}
MOST_RATIO = 15


def measure(warpwise: str, program: str, count: int) -> tuple[float, float]:
    """The CPU seconds of a whole command, and the MiB of its largest process."""
    command = [warpwise, "run", str(Path(__file__).with_name(f"{program}.cu")), "--jobs", "1", "--", str(count)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{' '.join(command)} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main(warpwise: str, *programs: str) -> int:
    print(f"{'':20}{'count':>8}{'CPU s':>8}{'MiB':>6}{'count':>10}{'CPU s':>8}{'MiB':>6}{'ratio':>7}{'bytes each':>12}")
    worst = 0.0
    for program in programs or COUNTS:
        count = COUNTS[program]
        measure(warpwise, program, 1)  # Compiles it.
        few_seconds, few_mib = measure(warpwise, program, count)
        seconds, mib = measure(warpwise, program, 10 * count)
        worst = max(worst, seconds / few_seconds)
        print(
            f"{program:20}{count:8}{few_seconds:8.2f}{few_mib:6.0f}{10 * count:10}{seconds:8.2f}{mib:6.0f}"
            f"{seconds / few_seconds:7.1f}{(mib - few_mib) * 2**20 / (9 * count):12.0f}"
        )
    return int(worst > MOST_RATIO)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
