"""Line-ups: `A+B` seats agents together, and commas separate the line-ups of several matches."""

from collections.abc import Callable, Sequence
from itertools import cycle, islice
from os.path import exists
from pathlib import Path
from typing import Any, NamedTuple

from war_agents.bots.heuristics import HEURISTICS
from war_agents.bots.population import population_for
from war_agents.loading.agents import AgentLike, label, load
from war_agents.loading.names import WHOLE_POPULATION, AgentName, parse
from war_agents.loading.user_code import built, import_attribute
from war_env import Spec, WarError
from war_env._util.limits import MAX_NAME_LENGTH
from war_env.bidding.agent import Agent, prepared

LineupLike = AgentLike | Sequence[AgentLike]
_NO_OPPONENT = "No opponent was named. Name one, such as random."


class Seated(NamedTuple):
    """An agent, with its name in results. For a class that was given by name, `build` makes another instance ready."""

    name: str
    agent: Agent
    build: Callable[[Spec], Agent] | None = None

    def for_a_match(self, spec: Spec) -> Agent:
        """The agent for one seat of one match. A class is built afresh, so that no other match has left state in it."""
        return self.build(spec) if self.build else self.agent


def seated(given: AgentLike) -> Seated:
    """Load an agent."""
    name = parse(given) if isinstance(given, str) else None
    if name and name.kind in ("script", "module") and not name.counters:
        found = import_attribute(name)
        build = (lambda spec: prepared(built(found, name), spec)) if isinstance(found, type) else None
        return Seated(str(given), built(found, name), build)
    agent = load(given)
    return Seated(label(given, agent), agent)


def _split(text: str, separator: str, folder: Path = Path()) -> list[str]:
    """The names in `text`. The path of a file that is there may have the separator in it."""
    whole = parse(text, folder) if len(text) <= MAX_NAME_LENGTH else None
    if whole and whole.path and whole.file and (exists(whole.path) or exists(whole.file)):
        return [text]
    return [part.strip() for part in text.split(separator) if part.strip()]


def names_at(lineup: LineupLike, folder: Path = Path()) -> list[Any]:
    """The agents of one line-up, as they were given. Relative paths start from `folder`."""
    if isinstance(lineup, str):
        lineup = _split(lineup, "+", folder)
    names = list(lineup) if isinstance(lineup, Sequence) else [lineup]
    if not names:
        raise WarError(_NO_OPPONENT)
    return names


def lineups_in(against: LineupLike | Sequence[LineupLike]) -> list[list[Any]]:
    """The agents of each line-up, as they were given."""
    if isinstance(against, str):
        against = _split(against, ",")
    lineups = against if isinstance(against, Sequence) else [against]
    if not lineups:
        raise WarError(_NO_OPPONENT)
    return [names_at(lineup) for lineup in lineups]


def default_lineups(players: int) -> list[list[str]]:
    """Every heuristic, for two players. For more: `random` in every seat, and mixed line-ups of the heuristics.

    Copies of one deterministic agent would cancel each other's bids.
    """
    lineups = _mixed_lineups(list(HEURISTICS), players)
    return lineups if players == 2 else [["random"], *lineups]


def is_population(lineup: Sequence[Any], folder: Path = Path()) -> bool:
    """Whether a line-up, as it was given, is the one word that stands for all the bots."""
    whole = AgentName("built-in", WHOLE_POPULATION)
    return len(lineup) == 1 and isinstance(lineup[0], str) and parse(lineup[0], folder) == whole


def population_lineups(spec: Spec) -> list[list[Agent]]:
    """A line-up for each of the population's bots, with the next ones in any further seats."""
    return _mixed_lineups(list(population_for(spec).values()), spec.players)


def _mixed_lineups(agents: list[Any], players: int) -> list[list[Any]]:
    starts = range(len(agents) if players <= len(agents) else 1)
    return [list(islice(cycle(agents), start, start + players - 1)) for start in starts]


def load_lineups(lineups: Sequence[Sequence[AgentLike]]) -> list[list[Seated]]:
    """Load each line-up's agents; one that is named several times is loaded once."""
    loaded: dict[Any, Seated] = {}

    def seat(given: AgentLike) -> Seated:
        key = given if isinstance(given, str) else id(given)
        if key not in loaded:
            loaded[key] = seated(given)
        return loaded[key]

    return [[seat(given) for given in lineup] for lineup in lineups]


def fill_seats(lineup: Sequence[Seated], spec: Spec) -> list[Seated]:
    """An opponent for each other seat, ready to play. A short list is repeated."""
    if len(lineup) >= spec.players:
        raise WarError(
            f"{'+'.join(seat.name for seat in lineup)} is {len(lineup)} opponents, but the game has {spec.players} "
            f"players. Set --players {len(lineup) + 1}, or separate matches with commas."
        )
    for seat in lineup:
        prepared(seat.agent, spec)
    return list(islice(cycle(lineup), spec.players - 1))
