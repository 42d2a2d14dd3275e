"""The parts of a trained network, run in NumPy: dense layers, an LSTM, and the standardising of inputs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from war_env._util.arrays import Array
from war_env._util.compiling import jitable, kernel

ACTIVATIONS = ("relu", "tanh", "none")
_LANES = 16  # A batch is padded to a multiple of this. Each row left over would take as long as 16 in a vector.
_ROWS_AT_ONCE = 30 * _LANES  # so that the activations stay in the processor's cache


def _stored(tensors: Mapping[str, Array], name: str, shape: Sequence[int], precision: type = np.float32) -> Array:
    """The tensor `name`. Raises ValueError if it doesn't fit."""
    tensor: Array = np.array(tensors[name], precision, order="C")
    if tensor.shape != tuple(shape):
        raise ValueError(f"the tensor {name} has the wrong shape")
    if not np.isfinite(tensor).all():
        raise ValueError(f"the tensor {name} holds values that are not numbers")
    return tensor


def _layer_tensors(prefix: str, weights: list[Array], biases: list[Array]) -> dict[str, Array]:
    named_weights = {f"{prefix}.{layer}.weight": weight for layer, weight in enumerate(weights)}
    named_biases = {f"{prefix}.{layer}.bias": bias for layer, bias in enumerate(biases)}
    return named_weights | named_biases


def usual_activations(layers: int) -> tuple[str, ...]:
    """A ReLU between each two layers."""
    return ("relu",) * (layers - 1) + ("none",)


@dataclass(frozen=True, eq=False)
class Network:
    """Layers of `(inputs, outputs)` weights, each with its bias and the activation that follows it."""

    weights: list[Array]
    biases: list[Array]
    activations: tuple[str, ...]

    @classmethod
    def from_tensors(
        cls, tensors: Mapping[str, Array], prefix: str, inputs: int, outputs: int, activations: Sequence[str] = ()
    ) -> "Network":
        """The network stored as `prefix.0.weight`, `prefix.0.bias`, ... Raises ValueError if it doesn't fit."""
        weights: list[Array] = []
        biases: list[Array] = []
        while f"{prefix}.{len(weights)}.weight" in tensors:
            name = f"{prefix}.{len(weights)}"
            width = tensors[f"{name}.bias"].size
            weights.append(_stored(tensors, f"{name}.weight", (inputs, width)))
            biases.append(_stored(tensors, f"{name}.bias", (width,)))
            inputs = width

        activations = tuple(activations) or usual_activations(len(weights))
        if len(activations) != len(weights) or inputs != outputs or not set(activations) <= set(ACTIVATIONS):
            raise ValueError(f"the network {prefix} is missing or incomplete")
        return cls(weights, biases, activations)

    def tensors(self, prefix: str) -> dict[str, Array]:
        """The form that `from_tensors` reads."""
        return _layer_tensors(prefix, self.weights, self.biases)

    @property
    def hidden(self) -> list[int]:
        """The widths of the hidden layers."""
        return [len(bias) for bias in self.biases[:-1]]

    def __call__(self, inputs: Array) -> Array:
        outputs = np.empty((len(inputs), len(self.biases[-1])), np.float32)
        for start in range(0, len(inputs), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            outputs[rows] = self._forward(inputs[rows])
        return outputs

    def _forward(self, inputs: Array) -> Array:
        """From `(n, inputs)` to `(n, outputs)`. In between, the batch lies along the last axis."""
        count = len(inputs)
        if count == 1:
            dense = _dense_for_one
            padding = 0
        else:
            dense = _dense
            padding = -count % _LANES

        x = np.zeros((len(self.weights[0]), count + padding), np.float32)
        x[:, :count] = inputs.T
        for weight, bias, activation in zip(self.weights, self.biases, self.activations, strict=True):
            out = np.empty((len(bias) + 3, count + padding), np.float32)  # `_dense` writes four units at a time.
            dense(x, weight, bias, activation == "relu", out)
            x = out[: len(bias)]
            if activation == "tanh":
                x = np.tanh(x)
        return x[:, :count].T


@dataclass(frozen=True, eq=False)
class Lstm:
    """Stacked LSTM layers. Each has `(inputs + width, 4 * width)` weights, for the gates in torch's order."""

    weights: list[Array]
    biases: list[Array]

    @classmethod
    def from_tensors(cls, tensors: Mapping[str, Array], inputs: int) -> "Lstm | None":
        """The layers stored as `lstm.0.weight`, `lstm.0.bias`, ..., if there are any."""
        weights: list[Array] = []
        biases: list[Array] = []
        while f"lstm.{len(weights)}.weight" in tensors:
            name = f"lstm.{len(weights)}"
            width = tensors["lstm.0.bias"].size // 4
            weights.append(_stored(tensors, f"{name}.weight", (inputs + width, 4 * width)))
            biases.append(_stored(tensors, f"{name}.bias", (4 * width,)))
            inputs = width
        return cls(weights, biases) if weights else None

    def tensors(self) -> dict[str, Array]:
        """The form that `from_tensors` reads."""
        return _layer_tensors("lstm", self.weights, self.biases)

    @property
    def width(self) -> int:
        """The size of each layer's state."""
        return len(self.biases[0]) // 4

    def blank(self, games: int) -> Array:
        """`(2, layers, games, width)`: the hidden and cell states before the first round."""
        return np.zeros((2, len(self.weights), games, self.width), np.float32)

    def advanced(self, state: Array, inputs: Array) -> Array:
        """The state after one more round. `[0, -1]` of it is the output."""
        hidden, cell = state
        following = np.empty_like(state)
        for layer, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            gates = Network([weight], [bias], ("none",))(np.hstack([inputs, hidden[layer]]))
            input_gate, forget_gate, cell_gate, output_gate = np.split(gates, 4, axis=1)
            next_cell = sigmoid(forget_gate) * cell[layer] + sigmoid(input_gate) * np.tanh(cell_gate)
            next_hidden = sigmoid(output_gate) * np.tanh(next_cell)
            following[0, layer] = next_hidden
            following[1, layer] = next_cell
            inputs = next_hidden
        return following


@dataclass(frozen=True, eq=False)
class Standardiser:
    """What `VecNormalize` does to observations: `(x - mean) / deviation`, clipped to `±limit`."""

    mean: Array
    deviation: Array
    limit: float

    @classmethod
    def from_tensors(cls, tensors: Mapping[str, Array], inputs: int) -> "Standardiser | None":
        """The statistics stored as `inputs.mean`, `inputs.deviation` and `inputs.limit`, if there are any."""
        if "inputs.mean" not in tensors:
            return None
        mean = _stored(tensors, "inputs.mean", (inputs,), np.float64)
        deviation = _stored(tensors, "inputs.deviation", (inputs,), np.float64)
        if not (deviation > 0).all():
            raise ValueError("its inputs' deviations are not above 0")
        (limit,) = _stored(tensors, "inputs.limit", (1,), np.float64)
        return cls(mean, deviation, float(limit))

    def tensors(self) -> dict[str, Array]:
        """The form that `from_tensors` reads."""
        return {"inputs.mean": self.mean, "inputs.deviation": self.deviation, "inputs.limit": np.array([self.limit])}

    def __call__(self, inputs: Array) -> Array:
        return np.asarray(((inputs - self.mean) / self.deviation).clip(-self.limit, self.limit), np.float32)


def softmax(logits: Array) -> Array:
    """The probabilities that each row of `logits` stands for."""
    by_game = logits.T.copy()  # With the games along the last axis, NumPy reduces over the few cards much faster.
    weights = np.exp(by_game - by_game.max(axis=0))
    totals = weights.cumsum(axis=0)[-1]  # `sum` would add a single game's in another order, and so round otherwise.
    return np.asarray((weights / totals).T.copy())


def sigmoid(x: Array) -> Array:
    """The logistic function, which never overflows."""
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * x))


@jitable
def _four_weights(weight: Array, first: int, unit: int) -> tuple[Any, Any, Any, Any]:
    """A unit's weights for four inputs from `first` on, with 0 for any that is past the last.

    Multiplying by the comparisons keeps branches out of `_dense`, which makes it about a tenth faster.
    """
    last = len(weight) - 1
    column = min(unit, weight.shape[1] - 1)
    return (
        weight[first, column],
        weight[min(first + 1, last), column] * (first + 1 <= last),
        weight[min(first + 2, last), column] * (first + 2 <= last),
        weight[min(first + 3, last), column] * (first + 3 <= last),
    )


@partial(kernel, fastmath={"contract"})
def _dense(x: Array, weight: Array, bias: Array, rectify: bool, out: Array) -> None:
    """One layer, from `x` `(inputs, n)` into `out` `(units + 3, n)`: four units and four inputs at a time.

    BLAS rounds a row by its place in the batch, and a solver or an argmax can turn that into another bid.
    Here every sum has one order.
    """
    last = len(x) - 1
    batch = np.uint64(x.shape[1])
    for unit in range(0, len(bias), 4):
        block = out[unit : unit + 4]
        for row in range(4):
            block[row] = bias[min(unit + row, len(bias) - 1)]

        for first in range(0, len(x), 4):
            w0 = _four_weights(weight, first, unit)
            w1 = _four_weights(weight, first, unit + 1)
            w2 = _four_weights(weight, first, unit + 2)
            w3 = _four_weights(weight, first, unit + 3)
            input0 = x[first]
            input1 = x[min(first + 1, last)]
            input2 = x[min(first + 2, last)]
            input3 = x[min(first + 3, last)]
            for i in range(batch):
                x0 = input0[i]
                x1 = input1[i]
                x2 = input2[i]
                x3 = input3[i]
                # `+=` would add the four products to each other first, which rounds otherwise.
                block[0, i] = block[0, i] + w0[0] * x0 + w0[1] * x1 + w0[2] * x2 + w0[3] * x3
                block[1, i] = block[1, i] + w1[0] * x0 + w1[1] * x1 + w1[2] * x2 + w1[3] * x3
                block[2, i] = block[2, i] + w2[0] * x0 + w2[1] * x1 + w2[2] * x2 + w2[3] * x3
                block[3, i] = block[3, i] + w3[0] * x0 + w3[1] * x1 + w3[2] * x2 + w3[3] * x3

        if rectify:
            for row in range(4):
                for i in range(batch):
                    block[row, i] = max(block[row, i], np.float32(0))


@partial(kernel, fastmath={"contract"})
def _dense_for_one(x: Array, weight: Array, bias: Array, rectify: bool, out: Array) -> None:
    """The same sums for a batch of one, as a single env has: several times as fast."""
    units = np.uint64(len(bias))
    for unit in range(units):
        out[unit, 0] = bias[unit]
    for index in range(len(x)):
        value = x[index, 0]
        weights = weight[index]
        for unit in range(units):
            out[unit, 0] += weights[unit] * value
    if rectify:
        for unit in range(units):
            out[unit, 0] = max(out[unit, 0], np.float32(0))
