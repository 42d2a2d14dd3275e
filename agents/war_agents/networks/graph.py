"""A network of any kind, as an ONNX graph that ONNX Runtime runs. Neither library is imported until there is one."""

import os
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from war_env import WarError
from war_env._util.arrays import Array
from war_env._util.threads import in_order

_ROWS_AT_ONCE = 1024
_BATCH_SIZES = 1, 2, 7, 64
_ROUNDING = 1e-4  # of the largest output
_MASKING = 1e4  # An output of this size or more only masks a card.


class GraphError(WarError):
    """A graph that can't be an agent's. The message is a clause about "its graph"."""


class Graph:
    """From `(n, inputs)` float32 to `(n, outputs)`.

    Attributes:
        data: The whole ONNX model, with its weights.
    """

    def __init__(self, data: bytes, inputs: int, outputs: int) -> None:
        self.data = data
        self.sizes = (inputs, outputs)
        if any(_names_a_file(part) for part in parts_of(self.model())):
            raise GraphError("its graph names an external file, and must hold all of its weights itself")

        self._session = _session_for(data)
        takes = self._session.get_inputs()
        gives = self._session.get_outputs()
        if not (len(takes) == 1 and len(gives) == 1 and _is_a_batch(takes[0], inputs)):
            signature = f"{_in_words(takes)} to {_in_words(gives)}"
            raise self._wrong_shape(f"goes from {signature:.300}")
        self._input_name = takes[0].name

    def __reduce__(self) -> tuple[Any, ...]:
        return Graph, (self.data, *self.sizes)

    def __call__(self, inputs: Array) -> Array:
        parts = [inputs[start : start + _ROWS_AT_ONCE] for start in range(0, len(inputs), _ROWS_AT_ONCE)]
        outputs = in_order(self._run, parts, threaded=len(parts) > 1)
        no_rows = np.empty((0, self.sizes[1]), np.float32)  # for an empty batch
        return np.concatenate([no_rows, *outputs])

    def model(self) -> Any:
        """`data` as ONNX's `ModelProto`."""
        import onnx

        try:
            return onnx.load_model_from_string(self.data)
        except Exception:
            raise GraphError("its graph is damaged, or not in ONNX's format") from None

    @cached_property
    def weights(self) -> dict[str, Array]:
        """Its named constants. Those of a torch module have the names of its `state_dict`."""
        from onnx.numpy_helper import to_array

        return {tensor.name: to_array(tensor) for tensor in self.model().graph.initializer}

    def check(self, inputs: Array) -> None:
        """Refuse a graph that fails on these inputs, or whose output for one depends on chance or on its batch."""
        whole = self(inputs)
        for rows in batches_of(len(inputs)):
            if not are_close(self(inputs[rows]), whole[rows]):
                raise GraphError("its graph draws random numbers, or mixes up the rows of a batch")

    def _run(self, inputs: Array) -> Array:
        try:
            outputs = np.asarray(self._session.run(None, {self._input_name: inputs})[0], np.float32)
        except Exception as error:
            raise GraphError(f"its graph fails on a batch of {len(inputs)} ({error!s:.300})") from None
        if outputs.shape != (len(inputs), self.sizes[1]):
            raise self._wrong_shape(f"gives the shape {outputs.shape} for a batch of {len(inputs)}")
        if not (outputs < np.inf).all():
            raise GraphError("its graph gives NaN or infinite outputs, as a network does once it has diverged")
        return outputs

    def _wrong_shape(self, fault: str) -> GraphError:
        inputs, outputs = self.sizes
        wanted = f"float32 inputs of shape (n, {inputs}) to outputs of shape (n, {outputs})"
        return GraphError(f"its graph {fault}, but must go from {wanted}, for any batch size n")


def batches_of(count: int) -> Iterator[slice]:
    """Batches of several sizes among so many rows, at their start, in their middle and at their end."""
    for size in _BATCH_SIZES:
        for start in (0, count // 2, max(count - size, 0)):
            yield slice(start, start + size)


def are_close(first: Array, second: Array) -> bool:
    """Whether two networks' outputs differ by no more than rounding."""
    scale = np.abs(second[np.abs(second) < _MASKING]).max(initial=1)
    return first.shape == second.shape and np.allclose(first, second, rtol=_ROUNDING, atol=_ROUNDING * scale)


def parts_of(message: Any) -> Iterator[Any]:
    """A protobuf message, and all those inside it. For a model, that includes its branches, loops and functions."""
    yield message
    for field in message.DESCRIPTOR.fields:
        if not field.message_type:
            continue
        content = getattr(message, field.name)
        is_repeated = not hasattr(content, "DESCRIPTOR")
        if is_repeated:
            for part in content:
                yield from parts_of(part)
        elif message.HasField(field.name):
            yield from parts_of(content)


def _session_for(data: bytes) -> Any:
    import onnxruntime

    # ONNX Runtime reads this variable only as it starts, and the user may have imported it before war_env set it.
    if os.environ.get("ORT_DISABLE_TELEMETRY") == "1":
        onnxruntime.disable_telemetry_events()

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # It would start threads of its own.
    options.log_severity_level = 4  # It would print the errors that it raises.
    options.add_session_config_entry("session.load_model_format", "ONNX")
    try:
        return onnxruntime.InferenceSession(data, options, ["CPUExecutionProvider"])
    except Exception as error:
        raise GraphError(f"its graph is damaged, or ONNX Runtime lacks a part of it ({error!s:.300})") from None


def _is_a_batch(argument: Any, size: int) -> bool:
    """Whether a session's input takes any number of rows of `size` floats. An axis with a name is free."""
    fixed_axes = [axis if isinstance(axis, int) else None for axis in argument.shape]
    return argument.type == "tensor(float)" and fixed_axes in ([], [None, None], [None, size])


def _in_words(arguments: list[Any]) -> str:
    return " and ".join(f"{argument.type} of shape {argument.shape}" for argument in arguments)


def _names_a_file(part: Any) -> bool:
    is_external = getattr(part, "data_location", 0) or getattr(part, "external_data", None)
    return bool(is_external) or getattr(part, "op_type", None) == "EPContext"
