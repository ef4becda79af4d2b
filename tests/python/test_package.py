"""The parts of python/warpwise that need no stack."""

import json
import os
import subprocess
import sys
import tempfile
import textwrap
import unittest
from pathlib import Path

PACKAGE = Path(__file__).parents[2] / "python"
sys.path.insert(0, str(PACKAGE))

from warpwise import source_lines  # noqa: E402

WARPWISE = Path(os.environ["WARPWISE_BUILD"]) / "bin/warpwise"


class InFolder(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="папка with spaces ")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def write(self, name, text, newline="\n"):
        path = self.folder / name
        path.write_bytes(textwrap.dedent(text).replace("\n", newline).encode())
        return str(path)


class SourceLines(InFolder):
    def lines_of(self, script, source, newline="\n"):
        """For each line of the source, the line that a compiler would give it."""
        located = source_lines.with_script_lines(source, [self.write("script.py", script, newline)])
        numbers, number = {}, 1
        for line in located.split("\n"):
            numbers[line.strip()] = number
            number = int(line.split()[1]) if line.startswith("#line") else number + 1
        return numbers

    def test_a_string_gets_the_lines_of_the_script(self):
        source = "\n__global__ void fill(float* out) {\n  out[threadIdx.x] = 1;\n}\n"
        for newline in ("\n", "\r\n"):
            lines = self.lines_of(f'import cupy\n\nkernel = r"""{source}"""\n', source, newline)
            self.assertEqual(lines["out[threadIdx.x] = 1;"], 5)

    def test_formatted_and_joined_strings_are_found(self):
        script = '''\
            BODY = f"""__global__ void fill(float* out) {{
              float value = {VALUE};
              out[threadIdx.x] = twice(value);
            }}"""
            HELPER = """
            __device__ float twice(float x) { return x + x; }"""
        '''
        source = "__global__ void fill(float* out) {\n  float value = 3;\n  out[threadIdx.x] = twice(value);\n}"
        lines = self.lines_of(script, source + "\n__device__ float twice(float x) { return x + x; }")
        self.assertEqual(lines["float value = 3;"], 2)
        self.assertEqual(lines["__device__ float twice(float x) { return x + x; }"], 6)

    def test_other_code_is_not_claimed(self):
        script = self.write("script.py", 'kernel = """\n#include <cuda_fp16.h>\n"""\n')
        source = "#include <cuda_fp16.h>\n__global__ void other(int* out) {\n  out[threadIdx.x] = 2;\n}"
        self.assertIsNone(source_lines.with_script_lines(source, [script]))


class Scripts(InFolder):
    def run_script(self, text, *options, **variables):
        report = self.folder / "report.json"
        command = [WARPWISE, "run", self.write("script.py", text), "--json", report, *options]
        done = subprocess.run(command, capture_output=True, text=True, timeout=60, env={**os.environ, **variables})
        return done, json.loads(report.read_text())

    def test_a_finding_has_the_lines_of_the_script(self):
        done, report = self.run_script("""\
            import ctypes
            from warpwise import native
            array = native.library().allocate(16, 0, None)
            runtime = ctypes.CDLL("libcudart.so.13")
            runtime.cudaMemset(ctypes.c_void_p(array), 0, ctypes.c_size_t(17))
            # warpwise: ignore out-of-bounds
            runtime.cudaMemset(ctypes.c_void_p(array), 0, ctypes.c_size_t(18))
        """)
        [finding] = report["findings"]
        self.assertEqual((finding["kind"], finding["locations"][0]["line"]), ("out-of-bounds", 5))
        self.assertRegex(done.stderr, "allocated at .*script.py:3")

    def test_a_version_that_does_not_fit_is_named(self):
        self.write("cupy.py", '__version__ = "99.1"')
        done, _ = self.run_script("try:\n    import cupy\nexcept BaseException:\n    pass")
        self.assertEqual(done.returncode, 125)
        self.assertIn("does not fit cupy 99.1", done.stderr)

    def test_arguments_and_another_sitecustomize_reach_the_script(self):
        self.write("sitecustomize.py", "print('customised')")
        folders = f"{PACKAGE}:{self.folder}"  # A second copy of ours must do no harm.
        done, _ = self.run_script("import sys; print(sys.argv[1:])", "--", "a b", PYTHONPATH=folders)
        self.assertEqual(done.stdout, "customised\n['a b']\n")
        self.assertIn("nothing was checked", done.stderr)
