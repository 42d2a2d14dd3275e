"""Write the generated pages of docs/reference. `make reference` calls this."""

from pathlib import Path

import api_page
import commands_page
import config_page

FOLDER = Path(__file__).parents[1] / "docs/reference"
PAGES = {"api.md": api_page.page, "commands.md": commands_page.page, "config.md": config_page.page}

if __name__ == "__main__":
    for name, page in PAGES.items():
        (FOLDER / name).write_text(page(), "utf-8", newline="\n")
