"""What the tests of the runtime and the driver share."""

import json
import os
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
ROOT = HERE.parent.parent
BUILD = Path(os.environ["WARPWISE_BUILD"])
NVCC = os.environ["WARPWISE_NVCC"]
OURS = BUILD / "lib/warpwise/libcudart.so.13"
REAL = Path(NVCC).resolve().parent.parent / "lib/libcudart.so.13"
REAL = REAL if REAL.exists() else REAL.parent.parent / "lib64" / REAL.name


@dataclass
class Done:
    returncode: int
    stdout: str
    stderr: str
    findings: list[dict[str, Any]]


def run(*words: Any, **environment: str) -> Done:
    with tempfile.NamedTemporaryFile("r") as report:
        command: list[Any] = [BUILD / "bin/warpwise", "run", "--json", report.name, *words]
        done = subprocess.run(command, capture_output=True, text=True, check=False, env=os.environ | environment)
        findings = json.loads(Path(report.name).read_text() or "{}").get("findings")
    return Done(done.returncode, done.stdout, done.stderr, findings)


def recordings(name: str) -> dict[str, str]:
    parts = re.split(r"^== (\w+)\n", (HERE / "recorded" / name).read_text(), flags=re.MULTILINE)
    return dict(zip(parts[1::2], parts[2::2]))
