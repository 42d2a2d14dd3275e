"""The games in which a fitted best response trains, and the examples that they give its networks."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from war_agents.networks.critic import certain_values, reward_unit
from war_agents.responses.fitted import FittedResponse, with_takers
from war_agents.responses.fitted_inputs import state_inputs
from war_agents.solvers.one_round.grouping import without_repeats
from war_agents.solvers.one_round.ranks import cards_by_rank
from war_agents.solvers.one_round.sampled_payoffs import DRAWS
from war_agents.solvers.one_round.standings import before_the_prize
from war_env import BiddingBatch, Spec
from war_env._util.arrays import Array
from war_env.bidding.fields import replace_unchecked
from war_env.bidding.positions import Positions, hand_size

Example = tuple[Array, Array]  # a network's inputs, and its targets with NaN for none

# With open bids, and with hidden ones:
_RANDOM_BIDS = 0.15, 0.3
_MOST_LISTED = 25, 4  # The rivals' bids are listed if they have so few combinations, and else sampled.
_CALM_GAMES = 0.25  # These have no random bid, so they show how good the response is.
_TRACE = 0.5  # how much of a later surprise a target takes in, as in Watkins's Q(λ)
_ASKS = 8  # of an agent that draws its own card


class Lessons(NamedTuple):
    """What a batch of games teaches."""

    examples: tuple[list[Example], list[Example]]  # for the critic, and for the values of information states
    returns: Array  # of the calm games, less the luck that the critic can see. Sampled values make them too low.


class _Round(NamedTuple):
    values: Array  # of the best bids
    was_best: Array
    unsettled: Array  # the games that were still open after it
    inputs: Array  # the critic's, for those
    estimates: Array  # and its answers


def lessons_from_games(response: FittedResponse, count: int, seed: int) -> Lessons:
    """Play so many games, with the response in the first seat."""
    spec, critic, has_past = response.spec, response.critic, response.critic.depends_on == "history"
    games, rng, rows = BiddingBatch(spec, count, seed, illegal="raise"), np.random.default_rng(seed), np.arange(count)
    is_calm = rows < count * _CALM_GAMES
    random_share = ~is_calm * _RANDOM_BIDS[spec.hidden_bids] / (1 - _CALM_GAMES)
    positions, rounds, states = _all_shown(games, has_past), [], []
    for size in range(spec.cards, 1, -1):
        rivals, values, checks = _judged(response, games, positions, rng)
        if response.state_values:
            inputs, targets = state_inputs(seen := games.positions(0)), np.full((count, spec.cards), np.nan, np.float32)
            targets[seen.legal] = (values - values.mean(axis=1, keepdims=True)).ravel() / reward_unit(spec)
            is_open = np.isnan(certain_values(before_the_prize(positions)))
            states.append((inputs[is_open], targets[is_open]))
            best = response.state_values(inputs)[seen.legal].reshape(count, size).argmax(axis=1)
            value = values[rows, best]
        else:  # One draw picks a bid and the other values it, since the best of noisy values is too high.
            bonuses = response.bonuses(games.positions(0, history=has_past))
            best, first, second = ((each + bonuses).argmax(axis=1) for each in ((values + checks) / 2, values, checks))
            value = (values[rows, second] + checks[rows, first]) / 2
        own = np.where(rng.random(count) < random_share, rng.integers(size, size=count), best)
        ranks = np.column_stack([own, *((mixes / rng.exponential(size=mixes.shape)).argmax(1) for mixes in rivals)])
        games.step(cards_by_rank(spec.cards)[positions.hands, ranks], seats=0)
        before, positions = positions, _all_shown(games, has_past)
        unsettled = np.flatnonzero(np.isnan(certain_values(standings := before_the_prize(positions))))
        inputs = critic.inputs(standings[unsettled], before, unsettled)
        rounds.append(_Round(value, own == best, unsettled, inputs, critic.estimates(spec, inputs)))
    examples, returns = _traced_back(rounds, spec)
    return Lessons((examples, states), returns[is_calm])


def _judged(
    response: FittedResponse, games: BiddingBatch, positions: Positions, rng: np.random.Generator
) -> tuple[list[Array], Array, Array]:
    """The rivals' mixes, and two estimates of each own rank's value. They are one, unless a second draw is needed."""
    spec, critic, has_past = response.spec, response.critic, response.critic.depends_on == "history"
    distinct, copies = without_repeats(positions, has_past)
    firsts = np.unique(copies, return_index=True)[1]
    seats = [games.positions(seat, firsts, history=has_past) for seat in range(1, spec.players)]
    is_listed = hand_size(positions.hands) ** (spec.players - 1) <= _MOST_LISTED[spec.hidden_bids]

    def values(mixes: list[Array]) -> Array:
        if is_listed:
            return np.asarray(critic.listed(distinct, mixes)[copies])
        luck = rng.random((len(positions), DRAWS, spec.players))
        return critic.sampled(positions, [each[copies] for each in mixes], luck)

    first = second = values(mixes := response.rivals_mixes(seats, _ASKS, len(positions)))
    if not spec.hidden_bids and (response.draws_its_card or not is_listed):
        second = values(response.rivals_mixes(seats, _ASKS, len(positions)) if response.draws_its_card else mixes)
    return [each[copies] for each in mixes], first, second


def _traced_back(rounds: list[_Round], spec: Spec) -> tuple[list[Example], Array]:
    """The critic's examples, and each game's first value plus every later surprise, which estimates its return."""
    examples, (targets, returns) = [], np.zeros((2, len(rounds[0].values)))
    for values, was_best, unsettled, inputs, estimates in reversed(rounds):
        examples.append((inputs, (targets[unsettled] / reward_unit(spec) - inputs[:, -1])[:, None].astype(np.float32)))
        surprises = np.zeros((2, len(values)))
        surprises[:, unsettled] = targets[unsettled] - estimates, returns[unsettled] - estimates
        targets, returns = values + _TRACE * was_best * surprises[0], values + surprises[1]
    return examples, returns


def _all_shown(games: BiddingBatch, has_past: bool) -> Positions:
    """The responder's positions, with any hidden hands and bids shown."""
    if not has_past:
        return games.positions(0)
    return with_takers(replace_unchecked(games.whole_positions(), spec=replace(games.spec, hidden_bids=False)))
