"""Training a fitted best response, by fitted value iteration on its own games with some random bids."""

import pkgutil
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from war_agents.networks.critic import reward_unit
from war_agents.responses.fitted import Critic, FittedResponse
from war_agents.responses.fitted_inputs import critic_size, state_inputs
from war_agents.responses.lessons import Lessons, lessons_from_games
from war_agents.solvers.lookahead import can_look_ahead, good_play_values
from war_env import Agent, Spec
from war_env._util import progress
from war_env._util.arrays import Array
from war_env._util.rng import derived_seed
from war_env._util.threads import in_order
from war_env.bidding.agent import dependency_of, is_thread_safe, name_of
from war_env.bidding.positions import openings
from war_env.bidding.rules import return_range

_REGRESSION = "war_training.nn.regression"
_CRITIC_LAYERS, _STATE_LAYERS = (128, 128), (256, 128)
_BATCHES_KEPT, _MOST_IN_A_BATCH, _FEW_GAMES = 8, 512, 64
_RATE, _WARM_UP = 3e-3, 0.05
_CLEAR_RISE = 0.005  # of the highest return
_RECENT = 20  # updates, whose returns show its present gain
# Against a nearly perfect agent, the critic's errors outweigh the differences between good bids, and the agent's own
# mix is the better guide. So the less the response gains, the more it favours that mix.
_TRUST, _GAIN_OF_NO_TRUST, _TRUST_FROM = 0.05, 0.15, 0.25


class _Pace(NamedTuple):
    updates: int  # that it aims at, with two batches of games before each
    least_in_a_batch: int
    reuse: int  # An example is drawn so many times on average, while it is kept.


# With open bids, and with hidden ones, where games are cheaper and their lessons are noisier:
_PACES = _Pace(400, 64, 2), _Pace(200, 128, 1)
_LEAST_PASSES, _MOST_REUSE = 125, 4  # A small budget reuses its examples more, until updates × reuse is so many.


def fitted_response(agent: Agent, spec: Spec, draws_its_card: bool, budget: int, seed: int) -> FittedResponse:
    """A response that has learned from `budget` games. It depends on the seed, and not on the number of threads."""
    with progress.waiting("loading PyTorch"):
        regression: Any = pkgutil.resolve_name(_REGRESSION)
    depends_on = "history" if spec.hidden_bids else dependency_of(agent)
    baseline = good_play_values(agent, spec) if can_look_ahead(spec) else None
    pace, recent, returns = _PACES[spec.hidden_bids], deque[Lessons](), []
    games = int(np.clip(budget // (2 * pace.updates), pace.least_in_a_batch, _MOST_IN_A_BATCH))
    reuse = float(np.clip(_LEAST_PASSES * 2 * games / budget, pace.reuse, _MOST_REUSE))
    trust, may_trust = 0.0, not (baseline or spec.hidden_bids or draws_its_card)
    with regression.seeded(seed), progress.task(f"Fitting a best response to {name_of(agent)}", budget) as advance:
        learners = [regression.Regression(critic_size(spec, depends_on), *_CRITIC_LAYERS, 1)]
        if spec.hidden_bids:
            learners.append(regression.Regression(state_inputs(openings(spec)).shape[1], *_STATE_LAYERS, spec.cards))

        def response() -> FittedResponse:
            network, state_values, *_ = [each.network() for each in learners] + [None]
            critic = Critic(network, depends_on, baseline)
            return FittedResponse(agent, spec, critic, state_values, draws_its_card, trust)

        def learn(index: int, done: float) -> None:
            examples = [example for lessons in recent for example in lessons.examples[index]]
            rate = _RATE * min(done / _WARM_UP + 0.1, 1.02 - done)
            learners[index].fit(examples, 2 * reuse / max(len(recent), 1), rate, 2 * games)

        for start in range(0, budget, 2 * games):
            # The networks learn from earlier batches while these are played.
            counts = [min(games, budget - first) for first in (start, start + games) if first < budget]
            play = partial(lessons_from_games, response())
            first, *others = (partial(play, count, derived_seed(seed, start, i)) for i, count in enumerate(counts))
            learning = (partial(learn, index, start / budget) for index in range(len(learners)))
            jobs: list[Callable[[], Lessons | None]] = [first, *learning, *others]
            played = [each for each in in_order(lambda job: job(), jobs, threaded=is_thread_safe(agent)) if each]
            recent = deque([*recent, *played], _BATCHES_KEPT)
            returns.append(np.concatenate([lessons.returns for lessons in played]))
            gain = np.concatenate(returns[-_RECENT:]).mean()
            if may_trust and start >= budget * _TRUST_FROM:
                trust = _TRUST * float(np.clip(reward_unit(spec) - gain / _GAIN_OF_NO_TRUST, 0, reward_unit(spec)))
            advance(sum(counts), f"Fitting a best response, in training {gain:+.2f}")
    return replace(response(), budget=budget, is_rising=is_rising(np.concatenate(returns) / return_range(spec)[1]))


def is_rising(returns: Array) -> bool:
    """Whether the last quarter of these returns is clearly above the third, or there are too few to tell."""
    *_, before, last = np.array_split(returns, 4)
    if len(last) < _FEW_GAMES:
        return True
    noise = np.sqrt((before.var() + last.var()) / len(last))
    return bool(last.mean() - before.mean() > max(2 * noise, _CLEAR_RISE))
