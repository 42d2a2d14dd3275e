"""Moving the state of modules, optimisers, schedulers, tensors and arrays to and from plain arrays.

A part's tensors are stored by name, with a JSON tree that holds the rest. docs/formats.md describes the tree.
"""

import json
from collections import Counter, OrderedDict
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import torch

from war_env import WarError
from war_env._util.arrays import Array

_TREE = "tree.json"
_CONTAINERS: dict[str, Any] = {kind.__name__: kind for kind in (Counter, OrderedDict, dict, list, tuple, set)}


def under(prefix: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    """The arrays whose names start with `prefix` and a dot, without that."""
    return {name.removeprefix(f"{prefix}."): array for name, array in arrays.items() if name.startswith(f"{prefix}.")}


def is_storable(array: Any) -> bool:
    """Whether a checkpoint can hold `array` exactly."""
    return isinstance(array, np.ndarray | np.generic) and array.dtype.kind in "biuf" and array.itemsize <= 8


def state_arrays(name: str, part: Any) -> dict[str, Array]:
    """A copy of the state of a module, an optimiser, a scheduler, a tensor or an array."""
    if not (isinstance(part, torch.Tensor | np.ndarray) or hasattr(part, "state_dict")):
        raise WarError(
            f"pack takes modules, optimisers, schedulers, tensors and arrays, and {name} is a {type(part).__name__}. "
            "Keep a number in an array, or work it out from self.steps."
        )
    arrays: dict[str, Array] = {}
    tree = _as_tree(_state_of(part), name, "", arrays)
    arrays[_TREE] = np.frombuffer(json.dumps(tree).encode(), np.uint8)
    return arrays


def restore_state(name: str, part: Any, arrays: Mapping[str, Array]) -> None:
    """Put what `state_arrays` made back, in place. A part that can't take it without a cast is refused."""
    state = _stored_state(arrays) if _TREE in arrays else _format_1_state(part, arrays)
    packed = dict(_layouts(state, name))

    if isinstance(part, np.ndarray):
        _require_layouts(packed, name, part)
        part[...] = state["value"]
    elif isinstance(part, torch.Tensor):
        _require_layouts(packed, name, part)
        part.detach().copy_(state["value"])
    else:
        # These are checked afterwards, since many take on the types and shapes that they are given.
        try:
            part.load_state_dict(state)
        except RuntimeError:
            _require_layouts(packed, name, part)
            raise
        if isinstance(part, torch.optim.Optimizer):
            _undo_casts(part, state)
        _require_layouts(packed, name, part)


def _state_of(part: Any) -> Any:
    return part.state_dict() if hasattr(part, "state_dict") else {"value": part}


def _items(container: Any) -> Any:
    return container.items() if isinstance(container, dict) else enumerate(container)


def _as_tree(value: Any, part_name: str, path: str, arrays: dict[str, Array]) -> Any:
    """A plain value as it is, and anything else as `[kind, content]`. Its tensors are added to `arrays`."""
    if value is None or isinstance(value, bool | int | float | str):
        return value

    for kind, container in _CONTAINERS.items():
        if isinstance(value, container):
            pairs = [
                [_as_tree(key, part_name, path, arrays), _as_tree(item, part_name, f"{path}.{key}", arrays)]
                for key, item in _items(value)
            ]
            return [kind, pairs]

    kind = str(value.dtype) if torch.is_tensor(value) else type(value).__name__
    array = _as_array(value)
    if not is_storable(array) or np.ma.is_masked(array):
        raise WarError(
            f"pack can't store {part_name}{path}, of type {getattr(value, 'dtype', kind)}. Keep it as a dense tensor "
            "or an array, of real numbers with at most 64 bits."
        )
    name = path.removeprefix(".state.").removeprefix(".")
    while name in arrays or name == _TREE:
        name += "'"
    arrays[name] = np.array(array, array.dtype.newbyteorder("="))
    return [kind, name]


def _as_array(value: Any) -> Any:
    """A dense tensor as an array, and anything else as it is."""
    if not torch.is_tensor(value) or value.layout != torch.strided or value.is_quantized:
        return value
    has_no_numpy_type = value.is_floating_point() and value.itemsize < 4 and value.dtype != torch.float16
    if has_no_numpy_type:
        value = value.float()
    return value.numpy(force=True)


def _stored_state(arrays: Mapping[str, Array]) -> Any:
    return _from_tree(json.loads(arrays[_TREE].tobytes()), arrays)


def _from_tree(tree: Any, arrays: Mapping[str, Array]) -> Any:
    if not isinstance(tree, list):
        return tree
    kind, content = tree
    if kind in _CONTAINERS:
        container = _CONTAINERS[kind]
        items = {_from_tree(key, arrays): _from_tree(item, arrays) for key, item in content}
        return container(items) if issubclass(container, dict) else container(items.values())
    if kind.startswith("torch."):
        return torch.tensor(arrays[content], dtype=getattr(torch, kind.removeprefix("torch.")))
    if kind == "ndarray":
        return arrays[content].copy()
    return arrays[content][()]  # a NumPy scalar


def _format_1_state(part: Any, arrays: Mapping[str, Array]) -> dict[str, Any]:
    """A state from a checkpoint of format 1: tensors by name, and the rest as JSON, with whole-number keys as text."""
    if isinstance(part, np.ndarray):
        return dict(arrays)

    tensors = {name: torch.tensor(array) for name, array in arrays.items() if name != "json"}
    text = arrays["json"].tobytes() if "json" in arrays else "{}"
    has_number_keys = isinstance(part, torch.optim.lr_scheduler.LRScheduler | torch.optim.Optimizer)
    rest: dict[str, Any] = json.loads(text, object_pairs_hook=_with_number_keys if has_number_keys else dict)
    if not isinstance(part, torch.optim.Optimizer):
        return tensors | rest

    for name, tensor in tensors.items():
        index, _, key = name.partition(".")
        by_parameter = rest.setdefault("state", {})
        by_parameter.setdefault(int(index), {})[key] = tensor
    return part.state_dict() | rest


def _with_number_keys(pairs: list[tuple[str, Any]]) -> dict[Any, Any]:
    return {int(key) if key.isdecimal() else key: value for key, value in pairs}


def _layouts(value: Any, path: str) -> Iterator[tuple[str, str]]:
    """The path of each tensor and array in `value`, with its dtype and shape in words."""
    if isinstance(value, torch.Tensor):
        yield path, f"{value.dtype} of shape {tuple(value.shape)}"
    elif isinstance(value, np.ndarray):
        yield path, f"{value.dtype.name} of shape {value.shape}"
    elif isinstance(value, dict | list | tuple):
        for key, item in _items(value):
            yield from _layouts(item, f"{path}.{key}")


def _require_layouts(packed: Mapping[str, str], name: str, part: Any) -> None:
    for path, layout in _layouts(_state_of(part), name):
        if path in packed and packed[path] != layout:
            raise WarError(
                f"{path.removesuffix('.value')} was packed as {packed[path]}, and can't be unpacked into {layout}. "
                "Give it the packed dtype and shape in __init__, or in restore before it is unpacked."
            ) from None


def _undo_casts(optimizer: torch.optim.Optimizer, state: Mapping[str, Any]) -> None:
    """`load_state_dict` casts an optimiser's tensors to their parameters' dtype, even counts and float32 masters."""
    loaded = optimizer.state_dict().get("state", {})  # Its values are the optimiser's own dicts, and not copies.
    for index, packed in state.get("state", {}).items():
        if isinstance(packed, dict):
            loaded[index].update(_on_devices_of(loaded[index], packed))


def _on_devices_of(loaded: Any, packed: Any) -> Any:
    """`packed`, with each tensor on the device of its counterpart in `loaded`."""
    if isinstance(packed, torch.Tensor):
        return packed.to(loaded.device)
    if isinstance(packed, dict):
        return {key: _on_devices_of(loaded[key], item) for key, item in packed.items()}
    if isinstance(packed, list | tuple):
        return type(packed)(_on_devices_of(*pair) for pair in zip(loaded, packed, strict=True))
    return packed
