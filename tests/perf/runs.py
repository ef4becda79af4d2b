"""Runs programs under warpwise for the tests in this folder."""

import json
import os
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
EXAMPLES = HERE.parent.parent / "examples"
PAIRS = HERE.parent.parent / "bench" / "calibrate" / "pairs.cu"
WARPWISE = Path(os.environ["WARPWISE_BUILD"]) / "bin" / "warpwise"
SPEED_KINDS = (
    "divergence,uncoalesced,bank-conflict,constant-serialized,partial-warp,low-occupancy,small-blocks,"
    "dead-kernel,watchdog"
)
ALL_SPEED_KINDS = SPEED_KINDS + ",spill,low-reuse,narrow-access,slow-double,tail"


Entry = dict[str, Any]


@dataclass
class Run:
    status: int
    output: str
    text: str
    findings: list[Entry]
    launches: list[Entry]

    def kinds(self, kernel: str) -> set[str]:
        return {finding["kind"] for finding in self.findings if finding["kernel"] == kernel}

    def finding(self, kind: str, kernel: str) -> Entry:
        (found,) = [each for each in self.findings if (each["kind"], each["kernel"]) == (kind, kernel)]
        return found

    def times(self) -> list[float]:
        return [launch["predicted_ns"] for launch in self.launches]


def run(source: Path, *arguments: object, options: Sequence[object] = (), checks: str = SPEED_KINDS) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "report.json"
        command = [WARPWISE, "run", source, "--checks", checks, "--json", path, *options, "--", *arguments]
        done = subprocess.run([str(word) for word in command], capture_output=True, text=True, check=False)
        assert done.returncode != 125, done.stderr
        report = json.loads(path.read_text())
    return Run(done.returncode, done.stdout, done.stderr, report["findings"], report["launches"])


def source_line(finding: Entry) -> str:
    place = finding["locations"][0]
    return Path(place["file"]).read_text().split("\n")[int(place["line"]) - 1]
