"""Two ways to take better gradient steps.

SOAP (Vyas et al., 2024) is Adam, run in the eigenbases of each weight matrix's gradients. On the value networks'
regression it reaches a much lower error than Adam in the same time.

Centring takes steps as if each layer's inputs had a mean of 0, for a network that stays a plain one. `W x + b` is
`W (x - mean) + c`, with `c = b + W mean`. A step in `W` and `c` doesn't shift the mean output whenever the weights
change, so it can be larger (LeCun et al., "Efficient BackProp", 1998).
"""

from collections.abc import Iterable, Mapping
from typing import Any

import torch
from torch import nn

_EPSILON = 1e-12
_STEPS_PER_BASIS = 40
_ROWS_FOR_A_MEAN = 256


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
            for parameter in (each for each in group["params"] if each.grad is not None):
                parameter.mul_(1 - group["lr"] * group["weight_decay"])
                parameter.sub_(_direction(parameter.grad, self.state[parameter], *group["betas"]), alpha=group["lr"])


def _direction(gradient: torch.Tensor, state: dict[str, torch.Tensor], momentum: float, memory: float) -> torch.Tensor:
    if not state:
        state.update(
            step=torch.zeros((), dtype=torch.float32, device="cpu"),
            mean=torch.zeros_like(gradient),
            square=torch.zeros_like(gradient),
        )
        for side, size in zip(("left", "right"), gradient.shape if gradient.ndim == 2 else (), strict=False):
            state[side] = gradient.new_zeros(size, size)
            state[f"{side}_basis"] = torch.eye(size, dtype=gradient.dtype, device=gradient.device)
    step = int(state["step"].add_(1))
    if gradient.ndim == 2:
        state["left"].addmm_(gradient, gradient.T, beta=memory)
        state["right"].addmm_(gradient.T, gradient, beta=memory)
        if step % _STEPS_PER_BASIS == 0 or step in (1, 4, 12):
            _renew_bases(state)
        gradient = state["left_basis"].T @ gradient @ state["right_basis"]
    state["mean"].lerp_(gradient, 1 - momentum)
    state["square"].lerp_(gradient.square(), 1 - memory)
    correction: float = (1 - memory**step) ** 0.5 / (1 - momentum**step)
    direction = (correction * state["mean"] / (state["square"].sqrt() + _EPSILON)).clamp_(-3, 3)
    return state["left_basis"] @ direction @ state["right_basis"].T if gradient.ndim == 2 else direction


def _renew_bases(state: dict[str, torch.Tensor]) -> None:
    """Take the statistics' eigenvectors as the new bases, and carry both moments over to them."""
    turns = []
    for side in ("left", "right"):
        precise = (state[side].cpu() if state[side].is_mps else state[side]).double()  # Apple's GPUs have no float64.
        basis = torch.linalg.eigh(precise).eigenvectors.to(state[side]).contiguous()
        turns.append(state[f"{side}_basis"].T @ basis)
        state[f"{side}_basis"] = basis
    left, right = turns
    state["mean"] = left.T @ state["mean"] @ right
    state["square"] = left.square().T @ state["square"] @ right.square()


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
