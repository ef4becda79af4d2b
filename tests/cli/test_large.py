"""Replay, --sample, --kernel and what a long run shows."""

import json
import os
import pty
import subprocess

from harness import HERE, WARPWISE, CommandTest, run

SOURCE = HERE.parents[1] / "bench/large/programs.cu"


def command(arguments, *options):
    return [WARPWISE, "run", SOURCE, *options, "--", *arguments.split()]


class Large(CommandTest):
    def report(self, arguments, *options):
        path = self.folder / "report.json"
        result = run(*command(arguments, "--json", path, *options))
        return result, json.loads(path.read_text())

    def test_repeats_are_replayed_unless_that_is_turned_off(self):
        replayed, report = self.report("tiled 64 10")
        self.expect(replayed, 0, "8 launches repeated an earlier one exactly")
        self.assertEqual([launch["replayed"] for launch in report["launches"]], [0] * 2 + [1] * 8)
        ran, full = self.report("tiled 64 10", "--no-replay")
        self.assertEqual([launch["replayed"] for launch in full["launches"]], [0] * 10)
        self.assertEqual((replayed.stdout, report["findings"]), (ran.stdout, full["findings"]))

    def test_a_sample_runs_few_blocks_and_says_so(self):
        result, report = self.report("naive 2048 1", "--sample")
        self.expect(result, 0, "--sample ran", "results mean nothing")
        self.assertLess(report["launches"][0]["blocks_run"], 128 * 128 / 20)
        self.assertEqual(report["launches"][0]["counters"]["global_store_requests"], 2048 * 2048 / 32)

    def test_a_small_program_runs_whole_under_sample(self):
        self.assertEqual(self.report("naive 64 1", "--sample")[0].stderr, self.report("naive 64 1")[0].stderr)

    def test_only_the_named_kernels_are_checked(self):
        self.expect(self.report("shift 1000 1", "--kernel", "*sh?ft")[0], 1, "error[out-of-bounds]")
        result, report = self.report("shift 524288 1", "--kernel", "add")
        self.expect(result, 0, "only kernels that match `add` were checked", "failed, but --kernel does not name it")
        self.assertEqual([launch["kernel"] for launch in report["launches"]], ["(anonymous namespace)::add"])
        self.expect(self.report("add 1000 1", "--kernel", "typo")[0], 0, "no kernel that was launched matches `typo`")

    def test_a_launch_that_is_making_progress_is_no_hang(self):
        result, report = self.report("naive 4096 1", "--timeout", "2")
        self.expect(result, 124, "while it was making progress", "--sample runs only some blocks")
        self.assertEqual([finding for finding in report["findings"] if finding["kind"] == "hang"], [])

    def test_a_terminal_shows_how_far_a_long_launch_is(self):
        screen, terminal = pty.openpty()
        shown = b""
        with subprocess.Popen(command("naive 4096 1", "--timeout", "60"), stderr=terminal) as process:
            os.close(terminal)
            while b"left" not in shown:
                shown += os.read(screen, 4096)
            process.kill()
        os.close(screen)
        self.assertRegex(
            shown.decode(), r"naive \[[= ]+\] \d+% of 65536 blocks, \d+ \w+ left, no findings; try --sample"
        )
