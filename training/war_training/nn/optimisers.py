"""Three ways to take better gradient steps.

SOAP (Vyas et al., 2024) is Adam, run in the eigenbases of each weight matrix's gradients. On the value networks'
regression it reaches a much lower error than Adam in the same time.

Muon (Jordan et al., 2024) steps along each hidden weight matrix's gradient with its singular values made about equal.
It gains much as SOAP does, and since it needs no eigenvectors, a CUDA graph can hold it.

Centring takes steps as if each layer's inputs had a mean of 0, for a network that stays a plain one. `W x + b` is
`W (x - mean) + c`, with `c = b + W mean`. A step in `W` and `c` doesn't shift the mean output whenever the weights
change, so it can be larger (LeCun et al., "Efficient BackProp", 1998).
"""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import torch
from torch import nn

from war_env.bidding.spec import MAX_CARDS

_EPSILON = 1e-12
_LONGEST_STEP = 3  # along any one axis, in learning rates
_STEPS_PER_BASIS = 40
_EARLY_BASIS_STEPS = (1, 4, 12)
_ROWS_FOR_A_MEAN = 256
_NEWTON_SCHULZ_STEPS = 5
_QUINTIC = (3.4445, -4.775, 2.0315)  # Jordan et al.'s coefficients of s, s³ and s⁵
_ADAMS_SIZE = 0.2  # the usual root mean square of an entry of Adam's direction

_State = dict[str, torch.Tensor]  # of one parameter


class Soap(torch.optim.Optimizer):
    """SOAP for matrices, and so plain Adam for vectors. Its state is tensors on the parameters' device."""

    def __init__(
        self,
        parameters: Iterable[torch.nn.Parameter] | Iterable[dict[str, Any]],
        lr: float,
        betas: tuple[float, float] = (0.95, 0.99),
        weight_decay: float = 0.0,
    ) -> None:
        super().__init__(parameters, {"lr": lr, "betas": betas, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        """Update every parameter that has a gradient."""
        for group in self.param_groups:
            for parameter in group["params"]:
                if parameter.grad is None:
                    continue
                direction = _direction(parameter.grad, self.state[parameter], *group["betas"])
                parameter.mul_(1 - group["lr"] * group["weight_decay"])
                parameter.sub_(direction, alpha=group["lr"])


def _direction(gradient: torch.Tensor, state: _State, beta1: float, beta2: float) -> torch.Tensor:
    """Adam's direction: for a matrix, in the eigenbases of its gradients. It updates `state`."""
    if not state:
        state.update(_first_state(gradient))
    step = int(state["step"].add_(1))
    if gradient.ndim != 2:
        return _adam_direction(gradient, state, step, beta1, beta2)

    state["left"].addmm_(gradient, gradient.T, beta=beta2)
    state["right"].addmm_(gradient.T, gradient, beta=beta2)
    if step % _STEPS_PER_BASIS == 0 or step in _EARLY_BASIS_STEPS:
        _renew_bases(state)
    rotated = state["left_basis"].T @ gradient @ state["right_basis"]
    direction = _adam_direction(rotated, state, step, beta1, beta2)
    return state["left_basis"] @ direction @ state["right_basis"].T


def _first_state(gradient: torch.Tensor) -> _State:
    """Adam's two moments. A matrix G also has the decaying sums of G Gᵀ and Gᵀ G, each with its eigenbasis."""
    state = {
        "step": torch.zeros((), dtype=torch.float32, device="cpu"),
        "mean": torch.zeros_like(gradient),
        "square": torch.zeros_like(gradient),
    }
    if gradient.ndim == 2:
        for side, size in zip(("left", "right"), gradient.shape, strict=True):
            state[side] = gradient.new_zeros(size, size)
            state[f"{side}_basis"] = torch.eye(size, dtype=gradient.dtype, device=gradient.device)
    return state


def _adam_direction(gradient: torch.Tensor, state: _State, step: Any, beta1: float, beta2: float) -> torch.Tensor:
    state["mean"].lerp_(gradient, 1 - beta1)
    state["square"].lerp_(gradient.square(), 1 - beta2)
    bias_correction = (1 - beta2**step) ** 0.5 / (1 - beta1**step)
    direction = bias_correction * state["mean"] / (state["square"].sqrt() + _EPSILON)
    return torch.clamp(direction, -_LONGEST_STEP, _LONGEST_STEP)


def _renew_bases(state: _State) -> None:
    """Take the statistics' eigenvectors as the new bases, and carry both moments over to them."""
    rotations = []
    for side in ("left", "right"):
        statistics = state[side]
        if statistics.is_mps:  # Apple's GPUs have no float64.
            statistics = statistics.cpu()
        basis = torch.linalg.eigh(statistics.double()).eigenvectors.to(state[side]).contiguous()
        rotations.append(state[f"{side}_basis"].T @ basis)
        state[f"{side}_basis"] = basis
    left, right = rotations
    state["mean"] = left.T @ state["mean"] @ right
    state["square"] = left.square().T @ state["square"] @ right.square()


class Muon(torch.optim.Optimizer):
    """Muon for the hidden layers' matrices, scaled to the size of Adam's steps, and Adam for the other parameters.

    It reads no tensor's value, and `lr` may be a tensor.
    """

    def __init__(
        self,
        parameters: Iterable[torch.nn.Parameter] | Iterable[dict[str, Any]],
        lr: float,
        betas: tuple[float, float] = (0.9, 0.99),
    ) -> None:
        super().__init__(parameters, {"lr": lr, "betas": betas})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        """Update every parameter that has a gradient."""
        for group in self.param_groups:
            for parameter in group["params"]:
                if parameter.grad is not None:
                    direction = _muon_direction(parameter.grad, self.state[parameter], *group["betas"])
                    parameter.sub_(group["lr"] * direction)


def _muon_direction(gradient: torch.Tensor, state: _State, beta1: float, beta2: float) -> torch.Tensor:
    is_hidden_layer = gradient.ndim == 2 and len(gradient) > MAX_CARDS  # A last layer has an output for each card.
    if not state:
        state["mean"] = torch.zeros_like(gradient)
        if not is_hidden_layer:
            state["square"] = torch.zeros_like(gradient)
            state["steps"] = gradient.new_zeros(())
    if is_hidden_layer:
        mean = state["mean"].lerp_(gradient, 1 - beta1)
        return _orthogonalised(mean) * (_ADAMS_SIZE * math.sqrt(max(mean.shape)))
    return _adam_direction(gradient, state, state["steps"].add_(1), beta1, beta2)


def _orthogonalised(matrix: torch.Tensor) -> torch.Tensor:
    """`matrix` with its singular values near 1, by Newton and Schulz's iteration."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    a, b, c = _QUINTIC
    x: torch.Tensor = matrix / (matrix.norm() + _EPSILON)
    for _ in range(_NEWTON_SCHULZ_STEPS):
        gram = x @ x.T
        polynomial = torch.addmm(gram, gram, gram, beta=b, alpha=c)
        x = torch.addmm(x, polynomial, x, beta=a)
    return x


OPTIMIZERS: dict[str, Any] = {"adam": torch.optim.Adam, "soap": Soap, "muon": Muon}


def optimizer_for(name: str, groups: list[dict[str, Any]], device: torch.device) -> torch.optim.Optimizer:
    """One of `OPTIMIZERS`, whose groups' `lr` is still to be set. On a GPU, Adam is made ready for a CUDA graph."""
    if name == "adam":
        return torch.optim.Adam(groups, 0.0, fused=True, capturable=device.type == "cuda")
    optimizer: torch.optim.Optimizer = OPTIMIZERS[name](groups, 0.0)
    return optimizer


def with_input_means(network: nn.Module, x: torch.Tensor) -> tuple[torch.Tensor, dict[nn.Linear, torch.Tensor]]:
    """The outputs of a chain of layers, and the mean input of each of its linear layers."""
    means = {}
    for layer in network.children():
        if isinstance(layer, nn.Linear):
            means[layer] = x.detach()[:_ROWS_FOR_A_MEAN].mean(0)
        x = layer(x)
    return x, means


@torch.no_grad()
def centred_step(optimizer: torch.optim.Optimizer, means: Mapping[Any, torch.Tensor]) -> None:
    """`optimizer.step()`, with the layers of `means` centred on them."""
    for layer, mean in means.items():
        layer.weight.grad.addr_(layer.bias.grad, mean, alpha=-1)
        layer.bias.addmv_(layer.weight, mean)
    optimizer.step()
    for layer, mean in means.items():
        layer.bias.addmv_(layer.weight, mean, alpha=-1)
