"""Checking on samples what an exact measurement has to assume about an agent."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from war_agents.heuristics import HEURISTICS
from war_agents.lookahead.ranks import mixes_by_rank
from war_agents.lookahead.standings import Values
from war_agents.lookahead.value_agent import ValueAgent, equilibrium_mixes
from war_env.arrays import Array
from war_env.bidding.agent import Agent, ask, name_of
from war_env.bidding.batch import BiddingBatch
from war_env.bidding.bits import squeeze, to_cards
from war_env.bidding.positions import Positions, hand_size
from war_env.bidding.spec import Spec
from war_env.errors import WarError

_GAMES = 512
_SAME = 1e-4
# A network's sums round differently in batches of different sizes. Where two equilibria are within that
# rounding of each other, the mix can jump from one to the other; the share of such samples must stay tiny.
_SAME_EQUILIBRIUM = 1e-2
_MOST_JUMPS = 0.01


def _samples(spec: Spec) -> Iterator[Positions]:
    """Positions of each round of games between a sensible and a random player, from both seats."""
    games = BiddingBatch(spec, _GAMES, seed=0)
    for _ in range(spec.cards):
        yield games.positions(0)
        yield games.positions(1)
        bids = [games.act(HEURISTICS["random"], 0), games.act(HEURISTICS["random"], 1)]
        bids[1][::2] = games.act(HEURISTICS["stake"], 1)[::2]
        games.step(np.column_stack(bids), seats=0)


def _differences(first: Array, second: Array) -> Array:
    return np.asarray(np.abs(first - second).max(axis=1))


def _pooled(positions: Positions, mixes: Array) -> Array:
    """The mixes with cards that play alike added up: those that beat and tie the same cards of the other hand."""
    other = positions.held[:, 1]
    kinds = 2 * other.cumsum(axis=1) - other
    pooled = np.zeros((len(mixes), 2 * mixes.shape[1] + 1))
    np.add.at(pooled, (np.arange(len(mixes))[:, None], kinds), mixes)
    return pooled


def check_repeatable(agent: Agent, spec: Spec) -> None:
    """Refuse an agent whose answer is not a function of the position."""
    if isinstance(agent, ValueAgent):
        return
    for positions in _samples(spec):
        backwards = np.arange(len(positions))[::-1]
        if _differences(ask(agent, positions), ask(agent, positions[backwards])[backwards]).max() > _SAME:
            raise WarError(
                f"{name_of(agent)} gave two different answers for one position, so it can't be measured exactly. "
                "Return probabilities and let the caller sample, or use --quick."
            )


def check_order_claim(agent: Agent, spec: Spec) -> None:
    """Refuse an agent that declares `order` but looks at face values."""
    for positions in _samples(spec):
        pairs = [[squeeze(hand, own | other) for hand in (own, other)] for own, other in positions.hands.tolist()]
        squeezed = replace(positions, hands=np.array(pairs, np.int32))
        gaps = _differences(*(mixes_by_rank(batch, ask(agent, batch)) for batch in (positions, squeezed)))
        if gaps.max() > _SAME:
            real, same_order = ([to_cards(hand) for hand in b.hands[gaps.argmax()]] for b in (positions, squeezed))
            raise WarError(
                f'{name_of(agent)} declares depends_on = "order", but it plays the hands {real} differently from '
                f'{same_order}, which have the same order. Declare "position" instead.'
            )


def check_tabulated_values(agent: ValueAgent, spec: Spec, size: int, table: Values) -> None:
    """Refuse an agent that doesn't play, with `size` cards in hand, the mixes that its `table` gives."""
    for positions in _samples(spec):
        if hand_size(positions.hands) == size:
            played, derived = ask(agent, positions), equilibrium_mixes(positions, table, agent.optimism)
            gaps = _differences(_pooled(positions, played), _pooled(positions, derived))
            if (share := np.mean(gaps > _SAME_EQUILIBRIUM)) > _MOST_JUMPS:
                raise WarError(
                    f"{name_of(agent)} doesn't play the mixes that its values give, in {share:.0%} of samples with "
                    f"{size} cards. Values may depend only on the hands' order, the deck, the carry and the lead, "
                    "and swapping the seats must negate them."
                )
