"""Spoils correct kernels in one place at a time, and demands a finding of the right kind on the right line for each.

A mutant may survive only if its line says why it is harmless, and it must then still compute the right result. One that
is found only as another kind, or elsewhere, must say that too, and does not count as caught.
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

from check_program import Run, run, signs_of_fault  # noqa: E402

BUILD = Path(os.environ["WARPWISE_BUILD"])
KERNELS = HERE / "mutated_kernels.cu"
CASE = re.compile(r"// case: (\w+)\n(.*?)^(CASE\(.*?^})", re.DOTALL | re.MULTILINE)
MUTATIONS = [
    ("barrier", r"__sync(threads|warp)\(\)", "(void)0"),
    ("fence", r"__threadfence(_block)?\(\)", "(void)0"),
    ("wait", r"\bwhile \((?=.*continue;)", "while (false && "),
    ("scope", r"__threadfence\(", "__threadfence_block("),
    ("scope", r"__syncthreads\(", "__syncwarp("),
    ("scope", r"\b(atomic[A-Z]\w+)\((?!&(bins|queued))", r"\1_block("),
    ("atomic", r"\batomic(?=[A-Z])", "plain"),
    ("guard", r"\bif \((?=.*return;)", "if (false && "),
    ("guard", r"\bif \((?!.*return;)", "if (true || "),
    ("type", r"(using \w+ =) float", r"\1 __half"),
    ("type", r"(using \w+ =) double", r"\1 float"),
]
KINDS = {"guard": ("out-of-bounds", "race"), "type": ("precision-loss", "overflow")}  # Otherwise a race.


@dataclass
class Mutant:
    case: str
    number: int
    removed: str
    line: int
    code: str
    right_lines: set[int]


def right_lines(removed: str, found: str, lines: dict[int, str], at: int) -> set[int]:
    """Where a reader would have to look to see this mistake."""
    if removed == "type":
        name = lines[at].split()[1]
        return {number for number, line in lines.items() if name in line and number != at}
    if found.startswith("atomic"):
        return {at}
    if removed == "guard":
        if "return;" in lines[at]:
            return {number for number in lines if number > at}
        closing = re.match(" *", lines[at])[0] + "}"
        end = next(n for n in lines if n > at and lines[n] == closing) if lines[at].endswith("{") else at
        return set(range(at, end + 1))
    # The code that it keeps apart reaches to the barriers, or the fences, before and after it.
    word = "__sync" if found.startswith("__sync") else "__threadfence" if removed != "wait" else "while ("
    bounds = [min(lines), *(number for number, line in lines.items() if word in line), max(lines)]
    return set(range(max(n for n in bounds if n < at), min(n for n in bounds if n > at)))


def mutate(case: re.Match[str], first_line: int) -> Iterator[tuple[str, int, str, set[int]]]:
    code = case[2]
    lines = dict(enumerate(code.split("\n"), first_line))
    for removed, pattern, replacement in MUTATIONS:
        for place in re.finditer(pattern, code):
            line = first_line + code.count("\n", 0, place.start())
            mutated = code[: place.start()] + place.expand(replacement) + code[place.end() :]
            yield removed, line, mutated, right_lines(removed, place[0], lines, line)


def is_caught(mutant: Mutant, result: Run) -> bool:
    return any(
        alarm["kind"] in KINDS.get(mutant.removed, ["race"]) and place["line"] in mutant.right_lines
        for alarm in result.alarms()
        for place in alarm["locations"]
        if Path(place["file"]).name == KERNELS.name
    )


def write_program(text: str, path: Path) -> list[Mutant]:
    """All versions of a kernel go into one program, whose case launches the one that $MUTANT names."""
    program, mutants = [f'#include "{HERE}/mutation.cuh"'], []
    for case in CASE.finditer(text):
        name = case[1]
        first_line = text.count("\n", 0, case.start(2)) + 1
        made = [("", 0, case[2], set()), *mutate(case, first_line)]
        versions = [Mutant(name, number, *fields) for number, fields in enumerate(made)]
        start = f'#line {first_line} "{KERNELS}"'
        program += [f"namespace {name}_{version.number} {{\n{start}\n{version.code}}}" for version in versions]
        kernels = ", ".join(f"{name}_{version.number}::{name}" for version in versions)
        program += [f'#line {text.count(chr(10), 0, case.start(3))} "{KERNELS}"']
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
                if not mutant.removed or re.search(rf"// harmless without its [\w ]*{mutant.removed}", line):
                    self.assertEqual(list(signs_of_fault(result)), [], result.output + result.report)
                else:
                    self.assertIn(len(result.alarms()), (1, 2, 3), result.output + result.report)
                    elsewhere = re.search(rf"shows elsewhere without its [\w ]*{mutant.removed}", line)
                    self.assertTrue(is_caught(mutant, result) or elsewhere, result.report)
            made[mutant.removed] += 1
            caught[mutant.removed] += is_caught(mutant, result)
        for removed in filter(None, made):
            print(f"{removed}: {caught[removed]} of {made[removed]} mutants caught")
