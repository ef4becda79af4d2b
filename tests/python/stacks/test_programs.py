"""Holds each program of tests/python/programs against its marks and its recorded output."""

import subprocess
import sys
from pathlib import Path

import pytest

TESTS = Path(__file__).parents[2]
PROGRAMS = sorted(TESTS.glob("python/programs/*/*.py"))


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda program: program.stem)
def test_program(program):
    command = [sys.executable, TESTS / "programs/check_program.py", "warpwise", program]
    done = subprocess.run(command, capture_output=True, text=True, timeout=1200)
    assert done.returncode == 0, done.stdout + done.stderr
