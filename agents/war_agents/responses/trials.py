"""Trial games, which choose among responses. A bound is measured in others, so a lucky choice can't raise it."""

import math

import numpy as np

from war_agents.solvers.last_rounds import LastRoundsResponse, searched_cards
from war_agents.solvers.lookahead import LookaheadResponse
from war_agents.solvers.response import Response
from war_env import BiddingBatch
from war_env._util.arrays import Array
from war_env.bidding.players import in_seats, play_out
from war_env.bidding.rules import game_returns

_SHORT_TRIAL = 256  # games
_WINS_NEARLY_ALL = 0.98  # a mean return under `win`


def cannot_be_bettered(response: LookaheadResponse | LastRoundsResponse, seed: int) -> bool:
    """Whether no response could find much more: it searches the whole game, or wins nearly all of a short trial."""
    spec = response.spec
    if searched_cards(spec) == spec.cards:
        return True
    if spec.objective == "points" or isinstance(response, LastRoundsResponse):
        return False
    return bool(_returns(response, _SHORT_TRIAL, seed).mean() >= _WINS_NEARLY_ALL)


def cautious_return(response: Response, games: int, seed: int) -> float:
    """Its mean return in so many games, less two standard errors. So a noisy trial seldom wins by luck."""
    returns = _returns(response, games, seed)
    return float(returns.mean() - 2 * returns.std() / math.sqrt(len(returns)))


def _returns(response: Response, games: int, seed: int) -> Array:
    if isinstance(response, LastRoundsResponse):
        return np.concatenate(list(response.expected_returns(games, seed)))
    spec = response.spec
    batch = BiddingBatch(spec, games, seed, illegal="raise")
    play_out(batch, in_seats([*[response.agent] * (spec.players - 1), response]))
    return np.asarray(game_returns(spec, batch.scores, batch.shares)[:, -1])
