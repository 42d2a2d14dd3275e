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
        # An agent that offers values is checked against their table, which was asked for in other batches.
        self._checks_mixes, by_order = not _offers_values(agent, spec), dependency_of(agent) == "order"
        self._layout = layout = Layout(spec, HandDetail.ORDER if by_order else HandDetail.FACES, self._checks_mixes)
        measure = "positions_by_order" if by_order else "positions_by_faces"
        if isinstance(agent, ValueAgent) and self._checks_mixes:
            measure = "lookaheads"
        self.positions, pairs = layout.positions, sum(level.pairs for level in layout.levels)
        self.cost = cost_of(layout.bytes, pairs_of_hands=pairs, **{measure: layout.positions})

    def solve(self) -> None:
        """Work it out, or read it from the cache."""
        agent, layout = self.agent, self._layout
        # A user's subclass or wrapper may show the fingerprint of an agent that it doesn't play like.
        fingerprint = getattr(agent, "fingerprint", None) if type(agent).__module__.startswith("war_agents.") else None
        if self.cost < Cost.MINUTES or fingerprint is None:
            return super().solve()

        def computed() -> Array:
            ExactResponse.solve(self)
            return self._table.values

        digest = hashlib.sha256(f"{war_env.__version__} {fingerprint} {getattr(agent, 'optimism', '')}".encode())
        path = table_path(f"counter-{digest.hexdigest()[:16]}", self.spec)
        self._table = ValueTable(layout, cached(path, layout.length, computed))
        keep_newest("counter", _TABLES_KEPT)

    def _compute(self, description: str) -> None:
        filler = partial(_against_answers if self._checks_mixes else _against_values, self.agent, self._layout)
        threaded = is_thread_safe(self.agent) or not self._checks_mixes
        self._table = ValueTable(self._layout, fill_table(self._layout, filler, description, threaded))

    def _first_value(self) -> float:
        return float(-self._table(before_the_deal(self.spec))[0])

    def _values_of_round(self, positions: Positions) -> Array:
        theirs = from_seat(positions, 1)
        return np.asarray(-np.einsum("ni,nij->nj", asked_by_rank(self.agent, theirs), payoffs(theirs, self._table)))


def _offers_values(agent: Agent, spec: Spec) -> bool:
    """Whether the agent's mixes follow from a table of its values."""
    if not isinstance(agent, ValueAgent) or type(agent).__call__ is not ValueAgent.__call__:
        return False
    return agent.rules_for(spec) == spec and dependency_of(agent) == "order"


def _against_answers(agent: Agent, layout: Layout, size: int, values_below: Array) -> RowFiller:
    """Ask the agent at each position where its answer can matter."""
    level, next_level = layout.levels[size], layout.levels[size - 1]
    rounds, below = level.score_states.rounds(next_level.score_states), next_level.rows(values_below)
    positions, round_of = level.score_states.positions(), rounds.of_state.ravel()
    choices = rounds.of_state.shape[1]

    def fill(pair: int, out: Array) -> None:
        links, _, _ = links_of(level, pair, below)
        by_round = np.empty(rounds.counts[level.hands.ties[pair]])
        kernels.settle_rounds(links, below.values, rounds, size, by_round)
        by_position = by_round.take(round_of[: len(out) * choices])
        open_rows = np.flatnonzero(np.isnan(by_position))
        hands = level.hands.pairs[pair]
        own_cards = cards_by_rank(layout.spec.cards)[hands[0], :size]
        for start in range(0, len(open_rows), QUERIES_AT_ONCE):
            rows = open_rows[start : start + QUERIES_AT_ONCE]
            mixes = ask(agent, replace_unchecked(positions[rows], hands=np.tile(hands, (len(rows), 1))))
            found = np.empty(len(rows))
            kernels.reply_to_mixes(links, below.values, rounds, size, round_of[rows], mixes.take(own_cards, 1), found)
            by_position[rows] = found
        out[:] = by_position.reshape(-1, choices) @ np.full(choices, 1 / choices)

    return fill


def _against_values(agent: Agent, layout: Layout, size: int, values_below: Array) -> RowFiller:
    """Tabulate the agent's values one round on, and derive its mixes from that table as it would."""
    assert isinstance(agent, ValueAgent)
    level, next_level = layout.levels[size], layout.levels[size - 1]
    rounds, below = level.score_states.rounds(next_level.score_states), next_level.rows(values_below)
    own_level = mirrored_layout(layout.spec).levels[size - 1]
    # Rounding these to float32 would break ties between equilibria otherwise than the agent does.
    own_values, optimism = tabulated(own_level, values_of(agent), is_thread_safe(agent), np.float64), optimism_of(agent)
    check_tabulated_values(agent, layout.spec, size, partial(own_level.look_up, own_values))
    own_below, rules = own_level.rows(own_values), packed(layout.spec)

    def fill(pair: int, out: Array) -> None:
        links, own_links = links_of(level, pair, below)[0], links_of(level, pair, own_below)[0]
        by_round = np.empty(rounds.counts[level.hands.ties[pair]])
        kernels.settle_rounds(links, below.values, rounds, size, by_round)
        tables = (links, below.values, own_links, own_below.values)
        kernels.reply_to_values(rules, tables, rounds, size, optimism, matrix_game.workspace(), by_round)
        kernels.average_over_prizes(by_round, rounds.of_state, out)

    return fill
