"""States that a seat can't tell from the true one, so that a search sees no more than its seat does."""

import numpy as np

from war_env._util.arrays import Array
from war_env._util.errors import WarError
from war_env.bidding.positions import Positions, known_hands, past_of, takers_of
from war_env.bidding.rules import full_hand
from war_env.bidding.spec import Spec, fixed_order
from war_env.pure.rivals_bids import with_rivals_bids
from war_env.pure.state import State


def sample_states(spec: Spec, history: bool, positions: Positions, rng: np.random.Generator) -> State:
    """A state for each position. If the positions have no past rounds, its past bids are 0."""
    if not isinstance(positions, Positions):
        raise WarError(f"sample_states takes Positions, such as an agent is given, not a {type(positions).__name__}.")
    if positions.spec != spec:
        raise WarError(
            f"These positions are of {positions.spec}, but this game is {spec}. Use war_env.functional(positions.spec)."
        )
    if not isinstance(rng, np.random.Generator):
        raise WarError(f"sample_states needs a NumPy Generator, such as np.random.default_rng(0), not {rng!r:.80}.")

    hands = known_hands(positions).copy()
    prizes = _prizes(positions, rng)
    played = spec.cards - np.bitwise_count(hands[:, 0]).astype(np.int32)
    bids = np.zeros((len(positions), spec.cards, spec.players), np.int8)
    if history or positions.past_bids is not None:
        past_prizes, past_bids = past_of(positions)
        bids[:] = past_bids
        prizes = np.where(past_prizes, past_prizes, prizes)
    takers = takers_of(spec, bids) if positions.past_takers is None else positions.past_takers.copy()
    if spec.hidden_bids:
        bids = with_rivals_bids(spec, bids, takers, rng)
        spent = (1 << bids.astype(np.int32)) >> 1  # each bid's bit, and 0 for rounds to come
        hands = full_hand(spec.cards) - spent.sum(axis=1, dtype=np.int32)
    return State(
        hands=hands,
        scores=positions.scores.copy(),
        deck=positions.deck.copy(),
        prize=positions.prize.copy(),
        carry=positions.carry.copy(),
        played=played,
        prizes=prizes,
        bids=bids,
        takers=takers,
    )


def _prizes(positions: Positions, rng: np.random.Generator) -> Array:
    """`(n, cards)` int8: the prizes that are gone, then the one on the table, then the deck in a new order."""
    spec = positions.spec
    if order := fixed_order(spec):
        return np.tile(np.array(order, np.int8), (len(positions), 1))
    prizes = np.array(spec.prizes, np.int8)
    # They are sorted by a key: 0 if gone, 1 if on the table, and from 2 to 3 at random if face down.
    face_up_keys = np.where(prizes == positions.prize[:, None], 1, 0)
    face_down_keys = 2 + rng.random(positions.face_down.shape)
    keys = np.where(positions.face_down, face_down_keys, face_up_keys)
    return prizes[keys.argsort(axis=1)]
