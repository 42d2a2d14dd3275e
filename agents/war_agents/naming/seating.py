"""Who sits at a table: `A+B` seats agents together, and commas separate tables."""

from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path
from typing import Any, NamedTuple

from war_agents.heuristics import HEURISTICS
from war_agents.naming.loading import AgentLike, label, load
from war_agents.naming.names import parse
from war_env.bidding.agent import Agent, prepared
from war_env.bidding.spec import Spec
from war_env.errors import WarError
from war_env.limits import MAX_NAME_LENGTH
from war_env.typed_text import exists

TableLike = AgentLike | Sequence[AgentLike]


class Seated(NamedTuple):
    """An agent, with its name in results."""

    name: str
    agent: Agent


def _split(text: str, separator: str, folder: Path = Path()) -> list[str]:
    """The names in `text`. The path of a file that is there may have the separator in it."""
    whole = parse(text, folder) if len(text) <= MAX_NAME_LENGTH else None
    if whole and whole.path and whole.file and (exists(whole.path) or exists(whole.file)):
        return [text]
    return [part.strip() for part in text.split(separator) if part.strip()]


def names_at(table: TableLike, folder: Path = Path()) -> list[Any]:
    """The agents of one table, as they were given. Relative paths start from `folder`."""
    if isinstance(table, str):
        table = _split(table, "+", folder)
    names = list(table) if isinstance(table, Sequence) else [table]
    if not names:
        raise WarError("No opponent was named. Name one, such as random.")
    return names


def tables_in(against: TableLike | Sequence[TableLike]) -> list[list[Any]]:
    """The agents of each table, as they were given."""
    tables = (
        _split(against, ",") if isinstance(against, str) else against if isinstance(against, Sequence) else [against]
    )
    return [names_at(table) for table in tables or [""]]


def default_tables(players: int) -> list[list[str]]:
    """Every heuristic, for two players. For more: a table of `random`, and mixed tables of the heuristics.

    Copies of one deterministic agent would cancel each other's bids.
    """
    names = list(HEURISTICS)
    if players == 2:
        return [[name] for name in names]
    starts = range(len(names) if players <= len(names) else 1)
    return [["random"], *(list(islice(cycle(names), start, start + players - 1)) for start in starts)]


def load_tables(tables: Sequence[Sequence[AgentLike]]) -> list[list[Seated]]:
    """Load each table's agents; one that is named several times is loaded once."""
    loaded: dict[Any, Seated] = {}

    def seat(given: AgentLike) -> Seated:
        key = given if isinstance(given, str) else id(given)
        if key not in loaded:
            agent = load(given)
            loaded[key] = Seated(label(given, agent), agent)
        return loaded[key]

    return [[seat(given) for given in table] for table in tables]


def fill_seats(table: Sequence[Seated], spec: Spec) -> list[Seated]:
    """An opponent for each other seat, ready to play. A short list is repeated."""
    if len(table) >= spec.players:
        raise WarError(
            f"{'+'.join(seat.name for seat in table)} is {len(table)} opponents, but the game has {spec.players} "
            f"players. Set --players {len(table) + 1}, or separate matches with commas."
        )
    for seat in table:
        prepared(seat.agent, spec)
    return list(islice(cycle(table), spec.players - 1))
