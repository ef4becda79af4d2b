"""Compares the time model, the counters and the advice with what an H100 measured. Needs no GPU.

Exits with 1 if a piece of advice does not keep its promise, or if a figure is worse than docs/performance.md says.
"""

import argparse
import csv
import json
import re
import statistics
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
MOST_LANES_ERROR = 0.05
QUICK_ELEMENTS = 1 << 20
QUICK_PRODUCT = "128x128/n128/stages1/alone"  # Its warps wait the most.
SPEED_KINDS = (
    "uncoalesced,bank-conflict,constant-serialized,divergence,partial-warp,small-blocks,low-occupancy,tail,"
    "spill,low-reuse,narrow-access,slow-double"
)
LADDER = ["uncoalesced/product", "low-reuse/product", "low-reuse/tiled_product"]

Launch = dict[str, Any]


def holds(row: str, *figures: tuple[str, float]) -> bool:
    """Whether each figure is as good as the number that its pattern finds in a row of the documented table.

    A number before a percent sign is an error, and any other a count or a gain.
    """
    page = (ROOT / "docs" / "performance.md").read_text()
    line = next((line for line in page.splitlines() if line.startswith("|") and row in line), "")
    good = True
    for pattern, figure in figures:
        found = re.search(pattern.replace("N", r"(\d+)"), line)
        is_error = "%" in pattern
        if not found or (round(100 * figure) > int(found[1]) if is_error else round(figure) < int(found[1])):
            shown = pattern.replace("N", f"{100 * figure if is_error else figure:.0f}")
            print(f"docs/performance.md no longer holds: its row on {row} should say '{shown}'")
            good = False
    return good


def recorded(name: str) -> list[dict[str, str]]:
    with (HERE / "recorded" / name).open(newline="") as file:
        return list(csv.DictReader(file))


def report_on(
    warpwise: str, source: Path, *arguments: str, checks: str = "none", device: str = "h100", more: Sequence[str] = ()
) -> Any:
    options = ["-std=c++17", "--checks", checks, "--device", device, "--json", "-", *more]
    command = [warpwise, "run", str(source), *options, "--", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(done.stderr)
    return json.loads(done.stdout)


def predict(warpwise: str, source: Path, *arguments: str) -> list[Launch]:
    launches: list[Launch] = report_on(warpwise, source, *arguments)["launches"]
    return launches


def compare(name: str, launch: Launch, row: dict[str, str], remark: str = "") -> float:
    """Prints one line, and returns the predicted time over the measured one."""
    predicted: float = launch["predicted_ns"]
    measured = float(row["measured_ns"])
    figures = f"{measured / 1e3:10.1f} {predicted / 1e3:10.1f} {predicted / measured - 1:+6.0%}"
    print(f"{name:34} {figures}  {launch['limited_by']:18}{remark}".rstrip())
    return predicted / measured


def differing_counters(launch: Launch, row: dict[str, str]) -> list[str]:
    return [
        f"{name} {value:.7g}, not {row[name]}"
        for name, value in launch["counters"].items()
        if name in row and abs(value - float(row[name])) > (MOST_LANES_ERROR * value if name == "active_lanes" else 0)
    ]


def summarise(row: str, ratios: list[float]) -> bool:
    median_error = statistics.median(abs(ratio - 1) for ratio in ratios)
    within_two = sum(0.5 <= ratio <= 2 for ratio in ratios)
    print(f"{len(ratios)} launches: median error {median_error:.0%}, {within_two} within a factor of 2\n")
    return holds(row, ("Median error N%", median_error), ("N within a factor of 2", within_two))


def check_held_out(warpwise: str) -> bool:
    launches = {launch["kernel"]: launch for launch in predict(warpwise, HERE / "held_out.cu")}
    ratios = []
    agreeing = 0
    for row in recorded("held_out.h100.csv"):
        launch = launches[row["kernel"]]
        differences = differing_counters(launch, row)
        agreeing += not differences
        ratios.append(compare(row["kernel"], launch, row, "; ".join(differences)))
    print(f"All counters agree with Nsight Compute's for {agreeing}")
    return all([summarise("`held_out.cu`", ratios), holds("Nsight Compute", ("Equal for N", agreeing))])


def check_h200(warpwise: str) -> bool:
    report = report_on(warpwise, HERE / "held_out.cu", device="h200")
    rows = zip(report["launches"], recorded("held_out.h200.csv"))
    return summarise("on an H200", [compare(row["kernel"], launch, row) for launch, row in rows])


def check_probes(warpwise: str) -> bool:
    rows = zip(predict(warpwise, HERE / "probes.cu"), recorded("probes.h100.csv"))
    return summarise("`probes.cu`", [compare(row["kernel"], launch, row) for launch, row in rows])


def check_products(warpwise: str, card: str, quick: bool) -> bool:
    rows = [row for row in recorded(f"products.{card}.csv") if not quick or row["kernel"] == QUICK_PRODUCT]
    names, more = [row["kernel"] for row in rows], ["-arch=sm_90a", "-lcuda", "--sample"]
    launches = report_on(warpwise, HERE / "products.cu", *names, device=card, more=more)["launches"]
    error = max(abs(compare(row["kernel"], launch, row) - 1) for launch, row in zip(launches, rows))
    print(f"Pipelined products on an {card.upper()}: largest error {error:.0%}\n")
    return holds("in `products.cu`", (f"N% on an {card.upper()}", error))


def check_sweep(warpwise: str, quick: bool) -> bool:
    errors = []
    for row in recorded("sweep.h100.csv"):
        if quick and int(row["elements"]) > QUICK_ELEMENTS:
            continue
        source = ROOT / "examples" / "vector_add.cu"
        (launch,) = predict(warpwise, source, "--n", row["elements"], "--threads", row["threads"])
        errors.append(abs(compare(f"add {row['elements']} by {row['threads']}", launch, row) - 1))
    print(f"Block-size sweep: largest error {max(errors):.0%}\n")
    return holds("`vector_add`", ("Largest error N%", max(errors)))


def keeps_promise(warpwise: str, pair: str, gain_ns: float) -> bool:
    """Whether the pair's kind is the first note on its slow kernel, and promises about what the H100 gained."""
    kind = pair.split("/")[0]
    notes = report_on(warpwise, HERE / "pairs.cu", f"{pair}/before", checks=SPEED_KINDS)["findings"]
    promised_ns = sum(note["predicted_gain_ns"] for note in notes if note["kind"] == kind)
    is_first = bool(notes) and notes[0]["kind"] == kind
    remark = "" if is_first else "not the first note"
    print(f"{pair:34} {gain_ns / 1e3:10.1f} {promised_ns / 1e3:10.1f} {promised_ns / gain_ns - 1:+6.0%}  {remark}")
    return is_first and gain_ns > 0 and 0.5 <= promised_ns / gain_ns <= 2


def check_pairs(warpwise: str, quick: bool) -> bool:
    times = {row["kernel"]: float(row["measured_ns"]) for row in recorded("pairs.h100.csv")}
    pairs = [name.removesuffix("/before") for name in times if name.endswith("/before")]
    if quick:
        pairs = list({pair.split("/")[0]: pair for pair in pairs}.values())
    print(f"{'advice':34} {'gain':>10} {'promised':>10}")
    kept = sum(keeps_promise(warpwise, pair, times[f"{pair}/before"] - times[f"{pair}/after"]) for pair in pairs)
    print(f"{kept} of {len(pairs)} promises are within a factor of 2")
    climb = times[f"{LADDER[0]}/before"] / times[f"{LADDER[-1]}/after"]
    documented = [holds("first note", ("N times as fast", climb)), quick or holds("`pairs.cu`", ("All N", kept))]
    return kept == len(pairs) and all(documented)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("warpwise", help="the command to judge")
    parser.add_argument("--quick", action="store_true", help="leave out the slow and the repetitive cases")
    given = parser.parse_args()
    print(f"{'kernel':34} {'measured':>10} {'predicted':>10} {'error':>6}  limited by (times in microseconds)")
    verdicts = [
        check_held_out(given.warpwise),
        given.quick or check_h200(given.warpwise),
        given.quick or check_probes(given.warpwise),
        check_products(given.warpwise, "h100", given.quick),
        given.quick or check_products(given.warpwise, "h200", given.quick),
        check_sweep(given.warpwise, given.quick),
        check_pairs(given.warpwise, given.quick),
    ]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
