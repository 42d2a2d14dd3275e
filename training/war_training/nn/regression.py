"""Fitting a network to a stream of examples. The fitted best response, which may not import torch, trains with this."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import torch

from war_agents.networks.network import Network
from war_env._util.arrays import Array
from war_training.nn.exporting import copy_of_relu_network, relu_network
from war_training.nn.optimisers import Soap, centred_step, with_input_means
from war_training.nn.torch_state import Modes, isolated, reseed


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Give torch one thread, and the global generators `seed`, for the block.

    The block keeps the caller's modes, since it also asks the caller's agent. `Regression` sets its own.
    """
    callers_modes = Modes.current()
    with isolated(1), callers_modes.applied():
        reseed(seed)
        yield


class Regression:
    """A ReLU network of these widths, fitted by least squares. It draws from torch's generator only when it is made."""

    def __init__(self, *widths: int) -> None:
        with Modes().applied():
            self._module = relu_network(*widths)
            self._optimizer = Soap(self._module.parameters(), 0.0, (0.9, 0.99))
            self._rng = np.random.default_rng(int(torch.randint(2**62, ())))

    def network(self) -> Network:
        """A copy of the weights."""
        return copy_of_relu_network(self._module)

    def fit(self, examples: Sequence[tuple[Array, Array]], share: float, rate: float, batch: int) -> None:
        """Learn from a random `share` of the rows of these inputs and targets. A target of NaN is none."""
        if not (count := sum(len(inputs) for inputs, _ in examples)):
            return
        inputs, targets = (np.concatenate(each) for each in zip(*examples, strict=True))
        torch.set_num_threads(1)  # Its BLAS has a setting for each thread, and this may be a new one.
        self._optimizer.param_groups[0]["lr"] = rate
        # The default dtype stays: it plays no part here, and the agent may be using it on another thread.
        with Modes(dtype=torch.get_default_dtype()).applied():
            for _ in range(max(round(share * count / batch), 1)):
                rows = self._rng.integers(count, size=batch)
                outputs, means = with_input_means(self._module, torch.from_numpy(inputs[rows]))
                self._optimizer.zero_grad()
                outputs.backward((outputs.detach() - torch.from_numpy(targets[rows])).nan_to_num_() / batch)
                centred_step(self._optimizer, means)
