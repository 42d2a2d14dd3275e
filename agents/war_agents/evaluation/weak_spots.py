"""The likely positions in which an agent loses most to its counter."""

from typing import Any

import numpy as np

from war_agents.solvers.lookahead import good_play_values
from war_agents.solvers.nash import Nash
from war_agents.solvers.one_round.grouping import without_repeats
from war_agents.solvers.one_round.matrix_game import solve_all
from war_agents.solvers.one_round.payoffs import payoffs
from war_agents.solvers.one_round.ranks import cards_by_rank, mixes_by_rank
from war_agents.solvers.one_round.value_agent import equilibrium_mixes
from war_agents.solvers.response import ExactResponse, Losses, Response
from war_env import BiddingBatch
from war_env._util import progress
from war_env._util.arrays import Array
from war_env.bidding.agent import ask, dependency_of
from war_env.bidding.bits import to_cards
from war_env.bidding.fields import replace_unchecked
from war_env.bidding.players import each_round, in_seats
from war_env.bidding.positions import Positions, known_hands, past_of
from war_env.bidding.rules import prizes_in

_GAMES = 2000
_SHOWN = 5
_NEGLIGIBLE = 5e-5  # Less is 0 to four places.


@progress.waiting("looking for weak spots")
def weak_spots(counter: Response, seed: int) -> list[dict[str, Any]]:
    """The positions with the largest product of frequency and loss, in sampled games against `counter`.

    The loss is what the agent's mix gives up against the counter's bid, compared with perfect play.
    """
    agent, spec = counter.agent, counter.spec
    games, values, spots = BiddingBatch(spec, _GAMES, seed, illegal="raise"), good_play_values(agent, spec), []
    for actions in each_round(games, in_seats([agent, counter])):
        positions, replies = games.positions(0, history=dependency_of(agent) == "history"), actions[:, 1]
        matrices = payoffs(positions, values)
        reply_ranks = np.bitwise_count(positions.hands[:, 1] & ((1 << replies) - 1))
        against_reply, mixes = matrices[np.arange(len(positions)), :, reply_ranks], ask(agent, positions)
        gets = (mixes_by_rank(positions, mixes)[:, : matrices.shape[1]] * against_reply).sum(axis=1)
        better = equilibrium_mixes(positions, values, Nash.optimism)
        spots += _spots(Losses(positions, 1 / _GAMES, solve_all(matrices)[0] - gets), mixes, better, replies)
    return _worst(spots)


def weak_spots_among_copies(response: ExactResponse, seed: int) -> list[dict[str, Any]]:
    """The same with more seats or hidden bids, where the loss is beside the best response's bid."""
    spots = []
    for found in response.losses(_GAMES, seed):
        positions, mixes = found.positions, ask(response.agent, found.positions)
        best = response.bid_values(positions).argmax(axis=1)
        replies = cards_by_rank(response.spec.cards)[positions.hands[:, 0], best]
        spots += _spots(found, mixes, mixes[:, :0], replies)
    return _worst(spots)


def _spots(found: Losses, mixes: Array, better: Array, replies: Array) -> list[dict[str, Any]]:
    """One entry for each position with a loss. Scores that differ by a constant make one position."""
    positions, frequency, losses = found
    hands, leads = known_hands(positions), positions.scores - positions.scores[:, :1]
    rows = np.flatnonzero(losses > _NEGLIGIBLE)
    copies = without_repeats(replace_unchecked(positions, scores=leads)[rows])[1]
    _, firsts, visits = np.unique(copies, return_index=True, return_counts=True)
    return [
        {
            "hand": to_cards(hands[row, 0]),
            "opponent_hand": to_cards(hands[row, 1]),
            "opponent_hands": [to_cards(hand) for hand in hands[row, 1:]],
            "prize": int(positions.prize[row]),
            "deck": prizes_in(positions.spec, positions.deck[row]),
            "carry": int(positions.carry[row]),
            "lead": int(-leads[row, 1:].max()),
            "scores": positions.scores[row].tolist(),
            "frequency": round(count * frequency, 12),
            "loss": total / count,
            "mix": mixes[row].tolist(),
            "equilibrium_mix": better[row].tolist(),
            "reply": int(replies[row]) + 1,
            **_seen_so_far(positions, row),
        }
        for row, count, total in zip(
            rows[firsts], visits.tolist(), np.bincount(copies, losses[rows]).tolist(), strict=True
        )
    ]


def _seen_so_far(positions: Positions, row: int) -> dict[str, list[int]]:
    """With hidden bids, the past rounds are part of the position."""
    if positions.past_takers is None:
        return {}
    prizes, bids = past_of(positions)
    past = {"past_prizes": prizes, "past_bids": bids[..., 0], "past_takers": positions.past_takers}
    return {name: each[row, : np.count_nonzero(prizes[row])].tolist() for name, each in past.items()}


def _worst(spots: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return sorted(spots, key=lambda spot: -spot["frequency"] * spot["loss"])[:_SHOWN]
