"""The `adaptive` agent, which predicts its rivals' bids and bets on that only what it can afford."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from war_agents.bots.adaptive.prediction import Predictor
from war_agents.bots.adaptive.safe_bets import safe_bets
from war_agents.bots.adaptive.several_rivals import departure, good_mixes, good_play
from war_agents.solvers.nash import Nash, equilibrium
from war_agents.solvers.one_round.grouping import by_hand_size, remembering, without_repeats
from war_agents.solvers.one_round.payoffs import payoffs
from war_agents.solvers.one_round.ranks import mixes_by_card, mixes_by_rank
from war_agents.solvers.one_round.standings import settled_or
from war_agents.solvers.one_round.value_agent import chosen_mixes
from war_env import Spec
from war_env._util.arrays import Array
from war_env.bidding.agent import with_memory
from war_env.bidding.fields import replace_unchecked
from war_env.bidding.hidden import require_open_bids
from war_env.bidding.history import bids_by_slot, positions_after, prize_slots
from war_env.bidding.positions import Positions, from_seat, hand_size, joined, past_of

_ROWS_AT_ONCE = 512
_RISK_BUDGET = "purse"  # its field in stored memories
_TRUST, _TRUST_AMONG_SEVERAL = 0.05, 0.5  # the prior probability that a rival plays well


class _Game(NamedTuple):
    """Games so far, as their rounds that had a choice, up to the present one."""

    rounds: list[Positions]
    seen: Positions  # all of those, round after round
    bids: Array  # (seat, round, n), and 0 where still to come
    ours: Array  # for each of `seen`, what we bid for that prize in the last game

    @classmethod
    def of(cls, now: Positions) -> "_Game":
        """The games that led to positions with one hand size."""
        spec, (prizes, bids), played = now.spec, past_of(now), now.spec.cards - hand_size(now.hands)
        rounds = [positions_after(spec, turn, prizes, bids) for turn in range(min(played, spec.cards - 1))]
        rounds += [now] * (played < spec.cards - 1)
        rounds = [replace_unchecked(each, past_prizes=None, past_bids=None, memory=None) for each in rounds]
        seen = joined(rounds)
        ours = np.asarray(now.memory)["last_bids"][np.tile(np.arange(len(now)), len(rounds)), prize_slots(seen)]
        return cls(rounds, seen, np.ascontiguousarray(bids[:, : len(rounds)].T), ours)


@dataclass(frozen=True)
class Adaptive:
    """With two players, no opponent can expect more than `budget` a game from it, over a series.

    It is a function of the history and of its memory, so each call follows the game so far again.
    """

    budget: float = 0.02
    name = "adaptive"
    depends_on = "history"
    thread_safe = True

    def prepare(self, spec: Spec) -> None:
        """Load or solve good play in `spec`, or refuse it."""
        require_open_bids(spec, self.name)
        good_play(spec)

    def initial_memory(self, spec: Spec) -> Array:
        """An empty risk budget, a blank record of each rival, and its own bids in the last game."""
        return _initial_memory(spec)

    def __call__(self, positions: Positions) -> Array:
        mixes = positions.legal.astype(np.float64)
        for rows, group in self._groups(positions):
            if hand_size(group.hands) > 1:
                memories, game = np.array(group.memory), _Game.of(group)
                if group.spec.players == 2:
                    by_rank = self._bets(game, memories)
                else:
                    predictions = _read_rivals(game, memories)
                    by_rank = departure(game.rounds[-1], predictions, _predictor(group.spec).doubt(memories["rivals"]))
                mixes[rows] = mixes_by_card(group, by_rank)
        return mixes

    def remember(self, games: Positions) -> Array:
        """The memories after these finished games."""
        memories = self._memories_at(games)
        _predictor(games.spec).after_a_game(memories["rivals"])
        memories["last_bids"] = bids_by_slot(games, 0)
        return memories

    def noticed(self, positions: Positions) -> list[list[str]]:
        """For each position and rival, the clearest habit so far, as in "bids one above the prize, 8 times in 10"."""
        return self.habits_in(positions.spec, self._memories_at(positions))

    def habits_in(self, spec: Spec, memories: Array) -> list[list[str]]:
        """The same, for memories from between two games."""
        return [list(map(_predictor(spec).noticed, rivals)) for rivals in memories["rivals"]]

    def _memories_at(self, positions: Positions) -> Array:
        memories = np.empty(len(positions), _initial_memory(positions.spec).dtype)
        for rows, group in self._groups(positions):
            follow = self._bets if group.spec.players == 2 else _read_rivals
            follow(_Game.of(group), followed := np.array(group.memory))
            _predictor(group.spec).restart_tallies(np.asarray(group.memory)["rivals"], followed["rivals"])
            memories[rows] = followed
        return memories

    def _groups(self, positions: Positions) -> Iterator[tuple[Array, Positions]]:
        require_open_bids(positions.spec, self.name)
        for _, rows, group in by_hand_size(positions, np.ones(len(positions), np.bool_), _ROWS_AT_ONCE):
            yield rows, with_memory(self, group)

    def _bets(self, game: _Game, memories: Array) -> Array:
        """With two players, the mixes by rank in the last of the rounds. `memories` follow the game, in place."""
        spec, theirs = game.seen.spec, from_seat(game.seen, 1)
        games, perfect = zip(*(_round(from_seat(each, 1)) for each in game.rounds), strict=True)
        good = mixes_by_card(theirs, np.concatenate(perfect))
        predictions = _predictor(spec).read(memories["rivals"][:, 0], theirs, good, game.ours, game.bids[1])
        by_rank = mixes_by_rank(theirs, predictions.reshape(len(theirs), -1)).reshape(predictions.shape)
        memories[_RISK_BUDGET] += self.budget
        for positions, matrices, prediction, bid in zip(game.rounds, games, by_rank, game.bids[1], strict=True):
            mixes, left = safe_bets(matrices, prediction[:, : matrices.shape[2]], memories[_RISK_BUDGET])
            ranks = np.bitwise_count(positions.hands[:, 1] & (1 << bid.astype(np.int32) >> 1) - 1) * (bid > 0)
            memories[_RISK_BUDGET] = np.where(bid > 0, left[np.arange(len(left)), ranks], memories[_RISK_BUDGET])
        return mixes


def _read_rivals(game: _Game, memories: Array) -> list[Array]:
    """With more seats, each rival's predicted cards in the last of the rounds. `memories` follow the game, in place."""
    spec, latest = game.seen.spec, []
    # Asked about all the rivals together, good play solves each round once.
    rivals = range(1, spec.players)
    by_round = (good_mixes(joined([from_seat(each, seat) for seat in rivals]))[0] for each in game.rounds)
    good = np.hstack([mixes.reshape(len(rivals), -1, spec.cards) for mixes in by_round])
    for seat in rivals:
        theirs, records = from_seat(game.seen, seat), memories["rivals"][:, seat - 1]
        latest.append(_predictor(spec).read(records, theirs, good[seat - 1], game.ours, game.bids[seat])[-1])
    return latest


@remembering
def _round(theirs: Positions) -> tuple[Array, Array]:
    """From the rival's positions: our matrix games, and the `(n, cards)` mixes by rank that `nash` would bid there."""
    (distinct, copies), values = without_repeats(theirs), partial(settled_or, estimate=equilibrium(theirs.spec))
    matrices, perfect = payoffs(distinct, values), np.zeros((len(distinct), theirs.spec.cards))
    perfect[:, : matrices.shape[1]] = chosen_mixes(distinct, matrices, Nash.optimism)
    return np.ascontiguousarray(-matrices.swapaxes(1, 2)[copies]), perfect[copies]


@lru_cache(maxsize=8)
def _predictor(spec: Spec) -> Predictor:
    return Predictor(spec, _TRUST if spec.players == 2 else _TRUST_AMONG_SEVERAL)


@lru_cache(maxsize=8)
def _initial_memory(spec: Spec) -> Array:
    blank = _predictor(spec).blank
    memory = np.zeros(
        (), [(_RISK_BUDGET, float), ("last_bids", int, spec.cards), ("rivals", blank.dtype, (spec.players - 1,))]
    )
    memory["last_bids"], memory["rivals"] = np.arange(1, spec.cards + 1), blank
    return memory
