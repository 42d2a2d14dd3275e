"""A walk through every way in which the seats can bid, until the result is certain. It is the same for all deals.

A seat's *view* is its own bids and who took each round. Its code is the number of those bids (see `sequences`),
followed by the digits of the takers (see `endings`). A *history* is a row with each seat's code.
"""

from collections.abc import Callable
from functools import lru_cache
from math import perm
from typing import Any, NamedTuple

import numpy as np

from war_agents.solvers.hidden_bids.endings import endings_of
from war_agents.solvers.one_round.ranks import cards_by_rank, rank_combinations
from war_agents.solvers.sequences import bids_of
from war_env._util import progress
from war_env._util.arrays import Array
from war_env._util.compiling import jitable, kernel
from war_env._util.threads import in_order
from war_env.bidding.observation import place_from
from war_env.bidding.positions import takers_of
from war_env.bidding.rules import full_hand
from war_env.bidding.spec import Spec

_ENDINGS_IN_A_JOB = 1_000_000  # at most, roughly
_FEWEST_JOBS = 16
_WORTH_THREADS = 2_000_000  # endings, in all deals


class Round(NamedTuple):
    """What the kernels need of a round with a choice.

    Attributes:
        seats: 0, 1 and so on. A kernel is compiled for a tuple's length, so its loops over the seats are unrolled.
        takers_so_far: How many numbers the takers have before the round.
        takers_after: The same after it.
        hands: For each number of a seat's bids, the index of the hand that they leave.
        hand_count: How many hands there are.
        ranks: `(combination, seat)`: every combination of bids.
        digits: `(each seat's hand, combination)`: what the round adds to the first seat's takers.
        goes_on: As in `Endings`.
    """

    seats: tuple[int, ...]
    takers_so_far: int
    takers_after: int
    hands: Array
    hand_count: int
    ranks: Array
    digits: Array
    goes_on: Array


def code_count(spec: Spec, rounds: int) -> int:
    """How many codes there are after so many rounds, with those that no game reaches."""
    return perm(spec.cards, rounds) * int((spec.players + 1) ** rounds)


def walk(spec: Spec, visit: Callable[[int, Array], None], description: str = "") -> None:
    """Call `visit(rounds played, histories)` for every history with a choice.

    Several threads may do so at once, but never for the same view of the first seat. With a `description`, it shows its
    progress.
    """
    rounds = rounds_of(spec)
    endings = perm(spec.cards) ** spec.players
    jobs_wanted = max(endings // _ENDINGS_IN_A_JOB, _FEWEST_JOBS)

    histories = np.zeros((1, spec.players), np.int32)
    start = 0
    while start < len(rounds) - 1 and perm(spec.cards, start) < jobs_wanted:
        visit(start, histories)
        histories = _next_histories(rounds[start], histories)
        start += 1

    def to_the_end(histories: Array) -> None:
        visit(start, histories)
        for played in range(start + 1, len(rounds)):
            histories = _next_histories(rounds[played - 1], histories)
            visit(played, histories)

    own_bids = histories[:, 0].astype(np.int64) // rounds[start].takers_so_far
    job_of_each = own_bids * jobs_wanted // perm(spec.cards, start)
    order = np.argsort(job_of_each, kind="stable")
    jobs = np.split(histories[order], np.flatnonzero(np.diff(job_of_each[order])) + 1)
    is_large = endings * endings_of(spec).returns[-1].shape[1] > _WORTH_THREADS
    done = in_order(to_the_end, jobs, threaded=is_large)
    if not description:
        list(done)
        return
    with progress.task(description, len(jobs)) as advance:
        for _ in done:
            advance(1)


@lru_cache(maxsize=4)
def rounds_of(spec: Spec) -> list[Round]:
    """Each round with a choice."""
    return [_round(spec, played) for played in range(spec.cards - 1)]


def _round(spec: Spec, played: int) -> Round:
    players = spec.players
    base = players + 1
    size = spec.cards - played
    bids = bids_of(spec, played, np.arange(perm(spec.cards, played)))[:, :played]
    spent = (1 << (bids.astype(np.int64) - 1)).sum(axis=1)
    masks, hands = np.unique(full_hand(spec.cards) - spent, return_inverse=True)
    ranks = rank_combinations(players, size)
    by_seat = masks[rank_combinations(players, len(masks))]  # (each seat's hand, seat)

    def digits_of(ranks: Array) -> Array:
        cards = cards_by_rank(spec.cards)[by_seat[:, None], ranks] + 1
        return np.asarray(takers_of(spec, cards) + 1, np.uint8)

    digits = digits_of(ranks)
    if size == 2:
        digits = digits * base + digits_of(1 - ranks)
    goes_on = endings_of(spec).goes_on[played]
    return Round(tuple(range(players)), base**played, len(goes_on), hands, len(masks), ranks, digits, goes_on)


@jitable
def outcomes_of(now: Any, history: Array) -> tuple[int, Array]:
    """The first seat's takers with room for this round's digits, and those digits for each combination of bids."""
    hands = 0
    for seat in range(len(now.seats)):
        hands = hands * now.hand_count + now.hands[np.uint32(history[seat]) // np.uint32(now.takers_so_far)]
    takers = np.uint32(history[0]) % np.uint32(now.takers_so_far)
    return takers * (now.takers_after // now.takers_so_far), now.digits[hands]


def _next_histories(now: Round, histories: Array) -> Array:
    following = np.empty((len(histories) * len(now.ranks) + 1, len(now.seats)), np.int32)
    size = int(now.ranks.max()) + 1
    count = _write_next_histories(now, size, histories, np.empty(len(now.seats), np.int64), following)
    return following[:count]


@kernel
def _write_next_histories(now: Any, size: int, histories: Array, stems: Array, following: Array) -> int:
    """Write those that go on after this round, and count them. `stems` is scratch space."""
    players = len(now.seats)
    count = 0
    for history in histories:
        takers, digits = outcomes_of(now, history)
        for seat in range(players):  # Each seat's next code, if it bids its lowest card and nobody takes the round.
            bids, own_takers = divmod(history[seat], now.takers_so_far)
            stems[seat] = bids * size * now.takers_after + own_takers * (players + 1)
        for combination in range(len(digits)):
            taker = np.int64(digits[combination]) - 1
            for seat in range(players):
                own_bid = now.ranks[combination, seat] * now.takers_after
                following[count, seat] = stems[seat] + own_bid + 1 + place_from(seat, taker, players)
            count += now.goes_on[takers + digits[combination]]  # If not, the next one takes its row.
    return count
