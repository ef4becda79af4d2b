"""Rewrites the tables at the end of docs/runtime.md from the fronts' sources, or with --check only compares them."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent
RUNTIME, DRIVER = ROOT / "src/front/cudart", ROOT / "src/front/driver"
PAGE = ROOT / "docs/runtime.md"
MARKER = "<!-- scripts/runtime_calls.py writes the rest of this page. -->\n"
DEFINITION = re.compile(
    r"^(?:(?:WARPWISE_EXPORT )?(?:cuda\w+|CUresult|const char\*) |WARPWISE_SAME\()(cu[A-Za-z0-9]+)(?:_v\d)?[(,]",
    re.MULTILINE,
)


def table(heading: str, column: str, rows: dict[str, list[str]]) -> str:
    lines = [f"| {title} | {', '.join(f'`{name}`' for name in names)} |\n" for title, names in rows.items() if names]
    return f"\n## {heading}\n\n| {column} | Calls |\n|---|---|\n" + "".join(lines)


def supported(front: Path) -> dict[str, list[str]]:
    """Each file's first line is the title of its calls."""
    sources = [path.read_text() for path in sorted(front.glob("*.cpp")) if path.stem not in ("cuda12", "refusal")]
    return {source.split("\n")[0].removeprefix("// "): sorted(set(DEFINITION.findall(source))) for source in sources}


def refused() -> dict[str, list[str]]:
    source = (RUNTIME / "refused.cpp").read_text()
    return {
        feature[0].upper() + feature[1:]: re.findall(rf"REFUSE\((cuda[A-Za-z0-9]+), {constant}\)", source)
        for constant, feature in re.findall(r'(k\w+) = "(.*)";', source)
    }


def rewrite(page: Path, wanted: str) -> int:
    """With --check it only compares. Returns the exit status."""
    if "--check" not in sys.argv:
        page.write_text(wanted)
    elif wanted != page.read_text():
        print(f"{page} is out of date: run {sys.argv[0]}")
        return 1
    return 0


def main() -> int:
    wanted = PAGE.read_text().split(MARKER)[0] + MARKER
    wanted += table("Supported calls", "Topic", supported(RUNTIME)) + table("Refused calls", "Not simulated", refused())
    wanted += table("Supported calls of the driver API", "Topic", supported(DRIVER))
    return rewrite(PAGE, wanted)


if __name__ == "__main__":
    sys.exit(main())
