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
from dataclasses import dataclass
from functools import partial
from types import CodeType, FunctionType, ModuleType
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
_LONGEST_GAP = 10.0  # seconds; kernels that compile with shorter gaps between them are one wait to the user
_PATIENCE = 0.5  # seconds before that wait is explained; few, because the user has waited for the imports already


@dataclass
class _Wait:
    """The user's latest wait for the compiler."""

    seconds: float = 0.0
    paused_at: float = -np.inf
    is_compiling: bool = False


_wait = _Wait()
_spent = [0.0, 0.0]  # wall-clock and processor seconds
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
    plain_name = function.__qualname__
    compiled = numba.njit(function, nogil=True, **_OPTIONS, **options)
    compile_for = compiled.compile

    def compile_or_load(signature: Any) -> Any:
        with _signals_deferred(), global_compiler_lock, _timed(), _announced(), _without_collection():
            if function.__qualname__ == plain_name:
                # numba notices only edits to the kernel's own file, so the cache's name covers all that it uses.
                digest = hashlib.sha256(b"".join(_ingredients(function, set()))).hexdigest()
                function.__qualname__ = f"{plain_name}_{digest[:10]}"
                with suppress(RuntimeError, OSError):  # No folder is writable.
                    compiled._cache = _OptionalCache(function)
            return compile_for(signature)

    compiled.compile = compile_or_load
    return cast(F, compiled)


def bound(compiled: Any, *arguments: Any) -> Callable[[], Any]:
    """A kernel with these very arguments. A call then skips numba's look at their types, which takes a microsecond."""
    signature = tuple(numba.typeof(argument) for argument in arguments)
    return partial(compiled.compile(signature), *arguments)


def compile_times() -> tuple[float, float]:
    """The wall-clock and processor seconds that this process has spent on compiling kernels and loading them."""
    return _spent[0], _spent[1]


def _keep_source(function: Any) -> None:
    if function.__module__ not in _sources:
        module = function.__globals__
        with suppress(OSError, AttributeError, KeyError):  # A notebook's cell has no file, and numba no cache for it.
            _sources[function.__module__] = module["__loader__"].get_data(module["__file__"])


def _ingredients(value: Any, seen: set[Any], names: tuple[str, ...] = ()) -> Iterator[bytes]:
    """The source of each function that compiling `value` reaches, and each constant.

    `names` are all those in the function that refers to `value`. If `value` is a module, they pick its members.
    """
    if callable(value):
        value = inspect.unwrap(value)
    if isinstance(value, FunctionType) and value not in seen:
        seen.add(value)
        yield _sources.get(value.__module__, b"") + repr((_OPTIONS, value.__defaults__)).encode()
        used = _names_in(value)
        for name in used:
            if name in value.__globals__:
                yield from _ingredients(value.__globals__[name], seen, used)
    elif isinstance(value, ModuleType) and value is not np and (value, names) not in seen:
        seen.add((value, names))
        for name in names:
            if name in vars(value):
                yield from _ingredients(vars(value)[name], seen, names)
    elif isinstance(value, np.ndarray):
        yield f"{value.dtype}{value.shape}".encode() + value.tobytes()
    elif isinstance(value, enum.EnumType):
        yield repr(list(value)).encode()
    elif isinstance(value, int | float | str | tuple | np.generic):
        yield repr(value).encode()


def _names_in(function: FunctionType) -> tuple[str, ...]:
    """The global names and attributes that `function` mentions, with those of the functions directly inside it."""
    names = function.__code__.co_names
    for constant in function.__code__.co_consts:
        if isinstance(constant, CodeType):
            names += constant.co_names
    return names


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
        if _wait.is_compiling:  # This is a helper of the kernel that is being compiled.
            return
        started_at = time.monotonic()
        if started_at - _wait.paused_at > _LONGEST_GAP:
            _wait.seconds = 0.0
        _wait.is_compiling = True
        self.callback(self._pause, started_at)
        if _wait.seconds < _PATIENCE:
            self.enter_context(progress.waiting(_COMPILING, _PATIENCE - _wait.seconds))

    def _pause(self, started_at: float) -> None:
        _wait.is_compiling = False
        _wait.paused_at = time.monotonic()
        _wait.seconds += _wait.paused_at - started_at

    def on_end(self, _: Any) -> None:
        pass


@contextmanager
def _announced() -> Iterator[None]:
    with _Announcer() as announcer, event.install_listener("numba:compile", announcer):
        yield


@contextmanager
def _timed() -> Iterator[None]:
    """Add the block's time to `_spent`. A block inside it is counted once, since the outer one writes last."""
    wall_before, processor_before = _spent
    wall_start = time.perf_counter()
    processor_start = time.thread_time()
    try:
        yield
    finally:
        _spent[0] = wall_before + time.perf_counter() - wall_start
        _spent[1] = processor_before + time.thread_time() - processor_start


@contextmanager
def _signals_deferred() -> Iterator[None]:
    """Hold Ctrl-C and SIGTERM back. An exception in the middle of llvmlite is lost, or frees memory twice."""
    handlers = {}
    if threading.current_thread() is threading.main_thread():
        for number in (signal.SIGINT, signal.SIGTERM):
            handler = signal.getsignal(number)
            if callable(handler):
                handlers[number] = handler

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
