"""Reading from an agent's source which modules it may import after it has loaded."""

import ast
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import ModuleType


def late_imports(folder: Path, modules: Iterable[ModuleType]) -> set[str]:
    """The top-level names that functions import, in those of these loaded `modules` that were found in `folder`.

    A file in `folder` that is first imported that way runs late as a whole, so all of its imports count.
    """
    loaded = set()
    for module in modules:
        spec = getattr(module, "__spec__", None)
        if spec and spec.origin:
            file = Path(spec.origin)
            if file.parent == folder or file in _files_of(spec.name, folder):
                loaded.add(file)

    names = set()
    waiting = set(loaded)
    visited = set()
    while waiting:
        file = waiting.pop()
        visited.add(file)
        for name in _imports(file, only_in_functions=file in loaded):
            names.add(name.partition(".")[0])
            waiting |= _files_of(name, folder) - visited
    return names


def _files_of(name: str, folder: Path) -> set[Path]:
    """The files in `folder` that importing a dotted `name` may run."""
    files = set()
    for part in name.split("."):
        files |= {folder / f"{part}.py", folder / part / "__init__.py"}
        folder /= part
    return files


def _imports(file: Path, only_in_functions: bool) -> Iterator[str]:
    try:
        tree = ast.parse(file.read_bytes())
    except (OSError, SyntaxError, ValueError):  # No source that Python could run is there.
        return

    scopes: list[ast.AST] = [tree]
    if only_in_functions:
        scopes = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)]
    for scope in scopes:
        for node in ast.walk(scope):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.level == 0:
                yield from (f"{node.module}.{alias.name}" for alias in node.names)
