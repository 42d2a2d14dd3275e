"""From the state of games to what each seat's network sees, and from its outputs to a mix over cards."""

from dataclasses import dataclass

import torch
from torch import Tensor

from war_agents.networks import hidden_inputs
from war_agents.networks.policy_inputs import INPUTS
from war_env import FunctionalGame, Positions, Spec, State
from war_env.bidding.positions import joined
from war_env.pure import views

HIDDEN = "hidden"  # the inputs of a `HiddenPolicy`. The others have their names in a config.
_SPENT = -1e8  # the logit of a spent card


class Round:
    """The games before a bid. What several seats read of them is worked out once.

    Attributes:
        legal: `(tables, seats, cards)` bool: the cards in each hand.
    """

    def __init__(self, spec: Spec, state: State) -> None:
        self.spec = spec
        self.state = state
        cards = torch.arange(spec.cards, dtype=torch.int32, device=state.hands.device)
        self.legal = (state.hands[..., None] >> cards) & 1 == 1
        self._inputs: dict[Encoder, Tensor] = {}
        self._positions: Positions | None = None

    def inputs(self, encoder: "Encoder") -> Tensor:
        """`(tables, seats, size)`."""
        if encoder not in self._inputs:
            self._inputs[encoder] = encoder(self)
        return self._inputs[encoder]

    @property
    def positions(self) -> Positions:
        """On the host: the first seat's at every table, then the second seat's, and so on."""
        if self._positions is None:
            seats = range(self.spec.players)
            self._positions = joined([views.positions(self.spec, self.state, seat, check=False) for seat in seats])
        return self._positions


def at_seats(values: Tensor, tables: Tensor, seats: Tensor) -> Tensor:
    """`values[tables, seats]`, several times as fast on a CPU."""
    rows = tables * values.shape[1] + seats
    return values.flatten(0, 1).index_select(0, rows.flatten()).view(*rows.shape, -1)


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

    def __call__(self, now: Round) -> Tensor:
        """`(tables, seats, size)`."""
        state = now.state
        if self.name == HIDDEN:
            inputs: Tensor = hidden_inputs.encode(self.spec, _both_seats(state))
            return inputs

        if self.stays_on_device:
            game = FunctionalGame(self.spec, history=self.name == "history")
            observations: Tensor = game.observe(state)[0]
            return observations

        by_seat = torch.from_numpy(INPUTS[self.name].encode(now.positions)).view(self.spec.players, -1, self.size)
        return by_seat.transpose(0, 1).contiguous().to(state.hands.device)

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
