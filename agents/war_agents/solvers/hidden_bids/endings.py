"""Where a game's result is certain, and what it pays there. Both follow from the deal and from who took each round.

A sequence of *takers* has a number, with a digit for each round: 0 if nobody took it, or else 1 more than the taker's
place at the table.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from war_agents.solvers.sequences import deal_count, deals_of
from war_env._util.arrays import Array
from war_env._util.compiling import kernel
from war_env.bidding.rules import points_reward, score_rounds, win_reward, win_share
from war_env.bidding.spec import Spec, packed


@dataclass(frozen=True)
class Endings:
    """Each list has an array for each round with a choice. Its deals include that round's prize.

    Attributes:
        is_open: `(takers before the round, deal)`: whether any seat's return is still in doubt.
        goes_on: `(takers after the round,)`: whether there is another choice, in any deal. The last round is no
            choice, so its taker counts with the round before.
        returns: `(takers after the round, deal)`: the first seat's, or 0 where the game goes on.
    """

    is_open: list[Array]
    goes_on: list[Array]
    returns: list[Array]


@lru_cache(maxsize=4)
def endings_of(spec: Spec) -> Endings:
    """Those of a game."""
    base = spec.players + 1
    whole_games = _returns_of_whole_games(spec)

    def by_prefix(rounds: int, prizes: int) -> Array:
        """`(seat, takers so far, later takers, deal so far, later prizes)`."""
        later_takers = base ** (spec.cards - rounds)
        return whole_games.reshape(spec.players, base**rounds, later_takers, deal_count(spec, prizes), -1)

    choices = range(spec.cards - 1)
    is_open = [np.ptp(by_prefix(rounds, rounds + 1), axis=2).any(axis=(0, 3)) for rounds in choices]
    goes_on = [next_level.any(axis=1) for next_level in is_open[1:]]
    returns = [by_prefix(rounds + 1, rounds + 1)[0].mean(axis=(1, 3)) for rounds in choices[:-1]]
    for level, is_unfinished in zip(returns, goes_on, strict=True):
        level[is_unfinished] = 0
    return Endings(is_open, [*goes_on, np.zeros(base**spec.cards, np.bool_)], [*returns, whole_games[0]])


def takers_of_numbers(spec: Spec, rounds: int, numbers: Array) -> Array:
    """`(n, rounds)`: the place of each round's taker, or -1."""
    return np.asarray((numbers[:, None] // _place_values(spec, rounds)) % (spec.players + 1) - 1)


def takers_numbers(spec: Spec, takers: Array) -> Array:
    """The reverse."""
    return np.asarray((takers + 1) @ _place_values(spec, takers.shape[1]))


def _place_values(spec: Spec, rounds: int) -> Array:
    return np.asarray((spec.players + 1) ** np.arange(rounds)[::-1])


def _returns_of_whole_games(spec: Spec) -> Array:
    """`(seat, takers, deal)`."""
    takers = takers_of_numbers(spec, spec.cards, np.arange((spec.players + 1) ** spec.cards))
    prizes = deals_of(spec, spec.cards, np.arange(deal_count(spec, spec.cards)))
    returns = np.empty((spec.players, len(takers), len(prizes)))
    _write_returns(packed(spec), prizes, takers, np.empty(spec.players, np.int64), returns)
    return returns


@kernel
def _write_returns(spec: Array, prizes: Array, takers: Array, scores: Array, returns: Array) -> None:
    """Each seat's return for each row of `takers` with each row of `prizes`. `scores` is scratch space."""
    rules = spec[0]
    players = len(scores)
    for row in range(len(takers)):
        for deal in range(len(prizes)):
            for seat in range(players):
                scores[seat] = 0
            score_rounds(rules, rules.cards, prizes[deal], takers[row], scores)
            all_points = 0
            for seat in range(players):
                all_points += scores[seat]
            for seat in range(players):
                if rules.points:
                    returns[seat, row, deal] = points_reward(players, scores[seat], all_points)
                else:
                    returns[seat, row, deal] = win_reward(players, win_share(scores, players, seat))
