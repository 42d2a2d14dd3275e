"""Loading a user's own agent from `module:attribute` or `file.py:attribute`."""

import hashlib
import importlib
import importlib.util
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from war_env.bidding.agent import Agent
from war_env.errors import WarError, unknown


def import_agent(source: str, attribute: str) -> Agent:
    """The function or object `attribute` of the module or file `source`. A class is called with no arguments."""
    try:
        found: Any = _from_file(Path(source).expanduser()) if source.endswith(".py") else _from_name(source)
        for part in attribute.split("."):
            if not hasattr(found, part):
                raise unknown(f"attribute of {source}", part, (name for name in dir(found) if name[0] != "_"))
            found = getattr(found, part)
        agent: Agent = found() if isinstance(found, type) else found
    except WarError:
        raise
    except Exception as error:
        raise WarError(f"Loading {source}:{attribute} failed with {type(error).__name__}: {error}") from error
    if not callable(agent):
        raise WarError(f"{source}:{attribute} is not an agent. Name a function from positions to probabilities.")
    return agent


def _search_also(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
    importlib.invalidate_caches()


def _from_name(name: str) -> ModuleType:
    _search_also(Path.cwd())
    return importlib.import_module(name)


def _from_file(path: Path) -> ModuleType:
    if not path.is_file():
        raise WarError(f"The agent's file {path} doesn't exist. Paths start from {Path.cwd()}.")
    path = path.resolve()
    name = f"_war_agent_{hashlib.sha256(bytes(path) + path.read_bytes()).hexdigest()[:12]}"
    if name not in sys.modules:
        _search_also(path.parent)
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec and spec.loader
        sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(sys.modules[name])
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]
