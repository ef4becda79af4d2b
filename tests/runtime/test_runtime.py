"""The runtime as programs see it: against recordings of the real one, against its library, and in unusual builds."""

import ctypes
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from building import HERE, NVCC, OURS, REAL, ROOT, recordings, run


def exports(library):
    listing = subprocess.check_output(["nm", "-D", "--defined-only", library], text=True)
    return {line.split()[-1].replace("@@", "@") for line in listing.splitlines() if line.split()[1] != "A"}


class Recorded(unittest.TestCase):
    maxDiff = None
    source = HERE / "recorded/scenarios.cu"

    def compare(self, expected, **environment):
        for name, output in expected.items():
            with self.subTest(name):
                done = run(self.source, "--", name, **environment)
                self.assertEqual(done.stdout, output, done.stderr)

    def test_every_scenario_prints_what_an_h100_printed(self):
        expected = recordings("h100.out")
        self.assertEqual(run(self.source).stdout.split(), sorted(expected))
        self.compare(expected)

    def test_the_rules_are_those_of_an_h100(self):
        # The card's place on its bus, and features that warpwise may lack.
        others = [33, 34, 44, 96, 103, 107, 110, 112, 114, *range(116, 120), *range(121, 126), *range(127, 130)]
        left_out = tuple(f"attribute.{number}:" for number in [*others, *range(139, 146)])
        printed, recorded = (
            [line for line in text.splitlines() if not line.startswith(left_out)]
            for text in (run(HERE / "recorded/rules.cu").stdout, (HERE / "recorded/rules.h100.out").read_text())
        )
        self.assertEqual(printed, recorded)

    @unittest.skipUnless("WARPWISE_NVCC_12" in os.environ, "WARPWISE_NVCC_12 does not name CUDA 12's nvcc")
    def test_so_does_a_build_with_cuda_12(self):
        expected = recordings("h100.out") | recordings("h100_cuda12.out")
        del expected["capture_mistakes"]  # There a refused launch does not end a capture.
        self.compare(expected, WARPWISE_NVCC=os.environ["WARPWISE_NVCC_12"])


class Library(unittest.TestCase):
    def test_every_function_of_the_real_library_links(self):
        ours = exports(OURS)
        self.assertEqual([name for name in exports(REAL) if not {name, name.split("@")[0]} & ours], [])

    @unittest.skipIf("WARPWISE_SANITIZED" in os.environ, "Python cannot load a sanitized library")
    def test_errors_have_the_real_names_and_texts(self):
        def texts(path):
            library = ctypes.CDLL(path)
            library.cudaGetErrorName.restype = library.cudaGetErrorString.restype = ctypes.c_char_p
            return [(library.cudaGetErrorName(code), library.cudaGetErrorString(code)) for code in range(-1, 1001)]

        self.assertEqual(texts(OURS), texts(REAL))

    def test_the_table_of_calls_is_current(self):
        subprocess.run([sys.executable, ROOT / "scripts/runtime_calls.py", "--check"], check=True)


class Builds(unittest.TestCase):
    def reach(self, wanted):
        return run(HERE / "builds/libraries.cu", "--nvcc=--default-stream=per-thread", "-lcuda", "--", wanted)

    def test_what_is_never_reached_is_no_obstacle_and_a_static_destructor_no_leak(self):
        done = self.reach("nothing")
        self.assertEqual((done.returncode, done.findings), (0, []), done.stderr)

    def test_what_we_lack_is_refused_by_name_and_line(self):
        for wanted, name, line in [("driver", "cuIpcCloseMemHandle", 20), ("interprocess", "cudaIpcGetMemHandle", 21)]:
            done = self.reach(wanted)
            self.assertEqual((done.returncode, done.stdout), (125, "started\n"))
            self.assertRegex(done.stderr, rf"(?s){name}.*libraries.cu:{line}")

    def test_per_thread_default_streams_are_not_ordered(self):
        self.assertEqual([finding["kind"] for finding in self.reach("two_threads").findings], ["missing-sync"])

    def test_relocatable_code_from_several_sources(self):
        done = run("-rdc=true", "-DWITH_MAIN", HERE / "builds/library.cu", HERE / "builds/scaled.cu")
        self.assertEqual((done.returncode, done.findings), (121, []), done.stderr)

    def test_relocatable_code_in_a_library_that_is_loaded_twice(self):
        with tempfile.TemporaryDirectory() as folder:
            library, host = Path(folder) / "libapply.so", Path(folder) / "host"
            flags = ["-shared", "-Xcompiler=-fPIC", "-rdc=true", "-arch=sm_90", "-lineinfo", "-cudart=shared"]
            sources = [HERE / "builds/library.cu", HERE / "builds/scaled.cu"]
            (Path(folder) / "libcudart.so").symlink_to(REAL)
            subprocess.run([NVCC, *flags, *sources, f"-L{folder}", f"-L{REAL.parent}", "-o", library], check=True)
            subprocess.run(["cc", HERE / "builds/host.c", "-o", host], check=True)
            right = run("/usr/bin/env", "--", host, library, "last_result", "4")
            self.assertEqual((right.returncode, right.stdout), (0, "121\n121\n"), right.stderr)
            overrun = run("/usr/bin/env", "--", host, library, "last_result", "5").findings[0]
            self.assertEqual((overrun["kind"], overrun["locations"][0]["line"]), ("out-of-bounds", 5))
