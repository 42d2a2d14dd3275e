"""The critic, which sees everything, and what it is told of a round's outcome."""

import torch
from torch import Tensor, nn

from war_agents.networks.hidden_inputs import winning_sets
from war_env import Spec, State
from war_env.bidding.rules import win_reward
from war_training.nn.exporting import relu_network


class Critic(nn.Module):
    """The return that an env expects from a position; or, given the `outcome` of a bid there, from that bid.

    The two kinds of input meet after the first layer. So the position, which is much the larger, passes through that
    layer once for all its bids.

    With `bounds`, a tanh keeps the values between those two, so it needn't learn where they level off.
    """

    def __init__(
        self, seen_size: int, outcome_size: int, layers: list[int], bounds: tuple[float, float] | None
    ) -> None:
        super().__init__()
        self.position = nn.Linear(seen_size, layers[0])
        self.outcome = nn.Linear(outcome_size, layers[0], bias=False) if outcome_size else None
        self.rest = relu_network(*layers, 1)
        self.bounds = bounds

    def forward(self, seen: Tensor, outcomes: Tensor) -> Tensor:
        """`(n, bids)` values, from `(n, seen size)` and `(n, bids, outcome size)`.

        The gradient skips the tanh. So the squared error has the gradient of a cross-entropy, which never dies out.
        """
        hidden = self.position(seen)[:, None]
        if self.outcome:
            hidden = self.outcome(outcomes).add_(hidden)
        outputs: Tensor = self.rest(hidden.relu_())[..., 0]
        if self.bounds is None:
            return outputs
        least, most = self.bounds
        values = least + (most - least) * (outputs.tanh() + 1) / 2
        return outputs + (values - outputs).detach()


def outcome_size(spec: Spec) -> int:
    """The length of what `outcome_inputs` gives."""
    size = (spec.players + 1) * spec.cards + 2 * spec.players + 2 * (spec.players - 1) + 2
    return size + 2 * spec.cards if spec.players == 2 else size


def outcome_inputs(spec: Spec, after: State, turn: int, seats: Tensor) -> Tensor:
    """`(envs, bids, outcome size)`, for `(envs, bids)` games that have just played round `turn`.

    `seats` is `(envs, players)`: each env's own seat, and then its rivals'.
    """
    seats = seats[:, None]
    cards = torch.arange(1, spec.cards + 1, dtype=torch.int8, device=seats.device)
    bids = after.bids[:, :, turn].take_along_dim(seats, dim=-1)
    leads = _leads(after, seats)
    stake = (after.prize + after.carry)[..., None]
    left = _points_left(after, turn)[..., None]

    parts = [
        (bids[..., None] == cards).flatten(2),
        after.prize[..., None] == cards,
        after.takers[:, :, turn, None] == seats,
        (bids - after.prizes[:, :, turn, None]) / 4,
        2 * leads / torch.maximum(left, leads.abs()),
        leads / (leads.abs() + stake),
        after.carry[..., None] / left,
        stake / left,
    ]
    if spec.players == 2:
        parts += winning_sets(spec, after.deck, leads[..., 0], stake[..., 0], (left - stake)[..., 0])
    return torch.cat([part.float() for part in parts], dim=-1)


def settled_returns(spec: Spec, after: State, turn: int, seats: Tensor) -> Tensor:
    """`(envs, bids)`: the return where an env is sure to win alone, or sure not to win, and NaN elsewhere."""
    returns = torch.full_like(after.prize, torch.nan, dtype=torch.float32)
    if spec.objective == "points":
        return returns
    lead = _leads(after, seats[:, None]).amin(-1)
    left = _points_left(after, turn)
    returns = returns.masked_fill(lead > left, win_reward(spec.players, 1.0))
    return returns.masked_fill(-lead > left, win_reward(spec.players, 0.0))


def _leads(state: State, seats: Tensor) -> Tensor:
    """The own score less each rival's."""
    scores: Tensor = state.scores.take_along_dim(seats, dim=-1)
    return scores[..., :1] - scores[..., 1:]


def _points_left(after: State, turn: int) -> Tensor:
    points: Tensor = after.prizes[:, :1, turn + 1 :].sum(-1, dtype=torch.int32) + after.carry
    return points
