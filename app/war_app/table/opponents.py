"""Who sits down by default, and what opponents are called in saves and at the table."""

from collections.abc import Sequence
from pathlib import Path

from war_agents.naming.loading import anchored, exists
from war_agents.trained.agent_file import AGENT_FILE
from war_agents.trained.expert import has_expert
from war_env.bidding.spec import Spec

# Copies of one deterministic agent would cancel each other's bids, so a larger table takes one of each.
_STAND_INS = ("stake", "random", "match", "one-up", "hoard", "highest", "lowest")
_PREFIXES = ("counter:", "sb3:")


def default_opponents(spec: Spec) -> tuple[str, ...]:
    """`expert` in every other seat where one is bundled, and otherwise heuristics."""
    seats = spec.players - 1
    return ("expert",) * seats if has_expert(spec) else _STAND_INS[:seats]


def stand_in_note(spec: Spec) -> str:
    """Why the default opponents aren't experts; empty if they are."""
    if has_expert(spec):
        return ""
    names = default_opponents(spec)
    who = f"the heuristic {names[0]}" if len(names) == 1 else f"a mixed table of heuristics: {', '.join(names)}"
    return f"No expert is bundled for these rules, so you play {who}."


def source_of(name: str) -> str:
    """An agent's name as a save keeps it, which finds the same agent from any folder."""
    return anchored(name, Path.cwd())


def short_name(source: str) -> str:
    """An agent's name without the folders above it."""
    for prefix in _PREFIXES:
        if source.startswith(prefix):
            return prefix + short_name(source.removeprefix(prefix))
    path = Path(source)
    return (path.parent.name if path.name == AGENT_FILE else path.name) or source


def seat_names(sources: Sequence[str]) -> list[str]:
    """The opponents' names at the table."""
    return numbered([short_name(source) for source in sources])


def numbered(names: list[str]) -> list[str]:
    """`names`, with a number after each that occurs more than once."""
    return [
        f"{name} {names[: seat + 1].count(name)}" if names.count(name) > 1 else name for seat, name in enumerate(names)
    ]


def missing_file(source: str) -> str | None:
    """The path that `source` loads its agent from, if nothing is there."""
    while source.startswith(_PREFIXES):
        source = source.partition(":")[2]
    script, _, _ = source.rpartition(":")
    path = script if script.endswith(".py") else source
    return path if Path(path).is_absolute() and not exists(path) else None


def gone_note(sources: Sequence[str]) -> str:
    """What to say of a save whose agent's file has gone; empty if none has."""
    path = next(filter(None, map(missing_file, sources)), None)
    return f"Its agent's file, {path}, has gone. Put it back to go on with that game." if path else ""
