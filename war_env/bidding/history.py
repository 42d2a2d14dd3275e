"""Playing past rounds again: for views, for records, and for agents with a memory."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from war_env.arrays import Array
from war_env.bidding.bits import only
from war_env.bidding.fields import unchecked
from war_env.bidding.positions import Positions, past_of
from war_env.bidding.rules import full_hand, next_carry, turn_up, winning_bid
from war_env.bidding.spec import Spec, packed
from war_env.compiling import kernel, shared


class Replay(NamedTuple):
    """What the rules make of some rounds."""

    winning_bids: list[int]  # by round; 0 where no bid won
    carries: list[int]  # after each round
    scores: list[int]  # by seat, after the last


def replayed(spec: Spec, prizes: Sequence[int] | Array, bids: Sequence[list[int]] | Array) -> Replay:
    """Play the first rounds of a game again, from their prizes and their legal bids."""
    winning_bids, carries = np.empty((2, len(prizes)), np.int64)
    scores, by_round = np.zeros(spec.players, np.int64), np.array(bids, np.int64).reshape(len(prizes), spec.players)
    _replay(packed(spec), np.array(prizes, np.int64), by_round, winning_bids, carries, scores)
    return Replay(winning_bids.tolist(), carries.tolist(), scores.tolist())


def rounds_so_far(positions: Positions) -> Iterator[tuple[Array, Positions]]:
    """For each round from the first, the rows that have seen it, and their positions then. The present is last."""
    spec, (prizes, bids) = positions.spec, past_of(positions)
    played = np.count_nonzero(prizes, axis=1)
    for turn in range(played.max(initial=0)):
        rows = np.flatnonzero(played > turn)
        yield rows, positions_after(spec, turn, prizes[rows], bids[rows])
    yield np.arange(len(positions)), positions


def prize_slots(positions: Positions) -> Array:
    """`(n,)`: which of `spec.prizes` is on the table. Equal prizes come up from the last to the first."""
    slots = packed(positions.spec)["slots"][0, positions.prize] & ~positions.deck
    return np.asarray(np.bitwise_count((slots & -slots) - 1) * (slots > 0), np.int64)


def bids_by_slot(finished: Positions, seat: int) -> Array:
    """`(n, cards)`: what `seat` bid for each of `spec.prizes` in finished games."""
    prizes, bids = past_of(finished)
    return np.take_along_axis(bids[:, ::-1, seat], np.argsort(prizes[:, ::-1], axis=1, kind="stable"), axis=1)


def positions_after(spec: Spec, rounds: int, prizes: Array, bids: Array) -> Positions:
    """The positions, with their past, after the first `rounds` of these games. `prizes` must have the next one too."""
    (hands, scores), table = np.zeros((2, len(bids), spec.players), np.int32), np.empty((3, len(bids)), np.int32)
    _rewind(packed(spec), prizes, bids, np.empty((2, rounds), np.int64), hands, scores, table)
    past = np.arange(spec.cards) < rounds
    return unchecked(Positions, spec, hands, scores, *table, prizes * past, bids * past[:, None])


@shared
def _play_rounds(rules: Any, prizes: Array, bids: Array, winning_bids: Array, carries: Array, scores: Array) -> int:
    """Play as many rounds as `carries` has room for, and return the carry after them."""
    carry = 0
    for played in range(len(carries)):
        stake, winner = prizes[played] + carry, winning_bid(rules, rules.players, bids[played])
        for seat in range(len(scores)):
            scores[seat] += stake * (bids[played, seat] == winner)
        carry = next_carry(rules, stake, winner > 0)
        winning_bids[played], carries[played] = winner, carry
    return carry


@kernel
def _replay(spec: Array, prizes: Array, bids: Array, winning_bids: Array, carries: Array, scores: Array) -> None:
    _play_rounds(spec[0], prizes, bids, winning_bids, carries, scores)


@kernel
def _rewind(spec: Array, prizes: Array, bids: Array, scratch: Array, hands: Array, scores: Array, table: Array) -> None:
    """Write each game's position after as many rounds as `scratch` has columns."""
    rules, turn = spec[0], scratch.shape[1]
    for row in range(len(hands)):
        carry = _play_rounds(rules, prizes[row], bids[row], scratch[0], scratch[1], scores[row])
        deck = full_hand(rules.cards)
        for past in range(turn + 1):
            deck = turn_up(rules, deck, prizes[row, past])
        for seat in range(rules.players):
            hands[row, seat] = full_hand(rules.cards)
            for past in range(turn):
                hands[row, seat] ^= only(bids[row, past, seat])
        table[0, row], table[1, row], table[2, row] = deck, prizes[row, turn], carry
