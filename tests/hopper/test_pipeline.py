"""Leaves out each wait, fence and barrier of a pipelined product, and demands a finding on a line marked for it."""

import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent / "programs"))

from check_program import MOST_ALARMS, run, signs_of_fault  # noqa: E402

WARPWISE = str(Path(os.environ["WARPWISE_BUILD"]) / "bin/warpwise")
SOURCE = HERE / "pipeline.cu"
COMMAND = [WARPWISE, "run", str(SOURCE), "--nvcc", "-gencode=arch=compute_90a,code=compute_90a", "-lcuda"]
# The cluster's barrier, which follows that fence, releases the initialisation too.
HARMLESS = ("nothing", "init_fence")
ADVICE = {
    "init_sync": "cluster.sync()",
    "more_bytes": "expects 18560 bytes and has received 18432",
    "release": "lacks 4 of its 4 arrivals",
    "full_wait": "wait on the tensor copy's mbarrier",
    "product_fence": "wgmma.fence",
    "product_commit": "commit the product",
    "product_wait": "wgmma.wait_group",
    "last_product_wait": "make the wait's count 0",
    "store_wait": "cp.async.bulk.wait_group",
    "proxy_fence": "fence.proxy.async",
    "store_commit": "commit the copy",
    "last_store_wait": "before the thread ends",
    "last_sync": "cluster.sync() at the end",
}


def lines_that_show(step):
    lines = SOURCE.read_text().split("\n")
    return {number for number, line in enumerate(lines, 1) if step in line.partition("// shows: ")[2].split()}


class Pipeline(unittest.TestCase):
    def test_each_step_is_needed_or_harmless(self):
        steps = re.findall(r"\bX\((\w+)\)", SOURCE.read_text())
        self.assertLessEqual({*HARMLESS, *ADVICE}, set(steps))
        for step in steps:
            with self.subTest(step):
                result = run(COMMAND, [step])
                if step in HARMLESS:
                    self.assertEqual((list(signs_of_fault(result)), result.output), ([], "wrong 0\n"), result.report)
                    continue
                self.assertIn(len(result.alarms()), range(1, MOST_ALARMS + 1), result.report)
                reported = {place["line"] for place in result.alarms()[0]["locations"]}
                self.assertTrue(reported & lines_that_show(step), result.report)
                self.assertIn(ADVICE.get(step, ""), result.report)

    def test_a_multicast_reads_global_memory_once(self):
        # For each of the two tiles of C, the cluster needs all of A and 16 rows of B, in halves.
        (launch,) = run(COMMAND, ["nothing"]).launches
        self.assertEqual(launch["counters"]["bulk_load_bytes"], 2 * (256 + 16) * 320 * 2)

    def test_a_store_that_a_whole_warp_asks_for_is_one_copy(self):
        result = run([WARPWISE, "run", str(HERE / "warp_store.cu"), "-lcuda"], [])
        self.assertEqual((list(signs_of_fault(result)), result.output), ([], "31\n"), result.report)
        self.assertEqual(result.launches[0]["counters"]["bulk_store_bytes"], 128)

    def test_a_source_that_needs_sm_90a_is_told_so(self):
        fence = 'asm volatile("wgmma.fence.sync.aligned;");'
        for body in (fence, f"#ifdef __CUDA_ARCH_FEAT_SM90_ALL\n{fence}\n#endif"):
            with self.subTest(body), tempfile.TemporaryDirectory() as folder:
                source = Path(folder) / "fence.cu"
                source.write_text(f"__global__ void kernel() {{\n{body}\n}}\nint main() {{ kernel<<<1, 128>>>(); }}\n")
                done = subprocess.run([WARPWISE, "run", str(source)], capture_output=True, text=True, check=False)
                self.assertIn("-arch=sm_90a", done.stderr)
