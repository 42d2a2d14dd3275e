"""The table of what an agent gets, in every standing of a two-player game, against the best response to it."""

import hashlib
from functools import partial

import numpy as np

import war_env
from war_agents import progress
from war_agents.exact import kernels
from war_agents.exact.agent_checks import check_order_claim, check_tabulated_values, checking_repeatability
from war_agents.exact.cache import cached, keep_newest, table_path
from war_agents.exact.feasibility import fits
from war_agents.exact.hands import HandDetail
from war_agents.exact.induction import QUERIES_AT_ONCE, RowFiller, fill_table, links_of, tabulated
from war_agents.exact.layout import Layout, ValueTable, mirrored_layout
from war_agents.lookahead import matrix_game
from war_agents.lookahead.ranks import cards_by_rank
from war_agents.lookahead.value_agent import ValueAgent, optimism_of, values_of
from war_env.arrays import Array
from war_env.bidding.agent import Agent, ask, dependency_of, is_thread_safe, name_of
from war_env.bidding.fields import altered
from war_env.bidding.spec import Spec, packed

# The most positions to go through: a little over those of 10-card Tactic by order, or 8-card by faces.
_MOST_POSITIONS = {HandDetail.ORDER: 1_500_000_000, HandDetail.FACES: 400_000_000}
_MOST_PAIRS = 1_000_000
# A value agent for another objective has no table to offer, and each of its answers costs a look ahead.
_MOST_LOOKAHEADS = 30_000_000
_TAKES_MINUTES = 100_000_000  # positions
_COUNTERS_KEPT = 3


def _offers_values(agent: Agent, spec: Spec) -> bool:
    """Whether the agent's mixes follow from a table of its values."""
    if not isinstance(agent, ValueAgent) or type(agent).__call__ is not ValueAgent.__call__:
        return False
    return agent.rules_for(spec) == spec and dependency_of(agent) == "order"


def response_layout(agent: Agent, spec: Spec) -> Layout | None:
    """The standings that the best response to `agent` must tell apart; None if they are too many."""
    detail = HandDetail.ORDER if dependency_of(agent) == "order" else HandDetail.FACES
    layout = Layout(spec, detail, keeps_scores=not _offers_values(agent, spec))
    slow = isinstance(agent, ValueAgent) and not _offers_values(agent, spec)
    too_many = layout.positions > (_MOST_LOOKAHEADS if slow else _MOST_POSITIONS[detail])
    return None if too_many or sum(level.pairs for level in layout.levels) > _MOST_PAIRS or not fits(layout) else layout


def best_response(agent: Agent, layout: Layout) -> ValueTable:
    """What `agent` gets against its best response. Tables that take minutes are cached, for our own agents."""
    # A user's subclass or wrapper may show the fingerprint of an agent that it doesn't play like.
    fingerprint = getattr(agent, "fingerprint", None) if type(agent).__module__.startswith("war_agents.") else None
    if layout.positions < _TAKES_MINUTES or fingerprint is None:
        return ValueTable(layout, _computed(agent, layout))
    digest = hashlib.sha256(
        f"{war_env.__version__} {fingerprint} {getattr(agent, 'optimism', '')}".encode()
    ).hexdigest()[:16]
    values = cached(table_path(f"counter-{digest}", layout.spec), layout.length, partial(_computed, agent, layout))
    keep_newest("counter", _COUNTERS_KEPT)
    return ValueTable(layout, values)


def _computed(agent: Agent, layout: Layout) -> Array:
    against = _against_values if _offers_values(agent, layout.spec) else _against_answers
    # An agent's values are compared with their table, which was asked for in other batches.
    with checking_repeatability(agent, layout.spec, in_any_batch=against is _against_answers):
        if against is _against_answers and dependency_of(agent) == "order":
            check_order_claim(agent, layout.spec)
        if layout.positions >= _TAKES_MINUTES:
            progress.note(
                f"The exact best response to {name_of(agent)} covers {layout.positions:,} positions and takes minutes. "
                "`war exploit --quick` gives a lower bound instead."
            )
        description = f"Finding the best response to {name_of(agent)}"
        threaded = is_thread_safe(agent) or against is _against_values
        return fill_table(layout, partial(against, agent, layout), description, threaded)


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
            mixes = ask(agent, altered(positions[rows], hands=np.tile(hands, (len(rows), 1))))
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
        kernels.reply_to_values(rules, *tables, rounds, size, optimism, matrix_game.workspace(), by_round)
        kernels.average_over_prizes(by_round, rounds.of_state, out)

    return fill
