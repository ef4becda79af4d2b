"""Findings in pytest, in IPython, and in child processes."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[3] / "python"
KERNEL = """
from numba import cuda

@cuda.jit
def fill(array):
    array[cuda.grid(1)] = 1

def launch(size):
    array = cuda.device_array(size)
    fill[1, 32](array)
    return array.copy_to_host().sum()
"""
TESTS = """
from kernel import launch

def test_overrun():
    assert launch(31) == 31

def test_right():
    assert launch(32) == 32
"""


@pytest.fixture
def run(tmp_path):
    (tmp_path / "kernel.py").write_text(KERNEL)
    (tmp_path / "test_fill.py").write_text(TESTS)

    def run(*command, **variables):
        environment = {**os.environ, **variables}
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=600)

    return run


def assert_one_failure(done):
    assert done.returncode == 1, done.stdout + done.stderr
    assert "1 failed, 1 passed" in done.stdout
    assert "FAILED test_fill.py::test_overrun" in done.stdout
    assert "error[out-of-bounds]" in done.stdout


def test_the_option_starts_the_command(run):
    assert_one_failure(run("pytest", "-p", "warpwise.pytest_plugin", "--warpwise", PYTHONPATH=str(PACKAGE)))


def test_workers_report_to_their_tests(run):
    assert_one_failure(run("warpwise", "run", "pytest", "--", "-n", "2"))


def test_a_suppressed_error_fails_no_test(run, tmp_path):
    (tmp_path / "known.txt").write_text("out-of-bounds kernel=fill\n")
    done = run("warpwise", "run", "--suppressions", "known.txt", "pytest")
    assert (done.returncode, "2 passed" in done.stdout) == (0, True), done.stdout + done.stderr


def test_a_cell_shows_its_own_findings(run):
    cells = """
import sys
from IPython import InteractiveShell
shell = InteractiveShell.instance()
for cell in ("from kernel import launch; launch(31)", "launch(32)"):
    shell.run_cell(cell)
    print("end of cell", file=sys.stderr)
"""
    first, second, _report = run("warpwise", "run", sys.executable, "--", "-c", cells).stderr.split("end of cell")
    assert "error[out-of-bounds]" in first
    assert "error" not in second
