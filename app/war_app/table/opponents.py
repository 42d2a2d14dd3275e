"""Who sits down by default, and what opponents are called in saves and at the table."""

from collections.abc import Sequence

from war_agents.naming.names import parse
from war_agents.trained.expert import has_expert
from war_env.bidding.spec import Spec
from war_env.typed_text import exists

# Copies of one deterministic agent would cancel each other's bids, so a larger table takes one of each.
_STAND_INS = ("stake", "random", "match", "one-up", "hoard", "highest", "lowest")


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
    return str(parse(name))


def short_name(source: str) -> str:
    """An agent's name without the folders above it."""
    return parse(source).short


def seat_names(sources: Sequence[str]) -> list[str]:
    """The opponents' names at the table."""
    return numbered([short_name(source) for source in sources])


def numbered(names: list[str]) -> list[str]:
    """`names`, with a number after each that occurs more than once."""
    return [
        f"{name} {names[: seat + 1].count(name)}" if names.count(name) > 1 else name for seat, name in enumerate(names)
    ]


def gone_note(sources: Sequence[str]) -> str:
    """What to say of a save whose agent's file has gone; empty if none has."""
    gone = (name.path for name in map(parse, sources) if name.file and not exists(name.file))
    path = next(gone, None)
    return f"Its agent's file, {path}, has gone. Put it back to go on with that game." if path else ""
