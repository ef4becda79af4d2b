"""Counters, predictions and advice, from whole programs."""

import csv
import unittest

from runs import EXAMPLES, HERE, run, source_line

ADVICE = HERE / "advice.cu"
EXACT = [
    f"{memory}_{figure}"
    for memory, figures in [
        ("global_load", ["requests", "sectors"]),
        ("global_store", ["requests", "sectors"]),
        ("shared", ["wavefronts", "wavefronts_ideal"]),
    ]
    for figure in figures
]


class PatternsTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.run_ = run(HERE / "patterns.cu", options=["--jobs", "2"])

    def test_counters_equal_nsight_computes(self):
        with (HERE / "patterns.h100.csv").open(newline="") as file:
            rows = list(csv.DictReader(file))
        self.assertEqual([launch["kernel"] for launch in self.run_.launches], [row["kernel"] for row in rows])
        for launch, row in zip(self.run_.launches, rows):
            with self.subTest(row["kernel"]):
                counters = launch["counters"]
                self.assertEqual([counters[name] for name in EXACT], [int(row[name]) for name in EXACT])
                self.assertAlmostEqual(counters["active_lanes"] / float(row["active_lanes"]), 1, delta=0.05)

    def test_lines_add_up_to_the_launch(self):
        for launch in self.run_.launches:
            for name in [*EXACT, "warp_instructions"]:
                self.assertEqual(sum(line["counters"][name] for line in launch["lines"]), launch["counters"][name])
            self.assertAlmostEqual(sum(line["time_share"] for line in launch["lines"]), 1)

    def test_each_pattern_gets_its_advice_and_no_other(self):
        advised = {launch["kernel"]: self.run_.kinds(launch["kernel"]) for launch in self.run_.launches}
        expected = {
            "copy_tiny_blocks": {"partial-warp", "small-blocks"},
            "saxpy_chunked": {"uncoalesced"},
            "transpose_naive": {"uncoalesced"},
            "transpose_tiled": {"bank-conflict"},
            "reduce_interleaved": {"bank-conflict"},
            "odd_lanes_loop": {"divergence"},
        }
        self.assertEqual({kernel: kinds for kernel, kinds in advised.items() if kinds}, expected)
        self.assertIn("= tile[threadIdx.x]", source_line(self.run_.finding("bank-conflict", "transpose_tiled")))

    def test_advice_is_ranked_by_gain(self):
        gains = [finding["predicted_gain_ns"] for finding in self.run_.findings]
        self.assertEqual(gains, sorted(gains, reverse=True))

    def test_the_gain_is_what_the_mended_kernel_saves(self):
        times = {launch["kernel"]: launch["predicted_ns"] for launch in self.run_.launches}
        gain = self.run_.finding("bank-conflict", "transpose_tiled")["predicted_gain_ns"]
        self.assertAlmostEqual(gain / (times["transpose_tiled"] - times["transpose_padded"]), 1, delta=0.1)

    def test_nothing_depends_on_the_number_of_jobs(self):
        alone = run(HERE / "patterns.cu", options=["--jobs", "1"])
        self.assertEqual(alone.times(), self.run_.times())
        self.assertEqual(alone.findings, self.run_.findings)


class AdviceTest(unittest.TestCase):
    def test_twins(self):
        result = run(ADVICE, "twins")
        self.assertIn("// constant", source_line(result.finding("constant-serialized", "look_up<31>")))
        self.assertIn("// sides", source_line(result.finding("divergence", "two_sides<1>")))
        self.assertIn("49152 bytes of shared", result.finding("low-occupancy", "swap_pairs")["message"])
        self.assertIn("512 threads", result.finding("low-occupancy", "increment")["message"])
        for kernel in ["look_up<0>", "two_sides<32>", "every_32nd"]:
            self.assertEqual(result.kinds(kernel), set(), kernel)

    def test_registers_come_from_the_compiled_kernel(self):
        self.assertIn(run(ADVICE, "twins").launches[-1]["registers"], range(33, 41))

    def test_only_work_that_was_removed_by_mistake_is_dead(self):
        result = run(ADVICE, "idle")
        self.assertEqual([each["kernel"] for each in result.findings], ["discards_loop", "discards_arithmetic"])
        finding = result.finding("dead-kernel", "discards_loop")
        self.assertEqual(finding["severity"], "warning")
        self.assertIn("// discarded", source_line(finding))
        self.assertIn("] = value;", finding["help"])

    def test_the_watchdog_bites_after_two_seconds_on_a_display_card(self):
        for device, trips, is_long, bites in [
            ("gts-450", 9000000, True, True),
            ("gts-450", 100000, False, False),
            ("t4", 9000000, True, False),
        ]:
            result = run(ADVICE, "long", trips, options=["--device", device])
            self.assertEqual(result.times()[0] > 2e9, is_long, result.text)
            self.assertEqual("watchdog" in result.kinds("divide_alone"), bites)

    def test_only_the_chunked_saxpy_is_uncoalesced(self):
        result = run(EXAMPLES / "saxpy.cu")
        self.assertIn("grid-stride loop", result.finding("uncoalesced", "saxpy_chunked")["help"])
        self.assertEqual(result.kinds("saxpy_grid_stride"), set())


class OtherDevicesTest(unittest.TestCase):
    def assert_flat_to_16_and_then_rising(self, times):
        self.assertLessEqual(max(times[:6]) / min(times[:6]), 1.15, times)
        self.assertGreater(times[6], 1.5 * times[5])
        self.assertEqual(times[5:], sorted(times[5:]))

    def test_the_8600m_sweep(self):
        result = run(ADVICE, "sweep", options=["--device", "8600m-gt"])
        self.assert_flat_to_16_and_then_rising(result.times())
        self.assertIn("blocks of 16 threads fill a half-warp", result.text)
        self.assertIn("half-warps of 16", result.finding("partial-warp", "add_count_in_memory")["message"])

    def test_the_8600m_sweep_with_the_count_as_an_argument(self):
        sizes = [512 >> step for step in range(9)]
        runs = [run(EXAMPLES / "vector_add.cu", "--threads", size, options=["--device", "8600m-gt"]) for size in sizes]
        self.assert_flat_to_16_and_then_rising([each.times()[0] for each in runs])

    def test_a_warp_costs_what_its_longest_lane_costs(self):
        for device, blocks in [("h100", 528), ("9800-gt", 56)]:
            with self.subTest(device):
                result = run(EXAMPLES / "thread_lifetimes.cu", "--blocks", blocks, options=["--device", device])
                times = dict(enumerate(result.times(), 1))
                full = [times[2], times[5], times[6]]
                self.assertLessEqual(max(full) / min(full), 1.1)
                for pattern in [1, 3, 4]:
                    self.assertTrue(0.45 <= times[pattern] / times[5] <= 0.75, times)
                self.assertEqual([n for n in times if "divergence" in result.kinds(f"live<{n}>")], [2, 6])
                self.assertIn(f"{times[5] / 1e6:.3f} ms", result.output.split("\n")[5])
                self.assertRegex(result.text, "timers.*predicted")

    def test_devices_side_by_side_get_what_each_gets_alone(self):
        source, devices = EXAMPLES / "vector_add.cu", ["h100", "8600m-gt", "t4"]
        together = run(source, options=[f"--device={device}" for device in devices])
        alone = [run(source, options=["--device", device]).times()[0] for device in devices]
        others = [other["predicted_ns"] for other in together.launches[0]["other_devices"]]
        self.assertEqual(together.times() + others, alone)
        self.assertRegex(together.text, "predicted on h100 .* on 8600m-gt +on t4")
        self.assertIn(
            "cannot launch", run(source, "--threads", 1024, options=["--device=h100", "--device=9800-gt"]).text
        )
