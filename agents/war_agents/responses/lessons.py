"""The games in which the fitted best response for open bids trains, and the examples that they give its critic."""

from typing import NamedTuple

import numpy as np

from war_agents.networks.critic import certain_values, reward_unit
from war_agents.responses.fitted import FittedResponse, with_takers
from war_agents.solvers.one_round.grouping import without_repeats
from war_agents.solvers.one_round.ranks import cards_by_rank
from war_agents.solvers.one_round.sampled_payoffs import DRAWS
from war_agents.solvers.one_round.standings import before_the_prize
from war_env import BiddingBatch, Spec
from war_env._util.arrays import Array
from war_env.bidding.positions import Positions, hand_size

Example = tuple[Array, Array]  # the critic's inputs and targets

_RANDOM_BIDS = 0.15
_GREEDY_GAMES = 0.25  # These have no random bid, so they show how good the response is.
_MOST_LISTED = 25  # The rivals' bids are listed if they have so few combinations, and else sampled.
_TRACE = 0.5  # how much of a later surprise a target takes in, as in Watkins's Q(λ)
_ASKS = 8  # of an agent that draws its own card


class Lessons(NamedTuple):
    """What a batch of games teaches."""

    examples: list[Example]
    returns: Array  # of the greedy games, less the luck that the critic can see. Sampled values make them too low.


class _Round(NamedTuple):
    values: Array  # of the best bids
    was_best: Array
    unsettled: Array  # the games that were still open after it
    inputs: Array  # the critic's, for those
    estimates: Array  # and its answers


def lessons_from_games(response: FittedResponse, count: int, seed: int) -> Lessons:
    """Play so many games, with the response in the first seat."""
    spec = response.spec
    critic = response.critic
    has_past = critic.depends_on == "history"
    games = BiddingBatch(spec, count, seed, illegal="raise")
    rng = np.random.default_rng(seed)
    rows = np.arange(count)
    is_greedy = rows < count * _GREEDY_GAMES
    exploration = np.where(is_greedy, 0.0, _RANDOM_BIDS / (1 - _GREEDY_GAMES))

    positions = with_takers(games.positions(0, history=has_past))
    rounds = []
    for size in range(spec.cards, 1, -1):
        rivals_mixes, first, second = _bid_values(response, games, positions, rng)
        bonuses = response.bonuses(games.positions(0, history=has_past))
        best = ((first + second) / 2 + bonuses).argmax(axis=1)
        # One estimate picks a bid and the other values it, since the best of noisy values is too high.
        by_first = first[rows, (second + bonuses).argmax(axis=1)]
        by_second = second[rows, (first + bonuses).argmax(axis=1)]

        own_ranks = np.where(rng.random(count) < exploration, rng.integers(size, size=count), best)
        rivals_ranks = [(mixes / rng.exponential(size=mixes.shape)).argmax(1) for mixes in rivals_mixes]
        ranks = np.column_stack([own_ranks, *rivals_ranks])
        games.step(cards_by_rank(spec.cards)[positions.hands, ranks], seats=0)

        before = positions
        positions = with_takers(games.positions(0, history=has_past))
        standings = before_the_prize(positions)
        unsettled = np.flatnonzero(np.isnan(certain_values(standings)))
        inputs = critic.inputs(standings[unsettled], before, unsettled)
        values = (by_first + by_second) / 2
        rounds.append(_Round(values, own_ranks == best, unsettled, inputs, critic.estimates(spec, inputs)))
    examples, returns = _traced_back(rounds, spec)
    return Lessons(examples, returns[is_greedy])


def _bid_values(
    response: FittedResponse, games: BiddingBatch, positions: Positions, rng: np.random.Generator
) -> tuple[list[Array], Array, Array]:
    """The rivals' mixes, and two estimates of each own rank's value. They are one, unless a second draw is needed."""
    spec = response.spec
    critic = response.critic
    has_past = critic.depends_on == "history"
    distinct, copies = without_repeats(positions, has_past)
    _, firsts = np.unique(copies, return_index=True)
    seats = [games.positions(seat, firsts, history=has_past) for seat in range(1, spec.players)]
    is_listed = hand_size(positions.hands) ** (spec.players - 1) <= _MOST_LISTED

    def values_against(rivals: list[Array]) -> Array:
        if is_listed:
            return np.asarray(critic.listed(distinct, rivals)[copies])
        luck = rng.random((len(positions), DRAWS, spec.players))
        return critic.sampled(positions, [mixes[copies] for mixes in rivals], luck)

    rivals = response.rivals_mixes(seats, _ASKS, len(positions))
    first = values_against(rivals)
    if response.draws_its_card:
        second = values_against(response.rivals_mixes(seats, _ASKS, len(positions)))
    elif is_listed:
        second = first
    else:
        second = values_against(rivals)
    return [mixes[copies] for mixes in rivals], first, second


def _traced_back(rounds: list[_Round], spec: Spec) -> tuple[list[Example], Array]:
    """The critic's examples, and each game's first value plus every later surprise, which estimates its return."""
    examples = []
    targets = np.zeros(len(rounds[0].values))
    returns = np.zeros_like(targets)
    for values, was_best, unsettled, inputs, estimates in reversed(rounds):
        above_the_baseline = targets[unsettled] / reward_unit(spec) - inputs[:, -1]
        examples.append((inputs, above_the_baseline[:, None].astype(np.float32)))
        surprises = np.zeros((2, len(values)))
        surprises[0, unsettled] = targets[unsettled] - estimates
        surprises[1, unsettled] = returns[unsettled] - estimates
        targets = values + _TRACE * was_best * surprises[0]
        returns = values + surprises[1]
    return examples, returns
