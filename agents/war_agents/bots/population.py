"""Twelve bots of the kinds that people write and play, to test on. `adaptive` knows none of them.

The first six were used to tune it, and the others only to measure it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from war_agents.bots.heuristics import HEURISTICS
from war_env import Positions, Spec
from war_env._util.arrays import Array
from war_env.bidding.agent import with_memory
from war_env.bidding.bits import to_flags
from war_env.bidding.hidden import require_open_bids
from war_env.bidding.history import bids_by_slot, prize_slots

_TOWARD_THE_HIGHER = 0.25  # An aim that is raised by this is nearer to the higher of two cards around it.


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


def _prize_rank(positions: Positions) -> Array:
    """The prize's rank among all the game's prizes, from 1: its value in Tactic, and the rounds left in Blitz."""
    return prize_slots(positions) + 1


def _rivals_cards(positions: Positions) -> Array:
    """`(n,)`: the mask of the cards that any rival holds."""
    return np.asarray(np.bitwise_or.reduce(positions.hands[:, 1:], axis=1))


def _last_bids(positions: Positions) -> Array:
    """`(n,)`: what the next seat bid for this prize in the last game."""
    return np.take_along_axis(np.asarray(positions.memory), prize_slots(positions)[:, None], axis=1)[:, 0]


def _distances(positions: Positions, aims: Array) -> Array:
    """`(n, cards)`: how far each card is from the aim. Of two that are equally far, the higher counts as nearer."""
    return np.asarray(np.abs(_cards(positions) - aims[:, None] - _TOWARD_THE_HIGHER))


def _least_costly(positions: Positions, costs: Array) -> Array:
    """`(n, cards)` bool: the cards in hand whose cost is least."""
    costs = np.where(positions.legal, costs, np.inf)
    return np.asarray(costs == costs.min(axis=1, keepdims=True))


def _nearest(positions: Positions, aims: Array) -> Array:
    """The card in hand that is nearest to the aim."""
    return _least_costly(positions, _distances(positions, aims))


def _at_least(positions: Positions, aims: Array) -> Array:
    """The cheapest card in hand from the aim up; failing that, the lowest."""
    return _least_costly(positions, (_cards(positions) - aims[:, None]) % positions.spec.cards)


def _with_slips(positions: Positions, habit: Array, slip_rate: float) -> Array:
    return np.asarray((1 - slip_rate) * habit + slip_rate * HEURISTICS["random"](positions))


def _in_bands(positions: Positions, bands: int) -> Array:
    """Any card from the prize's own band, or else from the nearest."""
    cards = positions.spec.cards
    prize_band = (_prize_rank(positions) - 1) * bands // cards
    card_bands = (_cards(positions) - 1) * bands // cards
    return _least_costly(positions, np.abs(card_bands - prize_band[:, None]))


def _noisy_match(positions: Positions) -> Array:
    return _with_slips(positions, _nearest(positions, _prize_rank(positions)), 0.25)


def _two_up(positions: Positions) -> Array:
    return _at_least(positions, _prize_rank(positions) + 2)


def _save_the_best(positions: Positions) -> Array:
    """Keeps cards that no rival can beat for the highest stake left, and matches the prize with the rest."""
    is_unbeatable = (_rivals_cards(positions)[:, None] >> _cards(positions)) == 0
    is_top_stake = positions.stake >= (positions.face_down * positions.spec.prizes).max(axis=1)
    penalties = np.where(is_unbeatable == is_top_stake[:, None], 0, positions.spec.cards)
    return _least_costly(positions, _distances(positions, _prize_rank(positions)) + penalties)


def _catch_up(positions: Positions) -> Array:
    """Aims two above the prize when behind, and one below it when ahead."""
    shift = np.select([positions.lead < 0, positions.lead > 0], [2, -1])
    return _nearest(positions, _prize_rank(positions) + shift)


def _copy_last_game(positions: Positions) -> Array:
    return _nearest(positions, _last_bids(positions))


def _about_one_up(positions: Positions) -> Array:
    """A bell curve around the card that is one above the prize."""
    offsets = _cards(positions) - _prize_rank(positions)[:, None] - 1
    return np.asarray(np.exp(-0.5 * offsets**2))


def _swapped_pairs(positions: Positions) -> Array:
    """Bids 2 for the 1 and 1 for the 2, 4 for the 3 and 3 for the 4, and so on."""
    rank = _prize_rank(positions)
    return _nearest(positions, np.where(rank % 2 == 1, rank + 1, rank - 1))


def _noisy_carry(positions: Positions) -> Array:
    return _with_slips(positions, _nearest(positions, _prize_rank(positions) + positions.carry + 1), 0.15)


def _just_enough(positions: Positions) -> Array:
    """For a stake of the mean prize or more, beats the rivals' second-highest card; for another, bids its lowest."""
    is_held = to_flags(_rivals_cards(positions), positions.spec.cards)
    second_highest = np.sort(np.where(is_held, _cards(positions), 0))[:, -2]
    is_worth_it = positions.stake * positions.spec.cards >= positions.spec.total
    return _at_least(positions, np.where(is_worth_it, second_highest + 1, 1))


def _beat_last_game(positions: Positions) -> Array:
    return _at_least(positions, _last_bids(positions) + 1)


POPULATION = {
    bot.name: bot
    for bot in (
        Bot("noisy-match", _noisy_match),
        Bot("two-up", _two_up),
        Bot("three-bands", partial(_in_bands, bands=3)),
        Bot("save-the-best", _save_the_best, reads_rivals_cards=True),
        Bot("catch-up", _catch_up),
        BotWithMemory("copy-last-game", _copy_last_game, reads_rivals_cards=True),
        Bot("about-one-up", _about_one_up),
        Bot("swapped-pairs", _swapped_pairs),
        Bot("two-bands", partial(_in_bands, bands=2)),
        Bot("noisy-carry", _noisy_carry),
        Bot("just-enough", _just_enough, reads_rivals_cards=True),
        BotWithMemory("beat-last-game", _beat_last_game, reads_rivals_cards=True),
    )
}


def population_for(spec: Spec) -> dict[str, Bot]:
    """The bots that can play `spec`."""
    return {name: bot for name, bot in POPULATION.items() if not (spec.hidden_bids and bot.reads_rivals_cards)}
