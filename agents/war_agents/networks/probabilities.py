"""Telling a graph that gives probabilities from one that gives logits.

A second softmax would flatten probabilities into almost uniform play. Once they are masked, smoothed or rounded, their
values alone don't give them away, since an untrained ReLU or sigmoid can add up to about 1 as well. Nor does a softmax
in the graph, which may be a gate. So both must show.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from war_env._util.arrays import Array

# ONNX operators that mask, smooth, average, round, quantise or rearrange values, and so can leave them probabilities.
_TOUCH_UPS = {
    *("Add", "Sub", "Mul", "Div", "Sum", "Mean", "ReduceMean", "Where", "Clip", "Min", "Max", "Relu"),
    *("Round", "Floor", "Ceil", "Cast", "CastLike"),
    *("QuantizeLinear", "DynamicQuantizeLinear", "DequantizeLinear", "QLinearAdd", "QLinearMul"),
    *("Identity", "Dropout", "Reshape", "Flatten", "Squeeze", "Unsqueeze", "Transpose", "Expand", "Concat"),
}
_SOFTMAXES = {"Softmax", "QLinearSoftmax"}
# Other ways to normalise: an operator, and those that its last input may come from.
_SPELLED_OUT = {
    "Div": {"ReduceSum", "ReduceL1"},
    "Reciprocal": {"ReduceSum", "ReduceL1"},
    "Exp": {"LogSoftmax", "ReduceLogSumExp", "Log"},
}
_LEAST_PROBABILITY = -0.01  # Quantising can turn a 0 into a little less.
_LEAST_TOTAL = 0.5
_MOST_TOTAL = 2.0


def are_exact_probabilities(outputs: Array) -> bool:
    """Whether each row of `(n, cards)` outputs is a mix. Equal outputs don't count, as they are sound logits too."""
    return bool(outputs.min() >= 0 and np.allclose(outputs.sum(axis=1), 1) and np.ptp(outputs) > 0)


def gives_probabilities(model: Any, outputs: Array, masks: Array) -> bool:
    """Whether an ONNX model's outputs are probabilities, even if they were masked, smoothed, rounded or quantised.

    Args:
        model: The `ModelProto`.
        outputs: `(n, cards)`: its outputs in positions of every round.
        masks: `(n, cards)` bool: the outputs that are legal there.
    """
    return _could_be_probabilities(outputs, masks) and _ends_by_normalising(model)


def _could_be_probabilities(outputs: Array, masks: Array) -> bool:
    legal = np.where(masks, outputs, 0)
    if legal.any() and (legal == legal.round()).all():  # Quantised ones may be whole numbers, of any scale.
        return True
    totals = legal.sum(axis=1)
    totals_of_full_hands = totals[masks.all(axis=1)]
    return bool(
        legal.min() >= _LEAST_PROBABILITY and totals_of_full_hands.min() >= _LEAST_TOTAL and totals.max() <= _MOST_TOTAL
    )


def _ends_by_normalising(model: Any) -> bool:
    """Whether a softmax, or the like, reaches the model's output with only touch-ups after it."""
    from onnx.inliner import inline_local_functions

    graph = inline_local_functions(model).graph
    producers = {name: node for node in graph.node for name in node.output}
    for node in _last_nodes(graph.output[0].name, producers):
        if node.op_type in _SOFTMAXES:
            return True
        if node.op_type in _SPELLED_OUT:
            sources = {source.op_type for source in _last_nodes(node.input[-1], producers)}
            if sources & _SPELLED_OUT[node.op_type]:
                return True
    return False


def _last_nodes(tensor: str, producers: Mapping[str, Any]) -> Iterator[Any]:
    """The nodes that lead to `tensor`, followed backwards as far as the first that is no touch-up."""
    waiting = [tensor]
    visited = set()
    while waiting:
        name = waiting.pop()
        if name in visited or name not in producers:
            continue
        visited.add(name)
        node = producers[name]
        yield node
        if node.op_type in _TOUCH_UPS:
            waiting.extend(node.input)
