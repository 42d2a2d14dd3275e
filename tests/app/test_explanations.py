"""Each result says what its figure means, and the commands that it suggests work as they are printed."""

import itertools
import json
import re
import shlex

import pytest

import war_agents
import war_training
from war_app.cli.next_steps import training_toward_an_equilibrium
from war_env import Spec


def suggested(printed):
    """The arguments of each command that ends a line."""
    return [shlex.split(line, comments=True) for line in re.findall(r"^  .*?\bwar (.*)$", printed, re.MULTILINE)]


def test_a_match_says_which_way_is_good_and_how_to_meet_the_expert(cli):
    printed = cli("eval", "stake", "--game", "blitz", "--games", 10).stdout
    assert "Higher is better, and 0.500 is even" in printed
    meeting, exploiting = suggested(printed)
    met = json.loads(cli(*meeting, "--games", 10, "--json").stdout)
    assert (met["results"][0]["opponent"], met["rules"]["game"]) == ("expert", "blitz")
    assert json.loads(cli(*exploiting, "--json").stdout)["rules"] == met["rules"]


@pytest.mark.parametrize(
    "arguments", [("stake", "--cards", 4), ("expert", "--game", "blitz"), ("stake", "--against", "Expert")]
)
def test_no_expert_is_offered_where_there_is_none_or_it_has_played(arguments, cli):
    assert [words[0] for words in suggested(cli("eval", *arguments, "--games", 2).stdout)] == ["exploit"]


def test_a_suggestion_keeps_the_rules_that_an_opponent_brought_and_quotes_names(cli, tmp_path):
    rules = {"cards": 3, "ties": "discard", "hidden_bids": True}
    war_agents.save("match", tmp_path / "it's mine.safetensors", **rules)
    for agent, opponent in itertools.permutations(["stake", "it's mine.safetensors"]):
        (exploiting,) = suggested(cli("eval", agent, "--against", opponent, "--games", 10).stdout)
        measured = json.loads(cli(*exploiting, "--json").stdout)
        assert (measured["agent"], measured["rules"]) == (agent, Spec.of(**rules).options)


def test_a_suggestion_leaves_out_the_rules_that_the_agent_brings(cli, tmp_path):
    war_agents.save("match", tmp_path / "mine.safetensors", game="blitz", cards=3)
    printed = cli("eval", "mine.safetensors", "--against", "stake", "--games", 10).stdout
    assert suggested(printed) == [["exploit", "mine.safetensors"]]


@pytest.mark.parametrize(
    ("arguments", "sentence"),
    [
        (("highest", "--game", "blitz"), "Against it, an opponent who knows its policy gets 100.0% of the wins"),
        (("nash", "--game", "blitz"), "gets 50.0% of the wins, where 50.0% is even"),
        (
            ("highest", "--cards", 3, "--players", 3),
            "0 is an equilibrium, and 1 is losing every game.\nAmong copies of it",
        ),
        # Against 3, 2, 1 for the prizes 1, 2, 3, it gives up the first and takes the others.
        (("highest", "--cards", 3, "--objective", "points", "--prize-order", "ascending"), "gets 4.00 points a game"),
    ],
)
def test_an_exploitability_is_told_as_what_an_opponent_gets(arguments, sentence, cli):
    printed = cli("exploit", *arguments).stdout
    assert "Lower is better" in printed and sentence in printed


def test_only_a_weak_agent_gets_weak_spots_and_a_better_preset(cli):
    weak = cli("exploit", "highest", "--game", "blitz").stdout
    training, match = suggested(weak)
    assert training == ["train", "blitz-expert"] and "Where it loses most" in weak
    assert json.loads(cli(*match, "--games", 10, "--json").stdout)["results"][0]["score"] == 0

    strong = cli("exploit", "expert", "--game", "blitz").stdout
    assert "war train" not in strong and "Where it loses most" not in strong


@pytest.mark.slow
def test_a_run_that_is_easy_to_exploit_says_so(cli):
    tiny = ("--set", "steps=20", "--set", "ppo.envs=4", "--set", "checkpoints=10")
    printed = cli("train", "blitz", "--out", "run", *tiny).stdout
    assert "Higher is better" in printed and "Lower is better" in printed
    assert suggested(printed) == [
        ["train", "blitz-expert"],
        ["eval", "run"],
        ["exploit", "run"],
        ["play", "--against", "run"],
    ]


@pytest.mark.parametrize(
    ("game", "players", "cards", "hidden_bids"),
    list(itertools.product(("tactic", "blitz"), (2, 3, 8), (2, 6, 13), (False, True))),
)
def test_the_better_preset_trains_the_same_game_toward_an_equilibrium(game, players, cards, hidden_bids, cli):
    spec = Spec.of(game, players=players, cards=cards, hidden_bids=hidden_bids, objective="points")
    _, *arguments = shlex.split(training_toward_an_equilibrium(spec), comments=True)
    config = json.loads(cli(*arguments, "--set", "device=cpu", "--dry-run", "--json").stdout)
    assert war_training.load_config(config).game.spec == spec
    assert config["learner"] in ("nash-value", "nash-policy", "self-play")


@pytest.mark.parametrize(("learner", "may_fall"), [("self-play", True), ("ppo", False)])
def test_a_run_with_only_a_score_says_if_its_learner_aims_at_something_else(learner, may_fall, cli, tmp_path):
    (tmp_path / "tiny.yaml").write_text(f"{{learner: {learner}, steps: 1, network: {{layers: [2]}}}}")
    printed = cli("train", "tiny.yaml").stdout
    assert "Its score against random" in printed
    assert ("its scores may fall as it improves" in printed) == may_fall


@pytest.mark.slow
def test_a_sweep_says_which_way_is_good_once_it_has_measured(cli, tmp_path):
    base = "base: blitz\nmeasure: exploitability\nset: {steps: 8, ppo.envs: 4, checkpoints: 10, game.cards: 2}"
    (tmp_path / "sweep.yaml").write_text(base)
    assert "exploitability" not in cli("sweep", "sweep.yaml", "--dry-run").stdout.lower()
    assert "Lower is better" in cli("sweep", "sweep.yaml", "--workers", 1).stdout


@pytest.mark.parametrize(
    ("arguments", "sentence"),
    [
        (("tournament", "match", "stake", "--games", 10), "Higher is better, and 0.500 is even"),
        (("simulate", "--games", 10), "at 0.5, neither seat has an edge"),
        (("solve", "--cards", 3), "+1 is a sure win"),
        (("solve", "--cards", 3, "--objective", "points"), "how many more of the points to come"),
        (("solve", "--cards", 3, "--players", 3), "Lower is better: an exploitability of 0 is an equilibrium"),
    ],
)
def test_the_other_results_are_explained(arguments, sentence, cli):
    assert sentence in cli(*arguments).stdout
