"""The agents that a server was started with. Requests pick among them by id, and can name nothing else."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from war_agents.bots.adaptive.agent import Adaptive
from war_agents.bots.adaptive.several_rivals import network_for
from war_agents.loading.agents import load, rules_of
from war_agents.loading.names import BUILT_IN, parse
from war_agents.networks.expert import has_expert
from war_agents.solvers.nash import Nash
from war_app.play.names import KNOWN, agent_name, gone_note, seat_names, source_of
from war_app.play.opponents import default_opponents
from war_app.play.solver import out_of_reach
from war_env import Spec
from war_env._util.errors import WarError, unknown
from war_env.bidding.agent import Agent, other_rule, prepared, spec_of


@dataclass(frozen=True)
class Opponent:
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
            return "No expert plays these rules."
        if self.source == "nash" and spec.players > 2:
            return "Perfect play exists only for two players: with more, no mix is safe against every table."
        if isinstance(self.agent, Adaptive) and spec.hidden_bids:
            return f"{self.name} needs open bids."
        if self.needs_solving(spec):
            reason = out_of_reach(spec)
            if reason:
                return f"{self.name} can't play here. {reason}"
        return ""

    def needs_solving(self, spec: Spec) -> bool:
        """Whether it can't bid until the game is solved."""
        return type(self.agent) is Nash or (isinstance(self.agent, Adaptive) and not network_for(spec))


class Roster:
    """The built-in agents, and those given to `war serve --against`.

    Attributes:
        given: The agents that it was started with.
        first_rules: The rules that the menu opens with.
    """

    def __init__(self, against: Iterable[str] = ()) -> None:
        typed_names = {source_of(name): name for name in map(agent_name, against)}  # by source
        users_sources = [source for source in typed_names if source not in KNOWN]

        self.entries: list[Opponent] = []
        for source, name in zip(users_sources, seat_names(users_sources), strict=True):
            number = len(self.entries) + 1
            agent = load(typed_names[source])
            self.entries.append(Opponent(f"own-{number}", source, agent, "Your agents", name, "Your own agent."))
        for entry in self.entries:
            spec = rules_of([entry.agent], {})
            if not entry.needs_solving(spec):
                prepared(entry.agent, spec)

        for source, known in KNOWN.items():
            self.entries.append(Opponent(source, source, BUILT_IN[source], known.group, known.name, known.about))

        self._by_source = {entry.source: entry for entry in self.entries}
        self.given = [self._by_source[source] for source in typed_names]
        first_agents = [self.given[0].agent] if self.given else []
        self.first_rules = replace(rules_of(first_agents, {}), objective="win")

    def defaults(self, spec: Spec, watch: bool = False) -> list[str]:
        """The ids that the menu suggests for the agents' seats: the given agents first, where they fit."""
        fitting = [entry.id for entry in self.given if not entry.refusal(spec)]
        suggested = [*fitting, *default_opponents(spec), "expert" if has_expert(spec) else "random"]
        seats = spec.players if watch else spec.players - 1
        return suggested[:seats]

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
        if any(source not in self._by_source for source in sources):
            return None
        return [self._by_source[source].id for source in sources]

    def obstacle(self, sources: Sequence[str], spec: Spec) -> str:
        """Why a save's opponents can't sit down here; empty if they can. Nothing is loaded for a save."""
        for source in sources:
            if source not in self._by_source:
                return gone_note([source]) or (
                    f"This server wasn't started with {parse(source).short}. Restart it with "
                    f"`war serve --against {source}`, or go on in `war play`."
                )
            if refusal := self._by_source[source].refusal(spec):
                return refusal
        return ""

    def awaiting_a_solve(self, sources: Sequence[str], spec: Spec) -> list[str]:
        """Those of a save's opponents that can't bid until the game is solved."""
        on_offer = [self._by_source[source] for source in sources if source in self._by_source]
        return [entry.source for entry in on_offer if entry.needs_solving(spec)]

    def agents(self, sources: Sequence[str], spec: Spec) -> list[Agent]:
        """A save's opponents, ready to play."""
        if obstacle := self.obstacle(sources, spec):
            raise WarError(obstacle)
        return [prepared(self._by_source[source].agent, spec) for source in sources]
