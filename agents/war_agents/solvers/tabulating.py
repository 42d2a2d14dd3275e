"""Making a `Table`: of a best response's bids, or of any agent's mixes."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from war_agents.solvers.agent_checks import NotAFunctionError, check_order_claim, checking_repeatability
from war_agents.solvers.costs import Cost
from war_agents.solvers.hidden_bids.response import HiddenResponse, mixes_of
from war_agents.solvers.hidden_bids.states import InformationStates
from war_agents.solvers.more_seats.game_tree import GameTree
from war_agents.solvers.more_seats.graph import StandingGraph
from war_agents.solvers.more_seats.response import WalkedResponse, levels_for, mixes_in_level
from war_agents.solvers.table import Table
from war_agents.text.metering import PROMPTS_BY_DEFAULT, Meter
from war_env import Agent, Positions, Spec, WarError
from war_env._util import progress
from war_env._util.arrays import Array
from war_env._util.limits import MAX_AGENT_FILE_BYTES
from war_env.bidding.agent import ask, dependency_of, has_memory, is_thread_safe, name_of, prepared
from war_env.bidding.fields import replace_unchecked

_BYTES_FOR_A_WEIGHT = 4
_BYTES_FOR_A_KEY = 8


def table_of_response(response: WalkedResponse | HiddenResponse) -> Table:
    """The bids of a solved response."""
    if isinstance(response.levels, StandingGraph):
        depends_on = dependency_of(response.agent)
        return Table(response.spec, depends_on, response.ranks, response.levels.keys, name=response.name)
    return Table(response.spec, "history", response.ranks, {}, name=response.name)


def table_of(agent: Agent, spec: Spec) -> Table:
    """The agent's mix in every position that a game can reach, decided or not. It is asked once in each."""
    positions = require_room([agent], spec)
    levels = _levels(agent, spec)
    prepared(agent, spec)

    def by_its_rules(positions: Positions) -> Array:
        return ask(agent, replace_unchecked(positions, spec=spec))

    by_its_rules.thread_safe = is_thread_safe(agent)  # type: ignore[attr-defined]
    description = f"Making a table of {name_of(agent)}"
    with _checking(agent, spec, positions):
        if isinstance(levels, InformationStates):
            entries = _by_number(levels, mixes_of(by_its_rules, levels, description))
            return Table(spec, "history", entries, {}, name=name_of(agent))

        counts = {size: levels.count(size) for size in range(2, spec.cards + 1)}
        with progress.task(description, sum(counts.values())) as advance:
            entries = {size: mixes_in_level(by_its_rules, levels, size, advance) for size in counts}
    entries = {size: mixes.astype(np.float32)[:, None] for size, mixes in entries.items()}
    keys = levels.keys if isinstance(levels, StandingGraph) else {}
    return Table(spec, dependency_of(agent), entries, keys, name=name_of(agent))


def require_room(agents: Sequence[Agent], spec: Spec) -> int:
    """The positions of their tables, at most. What one file can't hold is refused before any work."""
    positions = 0
    size_in_bytes = 0
    for agent in agents:
        if has_memory(agent):
            raise WarError(f"{name_of(agent)} has a memory, which a table can't keep. Save an agent without one.")
        levels = _levels(agent, spec)
        key_bytes = _BYTES_FOR_A_KEY if isinstance(levels, StandingGraph) else 0
        for size in range(2, spec.cards + 1):
            if isinstance(levels, InformationStates):
                count = levels.number_count(spec.cards - size)
            else:
                count = levels.most_positions(size)
            positions += count
            size_in_bytes += count * (size * _BYTES_FOR_A_WEIGHT + key_bytes)

        if size_in_bytes > MAX_AGENT_FILE_BYTES or levels.cost == Cost.OUT_OF_REACH:
            raise WarError(
                f"{name_of(agent)} has no weights, so it is saved as a table of its mixes, and {spec} is too large for "
                f"that: the file would hold up to {positions:.1e} positions. Give fewer cards, or keep it as code."
            )
    return positions


def _levels(agent: Agent, spec: Spec) -> InformationStates | StandingGraph | GameTree:
    never_decided = replace(spec, objective="points")
    return InformationStates(never_decided) if spec.hidden_bids else levels_for(agent, never_decided)


@contextmanager
def _checking(agent: Agent, spec: Spec, positions: int) -> Iterator[None]:
    """Refuse an agent whose answers a table wouldn't repeat, or that would be sent too many prompts."""
    prompts = PROMPTS_BY_DEFAULT if 2 * positions <= PROMPTS_BY_DEFAULT else 0  # Each is sent twice, as a check.
    meter = Meter(prompts, "Give fewer cards.", remembers=True)
    try:
        with meter.running(), checking_repeatability(agent, spec, in_any_batch=True):
            if dependency_of(agent) == "order" and not spec.hidden_bids:
                check_order_claim(agent, spec)
            yield
    except NotAFunctionError as error:
        raise WarError(
            f"{name_of(agent)} can't be saved as a table, since it gave two different answers for one position. Have "
            f"it return probabilities, from nothing but what it declares: depends_on = {dependency_of(agent)!r}."
        ) from error


def _by_number(levels: InformationStates, mixes: list[Array]) -> dict[int, Array]:
    """Each level's `(view, rank, deal)` mixes as a table's entries. Numbers that no game reaches get equal weights."""
    entries = {}
    for rounds, (codes, level) in enumerate(zip(levels.views, mixes, strict=True)):
        _, size, deals = level.shape
        entries[size] = np.ones((levels.number_count(rounds), 1, size), np.float32)
        entries[size].reshape(-1, deals, size)[codes] = level.swapaxes(1, 2)
    return entries
