"""Run the guide's examples, and write their results into its pages and docs/tutorial.ipynb. `make guide` calls this.

The pages in docs/guide are the source, and the notebook is made from them:

- A `python` or `sh` block is a cell. A block that starts with a comment such as `# first.yaml` writes that file.
- A `text` block just after an example holds what it prints, and a picture called `guide-*.png` what it draws.
- Everything else is prose. That includes `py` blocks, which are fragments, and `shell` blocks, which would take long
  or wait for a person.
"""

import base64
import os
import posixpath
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbformat import NotebookNode, v4

DOCS = Path(__file__).parents[1] / "docs"
CHAPTERS = sorted(DOCS.glob("guide/*.md"))
TUTORIAL = DOCS / "tutorial.ipynb"
EXAMPLE = re.compile(
    r"^```(?P<language>python|sh|yaml)\n(?P<code>.*?)^```\n"
    r"(?:\n```text\n(?P<printed>.*?)^```\n)?"
    r"(?:\n!\[[^\n]*\]\(\.\./(?P<picture>images/guide-[\w-]+\.png)\)\n)?",
    re.DOTALL | re.MULTILINE,
)
_FILE_NAME = re.compile(r"# (\w+\.(?:py|yaml))\n")
_LINK = re.compile(r"(?<=\]\()(?!https:|#)[^)]+")
_NEXT_CHAPTER = re.compile(r"^Next: .*", re.MULTILINE)
_SECONDS_FOR_A_CELL = 900


def notebook() -> NotebookNode:
    """The guide as a notebook that hasn't been run."""
    cells = [cell for chapter in CHAPTERS for cell in _cells(chapter.read_text("utf-8")) if cell.source]
    for number, cell in enumerate(cells):
        cell.id = f"cell-{number}"
    kernel = {"display_name": "Python 3", "language": "python", "name": "python3"}
    return v4.new_notebook(cells=cells, metadata={"kernelspec": kernel})


def _cells(page: str) -> Iterator[NotebookNode]:
    start = 0
    for example in EXAMPLE.finditer(page):
        yield _prose(page[start : example.start()])
        yield v4.new_code_cell(_as_a_cell(example["language"], example["code"]).strip())
        start = example.end()
    yield _prose(page[start:])


def _prose(text: str) -> NotebookNode:
    """The notebook lies a folder above the pages, so its links differ."""
    text = _LINK.sub(lambda link: posixpath.normpath(f"guide/{link[0]}"), _NEXT_CHAPTER.sub("", text))
    return v4.new_markdown_cell(text.strip())


def _as_a_cell(language: str, code: str) -> str:
    if name := _FILE_NAME.match(code):
        return f"%%writefile {name[1]}\n{code[name.end() :]}"
    return f"%%bash -e\n{code}" if language == "sh" else code


def code_cells(book: NotebookNode) -> list[NotebookNode]:
    """One for each example, in the guide's order."""
    return [cell for cell in book.cells if cell.cell_type == "code"]


def run(book: NotebookNode, folder: Path) -> None:
    """Run every cell in `folder`, and leave the results in `book`. A cell that fails raises."""
    client = NotebookClient(book, timeout=_SECONDS_FOR_A_CELL, record_timing=False, coalesce_streams=True)
    # With a backend of the caller's choice, matplotlib would put no pictures into the notebook.
    environment = {name: value for name, value in os.environ.items() if name != "MPLBACKEND"}
    environment |= {"TTY_COMPATIBLE": "0", "COLUMNS": "100"}  # Jupyter asks for colours, which a page can't show.
    environment["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), environment["PATH"]])
    environment["WAR_DATA_DIR"] = str(folder)
    client.execute(cwd=folder, env=environment)

    book.metadata.language_info = {"name": "python"}
    for cell in code_cells(book):
        cell.outputs = [_plain(output) for output in cell.outputs if _is_result(output)]


def _is_result(output: NotebookNode) -> bool:
    """Whether it is printed text or a picture. Notes and progress differ from run to run, and may hold paths."""
    return output.get("name") == "stdout" or "image/png" in output.get("data", {})


def _plain(output: NotebookNode) -> NotebookNode:
    """Text without its padding, or a picture as a PNG alone. Pillow adds a JPEG, and its address in memory."""
    if output.output_type == "stream":
        return v4.new_output("stream", name="stdout", text=re.sub(r" +$", "", output.text, flags=re.MULTILINE))
    return v4.new_output("display_data", {"image/png": output.data["image/png"]})


def pages_and_pictures(book: NotebookNode) -> Iterator[tuple[Path, bytes]]:
    """Each of the guide's files, with the results that `book` holds."""
    cells = iter(code_cells(book))
    for chapter in CHAPTERS:
        page = chapter.read_text("utf-8")
        parts = []
        start = 0
        for example in EXAMPLE.finditer(page):
            outputs = {output.output_type: output for output in next(cells).outputs}
            if example["printed"] is not None:
                parts += [page[start : example.start("printed")], outputs["stream"].text]
                start = example.end("printed")
            if example["picture"]:
                yield DOCS / example["picture"], base64.b64decode(outputs["display_data"].data["image/png"])
        yield chapter, "".join([*parts, page[start:]]).encode()


if __name__ == "__main__":
    tutorial = notebook()
    with tempfile.TemporaryDirectory() as scratch:
        run(tutorial, Path(scratch))
    nbformat.write(tutorial, TUTORIAL)
    for path, content in pages_and_pictures(tutorial):
        path.write_bytes(content)
