"""Files as users really have them, and input that warpwise must refuse."""

import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

from harness import NVCC, CommandTest, alarms, run, warpwise

OVERRUN = """__global__ void fill(int* out) {
  out[threadIdx.x] = 1;  // COMMENT
}
int main() {
  int* out;
  cudaMalloc(&out, 4);
  fill << <1, 2 >> > (out);
}
"""


class SavedFiles(CommandTest):
    def test_files_from_windows_give_the_same_findings(self):
        source = OVERRUN.replace("\n", "\r\n").encode()
        saved = {
            "мои файлы/ядро 1.cu": b"\xef\xbb\xbf" + source.replace(b"COMMENT", "запись".encode("cp1251")),
            "Shift-JIS.cu": source.replace(b"COMMENT", "書き込み可能".encode("shift_jis")),  # It ends in 0x5C.
        }
        for name, content in saved.items():
            self.write(name, content)
            result = self.run_here(name, "--json", "-", "--sarif", "out.sarif", "--html", "out.html")
            self.assertEqual(alarms(result), [("out-of-bounds", name, 2)])
            self.assertTrue(json.loads((self.folder / "out.sarif").read_text("utf-8"))["runs"][0]["results"])
            self.assertIn("out[threadIdx.x]", (self.folder / "out.html").read_text("utf-8"))

    def test_a_shift_jis_comment_that_would_hide_a_line_of_a_header_is_named(self):
        self.write("size.h", "int size = 1\n// 可能\n+ 1\n;\n".encode("shift_jis"))
        self.write("main.cpp", '#include "size.h"\nint main() { return size; }\n')
        self.expect_refusal(self.run_here("main.cpp"), "size.h:2", "backslash")

        self.write("size.h", "// 可能\nint size = 1;\n".encode("shift_jis"))  # Without that line it does not compile.
        self.write("main.cu", '#include "size.h"\nint main() { return size; }\n')
        self.expect_refusal(self.run_here("main.cu"), "size.h:1", "backslash")

    def test_characters_from_a_web_page_get_a_hint(self):
        self.write("pasted.cu", OVERRUN.replace("  ", "\N{NO-BREAK SPACE}"))
        self.expect_refusal(self.run_here("pasted.cu"), "no-break spaces")

    def test_kernels_in_a_cpp_file_get_a_hint_that_works(self):
        self.write("main.cpp", OVERRUN)
        self.expect_refusal(self.run_here("main.cpp"), "-x cu")
        self.assertEqual(
            alarms(self.run_here("main.cpp", "-x", "cu", "--json", "-")), [("out-of-bounds", "main.cpp", 2)]
        )

    def test_paths_and_lines_stay_text(self):
        name = """=a"b'$(touch ran),`touch ran`</script>.cu"""
        path = self.write(name, '#include "beside.h"\n' + OVERRUN.replace("COMMENT", "</script><b>"))
        (path.parent / "beside.h").touch()
        result = self.run_here(name, "--json", "-", "--html", "out.html")
        self.assertEqual(alarms(result), [("out-of-bounds", name, 3)])
        self.assertFalse((self.folder / "ran").exists())
        self.assertNotRegex((self.folder / "out.html").read_text(), r"</script>(<b>|\.cu)")


class Compiling(CommandTest):
    def test_a_cache_whose_path_a_shell_would_read_is_refused(self):
        environment = os.environ | {"WARPWISE_CACHE": str(self.folder / "$(touch ran)")}
        result = warpwise("run", self.write("main.cu", OVERRUN), cwd=self.folder, env=environment)
        self.expect_refusal(result, "the $ in its path", "WARPWISE_CACHE")
        self.assertFalse((self.folder / "ran").exists())

    def test_the_cache_follows_headers_and_serves_parallel_runs(self):
        self.write("main.cu", "int answer();\nint main() { return answer(); }\n")
        self.write("answer.cpp", '#include "answer.h"\nint answer() { return ANSWER + EXTRA; }\n')
        self.write("my headers/answer.h", "#define ANSWER 40\n")
        arguments = ("main.cu", "answer.cpp", "-I", "my headers", "-DEXTRA=2")
        with ThreadPoolExecutor() as pool:
            self.assertEqual(list(pool.map(lambda _: self.run_here(*arguments).returncode, range(3))), [42] * 3)

        (program,) = self.folder.glob("cache/*/program")
        built = program.stat().st_mtime_ns
        self.expect(self.run_here(*arguments), 42)
        self.assertEqual(program.stat().st_mtime_ns, built)

        self.write("my headers/answer.h", "#define ANSWER 50\n")
        self.expect(self.run_here(*arguments), 52)

    def test_what_cuda_has_removed_gets_a_hint(self):
        self.write(
            "old.cu",
            "texture<float, 1> table;\nint main() { cudaDeviceProp p; return p.clockRate + p.deviceOverlap; }\n",
        )
        result = self.run_here("old.cu", "--json", "-")
        self.expect_refusal(result, "old.cu(2)", "cudaDevAttrClockRate", "asyncEngineCount", "cudaTextureObject_t")
        self.assertEqual(len(json.loads(result.stdout)["failures"]), 1)

        self.write("old.cu", "__global__ void sum(int* x) { *x = __shfl_down(*x, 1); }\n")
        self.expect_refusal(self.run_here("old.cu"), "__shfl_down_sync")

    def test_kernels_without_main_get_a_driver_that_runs(self):
        self.write(
            "pasted.cu",
            "template <class T> __global__ void add(const T* a, T* sum, int n) {\n"
            "  int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
            "  if (i < n) sum[i] += a[i + 1];\n}\n",
        )
        result = self.run_here("pasted.cu")
        self.expect_refusal(result, "no `main`", "only kernels: add")
        self.write("driver.cu", result.stderr[result.stderr.index("#include") :])
        driven = self.run_here("driver.cu", "--json", "-")
        self.assertEqual(alarms(driven), [("out-of-bounds", "pasted.cu", 3)])
        self.assertNotIn("note[", driven.stderr)


class Refusals(CommandTest):
    def test_bad_input_gets_one_clear_message(self):
        self.write("empty.cu", "")
        self.write("folder/a.cu", OVERRUN)
        self.write("notes.txt", OVERRUN)
        self.write("wide.cu", OVERRUN.encode("utf-16"))
        self.write("bad.supp", "race\nrase\n")
        for arguments, phrase in (
            ([], "no program"),
            (["missing.cu"], "missing.cu: No such file"),
            (["missing"], "missing: No such file"),
            (["empty.cu"], "empty.cu is empty"),
            (["folder"], "folder is a folder"),
            (["notes.txt"], "must end in .cu"),
            (["wide.cu"], "UTF-16"),
            (["true"], "uses no CUDA"),
            (["folder/a.cu", "100"], "go after --"),
            (["folder/a.cu", "--device", "h1000"], "h100"),
            (["folder/a.cu", "--checks", "rase"], "--checks: `rase` is not a kind"),
            (["folder/a.cu", "--jobs", "0"], "--jobs"),
            (["folder/a.cu", "--suppressions", "bad.supp"], "bad.supp:2"),
            (["folder/a.cu", "--write-baseline", "notes.txt"], "notes.txt:1"),
            (["folder/a.cu", "--json", "nowhere/a.json"], "cannot write nowhere/a.json"),
            (["folder/a.cu", "--json", "-", "--sarif", "-"], "both go to standard output"),
            (["--json", "folder/a.cu"], "would overwrite"),
        ):
            with self.subTest(arguments):
                self.expect_refusal(self.run_here(*arguments), phrase)
        self.assertEqual((self.folder / "folder/a.cu").read_text(), OVERRUN)
        self.assertFalse((self.folder / "cache").exists(), "nothing should have been compiled")

    def test_a_binary_that_cannot_run_names_the_flag_to_rebuild_with(self):
        source = self.write("a.cu", OVERRUN)
        for name, flags in (
            ("static", ["-arch=sm_90", "-Xlinker=-s"]),
            ("no-ptx", ["-cudart=shared", "-gencode=arch=compute_90,code=sm_90"]),
        ):
            self.expect(run(NVCC, source, "-o", self.folder / name, *flags), 0)
        self.expect_refusal(self.run_here("static"), "static CUDA runtime", "stripped", "-cudart shared")
        self.expect_refusal(self.run_here("no-ptx"), "no PTX", "-arch=sm_90")

        cut = self.write("cut", (self.folder / "static").read_bytes()[:20000])
        shutil.copymode(self.folder / "static", cut)
        self.expect_refusal(self.run_here("cut"), "truncated")
