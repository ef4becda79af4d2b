"""What the advice says, and the figures beside a launch. bench/calibrate/accuracy.py holds the gains to the H100's."""

import json
import tempfile
import unittest
from pathlib import Path

from runs import ALL_SPEED_KINDS, EXAMPLES, HERE, PAIRS, run

ADVICE = HERE / "advice.cu"


def run_pair(case):
    return run(PAIRS, case, options=["-std=c++17"], checks=ALL_SPEED_KINDS)


class HelpTest(unittest.TestCase):
    def test_the_first_note_names_the_change_that_the_pair_makes(self):
        for pair, words in {
            "uncoalesced/product": r"load from `a` .*swap x and y",
            "uncoalesced/transpose": r"store to `out` .*tile in shared memory",
            "bank-conflict/transpose": r"`tile` .*by one element, from 32 to 33",
            "bank-conflict/wide": r"by 16 bytes, from 64 elements to 68",
            "bank-conflict/one_row": r"within one row.*neighbouring elements",
            "low-reuse/product": r"32 x 32 tile",
            "low-reuse/tiled_product": r"4 x 4 results",
            "spill/bounds": r"`__launch_bounds__\(256\)`.*spills nothing",
            "spill/array": r"#pragma unroll",
            "low-occupancy/registers": r"`__launch_bounds__\(256, 4\)`.*without spilling",
        }.items():
            with self.subTest(pair):
                note = run_pair(f"{pair}/before").findings[0]
                self.assertEqual(note["kind"], pair.split("/")[0])
                self.assertRegex(f"{note['message']} {note['help']}", words)

    def test_mended_kernels_get_no_note(self):
        for pair in ["spill/bounds", "bank-conflict/wide", "narrow-access/bytes", "slow-double/literals"]:
            self.assertEqual(run_pair(f"{pair}/after").findings, [], pair)

    def test_half_warps_get_a_reason_and_no_promise(self):
        result = run(EXAMPLES / "vector_add.cu", "--threads", 16, options=["--device", "GeForce 8600M GT"])
        self.assertNotIn("partial-warp", result.kinds("add"))
        self.assertIn("cost what blocks of 32 do", result.text)


class LaunchTest(unittest.TestCase):
    def test_lanes_that_have_left_are_not_active(self):
        (launch,) = run(ADVICE, "third").launches
        self.assertAlmostEqual(launch["counters"]["active_lanes"], 21.89, delta=0.5)  # As Nsight Compute has it.

    def test_rates_are_the_work_over_the_time(self):
        result = run_pair("low-reuse/tiled_product/after")
        (launch,) = result.launches
        seconds = launch["predicted_ns"] / 1e9
        self.assertAlmostEqual(launch["flops"] * seconds / (2 * 1024 * 1024 * 128), 1)
        self.assertAlmostEqual(launch["bytes_per_second"] * seconds / (4 * 1024 * (1024 + 2 * 128)), 1)
        self.assertAlmostEqual(launch["peak_share"], launch["flops"] / (132 * 128 * 2 * 1.98e9))
        self.assertRegex(result.text, "FLOP/s +bytes/s +of peak")

    def test_what_the_model_leaves_out_makes_a_lower_bound(self):
        result = run(ADVICE, "unmodelled")
        bounds = [launch.get("lower_bound") for launch in result.launches]
        self.assertEqual(bounds, [None, "printf", "the first touch of managed memory", None])
        self.assertRegex(result.text, r"≥ \(greet\): the time is a lower bound, because it leaves out printf")


class FilesTest(unittest.TestCase):
    def setUp(self):
        self.path = Path(self.enterContext(tempfile.TemporaryDirectory())) / "a file.json"

    def add(self, threads, *options):
        return run(EXAMPLES / "vector_add.cu", "--threads", threads, options=options)

    def test_a_slower_kernel_fails_the_comparison(self):
        self.path.write_text(json.dumps({"schema": 1, "device": "h100", "launches": self.add(256).launches}))
        options = ["--compare", self.path, "--fail-slower", 10]
        slower = self.add(32, *options)
        self.assertEqual((slower.status, self.add(256, *options).status), (1, 0))
        self.assertRegex(slower.text, r"add .* \+\d+\.\d% +slower")
        self.assertEqual(self.add(32, *options[:2]).status, 0)

    def test_a_profile_from_a_file_sets_the_speed(self):
        figures = {"compute_capability": "9.0", "multiprocessors": 132, "clock_mhz": 1980, "l2_bytes": 50 << 20}
        figures |= {"memory_clock_mhz": 2619, "memory_bus_bits": 5120, "memory_bytes": 1 << 30}
        self.path.write_text(json.dumps(figures | {"name": "mine", "speed": {"launch_ns": 11888}}))
        mine = self.add(256, "--device", self.path)
        self.assertIn("predicted on mine", mine.text)
        self.assertAlmostEqual(mine.times()[0] - self.add(256).times()[0], 10000)
