"""The table of what an agent gets, in every standing of a two-player game, against the best response to it."""

import hashlib
from functools import partial

import numpy as np

import war_env
from war_agents.solvers.agent_checks import check_tabulated_values
from war_agents.solvers.cache import cached, keep_newest, table_path
from war_agents.solvers.costs import Cost, cost_of
from war_agents.solvers.one_round import matrix_game
from war_agents.solvers.one_round.payoffs import payoffs
from war_agents.solvers.one_round.ranks import asked_by_rank, cards_by_rank
from war_agents.solvers.one_round.standings import before_the_deal
from war_agents.solvers.one_round.value_agent import ValueAgent, optimism_of, values_of
from war_agents.solvers.response import ExactResponse
from war_agents.solvers.two_seats import kernels
from war_agents.solvers.two_seats.hands import HandDetail
from war_agents.solvers.two_seats.induction import QUERIES_AT_ONCE, RowFiller, fill_table, links_of, tabulated
from war_agents.solvers.two_seats.layout import Layout, ValueTable, mirrored_layout
from war_env._util.arrays import Array
from war_env.bidding.agent import Agent, ask, dependency_of, is_thread_safe
from war_env.bidding.fields import replace_unchecked
from war_env.bidding.positions import Positions, from_seat
from war_env.bidding.spec import Spec, packed

_TABLES_KEPT = 3


class TwoSeatResponse(ExactResponse):
    """Against an agent that doesn't depend on the history. Tables that take minutes are cached, for our own agents."""

    _table: ValueTable  # what the agent gets

    def __init__(self, agent: Agent, spec: Spec) -> None:
        super().__init__(agent, spec)
        self._asks_for_mixes = not _offers_values(agent, spec)
        by_order = dependency_of(agent) == "order"
        detail = HandDetail.ORDER if by_order else HandDetail.FACES
        # A mix may depend on both scores, and a value only on the lead.
        self._layout = Layout(spec, detail, keeps_scores=self._asks_for_mixes)
        self.positions = self._layout.positions

        if isinstance(agent, ValueAgent) and self._asks_for_mixes:
            measure = "lookaheads"
        elif by_order:
            measure = "positions_by_order"
        else:
            measure = "positions_by_faces"
        pairs = sum(level.pairs for level in self._layout.levels)
        self.cost = cost_of(self._layout.bytes, pairs_of_hands=pairs, **{measure: self.positions})

    def solve(self) -> None:
        """Work it out, or read it from the cache."""
        # A user's subclass or wrapper may show the fingerprint of an agent that it doesn't play like.
        is_ours = type(self.agent).__module__.startswith("war_agents.")
        fingerprint = getattr(self.agent, "fingerprint", None) if is_ours else None
        if self.cost < Cost.MINUTES or fingerprint is None:
            super().solve()
            return

        def computed() -> Array:
            ExactResponse.solve(self)
            return self._table.values

        optimism = getattr(self.agent, "optimism", "")
        digest = hashlib.sha256(f"{war_env.__version__} {fingerprint} {optimism}".encode())
        path = table_path(f"counter-{digest.hexdigest()[:16]}", self.spec)
        self._table = ValueTable(self._layout, cached(path, self._layout.length, computed))
        keep_newest("counter", _TABLES_KEPT)

    def _compute(self, description: str) -> None:
        if self._asks_for_mixes:
            filler_for = partial(_against_mixes, self.agent, self._layout)
            threaded = is_thread_safe(self.agent)
        else:
            filler_for = partial(_against_values, self.agent, self._layout)
            threaded = True  # The threads read a table of its values, and never ask the agent.
        self._table = ValueTable(self._layout, fill_table(self._layout, filler_for, description, threaded))

    def _first_value(self) -> float:
        return float(-self._table(before_the_deal(self.spec))[0])

    def _values_of_round(self, positions: Positions) -> Array:
        agent_positions = from_seat(positions, 1)
        mixes = asked_by_rank(self.agent, agent_positions)
        matrices = payoffs(agent_positions, self._table)
        return np.asarray(-np.einsum("ni,nij->nj", mixes, matrices))


def _offers_values(agent: Agent, spec: Spec) -> bool:
    """Whether the agent's mixes follow from a table of its values."""
    if not isinstance(agent, ValueAgent) or type(agent).__call__ is not ValueAgent.__call__:
        return False
    return agent.rules_for(spec) == spec and dependency_of(agent) == "order"


def _against_mixes(agent: Agent, layout: Layout, size: int, values_below: Array) -> RowFiller:
    """Ask the agent for its mix in each position where that can matter."""
    level = layout.levels[size]
    rounds = layout.rounds(size)
    below = layout.levels[size - 1].rows(values_below)
    positions = level.score_states.positions()
    round_of_position = rounds.of_state.ravel()
    choices = rounds.of_state.shape[1]

    def fill(pair: int, out: Array) -> None:
        links, _, _ = links_of(level, pair, below)
        by_round = np.empty(rounds.counts[level.hands.ties[pair]])
        kernels.settle_rounds(links, below.values, rounds, size, by_round)
        by_position = by_round.take(round_of_position[: len(out) * choices])

        open_rows = np.flatnonzero(np.isnan(by_position))
        hands = level.hands.pairs[pair]
        agent_cards = cards_by_rank(layout.spec.cards)[hands[0], :size]
        for start in range(0, len(open_rows), QUERIES_AT_ONCE):
            rows = open_rows[start : start + QUERIES_AT_ONCE]
            queries = replace_unchecked(positions[rows], hands=np.tile(hands, (len(rows), 1)))
            by_rank = ask(agent, queries).take(agent_cards, axis=1)
            worst_cases = np.empty(len(rows))
            kernels.reply_to_mixes(links, below.values, rounds, size, round_of_position[rows], by_rank, worst_cases)
            by_position[rows] = worst_cases

        out[:] = by_position.reshape(-1, choices) @ np.full(choices, 1 / choices)

    return fill


def _against_values(agent: Agent, layout: Layout, size: int, values_below: Array) -> RowFiller:
    """Tabulate the agent's values one round on, and derive its mixes from that table as it would."""
    assert isinstance(agent, ValueAgent)
    rules = packed(layout.spec)
    level = layout.levels[size]
    rounds = layout.rounds(size)
    below = layout.levels[size - 1].rows(values_below)

    agent_level = mirrored_layout(layout.spec).levels[size - 1]
    # They stay float64: rounding would change which of several equilibria the agent seems to choose.
    agent_values = tabulated(agent_level, values_of(agent), is_thread_safe(agent), np.float64)
    optimism = optimism_of(agent)
    check_tabulated_values(agent, layout.spec, size, partial(agent_level.look_up, agent_values))
    agent_below = agent_level.rows(agent_values)

    def fill(pair: int, out: Array) -> None:
        links, _, _ = links_of(level, pair, below)
        agent_links, _, _ = links_of(level, pair, agent_below)
        by_round = np.empty(rounds.counts[level.hands.ties[pair]])
        kernels.settle_rounds(links, below.values, rounds, size, by_round)
        tables = (links, below.values, agent_links, agent_below.values)
        kernels.reply_to_values(rules, tables, rounds, size, optimism, matrix_game.workspace(), by_round)
        kernels.average_over_prizes(by_round, rounds.of_state, out)

    return fill
