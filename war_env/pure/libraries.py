"""The little that the array API standard leaves to each library. JAX and torch are never loaded here."""

import sys
from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

import array_api_compat as compat
import numpy as np

from war_env._util.arrays import Array
from war_env._util.errors import WarError

# Nothing is ever dropped, since a CUDA graph goes on reading the memory of the constants that it captured.
_TORCH_CONSTANTS: dict[Hashable, Any] = {}


class Library(NamedTuple):
    """An array API namespace, with the device that its constants must be made on."""

    xp: Any
    device: Any

    def array(self, values: Any) -> Any:
        """`values` as an array of the library's usual type."""
        return self.xp.asarray(values, device=self.device)

    def constant(self, values: Hashable, dtype: Any) -> Any:
        """A number, or nested tuples of numbers, as an array that the caller must never change.

        torch makes it once for each device, because a CUDA graph can't hold a copy from the host. Other libraries
        make it afresh: what JAX makes during a trace belongs to that trace, and is compiled into it.
        """
        if self.xp.__name__ == "array_api_compat.torch":
            return _torch_constant(values, dtype, self.device)
        return self.xp.asarray(values, dtype=dtype, device=self.device)

    def float_type(self) -> Any:
        """float64 where that is the library's default, and otherwise float32: a default of 16 bits is too coarse."""
        is_double = self.xp.empty(0, device=self.device).dtype == self.xp.float64
        return self.xp.float64 if is_double else self.xp.float32

    def arange(self, length: int, ndim: int = 1) -> Any:
        """The int32 numbers from 0 up to `length`, along the last of `ndim` axes, since JAX may refuse to add any."""
        if self.xp.__name__ == "jax.numpy":  # It takes NumPy's arrays as constants, and its own are slow to make.
            numbers = np.arange(length, dtype=np.int32)
        else:
            numbers = self.xp.arange(length, dtype=self.xp.int32, device=self.device)
        return numbers[(None,) * (ndim - 1) + (...,)]

    def full(self, games: Any, value: int, dtype: Any, *axes: int) -> Any:
        """`value`, in the shape of the integers `games` followed by `axes`, and on the same devices."""
        xp = self.xp
        shape = (*games.shape, *axes)
        if xp.__name__ != "jax.numpy":
            return xp.full(shape, value, dtype=dtype, device=self.device)
        # Only what is computed from `games` is sharded as they are, under `vmap` too.
        values = xp.astype(0 * games + value, dtype)
        return xp.broadcast_to(values[(...,) + (None,) * len(axes)], shape)

    def bit_length(self, masks: Any, bits: int) -> Any:
        """Like `int.bit_length`, for masks with at most one of `bits` bits set, in each library's fastest way."""
        xp = self.xp
        if xp.__name__ == "jax.numpy":
            return xp.count_nonzero(masks[..., None] >> self.arange(bits, masks.ndim + 1), axis=-1)
        powers = xp.astype(xp.where(masks > 0, 2 * masks, 1), xp.float32)
        return xp.astype(xp.round(xp.log2(powers)), xp.int32)


def library_of(arrays: Mapping[str, Any]) -> Library:
    """The one library and device of these named arrays."""
    first_name, *other_names = arrays
    first = _library(first_name, arrays[first_name])
    for name in other_names:
        library = _library(name, arrays[name])
        if library.xp.__name__ != first.xp.__name__ or library.device != first.device:
            raise WarError(
                f"Got {first_name} in {_described(first)}, but {name} in {_described(library)}. Keep a game's arrays "
                "in one library, on one device."
            )
    return first


def host_values(array: Any) -> Array | None:
    """The values of `array`; None while it is traced or compiled, or if torch has it on another device than the CPU."""
    if _is_of_torch(array, "Tensor") and sys.modules["torch"].compiler.is_compiling():
        return None
    try:
        return np.asarray(array)
    except (TypeError, RuntimeError):
        return None


def uniform(rng: Any, shape: tuple[int, ...]) -> Any:
    """Random numbers from 0 to 1, in the library of `rng` and on its device.

    Their type never follows the caller's default. With 16 bits many would be equal, and would bias a shuffle.
    """
    if isinstance(rng, np.random.Generator):
        return rng.random(shape)
    if _is_of_torch(rng, "Generator"):
        torch = sys.modules["torch"]
        return torch.rand(shape, generator=rng, dtype=torch.float32, device=rng.device)
    if not compat.is_jax_array(rng):
        raise WarError(
            "rng must be a JAX key, a torch.Generator or a NumPy Generator, such as np.random.default_rng(0), not "
            f"{rng!r:.80}."
        )
    jax = sys.modules["jax"]
    try:
        noise = jax.random.uniform(rng, shape, np.float32)
    except (TypeError, ValueError) as error:
        raise WarError(f"rng must be one JAX key, such as jax.random.key(0): {error}") from None
    # Without a barrier, XLA may fuse the generator into what reads the noise, and take a minute to compile for a GPU.
    return jax.lax.optimization_barrier(noise)


def _torch_constant(values: Hashable, dtype: Any, device: Any) -> Any:
    torch = sys.modules["torch"]
    # A tracer's tensors, such as fake ones, can't mix with real ones, so it neither takes a constant nor leaves one.
    if torch.compiler.is_compiling() or type(torch.empty(0)) is not torch.Tensor:
        return torch.tensor(values, dtype=dtype, device=device)

    key = (values, dtype, device)
    if key not in _TORCH_CONSTANTS:
        # It outlives this call, so it must belong neither to inference mode nor to a transform of `torch.func`.
        with torch.inference_mode(False):
            _TORCH_CONSTANTS[key] = torch.func.debug_unwrap(torch.tensor(values, dtype=dtype, device=device))
    return _TORCH_CONSTANTS[key]


def _library(name: str, array: Any) -> Library:
    if _is_of_torch(array, "Tensor"):
        import array_api_compat.torch as torch_xp

        return Library(torch_xp, array.device)
    if isinstance(array, np.ndarray | np.generic):
        import array_api_compat.numpy as numpy_xp  # It takes a tenth of a second, which `import war_env` is spared.

        return Library(numpy_xp, "cpu")
    if not compat.is_array_api_obj(array):
        raise WarError(f"{name} must be an array of NumPy, JAX or torch, not a {type(array).__name__}.")
    # JAX moves a constant to the arrays that it meets, which may be spread over several devices.
    return Library(compat.array_namespace(array), None if compat.is_jax_array(array) else array.device)


def _is_of_torch(value: Any, kind: str) -> bool:
    """Whether `value` is of torch's class `kind`. array-api-compat's tests are cached, so `torch.compile` warns."""
    return "torch" in sys.modules and isinstance(value, getattr(sys.modules["torch"], kind))


def _described(library: Library) -> str:
    name = library.xp.__name__.removeprefix("array_api_compat.").partition(".")[0]
    return f"{name} on {library.device}" if name == "torch" else name
