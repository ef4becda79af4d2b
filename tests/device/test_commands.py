"""`warpwise plan` and `warpwise devices`."""

import json
import os
import subprocess
import unittest
from pathlib import Path

WARPWISE = Path(os.environ["WARPWISE_BUILD"]) / "bin" / "warpwise"


def warpwise(line):
    return subprocess.run([WARPWISE, *line.split()], capture_output=True, text=True, check=False)


def document(line):
    return json.loads(warpwise(line + " --json -").stdout)


class PlanTest(unittest.TestCase):
    def test_rounds_the_grid_up(self):
        plan = document("plan 100001 --block 32")
        expected = {"schema": 1, "device": "h100", "grid": [3126, 1, 1], "block": [32, 1, 1], "grid_stride": False}
        self.assertEqual({key: plan[key] for key in expected}, expected)
        self.assertEqual(plan["occupancy"], 0.5)
        self.assertIn("kernel<<<3126, 32>>>", warpwise("plan 100001 --block 32").stdout)

    def test_offers_a_shape_in_place_of_an_impossible_one(self):
        done = warpwise("plan 512x512 --block 512x512")
        self.assertEqual(done.returncode, 1)
        self.assertIn("allows 1024", done.stdout)
        self.assertIn("kernel<<<dim3(16, 64), dim3(32, 8)>>>", done.stdout)
        self.assertEqual(warpwise("plan 512x512 --block 32x8").returncode, 0)

    def test_asks_for_a_loop_when_the_grid_is_too_small(self):
        line = "plan 100000000 --device 8600m-gt"
        self.assertEqual((document(line)["grid"], document(line)["grid_stride"]), ([65535, 1, 1], True))
        self.assertIn("x += gridDim.x * blockDim.x", warpwise(line).stdout)

    def test_judges_a_poor_block(self):
        self.assertIn("25 of its 32 lanes are idle", warpwise("plan 100000 --block 7").stdout)
        self.assertEqual(document("plan 100000 --block 7")["better"]["block"], [256, 1, 1])

    def test_refuses_bad_input(self):
        for arguments in ["", "0", "12x", "1x2x3x4", "1e6", "9 9", "99999999999x99999999999", "9 --device h1"]:
            with self.subTest(arguments):
                done = warpwise("plan " + arguments)
                self.assertEqual((done.returncode, done.stdout), (125, ""))
                self.assertTrue(done.stderr)


class DevicesTest(unittest.TestCase):
    def test_says_where_each_profile_comes_from(self):
        profiles = {profile["name"]: profile for profile in document("devices")["profiles"]}
        self.assertEqual(len(profiles), 13)
        self.assertEqual([name for name in profiles if profiles[name]["speed_from"] == "calibrated"], ["h100"])
        self.assertTrue(profiles["gtx-1050"]["simulation_only"])
        self.assertFalse(profiles["t4"]["simulation_only"])

    def test_counts_multiprocessors_rather_than_cores(self):
        text = warpwise("devices --device quadro-fx-1800").stdout
        self.assertRegex(text, r"resident threads +6144")
        self.assertRegex(text, r"cores +64")
        self.assertIn("can only be simulated, with estimated registers", text)
