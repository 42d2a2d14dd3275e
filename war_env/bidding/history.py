"""Playing past rounds again: for views, for records, and for agents with a memory."""

from collections.abc import Iterator, Sequence

import numpy as np

from war_env._util.arrays import Array, Arrays
from war_env._util.compiling import kernel
from war_env.bidding.bits import only
from war_env.bidding.fields import unchecked
from war_env.bidding.positions import Positions, past_of, takers_of
from war_env.bidding.rules import full_hand, score_rounds, turn_up
from war_env.bidding.spec import Spec, packed


def replayed(spec: Spec, prizes: Sequence[int], bids: Sequence[list[int]]) -> tuple[list[int], list[int]]:
    """What the rules make of some first rounds: each one's taker, or -1 where nobody took it, and the scores."""
    one_game = np.reshape(bids, (1, -1, spec.players))
    takers = takers_of(spec, one_game)[0].tolist()
    scores = [0] * spec.players
    score_rounds(packed(spec)[0], len(takers), prizes, takers, scores)
    return takers, scores


def rounds_so_far(positions: Positions) -> Iterator[tuple[Array, Positions]]:
    """For each round from the first, the rows that have seen it, and their positions then. The present is last."""
    prizes, bids = past_of(positions)
    played = np.count_nonzero(prizes, axis=1)
    for turn in range(played.max(initial=0)):
        rows = np.flatnonzero(played > turn)
        takers = None if positions.past_takers is None else positions.past_takers[rows]
        yield rows, positions_after(positions.spec, turn, prizes[rows], bids[rows], takers)
    yield np.arange(len(positions)), positions


def prize_slots(positions: Positions) -> Array:
    """`(n,)`: which of `spec.prizes` is on the table. Equal prizes come up from the last to the first."""
    turned_up = packed(positions.spec)["slots"][0, positions.prize] & ~positions.deck
    lowest_slot = np.bitwise_count((turned_up & -turned_up) - 1)
    return np.where(turned_up > 0, lowest_slot, 0).astype(np.int64)


def bids_by_slot(finished: Positions, seat: int) -> Array:
    """`(n, cards)`: what `seat` bid for each of `spec.prizes` in finished games."""
    prizes, bids = past_of(finished)
    # The rounds are read backward, since of equal prizes, the one in the last slot comes first.
    rounds_by_slot = np.argsort(prizes[:, ::-1], axis=1, kind="stable")
    return np.take_along_axis(bids[:, ::-1, seat], rounds_by_slot, axis=1)


def positions_after(spec: Spec, rounds: int, prizes: Array, bids: Array, takers: Array | None = None) -> Positions:
    """The positions, with their past, after the first `rounds` of these games. `prizes` must have the next one too.

    With hidden bids, `takers` stands in for the rivals' bids, which are 0.
    """
    is_past = np.arange(spec.cards) < rounds
    if takers is None:
        takers = takers_of(spec, bids[:, :rounds])
        past_takers = None
    else:
        past_takers = np.where(is_past, takers, np.int8(-1))

    hands, scores = np.zeros((2, len(bids), spec.players), np.int32)
    centre = np.empty((3, len(bids)), np.int32)  # the decks, the prizes and the carries
    seats = 1 if spec.hidden_bids else spec.players
    _rewind(packed(spec), rounds, seats, (prizes, bids, takers), hands, scores, centre)
    return unchecked(Positions, spec, hands, scores, *centre, prizes * is_past, bids * is_past[:, None], past_takers)


@kernel
def _rewind(spec: Array, rounds: int, seats: int, past: Arrays, hands: Array, scores: Array, centre: Array) -> None:
    """Write each game's position after some rounds, with the hands of the first `seats`."""
    rules = spec[0]
    prizes, bids, takers = past
    for row in range(len(hands)):
        carry = score_rounds(rules, rounds, prizes[row], takers[row], scores[row])
        deck = full_hand(rules.cards)
        for turn in range(rounds + 1):
            deck = turn_up(rules, deck, prizes[row, turn])
        for seat in range(seats):
            hands[row, seat] = full_hand(rules.cards)
            for turn in range(rounds):
                hands[row, seat] ^= only(bids[row, turn, seat])
        centre[0, row] = deck
        centre[1, row] = prizes[row, rounds]
        centre[2, row] = carry
