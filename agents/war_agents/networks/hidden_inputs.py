"""What a `HiddenPolicy` sees. Stored agents rely on every detail of this, and docs/reference/formats.md describes it.

These are array functions, so the same code serves an agent in NumPy and a learner in torch, on any device.
"""

from functools import lru_cache
from typing import NamedTuple

from war_agents.networks.value_inputs import subset_sums
from war_env import Positions, Spec
from war_env.bidding.positions import known_hands, past_of
from war_env.pure.libraries import Library, library_of
from war_env.pure.state import Tensor

_BLOCKS = 13  # of `cards` values each. Four numbers follow them.


class Seen(NamedTuple):
    """What a seat has seen, as arrays with the same leading axes. Those by round are 0 for the rounds to come."""

    hand: Tensor  # a bit mask, as is the deck
    lead: Tensor
    deck: Tensor
    prize: Tensor
    carry: Tensor
    past_prizes: Tensor  # by round, as are the rest
    own_bids: Tensor
    won: Tensor
    lost: Tensor


def seen_in(positions: Positions) -> Seen:
    """What the seat of these positions has seen."""
    past_prizes, past_bids = past_of(positions)
    return Seen(
        hand=known_hands(positions)[:, 0],
        lead=positions.lead,
        deck=positions.deck,
        prize=positions.prize,
        carry=positions.carry,
        past_prizes=past_prizes,
        own_bids=past_bids[..., 0],
        won=positions.past_takers == 0,
        lost=positions.past_takers == 1,
    )


def input_size(spec: Spec) -> int:
    """The number of inputs."""
    return _BLOCKS * spec.cards + 4


def encode(spec: Spec, seen: Seen) -> Tensor:
    """`(..., input_size)` float32. A bid's excess is a quarter of the card less the prize."""
    library = library_of({"hand": seen.hand})
    xp = library.xp
    slots = library.arange(spec.cards)

    def real(values: Tensor) -> Tensor:
        return xp.astype(values, xp.float32)

    def flags(masks: Tensor) -> Tensor:
        return real((masks[..., None] >> slots) & 1)

    def by_card(by_round: Tensor) -> Tensor:
        """Each round's number, from 0 to 15, at the card that was bid in it. On the way, they share one integer."""
        places = 4 * xp.astype(seen.own_bids, xp.int64)
        packed = xp.sum(xp.astype(by_round, xp.int64) << places, axis=-1, keepdims=True)
        return real((packed >> (4 * xp.astype(slots + 1, xp.int64))) & 15)

    hand = flags(seen.hand)
    deck = flags(seen.deck)
    won = real(seen.won)
    lost = real(seen.lost)
    excess = real(seen.own_bids - seen.past_prizes) / 4
    won_by_card = by_card(seen.won)
    lost_by_card = by_card(seen.lost)
    excess_by_card = (1 - hand) * (real(slots + 1) - by_card(seen.past_prizes)) / 4

    stake = seen.prize + seen.carry
    to_come = xp.astype(deck @ library.constant(spec.prizes, xp.float32), xp.int32)
    lead = seen.lead if spec.objective == "win" else xp.zeros_like(seen.lead)
    left = real(xp.clip(to_come + stake, min=1))
    numbers = [
        2 * real(lead) / xp.maximum(left, real(xp.abs(lead))),
        real(lead) / real(xp.abs(lead) + xp.clip(stake, min=1)),
        real(seen.carry) / left,
        2 * xp.sum(excess, axis=-1) / xp.clip(xp.sum(hand, axis=-1), min=1),
    ]
    blocks = [
        hand,
        *(excess, won, lost, (won - lost) * excess),
        *(won_by_card, lost_by_card, 1 - hand - won_by_card - lost_by_card, excess_by_card),
        deck,
        flags((1 << seen.prize) >> 1),
        *winning_sets(spec, seen.deck, lead, stake, to_come),
        xp.stack(numbers, axis=-1),
    ]
    return xp.concat(blocks, axis=-1)


def winning_sets(spec: Spec, deck: Tensor, lead: Tensor, stake: Tensor, to_come: Tensor) -> list[Tensor]:
    """Two `(..., cards)` arrays, for when the stake is taken and when it is lost.

    Entry m is the fraction of the deck's sets of m prizes that would then win, less the fraction that would lose.
    """
    library = library_of({"deck": deck})
    xp = library.xp
    fractions_below, is_a_size = _subset_tables(spec.prizes, library)
    last = spec.total + 1

    def rows_of(table: Tensor, rows: Tensor) -> Tensor:
        return xp.reshape(xp.take(table, xp.reshape(rows, (-1,)), axis=0), (*rows.shape, spec.cards))

    def below(points: Tensor) -> Tensor:
        return rows_of(fractions_below, deck * (last + 1) + xp.clip(points, 0, last))

    def margin(needed: Tensor) -> Tensor:
        """A set wins if twice its points exceed `needed`."""
        return sizes - below((needed >> 1) + 1) - below((needed + 1) >> 1)

    sizes = rows_of(is_a_size, deck)
    return [margin(to_come - lead - stake), margin(to_come - lead + stake)]


@lru_cache(maxsize=4)
def _subset_tables(prizes: tuple[int, ...], library: Library) -> tuple[Tensor, Tensor]:
    """`subset_sums` with a row for each deck and number of points; and for each deck, 1 where it has sets of size m."""
    table = subset_sums(prizes)[..., :-1].copy()  # NumPy's `take` would copy a slice at every call.
    return library.array(table.reshape(-1, len(prizes))), library.array(table[:, -1].copy())
