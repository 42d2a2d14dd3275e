"""The choice between an exact and an approximate best response, and the agent `counter:AGENT`, which plays it."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from war_agents.responses.fitted import FittedResponse
from war_agents.responses.fitting import fitted_response
from war_agents.responses.hidden import PolicyResponse, policy_response
from war_agents.responses.sizing import default_budget, games_to_measure, games_to_search
from war_agents.responses.trials import cannot_be_bettered, cautious_return
from war_agents.solvers.agent_checks import DrawsItsCardError, draws_its_card
from war_agents.solvers.best_response import exact_response, has_two_seat_table
from war_agents.solvers.costs import Cost
from war_agents.solvers.hidden_bids.response import HiddenResponse
from war_agents.solvers.last_rounds import LastRoundsResponse
from war_agents.solvers.lookahead import LookaheadResponse, can_look_ahead
from war_agents.solvers.more_seats.response import WalkedResponse
from war_agents.solvers.nash import ByRules, agent_for
from war_agents.solvers.response import ExactResponse
from war_agents.solvers.tabulating import table_of_response
from war_agents.text.metering import PROMPTS_BY_DEFAULT, Meter, TooManyPromptsError
from war_env import Positions, Spec, WarError
from war_env._util import progress
from war_env._util.arrays import Array
from war_env._util.threads import in_order
from war_env.bidding.agent import Agent, dependency_of, is_thread_safe, name_of, prepared, spec_of

ApproximateResponse = FittedResponse | LookaheadResponse | LastRoundsResponse | PolicyResponse
_LOOKAHEAD_GAMES = 10_000
_QUICK_LOOKAHEAD_GAMES = 2_000
_MEASURED_PER_TRIAL = 8  # games
_GIVE_A_BUDGET = "In Python, give its best response's games of training: war_agents.best_response(agent, budget=100)."


class BestResponseAgent(ByRules):
    """Plays the best response to copies of `target`, in whichever game it is given."""

    def __init__(self, target: Agent) -> None:
        self.target = target
        self.name = f"counter:{name_of(target)}"
        self.spec = spec_of(target)
        self.depends_on = "history" if dependency_of(target) == "history" else "position"
        self.thread_safe = is_thread_safe(target)
        self._agents: dict[Spec, Agent] = {}

    def prepare(self, spec: Spec) -> None:
        """Work out the response for `spec`."""
        self.agent_for(spec)

    def agent_for(self, spec: Spec) -> Agent:
        """That response."""
        if spec not in self._agents:
            self._agents[spec] = responder(self.target, spec, Cost.INSTANT)
        return self._agents[spec]

    def __call__(self, positions: Positions) -> Array:
        return self.agent_for(positions.spec)(positions)


def is_approximate(agent: Agent, spec: Spec) -> bool:
    """Whether it is a `counter:` agent whose response can't be exact. This fits none."""
    if not isinstance(agent, BestResponseAgent):
        return False
    if is_approximate(agent.target, spec):
        return True
    return exact_response(agent_for(prepared(agent.target, spec), spec), spec) is None


def responder(
    target: Agent, spec: Spec, for_a_table: Cost, budget: int | None = None, seed: int = 0, device: str = "cpu"
) -> Agent:
    """The best response that is in reach. With two seats, a table is slower to make, and may cost `for_a_table`."""
    target = agent_for(prepared(target, spec), spec)
    exact: ExactResponse | None = WalkedResponse(target, spec) if has_two_seat_table(target, spec) else None
    if exact is None or exact.cost > for_a_table:
        exact = exact_response(target, spec)
    if exact:
        with trying_exactly(exact, budget):
            exact.solve()
            return table_of_response(exact) if isinstance(exact, WalkedResponse | HiddenResponse) else exact
    with Meter(math.inf if budget else 0, _GIVE_A_BUDGET).running():
        return approximate_response(target, spec, budget=budget, seed=seed, device=device)


@contextmanager
def trying_exactly(response: ExactResponse, budget: int | None) -> Iterator[None]:
    """End the block early if the target turns out to allow only a bound.

    That is so if it draws its own card. It is also so for a player of text whose positions would take more prompts than
    are allowed by default, and more than the `budget` of games that the user gave for a bound.
    """
    allowed = max(PROMPTS_BY_DEFAULT, (budget or 0) * response.spec.cards)
    is_small_enough = 2 * response.positions <= allowed  # Each prompt is sent twice, to see that its answer stays.
    try:
        with suppress(TooManyPromptsError), Meter(allowed if is_small_enough else 0, remembers=True).running():
            yield
    except DrawsItsCardError as error:
        progress.note(str(error))


def approximate_response(
    target: Agent,
    spec: Spec,
    *,
    quick: bool = False,
    fitted: bool = False,
    budget: int | None = None,
    seed: int = 0,
    device: str = "cpu",
) -> ApproximateResponse:
    """The better of the fitted response and, with open bids, one that needs no training.

    Only the first is tried if `fitted` is asked for, or a `budget` below the default, which is a wish for a short job.
    """
    if spec.hidden_bids:
        return policy_response(target, spec, budget or default_budget(spec, False, quick, device), seed, device)
    draws = draws_its_card(target, spec)
    usual_budget = default_budget(spec, draws, quick)
    budget = budget or usual_budget
    if fitted or draws or budget < usual_budget:
        return fitted_response(target, spec, draws, budget, seed)

    untrained = LookaheadResponse(target, spec) if can_look_ahead(spec) else LastRoundsResponse(target, spec)
    if cannot_be_bettered(untrained, seed):
        return untrained

    def trial(response: FittedResponse | LookaheadResponse | LastRoundsResponse) -> float:
        return cautious_return(response, math.ceil(default_games(response, quick) / _MEASURED_PER_TRIAL), seed)

    trained = fitted_response(target, spec, draws, budget, seed)
    with progress.waiting("comparing the responses"):
        with_training, without = in_order(trial, [trained, untrained], threaded=trained.thread_safe)
    return trained if with_training >= without else untrained


def default_games(response: ApproximateResponse, quick: bool) -> int:
    """The fresh games whose mean return is its bound."""
    if isinstance(response, LookaheadResponse):
        return _QUICK_LOOKAHEAD_GAMES if quick else _LOOKAHEAD_GAMES
    if isinstance(response, LastRoundsResponse):
        return games_to_search(response.spec, quick)
    return games_to_measure(response.spec, samples_its_mixes(response), quick)


def samples_its_mixes(response: ApproximateResponse) -> bool:
    """Whether it asks its target many times for each move, since that draws its own card."""
    return isinstance(response, FittedResponse) and response.draws_its_card


def checked_device(device: Any, spec: Spec) -> str:
    """`device`, if a response to this game could train there. torch checks that the machine has it."""
    if not isinstance(device, str):
        raise WarError(f"device must be the name of one of torch's, such as cuda, not {device!r:.80}.")
    name = device.strip().lower()
    if name != "cpu" and not spec.hidden_bids:
        raise WarError("With open bids, a response looks ahead with kernels that run on the CPU. Leave out --device.")
    return name
