"""Programs that come built: with the static runtime, with the driver API, and with code for several cards."""

import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from building import HERE, NVCC, OURS, REAL, ROOT, recordings, run


def alarms(done):
    return [
        (finding["kind"], [place["line"] for place in finding["locations"]])
        for finding in done.findings
        if finding["severity"] != "note"
    ]


class Built(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        self.folder = Path(tempfile.mkdtemp(prefix="with a space "))
        self.addCleanup(shutil.rmtree, self.folder)

    def build(self, name, *words):
        subprocess.run([NVCC, *words, f"-L{REAL.parent}", "-o", self.folder / name], check=True)
        return self.folder / name

    def stripped(self, path):
        subprocess.run(["strip", path], check=True)
        return path


class StaticRuntime(Built):
    def test_a_plain_build_gives_the_findings_of_its_source(self):
        source, arguments = ROOT / "examples/vector_add.cu", ["--", "--blocks", "1", "--threads", "1"]
        program = self.build("add", source, "-arch=sm_90", "-lineinfo", "-g", "-O3", "-Xlinker=--gc-sections")
        built, compiled = run(program, *arguments), run(source, *arguments)
        self.assertEqual((built.returncode, alarms(built)), (1, alarms(compiled)), built.stderr)

        hidden = run("/usr/bin/env", "--", self.stripped(program))
        self.assertEqual(hidden.returncode, 125)
        self.assertRegex(hidden.stderr, "add has the static CUDA runtime built in and is stripped")

    def test_thrust_and_cub_raise_no_alarm_without_lines(self):
        done = run(self.build("sorts", HERE / "builds/sorts.cu", "-arch=sm_90"))
        self.assertEqual((done.returncode, done.stdout, alarms(done)), (0, "49994 49800\n", []), done.stderr)

    def test_a_library_that_is_opened_later(self):
        sources = [HERE / "builds/library.cu", HERE / "builds/scaled.cu"]
        library = self.build(
            "libapply.so", *sources, "-shared", "-Xcompiler=-fPIC", "-rdc=true", "-arch=sm_90", "-lineinfo"
        )
        subprocess.run(["cc", HERE / "builds/host.c", "-o", self.folder / "host"], check=True)
        right = run(self.folder / "host", "--", library, "last_result", "4")
        self.assertEqual((right.returncode, right.stdout), (0, "121\n121\n"), right.stderr)
        self.assertEqual(
            alarms(run(self.folder / "host", "--", library, "last_result", "5"))[0], ("out-of-bounds", [5])
        )

    def test_nvidias_shared_runtime_by_a_path_of_the_programs_own(self):
        flags = ["-g", "-cudart=none", f"-l:{REAL.name}", f"-Xlinker=--disable-new-dtags,-rpath={REAL.parent}"]
        program = self.build("host", HERE / "builds/host.cpp", *flags)
        self.assertEqual(alarms(run("/usr/bin/env", "--", program)), [("out-of-bounds", [7])])


class Driver(Built):
    def test_every_scenario_prints_what_an_h100_printed(self):
        libraries = [f"-L{OURS.parent}", "-lcuda", "-l:libnvrtc.so.13", f"-Xlinker=-rpath={REAL.parent}"]
        program = self.build("driver", HERE / "recorded/driver.cu", "-std=c++20", "-arch=sm_90", *libraries)
        expected = recordings("driver.h100.out")
        self.assertEqual(run(program).stdout.split(), sorted(expected))
        for name, output in expected.items():
            with self.subTest(name):
                done = run(program, "--", name)
                self.assertEqual(done.stdout, output, done.stderr)

    def test_a_host_file_that_nvcc_links_needs_no_kernels(self):
        source = self.folder / "count.c"
        source.write_text("#include <cuda.h>\nint main() { int n = 0; cuInit(0); cuDeviceGetCount(&n); return n; }\n")
        for level in ("-O0", "-O2"):  # Only the first links the runtime too.
            program = self.build("count", source, level, "-arch=sm_90", f"-L{OURS.parent}", "-lcuda")
            self.assertEqual(run(program, "--devices", "3").returncode, 3)


class Architectures(Built):
    def test_each_card_runs_the_code_that_the_driver_would_choose(self):
        targets = ["-gencode=arch=compute_80,code=compute_80", "-gencode=arch=compute_86,code=sm_86"]
        targets += ["-gencode=arch=compute_90,code=compute_90", "-gencode=arch=compute_90a,code=[sm_90a,compute_90a]"]
        program = self.build("say", HERE / "builds/architecture.cu", *targets)
        for card, output, remark in [
            ("h100", "900a\n", None),
            ("b200", "900\n", None),
            ("a100", "800\n", None),
            ("l4", "800\n", "l4 would run the program's machine code for sm_86"),
            ("t4", "800\n", "the program has no code that t4 can run"),
        ]:
            with self.subTest(card):
                done = run(program, "--device", card)
                self.assertEqual((done.stdout, "instead" in done.stderr), (output, remark is not None), done.stderr)
                self.assertIn(remark or "", done.stderr)

    def test_a_source_is_compiled_for_the_card(self):
        self.assertEqual(run(HERE / "builds/architecture.cu", "--device", "t4").stdout, "750\n")
