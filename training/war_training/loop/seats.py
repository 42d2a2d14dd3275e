"""Who sits beside the learner: a frozen network on the device, or any other agent, which is asked on the host."""

from dataclasses import dataclass
from typing import Protocol

import torch
from torch import Tensor, nn

from war_agents.networks.hidden_policy import HiddenPolicy
from war_agents.networks.network import usual_activations
from war_agents.networks.policy import PolicyAgent
from war_agents.solvers.nash import agent_for
from war_env import Agent, Spec
from war_env.bidding.agent import ask, dependency_of, is_thread_safe
from war_env.bidding.fields import replace_unchecked
from war_training.loop.encoders import HIDDEN, Encoder, Round, at_seats
from war_training.nn.exporting import load_network, relu_network
from war_training.nn.torch_state import Modes


class Seat(Protocol):
    """An agent that the loop doesn't train."""

    @property
    def stays_on_device(self) -> bool:
        """Whether it can be part of a CUDA graph."""

    @property
    def thread_safe(self) -> bool:
        """Whether two threads may ask it at once."""

    def mixes(self, now: Round, tables: Tensor, seats: Tensor) -> Tensor:
        """`(n, cards)`: its mixes in `n` seats, each at its table."""


@dataclass
class NetworkSeat:
    """A network from the encoder's inputs to logits."""

    network: nn.Module
    encoder: Encoder
    thread_safe = True

    @property
    def stays_on_device(self) -> bool:
        return self.encoder.stays_on_device

    def mixes(self, now: Round, tables: Tensor, seats: Tensor) -> Tensor:
        outputs = self.network(at_seats(now.inputs(self.encoder), tables, seats))
        return self.encoder.log_mixes(outputs, at_seats(now.legal, tables, seats)).exp()


@dataclass
class HostSeat:
    """Any agent. It is asked in torch's `modes`, since it may be a user's network that relies on those."""

    agent: Agent
    modes: Modes
    stays_on_device = False

    @property
    def thread_safe(self) -> bool:
        """The default dtype holds for the whole process, so it mustn't change while another thread works."""
        return is_thread_safe(self.agent) and self.modes == Modes()

    def mixes(self, now: Round, tables: Tensor, seats: Tensor) -> Tensor:
        rows = seats * len(now.legal) + tables
        positions = now.positions[rows.cpu().numpy()]
        if not now.spec.hidden_bids and dependency_of(self.agent) != "history":
            positions = replace_unchecked(positions, past_prizes=None, past_bids=None)
        with self.modes.applied():
            answer = ask(self.agent, positions)
        return torch.from_numpy(answer).float().to(rows.device)


def seat_for(agent: Agent, spec: Spec, device: torch.device, modes: Modes) -> Seat:
    """A seat for an agent that is ready to play `spec`: on the device, if it is a plain chain of ReLU layers."""
    stored = agent_for(agent, spec)
    if type(stored) is HiddenPolicy:
        inputs = HIDDEN
    elif type(stored) is PolicyAgent and stored.masked and not (stored.greedy or stored.standardiser or stored.lstm):
        inputs = stored.inputs
    else:
        return HostSeat(agent, modes)

    layers = stored.network
    if stored.spec != spec or layers.activations != usual_activations(len(layers.weights)):
        return HostSeat(agent, modes)
    network = relu_network(len(layers.weights[0]), *layers.hidden, spec.cards)
    load_network(network, layers)
    return NetworkSeat(network.to(device).requires_grad_(False), Encoder(spec, inputs))
