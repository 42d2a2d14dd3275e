"""The likely positions in which an agent loses most to its counter."""

from collections import defaultdict
from typing import Any

import numpy as np

from war_agents.exact.equilibrium import Nash
from war_agents.lookahead.matrix_game import solve_all
from war_agents.lookahead.one_round import payoffs
from war_agents.lookahead.ranks import mixes_by_rank
from war_agents.lookahead.standings import Values
from war_agents.lookahead.value_agent import equilibrium_mixes
from war_agents.responses.counter import Counter, quick_values
from war_env.bidding.agent import Agent, ask, dependency_of
from war_env.bidding.batch import BiddingBatch
from war_env.bidding.bits import to_cards
from war_env.bidding.positions import Positions
from war_env.bidding.rules import prizes_in
from war_env.bidding.spec import Spec

_GAMES = 2000
_SHOWN = 5
_NEGLIGIBLE = 1e-5


def weak_spots(agent: Agent, counter: Counter, spec: Spec, seed: int) -> list[dict[str, Any]]:
    """The positions with the largest product of frequency and loss, in sampled games against `counter`.

    The loss is what the agent's mix gives up against the counter's bid, compared with perfect play.
    """
    games, values = BiddingBatch(spec, _GAMES, seed, illegal="raise"), quick_values(agent, spec)
    spots: list[dict[str, Any]] = []
    for size in range(spec.cards, 0, -1):
        positions = games.positions(0, history=dependency_of(agent) == "history")
        actions = np.column_stack([games._act(agent, 0), games._act(counter, 1)])
        spots += _spots_of_round(agent, positions, actions[:, 1].tolist(), size, values)
        games.step(actions, seats=0)
    return sorted(spots, key=lambda spot: -spot["frequency"] * spot["loss"])[:_SHOWN]


def _spots_of_round(
    agent: Agent, positions: Positions, replies: list[int], size: int, values: Values
) -> list[dict[str, Any]]:
    mixes, matrices = ask(agent, positions), payoffs(positions, values)
    perfect, better = solve_all(matrices)[0], equilibrium_mixes(positions, values, Nash.optimism)
    reply_ranks = np.bitwise_count(positions.hands[:, 1] & ((1 << np.array(replies)) - 1))
    against_reply = matrices[np.arange(len(positions)), :, reply_ranks]
    losses = perfect - (mixes_by_rank(positions, mixes)[:, :size] * against_reply).sum(axis=1)
    fields = np.column_stack([positions.hands, positions.deck, positions.prize, positions.carry, positions.lead])
    visits = defaultdict(list)
    for row in np.flatnonzero(losses > _NEGLIGIBLE):
        visits[*fields[row].tolist()].append(row)
    return [
        {
            "hand": to_cards(own),
            "opponent_hand": to_cards(other),
            "prize": prize,
            "deck": prizes_in(positions.spec, deck),
            "carry": carry,
            "lead": lead,
            "frequency": len(rows) / len(positions),
            "loss": float(losses[rows].mean()),
            "mix": mixes[rows[0]].tolist(),
            "equilibrium_mix": better[rows[0]].tolist(),
            "reply": replies[rows[0]] + 1,
        }
        for (own, other, deck, prize, carry, lead), rows in visits.items()
    ]
