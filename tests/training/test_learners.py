"""Each learner learns, repeats by seed, and survives being saved."""

import copy
import csv
import json
import shlex
from itertools import permutations

import numpy as np
import pytest
import torch

import war_agents
import war_env
import war_training
from war_agents.solvers import nash
from war_agents.solvers.agent_checks import check_order_claim
from war_agents.solvers.one_round.payoffs import backed_up
from war_agents.solvers.one_round.standings import before_the_prize
from war_training.config.loading import preset_names
from war_training.learners.nash_value import _noisy_standings
from war_training.nn.optimisers import Soap, centred_step, with_input_means
from war_training.runs.checked_learner import CheckedLearner
from war_training.runs.metrics import read_metrics

SMALL = {"game": "blitz", "checkpoints": 10, "network": {"layers": [16]}}
PPO = SMALL | {"steps": 3000, "ppo": {"envs": 50}}
CONFIGS = {
    "ppo": PPO,
    "self-play": PPO | {"learner": "self-play", "self_play": {"league_every": 600}},
    "nash-value": SMALL | {"learner": "nash-value", "steps": 60, "nash_value": {"batch": 32}},
    "nash-policy": SMALL | {"learner": "nash-policy", "steps": 2000, "nash_policy": {"games": 16}},
}


def make_learner(config):
    return CheckedLearner(config).learner


def train(folder, config, **overrides):
    return war_training.train(
        config, folder, overrides={k.replace("__", "."): v for k, v in overrides.items()}, quiet=True
    )


@pytest.mark.parametrize("name", CONFIGS)
def test_the_same_seed_gives_the_same_weights(name):
    def after_a_moment(seed):
        learner = CheckedLearner(war_training.load_config(CONFIGS[name], {"seed": seed, "game.cards": 4}))
        learner.advance()
        return b"".join(array.tobytes() for array in learner.export().parts()[1].values())

    assert after_a_moment(1) == after_a_moment(1) != after_a_moment(2)


@pytest.mark.parametrize("name", CONFIGS)
def test_a_run_of_one_step_changes_the_weights_and_not_the_callers_generator(name, tmp_path):
    config = war_training.load_config(CONFIGS[name], {"steps": 1, "game.cards": 4})
    untrained, before = CheckedLearner(config).export().parts()[1], torch.get_rng_state()
    trained = war_agents.load(train(tmp_path, config)["agent"]).parts()[1]
    assert any((trained[key] != untrained[key]).any() for key in trained) and torch.equal(before, torch.get_rng_state())


@pytest.mark.parametrize("inputs", ["order", pytest.param("faces", marks=pytest.mark.slow)])
def test_ppo_learns_to_beat_its_opponent(inputs, tmp_path):
    train(
        tmp_path,
        PPO,
        steps=40_000,
        opponents={"highest": 1},
        network__inputs=inputs,
        ppo__learning_rate=0.01,
        ppo__envs=200,
    )
    assert war_agents.evaluate(tmp_path, "highest", 500)["results"][0]["score"] > 0.95


@pytest.mark.slow
def test_self_play_becomes_hard_to_exploit(tmp_path):
    result = train(tmp_path, "blitz-self-play", steps=400_000, game__cards=4, ppo__envs=500, checkpoints=10)
    of_random = war_agents.exploit("random", game="blitz", cards=4)["exploitability"]
    assert result["metrics"]["exploitability"] < 0.6 * of_random


def test_the_warm_up_leaves_out_only_early_bids_against_opponents():
    changes = {"self_play.opponent_share": 0.2, "self_play.opponent_warm_up": 2}
    loop = make_learner(war_training.load_config(CONFIGS["self-play"], changes)).loop
    left_out = loop.play().teaches.T == 0
    assert left_out.nonzero().tolist() == [[env, turn] for env in range(20, 30) for turn in range(2)]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("preset", "objective", "most"),
    [(CONFIGS["nash-value"], "win", 0.1), (CONFIGS["nash-value"], "points", 0.2), ("tactic-quick", "win", 0.1)],
)
def test_nash_value_nears_perfect_play_without_the_solver(preset, objective, most, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(nash, "_equilibrium", lambda *_: pytest.fail("it read the solver's table"))
        game = {"name": "tactic", "cards": 5, "objective": objective}
        train(tmp_path, preset, game=game, steps=700, network__layers=[48, 48], nash_value__batch=256)
    result = war_agents.exploit(tmp_path)
    assert result["exact"] and result["exploitability"] < most


@pytest.mark.slow
@pytest.mark.parametrize(
    ("objective", "solved_cards", "payoff_layers"), [("win", 4, None), ("points", 2, None), ("win", 2, [48, 48])]
)
def test_nash_policy_nears_an_equilibrium_of_three(objective, solved_cards, payoff_layers, tmp_path):
    rules = {"players": 3, "cards": 4, "objective": objective}
    settings = {"games": 128, "solved_cards": solved_cards, "critic_layers": [48, 48], "average_rate": 0.05}
    settings["payoff_layers"] = payoff_layers
    changes = {"game": {"name": "tactic", **rules}, "nash_policy": settings, "network__layers": [48, 48]}
    logged = train(tmp_path, CONFIGS["nash-policy"], steps=250_000, **changes)["metrics"]["exploitability"]
    assert logged == pytest.approx(war_agents.exploit(tmp_path)["exploitability"], abs=1e-6)
    assert logged < 0.4 * war_agents.exploit("random", **rules)["exploitability"]


@pytest.mark.slow
@pytest.mark.parametrize("rules", [{"players": 8, "cards": 13}, {"players": 4, "cards": 10, "ties": "discard"}])
def test_nash_policy_learns_in_large_games(rules):
    """It starts as `random`, with a critic that says the same everywhere."""
    learner = CheckedLearner(war_training.load_config(CONFIGS["nash-policy"], {"game": rules, "steps": 20_000}))
    errors = [learner.advance()["value_error"] for _ in range(20_000 // (16 * rules["players"] * rules["cards"]))]
    games = war_env.batch("tactic", 1, **rules)
    games.reset(options={"prizes": range(rules["cards"], 0, -1)})
    mix = learner.export()(games.positions(0))[0]
    assert errors[-1] < errors[0] / 2 and np.ptp(mix) > 1e-4 and mix.sum() == pytest.approx(1)


@pytest.mark.parametrize(
    "changes",
    [
        {"game.players": 3, "game.cards": 4, "nash_policy.payoff_layers": [8]},
        {"game.players": 3, "game.cards": 2, "nash_policy.payoff_layers": [8]},
        {"game.hidden_bids": True, "game.cards": 4},
        {"game.hidden_bids": True, "game.cards": 2},
        pytest.param({"game.players": 6, "game.cards": 6, "nash_policy.payoff_layers": [8]}, marks=pytest.mark.slow),
    ],
    ids=str,
)
def test_nash_policy_resumes_and_starts_from_its_agent_in_each_form(changes):
    """With six seats, the first rounds are too large to solve."""
    config = war_training.load_config(CONFIGS["nash-policy"], changes)
    first, resumed, started = (make_learner(config) for _ in range(3))
    first.advance()
    resumed.steps = first.steps
    resumed.restore(first.save())
    with torch.random.fork_rng():  # The runner would seed torch before each advance.
        metrics = resumed.advance()
    assert metrics == first.advance()
    np.testing.assert_equal(resumed.save(), first.save())
    started.start_from(first.export())
    np.testing.assert_equal(started.export().parts(), first.export().parts())


def test_nash_policy_resumes_with_a_policy_that_never_learns():
    config = war_training.load_config(CONFIGS["nash-policy"], {"game.cards": 3, "nash_policy.solved_cards": 3})
    first, second = make_learner(config), make_learner(config)
    first.advance()
    second.restore(first.save())
    np.testing.assert_equal(second.save(), first.save())


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"network.inputs": "faces"}, "needs network.inputs: order"),
        ({"game.players": 6, "nash_policy.solved_cards": 5}, "15,625 combinations.*Lower it"),
    ],
)
def test_nash_policy_refuses_what_it_cannot_do(changes, message):
    with pytest.raises(war_env.WarError, match=message):
        war_training.load_config(CONFIGS["nash-policy"], changes)


@pytest.mark.slow
def test_nash_value_learns_the_same_with_and_without_a_second_core(tmp_path, monkeypatch):
    for threads in "12":
        monkeypatch.setenv("WAR_THREADS", threads)
        train(tmp_path / threads, "tactic-quick", game__cards=5, steps=60, nash_value__batch=32, network__layers=[8])
    assert (tmp_path / "1/agent.safetensors").read_bytes() == (tmp_path / "2/agent.safetensors").read_bytes()


def test_a_centred_step_is_a_plain_step_on_centred_inputs():
    torch.manual_seed(0)
    plain, x, wanted = torch.nn.Sequential(torch.nn.Linear(3, 2)), torch.rand(20, 3) + 2, torch.rand(20, 2)
    centred = copy.deepcopy(plain)
    outputs, means = with_input_means(centred, x)
    (outputs - wanted).square().mean().backward()
    centred_step(torch.optim.SGD(centred.parameters(), 0.1), means)
    plain[0].bias.data += plain[0].weight.data @ x.mean(0)
    (plain(x - x.mean(0)) - wanted).square().mean().backward()
    torch.optim.SGD(plain.parameters(), 0.1).step()
    assert torch.allclose(centred(x), plain(x - x.mean(0)), atol=1e-5) and not torch.allclose(centred(x), outputs)


@pytest.mark.parametrize("rules", [{}, {"objective": "points"}, {"ties": "discard"}, {"name": "blitz"}])
def test_nash_value_targets_are_the_same_with_and_without_a_table(rules):
    game = {"name": "tactic", "cards": 6} | rules
    learner = make_learner(war_training.load_config(CONFIGS["nash-value"], {"game": game, "steps": 400}))
    while learner.steps < learner.spans[4].start:
        learner.advance()
    standings, tabulated = _noisy_standings(learner.spec, 4, 300, seed=0), learner._targets_for(4)
    assert tabulated.func is not backed_up
    np.testing.assert_allclose(tabulated(standings), backed_up(standings, learner.export().values), atol=1e-5)


@pytest.mark.slow
def test_nash_value_works_where_no_table_can_exist(tmp_path):
    train(tmp_path, CONFIGS["nash-value"], game={"name": "tactic", "cards": 13}, steps=70, nash_value__batch=2)
    agent, games = war_agents.load(tmp_path), war_env.batch("tactic", 20, seed=0, cards=13)
    games.step(np.column_stack([games.act(agent, 0), np.arange(20) % 13]))
    own, other = (agent.values(before_the_prize(games.positions(seat))) for seat in range(2))
    assert own.any()
    np.testing.assert_allclose(own, -other, atol=1e-6)


@pytest.mark.parametrize("name", CONFIGS)
def test_the_shortest_game_trains(name, tmp_path):
    """With two cards, the 2 on the prize of 2 is perfect, and the best response wins whenever an agent strays."""
    logged = train(tmp_path, CONFIGS[name], game={"name": "tactic", "cards": 2}, steps=5)["metrics"]["exploitability"]
    agent, games, strays = war_agents.load(tmp_path), war_env.batch("tactic", 1, cards=2), []
    for first in (1, 2):
        games.reset(options={"prizes": [first, 3 - first]})
        strays.append(1 - agent(games.positions(0))[0, first - 1])
    assert logged == pytest.approx(np.mean(strays), abs=1e-6)
    expected, slack = {"nash-value": (0, 1e-5), "nash-policy": (0, 0.01)}.get(name, (0.5, 0.1))
    assert logged == pytest.approx(expected, abs=slack)


@pytest.mark.parametrize("inputs", ["order", "faces"])
def test_the_exported_agent_is_the_torch_policy(inputs):
    learner = make_learner(war_training.load_config(PPO, {"game": "tactic", "network.inputs": inputs}))
    learner.advance()
    torch.nn.init.normal_(learner.model.policy.action_net.weight)
    games = war_env.batch("tactic", 30, seed=0)
    games.step(np.arange(60).reshape(30, 2) % 7)
    exported, original = learner.export(), war_agents.load(learner.model)
    np.testing.assert_allclose(exported(games.positions(0)), original(games.positions(0)), atol=1e-5)
    if inputs == "order":
        check_order_claim(exported, games.spec)
    else:
        with pytest.raises(war_env.WarError):
            check_order_claim(exported, games.spec)


def test_no_minibatch_has_one_sample_and_no_schedule_goes_negative():
    changes = {"game.cards": 3, "steps": 20, "ppo.envs": 3, "ppo.minibatches": 5, "ppo.normalize_advantage": True}
    learner, rates = make_learner(war_training.load_config(PPO, changes | {"ppo.final_learning_rate": 0})), []
    while learner.steps < 20:
        learner.advance()
        rates.append(learner.model.policy.optimizer.param_groups[0]["lr"])
    assert all(np.isfinite(array).all() for array in learner.save().values())
    assert rates[0] > rates[1] > rates[2] > 0


@pytest.mark.slow
def test_soap_beats_adam_on_an_ill_conditioned_fit():
    def final_loss(optimizer_class):
        chance = torch.Generator().manual_seed(0)
        turn = torch.linalg.qr(torch.randn(8, 8, generator=chance)).Q
        inputs = torch.randn(256, 8, generator=chance) * torch.logspace(0, -2, 8) @ turn
        truth, weight = torch.randn(4, 8, generator=chance), torch.zeros(4, 8, requires_grad=True)
        optimizer = optimizer_class([weight], lr=0.03)
        for _ in range(300):
            optimizer.zero_grad()
            (loss := (inputs @ (weight - truth).T).square().mean()).backward()
            optimizer.step()
        return loss.item()

    assert final_loss(Soap) < final_loss(torch.optim.Adam) / 3


@pytest.mark.parametrize("name", preset_names())
def test_every_preset_is_valid(name, cli):
    assert json.loads(cli("train", name, "--dry-run", "--json").stdout)["steps"] > 0


def test_the_command_makes_a_whole_run_and_never_overwrites_it(cli, tmp_path):
    arguments = shlex.split("train blitz --out run --players 3 --seed 4 --set steps=6000 --set ppo.envs=100")
    result = cli(*arguments)
    assert "war play --against run" in result.stdout and "100%" in result.stderr
    files = {path.name: path.read_bytes() for path in (tmp_path / "run").iterdir() if path.is_file()}
    info = json.loads(files["run.json"])
    assert (
        info["seed"] == 4 and info["versions"]["torch"] == torch.__version__ and b"players: 3" in files["config.yaml"]
    )
    assert [int(row["steps"]) for row in csv.DictReader(files["metrics.csv"].decode().splitlines())] == [
        *range(600, 6001, 600)
    ]
    again = cli(*arguments)
    assert again.returncode == 2 and "--resume" in again.stderr
    assert (tmp_path / "run/agent.safetensors").read_bytes() == files["agent.safetensors"]


@pytest.mark.slow
def test_the_exploiter_finds_a_weakness_at_a_table_of_three():
    result = war_agents.exploit("random", cards=5, players=3, ppo=True, steps=400_000, games=5000)
    assert (result["exact"], result["method"]) == (False, "ppo") and result["interval"][0] > 0.1


@pytest.mark.parametrize(("league", "opponents"), [(0.8, 0.2), (0.07, 0.93), (0.1 + 0.2, 0.7000000000000001)])
def test_shares_that_add_up_to_one_train(league, opponents):
    shares = {"self_play.league_share": league, "self_play.opponent_share": opponents}
    learner = make_learner(war_training.load_config(CONFIGS["self-play"], shares))
    assert learner.loop.recipe.own_tables == 0 and learner.advance()["entropy"] > 0
    with pytest.raises(war_env.WarError, match="leaves nothing to learn"):
        war_training.load_config(CONFIGS["self-play"], shares | {"self_play.opponent_warm_up": 5})


def test_the_order_of_opponents_does_not_change_their_weights():
    one, other = (
        {"steps": 1, "opponents": dict.fromkeys(names, 1)} for names in permutations(["population", "two-up"])
    )
    weights = war_training.load_config(one).opponents
    assert weights == war_training.load_config(other).opponents and weights["two-up"] == pytest.approx(13 / 12)


@pytest.mark.slow
def test_nash_policy_is_measured_at_every_checkpoint_of_a_game_for_three(tmp_path):
    settings = {"nash_policy__games": 64, "nash_policy__critic_layers": [8], "network__layers": [8]}
    train(tmp_path, "tactic-3-small", game__cards=4, steps=8000, checkpoints=10, **settings)
    assert ["exploitability" in row for row in read_metrics(tmp_path)] == [True] * 10
