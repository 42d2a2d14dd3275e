"""The `adaptive` agent, which predicts its rivals' bids and bets on that only what it can afford."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from war_agents.bots.adaptive import noticing
from war_agents.bots.adaptive.prediction import Predictor
from war_agents.bots.adaptive.safe_bets import safe_bets
from war_agents.bots.adaptive.several_rivals import good_mixes, good_play, mixes_against
from war_agents.solvers.nash import Nash, equilibrium
from war_agents.solvers.one_round.grouping import by_hand_size, cached_by_position, without_repeats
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
# The prior probability that a rival plays well.
_GOOD_PLAY_PRIOR_FOR_ONE_RIVAL = 0.05
_GOOD_PLAY_PRIOR_FOR_SEVERAL = 0.5


class _History(NamedTuple):
    """`n` games so far, as their rounds that had a choice, up to and including the present one."""

    rounds: list[Positions]  # `n` positions for each round
    stacked: Positions  # all of those, round after round
    bids: Array  # (players, rounds, n), and 0 where still to come
    our_last_bids: Array  # for each of `stacked`, what we bid for that prize in the last game

    @classmethod
    def of(cls, now: Positions) -> "_History":
        """The games that led to positions with one hand size."""
        spec = now.spec
        prizes, bids = past_of(now)
        played = spec.cards - hand_size(now.hands)
        rounds_with_choice = spec.cards - 1

        rounds = [positions_after(spec, turn, prizes, bids) for turn in range(min(played, rounds_with_choice))]
        if played < rounds_with_choice:
            rounds.append(now)
        rounds = [replace_unchecked(positions, past_prizes=None, past_bids=None, memory=None) for positions in rounds]

        stacked = joined(rounds)
        game_of_row = np.tile(np.arange(len(now)), len(rounds))
        our_last_bids = np.asarray(now.memory)["last_bids"][game_of_row, prize_slots(stacked)]
        return cls(rounds, stacked, np.ascontiguousarray(bids[:, : len(rounds)].T), our_last_bids)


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
            if hand_size(group.hands) <= 1:
                continue
            memories = np.array(group.memory)
            history = _History.of(group)
            if group.spec.players == 2:
                by_rank = self._follow_and_bet(history, memories)
            else:
                predictions = _follow_several_rivals(history, memories)
                chances_of_habits = _predictor(group.spec).chance_of_a_habit(memories["rivals"])
                by_rank = mixes_against(history.rounds[-1], predictions, chances_of_habits)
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
        predictor = _predictor(spec)
        return [[noticing.noticed(predictor, record) for record in rivals] for rivals in memories["rivals"]]

    def _memories_at(self, positions: Positions) -> Array:
        """The memories, brought up to date with this game's rounds so far."""
        memories = np.empty(len(positions), _initial_memory(positions.spec).dtype)
        for rows, group in self._groups(positions):
            before = np.asarray(group.memory)
            after = before.copy()
            if group.spec.players == 2:
                self._follow_and_bet(_History.of(group), after)
            else:
                _follow_several_rivals(_History.of(group), after)
            noticing.update_tallies(_predictor(group.spec), before["rivals"], after["rivals"])
            memories[rows] = after
        return memories

    def _groups(self, positions: Positions) -> Iterator[tuple[Array, Positions]]:
        """The rows and the positions of batches with one hand size, each with its memories."""
        require_open_bids(positions.spec, self.name)
        for _, rows, group in by_hand_size(positions, np.ones(len(positions), np.bool_), _ROWS_AT_ONCE):
            yield rows, with_memory(self, group)

    def _follow_and_bet(self, history: _History, memories: Array) -> Array:
        """With two players, the mixes by rank in the last of the rounds. `memories` follow the game, in place."""
        solved_rounds = [_solved_round(from_seat(positions, 1)) for positions in history.rounds]
        matrices_by_round, perfect_by_round = zip(*solved_rounds, strict=True)

        # Predict the rival's bid in each round from its bids before that round.
        theirs = from_seat(history.stacked, 1)
        their_bids = history.bids[1]
        perfect = mixes_by_card(theirs, np.concatenate(perfect_by_round))
        records = memories["rivals"][:, 0]
        by_card = _predictor(theirs.spec).read(records, theirs, perfect, history.our_last_bids, their_bids)
        predictions = mixes_by_rank(theirs, by_card.reshape(len(theirs), -1)).reshape(by_card.shape)

        # Make each round's bet, and settle it against the bid that the rival then made.
        memories[_RISK_BUDGET] += self.budget
        for turn, matrices in enumerate(matrices_by_round):
            size = matrices.shape[2]
            mixes, budgets_left = safe_bets(matrices, predictions[turn, :, :size], memories[_RISK_BUDGET])
            rows = np.flatnonzero(their_bids[turn])  # The present round's bids are still to come.
            ranks = _ranks_of(their_bids[turn, rows], history.rounds[turn].hands[rows, 1])
            memories[_RISK_BUDGET][rows] = budgets_left[rows, ranks]
        return mixes


def _ranks_of(cards: Array, hands: Array) -> Array:
    """Each card's rank in its hand, from 0."""
    lower_cards = (1 << (cards.astype(np.int32) - 1)) - 1
    return np.asarray(np.bitwise_count(hands & lower_cards))


def _follow_several_rivals(history: _History, memories: Array) -> list[Array]:
    """With more seats, each rival's predicted cards in the last of the rounds. `memories` follow the game, in place."""
    spec = history.stacked.spec
    rivals = range(1, spec.players)

    # Asked about all the rivals together, good play solves each round once.
    by_round = []
    for positions in history.rounds:
        [mixes] = good_mixes(joined([from_seat(positions, seat) for seat in rivals]))
        by_round.append(mixes.reshape(len(rivals), -1, spec.cards))
    good = np.hstack(by_round)  # (rivals, rounds * n, cards)

    latest = []
    for seat in rivals:
        theirs = from_seat(history.stacked, seat)
        records = memories["rivals"][:, seat - 1]
        predictions = _predictor(spec).read(records, theirs, good[seat - 1], history.our_last_bids, history.bids[seat])
        latest.append(predictions[-1])
    return latest


@cached_by_position
def _solved_round(theirs: Positions) -> tuple[Array, Array]:
    """From the rival's positions: our matrix games, and the `(n, cards)` mixes by rank that `nash` would bid there."""
    distinct, copies = without_repeats(theirs)
    values = partial(settled_or, estimate=equilibrium(theirs.spec))
    their_matrices = payoffs(distinct, values)

    perfect = np.zeros((len(distinct), theirs.spec.cards))
    perfect[:, : their_matrices.shape[1]] = chosen_mixes(distinct, their_matrices, Nash.optimism)
    our_matrices = -their_matrices.swapaxes(1, 2)[copies]
    return np.ascontiguousarray(our_matrices), perfect[copies]


@lru_cache(maxsize=8)
def _predictor(spec: Spec) -> Predictor:
    return Predictor(spec, _GOOD_PLAY_PRIOR_FOR_ONE_RIVAL if spec.players == 2 else _GOOD_PLAY_PRIOR_FOR_SEVERAL)


@lru_cache(maxsize=8)
def _initial_memory(spec: Spec) -> Array:
    blank = _predictor(spec).blank
    fields = [
        (_RISK_BUDGET, float),
        ("last_bids", int, spec.cards),
        ("rivals", blank.dtype, (spec.players - 1,)),
    ]
    memory = np.zeros((), fields)
    memory["last_bids"] = np.arange(1, spec.cards + 1)
    memory["rivals"] = blank
    return memory
