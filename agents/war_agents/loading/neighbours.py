"""Letting a user's file import the modules beside it, and never another user's module of the same name.

Python keeps one module under each name. So while a file loads, the names of its neighbours mean its own. Afterwards, a
name that two folders share belongs to neither, and importing it is refused.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import invalidate_caches
from importlib.machinery import ModuleSpec, PathFinder
from itertools import chain, product
from pathlib import Path
from traceback import walk_stack
from types import ModuleType
from typing import Any

from war_env import WarError

_imported: dict[Path, dict[str, ModuleType]] = {}  # by folder
_loading: list[Path] = []
_added: dict[Path, set[Path]] = defaultdict(set)  # what the files of each folder have put on sys.path


@contextmanager
def importing_from(folder: Path) -> Iterator[None]:
    """Have imports find the modules in `folder`, unless their names are those of installed ones."""
    invalidate_caches()
    if _Finder not in sys.meta_path:
        sys.meta_path.insert(0, _Finder)
    if str(folder) not in sys.path:  # A process that the user's code spawns has no finder.
        sys.path.append(str(folder))
    own, strangers = _imported.setdefault(folder, {}), _loaded_under_the_names_in(folder)
    strangers = {name: sys.modules.pop(name) for name in strangers if _home_of(strangers[_top(name)]) != folder}
    sys.modules.update(own)
    _loading.append(folder)
    before = set(sys.path)
    try:
        yield
    finally:
        _loading.pop()
        _added[folder] |= {Path(entry).resolve() for entry in sys.path if entry not in before} - {folder}
        own.update(_loaded_under_the_names_in(folder))
        for name in (name for name in own if len(_homes(_top(name))) > 1):
            sys.modules.pop(name, None)
        for name, module in strangers.items():
            if (home := _home_of(strangers[_top(name)])) in _imported and home not in _loading:
                _imported[home][name] = module
            else:  # It is the calling program's own.
                sys.modules[name] = module
    others = {*_imported, *chain.from_iterable(_added.values())} - {folder, *_added[folder]}
    for (name, module), place in product(list(sys.modules.items()), _added[folder]):
        if "." not in name and PathFinder.find_spec(name, [str(place)]) and (home := _home_of(module)) in others:
            raise WarError(f"Both {home} and {place} have a module {name}. Rename one, or put it beside its agent.")


class _Finder:
    @staticmethod
    def find_spec(name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        homes = _homes(name) if path is None else []
        if _loading and _loading[-1] in homes:
            homes = _loading[-1:]
        elif len(homes) > 1 and homes[-1] not in _imported and not _is_asked_from(homes[:-1]):
            return None  # The calling program wants its own.
        if len(homes) > 1:
            raise WarError(
                f"Both {homes[0]} and {homes[1]} have a module {name}, so `import {name}` is ambiguous here. Rename "
                "one of them, or import and unpickle it only at the top of the agent's file."
            )
        if found := PathFinder.find_spec(name, [str(home) for home in homes]):
            # A package without __init__.py would otherwise go on to look along sys.path.
            found.submodule_search_locations = found.submodule_search_locations and [*found.submodule_search_locations]
        return found


def _is_asked_from(folders: list[Path]) -> bool:
    return any(Path(frame.f_code.co_filename).parent in folders for frame, _ in walk_stack(None))


def _top(name: str) -> str:
    return name.partition(".")[0]


def _homes(name: str) -> list[Path]:
    """The users' folders that have such a module, and then any other on `sys.path`; none, if it is installed."""
    if name in sys.stdlib_module_names or name.startswith(("__", "war_env", "war_agents", "war_training", "war_app")):
        return []
    found = {folder: spec for folder in _imported if (spec := PathFinder.find_spec(name, [str(folder)]))}
    usual = PathFinder.find_spec(name) if found else None
    if usual and usual.loader:  # As in Python, a plain folder gives way to a real module.
        found = {folder: spec for folder, spec in found.items() if spec.loader}
    if not (usual and (other := _folder_of(usual))) or (not usual.loader and other in found):
        return list(found)
    is_installed = not {"site-packages", "dist-packages"}.isdisjoint(other.parts)
    return [] if is_installed else list(dict.fromkeys([*found, other]))


def _loaded_under_the_names_in(folder: Path) -> dict[str, ModuleType]:
    names = {name for name in list(sys.modules) if "." not in name and folder in _homes(name)}
    return {name: module for name, module in list(sys.modules.items()) if _top(name) in names}


def _home_of(module: ModuleType) -> Path | None:
    return _folder_of(spec) if (spec := getattr(module, "__spec__", None)) else None


def _folder_of(spec: ModuleSpec) -> Path | None:
    """The folder that a top-level module or package lies in."""
    place = next(iter(spec.submodule_search_locations or ()), spec.origin)
    return Path(place).parent.resolve() if place else None
