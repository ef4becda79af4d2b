"""`warpwise time` and `warpwise tune` from the outside, with a fake driver and a program on a simulated GPU."""

import csv
import io
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

BUILD = Path(os.environ["WARPWISE_BUILD"])
FAKES = BUILD / "tests" / "gpu"


class Commands(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="with space ")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def warpwise(self, command, *options, threads=8, program=FAKES / "fake_program", gpus="0"):
        arguments = ["--", "--threads", str(threads)] if threads else []
        return subprocess.run(
            [BUILD / "bin" / "warpwise", command, program, *options, *arguments],
            input="1000\n",
            capture_output=True,
            encoding="utf-8",
            cwd=self.folder,
            env={**os.environ, "LD_LIBRARY_PATH": str(FAKES), "CUDA_VISIBLE_DEVICES": gpus},
            timeout=120,
        )

    def test_without_a_gpu_both_point_to_run(self):
        for command in ("time", "tune"):
            result = self.warpwise(command, gpus="")
            self.assertEqual(result.returncode, 125)
            self.assertIn("`warpwise run` needs no GPU", result.stderr)

    def test_a_program_that_never_uses_the_gpu_is_no_success(self):
        result = self.warpwise("time", program="true")
        self.assertEqual(result.returncode, 125)
        self.assertIn("did not use the GPU", result.stderr)

    def test_time_keeps_the_programs_output_apart_from_json(self):
        result = self.warpwise("time", "--json", "-")
        [launch] = json.loads(result.stdout)["launches"]
        self.assertEqual((launch["kernel"], launch["block"], launch["measured_ns"]), ("fill", [8, 1, 1], 125000))
        self.assertTrue(result.stderr.startswith("2000\n"))

    def test_tune_prints_once_and_leaves_whole_files_although_it_restarts(self):
        result = self.warpwise("tune", "--json", "report.json")
        self.assertEqual((result.returncode, result.stdout), (0, "2000\n"))
        self.assertEqual((self.folder / "sum.txt").read_text(), "2000")
        [launch] = json.loads((self.folder / "report.json").read_text())["launches"]
        self.assertEqual((launch["best"]["grid"], launch["best"]["block"]), ([8, 1, 1], [128, 1, 1]))
        self.assertIn("faults", [shape["result"] for shape in launch["shapes"]])

    def test_a_sweep_goes_on_past_a_variant_that_fails(self):
        result = self.warpwise("time", "--arg", "threads=8,512,64", "--csv", "-", threads=None)
        self.assertEqual(result.returncode, 0)
        self.assertEqual(
            [row["variant"] for row in csv.DictReader(io.StringIO(result.stdout))], ["threads=8", "threads=64"]
        )
        self.assertIn("exit status 3", result.stderr)
        self.assertIn("threads=64 is 8.00 times as fast as threads=8", result.stderr)

    def test_a_sweep_fails_if_no_variant_works(self):
        self.assertEqual(self.warpwise("time", "--arg", "threads=512,1024", threads=None).returncode, 3)

    def test_a_comparison_fails_only_on_request_and_may_replace_its_own_file(self):
        self.warpwise("time", "--json", "old.json", threads=16)
        compare = ["time", "--compare", "old.json"]
        self.assertEqual(self.warpwise(*compare, "--fail-slower", "10").returncode, 1)
        self.assertEqual(self.warpwise(*compare, "--fail-slower", "150").returncode, 0)
        result = self.warpwise(*compare, "--json", "old.json")
        self.assertEqual(result.returncode, 0)
        self.assertRegex(result.stderr, r"\+100.0% +slower")

    def test_dropped_records_are_counted_and_not_called_failures(self):
        result = self.warpwise("time", "--json", "old.json", threads=1)
        report = json.loads((self.folder / "old.json").read_text())
        self.assertEqual((result.returncode, report["dropped_launches"]), (0, 3))
        self.assertIn("the times leave out 3 launches", result.stderr)
        self.assertNotIn("failed", result.stderr)
        self.assertEqual(self.warpwise("time", "--compare", "old.json", "--fail-slower", "10", threads=1).returncode, 1)

    def test_bad_options_are_named(self):
        for *line, message in [
            ("time", "--compare", "missing.json", "cannot read missing.json"),
            ("time", "--compare", ".", "cannot use ."),
            ("time", "--compare", str(FAKES / "fake_program"), "it is not JSON"),
            ("time", "--fail-slower", "5", "needs --compare"),
            ("time", "--define", "TILE=8,16", "already built"),
            ("tune", "--tolerance", "5", "is not below 1"),
            ("tune", "--l2", "tepid", "neither cold nor warm"),
            ("tune", "--kernel", "blur", "no kernel that ran has `blur`"),
        ]:
            with self.subTest(line):
                result = self.warpwise(*line)
                self.assertEqual(result.returncode, 125)
                self.assertIn(message, result.stderr)
