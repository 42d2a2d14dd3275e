"""Run docs/tutorial.ipynb in a Jupyter kernel, and store its outputs in it. `make tutorial` calls this."""

import os
import tempfile
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbformat import NotebookNode

TUTORIAL = Path(__file__).parents[1] / "docs/tutorial.ipynb"
_SECONDS_FOR_A_CELL = 900


def run(notebook: NotebookNode, folder: Path) -> None:
    """Run every cell in `folder`, and leave the results in `notebook`. A cell that fails raises."""
    client = NotebookClient(notebook, timeout=_SECONDS_FOR_A_CELL, record_timing=False, coalesce_streams=True)
    # With a backend of the caller's choice, matplotlib would put no pictures into the notebook.
    environment = {name: value for name, value in os.environ.items() if name != "MPLBACKEND"}
    client.execute(cwd=folder, env=environment)

    notebook.metadata.language_info = {"name": "python"}
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = [_plain(output) for output in cell.outputs if _is_result(output)]


def _is_result(output: NotebookNode) -> bool:
    """Whether it is printed text or a picture. Notes and progress differ from run to run, and may hold paths."""
    return output.get("name") == "stdout" or "image/png" in output.get("data", {})


def _plain(output: NotebookNode) -> NotebookNode:
    """A picture as a PNG alone. Pillow adds a JPEG, and a text with its address in memory."""
    if output.output_type == "stream":
        return output
    return nbformat.v4.new_output("display_data", {"image/png": output.data["image/png"]})


if __name__ == "__main__":
    tutorial = nbformat.read(TUTORIAL, 4)
    with tempfile.TemporaryDirectory() as scratch:
        run(tutorial, Path(scratch))
    nbformat.write(tutorial, TUTORIAL)
