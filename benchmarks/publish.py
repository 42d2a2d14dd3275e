"""Rewrite the figures and charts of the README and the docs from `figures.json`: python benchmarks/publish.py

`recording.py` says how figures get into that file, and `pages.py` how a page marks its own.
"""

import sys
from pathlib import Path

import charts
import recording
from pages import rewritten

ROOT = Path(__file__).parents[1]


def main():
    """Write the pages that have changed, and the charts. A wrong mark stops it before anything is written."""
    figures, changed = recording.load(), {}
    for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))):
        old = path.read_text("utf-8")
        try:
            new, _ = rewritten(old, figures)
        except LookupError as error:
            sys.exit(f"{path.relative_to(ROOT)}: {error}")
        if new != old:
            changed[path] = new
    for path, text in changed.items():
        path.write_text(text, "utf-8")
        print(f"Updated {path.relative_to(ROOT)}")
    charts.draw(figures, ROOT / "docs/images")


if __name__ == "__main__":
    main()
