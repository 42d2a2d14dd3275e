"""Training a fitted best response, by fitted value iteration on its own games with some random bids."""

import pkgutil
from collections import deque
from dataclasses import replace
from functools import partial
from operator import call
from typing import Any, NamedTuple

import numpy as np

from war_agents.networks.critic import certain_values, reward_unit
from war_agents.responses.fitted import Critic, FittedResponse, with_takers
from war_agents.responses.fitted_inputs import critic_size, state_inputs
from war_agents.solvers.lookahead import can_look_ahead, good_play_values
from war_agents.solvers.one_round.grouping import without_repeats
from war_agents.solvers.one_round.ranks import cards_by_rank
from war_agents.solvers.one_round.sampled_payoffs import DRAWS
from war_agents.solvers.one_round.standings import before_the_prize
from war_env import Agent, BiddingBatch, Spec
from war_env._util import progress
from war_env._util.arrays import Array
from war_env._util.rng import derived_seed
from war_env._util.threads import in_order
from war_env.bidding.agent import dependency_of, is_thread_safe, name_of
from war_env.bidding.fields import replace_unchecked
from war_env.bidding.positions import Positions, openings

_REGRESSION = "war_training.nn.regression"
T = dict(layers=(128, 128), slayers=(256,128), iters=400, most=512, least=64, eps=0.15, heps=0.3, listed=25, hlisted=4, lam=0.5, reuse=2, keep=4, rate=3e-3, mb=1024, calm=0.25)
_ASKS = 8


class _Lessons(NamedTuple):
    """What a batch of games teaches. Examples are a network's inputs, and its targets with NaN for none."""

    critic: list[tuple[Array, Array]]
    states: list[tuple[Array, Array]]
    returns: Array  # estimates with little luck in them, for the games that had no random bid


def fitted_response(agent: Agent, spec: Spec, draws_its_card: bool, budget: int, seed: int) -> FittedResponse:
    """A response that has learned from `budget` games. It depends on the seed, and not on the number of threads."""
    with progress.waiting("loading PyTorch"):
        regression: Any = pkgutil.resolve_name(_REGRESSION)
    depends_on = "history" if spec.hidden_bids else dependency_of(agent)
    baseline = good_play_values(agent, spec) if can_look_ahead(spec) else None
    games = int(np.clip(budget // (2 * T["iters"]), T["least"], T["most"]))
    starts, returns = range(0, budget, 2 * games), []
    with regression.seeded(seed), progress.task(f"Fitting a best response to {name_of(agent)}", budget) as advance:
        learners = [regression.Regression(critic_size(spec, depends_on), *T["layers"], 1)]
        if spec.hidden_bids:
            learners.append(regression.Regression(state_inputs(openings(spec)).shape[1], *T["slayers"], spec.cards))
        recent: deque[_Lessons] = deque(maxlen=2 * T["keep"])

        def response() -> FittedResponse:
            critic, state_values, *_ = [each.network() for each in learners] + [None]
            return FittedResponse(agent, spec, Critic(critic, depends_on, baseline), state_values, draws_its_card)

        def learn(index: int, lessons: list[_Lessons], done: float) -> None:
            examples = [example for each in lessons for example in each[index]]
            learners[index].fit(examples, T["reuse"] * 2 / max(len(lessons), 1), T["rate"] * min(20 * done + 0.1, 1.02 - done), min(T["mb"], 2*games))

        for start in starts:
            # The networks learn from the batches before, while the next two are played.
            counts = [count for count in (min(games, budget - start), min(games, budget - start - games)) if count > 0]
            jobs = [partial(learn, index, list(recent), start / budget) for index in range(len(learners))]
            player = response()
            jobs = [partial(_play, player, n, derived_seed(seed, start, i)) for i, n in enumerate(counts)][:1] + jobs + [partial(_play, player, n, derived_seed(seed, start, i)) for i, n in enumerate(counts)][1:]
            played = [each for each in in_order(call, jobs, threaded=is_thread_safe(agent)) if each]
            recent += played
            returns.append(np.concatenate([each.returns for each in played]))
            advance(sum(counts), f"Fitting a best response, which gets about {np.concatenate(returns[-20:]).mean():+.2f}")
    T["curve"] = [round(float(p.mean()), 3) for p in np.array_split(np.concatenate(returns), 8)]
    return replace(response(), budget=budget, is_rising=False)


def _play(response: FittedResponse, count: int, seed: int) -> _Lessons:
    spec, critic, unit = response.spec, response.critic, reward_unit(response.spec)
    games, rng, rows = BiddingBatch(spec, count, seed, illegal="raise"), np.random.default_rng(seed), np.arange(count)
    random_share = (rows >= count * T["calm"]) * (T["heps"] if spec.hidden_bids else T["eps"]) / (1 - T["calm"])
    has_past, rounds, states = critic.depends_on == "history", [], []
    positions = _everything(games, has_past)
    for size in range(spec.cards, 1, -1):
        distinct, copies = without_repeats(positions, has_past)
        firsts = np.unique(copies, return_index=True)[1]
        seats = [games.positions(seat, firsts, history=has_past) for seat in range(1, spec.players)]
        is_listed = size ** (spec.players - 1) <= (T["hlisted"] if spec.hidden_bids else T["listed"])
        estimates = []
        for turn in range(1 + (not spec.hidden_bids and (response.draws_its_card or not is_listed))):
            if response.draws_its_card or not turn:
                mixes = response.rivals_mixes(seats, _ASKS, count)
                rivals = [each[copies] for each in mixes]
            estimates.append(critic.listed(distinct, mixes)[copies] if is_listed else critic.sampled(positions, rivals, rng.random((count, DRAWS, spec.players))))
        values, checks = estimates[0], estimates[-1]
        if response.state_values:
            seen = games.positions(0)
            inputs, targets = state_inputs(seen), np.full((count, spec.cards), np.nan, np.float32)
            targets[seen.legal] = (values - values.mean(axis=1, keepdims=True)).ravel() / unit
            is_open = np.isnan(certain_values(before_the_prize(positions)))
            states.append((inputs[is_open], targets[is_open]))
            best = response.state_values(inputs)[seen.legal].reshape(count, size).argmax(axis=1)
            value = values[rows, best]
        else:  # One draw picks a bid and the other values it, since the best of noisy values is too high.
            best = (values + checks).argmax(axis=1)
            value = (values[rows, checks.argmax(axis=1)] + checks[rows, values.argmax(axis=1)]) / 2
        own = np.where(rng.random(count) < random_share, rng.integers(size, size=count), best)
        ranks = np.column_stack([own, *((mixes / rng.exponential(size=mixes.shape)).argmax(1) for mixes in rivals)])
        games.step(cards_by_rank(spec.cards)[positions.hands, ranks], seats=0)
        before, positions = positions, _everything(games, has_past)
        standings = before_the_prize(positions)
        later = np.flatnonzero(np.isnan(certain_values(standings)))
        inputs = critic.inputs(standings[later], before, later)
        estimates = critic.estimates(spec, inputs)
        rounds.append((value, own == best, later, inputs, estimates))
    examples, target, whole = [], np.zeros(count), np.zeros(count)
    for value, is_best, later, inputs, estimates in reversed(rounds):
        examples.append((inputs, (target[later] / unit - inputs[:, -1])[:, None].astype(np.float32)))
        surprises = np.zeros((2, count))
        surprises[:, later] = target[later] - estimates, whole[later] - estimates
        target, whole = value + T["lam"] * is_best * surprises[0], value + surprises[1]
    return _Lessons(examples, states, whole[random_share == 0])


def _everything(games: BiddingBatch, has_past: bool) -> Positions:
    """The responder's positions, with any hidden hands and bids shown."""
    if not has_past:
        return games.positions(0)
    return with_takers(replace_unchecked(games.whole_positions(), spec=replace(games.spec, hidden_bids=False)))
