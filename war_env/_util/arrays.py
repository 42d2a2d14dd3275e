"""The type of every array here, and the way in for users' arrays. Shapes and dtypes stand beside the fields."""

from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt

from war_env._util.errors import WarError

Array: TypeAlias = npt.NDArray[Any]
Arrays: TypeAlias = tuple[Array, ...]


def as_array(name: str, given: Any) -> Array:
    """`given` as an array."""
    try:
        return np.asarray(given)
    except (ValueError, TypeError, RuntimeError) as error:
        raise WarError(f"{name} must be an array, or lists of equal lengths: {error}") from None


def exact_copy(name: str, given: Any, dtype: npt.DTypeLike, shape: tuple[int, ...]) -> Array:
    """A new array of `dtype` and `shape`, if that holds exactly the numbers of `given`."""
    array = as_array(name, given)
    if array.shape != shape or array.dtype.kind not in "biuf":
        raise WarError(f"{name} must be whole numbers of shape {shape}, not {array.dtype} of shape {array.shape}.")
    with np.errstate(invalid="ignore"):
        copy = array.astype(dtype, order="C")
    is_changed = copy != array
    if is_changed.any():
        raise WarError(f"{name} holds {array[is_changed][0]}, which is no whole number in the range of {copy.dtype}.")
    return copy


def read_only(array: Array) -> Array:
    """`array` itself, closed to writing."""
    array.setflags(write=False)
    return array
