"""Prints the first plot of an HTML report as an SVG file, for the guide.

Usage: python3 bench/tuning/extract_plot.py report.html > docs/images/plot.svg
"""

import re
import sys
from pathlib import Path

STYLE = (
    "svg{background:#fff}text{font:11px sans-serif;fill:#1c2330}.busy{fill:#2f6fde}.bad{fill:#c62f35}"
    ".grid{stroke:#d9dee7}.curve{fill:none;stroke:#2f6fde;stroke-width:1.5}"
)

if __name__ == "__main__":
    plot = re.search(r"<svg([^>]*)>(.*?</svg>)", Path(sys.argv[1]).read_text(encoding="utf-8"), re.DOTALL)
    if plot is None:
        sys.exit(f"{sys.argv[1]} has no plot")
    print(f'<svg xmlns="http://www.w3.org/2000/svg"{plot[1]}><style>{STYLE}</style>{plot[2]}')
