"""Loading a user's own agent or learner from `module:attribute` or `file.py:attribute`."""

import hashlib
import importlib
import importlib.util
import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import PathFinder, SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

from war_agents.loading.names import AgentName
from war_agents.loading.neighbours import importing_from
from war_env import Agent
from war_env._util import progress
from war_env._util.errors import WarError, unknown


def import_attribute(name: AgentName) -> Any:
    """What a script's or a module's name points at."""
    with _loading(name), progress.waiting(f"loading {name.source}"):
        found: Any = _from_file(name.path) if name.path else importlib.import_module(name.source)
        for part in name.attribute.split("."):
            if not hasattr(found, part):
                raise unknown(f"attribute of {name.source}", part, (key for key in dir(found) if key[0] != "_"))
            found = getattr(found, part)
    return found


def built(found: Any, name: AgentName) -> Agent:
    """What `name` was `found` to point at, as an agent: a new instance, if it is a class."""
    with _loading(name):
        agent: Agent = found() if isinstance(found, type) else found
    if not callable(agent):
        raise WarError(
            f"{name.source}:{name.attribute} is not an agent. Name a function from positions to probabilities."
        )
    return agent


def place_of(error: BaseException, file: str | Path | None) -> str:
    """The last line of `file` that `error` passed through, as in `mine.py, line 12`; empty if there is none."""
    frames = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    if isinstance(error, SyntaxError):
        frames.append((error.filename or "", error.lineno))
    lines = [line for source, line in frames if file and os.path.realpath(source) == os.path.realpath(file)]
    return f"{file}, line {lines[-1]}" if lines else ""


@contextmanager
def _loading(name: AgentName) -> Iterator[None]:
    try:
        with importing_from(_folder_of(name)):
            yield
    except WarError:
        raise
    except (Exception, SystemExit) as error:
        cause = f"{type(error).__name__}: {error}"
        if place := place_of(error, name.path or module_file(name.source)):
            cause += f" ({place})"
        raise WarError(f"Loading {name.source}:{name.attribute} failed with {cause}") from error


def module_file(module: str) -> Path | None:
    """The file that importing `module` would run, found without running anything."""
    places = [*sys.path, str(Path.cwd())]
    origin = None
    for part in module.split("."):
        spec = PathFinder.find_spec(part, places)
        if not spec:
            return None
        places = list(spec.submodule_search_locations or ())
        origin = spec.origin
    return Path(origin) if origin else None


def _folder_of(name: AgentName) -> Path:
    """Where the user's other modules lie."""
    if name.path:
        return name.path.resolve().parent
    file = module_file(name.source.partition(".")[0])
    if not file:
        return Path.cwd()
    folder = file.resolve().parent
    return folder.parent if file.stem == "__init__" else folder


def _from_file(path: Path) -> ModuleType:
    if not path.is_file():
        raise WarError(f"The file {path} doesn't exist. Paths start from {Path.cwd()}.")
    code = path.read_bytes()
    path = path.resolve()
    name = f"_war_agent_{hashlib.sha256(bytes(path) + code).hexdigest()[:12]}"
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, path, loader=SourceFileLoader(name, str(path)))
        assert spec
        sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            # Python's own cache of bytecode misses an edit that keeps the size, within the same second.
            exec(compile(code, path, "exec"), vars(sys.modules[name]))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]
