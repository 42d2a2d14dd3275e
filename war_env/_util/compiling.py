"""Compiling with numba, and the cache of compiled code. Only this module may use numba's private names."""

import enum
import gc
import hashlib
import inspect
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from types import FunctionType, ModuleType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import register_jitable

from war_env._util import progress
from war_env._util.errors import WarError

F = TypeVar("F", bound=Callable[..., Any])

# Compiled code here never allocates: callers pass outputs and scratch space in. That lets numba drop its
# reference counting (`_nrt`), which otherwise costs more than the rules do.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_COMPILING = "war-env is compiling, which it does once for each part of a new install"
# To the user, kernels that compile with short gaps are one wait. It began with the imports, so it is explained early.
_LONGEST_GAP, _PATIENCE = 10.0, 0.5  # seconds
_wait = {"lasted": 0.0, "paused_at": -np.inf}
_spent = [0.0, 0.0]
_sources: dict[str, bytes] = {}  # by module, as it was imported


def jitable(function: F) -> F:
    """Leave `function` as plain Python, and let kernels call it too."""
    _keep_source(function)
    return cast(F, register_jitable(forceinline=True, **_OPTIONS)(function))


def kernel(function: F, **options: Any) -> F:
    """Compile `function` on first use. It releases the GIL, and is cached wherever that works."""
    if numba.config.DISABLE_JIT:
        return cast(F, _refuse_to_interpret)
    _keep_source(function)
    compiled, name = numba.njit(function, nogil=True, **_OPTIONS, **options), function.__qualname__
    compile_for = compiled.compile

    def compile_or_load(signature: Any) -> Any:
        with _signals_deferred(), global_compiler_lock, _timed(), _announced(), _without_collection():
            if function.__qualname__ == name:
                # numba notices only edits to the kernel's own file, so the cache's name covers all that it uses.
                function.__qualname__ += f"_{hashlib.sha256(b''.join(_ingredients(function, set()))).hexdigest()[:10]}"
                with suppress(RuntimeError, OSError):  # No folder is writable.
                    compiled._cache = _OptionalCache(function)
            return compile_for(signature)

    compiled.compile = compile_or_load
    return cast(F, compiled)


def bound(compiled: Any, *arguments: Any) -> Callable[[], Any]:
    """A kernel with these very arguments. A call then skips numba's look at their types, which takes a microsecond."""
    return partial(compiled.compile(tuple(map(numba.typeof, arguments))), *arguments)


def compile_times() -> tuple[float, float]:
    """The wall-clock and processor seconds that this process has spent on compiling kernels and loading them."""
    return _spent[0], _spent[1]


def _keep_source(function: Any) -> None:
    if function.__module__ not in _sources:
        names = function.__globals__
        with suppress(OSError, AttributeError, KeyError):  # A notebook's cell has no file, and numba no cache for it.
            _sources[function.__module__] = names["__loader__"].get_data(names["__file__"])


def _ingredients(value: Any, seen: set[Any], names: tuple[str, ...] = ()) -> Iterator[bytes]:
    """The source of each function that compiling `value` reaches, and each constant. `names` are its user's."""
    value = inspect.unwrap(value) if callable(value) else value
    if isinstance(value, FunctionType) and value not in seen:
        seen.add(value)
        yield _sources.get(value.__module__, b"") + repr((_OPTIONS, value.__defaults__)).encode()
        codes = (value.__code__, *value.__code__.co_consts)
        used = tuple(name for code in codes for name in getattr(code, "co_names", ()))
        for name in (name for name in used if name in value.__globals__):
            yield from _ingredients(value.__globals__[name], seen, used)
    elif isinstance(value, ModuleType) and value is not np and (value, names) not in seen:
        seen.add((value, names))
        for name in (name for name in names if name in vars(value)):
            yield from _ingredients(vars(value)[name], seen, names)
    elif isinstance(value, np.ndarray):
        yield f"{value.dtype}{value.shape}".encode() + value.tobytes()
    elif isinstance(value, int | float | str | tuple | np.generic | enum.EnumType):
        yield repr(list(value) if isinstance(value, enum.EnumType) else value).encode()


class _OptionalCache(FunctionCache):  # type: ignore[misc]
    """numba's cache, but damage or a full disk only costs the time to compile."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            loaded = super().load_overload(signature, context)
        except Exception:
            with suppress(OSError):
                self.flush()
            return None
        # The index can point at the code for other arguments, after a failed write or a race between processes.
        return loaded if loaded and loaded.signature.args == signature else None

    def save_overload(self, signature: Any, code: Any) -> None:
        with suppress(Exception):
            super().save_overload(signature, code)


class _Announcer(event.Listener, ExitStack):  # type: ignore[misc]
    """Explains a wait for the compiler. Loading from the cache is no such wait, and raises no event."""

    def on_start(self, _: Any) -> None:
        if (now := time.monotonic()) - _wait["paused_at"] > _LONGEST_GAP:
            _wait["lasted"] = 0.0
        if _wait["paused_at"] < np.inf:  # Otherwise this is a helper of the kernel that is being compiled.
            _wait["paused_at"] = np.inf
            self.callback(lambda: _wait.update(paused_at=(end := time.monotonic()), lasted=_wait["lasted"] + end - now))
            if _wait["lasted"] < _PATIENCE:
                self.enter_context(progress.waiting(_COMPILING, _PATIENCE - _wait["lasted"]))

    def on_end(self, _: Any) -> None:
        pass


@contextmanager
def _announced() -> Iterator[None]:
    with _Announcer() as announcer, event.install_listener("numba:compile", announcer):
        yield


@contextmanager
def _timed() -> Iterator[None]:
    before, wall, processor = tuple(_spent), time.perf_counter(), time.thread_time()
    try:
        yield
    finally:
        _spent[:] = before[0] + time.perf_counter() - wall, before[1] + time.thread_time() - processor


@contextmanager
def _signals_deferred() -> Iterator[None]:
    """Hold Ctrl-C and SIGTERM back. An exception in the middle of llvmlite is lost, or frees memory twice."""
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    handlers = {number: handler for number in numbers if callable(handler := signal.getsignal(number))}
    arrived: list[int] = []
    for number in handlers:
        signal.signal(number, lambda which, _: arrived.append(which))
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if arrived:
            signal.raise_signal(arrived[0])


@contextmanager
def _without_collection() -> Iterator[None]:
    """The compiler makes millions of objects, and the garbage collector would search them again and again."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def _refuse_to_interpret(*_: Any) -> None:
    raise WarError("war-env's engine runs only compiled, but NUMBA_DISABLE_JIT is set. Unset it, or set it to 0.")
