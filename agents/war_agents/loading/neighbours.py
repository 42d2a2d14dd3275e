"""Letting a user's file import the modules beside it, and never another's module of the same name.

Python keeps one module under each name. A name is *contested* if an agent's folder and any other folder both have a
module of it. While an agent's file loads, such a name means the module beside that file. At any other time it is kept
out of `sys.modules`, so that an import of it reaches `_Finder`, which refuses it.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import invalidate_caches
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

from war_env import WarError

_NEVER_CONTESTED = ("__", "war_env", "war_agents", "war_training", "war_app")  # how those names start

_agents_folders: set[Path] = set()  # with those that the agents' files have put on sys.path
_loading: list[Path] = []  # One agent's file may load another's.
_set_aside: dict[Path, dict[str, ModuleType]] = defaultdict(dict)  # the contested modules, by their folder
_refusals: dict[Path, str] = {}  # They last, since the file that got the wrong module stays loaded.


@contextmanager
def importing_from(folder: Path) -> Iterator[None]:
    """Have imports find the modules in `folder`, unless their names are those of installed ones."""
    invalidate_caches()
    if _Finder not in sys.meta_path:
        sys.meta_path.insert(0, _Finder)
    if str(folder) not in sys.path:  # A process that the user's code spawns has no finder.
        sys.path.append(str(folder))
    _agents_folders.add(folder)
    searched_before = set(_search_path())

    _loading.append(folder)
    try:
        _set_contested_modules_aside()
        yield
    finally:
        _loading.pop()
        # A folder that the file added to sys.path came too late for a name that was imported already.
        added = set(_search_path()) - searched_before
        _agents_folders.update(added)
        for name, home in _contested_modules().items():
            if home != folder and home not in added:
                _refusals[folder] = f"{_clash(name)} Rename one of them, and start Python again."
        _set_contested_modules_aside()
    if folder in _refusals:
        raise WarError(_refusals[folder])


class _Finder:
    """Finds the top-level modules that lie in agents' folders."""

    @staticmethod
    def find_spec(name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        candidates = _candidates(name) if path is None else {}
        if not candidates:
            return None
        if _loading and _loading[-1] in candidates:
            spec = candidates[_loading[-1]]
        elif len(candidates) == 1:
            [spec] = candidates.values()
        else:
            raise WarError(
                f"{_clash(name)} Rename one of them, or import and unpickle it only at the top of an agent's file "
                "that lies beside it."
            )
        if spec.submodule_search_locations:  # A package without __init__.py would go on to look along sys.path.
            spec.submodule_search_locations = list(spec.submodule_search_locations)
        return spec


def _set_contested_modules_aside() -> None:
    """Take them out of `sys.modules`, but for those beside the file that is loading."""
    homes = _contested_modules()
    for name in list(sys.modules):
        package = name.partition(".")[0]
        if package in homes:
            _set_aside[homes[package]][name] = sys.modules.pop(name)
    if _loading:
        sys.modules.update(_set_aside.pop(_loading[-1], {}))


def _contested_modules() -> dict[str, Path]:
    """The contested names in `sys.modules`, each with the folder that its module came from."""
    homes = {}
    for name in list(sys.modules):
        if "." in name or len(_candidates(name)) < 2:
            continue
        if spec := _imported_spec(name):
            homes[name] = _place_of(spec).parent
    return homes


def _candidates(name: str) -> dict[Path, ModuleSpec]:
    """What `import name` could mean, by folder. Empty if no agent's folder has it, or an installed one comes first."""
    if name in sys.stdlib_module_names or name.startswith(_NEVER_CONTESTED):
        return {}
    if not PathFinder.find_spec(name, [str(folder) for folder in _agents_folders]):
        return {}

    in_folders = [PathFinder.find_spec(name, [str(folder)]) for folder in [*_search_path(), *_agents_folders]]
    specs = [spec for spec in [_imported_spec(name), *in_folders] if spec]
    if any(spec.origin for spec in specs):  # As in Python, a plain folder gives way to a real module.
        specs = [spec for spec in specs if spec.origin]
    if _is_installed(specs[0]):
        return {}
    return {_place_of(spec).parent: spec for spec in specs if not _is_installed(spec)}


def _clash(name: str) -> str:
    files = " and ".join(str(_place_of(spec)) for spec in _candidates(name).values())
    return f"`import {name}` is ambiguous here, between {files}."


def _search_path() -> list[Path]:
    return [Path(entry).resolve() for entry in sys.path]


def _imported_spec(name: str) -> ModuleSpec | None:
    return getattr(sys.modules.get(name), "__spec__", None)


def _is_installed(spec: ModuleSpec) -> bool:
    return any(part in ("site-packages", "dist-packages") for part in _place_of(spec).parts)


def _place_of(spec: ModuleSpec) -> Path:
    """A module's file, or a package's folder. The module itself may be a link, which isn't followed."""
    place = Path(next(iter(spec.submodule_search_locations or ()), spec.origin or ""))
    return place.parent.resolve() / place.name
