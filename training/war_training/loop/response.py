"""A best response with hidden bids: the loop against frozen copies of the target.

The winning line is mostly made of bids that the target makes too. So the policy is pulled toward the target's own
mixes, less and less. In the end it plays its likeliest bid.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import torch

from war_agents.networks.critic import reward_unit
from war_agents.networks.hidden_policy import HiddenPolicy
from war_agents.networks.network import Network
from war_agents.networks.policy import PolicyAgent
from war_agents.stored_agent import StoredAgent
from war_env import Agent, Spec
from war_training.loop.encoders import HIDDEN, Encoder
from war_training.loop.loop import Loop, Recipe, Schedule
from war_training.loop.seats import seat_for
from war_training.nn.exporting import copy_of_relu_network
from war_training.nn.torch_state import Modes, isolated, reseed


class _Size(NamedTuple):
    """The settings that depend on the budget."""

    games: float  # in each update
    minibatches: int
    layers: list[int]
    learning_rate: float
    trace: float
    first_pull: float
    last_pull: float
    exploration: float = 0.0


_LARGE_BUDGET = 10_000_000  # games, from which on larger networks pay
_SMALL_BUDGET = 8000
# Each update has a fixed cost on a CPU. So below the large budget, updates are few, and each takes several steps.
_FEWEST_UPDATES = 100
_FEWEST_GAMES = 64
_MOST_GAMES = 2048
_GAMES_IN_A_MINIBATCH = 200
_FEWEST_MINIBATCHES = 2
_MOST_MINIBATCHES = 6
_GAMES_FOR_TWO_CORES = 800  # With fewer, the threads mostly wait for each other.
_WARM_UP = 0.02  # of the budget
_MOMENTUM = 0.9
_RARE = 0.003  # The pull treats all bids alike that the target makes less often than this.
_SHARPNESS = 1e5  # Logits this many times as large make the likeliest bid certain.


def train_response(
    target: Agent, spec: Spec, budget: int, seed: int, device: str, report: Callable[[int, float], None]
) -> StoredAgent:
    """The response after at most `budget` games. `report` gets each update's games, and their mean return."""
    size = _size_for(budget)
    updates = math.ceil(budget / size.games)
    two_batches = device == "cpu" and size.games >= _GAMES_FOR_TWO_CORES
    batches = 2 if two_batches else 1
    envs = budget // (updates * batches)
    recipe = Recipe(
        envs=envs,
        two_batches=two_batches,
        minibatches=size.minibatches,
        layers=size.layers,
        critic_layers=size.layers,
        optimizer="muon",
        momentum=_MOMENTUM,
        trace=size.trace,
        lookahead=True,
        exploration=size.exploration,
        magnet_floor=_RARE,
        reward_unit=reward_unit(spec),
    )

    callers_modes = Modes.current()
    with isolated(1, device):
        reseed(seed, device=device)
        loop = Loop(Encoder(spec, HIDDEN if spec.players == 2 else "faces"), recipe, torch.device(device))
        loop.magnet = seat_for(target, spec, loop.device, callers_modes)
        loop.seat_rivals([loop.magnet])
        for update in range(updates):
            done = (update + 0.5) / updates
            schedule = Schedule(
                learning_rate=size.learning_rate * min(done / _WARM_UP, 1 - done),
                pull=size.first_pull ** (1 - done) * size.last_pull**done,
            )
            report(batches * envs, loop.update(schedule)["mean_return"])
        return _greedy(spec, copy_of_relu_network(loop.policy))


def _size_for(budget: int) -> _Size:
    if budget >= _LARGE_BUDGET:
        return _Size(
            games=8192,
            minibatches=1,
            layers=[384, 384, 384],
            learning_rate=0.003,
            trace=0.7,
            first_pull=0.04,
            last_pull=0.004,
        )
    # A small fit would only learn to copy the target. So it makes random bids and takes larger steps, and it trusts
    # the games more than its young critic.
    haste = min(1, _SMALL_BUDGET / budget)
    games = min(max(budget / _FEWEST_UPDATES, _FEWEST_GAMES), _MOST_GAMES)
    return _Size(
        games=games,
        minibatches=min(max(math.ceil(games / _GAMES_IN_A_MINIBATCH), _FEWEST_MINIBATCHES), _MOST_MINIBATCHES),
        layers=[128, 128],
        learning_rate=0.008 * (1 + haste),
        trace=max(0.35, 0.9 * math.sqrt(haste)),
        first_pull=0.03,
        last_pull=0.01,
        exploration=0.3 * haste,
    )


def _greedy(spec: Spec, network: Network) -> StoredAgent:
    if spec.players > 2:
        return PolicyAgent(spec, "faces", network, greedy=True)
    weights = [*network.weights[:-1], _SHARPNESS * network.weights[-1]]
    biases = [*network.biases[:-1], _SHARPNESS * network.biases[-1]]
    return HiddenPolicy(spec, replace(network, weights=weights, biases=biases))
