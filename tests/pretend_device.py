"""An accelerator for machines without one. Its tensors stay on the CPU, and are refused wherever a real one's are.

torch's `meta` device shows the same mistakes, but holds no values, so nothing can train on it.
"""

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

DEVICE = torch.device("xpu:0")
_MAY_MIX = ("copy_", "__getitem__", "__setitem__", "_has_compatible_shallow_copy_type")  # CPU indices are allowed.


def is_there(tensor):
    """The mark is on the storage, which views and parameters share."""
    with torch._C.DisableTorchFunction():
        return vars(tensor.untyped_storage()).get("is_there", False)


def _mark(tensor, there):
    with torch._C.DisableTorchFunction():
        tensor.untyped_storage().is_there = there


def _tensors(*parts):
    return [leaf for leaf in tree_leaves(parts) if isinstance(leaf, torch.Tensor)]


class PretendDevice(TorchFunctionMode):
    def __init__(self):
        super().__init__()
        self.layers_run_on = set()
        self.queued = []  # Functions that stand for work on the device. They run when something is copied back.

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs, name = dict(kwargs or {}), function.__name__
        if name in ("__get__", "__set__"):
            name = f"{name.strip('_')} {function.__self__.__name__}"
        given, target = _tensors(args, kwargs), kwargs.get("device")
        there = any(map(is_there, given))
        if name in ("_parse_to", "device") or (name == "get device" and not there):
            return function(*args, **kwargs)
        if name == "get device":
            return DEVICE
        if name in ("set data", "set grad"):
            return function(*args)
        if name in ("numpy", "__array__") and there and not kwargs.get("force"):
            raise TypeError(f"can't convert {DEVICE} device type tensor to numpy")
        if name == "cpu":
            target = "cpu"
            while there and self.queued:
                self.queued.pop(0)()
        elif name == "to" and args[1:] and isinstance(args[1], str | torch.device | torch.Tensor):
            if isinstance(args[1], torch.Tensor):
                target = DEVICE if is_there(args[1]) else "cpu"
            else:
                target, args = args[1], (args[0], "cpu", *args[2:])
        elif target is not None:
            kwargs["device"] = "cpu"
        elif there and name not in _MAY_MIX and any(tensor.ndim and not is_there(tensor) for tensor in given):
            raise RuntimeError(f"Expected all tensors to be on the same device, in {name}")
        if name == "linear":
            self.layers_run_on.add(DEVICE.type if there else "cpu")
        result = function(*args, **kwargs)
        if target is not None:
            there = torch.device(target).type == DEVICE.type
            if isinstance(result, torch.Tensor) and there != is_there(result):
                result = result.clone()
        for tensor in _tensors(result):
            if not any(tensor is each for each in given):
                _mark(tensor, there)
        return result
