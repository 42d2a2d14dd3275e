"""Twelve bots of the kinds that people write and play, to test on. `adaptive` knows none of them.

The first six were used to tune it, and the others only to measure it.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from war_agents.bots.heuristics import HEURISTICS
from war_env import Positions, Spec
from war_env._util.arrays import Array
from war_env.bidding.agent import with_memory
from war_env.bidding.hidden import require_open_bids
from war_env.bidding.history import bids_by_slot, prize_slots


@dataclass(frozen=True)
class Bot:
    """An agent that bids in proportion to the `(n, cards)` weights that `weigh` gives the cards in its hand."""

    name: str
    weigh: Callable[[Positions], Array]
    reads_rivals_cards: bool = False
    depends_on = "position"
    thread_safe = True

    def prepare(self, spec: Spec) -> None:
        """Refuse hidden bids, if it needs to see them."""
        if self.reads_rivals_cards:
            require_open_bids(spec, self.name)

    def __call__(self, positions: Positions) -> Array:
        self.prepare(positions.spec)
        weights = self.weigh(with_memory(self, positions)) * positions.legal
        return np.asarray(weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-300))


class BotWithMemory(Bot):
    """It remembers what the next seat bid for each prize in the last game. In the first, that is the prize's rank."""

    def initial_memory(self, spec: Spec) -> Array:
        """A card for each of the prizes."""
        return np.arange(1, spec.cards + 1)

    def remember(self, games: Positions) -> Array:
        """The next seat's bids in these games."""
        return bids_by_slot(games, 1)


def _cards(positions: Positions) -> Array:
    return np.arange(1, positions.spec.cards + 1)


def _worth(positions: Positions) -> Array:
    """The prize's rank among all the game's prizes, from 1: its value in Tactic, and the rounds left in Blitz."""
    return prize_slots(positions) + 1


def _least(positions: Positions, costs: Array) -> Array:
    """The cards in hand whose cost is least."""
    costs = np.where(positions.legal, costs, np.inf)
    return np.asarray(costs == costs.min(axis=1, keepdims=True))


def _nearest(positions: Positions, aims: Array) -> Array:
    """The card in hand that is nearest to the aim, and the higher of two."""
    return _least(positions, np.abs(_cards(positions) - aims[:, None] - 0.25))


def _from(positions: Positions, aims: Array) -> Array:
    """The cheapest card in hand from the aim up; failing that, the lowest."""
    return _least(positions, (_cards(positions) - aims[:, None]) % positions.spec.cards)


def _with_slips(positions: Positions, habit: Array, share: float) -> Array:
    return np.asarray((1 - share) * habit + share * HEURISTICS["random"](positions))


def _in_bands(positions: Positions, bands: int) -> Array:
    """Any card from the prize's own band, or else from the nearest."""
    cards = positions.spec.cards
    wanted = (_worth(positions) - 1) * bands // cards
    return _least(positions, np.abs((_cards(positions) - 1) * bands // cards - wanted[:, None]))


def _noisy_match(positions: Positions) -> Array:
    return _with_slips(positions, _nearest(positions, _worth(positions)), 0.25)


def _save_the_best(positions: Positions) -> Array:
    """Keeps cards that no rival can beat for the highest stake left, and matches the prize with the rest."""
    theirs = np.bitwise_or.reduce(positions.hands[:, 1:], axis=1)
    is_unbeatable = theirs[:, None] >> _cards(positions) == 0
    is_top = positions.stake >= (positions.face_down * positions.spec.prizes).max(axis=1)
    distances = np.abs(_cards(positions) - _worth(positions)[:, None] - 0.25)
    return _least(positions, distances + positions.spec.cards * (is_unbeatable != is_top[:, None]))


def _catch_up(positions: Positions) -> Array:
    return _nearest(positions, _worth(positions) + np.select([positions.lead < 0, positions.lead > 0], [2, -1]))


def _about_one_up(positions: Positions) -> Array:
    return np.asarray(np.exp(-0.5 * (_cards(positions) - _worth(positions)[:, None] - 1) ** 2))


def _swapped_pairs(positions: Positions) -> Array:
    """Bids 2 for the 1 and 1 for the 2, 4 for the 3 and 3 for the 4, and so on."""
    return _nearest(positions, (_worth(positions) - 1 ^ 1) + 1)


def _noisy_carry(positions: Positions) -> Array:
    return _with_slips(positions, _nearest(positions, _worth(positions) + positions.carry + 1), 0.15)


def _just_enough(positions: Positions) -> Array:
    """For a stake of the mean prize or more, beats the rivals' second-highest card; for another, bids its lowest."""
    theirs = np.bitwise_or.reduce(positions.hands[:, 1:], axis=1)
    second = np.sort((theirs[:, None] >> _cards(positions) - 1 & 1) * _cards(positions))[:, -2]
    return _from(positions, np.where(positions.stake * positions.spec.cards >= positions.spec.total, second + 1, 1))


def _last_bids(positions: Positions) -> Array:
    return np.take_along_axis(np.asarray(positions.memory), prize_slots(positions)[:, None], axis=1)[:, 0]


POPULATION = {
    bot.name: bot
    for bot in (
        Bot("noisy-match", _noisy_match),
        Bot("two-up", lambda positions: _from(positions, _worth(positions) + 2)),
        Bot("three-bands", lambda positions: _in_bands(positions, 3)),
        Bot("save-the-best", _save_the_best, reads_rivals_cards=True),
        Bot("catch-up", _catch_up),
        BotWithMemory(
            "copy-last-game", lambda positions: _nearest(positions, _last_bids(positions)), reads_rivals_cards=True
        ),
        Bot("about-one-up", _about_one_up),
        Bot("swapped-pairs", _swapped_pairs),
        Bot("two-bands", lambda positions: _in_bands(positions, 2)),
        Bot("noisy-carry", _noisy_carry),
        Bot("just-enough", _just_enough, reads_rivals_cards=True),
        BotWithMemory(
            "beat-last-game", lambda positions: _from(positions, _last_bids(positions) + 1), reads_rivals_cards=True
        ),
    )
}


def population_for(spec: Spec) -> dict[str, Bot]:
    """The bots that can play `spec`."""
    return {name: bot for name, bot in POPULATION.items() if not (spec.hidden_bids and bot.reads_rivals_cards)}
