#!/usr/bin/env python3
"""Measures the engine on typical kernels and beside PoCL and Oclgrind, and prints the ratios."""

import argparse
import json
import os
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import geometric_mean

HERE = Path(__file__).resolve().parent
APPLICATIONS = ["histogram", "stencil", "sort", "search", "nbody"]
# Oclgrind would need eight minutes for all of the work, so it gets a part: the divisor, and what part that is.
OCLGRIND_PARTS = {"add": (8, 8), "matmul": (4, 64), "dot": (32, 32), "loop": (64, 64)}


@dataclass
class Run:
    kernel_seconds: Counter[str]
    warp_instructions: Counter[str]
    wall_seconds: float
    peak_mib: float


@dataclass
class Bench:
    warpwise: Path
    applications: Path
    repeats: int
    baseline: Path | None = None

    def run(self, program: Path, arguments: list[str], checks: bool = True, jobs: int = 1) -> Run:
        with tempfile.NamedTemporaryFile(suffix=".json") as report:
            options = ["--json", report.name, "--jobs", str(jobs)] + ([] if checks else ["--checks", "none"])
            command = [str(self.warpwise), "run", *options, str(program), "--", *arguments]
            start = time.perf_counter()
            child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            _, status, usage = os.wait4(child.pid, 0)
            wall = time.perf_counter() - start
            if status != 0:
                raise SystemExit(f"{command} failed")
            seconds: Counter[str] = Counter()
            instructions: Counter[str] = Counter()
            for launch in json.load(report)["launches"]:
                seconds[launch["kernel"]] += launch["engine_cpu_seconds"]
                instructions[launch["kernel"]] += launch["count"] * launch["counters"]["warp_instructions"]
        return Run(seconds, instructions, wall, usage.ru_maxrss / 1024)

    def best(self, program: Path, arguments: list[str], checks: bool = True) -> dict[str, float]:
        runs = [self.run(program, arguments, checks).kernel_seconds for _ in range(self.repeats)]
        return {kernel: min(run[kernel] for run in runs) for kernel in runs[0]}

    def application_seconds(self, name: str, checks: bool = True, scale: int = 1) -> float:
        return sum(self.best(self.applications, [name, str(scale)], checks).values())


def typical(bench: Bench) -> None:
    program = HERE / "typical.cu"
    instructions = bench.run(program, []).warp_instructions
    checked, plain = (bench.best(program, [], checks) for checks in (True, False))
    columns = {
        "million warp instructions a second": {name: instructions[name] / checked[name] / 1e6 for name in checked},
        "all checks / no checks": {name: checked[name] / plain[name] for name in checked},
    }
    if bench.baseline:
        before = replace(bench, warpwise=bench.baseline).best(program, [])
        columns["times as fast as the baseline"] = {name: before[name] / checked[name] for name in checked}
    print(f"| Kernel | {' | '.join(columns)} |\n|---|{'---|' * len(columns)}")
    for name in checked:
        print(f"| {name.split('::')[-1]} | {' | '.join(f'{column[name]:.1f}' for column in columns.values())} |")
    print(f"| geometric mean | {' | '.join(f'{geometric_mean(column.values()):.1f}' for column in columns.values())} |")


def peers(bench: Bench) -> None:
    checked, plain = (bench.best(HERE / "workloads.cu", [], checks) for checks in (True, False))
    with tempfile.TemporaryDirectory() as folder:
        twins = str(Path(folder) / "twins")
        subprocess.run(["c++", "-O2", str(HERE / "twins.cpp"), "-lOpenCL", "-o", twins], check=True)

        def twin(prefix: list[str], kernel: str, divisor: int, launches: int) -> float:
            command = [*prefix, twins, str(HERE / "twins.cl"), kernel, str(divisor), str(launches)]
            return float(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)

        pocl = {kernel: twin([], kernel, 1, 11) for kernel in OCLGRIND_PARTS}
        oclgrind = {
            kernel: part * twin(["oclgrind", "--data-races", "--uninitialized"], kernel, divisor, 1)
            for kernel, (divisor, part) in OCLGRIND_PARTS.items()
        }
    print("| CPU ms | no checks | PoCL | ratio | all checks | Oclgrind | times faster |")
    print("|---|---|---|---|---|---|---|")
    columns = [plain, pocl, checked, oclgrind]
    rows = {kernel: [column[kernel] for column in columns] for kernel in OCLGRIND_PARTS}
    rows["geometric mean"] = [geometric_mean(column.values()) for column in columns]
    for name, (a, b, c, d) in rows.items():
        print(f"| {name} | {1e3 * a:.1f} | {1e3 * b:.1f} | {a / b:.2f} | {1e3 * c:.1f} | {1e3 * d:.0f} | {d / c:.0f} |")


def checks(bench: Bench) -> None:
    print("| CPU ms | no checks | all checks | ratio |\n|---|---|---|---|")
    for name in APPLICATIONS:
        plain, checked = bench.application_seconds(name, False), bench.application_seconds(name)
        print(f"| {name} | {1e3 * plain:.1f} | {1e3 * checked:.1f} | {checked / plain:.2f} |")


def growth(bench: Bench) -> None:
    print("| Ten times the data | time | memory |\n|---|---|---|")
    for name in ["histogram", "stencil", "sort", "search", "scale"]:
        small, large = (bench.application_seconds(name, scale=scale) for scale in (2, 20))
        little, much = (bench.run(bench.applications, [name, scale]).peak_mib for scale in ("2", "20"))
        print(f"| {name} | {large / small:.1f} | {much / little:.1f} |")
    for label, arguments in [("1 GiB updated in place", ["scale", "256"]), ("40 GiB untouched", ["untouched", "40"])]:
        print(f"{label}: {bench.run(bench.applications, arguments).peak_mib:.0f} MiB")


def cores(bench: Bench) -> None:
    available = len(os.sched_getaffinity(0))
    arguments = ["nbody", "8"]
    alone = bench.run(bench.applications, arguments).wall_seconds
    print(f"1 core: {alone:.2f} s")
    for jobs in sorted({min(2, available), available}):
        print(
            f"{jobs} cores: {alone / bench.run(bench.applications, arguments, jobs=jobs).wall_seconds:.2f} times faster"
        )


def main() -> None:
    sections: dict[str, Callable[[Bench], None]] = {f.__name__: f for f in (typical, peers, checks, growth, cores)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"any of {', '.join(sections)}; default: all")
    parser.add_argument("--warpwise", type=Path, default=HERE.parents[1] / "build/bin/warpwise")
    parser.add_argument("--baseline", type=Path, help="another build of warpwise to compare the typical kernels with")
    parser.add_argument("--repeats", type=int, default=5, help="the fastest of so many runs counts")
    options = parser.parse_args()
    if unknown := set(options.sections) - set(sections):
        parser.error(f"no such section: {', '.join(sorted(unknown))}")
    bench = Bench(options.warpwise, HERE / "applications.cu", options.repeats, options.baseline)
    bench.run(bench.applications, ["untouched"])  # Compiles it, which no figure should include.
    for name in options.sections or sections:
        sections[name](bench)
        print(flush=True)


if __name__ == "__main__":
    main()
