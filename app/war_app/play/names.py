"""What opponents are called: in saves, and at the table in both the browser and the terminal."""

import re
from collections import Counter
from collections.abc import Sequence
from os.path import exists
from typing import NamedTuple

from war_agents.loading.names import looks_built_in, parse


class Known(NamedTuple):
    """A built-in agent, as the table presents it."""

    name: str
    group: str
    about: str


_EXTENSION = r"(?<=.)\.(safetensors|zip)$"
_LADDER = "Easy to perfect"
_HABITS = "Creatures of habit"
KNOWN = {
    "random": Known("Easy", _LADDER, "Bids any card, at random."),
    "stake": Known("Medium", _LADDER, "Bids high for high stakes and low for low ones."),
    "expert": Known("Expert", _LADDER, "Mixes its bids, and is hard to read."),
    "nash": Known("Perfect", _LADDER, "Makes no mistakes: nobody beats it in the long run."),
    "adaptive": Known("Adaptive", _LADDER, "Remembers you from game to game, and punishes your habits."),
    "match": Known("Match", _HABITS, "Bids the prize's value."),
    "one-up": Known("One-up", _HABITS, "Bids just above the prize's value."),
    "hoard": Known("Hoard", _HABITS, "Bids its highest card for a large stake, and otherwise its lowest."),
    "highest": Known("Highest", _HABITS, "Always bids its highest card."),
    "lowest": Known("Lowest", _HABITS, "Always bids its lowest card."),
}


def agent_name(typed: str) -> str:
    """The name that `war_agents.load` knows, for one that may be the table's, such as Easy."""
    if parse(typed).kind != "unknown":
        return typed
    by_table_name = {known.name.lower(): source for source, known in KNOWN.items()}
    return by_table_name.get(typed.lower(), typed)


def source_of(name: str) -> str:
    """An agent's name as a save keeps it, which finds the same agent from any folder."""
    return str(parse(name))


def seat_names(sources: Sequence[str]) -> list[str]:
    """The opponents' names at the table, with a number after each that occurs more than once."""
    short = {source: _table_name(source) for source in sources}
    agents_called = Counter(short.values())
    names = [_with_folder(source) if agents_called[short[source]] > 1 else short[source] for source in sources]

    numbered = []
    for seat, name in enumerate(names):
        if names.count(name) > 1 or name == "You":
            number = names[: seat + 1].count(name)
            numbered.append(f"{name} {number}")
        else:
            numbered.append(name)
    return numbered


def _table_name(source: str) -> str:
    if source in KNOWN:
        return KNOWN[source].name
    short = parse(source).short
    without_extension = re.sub(_EXTENSION, "", short)
    if looks_built_in(without_extension.removeprefix("counter:" * parse(source).counters)):
        return short
    return without_extension


def _with_folder(source: str) -> str:
    """The name of one of several agents whose files are called alike."""
    home = parse(source).home
    if home and home.parent.name:
        short = parse(source).short.replace("./", "")  # The folder's name already shows that it is a path.
        return f"{home.parent.name}/{re.sub(_EXTENSION, '', short)}"
    return _table_name(source)


def gone_note(sources: Sequence[str]) -> str:
    """What to say of a save whose agent's file has gone; empty if none has."""
    for source in sources:
        name = parse(source)
        if name.file and not exists(name.file):
            return f"Its agent's file, {name.path}, has gone. Put it back to go on with that game."
    return ""
