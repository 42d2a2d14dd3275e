"""Games between rounds: the positions that their next prizes make, and the values that the rules alone give them.

Users' `Standings` have two seats. The solvers for more seats make theirs with `unchecked`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from war_env import WarError
from war_env._util.arrays import Array
from war_env._util.compiling import kernel
from war_env.bidding.bits import highest, lowest, size, to_flags
from war_env.bidding.fields import as_arguments, check_fields, select, unchecked
from war_env.bidding.hidden import require_open_bids
from war_env.bidding.positions import Positions, hand_size, openings
from war_env.bidding.rules import (
    coming_slots,
    points_reward,
    prize_choices,
    taking_seat,
    turn_up,
    win_reward,
    win_share,
)
from war_env.bidding.spec import Spec, checked_spec, packed


class UnreachableError(WarError):
    """A position that no game reaches, so that no table holds it."""

    @classmethod
    def of(cls, spec: Spec) -> "UnreachableError":
        """The error for a position under these rules."""
        return cls(f"No game of {spec} reaches this position. `war solve` can still solve it.")


@dataclass(frozen=True, eq=False)
class Standings:
    """`n` two-player games between rounds, before the next prize is turned up, all with one hand size.

    The arrays are read-only and checked, as those of `Positions` are.

    Attributes:
        spec: The rules.
        hands: `(n, 2)` int32 bit masks, own first.
        scores: `(n, 2)` int32.
        deck: `(n,)` int32 bit masks of the prizes to come.
        carry: `(n,)` int32.
    """

    spec: Spec
    hands: Array
    scores: Array
    deck: Array
    carry: Array

    def __post_init__(self) -> None:
        require_open_bids(checked_spec(self.spec), "A Standings", "Use Positions.")
        check_fields(self)
        if self.spec.players != 2:
            raise WarError(f"Standings are for 2 players, not {self.spec.players}. Use Positions.")
        if (np.bitwise_count(self.deck) != self.size).any():
            raise WarError("All hands in one Standings have the same size. Make one for each size.")

    def __len__(self) -> int:
        return len(self.deck)

    def __getitem__(self, rows: slice | Array) -> "Standings":
        return select(self, rows)

    def __reduce__(self) -> tuple[Any, ...]:
        return as_arguments(self)

    @property
    def size(self) -> int:
        """The number of cards in each hand."""
        return hand_size(self.hands)

    @property
    def lead(self) -> Array:
        """`(n,)`: own score minus the opponent's."""
        return np.asarray(self.scores[:, 0] - self.scores[:, 1])

    @property
    def left(self) -> Array:
        """`(n,)`: the points that can still be won."""
        carry = self.carry * (self.deck > 0)  # After the last round, nobody can win it.
        return np.asarray(deck_totals(self.spec.prizes)[self.deck] + carry)


# What standings are worth to the first seat: the expected final reward under `win`, and the expected
# rewards still to come under `points`.
Values = Callable[[Standings], Array]


@cache
def deck_totals(prizes: tuple[int, ...]) -> Array:
    """The points in each deck, by its mask."""
    every_deck = np.arange(1 << len(prizes))
    return np.asarray(to_flags(every_deck, len(prizes)) @ prizes, np.int32)


def with_each_prize(standings: Standings) -> Positions:
    """The positions that each next prize makes: `prize_choices` rows for each of `standings`."""
    spec = standings.spec
    choices = prize_choices(spec, standings.size)
    deck, prize = np.empty((2, len(standings) * choices), np.int32)
    _turn_up_each(packed(spec), standings.deck, choices, deck, prize)
    hands = np.repeat(standings.hands, choices, axis=0)
    scores = np.repeat(standings.scores, choices, axis=0)
    carry = np.repeat(standings.carry, choices)
    return unchecked(Positions, spec, hands, scores, deck, prize, carry)


def before_the_prize(positions: Positions) -> Standings:
    """The standings that the positions came from."""
    # The prize goes back into the lowest of its slots that is empty, which undoes `turn_up`.
    empty_slots = packed(positions.spec)["slots"][0, positions.prize] & ~positions.deck
    lowest_slot = empty_slots & -empty_slots
    deck = (positions.deck | lowest_slot).astype(np.int32)
    return unchecked(Standings, positions.spec, positions.hands, positions.scores, deck, positions.carry)


def before_the_deal(spec: Spec) -> Standings:
    """The standing before the first prize."""
    return before_the_prize(openings(spec)[:1])


@kernel
def _turn_up_each(spec: Array, decks: Array, choices: int, next_decks: Array, prizes: Array) -> None:
    """Write `choices` rows for each of `decks`: each possible next prize, lowest first, and the deck without it."""
    rules = spec[0]
    for row in range(len(decks)):
        slots = coming_slots(rules, decks[row]) if choices else 0
        for out in range(row * choices, (row + 1) * choices):
            prizes[out] = rules.prizes[lowest(slots) - 1]
            next_decks[out] = turn_up(rules, decks[row], prizes[out])
            slots &= slots - 1


def ending_values(standings: Standings, seats: int = 1, last_card: bool = True) -> Array:
    """`(n, seats)`: the values for the first `seats`, where the rules alone give them, and NaN elsewhere.

    They do so where the game is over or its winner is certain, and with `last_card` also where one card is left.
    """
    values = np.empty((len(standings), seats))
    bids, final_scores = np.empty((2, standings.spec.players), np.int64)
    forced_size = 1 if last_card else 0
    _write_ending_values(
        packed(standings.spec),
        forced_size,
        standings.hands,
        standings.scores,
        standings.left,
        bids,
        final_scores,
        values,
    )
    return values


def is_open(standings: Standings) -> Array:
    """`(n,)` bool: where a choice still matters."""
    return np.asarray(np.isnan(ending_values(standings)[:, 0]))


def settled_or(standings: Standings, estimate: Values) -> Array:
    """The standings' values: by the rules where the result is already certain, and otherwise `estimate`'s."""
    values = ending_values(standings, last_card=False)[:, 0]
    open_rows = np.flatnonzero(np.isnan(values))
    if len(open_rows):
        open_standings = standings if len(open_rows) == len(standings) else standings[open_rows]
        values[open_rows] = estimate(open_standings)
    return values


@kernel
def _write_ending_values(
    spec: Array, forced_size: int, hands: Array, scores: Array, left: Array, bids: Array, final: Array, out: Array
) -> None:
    """Write `ending_values`, playing out hands of up to `forced_size` cards. `bids` and `final` are scratch space."""
    rules = spec[0]
    players = len(bids)
    for row in range(len(out)):
        best = second_best = 0
        for seat in range(players):
            final[seat] = scores[row, seat]
            second_best = max(second_best, min(best, final[seat]))
            best = max(best, final[seat])
        is_undecided = rules.points or best - second_best <= left[row]

        taker = -1
        taken = 0
        if size(hands[row, 0]) <= forced_size:
            is_undecided = False
            for seat in range(players):
                bids[seat] = highest(hands[row, seat])
            if hands[row, 0]:
                taker = taking_seat(rules, players, bids)
            taken = left[row] if taker >= 0 else 0
            final[taker] += taken  # With no taker, this adds 0 to the last seat.

        for seat in range(out.shape[1]):
            if is_undecided:
                out[row, seat] = np.nan
            elif rules.points:
                own_gain = taken if seat == taker else 0
                out[row, seat] = points_reward(players, own_gain, taken)
            else:
                out[row, seat] = win_reward(players, win_share(final, players, seat))
