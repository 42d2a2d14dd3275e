"""Shows without a GPU that torch code could be captured in a CUDA graph.

Run the code once, as a capture's warm-up does, and then again inside `nothing_from_the_host()`. Do so on both devices:
the CPU has values, and only `meta` shows a tensor that was made beforehand and left on the host.
"""

from contextlib import contextmanager

import numpy as np
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

aten = torch.ops.aten
_DATA_ARGUMENT = {"tensor": 0, "as_tensor": 0, "asarray": 0, "new_tensor": 1}
_INDEXING = (aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_)
_MAKES = "makes a tensor from host data"
_READS = "reads a value"
_SHAPES = "has a shape that depends on values"
_MIXES = "moves data between devices"


class NotCapturable(AssertionError):
    pass


class MetaGenerator(torch.Generator):
    """A generator for `deal` on the `meta` device, which has none of its own."""

    device = torch.device("meta")


@contextmanager
def nothing_from_the_host():
    """Raise `NotCapturable` at any call that a CUDA graph can't hold, in the backward pass too.

    No tensor becomes a NumPy array here: that raises `TypeError`, as on a GPU. A few calls that CUDA could capture are
    refused as well: for `x[0] = 1` write `fill_`, and for `x[mask] = 1` write `masked_fill_`.
    """
    faults = []

    def refuse(call, reason):
        faults.append(NotCapturable(f"{call} {reason}, so a CUDA graph can't hold it."))
        raise faults[-1]

    with _Functions(refuse), _Operators(refuse):
        yield
    if faults:  # The code caught it, but a capture would have been spoilt.
        raise faults[0]


class _Functions(TorchFunctionMode):
    """Sees the calls that reach no operator, or none on `meta`."""

    def __init__(self, refuse):
        super().__init__()
        self.refuse = refuse

    def __torch_function__(self, function, types, args=(), kwargs=None):
        name = function.__name__
        if name in ("numpy", "__array__") and not (kwargs or {}).get("force"):
            raise TypeError("can't convert a device's tensor to numpy")
        if name in ("numpy", "tolist", "cpu", "__repr__", "__format__"):
            self.refuse(name, _READS)
        if name in _DATA_ARGUMENT:
            data = args[_DATA_ARGUMENT[name] :]
            if not data or not isinstance(data[0], torch.Tensor):
                self.refuse(name, _MAKES)
        if name in ("__getitem__", "__setitem__"):
            indices = args[1] if isinstance(args[1], tuple) else (args[1],)
            if any(isinstance(index, list | tuple | range | np.ndarray) for index in indices):
                self.refuse(name, _MAKES)
        if name == "__setitem__" and not isinstance(args[2], torch.Tensor):
            self.refuse(name, _MAKES)
        return function(*args, **(kwargs or {}))


class _Operators(TorchDispatchMode):
    def __init__(self, refuse):
        super().__init__()
        self.refuse = refuse

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        if operator.overloadpacket in (aten.lift_fresh, aten.lift_fresh_copy):
            self.refuse(operator, _MAKES)
        if torch.Tag.data_dependent_output in operator.tags:
            self.refuse(operator, _READS)
        if _has_a_dynamic_shape(operator, args, kwargs):
            self.refuse(operator, _SHAPES)

        devices = {leaf.device for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, torch.Tensor)}
        if operator.overloadpacket is aten._to_copy and kwargs.get("device") is not None:
            devices.add(kwargs["device"])
        if len(devices) > 1:  # Even a CPU tensor of one number counts: a graph would keep its first value for ever.
            self.refuse(operator, _MIXES)
        return operator(*args, **kwargs)


def _has_a_dynamic_shape(operator, args, kwargs):
    if operator.overloadpacket in _INDEXING:
        return any(index is not None and index.dtype in (torch.bool, torch.uint8) for index in args[1])
    return torch.Tag.dynamic_output_shape in operator.tags and kwargs.get("output_size") is None
