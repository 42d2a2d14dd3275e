import json

import numpy as np
import pytest

import war_agents
from war_agents.evaluation.intervals import Tally
from war_agents.evaluation.play import play
from war_env import Spec, WarError

OWN_AGENTS = """
import numpy as np
print("loading")

def top(positions):
    return np.eye(positions.spec.cards)[(positions.legal * np.arange(1, positions.spec.cards + 1)).argmax(1)]

class Top:
    def __call__(self, positions):
        return top(positions).tolist()

number = 3
"""


def test_a_certain_result_is_counted_exactly():
    # In Blitz, one-up bids 2, 3, 4, 5, 6, 1 and so takes five of the six prizes from lowest.
    (result,) = war_agents.evaluate("one-up", "lowest", games=101, game="blitz", objective="points")["results"]
    assert [result[key] for key in ("games", "wins", "draws", "losses", "score")] == [101, 101, 0, 0, 1]
    assert (result["mean_points"], result["mean_return"]) == (5, 4)
    assert 0.95 < result["interval"][0] < result["interval"][1] == 1


def test_intervals_cover_the_truth_95_times_in_100():
    rng, covered = np.random.default_rng(0), 0
    for _ in range(2000):
        tally = Tally()
        tally.add(rng.choice([0, 0.5, 1], 200, p=[0.15, 0.1, 0.75]))
        covered += tally.interval[0] <= 0.8 <= tally.interval[1]
    assert 0.935 < covered / 2000 < 0.97


def test_seats_rotate_evenly():
    batches = play([war_agents.load("random")] * 3, Spec.of(players=3), 100, seed=0)
    assert [(batch.seats[0], len(batch.games[0])) for batch in batches] == [(0, 34), (1, 33), (2, 33)]


def test_results_depend_on_the_seed_and_not_on_threads(monkeypatch):
    def results(threads, seed):
        monkeypatch.setenv("WAR_THREADS", threads)
        return war_agents.evaluate("stake", "random", 40_000, seed), war_agents.simulate("quick", 9000, seed)

    assert results("1", 1) == results("3", 1)
    assert results("1", 1)[0]["results"] != results("1", 2)[0]["results"]


def test_default_tables_are_every_heuristic_or_mixed():
    def opponents(**options):
        return [match["opponent"] for match in war_agents.evaluate("random", games=8, **options)["results"]]

    assert opponents() == ["random", "match", "one-up", "highest", "lowest", "hoard", "stake"]
    assert opponents(players=3)[:3] == ["random", "random+match", "match+one-up"]
    assert opponents(players=4, against="match+hoard,stake") == ["match+hoard+match", "stake"]
    with pytest.raises(WarError, match="--players 3"):
        opponents(against="match+hoard")


def test_a_tournament_adds_up():
    result = war_agents.tournament(["lowest", "one-up", "random"], games=300, game="blitz")
    scores = np.array(result["scores"], float)
    assert scores[1, 0] == 1 and np.nanmax(np.abs(scores + scores.T - 1)) < 1e-12
    assert result["ranking"][0]["agent"] == "one-up"


@pytest.mark.parametrize("name", ["mine.py:top", "mine.py:Top", "mine:top"])
def test_users_own_agents_work_by_name(cli, tmp_path, name):
    (tmp_path / "mine.py").write_text(OWN_AGENTS)
    own, built_in = (json.loads(cli("eval", agent, "--games", 50, "--json").stdout) for agent in (name, "highest"))
    assert own["results"] == built_in["results"]


def test_history_goes_only_to_agents_that_declare_it():
    def copycat(positions):
        assert positions.past_bids is not None
        played = positions.spec.cards - positions.legal[0].sum()
        assert (positions.past_bids[:, :played, 1] == np.arange(1, played + 1)).all()
        assert not positions.past_bids[:, played:].any() and not positions.past_prizes[:, played:].any()
        return positions.legal / positions.legal.sum(axis=1, keepdims=True)

    with pytest.raises(WarError, match="copycat failed with AssertionError"):
        war_agents.evaluate(copycat, "lowest", games=4)
    copycat.depends_on = "history"
    assert war_agents.evaluate(copycat, "lowest", games=4)["agent"] == "copycat"


@pytest.mark.parametrize("exact", [False, True])
def test_a_solvers_rounding_below_zero_is_no_bad_answer(exact):
    def rounded(positions):
        return war_agents.load("stake")(positions) - 1e-12

    results = [war_agents.evaluate(agent, "match", 100, cards=4, exact=exact) for agent in (rounded, "stake")]
    assert results[0]["results"][0]["score"] == pytest.approx(results[1]["results"][0]["score"])


@pytest.mark.parametrize(
    ("agent", "message"),
    [
        (lambda p: np.zeros(len(p)), r"shape \(2, 10\), not \(2,\)"),
        (lambda p: p.legal, "add up to 1"),
        (lambda p: np.full((len(p), 10), 0.1), "0 for spent cards"),
        (lambda p: np.tile([1.001, -0.001] + [0] * 8, (len(p), 1)), "at least 0"),
        (lambda p: p.legal * np.nan, "nan"),
        (lambda p: "ten", "must return numbers"),
        (7, "not an agent"),
    ],
)
def test_a_bad_answer_is_explained(agent, message):
    with pytest.raises(WarError, match=message):
        war_agents.evaluate(agent, "random", games=4)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["eval", "mtach"], "Did you mean 'match'"),
        (["eval", "random", "--against", "hord"], "Did you mean 'hoard'"),
        (["eval", "runs/none"], "no run folder or agent file at runs/none"),
        (["eval", "mine.py:tpo"], "Did you mean 'top'"),
        (["eval", "mine.py:number"], "not an agent"),
        (["eval", "absent:agent"], "No module named 'absent'"),
        (["eval", "random", "--game", "blits"], "Did you mean 'blitz'"),
        (["eval", "random", "--game", "classic"], "war simulate"),
        (["eval", "random", "--games", "0"], "games must be"),
        (["eval", "random", "--seed", "-1"], "seed must be"),
        (["eval", "random", "--gmaes", "5"], "--games"),
        (["eval", "expert", "--cards", "5"], "No expert is bundled"),
        (["tournament", "random"], "2 agents or more"),
        (["simulate", "--mode", "dayly"], "Did you mean 'daily'"),
    ],
)
def test_mistakes_get_one_message_and_status_2(cli, tmp_path, arguments, message):
    (tmp_path / "mine.py").write_text(OWN_AGENTS)
    result = cli(*arguments)
    assert (result.returncode, result.stdout) == (2, "") and message in result.stderr


def test_tables_for_people(cli):
    assert "0.500" in cli("eval", "lowest", "--against", "lowest", "--games", 10).stdout
    assert "#2 match" in cli("tournament", "random", "match", "--games", 10).stdout
    assert "1,000 games" in cli("simulate", "--mode", "quick", "--games", 1000).stdout
