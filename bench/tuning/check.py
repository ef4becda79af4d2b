"""Judges `warpwise time` and `warpwise tune` on a GPU, against event timing in the same run.

Usage: python3 bench/tuning/check.py build/bin/warpwise [CHECK...]
"""

import json
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
EXAMPLES = sorted((HERE.parents[1] / "examples").glob("*.cu"))
LARGE = str(2**26)

Launch = dict[str, Any]
Report = dict[str, Any]
Result = tuple[bool, str]


class Programs:
    """The test programs and the examples, built once."""

    def __init__(self, warpwise: str, folder: Path) -> None:
        self.warpwise = warpwise
        self.folder = folder
        with ThreadPoolExecutor() as pool:
            list(pool.map(self._build, [*HERE.glob("*.cu"), *EXAMPLES]))

    def _build(self, source: Path) -> None:
        subprocess.run(["nvcc", "-g", "-arch=native", source, "-o", self.folder / source.stem], check=True)

    def alone(self, name: str, *arguments: str) -> str:
        return subprocess.run([self.folder / name, *arguments], capture_output=True, text=True, check=True).stdout

    def _run(self, command: str, name: str, arguments: Sequence[str], options: Sequence[str]) -> tuple[str, Report]:
        report = self.folder / "report.json"
        line = [self.warpwise, command, str(self.folder / name), "--json", str(report), *options, "--", *arguments]
        output = subprocess.run(line, capture_output=True, text=True, check=True).stdout
        return output, json.loads(report.read_text())

    def under(self, command: str, name: str, *arguments: str) -> tuple[str, list[Launch]]:
        output, report = self._run(command, name, arguments, [])
        return output, report["launches"]

    def report(self, command: str, name: str, *arguments: str, options: Sequence[str] = ()) -> Report:
        return self._run(command, name, arguments, options)[1]


def time_agrees_with_events(programs: Programs) -> Result:
    events = [float(line) for line in programs.alone("events", "launches").split()]
    _, launches = programs.under("time", "events", "launches")
    warm = list(zip(events, launches))[3:]
    errors = [(launch["measured_ns"] / ns - 1, launch) for ns, launch in warm if ns > 100e3]
    error, launch = max(errors, key=lambda pair: abs(pair[0]))
    worst = f"{launch['kernel']} with {launch['block'][0]} threads"
    return abs(error) <= 0.1, f"the worst of {len(errors)} launches is off by {error:+.1%}: {worst}"


def tune_agrees_with_exhaustive_search(programs: Programs) -> Result:
    rows = [line.split() for line in programs.alone("events", "search").splitlines()]
    exhaustive = {int(threads): float(ns) for threads, ns in rows}
    start = time.monotonic()
    _, [launch] = programs.under("tune", "vector_add", "--n", LARGE, "--threads", "8")
    seconds = time.monotonic() - start
    threads = launch["best"]["block"][0]
    gain = launch["measured_ns"] / launch["best"]["measured_ns"]
    gap = exhaustive[threads] / min(exhaustive.values()) - 1
    holds = gain >= 10 and gap <= 0.03 and seconds < 30
    return holds, f"{threads} threads, {gain:.1f} times as fast, {gap:.1%} from the best, in {seconds:.1f} s"


def fixed_shapes_stay_right(programs: Programs) -> Result:
    _, [reduce, multiply] = programs.under("tune", "fixed_shapes")
    threads = reduce["best"]["block"][0]
    programs.alone("fixed_shapes", str(threads))  # Raises if the advice gives a wrong sum.
    faults = sum(shape["result"] == "faults" for launch in (reduce, multiply) for shape in launch["shapes"])
    holds = threads <= 256 and not multiply["change_advised"] and faults > 0
    return holds, f"{threads} threads for the reduction, {multiply['best']['block']} for the product, {faults} faults"


def examples_print_the_same(programs: Programs) -> Result:
    def untimed(output: str) -> str:
        return re.sub(r"[\d.]+ ms", "", output)

    names = [source.stem for source in EXAMPLES]
    changed = [name for name in names if untimed(programs.alone(name)) != untimed(programs.under("tune", name)[0])]
    return not changed, f"{len(names) - len(changed)} of {len(names)} {' '.join(changed)}"


def the_best_shape_is_kept(programs: Programs) -> Result:
    arguments = ["--n", str(2**24), "--threads"]
    _, [launch] = programs.under("tune", "vector_add", *arguments, "32")
    best = str(launch["best"]["block"][0])
    kept = sum(not programs.under("tune", "vector_add", *arguments, best)[1][0]["change_advised"] for _ in range(10))
    return kept >= 9, f"{best} threads kept in {kept} of 10 runs"


def no_launch_is_lost(programs: Programs) -> Result:
    # How many launches each case should have timed, and how many lost. A fault takes its whole graph's times with it.
    expected = {"graph": (3, 0), "thread": (3, 0), "thread_graph": (3, 0), "reset": (3, 0), "idle_nodes": (3, 0)}
    expected |= {"around_graph": (9, 0), "graph_fault": (0, 3), "graph_hang": (2, 1)}
    reports = {case: programs.report("time", "unwaited", case) for case in expected}
    counts = {case: (len(report["launches"]), report.get("lost_launches", 0)) for case, report in reports.items()}
    times = [launch["measured_ns"] for report in reports.values() for launch in report["launches"]]
    spread = max(times) / min(times)  # They all spin for equally long.
    figures = ", ".join(f"{case} {timed} + {lost}" for case, (timed, lost) in counts.items())
    return counts == expected and spread < 1.2, f"{figures}; the longest is {spread:.2f} times the shortest"


def replays_keep_the_cache_settings(programs: Programs) -> Result:
    def replay_ns(case: str, l2: str) -> float:
        options = ["--l2", l2, "--budget", "0.05"]
        return float(programs.report("tune", "cache_settings", case, options=options)["launches"][0]["measured_ns"])

    carve_out = replay_ns("least_l1", "warm") / replay_ns("most_l1", "warm")
    plain = replay_ns("no_window", "cold")
    launch, stream = (plain / replay_ns(case, "cold") for case in ("launch_window", "stream_window"))
    figures = f"L1 gains {carve_out:.2f} times, a launch's window {launch:.2f}, a stream's {stream:.2f}"
    return min(carve_out, launch, stream) > 1.1, figures


CHECKS: dict[str, Callable[[Programs], Result]] = {
    "time": time_agrees_with_events,
    "search": tune_agrees_with_exhaustive_search,
    "faults": fixed_shapes_stay_right,
    "output": examples_print_the_same,
    "noise": the_best_shape_is_kept,
    "lost": no_launch_is_lost,
    "cache": replays_keep_the_cache_settings,
}


def main() -> int:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        programs = Programs(sys.argv[1], Path(folder))
        for check in [CHECKS[name] for name in sys.argv[2:] or CHECKS]:
            holds, figures = check(programs)
            print(f"{'ok  ' if holds else 'FAIL'} {check.__name__.replace('_', ' ')}: {figures}", flush=True)
            failures += not holds
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
