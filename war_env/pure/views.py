"""What each seat sees of a `State`: the observation for a network, and the positions for an agent."""

from dataclasses import replace

import array_api_compat as compat
import numpy as np

from war_env._util.arrays import Array
from war_env._util.errors import WarError
from war_env.bidding.fields import replace_unchecked
from war_env.bidding.observation import observation_size
from war_env.bidding.positions import Positions, as_shown
from war_env.bidding.spec import Spec
from war_env.pure.libraries import Library, host_values
from war_env.pure.state import State, Tensor


def observe(library: Library, spec: Spec, history: bool, state: State) -> tuple[Tensor, Tensor]:
    """Every seat's observation and mask. docs/tactic.md describes each field."""
    xp, games, cards, top = library.xp, tuple(state.played.shape), spec.cards, max(spec.prizes)

    def flags(masks: Tensor) -> Tensor:
        return xp.astype((masks[..., None] >> library.arange(cards)) & 1, xp.int8)

    held, centre = flags(state.hands), [flags(state.deck), flags((1 << state.prize) >> 1)]
    stake, carry = (state.prize + state.carry)[..., None], state.carry[..., None]
    past_prizes = xp.where(library.arange(cards) < state.played[..., None], state.prizes, 0)
    fields = []  # whole numbers, each with what its entries are divided by
    for seat in range(spec.players):
        table = [(seat + place) % spec.players for place in range(spec.players)]
        hands = [held[..., other, :] * int(other == seat or not spec.hidden_bids) for other in table]
        scores = [state.scores[..., other : other + 1] for other in table]
        fields += [(each, [1] * cards) for each in (*hands, *centre)]
        fields += [(points, [spec.total]) for points in (stake, carry, *scores)]
        if spec.hidden_bids:
            fields += [(past_prizes, [top] * cards), (state.bids[..., seat], [cards] * cards)]
            fields += [(state.takers == other, [1] * cards) for other in table]
        elif history:
            rounds = xp.stack([past_prizes, *(state.bids[..., other] for other in table)], axis=-1)
            units = ([top] + [cards] * spec.players) * cards
            fields += [(xp.reshape(rounds, (*games, len(units))), units)]
    # Joining bytes and scaling them once is three times as fast as joining floats.
    numbers = xp.concat([xp.astype(field, xp.int8, copy=False) for field, _ in fields], axis=-1)
    scale = xp.asarray([1 / unit for _, units in fields for unit in units], dtype=xp.float32, device=library.device)
    shape = (*games, spec.players, observation_size(spec, history))
    return xp.reshape(xp.astype(numbers, xp.float32) * scale, shape), held


def positions(spec: Spec, state: State, seat: int) -> Positions:
    """The positions of `seat`, with the past rounds unless `state` was sampled from positions without them."""
    axes, table = state.played.ndim, np.roll(np.arange(spec.players), -seat)
    games = State(*(field.reshape(-1, *field.shape[axes:]) for field in map(_in_numpy, state)))
    is_past = np.arange(spec.cards) < games.played[:, None]
    knows_the_past = spec.hidden_bids or games.bids[is_past].all()
    past = (games.prizes * is_past, games.bids[..., table]) if knows_the_past else ()
    present = games.hands[:, table], games.scores[:, table], games.deck, games.prize, games.carry
    # Kernels will read these, and a state may be hand-made or come from prizes that nothing could check.
    whole = Positions(replace(spec, hidden_bids=False), *present, *past)
    return as_shown(replace_unchecked(whole, spec=spec))


def _in_numpy(field: Tensor) -> Array:
    values = host_values(field.cpu() if compat.is_torch_array(field) and not field.is_meta else field)
    if values is None:
        raise WarError(
            "positions needs the state's values, so call it outside jit, vmap and compile. Inside, use observe."
        )
    return values
