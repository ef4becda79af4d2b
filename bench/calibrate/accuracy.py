"""Compares the time model and the counters with what an H100 measured. Needs no GPU.

Exits with 1 if the model misses its targets.
"""

import argparse
import csv
import json
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
MOST_MEDIAN_ERROR = 0.25
LEAST_WITHIN_TWO = 0.9
MOST_SWEEP_ERROR = 0.25
MOST_LANES_ERROR = 0.05
QUICK_ELEMENTS = 1 << 20

Launch = dict[str, Any]


def recorded(name: str) -> list[dict[str, str]]:
    with (HERE / "recorded" / name).open(newline="") as file:
        return list(csv.DictReader(file))


def predict(warpwise: str, source: Path, *arguments: str) -> list[Launch]:
    command = [warpwise, "run", str(source), "-std=c++17", "--checks", "none", "--json", "-", "--", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(done.stderr)
    launches: list[Launch] = json.loads(done.stdout)["launches"]
    return launches


def compare(name: str, launch: Launch, row: dict[str, str], remark: str = "") -> float:
    """Prints one line, and returns the predicted time over the measured one."""
    predicted: float = launch["predicted_ns"]
    measured = float(row["measured_ns"])
    figures = f"{measured / 1e3:10.1f} {predicted / 1e3:10.1f} {predicted / measured - 1:+6.0%}"
    print(f"{name:24} {figures}  {launch['limited_by']:18}{remark}".rstrip())
    return predicted / measured


def differing_counters(launch: Launch, row: dict[str, str]) -> list[str]:
    return [
        f"{name} {value:.7g}, not {row[name]}"
        for name, value in launch["counters"].items()
        if name in row and abs(value - float(row[name])) > (MOST_LANES_ERROR * value if name == "active_lanes" else 0)
    ]


def check_held_out(warpwise: str) -> bool:
    launches = {launch["kernel"]: launch for launch in predict(warpwise, HERE / "held_out.cu")}
    ratios = []
    agreeing = 0
    for row in recorded("held_out.h100.csv"):
        launch = launches[row["kernel"]]
        differences = differing_counters(launch, row)
        agreeing += not differences
        ratios.append(compare(row["kernel"], launch, row, "; ".join(differences)))
    median_error = statistics.median(abs(ratio - 1) for ratio in ratios)
    within_two = sum(0.5 <= ratio <= 2 for ratio in ratios)
    print(f"{len(ratios)} kernels: median error {median_error:.0%}, {within_two} within a factor of 2")
    print(f"All counters agree with Nsight Compute's for {agreeing}\n")
    return median_error <= MOST_MEDIAN_ERROR and within_two >= LEAST_WITHIN_TWO * len(ratios)


def check_sweep(warpwise: str, quick: bool) -> bool:
    errors = []
    for row in recorded("sweep.h100.csv"):
        if quick and int(row["elements"]) > QUICK_ELEMENTS:
            continue
        source = HERE.parent.parent / "examples" / "vector_add.cu"
        (launch,) = predict(warpwise, source, "--n", row["elements"], "--threads", row["threads"])
        errors.append(abs(compare(f"add {row['elements']} by {row['threads']}", launch, row) - 1))
    print(f"Block-size sweep: largest error {max(errors):.0%}")
    return max(errors) <= MOST_SWEEP_ERROR


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("warpwise", help="the command to judge")
    parser.add_argument("--quick", action="store_true", help="leave out the sweep over 2^26 elements")
    given = parser.parse_args()
    print(f"{'kernel':24} {'measured':>10} {'predicted':>10} {'error':>6}  limited by (times in microseconds)")
    return 0 if all([check_held_out(given.warpwise), check_sweep(given.warpwise, given.quick)]) else 1


if __name__ == "__main__":
    sys.exit(main())
