"""The README and the docs' pages, by their paths from the checkout."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
_FILES = (ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")))
PAGES = {path.relative_to(ROOT).as_posix(): path.read_text("utf-8") for path in _FILES}


def blocks(page, language):
    return re.findall(rf"^```(?:{language})\n(.*?)^```", PAGES[page], re.DOTALL | re.MULTILINE)
