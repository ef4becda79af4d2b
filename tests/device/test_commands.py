"""`warpwise plan` and `warpwise devices`."""

import json
import os
import subprocess
import tempfile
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
        self.assertEqual(len(profiles), 22)
        self.assertEqual([name for name in profiles if profiles[name]["speed_from"] == "calibrated"], ["h100"])
        self.assertTrue(profiles["gtx-1050"]["simulation_only"])
        self.assertFalse(profiles["t4"]["simulation_only"])

    def test_counts_multiprocessors_rather_than_cores(self):
        text = warpwise("devices --device quadro-fx-1800").stdout
        self.assertRegex(text, r"resident threads +6144")
        self.assertRegex(text, r"cores +64")
        self.assertIn("can only be simulated, with estimated registers", text)

    def test_takes_names_as_people_type_them(self):
        typed = {"GeForce 8600M GT": "8600m-gt", "RTX_4090": "rtx-4090", "3080": "rtx-3080", "Tesla V100": "v100"}
        typed |= {profile["title"]: profile["name"] for profile in document("devices")["profiles"]}
        for text, name in typed.items():
            done = subprocess.run([WARPWISE, "plan", "9", "--device", text, "--json", "-"], capture_output=True)
            self.assertEqual(json.loads(done.stdout)["device"], name)
        for other in ["4060-ti", "l40", "a10", "h100-pcie", "rtx"]:
            self.assertIn("unknown device", warpwise(f"plan 9 --device {other}").stderr)

    def test_only_cards_with_tensor_cores_have_their_rate(self):
        rates = {profile["name"]: profile["tensor_products_per_cycle"] for profile in document("devices")["profiles"]}
        self.assertEqual([rates[name] for name in ["gtx-1050", "t4", "a100", "h100"]], [0, 512, 1024, 2048])


class ProfileFileTest(unittest.TestCase):
    def setUp(self):
        self.path = Path(self.enterContext(tempfile.TemporaryDirectory())) / "card.json"

    def read_back(self, content):
        self.path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return warpwise(f"devices --device {self.path} --json -")

    def profile_from(self, content):
        return json.loads(self.read_back(content).stdout)["profiles"][0]

    def test_every_profile_reads_back_as_it_was_written(self):
        for profile in document("devices")["profiles"]:
            saved = b"\xef\xbb\xbf" + json.dumps({"profiles": [profile]}, indent=1).replace("\n", "\r\n").encode()
            self.assertEqual(self.profile_from(saved), profile | {"source": str(self.path), "speed_from": "data sheet"})

    def test_speed_follows_the_figures_unless_it_is_given(self):
        t4 = document("devices --device t4")["profiles"][0]
        doubled = self.profile_from(t4 | {"memory_bus_bits": 512})
        self.assertAlmostEqual(doubled["memory_gb_per_s"], 2 * t4["memory_gb_per_s"], delta=1)
        self.assertEqual(self.profile_from(t4 | {"memory_gb_per_s": 123})["memory_gb_per_s"], 123)
        measured = self.profile_from(t4 | {"speed": {"launch_ns": 4000, "busy.matrix": 2}})
        self.assertEqual((measured["launch_ns"], measured["speed_from"]), (4000, "calibrated"))

    def test_names_what_is_wrong(self):
        t4 = document("devices --device t4")["profiles"][0]
        for content, cause in [
            (b"{", "not JSON"),
            ([1], "not a profile"),
            (document("devices"), "one profile"),
            (t4 | {"compute_capability": "4.2"}, '"7.5"'),
            (t4 | {"multiprocessors": 0}, "`multiprocessors` must be"),
            (t4 | {"clock_mhz": "fast"}, "`clock_mhz` must be"),
            (t4 | {"speed": {"lunch_ns": 1}}, "`lunch_ns`"),
            ({"compute_capability": "7.5"}, "lacks `multiprocessors`"),
        ]:
            done = self.read_back(content)
            self.assertEqual(done.returncode, 125, cause)
            self.assertIn(cause, done.stderr)


class ExplainTest(unittest.TestCase):
    def test_answers_the_words_of_the_tables_and_the_guide(self):
        limits = "launch block-start issue double-precision special-functions tensor-cores textures barriers "
        limits += "shared-memory l1-cache constant-cache l2-cache memory atomics latency"
        for word in [*limits.split(), "occupancy", "grid-stride", "limited by", "of peak", "FLOP/s", "note[race]"]:
            done = warpwise("explain " + word)
            self.assertEqual(done.returncode, 0, word)
            self.assertGreater(len(done.stdout), 100, word)

    def test_suggests_near_misses(self):
        for typed, meant in [("ocupancy", "`occupancy`"), ("bankconflict", "`bank-conflict`"), ("rase", "`race`")]:
            done = warpwise("explain " + typed)
            self.assertEqual(done.returncode, 125)
            self.assertIn("did you mean " + meant, done.stderr)
        self.assertNotIn("did you mean", warpwise("explain zzzzzz").stderr)
