"""A network that predicts the payoffs of a whole round, where asking a critic about every combination is too slow.

From each seat's view it gives one term for every own bid, taker and seat. For a combination of bids, the bidders' terms
for a seat add up to its logit. The softmax of the logits gives the seats' scaled payoffs, as `refining` defines them.
Stored agents rely on every detail of this.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from war_agents.networks.network import Network
from war_agents.solvers.one_round.ranks import cards_by_rank
from war_agents.solvers.one_round.standings import deck_totals
from war_env import Positions, Spec
from war_env._util.arrays import Array, Arrays
from war_env._util.compiling import kernel
from war_env.bidding.positions import takers_of
from war_env.bidding.rules import score_rounds, taking_seat
from war_env.bidding.spec import packed

_LARGEST_TERM = 30.0


def output_size(spec: Spec) -> int:
    """The outputs run by own rank, taker and seat. Seats are in the inputs' order, and the first taker is nobody."""
    return spec.cards * (spec.players + 1) * spec.players


@cache
def term_indices(spec: Spec) -> Array:
    """`(bidder, rank, 1 + taker, seat)`: each term's place among the outputs for all the seats of a position."""
    outputs = np.arange(spec.players * output_size(spec)).reshape(spec.players, spec.cards, -1, spec.players)
    seats = np.arange(spec.players)
    by_bidder = []
    for bidder in seats:
        # A bidder sees itself first, and then the others in their order.
        seat_places = np.where(seats < bidder, seats + 1, seats)
        seat_places[bidder] = 0
        taker_places = np.concatenate([[0], 1 + seat_places])
        by_bidder.append(outputs[bidder][:, taker_places][:, :, seat_places])
    return np.stack(by_bidder)


def can_still_win(positions: Positions) -> Array:
    """`(n, 1 + taker, seat)` bool: whether the seat can still win after the round. Under `points`, every seat can."""
    spec = positions.spec
    if spec.objective == "points":
        return np.ones((len(positions), 1 + spec.players, spec.players), np.bool_)

    gains, carries = _outcomes(spec)
    stakes = positions.stake
    scores = positions.scores[:, None] + gains[stakes]
    left = deck_totals(spec.prizes)[positions.deck][:, None] + carries[stakes]
    return np.asarray(scores + left[:, :, None] >= scores.max(axis=2, keepdims=True))


@cache
def _outcomes(spec: Spec) -> tuple[Array, Array]:
    """By the rules: a round's gains by `(stake, 1 + taker, seat)`, and its carry by `(stake, 1 + taker)`."""
    rules = packed(spec)[0]
    gains = np.zeros((spec.total + 1, 1 + spec.players, spec.players), np.int32)
    carries = np.zeros((spec.total + 1, 1 + spec.players), np.int32)
    for stake in range(spec.total + 1):
        for taker in range(-1, spec.players):
            carries[stake, 1 + taker] = score_rounds(rules, 1, [stake], [taker], gains[stake, 1 + taker])
    return gains, carries


@dataclass(frozen=True, eq=False)
class PayoffTerms:
    """The rounds of some positions, as the network sees them.

    Attributes:
        factors: `(n, bidder, rank, 1 + taker, seat)`: the exponentials of the terms, and 0 for a seat that can't win.
    """

    positions: Positions
    factors: Array

    @classmethod
    def of(cls, network: Network, positions: Positions, inputs: Array) -> "PayoffTerms":
        """From `(n, players, input size)` inputs for each seat's view, in which the others keep their order."""
        outputs = network(inputs.reshape(-1, inputs.shape[2])).reshape(len(inputs), -1)
        exponentials = np.exp(outputs.clip(-_LARGEST_TERM, _LARGEST_TERM))
        factors = exponentials.take(term_indices(positions.spec), axis=1)
        factors[:, 0] *= can_still_win(positions)[:, None]  # One bidder's 0 is enough, in a product.
        return cls(positions, factors)

    def scaled_payoffs(self, ranks: Array, rows: slice = slice(None)) -> Array:
        """`(rows, combinations, players)` scaled payoffs, for `(rows or 1, combinations, players)` ranks."""
        spec = self.positions.spec
        cards = cards_by_rank(spec.cards)[self.positions.hands[rows]] + 1
        seats = (0,) * spec.players
        scratch = (np.empty(spec.players, np.int64), np.empty(spec.players))
        out = np.empty((len(cards), *ranks.shape[1:]), np.float32)
        _multiply(packed(spec), seats, cards, self.factors[rows], ranks, scratch, out)
        return out

    def terms_of(self, ranks: Array) -> tuple[Array, Array]:
        """What the payoffs of `(n, combinations, players)` ranks are made of.

        Returns:
            `(n, combinations, bidder, seat)`: their terms' places among the outputs; and `(n, combinations, seat)`
            bool: who can still win.
        """
        spec = self.positions.spec
        bids = cards_by_rank(spec.cards)[self.positions.hands[:, None], ranks] + 1
        takers = 1 + takers_of(spec, bids)
        indices = term_indices(spec)[np.arange(spec.players), ranks, takers[..., None]]
        rows = np.arange(len(ranks))[:, None]
        return indices, can_still_win(self.positions)[rows, takers]


@kernel
def _multiply(
    spec: Array, seats: tuple[int, ...], cards: Array, factors: Array, ranks: Array, scratch: Arrays, out: Array
) -> None:
    """Write each combination's softmax: for each seat, the product of the bidders' factors, over the seats' total.

    The length of `seats` is known when this is compiled, so the loops over them are unrolled.
    """
    rules = spec[0]
    players = len(seats)
    bids, weights = scratch
    for row in range(len(out)):
        combinations = ranks[row % len(ranks)]
        row_factors = factors[row]
        for cell in range(np.uint64(len(combinations))):
            for seat in range(players):
                bids[seat] = cards[row, seat, combinations[cell, seat]]
            taker = np.uint64(1 + taking_seat(rules, players, bids))

            total = 0.0
            for seat in range(players):
                weight = 1.0
                for bidder in range(players):
                    weight *= row_factors[bidder, combinations[cell, bidder], taker, seat]
                weights[seat] = weight
                total += weight

            scale = 1 / total
            for seat in range(players):
                out[row, cell, seat] = weights[seat] * scale
