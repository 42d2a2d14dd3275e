"""The type of every array here. Shapes and dtypes stand in comments beside the fields."""

from typing import Any, TypeAlias

import numpy.typing as npt

Array: TypeAlias = npt.NDArray[Any]
