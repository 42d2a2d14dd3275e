"""A MkDocs hook that shows each notebook in docs/ as a page, with its stored outputs. It runs no cell."""

import base64
import json
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files


class _NotebookPage(File):
    """A page that keeps its notebook's name, so that one link works on the site and on a code host."""

    def is_documentation_page(self) -> bool:
        return True


def on_files(files: Files, config: MkDocsConfig) -> Files:
    """Replace each notebook by its page, and add its pictures and a copy to download."""
    notebooks = [file for file in files if file.src_uri.endswith(".ipynb") and file.inclusion.is_included()]
    for notebook in notebooks:
        path = PurePosixPath(notebook.src_uri)
        attached = {f"{path.stem}/{path.name}": notebook.content_bytes}
        parts = []
        for cell in json.loads(notebook.content_bytes)["cells"]:
            parts += _parts(cell, path, attached)
        parts.append(f"[Download this notebook]({path.stem}/{path.name})")

        page = _NotebookPage(notebook.src_uri, None, config.site_dir, config.use_directory_urls)
        page.content_string = "\n\n".join(parts)
        files.remove(notebook)
        files.append(page)
        for name, content in attached.items():
            file = File(str(path.parent / name), None, config.site_dir, config.use_directory_urls)
            file.content_bytes = content
            files.append(file)
    return files


def _parts(cell: dict[str, Any], path: PurePosixPath, attached: dict[str, bytes]) -> Iterator[str]:
    """The cell and its outputs as Markdown. Its pictures go into `attached`."""
    source = "".join(cell["source"])
    yield f"```python\n{source}\n```" if cell["cell_type"] == "code" else source
    for number, output in enumerate(cell.get("outputs", ())):
        if picture := output.get("data", {}).get("image/png"):
            name = f"{path.stem}/{cell['id']}-{number}.png"
            attached[name] = base64.b64decode("".join(picture))
            yield f"![The picture that the code above draws]({name})"
        elif text := output.get("text"):
            yield f'```text title="Output"\n{"".join(text).rstrip()}\n```'
