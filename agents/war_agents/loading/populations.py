"""The two agents that population methods make from others: best responses and mixtures."""

import math
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any

import numpy as np

from war_agents.loading.agents import AgentLike, label, load, rules_of
from war_agents.responses.counter import checked_device, responder
from war_agents.solvers.costs import Cost
from war_agents.solvers.mixture import Mixture
from war_env import Agent, WarError
from war_env._util.arrays import Array
from war_env._util.errors import whole_number
from war_env._util.limits import MAX_GAMES, MAX_MEMBERS
from war_env._util.rng import checked_seed, seeded_globals
from war_env.bidding.agent import spec_of
from war_env.bidding.mixes import without_rounding_errors


def best_response(
    agent: AgentLike, *, budget: int | None = None, seed: int = 0, device: str = "cpu", **rules: Any
) -> Agent:
    """The agent that wins most from copies of `agent`: exactly where `exploit` is exact, and else approximately.

    An exact one is a table of bids. It never asks `agent` again, and `save` writes it. The exception is a two-seat game
    with open bids beyond 7-card Tactic or 12-card Blitz, where such a table is out of reach. There it keeps asking
    `agent`, as an approximate one with open bids does. With hidden bids, that is a network, which `save` writes too.

    Args:
        agent: Anything that `load` takes.
        budget: The games of training, where it is fitted. A player of text needs it, but for the smallest games.
        seed: Decides that training.
        device: As for `exploit`.
        **rules: As for `evaluate`. The response brings them.

    Example:
        ```python
        response = war_agents.best_response("match", cards=4)
        war_agents.evaluate(response, "match", exact=True)["results"][0]["mean_return"]
        ```
    """
    budget = None if budget is None else whole_number("budget", budget, 1, MAX_GAMES)
    seed = checked_seed(seed)
    with seeded_globals(seed):
        target = load(agent)
        spec = rules_of([target], rules)
        return responder(target, spec, Cost.MINUTES, budget, seed, checked_device(device, spec))


def mixture(members: Mapping[Any, float] | Iterable[AgentLike]) -> Agent:
    """The agent that plays each game as one of `members`, which each seat draws for itself.

    That is not the mean of the members' mixes: their weights follow their chances of having made the bids so far. So it
    depends on the `history`. Members with a memory, or that draw their own card, are refused. It has the attributes
    `members` and `weights`, without any member whose weight is 0.

    Args:
        members: Weights by agent, which needn't add up to 1; or a list of agents, for equal weights. An agent is
            anything that `load` takes.

    Example:
        ```python
        war_agents.exploit(war_agents.mixture({"match": 3, "random": 1}), cards=4)
        ```
    """
    if isinstance(members, str) or not isinstance(members, Iterable):
        raise WarError(f"mixture takes a list of agents, or a dict of their weights, not {members!r:.80}.")
    given = list(members.items()) if isinstance(members, Mapping) else [(member, 1.0) for member in members]
    _require_few(len(given))
    agents = []
    weights = []
    for (member, _), weight in zip(given, _checked_weights(given), strict=True):
        agent = load(member)
        parts = zip(agent.members, agent.weights, strict=True) if isinstance(agent, Mixture) else [(agent, 1.0)]
        for part, fraction in parts:
            if weight * fraction > 0:
                agents.append(part)
                weights.append(weight * fraction)
        _require_few(len(agents))
    if not agents:
        raise WarError("A mixture needs a member whose weight is above 0. Give it one.")

    scaled = np.array(weights) / max(weights)  # Their sum could overflow.
    spec = rules_of(agents, {}) if any(map(spec_of, agents)) else None
    mixed = Mixture(agents, scaled / scaled.sum(), spec)
    if spec:
        mixed.prepare(spec)
    return mixed


def _checked_weights(given: list[tuple[Any, Any]]) -> Array:
    numbers = [float(weight) if isinstance(weight, Real) else math.nan for _, weight in given]
    weights = without_rounding_errors(np.array(numbers))
    for (member, weight), number in zip(given, weights, strict=True):
        if not 0 <= number < math.inf:
            raise WarError(f"The weight of {label(member, member)} must be a number from 0 up, not {weight!r:.40}.")
    return weights


def _require_few(members: int) -> None:
    if members > MAX_MEMBERS:
        raise WarError(f"A mixture may have {MAX_MEMBERS:,} members, not {members:,}. Leave out the least likely.")
