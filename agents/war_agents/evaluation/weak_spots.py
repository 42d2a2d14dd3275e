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
    agent = counter.agent
    games = BiddingBatch(counter.spec, _GAMES, seed, illegal="raise")
    values = good_play_values(agent, counter.spec)
    spots = []
    for actions in each_round(games, in_seats([agent, counter])):
        positions = games.positions(0, history=dependency_of(agent) == "history")
        matrices = payoffs(positions, values)  # (n, the agent's rank, the counter's rank)
        replies = actions[:, 1]
        reply_ranks = np.bitwise_count(positions.hands[:, 1] & ((1 << replies) - 1))
        against_the_reply = matrices[np.arange(len(positions)), :, reply_ranks]

        mixes = ask(agent, positions)
        expected = (mixes_by_rank(positions, mixes)[:, : matrices.shape[1]] * against_the_reply).sum(axis=1)
        losses = Losses(positions, 1 / _GAMES, solve_all(matrices)[0] - expected)
        spots += _spots(losses, mixes, equilibrium_mixes(positions, values, Nash.optimism), replies)
    return _worst(spots)


def weak_spots_among_copies(response: ExactResponse, seed: int) -> list[dict[str, Any]]:
    """The same with more seats or hidden bids, where the loss is beside the best response's bid."""
    spots = []
    for losses in response.losses(_GAMES, seed):
        positions = losses.positions
        mixes = ask(response.agent, positions)
        best_ranks = response.bid_values(positions).argmax(axis=1)
        replies = cards_by_rank(response.spec.cards)[positions.hands[:, 0], best_ranks]
        no_equilibrium = np.empty((len(positions), 0))
        spots += _spots(losses, mixes, no_equilibrium, replies)
    return _worst(spots)


def _spots(in_a_round: Losses, mixes: Array, perfect_mixes: Array, replies: Array) -> list[dict[str, Any]]:
    """One entry for each position with a loss. Scores that differ by a constant make one position."""
    positions, frequency, losses = in_a_round
    hands = known_hands(positions)
    relative_scores = positions.scores - positions.scores[:, :1]

    rows = np.flatnonzero(losses > _NEGLIGIBLE)
    _, copies = without_repeats(replace_unchecked(positions, scores=relative_scores)[rows])
    _, firsts, visits = np.unique(copies, return_index=True, return_counts=True)
    total_losses = np.bincount(copies, losses[rows])
    return [
        {
            "hand": to_cards(hands[row, 0]),
            "opponent_hand": to_cards(hands[row, 1]),
            "opponent_hands": [to_cards(hand) for hand in hands[row, 1:]],
            "prize": int(positions.prize[row]),
            "deck": prizes_in(positions.spec, positions.deck[row]),
            "carry": int(positions.carry[row]),
            "lead": int(-relative_scores[row, 1:].max()),
            "scores": positions.scores[row].tolist(),
            "frequency": round(count * frequency, 12),
            "loss": total_loss / count,
            "mix": mixes[row].tolist(),
            "equilibrium_mix": perfect_mixes[row].tolist(),
            "reply": int(replies[row]) + 1,
            **_seen_so_far(positions, row),
        }
        for row, count, total_loss in zip(rows[firsts], visits.tolist(), total_losses.tolist(), strict=True)
    ]


def _seen_so_far(positions: Positions, row: int) -> dict[str, list[int]]:
    """With hidden bids, the past rounds are part of the position."""
    if positions.past_takers is None:
        return {}
    prizes, bids = past_of(positions)
    played = np.count_nonzero(prizes[row])
    return {
        "past_prizes": prizes[row, :played].tolist(),
        "past_bids": bids[row, :played, 0].tolist(),
        "past_takers": positions.past_takers[row, :played].tolist(),
    }


def _worst(spots: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return sorted(spots, key=lambda spot: -spot["frequency"] * spot["loss"])[:_SHOWN]
