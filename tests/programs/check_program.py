"""Runs a CUDA program under warpwise, and holds the result against the marks in its source and its .out file.

docs/contributing.md describes the marks.
"""

import argparse
import difflib
import json
import re
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

MARK = re.compile(r"(?://|#) (case|fault|note|says|never): (.*\S)")
OPENING_MARK = re.compile(r"(?://|#) (fixed )?(run|options|says|never): (.*\S)")
QUOTED_SOURCE = re.compile(r"^  \S.*?:\d+:.*?(  <- .*)?$", re.MULTILINE)
PLACE = re.compile(r"\S+:\d+")
FAULTS_THAT_ARE_NOTES = ("nondeterministic",)
MOST_ALARMS = 3  # More than this for one mistake is a flood.
JOBS = (1, 2, 8)
REPEATS = 10

Finding = dict[str, Any]
Marks = dict[int, list[str]]  # For each marked line, the kinds that may be reported there.


@dataclass
class Case:
    name: str = ""
    faults: Marks = field(default_factory=dict)
    notes: Marks = field(default_factory=dict)
    phrases: list[str] = field(default_factory=list)
    banned_phrases: list[str] = field(default_factory=list)


@dataclass
class Opening:
    """The marks in the comment that a program starts with."""

    lines: int = 0
    options: list[str] = field(default_factory=list)
    patterns: list[tuple[bool, bool, str]] = field(default_factory=list)  # Of the fixed build? Wanted? What?


@dataclass
class Run:
    status: int
    output: str
    report: str
    findings: list[Finding]
    launches: list[dict[str, Any]]

    def alarms(self) -> list[Finding]:
        return [finding for finding in self.findings if finding["severity"] != "note"]

    def prose(self) -> str:
        """The report without paths and quoted source."""
        return PLACE.sub("", QUOTED_SOURCE.sub(r"\1", self.report))


def read_opening(source: Path) -> Opening:
    opening = Opening()
    for line in source.read_text(errors="replace").split("\n"):
        if not line.startswith(("//", "# ")) or line.startswith(("// case:", "# case:")):
            break
        opening.lines += 1
        if mark := OPENING_MARK.match(line):
            fixed, word, value = mark.groups()
            if word in ("run", "options"):
                opening.options += shlex.split(value)
            else:
                opening.patterns.append((bool(fixed), word == "says", value))
    return opening


def read_cases(source: Path) -> list[Case]:
    cases = [Case()]
    opening = read_opening(source)
    for number, line in enumerate(source.read_text(errors="replace").split("\n"), 1):
        mark = MARK.search(line)
        if not mark or number <= opening.lines:
            continue
        word, value = mark.groups()
        if word == "case":
            cases.append(Case(value))
        elif word == "says":
            cases[-1].phrases.append(value)
        elif word == "never":
            cases[-1].banned_phrases.append(value)
        else:
            (cases[-1].faults if word == "fault" else cases[-1].notes)[number] = value.split("|")
    return cases[1:] or cases


def run(command: list[str], arguments: list[str]) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder) / "report.json"
        done = subprocess.run(
            [*command, "--json", str(report), "--", *arguments], capture_output=True, text=True, check=False
        )
        written = json.loads(report.read_text()) if report.exists() else {}
    return Run(done.returncode, done.stdout, done.stderr, written.get("findings", []), written.get("launches", []))


def is_marked(finding: Finding, marks: Marks, source: Path) -> bool:
    return any(
        place["file"] == str(source) and finding["kind"] in marks.get(place["line"], [])
        for place in finding["locations"]
    )


def unmet_marks(case: Case, result: Run, source: Path, most_alarms: int = MOST_ALARMS) -> Iterator[str]:
    if case.faults:
        notes = [finding for finding in result.findings if finding["kind"] in FAULTS_THAT_ARE_NOTES]
        if not any(is_marked(finding, case.faults, source) for finding in result.alarms() + notes):
            yield f"no error or warning of a marked kind on a marked line: {case.faults}"
        if len(result.alarms()) > most_alarms:
            yield f"{len(result.alarms())} errors and warnings for one mistake"
        if result.status == 125:
            yield "warpwise could not do its job"
    for line, kinds in case.notes.items():
        if not any(is_marked(finding, {line: kinds}, source) for finding in result.findings):
            yield f"no {'|'.join(kinds)} on line {line}"
    yield from (f"the report does not say {phrase!r}" for phrase in case.phrases if phrase not in result.report)
    yield from (f"the report says {phrase!r}" for phrase in case.banned_phrases if phrase in result.prose())


def unmet_patterns(opening: Opening, result: Run, fixed: bool) -> Iterator[str]:
    for of_fixed, wanted, pattern in opening.patterns:
        if of_fixed == fixed and bool(re.search(pattern, result.prose(), re.IGNORECASE)) != wanted:
            yield f"the report {'does not match' if wanted else 'matches'} {pattern!r}"


def signs_of_fault(result: Run) -> Iterator[str]:
    if result.alarms():
        yield "a correct program got an error or a warning"
    if result.status != 0:
        yield f"the exit status is {result.status}"


def check(source: Path, command: list[str], arguments: Callable[[Case], list[str]], most_alarms: int) -> Iterator[str]:
    output = ""
    opening = read_opening(source)
    for case in read_cases(source):
        result = run(command, arguments(case))
        for problem in (*unmet_marks(case, result, source, most_alarms), *unmet_patterns(opening, result, False)):
            yield f"{case.name or source.name}: {problem}\n{result.report}"
        has_twin = bool(case.faults) or any(of_fixed for of_fixed, _, _ in opening.patterns)
        if has_twin and source.suffix == ".py":
            result = run(command, [*arguments(case), "fixed"])
        elif has_twin:
            result = run([*command, "-DFIXED"], arguments(case))
        for problem in (*signs_of_fault(result), *unmet_patterns(opening, result, True)):
            build = " -DFIXED" if has_twin else ""
            yield f"{case.name or source.name}{build}: {problem}\n{result.output}{result.report}"
        output += result.output

    recorded = source.with_suffix(".out")
    if recorded.exists() and output != recorded.read_text():
        lines = difflib.unified_diff(
            recorded.read_text().split("\n"), output.split("\n"), recorded.name, "output", lineterm=""
        )
        yield "\n".join(lines)


def kinds_and_lines(result: Run) -> str:
    return str(sorted((alarm["kind"], [place["line"] for place in alarm["locations"]]) for alarm in result.alarms()))


def check_repeatable(source: Path, command: list[str], arguments: Callable[[Case], list[str]]) -> Iterator[str]:
    for case in read_cases(source):
        if all(launch["grid"] == [1, 1, 1] for launch in run(command, arguments(case)).launches):
            continue  # One block runs on one thread, however many there are.
        outcomes = Counter(
            (kinds_and_lines(run([*command, f"--jobs={jobs}"], arguments(case))), jobs)
            for jobs in JOBS
            for _ in range(REPEATS)
        )
        if len({outcome for outcome, _ in outcomes}) > 1:
            yield f"{case.name or source.name}: the findings vary"
            yield from (f"  {count} times with {jobs} jobs: {outcome}" for (outcome, jobs), count in outcomes.items())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("warpwise")
    parser.add_argument("source", type=Path)
    parser.add_argument("--option", action="append", default=[], help="for `warpwise run`")
    parser.add_argument("--argument", action="append", default=[], help="for the program")
    parser.add_argument("--bundle", type=Path, help="a file that includes the source, to be compiled in its place")
    parser.add_argument("--most-alarms", type=int, default=MOST_ALARMS)
    parser.add_argument("--repeatable", action="store_true", help="only compare runs with one another")
    given = parser.parse_args()

    def arguments(case: Case) -> list[str]:
        selectors = [given.source.stem if given.bundle else "", case.name]
        return [*filter(None, selectors), *given.argument]

    options = [*read_opening(given.source).options, *given.option]
    command = [given.warpwise, "run", str(given.bundle or given.source), *options]
    if given.repeatable:
        problems = list(check_repeatable(given.source, command, arguments))
    else:
        problems = list(check(given.source, command, arguments, given.most_alarms))
    print(*problems, sep="\n")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
