"""torch's global state: its modes, threads and generators. Training sets them, and gives the caller's back."""

import re
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, field

import torch
from threadpoolctl import ThreadpoolController
from torch.overrides import _get_current_function_mode_stack, _pop_mode, _push_mode

from war_env import WarError
from war_env._util.rng import derived_seed, seed_globals, seeded_globals

_AUTOCAST_DEVICES = ("cpu", "cuda", "mps", "xpu")
_OMP_PAUSE_SOFT = 1
_ALLOCATORS_PHRASES = (
    "DefaultCPUAllocator: ",
    "std::bad_alloc",
    "CUDA out of memory",
    "CUDA error: out of memory",
    "CUDA driver error: out of memory",
    "CUDA_ERROR_OUT_OF_MEMORY",
    "_STATUS_ALLOC_FAILED",  # cuBLAS and cuDNN
    "HIP out of memory",
    "HIP error: out of memory",
    "MPS backend out of memory",
    "Invalid buffer size: ",  # Metal
    "XPU out of memory",
    "_OUT_OF_DEVICE_MEMORY",  # Intel's runtime
    "_OUT_OF_HOST_MEMORY",
    "RESOURCE_EXHAUSTED: ",  # XLA
)


@dataclass(frozen=True)
class Modes:
    """How torch makes and computes tensors. The defaults are torch's own.

    The dtype holds for the whole process, and the others for one thread.
    """

    dtype: torch.dtype = torch.float32
    device: torch.device = field(default=torch.device("cpu"))
    grad: bool = True
    inference: bool = False
    autocast: Mapping[str, torch.dtype] = field(default_factory=dict)  # by kind of device, where it is on

    @classmethod
    def current(cls) -> "Modes":
        """The modes of this thread."""
        return cls(
            dtype=torch.get_default_dtype(),
            device=torch.get_default_device(),
            grad=torch.is_grad_enabled(),
            inference=torch.is_inference_mode_enabled(),
            autocast={
                kind: torch.get_autocast_dtype(kind) for kind in _AUTOCAST_DEVICES if torch.is_autocast_enabled(kind)
            },
        )

    @contextmanager
    def applied(self) -> Iterator[None]:
        """Run the block in these modes."""
        before = Modes.current()
        with ExitStack() as stack:
            stack.callback(torch.set_default_dtype, before.dtype)
            torch.set_default_dtype(self.dtype)
            stack.enter_context(torch.inference_mode(self.inference))
            stack.enter_context(torch.set_grad_enabled(self.grad))
            stack.enter_context(_default_device_kept())
            if self.device != before.device:  # Even "cpu" as a default device slows every call of torch.
                stack.enter_context(self.device)
            stack.callback(torch.set_default_device, None)
            for kind in _AUTOCAST_DEVICES:
                dtype = self.autocast.get(kind)
                if dtype != before.autocast.get(kind):
                    # Only the outermost autocast clears its cache, so a learner's own would compute on stale weights.
                    stack.enter_context(torch.autocast(kind, dtype, enabled=dtype is not None, cache_enabled=False))
            yield


@contextmanager
def _default_device_kept() -> Iterator[None]:
    """Undo a `set_default_device` in the block, which would end an earlier one and any `with torch.device(...)`.

    torch keeps both on its stack of function modes, and has no public way to tell them apart or to put them back.
    """
    record = torch._GLOBAL_DEVICE_CONTEXT  # noqa: SLF001
    default_before = getattr(record, "device_context", None)
    modes_before = _get_current_function_mode_stack()
    record.device_context = None
    try:
        yield
    finally:
        record.device_context = default_before
        if _get_current_function_mode_stack() != modes_before:
            while _get_current_function_mode_stack():
                _pop_mode()
            for mode in modes_before:
                _push_mode(mode)


@dataclass(frozen=True)
class _Algorithms:
    """Which of its algorithms torch may choose, in the whole process."""

    matmul_precision: str | None
    deterministic: bool
    warn_only: bool

    @classmethod
    def current(cls) -> "_Algorithms":
        try:
            precision = torch.get_float32_matmul_precision()
        except RuntimeError:  # It was set for single backends, so there is no one value.
            precision = None
        deterministic = torch.are_deterministic_algorithms_enabled()
        return cls(precision, deterministic, torch.is_deterministic_algorithms_warn_only_enabled())

    @contextmanager
    def applied(self) -> Iterator[None]:
        before = _Algorithms.current()
        try:
            self.choose()
            yield
        finally:
            before.choose()

    def choose(self) -> None:
        """Set only what differs, since these calls also overwrite the settings of backends and of the compiler."""
        now = _Algorithms.current()
        if self.matmul_precision and now.matmul_precision not in (self.matmul_precision, None):
            torch.set_float32_matmul_precision(self.matmul_precision)
        if (now.deterministic, now.warn_only) != (self.deterministic, self.warn_only):
            torch.use_deterministic_algorithms(self.deterministic, warn_only=self.warn_only)


@contextmanager
def isolated(threads: int, device: str = "cpu") -> Iterator[Callable[[], AbstractContextManager[None]]]:
    """Train on `threads` threads and `device`, in torch's default modes. Give the caller's settings back afterwards.

    Yields a context manager that puts those settings back for a while, to run the caller's own code.
    """
    require_device(device)
    libraries = ThreadpoolController()
    blas = libraries.select(user_api="blas")
    # With one thread, training neither uses torch's workers nor starts any.
    openmp = libraries.select(prefix="libgomp" if threads > 1 else [])

    callers_modes = Modes.current()
    callers_algorithms = _Algorithms.current()
    callers_threads = torch.get_num_threads()
    callers_blas = blas.info()
    caller_flushes = _flushes_denormals()

    @contextmanager
    def callers_settings() -> Iterator[None]:
        with (
            callers_modes.applied(),
            callers_algorithms.applied(),
            blas.limit(limits=callers_blas),
            _threads(callers_threads),
            _denormals(caller_flushes, openmp),
        ):
            yield

    with (
        _lack_of_memory_explained(),
        Modes().applied(),
        callers_algorithms.applied(),
        _own_generators(device),
        blas.limit(limits=1),
        _threads(threads),
        _denormals(True, openmp),  # A sharp policy's tiny probabilities are very slow unless they are flushed.
    ):
        yield callers_settings


@contextmanager
def _lack_of_memory_explained() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if not is_out_of_memory(error):
            raise
        raise WarError(
            "Training ran out of memory. Lower ppo.envs, or whichever key sets the learner's batch, or network.layers."
        ) from error


@contextmanager
def _own_generators(device: str) -> Iterator[None]:
    kind = torch.device(device).type
    indices = range(torch.get_device_module(kind).device_count())
    with seeded_globals(0), torch.random.fork_rng(indices, enabled=kind != "cpu", device_type=kind):
        yield


@contextmanager
def _threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    try:
        torch.set_num_threads(count)
        yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def _denormals(flush: bool, openmp: ThreadpoolController) -> Iterator[None]:
    """Flush denormal numbers to 0 in the block, or don't: on this thread, and on its workers in `openmp`."""

    def set_flush(on: bool) -> None:
        torch.set_flush_denormal(on)
        # GNU's workers keep the mode of the thread that started them, so they are let go, and start anew when needed.
        for library in openmp.lib_controllers:
            if pause := getattr(library.dynlib, "omp_pause_resource_all", None):  # Another package's may be too old.
                pause(_OMP_PAUSE_SOFT)

    before = _flushes_denormals()
    try:
        set_flush(flush)
        yield
    finally:
        set_flush(before)


def _flushes_denormals() -> bool:
    """The mode is the processor's, so it holds for Python's own floats too."""
    return sys.float_info.min / 2 == 0


def require_device(name: str) -> None:
    """Refuse a device unless a tensor can go there and come back."""
    try:
        torch.ones(1, device=name).cpu()
    except Exception as error:  # Its class depends on the kind of device and on torch's build.
        reason = re.split(r"\n|\. ", str(error))[0].rstrip(".")
        if reason.startswith("Expected one of"):
            reason = "torch knows no such kind of device"
        raise WarError(
            f"The device {name} is not available to torch {torch.__version__} here: {reason:.100}. Train with --set "
            "device=cpu, or name a device that this machine and this build of torch have, such as cuda or mps."
        ) from None


def is_out_of_memory(error: Exception) -> bool:
    """Whether memory ran out. torch has a class of error for that only on some devices."""
    if isinstance(error, MemoryError | torch.OutOfMemoryError):
        return True
    if isinstance(error, WarError) or not isinstance(error, RuntimeError | ValueError):  # XLA raises either.
        return False
    return any(phrase in str(error) for phrase in _ALLOCATORS_PHRASES)


def reseed(seed: int, *path: int, device: str = "cpu") -> None:
    """Seed the global generators for one part of a run on `device`."""
    seed_globals(derived_seed(seed, *path))
    if device != "cpu":
        torch.manual_seed(derived_seed(seed, *path))
