"""Rewrites the tables at the end of docs/runtime.md from the runtime's sources, or with --check only compares them."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent
API = ROOT / "src/runtime/api"
PAGE = ROOT / "docs/runtime.md"
MARKER = "<!-- scripts/runtime_calls.py writes the rest of this page. -->\n"
DEFINITION = re.compile(r"^(?:WARPWISE_EXPORT )?(?:cuda\w+|const char\*) (cuda\w+)\(", re.MULTILINE)


def table(heading: str, column: str, rows: dict[str, list[str]]) -> str:
    lines = [f"| {title} | {', '.join(f'`{name}`' for name in names)} |\n" for title, names in rows.items() if names]
    return f"\n## {heading}\n\n| {column} | Calls |\n|---|---|\n" + "".join(lines)


def supported() -> dict[str, list[str]]:
    """Each file's first line is the title of its calls."""
    sources = [path.read_text() for path in sorted(API.glob("*.cpp"))]
    return {source.split("\n")[0].removeprefix("// "): sorted(DEFINITION.findall(source)) for source in sources}


def refused() -> dict[str, list[str]]:
    source = (API / "refused.cpp").read_text()
    return {
        feature[0].upper() + feature[1:]: re.findall(rf"REFUSE\((cuda[A-Za-z0-9]+), {constant}\)", source)
        for constant, feature in re.findall(r'(k\w+) = "(.*)";', source)
    }


def main() -> int:
    current = PAGE.read_text()
    wanted = current.split(MARKER)[0] + MARKER
    wanted += table("Supported calls", "Topic", supported()) + table("Refused calls", "Not simulated", refused())
    if "--check" not in sys.argv:
        PAGE.write_text(wanted)
    elif wanted != current:
        print(f"{PAGE} is out of date: run {__file__}")
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
