"""The agents that a server was started with. Requests pick among them by id, and can name nothing else."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from war_agents.naming.loading import load, rules_of
from war_agents.naming.names import BUILT_IN
from war_agents.trained.expert import has_expert
from war_app.table.opponents import default_opponents, gone_note, numbered, short_name, source_of
from war_app.table.solver import out_of_reach
from war_env.bidding.agent import Agent, other_rule, prepared, spec_of
from war_env.bidding.spec import Spec
from war_env.errors import WarError, unknown

# Each built-in agent's name at the table, and how it plays.
_LADDER = {
    "random": ("Easy", "Bids any card, at random."),
    "stake": ("Medium", "Bids high for high stakes and low for low ones."),
    "expert": ("Expert", "Mixes its bids, and is hard to read."),
    "nash": ("Perfect", "The exact equilibrium: nobody beats it in the long run."),
}
_HABITS = {
    "match": ("Match", "Bids the prize's value."),
    "one-up": ("One-up", "Bids just above the prize's value."),
    "hoard": ("Hoard", "Bids its highest card for a large stake, and otherwise its lowest."),
    "highest": ("Highest", "Always bids its highest card."),
    "lowest": ("Lowest", "Always bids its lowest card."),
}


@dataclass(frozen=True)
class Entry:
    """An opponent on offer. `source` is its name in saves, and stays on the server."""

    id: str
    source: str
    agent: Agent
    group: str
    name: str
    about: str

    def refusal(self, spec: Spec) -> str:
        """Why it can't play `spec`; empty if it can."""
        if other_rule(self.agent, spec):
            return f"{self.name} plays only {spec_of(self.agent)}."
        if self.source == "expert" and not has_expert(spec):
            return "No expert is bundled for these rules."
        return out_of_reach(spec) if self.source == "nash" else ""


def display_names(sources: Sequence[str]) -> list[str]:
    """What the page calls these opponents."""
    known = _LADDER | _HABITS
    return numbered([known[source][0] if source in known else short_name(source) for source in sources])


class Roster:
    """The built-in agents, and those given to `war serve --against`.

    Attributes:
        first_rules: The rules that the menu opens with.
    """

    def __init__(self, against: Iterable[str] = ()) -> None:
        given = {source_of(name): name for name in against}
        own = [source for source in given if source not in BUILT_IN]
        self.entries = [
            Entry(f"own-{number}", source, load(given[source]), "Your agents", name, "Your own agent.")
            for number, (source, name) in enumerate(zip(own, display_names(own), strict=True), start=1)
        ]
        for entry in self.entries:
            prepared(entry.agent, rules_of([entry.agent], {}))
        for group, agents in (("Easy to perfect", _LADDER), ("Creatures of habit", _HABITS)):
            self.entries += [Entry(name, name, BUILT_IN[name], group, *agents[name]) for name in agents]
        self._by_source = {entry.source: entry for entry in self.entries}
        self._preferred = [self._by_source[source] for source in given]
        self.first_rules = replace(rules_of([entry.agent for entry in self._preferred[:1]], {}), objective="win")

    def defaults(self, spec: Spec) -> list[str]:
        """The ids that the menu suggests for the other seats: the given agents first, where they fit."""
        fitting = [entry.id for entry in self._preferred if not entry.refusal(spec)]
        return [*fitting, *default_opponents(spec)][: spec.players - 1]

    def sources(self, ids: Sequence[str], spec: Spec) -> tuple[str, ...]:
        """The opponents that a request picked, as a save names them."""
        by_id = {entry.id: entry for entry in self.entries}
        for chosen in ids:
            if chosen not in by_id:
                raise unknown("opponent", chosen, by_id)
            if refusal := by_id[chosen].refusal(spec):
                raise WarError(f"{refusal} Choose another opponent, or other rules.")
        return tuple(by_id[chosen].source for chosen in ids)

    def ids(self, sources: Sequence[str]) -> list[str] | None:
        """The ids of a save's opponents, if all are on offer."""
        entries = [self._by_source[source] for source in sources if source in self._by_source]
        return [entry.id for entry in entries] if len(entries) == len(sources) else None

    def obstacle(self, sources: Sequence[str], spec: Spec) -> str:
        """Why a save's opponents can't sit down here; empty if they can. Nothing is loaded for a save."""
        for source in sources:
            if source not in self._by_source:
                return gone_note([source]) or (
                    f"This server wasn't started with {short_name(source)}. Restart it with "
                    f"`war serve --against {source}`, or go on in `war play`."
                )
            if refusal := self._by_source[source].refusal(spec):
                return refusal
        return ""

    def agents(self, sources: Sequence[str], spec: Spec) -> list[Agent]:
        """A save's opponents, ready to play."""
        if obstacle := self.obstacle(sources, spec):
            raise WarError(obstacle)
        return [prepared(self._by_source[source].agent, spec) for source in sources]
