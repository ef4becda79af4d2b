"""Rewrites the lists at the end of docs/libraries.md from a build's libraries, or with --check only compares them.

Usage: library_calls.py BUILD [--check]
"""

import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

from runtime_calls import rewrite

PAGE = Path(__file__).parent.parent / "docs/libraries.md"
MARKER = "<!-- scripts/library_calls.py writes the rest of this page. -->\n"
LEGEND = """
## Calls

The library's prefix is left out, and `[SD]dot` stands for `cublasSdot` and `cublasDdot`, with their `_64` forms.
cuBLAS's first API, which has no handles, is refused. Every call of cuRAND's host API works but
`curandGeneratePoissonMethod` and `curandCreatePoissonDistribution`.
"""


def exports(library: Path) -> dict[str, bool]:
    """Whether each function is supported. A refusal is a weak symbol."""
    lines = subprocess.check_output(["nm", "--dynamic", "--defined-only", library], text=True).splitlines()
    return {name: kind == "T" for _, kind, name in map(str.split, lines)}


def folded(names: set[str]) -> str:
    letters: defaultdict[tuple[str, str], str] = defaultdict(str)
    for name in sorted(names, key=lambda name: "SDCZH".find(name.removeprefix("Xt")[0])):
        match = re.fullmatch(r"(Xt|)([SDCZH])((?!et[A-Z]|reate|estroy|opyEx|otc?Ex|calEx|wapEx|hutdown)[a-z].*)", name)
        start, letter, rest = match.groups() if match else ("", "", name)
        letters[rest, start] += letter
    words = [
        f"`{start}[{found}]{rest}`" if len(found) > 1 else f"`{start}{found}{rest}`"
        for (rest, start), found in sorted(letters.items(), key=lambda item: (item[0][1], item[0][0].lower()))
    ]
    return ", ".join(words)


def rows(title: str, prefix: str, functions: dict[str, bool]) -> str:
    names: dict[bool, set[str]] = {True: set(), False: set()}
    for name, supported in functions.items():
        if name.startswith(prefix) and name.startswith("cublasLt") == (prefix == "cublasLt"):
            names[supported].add(re.sub(r"_v2|_64|_internal", "", name.removeprefix(prefix)))
    return f"| {title} | {folded(names[True])} | {folded(names[False] - names[True])} |\n"


def main() -> int:
    blas, fft = (exports(Path(sys.argv[1]) / f"lib/warpwise/libwarpwise_{name}.so") for name in ("cublas", "cufft"))
    wanted = PAGE.read_text().split(MARKER)[0] + MARKER + LEGEND
    wanted += "\n| Library | Supported | Refused by name |\n|---|---|---|\n"
    wanted += rows("cuBLAS", "cublas", blas) + rows("cuBLASLt", "cublasLt", blas) + rows("cuFFT", "cufft", fft)
    return rewrite(PAGE, wanted)


if __name__ == "__main__":
    sys.exit(main())
