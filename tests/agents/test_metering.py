"""No job sends many prompts unasked, and every result counts the invalid replies."""

import json
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import war_agents
from war_agents import best_response, evaluate, exploit, from_text, mixture, tournament
from war_env import WarError

MUTE = "import war_agents\nplayer = war_agents.from_text(lambda asked: [''] * len(asked))\n"
FILES = {"plain": f"{MUTE}agent = player", "wrapped": f"{MUTE}def agent(positions):\n    return player(positions)"}


class Model:
    """Counts its prompts, and answers with `choose` of the legal bids."""

    def __init__(self, choose=lambda cards: cards[-1]):
        self.choose = choose
        self.prompts = 0

    def __call__(self, asked):
        self.prompts += len(asked)
        return [f"[{self.choose(prompt.rpartition(': ')[2].split(', '))}]" for prompt in asked]


def mute(asked):
    return [""] * len(asked)


def in_a_function(reply):
    player = from_text(reply)
    return lambda positions: player(positions)


def made_for_each_move(reply):
    return lambda positions: from_text(reply)(positions)


def on_our_threads(reply):
    agent = in_a_function(reply)
    agent.thread_safe = True
    return agent


def on_its_own_thread(reply):
    def agent(positions):
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(from_text(reply), positions).result()

    return agent


def with_a_fallback(reply):
    def agent(positions):
        try:
            return from_text(reply)(positions)
        except Exception:
            return war_agents.load("random")(positions)

    return agent


WRAPPERS = [in_a_function, made_for_each_move, on_our_threads, on_its_own_thread, with_a_fallback]


@pytest.mark.parametrize(
    "job",
    [
        lambda agent: evaluate(agent),
        lambda agent: evaluate(agent, "stake", cards=13, series=5),
        lambda agent: evaluate("stake", [agent, "random"], players=4),
        lambda agent: tournament([agent, "match", "stake", "hoard"]),
    ],
)
def test_a_default_sends_some_hundreds_and_says_how_many(job, capsys):
    model = Model()
    job(from_text(model))
    assert 400 < model.prompts <= 450 and f"sends up to {model.prompts} prompts" in capsys.readouterr().err


def test_other_agents_keep_their_default():
    assert evaluate("match", "random", cards=2)["results"][0]["games"] == 10_000
    assert tournament(["match", "random"], cards=2)["games"] == 10_000


@pytest.mark.parametrize("make", [from_text, *WRAPPERS])
@pytest.mark.parametrize(
    ("job", "fix"),
    [
        (lambda agent: evaluate(agent, "random", exact=True), "--games"),
        (lambda agent: exploit(agent, cards=4), "--budget and --games"),
        (lambda agent: exploit(agent, cards=5, quick=True, games=10), "--budget and --games"),
        (lambda agent: exploit(agent, cards=5, budget=10), "--budget and --games"),
        (lambda agent: best_response(agent, cards=5), "budget=100"),
    ],
)
def test_a_larger_job_is_refused_before_any_prompt(job, fix, make):
    model = Model()
    with pytest.raises(WarError, match=fix):
        job(make(model))
    assert model.prompts == 0


@pytest.mark.parametrize("make", WRAPPERS)
def test_a_match_of_no_size_is_refused_if_a_function_hides_the_player(make):
    model = Model()
    with pytest.raises(WarError, match="--games"):
        evaluate(make(model))
    assert model.prompts == 0


def test_so_it_is_if_it_asks_for_one_position_at_a_time():
    model = Model()
    player = from_text(model)
    with pytest.raises(WarError, match="--games"):
        evaluate(lambda positions: np.concatenate([player(positions[[row]]) for row in range(len(positions))]))
    assert model.prompts == 0


def test_a_mixture_gets_as_many_games_as_fit():
    model = Model()
    (match,) = evaluate(mixture([from_text(model), "random"]), "random", cards=5)["results"]
    assert match["games"] > 10 and model.prompts <= 450


def test_a_series_that_does_not_fit_is_refused():
    model = Model()
    with pytest.raises(WarError, match=r"9,000 prompts.*--games"):
        evaluate(from_text(model), "stake", series=1000)
    assert model.prompts == 0


def test_a_counter_is_refused_even_in_a_match_of_few_games(cli, tmp_path):
    (tmp_path / "mute.py").write_text(FILES["plain"])
    refusal = cli("eval", "counter:mute.py:agent", "--cards", 5, "--games", 2)
    assert refusal.returncode == 2 and "budget=100" in refusal.stderr and "no legal bid" not in refusal.stderr


@pytest.mark.slow
def test_a_job_of_a_given_size_is_played():
    model = Model()
    assert evaluate(in_a_function(model), "stake", 100)["results"][0]["games"] == 100 and model.prompts == 900

    model = Model()
    bound = exploit(from_text(model), cards=5, budget=4, games=10)
    assert (bound["method"], bound["games"], bound["invalid_replies"]) == ("fitted", 10, 0) and model.prompts < 450


@pytest.mark.parametrize(
    ("rules", "positions"), [({"cards": 3}, 57), ({"cards": 4, "prize_order": "descending", "exact": True}, 161)]
)
def test_an_exact_figure_sends_each_prompt_twice_at_most(rules, positions):
    model = Model()
    result = exploit(from_text(model), **rules)
    assert result["exact"] and result["exploitability"] == pytest.approx(exploit("highest", **rules)["exploitability"])
    assert positions < model.prompts <= 2 * positions


def test_a_model_that_samples_gets_no_exact_figure():
    with pytest.raises(WarError, match="draws its own card"):
        exploit(from_text(Model(random.choice)), cards=3, exact=True)


@pytest.mark.parametrize("make", [from_text, *WRAPPERS])
def test_every_result_counts_invalid_replies(make):
    agent = make(mute)
    own, against_itself = evaluate(agent, ["match", agent], 10, cards=4)["results"]
    assert (own["invalid_replies"], own["opponents_invalid_replies"]) == (30, 0)
    assert (against_itself["invalid_replies"], against_itself["opponents_invalid_replies"]) == (30, 30)
    assert tournament(["match", agent, "lowest"], 10, cards=4)["invalid_replies"] == [0, 60, 0]
    assert exploit(agent, cards=2, exact=True)["invalid_replies"] > 0
    assert evaluate(agent, "match", cards=2, exact=True)["results"][0]["invalid_replies"] > 0


def test_those_of_a_mixture_are_counted():
    assert evaluate(mixture([from_text(mute)]), "match", 10, cards=4)["results"][0]["invalid_replies"] >= 30


def test_the_commands_show_the_count(cli, tmp_path):
    (tmp_path / "mute.py").write_text(FILES["plain"])
    size = "--games", 10, "--cards", 4
    assert "no legal bid for 60 of its" in cli("eval", "mute.py:agent", "--against", "match,random", *size).stdout
    assert "mute.py:agent gave no legal bid for 30" in cli("eval", "match", "--against", "mute.py:agent", *size).stdout
    count = json.loads(cli("exploit", "mute.py:agent", "--cards", 3, "--json").stdout)["invalid_replies"]
    assert f"no legal bid for {count} of its" in cli("exploit", "mute.py:agent", "--cards", 3).stdout


@pytest.mark.slow
def test_an_entrant_in_its_own_process_is_metered_too(tmp_path):
    for name, code in FILES.items():
        (tmp_path / f"{name}.py").write_text(code)
    assert tournament([tmp_path, "match"], 10, cards=4)["invalid_replies"] == [60, 60, 0]

    with pytest.raises(WarError, match=r"is a player of text.*--games"):
        tournament([tmp_path, "match"], cards=4)
    (tmp_path / "wrapped.py").unlink()
    assert tournament([tmp_path, "match"], cards=4)["invalid_replies"] == [450, 0]
