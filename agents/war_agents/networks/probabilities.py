"""Telling a graph that gives probabilities from one that gives logits.

A second softmax would flatten probabilities into almost uniform play. Once they are masked, smoothed or scaled, their
values alone don't give them away. So this follows what each tensor of the graph holds, from inputs to output.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from enum import IntEnum
from typing import Any

import numpy as np

from war_env._util.arrays import Array


class _Kind(IntEnum):
    """What a tensor holds. Arithmetic on several gives the highest of their kinds: gated scores are scores."""

    FIXED = 0  # inputs, masks and constants
    GATE = 1  # a sigmoid's output
    PROBABILITIES = 2
    SCORES = 3  # whatever else the network computes, such as logits


# ONNX operators that pick from their first input, move it about or round it.
_REARRANGING = {
    *("Identity", "Dropout", "Reshape", "Flatten", "Squeeze", "Unsqueeze", "Transpose", "Expand", "Tile", "Pad"),
    *("Slice", "Split", "SplitToSequence", "SequenceAt", "Gather", "GatherElements", "GatherND"),
    *("Round", "Floor", "Ceil", "Cast", "CastLike", "QuantizeLinear", "DynamicQuantizeLinear", "DequantizeLinear"),
}
# Those that can mask, smooth, scale or average probabilities.
_ARITHMETIC = {
    *("Add", "Sub", "Mul", "Div", "Sum", "Mean", "Where", "Clip", "Min", "Max", "Relu", "Abs"),
    *("QLinearAdd", "QLinearMul", "ReduceSum", "ReduceMean", "ReduceMax", "ReduceMin", "Concat"),
}
_SCATTERS = {"ScatterElements", "ScatterND"}
_MASKS_AND_SIZES = {"Equal", "Greater", "GreaterOrEqual", "Less", "LessOrEqual", "IsNaN", "IsInf", "Shape", "Size"}
_LAYER = re.compile("MatMul|Gemm|Einsum|Conv")  # with their quantised forms
_SOFTMAXES = {"Softmax", "QLinearSoftmax"}
_TOTALS = {"ReduceSum", "ReduceL1"}
_LOGARITHMS = {"LogSoftmax", "ReduceLogSumExp", "Log"}
_LEAST_PROBABILITY = -0.01  # Quantising can turn a 0 into a little less.


def are_exact_probabilities(outputs: Array) -> bool:
    """Whether each row of `(n, cards)` outputs is a mix. Equal outputs don't count, as they are sound logits too."""
    return bool(outputs.min() >= 0 and np.allclose(outputs.sum(axis=1), 1) and np.ptp(outputs) > 0)


def gives_probabilities(model: Any, outputs: Array, masks: Array) -> bool:
    """Whether an ONNX model's outputs are probabilities, even if they were mixed, masked, scaled or quantised.

    Args:
        model: The `ModelProto`.
        outputs: `(n, cards)`: its outputs in positions of every round.
        masks: `(n, cards)` bool: the outputs that are legal there.
    """
    legal = outputs[masks]
    are_whole = (legal == legal.round()).all()  # Quantised probabilities may be whole numbers of either sign.
    could_be_probabilities = legal.any() and (are_whole or legal.min() >= _LEAST_PROBABILITY)
    return bool(could_be_probabilities) and _kind_of_output(model) == _Kind.PROBABILITIES


def _kind_of_output(model: Any) -> _Kind:
    from onnx.inliner import inline_local_functions
    from onnx.numpy_helper import to_array

    graph = inline_local_functions(model).graph
    kinds: dict[str, _Kind] = defaultdict(lambda: _Kind.FIXED)
    for weight in graph.initializer:
        values = to_array(weight)
        if values.dtype.kind == "f" and values.size > 1 and np.abs(values).max() > 1:  # neither a scale nor a mask
            kinds[weight.name] = _Kind.SCORES

    producers = {name: node for node in graph.node for name in node.output}
    for node in graph.node:  # ONNX lists each after those that it reads.
        if _normalises(node, producers, kinds):
            kind = _Kind.PROBABILITIES
        else:
            kind = _kind_of_result(node.op_type, [kinds[name] for name in node.input])
        kinds.update(dict.fromkeys(node.output, kind))
    return kinds[graph.output[0].name]


def _kind_of_result(operator: str, inputs: list[_Kind]) -> _Kind:
    highest = max(inputs, default=_Kind.FIXED)
    if operator in _REARRANGING:
        return inputs[0]
    if operator in _SCATTERS:
        target, _, updates = inputs
        return max(target, updates)
    if operator in _ARITHMETIC:
        return highest
    if operator == "Sigmoid":
        return _Kind.GATE
    if operator == "Range":  # such as the cards' values
        return _Kind.SCORES
    if _LAYER.search(operator):
        is_mixture = highest == _Kind.PROBABILITIES and _Kind.FIXED not in inputs  # A layer's weights are fixed.
        return _Kind.PROBABILITIES if is_mixture else _Kind.SCORES
    if operator in _MASKS_AND_SIZES or highest == _Kind.FIXED:
        return _Kind.FIXED
    return _Kind.SCORES


def _normalises(node: Any, producers: Mapping[str, Any], kinds: Mapping[str, _Kind]) -> bool:
    """Whether `node` is a softmax, or the last step of one that is spelled out."""

    def comes_from(tensor: str, operators: set[str]) -> bool:
        sources = (source for source in _last_nodes(tensor, producers) if source.op_type in operators)
        return any(kinds[source.input[0]] != _Kind.FIXED for source in sources)  # A mask's total is only a count.

    if node.op_type == "Div":
        return comes_from(node.input[1], _TOTALS)
    if node.op_type == "Mul":
        factors = [producers[name] for name in node.input if name in producers]
        return any(factor.op_type == "Reciprocal" and comes_from(factor.input[0], _TOTALS) for factor in factors)
    if node.op_type == "Exp":
        return comes_from(node.input[0], _LOGARITHMS)
    return node.op_type in _SOFTMAXES


def _last_nodes(tensor: str, producers: Mapping[str, Any]) -> Iterator[Any]:
    """The nodes that lead to `tensor`, followed backwards through rearranging and arithmetic."""
    waiting = [tensor]
    visited = set()
    while waiting:
        name = waiting.pop()
        if name in visited or name not in producers:
            continue
        visited.add(name)
        node = producers[name]
        yield node
        if node.op_type in _REARRANGING or node.op_type in _ARITHMETIC:
            waiting.extend(node.input)
