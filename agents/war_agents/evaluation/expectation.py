"""A match's expected result with no sampling, by following every history that has a chance."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from war_agents.solvers.agent_checks import checking_repeatability
from war_agents.solvers.costs import Cost, cost_of
from war_agents.solvers.more_seats.game_tree import GameTree
from war_agents.solvers.more_seats.graph import StandingGraph
from war_agents.solvers.more_seats.keys import Detail
from war_agents.solvers.one_round.grouping import without_repeats
from war_agents.solvers.sequences import deals_of
from war_agents.text.metering import Meter, most_prompts
from war_env import Agent, BiddingBatch, Positions, Spec, WarError
from war_env._util import progress
from war_env._util.arrays import Array
from war_env._util.compiling import kernel
from war_env.bidding.agent import ask, dependency_of, name_of
from war_env.bidding.fields import replace_unchecked
from war_env.bidding.history import positions_after
from war_env.bidding.players import each_round
from war_env.bidding.positions import as_shown, from_seat, takers_of
from war_env.bidding.rules import game_returns, prize_choices, win_share

_AT_ONCE = 2**15  # histories
_BEFORE_MERGING = 2**21
_PROBES = 256


class _Histories(NamedTuple):
    """Games with a prize on the table: the numbers of their deals so far (see `sequences`), their bids and chances."""

    deals: Array
    bids: Array
    chances: Array

    def at(self, rows: slice | Array) -> "_Histories":
        return _Histories(self.deals[rows], self.bids[rows], self.chances[rows])


def require_reach(agents: Sequence[Agent], spec: Spec) -> None:
    """Refuse a match that has too many histories. Say how many prompts it may take, if any."""
    tree = GameTree(spec)
    if tree.cost < Cost.OUT_OF_REACH or _can_merge(agents, spec):
        if any(most_prompts(agent, spec) for agent in agents):
            progress.note(f"This sends a prompt or two for each of up to {tree.positions:,} positions.")
        return
    with Meter(0, "Leave out --exact and give --games, or try fewer --cards.").running():
        count = _estimated_histories(agents, spec)
    if cost_of(0, histories=count) == Cost.OUT_OF_REACH:
        raise WarError(
            f"No exact result is in reach for {name_of(agents[0])} in {spec}: this match has about {count:.0e} "
            "histories. Leave out --exact, or try fewer --cards."
        )


def expected_summary(agents: Sequence[Agent], spec: Spec, advance: progress.Advance) -> dict[str, Any]:
    """What `summary` tends to, for the first agent. No rule knows a seat's number, so one seating is enough.

    It advances by 1 for each round with a choice.
    """
    no_bids = np.zeros((1, spec.cards, spec.players), np.int8)
    start = _Histories(deals=np.zeros(1, int), bids=no_bids, chances=np.ones(1))
    batches: Iterable[_Histories] = [_with_each_prize(start, prize_choices(spec, spec.cards))]
    with ExitStack() as stack:
        for agent in {id(agent): agent for agent in agents}.values():
            stack.enter_context(checking_repeatability(agent, spec, in_any_batch=True))
        for rounds in range(spec.cards - 1):
            if rounds > 1 and _can_merge(agents, spec):
                batches = _merged(spec, rounds, batches)
            batches = chain.from_iterable(map(partial(_following, agents, spec, rounds, advance), batches))
        totals = sum((_endings(spec, batch) for batch in batches), np.zeros(3))
    share, mean_return, points = totals.tolist()
    return {
        "games": 0,
        "wins": 0,
        "draws": 0,
        "losses": 0,
        "score": share,
        "interval": [share, share],
        "mean_return": mean_return,
        "return_interval": [mean_return, mean_return],
        "mean_points": points,
        "by_game": [share],
    }


def _reads_history(agent: Agent, spec: Spec) -> bool:
    return spec.hidden_bids or dependency_of(agent) == "history"


def _can_merge(agents: Sequence[Agent], spec: Spec) -> bool:
    """Whether histories with one position can be one, and a round's positions then fit in memory."""
    is_allowed = not any(_reads_history(agent, spec) for agent in agents)
    return is_allowed and StandingGraph(spec, Detail.FACES).cost < Cost.OUT_OF_REACH


def _estimated_histories(agents: Sequence[Agent], spec: Spec) -> float:
    """Those before the last two rounds, from the branches along some random paths (Knuth, 1975)."""
    games = BiddingBatch(spec, _PROBES, seed=0)
    rng = np.random.default_rng(0)
    branches = np.ones(_PROBES)
    for rounds, actions in enumerate(each_round(games, rounds=spec.cards - 1)):
        branches = branches * prize_choices(spec, spec.cards - rounds)
        histories = branches
        for seat, agent in enumerate(agents):
            possible = ask(agent, games.positions(seat, history=_reads_history(agent, spec))) > 0
            branches = branches * possible.sum(axis=1)
            actions[:, seat] = (possible + rng.random(possible.shape)).argmax(axis=1)
    return float(histories.mean())


def _positions(spec: Spec, rounds: int, histories: _Histories) -> Positions:
    """With every hand and bid shown."""
    prizes = deals_of(spec, rounds + 1, histories.deals)
    return positions_after(replace(spec, hidden_bids=False), rounds, prizes, histories.bids)


def _mixes(agent: Agent, spec: Spec, whole: Positions) -> Array:
    if not _reads_history(agent, spec):
        return ask(agent, replace_unchecked(whole, past_prizes=None, past_bids=None))
    distinct, copies = without_repeats(as_shown(replace_unchecked(whole, spec=spec)), history=True)
    return np.asarray(ask(agent, distinct)[copies])


def _following(
    agents: Sequence[Agent], spec: Spec, rounds: int, advance: progress.Advance, histories: _Histories
) -> Iterator[_Histories]:
    """The histories one round later, in parts of about `_AT_ONCE`."""
    whole = _positions(spec, rounds, histories)
    choices = prize_choices(spec, spec.cards - rounds - 1)
    by_seat = [_mixes(agent, spec, from_seat(whole, seat)) for seat, agent in enumerate(agents)]
    branches = (np.count_nonzero(by_seat, axis=2).prod(axis=0) * choices).cumsum()
    part_starts = np.flatnonzero(np.diff(branches // _AT_ONCE)) + 1
    for rows in np.split(np.arange(len(whole)), part_starts):
        later = histories.at(rows)
        for seat, mixes in enumerate(by_seat):
            sources, cards = np.nonzero(mixes[rows])
            rows = rows[sources]
            later = later.at(sources)
            later.bids[:, rounds, seat] = cards + 1
            later.chances[:] *= mixes[rows, cards]
        yield _with_each_prize(later, choices)
    advance(histories.chances.sum())


def _with_each_prize(histories: _Histories, choices: int) -> _Histories:
    deals = (histories.deals[:, None] * choices + np.arange(choices)).ravel()
    return _Histories(deals, histories.bids.repeat(choices, 0), histories.chances.repeat(choices) / choices)


def _merged(spec: Spec, rounds: int, batches: Iterable[_Histories]) -> Iterator[_Histories]:
    """One history for each position, with the chance of them all."""

    def as_one(parts: Sequence[_Histories]) -> _Histories:
        joined = _Histories(*map(np.concatenate, zip(*parts, strict=True)))
        copies = without_repeats(_positions(spec, rounds, joined))[1]
        rows = np.empty(copies.max() + 1, int)
        rows[copies] = np.arange(len(copies))
        return joined.at(rows)._replace(chances=np.bincount(copies, joined.chances))

    waiting: list[_Histories] = []
    unmerged = 0
    for batch in batches:
        waiting.append(batch)
        unmerged += len(batch.deals)
        if unmerged > max(len(waiting[0].deals), _BEFORE_MERGING):
            waiting = [as_one(waiting)]
            unmerged = 0
    level = as_one(waiting)
    for start in range(0, len(level.deals), _AT_ONCE):
        yield level.at(slice(start, start + _AT_ONCE))


def _endings(spec: Spec, histories: _Histories) -> Array:
    """The first seat's share of the win, return and points after the last round, times their chances."""
    last = _positions(spec, spec.cards - 1, histories)
    last_cards = np.bitwise_count(last.hands - 1) + 1
    takers = takers_of(spec, last_cards[:, None])
    scores = last.scores + last.stake[:, None] * (takers == np.arange(spec.players))
    shares = np.empty(scores.shape)
    _share_the_wins(scores, shares)
    results = np.stack([shares, game_returns(spec, scores, shares), scores])
    return np.asarray((results[..., 0] * histories.chances).sum(axis=1))


@kernel
def _share_the_wins(scores: Array, shares: Array) -> None:
    games, players = scores.shape
    for game in range(games):
        for seat in range(players):
            shares[game, seat] = win_share(scores[game], players, seat)
