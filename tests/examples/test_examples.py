"""Each example prints what it printed on an H100, and gets the findings that it is there to show."""

import json
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
WARPWISE = Path(os.environ["WARPWISE_BUILD"]) / "bin" / "warpwise"


def without_timings(text):
    return re.sub(r"[\d.]+ ms", "", text)


class ExamplesTest(unittest.TestCase):
    def run_example(self, name, *arguments):
        """Returns the output, the findings other than advice, and the status."""
        with tempfile.TemporaryDirectory() as folder:
            report = Path(folder) / "report.json"
            command = [WARPWISE, "run", HERE.parent.parent / "examples" / f"{name}.cu", "--json", report]
            done = subprocess.run([*command, "--", *arguments], capture_output=True, text=True, check=False)
            self.assertNotEqual(done.returncode, 125, done.stderr)
            findings = [each for each in json.loads(report.read_text())["findings"] if "predicted_gain_ns" not in each]
        return done.stdout, findings, done.returncode

    def check(self, name, kinds, status=0):
        output, findings, actual_status = self.run_example(name)
        self.assertEqual(without_timings(output), without_timings((HERE / f"{name}.h100.out").read_text()))
        self.assertEqual([finding["kind"] for finding in findings], kinds)
        self.assertEqual(actual_status, status)
        return findings

    def test_vector_add(self):
        self.check("vector_add", [])

    def test_vector_add_with_one_thread(self):
        _, (finding,), status = self.run_example("vector_add", "--blocks", "1", "--threads", "1")
        self.assertEqual((finding["kind"], status), ("unwritten-output", 1))
        self.assertIn("99999 of 100000", finding["message"])

    def test_vector_add_refuses_bad_options(self):
        for arguments in [["--threads"], ["--threads", "0"], ["--n", "1e3"], ["--size", "4"]]:
            self.assertEqual(self.run_example("vector_add", *arguments), ("", [], 2))

    def test_launch_shape(self):
        (finding,) = self.check("launch_shape", ["invalid-launch"], status=1)
        self.assertIn("allows 1024", finding["message"])

    def test_thread_lifetimes(self):
        self.check("thread_lifetimes", [])

    def test_dot(self):
        (finding,) = self.check("dot", ["rounded-output"])
        self.assertEqual(finding["severity"], "note")

    def test_saxpy(self):
        self.check("saxpy", [])
