"""Gives CUDA C++ that is written in a Python string the lines of the script, with `#line` directives.

The string may have been formatted or joined on its way to the compiler, so it is found by comparing lines.
"""

from __future__ import annotations

import difflib
import linecache
import sys
from collections.abc import Callable, Iterable, Iterator
from types import FrameType

# is_library_file knows this name, so a finding in such code is placed on the line of its launch.
GENERATED = "<generated>"
QUOTES = ('"""', "'''")


def candidate_files(is_library_file: Callable[[str], bool]) -> Iterator[str]:
    """The user's files on the stack, and then the imported ones that are not installed packages."""
    frame: FrameType | None = sys._getframe()
    paths = []
    while frame is not None:
        paths.append(frame.f_code.co_filename)
        frame = frame.f_back
    for module in list(sys.modules.values()):
        path = getattr(module, "__dict__", {}).get("__file__")
        if isinstance(path, str) and path.endswith(".py") and "-packages/" not in path:
            paths.append(path)
    return (path for path in dict.fromkeys(paths) if not is_library_file(path))


def essence(line: str) -> str:
    """A line without its indentation, and without the quotes that open or close a string on it."""
    for quotes in QUOTES:
        if quotes in line:
            line = max(line.split(quotes), key=lambda part: (sum(map(part.count, ";{}")), "__" in part))
    return line.strip().replace("{{", "{").replace("}}", "}")


def matches_in(path: str, lines: list[str]) -> list[difflib.Match]:
    script = [essence(line) for line in linecache.getlines(path)]
    if set(script).isdisjoint(line for line in lines if is_telling(line)):
        return []
    blocks = difflib.SequenceMatcher(None, lines, script, autojunk=False).get_matching_blocks()
    return [block for block in blocks if any(map(is_telling, lines[block.a : block.a + block.size]))]


def is_telling(line: str) -> bool:
    return len(line) > len("} else {")


def directive(line: int, path: str) -> str:
    escaped = path.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    return f'#line {max(line, 1)} "{escaped}"'


def with_script_lines(source: str, paths: Iterable[str]) -> str | None:
    """None unless half of the source stands in one of the files."""
    lines = source.split("\n")
    essences = [essence(line) for line in lines]

    def found_lines(blocks: list[difflib.Match]) -> int:
        return sum(sum(map(is_telling, essences[block.a : block.a + block.size])) for block in blocks)

    located = ((path, matches_in(path, essences)) for path in paths)
    path, blocks = max(located, key=lambda entry: found_lines(entry[1]), default=("", []))
    if not blocks or 2 * found_lines(blocks) < sum(map(is_telling, essences)):
        return None
    for block in reversed(blocks):
        if block.a > 0 and not lines[block.a - 1].rstrip().endswith("\\"):
            lines.insert(block.a, directive(block.b + 1, path))
    return "\n".join([directive(blocks[0].b - blocks[0].a + 1, path), *lines])
