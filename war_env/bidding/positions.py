"""What an agent is given: a batch of positions, seen from its seat."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar, cast

import numpy as np

from war_env._util.arrays import Array, Arrays, read_only
from war_env._util.compiling import kernel
from war_env._util.errors import WarError
from war_env.bidding.bits import to_flags
from war_env.bidding.fields import array_names, as_arguments, check_fields, replace_unchecked, select, unchecked
from war_env.bidding.hidden import OwnOnly
from war_env.bidding.observation import (
    clear_hidden_rounds,
    observation_size,
    write_hidden_round,
    write_history,
    write_position,
)
from war_env.bidding.rules import deck_of, full_hand, taking_seat, turn_up
from war_env.bidding.spec import Spec, fixed_order, packed

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Positions:
    """Positions of `n` games, each just before a bid. Seats run from the agent's own, at index 0.

    The order of the deck and this round's bids are not here, so no agent can use them. The arrays are read-only:
    make other positions with `dataclasses.replace`, which raises `WarError` for any that no game could hold.

    With hidden bids, a position is the seat's information state. It always has the past rounds, in which the rivals'
    bids read 0. Of `hands` and `held`, only the own seat's part can be read, as in `hands[:, 0]`: any other use raises
    `WarError`. To make such positions yourself, give 0 for the rivals' hands.

    Attributes:
        spec: The rules.
        hands: `(n, players)` int32 bit masks: bit `i` is set while card `i + 1` is in hand.
        scores: `(n, players)` int32 points.
        deck: `(n,)` int32 bit masks: bit `i` is set while `spec.prizes[i]` is face down.
        prize: `(n,)` int32, the prize on the table.
        carry: `(n,)` int32.
        past_prizes: `(n, cards)` int8, zero for rounds to come. None unless the agent depends on `history`.
        past_bids: `(n, cards, players)` int8, likewise.
        past_takers: `(n, cards)` int8: the seat that took each round, or -1 if none has. None with open bids.
        memory: `(n, ...)`: what the agent remembers of each row's earlier games. None unless it has a memory.
    """

    spec: Spec
    hands: Array
    scores: Array
    deck: Array
    prize: Array
    carry: Array
    past_prizes: Array | None = None
    past_bids: Array | None = None
    past_takers: Array | None = None
    memory: Array | None = None

    def __post_init__(self) -> None:
        check_fields(self)

    def __len__(self) -> int:
        return len(self.prize)

    def __getitem__(self, rows: slice | Array) -> "Positions":
        """The positions that a slice, a boolean mask or an array of indices picks."""
        return select(self, rows)

    def __reduce__(self) -> tuple[Any, ...]:
        return as_arguments(self)

    @cached_property
    def legal(self) -> Array:
        """`(n, cards)` bool: the cards in the agent's hand."""
        return read_only(to_flags(known_hands(self)[:, 0], self.spec.cards))

    @cached_property
    def held(self) -> Array:
        """`(n, players, cards)` bool: the cards in every hand."""
        return _guarded(self, read_only(to_flags(known_hands(self), self.spec.cards)))

    @cached_property
    def face_down(self) -> Array:
        """`(n, cards)` bool: which of `spec.prizes` are still to come."""
        return read_only(to_flags(self.deck, self.spec.cards))

    @property
    def stake(self) -> Array:
        """`(n,)`: the prize plus the carry."""
        return np.asarray(self.prize + self.carry)

    @property
    def lead(self) -> Array:
        """`(n,)`: own score minus the best of the others'."""
        best = self.scores[:, 1] if self.spec.players == 2 else self.scores[:, 1:].max(axis=1)
        return np.asarray(self.scores[:, 0] - best)

    def observation(self, history: bool = False) -> Array:
        """`(n, size)` float32: the environments' observation of each position."""
        rules = packed(self.spec)
        out = np.empty((len(self), observation_size(self.spec, history)), np.float32)
        _write_positions(out, rules, (known_hands(self), self.scores, self.deck, self.prize, self.carry))
        if self.past_takers is not None:
            _write_hidden_histories(out, rules, *past_of(self), self.past_takers)
        elif history:
            _write_histories(out, rules, *past_of(self))
        return out


def known_hands(positions: Positions) -> Array:
    """`positions.hands` as a plain array, in which hidden hands are 0."""
    hands: Array = positions.__dict__["hands"]
    return hands


def _guarded(positions: Positions, by_seat: Array) -> Array:
    return cast(Array, OwnOnly(by_seat)) if positions.spec.hidden_bids else by_seat


def _get_hands(positions: Positions) -> Array:
    """The field `hands`, with the rivals' out of reach where bids are hidden."""
    return _guarded(positions, known_hands(positions))


def _set_hands(positions: Positions, hands: Array | OwnOnly) -> None:
    positions.__dict__["hands"] = hands._values if isinstance(hands, OwnOnly) else hands


# Inside the class, the dataclass would take this property for the field's default value.
Positions.hands = property(_get_hands, _set_hands)  # type: ignore[assignment]


def of_arrays(spec: Spec, hands: Array, scores: Array, deck: Array, prize: Array, carry: Array) -> Positions:
    """A quicker `unchecked`, for a single env's step. The arrays must be read-only already."""
    positions = object.__new__(Positions)
    fields = positions.__dict__
    fields["spec"] = spec
    fields["hands"] = hands
    fields["scores"] = scores
    fields["deck"] = deck
    fields["prize"] = prize
    fields["carry"] = carry
    return positions


def as_shown(positions: Positions) -> Positions:
    """What the first seat is shown of positions that hold every hand and every past bid."""
    if not positions.spec.hidden_bids:
        return positions
    hands = known_hands(positions)
    own_hands = np.zeros_like(hands)
    own_hands[:, 0] = hands[:, 0]

    _, bids = past_of(positions)
    own_bids = np.zeros_like(bids)
    own_bids[..., 0] = bids[..., 0]

    takers = takers_of(positions.spec, bids)
    scores = positions.scores.copy()  # They may be a view of an array that has the hands too.
    return replace_unchecked(positions, hands=own_hands, scores=scores, past_bids=own_bids, past_takers=takers)


def takers_of(spec: Spec, bids: Array) -> Array:
    """`(n, rounds)` int8: the seat that took each round of `(n, rounds, players)` bids, or -1."""
    takers = np.empty(bids.shape[:2], np.int8)
    # Always one type of array, so that the kernel compiles once.
    bids = read_only(np.ascontiguousarray(bids, np.int8).view())
    _find_takers(packed(spec), bids, takers)
    return takers


def past_of(positions: Positions) -> tuple[Array, Array]:
    """The past prizes and bids, if these positions have them."""
    if positions.past_prizes is None or positions.past_bids is None:
        raise WarError(
            'These positions have no past rounds. Set depends_on = "history" on the agent, or ask for '
            "positions(seat, history=True)."
        )
    return positions.past_prizes, positions.past_bids


def hand_size(hands: Array) -> int:
    """The cards in each of `(n, players)` hands that are all from one round."""
    return int(hands[0, 0]).bit_count() if len(hands) else 0


def one_position(
    spec: Spec, hands: Sequence[int], scores: Sequence[int], prize: int, to_come: Iterable[int], carry: int
) -> Positions:
    """The position with these masks for hands, and the prizes `to_come` face down."""
    centre = np.array([[deck_of(spec, to_come)], [prize], [carry]], np.int32)
    return Positions(spec, np.array([hands], np.int32), np.array([scores], np.int32), *centre)


def openings(spec: Spec) -> Positions:
    """The first round's position for each prize that can come first, lowest first."""
    order = fixed_order(spec)
    prizes = [order[0]] if order else sorted(set(spec.prizes))
    count = len(prizes)
    full = full_hand(spec.cards)

    hands = np.full((count, spec.players), full, np.int32)
    scores = np.zeros((count, spec.players), np.int32)
    deck = np.array([turn_up(packed(spec)[0], full, prize) for prize in prizes], np.int32)
    prize = np.array(prizes, np.int32)
    carry = np.zeros(count, np.int32)
    past_prizes = np.zeros((count, spec.cards), np.int8)
    past_bids = np.zeros((count, spec.cards, spec.players), np.int8)
    return as_shown(unchecked(Positions, spec, hands, scores, deck, prize, carry, past_prizes, past_bids))


def joined(parts: Sequence[Positions]) -> Positions:
    """The positions of several batches of one game, in order."""
    fields: list[Array | None] = []
    for name in array_names(Positions):
        if vars(parts[0]).get(name) is None:
            fields.append(None)
        else:
            fields.append(np.concatenate([vars(part)[name] for part in parts]))
    return unchecked(Positions, parts[0].spec, *fields)


def from_seat(games: T, seat: int) -> T:
    """The same positions, or standings, as `seat` sees them. A memory stays behind."""
    fields = vars(games)
    players = fields["spec"].players
    seats = (np.arange(players) + seat) % players
    rotated = {}
    for name in ("hands", "scores", "past_bids"):
        if fields.get(name) is not None:
            rotated[name] = getattr(games, name).take(seats, axis=-1)
    return replace_unchecked(games, memory=None, **rotated)


@kernel
def _write_positions(out: Array, spec: Array, positions: Arrays) -> None:
    rules = spec[0]
    hands, scores, deck, prize, carry = positions
    for row in range(len(out)):
        position = hands[row], scores[row], deck[row], prize[row], carry[row]
        write_position(out[row : row + 1], rules, rules.players, rules.cards, None, position)


@kernel
def _write_histories(out: Array, spec: Array, prizes: Array, bids: Array) -> None:
    for row in range(len(out)):
        write_history(out[row], spec[0], 0, spec[0].cards, prizes[row], bids[row])


@kernel
def _write_hidden_histories(out: Array, spec: Array, prizes: Array, bids: Array, takers: Array) -> None:
    rules = spec[0]
    for row in range(len(out)):
        seen = out[row : row + 1]  # by seat 0 alone
        clear_hidden_rounds(seen, rules, rules.players)
        for past in range(rules.cards):
            write_hidden_round(seen, rules, rules.players, past, prizes[row, past], bids[row, past], takers[row, past])


@kernel
def _find_takers(spec: Array, bids: Array, takers: Array) -> None:
    for row in range(len(takers)):
        for turn in range(takers.shape[1]):
            takers[row, turn] = taking_seat(spec[0], spec[0].players, bids[row, turn]) if bids[row, turn, 0] else -1
