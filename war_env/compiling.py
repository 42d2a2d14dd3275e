"""How functions are compiled with numba and cached on disk."""

import hashlib
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar, cast

import numba
from numba.extending import overload

F = TypeVar("F", bound=Callable[..., Any])

# Compiled code here never allocates: callers pass outputs and scratch space in. That lets numba drop its
# reference counting (`_nrt`), which otherwise costs more than the rules do.
_OPTIONS = {"_nrt": False, "error_model": "numpy"}


def shared(function: F) -> F:
    """Leave `function` as plain Python, and let kernels call it too. It is compiled for each constant argument."""
    options = _OPTIONS | {"forceinline": True}
    overload(function, options, strict=False, prefer_literal=True)(lambda *_, **__: function)
    return function


def kernel(function: F) -> F:
    """Compile `function` on first use. It releases the GIL, and is cached wherever a folder is writable."""
    # numba notices only edits to the kernel's own file, so the cache's name covers its helpers' files too.
    function.__qualname__ += f"_{_fingerprint(function.__module__)}"
    try:
        return cast(F, numba.njit(function, nogil=True, cache=True, **_OPTIONS))
    except RuntimeError:
        return cast(F, numba.njit(function, nogil=True, **_OPTIONS))


@cache
def _fingerprint(module: str) -> str:
    """A digest of the source of `module` and of the modules that it takes compiled code from."""
    digest = hashlib.sha256()
    for name in sorted(_sources(module, {module})):
        digest.update(Path(str(sys.modules[name].__file__)).read_bytes())
    return digest.hexdigest()[:10]


def _sources(module: str, found: set[str]) -> set[str]:
    for value in list(vars(sys.modules[module]).values()):
        home = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None)
        if isinstance(home, str) and home not in found and _compiles(home):
            found.add(home)
            _sources(home, found)
    return found


def _compiles(module: str) -> bool:
    names = getattr(sys.modules.get(module), "__dict__", {})
    return names.get("shared") is shared or names.get("kernel") is kernel
