"""The values that the rules alone give, with any number of seats: where no choice is left, or none matters."""

import numpy as np

from war_agents.lookahead.standings import Standings
from war_env.arrays import Array
from war_env.bidding.bits import highest
from war_env.bidding.rules import points_reward, taking_seat, win_reward, win_share
from war_env.bidding.spec import packed
from war_env.compiling import kernel


def ending_values(standings: Standings, seats: int = 1) -> Array:
    """`(n, seats)`: the first seats' values where one card is left, or the winner is certain. Elsewhere NaN."""
    values, (bids, final) = np.empty((len(standings), seats)), np.empty((2, standings.spec.players), np.int64)
    _judge_each(packed(standings.spec), standings.hands, standings.scores, standings.left, bids, final, values)
    return values


@kernel
def _judge_each(spec: Array, hands: Array, scores: Array, left: Array, bids: Array, final: Array, out: Array) -> None:
    rules, players = spec[0], len(bids)
    for row in range(len(out)):
        best = second = 0
        for seat in range(players):
            final[seat] = scores[row, seat]
            best, second = max(best, final[seat]), max(second, min(best, final[seat]))
        taker, is_open = -1, rules.points or best - second <= left[row]
        if hands[row, 0] & (hands[row, 0] - 1) == 0:
            for seat in range(players):
                bids[seat] = highest(hands[row, seat])
            taker, is_open = taking_seat(rules, players, bids) if hands[row, 0] else -1, False
            final[taker] += left[row] * (taker >= 0)
        for seat in range(out.shape[1]):
            if is_open:
                out[row, seat] = np.nan
            elif rules.points:
                out[row, seat] = points_reward(players, left[row] * (taker == seat), left[row] * (taker >= 0))
            else:
                out[row, seat] = win_reward(players, win_share(final, players, seat))
