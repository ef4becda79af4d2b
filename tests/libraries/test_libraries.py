"""cuBLAS, cuFFT and cuRAND against an H100's answers, and the libraries that we lack."""

import os
import re
import subprocess
import sys
import unittest
from pathlib import Path

HERE = Path(__file__).parent
ROOT = HERE.parent.parent
BUILD = Path(os.environ["WARPWISE_BUILD"])
TOOLKIT = Path(os.environ["WARPWISE_NVCC"]).parent.parent
DIGEST = re.compile(r"((\w+) (\w+): -?\d+) ~ (\S+) of (\S+)")


def run(*words):
    return subprocess.run([BUILD / "bin/warpwise", "run", *words], capture_output=True, text=True, check=False)


def bound(call, types):
    """As docs/libraries.md states them."""
    if set(types) & set("HT"):
        return 1e-3
    if "S" in types:
        return 1e-6
    if "D" in types:
        return 1e-8 if call.startswith("curand") else 1e-13
    return 0


class Recorded(unittest.TestCase):
    def expect_line(self, line, recorded):
        ours, theirs = DIGEST.fullmatch(line), DIGEST.fullmatch(recorded)
        if not (ours and theirs and ours[1] == theirs[1]):
            return self.assertEqual(line, recorded)
        allowed = bound(theirs[2], theirs[3]) * float(theirs[5])
        return self.assertAlmostEqual(float(ours[4]), float(theirs[4]), delta=allowed, msg=recorded)

    def test_every_scenario_answers_as_an_h100_did(self):
        program = [HERE / "recorded/libraries.cpp", "-std=c++20", "-lcublas", "-lcublasLt", "-lcufft", "-lcurand"]
        parts = re.split(r"^== (\w+)\n", (HERE / "recorded/h100.out").read_text(), flags=re.MULTILINE)
        self.assertEqual(run(*program).stdout.split(), parts[1::2])
        for name, recorded in zip(parts[1::2], parts[2::2]):
            with self.subTest(name):
                done = run(*program, "--jobs", "3", "--", name)
                self.assertEqual(done.returncode, 1 if name.startswith("mistakes") else 0, done.stderr)
                self.assertEqual(len(done.stdout.splitlines()), len(recorded.splitlines()))
                for line, expected in zip(done.stdout.splitlines(), recorded.splitlines()):
                    self.expect_line(line, expected)


class Coverage(unittest.TestCase):
    def test_every_function_of_the_headers_links(self):
        for library, headers in (("cublas", "cublas*.h"), ("cufft", "cufft*.h")):
            text = "".join(path.read_text() for path in (TOOLKIT / "include").glob(headers))
            declared = set(re.findall(rf"\b({library}[A-Z]\w+)\s*\(", text))
            real, ours = (
                set(re.findall(r" [TW] (\w+)", subprocess.check_output(["nm", "-D", *paths], text=True)))
                for paths in (
                    (TOOLKIT / "lib64").glob(f"lib{library}*.so"),
                    [BUILD / f"lib/warpwise/libwarpwise_{library}.so"],
                )
            )
            self.assertGreater(len(declared & real), 40)
            self.assertEqual(declared & real - ours, set())

    def test_the_manual_lists_the_calls(self):
        subprocess.run([sys.executable, ROOT / "scripts/library_calls.py", BUILD, "--check"], check=True)

    def test_other_libraries_make_handles_and_are_refused_by_name(self):
        program = [HERE / "closed.cpp", "-lcusparse", "-lcusolver"]
        done = run(*program)
        self.assertEqual((done.returncode, done.stdout), (0, "base 1\n"), done.stderr)
        done = run(*program, "--", "compute")
        self.assertEqual(done.returncode, 125)
        self.assertIn("cuSPARSE (cusparseXcoo2csr)", done.stderr)
        self.assertRegex(done.stderr, r"closed\.cpp:15: .*cusparseXcoo2csr")
