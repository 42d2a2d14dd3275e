"""Agents that remember earlier games: in series, in tournaments and as an env's opponent."""

import copy
import json

import gymnasium as gym
import numpy as np
import pytest

import war_agents
from war_agents.bots.population import POPULATION
from war_env import WarError

HIGHEST, LOWEST, ONE_UP = map(war_agents.load, ("highest", "lowest", "one-up"))
LEAKY = """
import war_agents

class Tiring:
    calls = 0

    def __call__(self, positions):
        self.calls += 1
        return war_agents.load("one-up" if self.calls <= 12 else "lowest")(positions)
"""


class Counting:
    """In Blitz against `lowest`, it draws its first two games, and wins the rest."""

    def initial_memory(self, spec):
        return np.zeros((), int)

    def remember(self, games):
        return games.memory + 1

    def __call__(self, positions):
        return np.where(positions.memory[:, None] < 2, LOWEST(positions), ONE_UP(positions))


class Stubborn(Counting):
    """It plays its first game at random, and later ones so that they end as the first did, won or drawn."""

    def remember(self, games):
        return np.where(games.memory > 0, games.memory, 1 + (games.lead > 0))

    def __call__(self, positions):
        later = np.where(positions.memory[:, None] == 1, LOWEST(positions), ONE_UP(positions))
        return np.where(positions.memory[:, None] == 0, war_agents.load("random")(positions), later)


def match(agent, against="lowest", **options):
    return war_agents.evaluate(agent, against, **{"game": "blitz"} | options)["results"][0]


def test_a_memory_lasts_for_one_series_of_one_match():
    results = war_agents.evaluate(Counting(), "lowest,match", games=18, series=4, game="blitz")["results"]
    assert [(each["games"], each["by_game"], each["score"]) for each in results] == [(20, [0.5, 0.5, 1, 1], 0.75)] * 2
    assert match(Counting(), games=20)["by_game"] == [0.5]


def test_each_series_has_its_own_memory_and_intervals_count_series():
    result = match(Stubborn(), games=8000, series=20)
    assert len(set(result["by_game"][1:])) == 1 and 0.6 < result["by_game"][1] < 0.8
    assert np.diff(result["interval"]) > 2 * np.diff(match("random", games=8000, series=20)["interval"])


def test_an_agent_sees_each_finished_game_from_its_own_seat():
    seen = []

    class Watching(Counting):
        def remember(self, games):
            seen.append(games)
            return games.memory

    match(Watching(), "highest", games=8, series=2)
    assert sum(map(len, seen)) == 4
    for games in seen:
        assert (games.past_bids == np.column_stack([np.arange(1, 7), np.arange(6, 0, -1)])).all()
        assert (games.scores == 3).all() and not games.legal.any()


def test_series_repeat_whatever_the_threads(monkeypatch):
    def results(threads):
        monkeypatch.setenv("WAR_THREADS", threads)
        return war_agents.evaluate("beat-last-game", "three-bands", games=600, series=3)

    assert results("1") == results("3")


def test_a_record_has_every_game_of_a_series(tmp_path):
    match(Counting(), games=8, series=4, record=tmp_path / "games.jsonl")
    winners = [len(json.loads(line)["winners"]) for line in (tmp_path / "games.jsonl").read_text().splitlines()]
    assert sorted(winners) == [1] * 4 + [2] * 4 and war_agents.replay(tmp_path / "games.jsonl")["games"] == 8


def test_a_class_given_by_name_is_built_afresh_for_each_match(tmp_path):
    (tmp_path / "leaky.py").write_text(LEAKY)
    name = f"{tmp_path}/leaky.py:Tiring"
    results = war_agents.evaluate(name, "lowest,match", games=4, game="blitz")["results"]
    assert [each["score"] for each in results] == [1, 1]
    assert war_agents.tournament([name, "lowest", "match"], games=4, game="blitz")["scores"][0][1:] == [1, 1]


def test_an_object_is_never_copied():
    class Logging:
        calls = 0

        def __call__(self, positions):
            self.calls += 1
            return LOWEST(positions)

    war_agents.evaluate(agent := Logging(), "lowest,match", games=2, game="blitz")
    assert agent.calls == 2 * 2 * 6


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"initial_memory": lambda *_: {"a": 1}}, "must return an array of numbers"),
        ({"initial_memory": lambda *_: np.zeros(10**6)}, "131,072 bytes at most"),
        ({"remember": lambda *_: None}, "must return new memories"),
        ({"remember": lambda _, games: games.memory + 0.5}, "must return new memories"),
        ({"remember": lambda *_: 1 / 0}, r"ZeroDivisionError.*test_memory.py, line \d+"),
        (
            {"initial_memory": lambda *_: np.int8(0), "remember": lambda _, games: games.memory.astype(int) + 200},
            "outgrown int8",
        ),
    ],
)
def test_a_faulty_memory_is_explained(members, message):
    with pytest.raises(WarError, match=message):
        match(type("Faulty", (Counting,), members)(), games=4, series=2)


@pytest.mark.parametrize("series", [0, 1.5, 10_001])
def test_a_bad_series_is_refused(series):
    with pytest.raises(WarError, match="series must be"):
        match("random", series=series)


def episode(env, **reset):
    """What `lowest` gets in the next game."""
    env.reset(**reset)
    return [env.step(card)[1] for card in range(6)][-1]


def test_an_env_keeps_its_opponents_memory_until_a_seeded_reset():
    env = gym.make("war_env/BlitzWar-v0", opponent=Counting())
    assert [episode(env, seed=0), episode(env)] == [0, 0]
    twin = copy.deepcopy(env)
    assert [episode(env), episode(env, seed=0), episode(env), episode(twin)] == [-1, 0, 0, -1]


def test_a_vector_env_does_too():
    envs = gym.make_vec("war_env/BlitzWar-v0", num_envs=3, opponent=Counting())
    for _ in range(2):
        envs.reset(seed=0)
        steps = [envs.step(np.zeros(3, int)) for _ in range(4 * 7)]
        assert [reward.tolist() for _, reward, ended, *_ in steps if ended.all()] == [[0] * 3] * 2 + [[-1] * 3] * 2


def test_the_commands_show_the_score_by_place(cli):
    assert "in a series of 3" in cli("eval", "beat-last-game", "--against", "match", "--series", 3, "--games", 6).stdout
    result = json.loads(cli("tournament", "match", "beat-last-game", "--series", 3, "--games", 6, "--json").stdout)
    assert (result["series"], len(result["ranking"][0]["by_game"])) == (3, 3)


@pytest.mark.parametrize("rules", [{}, {"game": "blitz"}, {"cards": 2}, {"cards": 13, "players": 8}])
def test_the_population_plays_any_game(rules):
    results = war_agents.evaluate("random", "population", games=8, series=2, **rules)["results"]
    assert [each["opponent"].split("+")[0] for each in results] == list(POPULATION)


def test_a_bot_answers_the_last_games_bids():
    assert match("beat-last-game", "highest", games=4, series=2)["by_game"][1] == 1
    assert match("copy-last-game", "lowest", games=4, series=2)["by_game"][1] == 0.5
