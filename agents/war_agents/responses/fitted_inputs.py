"""What the critic of the fitted best response for open bids sees. No file holds that critic, so this may change."""

import numpy as np

from war_agents.networks import actor_critic_inputs
from war_agents.solvers.one_round.standings import Standings
from war_env._util.arrays import Array, Arrays
from war_env._util.compiling import kernel
from war_env.bidding.bits import highest, size, spread, squeeze
from war_env.bidding.positions import Positions, past_of
from war_env.bidding.spec import Spec, packed


def critic_size(spec: Spec, depends_on: str) -> int:
    """The number of a critic's inputs, against an agent that depends on so much."""
    past = (3 * spec.players + 2) * spec.cards if depends_on == "history" else 0
    return actor_critic_inputs.input_size(spec) + spec.players * (spec.cards + 1) + past + 1


def critic_inputs(standings: Standings, before: Positions, rows: Array, depends_on: str) -> Array:
    """`(n, critic_size)` for standings that each follow one of the `rows` of `before`. The last column is left 0.

    They are those of `nash-policy`, and then all that the agent may depend on, by seat.
    """
    spec = standings.spec
    known = actor_critic_inputs.encode(standings)
    out = np.zeros((len(standings), critic_size(spec, depends_on)), np.float32)
    out[:, : known.shape[1]] = known
    _write_seats(packed(spec), int(depends_on == "order"), standings.hands, standings.scores, known.shape[1], out)
    if depends_on == "history":
        start = known.shape[1] + spec.players * (spec.cards + 1)
        earlier = before.hands, before.prize, *past_of(before), np.asarray(before.past_takers), before.scores
        _write_past(packed(spec), earlier, rows, (standings.hands, standings.scores), start, out)
    return out


@kernel
def _write_seats(spec: Array, by_order: int, hands: Array, scores: Array, start: int, outs: Array) -> None:
    rules = spec[0]
    for row in range(len(outs)):
        anyone = 0
        at = start
        for seat in range(rules.players):
            anyone |= hands[row, seat]
        for seat in range(rules.players):
            spread(outs[row], at, squeeze(hands[row, seat], anyone) if by_order else hands[row, seat], rules.cards)
            outs[row, at + rules.cards] = 2 * scores[row, seat] / rules.total
            at += rules.cards + 1


@kernel
def _write_past(spec: Array, before: Arrays, rows: Array, after: Arrays, start: int, outs: Array) -> None:
    """The prizes by round, and the last as a flag. Then each seat's bids likewise, and the rounds that it took."""
    hands, prize, prizes, bids, takers, scores = before
    cards = spec[0].cards
    scale = np.float32(1 / cards)
    for row in range(len(outs)):
        out = outs[row]
        old = rows[row]
        at = start
        last = cards - size(hands[old, 0])
        for turn in range(last):
            out[at + turn] = prizes[old, turn] * scale
        out[at + last] = prize[old] * scale
        out[at + cards + prize[old] - 1] = 1
        at += 2 * cards
        for seat in range(spec[0].players):
            for turn in range(last):
                out[at + turn] = bids[old, turn, seat] * scale
                out[at + 2 * cards + turn] = takers[old, turn] == seat
            bid = highest(hands[old, seat] ^ after[0][row, seat])
            out[at + last] = bid * scale
            out[at + cards + bid - 1] = 1
            out[at + 2 * cards + last] = after[1][row, seat] > scores[old, seat]
            at += 3 * cards
