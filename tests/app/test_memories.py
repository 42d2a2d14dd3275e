"""Opponents with a memory keep it from game to game, and across restarts."""

import numpy as np
import pytest

import war_agents
from war_app.play import memories
from war_app.play.saves import Saves
from war_app.play.setup import Setup
from war_env import Spec, WarError

SETUP = Setup(Spec.of("blitz", cards=3), ("counter.py:Tally",))


class Tally:
    """Counts its games, and bids its highest card once it has played one."""

    def __init__(self, size=1):
        self.size = size

    def initial_memory(self, spec):
        return np.zeros(self.size, int)

    def remember(self, games):
        return games.memory + 1

    def __call__(self, positions):
        return war_agents.load("highest" if positions.memory[0, 0] else "lowest")(positions)


def first_bid(saves, setup=SETUP, agent=None):
    return saves.play(saves.deal(setup), 0, [1, 2, 3], [agent or Tally()]).moves[0][1]


def test_a_memory_belongs_to_its_table_and_outlives_the_process(saves):
    assert [first_bid(Saves(pytest.fail)) for _ in range(2)] == [1, 3]
    assert first_bid(saves, Setup(Spec.of(cards=3), SETUP.opponents)) == 1
    assert sorted(note.games for note in memories.notes(saves.database)) == [1, 2]
    memories.forget(saves.database)
    assert first_bid(saves) == 1


def test_a_replay_uses_the_memory_and_adds_nothing_to_it(saves):
    first_bid(saves)
    replay = saves.deal_again(next(saves.newest_first()).id, 0)
    assert saves.play(replay, 0, [1, 2, 3], [Tally()]).moves[0][1] == 3
    assert saves.recalled(SETUP, [Tally()])[1] == 1


def test_the_last_move_and_the_memory_are_saved_together_or_not_at_all(saves, sql):
    sql("CREATE TRIGGER full BEFORE INSERT ON memories BEGIN SELECT RAISE(ABORT, 'disk is full'); END")
    with pytest.raises(WarError, match="disk is full"):
        first_bid(saves)
    assert sql("SELECT moves FROM saves") == [("[]",)] and sql("SELECT * FROM results") == []


@pytest.mark.parametrize(
    ("damage", "size", "told"), [("memory = x'00'", 1, "is damaged"), ("games = 1", 2, "no longer fits")]
)
def test_a_memory_that_cannot_be_used_is_told_and_starts_afresh(saves, sql, notices, damage, size, told):
    first_bid(saves)
    sql(f"UPDATE memories SET {damage}")
    assert first_bid(saves, agent=Tally(size)) == 1 and [told in notice for notice in notices] == [True]


def test_adaptive_reads_the_human_among_several_rivals(saves, saved_game):
    for seed in range(4):
        last = saved_game(4, 3, 2, 1, cards=4, against=("lowest", "adaptive"), seed=seed)
    assert [note.noticed[:16] for note in memories.notes(saves.database, last)] == ["bids the highest"]
