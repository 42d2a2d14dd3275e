"""Moving the state of modules, optimisers, schedulers, arrays, and dicts and lists of them, to and from plain arrays.

A part's tensors are stored by name, with a JSON tree that holds the rest. docs/reference/formats.md describes the tree.
"""

import copy
import json
from collections import Counter, OrderedDict
from collections.abc import Iterator, Mapping
from typing import Any

import array_api_compat as compat
import numpy as np
import torch

from war_env import WarError
from war_env._util.arrays import Array
from war_env.pure.libraries import host_values

_TREE = "tree.json"
_CONTAINERS: dict[str, Any] = {kind.__name__: kind for kind in (Counter, OrderedDict, dict, list, tuple, set)}


def under(prefix: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    """The arrays whose names start with `prefix` and a dot, without that."""
    return {name.removeprefix(f"{prefix}."): array for name, array in arrays.items() if name.startswith(f"{prefix}.")}


def is_storable(array: Any) -> bool:
    """Whether a checkpoint can hold `array` exactly."""
    return isinstance(array, np.ndarray | np.generic) and array.dtype.kind in "biuf" and array.itemsize <= 8


def state_arrays(name: str, part: Any) -> dict[str, Array]:
    """A copy of the state of a part that can be restored in place."""
    _require_mutable(name, part)
    arrays: dict[str, Array] = {}
    tree = _as_tree(_state_of(part), name, "", arrays)
    arrays[_TREE] = np.frombuffer(json.dumps(tree).encode(), np.uint8)
    return arrays


def restore_state(name: str, part: Any, arrays: Mapping[str, Array], filled: set[int]) -> None:
    """Put what `state_arrays` made back, in place. A part that can't take it without a cast is refused.

    `filled` has the `id` of each thing that has been filled so far, in this part or another.
    """
    _require_mutable(name, part)
    state = _stored_state(arrays) if _TREE in arrays else _format_1_state(part, arrays)
    if _restored(name, part, state if hasattr(part, "state_dict") else state["value"], filled) is not part:
        raise WarError(f"{name} can't be filled: it is read-only, or another part holds it too. Give it its own copy.")


def _require_mutable(name: str, part: Any) -> None:
    if not (isinstance(part, torch.Tensor | np.ndarray | dict | list) or hasattr(part, "state_dict")):
        raise WarError(
            f"pack takes what unpack can fill in place, and {name} is a {type(part).__name__}. Keep it in a dict or a "
            f"list, as in self.state = {{{name!r}: ...}}, and pack that."
        )


def _restored(path: str, part: Any, state: Any, filled: set[int]) -> Any:
    """`part` with this state: itself where it can change, and otherwise a new one like it."""
    if hasattr(part, "state_dict"):
        _load_state_dict(path, part, state)
        return part
    if _layout(state) != _layout(part):
        raise _mismatch(path, _layout(state), _layout(part))
    if isinstance(part, dict | list | tuple):
        return _restored_container(path, part, state, filled)
    if _is_foreign_array(part):
        return compat.array_namespace(part).asarray(state, device=compat.device(part))
    if not isinstance(part, np.ndarray | torch.Tensor):
        return state

    # Two entries may start as one array, and have grown apart since.
    holds_another_state = id(part) in filled and not np.array_equal(_as_array(part), _as_array(state))
    filled.update([id(part), id(state)])
    if isinstance(part, np.ndarray):
        if holds_another_state or not part.flags.writeable:
            return state
        part[...] = state
    elif holds_another_state:
        return state.to(part.device)
    else:
        part.detach().copy_(state)
    return part


def _restored_container(path: str, part: Any, state: Any, filled: set[int]) -> Any:
    items = {key: _restored(f"{path}.{key}", item, state[key], filled) for key, item in _items(part)}
    if isinstance(part, tuple):
        return getattr(part, "_make", tuple)(items.values())  # A named tuple, such as Optax's states, stays one.
    if id(part) in filled:
        part = copy.copy(part)
    filled.add(id(part))
    for key, item in items.items():
        part[key] = item
    return part


def _load_state_dict(path: str, part: Any, state: Any) -> None:
    """Its layouts are checked afterwards, since many parts take on the types and shapes that they are given."""
    packed = dict(_layouts(state, path))
    try:
        part.load_state_dict(state)
    except RuntimeError:
        _require_layouts(packed, path, part)
        raise
    if isinstance(part, torch.optim.Optimizer):
        _undo_casts(part, state)
    _require_layouts(packed, path, part)


def _state_of(part: Any) -> Any:
    return part.state_dict() if hasattr(part, "state_dict") else {"value": _with_state_dicts(part)}


def _with_state_dicts(part: Any) -> Any:
    if hasattr(part, "state_dict"):
        return part.state_dict()
    if isinstance(part, dict):
        return {key: _with_state_dicts(item) for key, item in part.items()}
    if isinstance(part, list | tuple):
        return [_with_state_dicts(item) for item in part]
    return part


def _is_foreign_array(value: Any) -> bool:
    """Whether it is an array of a library other than NumPy and torch."""
    return compat.is_array_api_obj(value) and not isinstance(value, np.ndarray | np.generic | torch.Tensor)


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
    if _is_foreign_array(value) and isinstance(array, np.ndarray):
        kind = f"array.{array.dtype.name}"
        if array.dtype.name.startswith(("bfloat", "float8")):
            array = array.astype(np.float32)
    if not is_storable(array) or np.ma.is_masked(array):
        raise WarError(
            f"pack can't store {part_name}{path}, of type {getattr(value, 'dtype', kind)}. Keep it as a dense tensor "
            "or an array, of real numbers with at most 64 bits; and a JAX key as its jax.random.key_data."
        )
    name = path.removeprefix(".state.").removeprefix(".")
    while name in arrays or name == _TREE:
        name += "'"
    arrays[name] = np.array(array, array.dtype.newbyteorder("="))
    return [kind, name]


def _as_array(value: Any) -> Any:
    """A dense array of any library as NumPy's, and anything else as it is."""
    if _is_foreign_array(value):
        return host_values(value)  # None for JAX's random keys, which are no numbers.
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
    if kind.startswith("array."):
        return arrays[content].astype(kind.removeprefix("array."))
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


def _layout(value: Any) -> str:
    """What must be alike in a packed value and in the one that it replaces, in words."""
    if isinstance(value, torch.Tensor):
        return f"{value.dtype} of shape {tuple(value.shape)}"
    if isinstance(value, np.ndarray) or _is_foreign_array(value):
        return f"{getattr(_as_array(value), 'dtype', value.dtype).name} of shape {value.shape}"
    if isinstance(value, dict):
        return f"a dict with the keys {sorted(value, key=repr)}"
    if isinstance(value, list | tuple):
        return f"a sequence of {len(value)}"
    return "a plain value"


def _layouts(value: Any, path: str) -> Iterator[tuple[str, str]]:
    """The path of each tensor and array in `value`, with its layout."""
    if isinstance(value, torch.Tensor | np.ndarray):
        yield path, _layout(value)
    elif isinstance(value, dict | list | tuple):
        for key, item in _items(value):
            yield from _layouts(item, f"{path}.{key}")


def _require_layouts(packed: Mapping[str, str], name: str, part: Any) -> None:
    for path, layout in _layouts(part.state_dict(), name):
        if path in packed and packed[path] != layout:
            raise _mismatch(path, packed[path], layout) from None


def _mismatch(path: str, packed: str, given: str) -> WarError:
    return WarError(
        f"{path} was packed as {packed:.200}, and can't be unpacked into {given:.200}. Give it the packed dtype and "
        "shape, or keys and length, in __init__, or in restore before it is unpacked."
    )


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
