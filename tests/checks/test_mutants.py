"""Removes one barrier, fence, atomic or guard at a time from correct kernels, and demands a finding for each.

A mutant may survive only if its line says why it is harmless, and it must then still compute the right result.
"""

import os
import re
import sys
import unittest
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent / "programs"))

from check_program import run, signs_of_fault  # noqa: E402

BUILD = Path(os.environ["WARPWISE_BUILD"])
KERNELS = HERE / "mutated_kernels.cu"
CASE = re.compile(r"// case: (\w+)\n(.*?)^(CASE\(.*?^})", re.DOTALL | re.MULTILINE)
MUTATIONS = [
    ("barrier", r"__sync(threads|warp)\(\)", "(void)0"),
    ("fence", r"__threadfence(_block)?\(\)", "(void)0"),
    ("atomic", r"\batomic(?=[A-Z])", "plain"),
    ("guard", r"\bif \((?=.*return;)", "if (false && "),
    ("guard", r"\bif \((?!.*return;)", "if (true || "),
]


@dataclass
class Mutant:
    case: str
    number: int
    removed: str
    line: int
    code: str


def mutate(case: re.Match[str]) -> Iterator[tuple[str, int, str]]:
    code = case[2]
    for removed, pattern, replacement in MUTATIONS:
        for place in re.finditer(pattern, code):
            line = case.string.count("\n", 0, case.start(2) + place.start()) + 1
            yield removed, line, code[: place.start()] + replacement + code[place.end() :]


def write_program(text: str, path: Path) -> list[Mutant]:
    """All versions of a kernel go into one program, whose case launches the one that $MUTANT names."""
    program, mutants = [f'#include "{HERE}/mutation.cuh"'], []
    for case in CASE.finditer(text):
        name = case[1]
        versions = [Mutant(name, number, *made) for number, made in enumerate([("", 0, case[2]), *mutate(case)])]
        program += [f"namespace {name}_{version.number} {{\n{version.code}}}" for version in versions]
        kernels = ", ".join(f"{name}_{version.number}::{name}" for version in versions)
        program += [f"const auto {name} = chosen_mutant({{{kernels}}});", case[3]]
        mutants += versions
    path.write_text("\n".join([*program, "CASES_MAIN\n"]))
    return mutants


class Mutants(unittest.TestCase):
    def test_each_is_caught_or_harmless(self):
        text = KERNELS.read_text()
        program = BUILD / "tests/checks/mutants.cu"
        made, caught = Counter(), Counter()
        for mutant in write_program(text, program):
            command = ["env", f"MUTANT={mutant.number}", str(BUILD / "bin/warpwise"), "run", str(program)]
            result = run(command, [mutant.case])
            line = text.split("\n")[mutant.line - 1]
            with self.subTest(f"{mutant.case} without the {mutant.removed} of line {mutant.line}"):
                if not mutant.removed or f"// harmless without its {mutant.removed}" in line:
                    self.assertEqual(list(signs_of_fault(result)), [], result.output + result.report)
                else:
                    self.assertIn(len(result.alarms()), (1, 2, 3), result.output + result.report)
            made[mutant.removed] += 1
            caught[mutant.removed] += bool(result.alarms())
        for removed in filter(None, made):
            print(f"{removed}: {caught[removed]} of {made[removed]} mutants caught")
