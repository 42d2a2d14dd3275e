"""Letting a user's file import the modules beside it, and never another's module of the same name.

Python keeps one module under each name. A name is *contested* if an agent's folder and any other folder both have a
module of it. While an agent's file loads, such a name means the module beside that file. At any other time it means the
calling program's. If only agents have it, it is kept out of `sys.modules`, so that `_Finder` can refuse its import.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import invalidate_caches
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from traceback import walk_stack
from types import ModuleType
from typing import Any

from war_agents.loading.late_imports import late_imports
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
        _swap_contested_modules()
        yield
    finally:
        _loading.pop()
        # A folder that the file added to sys.path came too late for a name that was imported already.
        added = set(_search_path()) - searched_before
        _agents_folders.update(added)
        for name, home in _contested_modules().items():
            if home != folder and home not in added and added & _candidates(name).keys():
                _refusals[folder] = f"{_clash(name)} Rename one of them, and start Python again."
        _swap_contested_modules()
    if folder in _refusals:
        raise WarError(_refusals[folder])
    _refuse_late_imports(folder)


class _Finder:
    """Finds the top-level modules that lie in agents' folders."""

    @staticmethod
    def find_spec(name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        candidates = _candidates(name) if path is None else {}
        if not candidates:
            return None
        owner = _owner(name)
        if owner is None or (owner not in _agents_folders and _is_asked_by_a_rival(name)):
            raise _ambiguous(name)
        spec = candidates[owner]
        if spec.submodule_search_locations:  # A package without __init__.py would go on to look along sys.path.
            spec.submodule_search_locations = list(spec.submodule_search_locations)
        return spec


def _owner(name: str) -> Path | None:
    """The folder whose module `name` means at the moment, if any."""
    folders = list(_candidates(name))
    if _loading and _loading[-1] in folders:
        return _loading[-1]
    return folders[0] if len(folders) == 1 else _programs_folder(name)


def _programs_folder(name: str) -> Path | None:
    """Where the calling program has a module of this name, if an agent has one too."""
    return next((folder for folder in _candidates(name) if folder not in _agents_folders), None)


def _is_asked_by_a_rival(name: str) -> bool:
    """Whether the import comes from an agent that has a module of this name itself."""
    running = {Path(frame.f_code.co_filename).parent for frame, _ in walk_stack(None)}
    return bool(running & _agents_folders & _candidates(name).keys())


def _refuse_late_imports(folder: Path) -> None:
    """Once the program's module is in `sys.modules`, an import of it never reaches `_Finder`. So read the code."""
    names = {entry.stem for entry in folder.iterdir() if entry.stem.isidentifier()}
    programs_names = {name for name in names if _programs_folder(name) and folder in _candidates(name)}
    if not programs_names:
        return
    modules = [*sys.modules.values(), *_set_aside[folder].values()]
    if clashes := programs_names & late_imports(folder, modules):
        raise _ambiguous(min(clashes))


def _swap_contested_modules() -> None:
    """Leave only its owner's module under each contested name in `sys.modules`."""
    displaced = {name: home for name, home in _contested_modules().items() if home != _owner(name)}
    for name in list(sys.modules):
        if home := displaced.get(_package_of(name)):
            _set_aside[home][name] = sys.modules.pop(name)

    for home, modules in _set_aside.items():
        for name in [name for name in modules if _owner(_package_of(name)) == home]:
            sys.modules[name] = modules.pop(name)


def _contested_modules() -> dict[str, Path]:
    """The contested names in `sys.modules`, each with the folder that its module came from."""
    homes = {}
    for name in list(sys.modules):
        if "." in name or len(_candidates(name)) < 2:
            continue
        if spec := getattr(sys.modules[name], "__spec__", None):
            homes[name] = _place_of(spec).parent
    return homes


def _candidates(name: str) -> dict[Path, ModuleSpec]:
    """What `import name` could mean, by folder. Empty if no agent's folder has it, or an installed one comes first."""
    if name in sys.stdlib_module_names or name.startswith(_NEVER_CONTESTED):
        return {}
    if not PathFinder.find_spec(name, [str(folder) for folder in _agents_folders]):
        return {}

    programs = [modules.get(name) for home, modules in _set_aside.items() if home not in _agents_folders]
    imported = [getattr(module, "__spec__", None) for module in [sys.modules.get(name), *programs]]
    beside_agents = [PathFinder.find_spec(name, [str(folder)]) for folder in _agents_folders]
    specs = [spec for spec in [*imported, PathFinder.find_spec(name), *beside_agents] if spec]
    if any(spec.origin for spec in specs):  # As in Python, a plain folder gives way to a real module.
        specs = [spec for spec in specs if spec.origin]
    if _is_installed(specs[0]):
        return {}
    return {_place_of(spec).parent: spec for spec in specs if not _is_installed(spec)}


def _ambiguous(name: str) -> WarError:
    return WarError(
        f"{_clash(name)} Rename one of them, or import and unpickle it only at the top of an agent's file that lies "
        "beside it, and not inside a function."
    )


def _clash(name: str) -> str:
    files = " and ".join(str(_place_of(spec)) for spec in _candidates(name).values())
    return f"`import {name}` is ambiguous here, between {files}."


def _search_path() -> list[Path]:
    return [Path(entry).resolve() for entry in sys.path]


def _package_of(name: str) -> str:
    return name.partition(".")[0]


def _is_installed(spec: ModuleSpec) -> bool:
    return any(part in ("site-packages", "dist-packages") for part in _place_of(spec).parts)


def _place_of(spec: ModuleSpec) -> Path:
    """A module's file, or a package's folder. The module itself may be a link, which isn't followed."""
    place = Path(next(iter(spec.submodule_search_locations or ()), spec.origin or ""))
    return place.parent.resolve() / place.name
