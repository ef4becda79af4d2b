"""Warpwise as other projects meet it: installed, then moved."""

import os
import re
import shlex
from pathlib import Path

from harness import BUILD, HERE, NVCC, CommandTest, line_of, run

C_EXAMPLE = HERE.parents[1] / "examples/c/dot.c"
TOOLKIT = {"CUDACXX": NVCC, "CUDAToolkit_ROOT": str(Path(NVCC).parents[1])}


class Installed(CommandTest):
    def setUp(self):
        super().setUp()
        self.expect(run("cmake", "--install", BUILD, "--prefix", self.folder / "first"), 0)
        self.prefix = (self.folder / "first").rename(self.folder / "moved here")

    def build(self, project, *flags):
        build = self.folder / "build"
        self.expect(run("cmake", "-S", HERE / project, "-B", build, "-G", "Ninja", *flags, env=os.environ | TOOLKIT), 0)
        self.expect(run("cmake", "--build", build, "-j", "1"), 0)
        return build

    def output_of(self, program):
        result = run(self.prefix / "bin/warpwise", "run", program)
        self.expect(result, 0)
        return result.stdout

    def consumer_output(self, language, source):
        flags = f"-DLANGUAGE={language}", f"-DSOURCE={source}", f"-DCMAKE_PREFIX_PATH={self.prefix}"
        return self.output_of(self.build("consumer", *flags) / "consumer")

    def test_a_c_project_finds_the_library(self):
        self.assertIn("a . b = 19317916672\n", self.consumer_output("C", C_EXAMPLE))

    def test_a_cpp_project_finds_the_library(self):
        self.assertEqual(self.consumer_output("CXX", "sum.cpp"), "3\n")

    def test_pkg_config_gives_the_flags(self):
        (description,) = self.prefix.glob("lib*/pkgconfig/warpwise.pc")
        toolkit = f"--define-variable=cuda={TOOLKIT['CUDAToolkit_ROOT']}"
        search = {"PKG_CONFIG_PATH": str(description.parent)}
        flags = run("pkg-config", "--cflags", "--libs", toolkit, "warpwise", env=os.environ | search).stdout
        self.expect(
            run(
                "cc", C_EXAMPLE, "-o", self.folder / "dot", *shlex.split(flags), f"-Wl,-rpath,{description.parents[1]}"
            ),
            0,
        )
        self.assertIn("a . b = 19317916672\n", self.output_of(self.folder / "dot"))

    def test_one_switch_checks_an_ordinary_project(self):
        switch = run(self.prefix / "bin/warpwise", "cmake").stdout.rstrip("\n")
        build = self.build("project", switch)
        output = run("ctest", "--test-dir", build, "--output-on-failure").stdout
        self.assertEqual(
            dict(re.findall(r"Test +#\d+: (\w+) \.+[ *]+(\w+)", output)),
            {"clean": "Passed", "without_cuda": "Passed", "overrun": "Failed", "unsupported": "Skipped"},
            output,
        )
        self.assertIn(f"mistakes.cu:{line_of('overrun')}:", output)
