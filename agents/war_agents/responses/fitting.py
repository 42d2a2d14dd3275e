"""Training the fitted best response for open bids, by fitted value iteration on its own games with some random bids."""

import pkgutil
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from war_agents.networks.critic import reward_unit
from war_agents.responses.curves import Curve
from war_agents.responses.fitted import FittedResponse, LearnedValues
from war_agents.responses.fitted_inputs import critic_size
from war_agents.responses.lessons import Lessons, lessons_from_games
from war_agents.solvers.lookahead import can_look_ahead, good_play_values
from war_env import Agent, Spec
from war_env._util import progress
from war_env._util.rng import derived_seed
from war_env._util.threads import in_order
from war_env.bidding.agent import dependency_of, is_thread_safe, name_of

_REGRESSION = "war_training.nn.regression"
_CRITIC_LAYERS = (128, 128)
_LEARNING_RATE = 3e-3
_WARM_UP = 0.05  # of the budget

# Each update follows two batches of games. It aims at so many updates, with batches within these bounds.
_UPDATES = 400
_SMALLEST_BATCH = 64
_LARGEST_BATCH = 512
_BATCHES_KEPT = 8
# An example is drawn a few times while it is kept: more often with a small budget, until updates × reuse is so many.
_LEAST_REUSE = 2
_MOST_REUSE = 4
_LEAST_PASSES = 125

# Against a nearly perfect agent, the critic's errors outweigh the differences between good bids, and the agent's own
# mix is the better guide. So the less the response gains, the more it is pulled toward that mix.
_MOST_PULL = 0.05
_GAIN_WITHOUT_PULL = 0.15
_PULL_FROM = 0.25  # of the budget


def fitted_response(agent: Agent, spec: Spec, draws_its_card: bool, budget: int, seed: int) -> FittedResponse:
    """A response that has learned from `budget` games. It depends on the seed, and not on the number of threads."""
    with progress.waiting("loading PyTorch"):
        regression: Any = pkgutil.resolve_name(_REGRESSION)
    depends_on = dependency_of(agent)
    baseline = good_play_values(agent, spec) if can_look_ahead(spec) else None
    games = int(np.clip(budget // (2 * _UPDATES), _SMALLEST_BATCH, _LARGEST_BATCH))
    reuse = float(np.clip(_LEAST_PASSES * 2 * games / budget, _LEAST_REUSE, _MOST_REUSE))
    unit = reward_unit(spec)

    recent: deque[Lessons] = deque(maxlen=_BATCHES_KEPT)
    curve = Curve()
    pull = 0.0
    with regression.seeded(seed), progress.task(f"Fitting a best response to {name_of(agent)}", budget) as advance:
        learner = regression.Regression(critic_size(spec, depends_on), *_CRITIC_LAYERS, 1)

        def response() -> FittedResponse:
            critic = LearnedValues(learner.network(), depends_on, baseline)
            return FittedResponse(agent, spec, critic, draws_its_card, pull, budget, curve)

        def learn(done: float) -> None:
            examples = [example for lessons in recent for example in lessons.examples]
            learning_rate = _LEARNING_RATE * min(done / _WARM_UP + 0.1, 1.02 - done)
            learner.fit(examples, 2 * reuse / max(len(recent), 1), learning_rate, 2 * games)

        for start in range(0, budget, 2 * games):
            counts = [min(games, budget - first) for first in (start, start + games) if first < budget]
            play = partial(lessons_from_games, response())
            jobs: list[Callable[[], Lessons | None]] = [
                partial(play, count, derived_seed(seed, start, index)) for index, count in enumerate(counts)
            ]
            jobs.insert(1, partial(learn, start / budget))  # It learns from earlier batches while these are played.
            results = in_order(lambda job: job(), jobs, threaded=is_thread_safe(agent))
            played = [lessons for lessons in results if lessons]

            recent.extend(played)
            curve.add(sum(counts), float(np.concatenate([lessons.returns for lessons in played]).mean()))
            if not (baseline or draws_its_card) and start >= budget * _PULL_FROM:
                pull = _MOST_PULL * float(np.clip(unit - curve.recent / _GAIN_WITHOUT_PULL, 0, unit))
            advance(sum(counts), f"Fitting a best response, in training {curve.recent:+.2f}")
    return response()
