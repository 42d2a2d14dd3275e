"""A plain ReLU network, run in NumPy."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from war_env.arrays import Array
from war_env.compiling import kernel

_ROWS_AT_ONCE = 512  # so that the activations stay in the processor's cache


@dataclass(frozen=True, eq=False)
class Network:
    """Layers of `(inputs, outputs)` weights with their biases, and a ReLU between each two."""

    weights: list[Array]
    biases: list[Array]

    @classmethod
    def from_tensors(cls, tensors: Mapping[str, Array], prefix: str, inputs: int, outputs: int) -> "Network":
        """The network stored as `prefix.0.weight`, `prefix.0.bias`, ... Raises ValueError if it doesn't fit."""
        weights: list[Array] = []
        biases: list[Array] = []
        while (name := f"{prefix}.{len(weights)}") + ".weight" in tensors:
            weight, bias = (np.array(tensors[f"{name}.{part}"], np.float32, order="C") for part in ("weight", "bias"))
            if bias.ndim != 1 or weight.shape != (inputs, len(bias)):
                raise ValueError(f"the layer {name} has the wrong shape")
            if not (np.isfinite(weight).all() and np.isfinite(bias).all()):
                raise ValueError(f"the layer {name} holds values that are not numbers")
            weights.append(weight)
            biases.append(bias)
            inputs = len(bias)
        if not weights or inputs != outputs:
            raise ValueError(f"the network {prefix} is missing or incomplete")
        return cls(weights, biases)

    def tensors(self, prefix: str) -> dict[str, Array]:
        """The form that `from_tensors` reads."""
        parts = {"weight": self.weights, "bias": self.biases}
        return {f"{prefix}.{i}.{part}": array for part, arrays in parts.items() for i, array in enumerate(arrays)}

    def __call__(self, inputs: Array) -> Array:
        outputs = np.empty((len(inputs), len(self.biases[-1])), np.float32)
        for start in range(0, len(inputs), _ROWS_AT_ONCE):
            x = inputs[start : start + _ROWS_AT_ONCE]
            for weight, bias in zip(self.weights[:-1], self.biases, strict=False):
                x = x @ weight
                _add_and_rectify(x, bias)
            outputs[start : start + _ROWS_AT_ONCE] = x @ self.weights[-1]
        outputs += self.biases[-1]
        return outputs


@kernel
def _add_and_rectify(x: Array, bias: Array) -> None:
    for row in range(len(x)):
        for column in range(len(bias)):
            x[row, column] = max(x[row, column] + bias[column], np.float32(0))
