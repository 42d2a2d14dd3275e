import dataclasses
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import war_agents
import war_env
from war_agents.bots.adaptive.safe_bets import safe_bets
from war_agents.solvers.nash import equilibrium
from war_agents.solvers.one_round.matrix_game import solve_all
from war_agents.solvers.one_round.payoffs import payoffs
from war_agents.solvers.one_round.ranks import mixes_by_card, mixes_by_rank
from war_env import WarError
from war_env.bidding.fields import replace_unchecked
from war_env.bidding.positions import from_seat


def mean_score(agent, against=None, **options):
    return np.mean([each["score"] for each in war_agents.evaluate(agent, against, **options)["results"]])


def test_no_bet_risks_more_than_the_risk_budget():
    rng = np.random.default_rng(0)
    matrices = np.round(rng.uniform(-1, 1, (3000, 5, 5)), 1)
    predictions, budgets = rng.dirichlet([0.2] * 5, 3000), rng.choice([0, 0.02, 0.5], 3000)
    (mixes, left), (values, equilibria) = safe_bets(matrices, predictions, budgets), solve_all(matrices)
    earned = np.einsum("ni,nij->nj", mixes, matrices) - values[:, None]
    assert mixes.min() >= 0 and np.allclose(mixes.sum(axis=1), 1)
    assert np.allclose(left, budgets[:, None] + earned, atol=2e-6) and left.min() >= 0
    assert np.einsum("ni,nij,nj->", mixes - equilibria, matrices, predictions) / 3000 > 0.03


@pytest.mark.parametrize(
    ("budget", "rules"),
    [
        (0, {}),
        (0.02, {"game": "blitz", "cards": 5}),
        (0.1, {}),
        (0.05, {"ties": "discard"}),
        (0.05, {"objective": "points"}),
    ],
)
def test_its_exploitability_is_within_the_budget(budget, rules):
    result = war_agents.exploit(f"adaptive:{budget}", **{"cards": 4} | rules)
    assert result["exact"] and budget / 4 <= result["exploitability"] <= budget + 1e-4


class Feint:
    """Plays `habit` for some games, and then answers the very mix that `adaptive` is about to play."""

    depends_on = "history"

    def __init__(self, habit, games):
        self.habit, self.games, self.victim = war_agents.load(habit), games, war_agents.load("adaptive")

    def initial_memory(self, spec):
        theirs = self.victim.initial_memory(spec)
        memory = np.zeros((), [("games", int), ("theirs", theirs.dtype)])
        memory["theirs"] = theirs
        return memory

    def remember(self, games):
        memories = games.memory.copy()
        memories["games"] += 1
        memories["theirs"] = self.victim.remember(self.as_they_see(games))
        return memories

    def as_they_see(self, positions):
        return replace_unchecked(from_seat(positions, 1), memory=positions.memory["theirs"])

    def __call__(self, positions):
        if positions.memory["games"][0] < self.games:
            return self.habit(positions)
        theirs = self.as_they_see(positions)
        matrices = payoffs(replace_unchecked(theirs, memory=None), equilibrium(positions.spec))
        mixes = mixes_by_rank(theirs, self.victim(theirs))[:, : matrices.shape[1]]
        return mixes_by_card(
            positions, np.eye(positions.spec.cards)[np.einsum("ni,nij->nj", mixes, matrices).argmin(1)]
        )


def test_a_bot_that_feigns_a_habit_and_then_turns_wins_no_more_than_the_budget():
    (result,) = war_agents.evaluate(Feint("one-up", 2), "adaptive", 12_000, series=6, cards=4)["results"]
    assert result["by_game"][2] > 0.6  # The trap does spring.
    assert result["return_interval"][0] <= 0.02 and result["mean_return"] <= 0.02 + 0.01


@pytest.mark.slow
def test_it_punishes_habits_the_more_the_larger_its_budget():
    scores = [mean_score(name, game="blitz", games=300) for name in ("nash", "adaptive:0", "adaptive", "adaptive:0.2")]
    assert (np.diff(scores) > 0.03).all() and scores[2] > 0.76


def test_it_learns_an_unknown_bot_from_game_to_game():
    (result,) = war_agents.evaluate("adaptive", "swapped-pairs", games=500, series=5, cards=6)["results"]
    assert result["by_game"][-1] > max(0.95, result["by_game"][0] + 0.05)


@pytest.mark.slow
def test_with_three_seats_it_beats_habits_and_holds_its_share_among_experts():
    rules = {"game": "blitz", "players": 3, "games": 1500}
    assert mean_score("adaptive", "match+one-up", **rules) > mean_score("expert", "match+one-up", **rules) + 0.1
    assert abs(mean_score("adaptive", "expert", **rules) - 1 / 3) < 0.04
    assert mean_score("adaptive", "one-up+highest", players=3, games=60) > 0.6


@pytest.mark.parametrize(
    ("rival", "words"),
    [("one-up", "bids one above the prize, "), ("two-up", "bids two above the prize, "), ("random", "")],
)
def test_it_says_what_it_has_noticed(rival, words):
    assert re.fullmatch(words + r"\d+ times in 10" * bool(words), note_after([rival] * 4, "tactic", cards=7))


def test_its_note_does_not_speak_of_prizes_that_are_all_equal():
    assert note_after(["lowest"] * 5, "blitz") == "bids the lowest card in hand, 10 times in 10"
    assert note_after(["one-up"] * 5, "blitz") == "bids the lowest card in hand, but keeps the 1, 10 times in 10"


def test_its_note_counts_only_the_games_since_a_habit_began():
    assert note_after(["match"] * 6, "tactic", cards=7) == "matches the prize, 10 times in 10"
    assert note_after(["match"] * 6 + ["one-up"], "tactic", cards=7) == "bids one above the prize, 6 times in 6"
    assert note_after(["match"] * 6 + ["one-up"] * 3, "tactic", cards=7) == "bids one above the prize, 10 times in 10"


def planned(*cards):
    """An agent that bids these cards in turn, and where one is 0, any card that it has no plan for."""

    def bid(positions):
        card = cards[len(cards) - positions.legal[0].sum()]
        values = np.arange(1, len(cards) + 1)
        allowed = positions.legal & (values == card if card else ~np.isin(values, cards))
        return allowed / allowed.sum(axis=1, keepdims=True)

    return bid


OPENER, IN_ORDER = planned(3, 0, 0, 0, 0, 0), planned(3, 5, 1, 6, 2, 4)


@pytest.mark.parametrize(
    ("rivals", "game", "note"),
    [
        ([OPENER] * 5, "blitz", "opens with the 3, 5 times in 5"),
        ([OPENER] * 5, "tactic", "opens with the 3, 5 times in 5"),
        ([OPENER] * 6 + [planned(1, 0, 0, 0, 0, 0), OPENER], "blitz", "opens with the 3, 7 times in 8"),
        ([OPENER] * 6 + [planned(5, 0, 0, 0, 0, 0)] * 6, "blitz", "opens with the 5, 4 times in 4"),
        ([planned(0, 0, 0, 0, 0, 3)] * 6, "blitz", "keeps the 3 for last, 6 times in 6"),
        ([IN_ORDER], "blitz", ""),
        ([IN_ORDER] * 5, "blitz", "bids in the same order each game (3-5-1-6-2-4), 10 times in 10"),
        ([IN_ORDER] * 5, "tactic", "bids in the same order each game (3-5-1-6-2-4), 10 times in 10"),
        (["swapped-pairs"] * 5, "tactic", "has a fixed card for each prize (the 5 for the 6, say), 10 times in 10"),
        (["hoard"] * 5, "blitz", "bids the highest card after a tie, and otherwise the lowest, 10 times in 10"),
    ],
)
def test_its_note_names_a_habit_as_a_player_would(rivals, game, note):
    assert note_after(rivals, game, cards=6) == note


def test_in_blitz_no_note_speaks_of_prizes_or_rests_on_a_few_bids():
    adaptive, games = war_agents.load("adaptive"), war_env.batch("blitz", games=60, seed=0)
    memory, notes = np.repeat(adaptive.initial_memory(games.spec)[None], 60), set()
    for _ in range(8):
        games.reset()
        for _ in range(6):
            games.step(np.column_stack([games.act(war_agents.load("random"), 0), games.act(OPENER, 1)]))
        memory = adaptive.remember(dataclasses.replace(games.positions(0, history=True), memory=memory))
        notes |= {note for [note] in adaptive.habits_in(games.spec, memory) if note}
    assert "opens with the 3, 8 times in 8" in notes
    assert not [note for note in notes if re.search(r"prize|stake| in [123]$", note)]


def note_after(rivals, game, **rules):
    """What it has noticed after a game against each of `rivals`, which it takes for one player."""
    adaptive, games = war_agents.load("adaptive"), war_env.batch(game, games=1, seed=0, **rules)
    memory = adaptive.initial_memory(games.spec)[None]
    for rival in rivals:
        agent = war_agents.load(rival) if isinstance(rival, str) else rival
        games.reset()
        for _ in range(games.spec.cards):
            games.step([[games.act(war_agents.load("random"), 0)[0], games.act(agent, 1)[0]]])
        finished = dataclasses.replace(games.positions(0, history=True), memory=memory)
        memory = adaptive.remember(finished)
    assert adaptive.noticed(finished) == adaptive.habits_in(games.spec, memory)
    return adaptive.noticed(finished)[0][0]


@pytest.mark.parametrize(
    ("name", "rules", "message"),
    [
        ("adaptive", {"players": 5}, "only where nash or expert does"),
        ("adaptive", {"cards": 13}, "only where nash or expert does"),
        ("adaptive:-0.1", {}, "a number from 0 up"),
        ("adaptive:5%", {}, "a number from 0 up"),
        ("adaptive:", {}, "a number from 0 up"),
        ("adaptve", {}, "Did you mean 'adaptive'"),
        ("population", {}, "a dozen agents"),
    ],
)
def test_mistakes_are_explained(name, rules, message):
    with pytest.raises(WarError, match=message):
        war_agents.evaluate(name, "random", games=2, **rules)


def test_beside_a_run_that_has_its_name_the_name_is_ours_and_the_path_is_the_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "adaptive").mkdir()
    shutil.copy(Path(__file__).parents[1] / "samples/order-v1.safetensors", "adaptive/agent.safetensors")
    assert war_agents.load("adaptive").budget == 0.02 and war_agents.load("Adaptive:0.1").budget == 0.1
    assert war_agents.load("./adaptive").spec.cards == 5
