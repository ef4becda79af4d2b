"""What the tests of the command share."""

import json
import os
import resource
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ["WARPWISE_BUILD"])
WARPWISE = BUILD / "bin/warpwise"
NVCC = os.environ["WARPWISE_NVCC"]
MISTAKES = HERE / "mistakes.cu"

# Every command of these tests must do with this much. A sanitizer reserves terabytes, so it cannot.
IS_CAPPED = "WARPWISE_SANITIZED" not in os.environ
if IS_CAPPED:
    resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))

Result = subprocess.CompletedProcess[str]


def line_of(tag: str) -> int:
    return next(number for number, line in enumerate(MISTAKES.read_text().split("\n"), 1) if line.endswith(f"[{tag}]"))


def run(*command: Any, **options: Any) -> Result:
    return subprocess.run([str(word) for word in command], capture_output=True, text=True, check=False, **options)


def warpwise(*arguments: Any, **options: Any) -> Result:
    return run(WARPWISE, *arguments, **options)


def mistake_command(name: str, *options: Any) -> list[Any]:
    """Run from HERE, every such command shares one compile."""
    return [WARPWISE, "run", MISTAKES.name, *options, "--", *name.split()]


def mistake(name: str, *options: Any, **process_options: Any) -> Result:
    return run(*mistake_command(name, *options), cwd=HERE, **process_options)


def alarms(result: Result) -> list[tuple[str, str, int]]:
    """The kind, file and line of each error and warning of a run with `--json -`."""
    return [
        (finding["kind"], finding["locations"][0]["file"], finding["locations"][0]["line"])
        for finding in json.loads(result.stdout)["findings"]
        if finding["severity"] != "note"
    ]


class CommandTest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(tempfile.mkdtemp()).resolve()
        self.addCleanup(shutil.rmtree, self.folder)

    def write(self, name: str, content: "str | bytes") -> Path:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def run_here(self, *arguments: Any) -> Result:
        """`warpwise run` in the test's folder, with a cache of its own."""
        return warpwise(
            "run", *arguments, cwd=self.folder, env=os.environ | {"WARPWISE_CACHE": str(self.folder / "cache")}
        )

    def expect(self, result: Result, status: int, *phrases: str) -> None:
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        for phrase in phrases:
            self.assertIn(phrase, result.stderr)

    def expect_refusal(self, result: Result, *phrases: str) -> None:
        self.expect(result, 125, *phrases)
        self.assertEqual(result.stderr.count("warpwise: error:"), 1, result.stderr)
