"""From the state of games to what each seat's network sees, and from its outputs to a mix over cards."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from war_agents.networks import hidden_inputs
from war_agents.networks.policy_inputs import INPUTS
from war_env import FunctionalGame, Spec, State
from war_env.bidding.positions import from_seat
from war_env.pure.views import positions

HIDDEN = "hidden"  # the inputs of a `HiddenPolicy`. The others have their names in a config.
_SPENT = -1e8  # the logit of a spent card


@dataclass(frozen=True)
class Encoder:
    """The inputs called `name`, in games of `spec`."""

    spec: Spec
    name: str

    @property
    def size(self) -> int:
        """The number of inputs."""
        if self.name == HIDDEN:
            return hidden_inputs.input_size(self.spec)
        return INPUTS[self.name].size(self.spec)

    @property
    def stays_on_device(self) -> bool:
        """Whether it is an array function. The inputs `order` are a kernel, which runs on the host."""
        return self.name != "order"

    def __call__(self, state: State) -> Tensor:
        """`(tables, seats, size)`."""
        if self.name == HIDDEN:
            inputs: Tensor = hidden_inputs.encode(self.spec, _both_seats(state))
            return inputs

        if self.stays_on_device:
            game = FunctionalGame(self.spec, history=self.name == "history")
            observations: Tensor = game.observe(state)[0]
            return observations

        first_seat = positions(self.spec, state, 0, check=False)
        by_seat = [INPUTS[self.name].encode(from_seat(first_seat, seat)) for seat in range(self.spec.players)]
        return torch.from_numpy(np.stack(by_seat, axis=1)).to(state.hands.device)

    def log_mixes(self, outputs: Tensor, legal: Tensor) -> Tensor:
        """`(n, cards)` log-probabilities, from a network's outputs and the cards in hand."""
        if self.name == "order":  # An output is a rank in the hand.
            ranks = (legal.cumsum(-1) - 1).clamp_min(0)
            outputs = outputs.gather(-1, ranks)
        return torch.where(legal, outputs, _SPENT).log_softmax(-1)


def _both_seats(state: State) -> hidden_inputs.Seen:
    """What each of two seats has seen, with the seats on the second axis."""
    rounds = torch.arange(state.prizes.shape[1], device=state.hands.device)
    seats = torch.arange(2, device=state.hands.device)[:, None]

    def for_both(shared: Tensor) -> Tensor:
        return torch.stack([shared, shared], dim=1)

    return hidden_inputs.Seen(
        hand=state.hands,
        lead=state.scores - state.scores.flip(1),
        deck=for_both(state.deck),
        prize=for_both(state.prize),
        carry=for_both(state.carry),
        past_prizes=for_both(state.prizes * (rounds < state.played[:, None])),
        own_bids=state.bids.transpose(1, 2),
        won=state.takers[:, None] == seats,
        lost=state.takers[:, None] == 1 - seats,
    )
