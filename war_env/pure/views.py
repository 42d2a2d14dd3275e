"""What each seat sees of a `State`: the observation for a network, and the positions for an agent."""

from dataclasses import replace

import array_api_compat as compat
import numpy as np

from war_env._util.arrays import Array
from war_env._util.errors import WarError
from war_env.bidding.fields import replace_unchecked, unchecked
from war_env.bidding.observation import observation_size
from war_env.bidding.positions import Positions, as_shown
from war_env.bidding.spec import Spec
from war_env.pure.libraries import Library, host_values
from war_env.pure.state import State, Tensor


def observe(library: Library, spec: Spec, history: bool, state: State) -> tuple[Tensor, Tensor]:
    """Every seat's observation and mask. docs/reference/environments.md describes each field."""
    xp = library.xp
    games = tuple(state.played.shape)
    cards = spec.cards
    top_prize = max(spec.prizes)

    def flags(masks: Tensor) -> Tensor:
        return xp.astype((masks[..., None] >> library.arange(cards, masks.ndim + 1)) & 1, xp.int8)

    held = flags(state.hands)
    deck = flags(state.deck)
    prize = flags((1 << state.prize) >> 1)
    stake = (state.prize + state.carry)[..., None]
    carry = state.carry[..., None]
    is_past = library.arange(cards, state.prizes.ndim) < state.played[..., None]
    past_prizes = xp.where(is_past, state.prizes, 0)

    fields = []  # whole numbers, each with what its entries are divided by
    for seat in range(spec.players):
        table = [(seat + place) % spec.players for place in range(spec.players)]
        for other in table:
            hand = held[..., other, :]
            is_hidden = spec.hidden_bids and other != seat
            fields.append((0 * hand if is_hidden else hand, [1] * cards))
        fields += [(deck, [1] * cards), (prize, [1] * cards), (stake, [spec.total]), (carry, [spec.total])]
        fields += [(state.scores[..., other : other + 1], [spec.total]) for other in table]
        if spec.hidden_bids:
            fields += [(past_prizes, [top_prize] * cards), (state.bids[..., seat], [cards] * cards)]
            fields += [(state.takers == other, [1] * cards) for other in table]
        elif history:
            bids = [state.bids[..., other] for other in table]
            rounds = xp.stack([past_prizes, *bids], axis=-1)
            units = ([top_prize] + [cards] * spec.players) * cards
            fields.append((xp.reshape(rounds, (*games, len(units))), units))

    # Joining bytes and scaling them once is three times as fast as joining floats.
    numbers = xp.concat([xp.astype(field, xp.int8, copy=False) for field, _ in fields], axis=-1)
    scale = library.constant(tuple([1 / unit for _, units in fields for unit in units]), xp.float32)
    observations = xp.astype(numbers, xp.float32)
    observations *= xp.broadcast_to(scale, observations.shape)
    return xp.reshape(observations, (*games, spec.players, observation_size(spec, history))), held


def positions(spec: Spec, state: State, seat: int, check: bool = True) -> Positions:
    """The positions of `seat`, with the past rounds unless `state` was sampled from positions without them.

    The kernels need them checked, unless the state is known to come from `start` and `step`: it may be hand-made.
    """
    leading_axes = state.played.ndim
    fields = [_in_numpy(field) for field in state]
    games = State(*(field.reshape(-1, *field.shape[leading_axes:]) for field in fields))
    table = np.roll(np.arange(spec.players), -seat)

    past_prizes = past_bids = None
    is_past = np.arange(spec.cards) < games.played[:, None]
    if spec.hidden_bids or games.bids[is_past].all():
        past_prizes = games.prizes * is_past
        past_bids = games.bids[..., table]

    present = games.hands[:, table], games.scores[:, table], games.deck, games.prize, games.carry
    if check:
        whole = Positions(replace(spec, hidden_bids=False), *present, past_prizes, past_bids)
    else:  # Copies, in the one layout that the kernels are compiled for.
        copies = [None if field is None else field.copy() for field in (*present, past_prizes, past_bids)]
        whole = unchecked(Positions, spec, *copies)
    return as_shown(replace_unchecked(whole, spec=spec))


def _in_numpy(field: Tensor) -> Array:
    if compat.is_torch_array(field) and not field.is_meta:
        field = field.cpu()
    values = host_values(field)
    if values is None:
        raise WarError(
            "positions needs the state's values, so call it outside jit, vmap and compile. Inside, use observe."
        )
    return values
