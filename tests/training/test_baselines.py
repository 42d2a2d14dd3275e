"""The baselines: what sets their objectives apart, and that they resume. benchmarks/ has how well they learn."""

from pathlib import Path

import numpy as np
import pytest
import torch

import war_agents
import war_training
from war_env import WarError
from war_training.learners.self_play import SelfPlayLearner
from war_training.loop.loop import neurd_gain

EXAMPLES = Path(__file__).parents[2] / "examples"
SMALL = {"game.cards": 4, "ppo.envs": 6, "network.layers": [8], "self_play.magnet_every": 48}


def learner_of(preset, **keys):
    torch.manual_seed(0)
    return SelfPlayLearner(war_training.load_config(f"goofspiel-5-{preset}", SMALL | keys))


def test_neurd_moves_each_logit_by_its_regret_until_it_reaches_the_limit():
    """The mix is (4, 1, 1) / 6, so its value is 1. The first logit is 0.92 above the mean."""
    legal = torch.tensor([[True, True, True, False]])
    values = torch.tensor([[1.5, 2.0, -2.0, 9.0]])
    for limit, forces in ((1.0, [0.5, 1.0, -3.0]), (0.9, [0.0, 1.0, -3.0]), (0.4, [0.0, 1.0, 0.0])):
        logits = torch.tensor([[4.0, 1.0, 1.0, 1.0]]).log().requires_grad_()
        neurd_gain(torch.where(legal, logits, -1e8).log_softmax(1), values, legal, limit).backward()
        np.testing.assert_allclose(logits.grad[0], [*(np.array(forces) - np.mean(forces)), 0], atol=1e-5)


@pytest.mark.parametrize("players", [2, 3])
def test_each_seat_pays_its_divergence_to_its_rivals(players):
    loop = learner_of("r-nad", **{"game.players": players}).loop
    torch.nn.init.normal_(loop.policy[-1].weight)
    batches = []
    for pull in (0.0, 0.5):
        loop._schedule[2] = pull
        batches.append(loop.play(torch.manual_seed(0)))
    plain, pulled = batches

    log_mixes = loop.encoder.log_mixes(loop.policy(plain.seen[..., : loop.encoder.size]), plain.legal).detach()
    divergences = (log_mixes.exp() * (log_mixes - plain.log_magnet)).sum(-1).view(3, players, -1)
    of_rivals = sum(divergences.roll(seat, 1) for seat in range(1, players)) / (players - 1)
    assert divergences.max() > 0.1
    torch.testing.assert_close(pulled.reward - plain.reward, 0.5 * (of_rivals - divergences).flatten(1))


@pytest.mark.parametrize(("preset", "every", "copied_at"), [("nash-pg", 48, [0, 2, 2, 4]), ("mmd", 0, [1, 2, 3, 4])])
def test_the_magnet_is_the_policy_as_it_was(preset, every, copied_at):
    learner = learner_of(preset, **{"self_play.magnet_every": every})
    policies = [learner.loop.policy[0].weight.detach().clone()]
    for update in copied_at:
        learner.advance()
        policies.append(learner.loop.policy[0].weight.detach().clone())
        assert torch.equal(learner.loop.magnet.network[0].weight, policies[update])
    assert not torch.equal(policies[1], policies[2])


def test_the_pull_in_rewards_needs_plain_self_play():
    with pytest.raises(WarError, match="pull_in_rewards is for games against itself"):
        learner_of("r-nad", **{"self_play.lookahead": True})


class Stop(Exception):
    pass


@pytest.mark.parametrize(
    ("config", "keys"),
    [
        ("goofspiel-5-r-nad", SMALL | {"steps": 240, "self_play.magnet_every": 72}),
        (EXAMPLES / "psro_learner.yaml", {"game.cards": 4, "steps": 8}),
        pytest.param(
            EXAMPLES / "nfsp_learner.yaml",
            {"game.cards": 4, "steps": 6400, "options.replay_size": 1200, "options.reservoir_size": 1200},
            marks=pytest.mark.slow,
        ),
    ],
)
def test_a_resumed_run_equals_an_unbroken_one(config, keys, tmp_path):
    def stop(row):
        if row["steps"] > 0.6 * keys["steps"]:
            raise Stop

    war_training.train(config, tmp_path / "whole", overrides=keys, quiet=True)
    with pytest.raises(Stop):
        war_training.train(config, tmp_path / "broken", overrides=keys, quiet=True, callback=stop)
    war_training.train(config, tmp_path / "broken", overrides=keys, quiet=True, resume=True)
    for name in ("", "@best"):
        assert len({war_agents.load(f"{tmp_path / run}{name}").fingerprint for run in ("whole", "broken")}) == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("config", "keys", "most"),
    [
        ("goofspiel-5-r-nad", {"steps": 300_000, "self_play.magnet_every": 30_000}, 0.5),
        (EXAMPLES / "psro_learner.yaml", {"steps": 20}, 0.2),
    ],
)
def test_it_learns(config, keys, most, tmp_path):
    result = war_training.train(config, tmp_path, overrides=keys | {"game.cards": 4, "checkpoints": 10}, quiet=True)
    of_random = war_agents.exploit("random", **war_agents.load(tmp_path).spec.options)["exploitability"]
    assert result["metrics"]["exploitability"] < most * of_random
